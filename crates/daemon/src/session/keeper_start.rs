//! Starting a keeper's process. On Linux it is a copy of a template process, and elsewhere a program of its own.

use std::io;
use std::path::{Path, PathBuf};
use std::process::Stdio;
use std::sync::Arc;
use std::time::Duration;

use tokio::io::{AsyncBufReadExt, AsyncReadExt, AsyncWriteExt, BufReader};
use tokio::process::{Child, ChildStdin, ChildStdout, Command};
use tokio::sync::Mutex;
use tokio::time::timeout;

use super::keeper::KeeperConnection;
use crate::util::sync::blocking;

const START_TIMEOUT: Duration = Duration::from_secs(10);
const MAX_ERROR_BYTES: u64 = 4096;

/// The template is started when it is first needed, and again if it has gone.
#[derive(Clone, Default)]
pub struct KeeperStarter(Arc<Mutex<Option<Template>>>);

/// It ends when its stdin is closed, and so with the daemon.
struct Template {
    process: Child,
    requests: ChildStdin,
    answers: BufReader<ChildStdout>,
}

impl KeeperStarter {
    pub async fn start(self, folder: PathBuf) -> io::Result<KeeperConnection> {
        let answer = if cfg!(target_os = "linux") {
            timeout(START_TIMEOUT, self.copy_template(&folder)).await??
        } else {
            timeout(START_TIMEOUT, start_program(&folder)).await??
        };
        // The keeper prints one line, which is empty if it is listening.
        match answer.trim_end() {
            "" => timeout(START_TIMEOUT, KeeperConnection::connect(&folder)).await?,
            problem => Err(io::Error::other(problem.to_owned())),
        }
    }

    pub async fn stop(&self) {
        if let Some(mut template) = self.0.lock().await.take() {
            let _ = template.process.kill().await;
        }
    }

    async fn copy_template(&self, folder: &Path) -> io::Result<String> {
        let mut slot = self.0.lock().await;
        // It is out of its slot until it has answered, so that a late answer is never taken for that of another keeper.
        let mut template = slot.take();
        template.take_if(|template| template.has_ended());
        let mut template = match template {
            Some(template) => template,
            None => Template::start(folder.parent().unwrap_or(folder))?,
        };
        let answer = template.copy(folder).await?;
        *slot = Some(template);
        Ok(answer)
    }
}

impl Template {
    fn start(sessions: &Path) -> io::Result<Self> {
        let mut process = spawn(own_program("keep-each", sessions)?.stdin(Stdio::piped()).kill_on_drop(true))?;
        let requests = process.stdin.take().ok_or(io::ErrorKind::BrokenPipe)?;
        let answers = stdout_of(&mut process)?;
        Ok(Self { process, requests, answers })
    }

    fn has_ended(&mut self) -> bool {
        !matches!(self.process.try_wait(), Ok(None))
    }

    async fn copy(&mut self, folder: &Path) -> io::Result<String> {
        // Whoever stopped it was not aiming at this session, which did not exist.
        self.process.id().inspect(|pid| shelld_os::continue_descendant(*pid));
        let line = format!("{}\n", folder.file_name().unwrap_or_default().display());
        self.requests.write_all(line.as_bytes()).await?;
        read_answer(&mut self.answers).await
    }
}

async fn start_program(folder: &Path) -> io::Result<String> {
    let mut process = spawn(own_program("keep", folder)?.stdin(Stdio::null()))?;
    let mut answers = stdout_of(&mut process)?;
    tokio::spawn(async move { process.wait().await });
    read_answer(&mut answers).await
}

fn own_program(verb: &str, folder: &Path) -> io::Result<Command> {
    let mut command = Command::from(shelld_os::current_exe_command()?);
    command.arg(verb).arg(folder).stdout(Stdio::piped()).stderr(Stdio::null());
    Ok(command)
}

fn spawn(command: &mut Command) -> io::Result<Child> {
    blocking(|| command.spawn())
}

fn stdout_of(process: &mut Child) -> io::Result<BufReader<ChildStdout>> {
    Ok(BufReader::new(process.stdout.take().ok_or(io::ErrorKind::BrokenPipe)?))
}

async fn read_answer(answers: &mut BufReader<ChildStdout>) -> io::Result<String> {
    let mut line = String::new();
    match answers.take(MAX_ERROR_BYTES).read_line(&mut line).await? {
        0 => Err(io::Error::other("the keeper ended at once")),
        _ => Ok(line),
    }
}
