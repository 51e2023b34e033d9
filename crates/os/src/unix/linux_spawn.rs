//! Starts a program without copying this process first.
//!
//! To run any step of ours before `exec`, `Command` forks. That adds about a twentieth to a one-shot. As in
//! `posix_spawn`, the child here borrows this process's memory until its `exec`, while this thread is suspended.

use std::convert::Infallible;
use std::ffi::{CString, OsStr, c_char, c_int, c_void};
use std::io;
use std::os::fd::AsRawFd;
use std::os::unix::ffi::OsStrExt;
use std::process::Command;

use rustix::process::{Pid, WaitOptions};
use rustix::stdio::{dup2_stderr, dup2_stdin, dup2_stdout};

use super::spawn::{GroupSetup, enter_own_group, restore_defaults};

/// `execvpe` may put a path and a copy of the arguments on the child's stack. Only the part that is used takes memory.
const STACK_BYTES: usize = 256 << 10;
const MAX_ARGUMENTS: usize = 4096;

/// All that the child needs, made beforehand because it must not allocate.
struct Child<'a> {
    setup: &'a GroupSetup<'a>,
    folder: Option<CString>,
    arguments: StringArray,
    variables: StringArray,
    /// The child sets this if it cannot become the program.
    failure: Option<io::Error>,
}

/// Strings in the form that `exec` takes.
struct StringArray {
    pointers: Vec<*const c_char>,
    _strings: Vec<CString>,
}

pub(super) fn spawn(command: &Command, setup: &GroupSetup<'_>) -> io::Result<u32> {
    if command.get_args().len() > MAX_ARGUMENTS {
        return Err(io::ErrorKind::ArgumentListTooLong.into());
    }
    let arguments = std::iter::once(command.get_program()).chain(command.get_args());
    let variables = command.get_envs().filter_map(|(name, value)| Some([name, value?].join(OsStr::new("="))));
    let mut child = Child {
        setup,
        folder: command.get_current_dir().map(c_string).transpose()?,
        arguments: StringArray::new(arguments)?,
        variables: StringArray::new(variables)?,
        failure: None,
    };

    // The type gives the stack its alignment. It grows down from its end.
    let mut stack = Box::<[u128]>::new_uninit_slice(STACK_BYTES / size_of::<u128>());
    let stack_end = stack.as_mut_ptr_range().end;
    let flags = libc::CLONE_VM | libc::CLONE_VFORK | libc::SIGCHLD;
    // SAFETY: with these flags the call returns only once the child has stopped using `stack` and `child`.
    let pid = unsafe { libc::clone(run_child, stack_end.cast(), flags, (&raw mut child).cast()) };
    if pid < 0 {
        return Err(io::Error::last_os_error());
    }
    if let Some(failure) = child.failure {
        let _ = rustix::io::retry_on_intr(|| rustix::process::waitpid(Pid::from_raw(pid), WaitOptions::empty()));
        return Err(failure);
    }
    Ok(pid.cast_unsigned())
}

/// What this returns is the child's exit code.
extern "C" fn run_child(child: *mut c_void) -> c_int {
    // SAFETY: `spawn` passes its `Child`, and is suspended meanwhile.
    let child = unsafe { &mut *child.cast::<Child<'_>>() };
    let Err(failure) = child.become_program();
    child.failure = Some(failure);
    libc::EXIT_FAILURE
}

impl Child<'_> {
    /// Makes only async-signal-safe calls.
    fn become_program(&self) -> io::Result<Infallible> {
        let [stdin, stdout, stderr] = &self.setup.streams;
        dup2_stdin(stdin)?;
        dup2_stdout(stdout)?;
        dup2_stderr(stderr)?;
        if let Some(folder) = &self.folder {
            rustix::process::chdir(folder.as_c_str())?;
        }
        enter_own_group(self.setup.terminal.map(|terminal| terminal.as_raw_fd()))?;
        restore_defaults(self.setup.max_descriptors);
        let arguments = &self.arguments.pointers;
        // SAFETY: both arrays end with a null pointer, and the strings that they point to are alive.
        unsafe { libc::execvpe(arguments[0], arguments.as_ptr(), self.variables.pointers.as_ptr()) };
        Err(io::Error::last_os_error())
    }
}

impl StringArray {
    fn new(words: impl Iterator<Item = impl AsRef<OsStr>>) -> io::Result<Self> {
        let strings: Vec<CString> = words.map(c_string).collect::<io::Result<_>>()?;
        let pointers = strings.iter().map(|string| string.as_ptr()).chain([std::ptr::null()]).collect();
        Ok(Self { pointers, _strings: strings })
    }
}

fn c_string(word: impl AsRef<OsStr>) -> io::Result<CString> {
    Ok(CString::new(word.as_ref().as_bytes())?)
}

#[cfg(test)]
mod tests {
    use std::fs::File;

    use super::*;

    /// Gives the program's id, and what it has printed.
    fn run(command: &Command) -> io::Result<(u32, String)> {
        let (reader, writer) = io::pipe()?;
        let streams = [File::open("/dev/null")?.into(), writer.try_clone()?.into(), writer.into()];
        let pid = spawn(command, &GroupSetup { streams, terminal: None, max_descriptors: Some(77) })?;
        let output = io::read_to_string(reader)?;
        rustix::process::waitpid(Pid::from_raw(pid.cast_signed()), WaitOptions::empty())?;
        Ok((pid, output))
    }

    #[test]
    fn the_program_gets_its_arguments_variables_folder_group_and_limit() {
        let script = r#"read -r _ _ _ _ group _ </proc/$$/stat; echo "$1|$A|${HOME-}|$PWD|$group"; ulimit -n >&2"#;
        let mut command = Command::new("/bin/sh");
        command.args(["-c", script, "sh", "a b"]).env("A", "x=é").current_dir("/proc");
        let (pid, output) = run(&command).unwrap();
        assert_eq!(output, format!("a b|x=é||/proc|{pid}\n77\n"));
    }

    #[test]
    fn a_failure_names_its_cause() {
        let cause = |command: &mut Command| run(command).unwrap_err().kind();
        assert_eq!(cause(&mut Command::new("/no/such/program")), io::ErrorKind::NotFound);
        assert_eq!(cause(&mut Command::new("/dev/null")), io::ErrorKind::PermissionDenied);
        assert_eq!(cause(Command::new("/bin/sh").current_dir("/dev/null")), io::ErrorKind::NotADirectory);
        assert_eq!(cause(Command::new("/bin/sh").env("A", "a\0b")), io::ErrorKind::InvalidInput);
        assert_eq!(cause(Command::new("/bin/sh").args([""; MAX_ARGUMENTS + 1])), io::ErrorKind::ArgumentListTooLong);
    }
}
