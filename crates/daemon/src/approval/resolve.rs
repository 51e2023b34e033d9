//! A person's answer to a request.

use shelld_protocol::{
    ApprovalId, ApprovalRow, ApprovalStatus, AuditEntry, By, Decision, ErrorKind, RpcError, RunRow, RunStatus, Scope,
};
use tokio::time::Instant;

use super::audit;
use super::caller::Caller;
use super::queue::ENTRY_LIFETIME;
use super::service::Approvals;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Answer {
    Allow(Scope),
    Deny(Scope),
}

impl Approvals {
    /// Records the answer, and leaves it in the queue for the call that asked. Gives the request. Blocks.
    pub fn resolve(
        &self,
        person: &Caller,
        id: &ApprovalId,
        answer: Answer,
        reason: Option<String>,
    ) -> Result<ApprovalRow, RpcError> {
        let mut queue = self.queue.lock();
        let Some(index) = queue.find_open(id) else {
            let advice = "it may have been answered or have expired. See `shellctl approvals`";
            return Err(ErrorKind::NotFound.because(format!("no request {:?} is open; {advice}", id.0)));
        };
        let entry = &mut queue.entries[index];
        let (decision, status, run_status, scope) = match answer {
            Answer::Allow(scope) => (Decision::Allow, ApprovalStatus::Allowed, RunStatus::Approved, scope),
            Answer::Deny(scope) => (Decision::Deny, ApprovalStatus::Denied, RunStatus::Denied, scope),
        };

        let audit_entry = AuditEntry {
            decision: Some(decision),
            by: Some(By::Person),
            reason: reason.clone(),
            client_reason: entry.row.client_reason.clone(),
            asked_by: entry.row.client.clone(),
            decided_by: person.name.clone(),
            session: entry.row.session.clone(),
            run: entry.row.run.clone(),
            approval: Some(id.clone()),
            outside: entry.row.outside,
            ..audit::entry(person, &entry.row.workspace)
        };
        let run = entry.run.clone().map(|row| RunRow {
            status: run_status,
            by: audit_entry.by,
            decided_by: person.name.clone(),
            reason: reason.clone(),
            ..row
        });
        let writes = audit::writes(&audit_entry, &entry.row.actions, run.as_ref());
        let rules = if decision == Decision::Deny { &entry.denials } else { &entry.row.rules };
        self.grants.save(&entry.row, rules, scope, &entry.asker, writes)?;

        entry.row.status = status;
        entry.answered_by.clone_from(&person.name);
        entry.run = run.clone();
        entry.expires = Instant::now() + ENTRY_LIFETIME;
        let denial = if decision == Decision::Deny { Some(denial_message(reason)) } else { None };
        entry.updates.send_replace(denial);
        queue.publish(index);
        if let Some(run) = &run {
            self.services.events.publish_run(run);
        }
        if scope != Scope::Once {
            // A new grant or denial may cover what other calls are waiting for.
            for other in queue.entries.iter() {
                other.updates.send_modify(|_| {});
            }
        }
        Ok(queue.entries[index].row.clone())
    }
}

fn denial_message(reason: Option<String>) -> String {
    match reason {
        Some(reason) if !reason.trim().is_empty() => format!("a person denied this. {reason}"),
        _ => "a person denied this. Ask them how to go on.".into(),
    }
}
