//! Starts the session's program, and follows it and its job to their end.

use std::io;
use std::process::{Command, Stdio};
use std::sync::mpsc::{self, Receiver, SyncSender};
use std::thread;
use std::time::{Duration, Instant};

use portable_pty::{Child, CommandBuilder, PtySize};
use shelld_os::windows::OwnJob;

use super::console::{Console, StartupQueryFilter};
use super::queue::{Queue, Waker};
use crate::channel::Launch;
use crate::keeper::{ProgramExit, Reaped};

/// ConPTY draws with a delay. While other processes keep the output open, this much silence counts as its end.
const QUIET_PERIOD: Duration = Duration::from_millis(100);
/// The longest wait for the last of the output.
const LAST_OUTPUT_TIMEOUT: Duration = Duration::from_secs(2);
/// The exit code of a program that Ctrl-C has ended.
const STATUS_CONTROL_C_EXIT: u32 = 0xC000_013A;
/// The code that is reported in its place, as after SIGINT.
const INTERRUPTED_EXIT_CODE: i32 = 130;

pub struct Program {
    pub pid: u32,
    pub console: Console,
    /// The terminal's input. A run on pipes has none.
    pub input: Option<Queue>,
    pub outputs: Vec<Queue>,
    /// An exit is reported only once the output that was written before it is in its queue.
    pub exits: Receiver<Reaped>,
}

struct Spawned {
    child: Box<dyn Child + Send + Sync>,
    console: Console,
    input: Option<Queue>,
    outputs: Vec<Queue>,
}

impl Program {
    pub fn start(launch: &Launch, job: OwnJob, waker: &Waker) -> io::Result<Self> {
        shelld_os::windows::Console::prepare_for_children();
        let Spawned { child, console, input, outputs } = match launch.size {
            Some((cols, rows)) => spawn_on_terminal(launch, PtySize { cols, rows, ..PtySize::default() }, job, waker)?,
            None => spawn_on_pipes(launch, job, waker)?,
        };
        let pid = child.process_id().ok_or_else(io::Error::last_os_error)?;
        let (sender, exits) = mpsc::sync_channel(2);
        let watcher =
            ExitWatcher { job, console: console.clone(), outputs: outputs.clone(), sender, waker: waker.clone() };
        thread::Builder::new().spawn(move || watcher.run(child))?;
        Ok(Self { pid, console, input, outputs, exits })
    }
}

/// Waits for the program and then for the rest of its job, and tells the keeper's loop.
struct ExitWatcher {
    job: OwnJob,
    console: Console,
    outputs: Vec<Queue>,
    sender: SyncSender<Reaped>,
    waker: Waker,
}

impl ExitWatcher {
    /// `child` is held to the end, since its handle keeps its id from being given to another process of the session.
    fn run(self, mut child: Box<dyn Child + Send + Sync>) {
        let code = match child.wait().map_or(1, |status| status.exit_code()) {
            STATUS_CONTROL_C_EXIT => INTERRUPTED_EXIT_CODE,
            code => code.cast_signed(),
        };
        let exit = Some(ProgramExit { code, signal: None });
        if !self.job.members().is_empty() {
            self.report_after_output(Reaped { exit, outside_exit: None, none_left: false }, QUIET_PERIOD);
        }
        while let Some(member) = self.job.members().into_iter().next() {
            member.wait();
        }
        self.console.close();
        self.report_after_output(Reaped { exit, outside_exit: None, none_left: true }, LAST_OUTPUT_TIMEOUT);
    }

    /// Reports once each output has ended, or has been silent for `quiet_period`.
    fn report_after_output(&self, reaped: Reaped, quiet_period: Duration) {
        let deadline = Instant::now() + LAST_OUTPUT_TIMEOUT;
        for output in &self.outputs {
            output.wait_until_quiet(quiet_period, deadline);
        }
        let _ = self.sender.send(reaped);
        self.waker.wake();
    }
}

fn spawn_on_terminal(launch: &Launch, size: PtySize, job: OwnJob, waker: &Waker) -> io::Result<Spawned> {
    // portable-pty would run it in the home folder instead.
    if !launch.cwd.is_dir() {
        return Err(io::Error::new(io::ErrorKind::NotFound, format!("{} is not a folder", launch.cwd.display())));
    }
    let pair = portable_pty::native_pty_system().openpty(size);
    let pair = pair.map_err(|error| io::Error::other(format!("cannot open a terminal: {error}")))?;
    let keyboard = pair.master.take_writer().map_err(io::Error::other)?;
    let input = Queue::writing_to(waker, || Ok(keyboard))?;
    let screen = pair.master.try_clone_reader().map_err(io::Error::other)?;
    let output = Queue::reading_from(waker, StartupQueryFilter::new(screen, input.clone()))?;

    let mut command = CommandBuilder::new(&launch.program);
    command.args(&launch.args);
    command.env_clear();
    for (name, value) in launch.variables() {
        command.env(name, value);
    }
    command.cwd(&launch.cwd);
    let child = pair.slave.spawn_command(command).map_err(io::Error::other)?;
    let console = Console::spawn(job, Some(pair.master))?;
    Ok(Spawned { child, console, input: Some(input), outputs: vec![output] })
}

fn spawn_on_pipes(launch: &Launch, job: OwnJob, waker: &Waker) -> io::Result<Spawned> {
    let (stdout, stdout_writer) = io::pipe()?;
    let (stderr, stderr_writer) = io::pipe()?;
    let outputs = vec![Queue::reading_from(waker, stdout)?, Queue::reading_from(waker, stderr)?];
    let mut command = Command::new(&launch.program);
    command.args(&launch.args).env_clear().envs(launch.variables()).current_dir(&launch.cwd);
    command.stdin(Stdio::null()).stdout(stdout_writer).stderr(stderr_writer);
    shelld_os::windows::with_hidden_console(&mut command);
    let child = Box::new(command.spawn()?);
    Ok(Spawned { child, console: Console::spawn(job, None)?, input: None, outputs })
}
