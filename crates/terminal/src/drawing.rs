//! Recognises output that only draws: text within a row, attributes, and jumps to any row but the first.
//!
//! Full-screen output is little else. None of it asks anything, sets a mode, scrolls or begins a repaint, so a follower
//! can pass over it with far less work than tokens take.

use crate::lexer::{Csi, ESC, printable_ascii_length};

/// A sequence with longer parameters is left to the lexer.
const MAX_PARAMS_BYTES: usize = 64;

pub(crate) enum Drawing {
    Text,
    Attributes,
    /// A jump, or erasing in the row.
    Other,
}

/// The kind and length of the first piece of `bytes`, if it is whole and only draws.
#[inline]
pub(crate) fn next_drawing(bytes: &[u8]) -> Option<(Drawing, usize)> {
    if *bytes.first()? != ESC {
        let mut length = printable_ascii_length(bytes);
        if *bytes.get(length)? != ESC {
            length += memchr::memchr2(ESC, b'\n', &bytes[length..])?;
        }
        return (bytes[length] == ESC).then_some((Drawing::Text, length));
    }
    let params = bytes.strip_prefix(b"\x1b[")?;
    let params_length = params.iter().take(MAX_PARAMS_BYTES).position(|byte| !matches!(byte, b'0'..=b';'))?;
    let length = "\x1b[m".len() + params_length;
    let kind = match params[params_length] {
        b'm' => Drawing::Attributes,
        b'K' => Drawing::Other,
        b'H' if Csi::new(&bytes[..length]).count(0) > 1 => Drawing::Other,
        _ => return None,
    };
    Some((kind, length))
}
