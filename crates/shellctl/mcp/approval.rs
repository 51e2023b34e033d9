//! Takes a call that needs approval to the user, and waits for their answer wherever they give it.
//!
//! The call is first made without waiting, and then repeated in short waits, so that whenever the answer comes the
//! command gets the time that is left. A form outlives a call that ran out of time: its repetition finds the answer.

use std::collections::HashMap;
use std::future::pending;
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use rmcp::model::{ClientResult, ElicitRequest, ElicitResult, ElicitationAction, InputRequest, ServerRequest};
use rmcp::service::PeerRequestOptions;
use rmcp::{Peer, RoleServer};
use shelld_client::{AgentMarker, Connector, Error};
use shelld_protocol::{ApprovalId, ApprovalListParams, ErrorKind, InfoParams, Method, Role, limits};
use tokio::sync::watch;
use tokio::time::{Instant, sleep};

use super::call::{Call, CallError};
use super::connection::DaemonConnection;
use super::form;
use crate::ask::Request;

/// The longest, and the shortest, that one attempt waits for approval.
const MAX_ATTEMPT_WAIT: Duration = Duration::from_secs(2);
const MIN_ATTEMPT_WAIT: Duration = Duration::from_millis(100);
/// The wait for a user who has no form, and may not know that they are being asked until the model tells them.
const WAIT_WITHOUT_FORM: Duration = Duration::from_secs(20);
const FORM_LIFETIME: Duration = Duration::from_millis(limits::APPROVAL_LIFETIME_MS);
/// Codex declines a form by itself if its settings forbid questions. It does so sooner than a person could read one.
const MIN_READING_TIME: Duration = Duration::from_secs(2);

/// Dropping one takes its form off the screen.
struct ShownForm {
    is_dismissed: watch::Receiver<bool>,
    shown_at: Instant,
}

/// How long one attempt at a call may wait.
pub struct Waits {
    pub for_approval_ms: u64,
    pub for_output_ms: u64,
}

pub struct Approvals {
    agent: DaemonConnection,
    person: DaemonConnection,
    /// A model has started this server as a command, and would itself answer the forms.
    is_started_by_model: bool,
    /// What `--approval-wait` gave.
    wait: Option<Duration>,
    /// The requests that the user has been shown. Each goes when it is decided or has expired.
    forms: Mutex<HashMap<ApprovalId, ShownForm>>,
}

impl Approvals {
    pub fn new(agent: DaemonConnection, connector: Connector, wait: Option<Duration>) -> Self {
        let is_started_by_model = AgentMarker::find_of_command(connector.paths()).is_some();
        Self {
            agent,
            person: DaemonConnection::new(connector.role(Role::Person)),
            is_started_by_model,
            wait,
            forms: Mutex::default(),
        }
    }

    /// Makes the call that `params` builds, as often as it takes to get a decision.
    pub async fn call<M: Method>(&self, call: &Call, params: impl Fn(Waits) -> M) -> Result<M::Result, CallError> {
        let attempt = |approval_wait: Duration| {
            let approval_wait = approval_wait.min(call.time_left());
            let waits = Waits {
                for_approval_ms: approval_wait.as_millis() as u64,
                for_output_ms: call.time_left().saturating_sub(approval_wait).as_millis() as u64,
            };
            self.agent.call(call.client_name(), params(waits), || call.wait_until_abandoned())
        };
        let was_dismissed = self.forward_answers(call).await;
        let mut outcome = attempt(Duration::ZERO).await;
        let Some(approval) = pending_approval(&outcome) else { return Ok(outcome?) };
        if was_dismissed {
            return Ok(outcome?);
        }

        call.set_status(format!("needs approval: shellctl approve {approval}"));
        let form = self.show_form(call, &approval).await?;
        let wait = self.wait.unwrap_or(if form.is_some() { Duration::MAX } else { WAIT_WITHOUT_FORM });
        let deadline = Instant::now() + wait.min(call.time_left());
        let is_dismissed = || form.as_ref().is_some_and(|is_dismissed| *is_dismissed.borrow());
        while pending_approval(&outcome).is_some() {
            // A cancelled call makes one more attempt, whose cancellation withdraws the request.
            if !call.is_cancelled() && (Instant::now() >= deadline || is_dismissed()) {
                break;
            }
            let time_left = deadline.saturating_duration_since(Instant::now());
            outcome = attempt(time_left.clamp(MIN_ATTEMPT_WAIT, MAX_ATTEMPT_WAIT)).await;
        }
        if pending_approval(&outcome).is_none() || is_dismissed() {
            self.forms().remove(&approval);
        }
        Ok(outcome?)
    }

    /// Gives a flag that is set if the user dismisses the form, or `None` if they cannot be shown one.
    pub async fn show_form(
        &self,
        call: &Call,
        approval: &ApprovalId,
    ) -> Result<Option<watch::Receiver<bool>>, CallError> {
        let Some(form) = self.build_form(call, approval).await else { return Ok(None) };
        let mut forms = self.forms();
        forms.retain(|_, form| form.shown_at.elapsed() < FORM_LIFETIME && !*form.is_dismissed.borrow());
        if let Some(shown) = forms.get(approval)
            && !call.uses_input_required()
        {
            return Ok(Some(shown.is_dismissed.clone()));
        }
        let (dismissal, is_dismissed) = watch::channel(false);
        let shown_at = Instant::now();
        let shown = ShownForm { is_dismissed: is_dismissed.clone(), shown_at };
        forms.insert(approval.clone(), shown);
        if call.uses_input_required() {
            return Err(CallError::InputRequired(answer_key(approval), Box::new(InputRequest::Elicitation(form))));
        }

        let peer = call.context.peer.clone();
        let person = self.person.clone();
        let client_name = call.client_name();
        let approval = approval.clone();
        tokio::spawn(async move {
            let answer = elicit(&peer, form, dismissal.closed()).await;
            let answer = answer.filter(|answer| !is_declined_by_host(&client_name, answer, shown_at));
            if !resolve(&person, client_name, &approval, answer).await {
                dismissal.send_replace(true);
            }
        });
        Ok(Some(is_dismissed))
    }

    /// Takes the form of a request that is no longer open off the screen.
    pub fn close_form(&self, approval: &ApprovalId) {
        self.forms().remove(approval);
    }

    async fn build_form(&self, call: &Call, approval: &ApprovalId) -> Option<ElicitRequest> {
        if self.is_started_by_model || !call.capabilities().elicitation?.supports_form() {
            return None;
        }
        let abandoned = || call.wait_until_abandoned();
        let open = self.agent.call(call.client_name(), ApprovalListParams::default(), abandoned).await.ok()?;
        let row = open.approvals.into_iter().find(|row| row.approval == *approval)?;
        let run = match Request::lookup(&row) {
            Some(lookup) => lookup.row_in(self.agent.call(call.client_name(), lookup.params(), abandoned).await.ok()),
            None => None,
        };
        let form = form::build(&Request::new(row, run))?;
        // A host that itself runs inside a session cannot speak for a person, and is refused here.
        self.person.call(call.client_name(), InfoParams {}, abandoned).await.ok()?;
        Some(form)
    }

    /// Passes on the answers that came with a repeated call, and says whether a form was dismissed.
    pub async fn forward_answers(&self, call: &Call) -> bool {
        let shown: Vec<ApprovalId> = self.forms().keys().cloned().collect();
        let mut was_dismissed = false;
        for approval in shown {
            let Some(answer) = call.answer::<ElicitResult>(&answer_key(&approval)) else { continue };
            let Some(form) = self.forms().remove(&approval) else { continue };
            if is_declined_by_host(&call.client_name(), &answer, form.shown_at) {
                was_dismissed = true;
                continue;
            }
            if form::resolution(&approval, &answer).is_none() {
                was_dismissed = true;
            }
            resolve(&self.person, call.client_name(), &approval, Some(answer)).await;
        }
        was_dismissed
    }

    fn forms(&self) -> MutexGuard<'_, HashMap<ApprovalId, ShownForm>> {
        self.forms.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// Such an answer is not the user's denial, so the request stays open for them.
fn is_declined_by_host(client_name: &str, answer: &ElicitResult, shown_at: Instant) -> bool {
    client_name.to_lowercase().contains("codex")
        && answer.action == ElicitationAction::Decline
        && shown_at.elapsed() < MIN_READING_TIME
}

fn answer_key(approval: &ApprovalId) -> String {
    format!("approval-{approval}")
}

fn pending_approval<T>(outcome: &Result<T, Error>) -> Option<ApprovalId> {
    match outcome {
        Err(Error::Rpc(error)) if error.kind() == ErrorKind::ApprovalPending => error.data.approval.clone(),
        _ => None,
    }
}

async fn elicit(
    peer: &Peer<RoleServer>,
    form: ElicitRequest,
    unwanted: impl Future<Output = ()>,
) -> Option<ElicitResult> {
    let request = ServerRequest::ElicitRequest(form);
    let mut shown = peer.send_cancellable_request(request, PeerRequestOptions::no_options()).await.ok()?;
    tokio::select! {
        reply = &mut shown.rx => return match reply {
            Ok(Ok(ClientResult::ElicitResult(answer))) => Some(answer),
            _ => None,
        },
        () = unwanted => {}
        () = sleep(FORM_LIFETIME) => {}
    }
    let _ = shown.cancel(Some("the request is no longer open".into())).await;
    None
}

/// Says whether the request is decided now.
async fn resolve(
    person: &DaemonConnection,
    client_name: String,
    approval: &ApprovalId,
    answer: Option<ElicitResult>,
) -> bool {
    let Some(resolution) = answer.and_then(|answer| form::resolution(approval, &answer)) else { return false };
    person.call(client_name, resolution, pending::<()>).await.is_ok()
}
