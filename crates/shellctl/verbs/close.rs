//! `shellctl close`: ends sessions.

use shelld_protocol::CloseParams;

use crate::context::{Context, Target};
use crate::failure::Result;

/// End a session and every process that it started
///
/// Its output stays readable until it is purged.
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  shellctl close web
  shellctl close --purge web build")]
pub struct Args {
    /// Ids or names
    #[arg(required = true, value_name = "SESSION")]
    sessions: Vec<String>,
    /// Also delete its output and history
    #[arg(long)]
    purge: bool,
}

pub fn run(context: &Context, args: Args) -> Result<i32> {
    let client = context.agent()?;
    let close = |session: &str| {
        let Target { workspace, session } = context.locate(&client, session)?;
        let closed = client.call_raw(&CloseParams { workspace, session, purge: args.purge.then_some(true) })?;
        context.present(&closed, |_| Ok(()))
    };
    // One wrong name does not keep the others open.
    let codes = args.sessions.iter().map(|session| close(session).unwrap_or_else(|f| f.report(context.json)));
    Ok(codes.max().unwrap_or(0))
}
