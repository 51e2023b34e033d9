//! `shellctl create`: starts a live shell.

use shelld_protocol::{CreateParams, escape};

use crate::context::Context;
use crate::failure::Result;
use crate::{ask, flags, show};

/// Start a shell that keeps its folder, variables and jobs between commands, and print its id
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  shellctl create --name build
  shellctl create --name web --pin --cwd frontend --env PORT=3000
  id=$(shellctl create --shell zsh --no-rc)")]
pub struct Args {
    /// Never close this shell to make room for another
    #[arg(long)]
    pin: bool,
    #[command(flatten)]
    start: flags::Start,
    #[command(flatten)]
    ask: flags::Ask,
}

pub fn run(context: &Context, Args { pin, start, ask }: Args) -> Result<i32> {
    let params = CreateParams {
        workspace: context.workspace()?,
        pinned: pin.then_some(true),
        rc: start.rc(),
        cwd: start.cwd()?,
        env: start.env(),
        base_env: Some(flags::own_env()),
        name: start.name,
        shell: start.shell,
        cols: start.cols,
        rows: start.rows,
        approval_wait_ms: ask.wait_ms(),
        reason: ask.reason.clone(),
        read_only: ask.read_only(),
    };
    context.present(&ask::call(context, &context.agent()?, &params, &ask)?, |created| {
        for session in &created.evicted {
            show::note(format_args!("session {session} was closed to make room; `create --pin` spares a shell"));
        }
        show::line(escape(&created.session.0))
    })
}
