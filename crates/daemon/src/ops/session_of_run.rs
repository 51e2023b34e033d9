//! Finds the session that holds a run's output, or says why there is none.

use std::path::Path;
use std::sync::Arc;

use shelld_protocol::{ErrorKind, RpcError, RunId, RunRow, RunStatus, limits, shorten};

use super::call::Call;
use crate::session::Session;
use crate::util::sync::blocking;

pub async fn session_of_run(call: &Call, given_workspace: &Path, id: &RunId) -> Result<Arc<Session>, RpcError> {
    let workspace = call.workspace(given_workspace).await?;
    let Some(row) = blocking(|| call.daemon.services.store.run(id))? else {
        let id = shorten(&id.0, limits::NAME_BYTES);
        return Err(not_found(format!("there is no run {id:?}, or it was purged with its session; see `history`")));
    };
    if !workspace.owns(&row.workspace) {
        let own = row.workspace.display();
        return Err(not_found(format!("run {id} belongs to the workspace {own}; read it from there")));
    }
    let Some(session) = row.session.as_ref().filter(|_| matches!(row.status, RunStatus::Running | RunStatus::Ended))
    else {
        return Err(not_found(format!("run {id} has no output, because {}", why_no_output(&row))));
    };
    match call.session(given_workspace, &session.0).await {
        Err(error) if error.kind() == ErrorKind::NotFound && row.status == RunStatus::Ended => {
            Err(not_found(format!("the output of run {id} was purged with its session")))
        }
        found => found,
    }
}

fn why_no_output(row: &RunRow) -> &'static str {
    match row.status {
        _ if row.run_kind.is_some() => "it is an edit or an undo; `diff` shows what it changed",
        RunStatus::AwaitingApproval => "it waits for a person's approval",
        RunStatus::Approved => "its caller has not repeated the call since it was approved",
        RunStatus::Denied => "it was denied",
        _ => "it never started",
    }
}

fn not_found(message: String) -> RpcError {
    ErrorKind::NotFound.because(message)
}
