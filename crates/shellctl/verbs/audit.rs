//! `shellctl audit`: a table of decisions.

use shelld_protocol::{AuditEntry, AuditListParams, By, Decision};

use crate::context::Context;
use crate::failure::Result;
use crate::show::{self, Table, or_dash};

/// List what was allowed, asked about and denied in this workspace, newest first
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  shellctl audit -n 20
  shellctl audit --all --before 1200    the next page, over every workspace
  shellctl audit --json                 with reasons, process ids and a model's review")]
pub struct Args {
    /// List every workspace
    #[arg(short, long)]
    all: bool,
    /// How many entries to list [default: 50]
    #[arg(short = 'n', long, value_name = "N")]
    limit: Option<usize>,
    /// List only entries older than this one
    #[arg(long, value_name = "ID")]
    before: Option<u64>,
}

pub fn run(context: &Context, Args { all, limit, before }: Args) -> Result<i32> {
    let workspace = if all { None } else { Some(context.workspace()?) };
    let answer =
        context.connect_as_agent()?.call_raw(&AuditListParams { workspace, limit, before, ..Default::default() })?;
    let cells = |entry: &AuditEntry| {
        // The table leaves out a column that has only dashes.
        let workspace = if all { Some(show::path(&entry.workspace)) } else { None };
        [
            entry.id.to_string(),
            show::ago(entry.at),
            or_dash(entry.client.as_ref()),
            entry.decision.map_or("reported", Decision::as_str).into(),
            or_dash(entry.by.map(By::as_str)),
            or_dash(entry.outside.then_some("outside")),
            or_dash(workspace),
            entry.action.to_string(),
        ]
    };
    context.print_result(&answer, |audit| {
        let headings = ["ID", "WHEN", "CLIENT", "DECISION", "BY", "WALLS", "WORKSPACE", "ACTION"];
        Table::new(headings, audit.entries.iter().map(cells)).print("no entries")
    })
}
