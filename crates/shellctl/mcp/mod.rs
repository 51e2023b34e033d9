//! `shellctl mcp`: the terminal methods as MCP tools, on stdio.
//!
//! The `server` checks a call's `arguments` against `tools.json`, finds the workspace from the host's `roots`, and
//! hands it to `tools`. Those reach the daemon over a `connection`, take a call that needs `approval` to the user,
//! in a `form`, and `render` the result as text. Only the user's answers go over a connection with the role `person`.

mod approval;
mod arguments;
mod call;
mod changes;
mod connection;
pub mod file_uri;
mod form;
mod render;
mod roots;
mod screens;
mod server;
mod tools;
mod waiting;

use std::time::Duration;

use rmcp::ServiceExt;
use rmcp::service::ServerInitializeError;

use crate::context::Context;
use crate::failure::{Failure, Result};
use crate::flags;

/// Serve the terminals to an agent as MCP tools, on stdin and stdout. `init` installs this
///
/// The workspace is --workspace, else the host's root, else the current folder.
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  shellctl mcp                          the command to give an MCP host
  shellctl mcp --workspace ~/code/app   for a host that names no root and starts servers elsewhere")]
pub struct Args {
    /// How long a call waits for approval before the model is told to repeat it [default: 45 if the host can ask, else 20]
    #[arg(long, value_name = "SECONDS", value_parser = flags::parse_duration)]
    approval_wait: Option<Duration>,
    /// Show the model secrets in output as they are, instead of placeholders
    #[arg(long)]
    no_mask: bool,
}

pub fn run(context: &Context, args: Args) -> Result<i32> {
    let failed = |error: &dyn std::fmt::Display| Failure::other(format!("the MCP server failed: {error}"));
    let server = server::Server::new(context, args.approval_wait, !args.no_mask)?;
    let runtime = crate::runtime::build().map_err(|error| failed(&error))?;
    let outcome = runtime.block_on(async {
        match server.serve(rmcp::transport::stdio()).await {
            Ok(service) => service.waiting().await.map(|_| 0).map_err(|error| failed(&error)),
            Err(ServerInitializeError::ConnectionClosed(_)) => Ok(0),
            Err(error) => Err(failed(&error)),
        }
    });
    // Threads may still be waiting for the daemon.
    runtime.shutdown_background();
    outcome
}
