//! The store: sessions, runs, grants and the audit, in SQLite.
//!
//! A write is either committed before its caller goes on, or left for a moment later. Both kinds keep their order.
//! A commit is an append to the `journal`, which is settled into the database in batches, and before every query.
//! Queries block. A commit leaves the runtime by itself when it has more to do than that append.

mod journal;
mod open;
mod queries;
mod writes;

use std::collections::VecDeque;
use std::path::{Path, PathBuf};
use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};
use std::time::Duration;

use rusqlite::Connection;
use shelld_protocol::{ErrorKind, RpcError, RunId, Timestamp};
use tokio::sync::Notify;

use self::journal::Journal;
pub use self::writes::Write;
use crate::sync::{blocking, lock};

/// How long a write may wait for the journal, and the pause in commits after which that is settled.
const WRITE_BEHIND: Duration = Duration::from_millis(200);
/// Beyond this a commit waits for the journal to be settled.
const MAX_JOURNAL_BYTES: u64 = 1 << 20;
/// Beyond this the journal is settled without a pause.
const RIPE_JOURNAL_BYTES: u64 = MAX_JOURNAL_BYTES / 2;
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

/// The three locks are taken in the order in which they stand.
pub struct Store {
    database: Mutex<Connection>,
    journal: Mutex<Journal>,
    /// Not yet in the journal.
    waiting: Mutex<VecDeque<Write>>,
    has_work: Notify,
    audit_bytes: u64,
    last_run: AtomicU64,
    path: PathBuf,
    is_failing: AtomicBool,
    /// It was created since this start, so it may not know every session that is still running.
    is_new: AtomicBool,
    /// A damaged database has been replaced by an empty one.
    pub replaced: Notify,
}

impl Store {
    pub fn open(path: &Path, audit_bytes: u64) -> Result<Self, StoreError> {
        let (database, is_new) = open::open(path)?;
        let number = |query: &str| database.query_row(query, [], |row| row.get(0)).map_or(0, i64::cast_unsigned);
        let journal = Journal::open(&path.with_extension("journal"), number("SELECT settled FROM journal"))?;
        let journaled_runs = journal.unsettled.iter().filter_map(Write::run_number);
        let last_run = journaled_runs.fold(number("SELECT max(id) FROM runs"), u64::max);
        Ok(Self {
            database: Mutex::new(database),
            journal: Mutex::new(journal),
            waiting: Mutex::default(),
            has_work: Notify::new(),
            audit_bytes,
            last_run: last_run.into(),
            path: path.to_owned(),
            is_failing: false.into(),
            is_new: is_new.into(),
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
        write.join(&mut waiting);
        self.has_work.notify_one();
    }

    /// Commits what is waiting, and `writes`. If that fails, `writes` are forgotten.
    pub fn commit(&self, writes: Vec<Write>) -> Result<(), StoreError> {
        if self.is_failing.load(Ordering::Relaxed) || lock(&self.journal).bytes > MAX_JOURNAL_BYTES {
            blocking(|| self.settle())?;
        }
        self.has_work.notify_one();
        Ok(self.append(&mut lock(&self.journal), writes)?)
    }

    /// Commits what is waiting. False if it has to wait longer.
    pub fn flush(&self) -> bool {
        self.commit(Vec::new()).is_ok()
    }

    /// Commits `writes` now if it can, and later if not.
    pub fn record(&self, writes: impl IntoIterator<Item = Write>) {
        writes.into_iter().for_each(|write| self.later(write));
        self.flush();
    }

    fn append(&self, journal: &mut Journal, writes: Vec<Write>) -> std::io::Result<()> {
        let mut all = Vec::from(std::mem::take(&mut *lock(&self.waiting)));
        let earlier = all.len();
        all.extend(writes);
        journal.append(&mut all).inspect_err(|_| {
            all.truncate(earlier);
            self.put_back(all);
        })
    }

    fn put_back(&self, earlier: Vec<Write>) {
        let mut waiting = lock(&self.waiting);
        let later = std::mem::replace(&mut *waiting, earlier.into());
        waiting.extend(later);
        let excess = waiting.len().saturating_sub(MAX_WAITING_WRITES);
        waiting.drain(..excess);
    }

    /// Brings the database up to date. Commits go on meanwhile.
    pub fn settle(&self) -> Result<(), StoreError> {
        let mut database = lock(&self.database);
        let (number, journaled, unjournaled) = {
            let mut journal = lock(&self.journal);
            // On a full disk the database may still have room where the journal has none.
            let refused =
                self.append(&mut journal, Vec::new()).err().map(|_| std::mem::take(&mut *lock(&self.waiting)));
            (journal.number, std::mem::take(&mut journal.unsettled), Vec::from(refused.unwrap_or_default()))
        };
        let apply = |database: &mut Connection| -> Result<(), StoreError> {
            let transaction = database.transaction()?;
            journaled.iter().chain(&unjournaled).try_for_each(|write| write.apply(&transaction, self.audit_bytes))?;
            transaction.prepare_cached("UPDATE journal SET settled = ?")?.execute([number.cast_signed()])?;
            Ok(transaction.commit()?)
        };
        let outcome = match journaled.is_empty() && unjournaled.is_empty() {
            true => Ok(()),
            // A write-ahead log that cannot grow is used again from its start after a checkpoint.
            false => self.despite_damage(&mut database, apply).or_else(|_| {
                database.execute_batch("PRAGMA wal_checkpoint")?;
                apply(&mut database)
            }),
        };

        let was_failing = self.is_failing.swap(outcome.is_err(), Ordering::Relaxed);
        let mut journal = lock(&self.journal);
        if let Err(error) = &outcome {
            if !was_failing {
                tracing::warn!(%error, "cannot write to the database");
            }
            journaled.into_iter().rev().for_each(|write| journal.unsettled.push_front(write));
            self.put_back(unjournaled);
        } else if journal.number == number && journal.bytes > 0 {
            journal.cut_to(0)?;
        }
        outcome
    }

    /// Settling takes a processor for milliseconds, which calls would feel, so it waits for a pause in them.
    pub async fn write_behind(&self) {
        loop {
            self.has_work.notified().await;
            loop {
                let before = lock(&self.journal).number;
                tokio::time::sleep(WRITE_BEHIND).await;
                let mut journal = lock(&self.journal);
                let is_busy = journal.number > before && journal.bytes < RIPE_JOURNAL_BYTES;
                if !is_busy || self.append(&mut journal, Vec::new()).is_err() {
                    break;
                }
            }
            let _ = blocking(|| self.settle());
        }
    }

    /// Leaves everything in the one database file.
    pub fn close(&self) {
        let _ = self.query(|database| Ok(database.execute_batch("PRAGMA wal_checkpoint(TRUNCATE)")?));
    }

    /// Reading works even when writing does not.
    fn query<T>(&self, query: impl Fn(&Connection) -> Result<T, StoreError>) -> Result<T, StoreError> {
        let _ = self.settle();
        self.despite_damage(&mut lock(&self.database), |database| query(database))
    }
}

/// The number that orders a run, and that its marks carry.
pub fn run_number(run: &RunId) -> Option<u64> {
    u64::from_str_radix(&run.0, 16).ok().filter(|number| i64::try_from(*number).is_ok())
}
