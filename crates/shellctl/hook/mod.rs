//! `shellctl hook`: puts an agent's own shell, file and fetch tools under the policy and the audit.
//!
//! The host starts this for each tool call, so the usual path has no async runtime, no thread and one round trip.
//! A host goes ahead when a hook crashes or times out, so every failure here, a panic too, exits with [`BLOCK`].

mod deadline;
mod exchange;
mod patch;
mod payload;
pub mod tools;

use std::path::PathBuf;
use std::time::Duration;
use std::{env, io, panic, process};

use clap::ValueEnum;
use serde_json::{Value, json};
use shelld_protocol::{
    Action, AuditReportParams, By, CheckParams, Decision, ErrorKind, RequestParams, RpcError, Verdict, escape,
};

use self::deadline::Deadline;
use self::exchange::Exchange;
use self::payload::{Moment, Payload};
use crate::{flags, show};

/// The exit code that stops the tool call in every host, provided that stderr has a reason.
pub const BLOCK: i32 = 2;
const FAIL_OPEN_VARIABLE: &str = "SHELLD_FAIL_OPEN";
const DEFAULT_TIMEOUT: Duration = Duration::from_secs(10);

/// A host that has hooks.
#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
pub enum Agent {
    ClaudeCode,
    Codex,
    Continue,
    Gemini,
}

/// Judge or record the tool call that an agent describes on stdin. `init` installs this
///
/// Any failure exits with 2, which blocks the call. With SHELLD_FAIL_OPEN=1, a daemon that cannot be reached leaves
/// the call to the agent's own permissions.
#[derive(clap::Args)]
#[command(after_help = r#"Examples:
  echo '{"hook_event_name":"PreToolUse","tool_name":"Bash","tool_input":{"command":"ls"}}' |
    shellctl hook claude-code --enforce"#)]
pub struct Args {
    agent: Agent,
    /// Pass on every verdict. Without this, what the profile allows or asks about is left to the agent's permissions
    #[arg(long)]
    enforce: bool,
    /// Block the call if there is no verdict after this long [default: 10]
    #[arg(long, value_name = "SECONDS", value_parser = flags::seconds)]
    timeout: Option<Duration>,
}

enum Fault {
    Unreachable(String),
    Refused(RpcError),
    Other(String),
}

impl Agent {
    pub fn name(self) -> &'static str {
        match self {
            Self::ClaudeCode => "claude-code",
            Self::Codex => "codex",
            Self::Continue => "continue",
            Self::Gemini => "gemini",
        }
    }

    /// Where the agent was started. Its `cwd` follows each `cd`, which must not move the workspace.
    fn project(self) -> Option<PathBuf> {
        let variable = match self {
            Self::ClaudeCode => "CLAUDE_PROJECT_DIR",
            Self::Gemini => "GEMINI_PROJECT_DIR",
            Self::Codex | Self::Continue => return None,
        };
        env::var_os(variable).map(PathBuf::from).filter(|folder| folder.is_absolute())
    }

    fn answer(self, decision: Decision, reason: &str) -> Value {
        let reason = format!("shelld: {}", escape(reason));
        match self {
            Self::Gemini => json!({ "decision": decision, "reason": reason }),
            _ => json!({ "hookSpecificOutput": {
                "hookEventName": "PreToolUse",
                "permissionDecision": decision,
                "permissionDecisionReason": reason,
            }}),
        }
    }
}

impl Args {
    /// Recognises the command lines that `init` writes, which saves building the parser of every verb.
    pub fn installed() -> Option<Self> {
        let words: Vec<_> = env::args_os().skip(1).map(|word| word.into_string().ok()).collect::<Option<_>>()?;
        let (agent, enforce) = match &words[..] {
            [verb, agent] if verb == "hook" => (agent, false),
            [verb, agent, flag] if verb == "hook" && flag == "--enforce" => (agent, true),
            _ => return None,
        };
        Some(Self { agent: Agent::from_str(agent, false).ok()?, enforce, timeout: None })
    }
}

pub fn run(args: Args, workspace: Option<PathBuf>) -> ! {
    panic::set_hook(Box::new(|panic| block(&panic.to_string())));
    let deadline = Deadline::after(args.timeout.unwrap_or(DEFAULT_TIMEOUT));
    let answer = match respond(&args, workspace, &deadline) {
        Ok(answer) => answer,
        Err(Fault::Unreachable(_)) if env::var_os(FAIL_OPEN_VARIABLE).is_some_and(|value| value == "1") => None,
        Err(Fault::Unreachable(why)) => block(&format!("{why}; the user can run `shellctl doctor` to see why")),
        Err(Fault::Refused(error)) => block(&error.message),
        Err(Fault::Other(why)) => block(&why),
    };
    match show::line(answer.unwrap_or_else(|| json!({}))) {
        Ok(()) => process::exit(0),
        Err(failure) => block(&failure.to_string()),
    }
}

fn block(why: &str) -> ! {
    show::note(format_args!("the hook failed: {why}"));
    process::exit(BLOCK)
}

/// `None` leaves the host's own permissions in charge.
fn respond(args: &Args, workspace: Option<PathBuf>, deadline: &Deadline) -> Result<Option<Value>, Fault> {
    let Some(Payload { moment, cwd, actions }) = Payload::read(deadline.reader(io::stdin())).map_err(Fault::Other)?
    else {
        return Ok(None);
    };
    let workspace = crate::context::absolute(&workspace.or_else(|| args.agent.project()).unwrap_or(cwd))
        .map_err(|failure| Fault::Other(failure.to_string()))?;
    let mut daemon = Exchange::open(args.agent.name(), deadline)?;
    if let Moment::After(outcome) = moment {
        let report = |action| AuditReportParams { workspace: workspace.clone(), action, outcome: outcome.clone() };
        return daemon.call_all(&actions.into_iter().map(report).collect::<Vec<_>>()).map(|_| None);
    }

    let check = CheckParams { workspace, actions: Some(actions), record: Some(true), ..Default::default() };
    let spoken = match (args.agent, args.enforce) {
        (Agent::Codex, true) => Some((Decision::Ask, String::new())),
        (_, true) => daemon.call(&check).map(|verdict| Some((verdict.decision, verdict.reason)))?,
        (_, false) => guard(daemon.call(&check)?),
    };
    let spoken = match spoken {
        Some((Decision::Ask, _)) if args.agent == Agent::Codex => {
            let denial = request(&mut daemon, check.workspace, check.actions)?;
            denial.map(|reason| (Decision::Deny, reason))
        }
        spoken => spoken,
    };
    Ok(spoken.map(|(decision, reason)| args.agent.answer(decision, &reason)))
}

/// What a guard speaks for: denials, and asks that more than the profile stands behind.
fn guard(verdict: Verdict) -> Option<(Decision, String)> {
    let reason = match verdict.decision {
        Decision::Allow => return None,
        Decision::Ask if verdict.by == By::Profile => {
            verdict.parts.into_iter().find(|part| part.decision == Decision::Ask && part.by != By::Profile)?.reason
        }
        Decision::Ask | Decision::Deny => verdict.reason,
    };
    Some((verdict.decision, reason))
}

/// Codex runs the command when it is told to ask or allow, so the daemon asks in its place. Gives why not to go ahead.
fn request(daemon: &mut Exchange, workspace: PathBuf, actions: Option<Vec<Action>>) -> Result<Option<String>, Fault> {
    match daemon.call(&RequestParams { workspace, actions, approval_wait_ms: Some(0), ..Default::default() }) {
        Ok(_) => Ok(None),
        Err(Fault::Refused(error)) if matches!(error.kind(), ErrorKind::Denied | ErrorKind::ApprovalPending) => {
            Ok(Some(error.message))
        }
        Err(fault) => Err(fault),
    }
}
