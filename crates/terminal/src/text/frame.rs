//! What full-screen output leaves in clean text.
//!
//! Absolute positions count from an origin, which is placed below all earlier lines when the first one is used. So a
//! full-screen program leaves its last frame, below the lines that it fed off the top, and overwrites nothing else.
//! Rows that it only passes over are not shown. Clearing the main screen keeps the text and starts a new origin.
//!
//! A range need not hold the screen's size or the start of the frame, so this is an approximation. The screen is exact.

use std::ops::Range;

use super::row::{Row, RowEnd};
use super::sequences::{ERASE_ALL, ERASE_TO_END};
use super::window::{MAX_WINDOW_ROWS, Sink};
use super::{Cleaner, MAX_ROW_BYTES};
use crate::redraws::Place;

/// Output that has run this far below the origin has scrolled, and is not a frame to draw over.
const MAX_FRAME_ROWS: isize = 200;

impl Cleaner {
    /// The origin, unless it has left the window.
    fn origin_in_window(&self) -> Option<isize> {
        self.origin.filter(|&origin| origin >= self.window.top)
    }

    /// The rows that scroll, if there is a frame.
    fn scrolling_rows(&self) -> Option<Range<isize>> {
        let origin = self.origin_in_window()?;
        let region = self.region.clone().unwrap_or(0..self.height);
        Some(origin + region.start..origin + region.end)
    }

    /// `top` and `bottom` are the region's first and last row, from 1.
    pub(super) fn set_region(&mut self, top: isize, bottom: isize) {
        let is_valid = top < bottom && bottom < MAX_WINDOW_ROWS as isize;
        self.region = is_valid.then_some(top - 1..bottom);
    }

    /// Moves to a row and column of the frame, and begins a frame if there is none to draw over.
    pub(super) fn move_to_absolute(&mut self, row: isize, col: usize) {
        let origin = match self.origin_in_window() {
            Some(origin) if self.row - origin <= MAX_FRAME_ROWS.max(self.height) => origin,
            _ => self.first_row_below_text(),
        };
        self.origin = Some(origin);
        if row < MAX_FRAME_ROWS {
            self.height = self.height.max(row + 1);
        }
        self.move_to(origin + row, col);
    }

    /// Gives how many of the `bytes` that follow a jump need not be fed, because later ones replace them.
    pub fn replaced_length(&mut self, bytes: &[u8]) -> usize {
        let Some(origin) = self.origin_in_window().filter(|_| !self.charsets.draws_lines()) else { return 0 };
        // A row's first redraw also marks it as edited, and a row that is too long would wrap.
        let changes_only_text = |row: usize| {
            let is_in_frame = (row as isize) < MAX_FRAME_ROWS;
            let row = origin + row as isize;
            let is_plain = |row: &Row| row.was_edited && row.text.len() + self.cols < MAX_ROW_BYTES;
            is_in_frame && row <= self.window.bottom() && is_plain(self.window.get(row))
        };
        let place = Place { offset: self.offset, row: (self.row - origin) as usize, col: self.col, cols: self.cols };
        self.redraws.replaced_length(bytes, &place, changes_only_text)
    }

    fn first_row_below_text(&self) -> isize {
        let last = self.window.last_used_row(self.row);
        if self.window.get(last).text.is_empty() { last } else { last + 1 }
    }

    /// Moves to the next row. At the bottom of a frame, the row that scrolls away is kept above the origin.
    #[inline]
    pub(super) fn step_down(&mut self, offset: u64) {
        if let Some(origin) = self.origin
            && let Some(rows) = self.scrolling_rows()
            && self.row + 1 == rows.end
            && (self.alternate || self.region.is_some())
        {
            if rows.start > origin {
                self.window.rotate(origin..rows.start + 1, -1);
            }
            self.window.insert(rows.end, offset);
            self.origin = Some(origin + 1);
        }
        self.row = self.window.extend_to(self.row + 1, offset);
    }

    /// Moves to the previous row or, at the top of the rows that scroll, moves those down.
    pub(super) fn step_up(&mut self) {
        match self.scrolling_rows() {
            Some(rows) if rows.start == self.row => self.scroll(-1),
            _ => self.move_to(self.row - 1, self.col),
        }
    }

    /// Moves the rows that scroll up by `count`, or down if it is negative.
    pub(super) fn scroll(&mut self, count: isize) {
        if let Some(rows) = self.scrolling_rows() {
            self.scroll_from(rows.start, count);
        }
    }

    /// Like [`Self::scroll`], for the rows from `first` on.
    pub(super) fn scroll_from(&mut self, first: isize, count: isize) {
        let Some(rows) = self.scrolling_rows() else { return };
        if !rows.contains(&first) {
            return;
        }
        self.window.extend_to(rows.end - 1, self.offset);
        let distance = count.abs().min(rows.end - first);
        let pushed_out = if count > 0 { first..first + distance } else { rows.end - distance..rows.end };
        self.window.clear(pushed_out);
        self.window.rotate(first..rows.end, distance * count.signum());
    }

    /// Keeps all text, and goes on below it.
    pub(super) fn continue_below(&mut self, sink: Sink) {
        if let Some(origin) = self.origin {
            self.row = self.window.last_used_row(origin.clamp(self.window.top, self.row));
        }
        self.since_text.line_feed = true;
        self.finish_lines(sink);
        self.col = 0;
        self.origin = self.alternate.then_some(self.row);
    }

    pub(super) fn erase_in_display(&mut self, mode: u16, sink: Sink) {
        let is_at_home = self.origin == Some(self.row) && self.col == 0;
        let clears_screen = mode == ERASE_ALL || (mode == ERASE_TO_END && is_at_home);
        if mode == ERASE_ALL && self.alternate {
            let first = self.origin.unwrap_or(self.row).max(self.window.top);
            self.window.clear(first..self.window.bottom() + 1);
        } else if clears_screen && !self.alternate {
            self.continue_below(sink);
            self.origin = Some(self.row);
        } else if mode == ERASE_TO_END {
            self.erase_from(self.col);
            self.window.remove_from(self.row + 1);
            self.window.edit(self.row, |row| row.end = RowEnd::Open);
        }
    }
}
