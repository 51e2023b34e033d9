//! `shellctl list`: a table of sessions.

use shelld_protocol::{EndReason, ListParams, SessionRow, State};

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
    let answer = context.connect_as_agent()?.call_raw(&params)?;
    context.print_result(&answer, |list| {
        let headings = ["SESSION", "NAME", "CLIENT", "STATE", "EXIT", "STARTED", "FOLDER", "COMMAND"];
        let when_empty = if all { "no sessions" } else { "no sessions here; --all lists every workspace" };
        Table::new(headings, list.sessions.iter().map(cells)).print(when_empty)
    })
}

fn cells(row: &SessionRow) -> [String; 8] {
    [
        row.session.to_string(),
        or_dash(row.name.as_ref()),
        or_dash(row.client.as_ref()),
        describe_state(row),
        or_dash(row.exit_code),
        show::ago(row.created_at),
        show::path(&row.cwd),
        or_dash(row.command.as_ref()),
    ]
}

/// Describes a session's state, such as `idle, pinned, 2 jobs` or `exited, evicted`.
fn describe_state(row: &SessionRow) -> String {
    let mut words = vec![row.state.as_str().to_owned()];
    if let Some(reason) = row.end_reason
        && reason != EndReason::Exit
    {
        words.push(reason.as_str().into());
    } else if row.pinned && row.state != State::Exited {
        words.push("pinned".into());
    }
    if row.confined {
        words.push("confined".into());
    }
    match row.jobs {
        0 => {}
        1 => words.push("1 job".into()),
        jobs => words.push(format!("{jobs} jobs")),
    }
    words.join(", ")
}
