//! `shellctl search`: finds lines in a session's output.

use shelld_protocol::{Cursor, Matches, SearchParams};

use crate::context::{Context, Target};
use crate::failure::Result;
use crate::show::{self, Style};

/// Find the lines of a session's output that match a regex
///
/// Each match is printed after its cursor, which `shellctl read --cursor` takes. Exits with 1 if nothing matches.
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  shellctl search build '^error' -C 3
  shellctl search web '(?i)timeout' --max-matches 500")]
pub struct Args {
    /// An id or a name
    session: String,
    /// Tried on each line of clean text
    #[arg(value_name = "REGEX")]
    pattern: String,
    /// Lines to print before and after each match
    #[arg(short = 'C', long, value_name = "N")]
    context: Option<usize>,
    /// Stop after this many [default: 50]
    #[arg(short, long, value_name = "N")]
    max_matches: Option<usize>,
    /// Start here instead of at the beginning
    #[arg(long, value_name = "N")]
    cursor: Option<u64>,
}

pub fn run(context: &Context, args: Args) -> Result<i32> {
    let client = context.agent()?;
    let Target { workspace, session } = context.locate(&client, &args.session)?;
    let Args { pattern, max_matches, cursor, .. } = args;
    let cursor = cursor.map(Cursor);
    let found =
        client.call_raw(&SearchParams { workspace, session, pattern, context: args.context, max_matches, cursor })?;
    context.present(&found, print)?;
    Ok(i32::from(found.value.matches.is_empty()))
}

fn print(found: &Matches) -> Result<()> {
    let width = found.matches.last().map_or(0, |last| last.cursor.0.to_string().len());
    let around = |lines: &Option<Vec<String>>| -> String {
        lines.iter().flatten().map(|line| format!("{:width$}  {line}\n", "")).collect()
    };
    for (index, line) in found.matches.iter().enumerate() {
        let (before, after) = (around(&line.before), around(&line.after));
        let gap = if index > 0 && !(before.is_empty() && after.is_empty()) { "--\n" } else { "" };
        let cursor = Style::GOOD.on_stdout(&format!("{:width$}", line.cursor.0));
        show::output(format!("{gap}{before}{cursor}: {}\n{after}", line.text).as_bytes())?;
    }
    if let Some(lost) = found.lost_bytes.filter(|lost| *lost > 0) {
        show::note(format_args!("{lost} bytes of output are no longer kept, and were not searched"));
    }
    if found.more {
        show::note(format_args!("there may be more; go on with --cursor {}", found.cursor.0));
    }
    Ok(())
}
