//! `shellctl history`: a table of commands.

use shelld_protocol::{HistoryParams, RunId, RunRow};

use crate::changes;
use crate::context::Context;
use crate::failure::Result;
use crate::show::{self, Table, or_dash};

/// List this workspace's commands, newest first
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  shellctl history -n 10
  shellctl history --before RUN        the next page
  shellctl read SESSION --run RUN      the output of one of them
  shellctl diff RUN                    what it changed")]
pub struct Args {
    /// How many to list [default: 50]
    #[arg(short = 'n', long, value_name = "N")]
    limit: Option<usize>,
    /// List only commands older than this one
    #[arg(long, value_name = "RUN")]
    before: Option<String>,
}

pub fn run(context: &Context, args: Args) -> Result<i32> {
    let params = HistoryParams {
        workspace: context.workspace()?,
        limit: args.limit,
        before: args.before.map(RunId),
        ..Default::default()
    };
    let answer = context.connect_as_agent()?.call_raw(&params)?;
    context.print_result(&answer, |history| {
        let headings = ["RUN", "SESSION", "WHEN", "CLIENT", "STATUS", "EXIT", "TOOK", "WALLS", "CHANGED", "COMMAND"];
        Table::new(headings, history.runs.iter().map(cells)).print("no commands in this workspace")
    })
}

fn cells(row: &RunRow) -> [String; 10] {
    let status = if row.interrupted { "interrupted" } else { row.status.as_str() };
    [
        row.run.to_string(),
        or_dash(row.session.as_ref()),
        show::ago(row.requested_at),
        or_dash(row.client.as_ref()),
        status.into(),
        or_dash(row.exit_code),
        or_dash(row.duration_ms.map(show::duration)),
        describe_walls(row),
        describe_changes(row),
        row.command.clone(),
    ]
}

fn describe_changes(row: &RunRow) -> String {
    match &row.changes {
        Some(changed) => changes::count(changed.total, changed.repositories.as_ref()),
        None if row.not_recorded.is_some() => "not recorded".into(),
        None => "-".into(),
    }
}

/// Says on which side of the walls a command ran, such as `confined, 2 blocked`. `--json` names what was blocked.
fn describe_walls(row: &RunRow) -> String {
    let side = match (row.outside, row.confined) {
        (true, _) => "outside",
        (false, true) => "confined",
        (false, false) => "-",
    };
    match row.blocked.as_ref().map_or(0, Vec::len) {
        0 => side.into(),
        count => format!("{side}, {count} blocked"),
    }
}
