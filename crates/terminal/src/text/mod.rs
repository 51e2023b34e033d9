//! Clean text: tokens in, lines in their last form out.
//!
//! This is a terminal of unknown height that keeps what scrolls away. Output that redraws nothing passes through
//! unchanged, tabs and trailing spaces included. It departs from a real terminal where that serves a reader:
//!
//! - A bare LF starts a line, as it does in output from a pipe, except on the alternate screen.
//! - CR returns to the start of a wrapped line, unless the program has shown that it knows about the wrap.
//! - Redrawing stops at a mark or a note, and at the top of a bounded window.
//!
//! `frame` has the rules for full-screen output.

mod frame;
mod moves;
mod row;
mod window;

pub(crate) use row::columns;
use row::{End, Row, TAB_COLS, fit};
use window::Window;
pub(crate) use window::{Piece, Sink};

use shelld_protocol::limits::{DEFAULT_ROWS, TERMINAL_SIDE};

use crate::lexer::{Csi, Kind};
use crate::marks::parse_size;
use crate::reader::Token;
use crate::settings::Charsets;

/// A row wraps at this length whatever its width, since some characters have none.
const ROW_BYTES: usize = 8 << 10;
/// A wide character has to fit in a row.
const MIN_COLS: u16 = 2;

pub(crate) struct Cleaner {
    window: Window,
    cols: usize,
    row: isize,
    col: usize,
    /// The end of the present token, where any row that it creates begins.
    offset: u64,
    /// What happened since the last text.
    returned: bool,
    erased: bool,
    fed_line: bool,
    /// The program moves by rows and not by lines, so CR and LF are taken literally.
    knows_wraps: bool,
    /// Where the text began that has been written from column 0 without a jump.
    stroke: Option<u64>,
    last_character: Option<char>,
    charsets: Charsets,
    /// The row that absolute positions count from.
    origin: Option<isize>,
    /// The screen's height: from a size mark, or else a guess.
    height: isize,
    /// The scroll region's first and last row, from 0.
    region: Option<(isize, isize)>,
    saved: Option<moves::Saved>,
    alternate: bool,
}

impl Cleaner {
    pub fn new(cols: u16, start: u64) -> Self {
        Self {
            window: Window::new(start),
            cols: usable(cols),
            row: 0,
            col: 0,
            offset: start,
            returned: false,
            erased: false,
            fed_line: false,
            knows_wraps: false,
            stroke: None,
            last_character: None,
            charsets: Charsets::default(),
            origin: None,
            height: DEFAULT_ROWS as isize,
            region: None,
            saved: None,
            alternate: false,
        }
    }

    /// The length of all output so far. It is exact unless something was redrawn, and never too small.
    pub fn size(&self) -> usize {
        self.window.size()
    }

    /// Whether text would now be added to the end, byte for byte.
    pub fn is_appending(&self) -> bool {
        self.row == self.window.bottom() && self.col == self.current().width && !self.charsets.draws_lines()
    }

    /// Gives the lines that could still change, as they stand.
    pub fn show(&self, sink: Sink) {
        self.window.show(self.row, sink);
    }

    /// Takes a token, and gives the lines that can no longer change.
    pub fn feed(&mut self, token: &Token, sink: Sink) {
        self.offset = token.end();
        match token.kind {
            Kind::Text if self.charsets.draws_lines() => self.write(&self.charsets.map(token.text()), token.start),
            Kind::Text | Kind::Invalid => self.write(token.text(), token.start),
            Kind::Control(b'\n' | 0x0b | 0x0c) if self.alternate => self.index(),
            Kind::Control(b'\n' | 0x0b | 0x0c) => self.line_feed(),
            Kind::Control(b'\r') => self.carriage_return(),
            Kind::Control(b'\t') => self.tab(),
            Kind::Control(0x08) => self.backspace(),
            Kind::Control(control) => self.charsets.shift(control),
            Kind::Csi => self.control_sequence(Csi::new(token.bytes), sink),
            Kind::Escape => self.escape(&token.bytes[1..], sink),
            Kind::Mark | Kind::NoteStart => match parse_size(token.bytes) {
                Some((cols, rows)) => (self.cols, self.height) = (usable(cols), rows.clamp(1, TERMINAL_SIDE) as isize),
                None => {
                    self.charsets = Charsets::default();
                    self.seal(sink);
                }
            },
            Kind::Opaque | Kind::Broken => {}
        }
        while self.window.is_overfull() {
            self.window.release(sink);
        }
        self.row = self.row.max(self.window.top);
    }

    fn current(&self) -> &Row {
        self.window.get(self.row)
    }

    fn continues_line(&self, row: isize) -> bool {
        row > self.window.top && self.window.get(row - 1).end == End::Wrapped
    }

    /// The last row of the cursor's line.
    fn line_end(&self) -> isize {
        let bottom = self.window.bottom();
        (self.row..bottom).find(|&row| self.window.get(row).end != End::Wrapped).unwrap_or(bottom)
    }

    fn write(&mut self, mut text: &str, mut offset: u64) {
        if self.returned && !self.knows_wraps && self.continues_line(self.row) {
            self.rewind_line();
        }
        (self.returned, self.erased, self.fed_line) = (false, false, false);
        self.last_character = text.chars().next_back();
        while !text.is_empty() {
            let (length, width) = fit(text, self.cols.saturating_sub(self.col));
            if length == 0 || self.current().text.len() >= ROW_BYTES {
                self.wrap(offset.min(self.offset));
                continue;
            }
            if self.col == 0 {
                self.stroke = Some(offset.min(self.offset));
            }
            let col = self.col;
            self.window.edit(self.row, |row| row.write(col, &text[..length], width));
            self.col += width;
            self.note_redraw();
            text = &text[length..];
            offset += length as u64;
        }
    }

    fn wrap(&mut self, offset: u64) {
        self.window.edit(self.row, |row| row.end = End::Wrapped);
        self.step_down(offset);
        self.col = 0;
    }

    /// Records when the present stroke has replaced the whole row.
    fn note_redraw(&mut self) {
        if let Some(stroke) = self.stroke.filter(|_| self.current().edited && self.col >= self.current().width) {
            self.window.edit(self.row, |row| row.redrawn = Some(stroke));
        }
    }

    /// Takes a CR back over the wraps of a line, as a progress bar that is too wide for the terminal means it.
    fn rewind_line(&mut self) {
        while self.continues_line(self.row) {
            self.row -= 1;
        }
        if self.erased {
            self.erase_rest(0);
        }
    }

    /// Erases from `col` to the end of the row, or of the line if the program does not know that it wrapped.
    fn erase_rest(&mut self, col: usize) {
        let last = if self.knows_wraps { self.row } else { self.line_end() };
        let end = self.window.get(last).end;
        self.window.remove(self.row + 1..last + 1);
        self.window.edit(self.row, |row| {
            row.truncate(col);
            row.end = if end == End::Wrapped { End::Open } else { end };
        });
        self.erased |= col == 0;
        self.note_redraw();
    }

    fn carriage_return(&mut self) {
        // Line editors force a wrap with a space and a CR.
        self.knows_wraps |= self.continues_line(self.row) && self.current().text == " ";
        (self.col, self.returned, self.stroke) = (0, true, None);
    }

    fn line_feed(&mut self) {
        if !self.knows_wraps {
            self.row = self.line_end();
        }
        // A line editor passes over its wrapped line with LF; a program that draws a row ends the line there.
        if self.current().end != End::Wrapped || (!self.fed_line && self.current().width < self.cols - 1) {
            self.window.edit(self.row, |row| row.end = End::Newline);
        }
        self.knows_wraps &= self.row < self.window.bottom() || self.origin.is_some();
        self.step_down(self.offset);
        (self.col, self.returned, self.erased, self.fed_line, self.stroke) = (0, false, false, true, None);
    }

    /// Moves down and keeps the column.
    fn index(&mut self) {
        let col = self.col;
        self.line_feed();
        self.col = col;
    }

    fn tab(&mut self) {
        if self.current().text.len() >= ROW_BYTES {
            self.wrap(self.offset - 1);
        }
        let (col, width) = (self.col, TAB_COLS - self.col % TAB_COLS);
        if col >= self.current().width {
            self.window.edit(self.row, |row| {
                row.write(col, "\t", width);
                row.has_tabs = true;
            });
            self.fed_line = false;
        }
        self.col += width;
        self.returned = false;
    }

    fn backspace(&mut self) {
        if self.col == 0 && !self.returned && !self.knows_wraps && self.continues_line(self.row) {
            self.row -= 1;
            self.col = self.current().width;
        }
        self.col = self.col.saturating_sub(1);
    }

    /// Makes everything final but an unfinished last line, and puts the cursor there.
    fn seal(&mut self, sink: Sink) {
        (self.origin, self.region, self.saved) = (None, None, None);
        let last = self.window.last_used(self.row);
        self.window.remove(last + 1..self.window.bottom() + 1);
        let row = self.window.get(last);
        if !row.text.is_empty() && (self.fed_line || row.end == End::Newline) {
            self.row = last;
            self.line_feed();
        } else {
            self.window.edit(last, |row| row.end = End::Open);
            if self.row != last {
                (self.row, self.col) = (last, self.window.get(last).width);
            }
        }
        while self.window.top < self.row {
            self.window.release(sink);
        }
        self.knows_wraps = false;
    }
}

fn usable(cols: u16) -> usize {
    cols.clamp(MIN_COLS, TERMINAL_SIDE).into()
}
