//! Takes a connection that waits for approval to the user, and keeps the tool call waiting while they can answer.
//!
//! Without a form the call returns, so that the model can tell them. It does so once for each request.

use std::collections::VecDeque;
use std::path::PathBuf;
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use shelld_protocol::{ApprovalId, Cursor, Overflow, ReadParams, Reply, RunId, Until};
use tokio::time::Instant;

use super::approval::Approvals;
use super::call::{Call, CallError};
use super::connection::DaemonConnection;
use crate::flags::millis;
use crate::follow::{self, StopReason, Stopped};
use crate::{between_calls, blocked};

/// While a request is open, a read cannot return early for another, so reads are this short.
const POLL_INTERVAL: Duration = Duration::from_millis(500);
const MAX_KNOWN_REQUESTS: usize = 256;

/// What a tool call waits for, and how much of the output it returns.
pub struct Wait {
    pub workspace: PathBuf,
    pub deadline: Instant,
    pub until: Option<Until>,
    pub pattern: Option<String>,
    pub max_bytes: Option<usize>,
    pub mask: Option<bool>,
    /// The call, if it was a read.
    pub read: Option<ReadParams>,
}

/// A request that the user has been shown, or the model told of.
struct KnownRequest {
    approval: ApprovalId,
    run: Option<RunId>,
}

pub struct WaitingConnections {
    agent: DaemonConnection,
    known: Mutex<VecDeque<KnownRequest>>,
}

impl WaitingConnections {
    pub fn new(agent: DaemonConnection) -> Self {
        Self { agent, known: Mutex::default() }
    }

    /// Goes on with a wait that `first` may have ended early for a connection. The result begins where `first` does.
    pub async fn go_on(
        &self,
        call: &Call,
        approvals: &Approvals,
        first: Reply,
        wait: Wait,
    ) -> Result<Reply, CallError> {
        self.forget_closed(approvals, &first);
        // A person may have answered between the end of the wait and the reply.
        let has_time_left = Instant::now() < wait.deadline && !first.more;
        let is_early = first.confined
            && has_time_left
            && Stopped::from_reply(first.clone(), wait.until()).reason == StopReason::TimedOut;
        if blocked::awaited_requests(&first).is_empty() && !is_early {
            return Ok(first);
        }
        let params = wait.params_to_read_again(&first);
        let mut reply = first.clone();
        let mut forms = Vec::new();
        loop {
            let open = blocked::awaited_requests(&reply);
            let mut must_tell_model = false;
            for approval in self.take_new(&reply, &open) {
                // Asking such a host ends the call, which it then repeats. That would repeat a command too.
                let form = if call.uses_input_required() { None } else { approvals.show_form(call, &approval).await? };
                match form {
                    Some(is_dismissed) => forms.push((approval, is_dismissed)),
                    None => must_tell_model = true,
                }
            }
            // A form stays on the screen while anything holds its flag.
            forms.retain(|(approval, _)| open.contains(approval));
            let is_dismissed = forms.iter().any(|(_, flag)| *flag.borrow());
            let time_left = wait.deadline.saturating_duration_since(Instant::now()).min(call.time_left());
            let stopped = Stopped::from_reply(reply, wait.until());
            let is_wait_over = stopped.reason != StopReason::TimedOut || stopped.last_reply.more || time_left.is_zero();
            if must_tell_model || is_dismissed || is_wait_over {
                self.advance_default_cursor(call, &wait, &stopped.last_reply).await;
                return Ok(between_calls::carry_over(&first, stopped.last_reply));
            }

            let mut params = params.clone();
            if open.is_empty() {
                call.clear_status();
                params.wait_ms = Some(millis(time_left));
                params.return_if_blocked = Some(true);
            } else {
                call.set_status(format!("a connection needs approval: {}", blocked::approve_command(&open)));
                params.wait_ms = Some(millis(time_left.min(POLL_INTERVAL)));
            }
            reply = self.read(call, params).await?;
            self.forget_closed(approvals, &reply);
        }
    }

    /// Has a host that repeats calls show a form for a waiting connection. Until it reads, a read is safe to repeat.
    pub async fn ask_before_read(
        &self,
        call: &Call,
        approvals: &Approvals,
        read: &ReadParams,
    ) -> Result<(), CallError> {
        if call.is_retry() && approvals.forward_answers(call).await {
            return Ok(());
        }
        let ReadParams { workspace, session, .. } = read.clone();
        let start = Some(Cursor(0));
        let empty_read = ReadParams { workspace, session, cursor: start, end: start, ..Default::default() };
        for approval in blocked::awaited_requests(&self.read(call, empty_read).await?) {
            approvals.show_form(call, &approval).await?;
        }
        Ok(())
    }

    async fn read(&self, call: &Call, params: ReadParams) -> Result<Reply, CallError> {
        Ok(self.agent.call(call.client_name(), params, || call.wait_until_abandoned()).await?)
    }

    /// The reads of [`go_on`](Self::go_on) name their cursor, so the next read would give their output again.
    async fn advance_default_cursor(&self, call: &Call, wait: &Wait, reply: &Reply) {
        if wait.read.as_ref().is_some_and(|read| read.cursor.is_some()) {
            return;
        }
        let shown = ReadParams { end: Some(reply.cursor), ..wait.session_params(reply) };
        let _ = self.read(call, follow::skip_to_end(shown)).await;
    }

    /// Gives those of the `open` requests that were not known, and remembers them.
    fn take_new(&self, reply: &Reply, open: &[ApprovalId]) -> Vec<ApprovalId> {
        let mut known = self.known();
        let is_new = |approval: &&ApprovalId| !known.iter().any(|request| request.approval == **approval);
        let new: Vec<ApprovalId> = open.iter().filter(is_new).cloned().collect();
        for approval in &new {
            known.push_front(KnownRequest { approval: approval.clone(), run: reply.run.clone() });
        }
        known.truncate(MAX_KNOWN_REQUESTS);
        new
    }

    /// Also takes their forms off the screen.
    fn forget_closed(&self, approvals: &Approvals, reply: &Reply) {
        let open = blocked::awaited_requests(reply);
        self.known().retain(|request| {
            let is_closed = request.run == reply.run && !open.contains(&request.approval);
            if is_closed {
                approvals.close_form(&request.approval);
            }
            !is_closed
        });
    }

    fn known(&self) -> MutexGuard<'_, VecDeque<KnownRequest>> {
        self.known.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Wait {
    /// As in the daemon, a pattern alone is awaited until the command ends.
    fn until(&self) -> Until {
        self.until.unwrap_or(if self.pattern.is_some() { Until::Exit } else { Until::Settled })
    }

    fn session_params(&self, reply: &Reply) -> ReadParams {
        ReadParams {
            workspace: self.workspace.clone(),
            session: Some(reply.session.0.clone()),
            stream: self.read.as_ref().and_then(|read| read.stream),
            mask: self.mask,
            ..Default::default()
        }
    }

    fn params_to_read_again(&self, first: &Reply) -> ReadParams {
        let read = self.read.clone().unwrap_or_default();
        ReadParams {
            run: first.run.clone(),
            cursor: Some(first.start),
            end: read.end,
            until: Some(self.until()),
            pattern: self.pattern.clone(),
            max_bytes: self.max_bytes,
            overflow: read.overflow.or(Some(Overflow::Elide)),
            ..self.session_params(first)
        }
    }
}
