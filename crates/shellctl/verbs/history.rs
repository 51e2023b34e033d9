//! `shellctl history`: a table of commands.

use shelld_protocol::{HistoryParams, RunId, RunOutcome, RunRow, RunStatus};

use crate::changes;
use crate::context::Context;
use crate::failure::Result;
use crate::filters::Filters;
use crate::show::{self, Table, or_dash};

/// List this workspace's commands, newest first
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  shellctl history -n 10
  shellctl history --before RUN        the next page
  shellctl history --since 2h --outcome failed
  shellctl history -s web --text migrate
  shellctl read --run RUN              the output of one of them
  shellctl diff RUN                    what it changed")]
pub struct Args {
    /// How many to list [default: 50]
    #[arg(short = 'n', long, value_name = "N")]
    limit: Option<usize>,
    /// List only commands older than this one
    #[arg(long, value_name = "RUN")]
    before: Option<String>,
    #[command(flatten)]
    filters: Filters,
    /// Only commands with this outcome
    #[arg(long, visible_alias = "status")]
    outcome: Option<Outcome>,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Outcome {
    Ok,
    Failed,
    Denied,
    Running,
    Pending,
    Expired,
}

impl From<Outcome> for RunOutcome {
    fn from(outcome: Outcome) -> Self {
        match outcome {
            Outcome::Ok => Self::Ok,
            Outcome::Failed => Self::Failed,
            Outcome::Denied => Self::Denied,
            Outcome::Running => Self::Running,
            Outcome::Pending => Self::Pending,
            Outcome::Expired => Self::Expired,
        }
    }
}

pub fn run(context: &Context, Args { limit, before, filters, outcome }: Args) -> Result<i32> {
    let daemon = context.connect_as_agent()?;
    let workspace = filters.workspace(context, &daemon)?;
    let is_filtered = filters.are_given() || outcome.is_some();
    let when_empty = if is_filtered { "no commands match" } else { "no commands in this workspace" };
    let Filters { since, until, session, client, text } = filters;
    let before = before.map(RunId);
    let outcome = outcome.map(RunOutcome::from);
    let params = HistoryParams { workspace, limit, before, since, until, session, client, text, outcome, run: None };
    context.print_result(&daemon.call_raw(&params)?, |history| {
        let headings =
            ["RUN", "SESSION", "WHEN", "CLIENT", "STATUS", "BY", "EXIT", "TOOK", "WALLS", "CHANGED", "COMMAND"];
        let table = Table::new(headings, history.runs.iter().map(cells));
        table.with_notes(history.runs.iter().map(reasons)).print(when_empty)
    })
}

fn reasons(row: &RunRow) -> Vec<String> {
    show::reasons(row.client_reason.as_deref(), row.reason.as_deref().filter(|_| row.status == RunStatus::Denied))
}

fn cells(row: &RunRow) -> [String; 11] {
    let status = if row.interrupted { "interrupted" } else { row.status.as_str() };
    [
        row.run.to_string(),
        or_dash(row.session.as_ref()),
        show::ago(row.requested_at),
        or_dash(row.client.as_ref()),
        status.into(),
        show::decider(row.by, row.decided_by.as_deref()),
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
