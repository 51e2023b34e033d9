//! Noticing that the socket, or the whole state folder, has been removed under the daemon.

use std::fs::File;
use std::path::Path;
use std::time::Duration;

use shelld_protocol::Paths;

/// Time for a removal of the whole folder to get to its end.
const SETTLE: Duration = Duration::from_millis(200);
/// Where the system cannot say when a folder changes.
const CHECK_INTERVAL: Duration = Duration::from_secs(30);

pub enum Removed {
    Socket,
    /// The lock has gone with it, so another daemon may own that path by now.
    Folder,
}

pub async fn notice(paths: &Paths, lock: &File) -> Removed {
    loop {
        let change = next_change(&paths.state_dir);
        if !is_at(lock, &paths.lock()) {
            return Removed::Folder;
        }
        if cfg!(unix) && !paths.socket().exists() {
            return Removed::Socket;
        }
        match change {
            Some(change) => change.await,
            None => tokio::time::sleep(CHECK_INTERVAL).await,
        }
        tokio::time::sleep(SETTLE).await;
    }
}

#[cfg(unix)]
fn is_at(file: &File, path: &Path) -> bool {
    use std::os::unix::fs::MetadataExt;
    match (file.metadata(), path.metadata()) {
        (Ok(own), Ok(found)) => (own.dev(), own.ino()) == (found.dev(), found.ino()),
        (_, found) => !found.is_err_and(|error| error.kind() == std::io::ErrorKind::NotFound),
    }
}

#[cfg(not(unix))]
fn is_at(_: &File, path: &Path) -> bool {
    path.try_exists().unwrap_or(true)
}

#[cfg(target_os = "linux")]
fn next_change(folder: &Path) -> Option<impl Future<Output = ()> + use<>> {
    use rustix::fs::inotify::{self, CreateFlags, WatchFlags};
    let watch = inotify::init(CreateFlags::CLOEXEC | CreateFlags::NONBLOCK).ok()?;
    inotify::add_watch(&watch, folder, WatchFlags::DELETE | WatchFlags::MOVED_FROM | WatchFlags::MOVE_SELF).ok()?;
    // To tokio it is as good as a pipe: a descriptor that becomes readable.
    let watch = tokio::net::unix::pipe::Receiver::from_owned_fd_unchecked(watch).ok()?;
    Some(async move { drop(watch.readable().await) })
}

#[cfg(not(target_os = "linux"))]
fn next_change(_: &Path) -> Option<std::future::Pending<()>> {
    None
}
