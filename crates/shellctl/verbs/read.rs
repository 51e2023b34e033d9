//! `shellctl read`: prints a session's output.

use std::time::Duration;

use shelld_client::Client;
use shelld_protocol::{Cursor, ReadParams, Reply, RunId, State, Stream, Until};

use crate::ask::WaitingConnections;
use crate::context::{Context, Target};
use crate::failure::{Result, exit};
use crate::flags::{self, millis};
use crate::follow::{self, Follower, StopReason, Stopped};
use crate::show;

/// The exit code when the command ends and the pattern never matched.
const NO_MATCH: i32 = 1;

/// Print a session's output: by default, all that shellctl has not printed yet
///
/// Exits with 124 if --wait runs out before what is awaited, and with 1 if the command ends and --pattern never matched.
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  shellctl read web                                  what is new
  shellctl read web --cursor 0                       everything
  shellctl read web --last-lines 20 --follow
  shellctl read web --pattern 'Compiled' --wait 60
  shellctl read --run RUN                            one command of `shellctl history`")]
pub struct Args {
    /// An id or a name. --run needs none
    #[arg(required_unless_present = "run")]
    session: Option<String>,
    /// Go on printing until the command ends
    #[arg(short, long, conflicts_with_all = ["until", "end"])]
    follow: bool,
    /// Start here; 0 is the beginning
    #[arg(long, value_name = "N")]
    cursor: Option<u64>,
    /// Stop here
    #[arg(long, value_name = "N")]
    end: Option<u64>,
    /// Start this many lines before the end
    #[arg(short = 'n', long, visible_alias = "tail", value_name = "N")]
    last_lines: Option<usize>,
    /// Print the output of this command alone
    #[arg(long, value_name = "ID")]
    run: Option<String>,
    /// Print the error stream of a `run --no-tty`
    #[arg(long)]
    stderr: bool,
    #[command(flatten)]
    wait: flags::Wait,
}

pub fn run(context: &Context, args: Args) -> Result<i32> {
    let mut client = context.connect_as_agent()?;
    let target = match &args.session {
        Some(session) => context.find_session(&client, session)?,
        None => session_of_run(context, &client, &args)?,
    };
    let mut connections = WaitingConnections::new(context);
    let stopped = if context.json {
        print_json(&mut client, &target, &args, &mut connections)?
    } else {
        print_text(&mut client, &target, &args, &mut connections)?
    };
    connections.report(&stopped.last_reply)?;

    // A read also stops early at `--end`, or under `--json` at a full page. Neither means that its wait ran out.
    let is_page_full = context.json && stopped.last_reply.more;
    let was_waiting = args.awaited().is_some() && args.end.is_none() && !is_page_full;
    match stopped.reason {
        StopReason::TimedOut if was_waiting => Ok(exit::STILL_RUNNING),
        StopReason::Ended if args.wait.pattern.is_some() => Ok(NO_MATCH),
        _ => Ok(0),
    }
}

/// An empty read makes the daemon find the run's session, or say why there is no output.
fn session_of_run(context: &Context, client: &Client, args: &Args) -> Result<Target> {
    let workspace = context.workspace()?;
    let run = args.run.clone().map(RunId);
    let start = Some(Cursor(0));
    let empty_read = ReadParams { workspace: workspace.clone(), run, cursor: start, end: start, ..Default::default() };
    Ok(Target { workspace, session: client.call(&empty_read)?.session.0 })
}

impl Args {
    /// What the flags ask to wait for. `None` means to print only what is there already.
    fn awaited(&self) -> Option<Until> {
        if let Some(until) = self.wait.until() {
            Some(until)
        } else if self.follow {
            Some(Until::Exit)
        } else if self.wait.wait.is_some() {
            Some(Until::Output)
        } else {
            None
        }
    }

    fn until(&self) -> Until {
        self.awaited().unwrap_or(Until::Exit)
    }

    /// How long to wait. `None` means that there is no limit.
    fn timeout(&self) -> Option<Duration> {
        match self.awaited() {
            Some(_) => self.wait.wait,
            None => Some(Duration::ZERO),
        }
    }

    fn stream(&self) -> Option<Stream> {
        if self.stderr { Some(Stream::Stderr) } else { None }
    }

    /// The params that all reads have in common.
    fn base_params(&self, target: &Target) -> ReadParams {
        ReadParams {
            run: self.run.clone().map(RunId),
            end: self.end.map(Cursor),
            stream: self.stream(),
            format: self.wait.format(),
            mask: self.wait.mask.param(),
            ..target.read_params()
        }
    }

    fn first_read_params(&self, target: &Target) -> ReadParams {
        ReadParams {
            cursor: self.cursor.map(Cursor),
            last_lines: self.last_lines,
            pattern: self.wait.pattern.clone(),
            ..self.base_params(target)
        }
    }
}

fn print_text(
    client: &mut Client,
    target: &Target,
    args: &Args,
    connections: &mut WaitingConnections,
) -> Result<Stopped> {
    let first_read = ReadParams { max_bytes: Some(follow::PAGE_BYTES), ..args.first_read_params(target) };
    let first_reply = client.call(&first_read)?;

    let mut follower = Follower::new(args.base_params(target), args.until(), first_read.pattern, args.timeout());
    // Whoever waits for output at a shell that is idle already expects it from a background job.
    let waits_for_output = args.wait.pattern.is_some() || args.until() == Until::Output;
    follower.continues_when_idle = waits_for_output && first_reply.state == State::Idle && args.run.is_none();
    let stopped = follower.follow(client, first_reply, connections)?;

    let began_at_default_cursor = args.cursor.is_none() && args.run.is_none();
    if began_at_default_cursor {
        follow::advance_default_cursor(client, target, &stopped.last_reply, args.stream());
    }
    Ok(stopped)
}

/// Prints one reply. With `--follow` and no `--wait`, prints one reply a line until the command has ended.
fn print_json(
    client: &mut Client,
    target: &Target,
    args: &Args,
    connections: &mut WaitingConnections,
) -> Result<Stopped> {
    let is_following = args.follow && args.timeout().is_none();
    // When following, the first read does not wait, because a wait for output would not end at an idle shell.
    let first_wait = if is_following { Duration::ZERO } else { args.timeout().unwrap_or(follow::LONG_WAIT) };
    let mut params = ReadParams {
        wait_ms: Some(millis(first_wait)),
        until: Some(args.until()),
        max_bytes: args.wait.max_bytes,
        ..args.first_read_params(target)
    };
    if !first_wait.is_zero() {
        // The one read below cannot stop for a question, so a connection that waits already is dealt with first.
        let empty_read = ReadParams { cursor: Some(Cursor(0)), end: Some(Cursor(0)), ..target.read_params() };
        let reply = client.call(&empty_read)?;
        if connections.update(&reply) {
            connections.ask_or_tell(&reply)?;
        }
    }
    let mut is_first = true;
    loop {
        let answer = client.read_resuming(&params)?;
        let has_new_request = connections.update(&answer.value);
        // A short read that only looked for another request has nothing to say.
        let is_idle_poll = params.wait_ms < Some(millis(follow::LONG_WAIT)) && is_empty_and_running(&answer.value);
        if is_first || has_new_request || !is_idle_poll {
            show::line(answer.json)?;
        }
        is_first = false;
        if has_new_request {
            connections.ask_or_tell(&answer.value)?;
        }
        let stopped = Stopped::from_reply(answer.value, args.until());
        let has_printed_all = stopped.reason == StopReason::Ended && !stopped.last_reply.more;
        if !is_following || stopped.reason == StopReason::Matched || has_printed_all {
            return Ok(stopped);
        }

        let reply = stopped.last_reply;
        params.cursor = Some(reply.cursor);
        params.last_lines = None;
        if reply.more {
            params.until = Some(Until::Exit);
            params.wait_ms = Some(0);
        } else {
            // A read that waits names the running command, or else the command's end could pass unnoticed.
            params.run = params.run.or(reply.run);
            params.until = Some(Until::Output);
            params.wait_ms = Some(millis(follow::LONG_WAIT));
        }
        connections.prepare_read(&mut params);
    }
}

fn is_empty_and_running(reply: &Reply) -> bool {
    reply.start == reply.cursor && reply.state == State::Running
}
