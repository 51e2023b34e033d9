//! `shellctl run`: starts a command, then follows it, or at a terminal relays it.

use std::io::{self, IsTerminal};
use std::time::{Duration, Instant};

use shelld_client::Client;
use shelld_protocol::{Format, Overflow, ReadParams, Reply, RunParams, Until};

use crate::context::{Context, Target};
use crate::failure::Result;
use crate::flags::{self, millis};
use crate::follow::{self, CtrlC, Plan, Stop};
use crate::relay::{self, Fit};
use crate::{ask, show, term};

/// Run a command, print its output as it comes, and exit with its code
///
/// At a terminal you are asked if it needs approval, and you can answer its prompts. Without one, a command that
/// needs approval exits with 126 and one that waits for input with 124, each saying what to do next.
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  shellctl run 'make 2>&1 | tail -20'                    one argument is a script
  shellctl run grep -rn 'two words' src                  several are a program and its arguments
  shellctl run -s build 'cd app && export DEBUG=1'       a live shell keeps its state
  shellctl run --name web --pattern 'ready' npm start    return when the server is up, and leave it running
  shellctl run --kill-after 5m cargo test")]
pub struct Args {
    /// Run in this live shell, by id or name, instead of in a session of its own
    #[arg(short, long, conflicts_with_all = ["start", "no_tty"])]
    session: Option<String>,
    /// Stop the command after this long
    #[arg(long, value_name = "SECONDS", value_parser = flags::seconds)]
    kill_after: Option<Duration>,
    /// Run on pipes with stdin empty, and pass on stdout and stderr apart, byte for byte
    #[arg(long)]
    no_tty: bool,
    /// A script, or a program and its arguments
    #[arg(required = true, trailing_var_arg = true)]
    command: Vec<String>,
    #[command(flatten)]
    wait: flags::Wait,
    #[command(flatten)]
    start: flags::Start,
    #[command(flatten)]
    ask: flags::Ask,
}

pub fn run(context: &Context, args: Args) -> Result<i32> {
    let mut client = context.agent()?;
    let target = args.session.as_deref().map(|session| context.locate(&client, session)).transpose()?;
    let params = args.params(context, &client, target.as_ref())?;
    if context.json && args.no_tty {
        return run_on_pipes_as_json(context, &client, &args, params);
    }
    let is_relayed = params.format == Some(Format::Ansi)
        && args.wait.until().is_none()
        && !context.json
        && io::stdout().is_terminal()
        && context.can_ask();
    let ctrl_c = CtrlC::catch(&context.connector);
    let _fit = target.as_ref().filter(|_| is_relayed).and_then(|target| Fit::idle_shell(&client, target));
    let first = ask::call(context, &client, &params, &args.ask)?.value;
    let target = Target { workspace: params.workspace, session: first.session.0.clone() };
    let run = first.run.clone();
    ctrl_c.aim(&target, run.clone());

    let source = ReadParams { run: run.clone(), format: params.format, ..target.read() };
    let until = args.wait.until().unwrap_or(Until::Settled);
    let plan = Plan::new(source, until, args.wait.pattern.clone(), args.wait.wait);
    let outcome = if context.json {
        print_json(&mut client, plan, args.wait.max_bytes)
    } else if is_relayed {
        relay::command(context, &target, first, plan.deadline)
    } else {
        Plan { with_stderr: args.no_tty, ..plan }.follow(&mut client, first)
    };
    // Nobody reads any more, which would end a command in a pipeline too.
    if outcome.as_ref().is_err_and(|failure| failure.is_output_closed()) {
        let _ = client.call(&target.interrupt(run));
    }
    let (stop, last) = outcome?;
    follow::mark_read(&client, &target, &last, None);
    if last.interrupted && args.kill_after.is_some_and(|limit| last.duration_ms >= Some(millis(limit))) {
        show::note("the command was stopped by --kill-after");
    }
    if let Some(screen) = last.screen.as_ref().filter(|_| !context.json && params.format == Some(Format::Text)) {
        show::output(format!("\n[screen]\n{}\n", screen.trim_end()).as_bytes())?;
    }
    Ok(follow::conclude(stop, &last, args.session.or(args.start.name).as_ref().unwrap_or(&target.session)))
}

impl Args {
    /// A call that returns at once, because its ids are needed to pass on Ctrl-C and to follow through a restart.
    fn params(&self, context: &Context, client: &Client, target: Option<&Target>) -> Result<RunParams> {
        let shell = match target {
            Some(target) if self.command.len() > 1 => target.row(client)?.shell.to_str().map(String::from),
            _ => self.start.shell.clone(),
        };
        let is_on_screen = io::stdout().is_terminal() && term::takes_escapes() && !context.json;
        let format = match self.wait.format() {
            Some(format) => format,
            None if self.no_tty && !context.json => Format::Base64,
            None if is_on_screen => Format::Ansi,
            None => Format::Text,
        };
        let size = term::size().filter(|_| is_on_screen && target.is_none() && !self.no_tty);
        Ok(RunParams {
            workspace: target.map_or_else(|| context.workspace(), |target| Ok(target.workspace.clone()))?,
            command: flags::script(&self.command, shell.as_deref()),
            session: self.session.clone(),
            kill_after_ms: self.kill_after.map(millis),
            tty: self.no_tty.then_some(false),
            name: self.start.name.clone(),
            shell: self.start.shell.clone(),
            rc: self.start.rc(),
            cwd: self.start.cwd()?,
            cols: self.start.cols.or(size.map(|size| size.cols)),
            rows: self.start.rows.or(size.map(|size| size.rows)),
            base_env: target.is_none().then(flags::own_env),
            env: self.start.env(),
            approval_wait_ms: self.ask.wait_ms(),
            reason: self.ask.reason.clone(),
            read_only: self.ask.read_only(),
            wait_ms: Some(0),
            until: None,
            pattern: self.wait.pattern.clone(),
            max_bytes: self.wait.max_bytes.or(Some(follow::PAGE_BYTES)),
            format: Some(format),
            overflow: Some(Overflow::Page),
        })
    }
}

/// Prints one reply for the whole command, elided as `run` does it.
fn print_json(client: &mut Client, plan: Plan, max_bytes: Option<usize>) -> Result<(Stop, Reply)> {
    let (until, overflow) = (Some(plan.until), Some(Overflow::Elide));
    let mut read = ReadParams { until, overflow, max_bytes, pattern: plan.pattern, ..plan.source };
    loop {
        let left = plan.deadline.map(|deadline| deadline.saturating_duration_since(Instant::now()));
        read.wait_ms = Some(millis(left.unwrap_or(follow::LONG_WAIT)));
        let answer = client.read_resuming(&read)?;
        let stop = follow::stop_of(&answer.value, plan.until);
        if stop != Stop::TimedOut || left.is_some() {
            show::line(&answer.json)?;
            return Ok((stop, answer.value));
        }
    }
}

/// Only the reply to `run` itself has both streams.
fn run_on_pipes_as_json(context: &Context, client: &Client, args: &Args, params: RunParams) -> Result<i32> {
    let until = args.wait.until().unwrap_or(Until::Exit);
    let wait_ms = Some(millis(args.wait.wait.unwrap_or(follow::LONG_WAIT)));
    let params = RunParams { wait_ms, until: Some(until), max_bytes: args.wait.max_bytes, overflow: None, ..params };
    let answer = ask::call(context, client, &params, &args.ask)?;
    show::line(&answer.json)?;
    Ok(follow::conclude(follow::stop_of(&answer.value, until), &answer.value, &answer.value.session.0))
}
