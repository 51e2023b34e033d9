//! One command of a session.

use std::sync::{Arc, Mutex, MutexGuard};
use std::time::{Duration, Instant};

use shelld_protocol::{Cursor, RunId, RunRow, RunStatus, Timestamp};

use crate::store::run_number;
use crate::sync::lock;

/// Callers hold on to it, so each learns of its own command's end even if another has started since.
#[derive(Debug)]
pub struct Run {
    pub id: RunId,
    pub number: u64,
    /// Absent if it began under an earlier daemon.
    began: Option<Instant>,
    row: Mutex<RunRow>,
}

/// How a command ended.
pub struct Ending {
    /// Absent if its keeper was lost.
    pub exit_code: Option<i32>,
    pub signal: Option<i32>,
    pub end: u64,
    pub at: Timestamp,
}

impl Run {
    pub fn begin(row: RunRow) -> Arc<Self> {
        Self::new(row, Some(Instant::now()))
    }

    pub fn recall(row: RunRow) -> Arc<Self> {
        Self::new(row, None)
    }

    fn new(row: RunRow, began: Option<Instant>) -> Arc<Self> {
        Arc::new(Self { id: row.run.clone(), number: run_number(&row.run).unwrap_or(0), began, row: Mutex::new(row) })
    }

    pub fn row(&self) -> MutexGuard<'_, RunRow> {
        lock(&self.row)
    }

    pub fn is_running(&self) -> bool {
        self.row().status == RunStatus::Running
    }

    pub fn finish(&self, ending: &Ending) {
        let mut row = self.row();
        let by_clock = || Duration::from_millis(ending.at.0.saturating_sub(row.started_at.unwrap_or(ending.at).0));
        row.duration_ms = Some(self.began.map_or_else(by_clock, |began| began.elapsed()).as_millis() as u64);
        (row.status, row.exit_code, row.signal) = (RunStatus::Ended, ending.exit_code, ending.signal);
        let start = *row.start.get_or_insert(Cursor(ending.end));
        (row.end, row.ended_at) = (Some(start.max(Cursor(ending.end))), Some(ending.at));
    }
}
