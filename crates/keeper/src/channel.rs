//! The messages between the daemon and a keeper. This is a stored format.
//!
//! A frame is two little-endian `u32` lengths, a JSON message, and a payload of raw bytes. A new daemon talks to
//! old keepers, so fields are only ever added, with defaults; [`VERSION`] tells it what a keeper understands.

use std::collections::BTreeSet;
use std::ffi::{OsStr, OsString};
use std::io;
use std::path::PathBuf;
use std::time::Duration;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use shelld_cell::channel::Confinement;
use shelld_os::{Connection, ThreadState, Timer};

pub const VERSION: u32 = 4;
/// The first version that knows [`Request::StartConfined`] and [`Request::BeginOutside`].
pub const FIRST_VERSION_WITH_WALLS: u32 = 2;
/// The first version that knows [`Launch::stdin_socket`].
pub const FIRST_VERSION_WITH_STDIN: u32 = 3;
/// The first version that knows [`Launch::text_env`].
pub const FIRST_VERSION_WITH_TEXT_ENV: u32 = 4;
/// The longest frame. It has room for the largest command and environment, escaped, several times over.
pub const MAX_FRAME: usize = 32 << 20;
/// Nearly every message fits in this.
const USUAL_JSON_BYTES: usize = 1000;
/// The longest that a keeper waits before it reports steady output.
pub const MAX_FLUSH_DELAY: Duration = Duration::from_millis(16);
const LENGTH_BYTES: usize = size_of::<u32>();
const HEADER_BYTES: usize = 2 * LENGTH_BYTES;
/// How much memory a buffer keeps once it is empty.
pub(crate) const IDLE_BUFFER_BYTES: usize = 4096;

/// A message from the daemon. Those with an `id` get a [`Notice::Answer`].
#[derive(Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Request {
    /// Starts the program. The payload is appended to the log first.
    Start { id: u64, launch: Box<Launch> },
    /// Starts the program inside a cell. It is a request of its own, so that no keeper can overlook the walls.
    StartConfined {
        id: u64,
        launch: Box<Launch>,
        confinement: Confinement,
        /// The variables of every command that will run outside.
        outside_env: Vec<(OsString, OsString)>,
    },
    /// Starts a command beyond the walls, beside the idle shell. The launch's variables are added to `outside_env`.
    BeginOutside { launch: Box<Launch> },
    /// Hands a command to a live shell: drops unread input, appends the payload to the log, writes `script` to
    /// the command file and `line` to the shell.
    Begin {
        run: u64,
        /// The keeper does not read this, but keeps it for the next daemon.
        #[serde(rename = "memo")]
        run_metadata: String,
        script: String,
        line: String,
        /// Output that holds these bytes is reported at once, and other output may wait for them a moment.
        #[serde(default, rename = "cue")]
        end_marker: String,
    },
    /// Writes `line` to a live shell. Without `always`, only if it has read every earlier one.
    Prompt { line: String, always: bool },
    /// Types the payload, unless `run` is no longer the current one. The echo of its first `secret` bytes is removed.
    Input { id: u64, run: u64, secret: usize },
    /// Drops what `run` left unread, and puts back the terminal's modes from before it if asked to.
    #[serde(rename = "tidy")]
    CleanUpRun { run: u64, restore_modes: bool },
    /// Appends the payload to the log.
    #[serde(rename = "note")]
    AppendToLog,
    /// Appends the payload to the log, and changes the terminal's size.
    Resize { id: u64, cols: u16, rows: u16 },
    /// Drains the terminal, and says what the foreground is doing.
    Probe { id: u64 },
    /// Signals processes of this session, unless `run` is no longer the current one.
    Signal { run: u64, target: Target, signal: Signal },
    /// Sets the time limit of the run that is about to begin.
    LimitTime(TimeLimit),
    /// Ends the whole process tree. `reason` is kept for the next daemon.
    Close { reason: String },
    /// Lets the keeper exit, since the daemon has recorded the session's end.
    Release,
}

/// The program to start, and how.
#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Launch {
    pub program: PathBuf,
    pub args: Vec<String>,
    pub env: Vec<(OsString, OsString)>,
    /// Further variables. In JSON those in `env` are a number for each byte, which is slow to write and to read.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub text_env: Vec<(String, String)>,
    pub cwd: PathBuf,
    /// Columns and rows. Without them the program runs on pipes.
    pub size: Option<(u16, u16)>,
    /// The program is a shell that takes its lines from a private channel.
    pub live: bool,
    /// Where a client listens in order to send the program's stdin as a descriptor.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub stdin_socket: Option<PathBuf>,
    /// How much of each log is kept.
    pub log_bytes: u64,
    /// The limit on open descriptors to give the program.
    #[serde(rename = "descriptors")]
    pub descriptor_limit: Option<u64>,
    /// The number of the run that starts with the program.
    pub run: u64,
    /// The keeper does not read the metadata, but keeps it for the next daemon.
    #[serde(rename = "session_memo")]
    pub session_metadata: String,
    #[serde(rename = "run_memo")]
    pub run_metadata: String,
}

impl Launch {
    /// Moves the variables that are text to `text_env`.
    pub fn move_text_variables(&mut self) {
        for (name, value) in std::mem::take(&mut self.env) {
            match (name.to_str(), value.to_str()) {
                (Some(name), Some(value)) => self.text_env.push((name.into(), value.into())),
                _ => self.env.push((name, value)),
            }
        }
    }

    /// All of the program's variables.
    pub fn variables(&self) -> impl Iterator<Item = (&OsStr, &OsStr)> {
        let raw = self.env.iter().map(|(name, value)| (name.as_os_str(), value.as_os_str()));
        let text = self.text_env.iter().map(|(name, value)| (OsStr::new(name), OsStr::new(value)));
        raw.chain(text)
    }
}

/// How to stop a run that takes too long, if the daemon does not.
#[derive(Debug, Serialize, Deserialize)]
pub struct TimeLimit {
    pub run: u64,
    pub after_ms: u64,
    /// Output that holds these bytes shows that the run has ended. Empty if only the program's exit does.
    pub end_marker: String,
    pub steps: Vec<StopStep>,
}

/// A request that the keeper makes of itself.
#[derive(Debug, Serialize, Deserialize)]
pub struct StopStep {
    /// Counted from the first step.
    pub after_ms: u64,
    pub request: Request,
    pub payload: Vec<u8>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Target {
    /// The program that the keeper started.
    Shell,
    /// The terminal's foreground group, without that program.
    Foreground,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Signal {
    Interrupt,
    /// SIGURG, which a process ignores unless it has a handler for it.
    Urgent,
    Terminate,
    Kill,
}

/// A message from the keeper.
#[derive(Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Notice {
    /// Comes first on every connection.
    Greeting(Box<Greeting>),
    /// Comes whenever the status changes. A slow daemon gets only the latest.
    Status(Status),
    /// Comes before a status while the disk is full. The payload is all that is kept of that log, from `start`.
    #[serde(rename = "spill")]
    MemoryLog { stream: usize, start: u64 },
    /// Comes after a status that shows the request's effects.
    Answer { id: u64, result: Result<Option<Probe>, String> },
}

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Greeting {
    pub version: u32,
    pub keeper_pid: u32,
    /// The path of the terminal, if one could be opened.
    pub terminal: Option<PathBuf>,
    /// The metadata that a daemon gave last. It is empty until a program is started.
    #[serde(rename = "session_memo")]
    pub session_metadata: String,
    #[serde(rename = "run_memo")]
    pub run_metadata: String,
    pub status: Status,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Status {
    /// The program's process id.
    pub pid: u32,
    /// The terminal's output or stdout, and stderr.
    pub logs: [Extent; 2],
    /// When the log last grew, in milliseconds since the epoch.
    pub output_at: u64,
    /// Output was still arriving then, so the next status may take [`MAX_FLUSH_DELAY`] even without a pause.
    #[serde(default)]
    pub streaming: bool,
    /// The current run, and where its output starts.
    pub run: u64,
    pub run_start: u64,
    /// Why that run could not be handed to the shell.
    pub run_error: Option<String>,
    /// The latest run that the keeper has stopped because of its [`TimeLimit`].
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub timed_out_run: Option<u64>,
    /// The first process of the session's PID namespace. It is set if, and only if, the program is confined.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub init_pid: Option<u32>,
    /// How the current run ended, if it ran outside.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub outside_exit: Option<Exit>,
    pub exit: Option<Exit>,
    /// The reason given with [`Request::Close`].
    pub closed: Option<String>,
    /// No process is left, and the log is final.
    #[serde(rename = "gone")]
    pub finished: bool,
}

/// What is kept of a log.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Extent {
    pub first: u64,
    pub end: u64,
    /// The disk is full, so the bytes are kept in memory and come as [`Notice::MemoryLog`].
    #[serde(rename = "spilled")]
    pub in_memory: bool,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub struct Exit {
    /// 128 + n after a signal.
    pub code: i32,
    pub signal: Option<i32>,
    /// The log's length once the program's output was drained.
    pub end: u64,
    /// In milliseconds since the epoch.
    pub at: u64,
}

/// Facts about the terminal's foreground. What they mean is for the daemon to say.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Probe {
    /// The log's length before the processes were looked at.
    pub end: u64,
    #[serde(flatten)]
    pub terminal: TerminalUse,
    /// Absent on Windows, and from a keeper that tells only the modes and thread states.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub timing: Option<ProbeTiming>,
    /// The last byte typed was Escape, which a program cannot yet tell from the start of a longer key.
    #[serde(default, skip_serializing_if = "is_default")]
    pub after_escape: bool,
}

/// When the processes were looked at, on a clock of the keeper's own.
#[derive(Debug, Clone, Copy, Default, Serialize, Deserialize)]
pub struct ProbeTiming {
    pub start_us: u64,
    pub end_us: u64,
}

/// A terminal, and the processes that use it.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct TerminalUse {
    /// Input is still on its way to the program.
    pub unread: bool,
    /// Absent only for another user's terminal behind a relay.
    pub modes: Option<Modes>,
    /// The foreground group, parents first.
    pub foreground: Vec<ForegroundProcess>,
    /// Processes outside that group that it has started, apart from a shell's jobs, or that read in its place.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub detached: Vec<ForegroundProcess>,
    /// The terminals whose output these processes wait for, as a relay does.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub inner: Vec<TerminalUse>,
    /// What the foreground is connected to. It is looked for only while the output is raw.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub connection: Option<Connection>,
}

impl TerminalUse {
    /// The foreground group and the detached processes.
    pub fn processes(&self) -> impl Iterator<Item = &ForegroundProcess> {
        self.foreground.iter().chain(&self.detached)
    }

    /// This terminal and all that lie behind it, outer ones first.
    pub fn with_inner(&self) -> Vec<&Self> {
        std::iter::once(self).chain(self.inner.iter().flat_map(Self::with_inner)).collect()
    }
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Modes {
    /// The kernel holds input back until a line is complete.
    pub canonical: bool,
    pub echo: bool,
    /// The end-of-file character.
    pub eof: u8,
    /// The kernel leaves output as it is, which a program needs that passes on another terminal's.
    #[serde(default, skip_serializing_if = "is_default")]
    pub raw_output: bool,
}

impl Modes {
    /// Whether these are the modes of a password prompt.
    pub fn hides_input(self) -> bool {
        self.canonical && !self.echo
    }
}

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct ForegroundProcess {
    pub pid: u32,
    pub threads: BTreeSet<ThreadState>,
    /// This and the fields below come only from Linux.
    #[serde(default, skip_serializing_if = "is_default")]
    pub parent: u32,
    /// The processor time that it has used.
    #[serde(default, skip_serializing_if = "is_default")]
    pub cpu_us: u64,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub timers: Vec<Timer>,
    /// A thread other than the first reads or polls the terminal.
    #[serde(default, skip_serializing_if = "is_default")]
    pub reads_in_other_thread: bool,
}

impl ForegroundProcess {
    /// Whether input would wake one of its threads.
    pub fn awaits_terminal(&self) -> bool {
        self.threads.contains(&ThreadState::Reading) || self.threads.contains(&ThreadState::Polling)
    }
}

fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}

/// Appends a frame to `out`.
pub fn encode(message: &impl Serialize, payload: &[u8], out: &mut Vec<u8>) -> io::Result<()> {
    let mut json = Vec::with_capacity(USUAL_JSON_BYTES);
    serde_json::to_writer(&mut json, message)?;
    if json.len() + payload.len() > MAX_FRAME {
        return Err(io::Error::other(format!("a message for the keeper is over {MAX_FRAME} bytes")));
    }
    out.reserve(2 * size_of::<u32>() + json.len() + payload.len());
    out.extend((json.len() as u32).to_le_bytes());
    out.extend((payload.len() as u32).to_le_bytes());
    out.extend(json);
    out.extend(payload);
    Ok(())
}

/// A whole frame. `message` is `None` if it is of a kind that this release does not know.
pub struct Frame<Message> {
    pub message: Option<Message>,
    pub payload: Vec<u8>,
}

/// Takes the first frame off `buffer`, if all of it is there.
pub fn decode<Message: DeserializeOwned>(buffer: &mut Vec<u8>) -> io::Result<Option<Frame<Message>>> {
    let Some((json_length, rest)) = split_length(buffer) else { return Ok(None) };
    let Some((payload_length, rest)) = split_length(rest) else { return Ok(None) };
    let body_length = json_length.saturating_add(payload_length);
    if body_length > MAX_FRAME {
        return Err(io::Error::new(io::ErrorKind::InvalidData, "a frame is too long"));
    }
    let Some(body) = rest.get(..body_length) else { return Ok(None) };
    let (json, payload) = body.split_at(json_length);
    let frame = Frame { message: serde_json::from_slice(json).ok(), payload: payload.to_vec() };
    buffer.drain(..HEADER_BYTES + body_length);
    if buffer.is_empty() {
        buffer.shrink_to(IDLE_BUFFER_BYTES);
    }
    Ok(Some(frame))
}

fn split_length(bytes: &[u8]) -> Option<(usize, &[u8])> {
    let (length, rest) = bytes.split_first_chunk::<LENGTH_BYTES>()?;
    Some((u32::from_le_bytes(*length) as usize, rest))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn frames_survive_any_split_and_unknown_kinds_are_skipped() {
        let mut wire = Vec::new();
        encode(&serde_json::json!({ "from_the_future": 1 }), b"x", &mut wire).unwrap();
        encode(&Request::AppendToLog, b"payload", &mut wire).unwrap();
        let mut buffer = Vec::new();
        let mut frames = Vec::new();
        for byte in wire {
            buffer.push(byte);
            frames.extend(decode::<Request>(&mut buffer).unwrap());
        }
        assert!(matches!(frames[..], [Frame { message: None, .. }, Frame { message: Some(Request::AppendToLog), .. }]));
        assert_eq!(frames[1].payload, b"payload");
    }

    #[test]
    fn an_endless_frame_is_refused() {
        assert!(decode::<Request>(&mut vec![0xff; 8]).is_err());
    }
}
