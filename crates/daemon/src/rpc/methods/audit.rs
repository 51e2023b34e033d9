//! `audit.list` and `audit.report`.

use shelld_protocol::{AuditEntries, AuditListParams, AuditReportParams, Empty};

use super::{Call, Outcome, actions, params};
use crate::sync::blocking;

const DEFAULT_ENTRIES: usize = 50;

pub async fn list(call: Call, given: AuditListParams) -> Outcome<AuditListParams> {
    let workspace = call.optional_workspace(given.workspace.as_deref())?;
    let (root, limit) =
        (workspace.as_ref().map(|workspace| &*workspace.root), params::limit(given.limit, DEFAULT_ENTRIES));
    Ok(AuditEntries { entries: blocking(|| call.daemon.services.store.audit(root, given.before, limit))? })
}

pub async fn report(call: Call, given: AuditReportParams) -> Outcome<AuditReportParams> {
    let (workspace, action) = (call.workspace(&given.workspace)?, actions::check(given.action)?);
    call.daemon.approvals.report(&call.caller, &workspace.root, action, given.outcome).map(|()| Empty {})
}
