//! What is read from the database, apart from the pages of `search`.

use std::path::Path;

use rusqlite::{OptionalExtension, Params, Row, params};
use serde::de::DeserializeOwned;
use shelld_protocol::{GrantRow, RunId, RunRow, SessionId, Timestamp, limits};

use super::database::Store;
use super::error::StoreError;
use super::records::{SessionRecord, run_number};

/// A page of rows ends early rather than outgrow a message.
pub(super) const PAGE_BYTES: usize = limits::MESSAGE_BYTES - (1 << 20);

type Result<T> = std::result::Result<T, StoreError>;

pub struct EndedSession {
    pub id: SessionId,
    pub ended_at: Timestamp,
    pub disk_bytes: u64,
}

impl Store {
    /// The session with this id or, failing that, the newest of the workspace with this name.
    pub fn session(&self, workspace: &Path, key: &str) -> Result<Option<SessionRecord>> {
        let by_name =
            "SELECT rowid, document FROM sessions WHERE workspace = ? AND name = ? ORDER BY rowid DESC LIMIT 1";
        if let Some(record) = self.session_by_id(key)? {
            return Ok(Some(record));
        }
        Ok(self.documents(by_name, params![workspace.to_string_lossy(), key])?.pop())
    }

    pub fn session_by_id(&self, id: &str) -> Result<Option<SessionRecord>> {
        Ok(self.documents("SELECT rowid, document FROM sessions WHERE id = ?", [id])?.pop())
    }

    /// Each id, with its record unless that cannot be read.
    pub fn unended_sessions(&self) -> Result<Vec<(SessionId, Option<SessionRecord>)>> {
        let query = "SELECT id, document FROM sessions WHERE ended_at IS NULL ORDER BY rowid";
        let read = |row: &Row<'_>| {
            let id = SessionId(row.get(0).unwrap_or_default());
            let record = serde_json::from_slice::<SessionRecord>(document_of(row)).ok();
            let record = record.filter(|record| record.row.session == id);
            Ok((id, record))
        };
        self.query(|database| Ok(database.prepare(query)?.query_map([], read)?.collect::<rusqlite::Result<_>>()?))
    }

    /// Newest first.
    pub fn ended_sessions(&self, workspace: Option<&Path>, limit: usize) -> Result<Vec<SessionRecord>> {
        let filter = workspace_condition(workspace);
        let query =
            format!("SELECT rowid, document FROM sessions WHERE {filter} AND +ended_at ORDER BY rowid DESC LIMIT ?2");
        self.documents(&query, params![workspace.map(Path::to_string_lossy), limit as i64])
    }

    /// The session that ended first, once so many are `skipped`. A column that cannot be read counts as empty.
    pub fn oldest_ended_session(&self, skipped: u32) -> Result<Option<EndedSession>> {
        let query = "SELECT id, ended_at, disk_bytes FROM sessions WHERE ended_at IS NOT NULL ORDER BY ended_at LIMIT 1 OFFSET ?";
        let read = |row: &Row<'_>| {
            let number = |column| row.get(column).map_or(0, |number: i64| number.max(0).cast_unsigned());
            let id = SessionId(row.get(0).unwrap_or_default());
            Ok(EndedSession { id, ended_at: Timestamp(number(1)), disk_bytes: number(2) })
        };
        self.query(|database| Ok(database.prepare_cached(query)?.query_row([skipped], read).optional()?))
    }

    pub fn ended_disk_bytes(&self) -> Result<u64> {
        let query =
            "SELECT CAST(total(disk_bytes) AS INTEGER) FROM sessions WHERE ended_at IS NOT NULL AND disk_bytes > 0";
        self.query(|database| Ok(database.query_row(query, [], |row| row.get(0).map(i64::cast_unsigned))?))
    }

    pub fn run(&self, run: &RunId) -> Result<Option<RunRow>> {
        Ok(self.documents("SELECT id, document FROM runs WHERE id = ?", [run_number(run).map(u64::cast_signed)])?.pop())
    }

    pub fn open_runs(&self) -> Result<Vec<RunRow>> {
        self.all_documents("SELECT id, document FROM runs INDEXED BY open_runs WHERE open")
    }

    /// Those of these runs whose rows tell of no changes.
    pub fn runs_without_changes(&self, numbers: &[u64]) -> Result<Vec<u64>> {
        self.query(|database| {
            let mut statement = database.prepare("SELECT 1 FROM runs WHERE id = ? AND NOT changed")?;
            let mut found = Vec::new();
            for number in numbers {
                if statement.exists([number.cast_signed()])? {
                    found.push(*number);
                }
            }
            Ok(found)
        })
    }

    pub fn grants(&self) -> Result<Vec<GrantRow>> {
        self.all_documents("SELECT rowid, document FROM grants ORDER BY rowid")
    }

    pub fn last_good_policy(&self, path: &Path) -> Result<Option<Vec<u8>>> {
        let query = "SELECT contents FROM policies WHERE path = ?";
        self.query(|database| Ok(database.query_row(query, [path.to_string_lossy()], |row| row.get(0)).optional()?))
    }

    fn all_documents<T: DeserializeOwned>(&self, query: &str) -> Result<Vec<T>> {
        self.page(query, [], usize::MAX)
    }

    fn documents<T: DeserializeOwned>(&self, query: &str, params: impl Params + Copy) -> Result<Vec<T>> {
        self.page(query, params, PAGE_BYTES)
    }

    /// The documents that a query gives, up to `max_bytes` of them but at least one.
    fn page<T: DeserializeOwned>(&self, query: &str, params: impl Params + Copy, max_bytes: usize) -> Result<Vec<T>> {
        self.query(|database| {
            let mut statement = database.prepare_cached(query)?;
            let mut rows = statement.query(params)?;
            let mut page = Vec::new();
            let mut bytes = 0usize;
            while let Some(row) = rows.next()? {
                let document = document_of(row);
                bytes = bytes.saturating_add(document.len());
                if bytes > max_bytes && !page.is_empty() {
                    break;
                }
                // One unreadable row must not hide the others.
                if let Ok(document) = serde_json::from_slice(document) {
                    page.push(document);
                }
            }
            Ok(page)
        })
    }
}

/// The second column, or nothing if that is not text.
pub(super) fn document_of<'a>(row: &'a Row<'_>) -> &'a [u8] {
    row.get_ref(1).ok().and_then(|value| value.as_bytes().ok()).unwrap_or_default()
}

/// Narrows a query to the workspace that is its first parameter, if that is given.
pub(super) fn workspace_condition(workspace: Option<&Path>) -> &'static str {
    if workspace.is_some() { "workspace = ?1" } else { "?1 IS NULL" }
}
