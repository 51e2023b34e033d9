//! Splits terminal bytes into characters, controls, escape sequences and marks.
//!
//! The lexer keeps no state, and every token has a bounded length. A line end or an ESC ends whatever came before
//! it, even an OSC or DCS string. So a sequence that is never closed hides one line at most, and a token boundary can
//! be found from any offset by looking back a bounded distance.

use crate::marks::{INTRODUCER, MARK_BYTES, NOTE_TAG};

pub(crate) const ESC: u8 = 0x1b;
pub(crate) const BEL: u8 = 0x07;
/// An OSC, DCS, SOS, PM or APC string. What follows that much of one is text.
pub(crate) const STRING_BYTES: usize = 32 << 10;
/// Any other escape sequence.
const SEQUENCE_BYTES: usize = 256;
/// One token of text.
const TEXT_BYTES: usize = 4 << 10;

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
}

/// The kind and length of the first token, or `None` if that depends on bytes yet to come.
#[inline]
pub(crate) fn lex(bytes: &[u8], nonce: &str, complete: bool) -> Option<(Kind, usize)> {
    match *bytes.first()? {
        ESC => escape(bytes, nonce).or_else(|| complete.then(|| (cut_off(bytes, nonce), bytes.len()))),
        control @ (..0x20 | 0x7f) => Some((Kind::Control(control), 1)),
        _ => text(bytes).or_else(|| complete.then_some((Kind::Invalid, bytes.len()))),
    }
}

pub(crate) fn is_continuation(byte: u8) -> bool {
    byte & 0xc0 == 0x80
}

fn is_printable_ascii(byte: u8) -> bool {
    (0x20..0x7f).contains(&byte)
}

/// Folding, unlike `all`, is vectorised.
#[inline]
pub(crate) fn is_all_printable_ascii(bytes: &[u8]) -> bool {
    bytes.iter().fold(true, |simple, &byte| simple & is_printable_ascii(byte))
}

/// Whether a [`Kind::Escape`] token only chooses a character set or the keypad's mode.
pub(crate) fn is_charset_or_keypad(escape: &[u8]) -> bool {
    matches!(escape, [_, b'(' | b')' | b'=' | b'>', ..])
}

/// How many bytes at the end are the beginning of a character.
pub(crate) fn unfinished_character(bytes: &[u8]) -> usize {
    let is_unfinished = |tail: &[u8]| str::from_utf8(tail).is_err_and(|error| error.error_len().is_none());
    (1..=bytes.len().min(3)).find(|length| is_unfinished(&bytes[bytes.len() - length..])).unwrap_or(0)
}

fn text(bytes: &[u8]) -> Option<(Kind, usize)> {
    let limit = bytes.len().min(TEXT_BYTES);
    let mut length = 0;
    while length < limit {
        length += bytes[length..limit].iter().position(|&byte| !is_printable_ascii(byte)).unwrap_or(limit - length);
        if length == limit || bytes[length].is_ascii() {
            break;
        }
        match multibyte(&bytes[length..]) {
            Some((Kind::Text, width)) => length += width,
            other if length == 0 => return other,
            _ => break,
        }
    }
    Some((Kind::Text, length))
}

fn multibyte(bytes: &[u8]) -> Option<(Kind, usize)> {
    let width = match bytes {
        [0xc2, 0x80..0xa0, ..] => return Some((Kind::Broken, 2)),
        [..0xe0, ..] => 2,
        [..0xf0, ..] => 3,
        _ => 4,
    };
    match str::from_utf8(&bytes[..width.min(bytes.len())]) {
        Ok(_) => Some((Kind::Text, width)),
        Err(error) => Some((Kind::Invalid, error.error_len()?)),
    }
}

fn escape(bytes: &[u8], nonce: &str) -> Option<(Kind, usize)> {
    match *bytes.get(1)? {
        b'[' => sequence(bytes, Kind::Csi, 2, 0x40),
        b']' | b'P' | b'X' | b'^' | b'_' => match mark_body(bytes, nonce) {
            Some(body) => mark(bytes, bytes.len() - body.len()),
            None => string(bytes, nonce),
        },
        _ => sequence(bytes, Kind::Escape, 1, 0x30),
    }
}

fn sequence(bytes: &[u8], kind: Kind, from: usize, lowest_final: u8) -> Option<(Kind, usize)> {
    for at in from..SEQUENCE_BYTES {
        match *bytes.get(at)? {
            byte if !is_printable_ascii(byte) => return Some((Kind::Broken, at)),
            byte if byte >= lowest_final => return Some((kind, at + 1)),
            _ => {}
        }
    }
    Some((Kind::Broken, SEQUENCE_BYTES))
}

fn string(bytes: &[u8], nonce: &str) -> Option<(Kind, usize)> {
    let window = &bytes[..bytes.len().min(STRING_BYTES)];
    let ends = |byte: &u8| matches!(*byte, BEL | ESC | b'\r' | b'\n' | 0x18 | 0x1a);
    let Some(at) = window[2..].iter().position(ends).map(|at| at + 2) else {
        return (window.len() == STRING_BYTES).then(|| (Kind::Broken, STRING_BYTES - unfinished_character(window)));
    };
    let length = match bytes[at] {
        BEL => at + 1,
        ESC if *bytes.get(at + 1)? == b'\\' => at + 2,
        _ => return Some((cut_off(&bytes[..at], nonce), at)),
    };
    Some((if str::from_utf8(&bytes[..length]).is_ok() { Kind::Opaque } else { Kind::Broken }, length))
}

fn mark_body<'a>(bytes: &'a [u8], nonce: &str) -> Option<&'a [u8]> {
    bytes.strip_prefix(INTRODUCER)?.strip_prefix(nonce.as_bytes())?.strip_prefix(b";")
}

fn mark(bytes: &[u8], body: usize) -> Option<(Kind, usize)> {
    if bytes[body..].starts_with(NOTE_TAG) {
        return Some((Kind::NoteStart, body + NOTE_TAG.len()));
    }
    for at in body..MARK_BYTES {
        match *bytes.get(at)? {
            BEL => return Some((Kind::Mark, at + 1)),
            ESC | b'\r' | b'\n' => return Some((Kind::Mark, at)),
            _ => {}
        }
    }
    Some((Kind::Mark, MARK_BYTES))
}

/// What an unfinished sequence is. One that may be a mark is hidden like one, so that the nonce never shows.
fn cut_off(bytes: &[u8], nonce: &str) -> Kind {
    let header = INTRODUCER.iter().chain(nonce.as_bytes());
    let may_be_mark = bytes.len() >= INTRODUCER.len() - 1 && bytes.iter().zip(header).all(|(a, b)| a == b);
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
    pub fn plain(&self) -> Option<u8> {
        (self.prefix == 0 && self.intermediate == 0).then_some(self.action)
    }

    pub fn numbers(&self) -> impl Iterator<Item = u16> + 'a {
        self.params.split(|&byte| byte == b';').map(|digits| {
            let digits = digits.iter().take_while(|byte| byte.is_ascii_digit());
            digits.fold(0u16, |number, digit| number.saturating_mul(10).saturating_add(u16::from(digit - b'0')))
        })
    }

    /// A parameter that defaults to 0.
    pub fn number(&self, index: usize) -> u16 {
        self.numbers().nth(index).unwrap_or(0)
    }

    /// A parameter that defaults to 1.
    pub fn count(&self, index: usize) -> u16 {
        self.number(index).max(1)
    }

    /// Whether this enters (true) or leaves (false) the alternate screen.
    pub fn alternate(&self) -> Option<bool> {
        let sets_mode = self.prefix == b'?' && self.intermediate == 0 && matches!(self.action, b'h' | b'l');
        (sets_mode && self.numbers().any(is_alternate_mode)).then_some(self.action == b'h')
    }
}

pub(crate) fn is_alternate_mode(mode: u16) -> bool {
    matches!(mode, 47 | 1047 | 1049)
}
