//! The database: sessions, runs, grants and the audit, in SQLite.
//!
//! A write is either committed before its caller goes on, or left for a moment later. Both kinds keep their order,
//! and every query first commits what is waiting. Queries block. A commit only hands a few pages to the
//! kernel, and leaves the runtime by itself when it has more to do.

mod open;
mod queries;
mod writes;

use std::collections::VecDeque;
use std::path::{Path, PathBuf};
use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, AtomicU64, AtomicUsize, Ordering};
use std::time::Duration;

use rusqlite::Connection;
use shelld_protocol::{ErrorKind, RpcError, RunId, Timestamp};
use tokio::sync::Notify;

pub use self::writes::Write;
use crate::sync::{blocking, blocking_if, lock};

/// How long a write may wait for a commit to join.
const WRITE_BEHIND: Duration = Duration::from_millis(5);
/// Writes held while the disk is full. Beyond this the oldest are dropped; keepers still know how their runs ended.
const MAX_WAITING_WRITES: usize = 4096;
/// A checkpoint waits for the disk, so it is rare, and is done by hand in order to be done off the runtime.
const CHECKPOINT_PAGES: usize = 4000;
const LIGHT_COMMIT_PAGES: usize = 32;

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
    path: PathBuf,
    /// Roughly how many pages the write-ahead log has gained since its last checkpoint.
    logged_pages: AtomicUsize,
    is_failing: AtomicBool,
    /// It was created since this start, so it may not know every session that is still running.
    is_new: AtomicBool,
    /// A damaged database has been replaced by an empty one.
    pub replaced: Notify,
}

impl Store {
    pub fn open(path: &Path, audit_bytes: u64) -> Result<Self, StoreError> {
        let (database, is_new) = open::open(path)?;
        let last_run: i64 = database.query_row("SELECT max(id) FROM runs", [], |row| row.get(0)).unwrap_or(0);
        let logged_pages = path.with_extension("db-wal").metadata().map_or(0, |log| log.len() as usize / 4096);
        let (database, last_run) = (Mutex::new(database), AtomicU64::new(last_run.cast_unsigned()));
        Ok(Self {
            database,
            waiting: Mutex::default(),
            has_waiting: Notify::new(),
            audit_bytes,
            last_run,
            path: path.to_owned(),
            is_new: is_new.into(),
            is_failing: false.into(),
            logged_pages: logged_pages.into(),
            replaced: Notify::new(),
        })
    }

    pub fn is_new(&self) -> bool {
        self.is_new.load(Ordering::Relaxed)
    }

    /// Damage may lie anywhere in the file, and shows only when that page is used. The work is then done again on
    /// a new database.
    fn despite_damage<T>(
        &self,
        database: &mut Connection,
        mut work: impl FnMut(&mut Connection) -> Result<T, StoreError>,
    ) -> Result<T, StoreError> {
        match work(database) {
            Err(error) if open::is_damage(&error) => {
                open::replace(database, &self.path, &error)?;
                self.is_new.store(true, Ordering::Relaxed);
                self.replaced.notify_one();
                work(database)
            }
            outcome => outcome,
        }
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
        let pages: usize = lock(&self.waiting).iter().chain(writes).map(Write::pages).sum();
        let is_due = self.logged_pages.fetch_add(pages, Ordering::Relaxed) >= CHECKPOINT_PAGES;
        blocking_if(is_due || pages > LIGHT_COMMIT_PAGES || self.database.try_lock().is_err(), || {
            if is_due {
                self.checkpoint();
            }
            // On a full disk the log cannot grow, but after a checkpoint it is used again from its start.
            self.try_commit(writes).or_else(|_| {
                blocking(|| {
                    self.checkpoint();
                    self.try_commit(writes)
                })
            })
        })
    }

    fn checkpoint(&self) {
        self.logged_pages.store(0, Ordering::Relaxed);
        let _ = lock(&self.database).execute_batch("PRAGMA wal_checkpoint");
    }

    fn try_commit(&self, writes: &[Write]) -> Result<(), StoreError> {
        let mut database = lock(&self.database);
        let earlier = std::mem::take(&mut *lock(&self.waiting));
        if earlier.is_empty() && writes.is_empty() {
            return Ok(());
        }
        let attempt = |database: &mut Connection| -> Result<(), StoreError> {
            let transaction = database.transaction()?;
            earlier.iter().chain(writes).try_for_each(|write| write.apply(&transaction, self.audit_bytes))?;
            Ok(transaction.commit()?)
        };
        let outcome = self.despite_damage(&mut database, attempt);
        let was_failing = self.is_failing.swap(outcome.is_err(), Ordering::Relaxed);
        outcome.inspect_err(|error| {
            if !was_failing {
                tracing::warn!(%error, "cannot write to the database");
            }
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
                self.flush();
            }
        }
    }

    /// Leaves everything in the one database file.
    pub fn close(&self) {
        let _ = self.query(|database| Ok(database.execute_batch("PRAGMA wal_checkpoint(TRUNCATE)")?));
    }

    fn query<T>(&self, query: impl Fn(&Connection) -> Result<T, StoreError>) -> Result<T, StoreError> {
        self.flush();
        self.despite_damage(&mut lock(&self.database), |database| query(database))
    }
}

/// The number that orders a run, and that its marks carry.
pub fn run_number(run: &RunId) -> Option<u64> {
    u64::from_str_radix(&run.0, 16).ok().filter(|number| i64::try_from(*number).is_ok())
}
