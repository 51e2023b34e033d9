//! Everything that comes before the daemon serves: its folders, its lock, its configuration and its store.

use std::fs::{File, TryLockError};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::sync::Arc;
use std::time::{Duration, Instant};

use shelld_protocol::Paths;

use super::logging;
use super::serve::{ServeError, serve};
use crate::config::{Config, ConfigError};
use crate::events::Events;
use crate::masking::{EnvFiles, load_or_create_key};
use crate::services::Services;
use crate::store::{Store, StoreError};
use crate::undo::UndoStores;

/// This exit code tells a client that starts the daemon on demand that another client was quicker.
const ALREADY_RUNNING: u8 = 3;
const LOCK_TIMEOUT: Duration = Duration::from_secs(5);
const LOCK_RETRY_INTERVAL: Duration = Duration::from_millis(5);
/// The daemon only passes messages, and waking a second worker costs more than it gains. Slow work has its own threads.
const WORKER_THREADS: usize = 1;
/// The worker stalls if no thread can stand in for it, so this is well above the bounds on work that can get stuck.
const MAX_BLOCKING_THREADS: usize = 512;
const THREAD_KEEP_ALIVE: Duration = Duration::from_secs(1);

#[derive(Debug, thiserror::Error)]
enum StartError {
    #[error("another shelld is already serving {0}")]
    AlreadyRunning(PathBuf),
    #[error(transparent)]
    Config(#[from] ConfigError),
    #[error("cannot open the database {0}: {1}")]
    Store(PathBuf, StoreError),
    #[error("cannot use {0}: {1}")]
    File(PathBuf, io::Error),
    #[error(transparent)]
    System(#[from] io::Error),
    #[error(transparent)]
    Serve(#[from] ServeError),
}

/// Serves until it is told to stop. `detached` lets go of stderr once the start has succeeded.
pub fn main(detached: bool) -> ExitCode {
    let Err(error) = start(detached) else { return ExitCode::SUCCESS };
    let _ = writeln!(io::stderr(), "shelld: {error}");
    match error {
        StartError::AlreadyRunning(_) => ExitCode::from(ALREADY_RUNNING),
        _ => ExitCode::FAILURE,
    }
}

fn start(detached: bool) -> Result<(), StartError> {
    shelld_os::limit_memory_pools();
    let paths = Paths::from_env()?;
    for folder in [paths.state_dir.clone(), paths.sessions()] {
        shelld_os::create_private_dir(&folder).map_err(|error| StartError::File(folder, error))?;
    }
    let lock = take_lock(&paths)?;
    // Clients that were killed have left their sockets there.
    let _ = std::fs::remove_dir_all(paths.stdin_sockets());
    let config = Config::load(&paths.config())?;
    logging::start(paths.daemon_log(), !detached);

    let database = paths.database();
    let store = Store::open(&database, config.audit_bytes()).map_err(|error| StartError::Store(database, error))?;
    let undo = UndoStores::new(&paths, config.undo.clone());
    let mask_key = load_or_create_key(&paths.mask_key());
    let env_files = EnvFiles::default();
    let services = Arc::new(Services { paths, config, store, undo, events: Events::default(), mask_key, env_files });

    let runtime = tokio::runtime::Builder::new_multi_thread()
        .worker_threads(WORKER_THREADS)
        .max_blocking_threads(MAX_BLOCKING_THREADS)
        .thread_keep_alive(THREAD_KEEP_ALIVE)
        .on_thread_start(shelld_os::shorten_time_slice)
        // A thread ends soon after its work, so this needs no timer of its own.
        .on_thread_stop(shelld_os::release_free_memory)
        .enable_all()
        .build()?;
    let outcome = runtime.block_on(serve(services, &lock, detached));
    runtime.shutdown_background();
    Ok(outcome?)
}

/// The lock is taken before the socket is touched, because listening replaces whatever is there.
fn take_lock(paths: &Paths) -> Result<File, StartError> {
    let path = paths.lock();
    let failed = |error| StartError::File(paths.lock(), error);
    let file = shelld_os::private_file().write(true).create(true).truncate(false).open(&path).map_err(failed)?;
    let deadline = Instant::now() + LOCK_TIMEOUT;
    loop {
        match file.try_lock() {
            Ok(()) => break,
            // A keeper that a killed daemon was just starting holds a copy of its lock until it has started.
            Err(TryLockError::WouldBlock) if is_owner_dead(&path) && Instant::now() < deadline => {
                std::thread::sleep(LOCK_RETRY_INTERVAL);
            }
            Err(TryLockError::WouldBlock) => return Err(StartError::AlreadyRunning(paths.state_dir.clone())),
            Err(TryLockError::Error(error)) => return Err(failed(error)),
        }
    }
    let _ = (&file).write_all(format!("{:10}\n", std::process::id()).as_bytes());
    Ok(file)
}

fn is_owner_dead(lock: &Path) -> bool {
    let Ok(contents) = std::fs::read_to_string(lock) else { return false };
    let Ok(pid) = contents.trim().parse() else { return false };
    !shelld_os::is_alive(pid)
}
