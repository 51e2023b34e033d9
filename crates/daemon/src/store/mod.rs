//! The store: sessions, runs, grants and the audit, in SQLite.
//!
//! A [`Write`] is either committed before its caller goes on, or queued for a moment later. Both kinds keep their
//! order. A commit is an append to the `journal`, which is applied to the `database` in batches and before every query.
//! Queries block. A commit leaves the runtime by itself when it has more to do than that append.

mod database;
mod error;
mod filter;
mod journal;
mod open;
mod queries;
mod records;
mod search;
mod writes;

pub use self::database::Store;
pub use self::error::StoreError;
pub use self::filter::{Filter, Filtered, TextFilter};
pub use self::records::{
    ConfinementRecord, HeldLines, LOG_FORMAT, LinesByTypist, RunRecord, SessionRecord, run_id, run_number,
};
pub use self::search::Page;
pub use self::writes::Write;
