//! Each tool as a call to the daemon, with the defaults that suit a model.

use std::collections::VecDeque;
use std::path::Path;
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use shelld_client::Connector;
use shelld_protocol::limits::{DEFAULT_OUTPUT_BYTES, DEFAULT_RUN_WAIT_MS, DEFAULT_SEND_WAIT_MS};
use shelld_protocol::{
    CloseParams, CreateParams, DiffParams, Env, ErrorKind, InterruptParams, ListParams, Method, Overflow, ReadParams,
    Reply, RunId, RunParams, SearchParams, SendParams, SessionId, State, UndoParams, Until,
};
use tokio::time::Instant;

use super::approval::{Approvals, Waits};
use super::arguments::Arguments;
use super::call::{Call, CallError};
use super::changes;
use super::connection::DaemonConnection;
use super::render;
use super::waiting::{Wait, WaitingConnections};
use crate::flags;
use crate::run_lookup::RunLookup;

const MAX_LISTED_SESSIONS: usize = 100;
const MAX_CONTEXT_LINES: usize = 20;
const MAX_REMEMBERED_PROMPTS: usize = 256;

/// A command that the model last saw waiting for input.
struct Prompt {
    session: SessionId,
    /// The name or id that the model used.
    session_key: String,
    run: RunId,
}

pub struct Tools {
    agent: DaemonConnection,
    approvals: Approvals,
    connections: WaitingConnections,
    base_env: Env,
    prompts: Mutex<VecDeque<Prompt>>,
}

impl Tools {
    pub fn new(connector: Connector, approval_wait: Option<Duration>) -> Self {
        let agent = DaemonConnection::new(connector.clone());
        let approvals = Approvals::new(agent.clone(), connector, approval_wait);
        let connections = WaitingConnections::new(agent.clone());
        Self { agent, approvals, connections, base_env: flags::current_env(), prompts: Mutex::default() }
    }

    pub async fn call(
        &self,
        call: &Call,
        tool: &str,
        arguments: Arguments,
        workspace: &Path,
    ) -> Result<String, CallError> {
        match tool {
            "terminal_run" => self.run(call, arguments.into_params(workspace)?).await,
            "terminal_create" => self.create(call, arguments.into_params(workspace)?).await,
            "terminal_send" => self.send(call, arguments.into_params(workspace)?).await,
            "terminal_read" => self.read(call, arguments.into_params(workspace)?).await,
            "terminal_search" => {
                let mut params: SearchParams = arguments.into_params(workspace)?;
                params.context = params.context.map(|lines| lines.min(MAX_CONTEXT_LINES));
                Ok(render::matches(&self.call_directly(call, params.clone()).await?, &params))
            }
            "terminal_interrupt" => {
                let params: InterruptParams = arguments.into_params(workspace)?;
                self.call_directly(call, params.clone()).await?;
                // An interrupt's own reply would leave its output to be read a second time.
                let InterruptParams { workspace, session, mask, .. } = params;
                self.read(call, ReadParams { workspace, session: Some(session), mask, ..Default::default() }).await
            }
            "terminal_close" => {
                let params: CloseParams = arguments.into_params(workspace)?;
                self.call_directly(call, params.clone()).await?;
                self.take_prompt(&params.session);
                Ok(format!("[session {} is closed]", params.session))
            }
            "terminal_list" => {
                let params = ListParams { limit: Some(MAX_LISTED_SESSIONS), ..arguments.into_params(workspace)? };
                Ok(render::sessions(&self.call_directly(call, params).await?.sessions, workspace))
            }
            "terminal_diff" => {
                let mut params: DiffParams = arguments.into_params(workspace)?;
                params.max_bytes.get_or_insert(DEFAULT_OUTPUT_BYTES);
                let diff = self.call_directly(call, params).await.map_err(changes::without_session_advice)?;
                Ok(changes::diff(&diff))
            }
            "terminal_undo" => {
                let given: UndoParams = arguments.into_params(workspace)?;
                let params =
                    |waits: Waits| UndoParams { approval_wait_ms: Some(waits.for_approval_ms), ..given.clone() };
                let undone = self.approvals.call(call, params).await.map_err(changes::without_session_advice)?;
                let mut row = None;
                if let Some(lookup) = RunLookup::of_only(workspace.as_ref(), &undone.runs) {
                    row = lookup.row_in(self.call_directly(call, lookup.params()).await.ok());
                }
                Ok(changes::undone(&undone, row.as_ref()))
            }
            _ => Err(CallError::Failed(format!("there is no tool {tool}"))),
        }
    }

    async fn run(&self, call: &Call, given: RunParams) -> Result<String, CallError> {
        if given.session.is_some() && (given.cwd.is_some() || given.env.is_some()) {
            let problem = "`cwd` and `env` are for a fresh shell; in a session, put `cd` or `export` in the command";
            return Err(CallError::Failed(problem.into()));
        }
        let wait_ms = given.wait_ms.unwrap_or(DEFAULT_RUN_WAIT_MS);
        let deadline = deadline_after(wait_ms, call);
        let params = |waits: Waits, has_walls: bool| RunParams {
            base_env: if given.session.is_none() { Some(self.base_env.clone()) } else { None },
            approval_wait_ms: Some(waits.for_approval_ms),
            wait_ms: Some(wait_ms.min(waits.for_output_ms)),
            outside: given.outside.filter(|_| has_walls),
            return_if_blocked: has_walls.then_some(true),
            ..given.clone()
        };
        let attempt = |has_walls| self.approvals.call(call, move |waits| params(waits, has_walls));
        let first = with_or_without_walls(attempt).await?;
        let RunParams { workspace, until, pattern, max_bytes, mask, .. } = given.clone();
        let wait = Wait { workspace, deadline, until, pattern, max_bytes, mask, read: None };
        let reply = self.connections.go_on(call, &self.approvals, first, wait).await?;
        Ok(self.render_reply(&reply, given.session.as_deref(), &given.workspace, None))
    }

    async fn create(&self, call: &Call, given: CreateParams) -> Result<String, CallError> {
        let base_env = Some(self.base_env.clone());
        let params = |waits: Waits| CreateParams {
            base_env: base_env.clone(),
            approval_wait_ms: Some(waits.for_approval_ms),
            ..given.clone()
        };
        Ok(render::created(&self.approvals.call(call, params).await?))
    }

    async fn send(&self, call: &Call, given: SendParams) -> Result<String, CallError> {
        let text = given.text.as_deref();
        let keys = given.keys.as_deref().unwrap_or_default();
        if text.is_none() && keys.is_empty() && given.enter != Some(true) {
            return Err(CallError::Failed("terminal_send needs `text` or `keys`".into()));
        }
        let enter = given.enter.unwrap_or_else(|| needs_enter(text, keys));
        // An answer is for the prompt that the model saw. If that is gone, the shell must not take it as a command.
        let prompt = self.take_prompt(&given.session);
        let wait_ms = given.wait_ms.unwrap_or(DEFAULT_SEND_WAIT_MS);
        let deadline = deadline_after(wait_ms, call);
        let params = |waits: Waits, has_walls: bool| SendParams {
            run: prompt.as_ref().map(|prompt| prompt.run.clone()),
            enter: Some(enter),
            approval_wait_ms: Some(waits.for_approval_ms),
            wait_ms: Some(wait_ms.min(waits.for_output_ms)),
            return_if_blocked: has_walls.then_some(true),
            ..given.clone()
        };
        let attempt = |has_walls| self.approvals.call(call, move |waits| params(waits, has_walls));
        let error = match with_or_without_walls(attempt).await {
            Ok(first) => {
                let SendParams { workspace, until, pattern, max_bytes, mask, .. } = given.clone();
                let wait = Wait { workspace, deadline, until, pattern, max_bytes, mask, read: None };
                let reply = self.connections.go_on(call, &self.approvals, first, wait).await?;
                return Ok(self.render_reply(&reply, Some(&given.session), &given.workspace, None));
            }
            Err(error) => error,
        };
        let Some(prompt) = prompt else { return Err(error) };
        if let CallError::Daemon(error) = &error
            && matches!(error.kind(), Some(ErrorKind::Exited | ErrorKind::NotFound))
        {
            let problem = "Nothing was typed: the command that asked for input has ended. terminal_read shows how.";
            return Err(CallError::Failed(problem.into()));
        }
        // The prompt is still there for the next try.
        self.prompts().push_back(prompt);
        Err(error)
    }

    async fn read(&self, call: &Call, given: ReadParams) -> Result<String, CallError> {
        let awaits_something = given.pattern.is_some() || given.until.is_some();
        let wait = given.wait_ms.unwrap_or(if awaits_something { DEFAULT_RUN_WAIT_MS } else { 0 });
        let default_until = if given.pattern.is_none() { Some(Until::Settled) } else { None };
        let params = ReadParams {
            wait_ms: Some(wait.min(call.time_left().as_millis() as u64)),
            until: given.until.or(default_until),
            // The end of a long build matters more than its next page.
            overflow: Some(if given.cursor.is_some() { Overflow::Page } else { Overflow::Elide }),
            ..given.clone()
        };
        if call.uses_input_required() {
            self.connections.ask_before_read(call, &self.approvals, &params).await?;
        }
        let deadline = deadline_after(wait, call);
        let attempt = |has_walls: bool| {
            let return_if_blocked = (has_walls && wait > 0).then_some(true);
            self.call_directly(call, ReadParams { return_if_blocked, ..params.clone() })
        };
        let first = with_or_without_walls(attempt).await?;
        let ReadParams { workspace, until, pattern, max_bytes, mask, .. } = params.clone();
        let wait = Wait { workspace, deadline, until, pattern, max_bytes, mask, read: Some(params) };
        let reply = self.connections.go_on(call, &self.approvals, first, wait).await?;
        Ok(self.render_reply(&reply, given.session.as_deref(), &given.workspace, Some(&given)))
    }

    /// For the methods that never need approval.
    async fn call_directly<M: Method>(&self, call: &Call, params: M) -> Result<M::Result, CallError> {
        Ok(self.agent.call(call.client_name(), params, || call.wait_until_abandoned()).await?)
    }

    /// Also remembers whether the model now sees a prompt.
    fn render_reply(
        &self,
        reply: &Reply,
        session_key: Option<&str>,
        workspace: &Path,
        read: Option<&ReadParams>,
    ) -> String {
        let text = render::reply(reply, session_key, workspace, read);
        let session_key = session_key.unwrap_or(&reply.session.0);
        let mut prompts = self.prompts();
        prompts.retain(|prompt| prompt.session != reply.session && prompt.session_key != session_key);
        if let (State::WaitingForInput | State::WaitingForSecret, Some(run)) = (reply.state, &reply.run) {
            prompts.truncate(MAX_REMEMBERED_PROMPTS - 1);
            prompts.push_front(Prompt {
                session: reply.session.clone(),
                session_key: session_key.into(),
                run: run.clone(),
            });
        }
        text
    }

    fn take_prompt(&self, session: &str) -> Option<Prompt> {
        let mut prompts = self.prompts();
        let index = prompts.iter().position(|prompt| prompt.session_key == session || prompt.session.0 == session)?;
        prompts.remove(index)
    }

    fn prompts(&self) -> MutexGuard<'_, VecDeque<Prompt>> {
        self.prompts.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// Makes a call with the params of confinement, and again without them if the daemon's release has no walls.
async fn with_or_without_walls<F>(attempt: impl Fn(bool) -> F) -> Result<Reply, CallError>
where
    F: Future<Output = Result<Reply, CallError>>,
{
    match attempt(true).await {
        Err(CallError::Daemon(error))
            if error.is_unknown_param("outside") || error.is_unknown_param("return_if_blocked") => {}
        outcome => return outcome,
    }
    attempt(false).await
}

fn deadline_after(wait_ms: u64, call: &Call) -> Instant {
    Instant::now() + Duration::from_millis(wait_ms).min(call.time_left())
}

/// Text is taken to be a whole answer, so Enter follows it unless the model has pressed that itself.
fn needs_enter(text: Option<&str>, keys: &[String]) -> bool {
    let Some(text) = text else { return false };
    match keys.last() {
        Some(last_key) => !text.is_empty() && !last_key.eq_ignore_ascii_case("enter"),
        None => !text.ends_with(['\n', '\r']),
    }
}
