//! Finds the clean lines that match a regex, in bounded memory and with a bounded result.
//!
//! A pattern sees one line at a time. An endless line is searched in overlapping parts and gives one hit at most.

use std::cell::Cell;
use std::collections::VecDeque;
use std::io;
use std::ops::Range;

use regex::Regex;
use shelld_protocol::Format;
use shelld_protocol::limits::OUTPUT_BYTES;

use crate::text::Piece;
use crate::{Log, View};

/// The most of one line that is searched at once, and how much of it the next part repeats.
const PART_BYTES: usize = 64 << 10;
const OVERLAP_BYTES: usize = 4 << 10;
/// The most of one line that a hit shows.
const SHOWN_BYTES: usize = 2 << 10;
/// The most lines of context on each side.
const CONTEXT_LINES: usize = 100;
/// What a line adds to the result besides its text.
const LINE_OVERHEAD_BYTES: usize = 32;

/// The result of a search.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Found {
    pub matches: Vec<Hit>,
    /// Where to search next.
    pub cursor: u64,
    /// Another line matches from `cursor` on.
    pub more: bool,
}

/// A line that matches.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Hit {
    /// The line, or the part of a long one around the match, with an ellipsis for what is cut.
    pub text: String,
    /// Where the line starts.
    pub cursor: u64,
    pub before: Vec<String>,
    pub after: Vec<String>,
}

impl Log<'_> {
    /// The first `max_matches` lines of `range` that match, each with `context` lines on both sides.
    pub fn search(
        &self,
        range: Range<u64>,
        pattern: &Regex,
        context: usize,
        max_matches: usize,
        cols: u16,
    ) -> io::Result<Found> {
        let context = context.min(CONTEXT_LINES);
        let mut search = Search { pattern, context, max_matches, line: Line::default(), results: Results::default() };
        let view = View { format: Format::Text, max_bytes: 0, complete: false, cols };
        let done = Cell::new(false);
        let sink = &mut |piece: Piece| {
            search.take(&piece);
            done.set(search.is_done());
        };
        let (cursor, _) = self.stream(range, &view, |_, _| done.get(), sink)?;
        if search.line.start.is_some() {
            search.end_line();
        }
        let Results { hits, next, .. } = search.results;
        Ok(Found { matches: hits, cursor: next.unwrap_or(cursor), more: next.is_some() })
    }
}

struct Search<'a> {
    pattern: &'a Regex,
    context: usize,
    max_matches: usize,
    line: Line,
    results: Results,
}

#[derive(Default)]
struct Line {
    start: Option<u64>,
    text: String,
    /// What context shows of a line whose beginning has left `text`.
    beginning: Option<String>,
    matched: Option<String>,
}

#[derive(Default)]
struct Results {
    hits: Vec<Hit>,
    bytes: usize,
    recent: VecDeque<String>,
    /// The first matching line that there was no room for.
    next: Option<u64>,
}

impl Search<'_> {
    fn is_done(&self) -> bool {
        self.results.next.is_some() && self.results.hits.last().is_none_or(|hit| hit.after.len() == self.context)
    }

    fn take(&mut self, piece: &Piece) {
        self.line.start.get_or_insert(piece.start);
        self.line.text.push_str(str::from_utf8(piece.bytes).unwrap_or_default());
        if piece.ends_line {
            self.end_line();
        } else if self.line.text.len() > PART_BYTES {
            self.look(false);
            let Line { text, beginning, .. } = &mut self.line;
            beginning.get_or_insert_with(|| around(text, 0, false));
            text.drain(..text.floor_char_boundary(text.len() - OVERLAP_BYTES));
        }
    }

    /// Searches the part at hand. Its cut edges are not the edges of a line.
    fn look(&mut self, is_last: bool) {
        let Line { text, beginning, matched: matched @ None, .. } = &mut self.line else { return };
        let from = if beginning.is_some() { text.ceil_char_boundary(1) } else { 0 };
        if self.pattern.shortest_match_at(text, from).is_some_and(|end| is_last || end < text.len()) {
            *matched = self.pattern.find_at(text, from).map(|found| around(text, found.start(), beginning.is_some()));
        }
    }

    fn end_line(&mut self) {
        self.look(true);
        let Self { line, results, context, .. } = self;
        let (start, beginning) = (line.start.take().unwrap_or_default(), line.beginning.take());
        let shown = (*context > 0).then(|| beginning.unwrap_or_else(|| around(&line.text, 0, false)));
        if let Some(shown) = &shown {
            for hit in results.hits.iter_mut().rev().take_while(|hit| hit.after.len() < *context) {
                hit.after.push(shown.clone());
                results.bytes += shown.len() + LINE_OVERHEAD_BYTES;
            }
        }
        if let Some(text) = line.matched.take().filter(|_| results.next.is_none()) {
            results.add(text, start, *context, self.max_matches);
        }
        results.recent.extend(shown);
        if results.recent.len() > *context {
            results.recent.pop_front();
        }
        line.text.clear();
    }
}

impl Results {
    fn add(&mut self, text: String, cursor: u64, context: usize, max_matches: usize) {
        let owed: usize = self.hits.iter().rev().take(context).map(|hit| context - hit.after.len()).sum();
        if self.hits.len() >= max_matches || self.bytes + owed * SHOWN_BYTES > OUTPUT_BYTES {
            self.next = Some(cursor);
            return;
        }
        self.bytes += self.recent.iter().chain([&text]).map(|line| line.len() + LINE_OVERHEAD_BYTES).sum::<usize>();
        self.hits.push(Hit { text, cursor, before: self.recent.iter().cloned().collect(), after: Vec::new() });
    }
}

/// As much of `line` as is shown, including `index`.
fn around(line: &str, index: usize, is_cut: bool) -> String {
    let latest = line.len().saturating_sub(SHOWN_BYTES);
    let from = line.ceil_char_boundary(index.saturating_sub(SHOWN_BYTES / 2).min(latest));
    let to = line.floor_char_boundary(from + SHOWN_BYTES);
    let ellipsis = |wanted| if wanted { "…" } else { "" };
    [ellipsis(is_cut || from > 0), &line[from..to], ellipsis(to < line.len())].concat()
}
