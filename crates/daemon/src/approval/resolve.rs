//! A person's answer to a request.

use std::time::Duration;

use shelld_protocol::{
    ApprovalId, ApprovalStatus, AuditEntry, By, Decision, ErrorKind, RpcError, RunRow, RunStatus, Scope, limits,
};
use tokio::time::Instant;

use super::{Approvals, Caller, audit};
use crate::store::Write;
use crate::sync::blocking;

impl Approvals {
    /// The answer waits for its caller as long as the request waited for it.
    pub fn resolve(
        &self,
        person: &Caller,
        id: &ApprovalId,
        allows: bool,
        scope: Scope,
        reason: Option<String>,
    ) -> Result<(), RpcError> {
        blocking(|| {
            let mut desk = self.queue.desk();
            let index = desk
                .find(id)
                .filter(|index| desk.entries[*index].row.status == ApprovalStatus::Open)
                .ok_or_else(|| {
                    let message = format!(
                        "no request {:?} is open; it may have been answered or have expired. See `shellctl approvals`",
                        id.0
                    );
                    ErrorKind::NotFound.because(message)
                })?;
            let (decision, status, run_status, scope) = match allows {
                true => (Decision::Allow, ApprovalStatus::Allowed, RunStatus::Approved, scope),
                false => (Decision::Deny, ApprovalStatus::Denied, RunStatus::Denied, Scope::Once),
            };
            let entry = &mut desk.entries[index];
            let record = AuditEntry {
                decision: Some(decision),
                by: Some(By::Person),
                reason: reason.clone(),
                session: entry.row.session.clone(),
                run: entry.row.run.clone(),
                approval: Some(id.clone()),
                ..audit::entry(person, &entry.row.workspace)
            };
            let run = entry.run.clone().map(|run| RunRow { status: run_status, ..run });
            let writes = audit::writes(&record, &entry.row.actions).chain(run.clone().map(Box::new).map(Write::Run));
            self.grants.save(&entry.row, scope, &entry.asker, writes.collect())?;

            (entry.row.status, entry.run) = (status, run.clone());
            entry.expires = Instant::now() + Duration::from_millis(limits::APPROVAL_LIFETIME_MS);
            let advice = reason.filter(|reason| !reason.trim().is_empty()).unwrap_or("Ask them how to go on.".into());
            entry.news.send_replace((!allows).then(|| format!("a person denied this. {advice}")));
            desk.announce(index);
            run.iter().for_each(|run| desk.announce_run(run));
            // A new grant may cover what others are waiting for.
            desk.entries.iter().filter(|_| scope != Scope::Once).for_each(|other| other.news.send_modify(|_| {}));
            Ok(())
        })
    }
}
