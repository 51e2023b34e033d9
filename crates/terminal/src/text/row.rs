//! One terminal row of clean text, edited by column.

use unicode_width::UnicodeWidthChar;

pub(super) const TAB_COLS: usize = 8;

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub(super) enum End {
    /// Nothing has ended the row. If it is also empty, the cursor only passed over it, and it is not shown.
    #[default]
    Open,
    /// Its line goes on in the next row.
    Wrapped,
    Newline,
}

#[derive(Debug, Default)]
pub(super) struct Row {
    pub text: String,
    /// In columns.
    pub width: usize,
    pub end: End,
    /// The offset at which the row began.
    pub start: u64,
    /// The offset from which it was last drawn in full, if it was ever redrawn.
    pub redrawn: Option<u64>,
    /// Some of its text was erased or overwritten.
    pub edited: bool,
    pub has_tabs: bool,
}

impl Row {
    /// Whether a line end separates it from a later row.
    pub fn breaks(&self) -> bool {
        self.end == End::Newline || (self.end == End::Open && !self.text.is_empty())
    }

    /// The bytes that it adds to the output when a row follows.
    pub fn cost(&self) -> usize {
        self.text.len() + usize::from(self.breaks())
    }

    /// Writes `text`, which is `width` columns wide, at `col`.
    pub fn write(&mut self, col: usize, text: &str, width: usize) {
        if col < self.width {
            return self.splice(col, width, text, width);
        }
        self.text.extend(std::iter::repeat_n(' ', col - self.width));
        self.text.push_str(text);
        self.width = col + width;
    }

    /// Erases from `col` to the end.
    pub fn truncate(&mut self, col: usize) {
        if col == 0 {
            self.edited |= !self.text.is_empty();
            self.text.clear();
            self.width = 0;
        } else {
            self.splice(col, self.width, "", 0);
        }
    }

    /// Erases `count` columns from `col`, and moves nothing.
    pub fn blank(&mut self, col: usize, count: usize) {
        if col + count >= self.width { self.truncate(col) } else { self.splice(col, count, &" ".repeat(count), count) }
    }

    /// Replaces `count` columns from `col` by `text`. Half of a wide character leaves a space.
    pub fn splice(&mut self, col: usize, count: usize, text: &str, width: usize) {
        if col >= self.width {
            return;
        }
        self.expand_tabs();
        let end_col = (col + count).min(self.width);
        let (from, from_col) = self.seek((0, 0), col);
        let (mut to, to_col) = self.seek((from, from_col), end_col);
        let mut after = 0;
        if to_col < end_col {
            (to, _) = self.seek((to, to_col), end_col + 1);
            after = 1;
        }
        if from_col < col || after > 0 {
            self.text.replace_range(from..to, &[&" ".repeat(col - from_col), text, &" ".repeat(after)].concat());
        } else {
            self.text.replace_range(from..to, text);
        }
        self.width = self.width - (end_col - col) + width;
        self.edited = true;
    }

    /// The index and column of the character that covers `target`, searching on from a known pair.
    fn seek(&self, (index, mut col): (usize, usize), target: usize) -> (usize, usize) {
        if target == 0 {
            return (0, 0);
        }
        if self.text.len() == self.width && self.text.is_ascii() {
            return (target, target);
        }
        for (offset, character) in self.text[index..].char_indices() {
            if col + columns(character) > target {
                return (index + offset, col);
            }
            col += columns(character);
        }
        (self.text.len(), col)
    }

    fn expand_tabs(&mut self) {
        if !std::mem::take(&mut self.has_tabs) {
            return;
        }
        self.width = 0;
        for character in std::mem::take(&mut self.text).chars() {
            let (shown, count) =
                if character == '\t' { (' ', TAB_COLS - self.width % TAB_COLS) } else { (character, 1) };
            self.text.extend(std::iter::repeat_n(shown, count));
            self.width += columns(shown) * count;
        }
    }
}

pub(crate) fn columns(character: char) -> usize {
    character.width().unwrap_or(0).min(2)
}

/// The length and width of the longest prefix that fits in `room` columns.
pub(super) fn fit(text: &str, room: usize) -> (usize, usize) {
    let ascii = text.len().min(room);
    if text.as_bytes()[..text.len().min(room + 1)].is_ascii() {
        return (ascii, ascii);
    }
    let mut width = 0;
    for (index, character) in text.char_indices() {
        if width + columns(character) > room {
            return (index, width);
        }
        width += columns(character);
    }
    (text.len(), width)
}
