//! `shellctl create`: starts a live shell.

use shelld_protocol::{CreateParams, Created, escape};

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
    new_session: flags::NewSession,
    #[command(flatten)]
    approval: flags::Approval,
}

pub fn run(context: &Context, Args { pin, new_session, approval }: Args) -> Result<i32> {
    let params = CreateParams {
        workspace: context.workspace()?,
        pinned: pin.then_some(true),
        rc: new_session.rc(),
        cwd: new_session.cwd()?,
        env: new_session.env(),
        base_env: Some(flags::current_env()),
        name: new_session.name,
        shell: new_session.shell,
        cols: new_session.cols,
        rows: new_session.rows,
        approval_wait_ms: Some(approval.wait_ms()),
        reason: approval.reason.clone(),
        read_only: approval.read_only(),
    };
    let client = context.connect_as_agent()?;
    let answer = ask::call_with_approval(context, &client, &params, &approval)?;
    context.print_result(&answer, print_created)
}

fn print_created(created: &Created) -> Result<()> {
    for session in &created.evicted {
        show::note(format_args!("session {session} was closed to make room; `create --pin` spares a shell"));
    }
    if let Some(note) = &created.rc_note {
        show::note(format_args!("{}", escape(note)));
    }
    show::line(escape(&created.session.0))
}
