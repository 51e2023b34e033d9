//! A live session's task: follows its keeper and its log, and is the one place where a command or a session ends.

use std::sync::Arc;
use std::time::Duration;

use shelld_keeper::channel::{Notice, Request, Status};
use shelld_protocol::{Cursor, EndReason, Timestamp};
use shelld_terminal::{Follower, Mark, reset_note};
use tokio::time::sleep_until;

use super::link::{Contact, Notices};
use super::run::Ending;
use super::{Phase, Run, Session, State, Table, lossy};
use crate::store::Write;
use crate::sync::{blocking, blocking_if, lock};

/// More new output than this is scanned off the runtime.
const LIGHT_SCAN_BYTES: u64 = 32 << 10;
/// How much of a running command's output the next daemon may have to scan again.
const BOOKMARK_BYTES: u64 = 512 << 10;
/// After this much quiet a running command is looked at, so that subscribers hear of a prompt. Then it is left alone.
const LOOKS: [Duration; 3] = [Duration::from_millis(30), Duration::from_millis(300), Duration::from_secs(3)];

/// The marks of the current run that one scan found.
#[derive(Default)]
struct Findings {
    started: bool,
    search_path: Option<String>,
    /// The exit code, the directory, and the offset after the mark.
    ended: Option<(i32, String, u64)>,
}

/// What one status changed.
#[derive(Default)]
struct Changes {
    run_started: Option<Arc<Run>>,
    run_ended: Option<Arc<Run>>,
    row: bool,
    bookmark: bool,
}

impl Session {
    /// Runs until no process is left or the keeper is lost.
    pub(super) async fn pump(self: Arc<Self>, mut notices: Notices, table: Arc<Table>) {
        let mut looks = 0;
        let mut stirred = self.state.borrow().stirred;
        while self.state.borrow().phase != Phase::Gone {
            let next_look = {
                let state = self.state.borrow();
                looks = if std::mem::replace(&mut stirred, state.stirred) == state.stirred { looks } else { 0 };
                LOOKS.get(looks).filter(|_| state.phase == Phase::Running).map(|quiet| stirred + *quiet)
            };
            let frame = tokio::select! {
                frame = notices.next() => frame,
                () = sleep_until(next_look.unwrap_or(stirred)), if next_look.is_some() => {
                    looks += 1;
                    self.look_after_quiet();
                    continue;
                }
            };
            match frame.map(|frame| (frame.message, frame.payload)) {
                Ok((Some(Notice::Status(status)), _)) => self.absorb(&status, true),
                Ok((Some(Notice::Spill { stream: stream @ 0..2, start }), bytes)) => {
                    self.logs[stream].set_spill(Some((start, bytes.into())));
                }
                Ok((Some(Notice::Answer { id, result }), _)) => {
                    self.link().into_iter().for_each(|link| link.deliver(id, result.clone()))
                }
                Ok(_) => {}
                Err(_) => match self.reconnect().await {
                    Some(fresh) => notices = fresh,
                    None => blocking(|| self.conclude_alone()),
                },
            }
        }
        self.link().inspect(|link| link.stop_listening());
        table.retire(&self).await;
    }

    /// An interrupt may have cost the shell its line or the terminal its end mark, so the shell is asked again.
    fn look_after_quiet(self: &Arc<Self>) {
        self.ask_for_end_mark();
        if self.services.events.is_watched(&self.workspace) {
            let session = self.clone();
            tokio::spawn(async move { session.probe().await });
        }
    }

    async fn reconnect(&self) -> Option<Notices> {
        self.link().inspect(|link| link.stop_listening());
        let contact = Contact::connect(&self.services.paths.session(&self.id)).await.ok()?;
        self.state.send_modify(|state| state.link = Some(Arc::new(contact.link)));
        Some(contact.notices)
    }

    /// Scans the new output and applies a keeper's status. Queries are answered only if they are `fresh`.
    pub(super) fn absorb(&self, status: &Status, fresh: bool) {
        let (number, scanned, size) = {
            let state = self.state.borrow();
            (state.run.as_ref().map_or(0, |run| run.number), state.record.logs[0].end, state.record.size)
        };
        let heavy = status.logs[0].end.saturating_sub(scanned) > LIGHT_SCAN_BYTES || self.follower.try_lock().is_err();
        let (changes, answers) = blocking_if(heavy, || {
            let mut follower = lock(&self.follower);
            let (mut findings, mut answers) = (Findings::default(), Vec::new());
            if let Some((cols, rows)) = size {
                let follower = follower.get_or_insert_with(|| Follower::new(cols, rows, scanned));
                answers = self.scan(follower, status, fresh, &mut |mark, end| findings.note(number, mark, end));
            }
            let mut changes = Changes::default();
            self.state.send_modify(|state| {
                state.modes = follower.as_ref().map(Follower::modes).unwrap_or_default();
                changes = state.apply(status, findings);
                changes.bookmark = follower.as_ref().is_some_and(|follower| state.move_bookmark(follower, status));
                state.inputs += u64::from(!answers.is_empty());
                // Queued while the state is locked, so history has it before any reply can tell of it.
                if let Some(run) = changes.run_ended.as_ref().or(changes.run_started.as_ref()) {
                    self.services.store.later(Write::Run(Box::new(run.row().clone())));
                }
            });
            (changes, answers)
        });
        for (log, _) in self.logs.iter().zip(status.logs).filter(|(_, extent)| !extent.spilled) {
            log.set_spill(None);
        }
        if !answers.is_empty() && changes.run_ended.is_none() {
            self.tell(&Request::Input { id: 0, run: number, secret: 0 }, &answers);
        }
        self.follow_up(changes);
    }

    fn scan(&self, follower: &mut Follower, status: &Status, fresh: bool, found: &mut dyn FnMut(Mark, u64)) -> Vec<u8> {
        let extent = status.logs[0];
        let mut on_mark = |mark, range: std::ops::Range<u64>| found(mark, range.end);
        let mut attempt = |first| match fresh {
            true => follower.advance(&self.log(0, first), extent.end, &mut on_mark),
            false => follower.replay(&self.log(0, first), extent.end, &mut on_mark).map(|()| Vec::new()),
        };
        // The keeper may have trimmed the log since it spoke.
        attempt(extent.first).or_else(|_| attempt(self.logs[0].first_readable(extent))).unwrap_or_default()
    }

    fn follow_up(&self, changes: Changes) {
        if let Some(run) = changes.run_started.filter(|_| changes.run_ended.is_none()) {
            self.announce_run(&run);
        }
        if let Some(run) = &changes.run_ended {
            let interrupted = run.row().interrupted;
            let (typed, modes) = (lock(&self.typing).end_of_run(), self.modes());
            if !self.one_shot && (interrupted || typed) {
                self.tell(&Request::Tidy { run: run.number, restore_modes: interrupted }, &[]);
            }
            if !self.one_shot && interrupted {
                self.tell(&Request::Note, &reset_note(&self.nonce, modes));
            }
            self.announce_run(run);
        }
        if changes.row || changes.bookmark {
            self.save();
        }
        if changes.row {
            self.announce();
        }
    }
}

impl Findings {
    fn note(&mut self, current: u64, mark: Mark, end: u64) {
        let text = |bytes: Vec<u8>| String::from_utf8_lossy(&bytes).into_owned();
        match mark {
            Mark::Start { run } if run == current => self.started = true,
            Mark::Path { run, path } if run == current => self.search_path = Some(text(path)),
            Mark::End { run, status, cwd } if run == current && self.ended.is_none() => {
                self.ended = Some((status, text(cwd), end))
            }
            _ => {}
        }
    }
}

impl State {
    fn apply(&mut self, status: &Status, findings: Findings) -> Changes {
        let before = (self.shown(), self.phase);
        let mut changes = Changes::default();
        if self.record.logs != status.logs {
            self.stir();
            self.streaming = status.streaming;
        }
        (self.record.logs, self.record.row.pid) = (status.logs, status.pid);
        self.taken |= findings.started;
        if let Some(search_path) = findings.search_path {
            self.record.search_path = search_path;
        }

        let mut ending = None;
        if let Some(run) = self.running().filter(|run| run.number == status.run) {
            if run.row().start.replace(Cursor(status.run_start)).is_none() {
                changes.run_started = Some(run);
            }
            if let Some(problem) = &status.run_error {
                tracing::warn!(session = %self.record.row.session, problem, "a command could not be handed to its shell");
                ending = Some(Ending { exit_code: None, signal: None, end: status.run_start, at: Timestamp::now() });
            }
        }
        if let Some((code, cwd, end)) =
            findings.ended.filter(|_| matches!(self.phase, Phase::Starting | Phase::Running))
        {
            // The shell leaves out a directory that a mark could not carry.
            let cwd = if cwd.is_empty() { shelld_os::cwd(status.pid).map(|cwd| lossy(&cwd)) } else { Some(cwd.into()) };
            self.record.row.cwd = cwd.unwrap_or_else(|| self.record.row.cwd.clone());
            ending = Some(Ending { exit_code: Some(code), signal: None, end, at: Timestamp(status.output_at) });
        }
        if let Some(ending) = ending {
            changes.run_ended = self.end_run(&ending, Phase::Idle);
        }

        if (status.exit.is_some() || status.gone) && !self.has_exited() {
            let ending = Ending {
                exit_code: status.exit.map(|exit| exit.code),
                signal: status.exit.and_then(|exit| exit.signal),
                end: status.exit.map_or(status.logs[0].end, |exit| exit.end),
                at: status.exit.map_or_else(Timestamp::now, |exit| Timestamp(exit.at)),
            };
            changes.run_ended = self.end_run(&ending, Phase::Exited).or(changes.run_ended);
            let closed = status.closed.clone().and_then(|reason| serde_json::from_value(reason.into()).ok());
            self.record.row.end_reason = Some(closed.unwrap_or(EndReason::Exit));
        }
        if status.gone {
            self.phase = Phase::Gone;
            self.record.row.ended_at.get_or_insert_with(Timestamp::now);
        }
        changes.row = before != (self.shown(), self.phase);
        changes
    }

    /// Only while the command runs, so that its end mark is never behind the bookmark.
    fn move_bookmark(&mut self, follower: &Follower, status: &Status) -> bool {
        let latest = self.record.bookmark.as_ref().map_or(status.run_start, |bookmark| bookmark.offset);
        let Some(bookmark) = follower.bookmark_beyond(latest + BOOKMARK_BYTES).filter(|_| self.phase == Phase::Running)
        else {
            return false;
        };
        self.record.bookmark = Some(bookmark);
        true
    }

    fn end_run(&mut self, ending: &Ending, next: Phase) -> Option<Arc<Run>> {
        let run = self.running();
        (self.phase, self.record.bookmark) = (next, None);
        run.inspect(|run| {
            run.finish(ending);
            self.record.row.exit_code = ending.exit_code;
        })
    }
}
