//! `shellctl grants`: lists or revokes the grants and denials that answers have saved.

use shelld_protocol::{Decision, GrantId, GrantListParams, GrantRow, RevokeParams, Scope};

use crate::ask::describe;
use crate::context::Context;
use crate::failure::Result;
use crate::show::{self, Table, or_dash};

/// List or revoke what answers have saved, in every workspace unless --workspace is given
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  shellctl grants
  shellctl grants revoke ID")]
pub struct Args {
    #[command(subcommand)]
    action: Option<Action>,
}

#[derive(clap::Subcommand)]
enum Action {
    /// List the grants and denials, oldest first (the default)
    List,
    /// Remove a grant or a denial, so that what it covered is asked about again. Only a person can
    Revoke {
        /// The grant, as `shellctl grants` lists it
        id: String,
    },
}

pub fn run(context: &Context, args: Args) -> Result<i32> {
    match args.action {
        None | Some(Action::List) => list(context),
        Some(Action::Revoke { id }) => revoke(context, GrantId(id)),
    }
}

fn list(context: &Context) -> Result<i32> {
    let params = GrantListParams { workspace: context.given_workspace() };
    let answer = context.connect_as_agent()?.call_raw(&params)?;
    context.print_result(&answer, |list| {
        let headings = ["GRANT", "SCOPE", "SAVED", "WORKSPACE", "ANSWER", "COVERS"];
        Table::new(headings, list.grants.iter().map(cells)).print("no grants")
    })
}

fn revoke(context: &Context, grant: GrantId) -> Result<i32> {
    let answer = context.connect_as_person()?.call_raw(&RevokeParams { grant: Some(grant), ..Default::default() })?;
    context.print_result(&answer, |_| Ok(()))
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
