//! The checks of what is on disk: permissions, config and space.

use std::fs;
use std::path::Path;

use shelld_daemon::{Config, ConfigError};
use shelld_protocol::Paths;

use super::Finding;
use crate::show;

/// With less free space, output is about to be lost and new commands refused.
const LOW_SPACE_BYTES: u64 = 100 << 20;
/// The state folder holds `sessions/ID/FILE`.
const STATE_DEPTH: usize = 4;

#[cfg(unix)]
pub fn permissions(paths: &Paths) -> Finding {
    use std::os::unix::fs::MetadataExt;
    const PRIVATE: (u32, &str, &str) = (0o077, "is open to other users", "go-rwx");
    const OURS_TO_WRITE: (u32, &str, &str) = (0o002, "can be changed by any user", "o-w");
    let user = rustix::process::geteuid().as_raw();
    let private = [paths.state_dir.clone(), paths.sessions(), paths.socket(), paths.database(), paths.daemon_log()];
    let settings = [paths.config_dir.clone(), paths.config(), paths.policy()];
    let all = private.map(|path| (path, PRIVATE)).into_iter().chain(settings.map(|path| (path, OURS_TO_WRITE)));
    for (path, rule @ (forbidden, fault, change)) in all {
        let (place, text) = (show::path(&path), path.to_string_lossy());
        let quoted = shlex::try_quote(&text).unwrap_or_default();
        match fs::metadata(&path) {
            Err(error) if error.kind() == std::io::ErrorKind::NotFound => {}
            Err(error) => {
                return Finding::fail(format!("{place}: {error}"), "make the folders above it yours to enter");
            }
            // An administrator may provide the settings.
            Ok(found) if found.uid() != user && (rule == PRIVATE || found.uid() != 0) => {
                return Finding::fail(
                    format!("{place} is another user's"),
                    format!("run `sudo chown -R {user} {quoted}`"),
                );
            }
            Ok(found) if found.mode() & forbidden != 0 => {
                return Finding::fail(format!("{place} {fault}"), format!("run `chmod {change} {quoted}`"));
            }
            Ok(_) => {}
        }
    }
    writable(paths)
}

#[cfg(not(unix))]
pub fn permissions(paths: &Paths) -> Finding {
    writable(paths)
}

fn writable(paths: &Paths) -> Finding {
    let folder = nearest_existing(&paths.state_dir);
    match tempfile::tempfile_in(folder) {
        Ok(_) => Finding::ok(format!("{} is yours to write", show::path(&paths.state_dir))),
        Err(error) => Finding::fail(
            format!("cannot write in {}: {error}", show::path(folder)),
            "make it a folder that you can write in, or set SHELLD_HOME to one",
        ),
    }
}

pub fn config(paths: &Paths, error: Option<ConfigError>) -> Finding {
    let place = show::path(&paths.config());
    match error {
        Some(error) => Finding::fail(error, "mend the file; until then the daemon cannot start"),
        None if paths.config().exists() => Finding::ok(format!("{place} is valid")),
        None => Finding::ok(format!("the defaults; there is no {place}")),
    }
}

pub fn disk(paths: &Paths, config: &Config) -> Finding {
    let (all, logs) = (size(&paths.state_dir, STATE_DEPTH), size(&paths.sessions(), STATE_DEPTH));
    let free = free_bytes(nearest_existing(&paths.state_dir));
    let mut detail = format!("{} in use, {} of it by sessions", amount(all), amount(logs));
    detail.extend(free.map(|free| format!("; {} free", amount(free))));
    let purge = "`shellctl list --all --ended` and `shellctl close --purge`";
    if free.is_some_and(|free| free < LOW_SPACE_BYTES) {
        Finding::warn(detail, format!("free some space, as with {purge}; on a full disk no command can start"))
    } else if logs >> 20 > u64::from(config.total_log_mib) {
        Finding::warn(detail, format!("that is over `total_log_mib`, which spares live sessions; see {purge}"))
    } else {
        Finding::ok(detail)
    }
}

fn nearest_existing(path: &Path) -> &Path {
    path.ancestors().find(|ancestor| ancestor.exists()).unwrap_or(path)
}

/// Links are not followed, and what goes meanwhile is left out.
fn size(folder: &Path, depth: usize) -> u64 {
    let of_entry = |entry: fs::DirEntry| match entry.metadata() {
        Ok(found) if found.is_dir() && depth > 0 => size(&entry.path(), depth - 1),
        Ok(found) if found.is_file() => found.len(),
        _ => 0,
    };
    fs::read_dir(folder).into_iter().flatten().flatten().map(of_entry).sum()
}

#[cfg(unix)]
fn free_bytes(folder: &Path) -> Option<u64> {
    rustix::fs::statvfs(folder).ok().map(|disk| disk.f_bavail.saturating_mul(disk.f_frsize))
}

#[cfg(not(unix))]
fn free_bytes(_: &Path) -> Option<u64> {
    None
}

fn amount(bytes: u64) -> String {
    match bytes {
        0..0x10_0000 => format!("{} KiB", bytes.div_ceil(1 << 10)),
        0x10_0000..0x4000_0000 => format!("{} MiB", bytes >> 20),
        _ => format!("{:.1} GiB", bytes as f64 / f64::from(1 << 30)),
    }
}
