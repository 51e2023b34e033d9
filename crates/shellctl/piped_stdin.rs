//! Hands this program's stdin to a one-shot command.
//!
//! The descriptor itself is sent, and not its data. So any amount arrives exactly, and a command that does not read
//! takes nothing from a `while read` loop around shellctl.

use std::io;

use shelld_protocol::Paths;
use tempfile::TempPath;

use crate::failure::{Failure, Result};

/// A socket that gives stdin to whoever connects. It is removed when this is dropped.
pub struct StdinOffer {
    socket: TempPath,
}

impl StdinOffer {
    pub fn new(paths: &Paths) -> Result<Self> {
        let socket = listen(paths).map_err(|error| Failure::other(format!("cannot pass on stdin: {error}")))?;
        Ok(Self { socket })
    }

    /// The value for the param `stdin_socket`.
    pub fn name(&self) -> String {
        self.socket.file_name().unwrap_or_default().to_string_lossy().into()
    }
}

/// Whether stdin has data, or is a pipe on which some may yet come.
///
/// Programs often start others with a pipe that they close at once, or a socket that they never use. Neither counts, so
/// that a prompt still finds the terminal.
#[cfg(unix)]
pub fn is_piped() -> bool {
    use std::time::Duration;

    use rustix::fs::FileType;
    use shelld_os::unix::{Watched, wait_readable};

    /// How long a writer has to send its first byte or to close its end.
    const FIRST_BYTE_TIMEOUT: Duration = Duration::from_millis(50);

    let stdin = io::stdin();
    let Ok(status) = rustix::fs::fstat(&stdin) else { return false };
    match FileType::from_raw_mode(status.st_mode) {
        FileType::RegularFile => status.st_size > 0,
        file_type @ (FileType::Fifo | FileType::Socket) => {
            if wait_readable([Some(Watched::reading(&stdin))], Some(FIRST_BYTE_TIMEOUT)) == Ok([true]) {
                return rustix::io::ioctl_fionread(&stdin).is_ok_and(|bytes| bytes > 0);
            }
            file_type == FileType::Fifo && !is_parents_stdin(&status)
        }
        _ => false,
    }
}

/// A pipe that was only inherited, as under `ssh`, was not made for this program. Only Linux tells.
#[cfg(unix)]
fn is_parents_stdin(own: &rustix::fs::Stat) -> bool {
    let parents = rustix::fs::stat(format!("/proc/{}/fd/0", std::os::unix::process::parent_id()));
    parents.is_ok_and(|parents| (parents.st_dev, parents.st_ino) == (own.st_dev, own.st_ino))
}

/// Whether something has been written to stdin, and is still unread.
#[cfg(unix)]
pub fn has_data() -> bool {
    use std::io::IsTerminal;

    !io::stdin().is_terminal() && rustix::io::ioctl_fionread(io::stdin()).is_ok_and(|bytes| bytes > 0)
}

#[cfg(unix)]
fn listen(paths: &Paths) -> io::Result<TempPath> {
    use std::os::fd::AsFd;

    let folder = paths.stdin_sockets();
    shelld_os::create_private_dir(&folder)?;
    let socket = tempfile::Builder::new().prefix("").rand_bytes(16).make_in(folder, shelld_os::ipc::bind)?;
    let (listener, path) = socket.into_parts();
    std::thread::spawn(move || {
        for keeper in listener.incoming().map_while(io::Result::ok) {
            let _ = shelld_os::unix::send_descriptors(keeper, &[0], &[io::stdin().as_fd()]);
        }
    });
    Ok(path)
}

#[cfg(windows)]
pub fn is_piped() -> bool {
    false
}

#[cfg(windows)]
pub fn has_data() -> bool {
    false
}

#[cfg(windows)]
fn listen(_: &Paths) -> io::Result<TempPath> {
    Err(io::Error::other("Windows cannot send a descriptor"))
}
