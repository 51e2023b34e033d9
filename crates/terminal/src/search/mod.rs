//! Finds the clean lines that match a regex, in bounded memory and with a bounded result.
//!
//! A pattern sees one line at a time. An endless line is searched in overlapping chunks and gives one match at most.

mod skim;

use std::borrow::Cow;
use std::collections::VecDeque;
use std::io;
use std::ops::Range;

use regex::Regex;
use shelld_protocol::limits::OUTPUT_BYTES;

use crate::Log;
use crate::text::Piece;

/// The most of one line that is searched at once.
const CHUNK_BYTES: usize = 64 << 10;
/// How much of a chunk the next one repeats.
const OVERLAP_BYTES: usize = 4 << 10;
/// The most of one line that a result shows.
const MAX_SHOWN_BYTES: usize = 2 << 10;
/// The most lines of context on each side.
const MAX_CONTEXT_LINES: usize = 100;
/// What a line adds to the result besides its text.
const LINE_OVERHEAD_BYTES: usize = 32;

/// The result of a search.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct SearchResult {
    pub matches: Vec<SearchMatch>,
    /// Where to search next.
    pub cursor: u64,
    /// Another line matches from `cursor` on.
    pub more: bool,
}

/// A line that matches.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct SearchMatch {
    /// The line, or the part of a long one around the match, with an ellipsis for what is cut.
    pub text: String,
    /// Where the line starts.
    pub cursor: u64,
    pub before: Vec<String>,
    pub after: Vec<String>,
}

impl Log<'_> {
    /// The first `max_matches` lines of `range` that match, each with `context` lines on both sides.
    /// In `pattern`, `^` and `$` must match at each line.
    pub fn search(
        &self,
        range: Range<u64>,
        pattern: &Regex,
        context: usize,
        max_matches: usize,
        cols: u16,
    ) -> io::Result<SearchResult> {
        let results = Results { context: context.min(MAX_CONTEXT_LINES), max_matches, ..Results::default() };
        let mut search = Search { log: *self, pattern, line: Line::default(), results };
        let end = search.skim(range, cols)?;
        if search.line.start.is_some() {
            search.end_line();
        }
        let Results { matches, next_match, .. } = search.results;
        Ok(SearchResult { matches, cursor: next_match.unwrap_or(end), more: next_match.is_some() })
    }
}

struct Search<'a> {
    log: Log<'a>,
    pattern: &'a Regex,
    line: Line,
    results: Results,
}

impl Search<'_> {
    fn feed(&mut self, piece: &Piece) {
        if self.line.start.is_none() {
            self.line.start = Some(piece.start);
        }
        self.line.chunk.push_str(piece.text());
        if piece.ends_line {
            self.end_line();
        } else if self.line.chunk.len() > CHUNK_BYTES {
            self.mask_chunk();
            self.line.search_chunk(self.pattern, ChunkEnd::InsideLine);
            self.line.start_next_chunk();
        }
    }

    fn mask_chunk(&mut self) {
        if let Cow::Owned(masked) = self.log.mask_clean_text(&self.line.chunk, usize::MAX) {
            self.line.chunk = masked;
        }
    }

    fn end_line(&mut self) {
        self.mask_chunk();
        let Self { pattern, line, results, .. } = self;
        line.search_chunk(pattern, ChunkEnd::EndOfLine);
        let start = line.start.take().unwrap_or_default();
        let shown_beginning = line.shown_beginning.take();
        let as_context = match shown_beginning {
            _ if results.context == 0 => None,
            Some(beginning) => Some(beginning),
            None => Some(line.shown_around(0)),
        };

        if let Some(text) = &as_context {
            results.add_context_after(text);
        }
        if let Some(text) = line.shown_match.take() {
            results.add_match(text, start);
        }
        if let Some(text) = as_context {
            results.remember_context(text);
        }
        line.chunk.clear();
    }
}

/// The line that is being read.
#[derive(Default)]
struct Line {
    start: Option<u64>,
    /// All of the line so far, or the latest chunk of a very long one.
    chunk: String,
    /// What context shows of the line, once its beginning has left `chunk`.
    shown_beginning: Option<String>,
    /// What a result shows of the line, once it has matched.
    shown_match: Option<String>,
}

#[derive(PartialEq)]
enum ChunkEnd {
    InsideLine,
    EndOfLine,
}

impl Line {
    fn is_beginning_dropped(&self) -> bool {
        self.shown_beginning.is_some()
    }

    /// The edges at which a chunk was cut must not match `^` or `$`, so a match may not touch them.
    fn search_chunk(&mut self, pattern: &Regex, chunk_end: ChunkEnd) {
        if self.shown_match.is_some() {
            return;
        }
        let from = if self.is_beginning_dropped() { self.chunk.ceil_char_boundary(1) } else { 0 };
        let Some(match_end) = pattern.shortest_match_at(&self.chunk, from) else { return };
        if chunk_end == ChunkEnd::InsideLine && match_end == self.chunk.len() {
            return;
        }
        if let Some(found) = pattern.find_at(&self.chunk, from) {
            self.shown_match = Some(self.shown_around(found.start()));
        }
    }

    fn start_next_chunk(&mut self) {
        if self.shown_beginning.is_none() {
            self.shown_beginning = Some(self.shown_around(0));
        }
        let overlap_start = self.chunk.floor_char_boundary(self.chunk.len().saturating_sub(OVERLAP_BYTES));
        self.chunk.drain(..overlap_start);
    }

    /// As much of the chunk as a result shows, including the byte at `index`.
    fn shown_around(&self, index: usize) -> String {
        let chunk = &self.chunk;
        let latest_start = chunk.len().saturating_sub(MAX_SHOWN_BYTES);
        let centred_start = index.saturating_sub(MAX_SHOWN_BYTES / 2);
        let from = chunk.ceil_char_boundary(centred_start.min(latest_start));
        let to = chunk.floor_char_boundary(from + MAX_SHOWN_BYTES);
        let before = if self.is_beginning_dropped() || from > 0 { "…" } else { "" };
        let after = if to < chunk.len() { "…" } else { "" };
        [before, &chunk[from..to], after].concat()
    }
}

#[derive(Default)]
struct Results {
    /// How many lines are shown on each side of a match.
    context: usize,
    max_matches: usize,
    matches: Vec<SearchMatch>,
    /// The size of `matches` in a reply.
    bytes: usize,
    /// The latest lines, which are the context before the next match.
    recent_lines: VecDeque<String>,
    /// Where the first matching line starts that there was no room for.
    next_match: Option<u64>,
}

impl Results {
    /// Whether there is no room for another match, and the last one has all of its context.
    fn is_complete(&self) -> bool {
        self.next_match.is_some() && !self.lacks_context_after()
    }

    fn lacks_context_after(&self) -> bool {
        self.matches.last().is_some_and(|last| last.after.len() < self.context)
    }

    /// Adds a line to each match that still lacks context after it.
    fn add_context_after(&mut self, text: &str) {
        for found in self.matches.iter_mut().rev().take_while(|found| found.after.len() < self.context) {
            found.after.push(text.to_owned());
            self.bytes += size_in_reply(text);
        }
    }

    fn add_match(&mut self, text: String, cursor: u64) {
        if self.next_match.is_some() {
            return;
        }
        let latest_matches = self.matches.iter().rev().take(self.context);
        let missing_context_lines: usize = latest_matches.map(|found| self.context - found.after.len()).sum();
        let reserved_bytes = self.bytes + missing_context_lines * MAX_SHOWN_BYTES;
        if self.matches.len() >= self.max_matches || reserved_bytes > OUTPUT_BYTES {
            self.next_match = Some(cursor);
            return;
        }
        let before: Vec<String> = self.recent_lines.iter().cloned().collect();
        self.bytes += size_in_reply(&text);
        self.bytes += before.iter().map(|line| size_in_reply(line)).sum::<usize>();
        self.matches.push(SearchMatch { text, cursor, before, after: Vec::new() });
    }

    fn remember_context(&mut self, text: String) {
        self.recent_lines.push_back(text);
        if self.recent_lines.len() > self.context {
            self.recent_lines.pop_front();
        }
    }
}

fn size_in_reply(line: &str) -> usize {
    line.len() + LINE_OVERHEAD_BYTES
}
