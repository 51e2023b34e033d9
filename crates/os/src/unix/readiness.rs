//! Waiting for descriptors. The `poll` of macOS does not support devices, terminals among them, so there it is `select`.

use std::os::fd::{AsFd, BorrowedFd};
use std::time::Duration;

use rustix::io::Result;

/// A descriptor to wait for.
#[derive(Debug, Clone, Copy)]
pub struct Watched<'a> {
    pub fd: BorrowedFd<'a>,
    /// Room to write ends the wait too.
    pub for_writing: bool,
}

impl<'a> Watched<'a> {
    pub fn reading(source: &'a impl AsFd) -> Self {
        Self { fd: source.as_fd(), for_writing: false }
    }
}

/// Waits until a source is ready or the time is up, and says which of them a read would not block on.
pub fn readable<const N: usize>(sources: [Option<Watched<'_>>; N], timeout: Option<Duration>) -> Result<[bool; N]> {
    if cfg!(target_os = "macos") { by_select(sources, timeout) } else { by_poll(sources, timeout) }
}

fn by_poll<const N: usize>(sources: [Option<Watched<'_>>; N], timeout: Option<Duration>) -> Result<[bool; N]> {
    use rustix::event::{PollFd, PollFlags, poll};

    let flags = |writes: bool| if writes { PollFlags::IN | PollFlags::OUT } else { PollFlags::IN };
    let mut polled: Vec<PollFd<'_>> =
        sources.iter().flatten().map(|source| PollFd::from_borrowed_fd(source.fd, flags(source.for_writing))).collect();
    poll(&mut polled, timeout.and_then(|timeout| timeout.try_into().ok()).as_ref())?;
    let mut readable = polled.iter().map(|fd| !(fd.revents() - PollFlags::OUT).is_empty());
    Ok(sources.map(|source| source.is_some() && readable.next() == Some(true)))
}

fn by_select<const N: usize>(sources: [Option<Watched<'_>>; N], timeout: Option<Duration>) -> Result<[bool; N]> {
    use std::os::fd::AsRawFd;

    use rustix::event::{FdSetElement, FdSetIter, fd_set_insert, fd_set_num_elements, select};

    let bound = sources.iter().flatten().map(|source| source.fd.as_raw_fd() + 1).max().unwrap_or(0);
    let mut reads = vec![FdSetElement::default(); fd_set_num_elements(N, bound)];
    let mut writes = reads.clone();
    for source in sources.iter().flatten() {
        fd_set_insert(&mut reads, source.fd.as_raw_fd());
        if source.for_writing {
            fd_set_insert(&mut writes, source.fd.as_raw_fd());
        }
    }
    let timeout = timeout.and_then(|timeout| timeout.try_into().ok());
    // SAFETY: every descriptor in the sets is borrowed, and so open, for the length of the call.
    unsafe { select(bound, Some(&mut reads), Some(&mut writes), None, timeout.as_ref()) }?;
    Ok(sources.map(|source| source.is_some_and(|source| FdSetIter::new(&reads).any(|fd| fd == source.fd.as_raw_fd()))))
}

#[cfg(test)]
mod tests {
    use std::io::Write;
    use std::os::unix::net::UnixStream;

    use super::*;

    #[test]
    fn poll_and_select_tell_the_same() {
        let [(silent, _open), (speaking, mut speaker), (ended, _)] = [(); 3].map(|()| UnixStream::pair().unwrap());
        speaker.write_all(b"x").unwrap();
        let [silent, speaking, ended] = [&silent, &speaking, &ended].map(Watched::reading);
        let writable = Watched { for_writing: true, ..silent };

        for wait in [by_poll, by_select] {
            assert_eq!(wait([Some(silent), None, Some(speaking), Some(ended)], None), Ok([false, false, true, true]));
            assert_eq!(wait([None, Some(silent), None, None], Some(Duration::from_millis(1))), Ok([false; 4]));
            assert_eq!(wait([Some(writable), None, None, None], None), Ok([false; 4]));
        }
    }
}
