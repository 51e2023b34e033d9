//! Takes a search through a log, and passes over runs of plain lines in which the pattern finds nothing.
//!
//! A program can still redraw the latest rows, so such lines are held back until enough others have followed. If
//! anything else follows sooner, they go through the cleaner after all.

use std::collections::VecDeque;
use std::io;
use std::ops::Range;

use regex::Regex;
use shelld_protocol::Format;

use super::Search;
use crate::View;
use crate::plain_lines::PlainLines;
use crate::reader::{Reader, Unfinished};
use crate::text::{Cleaner, Piece, overflows_window};

#[derive(Default)]
struct HeldLines {
    runs: VecDeque<PlainLines>,
    lines: usize,
    bytes: usize,
}

impl HeldLines {
    fn push(&mut self, run: PlainLines) {
        self.lines += run.count;
        self.bytes += run.text.len();
        self.runs.push_back(run);
    }

    /// The oldest run, once it is beyond the reach of any redrawing.
    fn pop_final(&mut self) -> Option<PlainLines> {
        let run =
            self.runs.pop_front_if(|run| overflows_window(self.lines - run.count, self.bytes - run.text.len()))?;
        self.lines -= run.count;
        self.bytes -= run.text.len();
        Some(run)
    }

    /// Lets go of all runs, and gives their place in the log.
    fn take_range(&mut self) -> Option<Range<u64>> {
        let range = self.runs.front()?.range.start..self.runs.back()?.range.end;
        *self = Self::default();
        Some(range)
    }
}

impl Search<'_> {
    /// Gives the offset that it has reached.
    pub(super) fn skim(&mut self, range: Range<u64>, cols: u16) -> io::Result<u64> {
        let mut reader = Reader::open(&self.log, range.clone(), Unfinished::HoldToken)?;
        let mut cleaner = Cleaner::new(cols, range.start);
        let mut held = HeldLines::default();
        let can_match_runs = can_match_among_lines(self.pattern);
        while !self.results.is_complete() {
            if can_match_runs
                && cleaner.takes_plain_lines()
                && let Some(run) = reader.take_plain_lines()?
            {
                held.push(run);
                while let Some(run) = held.pop_final() {
                    cleaner.skip_to(run.range.end, &mut |piece| self.feed(&piece));
                    self.feed_run(run, cols)?;
                }
                continue;
            }
            if let Some(range) = held.take_range() {
                self.clean(range, &mut cleaner)?;
            }
            let Some(token) = reader.next()? else { break };
            cleaner.feed(&token, &mut |piece| self.feed(&piece));
        }
        cleaner.emit_pending(&mut |piece| self.feed(&piece));
        Ok(reader.position())
    }

    /// Plain lines hold no secret, so they are read again without masking.
    fn clean(&mut self, range: Range<u64>, cleaner: &mut Cleaner) -> io::Result<()> {
        let mut reader = Reader::resume(&self.log.unmasked(), range);
        while let Some(token) = reader.next()? {
            cleaner.feed(&token, &mut |piece| self.feed(&piece));
        }
        Ok(())
    }

    fn feed_run(&mut self, run: PlainLines, cols: u16) -> io::Result<()> {
        let text = str::from_utf8(&run.text).unwrap_or_default().strip_suffix('\n').unwrap_or_default();
        if self.results.lacks_context_after() || self.pattern.is_match(text) {
            let view = View { format: Format::Text, max_bytes: 0, complete: true, cols };
            self.log.unmasked().stream(run.range, &view, |_| false, &mut |piece| self.feed(&piece))?;
            return Ok(());
        }
        // Only the last lines matter, as the context before a later match. So their offsets are never shown.
        let last_lines: Vec<&str> = text.rsplit('\n').take(self.results.context).collect();
        let start = run.range.start;
        for line in last_lines.into_iter().rev() {
            self.feed(&Piece { bytes: line.as_bytes(), ends_line: true, start, last_drawn_from: start });
        }
        Ok(())
    }
}

/// Whether a line that matches by itself also matches among others. With `\A` or `\z` it does not.
fn can_match_among_lines(pattern: &Regex) -> bool {
    let syntax = regex_syntax::ParserBuilder::new().multi_line(true).build().parse(pattern.as_str());
    syntax.is_ok_and(|syntax| !syntax.properties().look_set().contains_anchor_haystack())
}
