//! Follows a live log: reports marks, tracks modes and answers queries.
//!
//! Text between escape sequences is skipped with `memchr`, not lexed. An unfinished token stays in the log until its
//! rest arrives, so a follower holds no buffer between calls.

use std::io;
use std::ops::Range;

use crate::lexer::Kind;
use crate::reader::{Reader, Token, boundary_near};
use crate::screen::{Landmarks, Point, Screen};
use crate::settings::{APPLICATION_CURSOR, BRACKETED_PASTE, Settings};
use crate::{Bookmark, Log, Mark, Modes, Snapshot, queries};

/// Queries beyond this much of answers in one call go unanswered.
const ANSWER_BYTES: usize = 4 << 10;

/// What is known about one session's terminal.
pub struct Follower {
    position: u64,
    settings: Settings,
    unfinished_line: bool,
    /// What `unfinished_line` was on the main screen, while the alternate one is up.
    unfinished_main_line: bool,
    landmarks: Landmarks,
    screen: Screen,
}

impl Follower {
    /// Follows a terminal that is blank, and has this size, at `start`.
    pub fn new(cols: u16, rows: u16, start: u64) -> Self {
        Self::at(Point::new(start, &Settings::new(cols, rows)))
    }

    pub fn resume(bookmark: &Bookmark) -> Self {
        Self::at(bookmark.point())
    }

    fn at(point: Point) -> Self {
        let (position, settings, landmarks) =
            (point.offset, point.settings.clone(), Landmarks::at_column(point.column));
        let screen = Screen::new(point);
        Self { position, settings, unfinished_line: false, unfinished_main_line: false, landmarks, screen }
    }

    /// The latest point to [`Self::resume`] from, if there is one beyond `offset`.
    pub fn bookmark_beyond(&self, offset: u64) -> Option<Bookmark> {
        Some(self.screen.origin()).filter(|origin| origin.offset > offset).and_then(Bookmark::at)
    }

    /// Scans on to `end`, and gives what the terminal answers to the queries on the way.
    pub fn advance(&mut self, log: &Log, end: u64, on_mark: &mut dyn FnMut(Mark, Range<u64>)) -> io::Result<Vec<u8>> {
        let mut answers = Vec::new();
        self.scan(log, end, on_mark, Some(&mut answers))?;
        self.screen.settle(log, self.position, &self.settings)?;
        Ok(answers)
    }

    /// Scans output whose queries are long past.
    pub fn replay(&mut self, log: &Log, end: u64, on_mark: &mut dyn FnMut(Mark, Range<u64>)) -> io::Result<()> {
        self.scan(log, end, on_mark, None)
    }

    pub fn modes(&self) -> Modes {
        Modes {
            alternate: self.settings.alternate,
            application_cursor: self.settings.is_on(APPLICATION_CURSOR),
            bracketed_paste: self.settings.is_on(BRACKETED_PASTE),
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
        self.screen.settle(log, self.position, &self.settings)?;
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
            self.position = boundary_near(log, &(log.first..end))?;
            self.landmarks = Landmarks::new();
            self.screen = Screen::new(Point::new(self.position, &self.settings));
        }
        let mut reader = Reader::resume(log, self.position..end);
        loop {
            self.take_plain(reader.plain()?);
            let Some(token) = reader.next()? else { return Ok(()) };
            match token.kind {
                Kind::Text | Kind::Invalid | Kind::Control(_) => self.take_plain(token.bytes),
                _ => self.take_token(log, &token)?,
            }
            if token.kind == Kind::Mark
                && let Some(mark) = Mark::parse(token.bytes)
            {
                on_mark(mark, token.start..token.end());
            }
            if let Some(answers) = answers.as_mut().filter(|answers| answers.len() < ANSWER_BYTES) {
                answers.extend_from_slice(self.answer(log, &token)?.unwrap_or_default().as_bytes());
            }
        }
    }

    #[inline]
    fn take_plain(&mut self, bytes: &[u8]) {
        if !bytes.is_empty() {
            self.landmarks.plain(bytes, self.position, &self.settings, |point| self.screen.restart_at(point));
            self.note_text(bytes);
            self.position += bytes.len() as u64;
        }
    }

    fn note_text(&mut self, bytes: &[u8]) {
        if let Some(&last) = bytes.iter().rfind(|&&byte| matches!(byte, b'\n' | b'\t' | 0x20..=0x7e | 0x80..)) {
            self.unfinished_line = last != b'\n';
        }
        if self.settings.charsets.can_draw_lines()
            && let Some(at) = memchr::memrchr2(0x0e, 0x0f, bytes)
        {
            self.settings.charsets.shift(bytes[at]);
        }
    }

    fn take_token(&mut self, log: &Log, token: &Token) -> io::Result<()> {
        self.landmarks.token(token, &self.settings, |point| self.screen.restart_at(point));
        let was_alternate = self.settings.alternate;
        self.settings.apply(token);
        self.position = token.end();
        if self.settings.alternate != was_alternate {
            self.switch_screens(token);
        }
        if token.bytes == b"\x1bc" {
            self.screen = Screen::new(Point::new(self.position, &self.settings));
        } else if matches!(token.bytes, b"\x1bH" | b"\x1b[g" | b"\x1b[0g" | b"\x1b[3g") {
            // Tab stops depend on the cursor, which only the model knows, and they outlast the model.
            self.settings.tab_stops = self.screen.model(log, self.position, &self.settings)?.tab_stops();
        }
        Ok(())
    }

    fn switch_screens(&mut self, token: &Token) {
        if self.settings.alternate {
            self.unfinished_main_line = std::mem::take(&mut self.unfinished_line);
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
        Ok(Some(queries::position(token, &self.settings, cursor)))
    }
}
