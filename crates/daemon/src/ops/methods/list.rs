//! `list`.

use std::sync::Arc;

use futures_util::future::join_all;
use shelld_protocol::{ListParams, RpcError, SessionRow, Sessions, limits};

use crate::ops::call::Call;
use crate::ops::handler::Handler;
use crate::session::Session;
use crate::util::sync::blocking;
use crate::util::validate;
use crate::workspace::Workspace;

impl Handler for ListParams {
    async fn handle(self, call: Call) -> Result<Sessions, RpcError> {
        let named = match &self.workspace {
            Some(given) => Some(call.workspace(given).await?),
            None => None,
        };
        let workspace = match named {
            _ if self.all == Some(true) => None,
            Some(workspace) => Some(workspace),
            None => return Err(RpcError::invalid_param("workspace", "it is required unless `all` is true")),
        };
        let filter = Filter { workspace, includes_ended: self.ended.unwrap_or(false) };
        if let Some(id) = &self.session {
            let row = blocking(|| call.daemon.sessions.row(id))?;
            return Ok(Sessions { sessions: row.into_iter().filter(|row| filter.accepts(row)).collect() });
        }

        let mut live = call.daemon.sessions.live();
        if let Some(workspace) = &filter.workspace {
            live.retain(|session| workspace.owns_session(&session.id, &session.workspace));
        }
        join_all(live.iter().map(|session| session.refresh())).await;
        let limit = validate::row_limit(self.limit, limits::ROWS);
        Ok(Sessions { sessions: blocking(|| newest_rows(&call, &live, &filter, limit))? })
    }
}

struct Filter {
    /// `None` stands for every workspace.
    workspace: Option<Workspace>,
    includes_ended: bool,
}

impl Filter {
    fn accepts(&self, row: &SessionRow) -> bool {
        let is_in_workspace =
            self.workspace.as_ref().is_none_or(|workspace| workspace.owns_session(&row.session, &row.workspace));
        is_in_workspace && (self.includes_ended || row.ended_at.is_none())
    }
}

/// Gives the newest `limit` rows, oldest first.
fn newest_rows(call: &Call, live: &[Arc<Session>], filter: &Filter, limit: usize) -> Result<Vec<SessionRow>, RpcError> {
    let mut rows = Vec::new();
    if filter.includes_ended {
        let root = filter.workspace.as_ref().map(|workspace| workspace.root.as_path());
        for record in call.daemon.services.store.ended_sessions(root, limit)?.into_iter().rev() {
            if live.iter().all(|session| session.id != record.row.session) {
                rows.push(record.row);
            }
        }
    }
    rows.extend(live.iter().map(|session| session.row()).filter(|row| filter.accepts(row)));
    rows.sort_by_key(|row| row.created_at);
    Ok(rows.split_off(rows.len().saturating_sub(limit)))
}
