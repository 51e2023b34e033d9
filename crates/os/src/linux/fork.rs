//! Copies of this process, for work that must happen between a fork and the start of a program.

use std::io;
use std::os::fd::{AsRawFd, OwnedFd};
use std::os::unix::fs::MetadataExt;
use std::panic::{AssertUnwindSafe, catch_unwind};

use rustix::process::DumpableBehavior;

use super::check;
use crate::unix::table::LINKS_WITH_ONE_THREAD;

/// Runs `work` in a copy of this process, which then exits. Gives the copy's id. Fails if there are other threads.
pub fn fork(work: impl FnOnce()) -> io::Result<u32> {
    if std::fs::metadata("/proc/self/task")?.nlink() != LINKS_WITH_ONE_THREAD {
        return Err(io::Error::other("a process with several threads cannot be copied"));
    }
    // SAFETY: there is no other thread, so none can hold a lock that the copy would wait for.
    let pid = check(unsafe { libc::fork() }.into())?;
    if pid == 0 {
        let has_failed = catch_unwind(AssertUnwindSafe(work)).is_err();
        // SAFETY: this ends the copy without running what belongs to the original.
        unsafe { libc::_exit(has_failed.into()) };
    }
    Ok(pid as u32)
}

/// Has the kernel reap this process's children. A copy that waits for children of its own must handle `SIGCHLD` again.
pub fn leave_no_zombies() {
    // SAFETY: ignoring a signal installs no code.
    unsafe { libc::signal(libc::SIGCHLD, libc::SIG_IGN) };
}

/// Serves as the first process of a PID namespace, whose end would end all the others. It reaps orphans, and exits once
/// `release` has been closed at its other end and no orphan is left.
pub fn serve_as_init(release: OwnedFd) -> ! {
    // The other processes there must not read this one's memory.
    let _ = rustix::process::set_dumpable_behavior(DumpableBehavior::NotDumpable);
    // SAFETY: this never returns, so no owner of a descriptor that is closed here will use it again.
    unsafe {
        // The first process gets no signal that it has no handler for, except SIGKILL from outside.
        for signal in 1..32 {
            libc::signal(signal, libc::SIG_DFL);
        }
        libc::signal(libc::SIGCHLD, libc::SIG_IGN);
        libc::dup2(release.as_raw_fd(), 0);
        libc::syscall(libc::SYS_close_range, 1, u32::MAX, 0);
        let was_interrupted = |result: isize| result < 0 && *libc::__errno_location() == libc::EINTR;
        while was_interrupted(libc::read(0, [0u8].as_mut_ptr().cast(), 1)) {}
        // With SIGCHLD ignored, this returns only when there are no children.
        while was_interrupted(libc::wait(std::ptr::null_mut()) as isize) {}
        libc::_exit(0)
    }
}
