//! `approval.check`, `approval.request`, `approval.list` and `approval.resolve`.

use shelld_protocol::{
    ApprovalListParams, Approvals, CheckParams, Decision, Empty, RequestParams, ResolveParams, RpcError, limits,
    shorten,
};

use super::{Call, Outcome, actions, grants};

pub async fn check(call: Call, given: CheckParams) -> Outcome<CheckParams> {
    let request = actions::request(&call, &given.workspace, given.action, given.actions)?;
    call.daemon.approvals.check(&call.caller, &request, given.read_only.unwrap_or(false), given.record.unwrap_or(false))
}

pub async fn request(call: Call, given: RequestParams) -> Outcome<RequestParams> {
    let mut petition = call.petition(given.approval_wait_ms, given.reason.as_deref(), given.read_only);
    let request = actions::request(&call, &given.workspace, given.action, given.actions)?;
    loop {
        if let Some(leave) = petition.decide(&request, None)? {
            return Ok(leave.allowed);
        }
        call.hear(&mut petition, std::future::pending()).await?;
    }
}

pub async fn list(call: Call, given: ApprovalListParams) -> Outcome<ApprovalListParams> {
    let workspace = call.optional_workspace(given.workspace.as_deref())?;
    Ok(Approvals { approvals: call.daemon.approvals.queue.list(workspace.as_ref().map(|workspace| &*workspace.root)) })
}

pub async fn resolve(call: Call, given: ResolveParams) -> Outcome<ResolveParams> {
    call.require_person("answer a request")?;
    if given.decision == Decision::Ask {
        return Err(RpcError::invalid_param("decision", "an answer is `allow` or `deny`"));
    }
    grants::prune(&call);
    let (allows, reason) =
        (given.decision == Decision::Allow, given.reason.map(|reason| shorten(&reason, limits::NOTE_BYTES)));
    call.daemon.approvals.resolve(&call.caller, &given.approval, allows, given.scope.unwrap_or_default(), reason)?;
    Ok(Empty {})
}
