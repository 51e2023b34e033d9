//! A caller's view of one command.

use std::sync::{Arc, Mutex, OnceLock};

use shelld_protocol::{Blocked, RpcError, RunId, RunRow, RunStatus};

use super::input_program::InputProgram;
use super::start_failure::start_failure;
use crate::store::run_number;
use crate::undo::Recorded;
use crate::util::sync::lock;

/// A session's state knows only its latest command. A caller holds this instead, and so learns how its own command
/// ended even if another has started since.
#[derive(Debug)]
pub struct Run {
    pub id: RunId,
    pub number: u64,
    /// Why the keeper could not hand the command to the shell.
    pub(super) delivery_error: OnceLock<String>,
    pub is_outside: bool,
    /// How far each stream has been searched for what the walls have stopped.
    pub(super) scanned_to: Mutex<[u64; 2]>,
    /// Set once the warden has looked at what the command left behind.
    pub(super) walls_checked: tokio::sync::OnceCell<()>,
    /// Set if no background job was left at that time.
    pub(super) left_no_jobs: OnceLock<()>,
    pub(super) input_program: InputProgram,
    blocked: Mutex<Option<Vec<Blocked>>>,
    recorded: Mutex<Recorded>,
    progress: Mutex<RunProgress>,
    /// The connection whose end interrupts the command.
    owner: Mutex<Option<u64>>,
}

/// The fields of a run's row that change.
#[derive(Debug, Clone, Copy)]
pub struct RunProgress {
    pub is_running: bool,
    /// Where its output starts.
    pub start: Option<u64>,
    /// Where its output ends.
    pub end: Option<u64>,
    pub exit_code: Option<i32>,
    pub signal: Option<i32>,
    pub duration_ms: Option<u64>,
    pub was_interrupted: bool,
}

impl Run {
    pub(super) fn new(row: &RunRow) -> Arc<Self> {
        let number = run_number(&row.run).unwrap_or(0);
        Arc::new(Self {
            id: row.run.clone(),
            number,
            delivery_error: OnceLock::new(),
            is_outside: row.outside,
            scanned_to: Mutex::default(),
            walls_checked: tokio::sync::OnceCell::new(),
            left_no_jobs: OnceLock::new(),
            input_program: InputProgram::default(),
            blocked: Mutex::new(row.blocked.clone()),
            recorded: Mutex::new(Recorded::of(row)),
            progress: Mutex::new(RunProgress::of(row)),
            owner: Mutex::new(None),
        })
    }

    pub(super) fn update(&self, row: &RunRow) {
        *lock(&self.progress) = RunProgress::of(row);
        lock(&self.blocked).clone_from(&row.blocked);
        *lock(&self.recorded) = Recorded::of(row);
    }

    pub(super) fn recorded(&self) -> Recorded {
        lock(&self.recorded).clone()
    }

    /// What the walls have stopped so far.
    pub fn blocked(&self) -> Option<Vec<Blocked>> {
        lock(&self.blocked).clone()
    }

    pub fn has_waiting_connection(&self) -> bool {
        lock(&self.blocked).iter().flatten().any(|entry| entry.approval.is_some())
    }

    pub fn progress(&self) -> RunProgress {
        *lock(&self.progress)
    }

    pub fn is_running(&self) -> bool {
        self.progress().is_running
    }

    pub fn owner(&self) -> Option<u64> {
        *lock(&self.owner)
    }

    /// Gives the owner before.
    pub fn set_owner(&self, owner: Option<u64>) -> Option<u64> {
        std::mem::replace(&mut lock(&self.owner), owner)
    }

    /// Fails if the command never reached its shell.
    pub fn require_delivered(&self) -> Result<(), RpcError> {
        match self.delivery_error.get() {
            Some(problem) => Err(start_failure("the command", problem)),
            None => Ok(()),
        }
    }
}

impl RunProgress {
    fn of(row: &RunRow) -> Self {
        Self {
            is_running: row.status == RunStatus::Running,
            start: row.start.map(|cursor| cursor.0),
            end: row.end.map(|cursor| cursor.0),
            exit_code: row.exit_code,
            signal: row.signal,
            duration_ms: row.duration_ms,
            was_interrupted: row.interrupted,
        }
    }
}
