//! What full-screen output leaves in clean text.
//!
//! Absolute positions count from an origin, which is placed below all earlier lines when the first one is used. So a
//! full-screen program leaves its last frame, below the lines that it fed off the top, and overwrites nothing else.
//! Rows that it only passes over are not shown. Clearing the main screen keeps the text and starts a new origin.
//!
//! A range need not hold the screen's size or the start of the frame, so this is an approximation. The screen is exact.

use std::ops::Range;

use super::Cleaner;
use super::row::End;
use super::window::{Sink, WINDOW_ROWS};

/// Output that has run this far below the origin has scrolled, and is not a frame to draw over.
const FRAME_ROWS: isize = 200;

impl Cleaner {
    /// The origin, unless it has left the window.
    fn live_origin(&self) -> Option<isize> {
        self.origin.filter(|&origin| origin >= self.window.top)
    }

    /// The rows that scroll, if there is a frame.
    fn scrolling_rows(&self) -> Option<Range<isize>> {
        let (origin, (top, bottom)) = (self.live_origin()?, self.region.unwrap_or((0, self.height - 1)));
        Some(origin + top..origin + bottom + 1)
    }

    pub(super) fn set_region(&mut self, top: isize, bottom: isize) {
        self.region = (top < bottom && bottom < WINDOW_ROWS as isize).then_some((top - 1, bottom - 1));
    }

    pub(super) fn position(&mut self, row: isize, col: usize) {
        let origin = self.live_origin().filter(|origin| self.row - origin <= FRAME_ROWS.max(self.height));
        let origin = origin.unwrap_or_else(|| {
            let last = self.window.last_used(self.row);
            last + isize::from(!self.window.get(last).text.is_empty())
        });
        self.origin = Some(origin);
        if row < FRAME_ROWS {
            self.height = self.height.max(row + 1);
        }
        self.move_to(origin + row, col);
    }

    /// Moves to the next row. At the foot of a frame, the row that scrolls away is kept above the origin.
    #[inline]
    pub(super) fn step_down(&mut self, offset: u64) {
        if let (Some(origin), Some(rows)) = (self.origin, self.scrolling_rows())
            && self.row + 1 == rows.end
            && (self.alternate || self.region.is_some())
        {
            if rows.start > origin {
                self.window.rotate(origin..rows.start + 1, -1);
            }
            self.window.insert(rows.end, offset);
            self.origin = Some(origin + 1);
        }
        self.row = self.window.reach(self.row + 1, offset);
    }

    pub(super) fn step_up(&mut self) {
        match self.scrolling_rows() {
            Some(rows) if rows.start == self.row => self.scroll(None, -1),
            _ => self.move_to(self.row - 1, self.col),
        }
    }

    /// Moves the rows that scroll, or those of them from `first` on, up by `count`, or down if it is negative.
    pub(super) fn scroll(&mut self, first: Option<isize>, count: isize) {
        let Some(rows) = self.scrolling_rows() else { return };
        let first = first.unwrap_or(rows.start);
        if rows.contains(&first) {
            self.window.reach(rows.end - 1, self.offset);
            let lost = count.abs().min(rows.end - first);
            self.window.clear(if count > 0 { first..first + lost } else { rows.end - lost..rows.end });
            self.window.rotate(first..rows.end, lost * count.signum());
        }
    }

    /// Keeps all text, and goes on below it.
    pub(super) fn start_afresh(&mut self, sink: Sink) {
        if let Some(origin) = self.origin {
            self.row = self.window.last_used(origin.clamp(self.window.top, self.row));
        }
        self.fed_line = true;
        self.seal(sink);
        self.col = 0;
        self.origin = self.alternate.then_some(self.row);
    }

    pub(super) fn erase_display(&mut self, mode: u16, sink: Sink) {
        let at_home = self.origin == Some(self.row) && self.col == 0;
        if mode == 2 && self.alternate {
            self.window.clear(self.origin.unwrap_or(self.row).max(self.window.top)..self.window.bottom() + 1);
        } else if mode == 2 || (mode == 0 && at_home && !self.alternate) {
            self.start_afresh(sink);
            self.origin = Some(self.row);
        } else if mode == 0 {
            self.erase_rest(self.col);
            self.window.remove(self.row + 1..self.window.bottom() + 1);
            self.window.edit(self.row, |row| row.end = End::Open);
        }
    }
}
