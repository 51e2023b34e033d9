//! Starting, serving and stopping.

use std::fs::{File, TryLockError};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::sync::Arc;
use std::time::{Duration, Instant};

use interprocess::local_socket::tokio::Listener;
use shelld_protocol::Paths;
use tokio::sync::Notify;

use crate::approval::Approvals;
use crate::config::{Config, ConfigError};
use crate::events::Events;
use crate::removal::{self, Removed};
use crate::session::Table;
use crate::store::{Store, StoreError};
use crate::{logging, rpc};

/// Clients that start the daemon on demand know this one: another has won the race.
const ALREADY_RUNNING: u8 = 3;
const LOCK_PATIENCE: Duration = Duration::from_secs(5);
const LOCK_RETRY: Duration = Duration::from_millis(5);
/// The daemon only passes messages, and waking a second worker costs more than it gains. Slow work has its own threads.
const WORKER_THREADS: usize = 1;
/// Threads that stand in for workers during blocking work.
const MAX_BLOCKING_THREADS: usize = 16;
const THREAD_KEEP_ALIVE: Duration = Duration::from_secs(1);

/// What sessions and approvals both need.
pub struct Services {
    pub paths: Paths,
    pub config: Config,
    pub store: Store,
    pub events: Events,
}

pub struct Daemon {
    pub services: Arc<Services>,
    pub sessions: Arc<Table>,
    pub approvals: Arc<Approvals>,
    pub stop: Notify,
}

#[derive(Debug, thiserror::Error)]
enum StartError {
    #[error("another shelld is already serving {0}")]
    AlreadyRunning(PathBuf),
    #[error("not starting inside one of its own sessions, whose end would be the daemon's too")]
    InsideSession,
    #[error(transparent)]
    Config(#[from] ConfigError),
    #[error("cannot open the database {0}: {1}")]
    Store(PathBuf, StoreError),
    #[error("cannot use {0}: {1}")]
    File(PathBuf, io::Error),
    #[error(transparent)]
    System(#[from] io::Error),
}

/// Serves until it is told to stop. `detached` lets go of stderr once the start has succeeded.
pub fn main(detached: bool) -> ExitCode {
    let Err(error) = start(detached) else { return ExitCode::SUCCESS };
    let _ = writeln!(io::stderr(), "shelld: {error}");
    ExitCode::from(if matches!(error, StartError::AlreadyRunning(_)) { ALREADY_RUNNING } else { 1 })
}

fn start(detached: bool) -> Result<(), StartError> {
    let paths = Paths::from_env()?;
    for folder in [paths.state_dir.clone(), paths.sessions()] {
        shelld_os::create_private_dir(&folder).map_err(|error| StartError::File(folder, error))?;
    }
    let lock = take_lock(&paths)?;
    let config = Config::load(&paths.config())?;
    logging::start(paths.daemon_log(), !detached);

    let audit_bytes = u64::from(config.audit_mib.get()) << 20;
    let store =
        Store::open(&paths.database(), audit_bytes).map_err(|error| StartError::Store(paths.database(), error))?;

    let runtime = tokio::runtime::Builder::new_multi_thread()
        .worker_threads(WORKER_THREADS)
        .max_blocking_threads(MAX_BLOCKING_THREADS)
        .thread_keep_alive(THREAD_KEEP_ALIVE)
        .enable_all()
        .build()?;
    let served = runtime.block_on(serve(
        Arc::new(Services { paths, config, store, events: Events::default() }),
        &lock,
        detached,
    ));
    runtime.shutdown_background();
    served
}

/// Taken before the socket is touched, because listening replaces whatever is there.
fn take_lock(paths: &Paths) -> Result<File, StartError> {
    let failed = |error| StartError::File(paths.lock(), error);
    let file = shelld_os::private_file().write(true).create(true).truncate(false).open(paths.lock()).map_err(failed)?;
    // A keeper that a killed daemon was just starting holds a copy of its lock until it has started.
    let has_died = || {
        std::fs::read_to_string(paths.lock())
            .is_ok_and(|pid| pid.trim().parse().is_ok_and(|pid| !shelld_os::is_alive(pid)))
    };
    let deadline = Instant::now() + LOCK_PATIENCE;
    loop {
        match file.try_lock() {
            Ok(()) => break,
            Err(TryLockError::WouldBlock) if has_died() && Instant::now() < deadline => std::thread::sleep(LOCK_RETRY),
            Err(TryLockError::WouldBlock) => return Err(StartError::AlreadyRunning(paths.state_dir.clone())),
            Err(TryLockError::Error(error)) => return Err(failed(error)),
        }
    }
    let _ = (&file).write_all(format!("{:10}\n", std::process::id()).as_bytes());
    Ok(file)
}

async fn serve(services: Arc<Services>, lock: &File, detached: bool) -> Result<(), StartError> {
    let terminated = termination()?;
    let writer = services.clone();
    tokio::spawn(async move { writer.store.write_behind().await });
    let sessions = Table::open(services.clone(), shelld_os::raise_descriptor_limit()).await;
    if sessions.contains_process(std::process::id()) {
        return Err(StartError::InsideSession);
    }
    let approvals = Approvals::open(services.clone());
    let socket = services.paths.socket();
    let (listener, is_own) = listen(&socket).map_err(|error| StartError::File(socket.clone(), error))?;
    tracing::info!(version = shelld_protocol::VERSION, socket = %socket.display(), "listening");
    if detached {
        shelld_os::release_stderr()?;
    }

    let daemon = Arc::new(Daemon { services: services.clone(), sessions, approvals, stop: Notify::new() });
    tokio::select! {
        () = keep_listening(listener, &daemon, lock) => {}

        () = daemon.stop.notified() => {}
        () = terminated => {}
    }
    if is_own {
        let _ = std::fs::remove_file(socket);
    }
    daemon.sessions.dismiss_spare().await;
    services.store.close();
    tracing::info!("stopped");
    Ok(())
}

/// Also says whether the socket's file is the daemon's own, and not a service manager's.
fn listen(socket: &Path) -> io::Result<(Listener, bool)> {
    #[cfg(unix)]
    if let Some(listener) = shelld_os::unix::activation::inherited(socket)? {
        return Ok((listener, false));
    }
    Ok((shelld_os::ipc::listen(socket)?, true))
}

/// A socket that was removed is made anew. With the whole folder gone, the next client starts another daemon.
async fn keep_listening(mut listener: Listener, daemon: &Arc<Daemon>, lock: &File) {
    let paths = &daemon.services.paths;
    loop {
        // On the worker, which then needs no waking for a new connection.
        let mut accepting = tokio::task::JoinSet::new();
        accepting.spawn(rpc::serve(listener, daemon.clone()));
        let removed = tokio::select! {
            _ = accepting.join_next() => return,
            removed = removal::notice(paths, lock) => removed,
        };
        accepting.shutdown().await;
        match matches!(removed, Removed::Socket).then(|| shelld_os::ipc::listen(&paths.socket())) {
            Some(Ok(fresh)) => listener = fresh,
            _ => break,
        }
    }
    tracing::warn!("the state folder is gone; commands that are running go on, and their sessions end with them");
    daemon.sessions.abandon_all().await;
    // No orderly end: the paths that it would clean up may be another daemon's by now.
    std::process::exit(1);
}

#[cfg(unix)]
fn termination() -> io::Result<impl Future<Output = ()>> {
    use tokio::signal::unix::{SignalKind, signal};
    let (mut terminate, mut interrupt) = (signal(SignalKind::terminate())?, signal(SignalKind::interrupt())?);
    Ok(async move {
        tokio::select! {
            _ = terminate.recv() => {}
            _ = interrupt.recv() => {}
        }
    })
}

#[cfg(windows)]
fn termination() -> io::Result<impl Future<Output = ()>> {
    let mut interrupt = tokio::signal::windows::ctrl_c()?;
    Ok(async move { interrupt.recv().await.unwrap_or_default() })
}
