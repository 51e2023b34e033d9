//! `shellctl hook`: puts an agent's own shell, file and fetch tools under the policy and the audit.
//!
//! The host starts this for each tool call, so the usual path has no async runtime, no thread and one round trip.
//! A host goes ahead when a hook crashes or times out, so every failure here, a panic too, exits with [`EXIT_BLOCK`].

mod actions;
mod find;
mod outcome;
mod patch;
mod patterns;
mod payload;
mod routed;

use std::path::PathBuf;
use std::sync::OnceLock;
use std::time::Duration;
use std::{env, panic, process, slice};

use serde_json::{Value, json};
use shelld_client::{Client, Connector, Deadline};
use shelld_protocol::{
    Action, AuditReportParams, By, CheckParams, Decision, ErrorKind, Method, PLACEHOLDER_REFUSAL, RequestParams,
    RpcError, Verdict, escape,
};

use self::payload::ToolCall;
use self::routed::RoutedCall;
use crate::context::absolute_from_last_known_dir;
use crate::hosts::{self, Hook, HookMode, Host, Tool};
use crate::{flags, show};

/// The exit code that stops the tool call in every host, provided that stderr has a reason.
pub const EXIT_BLOCK: i32 = 2;
const FAIL_OPEN_VARIABLE: &str = "SHELLD_FAIL_OPEN";
const DEFAULT_TIMEOUT: Duration = Duration::from_secs(10);

/// The host that is being answered. A panic and the deadline reach [`block`] with nothing else to go by.
static HOST_HOOK: OnceLock<&Hook> = OnceLock::new();

/// Judge or record the tool call that an agent describes on stdin. `init` installs this
///
/// Any failure exits with 2, which blocks the call. With SHELLD_FAIL_OPEN=1, a daemon that cannot be reached leaves
/// the call to the agent's own permissions.
#[derive(clap::Args)]
#[command(after_help = r#"Examples:
  echo '{"hook_event_name":"PreToolUse","tool_name":"Bash","tool_input":{"command":"ls"}}' |
    shellctl hook claude-code --enforce"#)]
pub struct Args {
    #[arg(id = "agent", value_name = "AGENT", value_parser = hosts::parser(|host| host.hook.is_some()))]
    host: &'static Host,
    /// Pass on every verdict. Without this, what the profile allows or asks about is left to the agent's permissions
    #[arg(long)]
    enforce: bool,
    /// Block the call if there is no verdict after this long [default: 10]
    #[arg(long, value_name = "SECONDS", value_parser = flags::parse_duration)]
    timeout: Option<Duration>,
}

/// What the host is told to do with a tool call.
#[derive(Default)]
struct Answer {
    /// `None` leaves the call to the host's own permissions.
    decision: Option<Decision>,
    reason: String,
    /// What the tool is to get in place of the model's input.
    new_input: Option<Value>,
}

impl Answer {
    fn new(decision: Decision, reason: String) -> Self {
        Self { decision: Some(decision), reason, new_input: None }
    }

    fn to_json(&self, hook: &Hook) -> Value {
        let reason = format!("shelld: {}", escape(&self.reason));
        let mut output = self.decision.map_or(json!({}), |decision| (hook.answer)(decision, &reason));
        if let Some(input) = &self.new_input {
            output["hookSpecificOutput"]["tool_input"] = input.clone();
        }
        output
    }
}

enum Error {
    /// This is the only failure that `SHELLD_FAIL_OPEN` lets pass.
    Unreachable(shelld_client::Error),
    Refused(RpcError),
    Other(String),
}

impl From<shelld_client::Error> for Error {
    fn from(error: shelld_client::Error) -> Self {
        match error {
            shelld_client::Error::Disconnected => Self::Unreachable(error),
            shelld_client::Error::Rpc(refusal) => Self::Refused(refusal),
            _ => Self::Other(error.to_string()),
        }
    }
}

impl Args {
    /// Recognises the command lines that `init` writes, which saves building the parser of every verb.
    pub fn parse_installed_command() -> Option<Self> {
        let words: Vec<_> = env::args_os().skip(1).collect();
        let (name, flags) = match &words[..] {
            [verb, name, flags @ ..] if verb == "hook" => (name, flags),
            _ => return None,
        };
        let enforce = match flags {
            [] => false,
            [flag] if flag == "--enforce" => true,
            _ => return None,
        };
        let host = hosts::find(name.to_str()?).filter(|host| host.hook.is_some())?;
        Some(Self { host, enforce, timeout: None })
    }
}

pub fn run(args: Args, workspace: Option<PathBuf>) -> ! {
    panic::set_hook(Box::new(|panic| block(&panic.to_string())));
    let timeout = args.timeout.unwrap_or(DEFAULT_TIMEOUT);
    let deadline = Deadline::after(timeout, block_for_timeout);
    let hook = *HOST_HOOK.get_or_init(|| args.host.hook.expect("only a host with hooks is accepted"));
    let output = match handle_call(&args, hook, workspace, &deadline) {
        Ok(answer) => answer.to_json(hook),
        Err(Error::Unreachable(_)) if fails_open() => json!({}),
        Err(Error::Unreachable(error)) => block(&format!("{error}; the user can run `shellctl doctor` to see why")),
        Err(Error::Refused(refusal)) => block(&refusal.message),
        Err(Error::Other(problem)) => block(&problem),
    };
    match show::line(output) {
        Ok(()) => process::exit(0),
        Err(failure) => block(&failure.to_string()),
    }
}

fn block(problem: &str) -> ! {
    let message = format!("the hook failed: {problem}");
    show::note(&message);
    if let Some(hook) = HOST_HOOK.get().filter(|hook| hook.hides_stderr) {
        let _ = show::line((hook.answer)(Decision::Deny, &format!("shelld: {}", escape(&message))));
    }
    process::exit(EXIT_BLOCK)
}

fn block_for_timeout(limit: Duration) -> ! {
    block(&format!(
        "there was no verdict within {limit:?}; if the daemon is stopped or stuck, \
         the user can run `shellctl daemon restart`, which keeps all sessions"
    ))
}

pub fn fails_open() -> bool {
    env::var_os(FAIL_OPEN_VARIABLE).is_some_and(|value| value == "1")
}

fn handle_call(
    args: &Args,
    hook: &'static Hook,
    workspace: Option<PathBuf>,
    deadline: &Deadline,
) -> Result<Answer, Error> {
    let tool_call = ToolCall::read(hook, deadline).map_err(Error::Other)?;
    let Some(ToolCall { cwd, tool, input, actions, outcome, uses_placeholder }) = tool_call else {
        return Ok(Answer::default());
    };
    if uses_placeholder && outcome.is_none() {
        return Ok(Answer::new(Decision::Deny, PLACEHOLDER_REFUSAL.into()));
    }
    let project_folder = || (hook.project_folder)().filter(|folder| folder.is_absolute());
    let folder = workspace.or_else(project_folder).unwrap_or(cwd);
    let workspace = absolute_from_last_known_dir(&folder).map_err(|failure| Error::Other(failure.to_string()))?;
    let client = connect(args.host, deadline)?;
    let routed =
        RoutedCall::find(args.host, tool, &input, &actions).filter(|_| !client.connector().is_inside_session());

    if let Some(outcome) = outcome {
        if !routed.is_some_and(|routed| routed.has_run_in_shelld()) {
            record_outcome(&client, workspace, without_input_flag(actions), outcome)?;
        }
        return Ok(Answer::default());
    }
    let mode = HookMode::from_flag(args.enforce);
    match routed.map(|routed| routed.judge(&client, hook, mode, &workspace)) {
        // A daemon of an earlier release cannot run it, so it is judged as the host's own.
        Some(Err(Error::Refused(refusal))) if refusal.message.starts_with("param `confined`") => {}
        Some(answer) => return answer,
        None => {}
    }
    // The policy sees only a part of what such a tool does, so the host's own permissions must still apply.
    let is_judged_whole = !matches!(tool, Tool::Other { .. });
    let answer = match judge(&client, hook, mode, workspace.clone(), actions.clone()) {
        // After an upgrade, the daemon that still runs may not know this field. It then judges as it did before.
        Err(Error::Refused(refusal)) if refusal.message.starts_with("param `action.has_unjudged_input`") => {
            judge(&client, hook, mode, workspace, without_input_flag(actions))?
        }
        answer => answer?,
    };
    Ok(if is_judged_whole || answer.decision != Some(Decision::Allow) { answer } else { Answer::default() })
}

fn connect(host: &Host, deadline: &Deadline) -> Result<Client, Error> {
    let connector = Connector::from_env().map_err(Error::Unreachable)?;
    connector.named(host.name).connect_within(deadline).map_err(|error| match error {
        // Stopping the daemon must not be a way past the policy.
        shelld_client::Error::Unresponsive => error.into(),
        _ => Error::Unreachable(error),
    })
}

/// The flag matters only to a verdict.
fn without_input_flag(mut actions: Vec<Action>) -> Vec<Action> {
    for action in &mut actions {
        if let Action::Command { has_unjudged_input, .. } = action {
            *has_unjudged_input = None;
        }
    }
    actions
}

fn record_outcome(client: &Client, workspace: PathBuf, actions: Vec<Action>, outcome: Value) -> Result<(), Error> {
    let mut reports = Vec::new();
    for action in actions {
        reports.push(AuditReportParams { workspace: workspace.clone(), action, outcome: outcome.clone() });
    }
    client.call_all(&reports)?;
    Ok(())
}

fn judge(
    client: &Client,
    hook: &Hook,
    mode: HookMode,
    workspace: PathBuf,
    actions: Vec<Action>,
) -> Result<Answer, Error> {
    let check = CheckParams { workspace, actions: Some(actions), record: Some(true), ..Default::default() };
    if hook.obeys_only_deny && mode == HookMode::Enforce {
        return request_approval(client, check);
    }
    let verdict = call(client, &check)?;
    let answer = match mode {
        HookMode::Enforce => Answer::new(verdict.decision, verdict.reason),
        HookMode::Guard => guard_answer(verdict),
    };
    let is_ask = answer.decision == Some(Decision::Ask);
    if is_ask && (hook.obeys_only_deny || (hook.hangs_on_ask)()) {
        return request_approval(client, check);
    }
    Ok(answer)
}

/// Without `--enforce` the hook passes on denials, and those asks that have a cause other than the profile.
fn guard_answer(verdict: Verdict) -> Answer {
    if is_left_to_host(&verdict) {
        return Answer::default();
    }
    let part =
        verdict.question_beyond_profile().filter(|_| verdict.by == By::Profile && verdict.decision == Decision::Ask);
    Answer::new(verdict.decision, part.map_or(&verdict.reason, |part| &part.reason).clone())
}

pub fn is_left_to_host(verdict: &Verdict) -> bool {
    verdict.decision == Decision::Allow || verdict.only_profile_asks()
}

/// Has the daemon ask a person in the host's place. The tool call is denied until that person has approved it.
fn request_approval(client: &Client, check: CheckParams) -> Result<Answer, Error> {
    let CheckParams { workspace, actions, .. } = check;
    let request = RequestParams { workspace, actions, approval_wait_ms: Some(0), ..Default::default() };
    match call(client, &request) {
        Ok(_) => Ok(Answer::default()),
        Err(Error::Refused(refusal)) if matches!(refusal.kind(), ErrorKind::Denied | ErrorKind::ApprovalPending) => {
            Ok(Answer::new(Decision::Deny, refusal.message))
        }
        Err(error) => Err(error),
    }
}

/// Unlike `Client::call`, this leaves a call that is too large to the daemon, whose refusal says more.
fn call<M: Method>(client: &Client, params: &M) -> Result<M::Result, Error> {
    let mut results = client.call_all(slice::from_ref(params))?;
    Ok(results.remove(0))
}
