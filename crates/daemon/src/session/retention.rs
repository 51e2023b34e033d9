//! Purging ended sessions, oldest first: when they are too old, and when all logs together take too much room.

use std::fs::{self, DirEntry};
use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::time::{Duration, Instant};

use shelld_protocol::{SessionId, Timestamp};
use tokio::time::{sleep, timeout};

use super::handle::Session;
use super::table::Table;
use crate::services::Services;
use crate::store::{StoreError, Write};
use crate::util::sync::blocking;

/// Each sweep waits this long first, so that a burst of one-shots causes only one.
const SWEEP_DELAY: Duration = Duration::from_millis(200);
/// A younger folder may be that of a keeper that is about to be used.
const MIN_ORPHAN_AGE: Duration = Duration::from_secs(600);
/// A session is purged only once its changes are in the history, which is looked at again after this long.
const RECORDING_DELAY: Duration = Duration::from_secs(1);
const TRIM_RUNS_INTERVAL: Duration = Duration::from_secs(600);

/// Runs for the daemon's life, and sleeps until a session ends or the oldest one expires.
pub async fn enforce(table: Arc<Table>) {
    sleep(SWEEP_DELAY).await;
    blocking(|| remove_orphaned_folders(&table));
    let mut last_trim: Option<Instant> = None;
    loop {
        if last_trim.is_none_or(|at| at.elapsed() >= TRIM_RUNS_INTERVAL) {
            last_trim = Some(Instant::now());
            trim_runs(&table.services);
        }
        if let Ok(Some(until_next_expiry)) = blocking(|| purge_overdue(&table)) {
            let _ = timeout(until_next_expiry, table.session_ended.notified()).await;
        } else {
            table.session_ended.notified().await;
        }
        sleep(SWEEP_DELAY).await;
    }
}

/// A run that changed files stays in the history for as long as it may be undone.
fn trim_runs(Services { config, store, .. }: &Services) {
    let keep_ms = config.keep_ended().as_millis() as u64;
    let now = Timestamp::now().0;
    store.enqueue(Write::TrimRuns(now.saturating_sub(keep_ms)));
    store.enqueue(Write::TrimChangedRuns(now.saturating_sub(keep_ms.max(config.undo.keep_ms()))));
}

/// Removes old folders that the database does not know: those of keepers that were killed unused, and of sessions
/// that went with a damaged database.
fn remove_orphaned_folders(table: &Table) {
    let min_age = table.services.config.keep_ended().max(MIN_ORPHAN_AGE);
    let Ok(folders) = fs::read_dir(table.services.paths.sessions()) else { return };
    for folder in folders.flatten() {
        let Ok(id) = folder.file_name().into_string() else { continue };
        if age_of(&folder).is_some_and(|age| age > min_age) && is_unknown(table, &id) {
            let _ = fs::remove_dir_all(folder.path());
        }
    }
}

fn age_of(folder: &DirEntry) -> Option<Duration> {
    folder.metadata().ok()?.modified().ok()?.elapsed().ok()
}

fn is_unknown(table: &Table, id: &str) -> bool {
    matches!(table.services.store.session_by_id(id), Ok(None)) && table.live().iter().all(|session| session.id.0 != id)
}

/// Gives the time until the next session expires.
fn purge_overdue(table: &Table) -> Result<Option<Duration>, StoreError> {
    let config = &table.services.config;
    let store = &table.services.store;
    let mut skipped = 0;
    let mut previous = None;
    while let Some(ended) = store.oldest_ended_session(skipped)? {
        if previous.replace(ended.id.clone()).is_some_and(|id| id == ended.id) {
            // Its row is too damaged even to be deleted.
            skipped += 1;
            continue;
        }
        let age = Duration::from_millis(Timestamp::now().0.saturating_sub(ended.ended_at.0));
        let all_logs_fit = bytes_of_all_logs(table) <= config.total_log_bytes();
        if all_logs_fit && age <= config.keep_ended() {
            return Ok(Some(config.keep_ended() - age));
        }
        let session = load(table, &ended.id)?;
        if session.as_ref().is_some_and(|session| session.keeper().is_some()) {
            // It is still being retired, and that will start another sweep.
            break;
        }
        if session.as_ref().is_some_and(|session| session.is_being_recorded()) {
            return Ok(Some(RECORDING_DELAY));
        }
        store.enqueue(Write::DetachChangedRuns(ended.id.clone()));
        match session {
            Some(session) => table.purge(&session),
            None => {
                table.delete_stored(&ended.id);
                table.subtract_ended_bytes(ended.disk_bytes);
            }
        }
        store.apply_journal()?;
    }
    Ok(None)
}

/// The ended sessions are counted first, so that one which ends meanwhile is never counted twice.
fn bytes_of_all_logs(table: &Table) -> u64 {
    let ended_bytes = table.ended_bytes.load(Ordering::Relaxed);
    let live_bytes = table.live().iter().map(|session| session.state().record.disk_bytes()).sum();
    ended_bytes.saturating_add(live_bytes)
}

/// Gives `None` if the session's row cannot be read.
fn load(table: &Table, id: &SessionId) -> Result<Option<Arc<Session>>, StoreError> {
    match table.services.store.session_by_id(&id.0)? {
        Some(record) if record.row.session == *id => table.load(record),
        _ => Ok(None),
    }
}
