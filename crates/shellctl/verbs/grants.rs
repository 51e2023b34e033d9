//! `shellctl grants`: what approvals wider than once have saved.

use shelld_protocol::{GrantId, GrantListParams, GrantRow, RevokeParams, Scope};

use crate::ask::describe;
use crate::context::Context;
use crate::failure::Result;
use crate::show::{self, Table, or_dash};

/// List or revoke what approvals have saved, in every workspace unless --workspace is given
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
    /// List the grants, oldest first (the default)
    List,
    /// Remove a grant, so that what it allowed is asked about again. Only a person can
    Revoke {
        /// The grant, as `shellctl grants` lists it
        id: String,
    },
}

pub fn run(context: &Context, args: Args) -> Result<i32> {
    if let Some(Action::Revoke { id }) = args.action {
        return context.present(&context.person()?.call_raw(&RevokeParams { grant: GrantId(id) })?, |_| Ok(()));
    }
    let saved = context.agent()?.call_raw(&GrantListParams { workspace: context.given_workspace() })?;
    context.present(&saved, |saved| {
        let cells = |row: &GrantRow| {
            let workspace = or_dash(row.workspace.as_deref().map(show::path));
            [row.grant.to_string(), scope(row), show::ago(row.created_at), workspace, describe::rule(&row.rule)]
        };
        Table::new(["GRANT", "SCOPE", "SAVED", "WORKSPACE", "ALLOWS"], saved.grants.iter().map(cells))
            .print("no grants")
    })
}

fn scope(row: &GrantRow) -> String {
    match (row.scope, &row.session) {
        (Scope::Once, _) => "once".into(),
        (Scope::Session, Some(session)) => format!("session {session}"),
        (Scope::Session, None) => "connection".into(),
        (Scope::Workspace, _) => "workspace".into(),
        (Scope::Always, _) => "always".into(),
    }
}
