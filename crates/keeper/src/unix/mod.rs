//! The keeper's hands on Linux and macOS: one thread, asleep until a descriptor is ready.

mod linger;
mod shell_channel;
mod terminal;

use std::fs::File;
use std::io::{self, Read};
use std::os::fd::{AsFd, OwnedFd};
use std::os::unix::net::{UnixListener, UnixStream};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::Instant;

use rustix::io::Errno;
use rustix::process::{Signal as UnixSignal, WaitOptions};
use shelld_os::Process;
use shelld_os::unix::{OwnTree, Watched, readable};
use signal_hook::consts::{SIGCHLD, SIGTERM, SIGTSTP};

use self::linger::Linger;
use self::shell_channel::ShellChannel;
use self::terminal::Terminal;
use crate::channel::{Launch, Member, Modes, Signal, Target};
use crate::keeper::{Ready, Reaped};
use crate::link::Link;

/// How many foreground processes a probe looks at.
const MAX_PROBED: usize = 64;
/// How much of a flood is worth a read.
const PIECE_BYTES: u64 = 2 << 10;

pub type Stream = UnixStream;

pub struct Host {
    tree: OwnTree,
    listener: UnixListener,
    /// Readable when a child has changed state, and when the keeper is asked to end.
    signals: [UnixStream; 2],
    /// A failure to open it matters only if the program wants one.
    terminal: io::Result<Terminal>,
    outputs: [Option<File>; 2],
    linger: Linger,
    channel: Option<ShellChannel>,
    /// The program, until it has been waited for.
    shell: Option<u32>,
    /// The program's process group.
    group: u32,
}

impl Host {
    pub fn open(folder: &Path) -> io::Result<Self> {
        let tree = OwnTree::claim()?;
        let listener = shelld_os::ipc::bind(&folder.join(crate::SOCKET))?;
        listener.set_nonblocking(true)?;
        let signals = [signal_pipe(SIGCHLD)?, signal_pipe(SIGTERM)?];
        let terminal = Terminal::open();
        Ok(Self {
            tree,
            listener,
            signals,
            terminal,
            outputs: [None, None],
            linger: Linger::default(),
            channel: None,
            shell: None,
            group: 0,
        })
    }

    pub fn terminal_path(&self) -> Option<PathBuf> {
        self.terminal().map(|terminal| terminal.path.clone())
    }

    fn terminal(&self) -> Option<&Terminal> {
        self.terminal.as_ref().ok()
    }

    pub fn start(&mut self, launch: &Launch) -> io::Result<u32> {
        let mut command = Command::new(&launch.program);
        command.args(&launch.args).env_clear().envs(launch.env.iter().cloned()).current_dir(&launch.cwd);
        if let Some((cols, rows)) = launch.size {
            let terminal = self.terminal.as_mut().map_err(|error| io::Error::other(error.to_string()))?;
            terminal.resize(cols, rows)?;
            terminal.take_control(&mut command, launch.descriptors)?;
            self.outputs[0] = Some(terminal.reader()?);
        } else {
            self.terminal = Err(io::Error::other("it runs on pipes, without a terminal"));
            command.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::piped());
            shelld_os::unix::in_own_group(&mut command, None, launch.descriptors);
        }
        self.channel = launch.live.then(ShellChannel::create).transpose()?;

        let mut child = command.spawn()?;
        let pipes = [child.stdout.take().map(OwnedFd::from), child.stderr.take().map(OwnedFd::from)];
        for (output, pipe) in self.outputs.iter_mut().zip(pipes) {
            if let Some(pipe) = pipe {
                rustix::io::ioctl_fionbio(&pipe, true)?;
                *output = Some(pipe.into());
            }
        }
        (self.shell, self.group) = (Some(child.id()), child.id());
        Ok(child.id())
    }

    pub fn wait(&self, link: Option<&Link>, wants_to_type: bool, due: Option<Instant>) -> Ready {
        let sources = [
            self.outputs[0].as_ref().map(|output| Watched { fd: output.as_fd(), for_writing: wants_to_type }),
            self.outputs[1].as_ref().map(Watched::reading),
            link.map(|link| Watched { fd: link.stream.as_fd(), for_writing: link.is_backed_up() }),
            Some(Watched::reading(&self.listener)),
            Some(Watched::reading(&self.signals[0])),
            Some(Watched::reading(&self.signals[1])),
            self.tree.departures().map(|fd| Watched { fd, for_writing: false }),
        ];
        let timeout = due.map(|due| due.saturating_duration_since(Instant::now()));
        let Ok([out, err, link, connection, child, terminated, orphan]) = readable(sources, timeout) else {
            return Ready::default();
        };
        for (mut pipe, _) in self.signals.iter().zip([child, terminated]).filter(|(_, raised)| *raised) {
            let _ = pipe.read(&mut [0; 256]);
        }
        Ready { output: [out, err], link, connection, child: child || orphan, terminated }
    }

    pub fn accept(&self) -> Option<Stream> {
        let (stream, _) = self.listener.accept().ok()?;
        stream.set_nonblocking(true).ok().map(|()| stream)
    }

    /// Gives 0 if there is nothing to read now.
    pub fn read(&mut self, stream: usize, buffer: &mut [u8]) -> usize {
        let Some(output) = &self.outputs[stream] else { return 0 };
        match rustix::io::retry_on_intr(|| rustix::io::read(output, &mut *buffer)) {
            Ok(count @ 1..) => return count,
            Err(Errno::AGAIN) => {}
            Ok(0) | Err(_) => self.outputs[stream] = None,
        }
        0
    }

    /// Returns when more of a flood can be read, or after a moment.
    pub fn linger(&mut self) {
        if let (true, Ok(_), Some(output)) = (cfg!(target_os = "linux"), &self.terminal, &self.outputs[0]) {
            let has_piece = || rustix::io::ioctl_fionread(output).is_ok_and(|bytes| bytes >= PIECE_BYTES);
            self.linger.until(has_piece, Instant::now);
        }
    }

    /// Gives 0 if the terminal takes nothing now.
    pub fn write(&self, bytes: &[u8]) -> usize {
        self.terminal().map_or(bytes.len(), |terminal| terminal.write(bytes))
    }

    pub fn modes(&self) -> Modes {
        self.terminal().map(Terminal::modes).unwrap_or_default()
    }

    pub fn restore_modes(&self) {
        self.terminal().into_iter().for_each(Terminal::restore_modes);
    }

    pub fn has_unread_input(&self) -> bool {
        self.terminal().is_some_and(Terminal::has_unread_input)
    }

    pub fn drop_input(&self) {
        self.terminal().into_iter().for_each(Terminal::drop_input);
    }

    pub fn resize(&self, cols: u16, rows: u16) -> io::Result<()> {
        self.terminal.as_ref().map_err(|error| io::Error::other(error.to_string()))?.resize(cols, rows)
    }

    pub fn hand_over(&mut self, script: &str, line: &str) -> io::Result<()> {
        self.terminal.iter_mut().for_each(Terminal::save_modes);
        self.channel.as_mut().ok_or(io::ErrorKind::BrokenPipe)?.hand_over(script, line)
    }

    pub fn prompt(&self, line: &str, always: bool) {
        self.channel.iter().for_each(|channel| channel.prompt(line, always));
    }

    fn foreground_group(&self) -> u32 {
        self.terminal().and_then(Terminal::foreground_group).unwrap_or(self.group)
    }

    pub fn foreground(&self) -> Vec<Member> {
        let Some(terminal) = self.terminal() else { return Vec::new() };
        let group = self.foreground_group();
        let members = self.tree.members().into_iter().filter(|member| member.group == group && !member.zombie);
        let probe = |member: Process| Member {
            pid: member.pid,
            threads: shelld_os::unix::blocked(member.pid, terminal.device),
        };
        members.take(MAX_PROBED).map(probe).collect()
    }

    pub fn signal(&self, target: Target, signal: Signal) {
        let signal = match signal {
            Signal::Interrupt => UnixSignal::INT,
            Signal::Urgent => UnixSignal::URG,
            Signal::Terminate => UnixSignal::TERM,
            Signal::Kill => UnixSignal::KILL,
        };
        // Output that Ctrl-S has stopped would hold back the command's end.
        self.terminal().into_iter().for_each(Terminal::resume_output);
        let group = self.foreground_group();
        // A stopped process would act on nothing.
        self.tree.signal(&[signal, UnixSignal::CONT], |member| match target {
            Target::Shell => Some(member.pid) == self.shell,
            Target::Foreground => Some(member.pid) != self.shell && member.group == group,
        });
    }

    /// Asks every process to end. An interactive shell ignores SIGTERM, and `nohup` SIGHUP.
    pub fn hang_up(&mut self) {
        self.tree.signal(&[UnixSignal::TERM, UnixSignal::HUP, UnixSignal::CONT], |_| true);
        self.channel = None;
    }

    pub fn kill_all(&self) {
        self.tree.signal(&[UnixSignal::KILL], |_| true);
    }

    pub fn reap(&mut self) -> Reaped {
        let mut reaped = Reaped::default();
        loop {
            match rustix::io::retry_on_intr(|| rustix::process::wait(WaitOptions::NOHANG | WaitOptions::UNTRACED)) {
                Ok(Some((pid, status))) if Some(pid.as_raw_nonzero().get().cast_unsigned()) == self.shell => {
                    // Ctrl-Z ends a one-shot's run and leaves it as a stopped job.
                    let suspended =
                        status.stopping_signal().filter(|signal| *signal == SIGTSTP && self.channel.is_none());
                    let by_signal =
                        status.terminating_signal().or(suspended).map(|signal| (128 + signal, Some(signal)));
                    reaped.exit = reaped.exit.or(status.exit_status().map(|code| (code, None))).or(by_signal);
                    self.shell.take_if(|_| !status.stopped());
                }
                Ok(Some(_)) => {}
                Ok(None) => return reaped,
                Err(_) => return Reaped { none_left: !self.tree.has_orphans(), ..reaped },
            }
        }
    }

    /// Removes what only a running session needs.
    pub fn leave(&self) {
        for name in [crate::SOCKET, crate::SHELL_INPUT, crate::COMMAND_FILE] {
            let _ = std::fs::remove_file(name);
        }
    }
}

fn signal_pipe(signal: i32) -> io::Result<UnixStream> {
    let (reader, writer) = UnixStream::pair()?;
    reader.set_nonblocking(true)?;
    signal_hook::low_level::pipe::register(signal, writer)?;
    Ok(reader)
}
