//! The rows that a program can still redraw. Older ones leave for a [`Sink`].

use std::collections::VecDeque;
use std::ops::Range;

use super::row::{End, Row};

/// Bounds on the window: the tallest terminal, and its text.
pub(super) const WINDOW_ROWS: usize = 1000;
const WINDOW_BYTES: usize = 256 << 10;

/// Output in its last form: a line, or part of one.
pub(crate) struct Piece<'a> {
    pub bytes: &'a [u8],
    /// A line end follows, which `bytes` leaves out.
    pub ends_line: bool,
    /// The offset at which it began.
    pub start: u64,
    /// The offset from which it was last drawn in full.
    pub drawn: u64,
}

pub(crate) type Sink<'a> = &'a mut dyn FnMut(Piece);

impl Piece<'_> {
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
    pub top: isize,
    held_bytes: usize,
    released_bytes: usize,
    /// The last released row's allocation, for the next new row.
    spare: String,
}

impl Window {
    pub fn new(start: u64) -> Self {
        let rows = VecDeque::from([Row { start, ..Row::default() }]);
        Self { rows, top: 0, held_bytes: 0, released_bytes: 0, spare: String::new() }
    }

    pub fn bottom(&self) -> isize {
        self.top + self.rows.len() as isize - 1
    }

    pub fn get(&self, row: isize) -> &Row {
        &self.rows[(row - self.top) as usize]
    }

    #[inline]
    pub fn edit(&mut self, row: isize, change: impl FnOnce(&mut Row)) {
        let row = &mut self.rows[(row - self.top) as usize];
        self.held_bytes -= row.cost();
        change(row);
        self.held_bytes += row.cost();
    }

    /// The length of all output so far. It is exact unless something was redrawn, and never too small.
    pub fn size(&self) -> usize {
        let last = self.get(self.bottom());
        self.released_bytes + self.held_bytes - usize::from(last.end == End::Open && last.breaks())
    }

    /// Adds empty rows so that `row` exists, and gives the nearest one that does. Rows added at the top stand for
    /// lines from before the range, or that may not be changed.
    #[inline]
    pub fn reach(&mut self, row: isize, offset: u64) -> isize {
        while self.bottom() < row {
            self.rows.push_back(Row { text: std::mem::take(&mut self.spare), start: offset, ..Row::default() });
        }
        while self.top > row && self.rows.len() < WINDOW_ROWS {
            self.rows.push_front(Row { start: self.rows[0].start, ..Row::default() });
            self.top -= 1;
        }
        row.max(self.top)
    }

    /// Removes rows, none of which is the top one. Later rows move up.
    pub fn remove(&mut self, rows: Range<isize>) {
        if !rows.is_empty() {
            let removed = self.rows.drain((rows.start - self.top) as usize..(rows.end - self.top) as usize);
            self.held_bytes -= removed.map(|row| row.cost()).sum::<usize>();
        }
    }

    /// Inserts an empty row before `row`, which may be one past the bottom.
    pub fn insert(&mut self, row: isize, offset: u64) {
        self.rows.insert((row - self.top) as usize, Row { start: offset, ..Row::default() });
    }

    /// Moves `rows` up by `count`, or down if it is negative. Those pushed out come in at the other end.
    pub fn rotate(&mut self, rows: Range<isize>, count: isize) {
        let rows = &mut self.rows.make_contiguous()[(rows.start - self.top) as usize..(rows.end - self.top) as usize];
        rows.rotate_left(count.rem_euclid(rows.len() as isize) as usize);
    }

    /// Empties rows, so that they are not shown.
    pub fn clear(&mut self, rows: Range<isize>) {
        for row in rows {
            self.edit(row, |row| {
                row.truncate(0);
                row.end = End::Open;
            });
        }
    }

    pub fn is_overfull(&self) -> bool {
        self.rows.len() > 1 && (self.rows.len() > WINDOW_ROWS || self.held_bytes > WINDOW_BYTES)
    }

    /// Makes the top row final. It must not be the only one.
    pub fn release(&mut self, sink: Sink) {
        let Some(row) = self.rows.pop_front() else { return };
        emit(&row, row.breaks(), sink);
        self.held_bytes -= row.cost();
        self.released_bytes += row.cost();
        self.top += 1;
        self.spare = row.text;
        self.spare.clear();
    }

    /// The last row that counts: empty ones below the cursor are left over from redrawing.
    pub fn last_used(&self, cursor: isize) -> isize {
        (cursor + 1..=self.bottom()).rev().find(|&row| !self.get(row).text.is_empty()).unwrap_or(cursor)
    }

    /// Gives the rows as they stand, and keeps them.
    pub fn show(&self, cursor: isize, sink: Sink) {
        let last = self.last_used(cursor);
        for number in self.top..last {
            emit(self.get(number), self.get(number).breaks(), sink);
        }
        let row = self.get(last);
        emit(row, row.end == End::Newline && !row.text.is_empty(), sink);
    }
}

fn emit(row: &Row, ends_line: bool, sink: Sink) {
    if ends_line || !row.text.is_empty() {
        let drawn = row.redrawn.unwrap_or(row.start);
        sink(Piece { bytes: row.text.as_bytes(), ends_line, start: row.start, drawn });
    }
}
