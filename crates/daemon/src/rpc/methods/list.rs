//! `list`.

use shelld_protocol::{ListParams, RpcError, Sessions, limits};

use super::{Call, Outcome, params};
use crate::sync::blocking;

pub async fn list(call: Call, given: ListParams) -> Outcome<ListParams> {
    let all = given.all.unwrap_or(false);
    let workspace = call.optional_workspace(given.workspace.as_deref())?;
    if workspace.is_none() && !all {
        return Err(RpcError::invalid_param("workspace", "it is required unless `all` is true"));
    }
    let scope = call.daemon.approvals.pass(workspace.filter(|_| !all));
    let (table, ended) = (&call.daemon.sessions, given.ended.unwrap_or(false));
    let sessions = match &given.session {
        Some(id) => {
            blocking(|| table.row(&scope, id))?.filter(|row| ended || row.ended_at.is_none()).into_iter().collect()
        }
        None => table.list(&scope, ended, params::limit(given.limit, limits::ROWS)).await?,
    };
    Ok(Sessions { sessions })
}
