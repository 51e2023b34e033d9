//! Each tool as a call to the daemon, with the defaults that suit a model.

use std::collections::VecDeque;
use std::path::Path;
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use shelld_client::Connector;
use shelld_protocol::limits::{DEFAULT_RUN_WAIT_MS, DEFAULT_SEND_WAIT_MS};
use shelld_protocol::{
    CloseParams, CreateParams, Env, ErrorKind, InterruptParams, ListParams, Method, Overflow, ReadParams, Reply, RunId,
    RunParams, SearchParams, SendParams, SessionId, State, Until,
};

use super::approval::Approvals;
use super::arguments::Arguments;
use super::call::{Call, Stop};
use super::link::Link;
use super::render;
use crate::flags;

const LISTED_SESSIONS: usize = 100;
const CONTEXT_LINES: usize = 20;
const REMEMBERED_PROMPTS: usize = 256;

/// A command that the model last saw waiting for input.
struct Prompt {
    session: SessionId,
    /// The name or id that the model used.
    called: String,
    run: RunId,
}

pub struct Tools {
    agent: Link,
    approvals: Approvals,
    base_env: Env,
    prompts: Mutex<VecDeque<Prompt>>,
}

impl Tools {
    pub fn new(connector: Connector, approval_wait: Option<Duration>) -> Self {
        let agent = Link::new(connector.clone());
        let approvals = Approvals::new(agent.clone(), connector, approval_wait);
        Self { agent, approvals, base_env: flags::own_env(), prompts: Mutex::default() }
    }

    pub async fn call(&self, call: &Call, tool: &str, arguments: Arguments, workspace: &Path) -> Result<String, Stop> {
        match tool {
            "terminal_run" => self.run(call, arguments.into_params(workspace)?).await,
            "terminal_create" => self.create(call, arguments.into_params(workspace)?).await,
            "terminal_send" => self.send(call, arguments.into_params(workspace)?).await,
            "terminal_read" => self.read(call, arguments.into_params(workspace)?).await,
            "terminal_search" => {
                let mut params: SearchParams = arguments.into_params(workspace)?;
                params.context = params.context.map(|lines| lines.min(CONTEXT_LINES));
                Ok(render::matches(&self.unjudged(call, params).await?))
            }
            "terminal_interrupt" => {
                let params: InterruptParams = arguments.into_params(workspace)?;
                self.unjudged(call, params.clone()).await?;
                // An interrupt's own reply would leave its output to be read a second time.
                let InterruptParams { workspace, session, .. } = params;
                self.read(call, ReadParams { workspace, session, ..Default::default() }).await
            }
            "terminal_close" => {
                let params: CloseParams = arguments.into_params(workspace)?;
                self.unjudged(call, params.clone()).await?;
                self.take_prompt(&params.session);
                Ok(format!("[session {} is closed]", params.session))
            }
            "terminal_list" => {
                let params = ListParams { limit: Some(LISTED_SESSIONS), ..arguments.into_params(workspace)? };
                Ok(render::sessions(&self.unjudged(call, params).await?.sessions, workspace))
            }
            _ => Err(Stop::Failed(format!("there is no tool {tool}"))),
        }
    }

    async fn run(&self, call: &Call, given: RunParams) -> Result<String, Stop> {
        if given.session.is_some() && (given.cwd.is_some() || given.env.is_some()) {
            let problem = "`cwd` and `env` are for a fresh shell; in a session, put `cd` or `export` in the command";
            return Err(Stop::Failed(problem.into()));
        }
        let params = |approval_wait, left: u64| RunParams {
            base_env: given.session.is_none().then(|| self.base_env.clone()),
            approval_wait_ms: Some(approval_wait),
            wait_ms: Some(given.wait_ms.unwrap_or(DEFAULT_RUN_WAIT_MS).min(left)),
            ..given.clone()
        };
        let reply = self.approvals.call(call, params).await?;
        Ok(self.present(&reply, given.session.as_deref(), &given.workspace, None))
    }

    async fn create(&self, call: &Call, given: CreateParams) -> Result<String, Stop> {
        let base_env = Some(self.base_env.clone());
        let params =
            |wait, _| CreateParams { base_env: base_env.clone(), approval_wait_ms: Some(wait), ..given.clone() };
        Ok(render::created(&self.approvals.call(call, params).await?))
    }

    async fn send(&self, call: &Call, given: SendParams) -> Result<String, Stop> {
        let (text, keys) = (given.text.as_deref(), given.keys.as_deref().unwrap_or_default());
        if text.is_none() && keys.is_empty() && given.enter != Some(true) {
            return Err(Stop::Failed("terminal_send needs `text` or `keys`".into()));
        }
        let enter = given.enter.unwrap_or_else(|| match (text, keys.last()) {
            (None, _) | (Some(""), Some(_)) => false,
            (Some(_), Some(key)) => !key.eq_ignore_ascii_case("enter"),
            (Some(text), None) => !text.ends_with(['\n', '\r']),
        });
        // An answer is for the prompt that the model saw. If that is gone, the shell must not take it as a command.
        let prompt = self.take_prompt(&given.session);
        let params = |approval_wait, left: u64| SendParams {
            run: prompt.as_ref().map(|prompt| prompt.run.clone()),
            enter: Some(enter),
            approval_wait_ms: Some(approval_wait),
            wait_ms: Some(given.wait_ms.unwrap_or(DEFAULT_SEND_WAIT_MS).min(left)),
            ..given.clone()
        };
        match (self.approvals.call(call, params).await, prompt) {
            (Ok(reply), _) => Ok(self.present(&reply, Some(&given.session), &given.workspace, None)),
            (Err(Stop::Daemon(error)), Some(_))
                if matches!(error.kind(), Some(ErrorKind::Exited | ErrorKind::NotFound)) =>
            {
                let problem = "Nothing was typed: the command that asked for input has ended. terminal_read shows how.";
                Err(Stop::Failed(problem.into()))
            }
            (Err(stop), prompt) => {
                self.prompts().extend(prompt);
                Err(stop)
            }
        }
    }

    async fn read(&self, call: &Call, given: ReadParams) -> Result<String, Stop> {
        let awaits_something = given.pattern.is_some() || given.until.is_some();
        let wait = given.wait_ms.unwrap_or(if awaits_something { DEFAULT_RUN_WAIT_MS } else { 0 });
        let params = ReadParams {
            wait_ms: Some(wait.min(call.time_left().as_millis() as u64)),
            until: given.until.or(given.pattern.is_none().then_some(Until::Settled)),
            // The end of a long build matters more than its next page.
            overflow: Some(if given.cursor.is_some() { Overflow::Page } else { Overflow::Elide }),
            ..given.clone()
        };
        let reply = self.unjudged(call, params).await?;
        Ok(self.present(&reply, Some(&given.session), &given.workspace, Some(&given)))
    }

    async fn unjudged<M: Method>(&self, call: &Call, params: M) -> Result<M::Result, Stop> {
        Ok(self.agent.call(call.host(), params, || call.over()).await?)
    }

    fn present(&self, reply: &Reply, called: Option<&str>, workspace: &Path, read: Option<&ReadParams>) -> String {
        let text = render::reply(reply, called, workspace, read);
        let called = called.unwrap_or(&reply.session.0);
        let mut prompts = self.prompts();
        prompts.retain(|prompt| prompt.session != reply.session && prompt.called != called);
        if let (State::WaitingForInput | State::WaitingForSecret, Some(run)) = (reply.state, &reply.run) {
            prompts.truncate(REMEMBERED_PROMPTS - 1);
            prompts.push_front(Prompt { session: reply.session.clone(), called: called.into(), run: run.clone() });
        }
        text
    }

    fn take_prompt(&self, session: &str) -> Option<Prompt> {
        let mut prompts = self.prompts();
        let index = prompts.iter().position(|prompt| prompt.called == session || prompt.session.0 == session)?;
        prompts.remove(index)
    }

    fn prompts(&self) -> MutexGuard<'_, VecDeque<Prompt>> {
        self.prompts.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
