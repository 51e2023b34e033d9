//! Splits terminal bytes into characters, controls, escape sequences and marks.
//!
//! The lexer keeps no state, and every token has a bounded length. A line end or an ESC ends whatever came before
//! it, even an OSC or DCS string. So a sequence that is never closed hides one line at most, and a token boundary can
//! be found from any offset by looking back a bounded distance.

use wide::u8x16;

use crate::marks::{INTRODUCER, MAX_MARK_BYTES, NOTE_TAG};

pub(crate) const BEL: u8 = 0x07;
pub(crate) const BACKSPACE: u8 = 0x08;
pub(crate) const VERTICAL_TAB: u8 = 0x0b;
pub(crate) const FORM_FEED: u8 = 0x0c;
/// Switches to the character set G1.
pub(crate) const SHIFT_OUT: u8 = 0x0e;
/// Switches back to the character set G0.
pub(crate) const SHIFT_IN: u8 = 0x0f;
const CANCEL: u8 = 0x18;
const SUBSTITUTE: u8 = 0x1a;
pub(crate) const ESC: u8 = 0x1b;
const DELETE: u8 = 0x7f;

/// The longest OSC, DCS, SOS, PM or APC string. The rest of a longer one counts as text.
pub(crate) const MAX_STRING_BYTES: usize = 32 << 10;
/// The longest escape sequence of any other kind.
const MAX_SEQUENCE_BYTES: usize = 256;
/// The longest token of text.
pub(crate) const MAX_TEXT_BYTES: usize = 4 << 10;

// With a tag of one byte, the rest of a token is copied from odd addresses, which stalls the processor.
#[repr(u32)]
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Kind {
    /// Valid UTF-8 without controls.
    Text,
    /// Bytes that stand for one U+FFFD.
    Invalid,
    Control(u8),
    /// `ESC [`, parameters and a final byte.
    Csi,
    /// ESC, intermediates and a final byte.
    Escape,
    /// A closed string in valid UTF-8, or the rest of a sequence that began before the range.
    Opaque,
    /// Bytes that only base64 shows: a sequence that was cut off, a C1 control, the rest of a character.
    Broken,
    /// A mark of this session, or a piece of one.
    Mark,
    /// A note, up to its content.
    NoteStart,
    /// What a reader gives in place of a secret that takes this many bytes of the log.
    Placeholder {
        raw_length: u32,
    },
}

/// The kind and length of the first token, or `None` if that depends on bytes yet to come.
#[inline(always)]
pub(crate) fn lex(bytes: &[u8], nonce: &str) -> Option<(Kind, usize)> {
    match *bytes.first()? {
        ESC if bytes.get(1) == Some(&b'[') => lex_sequence(bytes, Kind::Csi, 2, 0x40),
        ESC => lex_escape(bytes, nonce),
        control @ (..0x20 | DELETE) => Some((Kind::Control(control), 1)),
        _ => lex_text(bytes),
    }
}

/// Like [`lex`], for bytes that nothing will follow: an unfinished token is given as it is.
#[inline]
pub(crate) fn lex_complete(bytes: &[u8], nonce: &str) -> Option<(Kind, usize)> {
    if let Some(token) = lex(bytes, nonce) {
        return Some(token);
    }
    match *bytes.first()? {
        ESC => Some((kind_of_unfinished_sequence(bytes, nonce), bytes.len())),
        _ => Some((Kind::Invalid, bytes.len())),
    }
}

/// Whether `byte` is the second or a later byte of a UTF-8 character.
pub(crate) fn is_continuation(byte: u8) -> bool {
    byte & 0xc0 == 0x80
}

fn is_printable_ascii(byte: u8) -> bool {
    (0x20..DELETE).contains(&byte)
}

#[inline]
pub(crate) fn is_all_printable_ascii(bytes: &[u8]) -> bool {
    printable_ascii_length(bytes) == bytes.len()
}

/// Whether a [`Kind::Escape`] token only chooses a character set or the keypad's mode.
pub(crate) fn is_charset_or_keypad(escape: &[u8]) -> bool {
    matches!(escape, [_, b'(' | b')' | b'=' | b'>', ..])
}

/// How many bytes at the end are the beginning of a character.
pub(crate) fn unfinished_character_length(bytes: &[u8]) -> usize {
    for length in 1..=bytes.len().min(3) {
        let tail = &bytes[bytes.len() - length..];
        if str::from_utf8(tail).is_err_and(|error| error.error_len().is_none()) {
            return length;
        }
    }
    0
}

/// How many bytes at the beginning are printable ASCII.
#[inline]
pub(crate) fn printable_ascii_length(bytes: &[u8]) -> usize {
    // The release is linked for size, so the compiler vectorises no loop by itself.
    let (blocks, rest) = bytes.as_chunks::<16>();
    for (index, block) in blocks.iter().enumerate() {
        let above_space = u8x16::from_array(*block) - u8x16::splat(b' ');
        let others = above_space.simd_ge(u8x16::splat(DELETE - b' ')).to_bitmask();
        if others != 0 {
            return index * block.len() + others.trailing_zeros() as usize;
        }
    }
    bytes.len() - rest.len() + rest.iter().take_while(|&&byte| is_printable_ascii(byte)).count()
}

#[inline]
fn lex_text(bytes: &[u8]) -> Option<(Kind, usize)> {
    let limit = bytes.len().min(MAX_TEXT_BYTES);
    let mut length = 0;
    while length < limit {
        length += printable_ascii_length(&bytes[length..limit]);
        if length == limit || bytes[length].is_ascii() {
            break;
        }
        match lex_multibyte_character(&bytes[length..]) {
            Some((Kind::Text, character_length)) => length += character_length,
            other if length == 0 => return other,
            _ => break,
        }
    }
    Some((Kind::Text, length))
}

fn lex_multibyte_character(bytes: &[u8]) -> Option<(Kind, usize)> {
    let length = match bytes {
        // These encode the C1 controls.
        [0xc2, 0x80..0xa0, ..] => return Some((Kind::Broken, 2)),
        [..0xe0, ..] => 2,
        [..0xf0, ..] => 3,
        _ => 4,
    };
    match str::from_utf8(&bytes[..length.min(bytes.len())]) {
        Ok(_) => Some((Kind::Text, length)),
        Err(error) => Some((Kind::Invalid, error.error_len()?)),
    }
}

/// Any escape sequence but a CSI.
fn lex_escape(bytes: &[u8], nonce: &str) -> Option<(Kind, usize)> {
    match *bytes.get(1)? {
        b']' | b'P' | b'X' | b'^' | b'_' => match strip_mark_header(bytes, nonce) {
            Some(body) => lex_mark(bytes, bytes.len() - body.len()),
            None => lex_string(bytes, nonce),
        },
        _ => lex_sequence(bytes, Kind::Escape, 1, 0x30),
    }
}

#[inline(always)]
fn lex_sequence(bytes: &[u8], kind: Kind, header_length: usize, lowest_final_byte: u8) -> Option<(Kind, usize)> {
    for index in header_length..MAX_SEQUENCE_BYTES {
        let byte = *bytes.get(index)?;
        if !is_printable_ascii(byte) {
            return Some((Kind::Broken, index));
        }
        if byte >= lowest_final_byte {
            return Some((kind, index + 1));
        }
    }
    Some((Kind::Broken, MAX_SEQUENCE_BYTES))
}

fn lex_string(bytes: &[u8], nonce: &str) -> Option<(Kind, usize)> {
    const HEADER_LENGTH: usize = 2;
    let searched = &bytes[..bytes.len().min(MAX_STRING_BYTES)];
    let ends_string = |byte: &u8| matches!(*byte, BEL | ESC | b'\r' | b'\n' | CANCEL | SUBSTITUTE);
    let Some(content_length) = searched[HEADER_LENGTH..].iter().position(ends_string) else {
        if searched.len() < MAX_STRING_BYTES {
            return None;
        }
        return Some((Kind::Broken, MAX_STRING_BYTES - unfinished_character_length(searched)));
    };
    let end = HEADER_LENGTH + content_length;
    let length = match bytes[end] {
        BEL => end + 1,
        ESC if *bytes.get(end + 1)? == b'\\' => end + 2,
        _ => return Some((kind_of_unfinished_sequence(&bytes[..end], nonce), end)),
    };
    let kind = if str::from_utf8(&bytes[..length]).is_ok() { Kind::Opaque } else { Kind::Broken };
    Some((kind, length))
}

fn strip_mark_header<'a>(bytes: &'a [u8], nonce: &str) -> Option<&'a [u8]> {
    bytes.strip_prefix(INTRODUCER)?.strip_prefix(nonce.as_bytes())?.strip_prefix(b";")
}

fn lex_mark(bytes: &[u8], header_length: usize) -> Option<(Kind, usize)> {
    if bytes[header_length..].starts_with(NOTE_TAG) {
        return Some((Kind::NoteStart, header_length + NOTE_TAG.len()));
    }
    for index in header_length..MAX_MARK_BYTES {
        match *bytes.get(index)? {
            BEL => return Some((Kind::Mark, index + 1)),
            ESC | b'\r' | b'\n' => return Some((Kind::Mark, index)),
            _ => {}
        }
    }
    Some((Kind::Mark, MAX_MARK_BYTES))
}

/// An unfinished sequence that may be a mark is hidden like one, so that the nonce never shows.
fn kind_of_unfinished_sequence(bytes: &[u8], nonce: &str) -> Kind {
    let header = INTRODUCER.iter().chain(nonce.as_bytes());
    let is_long_enough = bytes.len() >= INTRODUCER.len() - 1;
    let may_be_mark = is_long_enough && bytes.iter().zip(header).all(|(byte, expected)| byte == expected);
    if may_be_mark { Kind::Mark } else { Kind::Broken }
}

/// The parts of a [`Kind::Csi`] token.
#[derive(Clone, Copy)]
pub(crate) struct Csi<'a> {
    /// One of `<=>?`, or 0.
    pub prefix: u8,
    pub params: &'a [u8],
    /// The byte before the final one, or 0.
    pub intermediate: u8,
    /// The final byte.
    pub action: u8,
}

impl<'a> Csi<'a> {
    #[inline]
    pub fn new(token: &'a [u8]) -> Self {
        let (prefix, rest) = match &token[2..token.len() - 1] {
            [prefix @ b'<'..=b'?', rest @ ..] => (*prefix, rest),
            rest => (0, rest),
        };
        let (params, intermediate) = match rest {
            [params @ .., intermediate @ ..b'0'] => (params, *intermediate),
            params => (params, 0),
        };
        Self { prefix, params, intermediate, action: token[token.len() - 1] }
    }

    /// The final byte, if there is neither prefix nor intermediate.
    pub fn plain_action(&self) -> Option<u8> {
        (self.prefix == 0 && self.intermediate == 0).then_some(self.action)
    }

    pub fn numbers(&self) -> impl Iterator<Item = u16> + 'a {
        self.params.split(|&byte| byte == b';').map(parse_leading_digits)
    }

    /// A parameter that defaults to 0.
    pub fn number(&self, index: usize) -> u16 {
        self.numbers().nth(index).unwrap_or(0)
    }

    /// A parameter that defaults to 1.
    pub fn count(&self, index: usize) -> u16 {
        self.number(index).max(1)
    }

    /// Whether this sets a mode, as opposed to resetting it.
    pub fn turns_on(&self) -> bool {
        self.action == b'h'
    }

    /// Whether this enters or leaves the alternate screen.
    pub fn switches_screens(&self) -> bool {
        let changes_private_modes = self.prefix == b'?' && self.intermediate == 0 && matches!(self.action, b'h' | b'l');
        changes_private_modes && self.numbers().any(is_alternate_mode)
    }
}

#[inline]
fn parse_leading_digits(bytes: &[u8]) -> u16 {
    let mut number = 0u16;
    for digit in bytes.iter().take_while(|byte| byte.is_ascii_digit()) {
        number = number.saturating_mul(10).saturating_add(u16::from(digit - b'0'));
    }
    number
}

pub(crate) fn is_alternate_mode(mode: u16) -> bool {
    matches!(mode, 47 | 1047 | 1049)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn printable_text_ends_at_any_other_byte_in_any_place() {
        for (byte, place, filler) in (0..=u8::MAX).flat_map(|b| (0..75).flat_map(move |p| [(b, p, b' '), (b, p, b'~')]))
        {
            let mut bytes = [filler; 75];
            bytes[place] = byte;
            assert_eq!(printable_ascii_length(&bytes), if is_printable_ascii(byte) { 75 } else { place });
        }
    }
}
