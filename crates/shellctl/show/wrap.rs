//! Breaks prose at spaces, to fit the terminal.

use std::io::{self, IsTerminal};

use unicode_width::UnicodeWidthStr;

use crate::term;

/// Below this much room, breaking lines makes them harder to read.
const LEAST_ROOM: usize = 20;

/// For text that is known to go to a terminal. It may be painted. Its further lines get `indent` spaces.
pub fn wrap(text: &str, indent: usize) -> String {
    term::size().map_or_else(|| text.to_owned(), |size| within(text, indent, size.cols.into()))
}

pub fn wrap_on_stdout(text: &str, indent: usize) -> String {
    if io::stdout().is_terminal() { wrap(text, indent) } else { text.to_owned() }
}

fn within(text: &str, indent: usize, cols: usize) -> String {
    let (mut wrapped, mut col) = (String::new(), 0);
    for word in text.split_inclusive(' ') {
        if col > indent && col + width(word.trim_end()) > cols && cols >= indent + LEAST_ROOM {
            wrapped.truncate(wrapped.trim_end().len());
            wrapped += &format!("\n{:indent$}", "");
            col = indent;
        }
        wrapped += word;
        col += width(word);
    }
    wrapped
}

fn width(painted: &str) -> usize {
    let mut pieces = painted.split('\x1b');
    let first = pieces.next().unwrap_or_default().width();
    first + pieces.map(|piece| piece.split_once('m').map_or(0, |(_, shown)| shown.width())).sum::<usize>()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn lines_break_at_spaces_and_paint_takes_no_room() {
        let text = "  \x1b[33mtouch x\x1b[0m writes 日本語 and a-word-that-is-longer-than-a-line too";
        let expected =
            "  \x1b[33mtouch x\x1b[0m writes 日本語\n    and\n    a-word-that-is-longer-than-a-line\n    too";
        assert_eq!(within(text, 4, 24), expected);
        assert_eq!(within(text, 4, 10), text);
    }
}
