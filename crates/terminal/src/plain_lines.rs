//! Runs of whole lines that redraw nothing, which most of a long log is. They can be cleaned without following the
//! cursor, and so far quicker.

use std::ops::Range;

use crate::lexer::{Csi, Kind, lex, printable_ascii_length};

pub(crate) struct PlainLines {
    /// Where they are in the log.
    pub range: Range<u64>,
    /// Their clean text, with a line end after each.
    pub text: Vec<u8>,
    pub count: usize,
}

impl PlainLines {
    /// The lines at the beginning of `bytes`, which are at `start` in the log. `None` if the first is not plain.
    pub fn take(bytes: &[u8], start: u64, nonce: &str) -> Option<Self> {
        let mut text = Vec::with_capacity(bytes.len());
        let mut length = 0;
        let mut count = 0;
        while let Some(line_length) = append_line(&bytes[length..], nonce, &mut text) {
            length += line_length;
            count += 1;
        }
        // The line that is not plain has left its beginning.
        text.truncate(memchr::memrchr(b'\n', &text)? + 1);
        Some(Self { range: start..start + length as u64, text, count })
    }
}

/// Appends the clean text of the first line, and gives that line's length in `bytes` if it is plain and whole.
#[inline]
fn append_line(bytes: &[u8], nonce: &str, text: &mut Vec<u8>) -> Option<usize> {
    let mut rest = bytes;
    loop {
        // Most lines are nothing but ASCII, and so never need the lexer.
        let ascii;
        (ascii, rest) = rest.split_at(printable_ascii_length(rest));
        text.extend_from_slice(ascii);
        if let [b'\r', b'\n', after @ ..] | [b'\n', after @ ..] = rest {
            text.push(b'\n');
            return Some(bytes.len() - after.len());
        }
        let (kind, length) = lex(rest, nonce)?;
        let (token, after) = rest.split_at(length);
        match kind {
            Kind::Text | Kind::Control(b'\t') => text.extend_from_slice(token),
            // Compilers erase the rest of the row after each colour, where there is nothing yet.
            Kind::Csi if token == b"\x1b[K" || Csi::new(token).plain_action() == Some(b'm') => {}
            _ => return None,
        }
        rest = after;
    }
}
