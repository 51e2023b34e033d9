//! Draws the prompt and the line being edited below a session's output, and takes them away when more comes.

use shelld_protocol::escape;
use unicode_width::UnicodeWidthChar;

use crate::failure::Result;
use crate::show::Style;
use crate::term::{self, Size};

/// For a terminal that does not tell its size.
const USUAL_SIZE: Size = Size { cols: 80, rows: 24 };
const CONTINUATION: &str = "> ";

pub struct Prompt {
    name: String,
    text: String,
    /// While it is shown: the cursor's row, counted from the prompt's first.
    cursor_row: Option<usize>,
    /// An unfinished line of output was ended to make room.
    has_broken_line: bool,
}

/// Text wrapped into rows, and the cursor's place in them.
#[derive(Debug, PartialEq)]
struct Layout {
    rows: Vec<String>,
    cursor: (usize, usize),
}

impl Prompt {
    pub fn new(name: &str) -> Self {
        Self { name: name.into(), text: format!("{name} $ "), cursor_row: None, has_broken_line: false }
    }

    pub fn set_folder(&mut self, folder: &str) {
        self.text = format!("{} {folder} $ ", self.name);
    }

    pub fn show(&mut self, line: &[char], cursor: usize) -> Result<()> {
        let size = term::size().unwrap_or(USUAL_SIZE);
        let Layout { mut rows, cursor: (row, col) } = lay_out(&self.text, line, cursor, size.cols.into());
        if let Some(rest) = rows[0].strip_prefix(&self.text) {
            rows[0] = Style::GOOD.paint(&self.text) + rest;
        }
        // Rows that scrolled off the screen could not be erased again.
        let first = (row + 1).saturating_sub(size.rows.into());
        let rows = &rows[first..rows.len().min(first + usize::from(size.rows))];
        let mut drawing = match self.cursor_row {
            Some(row) => up(row),
            None if term::take_open_line() => {
                self.has_broken_line = true;
                "\r\n".into()
            }
            None => String::new(),
        };
        drawing += &format!("\r\x1b[m\x1b[J\x1b[?25h\x1b[?2004h{}", rows.join("\r\n"));
        drawing += &format!("{}\x1b[{}G", up(rows.len() - 1 - (row - first)), col + 1);
        self.cursor_row = Some(row - first);
        term::draw(drawing.as_bytes())
    }

    pub fn hide(&mut self) -> Result<()> {
        let Some(row) = self.cursor_row.take() else { return Ok(()) };
        term::set_line_open(false);
        term::draw(format!("{}\r\x1b[J\x1b[?2004l", up(row)).as_bytes())
    }

    /// Hides the prompt, and gives `output` without a line break that the prompt has made already.
    pub fn give_way<'a>(&mut self, output: &'a str) -> Result<&'a str> {
        self.hide()?;
        let is_made = !output.is_empty() && std::mem::take(&mut self.has_broken_line);
        Ok(output.strip_prefix("\r\n").filter(|_| is_made).unwrap_or(output))
    }

    /// The whole screen is about to be drawn anew.
    pub fn forget(&mut self) -> Result<()> {
        self.has_broken_line = false;
        self.hide()
    }

    /// Puts a message above the prompt.
    pub fn say(&mut self, style: Style, message: &str) -> Result<()> {
        self.hide()?;
        term::draw(format!("{}\r\n", style.paint(message)).as_bytes())
    }
}

fn up(rows: usize) -> String {
    if rows == 0 { String::new() } else { format!("\x1b[{rows}A") }
}

/// The last column stays empty, because terminals differ in where the cursor is once it is filled.
fn lay_out(prompt: &str, line: &[char], cursor: usize, cols: usize) -> Layout {
    let (mut rows, mut col) = (vec![String::new()], 0);
    let mut put = |text: &str, is_new_row: bool| {
        if is_new_row {
            rows.push(String::new());
            col = 0;
        }
        for character in text.chars() {
            let width = character.width().unwrap_or(0);
            if col > 0 && col + width >= cols {
                rows.push(String::new());
                col = 0;
            }
            rows.last_mut().into_iter().for_each(|row| row.push(character));
            col += width;
        }
        (rows.len() - 1, col)
    };
    let mut place = put(prompt, false);
    for (index, &character) in line.iter().enumerate() {
        let after = match character {
            '\n' => put(CONTINUATION, true),
            '\t' => put("    ", false),
            _ => put(&escape(character.encode_utf8(&mut [0; 4])), false),
        };
        if index < cursor {
            place = after;
        }
    }
    Layout { rows, cursor: place }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn check(line: &str, cursor: usize, rows: &[&str], place: (usize, usize)) {
        let expected = Layout { rows: rows.iter().map(|row| row.to_string()).collect(), cursor: place };
        assert_eq!(lay_out("$ ", &line.chars().collect::<Vec<_>>(), cursor, 8), expected);
    }

    #[test]
    fn lines_wrap_by_width_and_history_cannot_drive_the_terminal() {
        check("", 0, &["$ "], (0, 2));
        check("abcdefg", 6, &["$ abcde", "fg"], (1, 1));
        check("日本語", 3, &["$ 日本", "語"], (1, 2));
        check("a\nb", 2, &["$ a", "> b"], (1, 2));
        check("\x1b", 0, &[r"$ \u{1b", "}"], (0, 2));
    }
}
