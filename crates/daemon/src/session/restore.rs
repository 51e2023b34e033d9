//! Rebuilding one session of an earlier daemon.
//!
//! A keeper knows its session and its current run, and the log holds that run's end mark if there is one. So the
//! database is needed only for what they cannot know: default cursors, and earlier runs.

use std::sync::Arc;
use std::time::Instant;

use shelld_keeper::channel::Status;
use shelld_protocol::{RunRow, RunStatus, SessionId, Timestamp};
use shelld_terminal::Follower;

use super::handle::Session;
use super::interrupt::interrupt_at;
use super::keeper::KeeperConnection;
use super::monitor;
use super::output::STDOUT;
use super::state::{Event, Phase, SessionState};
use super::table::Table;
use super::walls::events::rejoin_cell;
use crate::services::Services;
use crate::store::{RunRecord, SessionRecord, Store, Write, run_number};
use crate::util::sync::{blocking, lock};

/// How much of an idle shell's log is scanned again, to learn the terminal's modes.
const IDLE_RESCAN_BYTES: u64 = 64 << 10;

/// A session that may still have a keeper.
pub struct Candidate {
    pub id: SessionId,
    /// Absent if the database was lost, or the row cannot be read.
    pub stored: Option<SessionRecord>,
}

pub struct Adopted {
    pub session: Arc<Session>,
    /// Absent if the session has ended.
    pub keeper: Option<KeeperConnection>,
    /// When the `kill_after_ms` of its latest run runs out.
    pub kill_at: Option<Timestamp>,
}

impl Adopted {
    /// Puts the session in the table.
    pub async fn enter(self, table: &Arc<Table>) {
        let Some(keeper) = self.keeper else { return table.retire(&self.session).await };
        table.insert(&self.session, keeper);
        rejoin_cell(table, &self.session);
        if let Some(kill_at) = self.kill_at
            && let Some(run) = self.session.latest_run().filter(|run| run.is_running())
        {
            interrupt_at(&self.session, &run, kill_at);
        }
    }
}

/// Gives `None`, and forgets the session, if nothing is known of it or its program was never started.
pub async fn adopt(
    services: Arc<Services>,
    candidate: Candidate,
    mut keeper: Option<KeeperConnection>,
) -> Option<Adopted> {
    let greeting = match &keeper {
        Some(keeper) => Some(keeper.greeting.clone()),
        None => monitor::read_final_state(&services.paths.session(&candidate.id)),
    };
    let status = greeting.as_ref().map(|greeting| &greeting.status);
    let record = candidate.stored.or_else(|| serde_json::from_str(&greeting.as_ref()?.session_metadata).ok());
    let Some(record) = record.filter(|_| status.is_none_or(|status| status.pid != 0)) else {
        services.store.enqueue(Write::Purge(candidate.id));
        return None;
    };

    let kept_run: Option<RunRecord> =
        greeting.as_ref().and_then(|greeting| serde_json::from_str(&greeting.run_metadata).ok());
    let session = blocking(|| {
        let latest_run = match status {
            Some(_) => kept_run.as_ref().map(|kept| stored_or_kept(&services.store, kept)),
            None => record.row.run.as_ref().and_then(|id| services.store.run(id).unwrap_or(None)),
        };
        restore(&services, record, latest_run, status)
    });
    match &mut keeper {
        Some(keeper) => monitor::catch_up(&session, keeper).await,
        None => blocking(|| monitor::end_without_keeper(&session)),
    }
    session.apply(Event::Adopted);

    tracing::info!(session = %session.id, state = session.state().public_state().as_str(), "adopted");
    Some(Adopted { session, keeper, kill_at: kept_run.and_then(|kept| kept.kill_at) })
}

/// Ends the row of a run that will never start, or will never be heard of again.
pub fn close_orphaned_run(store: &Store, mut row: RunRow) {
    if row.status == RunStatus::AwaitingApproval {
        row.reason = Some("the daemon restarted before anybody answered".into());
    }
    row.status = if row.start.is_some() { RunStatus::Ended } else { RunStatus::Expired };
    store.enqueue(Write::run(&row));
}

pub fn phase_of(record: &SessionRecord, latest_run: Option<&RunRow>) -> Phase {
    match latest_run {
        _ if record.row.end_reason.is_some() => Phase::Exited,
        Some(row) if row.status == RunStatus::Running => Phase::Running,
        Some(_) => Phase::Idle,
        None => Phase::Starting,
    }
}

/// The database's row is the newer one, if there is one.
fn stored_or_kept(store: &Store, kept: &RunRecord) -> RunRow {
    match store.run(&kept.row.run) {
        Ok(Some(row)) => row,
        _ => kept.row.clone(),
    }
}

/// Rebuilds the session as it was when its latest run began or ended. Its log is to be scanned from there, or from
/// its bookmark.
fn restore(
    services: &Arc<Services>,
    mut record: SessionRecord,
    latest_run: Option<RunRow>,
    status: Option<&Status>,
) -> Arc<Session> {
    if let Some(row) = &latest_run {
        services.store.reserve_run_number(run_number(&row.run).unwrap_or(0));
        services.store.enqueue(Write::run(row));
    }
    let phase = phase_of(&record, latest_run.as_ref());

    let first = status.map_or(0, |status| status.logs[STDOUT].first);
    let end = status.map_or(record.logs[STDOUT].end, |status| status.logs[STDOUT].end);
    let run_start = match status {
        Some(status) => Some(status.run_start),
        None => latest_run.as_ref().and_then(|row| row.start).map(|cursor| cursor.0),
    };
    let wanted_start = match phase {
        Phase::Starting => 0,
        Phase::Running => run_start.unwrap_or(end),
        _ => end.saturating_sub(IDLE_RESCAN_BYTES),
    };
    let mut scan_from = wanted_start.max(first);

    let mut follower = None;
    match &record.bookmark {
        Some(bookmark) if phase == Phase::Running && (scan_from..=end).contains(&bookmark.offset) => {
            scan_from = bookmark.offset;
            follower = Some(Follower::resume(bookmark));
        }
        _ => record.bookmark = None,
    }
    record.logs[STDOUT].first = first;
    record.logs[STDOUT].end = scan_from;

    let session = Session::new(services.clone(), SessionState::restore(record, phase, latest_run, Instant::now()));
    *lock(&session.follower) = follower;
    session
}
