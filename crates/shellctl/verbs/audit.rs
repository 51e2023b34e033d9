//! `shellctl audit`: a table of decisions.

use shelld_protocol::{AuditEntry, AuditListParams, AuditOutcome, Decision};

use crate::ask::describe;
use crate::context::Context;
use crate::failure::Result;
use crate::filters::Filters;
use crate::show::{self, Table, or_dash};

/// List what was allowed, asked about and denied in this workspace, newest first
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  shellctl audit -n 20
  shellctl audit --since 3d --client codex --outcome deny
  shellctl audit --all --before 1200    the next page, over every workspace
  shellctl audit --json                 with every reason, process ids and a model's review")]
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
    #[command(flatten)]
    filters: Filters,
    /// Only entries with this decision
    #[arg(long, visible_alias = "decision")]
    outcome: Option<Outcome>,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Outcome {
    #[value(alias = "allowed")]
    Allow,
    #[value(alias = "asked")]
    Ask,
    #[value(alias = "denied")]
    Deny,
    Reported,
}

impl From<Outcome> for AuditOutcome {
    fn from(outcome: Outcome) -> Self {
        match outcome {
            Outcome::Allow => Self::Allow,
            Outcome::Ask => Self::Ask,
            Outcome::Deny => Self::Deny,
            Outcome::Reported => Self::Reported,
        }
    }
}

pub fn run(context: &Context, Args { all, limit, before, filters, outcome }: Args) -> Result<i32> {
    let daemon = context.connect_as_agent()?;
    let workspace = if all { None } else { Some(filters.workspace(context, &daemon)?) };
    let when_empty = if filters.are_given() || outcome.is_some() { "no entries match" } else { "no entries" };
    let Filters { since, until, session, client, text } = filters;
    let outcome = outcome.map(AuditOutcome::from);
    let params = AuditListParams { workspace, limit, before, since, until, session, client, text, outcome };
    context.print_result(&daemon.call_raw(&params)?, |audit| {
        let headings = ["ID", "WHEN", "CLIENT", "DECISION", "BY", "WALLS", "WORKSPACE", "ACTION"];
        let table = Table::new(headings, audit.entries.iter().map(|entry| cells(entry, all)));
        table.with_notes(audit.entries.iter().map(reasons)).print(when_empty)
    })
}

fn cells(entry: &AuditEntry, shows_workspace: bool) -> [String; 8] {
    // The table leaves out a column that has only dashes.
    let workspace = shows_workspace.then(|| show::path(&entry.workspace));
    [
        entry.id.to_string(),
        show::ago(entry.at),
        or_dash(entry.asked_by.as_ref().or(entry.client.as_ref())),
        entry.decision.map_or("reported", Decision::as_str).into(),
        show::decider(entry.by, entry.decided_by.as_deref()),
        or_dash(entry.outside.then_some("outside")),
        or_dash(workspace),
        describe::action(&entry.action, entry.session.as_ref(), entry.run.as_ref()),
    ]
}

fn reasons(entry: &AuditEntry) -> Vec<String> {
    let denial_reason = entry.reason.as_deref().filter(|_| entry.decision == Some(Decision::Deny));
    show::reasons(entry.client_reason.as_deref(), denial_reason)
}
