//! `grants.revoke_many`.

use shelld_protocol::{GrantId, RevokeManyParams, Revoked, RpcError, Scope};

use crate::ops::call::Call;
use crate::ops::handler::Handler;
use crate::util::sync::blocking;

impl Handler for RevokeManyParams {
    async fn handle(self, call: Call) -> Result<Revoked, RpcError> {
        call.require_person("revoke a grant")?;
        let ids = chosen_ids(&call, self).await?;
        let revoked = blocking(|| call.daemon.approvals.grants.revoke(&ids))?;
        call.daemon.sessions.cells.follow_policies().await;
        Ok(Revoked { revoked })
    }
}

async fn chosen_ids(call: &Call, params: RevokeManyParams) -> Result<Vec<GrantId>, RpcError> {
    let wants_all = params.all == Some(true);
    if wants_all != params.workspace.is_some() {
        return Err(RpcError::invalid_param("workspace", "it is required with `all`, and only for that"));
    }
    match (params.grants, params.workspace) {
        (Some(ids), None) if !ids.is_empty() => Ok(ids),
        (None, Some(workspace)) => {
            let workspace = call.workspace(&workspace).await?;
            call.daemon.remove_expired_grants();
            let rows = call.daemon.approvals.grants.list(Some(&workspace.root));
            Ok(rows.into_iter().filter(|row| row.scope != Scope::Always).map(|row| row.grant).collect())
        }
        _ => Err(RpcError::invalid_param("grants", "give either `grants` with at least one, or `all`")),
    }
}
