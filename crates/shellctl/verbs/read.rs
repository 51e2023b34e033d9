//! `shellctl read`: prints a session's output.

use std::time::Duration;

use shelld_client::{Answer, Client};
use shelld_protocol::{Cursor, ReadParams, Reply, RunId, State, Stream, Until};

use crate::context::Context;
use crate::failure::{Result, exit};
use crate::flags::{self, millis};
use crate::follow::{self, Plan, Stop};
use crate::show;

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
  shellctl read build --run RUN                      one command of `shellctl history`")]
pub struct Args {
    /// An id or a name
    session: String,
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
    let mut client = context.agent()?;
    let target = context.locate(&client, &args.session)?;
    let awaited = args.wait.until().or(args.follow.then_some(Until::Exit)).or(args.wait.wait.map(|_| Until::Output));
    let (until, wait) = awaited.map_or((Until::Exit, Some(Duration::ZERO)), |until| (until, args.wait.wait));
    let stream = args.stderr.then_some(Stream::Stderr);
    let (run, end) = (args.run.map(RunId), args.end.map(Cursor));
    let source = ReadParams { run, end, stream, format: args.wait.format(), ..target.read() };
    let first = ReadParams {
        cursor: args.cursor.map(Cursor),
        last_lines: args.last_lines,
        pattern: args.wait.pattern.clone(),
        ..source.clone()
    };
    let (stop, last) = if context.json {
        let wait_ms = Some(millis(wait.unwrap_or(follow::LONG_WAIT)));
        let first = ReadParams { wait_ms, until: Some(until), max_bytes: args.wait.max_bytes, ..first };
        print_json(&mut client, first, args.follow && wait.is_none())?
    } else {
        let reply = client.call(&ReadParams { max_bytes: Some(follow::PAGE_BYTES), ..first.clone() })?;
        let is_for_jobs = first.pattern.is_some() || until == Until::Output;
        let outlasts_command = reply.state == State::Idle && is_for_jobs && first.run.is_none();
        let plan = Plan { outlasts_command, ..Plan::new(source, until, first.pattern, wait) };
        let (stop, last) = plan.follow(&mut client, reply)?;
        if first.cursor.is_none() && first.run.is_none() {
            follow::mark_read(&client, &target, &last, stream);
        }
        (stop, last)
    };
    Ok(match stop {
        Stop::TimedOut if awaited.is_some() && end.is_none() && !(context.json && last.more) => exit::STILL_RUNNING,
        Stop::Ended if args.wait.pattern.is_some() => 1,
        _ => 0,
    })
}

/// Prints one reply, or when following, one a line until the command has ended.
fn print_json(client: &mut Client, mut read: ReadParams, is_following: bool) -> Result<(Stop, Reply)> {
    let until = read.until.unwrap_or(Until::Output);
    if is_following {
        // A wait for output would not end at a shell that is idle already.
        read.wait_ms = Some(0);
    }
    loop {
        let Answer { value: reply, json } = client.read_resuming(&read)?;
        show::line(json)?;
        let stop = follow::stop_of(&reply, until);
        if !is_following || stop == Stop::Found || (stop == Stop::Ended && !reply.more) {
            return Ok((stop, reply));
        }
        read.run = read.run.or(reply.run.filter(|_| !reply.more));
        (read.cursor, read.last_lines) = (Some(reply.cursor), None);
        read.until = Some(if reply.more { Until::Exit } else { Until::Output });
        read.wait_ms = Some(if reply.more { 0 } else { millis(follow::LONG_WAIT) });
    }
}
