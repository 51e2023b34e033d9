//! Finds frames that paint over every row, from the top down, as `top` and many animations do without a clear.
//!
//! Whatever could leave an old cell standing, move one, or put the cursor in doubt makes a frame count for nothing.

use super::Point;
use crate::lexer::{Csi, Kind, is_all_printable_ascii, is_charset_or_keypad};
use crate::reader::Token;
use crate::settings::{SAVE_CURSOR, Settings, affects_cursor};
use crate::text::columns;

#[derive(Default)]
pub(super) struct Repaints {
    frame: Option<Frame>,
    /// A model that began at a frame could not restore it.
    cursor_is_saved: bool,
}

struct Frame {
    start: Point,
    /// How many rows at the top are wholly new.
    painted: u16,
    /// The cursor. All of its row to the left of it is new.
    row: u16,
    column: usize,
}

impl Repaints {
    /// Takes bytes without an ESC. `found` gets the start of a frame that they complete.
    #[inline]
    pub fn plain(&mut self, bytes: &[u8], found: impl FnOnce(Point)) {
        self.follow(found, |frame| frame.print(bytes));
    }

    /// Takes any other token, with the settings from before it.
    #[inline]
    pub fn token(&mut self, token: &Token, settings: &Settings, found: impl FnOnce(Point)) {
        match token.bytes {
            b"\x1b[H" | b"\x1b[1H" | b"\x1b[;H" | b"\x1b[1;1H" | b"\x1b[0;0H" | b"\x1b[1;1f" => {
                let is_known = !self.cursor_is_saved && !settings.pen.is_partial;
                let counts = is_known && settings.region.is_none() && !settings.insert;
                let start = counts.then(|| Point::new(token.start, settings));
                self.frame = start.map(|start| Frame { start, painted: 0, row: 0, column: 0 });
                return;
            }
            b"\x1b7" | b"\x1b[s" => self.cursor_is_saved = true,
            [_, b'[', b'?', .., b'h'] if token.kind == Kind::Csi => {
                self.cursor_is_saved |= Csi::new(token.bytes).numbers().any(|mode| mode == SAVE_CURSOR);
            }
            _ => {}
        }
        self.follow(found, |frame| match (token.kind, token.bytes) {
            (Kind::Csi, _) => frame.control_sequence(Csi::new(token.bytes)),
            (Kind::Opaque, _) => Some(()),
            (Kind::Escape, escape) if is_charset_or_keypad(escape) => Some(()),
            _ => None,
        });
    }

    /// `step` gives `None` to spoil the frame.
    #[inline]
    fn follow(&mut self, found: impl FnOnce(Point), step: impl FnOnce(&mut Frame) -> Option<()>) {
        let Some(frame) = &mut self.frame else { return };
        let is_spoilt = step(frame).is_none();
        let is_whole = frame.painted == frame.start.settings.rows;
        if is_whole {
            found(frame.start.clone());
        }
        if is_whole || is_spoilt {
            self.frame = None;
        }
    }
}

impl Frame {
    fn print(&mut self, mut bytes: &[u8]) -> Option<()> {
        while let Some(at) = memchr::memchr2(b'\r', b'\n', bytes) {
            self.write(&bytes[..at])?;
            match bytes[at] {
                b'\r' => self.column = 0,
                _ if self.column == 0 && self.row + 1 < self.start.settings.rows => self.row += 1,
                _ => return None,
            }
            bytes = &bytes[at + 1..];
        }
        self.write(bytes)
    }

    fn write(&mut self, text: &[u8]) -> Option<()> {
        let cols = usize::from(self.start.settings.cols);
        self.column = Some(self.column + width(text)?).filter(|&column| column <= cols)?;
        if self.column == cols {
            self.finish_row();
        }
        Some(())
    }

    fn control_sequence(&mut self, csi: Csi) -> Option<()> {
        match (csi.prefix, csi.intermediate, csi.action) {
            (0, 0, b'm') => {}
            (0, 0, b'K') if matches!(csi.number(0), 0 | 2) => self.finish_row(),
            (0, 0, b'J') if csi.number(0) == 0 && self.row <= self.painted => self.painted = self.start.settings.rows,
            (0, 0, b'H' | b'f') if csi.count(1) == 1 => {
                (self.row, self.column) = (csi.count(0).min(self.start.settings.rows) - 1, 0);
            }
            (b'?', 0, b'h' | b'l') if csi.alternate().is_none() && !csi.numbers().any(affects_cursor) => {}
            _ => return None,
        }
        Some(())
    }

    fn finish_row(&mut self) {
        self.painted += u16::from(self.row == self.painted);
    }
}

/// The columns of text that has no controls, and nothing that joins an earlier cell.
fn width(text: &[u8]) -> Option<usize> {
    if is_all_printable_ascii(text) {
        return Some(text.len());
    }
    let is_shift = |character: &char| matches!(character, '\x0e' | '\x0f');
    let visible = str::from_utf8(text).ok()?.chars().filter(|character| !is_shift(character));
    visible.map(|character| Some(columns(character)).filter(|&columns| columns > 0)).sum()
}
