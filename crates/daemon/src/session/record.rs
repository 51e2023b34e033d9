//! What is remembered about a session and its current run. Both the database and the keeper hold a copy, so these
//! are stored formats: fields are only added, with defaults.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use shelld_keeper::channel::Extent;
use shelld_protocol::{RunRow, SessionRow, Timestamp};
use shelld_terminal::Bookmark;

use super::typing::HeldLines;
use crate::shell::Kind;

pub const LOG_FORMAT: u32 = 1;
/// What even a silent session is taken to cost on disk, which bounds how many are kept.
const OVERHEAD_BYTES: u64 = 32 << 10;

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct SessionRecord {
    /// `ended_at` is set once its last process is gone.
    pub row: SessionRow,
    pub kind: Kind,
    pub nonce: String,
    /// Columns and rows. Absent on pipes.
    pub size: Option<(u16, u16)>,
    /// The shell's `PATH` after its latest command.
    pub search_path: String,
    /// Of the log's segments and marks.
    pub log_format: u32,
    pub logs: [Extent; 2],
    /// Each client's default cursors, for stdout and stderr. Connections without a name share the empty one.
    pub cursors: BTreeMap<String, [u64; 2]>,
    pub held: HeldLines,
    /// Where the next daemon may take up the output of the running command.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub bookmark: Option<Bookmark>,
}

impl SessionRecord {
    pub fn disk_bytes(&self) -> u64 {
        self.logs.iter().map(|log| log.end - log.first).sum::<u64>() + OVERHEAD_BYTES
    }
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct RunMemo {
    pub row: RunRow,
    /// When `kill_after_ms` runs out.
    pub kill_at: Option<Timestamp>,
}
