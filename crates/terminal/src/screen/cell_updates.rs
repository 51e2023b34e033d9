//! Gathers updates to cells, so that vt100 is given only the last form of each.
//!
//! A dashboard draws the same cells over and over, and vt100 takes far longer to draw one than this takes to note it.

use crate::attributes::Attributes;
use crate::lexer::{Csi, Kind, is_all_printable_ascii};
use crate::reader::Token;
use crate::redraws::Place;
use crate::settings::{ORIGIN, Settings};
use crate::text::columns;

/// The most sets of attributes that are gathered at once.
const MAX_STYLES: usize = 4096;
/// So many of the latest sets are searched for one that can be used again.
const RECENT_STYLES: usize = 16;

#[derive(Clone, Copy, PartialEq)]
struct Cell {
    /// [`UNTOUCHED`], [`ERASED`] or a character of one column.
    character: char,
    /// An index into `styles`.
    style: u32,
}

const UNTOUCHED: char = '\0';
const ERASED: char = '\x01';

pub(super) struct CellUpdates {
    /// A row is empty until it is touched.
    rows: Vec<Vec<Cell>>,
    styles: Vec<Attributes>,
    row: usize,
    /// It is one past the last column while a wrap is pending.
    col: usize,
    cols: usize,
}

impl CellUpdates {
    /// Begins at a token that says where the cursor is, provided that text would simply be put there.
    pub fn begin(token: &Token, settings: &Settings) -> Option<Self> {
        let sets_position =
            token.kind == Kind::Csi && matches!(Csi::new(token.bytes).plain_action(), Some(b'H' | b'f'));
        let is_plain = || !settings.insert && !settings.is_on(ORIGIN) && !settings.charsets.draws_lines();
        (sets_position && is_plain()).then(|| Self {
            rows: vec![Vec::new(); settings.rows.into()],
            styles: Vec::new(),
            row: 0,
            col: 0,
            cols: settings.cols.into(),
        })
    }

    /// Takes a token, with the settings from before it. Gives false, and changes nothing, if only vt100 can apply it.
    #[inline]
    pub fn gather(&mut self, token: &Token, settings: &Settings) -> bool {
        match token.kind {
            Kind::Text => return self.write(token.text(), &settings.attributes),
            Kind::Csi => return self.gather_csi(Csi::new(token.bytes), &settings.attributes),
            Kind::Control(b'\r') => self.col = 0,
            Kind::Control(b'\n') if self.is_free_to_move_down(settings) => self.row += 1,
            Kind::Opaque => {}
            _ => return false,
        }
        true
    }

    /// Where the next update would go, for a reader at `offset`.
    pub fn place(&self, offset: u64) -> Place {
        Place { offset, row: self.row, col: self.col, cols: self.cols }
    }

    fn is_free_to_move_down(&self, settings: &Settings) -> bool {
        self.col < self.cols && self.row + 1 < self.rows.len() && settings.region.is_none()
    }

    #[inline]
    fn gather_csi(&mut self, csi: Csi, attributes: &Attributes) -> bool {
        let count = |index| usize::from(csi.count(index));
        let last_col = self.cols - 1;
        match csi.plain_action() {
            Some(b'm') => return attributes.is_sure_to_hold(csi.params.len()),
            Some(b'H' | b'f') => {
                self.row = count(0).min(self.rows.len()) - 1;
                self.col = last_col.min(count(1) - 1);
            }
            Some(b'G') => self.col = last_col.min(count(0) - 1),
            Some(b'C') => self.col = last_col.min(self.col + count(0)),
            Some(b'K') if csi.number(0) == 0 && self.col < self.cols => {
                let Some(style) = self.style(attributes) else { return false };
                self.rest_of_row().fill(Cell { character: ERASED, style });
            }
            _ => return false,
        }
        true
    }

    #[inline]
    fn write(&mut self, text: &str, attributes: &Attributes) -> bool {
        let is_ascii = is_all_printable_ascii(text.as_bytes());
        let is_narrow = |character| columns(character) == 1 && character != char::REPLACEMENT_CHARACTER;
        let width = if is_ascii { text.len() } else { text.chars().count() };
        if self.col + width > self.cols || !(is_ascii || text.chars().all(is_narrow)) {
            return false;
        }
        let Some(style) = self.style(attributes) else { return false };
        let cells = &mut self.rest_of_row()[..width];
        if is_ascii {
            fill_with_ascii(cells, text.as_bytes(), style);
        } else {
            cells.iter_mut().zip(text.chars()).for_each(|(cell, character)| *cell = Cell { character, style });
        }
        self.col += width;
        true
    }

    fn style(&mut self, attributes: &Attributes) -> Option<u32> {
        let mut recent = self.styles.iter().enumerate().rev().take(RECENT_STYLES);
        if let Some((index, _)) = recent.find(|(_, style)| style.sequences() == attributes.sequences()) {
            return Some(index as u32);
        }
        if self.styles.len() == MAX_STYLES {
            return None;
        }
        self.styles.push(attributes.clone());
        Some(self.styles.len() as u32 - 1)
    }

    fn rest_of_row(&mut self) -> &mut [Cell] {
        let row = &mut self.rows[self.row];
        row.resize(self.cols, Cell { character: UNTOUCHED, style: 0 });
        &mut row[self.col..]
    }

    /// Sends pieces that have the same effect as all that was gathered, after which `attributes` hold.
    pub fn draw(self, attributes: &Attributes, mut send: impl FnMut(&str)) {
        let is_alike = |a: &Cell, b: &Cell| a == b || (a.style == b.style && a.character.min(b.character) > ERASED);
        for (row, cells) in self.rows.iter().enumerate() {
            let mut col = 0;
            for run in cells.chunk_by(is_alike) {
                if run[0].character != UNTOUCHED {
                    send(&self.sequences(run, row, col));
                }
                col += run.len();
            }
        }
        if self.col == self.cols {
            // Only writing in the last column leaves a wrap pending.
            send(&self.sequences(&self.rows[self.row][self.col - 1..], self.row, self.col - 1));
        } else {
            send(&move_to(self.row, self.col));
        }
        send(&set_attributes(attributes));
    }

    fn sequences(&self, run: &[Cell], row: usize, col: usize) -> String {
        let Cell { character, style } = run[0];
        let mut sequences = move_to(row, col) + &set_attributes(&self.styles[style as usize]);
        if character == ERASED {
            // All cells to the right were erased too, so each is in a later run.
            sequences.push_str("\x1b[K");
        } else {
            sequences.extend(run.iter().map(|cell| cell.character));
        }
        sequences
    }
}

/// The release is linked for size, so the compiler unrolls only a loop of a fixed length.
#[inline]
fn fill_with_ascii(cells: &mut [Cell], text: &[u8], style: u32) {
    let to_cell = |byte: u8| Cell { character: byte.into(), style };
    let (cell_blocks, last_cells) = cells.as_chunks_mut::<4>();
    let (text_blocks, last_text) = text.as_chunks::<4>();
    cell_blocks.iter_mut().zip(text_blocks).for_each(|(block, bytes)| *block = bytes.map(to_cell));
    last_cells.iter_mut().zip(last_text).for_each(|(cell, byte)| *cell = to_cell(*byte));
}

fn move_to(row: usize, col: usize) -> String {
    format!("\x1b[{};{}H", row + 1, col + 1)
}

fn set_attributes(attributes: &Attributes) -> String {
    format!("\x1b[m{}", String::from_utf8_lossy(attributes.sequences()))
}
