//! `shellctl send`: types into a session.

use std::time::Duration;

use shelld_client::{Answer, Client};
use shelld_protocol::{Format, Overflow, ReadParams, Reply, RunId, SendParams, SessionRow, State, Until, limits};

use crate::ask::WaitingConnections;
use crate::context::{Context, Target};
use crate::failure::{Failure, Result};
use crate::flags::{self, millis};
use crate::follow::{self, Follower, StopReason, Stopped};
use crate::{ask, show};

/// Type into a session, and print what comes back
///
/// Enter follows TEXT, unless --key or --no-enter is given. A line typed at an idle shell is judged and run like any
/// command. Exits with the command's code if it ends, 0 if it waits for more input, and 124 if it is still busy
/// after 5 seconds or --wait.
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  shellctl send deploy y                            answer a question
  shellctl send web --key ctrl-c
  shellctl send editor ':wq' --key enter
  shellctl send deploy --secret                     type a password at a hidden prompt
  pass show db | shellctl send deploy --secret      or take it from stdin")]
pub struct Args {
    /// An id or a name
    session: String,
    /// What to type; put `--` before text that begins with a dash
    #[arg(allow_negative_numbers = true)]
    text: Option<String>,
    /// Press a key after the text: enter, tab, escape, up, pagedown, f5, ctrl-c, alt-x and the like
    #[arg(short, long = "key", value_name = "KEY")]
    keys: Vec<String>,
    /// Do not press Enter
    #[arg(short, long)]
    no_enter: bool,
    /// Read the text from a hidden prompt or stdin, and keep it out of every log
    #[arg(long)]
    secret: bool,
    /// Fail unless this command is still running, so that a late answer cannot become a command
    #[arg(long, value_name = "ID")]
    run: Option<String>,
    /// Fail if the shell is idle, so that the text cannot become a command
    #[arg(long)]
    to_program: bool,
    #[command(flatten)]
    wait: flags::Wait,
    #[command(flatten)]
    approval: flags::Approval,
}

pub fn run(context: &Context, args: Args) -> Result<i32> {
    if args.secret && args.text.is_some() {
        return Err(Failure::other("other programs can see arguments, so --secret reads from a prompt or stdin only"));
    }
    let mut client = context.connect_as_agent()?;
    let target = context.find_session(&client, &args.session)?;
    let row_before = target.fetch_row(&client)?;
    let was_running = !matches!(row_before.state, State::Idle | State::Exited);
    if args.secret && !was_running {
        return Err(Failure::other(format!("nothing is running in {} that could take a secret", args.session)));
    }

    let mut params = args.send_params(&target, &row_before)?;
    if was_running && context.can_ask_person() {
        params.private = Some(true);
    }
    let mut connections = WaitingConnections::new(context);
    connections.may_ask = args.approval.approval_wait.is_none();
    let stopped = if context.json {
        let answer = send(context, &client, &params, &args.approval)?;
        show::line(&answer.json)?;
        Stopped::from_reply(answer.value, args.until())
    } else {
        send_and_follow(context, &mut client, &target, &args, params, &mut connections)?
    };

    // If nothing was started, the exit code in the reply is that of an earlier command.
    if !was_running && stopped.last_reply.run == row_before.run {
        return Ok(0);
    }
    connections.report(&stopped.last_reply)?;
    Ok(report(&stopped, &args.session))
}

impl Args {
    fn timeout(&self) -> Duration {
        self.wait.wait.unwrap_or(Duration::from_millis(limits::DEFAULT_SEND_WAIT_MS))
    }

    fn until(&self) -> Until {
        self.wait.until().unwrap_or(Until::Settled)
    }

    /// With `--secret`, this reads the secret.
    fn send_params(&self, target: &Target, row: &SessionRow) -> Result<SendParams> {
        let run = match &self.run {
            Some(run) => Some(RunId(run.clone())),
            // The command may end while the person types, and the secret must not go to whatever comes next.
            None if self.secret => row.run.clone(),
            None => None,
        };
        let text = if self.secret { Some(ask::read_secret()?) } else { self.text.clone() };
        Ok(SendParams {
            run,
            text,
            enter: Some(!self.no_enter && self.keys.is_empty()),
            keys: if self.keys.is_empty() { None } else { Some(self.keys.clone()) },
            secret: self.secret.then_some(true),
            to_program: self.to_program.then_some(true),
            approval_wait_ms: Some(self.approval.wait_ms()),
            reason: self.approval.reason.clone(),
            read_only: self.approval.read_only(),
            wait_ms: Some(millis(self.timeout())),
            until: Some(self.until()),
            pattern: self.wait.pattern.clone(),
            max_bytes: self.wait.max_bytes,
            format: self.wait.format(),
            mask: self.wait.mask.param(),
            ..target.send_params()
        })
    }
}

fn send(context: &Context, client: &Client, params: &SendParams, flags: &flags::Approval) -> Result<Answer<Reply>> {
    match ask::call_with_approval(context, client, params, flags) {
        // The daemon of an earlier release may still be running, and does not know `private`.
        Err(failure) if failure.is_unknown_param("private") => {
            ask::call_with_approval(context, client, &SendParams { private: None, ..params.clone() }, flags)
        }
        outcome => outcome,
    }
}

/// Sends with only a short wait, so that the output can be printed as it comes.
fn send_and_follow(
    context: &Context,
    client: &mut Client,
    target: &Target,
    args: &Args,
    mut params: SendParams,
    connections: &mut WaitingConnections,
) -> Result<Stopped> {
    params.wait_ms = Some(millis(args.timeout().min(follow::BATCH_INTERVAL)));
    params.max_bytes = Some(follow::PAGE_BYTES);
    params.overflow = Some(Overflow::Page);
    let first_reply = send(context, client, &params, &args.approval)?.value;
    if let Some(pending) = &first_reply.pending_input
        && !pending.is_empty()
    {
        show::note(format_args!("held until the command is complete: {pending}"));
    }

    let base_params = ReadParams { format: params.format, mask: params.mask, ..target.read_params() };
    let follower = Follower::new(base_params, args.until(), params.pattern, Some(args.timeout()));
    let stopped = follower.follow(client, first_reply, connections)?;
    follow::advance_default_cursor(client, target, &stopped.last_reply, None);
    if let Some(screen) = &stopped.last_reply.screen
        && params.format.unwrap_or_default() == Format::Text
    {
        show::program_output(format!("{}\n", screen.trim_end()).as_bytes())?;
    }
    Ok(stopped)
}

/// Returns the exit code. Unlike `run`, `send` succeeds when the command waits for more input.
fn report(stopped: &Stopped, session: &str) -> i32 {
    let reply = &stopped.last_reply;
    match stopped.reason {
        StopReason::NeedsInput if reply.state == State::WaitingForInput => 0,
        // The command waits for a password, which takes another flag.
        StopReason::NeedsInput if reply.exit_code.is_none() => {
            follow::suggest_next_step(reply.state, session);
            0
        }
        StopReason::NeedsInput | StopReason::Matched => reply.exit_code.unwrap_or(0),
        StopReason::Ended | StopReason::TimedOut => stopped.report(session),
    }
}
