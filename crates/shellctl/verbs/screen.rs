//! `shellctl screen`: what a terminal would show.

use shelld_protocol::{ScreenFormat, ScreenParams};

use crate::context::{Context, Target};
use crate::failure::Result;
use crate::show;

/// Print what a terminal attached to the session would show now
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  shellctl screen editor
  shellctl screen editor --json    with the cursor's position")]
pub struct Args {
    /// An id or a name
    session: String,
    /// `ansi` gives the sequences that redraw the screen, with its colours
    #[arg(long, default_value = "text", value_parser = ["text", "ansi"])]
    format: String,
}

pub fn run(context: &Context, args: Args) -> Result<i32> {
    let client = context.agent()?;
    let Target { workspace, session } = context.locate(&client, &args.session)?;
    let format = if args.format == "ansi" { ScreenFormat::Ansi } else { ScreenFormat::Text };
    context.present(&client.call_raw(&ScreenParams { workspace, session, format: Some(format) })?, |screen| {
        match (format, screen.text.trim_end()) {
            (ScreenFormat::Ansi, _) => show::output(screen.text.as_bytes()),
            (ScreenFormat::Text, "") => Ok(()),
            (ScreenFormat::Text, text) => show::output(format!("{text}\n").as_bytes()),
        }
    })
}
