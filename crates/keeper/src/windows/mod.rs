//! The keeper's hands on Windows: a job object, ConPTY, and a thread for each pipe, which wakes the one loop.

mod console;
mod pipes;
mod program;
mod queue;

use std::collections::HashSet;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::mpsc::Receiver;
use std::time::{Duration, Instant, UNIX_EPOCH};

use shelld_os::Blocked;
use shelld_os::ipc::Pipe;
use shelld_os::windows::{Member as Process, OwnJob};

use self::console::Console;
use self::pipes::ShellChannel;
pub use self::pipes::Stream;
use self::program::Program;
use self::queue::{Bell, Queue};
use crate::channel::{Launch, Member, Modes, Signal, Target};
use crate::keeper::{Ready, Reaped};
use crate::link::Link;

/// How many foreground processes a probe looks at.
const MAX_PROBED: usize = 64;
// The exit codes of a process that is ended by force, as after SIGTERM and SIGKILL.
const TERMINATED: u32 = 143;
const KILLED: u32 = 137;
/// Ctrl-C reaches the shell and its command alike, so signals that come this close together make one.
const ONE_INTERRUPT: Duration = Duration::from_millis(50);
/// Where the system's clock starts, before the Unix epoch.
const SYSTEM_EPOCH: Duration = Duration::from_secs(11_644_473_600);

pub struct Host {
    folder: PathBuf,
    job: OwnJob,
    bell: Bell,
    connections: Receiver<Pipe>,
    accepted: Option<Pipe>,
    program: Option<Program>,
    reaped: Option<Reaped>,
    channel: Option<ShellChannel>,
    /// When a live shell was handed its current command, on the clock of [`Process::birth`].
    run_began: u64,
    interrupted_at: Option<Instant>,
}

impl Host {
    pub fn open(folder: &Path) -> io::Result<Self> {
        // A process's directory cannot be removed, and is searched for libraries.
        std::env::set_current_dir(std::env::var_os("SystemRoot").unwrap_or_else(|| r"\".into()))?;
        let (job, bell) = (OwnJob::claim()?, Bell::default());
        Ok(Self {
            connections: pipes::listen(folder, &bell)?,
            folder: folder.to_owned(),
            job,
            bell,
            accepted: None,
            program: None,
            reaped: None,
            channel: None,
            run_began: 0,
            interrupted_at: None,
        })
    }

    /// The name by which a program opens its console. It is made at the start, when its size is known.
    pub fn terminal_path(&self) -> Option<PathBuf> {
        Some("CON".into())
    }

    fn terminal(&self) -> Option<(&Console, &Queue)> {
        self.program.as_ref().and_then(|program| Some((&program.console, program.input.as_ref()?)))
    }

    pub fn start(&mut self, launch: &Launch) -> io::Result<u32> {
        self.channel = launch.live.then(|| ShellChannel::create(&self.folder, &self.bell)).transpose()?;
        Ok(self.program.insert(Program::start(launch, self.job, &self.bell)?).pid)
    }

    /// A queue rings when it has made room, so a wish to write needs no watching.
    pub fn wait(&mut self, link: Option<&Link>, _wants_to_type: bool, due: Option<Instant>) -> Ready {
        let Ready { output, link: heard, connection, child, .. } = self.look(link);
        if !(output[0] || output[1] || heard || connection || child) {
            self.bell.wait(due);
        }
        self.look(link)
    }

    fn look(&mut self, link: Option<&Link>) -> Ready {
        self.accepted = self.accepted.take().or_else(|| self.connections.try_recv().ok());
        self.reaped = self.reaped.take().or_else(|| self.program.as_ref()?.ends.try_recv().ok());
        Ready {
            output: [0, 1].map(|stream| self.output(stream).is_some_and(Queue::is_busy)),
            link: link.is_some_and(|link| link.stream.is_readable()),
            connection: self.accepted.is_some(),
            child: self.reaped.is_some(),
            terminated: false,
        }
    }

    fn output(&self, stream: usize) -> Option<&Queue> {
        self.program.as_ref()?.outputs.get(stream)
    }

    pub fn accept(&mut self) -> Option<Stream> {
        Stream::new(self.accepted.take()?, &self.bell).ok()
    }

    /// Gives 0 if there is nothing to read now.
    pub fn read(&mut self, stream: usize, buffer: &mut [u8]) -> usize {
        self.output(stream).map_or(0, |output| output.take(buffer))
    }

    /// Threads read ahead here, so a flood gains nothing from a keeper that stays awake.
    pub fn linger(&mut self) {}

    /// Gives 0 if the terminal takes nothing now.
    pub fn write(&self, bytes: &[u8]) -> usize {
        self.terminal().and_then(|(_, input)| input.put(bytes).ok()).unwrap_or(bytes.len())
    }

    pub fn modes(&self) -> Modes {
        self.terminal().map(|(console, _)| console.modes()).unwrap_or_default()
    }

    pub fn restore_modes(&self) {
        self.terminal().into_iter().for_each(|(console, _)| console.restore_modes());
    }

    pub fn has_unread_input(&self) -> bool {
        self.terminal().is_some_and(|(console, input)| input.is_busy() || console.has_unread_input())
    }

    pub fn drop_input(&self) {
        if let Some((console, input)) = self.terminal() {
            input.clear();
            console.drop_input();
        }
    }

    pub fn resize(&self, cols: u16, rows: u16) -> io::Result<()> {
        self.terminal().ok_or_else(|| io::Error::other("it runs on pipes, without a terminal"))?.0.resize(cols, rows)
    }

    pub fn hand_over(&mut self, script: &str, line: &str) -> io::Result<()> {
        self.terminal().into_iter().for_each(|(console, _)| console.save_modes());
        self.run_began = ((SYSTEM_EPOCH + UNIX_EPOCH.elapsed().unwrap_or_default()).as_nanos() / 100) as u64;
        self.channel.as_ref().ok_or(io::ErrorKind::BrokenPipe)?.hand_over(script, line)
    }

    pub fn prompt(&self, line: &str, always: bool) {
        self.channel.iter().for_each(|channel| channel.prompt(line, always));
    }

    fn is_shell(&self, process: &Process) -> bool {
        self.program.as_ref().is_some_and(|program| program.pid == process.pid)
    }

    /// Windows has no foreground group. This is the shell and what the current command has started, oldest first.
    fn foreground_processes(&self) -> Vec<Process> {
        let (mut members, mut background) = (self.job.members(), HashSet::new());
        members.retain(|member| {
            let is_older = member.birth < self.run_began || background.contains(&member.parent);
            self.is_shell(member) || !(is_older && background.insert(member.pid))
        });
        members
    }

    /// The system does not say what a process waits for.
    pub fn foreground(&self) -> Vec<Member> {
        let processes = self.terminal().map(|_| self.foreground_processes()).unwrap_or_default();
        let probe = |process: &Process| Member { pid: process.pid, threads: [Blocked::Unknown].into() };
        processes.iter().take(MAX_PROBED).map(probe).collect()
    }

    pub fn signal(&mut self, target: Target, signal: Signal) {
        let exit_code = match signal {
            Signal::Interrupt => return self.interrupt(),
            Signal::Urgent => return,
            Signal::Terminate => TERMINATED,
            Signal::Kill => KILLED,
        };
        let is_target = |process: &&Process| self.is_shell(process) == (target == Target::Shell);
        self.foreground_processes().iter().filter(is_target).for_each(|process| process.kill(exit_code));
    }

    fn interrupt(&mut self) {
        let is_new = self.interrupted_at.is_none_or(|at| at.elapsed() >= ONE_INTERRUPT);
        let Some(program) = self.program.as_ref().filter(|_| is_new) else { return };
        match &program.input {
            // Only the key also ends a read of the console that is under way.
            Some(input) => {
                input.clear();
                let _ = input.put(b"\x03");
            }
            None => program.console.interrupt(),
        }
        self.interrupted_at = Some(Instant::now());
    }

    /// Asks every process to end: by closing the terminal or, on pipes, by Ctrl-C.
    pub fn hang_up(&mut self) {
        match self.terminal() {
            Some((console, _)) => console.close(),
            None => self.interrupt(),
        }
        self.channel = None;
    }

    pub fn kill_all(&self) {
        self.job.members().iter().for_each(|process| process.kill(KILLED));
    }

    pub fn reap(&mut self) -> Reaped {
        self.reaped.take().unwrap_or_default()
    }

    /// Removes what only a running session needs.
    pub fn leave(&self) {
        for name in [crate::SOCKET, crate::SHELL_INPUT, crate::COMMAND_FILE] {
            let _ = std::fs::remove_file(self.folder.join(name));
        }
    }
}
