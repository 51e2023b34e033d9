//! One call's way to a decision.
//!
//! The caller alternates: it looks at its session and calls [`Petition::decide`], and if that gives no leave, it lets
//! go of the session and calls [`Petition::wait`]. So what is approved is the session as it is when the call acts.

use std::hash::BuildHasher;
use std::sync::Arc;
use std::time::Duration;

use shelld_protocol::{
    Action, Allowed, ApprovalId, ApprovalRow, ApprovalStatus, AuditEntry, By, Decision, ErrorKind, ReviewRecord,
    RpcError, RunId, RunRow, RunStatus, Timestamp, limits,
};
use tokio::sync::watch;
use tokio::time::{Instant, timeout_at};

use super::queue::{Desk, Entry};
use super::request::Case;
use super::review::{Opinion, Question};
use super::{Approvals, Approved, Caller, Request, audit};
use crate::ids;
use crate::session::SessionRecord;
use crate::store::Write;

/// The Ask group of params.
pub struct Ask {
    pub wait: Duration,
    pub reason: Option<String>,
    pub read_only: bool,
}

pub struct Petition {
    approvals: Arc<Approvals>,
    caller: Arc<Caller>,
    ask: Ask,
    /// Set when a person is first asked.
    deadline: Option<Instant>,
    /// What to put to the model, for the request with this key.
    question: Option<(u64, Question)>,
    opinion: Option<(u64, Opinion)>,
    ticket: Option<Ticket>,
}

/// A place among those who wait for an entry of the queue.
struct Ticket {
    approval: ApprovalId,
    run: Option<RunId>,
    reason: String,
    news: watch::Receiver<Option<String>>,
    is_counted: bool,
}

/// A recorded decision to go ahead.
pub struct Leave {
    pub allowed: Allowed,
    run: Option<RunRow>,
}

/// A request with its judgement so far.
struct Matter<'a> {
    request: &'a Request,
    key: u64,
    case: Case,
    review: Option<ReviewRecord>,
}

impl Leave {
    pub fn approve<T>(self, value: T) -> Approved<T> {
        Approved { value, run: self.run }
    }
}

impl Petition {
    pub fn new(approvals: Arc<Approvals>, caller: Arc<Caller>, ask: Ask) -> Self {
        Self { approvals, caller, ask, deadline: None, question: None, opinion: None, ticket: None }
    }

    /// Gives leave, an error, or `None` to wait. `starts` is the session that the request would start.
    pub fn decide(&mut self, request: &Request, starts: Option<SessionRecord>) -> Result<Option<Leave>, RpcError> {
        let approvals = self.approvals.clone();
        let case = match self.caller.is_person && !self.ask.read_only {
            true => Case::of_person(request),
            false => approvals.examine(&self.caller, request, self.ask.read_only),
        };
        let mut matter =
            Matter { request, key: approvals.hasher.hash_one((request, self.ask.read_only)), case, review: None };
        let mut desk = approvals.queue.desk();
        // If the session has changed meanwhile, this is another request.
        let is_stale =
            |ticket: &mut Ticket| desk.find(&ticket.approval).is_none_or(|index| desk.entries[index].key != matter.key);
        if let Some(ticket) = self.ticket.take_if(is_stale) {
            // Another call that waited with this one may have taken a denial, which is for both.
            let refusal = ticket.news.borrow().clone().map(|message| denial(message, ticket.run.clone()));
            ticket.withdraw(&mut desk);
            refusal.map_or(Ok(()), Err)?;
        }
        let index = desk.entries.iter().position(|entry| entry.key == matter.key && !self.caller.is_person);
        let is_denied = matter.case.judgement.verdict.decision == Decision::Deny;
        match index.map(|index| (index, desk.entries[index].row.status)) {
            Some((index, ApprovalStatus::Denied)) => {
                let entry = desk.remove(index, ApprovalStatus::Denied);
                return Err(denial(entry.news.borrow().clone().unwrap_or_default(), entry.row.run));
            }
            Some((_, ApprovalStatus::Allowed)) if !is_denied => {
                let verdict = &mut matter.case.judgement.verdict;
                (verdict.decision, verdict.by, verdict.reason) =
                    (Decision::Allow, By::Person, "A person allowed it.".into());
            }
            None if matter.case.judgement.reviewable
                && approvals.reviewer.is_some()
                && !self.apply_opinion(&mut matter) =>
            {
                return Ok(None);
            }
            _ => {}
        }
        match (matter.case.judgement.verdict.decision, index) {
            (Decision::Allow, _) => self.allow(desk, index, matter, starts).map(Some),
            (Decision::Deny, _) => Err(self.deny(desk, index, matter)),
            (Decision::Ask, _) => {
                let index = index.map_or_else(|| self.open(&mut desk, matter), Ok)?;
                self.join(&mut desk, index);
                Ok(None)
            }
        }
    }

    /// Returns when it is time to decide again.
    pub async fn wait(&mut self) -> Result<(), RpcError> {
        if let (Some((key, question)), Some(reviewer)) = (self.question.take(), &self.approvals.reviewer) {
            self.opinion = Some((key, reviewer.review(question).await));
            return Ok(());
        }
        let Some(ticket) = &mut self.ticket else { return Ok(()) };
        let deadline = *self.deadline.get_or_insert_with(|| Instant::now() + self.ask.wait);
        if ticket.is_counted && timeout_at(deadline, ticket.news.changed()).await.is_ok() {
            return Ok(());
        }
        let Ticket { approval, reason, run, .. } = &*ticket;
        let advice = format!("They can answer with `shellctl approve {approval}`; then repeat the same call");
        let mut error =
            ErrorKind::ApprovalPending.because(format!("this needs a person's approval. {reason} {advice}"));
        (error.data.approval, error.data.run) = (Some(approval.clone()), run.clone());
        Err(error)
    }

    /// Takes back the request, unless another call waits for it too.
    pub fn withdraw(&mut self) {
        self.ticket.take().into_iter().for_each(|ticket| ticket.withdraw(&mut self.approvals.queue.desk()));
    }

    /// False if the model has yet to be asked.
    fn apply_opinion(&mut self, matter: &mut Matter<'_>) -> bool {
        let Some((_, opinion)) = self.opinion.take().filter(|(key, _)| *key == matter.key) else {
            let (actions, scripts) = (matter.case.actions.clone(), matter.case.judgement.scripts.clone());
            let question =
                Question { actions, scripts, cwd: matter.request.cwd.clone(), reason: self.ask.reason.clone() };
            self.question = Some((matter.key, question));
            return false;
        };
        let verdict = &mut matter.case.judgement.verdict;
        match opinion.decision {
            Decision::Ask => verdict.reason = format!("{} {}", verdict.reason, opinion.reason),
            decision => (verdict.decision, verdict.by, verdict.reason) = (decision, By::Model, opinion.reason),
        }
        matter.review = Some(opinion.record);
        true
    }

    fn allow(
        &mut self,
        mut desk: Desk<'_>,
        index: Option<usize>,
        matter: Matter<'_>,
        starts: Option<SessionRecord>,
    ) -> Result<Leave, RpcError> {
        let session =
            starts.as_ref().map(|record| record.row.session.clone()).or_else(|| matter.request.session.clone());
        let entry = index.map(|index| &desk.entries[index]);
        let run = self.run_row(&matter, entry, RunStatus::Running);
        let run = run.map(|run| RunRow { session: session.clone(), started_at: Some(Timestamp::now()), ..run });
        let record =
            AuditEntry { session, ..self.record(&matter, run.as_ref(), entry.map(|entry| &entry.row.approval)) };
        let mut writes = writes(&record, &matter, run.as_ref());
        writes.extend(starts.map(Box::new).map(Write::Session));
        self.approvals.services.store.commit(writes)?;
        index.map(|index| desk.remove(index, ApprovalStatus::Allowed));
        let verdict = matter.case.judgement.verdict;
        Ok(Leave { allowed: Allowed { decision: Decision::Allow, by: verdict.by, reason: verdict.reason }, run })
    }

    /// A denial holds even if it cannot be recorded.
    fn deny(&mut self, mut desk: Desk<'_>, index: Option<usize>, matter: Matter<'_>) -> RpcError {
        let entry = index.map(|index| desk.remove(index, ApprovalStatus::Denied));
        let run = self.run_row(&matter, entry.as_ref(), RunStatus::Denied);
        let record = self.record(&matter, run.as_ref(), entry.as_ref().map(|entry| &entry.row.approval));
        self.approvals.services.store.record(writes(&record, &matter, run.as_ref()));
        run.iter().for_each(|run| desk.announce_run(run));
        let verdict = matter.case.judgement.verdict;
        let judge = if verdict.by == By::Model { "the reviewing model" } else { "the policy" };
        denial(format!("{judge} denies this. {}", verdict.reason), record.run)
    }

    fn open(&mut self, desk: &mut Desk<'_>, matter: Matter<'_>) -> Result<usize, RpcError> {
        let approval = ids::approval();
        let run = self
            .run_row(&matter, None, RunStatus::AwaitingApproval)
            .map(|run| RunRow { approval: Some(approval.clone()), ..run });
        let writes = writes(&self.record(&matter, run.as_ref(), Some(&approval)), &matter, run.as_ref());
        let (Case { actions, judgement }, now) = (matter.case, Timestamp::now());
        let row = ApprovalRow {
            approval: approval.clone(),
            workspace: matter.request.workspace.clone(),
            status: ApprovalStatus::Open,
            actions,
            parts: judgement.verdict.parts,
            reason: judgement.verdict.reason,
            by: judgement.verdict.by,
            requested_at: now,
            expires_at: Timestamp(now.0 + limits::APPROVAL_LIFETIME_MS),
            waiting: !self.ask.wait.is_zero(),
            rules: judgement.grants,
            run: run.as_ref().map(|run| run.run.clone()),
            session: matter.request.session.clone(),
            client: self.caller.name.clone(),
            client_reason: self.ask.reason.clone(),
        };
        let bytes = serde_json::to_vec(&row).map_or(0, |json| json.len() + 1);
        desk.check_room(bytes)?;
        self.approvals.services.store.commit(writes)?;

        let (news, watcher) = watch::channel(None);
        let expires = Instant::now() + Duration::from_millis(limits::APPROVAL_LIFETIME_MS);
        run.iter().for_each(|run| desk.announce_run(run));
        desk.entries.push(Entry {
            key: matter.key,
            row,
            run,
            asker: Arc::downgrade(&self.caller),
            expires,
            bytes,
            waiters: 0,
            news,
        });
        desk.announce(desk.entries.len() - 1);
        let approvals = self.approvals.clone();
        tokio::spawn(async move {
            tokio::join!(approvals.queue.expire(&approval, watcher), approvals.call_attention_to(&approval))
        });
        Ok(desk.entries.len() - 1)
    }

    fn join(&mut self, desk: &mut Desk<'_>, index: usize) {
        let entry = &mut desk.entries[index];
        entry.asker = Arc::downgrade(&self.caller);
        if self.ticket.is_none() {
            let (row, is_counted) = (&entry.row, !self.ask.wait.is_zero());
            let (approval, run, reason) = (row.approval.clone(), row.run.clone(), row.reason.clone());
            self.ticket = Some(Ticket { approval, run, reason, news: entry.news.subscribe(), is_counted });
            let waiters = entry.waiters + usize::from(is_counted);
            desk.set_waiters(index, waiters);
        }
    }

    /// A command keeps the row that it got with its first request.
    fn run_row(&self, matter: &Matter<'_>, entry: Option<&Entry>, status: RunStatus) -> Option<RunRow> {
        let request = matter.request;
        let Some(Action::Command { command, .. }) = request.actions.first().filter(|_| request.is_run) else {
            return None;
        };
        let row = entry.and_then(|entry| entry.run.clone()).unwrap_or_else(|| RunRow {
            run: self.approvals.services.store.new_run_id(),
            workspace: request.workspace.clone(),
            command: command.clone(),
            cwd: request.cwd.clone(),
            requested_at: Timestamp::now(),
            session: request.session.clone(),
            ..RunRow::default()
        });
        Some(RunRow { status, client: self.caller.name.clone(), ..row })
    }

    fn record(&self, matter: &Matter<'_>, run: Option<&RunRow>, approval: Option<&ApprovalId>) -> AuditEntry {
        AuditEntry {
            session: matter.request.session.clone(),
            run: run.map(|run| run.run.clone()),
            approval: approval.cloned(),
            review: matter.review.clone(),
            ..audit::verdict_entry(&self.caller, &matter.request.workspace, &matter.case.judgement.verdict)
        }
    }
}

impl Drop for Petition {
    /// The request stays open for the call's repetition.
    fn drop(&mut self) {
        self.ticket.take().map(|ticket| ticket.leave(&mut self.approvals.queue.desk()));
    }
}

impl Ticket {
    fn leave(self, desk: &mut Desk<'_>) -> Option<usize> {
        let index = desk.find(&self.approval)?;
        desk.set_waiters(index, desk.entries[index].waiters - usize::from(self.is_counted));
        Some(index)
    }

    fn withdraw(self, desk: &mut Desk<'_>) {
        if let Some(index) = self.leave(desk).filter(|index| desk.entries[*index].waiters == 0) {
            desk.lapse(index, ApprovalStatus::Withdrawn);
        }
    }
}

fn writes(record: &AuditEntry, matter: &Matter<'_>, run: Option<&RunRow>) -> Vec<Write> {
    audit::writes(record, &matter.case.actions).chain(run.cloned().map(Box::new).map(Write::Run)).collect()
}

fn denial(message: String, run: Option<RunId>) -> RpcError {
    let mut error = ErrorKind::Denied.because(message);
    error.data.run = run;
    error
}
