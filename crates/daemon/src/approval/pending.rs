//! One call's way to a decision.
//!
//! The call looks at its session, has the request judged, and asks. If that gives no permit, the call lets go of the
//! session, waits, and starts over. So what is approved is the session as it is when the call acts.

use std::hash::{BuildHasher, Hash, Hasher};
use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use shelld_protocol::{
    ApprovalId, ApprovalRow, ApprovalStatus, AuditEntry, By, Decision, ErrorKind, HostApproval, RpcError, RunId,
    RunRow, RunStatus, Timestamp, limits,
};
use tokio::time::{Instant, timeout_at};

use super::audit;
use super::caller::Caller;
use super::early_verdict::EarlyVerdict;
use super::grants::denials_for;
use super::host::apply_host_approval;
use super::judge::{Assessment, JudgedRequest};
use super::permit::{Permit, history_row};
use super::queue::{Entry, QueueGuard, RequestKey, Waiter};
use super::request::{Request, RequestKind};
use super::review::{Opinion, ReviewRequest};
use super::service::Approvals;
use super::slow_verdict::SlowVerdict;
use crate::util::ids;

/// The params that every method which may ask has in common.
#[derive(Default)]
pub struct AskOptions {
    pub wait: Duration,
    pub reason: Option<String>,
    pub read_only: bool,
    /// The caller gets placeholders in place of secrets.
    pub is_masked: bool,
    pub host_approved: Option<HostApproval>,
    pub early_verdict: Option<EarlyVerdict>,
}

impl AskOptions {
    /// Starts on the verdict for a request in `workspace` that is about to be made.
    pub fn start_verdict(&mut self, approvals: &Arc<Approvals>, caller: &Arc<Caller>, workspace: &Path) {
        if !self.is_only_recorded(caller) {
            self.early_verdict =
                EarlyVerdict::start(approvals.clone(), caller.clone(), workspace.into(), self.read_only);
        }
    }

    /// What a person does is not judged, and so needs no answer, unless they ask for that with `read_only`.
    fn is_only_recorded(&self, caller: &Caller) -> bool {
        caller.is_person && !self.read_only
    }
}

pub struct PendingApproval<'a> {
    approvals: &'a Arc<Approvals>,
    caller: &'a Arc<Caller>,
    options: AskOptions,
    slow_verdict: SlowVerdict,
    /// Set when a person is first asked.
    deadline: Option<Instant>,
    /// What the reviewing model is about to be asked.
    review_request: Option<(RequestKey, ReviewRequest)>,
    /// What the reviewing model has said.
    opinion: Option<(RequestKey, Opinion)>,
    waiter: Option<Waiter>,
}

impl<'a> PendingApproval<'a> {
    pub fn new(approvals: &'a Arc<Approvals>, caller: &'a Arc<Caller>, options: AskOptions) -> Self {
        Self {
            approvals,
            caller,
            options,
            slow_verdict: SlowVerdict::None,
            deadline: None,
            review_request: None,
            opinion: None,
            waiter: None,
        }
    }

    /// Gives `None` if the verdict is slow, and the call must [`wait_for_verdict`](Self::wait_for_verdict).
    pub async fn judge<R: Request>(&mut self, request: R) -> Result<Option<JudgedRequest<R>>, RpcError> {
        let mut description = request.describe();
        description.lists_agent_key &= !self.options.is_masked;
        let description = Arc::new(description);
        let early = self.options.early_verdict.take();
        let assessment = if self.options.is_only_recorded(self.caller) {
            Assessment::allowed(&description, By::Person, "Done by a person.")
        } else if matches!(description.kind, RequestKind::AlwaysAllowed { .. }) {
            Assessment::allowed(&description, By::Builtin, "This is always allowed.")
        } else {
            let read_only = self.options.read_only;
            let verdict = self.slow_verdict.assess(self.approvals, self.caller, &description, read_only, early);
            let Some(mut assessment) = verdict.await? else { return Ok(None) };
            if let Some(approval) = self.options.host_approved {
                apply_host_approval(approval, &description.placement, &mut assessment);
            }
            assessment
        };
        Ok(Some(JudgedRequest { request, description, assessment, client_reason: self.options.reason.clone() }))
    }

    pub async fn wait_for_verdict(&mut self) -> Result<(), RpcError> {
        self.slow_verdict.wait().await
    }

    /// Gives a permit if the policy, the reviewing model or a person has allowed the request, and an error if one of
    /// them has denied it. Otherwise it asks the model or a person and gives `None`, and the call must [`wait`](Self::wait).
    pub fn ask<R: Request>(&mut self, mut judged: JudgedRequest<R>) -> Result<Option<Permit<'a, R>>, RpcError> {
        if matches!(judged.description.kind, RequestKind::AlwaysAllowed { .. }) {
            return Ok(Some(self.permit(judged, None)));
        }
        let mut queue = self.approvals.queue.lock();
        if judged.assessment.verdict().decision == Decision::Allow && queue.entries.is_empty() && self.waiter.is_none()
        {
            // Most requests end here, and need no key.
            return Ok(Some(self.permit(judged, None)));
        }

        let key = self.key_of(&judged);
        self.stop_waiting_if_changed(&mut queue, key)?;
        let index = if self.options.is_only_recorded(self.caller) { None } else { queue.find_by_key(key) };
        if let Some(index) = index {
            apply_answer(&mut queue, index, &mut judged.assessment)?;
        } else if judged.assessment.judgement.reviewable && self.approvals.reviewer.is_some() {
            let Some(opinion) = self.take_opinion(key) else {
                self.review_request = Some((key, self.review_request_for(&judged)));
                return Ok(None);
            };
            apply_opinion(opinion, &mut judged.assessment);
        }

        match judged.assessment.verdict().decision {
            Decision::Allow => Ok(Some(self.permit(judged, index.map(|index| (queue, index))))),
            Decision::Deny => Err(self.deny(&mut queue, index, &judged)),
            Decision::Ask => {
                let index = match index {
                    Some(index) => index,
                    None => self.add_to_queue(&mut queue, key, judged)?,
                };
                self.start_waiting(&mut queue, index);
                Ok(None)
            }
        }
    }

    /// Returns when it is time to judge and ask again. Fails if no person has answered in time.
    pub async fn wait(&mut self) -> Result<(), RpcError> {
        if let Some((key, review_request)) = self.review_request.take()
            && let Some(reviewer) = &self.approvals.reviewer
        {
            self.opinion = Some((key, reviewer.review(review_request).await?));
            return Ok(());
        }
        let Some(waiter) = &mut self.waiter else { return Ok(()) };
        let deadline = *self.deadline.get_or_insert_with(|| Instant::now() + self.options.wait);
        if waiter.is_waiting && timeout_at(deadline, waiter.updates.changed()).await.is_ok() {
            return Ok(());
        }
        let Waiter { approval, reason, run, .. } = waiter;
        let advice = format!("They can answer with `shellctl approve {approval}`; then repeat the same call");
        let mut error =
            ErrorKind::ApprovalPending.because(format!("this needs a person's approval. {reason} {advice}"));
        error.data.approval = Some(approval.clone());
        error.data.run = run.clone();
        Err(error)
    }

    /// The request that it waits for, if a person has been asked.
    pub fn request_id(&self) -> Option<ApprovalId> {
        self.waiter.as_ref().map(|waiter| waiter.approval.clone())
    }

    /// Takes back the request, unless another call waits for it too.
    pub fn withdraw(&mut self) {
        if let Some(waiter) = self.waiter.take() {
            self.approvals.queue.lock().withdraw(waiter);
        }
    }

    fn permit<R>(&self, judged: JudgedRequest<R>, queued: Option<(QueueGuard<'a>, usize)>) -> Permit<'a, R> {
        Permit { store: &self.approvals.services.store, caller: self.caller, judged, queued }
    }

    fn key_of<R: Request>(&self, judged: &JudgedRequest<R>) -> RequestKey {
        let mut hasher = self.approvals.hasher.build_hasher();
        judged.description.hash(&mut hasher);
        self.options.read_only.hash(&mut hasher);
        // An answer about running inside must not let the same command out.
        judged.assessment.verdict().outside.hash(&mut hasher);
        judged.request.hash_context(&mut hasher);
        RequestKey(hasher.finish())
    }

    /// If the session has changed while the call waited, this is another request than the one in the queue.
    fn stop_waiting_if_changed(&mut self, queue: &mut QueueGuard<'_>, key: RequestKey) -> Result<(), RpcError> {
        let is_outdated = |waiter: &mut Waiter| {
            let index = queue.find(&waiter.approval);
            index.is_none_or(|index| queue.entries[index].key != key)
        };
        let Some(waiter) = self.waiter.take_if(is_outdated) else { return Ok(()) };
        // Another call that waited for the same entry may have removed it after a denial, which holds for both.
        let denial = waiter.updates.borrow().clone();
        let run = waiter.run.clone();
        queue.withdraw(waiter);
        match denial {
            Some(message) => Err(denied(message, run)),
            None => Ok(()),
        }
    }

    fn take_opinion(&mut self, key: RequestKey) -> Option<Opinion> {
        let (reviewed_key, opinion) = self.opinion.take()?;
        if reviewed_key == key { Some(opinion) } else { None }
    }

    fn review_request_for<R>(&self, judged: &JudgedRequest<R>) -> ReviewRequest {
        ReviewRequest {
            actions: judged.assessment.actions.clone(),
            scripts: judged.assessment.judgement.scripts.clone(),
            cwd: judged.description.cwd.clone(),
            reason: self.options.reason.clone(),
        }
    }

    /// A denial holds even if it cannot be recorded.
    fn deny<R>(&self, queue: &mut QueueGuard<'_>, index: Option<usize>, judged: &JudgedRequest<R>) -> RpcError {
        let services = &self.approvals.services;
        let mut audit_entry = judged.audit_entry(self.caller);
        let mut earlier_row = None;
        if let Some(index) = index {
            let entry = queue.remove(index, ApprovalStatus::Denied);
            audit_entry.approval = Some(entry.row.approval);
            earlier_row = entry.run;
        }
        let run = history_row(&services.store, self.caller, judged, earlier_row);
        let run = run.map(|row| RunRow { status: RunStatus::Denied, ..row });
        audit_entry.run = judged.run_id(run.as_ref());
        services.store.commit_or_enqueue(audit::writes(&audit_entry, &judged.assessment.actions, run.as_ref()));
        if let Some(run) = &run {
            services.events.publish_run(run);
        }

        let verdict = judged.assessment.verdict();
        let who = match verdict.by {
            By::Model => "the reviewing model",
            By::Grant => "a person's earlier answer",
            _ => "the policy",
        };
        denied(format!("{who} denies this. {}", verdict.reason), audit_entry.run)
    }

    /// Records that a person is asked, puts the request where they can answer it, and gives its index there.
    fn add_to_queue<R>(
        &self,
        queue: &mut QueueGuard<'_>,
        key: RequestKey,
        judged: JudgedRequest<R>,
    ) -> Result<usize, RpcError> {
        let store = &self.approvals.services.store;
        let id = ids::approval();
        let run = history_row(store, self.caller, &judged, None);
        let run = run.map(|row| RunRow { status: RunStatus::AwaitingApproval, approval: Some(id.clone()), ..row });
        let run_id = judged.run_id(run.as_ref());
        let audit_entry =
            AuditEntry { run: run_id.clone(), approval: Some(id.clone()), ..judged.audit_entry(self.caller) };
        let writes = audit::writes(&audit_entry, &judged.assessment.actions, run.as_ref());

        let denials = denials_for(&judged.assessment.judgement);
        let entry = Entry::new(key, self.approval_row(id.clone(), run_id, judged), run, denials);
        queue.check_room_for(&entry)?;
        store.commit(writes)?;
        let updates = entry.updates.subscribe();
        let index = queue.push(entry);

        let approvals = self.approvals.clone();
        tokio::spawn(async move {
            let expiry = approvals.queue.expire_when_due(&id, updates);
            let notification =
                approvals.notifier.notify_if_unwatched(&approvals.queue, &approvals.services.events, &id);
            tokio::join!(expiry, notification);
        });
        Ok(index)
    }

    fn approval_row<R>(&self, approval: ApprovalId, run: Option<RunId>, judged: JudgedRequest<R>) -> ApprovalRow {
        let Assessment { actions, judgement, .. } = judged.assessment;
        let now = Timestamp::now();
        ApprovalRow {
            approval,
            workspace: judged.description.workspace.clone(),
            status: ApprovalStatus::Open,
            actions,
            parts: judgement.verdict.parts,
            reason: judgement.verdict.reason,
            by: judgement.verdict.by,
            requested_at: now,
            expires_at: Timestamp(now.0 + limits::APPROVAL_LIFETIME_MS),
            waiting: !self.options.wait.is_zero(),
            rules: judgement.grants,
            run,
            session: judged.description.session.clone(),
            client: self.caller.name.clone(),
            client_reason: self.options.reason.clone(),
            outside: judgement.verdict.outside,
        }
    }

    fn start_waiting(&mut self, queue: &mut QueueGuard<'_>, index: usize) {
        queue.entries[index].asker = Arc::downgrade(self.caller);
        if self.waiter.is_none() {
            let is_waiting = !self.options.wait.is_zero();
            self.waiter = Some(queue.add_waiter(index, is_waiting));
        }
    }
}

impl Drop for PendingApproval<'_> {
    /// The request stays in the queue, so that a repetition of the call finds its answer.
    fn drop(&mut self) {
        if let Some(waiter) = self.waiter.take() {
            self.approvals.queue.lock().remove_waiter(waiter);
        }
    }
}

/// Applies a person's answer, if there is one. It cannot allow what the policy has come to deny since.
fn apply_answer(queue: &mut QueueGuard<'_>, index: usize, assessment: &mut Assessment) -> Result<(), RpcError> {
    let status = queue.entries[index].row.status;
    if status == ApprovalStatus::Denied {
        let entry = queue.remove(index, ApprovalStatus::Denied);
        let message = entry.updates.borrow().clone().unwrap_or_default();
        return Err(denied(message, entry.row.run));
    }
    if status == ApprovalStatus::Allowed && assessment.verdict().decision != Decision::Deny {
        assessment.decide(Decision::Allow, By::Person, "A person allowed it.".into());
    }
    Ok(())
}

fn apply_opinion(opinion: Opinion, assessment: &mut Assessment) {
    if opinion.decision == Decision::Ask {
        assessment.judgement.verdict.reason += &format!(" {}", opinion.reason);
    } else {
        assessment.decide(opinion.decision, By::Model, opinion.reason);
    }
    assessment.review = Some(opinion.record);
}

fn denied(message: String, run: Option<RunId>) -> RpcError {
    let mut error = ErrorKind::Denied.because(message);
    error.data.run = run;
    error
}
