//! One terminal row of clean text, edited by column.

use unicode_width::UnicodeWidthChar;

pub(crate) const TAB_COLS: usize = 8;

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub(super) enum RowEnd {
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
    pub end: RowEnd,
    /// The offset at which the row began.
    pub start: u64,
    /// The offset from which it was last drawn in full, if it was ever redrawn.
    pub redrawn_from: Option<u64>,
    /// Some of its text was erased or overwritten.
    pub was_edited: bool,
    pub has_tabs: bool,
}

/// The beginning of some text, measured in bytes and in columns.
#[derive(Clone, Copy, Default)]
pub(super) struct Prefix {
    pub length: usize,
    pub width: usize,
}

impl Row {
    /// Whether a line end separates it from a later row.
    pub fn ends_line(&self) -> bool {
        self.end == RowEnd::Newline || (self.end == RowEnd::Open && !self.text.is_empty())
    }

    /// The bytes that it adds to the output when a row follows.
    pub fn output_bytes(&self) -> usize {
        self.text.len() + usize::from(self.ends_line())
    }

    /// Writes `text`, which is `width` columns wide, at `col`.
    pub fn write(&mut self, col: usize, text: &str, width: usize) {
        if col == 0 && width >= self.width && self.width > 0 {
            self.truncate(0);
            self.has_tabs = false;
        }
        if col < self.width {
            self.splice(col, width, text, width);
            return;
        }
        self.text.extend(std::iter::repeat_n(' ', col - self.width));
        self.text.push_str(text);
        self.width = col + width;
    }

    /// Erases from `col` to the end.
    pub fn truncate(&mut self, col: usize) {
        if col == 0 {
            self.was_edited |= !self.text.is_empty();
            self.text.clear();
            self.width = 0;
        } else {
            self.splice(col, self.width, "", 0);
        }
    }

    /// Erases `count` columns from `col`, and moves nothing.
    pub fn erase(&mut self, col: usize, count: usize) {
        if col + count >= self.width {
            self.truncate(col);
        } else {
            self.splice(col, count, &" ".repeat(count), count);
        }
    }

    /// Replaces `count` columns from `col` by `text`, which is `width` columns wide.
    /// What is left of a wide character that is half replaced becomes a space.
    pub fn splice(&mut self, col: usize, count: usize, text: &str, width: usize) {
        if col >= self.width {
            return;
        }
        self.expand_tabs();
        let end_col = (col + count).min(self.width);
        let from = self.prefix_before(col, Prefix::default());
        let mut to = self.prefix_before(end_col, from);
        let spaces_before = col - from.width;
        let mut spaces_after = 0;
        if to.width < end_col {
            to = self.prefix_before(end_col + 1, to);
            spaces_after = 1;
        }
        if spaces_before > 0 || spaces_after > 0 {
            let padded = [&" ".repeat(spaces_before), text, &" ".repeat(spaces_after)].concat();
            self.text.replace_range(from.length..to.length, &padded);
        } else {
            self.text.replace_range(from.length..to.length, text);
        }
        self.width = self.width - (end_col - col) + width;
        self.was_edited = true;
    }

    /// The text before the character that covers `col`. The search goes on from a shorter prefix that is `known`.
    fn prefix_before(&self, col: usize, known: Prefix) -> Prefix {
        if col == 0 {
            return Prefix::default();
        }
        if self.text.len() == self.width && self.text.is_ascii() {
            return Prefix { length: col, width: col };
        }
        let mut width = known.width;
        for (index, character) in self.text[known.length..].char_indices() {
            if width + columns(character) > col {
                return Prefix { length: known.length + index, width };
            }
            width += columns(character);
        }
        Prefix { length: self.text.len(), width }
    }

    fn expand_tabs(&mut self) {
        if !self.has_tabs {
            return;
        }
        self.has_tabs = false;
        self.width = 0;
        let with_tabs = std::mem::take(&mut self.text);
        for character in with_tabs.chars() {
            if character == '\t' {
                let spaces = TAB_COLS - self.width % TAB_COLS;
                self.text.extend(std::iter::repeat_n(' ', spaces));
                self.width += spaces;
            } else {
                self.text.push(character);
                self.width += columns(character);
            }
        }
    }
}

/// How many cells a character takes.
pub(crate) fn columns(character: char) -> usize {
    character.width().unwrap_or(0).min(2)
}

/// The longest prefix of `text` that fits in `room` columns.
pub(super) fn fitting_prefix(text: &str, room: usize) -> Prefix {
    // One more byte is looked at, since a character without width may follow and belongs to the last cell.
    if text.as_bytes()[..text.len().min(room + 1)].is_ascii() {
        let length = text.len().min(room);
        return Prefix { length, width: length };
    }
    let mut width = 0;
    for (length, character) in text.char_indices() {
        if width + columns(character) > room {
            return Prefix { length, width };
        }
        width += columns(character);
    }
    Prefix { length: text.len(), width }
}
