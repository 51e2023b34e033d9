//! Takes a call that needs approval to the user, and waits for their answer wherever they give it.
//!
//! The call is first made without waiting, and then repeated in short waits, so that whenever the answer comes the
//! command gets the time that is left. A form outlives a call that ran out of time: its repetition finds the answer.

use std::collections::HashMap;
use std::future::pending;
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use rmcp::model::{ClientResult, ElicitRequest, ElicitResult, InputRequest, ServerRequest};
use rmcp::service::PeerRequestOptions;
use rmcp::{Peer, RoleServer};
use shelld_client::{Connector, Error};
use shelld_protocol::{ApprovalId, ApprovalListParams, ErrorKind, InfoParams, Method, Role, limits};
use tokio::sync::watch;
use tokio::time::{Instant, sleep};

use super::call::{Call, Stop};
use super::link::Link;
use super::question;

const ONE_WAIT: Duration = Duration::from_secs(2);
/// The wait for a user who has no form, and may not know that they are being asked until the model tells them.
const WAIT_WITHOUT_FORM: Duration = Duration::from_secs(20);
const LIFETIME: Duration = Duration::from_millis(limits::APPROVAL_LIFETIME_MS);

/// Dropping one takes its form off the screen.
struct Form {
    is_dismissed: watch::Receiver<bool>,
    expires: Instant,
}

pub struct Approvals {
    agent: Link,
    person: Link,
    wait: Option<Duration>,
    /// The requests that the user has been shown. Each goes when it is decided or has expired.
    forms: Mutex<HashMap<ApprovalId, Form>>,
}

impl Approvals {
    pub fn new(agent: Link, connector: Connector, wait: Option<Duration>) -> Self {
        Self { agent, person: Link::new(connector.role(Role::Person)), wait, forms: Mutex::default() }
    }

    /// Makes the call that `params` builds from how long it may wait, in milliseconds: for approval, then for output.
    pub async fn call<M: Method>(&self, call: &Call, params: impl Fn(u64, u64) -> M) -> Result<M::Result, Stop> {
        let attempt = |wait: Duration| {
            let wait = wait.min(call.time_left());
            let params = params(wait.as_millis() as u64, call.time_left().saturating_sub(wait).as_millis() as u64);
            self.agent.call(call.host(), params, || call.over())
        };
        let is_dismissed = self.take_answers(call).await;
        let mut outcome = attempt(Duration::ZERO).await;
        let Some(approval) = awaited(&outcome).filter(|_| !is_dismissed) else { return Ok(outcome?) };

        call.set_status(format!("needs approval: shellctl approve {approval}"));
        let form = self.show(call, &approval).await?;
        let wait = self.wait.unwrap_or(if form.is_some() { Duration::MAX } else { WAIT_WITHOUT_FORM });
        let until = Instant::now() + wait.min(call.time_left());
        let is_wanted = || form.as_ref().is_none_or(|is_dismissed| !*is_dismissed.borrow());
        // A cancelled call makes one more attempt, whose cancellation withdraws the request.
        while awaited(&outcome).is_some() && (call.context.ct.is_cancelled() || Instant::now() < until && is_wanted()) {
            let left = until.saturating_duration_since(Instant::now());
            outcome = attempt(left.clamp(Duration::from_millis(100), ONE_WAIT)).await;
        }
        if awaited(&outcome).is_none() || !is_wanted() {
            self.forms().remove(&approval);
        }
        Ok(outcome?)
    }

    /// Gives whether the form gets dismissed, or `None` if the user cannot be shown one.
    async fn show(&self, call: &Call, approval: &ApprovalId) -> Result<Option<watch::Receiver<bool>>, Stop> {
        if !call.capabilities().elicitation.is_some_and(|elicitation| elicitation.supports_form()) {
            return Ok(None);
        }
        let open = self.agent.call(call.host(), ApprovalListParams::default(), || call.over()).await;
        let row = open.ok().and_then(|open| open.approvals.into_iter().find(|row| row.approval == *approval));
        let Some(form) = row.as_ref().and_then(question::form) else { return Ok(None) };
        // A host that itself runs inside a session cannot speak for a person.
        if self.person.call(call.host(), InfoParams {}, || call.over()).await.is_err() {
            return Ok(None);
        }

        let mut forms = self.forms();
        forms.retain(|_, form| form.expires > Instant::now() && !*form.is_dismissed.borrow());
        if let Some(shown) = forms.get(approval).filter(|_| !call.asks_by_result()) {
            return Ok(Some(shown.is_dismissed.clone()));
        }
        let (dismissal, is_dismissed) = watch::channel(false);
        forms.insert(approval.clone(), Form { is_dismissed: is_dismissed.clone(), expires: Instant::now() + LIFETIME });
        if call.asks_by_result() {
            return Err(Stop::Question(key(approval), Box::new(InputRequest::Elicitation(form))));
        }
        let (peer, person, host, approval) =
            (call.context.peer.clone(), self.person.clone(), call.host(), approval.clone());
        tokio::spawn(async move {
            let answer = elicit(&peer, form, dismissal.closed()).await;
            if !resolve(&person, host, &approval, answer).await {
                dismissal.send_replace(true);
            }
        });
        Ok(Some(is_dismissed))
    }

    /// Passes on the answers that came with a repeated call, and says whether a form was dismissed.
    async fn take_answers(&self, call: &Call) -> bool {
        let answered = |approval: &ApprovalId| Some((approval.clone(), call.answer(&key(approval))?));
        let answers: Vec<(_, ElicitResult)> = self.forms().keys().filter_map(answered).collect();
        let mut is_dismissed = false;
        for (approval, answer) in answers {
            self.forms().remove(&approval);
            is_dismissed |= question::resolution(&approval, &answer).is_none();
            resolve(&self.person, call.host(), &approval, Some(answer)).await;
        }
        is_dismissed
    }

    fn forms(&self) -> MutexGuard<'_, HashMap<ApprovalId, Form>> {
        self.forms.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

fn key(approval: &ApprovalId) -> String {
    format!("approval-{approval}")
}

fn awaited<T>(outcome: &Result<T, Error>) -> Option<ApprovalId> {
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
        () = sleep(LIFETIME) => {}
    }
    let _ = shown.cancel(Some("the request is no longer open".into())).await;
    None
}

/// Says whether the request is decided now.
async fn resolve(person: &Link, host: String, approval: &ApprovalId, answer: Option<ElicitResult>) -> bool {
    let Some(resolution) = answer.and_then(|answer| question::resolution(approval, &answer)) else { return false };
    person.call(host, resolution, pending::<()>).await.is_ok()
}
