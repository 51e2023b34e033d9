//! Starts programs that inherit no stray descriptors, signal dispositions or limits.

use std::fs::File;
use std::io;
use std::os::fd::{AsRawFd, BorrowedFd, OwnedFd, RawFd};
use std::os::unix::process::CommandExt;
use std::process::Command;
use std::sync::OnceLock;

use rustix::process::{Resource, Rlimit, getrlimit, setrlimit};

/// This is enough for the most sessions and connections that the daemon allows.
const WANTED_DESCRIPTORS: u64 = 16_384;
/// macOS refuses a limit above its `OPEN_MAX`, whatever the hard limit says.
const MACOS_OPEN_MAX: u64 = 10_240;
/// Where the system cannot mark a range of descriptors, those below this are marked one by one.
const MAX_MARKED_DESCRIPTOR: RawFd = 1024;

static ORIGINAL_DESCRIPTOR_LIMIT: OnceLock<Option<u64>> = OnceLock::new();

/// Makes the program outlive this one and its terminal, and inherit nothing beyond its three streams.
pub fn detach(command: &mut Command) {
    // SAFETY: the closure makes only async-signal-safe system calls.
    unsafe {
        command.pre_exec(|| {
            rustix::process::setsid()?;
            close_others_on_exec();
            Ok(())
        });
    }
}

/// How to start a program in a process group of its own, with default signals.
pub struct GroupSetup<'a> {
    /// Its stdin, stdout and stderr.
    pub streams: [OwnedFd; 3],
    /// The terminal whose foreground it becomes.
    pub terminal: Option<BorrowedFd<'a>>,
    pub max_descriptors: Option<u64>,
}

impl GroupSetup<'_> {
    /// Starts `command`, which must name all of its variables itself, and gives its process id.
    pub fn spawn(self, command: Command) -> io::Result<u32> {
        #[cfg(target_os = "linux")]
        return super::linux_spawn::spawn(&command, &self);
        #[cfg(not(target_os = "linux"))]
        return Ok(self.apply_to(command).spawn()?.id());
    }

    /// This is for a command that something else starts.
    pub fn apply_to(self, mut command: Command) -> Command {
        let [stdin, stdout, stderr] = self.streams;
        command.stdin(stdin).stdout(stdout).stderr(stderr);
        let terminal = self.terminal.map(|terminal| terminal.as_raw_fd());
        // SAFETY: the closure makes only async-signal-safe system calls.
        unsafe { command.pre_exec(move || enter_own_group(terminal)) };
        with_defaults(&mut command, self.max_descriptors);
        command
    }
}

pub(super) fn enter_own_group(terminal: Option<RawFd>) -> io::Result<()> {
    rustix::process::setpgid(None, None)?;
    // SAFETY: this touches no memory. SIGTTOU is still ignored here, so a background group may take the terminal.
    if terminal.is_some_and(|terminal| unsafe { libc::tcsetpgrp(terminal, libc::getpid()) } != 0) {
        return Err(io::Error::last_os_error());
    }
    Ok(())
}

/// Has the program lead a session, whose terminal is its stdin, with default signals.
pub fn in_own_session(command: &mut Command, max_descriptors: Option<u64>) {
    // SAFETY: the closure makes only async-signal-safe system calls.
    unsafe {
        command.pre_exec(|| {
            rustix::process::setsid()?;
            Ok(rustix::process::ioctl_tiocsctty(rustix::stdio::stdin())?)
        });
    }
    with_defaults(command, max_descriptors);
}

fn with_defaults(command: &mut Command, max_descriptors: Option<u64>) {
    // SAFETY: the closure makes only async-signal-safe system calls.
    unsafe {
        command.pre_exec(move || {
            restore_defaults(max_descriptors);
            Ok(())
        });
    }
}

/// This is for a child that is about to call `exec`.
pub(super) fn restore_defaults(max_descriptors: Option<u64>) {
    for signal in 1..32 {
        // SAFETY: this installs no code.
        unsafe { libc::signal(signal, libc::SIG_DFL) };
    }
    if max_descriptors.is_some() {
        let _ = setrlimit(Resource::Nofile, Rlimit { current: max_descriptors, ..getrlimit(Resource::Nofile) });
    }
    close_others_on_exec();
}

/// Marks every descriptor but the three standard streams to be closed by `exec`.
fn close_others_on_exec() {
    #[cfg(target_os = "linux")]
    // SAFETY: only sets a flag on this process's descriptors.
    if unsafe { libc::syscall(libc::SYS_close_range, 3, u32::MAX, libc::CLOSE_RANGE_CLOEXEC) } == 0 {
        return;
    }
    for descriptor in 3..MAX_MARKED_DESCRIPTOR {
        // SAFETY: as above. A number that is not open gives an error.
        unsafe { libc::fcntl(descriptor, libc::F_SETFD, libc::FD_CLOEXEC) };
    }
}

/// A copy of a descriptor that a library owns and shows only as a number.
pub fn duplicate(descriptor: RawFd) -> io::Result<OwnedFd> {
    // SAFETY: the borrow lasts for one call, which fails if the number is not open.
    unsafe { BorrowedFd::borrow_raw(descriptor) }.try_clone_to_owned()
}

/// A command that runs this very program again, even if an upgrade has replaced its file.
pub fn current_exe_command() -> io::Result<Command> {
    let path = std::env::current_exe()?;
    if cfg!(target_os = "linux") && !path.exists() {
        let mut command = Command::new("/proc/self/exe");
        command.arg0("shelld");
        return Ok(command);
    }
    Ok(Command::new(path))
}

/// Raises the limit on open descriptors as far as is useful and allowed, and gives the new one.
pub fn raise_descriptor_limit() -> u64 {
    let limit = getrlimit(Resource::Nofile);
    ORIGINAL_DESCRIPTOR_LIMIT.get_or_init(|| limit.current);
    let current = limit.current.unwrap_or(u64::MAX);
    let maximum = limit.maximum.unwrap_or(u64::MAX);
    for wanted in [WANTED_DESCRIPTORS, MACOS_OPEN_MAX] {
        let raised = wanted.min(maximum).max(current);
        if setrlimit(Resource::Nofile, Rlimit { current: Some(raised), ..limit }).is_ok() {
            return raised;
        }
    }
    current
}

/// The limit from before [`raise_descriptor_limit`]. Children get it back: programs that use `select` break above it.
pub fn original_descriptor_limit() -> Option<u64> {
    ORIGINAL_DESCRIPTOR_LIMIT.get().copied().flatten()
}

/// Lets go of stdin and stdout, so that whoever is at their other ends sees them close.
pub fn release_stdin_and_stdout() -> io::Result<()> {
    let null = File::options().read(true).write(true).open("/dev/null")?;
    rustix::stdio::dup2_stdin(&null)?;
    rustix::stdio::dup2_stdout(&null)?;
    Ok(())
}

/// Lets go of stderr, so that whoever reads it sees its end.
pub fn release_stderr() -> io::Result<()> {
    let null = File::options().write(true).open("/dev/null")?;
    rustix::stdio::dup2_stderr(null)?;
    Ok(())
}
