//! `shellctl run`: starts a command, then follows it, or at a terminal relays it.

use std::io::{self, IsTerminal};
use std::time::Duration;

use shelld_client::{Answer, Client};
use shelld_protocol::{Format, Overflow, ReadParams, Reply, RunParams, Until};

use crate::ask::WaitingConnections;
use crate::context::{Context, Target};
use crate::failure::{Failure, Result};
use crate::flags::{self, millis};
use crate::follow::{self, CtrlCForwarder, Follower, StopReason, Stopped};
use crate::piped_stdin::{self, StdinOffer};
use crate::relay::{self, SizeOverride};
use crate::{ask, between_calls, blocked, show, term};

const STDIN_WITHHELD: &str = "the command asked for input and was stopped, because stdin did not reach it; \
    pass --stdin and no --session, or put `< FILE` in the command";

/// Run a command, print its output as it comes, and exit with its code
///
/// At a terminal you are asked if it needs approval, and you can answer its prompts. Without one, a command that
/// needs approval exits with 126 and one that waits for input with 124, each saying what to do next.
/// If shellctl is killed while it waits, the command is interrupted. A pipe or a file on stdin becomes the command's
/// stdin, except with --session.
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  shellctl run 'make 2>&1 | tail -20'                    one argument is a script
  shellctl run grep -rn 'two words' src                  several are a program and its arguments
  shellctl run -s build 'cd app && export DEBUG=1'       a live shell keeps its state
  shellctl run --name web --pattern 'ready' npm start    return when the server is up, and leave it running
  git diff | shellctl run wc -l                          stdin is passed on
  shellctl run --kill-after 5m cargo test
  shellctl run --outside ./install.sh                    ask to leave the walls of a confined workspace")]
pub struct Args {
    /// Run in this live shell, by id or name, instead of in a session of its own
    #[arg(short, long, conflicts_with_all = ["start", "no_tty"])]
    session: Option<String>,
    /// Stop the command after this long
    #[arg(long, value_name = "SECONDS", value_parser = flags::parse_duration)]
    kill_after: Option<Duration>,
    /// Pass on stdin even if it is empty, or a socket that has sent nothing yet
    #[arg(long, conflicts_with_all = ["session", "no_stdin"])]
    stdin: bool,
    /// Leave stdin alone, whatever it is
    #[arg(long)]
    no_stdin: bool,
    /// Run on pipes, and pass on stdout and stderr apart, byte for byte
    #[arg(long)]
    no_tty: bool,
    /// Ask to run this one command beyond the walls of a confined workspace. Without walls it changes nothing
    #[arg(long)]
    outside: bool,
    /// A script, or a program and its arguments
    #[arg(required = true, trailing_var_arg = true)]
    command: Vec<String>,
    #[command(flatten)]
    wait: flags::Wait,
    #[command(flatten)]
    new_session: flags::NewSession,
    #[command(flatten)]
    approval: flags::Approval,
}

pub fn run(context: &Context, args: Args) -> Result<i32> {
    let mut client = context.connect_as_agent()?;
    let live_shell = match &args.session {
        Some(session) => Some(context.find_session(&client, session)?),
        None => None,
    };
    let mut params = args.run_params(context, &client, live_shell.as_ref())?;
    let passes_stdin = live_shell.is_none() && !args.no_stdin && (args.stdin || piped_stdin::is_piped());
    let stdin_offer = if passes_stdin { Some(StdinOffer::new(context.connector.paths())?) } else { None };
    params.stdin_socket = stdin_offer.as_ref().map(StdinOffer::name);
    if context.json && args.no_tty {
        return run_on_pipes_as_json(context, &mut client, &args, params);
    }
    let is_relayed = params.format == Some(Format::Ansi)
        && args.wait.until().is_none()
        && params.mask.is_none()
        && !context.json
        && io::stdout().is_terminal()
        && context.can_ask_person();

    let ctrl_c = CtrlCForwarder::install(&context.connector);
    let _size_override = match &live_shell {
        Some(shell) if is_relayed => SizeOverride::if_idle(&client, shell),
        _ => None,
    };
    let first_reply = start(context, &client, &mut params, &args.approval)?.value;
    drop(stdin_offer);
    let target = Target { workspace: params.workspace, session: first_reply.session.0.clone() };
    let run = first_reply.run.clone();
    ctrl_c.set_command(&target, run.clone());

    // Every read repeats the wish, because a daemon that has restarted does not know of it.
    let RunParams { format, interrupt_on_disconnect, mask, .. } = params;
    let mut follower =
        args.follower(ReadParams { run: run.clone(), format, interrupt_on_disconnect, mask, ..target.read_params() });
    let mut connections = WaitingConnections::of_own_command(context, &args.approval);
    let result = if context.json {
        wait_and_print_json(&mut client, &mut follower, &mut connections, args.wait.max_bytes, first_reply)
    } else if is_relayed {
        relay::relay_command(context, &target, first_reply, &mut follower, &mut connections)
    } else {
        follower.follow(&mut client, first_reply, &mut connections)
    };
    // A command in a pipeline ends when nobody reads its output, so this one does too.
    if result.as_ref().is_err_and(|failure| failure.is_output_closed()) {
        let _ = client.call(&target.interrupt_params(run.clone()));
    }
    let stopped = result?;

    if stopped.reason != StopReason::Ended && interrupt_on_disconnect.is_some() {
        follow::leave_running(&mut client, &target, run.clone())?;
    }
    let last_reply = &stopped.last_reply;
    follow::advance_default_cursor(&client, &target, last_reply, None);
    if args.was_killed_by_time_limit(last_reply) {
        show::note("the command was stopped by --kill-after");
    }
    if let Some(reason) = last_reply.not_recorded.as_ref().filter(|_| io::stderr().is_terminal()) {
        show::note(format_args!("its changes cannot be undone, because {reason}"));
    }
    if let Some(screen) = &last_reply.screen
        && !context.json
        && format == Some(Format::Text)
    {
        show::program_output(format!("\n[screen]\n{}\n", screen.trim_end()).as_bytes())?;
    }
    connections.report(last_reply)?;
    let has_withheld_stdin = params.stdin_socket.is_none() && !args.no_stdin && piped_stdin::has_data();
    if stopped.reason == StopReason::NeedsInput && has_withheld_stdin {
        client.call(&target.interrupt_params(run))?;
        return Err(Failure::other(STDIN_WITHHELD));
    }
    let session_name = args.session.or(args.new_session.name).unwrap_or(target.session);
    Ok(stopped.report(&session_name))
}

impl Args {
    /// The call returns at once, because its ids are needed to forward Ctrl-C and to follow through a restart.
    fn run_params(&self, context: &Context, client: &Client, live_shell: Option<&Target>) -> Result<RunParams> {
        let command = self.script(client, live_shell)?;
        let workspace = match live_shell {
            Some(shell) => shell.workspace.clone(),
            None => context.workspace()?,
        };
        let is_one_shot = live_shell.is_none();
        let prints_to_terminal = io::stdout().is_terminal() && term::supports_ansi() && !context.json;
        let format = match self.wait.format() {
            Some(format) => format,
            None if self.no_tty && !context.json => Format::Base64,
            None if prints_to_terminal => Format::Ansi,
            None => Format::Text,
        };
        let default_size = if prints_to_terminal && is_one_shot && !self.no_tty { term::size() } else { None };
        Ok(RunParams {
            mask: self.wait.mask.param(),
            workspace,
            command,
            session: self.session.clone(),
            kill_after_ms: self.kill_after.map(millis),
            interrupt_on_disconnect: Some(true),
            tty: if self.no_tty { Some(false) } else { None },
            stdin_socket: None,
            wrapper_start: None,
            wrapper_end: None,
            host_approved: None,
            name: self.new_session.name.clone(),
            shell: self.new_session.shell.clone(),
            rc: self.new_session.rc(),
            cwd: self.new_session.cwd()?,
            cols: self.new_session.cols.or(default_size.map(|size| size.cols)),
            rows: self.new_session.rows.or(default_size.map(|size| size.rows)),
            base_env: if is_one_shot { Some(flags::current_env()) } else { None },
            env: self.new_session.env(),
            approval_wait_ms: Some(self.approval.wait_ms()),
            reason: self.approval.reason.clone(),
            read_only: self.approval.read_only(),
            outside: self.outside.then_some(true),
            return_if_blocked: None,
            wait_ms: Some(0),
            until: None,
            pattern: self.wait.pattern.clone(),
            max_bytes: Some(self.wait.max_bytes.unwrap_or(follow::PAGE_BYTES)),
            format: Some(format),
            overflow: Some(Overflow::Page),
        })
    }

    /// Returns the command as a script for the shell that will read it.
    fn script(&self, client: &Client, live_shell: Option<&Target>) -> Result<String> {
        // Only several words are quoted, so only then is a live shell's program worth asking for.
        if let Some(shell) = live_shell
            && self.command.len() > 1
        {
            let program = shell.fetch_row(client)?.shell;
            return Ok(flags::words_to_script(&self.command, program.to_str()));
        }
        Ok(flags::words_to_script(&self.command, self.new_session.shell.as_deref()))
    }

    fn follower(&self, base_params: ReadParams) -> Follower {
        let until = self.wait.until().unwrap_or(Until::Settled);
        let mut follower = Follower::new(base_params, until, self.wait.pattern.clone(), self.wait.wait);
        follower.copies_stderr = self.no_tty;
        follower
    }

    fn was_killed_by_time_limit(&self, reply: &Reply) -> bool {
        let Some(limit) = self.kill_after else { return false };
        reply.interrupted && reply.duration_ms.is_some_and(|duration| duration >= millis(limit))
    }
}

/// Calls `run`. What a daemon of an earlier release does not know is left out. Such a daemon has no walls.
fn start(
    context: &Context,
    client: &Client,
    params: &mut RunParams,
    approval: &flags::Approval,
) -> Result<Answer<Reply>> {
    loop {
        let failure = match ask::call_with_approval(context, client, params, approval) {
            Ok(answer) => return Ok(answer),
            Err(failure) => failure,
        };
        if failure.is_unknown_param("stdin_socket") && params.stdin_socket.take().is_some() {
            show::note(
                "stdin is not passed on, since the daemon is of an earlier release; run `shellctl daemon restart`",
            );
            continue;
        }
        let later_params = [
            ("interrupt_on_disconnect", &mut params.interrupt_on_disconnect),
            ("outside", &mut params.outside),
            ("return_if_blocked", &mut params.return_if_blocked),
        ];
        match later_params.into_iter().find(|(name, value)| value.is_some() && failure.is_unknown_param(name)) {
            Some((_, value)) => *value = None,
            None => return Err(failure),
        }
    }
}

/// Prints one reply for the whole command. Long output is elided, as in a reply to `run`.
fn wait_and_print_json(
    client: &mut Client,
    follower: &mut Follower,
    connections: &mut WaitingConnections,
    max_bytes: Option<usize>,
    first_reply: Reply,
) -> Result<Stopped> {
    let mut params = ReadParams {
        until: Some(follower.until),
        overflow: Some(Overflow::Elide),
        max_bytes,
        pattern: follower.pattern.clone(),
        ..follower.base_params.clone()
    };
    let mut reply = first_reply.clone();
    loop {
        if connections.update(&reply) {
            follower.outside_deadline(|| connections.ask_or_tell(&reply))?;
        }
        params.wait_ms = Some(millis(follower.time_left().unwrap_or(follow::LONG_WAIT)));
        connections.prepare_read(&mut params);
        let answer = client.read_resuming(&params)?;
        let stopped = Stopped::from_reply(answer.value, follower.until);
        if stopped.reason != StopReason::TimedOut || follower.is_past_deadline() {
            let whole = between_calls::carry_over(&first_reply, stopped.last_reply.clone());
            // The daemon's own text is kept where it can be, since it may have fields of a later release.
            if whole == stopped.last_reply {
                show::line(&answer.json)?;
            } else {
                show::line(serde_json::json!(whole))?;
            }
            return Ok(stopped);
        }
        reply = stopped.last_reply;
    }
}

/// Waits in the call to `run` itself, because in an earlier release only its reply has both stdout and stderr.
fn run_on_pipes_as_json(context: &Context, client: &mut Client, args: &Args, params: RunParams) -> Result<i32> {
    let until = args.wait.until().unwrap_or(Until::Exit);
    let mut params = RunParams {
        wait_ms: Some(millis(args.wait.wait.unwrap_or(follow::LONG_WAIT))),
        until: Some(until),
        return_if_blocked: Some(true),
        max_bytes: args.wait.max_bytes,
        overflow: None,
        ..params
    };
    let mut follower = Follower::new(ReadParams::default(), until, params.pattern.clone(), args.wait.wait);
    let answer = start(context, client, &mut params, &args.approval)?;
    let mut stopped = Stopped::from_reply(answer.value, until);
    let target = Target { workspace: params.workspace, session: stopped.last_reply.session.0.clone() };
    let run = stopped.last_reply.run.clone();

    let mut connections = WaitingConnections::of_own_command(context, &args.approval);
    if stopped.reason == StopReason::TimedOut && !blocked::awaited_requests(&stopped.last_reply).is_empty() {
        let RunParams { format, interrupt_on_disconnect, mask, .. } = params;
        follower.base_params =
            ReadParams { run: run.clone(), format, interrupt_on_disconnect, mask, ..target.read_params() };
        stopped = wait_and_print_json(client, &mut follower, &mut connections, params.max_bytes, stopped.last_reply)?;
    } else {
        show::line(&answer.json)?;
    }
    if stopped.reason != StopReason::Ended && params.interrupt_on_disconnect.is_some() {
        follow::leave_running(client, &target, run)?;
    }
    connections.report(&stopped.last_reply)?;
    Ok(stopped.report(&target.session))
}
