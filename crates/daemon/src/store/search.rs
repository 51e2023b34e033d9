//! Pages of the history and of the audit, newest first.

use std::collections::HashSet;
use std::path::Path;

use memchr::memmem::Finder;
use rusqlite::params;
use shelld_protocol::{AuditEntry, RunRow};

use super::database::Store;
use super::error::StoreError;
use super::filter::{Filter, Filtered, Matcher, json_string};
use super::queries::{PAGE_BYTES, document_of, workspace_condition};

/// A search lets go of the database after this many rows, so that a long one holds up no other call.
const ROWS_PER_STEP: usize = 2000;

type Result<T> = std::result::Result<T, StoreError>;
/// Gives the row that some JSON holds, if that row is wanted.
type Parser<'a, T> = &'a dyn Fn(&[u8]) -> Option<T>;

/// Where a page starts, and how long it may be.
#[derive(Clone, Copy)]
pub struct Page<'a> {
    /// `None` stands for every workspace.
    pub workspace: Option<&'a Path>,
    /// Only ids between these two count.
    pub after: Option<u64>,
    pub before: Option<u64>,
    pub limit: usize,
}

/// What a search has found in one step.
struct Step<T> {
    rows: Vec<(u64, T)>,
    bytes: usize,
    /// The id below which to go on, unless the search is over.
    next: Option<u64>,
}

impl Store {
    pub fn history(&self, page: Page<'_>, filter: &Filter<RunRow>) -> Result<Vec<RunRow>> {
        Ok(self.filtered(page, filter)?.into_iter().map(|(_, row)| row).collect())
    }

    pub fn audit(&self, page: Page<'_>, filter: &Filter<AuditEntry>) -> Result<Vec<AuditEntry>> {
        Ok(self.filtered(page, filter)?.into_iter().map(|(id, entry)| AuditEntry { id, ..entry }).collect())
    }

    /// The ids of all sessions that `key` may mean. The audit still knows the name of a session that was purged.
    pub fn session_ids(&self, workspace: Option<&Path>, key: &str) -> Result<HashSet<String>> {
        let mut ids = HashSet::from([key.to_owned()]);
        if self.session_by_id(key)?.is_some() {
            return Ok(ids);
        }
        let query = format!("SELECT id FROM sessions WHERE {} AND name = ?2", workspace_condition(workspace));
        let values = params![workspace.map(Path::to_string_lossy), key];
        ids.extend(self.query(|database| {
            let mut statement = database.prepare_cached(&query)?;
            let rows = statement.query_map(values, |row| Ok(row.get(0).unwrap_or_default()))?;
            Ok(rows.collect::<rusqlite::Result<Vec<String>>>()?)
        })?);
        ids.extend(self.audited_sessions_named(workspace, key)?);
        Ok(ids)
    }

    fn audited_sessions_named(&self, workspace: Option<&Path>, name: &str) -> Result<Vec<String>> {
        let name_json = Finder::new(&format!(r#""session_name":{}"#, json_string(name))).into_owned();
        let parse_if_wanted = |json: &[u8]| {
            name_json.find(json)?;
            serde_json::from_slice::<AuditEntry>(json).ok().filter(|entry| entry.session_name.as_deref() == Some(name))
        };
        let mut ids = Vec::new();
        let mut page = Page { workspace, after: None, before: None, limit: usize::MAX };
        loop {
            let entries = self.search(page, &parse_if_wanted)?;
            let Some((oldest, _)) = entries.last() else { return Ok(ids) };
            page.before = Some(*oldest);
            ids.extend(entries.into_iter().filter_map(|(_, entry)| Some(entry.session?.0)));
        }
    }

    fn filtered<T: Filtered>(&self, page: Page<'_>, filter: &Filter<T>) -> Result<Vec<(u64, T)>> {
        let matcher = Matcher::new(filter);
        self.search(page, &|json| matcher.parse_if_wanted(json))
    }

    fn search<T: Filtered>(&self, page: Page<'_>, parse_if_wanted: Parser<'_, T>) -> Result<Vec<(u64, T)>> {
        let mut found = Vec::new();
        let mut bytes = 0;
        let mut next = Some(page.before.unwrap_or(u64::MAX));
        while let Some(before) = next {
            let step = self.step(
                Page { before: Some(before), limit: page.limit - found.len(), ..page },
                parse_if_wanted,
                bytes,
            )?;
            found.extend(step.rows);
            bytes = step.bytes;
            next = step.next;
        }
        Ok(found)
    }

    /// Looks for the `rest` of a page that has `bytes` already. An empty page has room for any row.
    fn step<T: Filtered>(&self, rest: Page<'_>, parse_if_wanted: Parser<'_, T>, bytes: usize) -> Result<Step<T>> {
        let Page { workspace, limit, .. } = rest;
        let after = rest.after.map_or(-1, u64::cast_signed);
        let before = rest.before.and_then(|id| i64::try_from(id).ok()).unwrap_or(i64::MAX);
        let condition = workspace_condition(workspace);
        let query =
            format!("SELECT id, document FROM {} WHERE {condition} AND id > ?2 AND id < ?3 ORDER BY id DESC", T::TABLE);
        self.query(|database| {
            let mut statement = database.prepare_cached(&query)?;
            let mut rows = statement.query(params![workspace.map(Path::to_string_lossy), after, before])?;
            let mut step = Step { rows: Vec::new(), bytes, next: None };
            let mut seen = 0;
            while step.rows.len() < limit
                && let Some(row) = rows.next()?
            {
                let id = row.get(0).map(i64::cast_unsigned)?;
                let document = document_of(row);
                if let Some(wanted) = parse_if_wanted(document) {
                    if step.bytes > 0 && step.bytes + document.len() > PAGE_BYTES {
                        break;
                    }
                    step.bytes += document.len();
                    step.rows.push((id, wanted));
                }
                seen += 1;
                if seen == ROWS_PER_STEP {
                    step.next = Some(id);
                    break;
                }
            }
            Ok(step)
        })
    }
}
