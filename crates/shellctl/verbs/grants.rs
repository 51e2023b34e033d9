//! `shellctl grants`: lists or revokes the grants and denials that answers have saved.

use shelld_protocol::{Decision, GrantId, GrantListParams, GrantRow, RevokeManyParams, RevokeParams, Scope};

use crate::ask::describe;
use crate::context::Context;
use crate::failure::Result;
use crate::show::{self, Table, or_dash};

/// List or revoke what answers have saved, in every workspace unless --workspace is given
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  shellctl grants
  shellctl grants revoke ID ID
  shellctl grants revoke --all    all that was saved for this workspace")]
pub struct Args {
    #[command(subcommand)]
    action: Option<Action>,
}

#[derive(clap::Subcommand)]
enum Action {
    /// List the grants and denials, oldest first (the default)
    List,
    /// Remove grants or denials, so that what they covered is asked about again. Only a person can
    Revoke {
        /// As `shellctl grants` lists them. If one is unknown, none is removed
        #[arg(value_name = "ID", required_unless_present = "all")]
        ids: Vec<String>,
        /// All that were saved for this workspace or its sessions, and not those that hold always
        #[arg(short, long, conflicts_with = "ids")]
        all: bool,
    },
}

pub fn run(context: &Context, args: Args) -> Result<i32> {
    match args.action {
        None | Some(Action::List) => list(context),
        Some(Action::Revoke { all: true, .. }) => revoke_all(context),
        Some(Action::Revoke { ids, .. }) => revoke(context, ids.into_iter().map(GrantId).collect()),
    }
}

fn list(context: &Context) -> Result<i32> {
    let params = GrantListParams { workspace: context.given_workspace() };
    let answer = context.connect_as_agent()?.call_raw(&params)?;
    context.print_result(&answer, |list| print_table(&list.grants, "no grants"))
}

fn revoke(context: &Context, ids: Vec<GrantId>) -> Result<i32> {
    let client = context.connect_as_person()?;
    // A daemon of an earlier release knows only the method for one grant.
    if let [id] = ids.as_slice() {
        return context.print_result(&client.call_raw(&RevokeParams { grant: id.clone() })?, |_| Ok(()));
    }
    let params = RevokeManyParams { grants: Some(ids), ..Default::default() };
    context.print_result(&client.call_raw(&params)?, |_| Ok(()))
}

/// Prints what has gone, since nobody named it.
fn revoke_all(context: &Context) -> Result<i32> {
    let params = RevokeManyParams { all: Some(true), workspace: Some(context.workspace()?), ..Default::default() };
    let answer = context.connect_as_person()?.call_raw(&params)?;
    context.print_result(&answer, |result| {
        let rows = &result.revoked;
        if !rows.is_empty() {
            show::note("revoked these; any that hold always stay");
        }
        print_table(rows, "nothing is saved for this workspace alone")
    })
}

fn print_table(rows: &[GrantRow], when_empty: &str) -> Result<()> {
    let headings = ["GRANT", "SCOPE", "SAVED", "WORKSPACE", "ANSWER", "COVERS"];
    Table::new(headings, rows.iter().map(cells)).print(when_empty)
}

fn cells(row: &GrantRow) -> [String; 6] {
    [
        row.grant.to_string(),
        describe_scope(row),
        show::ago(row.created_at),
        or_dash(row.workspace.as_deref().map(show::path)),
        row.decision.unwrap_or(Decision::Allow).as_str().into(),
        describe::rule(&row.rule),
    ]
}

fn describe_scope(row: &GrantRow) -> String {
    match (row.scope, &row.session) {
        (Scope::Once, _) => "once".into(),
        (Scope::Session, Some(session)) => format!("session {session}"),
        (Scope::Session, None) => "connection".into(),
        (Scope::Workspace, _) => "workspace".into(),
        (Scope::Always, _) => "always".into(),
    }
}
