//! What escape sequences do to clean text.
//!
//! A status bar that is drawn between saving and restoring the cursor is left to the screen.

use super::window::{Sink, WINDOW_ROWS};
use super::{Cleaner, ROW_BYTES};
use crate::lexer::Csi;
use crate::settings::Charsets;

#[derive(Clone, Copy)]
pub(super) struct Saved {
    row: isize,
    col: usize,
    had_origin: bool,
}

impl Cleaner {
    pub(super) fn control_sequence(&mut self, csi: Csi, sink: Sink) {
        if let Some(alternate) =
            csi.alternate().filter(|&alternate| alternate || self.alternate || self.origin.is_some())
        {
            self.alternate = alternate;
            return self.start_afresh(sink);
        }
        let Some(action) = csi.plain().filter(|&action| action != b'm') else { return };
        let count = usize::from(csi.count(0)).min(WINDOW_ROWS);
        let (col, rows) = (self.col, count as isize);
        match action {
            b'A' => self.move_to(self.row - rows, col),
            b'B' | b'e' => self.move_to(self.row + rows, col),
            b'E' => self.move_to(self.row + rows, 0),
            b'F' => self.move_to(self.row - rows, 0),
            b'G' | b'`' if count == 1 => self.carriage_return(),
            b'D' if count >= self.cols => self.carriage_return(),
            b'G' | b'`' => self.move_in_row(count - 1),
            b'C' | b'a' => self.move_in_row(col + count),
            b'D' => self.move_in_row(col.saturating_sub(count)),
            b'H' | b'f' => self.position(rows - 1, usize::from(csi.count(1)) - 1),
            b'd' => self.position(rows - 1, col),
            b'J' => self.erase_display(csi.number(0), sink),
            b'K' => self.erase_line(csi.number(0)),
            b'X' => self.window.edit(self.row, |row| row.blank(col, count)),
            b'P' => self.window.edit(self.row, |row| row.splice(col, count, "", 0)),
            b'@' => self.insert_blanks(count.min(self.cols)),
            b'b' => self.repeat(count.min(self.cols)),
            b'r' => self.set_region(rows, csi.number(1) as isize),
            b'L' => self.scroll(Some(self.row), -rows),
            b'M' => self.scroll(Some(self.row), rows),
            b'T' => self.scroll(None, -rows),
            b'S' => self.scroll(None, rows),
            b's' => self.save(),
            b'u' => self.restore(),
            _ => {}
        }
    }

    pub(super) fn escape(&mut self, sequence: &[u8], sink: Sink) {
        match sequence {
            b"7" => self.save(),
            b"8" => self.restore(),
            b"D" => self.index(),
            b"E" => self.line_feed(),
            b"M" => self.step_up(),
            b"c" => {
                (self.alternate, self.charsets) = (false, Charsets::default());
                self.start_afresh(sink);
            }
            _ => self.charsets.designate(sequence),
        }
    }

    pub(super) fn move_to(&mut self, row: isize, col: usize) {
        // Moving down is as cheap as moving up only if the rows that it adds are bounded too.
        self.row = self.window.reach(row.min(self.window.top + WINDOW_ROWS as isize), self.offset);
        self.knows_wraps = true;
        self.move_in_row(col);
    }

    fn move_in_row(&mut self, col: usize) {
        (self.col, self.returned, self.stroke) = (col.min(self.cols - 1), false, None);
    }

    fn erase_line(&mut self, mode: u16) {
        let col = self.col;
        match mode {
            0 => self.erase_rest(col),
            1 => self.window.edit(self.row, |row| row.blank(0, col + 1)),
            2 => self.erase_rest(0),
            _ => {}
        }
    }

    fn insert_blanks(&mut self, count: usize) {
        let (col, cols) = (self.col, self.cols);
        self.window.edit(self.row, |row| {
            row.splice(col, 0, &" ".repeat(count), count);
            row.truncate(cols);
        });
    }

    fn repeat(&mut self, count: usize) {
        if let Some(character) = self.last_character.filter(|_| self.current().text.len() < ROW_BYTES) {
            self.write(&character.to_string().repeat(count), self.offset);
        }
    }

    fn save(&mut self) {
        self.saved = Some(Saved { row: self.row, col: self.col, had_origin: self.origin.is_some() });
    }

    fn restore(&mut self) {
        let Some(saved) = self.saved.filter(|saved| saved.row >= self.window.top) else { return };
        if let Some(origin) = self.origin.filter(|&origin| !saved.had_origin && origin >= saved.row) {
            self.window.remove(origin.max(saved.row + 1).min(self.window.bottom() + 1)..self.window.bottom() + 1);
            if origin == saved.row && origin <= self.window.bottom() {
                self.window.edit(origin, |row| row.truncate(0));
            }
            self.origin = None;
        }
        if (saved.row, saved.col) != (self.row, self.col) {
            self.move_to(saved.row, saved.col);
        }
    }
}
