//! Finds frames that paint over every row, from the top down, as `top` and many animations do without a clear.
//!
//! A frame is abandoned at anything that could leave an old cell standing, move one, or put the cursor in doubt.

use super::RepaintPoint;
use crate::lexer::{Csi, Kind, SHIFT_IN, SHIFT_OUT, is_all_printable_ascii, is_charset_or_keypad};
use crate::reader::Token;
use crate::settings::{SAVE_CURSOR, Settings, affects_cursor};
use crate::text::columns;

#[derive(Default)]
pub(super) struct FullFrames {
    frame: Option<Frame>,
    /// No frame counts while this is set, since a model that began at one could not restore that cursor.
    cursor_is_saved: bool,
}

struct Frame {
    start: RepaintPoint,
    /// How many rows at the top are wholly new.
    painted_rows: u16,
    /// The cursor. All of its row to the left of it is new.
    row: u16,
    column: usize,
}

/// The frame cannot be trusted to replace the whole screen.
struct Abandoned;

impl FullFrames {
    pub fn is_in_frame(&self) -> bool {
        self.frame.is_some()
    }

    /// Takes bytes without an ESC. `found` gets the start of a frame that they complete.
    #[inline]
    pub fn feed_plain(&mut self, bytes: &[u8], found: impl FnOnce(RepaintPoint)) {
        self.update_frame(|frame| frame.print(bytes), found);
    }

    /// Takes any other token, with the settings from before it.
    #[inline]
    pub fn feed_token(&mut self, token: &Token, settings: &Settings, found: impl FnOnce(RepaintPoint)) {
        match token.bytes {
            b"\x1b[H" | b"\x1b[1H" | b"\x1b[;H" | b"\x1b[1;1H" | b"\x1b[0;0H" | b"\x1b[1;1f" => {
                self.start_frame(token.start, settings);
                return;
            }
            b"\x1b7" | b"\x1b[s" => self.cursor_is_saved = true,
            [_, b'[', b'?', .., b'h'] if token.kind == Kind::Csi => {
                self.cursor_is_saved |= Csi::new(token.bytes).numbers().any(|mode| mode == SAVE_CURSOR);
            }
            _ => {}
        }
        self.update_frame(|frame| frame.apply(token), found);
    }

    #[inline]
    fn start_frame(&mut self, offset: u64, settings: &Settings) {
        let is_state_known = !self.cursor_is_saved && !settings.attributes.is_partial;
        if is_state_known && settings.region.is_none() && !settings.insert {
            self.frame = Some(Frame { start: RepaintPoint::new(offset, settings), painted_rows: 0, row: 0, column: 0 });
        } else {
            self.frame = None;
        }
    }

    #[inline]
    fn update_frame(
        &mut self,
        update: impl FnOnce(&mut Frame) -> Result<(), Abandoned>,
        found: impl FnOnce(RepaintPoint),
    ) {
        let Some(frame) = &mut self.frame else { return };
        let is_abandoned = update(frame).is_err();
        let is_complete = frame.painted_rows == frame.screen_rows();
        if is_complete {
            found(frame.start.clone());
        }
        if is_complete || is_abandoned {
            self.frame = None;
        }
    }
}

impl Frame {
    fn screen_rows(&self) -> u16 {
        self.start.settings.rows
    }

    fn print(&mut self, mut bytes: &[u8]) -> Result<(), Abandoned> {
        while let Some(line_end) = memchr::memchr2(b'\r', b'\n', bytes) {
            self.print_in_row(&bytes[..line_end])?;
            if bytes[line_end] == b'\r' {
                self.column = 0;
            } else if self.column == 0 && self.row + 1 < self.screen_rows() {
                self.row += 1;
            } else {
                return Err(Abandoned);
            }
            bytes = &bytes[line_end + 1..];
        }
        self.print_in_row(bytes)
    }

    fn print_in_row(&mut self, text: &[u8]) -> Result<(), Abandoned> {
        let cols = usize::from(self.start.settings.cols);
        self.column += width(text).ok_or(Abandoned)?;
        if self.column > cols {
            return Err(Abandoned);
        }
        if self.column == cols {
            self.finish_row();
        }
        Ok(())
    }

    #[inline]
    fn apply(&mut self, token: &Token) -> Result<(), Abandoned> {
        match token.kind {
            Kind::Csi => self.apply_csi(Csi::new(token.bytes)),
            Kind::Opaque => Ok(()),
            Kind::Escape if is_charset_or_keypad(token.bytes) => Ok(()),
            _ => Err(Abandoned),
        }
    }

    fn apply_csi(&mut self, csi: Csi) -> Result<(), Abandoned> {
        match (csi.prefix, csi.intermediate, csi.action) {
            (0, 0, b'm') => {}
            // These erase the rest of the row, and the rest of the screen.
            (0, 0, b'K') if matches!(csi.number(0), 0 | 2) => self.finish_row(),
            (0, 0, b'J') if csi.number(0) == 0 && self.row <= self.painted_rows => {
                self.painted_rows = self.screen_rows();
            }
            // This moves to the start of a row, and leaves none above it unpainted.
            (0, 0, b'H' | b'f') if csi.count(1) == 1 && csi.count(0) <= self.painted_rows + 1 => {
                self.row = csi.count(0).min(self.screen_rows()) - 1;
                self.column = 0;
            }
            (b'?', 0, b'h' | b'l') if !csi.switches_screens() && !csi.numbers().any(affects_cursor) => {}
            _ => return Err(Abandoned),
        }
        Ok(())
    }

    /// A finished row counts only if all rows above it are finished too.
    fn finish_row(&mut self) {
        if self.row == self.painted_rows {
            self.painted_rows += 1;
        }
    }
}

/// The columns that `text` takes. `None` if it holds a control, or a character that joins an earlier cell.
fn width(text: &[u8]) -> Option<usize> {
    if is_all_printable_ascii(text) {
        return Some(text.len());
    }
    let mut width = 0;
    for character in str::from_utf8(text).ok()?.chars() {
        if character == char::from(SHIFT_OUT) || character == char::from(SHIFT_IN) {
            continue;
        }
        match columns(character) {
            0 => return None,
            cells => width += cells,
        }
    }
    Some(width)
}
