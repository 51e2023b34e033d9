//! `shellctl send`: types into a session.

use std::io::{self, IsTerminal, Read, Write};
use std::time::Duration;

use shelld_protocol::{Format, Overflow, ReadParams, RunId, SendParams, State, Until, limits};

use crate::context::Context;
use crate::failure::{Failure, Result};
use crate::flags::{self, millis};
use crate::follow::{self, Plan, Stop};
use crate::term::{Console, Input};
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
    #[command(flatten)]
    wait: flags::Wait,
    #[command(flatten)]
    ask: flags::Ask,
}

pub fn run(context: &Context, args: Args) -> Result<i32> {
    if args.secret && args.text.is_some() {
        return Err(Failure::other("other programs can see arguments, so --secret reads from a prompt or stdin only"));
    }
    let mut client = context.agent()?;
    let target = context.locate(&client, &args.session)?;
    let before = target.row(&client)?;
    let was_idle = matches!(before.state, State::Idle | State::Exited);
    if args.secret && was_idle {
        return Err(Failure::other(format!("nothing is running in {} that could take a secret", args.session)));
    }
    let wait = args.wait.wait.unwrap_or(Duration::from_millis(limits::DEFAULT_SEND_WAIT_MS));
    let until = args.wait.until().unwrap_or(Until::Settled);
    let mut params = SendParams {
        // The command may end while the person types.
        run: args.run.map(RunId).or(before.run.clone().filter(|_| args.secret)),
        text: if args.secret { Some(read_secret()?) } else { args.text },
        enter: Some(!args.no_enter && args.keys.is_empty()),
        keys: (!args.keys.is_empty()).then_some(args.keys),
        secret: args.secret.then_some(true),
        approval_wait_ms: args.ask.wait_ms(),
        reason: args.ask.reason.clone(),
        read_only: args.ask.read_only(),
        wait_ms: Some(millis(wait)),
        until: Some(until),
        pattern: args.wait.pattern.clone(),
        max_bytes: args.wait.max_bytes,
        format: args.wait.format(),
        ..target.send()
    };
    if !context.json {
        params.wait_ms = Some(millis(wait.min(follow::GATHER)));
        (params.max_bytes, params.overflow) = (Some(follow::PAGE_BYTES), Some(Overflow::Page));
    }
    let first = ask::call(context, &client, &params, &args.ask)?;
    if let Some(pending) = first.value.pending_input.as_ref().filter(|text| !text.is_empty() && !context.json) {
        show::note(format_args!("held until the command is complete: {pending}"));
    }
    let (stop, last) = if context.json {
        show::line(&first.json)?;
        (follow::stop_of(&first.value, until), first.value)
    } else {
        let source = ReadParams { format: params.format, ..target.read() };
        let (stop, last) = Plan::new(source, until, params.pattern, Some(wait)).follow(&mut client, first.value)?;
        follow::mark_read(&client, &target, &last, None);
        if let Some(screen) = last.screen.as_ref().filter(|_| params.format.unwrap_or_default() == Format::Text) {
            show::output(format!("{}\n", screen.trim_end()).as_bytes())?;
        }
        (stop, last)
    };
    Ok(match stop {
        // Nothing was started, so the exit code in the reply is that of an earlier command.
        _ if was_idle && last.run == before.run => 0,
        Stop::Waiting if last.state == State::WaitingForInput => 0,
        Stop::Waiting => follow::conclude(Stop::Found, &last, &args.session),
        Stop::Found => last.exit_code.unwrap_or(0),
        stop => follow::conclude(stop, &last, &args.session),
    })
}

fn read_secret() -> Result<String> {
    if io::stdin().is_terminal() {
        let typed = prompt_for_secret();
        let _ = io::stderr().write_all(b"\n");
        return typed;
    }
    let mut text = String::new();
    let read = io::stdin().take(limits::COMMAND_BYTES as u64 + 1).read_to_string(&mut text);
    read.map_err(|error| Failure::other(format!("cannot read the secret from stdin: {error}")))?;
    if text.is_empty() {
        return Err(Failure::other("stdin is empty; pipe the secret in, or run this at a terminal"));
    }
    let line = text.strip_suffix('\n').map_or(text.as_str(), |line| line.strip_suffix('\r').unwrap_or(line));
    Ok(line.to_owned())
}

fn prompt_for_secret() -> Result<String> {
    let console = Console::<()>::open_for_questions()?;
    let _ = io::stderr().write_all(b"Secret (not shown): ");
    let cancelled = || Err(Failure::other("cancelled; nothing was sent"));
    let mut secret = String::new();
    loop {
        let keys = match console.next(None) {
            Input::Keys(keys) => keys,
            Input::Closed => return cancelled(),
            _ => continue,
        };
        for key in keys.chars() {
            match key {
                '\r' | '\n' => return Ok(secret),
                '\x03' | '\x04' => return cancelled(),
                '\x7f' | '\x08' => drop(secret.pop()),
                '\x15' => secret.clear(),
                _ if secret.len() <= limits::COMMAND_BYTES => secret.push(key),
                _ => {}
            }
        }
    }
}
