//! `shellctl resize`: changes the size of a session's terminal.

use shelld_protocol::ResizeParams;

use crate::context::{Context, Target};
use crate::failure::Result;
use crate::flags;

/// Change the size of a session's terminal
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  shellctl resize web 200 50")]
pub struct Args {
    /// An id or a name
    session: String,
    /// The width, from 1 to 1000
    #[arg(value_parser = flags::side())]
    cols: u16,
    /// The height, from 1 to 1000
    #[arg(value_parser = flags::side())]
    rows: u16,
}

pub fn run(context: &Context, Args { session, cols, rows }: Args) -> Result<i32> {
    let client = context.agent()?;
    let Target { workspace, session } = context.locate(&client, &session)?;
    context.present(&client.call_raw(&ResizeParams { workspace, session, cols, rows })?, |_| Ok(()))
}
