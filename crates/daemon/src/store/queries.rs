//! Everything that is read from the database.

use std::path::Path;

use rusqlite::{OptionalExtension, Params, params};
use serde::de::DeserializeOwned;
use shelld_protocol::{AuditEntry, GrantRow, RunId, RunRow, SessionId, Timestamp, limits};

use super::{Store, StoreError, run_number};
use crate::session::SessionRecord;

/// A page of rows ends early rather than outgrow a message.
const PAGE_BYTES: usize = limits::MESSAGE_BYTES - (1 << 20);

type Found<T> = Result<T, StoreError>;

impl Store {
    /// The session with this id or, failing that, the newest of the workspace with this name.
    pub fn session(&self, workspace: &Path, key: &str) -> Found<Option<SessionRecord>> {
        let by_name =
            "SELECT rowid, document FROM sessions WHERE workspace = ? AND name = ? ORDER BY rowid DESC LIMIT 1";
        match self.session_by_id(key)? {
            None => Ok(self.documents(by_name, params![workspace.to_string_lossy(), key])?.pop()),
            found => Ok(found),
        }
    }

    pub fn session_by_id(&self, id: &str) -> Found<Option<SessionRecord>> {
        Ok(self.documents("SELECT rowid, document FROM sessions WHERE id = ?", [id])?.pop())
    }

    pub fn unended_sessions(&self) -> Found<Vec<SessionRecord>> {
        let query = "SELECT rowid, document FROM sessions WHERE ended_at IS NULL ORDER BY rowid";
        Ok(self.page(query, [], usize::MAX)?.into_iter().map(|(_, record)| record).collect())
    }

    /// Newest first.
    pub fn ended_sessions(&self, workspace: Option<&Path>, limit: usize) -> Found<Vec<SessionRecord>> {
        let filter = if workspace.is_some() { "workspace = ?1" } else { "?1 IS NULL" };
        let query =
            format!("SELECT rowid, document FROM sessions WHERE {filter} AND +ended_at ORDER BY rowid DESC LIMIT ?2");
        self.documents(&query, params![workspace.map(Path::to_string_lossy), limit as i64])
    }

    /// The session that ended first, and when it did.
    pub fn oldest_ended_session(&self) -> Found<Option<(SessionId, Timestamp)>> {
        let query = "SELECT id, ended_at FROM sessions WHERE ended_at IS NOT NULL ORDER BY ended_at LIMIT 1";
        let read =
            |row: &rusqlite::Row<'_>| Ok((SessionId(row.get(0)?), Timestamp(row.get(1).map(i64::cast_unsigned)?)));
        self.query(|database| Ok(database.prepare_cached(query)?.query_row([], read).optional()?))
    }

    pub fn ended_disk_bytes(&self) -> Found<u64> {
        let query = "SELECT coalesce(sum(disk_bytes), 0) FROM sessions WHERE ended_at IS NOT NULL";
        self.query(|database| Ok(database.query_row(query, [], |row| row.get(0).map(i64::cast_unsigned))?))
    }

    pub fn run(&self, run: &RunId) -> Found<Option<RunRow>> {
        Ok(self.documents("SELECT id, document FROM runs WHERE id = ?", [run_number(run).map(u64::cast_signed)])?.pop())
    }

    pub fn open_runs(&self) -> Found<Vec<RunRow>> {
        let rows = self.page("SELECT id, document FROM runs INDEXED BY open_runs WHERE open", [], usize::MAX)?;
        Ok(rows.into_iter().map(|(_, row)| row).collect())
    }

    /// Newest first.
    pub fn history(&self, workspace: &Path, before: Option<u64>, limit: usize) -> Found<Vec<RunRow>> {
        let query = "SELECT id, document FROM runs WHERE workspace = ? AND id < ? ORDER BY id DESC LIMIT ?";
        self.documents(query, params![workspace.to_string_lossy(), upper_bound(before), limit as i64])
    }

    /// Newest first.
    pub fn audit(&self, workspace: Option<&Path>, before: Option<u64>, limit: usize) -> Found<Vec<AuditEntry>> {
        let filter = if workspace.is_some() { "workspace = ?1" } else { "?1 IS NULL" };
        let query = format!("SELECT id, document FROM audit WHERE {filter} AND id < ?2 ORDER BY id DESC LIMIT ?3");
        let values = params![workspace.map(Path::to_string_lossy), upper_bound(before), limit as i64];
        Ok(self.page(&query, values, PAGE_BYTES)?.into_iter().map(|(id, entry)| AuditEntry { id, ..entry }).collect())
    }

    pub fn grants(&self) -> Found<Vec<GrantRow>> {
        let rows = self.page("SELECT rowid, document FROM grants ORDER BY rowid", [], usize::MAX)?;
        Ok(rows.into_iter().map(|(_, row)| row).collect())
    }

    pub fn last_good_policy(&self, path: &Path) -> Found<Option<Vec<u8>>> {
        let query = "SELECT contents FROM policies WHERE path = ?";
        self.query(|database| Ok(database.query_row(query, [path.to_string_lossy()], |row| row.get(0)).optional()?))
    }

    fn documents<T: DeserializeOwned>(&self, query: &str, params: impl Params + Copy) -> Found<Vec<T>> {
        Ok(self.page(query, params, PAGE_BYTES)?.into_iter().map(|(_, document)| document).collect())
    }

    /// The ids and documents that a query gives, up to `max_bytes` of them but at least one.
    fn page<T: DeserializeOwned>(
        &self,
        query: &str,
        params: impl Params + Copy,
        max_bytes: usize,
    ) -> Found<Vec<(u64, T)>> {
        self.query(|database| {
            let mut statement = database.prepare_cached(query)?;
            let mut rows = statement.query(params)?;
            let (mut page, mut bytes) = (Vec::new(), 0usize);
            while let Some(row) = rows.next()? {
                let document: String = row.get(1)?;
                bytes = bytes.saturating_add(document.len());
                if bytes > max_bytes && !page.is_empty() {
                    break;
                }
                // One unreadable row must not hide the others.
                let id = row.get(0).map(i64::cast_unsigned)?;
                page.extend(serde_json::from_str(&document).ok().map(|document| (id, document)));
            }
            Ok(page)
        })
    }
}

fn upper_bound(before: Option<u64>) -> i64 {
    before.and_then(|id| i64::try_from(id).ok()).unwrap_or(i64::MAX)
}
