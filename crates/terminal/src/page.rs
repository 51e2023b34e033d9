//! Contiguous pieces of a log, in each format.
//!
//! A page ends between characters and sequences. Only one that is longer than a whole page is split, so that pages
//! still add up; the next page then starts with its rest. `ansi` leaves out sequences that were never finished, since
//! they would swallow what follows on a real terminal.

use std::io;
use std::ops::Range;

use base64::Engine;
use shelld_protocol::Format;
use shelld_protocol::limits::DEFAULT_COLS;

use crate::lexer::{Kind, is_continuation};
use crate::reader::{Reader, Token};
use crate::text::{Cleaner, Piece, Sink};
use crate::{Excerpt, Log, View};

/// How much of the log one page may read. Only output that is redrawn or invisible gets this far.
const PAGE_SCAN_BYTES: u64 = 16 << 20;
/// Text longer than this counts as output, even if it is erased later.
const PROBE_BYTES: usize = 4 << 10;

/// Output that is not yet encoded.
#[derive(Default)]
pub(crate) struct Rendered {
    pub bytes: Vec<u8>,
    pub cursor: u64,
    pub more: bool,
}

impl Rendered {
    pub fn encode(self, format: Format) -> Excerpt {
        let output = match format {
            Format::Base64 => base64::engine::general_purpose::STANDARD.encode(self.bytes),
            _ => String::from_utf8(self.bytes).unwrap_or_else(|error| String::from_utf8_lossy(error.as_bytes()).into()),
        };
        Excerpt { output, cursor: self.cursor, more: self.more, omitted: None }
    }
}

impl View {
    /// How many bytes fit before encoding.
    pub(crate) fn capacity(&self) -> usize {
        if self.format == Format::Base64 { self.max_bytes / 4 * 3 } else { self.max_bytes }
    }
}

impl Log<'_> {
    /// The beginning of `range`, within `view.max_bytes`. With 4 bytes or more, a page always advances the cursor.
    pub fn page(&self, range: Range<u64>, view: &View) -> io::Result<Excerpt> {
        Ok(self.render(range, view, view.capacity())?.encode(view.format))
    }

    /// Whether a page of `range` would be non-empty.
    pub fn has_output(&self, range: Range<u64>, format: Format) -> io::Result<bool> {
        let max_bytes = if format == Format::Text { PROBE_BYTES } else { 4 };
        let page = self.render(range, &View { format, max_bytes, complete: false, cols: DEFAULT_COLS }, max_bytes)?;
        Ok(page.more || !page.bytes.is_empty())
    }

    pub(crate) fn render(&self, range: Range<u64>, view: &View, capacity: usize) -> io::Result<Rendered> {
        match view.format {
            Format::Text => self.render_text(range, view, capacity),
            format => self.render_raw(range, format, view.complete, capacity),
        }
    }

    fn render_text(&self, range: Range<u64>, view: &View, capacity: usize) -> io::Result<Rendered> {
        let mut reader = Reader::open(self, range.clone(), view.complete)?;
        let mut cleaner = Cleaner::new(view.cols, range.start);
        let mut bytes = Vec::new();
        let sink = &mut |piece: Piece| piece.append_to(&mut bytes);
        let mut stop = None;
        while let Some(token) = reader.next()? {
            let room = capacity - cleaner.size();
            let (shown, length) = (token.text(), token.text().len());
            if token.start - range.start > PAGE_SCAN_BYTES {
                stop = Some(token.start);
            } else if length > room && cleaner.is_appending() {
                let part = Token { bytes: &token.bytes[..shown.floor_char_boundary(room)], ..token };
                if !part.bytes.is_empty() {
                    cleaner.feed(&part, sink);
                }
                stop = Some(part.end());
            } else if room == 0 && token.kind == Kind::Control(b'\n') && cleaner.is_appending() {
                stop = Some(token.start);
            } else {
                cleaner.feed(&token, sink);
            }
            if cleaner.size() > capacity {
                // What a redraw adds is known only afterwards, so the page is made again without it.
                return self.render_before(range.start, &token, view, capacity);
            }
            if stop.is_some() {
                break;
            }
        }
        cleaner.show(sink);
        Ok(Rendered { bytes, cursor: stop.unwrap_or(reader.position()), more: stop.is_some() })
    }

    fn render_before(&self, start: u64, token: &Token, view: &View, capacity: usize) -> io::Result<Rendered> {
        let page = self.render_text(start..token.start, &View { complete: true, ..*view }, capacity)?;
        Ok(Rendered { cursor: token.start, more: true, ..page })
    }

    fn render_raw(&self, range: Range<u64>, format: Format, complete: bool, capacity: usize) -> io::Result<Rendered> {
        let mut reader = Reader::open(self, range.clone(), complete)?;
        let mut bytes = Vec::new();
        while let Some(token) = reader.next()? {
            let shown = raw_form(&token, format);
            let room = capacity - bytes.len();
            if token.start - range.start > PAGE_SCAN_BYTES {
                return Ok(Rendered { bytes, cursor: token.start, more: true });
            }
            if shown.len() <= room {
                bytes.extend_from_slice(shown);
                continue;
            }
            let whole_characters = (0..=room).rev().find(|&at| !is_continuation(shown[at])).unwrap_or(0);
            let length = match token.kind {
                _ if format == Format::Base64 && bytes.is_empty() && whole_characters == 0 => room,
                Kind::Text => whole_characters,
                _ if bytes.is_empty() => whole_characters,
                _ => 0,
            };
            bytes.extend_from_slice(&shown[..length]);
            return Ok(Rendered { bytes, cursor: token.start + length as u64, more: true });
        }
        Ok(Rendered { bytes, cursor: reader.position(), more: false })
    }

    /// Streams `range` to `sink`, and gives the cursor. Stops early when `enough`, given the length of the output so
    /// far and the offset reached, says so; the flag tells whether it did.
    pub(crate) fn stream(
        &self,
        range: Range<u64>,
        view: &View,
        mut enough: impl FnMut(usize, u64) -> bool,
        sink: Sink,
    ) -> io::Result<(u64, bool)> {
        let mut reader = Reader::open(self, range.clone(), view.complete)?;
        let mut cleaner = Cleaner::new(view.cols, range.start);
        let (mut size, mut stopped) = (0, false);
        while !stopped && let Some(token) = reader.next()? {
            if view.format == Format::Text {
                cleaner.feed(&token, sink);
                size = cleaner.size();
            } else if let shown @ [_, ..] = raw_form(&token, view.format) {
                let ends_line = token.kind == Kind::Control(b'\n');
                sink(Piece {
                    bytes: if ends_line { &[] } else { shown },
                    ends_line,
                    start: token.start,
                    drawn: token.start,
                });
                size += shown.len();
            }
            stopped = enough(size, token.end());
        }
        cleaner.show(sink);
        Ok((reader.position(), stopped))
    }
}

/// What a token contributes to `ansi` or `base64`.
fn raw_form<'a>(token: &Token<'a>, format: Format) -> &'a [u8] {
    match token.kind {
        Kind::Mark | Kind::NoteStart => &[],
        _ if format == Format::Base64 && token.noted => &[],
        _ if format == Format::Base64 => token.bytes,
        Kind::Invalid => token.text().as_bytes(),
        Kind::Broken => &[],
        _ => token.bytes,
    }
}
