//! Reads a log in pages: contiguous pieces, in each format.
//!
//! A page ends between characters and sequences. Only one that is longer than a whole page is split, so that pages
//! still add up; the next page then starts with its rest. `ansi` leaves out sequences that were never finished, since
//! they would swallow what follows on a real terminal. A placeholder that is longer than a whole page is cut short.

use std::borrow::Cow;
use std::io;
use std::ops::Range;

use base64::Engine;
use shelld_protocol::Format;
use shelld_protocol::limits::DEFAULT_COLS;

use crate::lexer::{Kind, is_continuation};
use crate::reader::{Reader, Token, Unfinished};
use crate::text::{Cleaner, Piece, Sink};
use crate::{Excerpt, Log, View};

/// How much of the log one page may read. Only output that is redrawn or invisible gets this far.
const MAX_SCAN_BYTES: u64 = 16 << 20;
/// Text longer than this counts as output for [`Log::has_output`], even if it is erased later.
const HAS_OUTPUT_TEXT_BYTES: usize = 4 << 10;

/// Output that is not yet encoded.
#[derive(Default)]
pub(crate) struct Rendered {
    pub bytes: Vec<u8>,
    pub cursor: u64,
    pub more: bool,
}

impl Rendered {
    fn encode(self, format: Format) -> Excerpt {
        let output = match format {
            Format::Base64 => base64::engine::general_purpose::STANDARD.encode(self.bytes),
            _ => String::from_utf8(self.bytes).unwrap_or_else(|error| String::from_utf8_lossy(error.as_bytes()).into()),
        };
        Excerpt { output, cursor: self.cursor, more: self.more, omitted: None }
    }
}

/// How far [`Log::stream`] has come.
pub(crate) struct Progress {
    /// The length of the output so far.
    pub output_bytes: usize,
    /// The log offset that has been reached.
    pub offset: u64,
}

/// Where [`Log::stream`] ended.
pub(crate) struct StreamEnd {
    pub cursor: u64,
    pub stopped_early: bool,
}

impl View {
    /// How many bytes fit before encoding.
    pub(crate) fn capacity(&self) -> usize {
        if self.format == Format::Base64 { self.max_bytes / 4 * 3 } else { self.max_bytes }
    }

    fn unfinished(&self) -> Unfinished {
        if self.complete { Unfinished::Give } else { Unfinished::HoldToken }
    }
}

impl Log<'_> {
    /// The beginning of `range`, within `view.max_bytes`. With 4 bytes or more, a page always advances the cursor.
    pub fn page(&self, range: Range<u64>, view: &View) -> io::Result<Excerpt> {
        let page = self.render(range, view, view.capacity())?;
        Ok(self.excerpt(page, view))
    }

    pub(crate) fn excerpt(&self, rendered: Rendered, view: &View) -> Excerpt {
        let mut excerpt = rendered.encode(view.format);
        if view.format == Format::Text
            && let Cow::Owned(masked) = self.mask_clean_text(&excerpt.output, view.max_bytes)
        {
            excerpt.output = masked;
        }
        excerpt
    }

    /// Whether a page of `range` would be non-empty.
    pub fn has_output(&self, range: Range<u64>, format: Format) -> io::Result<bool> {
        let max_bytes = if format == Format::Text { HAS_OUTPUT_TEXT_BYTES } else { char::MAX_LEN_UTF8 };
        let view = View { format, max_bytes, complete: false, cols: DEFAULT_COLS };
        let page = self.render(range, &view, max_bytes)?;
        Ok(page.more || !page.bytes.is_empty())
    }

    pub(crate) fn render(&self, range: Range<u64>, view: &View, capacity: usize) -> io::Result<Rendered> {
        match view.format {
            Format::Text => self.render_text(range, view, capacity),
            Format::Ansi | Format::Base64 => self.render_raw(range, view, capacity),
        }
    }

    fn render_text(&self, range: Range<u64>, view: &View, capacity: usize) -> io::Result<Rendered> {
        let mut reader = Reader::open(self, range.clone(), view.unfinished())?;
        let mut cleaner = Cleaner::new(view.cols, range.start);
        let mut bytes = Vec::new();
        let sink = &mut |piece: Piece| piece.append_to(&mut bytes);
        let mut page_end = None;
        while let Some(token) = reader.next()? {
            let room = capacity - cleaner.output_bytes();
            let text = token.text();
            let belongs_to_next_page = token.is_placeholder() && text.len() > room && room < capacity;
            if token.start - range.start > MAX_SCAN_BYTES || belongs_to_next_page {
                page_end = Some(token.start);
            } else if text.len() > room && cleaner.is_appending() {
                let fitting_part = Token { bytes: &token.bytes[..text.floor_char_boundary(room)], ..token };
                if !fitting_part.bytes.is_empty() {
                    cleaner.feed(&fitting_part, sink);
                }
                page_end = Some(fitting_part.end());
            } else if room == 0 && token.kind == Kind::Control(b'\n') && cleaner.is_appending() {
                page_end = Some(token.start);
            } else {
                cleaner.feed(&token, sink);
            }
            if cleaner.output_bytes() > capacity {
                // What a redraw adds is known only afterwards, so the page is made again without it.
                let page = self.render_text(range.start..token.start, &View { complete: true, ..*view }, capacity)?;
                return Ok(Rendered { bytes: page.bytes, cursor: token.start, more: true });
            }
            if page_end.is_some() {
                break;
            }
        }
        cleaner.emit_pending(sink);
        Ok(Rendered { bytes, cursor: page_end.unwrap_or(reader.position()), more: page_end.is_some() })
    }

    fn render_raw(&self, range: Range<u64>, view: &View, capacity: usize) -> io::Result<Rendered> {
        let mut reader = Reader::open(self, range.clone(), view.unfinished())?;
        let mut bytes = Vec::new();
        while let Some(token) = reader.next()? {
            let raw = raw_form(&token, view.format);
            let room = capacity - bytes.len();
            if token.start - range.start > MAX_SCAN_BYTES {
                return Ok(Rendered { bytes, cursor: token.start, more: true });
            }
            if raw.len() <= room {
                bytes.extend_from_slice(raw);
                continue;
            }
            if token.is_placeholder() && bytes.is_empty() {
                return Ok(Rendered {
                    bytes: raw[..room].to_vec(),
                    cursor: token.end(),
                    more: token.end() < range.end,
                });
            }
            // Text may be split anywhere between characters. Anything else is split only if no page could hold it.
            let last_boundary = (0..=room).rev().find(|&index| !is_continuation(raw[index])).unwrap_or(0);
            let length = if view.format == Format::Base64 && bytes.is_empty() && last_boundary == 0 {
                room
            } else if token.kind == Kind::Text || bytes.is_empty() {
                last_boundary
            } else {
                0
            };
            bytes.extend_from_slice(&raw[..length]);
            return Ok(Rendered { bytes, cursor: token.start + length as u64, more: true });
        }
        Ok(Rendered { bytes, cursor: reader.position(), more: false })
    }

    /// Sends `range` to `sink`, until its end or until `should_stop`, which is asked after each token, says so.
    pub(crate) fn stream(
        &self,
        range: Range<u64>,
        view: &View,
        mut should_stop: impl FnMut(Progress) -> bool,
        sink: Sink,
    ) -> io::Result<StreamEnd> {
        let mut reader = Reader::open(self, range.clone(), view.unfinished())?;
        let mut cleaner = Cleaner::new(view.cols, range.start);
        let mut output_bytes = 0;
        let mut stopped_early = false;
        while !stopped_early && let Some(token) = reader.next()? {
            if view.format == Format::Text {
                cleaner.feed(&token, sink);
                output_bytes = cleaner.output_bytes();
            } else {
                output_bytes += emit_raw(&token, view.format, sink);
            }
            stopped_early = should_stop(Progress { output_bytes, offset: token.end() });
            if view.format == Format::Text && token.is_jump() && !stopped_early {
                reader.take_buffered(|bytes| cleaner.replaced_length(bytes));
            }
        }
        cleaner.emit_pending(sink);
        Ok(StreamEnd { cursor: reader.position(), stopped_early })
    }
}

/// Sends a token's raw form to `sink`, and gives its length.
#[inline]
fn emit_raw(token: &Token, format: Format, sink: Sink) -> usize {
    let raw = raw_form(token, format);
    if !raw.is_empty() {
        let ends_line = token.kind == Kind::Control(b'\n');
        let bytes = if ends_line { &[] } else { raw };
        sink(Piece { bytes, ends_line, start: token.start, last_drawn_from: token.start });
    }
    raw.len()
}

/// What a token contributes to `ansi` or `base64`.
fn raw_form<'a>(token: &Token<'a>, format: Format) -> &'a [u8] {
    if matches!(token.kind, Kind::Mark | Kind::NoteStart) {
        return &[];
    }
    if format == Format::Base64 {
        return if token.in_note { &[] } else { token.bytes };
    }
    match token.kind {
        Kind::Invalid => token.text().as_bytes(),
        Kind::Broken => &[],
        _ => token.bytes,
    }
}
