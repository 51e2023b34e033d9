//! `shellctl attach`: joins a session from this terminal.

use std::io::{self, IsTerminal};

use shelld_protocol::State;

use crate::context::Context;
use crate::failure::{Failure, Result};
use crate::{relay, show, term};

/// Watch a session live and type into it, beside its agent and other people. Ctrl-] detaches
///
/// What you type is recorded and not asked about; what you type at a password prompt is kept nowhere. At an idle shell
/// you edit the line here, with history on Up and Down and file names on Tab. The session takes this terminal's size
/// until you detach.
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  shellctl attach web
  shellctl attach web --read-only")]
pub struct Args {
    /// An id or a name
    session: String,
    /// Only watch: pass on neither keys nor the size
    #[arg(short, long)]
    read_only: bool,
}

pub fn run(context: &Context, Args { session, read_only }: Args) -> Result<i32> {
    if context.json || !term::has_keyboard() || !io::stdout().is_terminal() {
        let advice = format!("use `shellctl read {session} --follow` and `shellctl send` instead");
        return Err(Failure::other(format!("attach needs a terminal, and has no JSON form; {advice}")));
    }
    let client = relay::connect(context, read_only)?;
    let target = context.locate(&client, &session)?;
    let row = target.row(&client)?;
    if row.state == State::Exited {
        return Err(Failure::other(format!(
            "{session} has ended; `shellctl read {session} --cursor 0` has its output"
        )));
    }
    if std::env::var(shelld_protocol::SESSION_VARIABLE).is_ok_and(|own| own == row.session.0) {
        return Err(Failure::other("a session cannot be attached to itself; use another terminal"));
    }
    match relay::attach(client, target.by_id(&row.session), &row, read_only)? {
        None => show::note(format_args!("detached; {session} runs on")),
        Some(last) => {
            let reason = last.end_reason.unwrap_or_default().as_str();
            let code = last.exit_code.map_or_else(String::new, |code| format!(", code {code}"));
            show::note(format_args!("{session} has ended ({reason}{code})"));
        }
    }
    Ok(0)
}
