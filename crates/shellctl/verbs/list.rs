//! `shellctl list`: a table of sessions.

use shelld_protocol::{ListParams, SessionRow, State};

use crate::context::Context;
use crate::failure::Result;
use crate::show::{self, Table, or_dash};

/// List this workspace's sessions, oldest first
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  shellctl list
  shellctl list --all --ended")]
pub struct Args {
    /// List every workspace
    #[arg(short, long)]
    all: bool,
    /// Add sessions that have ended
    #[arg(short, long)]
    ended: bool,
    /// List only the newest this many
    #[arg(short = 'n', long, value_name = "N")]
    limit: Option<usize>,
}

pub fn run(context: &Context, Args { all, ended, limit }: Args) -> Result<i32> {
    let workspace = if all { None } else { Some(context.workspace()?) };
    let params = ListParams { workspace, ended: Some(ended), limit, all: Some(all), session: None };
    context.present(&context.agent()?.call_raw(&params)?, |list| {
        let rows = list.sessions.iter().map(|row| {
            [
                row.session.to_string(),
                or_dash(row.name.as_ref()),
                state(row),
                or_dash(row.exit_code),
                show::ago(row.created_at),
                show::path(&row.cwd),
                or_dash(row.command.as_ref()),
            ]
        });
        let advice = if all { "no sessions" } else { "no sessions here; --all lists every workspace" };
        Table::new(["SESSION", "NAME", "STATE", "EXIT", "STARTED", "FOLDER", "COMMAND"], rows).print(advice)
    })
}

fn state(row: &SessionRow) -> String {
    let mut words = vec![row.state.as_str().to_owned()];
    match row.end_reason {
        Some(reason) if reason != shelld_protocol::EndReason::Exit => words.push(reason.as_str().into()),
        _ if row.pinned && row.state != State::Exited => words.push("pinned".into()),
        _ => {}
    }
    if row.jobs > 0 {
        words.push(format!("{} job{}", row.jobs, if row.jobs == 1 { "" } else { "s" }));
    }
    words.join(", ")
}
