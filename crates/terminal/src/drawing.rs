//! Recognises output that only draws: text within a row, attributes, and jumps of the cursor.
//!
//! Full-screen output is little else. None of it asks anything, sets a mode or scrolls, so it can be passed over with
//! far less work than tokens take.

use crate::lexer::{ESC, printable_ascii_length};

/// A sequence with longer parameters is left to the lexer.
const MAX_PARAMS_BYTES: usize = 64;

pub(crate) enum Drawing {
    Text,
    Attributes,
    /// Erasing in the row.
    Erase,
    Jump,
}

/// The first piece of `bytes` with its kind, if it is whole and only draws.
#[inline(always)]
pub(crate) fn next_drawing(bytes: &[u8]) -> Option<(Drawing, &[u8])> {
    if *bytes.first()? != ESC {
        let mut length = printable_ascii_length(bytes);
        if *bytes.get(length)? != ESC {
            length += memchr::memchr2(ESC, b'\n', &bytes[length..])?;
        }
        return (bytes[length] == ESC).then_some((Drawing::Text, &bytes[..length]));
    }
    let params = bytes.strip_prefix(b"\x1b[")?;
    let params_length = params.iter().take(MAX_PARAMS_BYTES).position(|byte| !matches!(byte, b'0'..=b';'))?;
    let length = "\x1b[m".len() + params_length;
    let kind = match params[params_length] {
        b'm' => Drawing::Attributes,
        b'K' => Drawing::Erase,
        b'H' => Drawing::Jump,
        _ => return None,
    };
    Some((kind, &bytes[..length]))
}
