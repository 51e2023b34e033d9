//! The system calls for confinement that no library offers safely.

mod fork;
mod mount;
mod seccomp;

use std::io;
use std::os::fd::OwnedFd;

pub use fork::{fork, leave_no_zombies, serve_as_init};
pub use mount::{MountChange, change_mount};
use rustix::thread::UnshareFlags;
pub use seccomp::{PausedCall, SocketCall, install_filter};
use tokio::io::Interest;
use tokio::io::unix::AsyncFd;

/// Moves the calling thread into new namespaces.
pub fn unshare(namespaces: UnshareFlags) -> io::Result<()> {
    // SAFETY: only unsharing the table of descriptors could invalidate any, and that is left out.
    Ok(unsafe { rustix::thread::unshare_unsafe(namespaces - UnshareFlags::FILES) }?)
}

/// Lets a tokio runtime wait until the descriptor is readable.
pub fn watch_readable(descriptor: OwnedFd) -> io::Result<AsyncFd<OwnedFd>> {
    // SAFETY: the value owns its descriptor, and is never swapped for another.
    Ok(unsafe { AsyncFd::register_with_interest(descriptor, Interest::READABLE) }?)
}

/// The kernel's version of Landlock, or 0 if it has none.
pub fn landlock_version() -> i32 {
    const ASK_FOR_VERSION: libc::c_uint = 1;
    // SAFETY: with this flag the call reads no memory.
    let version = unsafe { libc::syscall(libc::SYS_landlock_create_ruleset, 0usize, 0usize, ASK_FOR_VERSION) };
    version.max(0) as i32
}

fn check(result: libc::c_long) -> io::Result<libc::c_long> {
    if result < 0 { Err(io::Error::last_os_error()) } else { Ok(result) }
}
