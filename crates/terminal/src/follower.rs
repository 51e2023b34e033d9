//! Follows a live log: reports marks, tracks modes and answers queries.
//!
//! Text between escape sequences is skipped with `memchr`, not lexed, and so is what only draws after a jump of the
//! cursor. An unfinished token stays in the log until its rest arrives, so a follower holds no buffer between calls.

use std::io;
use std::ops::Range;

use crate::drawing::{Drawing, next_drawing};
use crate::lexer::{Csi, Kind, SHIFT_IN, SHIFT_OUT};
use crate::reader::{Reader, Token, token_boundary_near};
use crate::screen::{RepaintPoint, RepaintPoints, Screen};
use crate::settings::{APPLICATION_CURSOR, BRACKETED_PASTE, SHOW_CURSOR, Settings};
use crate::{Bookmark, Log, Mark, Modes, Snapshot, queries};

/// Once the answers of one call are this long, further queries go unanswered.
const MAX_ANSWER_BYTES: usize = 4 << 10;
const FULL_RESET: &[u8] = b"\x1bc";

/// What is known about one session's terminal.
pub struct Follower {
    position: u64,
    settings: Settings,
    unfinished_line: bool,
    /// What `unfinished_line` was on the main screen, while the alternate one is up.
    unfinished_main_line: bool,
    repaint_points: RepaintPoints,
    screen: Screen,
}

impl Follower {
    /// Follows a terminal that is blank, and has this size, at `start`.
    pub fn new(cols: u16, rows: u16, start: u64) -> Self {
        Self::at(RepaintPoint::new(start, &Settings::new(cols, rows)))
    }

    pub fn resume(bookmark: &Bookmark) -> Self {
        Self::at(bookmark.to_repaint_point())
    }

    fn at(point: RepaintPoint) -> Self {
        Self {
            position: point.offset,
            settings: point.settings.clone(),
            unfinished_line: false,
            unfinished_main_line: false,
            repaint_points: RepaintPoints::at_column(point.column),
            screen: Screen::new(point),
        }
    }

    /// The latest point to [`Self::resume`] from, if there is one after `offset`.
    pub fn bookmark_after(&self, offset: u64) -> Option<Bookmark> {
        let origin = self.screen.origin();
        if origin.offset <= offset {
            return None;
        }
        Bookmark::at(origin)
    }

    /// Scans on to `end`, and gives what the terminal answers to the queries on the way.
    pub fn advance(&mut self, log: &Log, end: u64, on_mark: &mut dyn FnMut(Mark, Range<u64>)) -> io::Result<Vec<u8>> {
        let mut answers = Vec::new();
        self.scan(log, end, on_mark, Some(&mut answers))?;
        self.screen.drop_or_advance_model(log, self.position, &self.settings)?;
        Ok(answers)
    }

    /// Scans old output, whose queries must not be answered.
    pub fn replay(&mut self, log: &Log, end: u64, on_mark: &mut dyn FnMut(Mark, Range<u64>)) -> io::Result<()> {
        self.scan(log, end, on_mark, None)
    }

    pub fn modes(&self) -> Modes {
        Modes {
            alternate: self.settings.alternate,
            application_cursor: self.settings.is_on(APPLICATION_CURSOR),
            bracketed_paste: self.settings.is_on(BRACKETED_PASTE),
            hidden_cursor: !self.settings.is_on(SHOW_CURSOR),
            unfinished_line: self.unfinished_line,
        }
    }

    /// Columns and rows.
    pub fn size(&self) -> (u16, u16) {
        (self.settings.cols, self.settings.rows)
    }

    /// Whether a screen model is held in memory.
    pub fn holds_model(&self) -> bool {
        self.screen.holds_model()
    }

    /// The screen at the scanned position.
    pub fn screen(&mut self, log: &Log) -> io::Result<Snapshot> {
        let snapshot = self.screen.model(log, self.position, &self.settings)?.snapshot();
        self.screen.drop_or_advance_model(log, self.position, &self.settings)?;
        Ok(snapshot)
    }

    fn scan(
        &mut self,
        log: &Log,
        end: u64,
        on_mark: &mut dyn FnMut(Mark, Range<u64>),
        mut answers: Option<&mut Vec<u8>>,
    ) -> io::Result<()> {
        if self.position < log.first {
            self.position = token_boundary_near(log, &(log.first..end))?;
            self.repaint_points = RepaintPoints::new();
            self.screen = Screen::new(RepaintPoint::new(self.position, &self.settings));
        }
        let mut reader = Reader::resume(log, self.position..end);
        loop {
            self.feed_plain(reader.take_until_escape()?);
            let Some(token) = reader.next()? else { return Ok(()) };
            match token.kind {
                Kind::Text | Kind::Invalid | Kind::Control(_) => self.feed_plain(token.bytes),
                _ => self.feed_token(log, &token)?,
            }
            if token.kind == Kind::Mark
                && let Some(mark) = Mark::parse(token.bytes)
            {
                on_mark(mark, token.start..token.end());
            }
            if let Some(answers) = &mut answers
                && answers.len() < MAX_ANSWER_BYTES
                && let Some(answer) = self.answer(log, &token)?
            {
                answers.extend_from_slice(answer.as_bytes());
            }
            if token.is_jump() && self.repaint_points.has_nothing_under_way() {
                reader.take_buffered(|bytes| self.pass_over_drawing(bytes));
            }
        }
    }

    /// Gives the length of what it has passed over. No repaint point may be under way.
    fn pass_over_drawing(&mut self, bytes: &[u8]) -> usize {
        let mut rest = bytes;
        while let Some((kind, piece)) = next_drawing(rest) {
            match kind {
                Drawing::Text => self.track_text(piece),
                Drawing::Attributes => self.settings.attributes.add(piece),
                // A jump to the first row may begin a repaint.
                Drawing::Jump if Csi::new(piece).count(0) == 1 => break,
                Drawing::Jump | Drawing::Erase => {}
            }
            rest = &rest[piece.len()..];
        }
        let length = bytes.len() - rest.len();
        self.position += length as u64;
        length
    }

    /// Takes bytes that hold no ESC.
    #[inline]
    fn feed_plain(&mut self, bytes: &[u8]) {
        if !bytes.is_empty() {
            self.repaint_points.feed_plain(bytes, self.position, &self.settings, |point| self.screen.restart_at(point));
            self.track_text(bytes);
            self.position += bytes.len() as u64;
        }
    }

    /// Tracks whether the last line is unfinished, and which character set is in use.
    fn track_text(&mut self, bytes: &[u8]) {
        let is_visible_or_newline = |byte: &&u8| matches!(**byte, b'\n' | b'\t' | 0x20..=0x7e | 0x80..);
        if let Some(&last) = bytes.iter().rfind(is_visible_or_newline) {
            self.unfinished_line = last != b'\n';
        }
        if self.settings.charsets.can_draw_lines()
            && let Some(index) = memchr::memrchr2(SHIFT_OUT, SHIFT_IN, bytes)
        {
            self.settings.charsets.shift(bytes[index]);
        }
    }

    fn feed_token(&mut self, log: &Log, token: &Token) -> io::Result<()> {
        self.repaint_points.feed_token(token, &self.settings, |point| self.screen.restart_at(point));
        let was_alternate = self.settings.alternate;
        self.settings.apply(token);
        self.position = token.end();
        if self.settings.alternate != was_alternate {
            self.switch_screens(token);
        }
        if token.bytes == FULL_RESET {
            self.screen = Screen::new(RepaintPoint::new(self.position, &self.settings));
        } else if changes_tab_stops(token) {
            // Tab stops depend on the cursor, which only the model knows, and they outlast the model.
            self.settings.tab_stops = self.screen.model(log, self.position, &self.settings)?.tab_stops();
        }
        Ok(())
    }

    fn switch_screens(&mut self, token: &Token) {
        if self.settings.alternate {
            self.unfinished_main_line = self.unfinished_line;
            self.unfinished_line = false;
            self.screen.enter_alternate(self.position);
        } else {
            self.unfinished_line = self.unfinished_main_line;
            self.screen.leave_alternate(token, &self.settings);
        }
    }

    #[inline]
    fn answer(&mut self, log: &Log, token: &Token) -> io::Result<Option<String>> {
        if !queries::asks_position(token) {
            return Ok(queries::answer(token, &self.settings));
        }
        let cursor = self.screen.model(log, self.position, &self.settings)?.cursor();
        Ok(Some(queries::answer_position(token, &self.settings, cursor)))
    }
}

fn changes_tab_stops(token: &Token) -> bool {
    matches!(token.bytes, b"\x1bH" | b"\x1b[g" | b"\x1b[0g" | b"\x1b[3g")
}
