//! Starting the session's program, and following it and its job to their end.

use std::io;
use std::process::{Command, Stdio};
use std::sync::mpsc::{self, Receiver};
use std::thread;
use std::time::{Duration, Instant};

use portable_pty::{Child, CommandBuilder, PtySize};
use shelld_os::windows::OwnJob;

use super::console::{Console, Opening};
use super::queue::{Bell, Queue};
use crate::channel::Launch;
use crate::keeper::Reaped;

/// ConPTY draws at its own pace. While other processes keep the output open, this much silence counts as its end.
const QUIET: Duration = Duration::from_millis(100);
/// The longest wait for the last of the output.
const SETTLE_PATIENCE: Duration = Duration::from_secs(2);
/// What a program that Ctrl-C has ended exits with, and what it is reported as.
const ENDED_BY_CTRL_C: (u32, i32) = (0xC000_013A, 130);

pub struct Program {
    pub pid: u32,
    pub console: Console,
    /// The keyboard. A run on pipes has none.
    pub input: Option<Queue>,
    pub outputs: Vec<Queue>,
    /// Each comes after the output that was written before it is in its queue.
    pub ends: Receiver<Reaped>,
}

type Spawned = (Box<dyn Child + Send + Sync>, Console, Option<Queue>, Vec<Queue>);

impl Program {
    pub fn start(launch: &Launch, job: OwnJob, bell: &Bell) -> io::Result<Self> {
        shelld_os::windows::Console::prepare_for_children();
        let (mut child, console, input, outputs) = match launch.size {
            Some((cols, rows)) => on_terminal(launch, PtySize { cols, rows, ..PtySize::default() }, job, bell)?,
            None => on_pipes(launch, job, bell)?,
        };
        let pid = child.process_id().ok_or_else(io::Error::last_os_error)?;
        let (sender, ends) = mpsc::sync_channel(2);
        let program = Self { pid, console: console.clone(), input, outputs: outputs.clone(), ends };

        let bell = bell.clone();
        let report = move |exit, none_left| {
            if none_left {
                console.close();
            }
            let due = Instant::now() + SETTLE_PATIENCE;
            outputs.iter().for_each(|output| output.settle(if none_left { SETTLE_PATIENCE } else { QUIET }, due));
            let _ = sender.send(Reaped { exit, none_left });
            bell.ring();
        };
        thread::Builder::new().spawn(move || {
            let code = child.wait().map_or(1, |status| status.exit_code());
            let exit = Some((if code == ENDED_BY_CTRL_C.0 { ENDED_BY_CTRL_C.1 } else { code.cast_signed() }, None));
            if !job.members().is_empty() {
                report(exit, false);
            }
            while let Some(member) = job.members().into_iter().next() {
                member.wait();
            }
            report(exit, true);
            // The handle keeps the program's id from being given to another process of the session.
            drop(child);
        })?;
        Ok(program)
    }
}

fn on_terminal(launch: &Launch, size: PtySize, job: OwnJob, bell: &Bell) -> io::Result<Spawned> {
    // portable-pty would run it in the home folder instead.
    if !launch.cwd.is_dir() {
        return Err(io::Error::new(io::ErrorKind::NotFound, format!("{} is not a folder", launch.cwd.display())));
    }
    let pair = portable_pty::native_pty_system().openpty(size);
    let pair = pair.map_err(|error| io::Error::other(format!("cannot open a terminal: {error}")))?;
    let keyboard = pair.master.take_writer().map_err(io::Error::other)?;
    let input = Queue::into_sink(bell, || Ok(keyboard))?;
    let screen = pair.master.try_clone_reader().map_err(io::Error::other)?;
    let output = Queue::from_source(bell, Opening::new(screen, input.clone()))?;

    let mut command = CommandBuilder::new(&launch.program);
    command.args(&launch.args);
    command.env_clear();
    launch.env.iter().for_each(|(name, value)| command.env(name, value));
    command.cwd(&launch.cwd);
    let child = pair.slave.spawn_command(command).map_err(io::Error::other)?;
    Ok((child, Console::serve(job, Some(pair.master))?, Some(input), vec![output]))
}

fn on_pipes(launch: &Launch, job: OwnJob, bell: &Bell) -> io::Result<Spawned> {
    let ((stdout, stdout_end), (stderr, stderr_end)) = (io::pipe()?, io::pipe()?);
    let outputs = vec![Queue::from_source(bell, stdout)?, Queue::from_source(bell, stderr)?];
    let mut command = Command::new(&launch.program);
    command.args(&launch.args).env_clear().envs(launch.env.iter().cloned()).current_dir(&launch.cwd);
    command.stdin(Stdio::null()).stdout(stdout_end).stderr(stderr_end);
    shelld_os::windows::with_hidden_console(&mut command);
    Ok((Box::new(command.spawn()?), Console::serve(job, None)?, None, outputs))
}
