//! Prints to stdout and stderr. Nothing here panics on a closed pipe.
//!
//! [`note`] and [`Table`] escape what they are given. [`line`] does not, so its callers must.

mod decision;
mod format;
mod pager;
mod style;
mod table;
mod wrap;

use std::fmt::Display;
use std::io::{self, IsTerminal, Write};

pub use decision::{decider, reasons};
pub use format::{ago, duration, or_dash, path};
pub use pager::page;
use shelld_protocol::escape;
pub use style::Style;
pub use table::Table;
pub use wrap::{wrap, wrap_on_stdout};

use crate::failure::{Failure, Result};
use crate::term;

/// Writes to stdout, and flushes it.
pub fn bytes(bytes: &[u8]) -> Result<()> {
    let mut stdout = io::stdout().lock();
    stdout.write_all(bytes).map_err(Failure::Output)?;
    stdout.flush().map_err(Failure::Output)
}

/// Writes a line to stdout.
pub fn line(text: impl Display) -> Result<()> {
    bytes(format!("{text}\n").as_bytes())
}

/// Writes a program's output to stdout. A terminal gets only the escape sequences that draw on its screen.
pub fn program_output(output: &[u8]) -> Result<()> {
    if io::stdout().is_terminal() { term::draw(output) } else { bytes(output) }
}

/// Writes a message to stderr, on a line of its own that begins with `shellctl:`.
pub fn note(text: impl Display) {
    write_note(&escape(&text.to_string()));
}

/// Writes a [`note`] that may quote a file or a program.
///
/// The lines after the first are indented, so that none of them can look like another note.
pub fn multiline_note(text: &str) {
    let lines: Vec<String> = text.lines().map(escape).collect();
    write_note(&lines.join("\n    "));
}

fn write_note(escaped: &str) {
    let needs_line_break = io::stderr().is_terminal() && term::take_line_unfinished();
    let line_break = if needs_line_break { "\n" } else { "" };
    let _ = io::stderr().write_all(format!("{line_break}shellctl: {escaped}\n").as_bytes());
}
