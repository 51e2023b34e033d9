//! `grants.list` and `grants.revoke`.

use shelld_protocol::{Empty, GrantListParams, Grants, RevokeParams};

use super::{Call, Outcome};

pub async fn list(call: Call, given: GrantListParams) -> Outcome<GrantListParams> {
    let workspace = call.optional_workspace(given.workspace.as_deref())?;
    prune(&call);
    Ok(Grants { grants: call.daemon.approvals.grants.list(workspace.as_ref().map(|workspace| &*workspace.root)) })
}

pub async fn revoke(call: Call, given: RevokeParams) -> Outcome<RevokeParams> {
    call.require_person("revoke a grant")?;
    call.daemon.approvals.grants.revoke(&given.grant).map(|()| Empty {})
}

pub fn prune(call: &Call) {
    let live = call.daemon.sessions.live();
    call.daemon.approvals.grants.prune(|id| live.iter().any(|session| session.id == *id && !session.is_gone()));
}
