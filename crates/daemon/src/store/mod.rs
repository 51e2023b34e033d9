//! The database: sessions, runs, grants and the audit, in SQLite.
//!
//! A write is either committed before its caller goes on, or left for a moment later. Both kinds keep their order,
//! and every query first commits what is waiting. All but [`Store::later`] block.

mod open;
mod queries;
mod writes;

use std::collections::VecDeque;
use std::path::Path;
use std::sync::Mutex;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::Duration;

use rusqlite::Connection;
use shelld_protocol::{ErrorKind, RpcError, RunId, Timestamp};
use tokio::sync::Notify;

pub use self::writes::Write;
use crate::sync::{blocking, lock};

/// How long a write may wait for a commit to join.
const WRITE_BEHIND: Duration = Duration::from_millis(5);
/// Writes held while the disk is full. Beyond this the oldest are dropped; keepers still know how their runs ended.
const MAX_WAITING_WRITES: usize = 4096;

#[derive(Debug, thiserror::Error)]
pub enum StoreError {
    #[error(transparent)]
    Database(#[from] rusqlite::Error),
    #[error(transparent)]
    Document(#[from] serde_json::Error),
    #[error(transparent)]
    File(#[from] std::io::Error),
    #[error("it has format {0}, which only a later release of shelld can open; upgrade shelld")]
    TooNew(u32),
}

impl From<StoreError> for RpcError {
    fn from(error: StoreError) -> Self {
        ErrorKind::Storage.because(format!("the database cannot be used ({error}); free some disk space and try again"))
    }
}

pub struct Store {
    database: Mutex<Connection>,
    waiting: Mutex<VecDeque<Write>>,
    has_waiting: Notify,
    audit_bytes: u64,
    last_run: AtomicU64,
    /// It was created at this start, so it may not know every session that is still running.
    pub is_new: bool,
}

impl Store {
    pub fn open(path: &Path, audit_bytes: u64) -> Result<Self, StoreError> {
        let (database, is_new) = open::open(path)?;
        let last_run: i64 = database.query_row("SELECT coalesce(max(id), 0) FROM runs", [], |row| row.get(0))?;
        let (database, last_run) = (Mutex::new(database), AtomicU64::new(last_run.cast_unsigned()));
        Ok(Self { database, waiting: Mutex::default(), has_waiting: Notify::new(), audit_bytes, last_run, is_new })
    }

    /// Ids grow with the clock, so they stay unique even if the database is replaced.
    pub fn new_run_id(&self) -> RunId {
        self.last_run.fetch_max(Timestamp::now().0, Ordering::Relaxed);
        RunId(format!("{:x}", self.last_run.fetch_add(1, Ordering::Relaxed) + 1))
    }

    /// Keeps new ids above one that the database may not have seen.
    pub fn reserve_run_number(&self, number: u64) {
        self.last_run.fetch_max(number, Ordering::Relaxed);
    }

    pub fn later(&self, write: Write) {
        let mut waiting = lock(&self.waiting);
        if waiting.len() >= MAX_WAITING_WRITES {
            waiting.pop_front();
        }
        waiting.push_back(write);
        self.has_waiting.notify_one();
    }

    /// Commits what is waiting, and `writes`. If that fails, `writes` are forgotten.
    pub fn commit(&self, writes: &[Write]) -> Result<(), StoreError> {
        let mut database = lock(&self.database);
        let earlier = std::mem::take(&mut *lock(&self.waiting));
        if earlier.is_empty() && writes.is_empty() {
            return Ok(());
        }
        let mut attempt = || -> Result<(), StoreError> {
            let transaction = database.transaction()?;
            earlier.iter().chain(writes).try_for_each(|write| write.apply(&transaction, self.audit_bytes))?;
            Ok(transaction.commit()?)
        };
        attempt().inspect_err(|error| {
            tracing::warn!(%error, "cannot write to the database");
            let mut waiting = lock(&self.waiting);
            let later = std::mem::replace(&mut *waiting, earlier);
            waiting.extend(later);
            let excess = waiting.len().saturating_sub(MAX_WAITING_WRITES);
            waiting.drain(..excess);
        })
    }

    /// Commits what is waiting. False if it has to wait longer.
    pub fn flush(&self) -> bool {
        self.commit(&[]).is_ok()
    }

    pub async fn write_behind(&self) {
        loop {
            self.has_waiting.notified().await;
            tokio::time::sleep(WRITE_BEHIND).await;
            if !lock(&self.waiting).is_empty() {
                blocking(|| self.flush());
            }
        }
    }

    /// Leaves everything in the one database file.
    pub fn close(&self) {
        let _ = self.query(|database| Ok(database.execute_batch("PRAGMA wal_checkpoint(TRUNCATE)")?));
    }

    fn query<T>(&self, query: impl FnOnce(&Connection) -> Result<T, StoreError>) -> Result<T, StoreError> {
        self.flush();
        query(&lock(&self.database))
    }
}

/// The number that orders a run, and that its marks carry.
pub fn run_number(run: &RunId) -> Option<u64> {
    u64::from_str_radix(&run.0, 16).ok().filter(|number| i64::try_from(*number).is_ok())
}
