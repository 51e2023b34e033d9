//! What a keeper's report does to the state. Commands and sessions end only here.

use std::time::Duration;

use shelld_keeper::channel::{Exit, Status};
use shelld_protocol::{Cursor, EndReason, RunStatus, Timestamp};

use super::event::{Effect, Now, RunMarks, Scan};
use super::value::{LatestRun, Phase, SessionState};

/// No piece of a `PATH` starts beyond this. The shells report less.
const MAX_SEARCH_PATH_BYTES: usize = 32 << 10;

/// How a command ended.
struct RunEnd {
    /// Absent if the command never reached its shell, or its keeper was lost.
    exit_code: Option<i32>,
    signal: Option<i32>,
    /// Where its output ends.
    offset: u64,
    at: Timestamp,
}

impl RunEnd {
    fn of(exit: Exit) -> Self {
        Self { exit_code: Some(exit.code), signal: exit.signal, offset: exit.end, at: Timestamp(exit.at) }
    }
}

impl SessionState {
    pub(super) fn apply_report(&mut self, status: &Status, scan: Scan, now: Now, effects: &mut Vec<Effect>) {
        let row_before = (self.public_state(), self.phase);
        let was_running = self.running().is_some();
        if self.record.logs != status.logs {
            self.observations.note_output(self.modes, now.instant.saturating_duration_since(self.last_activity));
            self.note_activity(now);
            self.is_streaming = status.streaming;
        }
        self.record.logs = status.logs;
        self.record.row.pid = status.pid;
        self.init_pid = status.init_pid;
        self.modes = scan.modes;

        let has_started = self.note_run_start(status);
        if self.is_running_outside() {
            // What is inside can print any mark, so only the keeper's word counts.
            self.apply_outside_progress(status, now);
        } else if scan.marks.run == self.run_number() {
            // A new command may have been sent during the scan, and the marks of the one before say nothing about it.
            self.apply_marks(scan.marks, status, now);
        }
        if let Some(problem) = &status.run_error
            && self.running_mut(status.run).is_some()
        {
            effects.push(Effect::LogUndeliveredCommand(problem.clone()));
            let end = RunEnd { exit_code: None, signal: None, offset: status.run_start, at: now.timestamp };
            self.end_run(end, Phase::Idle, now);
        }
        self.apply_exit(status, now);

        let has_ended = was_running && self.running().is_none();
        if has_started || has_ended {
            effects.extend([Effect::SaveRun, Effect::PublishRun]);
        }
        if !scan.query_answers.is_empty() {
            self.input_count += 1;
            if !has_ended {
                effects.push(Effect::AnswerQueries(scan.query_answers));
            }
        }
        if has_ended {
            self.clean_up_after_run(effects);
        }

        // A bookmark moves only while the command runs, so that its end mark is never behind it.
        let has_new_bookmark = scan.bookmark.is_some() && self.phase == Phase::Running;
        if has_new_bookmark {
            self.record.bookmark = scan.bookmark;
        }
        if row_before != (self.public_state(), self.phase) {
            effects.extend([Effect::SaveSession, Effect::PublishSession]);
        } else if has_new_bookmark {
            effects.push(Effect::SaveSession);
        }
    }

    /// Says whether this is the first report of where the running command's output starts.
    fn note_run_start(&mut self, status: &Status) -> bool {
        let Some(run) = self.running_mut(status.run) else { return false };
        let is_first = run.row.start.is_none();
        run.row.start = Some(Cursor(status.run_start));
        is_first
    }

    fn apply_marks(&mut self, marks: RunMarks, status: &Status, now: Now) {
        if marks.has_started {
            self.has_command_started = true;
        }
        for (offset, piece) in marks.search_path {
            let search_path = &mut self.record.search_path;
            if offset <= MAX_SEARCH_PATH_BYTES && search_path.is_char_boundary(offset) {
                search_path.replace_range(offset.., &piece);
            }
        }
        let Some(mark) = marks.end else { return };
        if !matches!(self.phase, Phase::Starting | Phase::Running) {
            return;
        }
        if let Some(cwd) = mark.cwd {
            self.record.row.cwd = cwd;
        }
        let end = RunEnd {
            exit_code: Some(mark.exit_code),
            signal: None,
            offset: mark.offset,
            at: Timestamp(status.output_at),
        };
        self.end_run(end, Phase::Idle, now);
    }

    fn apply_outside_progress(&mut self, status: &Status, now: Now) {
        if status.run != self.run_number() {
            return;
        }
        self.has_command_started = true;
        if let Some(exit) = status.outside_exit {
            self.end_run(RunEnd::of(exit), Phase::Idle, now);
        }
    }

    fn apply_exit(&mut self, status: &Status, now: Now) {
        if (status.exit.is_some() || status.finished) && !self.has_exited() {
            let end = match status.exit {
                Some(exit) => RunEnd::of(exit),
                None => RunEnd { exit_code: None, signal: None, offset: status.logs[0].end, at: now.timestamp },
            };
            self.end_run(end, Phase::Exited, now);
            let closed_for = status.closed.as_deref().and_then(|word| serde_json::from_value(word.into()).ok());
            self.record.row.end_reason = Some(closed_for.unwrap_or(EndReason::Exit));
        }
        if status.finished {
            self.phase = Phase::Finished;
            self.record.row.ended_at.get_or_insert(now.timestamp);
        }
    }

    fn end_run(&mut self, end: RunEnd, next_phase: Phase, now: Now) {
        if let Some(run) = self.running_mut(self.run_number()) {
            run.finish(&end, now);
            self.record.row.exit_code = end.exit_code;
        }
        self.phase = next_phase;
        self.record.bookmark = None;
    }

    /// What a command leaves in the terminal must not reach the next one.
    fn clean_up_after_run(&mut self, effects: &mut Vec<Effect>) {
        let has_typed = self.typing.has_typed;
        self.typing.forget_run();
        if self.record.row.one_shot {
            return;
        }
        let was_interrupted = self.latest_run.as_ref().is_some_and(|run| run.row.interrupted);
        if was_interrupted || has_typed {
            effects.push(Effect::DiscardUnreadInput { restore_modes: was_interrupted });
        }
        if was_interrupted {
            effects.push(Effect::ResetScreenModes);
        }
    }
}

impl LatestRun {
    fn finish(&mut self, end: &RunEnd, now: Now) {
        let duration = match self.started {
            Some(started) => now.instant.saturating_duration_since(started),
            None => Duration::from_millis(end.at.0.saturating_sub(self.row.started_at.unwrap_or(end.at).0)),
        };
        let start = self.row.start.unwrap_or(Cursor(end.offset));
        self.row.status = RunStatus::Ended;
        self.row.exit_code = end.exit_code;
        self.row.signal = end.signal;
        self.row.start = Some(start);
        self.row.end = Some(start.max(Cursor(end.offset)));
        self.row.ended_at = Some(end.at);
        self.row.duration_ms = Some(duration.as_millis() as u64);
    }
}
