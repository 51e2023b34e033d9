//! Taking over sessions from an earlier daemon.
//!
//! A keeper knows its session and its current run, and the log holds that run's end mark if there is one. So the
//! database is needed only for what they cannot know: default cursors, and earlier runs.

use std::fs;
use std::sync::Arc;
use std::time::Duration;

use shelld_keeper::LAST_WORDS;
use shelld_keeper::channel::{Greeting, Notice, Status};
use shelld_protocol::{EndReason, RunRow, RunStatus, SessionId};
use shelld_terminal::Follower;
use tokio::time::timeout;

use super::link::Contact;
use super::record::RunMemo;
use super::typing::Typing;
use super::{Phase, Run, Session, SessionRecord, Table};
use crate::store::{Write, run_number};
use crate::sync::{blocking, lock};

/// How much of an idle shell's log is scanned again, to learn the terminal's modes.
const IDLE_REPLAY_BYTES: u64 = 64 << 10;
const STATUS_PATIENCE: Duration = Duration::from_secs(2);

impl Table {
    pub(super) async fn adopt_all(self: &Arc<Self>) {
        let store = &self.services.store;
        let stored = store.unended_sessions().unwrap_or_default();
        let mut found: Vec<(SessionId, Option<SessionRecord>)> =
            stored.into_iter().map(|record| (record.row.session.clone(), Some(record))).collect();
        // Damage in the runs would otherwise show only after the choice below.
        let _ = store.open_runs();
        if store.is_new() {
            found.clear();
            let folders = fs::read_dir(self.services.paths.sessions()).into_iter().flatten().flatten();
            found.extend(folders.filter_map(|folder| Some((SessionId(folder.file_name().into_string().ok()?), None))));
        }
        let adoptions: Vec<_> =
            found.into_iter().map(|(id, record)| tokio::spawn(self.clone().adopt(id, record))).collect();
        let mut adopted: Vec<_> =
            futures_util::future::join_all(adoptions).await.into_iter().flatten().flatten().collect();
        adopted.sort_by_key(|(session, _)| session.state.borrow().record.row.created_at);
        for (session, contact) in adopted {
            match contact {
                Some(contact) => drop(self.enter(&session, contact, None)),
                None => self.retire(&session).await,
            }
        }

        // What is still open and belongs to no keeper will never start, or never be heard of again.
        let running: Vec<_> =
            self.live().iter().filter_map(|session| session.latest_run()).map(|run| run.id.clone()).collect();
        for row in store.open_runs().unwrap_or_default().into_iter().filter(|row| !running.contains(&row.run)) {
            let status = if row.start.is_some() { RunStatus::Ended } else { RunStatus::Expired };
            store.later(Write::Run(Box::new(RunRow { status, ..row })));
        }
    }

    /// The next daemon adopts only what the database knows.
    pub(super) async fn refill_new_databases(self: Arc<Self>) {
        loop {
            self.services.store.replaced.notified().await;
            for session in self.live() {
                session.save();
                session.latest_run().inspect(|run| self.services.store.later(Write::Run(Box::new(run.row().clone()))));
            }
        }
    }

    async fn adopt(
        self: Arc<Self>,
        id: SessionId,
        stored: Option<SessionRecord>,
    ) -> Option<(Arc<Session>, Option<Contact>)> {
        let folder = self.services.paths.session(&id);
        let mut contact = Contact::connect(&folder).await.ok();
        let greeting = contact.as_ref().map(|contact| contact.greeting.clone()).or_else(|| last_words(&folder));
        let record = stored.or_else(|| serde_json::from_str(&greeting.as_ref()?.session_memo).ok())?;
        if greeting.as_ref().is_some_and(|greeting| greeting.status.pid == 0) {
            // The last daemon died before it started the program.
            self.services.store.later(Write::Purge(id));
            return None;
        }

        let memo: Option<RunMemo> =
            greeting.as_ref().and_then(|greeting| serde_json::from_str(&greeting.run_memo).ok());
        let session =
            blocking(|| self.restore(record, memo.as_ref(), greeting.as_ref().map(|greeting| &greeting.status)));
        match &mut contact {
            Some(contact) => session.catch_up(contact).await,
            None => blocking(|| session.conclude_alone()),
        }
        session.save();
        if let Some(run) = session.state.borrow().running() {
            session.interrupt_at(&run, memo.and_then(|memo| memo.kill_at));
        }
        tracing::info!(session = %id, state = session.state.borrow().shown().as_str(), "adopted");
        Some((session, contact))
    }

    /// The session as it was when its latest run began or ended, with its log to be scanned from there, or
    /// from its bookmark.
    fn restore(&self, mut record: SessionRecord, memo: Option<&RunMemo>, status: Option<&Status>) -> Arc<Session> {
        let store = &self.services.store;
        let id = if status.is_some() { memo.map(|memo| &memo.row.run) } else { record.row.run.as_ref() };
        let row = id.and_then(|id| store.run(id).ok().flatten()).or_else(|| memo.map(|memo| memo.row.clone()));
        row.iter().filter_map(|row| run_number(&row.run)).for_each(|number| store.reserve_run_number(number));

        let end = status.map_or(record.logs[0].end, |status| status.logs[0].end);
        let (phase, scan_from) = match &row {
            _ if record.row.end_reason.is_some() => (Phase::Exited, end.saturating_sub(IDLE_REPLAY_BYTES)),
            Some(row) if row.status == RunStatus::Running => (
                Phase::Running,
                status.map(|status| status.run_start).or(row.start.map(|start| start.0)).unwrap_or(end),
            ),
            Some(_) => (Phase::Idle, end.saturating_sub(IDLE_REPLAY_BYTES)),
            None => (Phase::Starting, 0),
        };
        let first = status.map_or(0, |status| status.logs[0].first);
        let scan_from = scan_from.max(first);
        record.bookmark.take_if(|bookmark| phase != Phase::Running || !(scan_from..=end).contains(&bookmark.offset));
        let follower = record.bookmark.as_ref().map(Follower::resume);
        let scan_from = record.bookmark.as_ref().map_or(scan_from, |bookmark| bookmark.offset);
        (record.logs[0].first, record.logs[0].end) = (first, scan_from);
        if let Some(row) = &row {
            store.later(Write::Run(Box::new(row.clone())));
        }
        let typing =
            Typing::recall(record.held.clone(), row.as_ref().filter(|_| phase == Phase::Running).map(|row| &row.run));
        let session = Session::new(self.services.clone(), record, phase, row.map(Run::recall));
        *lock(&session.typing) = typing;
        *lock(&session.follower) = follower;
        session
    }
}

impl Session {
    /// Reads up to the keeper's first status. Queries in the log are old, and are not answered.
    async fn catch_up(&self, contact: &mut Contact) {
        let mut status = contact.greeting.status.clone();
        while let Ok(Ok(frame)) = timeout(STATUS_PATIENCE, contact.notices.next()).await {
            match frame.message {
                Some(Notice::Spill { stream: stream @ 0..2, start }) => {
                    self.logs[stream].set_spill(Some((start, frame.payload.into())))
                }
                Some(Notice::Status(latest)) => {
                    status = latest;
                    break;
                }
                _ => {}
            }
        }
        self.absorb(&status, false);
        // A shell that has been printing for long may have had its first mark trimmed away.
        self.state.send_modify(|state| {
            if state.phase == Phase::Starting && status.logs[0].first > 0 {
                state.phase = Phase::Idle;
            }
        });
    }

    /// Ends a session whose keeper cannot be reached: as its last words say or, without any, as lost.
    pub(super) fn conclude_alone(&self) {
        let status =
            last_words(&self.services.paths.session(&self.id)).map(|greeting| greeting.status).unwrap_or_else(|| {
                let known = self.state.borrow().record.clone();
                let mut logs = self.logs.each_ref().map(|log| log.disk.survey());
                // Cursors that were given out stay valid, even if the bytes before them never reached the disk.
                for (found, known) in logs.iter_mut().zip(known.logs).filter(|(found, known)| found.end < known.end) {
                    *found = if known.spilled {
                        known
                    } else {
                        shelld_keeper::channel::Extent { first: known.end, ..known }
                    };
                }
                Status {
                    pid: known.row.pid,
                    logs,
                    closed: Some(EndReason::Lost.as_str().into()),
                    gone: true,
                    output_at: shelld_protocol::Timestamp::now().0,
                    ..Status::default()
                }
            });
        self.absorb(&status, false);
    }
}

fn last_words(folder: &std::path::Path) -> Option<Greeting> {
    serde_json::from_slice(&fs::read(folder.join(LAST_WORDS)).ok()?).ok()
}
