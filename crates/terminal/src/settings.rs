//! The state of a terminal apart from its cells and cursor: small, and cheap enough to track through a flood.

use std::sync::Arc;

use shelld_protocol::limits::TERMINAL_SIDE;

use crate::attributes::Attributes;
use crate::charsets::Charsets;
use crate::lexer::{Csi, Kind, is_alternate_mode};
use crate::marks::parse_size;
use crate::reader::Token;

/// The one ANSI mode that is tracked. The other modes are DEC private ones.
pub(crate) const INSERT_MODE: u16 = 4;
pub(crate) const APPLICATION_CURSOR: u16 = 1;
pub(crate) const ORIGIN: u16 = 6;
pub(crate) const AUTOWRAP: u16 = 7;
pub(crate) const SHOW_CURSOR: u16 = 25;
pub(crate) const FOCUS_EVENTS: u16 = 1004;
pub(crate) const SAVE_CURSOR: u16 = 1048;
pub(crate) const BRACKETED_PASTE: u16 = 2004;
/// The DEC private modes that are tracked, besides the alternate screen. The unnamed ones concern the mouse.
const PRIVATE_MODES: [u16; 12] =
    [AUTOWRAP, SHOW_CURSOR, APPLICATION_CURSOR, ORIGIN, FOCUS_EVENTS, BRACKETED_PASTE, 9, 1000, 1002, 1003, 1005, 1006];
/// A new terminal has the first two of those on.
const DEFAULT_MODES: u16 = 0b11;

/// What the daemon needs to know about a terminal without looking at its screen.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Modes {
    /// A full-screen program is up.
    pub alternate: bool,
    pub application_cursor: bool,
    pub bracketed_paste: bool,
    pub hidden_cursor: bool,
    /// There is visible text since the last LF.
    pub unfinished_line: bool,
}

/// A cell of the screen. Both numbers count from 0.
#[derive(Debug, Clone, Copy, Default)]
pub(crate) struct CursorPosition {
    pub row: u16,
    pub col: u16,
}

/// The first and last row that scroll. Both numbers count from 1.
#[derive(Debug, Clone, Copy)]
pub(crate) struct ScrollRegion {
    top: u16,
    bottom: u16,
}

#[derive(Debug, Clone)]
pub(crate) struct Settings {
    pub cols: u16,
    pub rows: u16,
    pub alternate: bool,
    pub insert: bool,
    application_keypad: bool,
    /// A bit for each of [`PRIVATE_MODES`].
    private_modes: u16,
    /// `None` while the whole screen scrolls.
    pub region: Option<ScrollRegion>,
    pub charsets: Charsets,
    saved_charsets: Charsets,
    /// The columns of the tab stops in order, unless they are the usual ones.
    pub tab_stops: Option<Arc<[u16]>>,
    pub attributes: Attributes,
}

impl Settings {
    pub fn new(cols: u16, rows: u16) -> Self {
        Self {
            cols: cols.clamp(1, TERMINAL_SIDE),
            rows: rows.clamp(1, TERMINAL_SIDE),
            alternate: false,
            insert: false,
            application_keypad: false,
            private_modes: DEFAULT_MODES,
            region: None,
            charsets: Charsets::default(),
            saved_charsets: Charsets::default(),
            tab_stops: None,
            attributes: Attributes::PLAIN,
        }
    }

    /// The state of a DEC private mode, if it is a known one.
    pub fn mode(&self, mode: u16) -> Option<bool> {
        if is_alternate_mode(mode) {
            return Some(self.alternate);
        }
        Some(self.private_modes & mode_bit(mode)? != 0)
    }

    pub fn is_on(&self, mode: u16) -> bool {
        self.mode(mode) == Some(true)
    }

    /// The screen row, from 0, that a program's positions count from.
    pub fn origin_row(&self) -> u16 {
        match self.region {
            Some(region) if self.is_on(ORIGIN) => region.top - 1,
            _ => 0,
        }
    }

    #[inline]
    pub fn apply(&mut self, token: &Token) {
        match (token.kind, token.bytes) {
            (Kind::Csi, sequence) => self.apply_csi(sequence),
            (Kind::Control(control), _) => self.charsets.shift(control),
            (Kind::Escape, b"\x1bc") => *self = Self::new(self.cols, self.rows),
            (Kind::Escape, b"\x1b=") => self.application_keypad = true,
            (Kind::Escape, b"\x1b>") => self.application_keypad = false,
            (Kind::Escape, b"\x1b7") => self.saved_charsets = self.charsets,
            (Kind::Escape, b"\x1b8") => self.charsets = self.saved_charsets,
            (Kind::Escape, sequence) => self.charsets.designate(&sequence[1..]),
            // Binary noise switches line drawing on by chance, which must not garble the next command.
            (Kind::NoteStart, _) => self.charsets = Charsets::default(),
            (Kind::Mark, mark) => {
                if let Some((cols, rows)) = parse_size(mark) {
                    self.resize(cols, rows);
                }
            }
            _ => {}
        }
    }

    fn resize(&mut self, cols: u16, rows: u16) {
        let cols = cols.clamp(1, TERMINAL_SIDE);
        let rows = rows.clamp(1, TERMINAL_SIDE);
        if cols != self.cols || rows != self.rows {
            self.cols = cols;
            self.rows = rows;
            self.region = None;
        }
    }

    fn apply_csi(&mut self, sequence: &[u8]) {
        let csi = Csi::new(sequence);
        match (csi.prefix, csi.intermediate, csi.action) {
            (0, 0, b'm') => self.attributes.add(sequence),
            (b'?', 0, b'h' | b'l') => {
                for mode in csi.numbers() {
                    self.set_mode(mode, csi.turns_on());
                }
            }
            (0, 0, b'h' | b'l') if csi.numbers().any(|mode| mode == INSERT_MODE) => self.insert = csi.turns_on(),
            (0, 0, b'r') => self.set_region(csi.count(0), csi.number(1)),
            (0, b'!', b'p') => self.soft_reset(),
            _ => {}
        }
    }

    /// A `bottom` of 0 stands for the last row. A region of fewer than two rows is ignored.
    fn set_region(&mut self, top: u16, bottom: u16) {
        let bottom = if bottom == 0 { self.rows } else { bottom.min(self.rows) };
        if top >= bottom {
            return;
        }
        let is_whole_screen = top == 1 && bottom == self.rows;
        self.region = if is_whole_screen { None } else { Some(ScrollRegion { top, bottom }) };
    }

    fn soft_reset(&mut self) {
        self.set_mode(APPLICATION_CURSOR, false);
        self.set_mode(ORIGIN, false);
        self.set_mode(AUTOWRAP, true);
        self.set_mode(SHOW_CURSOR, true);
        self.insert = false;
        self.application_keypad = false;
        self.region = None;
        self.attributes = Attributes::PLAIN;
        self.charsets = Charsets::default();
    }

    fn set_mode(&mut self, mode: u16, on: bool) {
        if is_alternate_mode(mode) {
            self.alternate = on;
        } else if let Some(bit) = mode_bit(mode) {
            self.private_modes = if on { self.private_modes | bit } else { self.private_modes & !bit };
        }
    }

    /// The sequences that turn new settings into these, unless the alternate screen is up or tab stops were moved.
    pub fn setup_sequences(&self) -> Option<String> {
        if self.alternate || self.tab_stops.is_some() {
            return None;
        }
        let mut sequences = self.restore_sequences();
        if self.insert {
            sequences += "\x1b[4h";
        }
        sequences += &self.saved_charsets.restore_sequences();
        sequences += "\x1b7";
        sequences += &self.charsets.restore_sequences();
        Some(sequences)
    }

    /// The sequence that sets this scroll region. It homes the cursor.
    pub fn region_sequence(&self) -> String {
        match self.region {
            Some(ScrollRegion { top, bottom }) => format!("\x1b[{top};{bottom}r"),
            None => "\x1b[r".to_owned(),
        }
    }

    /// The sequences that set the modes, the scroll region and the attributes. They home the cursor.
    pub fn restore_sequences(&self) -> String {
        let mut sequences = self.region_sequence();
        for mode in PRIVATE_MODES {
            if !self.is_on(mode) {
                sequences += &format!("\x1b[?{mode}l");
            }
        }
        for mode in PRIVATE_MODES {
            if self.is_on(mode) {
                sequences += &format!("\x1b[?{mode}h");
            }
        }
        sequences += if self.application_keypad { "\x1b=" } else { "\x1b>" };
        sequences += "\x1b[m";
        sequences += &String::from_utf8_lossy(self.attributes.sequences());
        sequences
    }
}

/// Whether a private mode changes where the cursor is or goes.
pub(crate) fn affects_cursor(mode: u16) -> bool {
    matches!(mode, ORIGIN | AUTOWRAP | SAVE_CURSOR)
}

fn mode_bit(mode: u16) -> Option<u16> {
    PRIVATE_MODES.iter().position(|&tracked| tracked == mode).map(|index| 1 << index)
}
