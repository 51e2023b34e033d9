//! The two ends of a range: head and tail around a notice, and the last lines.
//!
//! The head is read until it is full, and the tail from a window that grows backwards, so a flood costs about as much
//! as its excerpt. Only output that shrinks when cleaned is read further, up to a bound.

use std::collections::VecDeque;
use std::io;
use std::ops::Range;

use shelld_protocol::Format;

use crate::page::Rendered;
use crate::reader::Reader;
use crate::text::Piece;
use crate::{Excerpt, Log, View};

/// How far the head is followed, and how far back last lines are looked for.
const SCAN_BYTES: u64 = 64 << 20;
/// How far back the tail is looked for.
const TAIL_SCAN_BYTES: u64 = 16 << 20;
const FIRST_WINDOW_BYTES: u64 = 4 << 10;
const WINDOW_GROWTH: u64 = 4;
/// Text may exceed the limit by this much on its way to fitting, as a progress bar that is erased does.
const SLACK_BYTES: usize = 8 << 10;
/// The most lines that `last_lines` counts.
const LAST_LINES: usize = 1 << 19;

/// Output, with the index and the log offset of each line's start.
#[derive(Default)]
struct Lines {
    bytes: Vec<u8>,
    starts: Vec<(usize, u64)>,
    in_line: bool,
    /// How many bytes were dropped from the front.
    dropped: usize,
}

impl Lines {
    fn push(&mut self, piece: &Piece) {
        if !self.in_line {
            self.starts.push((self.len(), piece.start));
        }
        piece.append_to(&mut self.bytes);
        self.in_line = !piece.ends_line;
    }

    fn len(&self) -> usize {
        self.dropped + self.bytes.len()
    }

    /// Bounds memory, while keeping at least the last `count` bytes.
    fn keep_last(&mut self, count: usize) {
        if self.bytes.len() > 2 * count + SLACK_BYTES {
            self.dropped += self.bytes.drain(..self.bytes.len() - count).len();
            self.starts.retain(|&(index, _)| index >= self.dropped);
        }
    }
}

impl Log<'_> {
    /// All of `range` if it fits in `view.max_bytes`, or else its head and tail. Between them is a one-line notice,
    /// except in base64 and where there is no room for one.
    pub fn elide(&self, range: Range<u64>, view: &View) -> io::Result<Excerpt> {
        let capacity = view.capacity();
        let slack = if view.format == Format::Text { SLACK_BYTES } else { 0 };
        let mut lines = Lines::default();
        let enough = |size, offset| size > capacity.saturating_add(slack) || offset - range.start > SCAN_BYTES;
        let (cursor, stopped) = self.stream(range.clone(), view, enough, &mut |piece| lines.push(&piece))?;
        if !stopped && lines.len() <= capacity {
            return Ok(Rendered { bytes: lines.bytes, cursor, more: false }.encode(view.format));
        }
        let fitting = |notice: &fn(&Range<u64>) -> String| {
            view.format != Format::Base64 && 3 * reserve(*notice, range.end) <= 2 * capacity
        };
        let notice = NOTICES.into_iter().find(fitting);
        let room = capacity - notice.map_or(0, |notice| reserve(notice, range.end));
        let mut whole = self.head(range.clone(), view, lines, room / 2)?;
        let (tail_start, tail) = self.tail(whole.cursor..range.end, view, room - whole.bytes.len())?;
        let omitted = Some(whole.cursor..tail_start).filter(|omitted| !omitted.is_empty());
        if let (Some(notice), Some(omitted)) = (notice, &omitted) {
            let line_end = if view.format == Format::Ansi { "\r\n" } else { "\n" };
            let before = if whole.bytes.last().is_none_or(|&byte| byte == b'\n') { "" } else { line_end };
            whole.bytes.extend_from_slice([before, &notice(omitted), line_end].concat().as_bytes());
        }
        whole.bytes.extend(tail.bytes);
        Ok(Excerpt { omitted, ..Rendered { bytes: whole.bytes, cursor: tail.cursor, more: false }.encode(view.format) })
    }

    fn head(&self, range: Range<u64>, view: &View, mut lines: Lines, room: usize) -> io::Result<Rendered> {
        match lines.starts.iter().rfind(|&&(index, _)| index <= room) {
            Some(&(index, cursor)) if index > 0 && index >= room / 4 => {
                lines.bytes.truncate(index);
                Ok(Rendered { bytes: lines.bytes, cursor, more: true })
            }
            _ if view.format == Format::Text => self.render(range, view, room),
            _ => {
                // A page may end inside a long sequence, which would swallow the notice. Reading again holds it back.
                let end = self.render(range.clone(), view, room)?.cursor;
                self.render(range.start..end, &View { complete: false, ..*view }, room)
            }
        }
    }

    /// The end of `range` within `room`, and where it starts.
    fn tail(&self, range: Range<u64>, view: &View, room: usize) -> io::Result<(u64, Rendered)> {
        let mut window = FIRST_WINDOW_BYTES + 2 * room as u64;
        let (lines, from, cursor) = loop {
            let from = range.end.saturating_sub(window).max(range.start);
            let mut lines = Lines::default();
            let sink = &mut |piece: Piece| {
                lines.push(&piece);
                lines.keep_last(room);
            };
            let (cursor, _) = self.stream(from..range.end, view, |_, _| false, sink)?;
            if lines.len() > room || from == range.start || window >= TAIL_SCAN_BYTES {
                break (lines, from, cursor);
            }
            window *= WINDOW_GROWTH;
        };
        // The window's first line may lack its beginning.
        let usable = |&&(index, _): &&(usize, u64)| lines.len() - index <= room && (index > 0 || from == range.start);
        let (index, start) = lines.starts.iter().find(usable).copied().unwrap_or((lines.len(), cursor));
        let by_lines = Rendered { bytes: lines.bytes[index - lines.dropped..].to_vec(), cursor, more: false };
        if by_lines.bytes.len() < room.div_ceil(4) {
            let (start, by_bytes) = self.last_bytes(range.start..cursor, view, room)?;
            if by_bytes.bytes.len() > by_lines.bytes.len() {
                return Ok((start, by_bytes));
            }
        }
        Ok((start, by_lines))
    }

    /// The end of a line that is too long for `room`, and where it starts. The range ends between tokens.
    fn last_bytes(&self, range: Range<u64>, view: &View, room: usize) -> io::Result<(u64, Rendered)> {
        let view = View { complete: true, ..*view };
        let mut reach = room as u64;
        loop {
            let from = range.end.saturating_sub(reach).max(range.start);
            let mut reader = Reader::open(self, from..range.end, true)?;
            let start = match reader.next()? {
                Some(token) if token.text().is_empty() => token.end(),
                _ => from,
            };
            let page = self.render(start..range.end, &view, room)?;
            if !page.more {
                return Ok((start, page));
            }
            reach = reach * 3 / 4;
        }
    }

    /// Where the last `count` clean lines of `range` start. An unfinished last line counts as one.
    pub fn last_lines(&self, range: Range<u64>, count: usize, view: &View) -> io::Result<u64> {
        let count = count.min(LAST_LINES);
        let text = View { format: Format::Text, ..*view };
        let mut window = FIRST_WINDOW_BYTES;
        if count == 0 {
            return Ok(range.end.max(range.start));
        }
        loop {
            let from = range.end.saturating_sub(window).max(range.start);
            let (mut starts, mut seen, mut in_line) = (VecDeque::new(), 0, false);
            let sink = &mut |piece: Piece| {
                if !std::mem::replace(&mut in_line, !piece.ends_line) {
                    seen += 1;
                    starts.push_back(if view.format == Format::Text { piece.drawn } else { piece.start });
                    starts.drain(..starts.len().saturating_sub(count));
                }
            };
            self.stream(from..range.end, &text, |_, _| false, sink)?;
            if seen > count {
                return Ok(starts.into_iter().min().unwrap_or(from));
            }
            if from == range.start || window >= SCAN_BYTES {
                return Ok(from);
            }
            window *= WINDOW_GROWTH;
        }
    }
}

/// Notices, the most helpful first.
const NOTICES: [fn(&Range<u64>) -> String; 2] = [
    |Range { start, end }| format!("[... {} bytes omitted; read them with cursor={start} end={end} ...]", end - start),
    |_| "[...]".to_owned(),
];

/// The most that a notice about offsets up to `end` takes, with a line end on each side.
fn reserve(notice: fn(&Range<u64>) -> String, end: u64) -> usize {
    notice(&(0..end)).len() + end.to_string().len() + 4
}
