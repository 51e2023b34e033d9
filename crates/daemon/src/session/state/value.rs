//! What is known about a session.

use std::time::Instant;

use shelld_protocol::{EndReason, RunRow, State, shorten};
use shelld_terminal::Modes;

use super::event::Now;
use super::waiting::Observations;
use crate::session::typing::Typing;
use crate::store::{SessionRecord, run_number};

/// How much of its latest command a session's row shows.
const ROW_COMMAND_CHARS: usize = 4096;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Phase {
    /// A live shell is loading its rc files.
    Starting,
    Idle,
    Running,
    /// The shell has exited. Its background jobs may live on.
    Exited,
    /// No process is left, and the log is final.
    Finished,
}

#[derive(Debug)]
pub struct SessionState {
    pub phase: Phase,
    /// Its logs end where the scan for marks has got to.
    pub record: SessionRecord,
    pub latest_run: Option<LatestRun>,
    /// The shell has read the latest command, so a signal or a key will reach it.
    pub has_command_started: bool,
    /// The record names the present shell. A command with `exec` may have replaced it, and so may any under an earlier
    /// daemon.
    pub is_shell_identified: bool,
    /// What the last probe found the program waiting for, unless something has happened since.
    pub waiting_for: Option<State>,
    /// What the probes since the last input have found.
    pub(super) observations: Observations,
    pub modes: Modes,
    pub typing: Typing,
    /// When something was last printed or typed.
    pub last_activity: Instant,
    /// Output had not paused when the keeper last reported.
    pub is_streaming: bool,
    /// How many times something was typed, answers to queries included.
    pub input_count: u64,
    /// Why the session is being closed, if it is.
    pub closing: Option<EndReason>,
    /// Set while the daemon follows the session's keeper.
    pub keeper_pid: Option<u32>,
    /// The first process of a confined session, which is no job of its shell.
    pub init_pid: Option<u32>,
    pub is_purged: bool,
}

#[derive(Debug)]
pub struct LatestRun {
    pub row: RunRow,
    pub number: u64,
    /// Absent if it started under an earlier daemon.
    pub(super) started: Option<Instant>,
}

impl SessionState {
    /// A session that is about to start: a one-shot with its command, or else a live shell.
    pub fn new(record: SessionRecord, command: Option<RunRow>, now: Instant) -> Self {
        let mut state = Self::restore(record, Phase::Starting, None, now);
        state.is_shell_identified = true;
        if let Some(row) = command {
            state.phase = Phase::Running;
            state.set_latest_run(row, Some(now));
        }
        state
    }

    /// A session that an earlier daemon started, or that has ended.
    pub fn restore(record: SessionRecord, phase: Phase, latest_run: Option<RunRow>, now: Instant) -> Self {
        let running = if phase == Phase::Running { latest_run.as_ref() } else { None };
        let typing = match phase {
            // No shell is left to finish a line for.
            Phase::Finished => Typing::default(),
            _ => Typing::restore(record.held.clone(), running.map(|row| &row.run)),
        };
        let mut state = Self {
            phase,
            typing,
            record,
            latest_run: None,
            has_command_started: true,
            is_shell_identified: false,
            waiting_for: None,
            observations: Observations::default(),
            modes: Modes::default(),
            last_activity: now,
            is_streaming: false,
            input_count: 0,
            closing: None,
            keeper_pid: None,
            init_pid: None,
            is_purged: false,
        };
        if let Some(row) = latest_run {
            state.set_latest_run(row, None);
        }
        state
    }

    pub fn has_exited(&self) -> bool {
        matches!(self.phase, Phase::Exited | Phase::Finished)
    }

    /// The command that is running.
    pub fn running(&self) -> Option<&LatestRun> {
        if self.phase == Phase::Running { self.latest_run.as_ref() } else { None }
    }

    /// Whether the command that is running is beyond the walls of this session's shell.
    pub fn is_running_outside(&self) -> bool {
        self.record.row.confined && self.running().is_some_and(|run| run.row.outside)
    }

    /// The number in the marks that count now. A live shell's start-up is run 0.
    pub fn run_number(&self) -> u64 {
        self.latest_run.as_ref().map_or(0, |run| run.number)
    }

    /// The `state` that clients see.
    pub fn public_state(&self) -> State {
        match self.phase {
            Phase::Idle => State::Idle,
            Phase::Starting | Phase::Running => self.waiting_for.unwrap_or(State::Running),
            Phase::Exited | Phase::Finished => State::Exited,
        }
    }

    /// Lines on pipes never wrap.
    pub fn cols(&self) -> u16 {
        self.record.size.map_or(u16::MAX, |(cols, _)| cols)
    }

    /// The running command, if it has this number.
    pub(super) fn running_mut(&mut self, number: u64) -> Option<&mut LatestRun> {
        if self.phase != Phase::Running {
            return None;
        }
        self.latest_run.as_mut().filter(|run| run.number == number)
    }

    pub(super) fn set_latest_run(&mut self, row: RunRow, started: Option<Instant>) {
        self.record.row.run = Some(row.run.clone());
        self.record.row.exit_code = row.exit_code;
        self.record.row.command = Some(shorten(&row.command, ROW_COMMAND_CHARS));
        self.latest_run = Some(LatestRun { number: run_number(&row.run).unwrap_or(0), row, started });
    }

    pub(super) fn note_activity(&mut self, now: Now) {
        self.last_activity = now.instant;
        self.waiting_for = None;
        self.is_streaming = false;
    }
}
