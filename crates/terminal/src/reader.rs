//! Reads a range of a log as tokens, through a bounded buffer.
//!
//! A range may start anywhere: the reader looks back for a token boundary, so that the inside of a mark is never
//! taken for text. Notes are decoded, and their content comes as ordinary tokens. In a masked log, each secret
//! comes as one token, which holds its placeholder.

use std::io;
use std::ops::Range;

use crate::Log;
use crate::lexer::{
    BEL, Csi, ESC, Kind, MAX_STRING_BYTES, is_continuation, lex, lex_complete, unfinished_character_length,
};
use crate::marks::{MAX_MARK_BYTES, decode_note};
use crate::mask::{Ahead, Spans};
use crate::plain_lines::PlainLines;

/// Reads start small, since most ranges and pages are, and double up to the largest.
const FIRST_READ_BYTES: u64 = 4 << 10;
const LARGEST_READ_BYTES: u64 = 64 << 10;
/// Looking back this far nearly always finds a token boundary.
const FIRST_LOOK_BACK_BYTES: u64 = 256;

#[derive(Debug, Clone, Copy)]
pub(crate) struct Token<'a> {
    pub kind: Kind,
    pub bytes: &'a [u8],
    pub start: u64,
    /// The token is part of a note's content.
    pub in_note: bool,
}

impl<'a> Token<'a> {
    pub fn end(&self) -> u64 {
        match self.kind {
            Kind::Placeholder { raw_length } => self.start + u64::from(raw_length),
            _ => self.start + self.bytes.len() as u64,
        }
    }

    pub fn is_placeholder(&self) -> bool {
        matches!(self.kind, Kind::Placeholder { .. })
    }

    /// Whether it moves the cursor to a given row and column, in the way that nearly all programs write that.
    #[inline]
    pub fn is_jump(&self) -> bool {
        self.kind == Kind::Csi && self.bytes.ends_with(b"H") && Csi::new(self.bytes).plain_action().is_some()
    }

    /// What it shows as characters, if anything.
    pub fn text(&self) -> &'a str {
        match self.kind {
            Kind::Text | Kind::Placeholder { .. } => str::from_utf8(self.bytes).unwrap_or_default(),
            Kind::Invalid => "\u{fffd}",
            _ => "",
        }
    }
}

/// What a reader does with something unfinished at the end of its range.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Unfinished {
    /// Gives it as it is, since nothing will follow.
    Give,
    /// Holds back an unfinished character or sequence, whose rest may follow.
    HoldToken,
    /// Also holds back all of an unfinished note, so that the reader's position is one to [`Reader::resume`] from.
    HoldTokenOrNote,
}

pub(crate) struct Reader<'a> {
    log: Log<'a>,
    range: Range<u64>,
    unfinished: Unfinished,
    buffer: Vec<u8>,
    /// The log offset of the buffer's first byte.
    buffer_offset: u64,
    /// The index of the next token in the buffer.
    index: usize,
    next_read_bytes: u64,
    /// Where the content of the present note ends.
    note_end: Option<u64>,
    /// Set if the log is masked.
    spans: Option<Box<Spans<'a>>>,
}

impl<'a> Reader<'a> {
    /// Reads a range that may start inside a token.
    pub fn open(log: &Log<'a>, range: Range<u64>, unfinished: Unfinished) -> io::Result<Self> {
        let buffer_offset = if range.is_empty() { range.start } else { token_boundary_near(log, &range)? };
        let spans = Spans::new(log, range.end, unfinished != Unfinished::Give);
        Ok(Self { buffer_offset, unfinished, spans, ..Self::resume(log, range) })
    }

    /// Reads on from where an earlier reader that was made by this function stopped.
    pub fn resume(log: &Log<'a>, range: Range<u64>) -> Self {
        Self {
            log: *log,
            buffer_offset: range.start,
            range,
            unfinished: Unfinished::HoldTokenOrNote,
            buffer: Vec::new(),
            index: 0,
            next_read_bytes: FIRST_READ_BYTES,
            note_end: None,
            spans: None,
        }
    }

    /// The offset after the last token.
    pub fn position(&self) -> u64 {
        self.offset().max(self.range.start)
    }

    /// Nearly every token is whole in the buffer, in the range and outside a note. Inlined, it is never copied.
    #[inline(always)]
    pub fn next(&mut self) -> io::Result<Option<Token<'_>>> {
        let start = self.offset();
        if self.spans.is_none()
            && self.note_end.is_none()
            && start >= self.range.start
            && let Some((kind, length)) = lex(&self.buffer[self.index..], self.log.nonce)
            && kind != Kind::NoteStart
        {
            let bytes = &self.buffer[self.index..][..length];
            self.index += length;
            return Ok(Some(Token { kind, bytes, start, in_note: false }));
        }
        self.next_in_any_place()
    }

    #[inline(never)]
    fn next_in_any_place(&mut self) -> io::Result<Option<Token<'_>>> {
        if self.spans.is_some() { self.next_masked() } else { self.next_before(u64::MAX) }
    }

    fn next_masked(&mut self) -> io::Result<Option<Token<'_>>> {
        let start = self.position();
        let Some(spans) = self.spans.as_mut().filter(|_| start < self.range.end) else { return Ok(None) };
        match spans.ahead(start)? {
            Ahead::Plain { until } => self.next_before(until),
            Ahead::Secret { end } => self.replace_secret(end),
            Ahead::Unfinished => Ok(None),
        }
    }

    /// Passes over the tokens up to `end`, and gives a placeholder for them.
    fn replace_secret(&mut self, end: u64) -> io::Result<Option<Token<'_>>> {
        let Some(Token { start, in_note, .. }) = self.next_before(end)? else { return Ok(None) };
        while self.position() < end && self.next_before(end)?.is_some() {}
        let kind = Kind::Placeholder { raw_length: (self.position() - start) as u32 };
        Ok(self.spans.as_ref().map(|spans| Token { kind, bytes: spans.placeholder().as_bytes(), start, in_note }))
    }

    /// The next token of the raw bytes. Text is cut at `limit`, which must lie ahead.
    #[inline(always)]
    fn next_before(&mut self, limit: u64) -> io::Result<Option<Token<'_>>> {
        loop {
            let Some((mut kind, length)) = self.peek()? else { return Ok(None) };
            let in_note = self.note_end.is_some() && kind != Kind::NoteStart;
            let bytes_before_range = self.range.start.saturating_sub(self.offset()) as usize;
            let from = self.index + bytes_before_range;
            self.index += length;
            if bytes_before_range >= length {
                continue;
            }
            if bytes_before_range > 0 {
                kind = self.cut_first_token(kind, from);
            }
            if self.offset() > limit && kind == Kind::Text {
                self.index = (limit - self.buffer_offset) as usize;
            }
            let start = self.buffer_offset + from as u64;
            return Ok(Some(Token { kind, bytes: &self.buffer[from..self.index], start, in_note }));
        }
    }

    /// The kind of what is left of a token that began before the range, from the buffer's index `from` on.
    /// If the range starts inside a character of text, the rest of that character becomes a token of its own.
    fn cut_first_token(&mut self, kind: Kind, from: usize) -> Kind {
        let rest = &self.buffer[from..self.index];
        let continuation_bytes = rest.iter().take_while(|&&byte| is_continuation(byte)).count();
        match kind {
            Kind::Mark | Kind::NoteStart => Kind::Mark,
            Kind::Text if continuation_bytes > 0 => {
                self.index = from + continuation_bytes;
                Kind::Broken
            }
            Kind::Text => Kind::Text,
            Kind::Csi | Kind::Escape | Kind::Opaque if continuation_bytes == 0 => Kind::Opaque,
            _ => Kind::Broken,
        }
    }

    /// Takes the buffered bytes before the next ESC without lexing them. Only for a reader made by [`Self::resume`].
    #[inline]
    pub fn take_until_escape(&mut self) -> io::Result<&[u8]> {
        if self.note_end.is_some() {
            return Ok(&[]);
        }
        if self.buffer.len() - self.index < char::MAX_LEN_UTF8 {
            self.fill()?;
        }
        let rest = &self.buffer[self.index..];
        if rest.first() == Some(&ESC) {
            return Ok(&[]);
        }
        let length = memchr::memchr(ESC, rest).unwrap_or_else(|| rest.len() - unfinished_character_length(rest));
        self.index += length;
        Ok(&rest[..length])
    }

    /// Shows the buffered bytes to `take`, which says how many it has used. A note or a masked log shows none.
    #[inline]
    pub fn take_buffered(&mut self, take: impl FnOnce(&[u8]) -> usize) {
        if self.note_end.is_none() && self.spans.is_none() {
            self.index += take(&self.buffer[self.index..]);
        }
    }

    /// Takes the next lines, up to a buffer of them, if they are plain and hold no secret.
    pub fn take_plain_lines(&mut self) -> io::Result<Option<PlainLines>> {
        let start = self.offset();
        if self.note_end.is_some() || !self.range.contains(&start) {
            return Ok(None);
        }
        if self.buffer.len() - self.index < LARGEST_READ_BYTES as usize / 4 {
            self.fill()?;
        }
        let mut end = (start + LARGEST_READ_BYTES).min(self.buffer_offset + self.buffer.len() as u64);
        if let Some(spans) = &mut self.spans {
            end = end.min(spans.plain_until(start)?);
        }
        let lines = PlainLines::take(&self.buffer[self.index..][..(end - start) as usize], start, self.log.nonce);
        if let Some(lines) = &lines {
            self.index += (lines.range.end - start) as usize;
        }
        Ok(lines)
    }

    fn offset(&self) -> u64 {
        self.buffer_offset + self.index as u64
    }

    /// The kind and length of the next token.
    #[inline]
    fn peek(&mut self) -> io::Result<Option<(Kind, usize)>> {
        let nonce = self.log.nonce;
        if let Some(note_end) = self.note_end {
            let (content, after_note) = self.buffer[self.index..].split_at((note_end - self.offset()) as usize);
            if !content.is_empty() {
                return Ok(if after_note.is_empty() { lex(content, nonce) } else { lex_complete(content, nonce) });
            }
            self.note_end = None;
            if after_note.first() == Some(&BEL) {
                return Ok(Some((Kind::Mark, 1)));
            }
        }
        loop {
            match lex(&self.buffer[self.index..], nonce) {
                Some((Kind::NoteStart, length)) => return self.enter_note(length),
                Some(token) => return Ok(Some(token)),
                None => {}
            }
            if !self.fill()? {
                break;
            }
        }
        if self.unfinished == Unfinished::Give {
            return Ok(lex_complete(&self.buffer[self.index..], nonce));
        }
        Ok(None)
    }

    /// Brings a note's content into the buffer and decodes it there.
    fn enter_note(&mut self, header_length: usize) -> io::Result<Option<(Kind, usize)>> {
        let content_length = loop {
            let rest = &self.buffer[self.index + header_length..];
            let buffered = rest.len();
            if let Some(first_control) = rest.iter().take(MAX_MARK_BYTES).position(|&byte| byte < 0x20) {
                break first_control;
            }
            if buffered > MAX_MARK_BYTES {
                break MAX_MARK_BYTES;
            }
            if self.fill()? {
                continue;
            }
            if self.unfinished == Unfinished::HoldTokenOrNote {
                return Ok(None);
            }
            break buffered;
        };
        decode_note(&mut self.buffer[self.index + header_length..][..content_length]);
        self.note_end = Some(self.offset() + (header_length + content_length) as u64);
        Ok(Some((Kind::NoteStart, header_length)))
    }

    /// Reads more of the range into the buffer. Gives false if there is no more.
    fn fill(&mut self) -> io::Result<bool> {
        let from = self.buffer_offset + self.buffer.len() as u64;
        if from >= self.range.end {
            return Ok(false);
        }
        self.buffer.drain(..self.index);
        self.buffer_offset += self.index as u64;
        self.index = 0;
        let to = self.range.end.min(from + self.next_read_bytes);
        self.log.read_into(from..to, &mut self.buffer)?;
        self.next_read_bytes = LARGEST_READ_BYTES.min(self.next_read_bytes * 2);
        Ok(true)
    }
}

/// An offset from which lexing gives the right tokens for `range`.
pub(crate) fn token_boundary_near(log: &Log, range: &Range<u64>) -> io::Result<u64> {
    let ends_token = |byte: &u8| matches!(*byte, ESC | BEL | b'\r' | b'\n');
    let character_start = |before: &[u8]| range.start - unfinished_character_length(before) as u64;
    let mut before = Vec::new();
    let mut from = range.start;
    for look_back in [FIRST_LOOK_BACK_BYTES, MAX_STRING_BYTES as u64] {
        from = range.start.saturating_sub(look_back).max(log.first).min(range.start);
        before.clear();
        log.read_into(from..range.start, &mut before)?;
        match before.iter().rposition(ends_token) {
            Some(index) if before[index] == ESC => return Ok(from + index as u64),
            Some(_) => return Ok(character_start(&before)),
            None => {}
        }
    }
    if from == log.first && from > 0 {
        // The log may have been trimmed inside a mark, whose rest is then known only by its BEL.
        let mut oldest = Vec::new();
        log.read_into(from..range.end.min(from + MAX_MARK_BYTES as u64), &mut oldest)?;
        if let Some(index) = oldest.iter().position(ends_token)
            && oldest[index] == BEL
        {
            return Ok(from + index as u64 + 1);
        }
    }
    Ok(character_start(&before))
}
