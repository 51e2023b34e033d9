//! `shellctl route`: runs a command of a host's own shell tool in shelld.
//!
//! `init` points the host at a launcher script, which starts this in place of a shell. The host's hook, if it has one,
//! has judged the command just before, and left a `handover` that says what the host has settled.

mod claude_wrapper;
mod folder_report;
pub mod handover;
mod locally;
mod request;

use std::env;
use std::path::Path;
use std::time::Duration;

use shelld_client::Client;
use shelld_protocol::{Action, CheckParams, Env, ErrorKind, Format, Overflow, ReadParams, Reply, RunParams, Until};

use self::folder_report::FolderReport;
pub use self::request::{Call, Request, from_claude_code, from_gemini, from_opencode};
use crate::ask::WaitingConnections;
use crate::context::{Context, Target, absolute_from_last_known_dir};
use crate::failure::{Failure, Result};
use crate::flags::{self, millis};
use crate::follow::{self, Follower};
use crate::hosts::{self, HookMode, Host};
use crate::{hook, show};

/// The argument with which `doctor` tries a launcher. It answers with the same word.
pub const CHECK_ARGUMENT: &str = "--shelld-check";
/// The argument with which opencode's plugin asks whether its folder is confined.
const WALLS_ARGUMENT: &str = "--shelld-walls";
/// As in MCP, the model is then told to ask the user and to repeat the command.
const APPROVAL_WAIT: Duration = Duration::from_secs(20);
const HOW_TO_LEAVE: &str = "run it with shelld's terminal_run tool and outside: true, which asks the user";
/// A daemon of an earlier release refuses these.
const LATER_PARAMS: [&str; 6] =
    ["wrapper_start", "wrapper_end", "host_approved", "mask", "interrupt_on_disconnect", "return_if_blocked"];

/// Run a command of an agent's own shell tool. `init` installs this
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  shellctl route opencode -- -c 'make test'")]
pub struct Args {
    #[arg(id = "agent", value_name = "AGENT", value_parser = hosts::parser(|host| host.routing.is_some()))]
    host: &'static Host,
    /// The shell that the agent would have used [default: bash]
    #[arg(long)]
    shell: Option<String>,
    /// Ask about all that the policy asks about, whatever the agent's own permissions say
    #[arg(long)]
    enforce: bool,
    /// What the agent has passed to its shell
    #[arg(last = true)]
    arguments: Vec<String>,
}

impl Args {
    /// Recognises the command lines in the launchers that `init` writes, which saves building the parser of every verb.
    pub fn parse_installed_command() -> Option<Self> {
        let words: Vec<String> = env::args_os().skip(1).map(|word| word.into_string().ok()).collect::<Option<_>>()?;
        let words: Vec<&str> = words.iter().map(String::as_str).collect();
        let ["route", name, rest @ ..] = &words[..] else { return None };
        let (shell, rest) = match rest {
            ["--shell", shell, rest @ ..] if !shell.starts_with('-') => (Some(shell.to_string()), rest),
            _ => (None, rest),
        };
        let (enforce, arguments) = match rest {
            ["--enforce", "--", arguments @ ..] => (true, arguments),
            ["--", arguments @ ..] => (false, arguments),
            _ => return None,
        };
        let host = hosts::find(name).filter(|host| host.routing.is_some())?;
        Some(Self { host, shell, enforce, arguments: arguments.iter().map(|word| word.to_string()).collect() })
    }
}

pub fn run(mut context: Context, args: Args) -> Result<i32> {
    if args.arguments == [CHECK_ARGUMENT] {
        show::line(CHECK_ARGUMENT)?;
        return Ok(0);
    }
    if args.arguments == [WALLS_ARGUMENT] {
        show::line(if is_confined(&context)? { "confined" } else { "not confined" })?;
        return Ok(0);
    }
    let routing = args.host.routing.expect("only a host that can be routed is accepted");
    let shell = args.shell.unwrap_or_else(|| "bash".into());
    let cwd = absolute_from_last_known_dir(Path::new("."))?;
    let call = Call {
        host: args.host,
        arguments: &args.arguments,
        shell: &shell,
        mode: HookMode::from_flag(args.enforce),
        cwd: &cwd,
        paths: context.connector.paths(),
    };
    // A host may also start its shell for a terminal of the user's own.
    let Some(request) = (routing.request)(&call)? else { return locally::exec(&shell, &args.arguments) };

    context.connector = context.connector.named(args.host.name);
    let mut client = match context.connect_as_agent() {
        Ok(client) => client,
        Err(failure) if may_go_on_without_daemon(&failure, &request) => return locally::exec_request(&request),
        Err(failure) => {
            return Err(Failure::other(format!("{failure}; the user can run `shellctl doctor` to see why")));
        }
    };
    let report = request.folder_file.as_deref().map(FolderReport::new).transpose()?;
    let params = run_params(&request, &cwd, report.as_ref());
    let first_reply = match client.call(&params).map_err(Failure::from) {
        Ok(reply) => reply,
        Err(failure) if is_refused_as_host(&failure) => return locally::judge_and_exec(&client, &request, &cwd),
        Err(failure) => return Err(failure),
    };
    let exit_code = follow(&context, &mut client, params, first_reply)?;
    if let Some(report) = report {
        report.pass_on()?;
    }
    if routing.hides_exit_code && exit_code != 0 {
        // The output may lack its last line end, and the model gets both streams as one text.
        eprintln!();
        show::note(format_args!("exit code {exit_code}"));
    }
    Ok(exit_code)
}

fn is_confined(context: &Context) -> Result<bool> {
    let action = Some(Action::command("true"));
    let check = CheckParams { workspace: context.workspace()?, action, confined: Some(true), ..Default::default() };
    Ok(context.connect_as_agent()?.call(&check)?.confined && !context.connector.is_inside_session())
}

/// Stopping the daemon must not be a way past the policy, and a command that the walls were to hold needs them.
fn may_go_on_without_daemon(failure: &Failure, request: &Request) -> bool {
    let is_stuck = matches!(failure, Failure::Client(shelld_client::Error::Unresponsive));
    !is_stuck && !request.handover.needs_walls && (hook::fails_open() || request.is_in_hosts_sandbox)
}

/// That is so with a daemon of an earlier release, and for a host that itself runs in a session.
fn is_refused_as_host(failure: &Failure) -> bool {
    LATER_PARAMS.iter().any(|name| failure.is_unknown_param(name))
        || matches!(failure, Failure::Client(error) if error.kind() == Some(ErrorKind::Forbidden))
}

fn run_params(request: &Request, cwd: &Path, report: Option<&FolderReport>) -> RunParams {
    let mut base_env: Env = flags::current_env();
    base_env.retain(|name, _| !name.starts_with(request::PLUGIN_VARIABLE_PREFIX));
    let mut start = request.preamble.clone();
    let mut end = report.map(FolderReport::code).unwrap_or_default();
    if request.waits_for_jobs {
        // `cat` lasts until every job has let go of the output, which is how long the host would wait.
        start = format!("set -o pipefail; {{ set +o pipefail; {start}");
        end += "; } 2>&1 | command -p cat";
    }
    RunParams {
        workspace: request.handover.workspace.clone(),
        command: request.command.clone(),
        shell: Some(request.shell.clone()),
        cwd: Some(cwd.into()),
        base_env: Some(base_env),
        // The model gets one text, and one stream keeps its order.
        wrapper_start: Some(format!("exec 2>&1; {start}")),
        wrapper_end: Some(end),
        host_approved: request.handover.approval,
        tty: Some(false),
        mask: Some(true),
        interrupt_on_disconnect: Some(true),
        return_if_blocked: Some(true),
        approval_wait_ms: Some(millis(APPROVAL_WAIT)),
        wait_ms: Some(millis(follow::BATCH_INTERVAL)),
        until: Some(Until::Exit),
        format: Some(Format::Base64),
        overflow: Some(Overflow::Page),
        max_bytes: Some(follow::PAGE_BYTES),
        ..RunParams::default()
    }
}

/// Prints the command's output as it comes, and gives its exit code.
fn follow(context: &Context, client: &mut Client, params: RunParams, first_reply: Reply) -> Result<i32> {
    let RunParams { workspace, format, interrupt_on_disconnect, mask, .. } = params;
    let target = Target { workspace, session: first_reply.session.0.clone() };
    let run = first_reply.run.clone();
    let reads = ReadParams { run, format, interrupt_on_disconnect, mask, ..target.read_params() };
    let mut connections = WaitingConnections::new(context);
    connections.may_ask = false;
    connections.how_to_leave = HOW_TO_LEAVE;
    let stopped = Follower::new(reads, Until::Exit, None, None).follow(client, first_reply, &mut connections)?;
    connections.report(&stopped.last_reply)?;
    Ok(stopped.report(&target.session))
}
