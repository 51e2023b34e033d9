//! The keeper's access to Windows: a job object, ConPTY, and a thread for each pipe, which wakes the keeper's loop.

mod console;
mod pipes;
mod program;
mod queue;

use std::collections::HashSet;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::mpsc::Receiver;
use std::time::{Duration, Instant, UNIX_EPOCH};

use shelld_cell::channel::Confinement;
use shelld_os::ThreadState;
use shelld_os::ipc::Pipe;
use shelld_os::windows::{Member, OwnJob};

use self::console::Console;
use self::pipes::ShellChannel;
pub use self::pipes::Stream;
use self::program::Program;
use self::queue::{Queue, Waker};
use crate::channel::{ForegroundProcess, Launch, Modes, ProbeTiming, Signal, Target, TerminalUse};
use crate::connection::Connection;
use crate::keeper::{MAX_PROBED_PROCESSES, Ready, Reaped};

// A process that is ended by force gets the exit code that it would have after SIGTERM or SIGKILL.
const TERMINATED_EXIT_CODE: u32 = 143;
const KILLED_EXIT_CODE: u32 = 137;
/// Ctrl-C reaches the shell and its command alike, so signals that come closer together than this count as one.
const MIN_INTERRUPT_INTERVAL: Duration = Duration::from_millis(50);
/// How long before the Unix epoch the clock of Windows starts.
const WINDOWS_EPOCH_OFFSET: Duration = Duration::from_secs(11_644_473_600);
const NANOSECONDS_PER_TICK: u128 = 100;

pub struct Host {
    folder: PathBuf,
    job: OwnJob,
    waker: Waker,
    connections: Receiver<Pipe>,
    /// A connection that [`Self::wait`] has seen and [`Self::accept`] has yet to take.
    pending_connection: Option<Pipe>,
    program: Option<Program>,
    /// An exit that [`Self::wait`] has seen and [`Self::reap`] has yet to take.
    pending_exit: Option<Reaped>,
    /// Only a live shell has one.
    shell_channel: Option<ShellChannel>,
    /// When a live shell was handed its current command, on the clock of [`Member::start_time`].
    run_start_time: u64,
    interrupted_at: Option<Instant>,
}

impl Host {
    pub fn open(folder: &Path) -> io::Result<Self> {
        // The keeper leaves the session's folder, since a process's directory cannot be removed, and is searched for
        // libraries.
        std::env::set_current_dir(std::env::var_os("SystemRoot").unwrap_or_else(|| r"\".into()))?;
        let job = OwnJob::claim()?;
        let waker = Waker::default();
        Ok(Self {
            connections: pipes::listen(folder, &waker)?,
            folder: folder.to_owned(),
            job,
            waker,
            pending_connection: None,
            program: None,
            pending_exit: None,
            shell_channel: None,
            run_start_time: 0,
            interrupted_at: None,
        })
    }

    /// The name by which a program opens its console. The console is made at the start, when its size is known.
    pub fn terminal_path(&self) -> Option<PathBuf> {
        Some("CON".into())
    }

    /// The console and its input, unless the program runs on pipes.
    fn terminal(&self) -> Option<(&Console, &Queue)> {
        let program = self.program.as_ref()?;
        Some((&program.console, program.input.as_ref()?))
    }

    /// No cell can be built here, so there is never an init.
    pub fn start(&mut self, launch: &Launch, confinement: Option<&Confinement>) -> io::Result<(u32, Option<u32>)> {
        if confinement.is_some() {
            return Err(io::ErrorKind::Unsupported.into());
        }
        Ok((self.start_program(launch)?, None))
    }

    pub fn start_outside(&mut self, _: &Launch) -> io::Result<()> {
        Err(io::ErrorKind::Unsupported.into())
    }

    pub fn end_outside(&mut self) {}

    /// Starts the program, and gives its process id.
    fn start_program(&mut self, launch: &Launch) -> io::Result<u32> {
        self.shell_channel = if launch.live { Some(ShellChannel::create(&self.folder, &self.waker)?) } else { None };
        let program = Program::start(launch, self.job, &self.waker)?;
        let pid = program.pid;
        self.program = Some(program);
        Ok(pid)
    }

    /// Sleeps until something is ready or the deadline has come. Input needs no watching here, since a queue wakes the
    /// loop whenever it has made room.
    pub fn wait(&mut self, connection: Option<&Connection>, _has_input: bool, deadline: Option<Instant>) -> Ready {
        let ready = self.poll(connection);
        let has_work = ready.output.contains(&true) || ready.requests || ready.new_connection || ready.child;
        if !has_work {
            self.waker.wait(deadline);
        }
        self.poll(connection)
    }

    fn poll(&mut self, connection: Option<&Connection>) -> Ready {
        if self.pending_connection.is_none() {
            self.pending_connection = self.connections.try_recv().ok();
        }
        if self.pending_exit.is_none()
            && let Some(program) = &self.program
        {
            self.pending_exit = program.exits.try_recv().ok();
        }
        Ready {
            output: std::array::from_fn(|stream| self.output(stream).is_some_and(Queue::has_bytes)),
            requests: connection.is_some_and(|connection| connection.stream.is_readable()),
            new_connection: self.pending_connection.is_some(),
            child: self.pending_exit.is_some(),
            terminated: false,
        }
    }

    fn output(&self, stream: usize) -> Option<&Queue> {
        self.program.as_ref()?.outputs.get(stream)
    }

    pub fn accept(&mut self) -> Option<Stream> {
        let pipe = self.pending_connection.take()?;
        Stream::new(pipe, &self.waker).ok()
    }

    /// Gives 0 if there is nothing to read at the moment.
    pub fn read(&mut self, stream: usize, buffer: &mut [u8]) -> usize {
        self.output(stream).map_or(0, |output| output.take(buffer))
    }

    /// Threads read ahead here, so a flood gains nothing from a keeper that stays awake.
    pub fn busy_poll_output(&mut self) {}

    /// Gives 0 if the terminal takes nothing at the moment. Without an open terminal, all input is discarded.
    pub fn write(&self, bytes: &[u8]) -> usize {
        let Some((_, input)) = self.terminal() else { return bytes.len() };
        input.put(bytes).unwrap_or(bytes.len())
    }

    pub fn modes(&self) -> Modes {
        self.terminal().map(|(console, _)| console.modes()).unwrap_or_default()
    }

    pub fn restore_modes(&self) {
        if let Some((console, _)) = self.terminal() {
            console.restore_modes();
        }
    }

    pub fn has_unread_input(&self) -> bool {
        self.terminal().is_some_and(|(console, input)| input.has_bytes() || console.has_unread_input())
    }

    pub fn drop_input(&self) {
        if let Some((console, input)) = self.terminal() {
            input.clear();
            console.drop_input();
        }
    }

    pub fn resize(&self, cols: u16, rows: u16) -> io::Result<()> {
        let Some((console, _)) = self.terminal() else {
            return Err(io::Error::other("it runs on pipes, without a terminal"));
        };
        console.resize(cols, rows)
    }

    /// Saves the terminal's modes, and gives a live shell its next command.
    pub fn send_command(&mut self, script: &str, line: &str) -> io::Result<()> {
        if let Some((console, _)) = self.terminal() {
            console.save_modes();
        }
        let since_windows_epoch = WINDOWS_EPOCH_OFFSET + UNIX_EPOCH.elapsed().unwrap_or_default();
        self.run_start_time = (since_windows_epoch.as_nanos() / NANOSECONDS_PER_TICK) as u64;
        let channel = self.shell_channel.as_ref().ok_or(io::ErrorKind::BrokenPipe)?;
        channel.send_command(script, line)
    }

    pub fn prompt(&self, line: &str, always: bool) {
        if let Some(channel) = &self.shell_channel {
            channel.prompt(line, always);
        }
    }

    fn is_shell(&self, member: &Member) -> bool {
        self.program.as_ref().is_some_and(|program| program.pid == member.pid)
    }

    /// Windows has no foreground group. This is the shell and what the current command has started, oldest first.
    fn foreground_members(&self) -> Vec<Member> {
        let mut foreground = Vec::new();
        let mut background_pids = HashSet::new();
        for member in self.job.members() {
            let is_from_earlier_run =
                member.start_time < self.run_start_time || background_pids.contains(&member.parent);
            if is_from_earlier_run && !self.is_shell(&member) {
                background_pids.insert(member.pid);
            } else {
                foreground.push(member);
            }
        }
        foreground
    }

    /// Gives the terminal's users. Its modes and its unread input are left to the caller.
    pub fn probe(&self) -> (TerminalUse, Option<ProbeTiming>) {
        (TerminalUse { foreground: self.foreground(), ..TerminalUse::default() }, None)
    }

    fn foreground(&self) -> Vec<ForegroundProcess> {
        if self.terminal().is_none() {
            return Vec::new();
        }
        // The system does not say what a process waits for.
        let describe = |member: &Member| ForegroundProcess {
            pid: member.pid,
            threads: [ThreadState::Unknown].into(),
            ..ForegroundProcess::default()
        };
        self.foreground_members().iter().take(MAX_PROBED_PROCESSES).map(describe).collect()
    }

    pub fn signal(&mut self, target: Target, signal: Signal) {
        match signal {
            Signal::Interrupt => self.interrupt(),
            Signal::Urgent => {}
            Signal::Terminate => self.kill(target, TERMINATED_EXIT_CODE),
            Signal::Kill => self.kill(target, KILLED_EXIT_CODE),
        }
    }

    fn kill(&self, target: Target, exit_code: u32) {
        for member in &self.foreground_members() {
            let is_target = match target {
                Target::Shell => self.is_shell(member),
                Target::Foreground => !self.is_shell(member),
            };
            if is_target {
                member.kill(exit_code);
            }
        }
    }

    fn interrupt(&mut self) {
        if self.interrupted_at.is_some_and(|at| at.elapsed() < MIN_INTERRUPT_INTERVAL) {
            return;
        }
        let Some(program) = &self.program else { return };
        match &program.input {
            // Ctrl-C is typed, since only the key also ends a read of the console that is under way.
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
        self.shell_channel = None;
    }

    pub fn kill_all(&self) {
        for member in &self.job.members() {
            member.kill(KILLED_EXIT_CODE);
        }
    }

    pub fn reap(&mut self) -> Reaped {
        self.pending_exit.take().unwrap_or_default()
    }

    pub fn remove_runtime_files(&self) {
        for name in crate::RUNTIME_FILES {
            let _ = std::fs::remove_file(self.folder.join(name));
        }
    }
}
