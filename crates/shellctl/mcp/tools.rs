//! Each tool as a call to the daemon, with the defaults that suit a model.

use std::path::Path;
use std::time::Duration;

use shelld_client::Connector;
use shelld_protocol::limits::{DEFAULT_OUTPUT_BYTES, DEFAULT_RUN_WAIT_MS, DEFAULT_SEND_WAIT_MS};
use shelld_protocol::{
    CloseParams, CreateParams, DiffParams, Env, ErrorKind, InterruptParams, ListParams, Method, Overflow, ReadParams,
    Reply, RunParams, SearchParams, SendParams, Span, UndoParams, Until,
};
use tokio::time::Instant;

use super::approval::{Approvals, Waits};
use super::arguments::Arguments;
use super::call::{Call, CallError};
use super::changes;
use super::connection::DaemonConnection;
use super::render;
use super::screens::SeenScreens;
use super::waiting::{Wait, WaitingConnections};
use crate::flags;
use crate::hosts::codex_environment;
use crate::run_lookup::RunLookup;

const MAX_LISTED_SESSIONS: usize = 100;
const MAX_CONTEXT_LINES: usize = 20;
/// How much is shown of what was printed between two calls.
const UNREAD_BYTES: usize = 2000;
/// A daemon of an earlier release refuses these.
const LATER_PARAMS: [&str; 4] = ["outside", "return_if_blocked", "to_program", "block"];

pub struct Tools {
    agent: DaemonConnection,
    approvals: Approvals,
    connections: WaitingConnections,
    base_env: Env,
    screens: SeenScreens,
}

impl Tools {
    pub fn new(connector: Connector, approval_wait: Option<Duration>) -> Self {
        let agent = DaemonConnection::new(connector.clone());
        let approvals = Approvals::new(agent.clone(), connector, approval_wait);
        let connections = WaitingConnections::new(agent.clone());
        let mut base_env = codex_environment::withheld_from_server().unwrap_or_default();
        base_env.extend(flags::current_env());
        Self { agent, approvals, connections, base_env, screens: SeenScreens::default() }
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
                if let Some(lookup) = RunLookup::of_only(workspace, &undone.runs) {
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
        let params = |waits: Waits, are_known: bool| RunParams {
            base_env: if given.session.is_none() { Some(self.base_env.clone()) } else { None },
            approval_wait_ms: Some(waits.for_approval_ms),
            wait_ms: Some(wait_ms.min(waits.for_output_ms)),
            outside: given.outside.filter(|_| are_known),
            return_if_blocked: are_known.then_some(true),
            ..given.clone()
        };
        let attempt = |are_known| self.approvals.call(call, move |waits| params(waits, are_known));
        let first = with_later_params_if_known(attempt).await?;
        let RunParams { workspace, until, pattern, max_bytes, mask, .. } = given.clone();
        let wait = Wait { workspace, deadline, until, pattern, max_bytes, mask, read: None };
        let reply = self.connections.go_on(call, &self.approvals, first, wait).await?;
        self.screens.update(&reply);
        let unread = self.unread_output(call, &reply, &given).await;
        Ok(unread + &render::reply(&reply, given.session.as_deref(), &given.workspace, None, None))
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
        let wait_ms = given.wait_ms.unwrap_or(DEFAULT_SEND_WAIT_MS);
        let deadline = deadline_after(wait_ms, call);
        let params = |waits: Waits, are_known: bool| SendParams {
            to_program: are_known.then_some(true),
            block: are_known.then_some(true),
            enter: Some(enter),
            approval_wait_ms: Some(waits.for_approval_ms),
            wait_ms: Some(wait_ms.min(waits.for_output_ms)),
            return_if_blocked: are_known.then_some(true),
            ..given.clone()
        };
        let attempt = |are_known| self.approvals.call(call, move |waits| params(waits, are_known));
        let first = with_later_params_if_known(attempt).await.map_err(with_advice_on_refused_input)?;
        let SendParams { workspace, until, pattern, max_bytes, mask, .. } = given.clone();
        let wait = Wait { workspace, deadline, until, pattern, max_bytes, mask, read: None };
        let reply = self.connections.go_on(call, &self.approvals, first, wait).await?;
        let changed_rows = self.screens.update(&reply);
        Ok(render::reply(&reply, Some(&given.session), &given.workspace, None, changed_rows.as_deref()))
    }

    async fn read(&self, call: &Call, given: ReadParams) -> Result<String, CallError> {
        let awaits_something = given.pattern.is_some() || given.until.is_some();
        let wait_ms = given.wait_ms.unwrap_or(if awaits_something { DEFAULT_RUN_WAIT_MS } else { 0 });
        let default_until = if given.pattern.is_none() { Some(Until::Settled) } else { None };
        let params = ReadParams {
            wait_ms: Some(wait_ms.min(call.time_left().as_millis() as u64)),
            until: given.until.or(default_until),
            // The end of a long build matters more than its next page.
            overflow: Some(if given.cursor.is_some() { Overflow::Page } else { Overflow::Elide }),
            ..given.clone()
        };
        if call.uses_input_required() {
            self.connections.ask_before_read(call, &self.approvals, &params).await?;
        }
        let deadline = deadline_after(wait_ms, call);
        let attempt = |are_known: bool| {
            let return_if_blocked = (are_known && wait_ms > 0).then_some(true);
            self.call_directly(call, ReadParams { return_if_blocked, ..params.clone() })
        };
        let first = with_later_params_if_known(attempt).await?;
        let ReadParams { workspace, until, pattern, max_bytes, mask, .. } = params.clone();
        let wait = Wait { workspace, deadline, until, pattern, max_bytes, mask, read: Some(params) };
        let reply = self.connections.go_on(call, &self.approvals, first, wait).await?;
        let changed_rows = if render::is_of_earlier_output(&given) { None } else { self.screens.update(&reply) };
        // A read that does not wait is how the model gets the whole screen again.
        let changed_rows = changed_rows.filter(|_| wait_ms > 0);
        Ok(render::reply(&reply, given.session.as_deref(), &given.workspace, Some(&given), changed_rows.as_deref()))
    }

    /// For the methods that never need approval.
    async fn call_directly<M: Method>(&self, call: &Call, params: M) -> Result<M::Result, CallError> {
        Ok(self.agent.call(call.client_name(), params, || call.wait_until_abandoned()).await?)
    }

    /// What a job or a person's command has printed since the last call, set apart from what follows.
    async fn unread_output(&self, call: &Call, reply: &Reply, given: &RunParams) -> String {
        let Some(Span { start, end }) = reply.unread else { return String::new() };
        let params = ReadParams {
            workspace: given.workspace.clone(),
            session: Some(reply.session.0.clone()),
            cursor: Some(start),
            end: Some(end),
            max_bytes: Some(UNREAD_BYTES),
            overflow: Some(Overflow::Elide),
            mask: given.mask,
            ..Default::default()
        };
        // The command has run, so its result must not be lost to a failure here.
        let output = self.call_directly(call, params).await.map(|earlier| earlier.output).unwrap_or_default();
        render::unread(&output, start)
    }
}

/// Makes a call with the [`LATER_PARAMS`], and again without them if the daemon does not know one.
async fn with_later_params_if_known<F>(attempt: impl Fn(bool) -> F) -> Result<Reply, CallError>
where
    F: Future<Output = Result<Reply, CallError>>,
{
    match attempt(true).await {
        Err(CallError::Daemon(error)) if LATER_PARAMS.iter().any(|name| error.is_unknown_param(name)) => {}
        outcome => return outcome,
    }
    attempt(false).await
}

fn with_advice_on_refused_input(error: CallError) -> CallError {
    match &error {
        CallError::Daemon(refusal) if refusal.kind() == Some(ErrorKind::Exited) => CallError::Failed(format!(
            "{refusal}\n[terminal_read shows how it ended, and terminal_run runs a command.]"
        )),
        _ => error,
    }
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
