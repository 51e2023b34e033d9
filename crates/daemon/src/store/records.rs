//! What is remembered about a session and its current run. Both the database and the keeper hold a copy, so these
//! are stored formats: fields are only added, with defaults.

use std::collections::{BTreeMap, HashMap};
use std::path::PathBuf;

use serde::{Deserialize, Serialize};
use shelld_keeper::channel::Extent;
use shelld_protocol::{RunId, RunRow, RunStatus, SessionRow, ShellKind, Timestamp};
use shelld_terminal::Bookmark;

pub const LOG_FORMAT: u32 = 1;
/// Even a silent session is taken to cost this much on disk, which bounds how many are kept.
const OVERHEAD_BYTES: u64 = 32 << 10;

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct SessionRecord {
    /// Its `ended_at` is set once the session's last process is gone.
    pub row: SessionRow,
    /// The folder that its client named as the workspace, if that lies below the workspace's top.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub named_folder: Option<PathBuf>,
    pub kind: ShellKind,
    pub nonce: String,
    /// Columns and rows. Absent on pipes.
    pub size: Option<(u16, u16)>,
    /// The shell's `PATH` after its latest command.
    pub search_path: String,
    /// The format of the log's segments and marks.
    pub log_format: u32,
    pub logs: [Extent; 2],
    /// Each client's default cursors, for stdout and stderr. Connections without a name share the empty one.
    pub cursors: BTreeMap<String, [u64; 2]>,
    pub held: HeldLines,
    /// Where the next daemon may resume scanning the output of the running command.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub bookmark: Option<Bookmark>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub confinement: Option<ConfinementRecord>,
    /// It was started with an agent's API key among its variables.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub has_agent_key: bool,
    /// Which scripts its shell has loaded.
    #[serde(default)]
    pub script_revision: u32,
}

/// How a session is confined.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct ConfinementRecord {
    /// The name of its cell's folder.
    pub cell: String,
    pub is_read_only: bool,
    /// The real folders that it can write.
    pub shared: Vec<PathBuf>,
    /// The shell for commands that run outside. It lies in none of those folders.
    pub outside_shell: PathBuf,
}

/// Lines that are not finished yet. If they were not stored, the rest of one would run by itself after a restart.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct HeldLines {
    pub idle: LinesByTypist,
    /// The lines for a nested shell, with the run during which they were typed.
    pub nested: Option<(RunId, LinesByTypist)>,
}

pub type LinesByTypist = HashMap<String, String>;

/// What a keeper holds about its current run, for the next daemon.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct RunRecord {
    pub row: RunRow,
    /// When `kill_after_ms` runs out.
    pub kill_at: Option<Timestamp>,
}

impl SessionRecord {
    pub fn disk_bytes(&self) -> u64 {
        let log_bytes: u64 = self.logs.iter().map(|log| log.end.saturating_sub(log.first)).fold(0, u64::saturating_add);
        log_bytes.saturating_add(OVERHEAD_BYTES)
    }
}

impl RunRecord {
    pub fn new(row: RunRow, kill_after_ms: Option<u64>) -> Self {
        let kill_at = kill_after_ms.map(|ms| Timestamp(Timestamp::now().0.saturating_add(ms)));
        Self { row, kill_at }
    }

    /// The history row of a command that was approved, and then could not be started.
    pub fn never_started(&self) -> RunRow {
        RunRow { status: RunStatus::Expired, started_at: None, ..self.row.clone() }
    }
}

pub fn run_id(number: u64) -> RunId {
    RunId(format!("{number:x}"))
}

/// The number that orders a run, and that its marks carry.
pub fn run_number(run: &RunId) -> Option<u64> {
    let number = u64::from_str_radix(&run.0, 16).ok()?;
    // SQLite's keys are signed.
    i64::try_from(number).ok().map(i64::cast_unsigned)
}
