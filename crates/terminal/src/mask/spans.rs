//! Finds the spans of a log that hold secrets, a block at a time, just ahead of a reader.

use std::collections::VecDeque;
use std::io;
use std::ops::Range;

use super::secrets::Secrets;
use super::visible::VisibleText;
use crate::Log;
use crate::lexer::MAX_TEXT_BYTES;

/// How far a block is searched beyond each of its ends. A secret may take this many raw bytes.
const LOOK_AROUND_BYTES: u64 = 16 << 10;
/// Blocks start small, since most pages are, and double up to the largest.
const FIRST_BLOCK_BYTES: u64 = 16 << 10;
const LARGEST_BLOCK_BYTES: u64 = 256 << 10;

/// What is to be masked in a log.
#[derive(Clone, Copy)]
pub struct Masking<'a> {
    pub secrets: &'a Secrets,
    /// Where the log ends so far. A secret is looked for beyond the range that is being read.
    pub end: u64,
    /// Nothing will follow `end`.
    pub is_complete: bool,
}

/// What a reader finds at its position.
pub(crate) enum Ahead {
    /// Nothing is secret before this offset.
    Plain { until: u64 },
    /// A secret that ends at this offset. [`Spans::placeholder`] stands for it.
    Secret { end: u64 },
    /// The rest of the log may be the beginning of a secret.
    Unfinished,
}

struct Span {
    range: Range<u64>,
    placeholder: String,
}

pub(crate) struct Spans<'a> {
    log: Log<'a>,
    masking: Masking<'a>,
    /// Where the reader's range ends.
    end: u64,
    holds_unfinished: bool,
    /// The spans of the present block that the reader has not passed, in order.
    spans: VecDeque<Span>,
    unfinished_start: Option<u64>,
    block_end: u64,
    next_block_bytes: u64,
}

impl<'a> Spans<'a> {
    /// Gives `None` if the log is not masked.
    pub fn new(log: &Log<'a>, end: u64, holds_unfinished: bool) -> Option<Box<Self>> {
        let masking = log.masking?;
        Some(Box::new(Self {
            log: *log,
            masking,
            end,
            holds_unfinished: holds_unfinished && !masking.is_complete,
            spans: VecDeque::new(),
            unfinished_start: None,
            block_end: 0,
            next_block_bytes: FIRST_BLOCK_BYTES,
        }))
    }

    /// The `position` must lie in the reader's range, and never go back.
    pub fn ahead(&mut self, position: u64) -> io::Result<Ahead> {
        // The block must cover all of the reader's next token.
        if self.block_end < self.end.min(position + MAX_TEXT_BYTES as u64) {
            self.search_block(position)?;
        }
        while self.spans.pop_front_if(|span| span.range.end <= position).is_some() {}
        let unfinished_start = self.unfinished_start.unwrap_or(u64::MAX);
        Ok(match self.spans.front() {
            Some(span) if span.range.start <= position => Ahead::Secret { end: span.range.end.min(self.end) },
            _ if unfinished_start <= position => Ahead::Unfinished,
            Some(span) => Ahead::Plain { until: span.range.start.min(unfinished_start) },
            None => Ahead::Plain { until: unfinished_start },
        })
    }

    /// How far from `position` on it is known that nothing is secret.
    pub fn plain_until(&mut self, position: u64) -> io::Result<u64> {
        Ok(match self.ahead(position)? {
            Ahead::Plain { until } => until.min(self.block_end),
            Ahead::Secret { .. } | Ahead::Unfinished => position,
        })
    }

    /// The placeholder of the secret that is ahead.
    pub fn placeholder(&self) -> &str {
        self.spans.front().map_or("", |span| &span.placeholder)
    }

    fn search_block(&mut self, start: u64) -> io::Result<()> {
        self.block_end = self.end.min(start + self.next_block_bytes);
        self.next_block_bytes = LARGEST_BLOCK_BYTES.min(2 * self.next_block_bytes);
        let log_end = self.masking.end.max(self.end);
        let from = start.saturating_sub(LOOK_AROUND_BYTES).max(self.log.first).min(start);
        let to = log_end.min(self.block_end + LOOK_AROUND_BYTES);
        let visible = VisibleText::read(&self.log, from..to)?;

        self.spans = spans_in(&visible, self.masking.secrets).into();
        if self.holds_unfinished && to == log_end && !visible.ends_with_mark {
            let index = self.masking.secrets.unfinished_start(&visible.text.bytes);
            self.unfinished_start = index.map(|index| visible.text.source_offset(index));
        }
        Ok(())
    }
}

fn spans_in(visible: &VisibleText, secrets: &Secrets) -> Vec<Span> {
    let mut spans = Vec::new();
    for found in secrets.find(&visible.text.bytes) {
        spans.push(Span { range: visible.text.source_range(&found.range), placeholder: found.placeholder });
    }
    // A string shows nothing, so one that holds a secret is left out whole.
    for (offset, string) in &visible.strings {
        if !secrets.find(string).is_empty() {
            spans.push(Span { range: *offset..offset + string.len() as u64, placeholder: String::new() });
        }
    }
    spans.sort_by_key(|span| span.range.start);
    spans
}
