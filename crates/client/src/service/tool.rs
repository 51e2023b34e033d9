//! Runs a service manager's own program.

use std::io::Read;
use std::process::{Command, Stdio};
use std::sync::mpsc;
use std::thread;
use std::time::{Duration, Instant};

use super::{Result, ServiceError};

/// A manager that hangs must not hang every client.
const TIMEOUT: Duration = Duration::from_secs(15);
const PAUSE: Duration = Duration::from_millis(2);
/// How long its message may take to arrive once it has failed.
const MESSAGE_TIMEOUT: Duration = Duration::from_secs(1);
const MESSAGE_BYTES: u64 = 4 << 10;

pub fn run(program: &str, args: &[&str]) -> Result<()> {
    let failed = |problem: String| ServiceError::Tool { command: format!("{program} {}", args.join(" ")), problem };
    let mut command = Command::new(program);
    command.args(args).stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::piped());
    let mut child = command.spawn().map_err(|error| failed(error.to_string()))?;
    let (stderr, (sender, message)) = (child.stderr.take(), mpsc::channel());
    thread::spawn(move || {
        let mut bytes = Vec::new();
        let _ = stderr.map(|stderr| stderr.take(MESSAGE_BYTES).read_to_end(&mut bytes));
        sender.send(String::from_utf8_lossy(&bytes).split_whitespace().collect::<Vec<_>>().join(" "))
    });
    let began = Instant::now();
    while began.elapsed() < TIMEOUT {
        match child.try_wait().map_err(|error| failed(error.to_string()))? {
            Some(status) if status.success() => return Ok(()),
            Some(status) => {
                let message = message.recv_timeout(MESSAGE_TIMEOUT).ok().filter(|message| !message.is_empty());
                return Err(failed(message.unwrap_or_else(|| status.to_string())));
            }
            None => thread::sleep(PAUSE),
        }
    }
    let _ = child.kill().and_then(|()| child.wait());
    Err(failed(format!("it gave no answer in {} s", TIMEOUT.as_secs())))
}
