//! Recording a decision to go ahead, which is the only way to an [`Approved`] request.

use shelld_policy::Judgement;
use shelld_protocol::{
    Action, Allowed, ApprovalStatus, AuditEntry, By, Decision, RpcError, RunId, RunKind, RunRow, RunStatus, Timestamp,
    limits, shorten,
};

use super::audit;
use super::caller::Caller;
use super::env_secrets::EnvSecrets;
use super::judge::JudgedRequest;
use super::queue::QueueGuard;
use super::request::{Placement, Request, RequestKind};
use crate::store::{Store, Write};

/// A request that may go ahead once it is recorded.
pub struct Permit<'a, R> {
    pub(super) store: &'a Store,
    pub(super) caller: &'a Caller,
    pub(super) judged: JudgedRequest<R>,
    /// The request's entry in the queue, if it has one. The queue stays locked until the entry is removed, so that
    /// one answer cannot start two commands.
    pub(super) queued: Option<(QueueGuard<'a>, usize)>,
}

/// The very request that was judged, allowed and recorded. Nothing outside this file can make one.
pub struct Approved<R> {
    request: R,
    run: Option<RunRow>,
    allowed: Allowed,
    may_write: bool,
    client: Option<String>,
}

impl<R: Request> Permit<'_, R> {
    /// Writes the audit entry, the history row and the new session, in one commit.
    pub fn record(self) -> Result<Approved<R>, RpcError> {
        if let RequestKind::AlwaysAllowed { run } = &self.judged.description.kind {
            self.record_if_possible(run.clone());
            return Ok(approved(self.caller, self.judged, None));
        }
        let Self { store, caller, mut judged, queued } = self;
        let entry = queued.as_ref().map(|(queue, index)| &queue.entries[*index]);
        if let Some(entry) = entry.filter(|_| judged.client_reason.is_none()) {
            judged.client_reason.clone_from(&entry.row.client_reason);
        }
        let decided_by = match (judged.assessment.verdict().by, entry) {
            (By::Person, Some(entry)) => entry.answered_by.clone(),
            (By::Person, None) => caller.name.clone(),
            _ => None,
        };
        let new_session = judged.request.new_session(judged.assessment.verdict().outside);
        let session = match &new_session {
            Some(record) => Some(record.row.session.clone()),
            None => judged.description.session.clone(),
        };

        let earlier_row = entry.and_then(|entry| entry.run.clone());
        let run = history_row(store, caller, &judged, earlier_row).map(|row| RunRow {
            status: RunStatus::Running,
            session: session.clone(),
            started_at: Some(Timestamp::now()),
            decided_by: decided_by.clone(),
            ..row
        });
        let audit_entry = AuditEntry {
            session,
            session_name: new_session.as_ref().and_then(|record| record.row.name.clone()),
            decided_by,
            run: judged.run_id(run.as_ref()),
            approval: entry.map(|entry| entry.row.approval.clone()),
            ..judged.audit_entry(caller)
        };
        let mut writes = audit::writes(&audit_entry, &judged.assessment.actions, run.as_ref());
        if let Some(mut record) = new_session {
            record.row.client.clone_from(&caller.name);
            writes.push(Write::Session(Box::new(record)));
        }
        store.commit(writes)?;

        if let Some((mut queue, index)) = queued {
            queue.remove(index, ApprovalStatus::Allowed);
        }
        Ok(approved(caller, judged, run))
    }

    fn record_if_possible(&self, run: Option<RunId>) {
        let actions = &self.judged.assessment.actions;
        if !actions.is_empty() {
            let entry = AuditEntry { run, reason: None, ..self.judged.audit_entry(self.caller) };
            self.store.commit_or_enqueue(audit::writes(&entry, actions, None));
        }
    }
}

fn approved<R>(caller: &Caller, judged: JudgedRequest<R>, run: Option<RunRow>) -> Approved<R> {
    let Judgement { verdict, only_reads, .. } = judged.assessment.judgement;
    let is_kept_from_writing =
        !verdict.outside && matches!(judged.description.placement, Placement::Inside { is_read_only: true, .. });
    let allowed = Allowed { decision: Decision::Allow, by: verdict.by, reason: verdict.reason };
    let may_write = !only_reads && !is_kept_from_writing;
    Approved { request: judged.request, run, allowed, may_write, client: caller.name.clone() }
}

impl<R> Approved<R> {
    /// Whether it could change a file in the workspace.
    pub fn may_write(&self) -> bool {
        self.may_write
    }

    /// The name of the client that asked for it.
    pub fn client(&self) -> Option<&str> {
        self.client.as_deref()
    }

    /// The request, and its row in the history if it is a command.
    pub fn into_parts(self) -> (R, Option<RunRow>) {
        (self.request, self.run)
    }

    pub fn into_request(self) -> R {
        self.request
    }

    /// Who allowed it, and why.
    pub fn into_allowed(self) -> Allowed {
        self.allowed
    }
}

/// The row of a command or an undo, with its status still to be set. One that had to wait for an answer keeps
/// its `earlier` row.
pub fn history_row<R>(
    store: &Store,
    caller: &Caller,
    judged: &JudgedRequest<R>,
    earlier: Option<RunRow>,
) -> Option<RunRow> {
    let description = &judged.description;
    let (command, run_kind) = match (&description.kind, description.actions.first()?) {
        (RequestKind::Command, Action::Command { command, .. }) => (command, None),
        (RequestKind::Undo(text), _) => (text, Some(RunKind::Undo)),
        _ => return None,
    };
    let row = earlier.unwrap_or_else(|| RunRow {
        run: store.new_run_id(),
        workspace: description.workspace.clone(),
        command: command.clone(),
        run_kind,
        cwd: description.cwd.clone(),
        requested_at: Timestamp::now(),
        session: description.session.clone(),
        ..RunRow::default()
    });
    let verdict = judged.assessment.verdict();
    let outside = verdict.outside;
    let confined = !outside && matches!(description.placement, Placement::Inside { .. } | Placement::Restoring);
    let by = (verdict.decision != Decision::Ask).then_some(verdict.by);
    let reason = match (verdict.decision, verdict.by) {
        (Decision::Ask, _) | (Decision::Allow, By::Profile) => None,
        // The row has the person's own words already, if there are any.
        (_, By::Person) => row.reason,
        _ => Some(EnvSecrets::of(&judged.assessment.actions).hide(&shorten(&verdict.reason, limits::NOTE_BYTES))),
    };
    let client_reason = judged.client_reason.clone().or(row.client_reason);
    Some(RunRow { client: caller.name.clone(), client_reason, by, decided_by: None, reason, outside, confined, ..row })
}
