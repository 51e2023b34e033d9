//! The rows that a program can still redraw. Older rows are sent to a [`Sink`].

use std::collections::VecDeque;
use std::ops::Range;

use super::row::{Row, RowEnd};

/// The window has room for the tallest terminal and its text.
pub(super) const MAX_WINDOW_ROWS: usize = 1000;
const MAX_WINDOW_BYTES: usize = 256 << 10;

/// Output in its last form: a line, or part of one.
pub(crate) struct Piece<'a> {
    pub bytes: &'a [u8],
    /// A line end follows, which `bytes` leaves out.
    pub ends_line: bool,
    /// The offset at which it began.
    pub start: u64,
    /// The offset from which it was last drawn in full.
    pub last_drawn_from: u64,
}

pub(crate) type Sink<'a> = &'a mut dyn FnMut(Piece);

impl<'a> Piece<'a> {
    /// The bytes of a piece of clean text, which are always UTF-8.
    pub fn text(&self) -> &'a str {
        str::from_utf8(self.bytes).unwrap_or_default()
    }

    pub fn append_to(&self, output: &mut Vec<u8>) {
        output.extend_from_slice(self.bytes);
        if self.ends_line {
            output.push(b'\n');
        }
    }
}

/// Rows keep their numbers as older ones leave. There is always at least one.
pub(super) struct Window {
    rows: VecDeque<Row>,
    /// The number of the first row.
    pub top: isize,
    held_bytes: usize,
    emitted_bytes: usize,
    /// The allocation of the row that left last, which the next new row reuses.
    spare: String,
}

impl Window {
    pub fn new(start: u64) -> Self {
        let rows = VecDeque::from([Row { start, ..Row::default() }]);
        Self { rows, top: 0, held_bytes: 0, emitted_bytes: 0, spare: String::new() }
    }

    pub fn bottom(&self) -> isize {
        self.top + self.rows.len() as isize - 1
    }

    pub fn get(&self, row: isize) -> &Row {
        &self.rows[(row - self.top) as usize]
    }

    /// Changes a row, and keeps the count of bytes right.
    #[inline]
    pub fn edit(&mut self, row: isize, change: impl FnOnce(&mut Row)) {
        let row = &mut self.rows[(row - self.top) as usize];
        self.held_bytes -= row.output_bytes();
        change(row);
        self.held_bytes += row.output_bytes();
    }

    /// The length of all output so far. It is exact unless something was redrawn, and never too small.
    pub fn output_bytes(&self) -> usize {
        let last = self.get(self.bottom());
        // An open row is counted with a line end, which the last row does not get.
        let counts_extra_line_end = last.end == RowEnd::Open && last.ends_line();
        self.emitted_bytes + self.held_bytes - usize::from(counts_extra_line_end)
    }

    /// Adds empty rows so that `row` exists, and gives the nearest one that does. Rows added at the top stand for
    /// lines from before the range, or that may not be changed.
    #[inline]
    pub fn extend_to(&mut self, row: isize, offset: u64) -> isize {
        while self.bottom() < row {
            self.rows.push_back(Row { text: std::mem::take(&mut self.spare), start: offset, ..Row::default() });
        }
        while self.top > row && self.rows.len() < MAX_WINDOW_ROWS {
            self.rows.push_front(Row { start: self.rows[0].start, ..Row::default() });
            self.top -= 1;
        }
        row.max(self.top)
    }

    /// Removes rows, none of which is the top one. Later rows move up.
    pub fn remove(&mut self, rows: Range<isize>) {
        if !rows.is_empty() {
            let removed = self.rows.drain(self.indices(rows));
            self.held_bytes -= removed.map(|row| row.output_bytes()).sum::<usize>();
        }
    }

    /// Removes `first` and all rows below it, if there are any.
    pub fn remove_from(&mut self, first: isize) {
        self.remove(first..self.bottom() + 1);
    }

    fn indices(&self, rows: Range<isize>) -> Range<usize> {
        (rows.start - self.top) as usize..(rows.end - self.top) as usize
    }

    /// Inserts an empty row before `row`, which may be one past the bottom.
    pub fn insert(&mut self, row: isize, offset: u64) {
        self.rows.insert((row - self.top) as usize, Row { start: offset, ..Row::default() });
    }

    /// Moves `rows` up by `count`, or down if it is negative. Those pushed out come in at the other end.
    pub fn rotate(&mut self, rows: Range<isize>, count: isize) {
        let indices = self.indices(rows);
        let rows = &mut self.rows.make_contiguous()[indices];
        rows.rotate_left(count.rem_euclid(rows.len() as isize) as usize);
    }

    /// Empties rows, so that they are not shown.
    pub fn clear(&mut self, rows: Range<isize>) {
        for row in rows {
            self.edit(row, |row| {
                row.truncate(0);
                row.end = RowEnd::Open;
            });
        }
    }

    pub fn is_over_limit(&self) -> bool {
        self.rows.len() > 1 && overflows_window(self.rows.len(), self.held_bytes)
    }

    /// Makes the top row final. It must not be the only one.
    pub fn emit_top_row(&mut self, sink: Sink) {
        let Some(row) = self.rows.pop_front() else { return };
        emit(&row, row.ends_line(), sink);
        self.held_bytes -= row.output_bytes();
        self.emitted_bytes += row.output_bytes();
        self.top += 1;
        self.spare = row.text;
        self.spare.clear();
    }

    /// The last row that counts: empty ones below the cursor are left over from redrawing.
    pub fn last_used_row(&self, cursor: isize) -> isize {
        (cursor + 1..=self.bottom()).rev().find(|&row| !self.get(row).text.is_empty()).unwrap_or(cursor)
    }

    /// Sends `sink` the rows as they stand, and keeps them.
    pub fn emit_pending(&self, cursor: isize, sink: Sink) {
        let last = self.last_used_row(cursor);
        for number in self.top..last {
            let row = self.get(number);
            emit(row, row.ends_line(), sink);
        }
        let row = self.get(last);
        emit(row, row.end == RowEnd::Newline && !row.text.is_empty(), sink);
    }
}

pub(crate) fn overflows_window(rows: usize, bytes: usize) -> bool {
    rows > MAX_WINDOW_ROWS || bytes > MAX_WINDOW_BYTES
}

fn emit(row: &Row, ends_line: bool, sink: Sink) {
    if ends_line || !row.text.is_empty() {
        let last_drawn_from = row.redrawn_from.unwrap_or(row.start);
        sink(Piece { bytes: row.text.as_bytes(), ends_line, start: row.start, last_drawn_from });
    }
}
