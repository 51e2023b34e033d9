//! What the approval service does for the walls: it says what they are to be, and records what they have done.

use std::path::Path;
use std::sync::Arc;

use shelld_protocol::{
    Action, ApprovalRow, AuditEntry, Blocked, By, Decision, KnownHosts, RpcError, Scope, Verdict, Walls,
};

use super::audit;
use super::caller::Caller;
use super::request::Description;
use super::service::Approvals;
use crate::client_files::ClientFiles;

pub struct WallPolicy {
    /// The error says why the workspace cannot be confined.
    pub walls: Result<Walls, String>,
    pub hosts: KnownHosts,
    pub revision: u64,
}

impl Approvals {
    /// A number that changes with the grants, and whenever a policy file is found changed.
    pub fn revision(&self) -> u64 {
        self.policies.revision() + self.grants.revision()
    }

    /// Blocks.
    pub fn wants_walls(&self, files: &ClientFiles, workspace: &Path) -> Result<bool, RpcError> {
        self.with_workspace_context(files, &Arc::default(), workspace, shelld_policy::wants_walls)
    }

    /// Blocks.
    pub fn wall_policy(&self, files: &ClientFiles, workspace: &Path) -> Result<WallPolicy, RpcError> {
        // It is read first, so that a change during the work is noticed next time.
        let revision = self.revision();
        self.with_workspace_context(files, &Arc::default(), workspace, |context| WallPolicy {
            walls: shelld_policy::walls(context),
            hosts: shelld_policy::known_hosts(context),
            revision,
        })
    }

    /// Saves the grants of a request that a person has allowed in advance. Blocks.
    pub fn grant(
        &self,
        files: &ClientFiles,
        caller: &Arc<Caller>,
        description: &Description,
        scope: Scope,
    ) -> Result<(), RpcError> {
        let rules = self.assess(files, caller, description, false)?.judgement.grants;
        let Description { workspace, session, .. } = description.clone();
        let request = ApprovalRow { workspace, session, ..ApprovalRow::default() };
        self.grants.save(&request, &rules, scope, &Arc::downgrade(caller), Vec::new())
    }

    /// Records a verdict that needed no question.
    pub fn record_verdict(
        &self,
        caller: &Caller,
        description: &Description,
        verdict: &Verdict,
    ) -> Result<(), RpcError> {
        let entry = AuditEntry {
            session: description.session.clone(),
            run: description.run.clone(),
            ..audit::verdict_entry(caller, &description.workspace, verdict)
        };
        Ok(self.services.store.commit(audit::writes(&entry, &description.actions, None))?)
    }

    /// Audits what was written inside and kept from taking effect, and tells the person.
    pub fn record_disarmed(self: &Arc<Self>, workspace: &Path, disarmed: &[Blocked]) {
        for Blocked { target, reason, .. } in disarmed {
            let entry = AuditEntry {
                decision: Some(Decision::Deny),
                by: Some(By::Builtin),
                reason: reason.as_ref().map(|reason| format!("Written inside the walls: {reason}.")),
                ..audit::entry(&Caller::default(), workspace)
            };
            let action = Action::WriteFile { path: target.into(), preview: None, is_delete: None };
            self.services.store.commit_or_enqueue(audit::writes(&entry, &[action], None));
        }
        if let Some(first) = disarmed.first().cloned() {
            let approvals = self.clone();
            tokio::spawn(async move { approvals.notifier.notify_of_disarming(&first).await });
        }
    }
}
