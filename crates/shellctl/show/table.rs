//! Aligned columns for people. Every cell is escaped, and the last column is cut to fit.

use std::io::{self, IsTerminal};

use shelld_protocol::{escape, shorten};
use unicode_width::UnicodeWidthStr;

use super::Style;
use crate::failure::Result;
use crate::term;

/// The characters of one cell. `--json` has the whole text.
const CELL_CHARS: usize = 400;
/// The last column keeps this many characters however narrow the terminal is.
const LAST_COLUMN_CHARS: usize = 20;

pub struct Table<const N: usize> {
    rows: Vec<[String; N]>,
}

impl<const N: usize> Table<N> {
    pub fn new(headings: [&str; N], rows: impl IntoIterator<Item = [String; N]>) -> Self {
        let safe = rows.into_iter().map(|row| row.map(|cell| escape(&shorten(&cell, CELL_CHARS))));
        Self { rows: [headings.map(String::from)].into_iter().chain(safe).collect() }
    }

    /// Prints the table, or says `when_empty` on stderr.
    pub fn print(&self, when_empty: &str) -> Result<()> {
        if self.rows.len() == 1 {
            super::note(when_empty);
            return Ok(());
        }
        let cols = term::size().filter(|_| io::stdout().is_terminal()).map(|size| usize::from(size.cols));
        let mut lines = self.lines(cols);
        lines[0] = Style::BOLD.on_stdout(&lines[0]);
        super::line(lines.join("\n"))
    }

    fn lines(&self, cols: Option<usize>) -> Vec<String> {
        // A column in which no row has a value is left out.
        let is_used = |column: &usize| self.rows[1..].iter().any(|row| row[*column] != "-");
        let width = |column: usize| self.rows.iter().map(|row| row[column].width()).max().unwrap_or(0) + 2;
        let columns: Vec<_> = (0..N - 1).filter(is_used).map(|column| (column, width(column))).collect();
        let taken: usize = columns.iter().map(|(_, width)| width).sum();
        let room = cols.map_or(usize::MAX, |cols| cols.saturating_sub(taken).max(LAST_COLUMN_CHARS));
        let line = |row: &[String; N]| {
            let pad =
                |&(column, width): &(usize, usize)| row[column].clone() + &" ".repeat(width - row[column].width());
            columns.iter().map(pad).chain([shorten(&row[N - 1], room)]).collect()
        };
        self.rows.iter().map(line).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn cells_are_escaped_and_aligned_by_their_width() {
        let rows = [["日本", "-", "a\x1b[2Jb"], ["x", "-", "c"]].map(|row| row.map(String::from));
        let lines = Table::new(["ID", "UNUSED", "TEXT"], rows).lines(None);
        assert_eq!(lines, ["ID    TEXT", r"日本  a\u{1b}[2Jb", "x     c"]);
    }

    #[test]
    fn the_last_column_is_cut_to_the_terminal() {
        let lines = Table::new(["ID", "TEXT"], [["1".into(), "x".repeat(99)]]).lines(Some(50));
        assert_eq!(lines[1], format!("1   {}…", "x".repeat(45)));
    }
}
