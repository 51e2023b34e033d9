//! Purging ended sessions, oldest first: when they are too old, and when all logs together take too much room.

use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::time::{Duration, Instant};

use shelld_protocol::{Change, Event, Timestamp};

use super::{Session, Table};
use crate::approval::{Approved, Stop};
use crate::store::{StoreError, Write};
use crate::sync::{blocking, lock};
use crate::workspace::Workspace;

/// So that a `close` that purges may be repeated too.
const REMEMBERED_DELETIONS: usize = 128;

/// A burst of one-shots is looked at once.
const PAUSE: Duration = Duration::from_millis(200);
/// A younger folder may be that of a keeper that is about to be used.
const MIN_STRAY_AGE: Duration = Duration::from_secs(600);
const TRIM_RUNS_INTERVAL: Duration = Duration::from_secs(600);

impl Table {
    /// Sleeps until a session ends or the oldest one expires.
    pub(super) async fn enforce_retention(self: Arc<Self>) {
        let mut trimmed: Option<Instant> = None;
        tokio::time::sleep(PAUSE).await;
        blocking(|| self.sweep_strays());
        loop {
            if trimmed.is_none_or(|at| at.elapsed() >= TRIM_RUNS_INTERVAL) {
                trimmed = Some(Instant::now());
                let expired = Timestamp::now().0.saturating_sub(self.services.config.keep_ended().as_millis() as u64);
                self.services.store.later(Write::TrimRuns(expired));
            }
            match blocking(|| self.purge_overdue()) {
                Ok(Some(next)) => drop(tokio::time::timeout(next, self.changed.notified()).await),
                Ok(None) | Err(_) => self.changed.notified().await,
            }
            tokio::time::sleep(PAUSE).await;
        }
    }

    /// Removes old folders that the database does not know: those of keepers that were killed unused, and of
    /// sessions that went with a damaged database.
    fn sweep_strays(&self) {
        let keep = self.services.config.keep_ended().max(MIN_STRAY_AGE);
        for folder in std::fs::read_dir(self.services.paths.sessions()).into_iter().flatten().flatten() {
            let age = folder.metadata().and_then(|metadata| metadata.modified()).ok().and_then(|at| at.elapsed().ok());
            let is_unknown = |id: &str| {
                matches!(self.services.store.session_by_id(id), Ok(None))
                    && self.live().iter().all(|session| session.id.0 != id)
            };
            if age.is_some_and(|age| age > keep) && folder.file_name().to_str().is_some_and(is_unknown) {
                let _ = std::fs::remove_dir_all(folder.path());
            }
        }
    }

    /// Gives the time until the next session expires.
    fn purge_overdue(&self) -> Result<Option<Duration>, StoreError> {
        let (config, store) = (&self.services.config, &self.services.store);
        let live: u64 = self.live().iter().map(|session| session.state.borrow().record.disk_bytes()).sum();
        while let Some((id, ended_at)) = store.oldest_ended_session()? {
            let age = Duration::from_millis(Timestamp::now().0.saturating_sub(ended_at.0));
            let fits = live + self.ended_bytes.load(Ordering::Relaxed) <= u64::from(config.total_log_mib) << 20;
            if let Some(remaining) = config.keep_ended().checked_sub(age).filter(|_| fits) {
                return Ok(Some(remaining));
            }
            let session = store.session_by_id(&id.0)?.map(|record| self.recall(record)).transpose()?.flatten();
            // One that is still being retired will call again.
            let Some(session) = session.filter(|session| session.link().is_none()) else { break };
            self.purge(&session);
            store.settle()?;
        }
        Ok(None)
    }

    /// Deletes an ended session's output and history.
    pub fn delete(&self, _: &Approved<Stop>, session: &Session) {
        self.purge(session);
        let deleted = &mut lock(&self.entries).deleted;
        deleted.truncate(REMEMBERED_DELETIONS);
        [Some(&session.id.0), session.name.as_ref()]
            .into_iter()
            .flatten()
            .for_each(|key| deleted.push_front((session.workspace.clone(), key.clone())));
    }

    pub fn was_deleted(&self, workspace: &Workspace, key: &str) -> bool {
        lock(&self.entries).deleted.iter().any(|(own, known)| workspace.owns(own) && known == key)
    }

    pub(super) fn purge(&self, session: &Session) {
        let mut was_purged = true;
        session.state.send_modify(|state| was_purged = std::mem::replace(&mut state.purged, true));
        lock(&self.entries).recent.retain(|other| other.id != session.id);
        self.services.store.later(Write::Purge(session.id.clone()));
        let _ = std::fs::remove_dir_all(self.services.paths.session(&session.id));
        if !was_purged && session.is_gone() {
            let freed = session.state.borrow().record.disk_bytes();
            let _ = self
                .ended_bytes
                .fetch_update(Ordering::Relaxed, Ordering::Relaxed, |bytes| Some(bytes.saturating_sub(freed)));
            self.services
                .events
                .publish(&session.workspace, || Event::Session(Change { row: session.row(), gone: true }));
        }
    }
}
