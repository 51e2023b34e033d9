//! Prints aligned columns for people. Every cell is escaped, and the last column is cut to fit the terminal.

use std::io::{self, IsTerminal};

use shelld_protocol::{escape, shorten};
use unicode_width::UnicodeWidthStr;

use super::Style;
use crate::failure::Result;
use crate::term;

/// How many characters of a cell are shown. `--json` has the whole text.
const MAX_CELL_CHARS: usize = 400;
/// The last column keeps this many characters however narrow the terminal is.
const MIN_LAST_COLUMN_CHARS: usize = 20;
/// The spaces between two columns.
const COLUMN_GAP: usize = 2;

pub struct Table<const N: usize> {
    /// The headings are the first row.
    rows: Vec<[String; N]>,
    /// The lines that go under each row of the body.
    notes: Vec<Vec<String>>,
}

/// A column that is padded with spaces, as all but the last one are.
struct PaddedColumn {
    index: usize,
    /// The width includes the gap before the next column.
    width: usize,
}

impl<const N: usize> Table<N> {
    pub fn new(headings: [&str; N], body: impl IntoIterator<Item = [String; N]>) -> Self {
        let mut rows = vec![headings.map(String::from)];
        for row in body {
            rows.push(row.map(|cell| escape(&shorten(&cell, MAX_CELL_CHARS))));
        }
        Self { rows, notes: Vec::new() }
    }

    /// Adds lines under each row, for text that is too long for a column.
    pub fn with_notes(self, notes: impl IntoIterator<Item = Vec<String>>) -> Self {
        Self { notes: notes.into_iter().collect(), ..self }
    }

    /// Prints the table. If it has only headings, says `when_empty` on stderr instead.
    pub fn print(&self, when_empty: &str) -> Result<()> {
        if self.body().is_empty() {
            super::note(when_empty);
            return Ok(());
        }
        let terminal_size = if io::stdout().is_terminal() { term::size() } else { None };
        let mut lines = self.lines(terminal_size.map(|size| usize::from(size.cols)));
        lines[0] = Style::BOLD.on_stdout(&lines[0]);
        super::line(lines.join("\n"))
    }

    fn body(&self) -> &[[String; N]] {
        &self.rows[1..]
    }

    fn lines(&self, terminal_width: Option<usize>) -> Vec<String> {
        let columns = self.padded_columns();
        let padded_width: usize = columns.iter().map(|column| column.width).sum();
        let last_column_chars = match terminal_width {
            Some(width) => width.saturating_sub(padded_width).max(MIN_LAST_COLUMN_CHARS),
            None => usize::MAX,
        };
        let mut lines = Vec::with_capacity(self.rows.len());
        for (index, row) in self.rows.iter().enumerate() {
            let mut line = String::new();
            for column in &columns {
                let cell = &row[column.index];
                line += cell;
                line += &" ".repeat(column.width - cell.width());
            }
            line += &shorten(&row[N - 1], last_column_chars);
            lines.push(line);
            let notes = index.checked_sub(1).and_then(|body_index| self.notes.get(body_index));
            for note in notes.into_iter().flatten() {
                lines.push(format!("    {}", escape(&shorten(note, MAX_CELL_CHARS))));
            }
        }
        lines
    }

    /// Measures the columns before the last. A column in which no row has a value is left out.
    fn padded_columns(&self) -> Vec<PaddedColumn> {
        let mut columns = Vec::new();
        for index in 0..N - 1 {
            if self.body().iter().all(|row| row[index] == "-") {
                continue;
            }
            let widest_cell = self.rows.iter().map(|row| row[index].width()).max().unwrap_or(0);
            columns.push(PaddedColumn { index, width: widest_cell + COLUMN_GAP });
        }
        columns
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
