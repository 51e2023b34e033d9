//! Socket activation: a service manager listens, and hands the socket to the daemon that it starts.

use std::os::fd::{FromRawFd, OwnedFd, RawFd};
use std::os::unix::net::UnixListener;
use std::path::Path;
use std::sync::atomic::{AtomicBool, Ordering};
use std::{env, io, process};

use interprocess::local_socket::tokio::Listener;
use rustix::io::{FdFlags, fcntl_setfd};
use rustix::net::{SocketType, sockopt};

const FIRST_DESCRIPTOR: RawFd = 3;

static IS_TAKEN: AtomicBool = AtomicBool::new(false);

/// The listener at `socket` that was passed to this very process. Its file is the manager's, and must stay.
///
/// Gives `None` also if clients can no longer reach it, because the file was removed or replaced. The caller holds
/// the lock that keeps any other daemon from listening there.
pub fn inherited(socket: &Path) -> io::Result<Option<Listener>> {
    let number = |name: &str| env::var(name).ok()?.parse::<u32>().ok();
    // A process that merely inherited the variables was passed nothing.
    let count = number("LISTEN_FDS").filter(|_| number("LISTEN_PID") == Some(process::id())).unwrap_or(0);
    if count == 0 || IS_TAKEN.swap(true, Ordering::Relaxed) {
        return Ok(None);
    }
    if count > 1 || !super::duplicate(FIRST_DESCRIPTOR).is_ok_and(|copy| is_bound_to(copy.into(), socket)) {
        let problem = "the service must pass one stream socket that listens there; run `shellctl service install`";
        return Err(io::Error::other(problem));
    }
    // SAFETY: it is the open socket that was passed for this process to own, and `IS_TAKEN` lets that happen once.
    let listener = UnixListener::from(unsafe { OwnedFd::from_raw_fd(FIRST_DESCRIPTOR) });
    fcntl_setfd(&listener, FdFlags::CLOEXEC)?;
    if super::ipc::connect(socket).is_err_and(|error| error.kind() != io::ErrorKind::PermissionDenied) {
        return Ok(None);
    }
    listener.set_nonblocking(true)?;
    Ok(Some(Listener::UdSocket(OwnedFd::from(listener).try_into()?)))
}

fn is_bound_to(listener: UnixListener, socket: &Path) -> bool {
    let real = |path: &Path| Some(path.parent()?.canonicalize().ok()?.join(path.file_name()?));
    let bound = listener.local_addr().ok().and_then(|address| real(address.as_pathname()?));
    bound.is_some() && bound == real(socket) && sockopt::socket_type(&listener) == Ok(SocketType::STREAM)
}
