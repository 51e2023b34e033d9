//! Turns tokens into clean text: each line in its last form.
//!
//! This is a terminal of unknown height that keeps what scrolls away. Output that redraws nothing passes through
//! unchanged, tabs and trailing spaces included. It departs from a real terminal where that serves a reader:
//!
//! - A bare LF starts a line, as it does in output from a pipe, except on the alternate screen.
//! - CR returns to the start of a wrapped line, unless the program has shown that it knows about the wrap.
//! - Redrawing stops at a mark or a note, and at the top of a bounded window.
//!
//! This file handles text and controls, `sequences` handles escape sequences, and `frame` full-screen output.

mod frame;
mod row;
mod sequences;
mod window;

use std::ops::Range;

use row::{Row, RowEnd, fitting_prefix};
pub(crate) use row::{TAB_COLS, columns};
use sequences::SavedCursor;
use window::Window;
pub(crate) use window::{Piece, Sink, overflows_window};

use shelld_protocol::limits::{DEFAULT_ROWS, TERMINAL_SIDE};

use crate::charsets::Charsets;
use crate::lexer::{BACKSPACE, Csi, FORM_FEED, Kind, VERTICAL_TAB};
use crate::marks::parse_size;
use crate::reader::Token;
use crate::redraws::Redraws;

/// A row wraps at this length whatever its width, since some characters have none.
const MAX_ROW_BYTES: usize = 8 << 10;
/// A wide character has to fit in a row.
const MIN_COLS: u16 = 2;

pub(crate) struct Cleaner {
    window: Window,
    cols: usize,
    /// The cursor's row in the window.
    row: isize,
    col: usize,
    /// The end of the present token, where any row that it creates begins.
    offset: u64,
    since_text: SinceText,
    /// The program moves by rows and not by lines, so CR and LF are taken literally.
    program_knows_wraps: bool,
    /// The offset at which writing began in column 0, unless the cursor has jumped since.
    row_write_start: Option<u64>,
    last_character: Option<char>,
    charsets: Charsets,
    /// The row that absolute positions count from.
    origin: Option<isize>,
    /// The screen's height: from a size mark, or else a guess.
    height: isize,
    /// The rows of the scroll region, counted from the origin.
    region: Option<Range<isize>>,
    saved_cursor: Option<SavedCursor>,
    alternate: bool,
    redraws: Redraws,
}

/// What has happened since text was last written.
#[derive(Default)]
struct SinceText {
    carriage_return: bool,
    row_erased: bool,
    line_feed: bool,
}

impl Cleaner {
    pub fn new(cols: u16, start: u64) -> Self {
        Self {
            window: Window::new(start),
            cols: clamp_cols(cols),
            row: 0,
            col: 0,
            offset: start,
            since_text: SinceText::default(),
            program_knows_wraps: false,
            row_write_start: None,
            last_character: None,
            charsets: Charsets::default(),
            origin: None,
            height: DEFAULT_ROWS as isize,
            region: None,
            saved_cursor: None,
            alternate: false,
            redraws: Redraws::default(),
        }
    }

    /// The length of all output so far. It is exact unless something was redrawn, and never too small.
    pub fn output_bytes(&self) -> usize {
        self.window.output_bytes()
    }

    /// Whether the next text would be added to the end, byte for byte.
    pub fn is_appending(&self) -> bool {
        self.row == self.window.bottom() && self.col == self.current_row().width && !self.charsets.draws_lines()
    }

    /// Whether a new line has just begun below all others, so that plain lines would be added as they are.
    #[inline]
    pub fn takes_plain_lines(&self) -> bool {
        let is_on_new_row = || self.row == self.window.bottom() && self.current_row().start == self.offset;
        // In a frame, a line of a certain length would change how a later CR is taken.
        let is_frame_settled = self.origin.is_none() || self.program_knows_wraps;
        let scrolls_freely = !self.alternate && self.region.is_none() && is_frame_settled;
        self.since_text.line_feed && self.col == 0 && scrolls_freely && !self.charsets.draws_lines() && is_on_new_row()
    }

    /// Passes over plain lines that end at `offset`. The caller must go on to feed it enough to overflow the window.
    pub fn skip_to(&mut self, offset: u64, sink: Sink) {
        while self.window.top < self.row {
            self.window.emit_top_row(sink);
        }
        self.offset = offset;
        self.window.edit(self.row, |row| row.start = offset);
    }

    /// Sends `sink` the lines that could still change, as they stand.
    pub fn emit_pending(&self, sink: Sink) {
        self.window.emit_pending(self.row, sink);
    }

    /// Takes a token, and sends `sink` the lines that cannot change any more.
    pub fn feed(&mut self, token: &Token, sink: Sink) {
        self.offset = token.end();
        match token.kind {
            Kind::Text if self.charsets.draws_lines() => {
                let translated = self.charsets.translate(token.text());
                self.write(&translated, token.start);
            }
            Kind::Text | Kind::Invalid | Kind::Placeholder { .. } => self.write(token.text(), token.start),
            Kind::Control(b'\n' | VERTICAL_TAB | FORM_FEED) if self.alternate => self.line_feed_keeping_column(),
            Kind::Control(b'\n' | VERTICAL_TAB | FORM_FEED) => self.line_feed(),
            Kind::Control(b'\r') => self.carriage_return(),
            Kind::Control(b'\t') => self.tab(),
            Kind::Control(BACKSPACE) => self.backspace(),
            Kind::Control(control) => self.charsets.shift(control),
            Kind::Csi => self.apply_csi(Csi::new(token.bytes), sink),
            Kind::Escape => self.apply_escape(&token.bytes[1..], sink),
            Kind::Mark | Kind::NoteStart => self.apply_mark(token.bytes, sink),
            Kind::Opaque | Kind::Broken => {}
        }
        while self.window.is_over_limit() {
            self.window.emit_top_row(sink);
        }
        self.row = self.row.max(self.window.top);
    }

    fn apply_mark(&mut self, mark: &[u8], sink: Sink) {
        if let Some((cols, rows)) = parse_size(mark) {
            self.cols = clamp_cols(cols);
            self.height = rows.clamp(1, TERMINAL_SIDE) as isize;
        } else {
            self.charsets = Charsets::default();
            self.finish_lines(sink);
        }
    }

    fn current_row(&self) -> &Row {
        self.window.get(self.row)
    }

    /// Whether the cursor's row continues a line that wrapped.
    fn is_on_continuation_row(&self) -> bool {
        self.row > self.window.top && self.window.get(self.row - 1).end == RowEnd::Wrapped
    }

    /// The last row of the cursor's line.
    fn last_row_of_line(&self) -> isize {
        let bottom = self.window.bottom();
        (self.row..bottom).find(|&row| self.window.get(row).end != RowEnd::Wrapped).unwrap_or(bottom)
    }

    /// Writes `text`, which starts at `offset` in the log.
    fn write(&mut self, mut text: &str, mut offset: u64) {
        if self.since_text.carriage_return && !self.program_knows_wraps && self.is_on_continuation_row() {
            self.return_to_line_start();
        }
        self.since_text = SinceText::default();
        self.last_character = text.chars().next_back();
        while !text.is_empty() {
            // Translated or repeated text is longer than its token, but must not get an offset beyond it.
            let start = offset.min(self.offset);
            let prefix = fitting_prefix(text, self.cols.saturating_sub(self.col));
            if prefix.length == 0 || self.current_row().text.len() >= MAX_ROW_BYTES {
                self.wrap(start);
                continue;
            }
            if self.col == 0 {
                self.row_write_start = Some(start);
            }
            let (fitting, rest) = text.split_at(prefix.length);
            self.window.edit(self.row, |row| row.write(self.col, fitting, prefix.width));
            self.col += prefix.width;
            self.record_full_redraw();
            text = rest;
            offset += prefix.length as u64;
        }
    }

    fn wrap(&mut self, offset: u64) {
        self.window.edit(self.row, |row| row.end = RowEnd::Wrapped);
        self.step_down(offset);
        self.col = 0;
    }

    /// If what was written from column 0 has replaced the whole row, records where that writing began.
    fn record_full_redraw(&mut self) {
        let Some(start) = self.row_write_start else { return };
        let row = self.current_row();
        if row.was_edited && self.col >= row.width {
            self.window.edit(self.row, |row| row.redrawn_from = Some(start));
        }
    }

    /// Takes a CR back over the wraps of a line, which is what a progress bar that is too wide for the terminal means.
    fn return_to_line_start(&mut self) {
        while self.is_on_continuation_row() {
            self.row -= 1;
        }
        if self.since_text.row_erased {
            self.erase_from(0);
        }
    }

    /// Erases from `col` to the end of the row, or of the line if the program does not know that it wrapped.
    fn erase_from(&mut self, col: usize) {
        let last = if self.program_knows_wraps { self.row } else { self.last_row_of_line() };
        let end = self.window.get(last).end;
        self.window.remove(self.row + 1..last + 1);
        self.window.edit(self.row, |row| {
            row.truncate(col);
            row.end = if end == RowEnd::Wrapped { RowEnd::Open } else { end };
        });
        if col == 0 {
            self.since_text.row_erased = true;
        }
        self.record_full_redraw();
    }

    fn carriage_return(&mut self) {
        // Line editors force a wrap with a space and a CR.
        if self.is_on_continuation_row() && self.current_row().text == " " {
            self.program_knows_wraps = true;
        }
        self.col = 0;
        self.since_text.carriage_return = true;
        self.row_write_start = None;
    }

    fn line_feed(&mut self) {
        if !self.program_knows_wraps {
            self.row = self.last_row_of_line();
        }
        // A line editor passes over its wrapped line with LF; a program that draws a short row ends the line there.
        let row = self.current_row();
        let just_drew_short_row = !self.since_text.line_feed && row.width < self.cols - 1;
        if row.end != RowEnd::Wrapped || just_drew_short_row {
            self.window.edit(self.row, |row| row.end = RowEnd::Newline);
        }
        // A new line at the bottom, outside a frame, ends the block that the program was redrawing.
        if self.row >= self.window.bottom() && self.origin.is_none() {
            self.program_knows_wraps = false;
        }
        self.step_down(self.offset);
        self.col = 0;
        self.since_text = SinceText { line_feed: true, ..SinceText::default() };
        self.row_write_start = None;
    }

    fn line_feed_keeping_column(&mut self) {
        let col = self.col;
        self.line_feed();
        self.col = col;
    }

    fn tab(&mut self) {
        if self.current_row().text.len() >= MAX_ROW_BYTES {
            self.wrap(self.offset - 1);
        }
        let width = TAB_COLS - self.col % TAB_COLS;
        if self.col >= self.current_row().width {
            self.window.edit(self.row, |row| {
                row.write(self.col, "\t", width);
                row.has_tabs = true;
            });
            self.since_text.line_feed = false;
        }
        self.col += width;
        self.since_text.carriage_return = false;
    }

    fn backspace(&mut self) {
        let may_cross_wrap = !self.since_text.carriage_return && !self.program_knows_wraps;
        if self.col == 0 && may_cross_wrap && self.is_on_continuation_row() {
            self.row -= 1;
            self.col = self.current_row().width;
        }
        self.col = self.col.saturating_sub(1);
    }

    /// Makes everything final but an unfinished last line, and puts the cursor there.
    fn finish_lines(&mut self, sink: Sink) {
        self.origin = None;
        self.region = None;
        self.saved_cursor = None;
        let last = self.window.last_used_row(self.row);
        self.window.remove_from(last + 1);
        let last_row = self.window.get(last);
        let is_last_line_finished = self.since_text.line_feed || last_row.end == RowEnd::Newline;
        if !last_row.text.is_empty() && is_last_line_finished {
            self.row = last;
            self.line_feed();
        } else {
            self.window.edit(last, |row| row.end = RowEnd::Open);
            if self.row != last {
                self.row = last;
                self.col = self.current_row().width;
            }
        }
        while self.window.top < self.row {
            self.window.emit_top_row(sink);
        }
        self.program_knows_wraps = false;
    }
}

fn clamp_cols(cols: u16) -> usize {
    cols.clamp(MIN_COLS, TERMINAL_SIDE).into()
}
