//! Reads a range of a log as tokens, through a bounded buffer.
//!
//! A range may start anywhere: the reader looks back for a token boundary, so that the inside of a mark is never
//! taken for text. Notes are decoded, and their content comes as ordinary tokens.

use std::io;
use std::ops::Range;

use crate::Log;
use crate::lexer::{BEL, ESC, Kind, STRING_BYTES, is_continuation, lex, unfinished_character};
use crate::marks::{MARK_BYTES, decode_note};

/// Reads start small, since most ranges and pages are, and double up to the largest.
const FIRST_READ_BYTES: u64 = 4 << 10;
const LARGEST_READ_BYTES: u64 = 64 << 10;
/// The first look back, which nearly always finds a boundary.
const GLANCE_BYTES: u64 = 256;

#[derive(Debug, Clone, Copy)]
pub(crate) struct Token<'a> {
    pub kind: Kind,
    pub bytes: &'a [u8],
    pub start: u64,
    /// It is part of a note's content.
    pub noted: bool,
}

impl<'a> Token<'a> {
    pub fn end(&self) -> u64 {
        self.start + self.bytes.len() as u64
    }

    /// What it shows as characters, if anything.
    pub fn text(&self) -> &'a str {
        match self.kind {
            Kind::Text => str::from_utf8(self.bytes).unwrap_or_default(),
            Kind::Invalid => "\u{fffd}",
            _ => "",
        }
    }
}

pub(crate) struct Reader<'a> {
    log: Log<'a>,
    range: Range<u64>,
    complete: bool,
    /// Hold an unfinished note back, so that every position is one to [`Self::resume`] from.
    whole_notes: bool,
    buffer: Vec<u8>,
    /// The offset of the buffer's first byte, and the index of the next token in it.
    base: u64,
    at: usize,
    read_bytes: u64,
    /// Where the content of the present note ends.
    note_end: Option<u64>,
}

impl<'a> Reader<'a> {
    /// Reads a range that may start inside a token.
    pub fn open(log: &Log<'a>, range: Range<u64>, complete: bool) -> io::Result<Self> {
        let base = if range.is_empty() { range.start } else { boundary_near(log, &range)? };
        Ok(Self { base, complete, whole_notes: false, ..Self::resume(log, range) })
    }

    /// Reads on from where a reader of this kind stopped.
    pub fn resume(log: &Log<'a>, range: Range<u64>) -> Self {
        Self {
            log: *log,
            base: range.start,
            range,
            complete: false,
            whole_notes: true,
            buffer: Vec::new(),
            at: 0,
            read_bytes: FIRST_READ_BYTES,
            note_end: None,
        }
    }

    /// The offset after the last token.
    pub fn position(&self) -> u64 {
        self.offset().max(self.range.start)
    }

    #[inline]
    pub fn next(&mut self) -> io::Result<Option<Token<'_>>> {
        loop {
            let Some((mut kind, length)) = self.peek()? else { return Ok(None) };
            let noted = self.note_end.is_some() && kind != Kind::NoteStart;
            let early = self.range.start.saturating_sub(self.offset()) as usize;
            let from = self.at + early;
            self.at += length;
            if early >= length {
                continue;
            }
            if early > 0 {
                let torn = self.buffer[from..self.at].iter().take_while(|&&byte| is_continuation(byte)).count();
                kind = match kind {
                    Kind::Mark | Kind::NoteStart => Kind::Mark,
                    Kind::Text if torn > 0 => {
                        self.at = from + torn;
                        Kind::Broken
                    }
                    Kind::Text => Kind::Text,
                    Kind::Csi | Kind::Escape | Kind::Opaque if torn == 0 => Kind::Opaque,
                    _ => Kind::Broken,
                };
            }
            return Ok(Some(Token { kind, bytes: &self.buffer[from..self.at], start: self.base + from as u64, noted }));
        }
    }

    /// Takes the buffered bytes before the next ESC without lexing them. Only for a reader made by [`Self::resume`].
    #[inline]
    pub fn plain(&mut self) -> io::Result<&[u8]> {
        if self.note_end.is_some() {
            return Ok(&[]);
        }
        if self.buffer.len() - self.at < 4 {
            self.fill()?;
        }
        let rest = &self.buffer[self.at..];
        let length = memchr::memchr(ESC, rest).unwrap_or_else(|| rest.len() - unfinished_character(rest));
        self.at += length;
        Ok(&rest[..length])
    }

    fn offset(&self) -> u64 {
        self.base + self.at as u64
    }

    #[inline]
    fn peek(&mut self) -> io::Result<Option<(Kind, usize)>> {
        if let Some(end) = self.note_end {
            let (content, after) = self.buffer[self.at..].split_at((end - self.offset()) as usize);
            if !content.is_empty() {
                return Ok(lex(content, self.log.nonce, !after.is_empty()));
            }
            self.note_end = None;
            if after.first() == Some(&BEL) {
                return Ok(Some((Kind::Mark, 1)));
            }
        }
        loop {
            match lex(&self.buffer[self.at..], self.log.nonce, false) {
                Some((Kind::NoteStart, length)) => return self.enter_note(length),
                None if self.fill()? => {}
                None => return Ok(lex(&self.buffer[self.at..], self.log.nonce, self.complete)),
                token => return Ok(token),
            }
        }
    }

    /// Brings a note's content into the buffer and decodes it there.
    fn enter_note(&mut self, header: usize) -> io::Result<Option<(Kind, usize)>> {
        let length = loop {
            let rest = &self.buffer[self.at + header..];
            let seen = rest.len();
            match rest.iter().take(MARK_BYTES).position(|&byte| byte < 0x20) {
                Some(length) => break length,
                None if seen > MARK_BYTES => break MARK_BYTES,
                None if self.fill()? => {}
                None if self.whole_notes => return Ok(None),
                None => break seen,
            }
        };
        decode_note(&mut self.buffer[self.at + header..][..length]);
        self.note_end = Some(self.offset() + (header + length) as u64);
        Ok(Some((Kind::NoteStart, header)))
    }

    /// Reads more of the range, if there is more.
    fn fill(&mut self) -> io::Result<bool> {
        let from = self.base + self.buffer.len() as u64;
        if from >= self.range.end {
            return Ok(false);
        }
        self.buffer.drain(..self.at);
        (self.base, self.at) = (self.offset(), 0);
        self.log.append(from..self.range.end.min(from + self.read_bytes), &mut self.buffer)?;
        self.read_bytes = LARGEST_READ_BYTES.min(self.read_bytes * 2);
        Ok(true)
    }
}

/// An offset from which lexing gives the right tokens for `range`.
pub(crate) fn boundary_near(log: &Log, range: &Range<u64>) -> io::Result<u64> {
    let ends_token = |byte: &u8| matches!(*byte, ESC | BEL | b'\r' | b'\n');
    let mut before = Vec::new();
    let mut from = range.start;
    for reach in [GLANCE_BYTES, STRING_BYTES as u64] {
        from = range.start.saturating_sub(reach).max(log.first).min(range.start);
        before.clear();
        log.append(from..range.start, &mut before)?;
        if let Some(at) = before.iter().rposition(ends_token) {
            return Ok(if before[at] == ESC { from + at as u64 } else { range.start - unfinished(&before) });
        }
    }
    if from == log.first && from > 0 {
        // The log may have been trimmed inside a mark, whose rest is then known only by its BEL.
        let mut kept = Vec::new();
        log.append(from..range.end.min(from + MARK_BYTES as u64), &mut kept)?;
        if let Some(at) = kept.iter().position(ends_token).filter(|&at| kept[at] == BEL) {
            return Ok(from + at as u64 + 1);
        }
    }
    Ok(range.start - unfinished(&before))
}

fn unfinished(bytes: &[u8]) -> u64 {
    unfinished_character(bytes) as u64
}
