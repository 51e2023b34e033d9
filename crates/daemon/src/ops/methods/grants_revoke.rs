//! `grants.revoke`.

use shelld_protocol::{GrantId, RevokeParams, Revoked, RpcError, Scope};

use crate::ops::call::Call;
use crate::ops::handler::Handler;
use crate::util::sync::blocking;

impl Handler for RevokeParams {
    async fn handle(self, call: Call) -> Result<Revoked, RpcError> {
        call.require_person("revoke a grant")?;
        let lists_rows = self.grant.is_none();
        let ids = chosen_ids(&call, self).await?;
        let rows = blocking(|| call.daemon.approvals.grants.revoke(&ids))?;
        call.daemon.sessions.cells.follow_policies().await;
        Ok(Revoked { revoked: lists_rows.then_some(rows) })
    }
}

async fn chosen_ids(call: &Call, params: RevokeParams) -> Result<Vec<GrantId>, RpcError> {
    let wants_all = params.all == Some(true);
    if wants_all != params.workspace.is_some() {
        return Err(RpcError::invalid_param("workspace", "it is required with `all`, and only for that"));
    }
    match (params.grant, params.grants, params.workspace) {
        (Some(id), None, None) => Ok(vec![id]),
        (None, Some(ids), None) if !ids.is_empty() => Ok(ids),
        (None, None, Some(workspace)) => {
            let workspace = call.workspace(&workspace).await?;
            call.daemon.remove_expired_grants();
            let rows = call.daemon.approvals.grants.list(Some(&workspace.root));
            Ok(rows.into_iter().filter(|row| row.scope != Scope::Always).map(|row| row.grant).collect())
        }
        _ => Err(RpcError::invalid_param("grant", "give either `grant`, or `grants` with at least one, or `all`")),
    }
}
