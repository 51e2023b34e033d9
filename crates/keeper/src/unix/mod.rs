//! The keeper's access to Linux and macOS. It has one thread, which sleeps until a descriptor is ready.

mod busy_poll;
#[cfg(target_os = "linux")]
mod linux_probe;
mod outside;
mod piped_stdin;
mod shell_channel;
mod terminal;

use std::fs::File;
use std::io::{self, Read};
use std::os::fd::{AsFd, OwnedFd};
use std::os::unix::net::{UnixListener, UnixStream};
use std::path::{Path, PathBuf};
use std::time::Instant;

use rustix::io::Errno;
use rustix::process::{Pid, Signal as UnixSignal, WaitOptions, WaitStatus};
use shelld_cell::Member;
use shelld_cell::channel::Confinement;
use shelld_os::unix::{GroupSetup, OwnTree, Watched, portable_thread_states, wait_readable};
use signal_hook::consts::{SIGCHLD, SIGTERM, SIGTSTP};

use self::busy_poll::BusyPoll;
use self::outside::{Outside, command_for};
use self::shell_channel::ShellChannel;
use self::terminal::Terminal;
use crate::channel::{ForegroundProcess, Launch, Modes, ProbeTiming, Signal, Target, TerminalUse};
use crate::connection::Connection;
use crate::keeper::{MAX_PROBED_PROCESSES, ProgramExit, Ready, Reaped};
use crate::log::{MAIN_STREAM, STREAM_COUNT};

/// A busy poll ends once this much of a flood can be read.
const WORTHWHILE_READ_BYTES: u64 = 2 << 10;
/// As in a shell, the exit code of a program that a signal has ended is this plus the signal's number.
const SIGNAL_EXIT_BASE: i32 = 128;

pub type Stream = UnixStream;

pub struct Host {
    tree: OwnTree,
    /// The times of probes count from here.
    opened_at: Instant,
    listener: UnixListener,
    /// Readable when a child has changed state.
    child_signals: UnixStream,
    /// Readable when the keeper is asked to end.
    terminate_signals: UnixStream,
    /// A failure to open it matters only if the program wants one.
    terminal: io::Result<Terminal>,
    outputs: [Option<File>; STREAM_COUNT],
    busy_poll: BusyPoll,
    /// Only a live shell has one.
    shell_channel: Option<ShellChannel>,
    /// The program's process id, until it has been waited for.
    program_pid: Option<u32>,
    program_group: u32,
    /// Set while the session is in a cell.
    member: Option<Member>,
    has_lost_warden: bool,
    outside: Option<Outside>,
}

impl Host {
    pub fn open(folder: &Path) -> io::Result<Self> {
        let tree = OwnTree::claim()?;
        let listener = shelld_os::ipc::bind(&folder.join(crate::SOCKET))?;
        listener.set_nonblocking(true)?;
        Ok(Self {
            tree,
            opened_at: Instant::now(),
            listener,
            child_signals: signal_pipe(SIGCHLD)?,
            terminate_signals: signal_pipe(SIGTERM)?,
            terminal: Terminal::open(),
            outputs: [None, None],
            busy_poll: BusyPoll::default(),
            shell_channel: None,
            program_pid: None,
            program_group: 0,
            member: None,
            has_lost_warden: false,
            outside: None,
        })
    }

    pub fn terminal_path(&self) -> Option<PathBuf> {
        self.terminal().map(|terminal| terminal.path.clone())
    }

    /// The terminal that input goes to.
    fn terminal(&self) -> Option<&Terminal> {
        self.outside.as_ref().map(|outside| &outside.terminal).or(self.terminal.as_ref().ok())
    }

    /// The terminal, or the reason why there is none.
    fn require_terminal(&self) -> io::Result<&Terminal> {
        self.terminal.as_ref().map_err(|error| io::Error::other(error.to_string()))
    }

    /// Starts the program. Gives its process id, and that of its init if it is confined.
    pub fn start(&mut self, launch: &Launch, confinement: Option<&Confinement>) -> io::Result<(u32, Option<u32>)> {
        let mut streams = self.open_streams(launch)?;
        if let Some(socket) = &launch.stdin_socket {
            streams[0] = piped_stdin::receive(socket)?.into();
        }
        self.shell_channel = if launch.live { Some(ShellChannel::create()?) } else { None };

        let terminal = self.terminal.as_ref().ok().map(|terminal| terminal.slave.as_fd());
        let setup = GroupSetup { streams, terminal, max_descriptors: launch.descriptor_limit };
        let command = command_for(launch);
        let (pid, init_pid) = match confinement {
            Some(confinement) => {
                let folder = std::env::current_dir()?;
                let terminal = self.terminal_path();
                let has_piped_stdin = launch.stdin_socket.is_some();
                let mut command = setup.apply_to(command);
                let (member, started) =
                    Member::start(confinement, &folder, terminal.as_deref(), has_piped_stdin, &mut command)?;
                self.member = Some(member);
                (started.program, Some(started.init))
            }
            None => (setup.spawn(command)?, None),
        };
        self.program_pid = Some(pid);
        self.program_group = pid;
        Ok((pid, init_pid))
    }

    /// Gives the program's stdin, stdout and stderr, and keeps the ends that its output is read from.
    fn open_streams(&mut self, launch: &Launch) -> io::Result<[OwnedFd; 3]> {
        if let Some((cols, rows)) = launch.size {
            let terminal = self.require_terminal()?;
            terminal.resize(cols, rows)?;
            terminal.take_control()?;
            let streams = terminal.streams()?;
            self.outputs[MAIN_STREAM] = Some(terminal.reader()?);
            return Ok(streams);
        }
        self.terminal = Err(io::Error::other("it runs on pipes, without a terminal"));
        let (stdout, stdout_writer) = non_blocking_pipe()?;
        let (stderr, stderr_writer) = non_blocking_pipe()?;
        self.outputs = [Some(stdout), Some(stderr)];
        Ok([File::open("/dev/null")?.into(), stdout_writer.into(), stderr_writer.into()])
    }

    pub fn start_outside(&mut self, launch: &Launch) -> io::Result<()> {
        if self.outside.is_some() {
            return Err(io::Error::other("another command still runs outside"));
        }
        self.outside = Some(Outside::start(launch)?);
        Ok(())
    }

    /// Closes the terminal of a command outside that has ended, once its output has been read.
    pub fn end_outside(&mut self) {
        self.outside = None;
    }

    /// Sleeps until something is ready or the deadline has come. With `has_input`, room in the terminal counts too.
    pub fn wait(&mut self, connection: Option<&Connection>, has_input: bool, deadline: Option<Instant>) -> Ready {
        let [main_output, error_output] = &self.outputs;
        let sources = [
            main_output
                .as_ref()
                .map(|output| Watched { fd: output.as_fd(), for_writing: has_input && self.outside.is_none() }),
            error_output.as_ref().map(Watched::reading),
            connection.map(|daemon| Watched { fd: daemon.stream.as_fd(), for_writing: daemon.has_unsent_bytes() }),
            Some(Watched::reading(&self.listener)),
            Some(Watched::reading(&self.child_signals)),
            Some(Watched::reading(&self.terminate_signals)),
            self.tree.orphan_exit_events().map(|fd| Watched { fd, for_writing: false }),
            self.outside.as_ref().map(|outside| Watched { fd: outside.output.as_fd(), for_writing: has_input }),
            self.member
                .as_ref()
                .filter(|_| !self.has_lost_warden)
                .map(|member| Watched { fd: member.warden_exit(), for_writing: false }),
        ];
        let timeout = deadline.map(|deadline| deadline.saturating_duration_since(Instant::now()));
        let Ok(ready) = wait_readable(sources, timeout) else { return Ready::default() };
        let [
            main_output,
            error_output,
            requests,
            new_connection,
            child,
            terminated,
            orphan,
            outside_output,
            warden_exit,
        ] = ready;
        self.has_lost_warden |= warden_exit;
        if child {
            clear_signal_pipe(&self.child_signals);
        }
        if terminated {
            clear_signal_pipe(&self.terminate_signals);
        }
        Ready {
            output: [main_output || outside_output, error_output],
            requests,
            new_connection,
            child: child || orphan,
            terminated: terminated || warden_exit,
        }
    }

    pub fn accept(&self) -> Option<Stream> {
        let (stream, _) = self.listener.accept().ok()?;
        stream.set_nonblocking(true).ok()?;
        Some(stream)
    }

    /// Gives 0 if there is nothing to read at the moment.
    pub fn read(&mut self, stream: usize, buffer: &mut [u8]) -> usize {
        if let Some(outside) = self.outside.as_ref().filter(|_| stream == MAIN_STREAM)
            && let Ok(count @ 1..) = rustix::io::read(&outside.output, &mut *buffer)
        {
            return count;
        }
        let Some(output) = &self.outputs[stream] else { return 0 };
        match rustix::io::retry_on_intr(|| rustix::io::read(output, &mut *buffer)) {
            Err(Errno::AGAIN) => 0,
            Ok(0) | Err(_) => {
                self.outputs[stream] = None;
                0
            }
            Ok(count) => count,
        }
    }

    /// Returns when more of a flood can be read, or after a moment. This helps only with a terminal on Linux.
    pub fn busy_poll_output(&mut self) {
        if cfg!(target_os = "linux")
            && self.terminal.is_ok()
            && let Some(output) = &self.outputs[MAIN_STREAM]
        {
            let is_ready = || rustix::io::ioctl_fionread(output).is_ok_and(|bytes| bytes >= WORTHWHILE_READ_BYTES);
            self.busy_poll.wait_until(is_ready, Instant::now);
        }
    }

    /// Gives 0 if the terminal takes nothing at the moment. Without a terminal, all input is discarded.
    pub fn write(&self, bytes: &[u8]) -> usize {
        self.terminal().map_or(bytes.len(), |terminal| terminal.write(bytes))
    }

    pub fn modes(&self) -> Modes {
        self.terminal().map(Terminal::modes).unwrap_or_default()
    }

    pub fn restore_modes(&self) {
        if let Some(terminal) = self.terminal() {
            terminal.restore_modes();
        }
    }

    pub fn has_unread_input(&self) -> bool {
        self.terminal().is_some_and(Terminal::has_unread_input)
    }

    pub fn drop_input(&self) {
        if let Some(terminal) = self.terminal() {
            terminal.drop_input();
        }
    }

    pub fn resize(&self, cols: u16, rows: u16) -> io::Result<()> {
        if let Some(outside) = &self.outside {
            outside.terminal.resize(cols, rows)?;
        }
        self.require_terminal()?.resize(cols, rows)
    }

    /// Saves the terminal's modes, and gives a live shell its next command.
    pub fn send_command(&mut self, script: &str, line: &str) -> io::Result<()> {
        if let Ok(terminal) = &mut self.terminal {
            terminal.save_modes();
        }
        let channel = self.shell_channel.as_mut().ok_or(io::ErrorKind::BrokenPipe)?;
        channel.send_command(script, line)
    }

    pub fn prompt(&self, line: &str, always: bool) {
        if let Some(channel) = &self.shell_channel {
            channel.prompt(line, always);
        }
    }

    fn foreground_group(&self) -> u32 {
        self.terminal().and_then(Terminal::foreground_group).unwrap_or(self.program_group)
    }

    /// Gives the terminal's users. Its modes and its unread input are left to the caller.
    pub fn probe(&self) -> (TerminalUse, Option<ProbeTiming>) {
        let Some(terminal) = self.terminal() else { return Default::default() };
        let start_us = self.opened_at.elapsed().as_micros() as u64;
        let users = self.users_of(terminal);
        (users, Some(ProbeTiming { start_us, end_us: self.opened_at.elapsed().as_micros() as u64 }))
    }

    #[cfg_attr(not(target_os = "linux"), expect(unused_variables))]
    fn users_of(&self, terminal: &Terminal) -> TerminalUse {
        let group = self.foreground_group();
        let mut members = self.tree.members();
        members.retain(|member| !member.zombie);
        #[cfg(target_os = "linux")]
        if !shelld_os::unix::is_probe_portable() {
            return linux_probe::users_of(terminal, group, &members);
        }
        let in_foreground = members.iter().filter(|member| member.group == group).take(MAX_PROBED_PROCESSES);
        let describe = |pid| ForegroundProcess { pid, threads: portable_thread_states(pid), ..Default::default() };
        TerminalUse { foreground: in_foreground.map(|member| describe(member.pid)).collect(), ..TerminalUse::default() }
    }

    pub fn signal(&self, target: Target, signal: Signal) {
        let signal = match signal {
            Signal::Interrupt => UnixSignal::INT,
            Signal::Urgent => UnixSignal::URG,
            Signal::Terminate => UnixSignal::TERM,
            Signal::Kill => UnixSignal::KILL,
        };
        // Output that Ctrl-S has stopped would hold back the command's end.
        if let Some(terminal) = self.terminal() {
            terminal.resume_output();
        }
        let group = self.foreground_group();
        // SIGCONT follows, since a stopped process does not act on a signal.
        let mut signals = vec![signal, UnixSignal::CONT];
        if signal == UnixSignal::INT
            && target == Target::Shell
            && self.shell_channel.is_some()
            && self.outside.is_none()
        {
            // SIGURG has a live shell drop its line despite a trap. It is stopped, so that nothing runs between the two.
            signals = vec![UnixSignal::STOP, signal, UnixSignal::URG, UnixSignal::CONT];
        }
        let shell = self.outside.as_ref().map(|outside| outside.pid).or(self.program_pid);
        self.tree.signal(&signals, |member| match target {
            Target::Shell => Some(member.pid) == shell,
            Target::Foreground => Some(member.pid) != self.program_pid && member.group == group,
        });
    }

    /// Asks every process to end. An interactive shell ignores SIGTERM, and `nohup` SIGHUP.
    pub fn hang_up(&mut self) {
        self.tree.signal(&[UnixSignal::TERM, UnixSignal::HUP, UnixSignal::CONT], |_| true);
        self.shell_channel = None;
    }

    pub fn kill_all(&self) {
        self.tree.signal(&[UnixSignal::KILL], |_| true);
    }

    pub fn reap(&mut self) -> Reaped {
        let mut reaped = Reaped::default();
        loop {
            match rustix::io::retry_on_intr(|| rustix::process::wait(WaitOptions::NOHANG | WaitOptions::UNTRACED)) {
                Ok(Some((pid, status))) if Some(pid.as_raw_nonzero().get().cast_unsigned()) == self.program_pid => {
                    if reaped.exit.is_none() {
                        reaped.exit = self.program_exit(status);
                    }
                    if !status.stopped() {
                        self.program_pid = None;
                        self.member.iter_mut().for_each(Member::note_program_exit);
                    }
                }
                Ok(Some((pid, status))) if self.is_outside(pid) && !status.stopped() => {
                    reaped.outside_exit = self.program_exit(status)
                }
                Ok(Some(_)) => {}
                Ok(None) => return reaped,
                // The keeper has no children any more.
                Err(_) => return Reaped { none_left: !self.tree.has_orphans(), ..reaped },
            }
        }
    }

    fn is_outside(&self, pid: Pid) -> bool {
        self.outside.as_ref().is_some_and(|outside| outside.pid == pid.as_raw_nonzero().get().cast_unsigned())
    }

    /// Gives `None` if the program has only stopped, and its run goes on.
    fn program_exit(&self, status: WaitStatus) -> Option<ProgramExit> {
        if let Some(code) = status.exit_status() {
            return Some(ProgramExit { code, signal: None });
        }
        // Ctrl-Z ends a one-shot's run and leaves it as a stopped job.
        let is_suspended_one_shot = status.stopping_signal() == Some(SIGTSTP) && self.shell_channel.is_none();
        let signal = if is_suspended_one_shot { SIGTSTP } else { status.terminating_signal()? };
        Some(ProgramExit { code: SIGNAL_EXIT_BASE + signal, signal: Some(signal) })
    }

    pub fn remove_runtime_files(&self) {
        for name in crate::RUNTIME_FILES {
            let _ = std::fs::remove_file(name);
        }
    }
}

/// Only the end that is read does not block.
fn non_blocking_pipe() -> io::Result<(File, io::PipeWriter)> {
    let (reader, writer) = io::pipe()?;
    rustix::io::ioctl_fionbio(&reader, true)?;
    Ok((OwnedFd::from(reader).into(), writer))
}

fn clear_signal_pipe(mut pipe: &UnixStream) {
    let _ = pipe.read(&mut [0; 256]);
}

/// A stream that becomes readable whenever `signal` arrives.
fn signal_pipe(signal: i32) -> io::Result<UnixStream> {
    let (reader, writer) = UnixStream::pair()?;
    reader.set_nonblocking(true)?;
    signal_hook::low_level::pipe::register(signal, writer)?;
    Ok(reader)
}
