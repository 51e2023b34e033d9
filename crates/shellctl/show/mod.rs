//! Printing. Nothing here panics on a closed pipe.
//!
//! [`note`] and [`Table`] escape what they are given. [`line`] does not, so its callers must.

mod table;
mod wrap;

use std::fmt::Display;
use std::io::{self, IsTerminal, Write};
use std::path::Path;

use shelld_protocol::{Decision, Timestamp, escape};
pub use table::Table;
pub use wrap::{wrap, wrap_on_stdout};

use crate::failure::{Failure, Result};
use crate::term;

pub fn bytes(bytes: &[u8]) -> Result<()> {
    let mut stdout = io::stdout().lock();
    stdout.write_all(bytes).and_then(|()| stdout.flush()).map_err(Failure::Output)
}

pub fn line(text: impl Display) -> Result<()> {
    bytes(format!("{text}\n").as_bytes())
}

/// Prints what a program wrote. A terminal gets only what stays within its screen.
pub fn output(output: &[u8]) -> Result<()> {
    if io::stdout().is_terminal() { term::draw(output) } else { bytes(output) }
}

/// Says something on stderr, on a line of its own.
pub fn note(text: impl Display) {
    write_note(&escape(&text.to_string()));
}

/// A [`note`] that may quote a file or a program. Its further lines are indented, so none can pass for a note.
pub fn note_in_lines(text: &str) {
    write_note(&text.lines().map(escape).collect::<Vec<_>>().join("\n    "));
}

fn write_note(escaped: &str) {
    let fresh_line = if io::stderr().is_terminal() && term::take_open_line() { "\n" } else { "" };
    let _ = io::stderr().write_all(format!("{fresh_line}shellctl: {escaped}\n").as_bytes());
}

/// A look for text, as the parameters of its SGR sequence.
#[derive(Clone, Copy, PartialEq)]
pub struct Style(&'static str);

impl Style {
    pub const PLAIN: Self = Self("");
    pub const BOLD: Self = Self("1");
    pub const DIM: Self = Self("2");
    pub const GOOD: Self = Self("32");
    pub const WARN: Self = Self("33");
    pub const BAD: Self = Self("31");
    pub const MARKED: Self = Self("1;7;33");

    pub fn of(decision: Decision) -> Self {
        match decision {
            Decision::Allow => Self::GOOD,
            Decision::Ask => Self::WARN,
            Decision::Deny => Self::BAD,
        }
    }

    /// For text that is known to go to a terminal.
    pub fn paint(self, text: &str) -> String {
        let is_wanted = std::env::var_os("NO_COLOR").is_none_or(|value| value.is_empty());
        if self != Self::PLAIN && is_wanted && term::takes_escapes() {
            format!("\x1b[{}m{text}\x1b[0m", self.0)
        } else {
            text.to_owned()
        }
    }

    pub fn on_stdout(self, text: &str) -> String {
        if io::stdout().is_terminal() { self.paint(text) } else { text.to_owned() }
    }
}

pub fn duration(ms: u64) -> String {
    match ms / 1000 {
        0 => format!("{ms}ms"),
        1..10 => format!("{}.{}s", ms / 1000, ms % 1000 / 100),
        seconds @ 10..60 => format!("{seconds}s"),
        seconds @ 60..3600 => format!("{}m", seconds / 60),
        seconds @ 3600..172_800 => format!("{}h", seconds / 3600),
        seconds => format!("{}d", seconds / 86_400),
    }
}

pub fn ago(time: Timestamp) -> String {
    match Timestamp::now().0.saturating_sub(time.0) {
        0..1000 => "now".into(),
        ms @ 1000..10_000 => format!("{}s ago", ms / 1000),
        ms => format!("{} ago", duration(ms)),
    }
}

/// A path with the home folder as `~`.
pub fn path(path: &Path) -> String {
    let home = std::env::home_dir().filter(|home| home.parent().is_some());
    match home.and_then(|home| path.strip_prefix(home).ok()) {
        Some(inside) if inside.as_os_str().is_empty() => "~".into(),
        Some(inside) => Path::new("~").join(inside).display().to_string(),
        None => path.display().to_string(),
    }
}

/// A table's cell for a value that may be absent.
pub fn or_dash(value: Option<impl Display>) -> String {
    value.map_or_else(|| "-".into(), |value| value.to_string())
}
