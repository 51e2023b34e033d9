//! The state of a terminal apart from its cells and cursor: small, and cheap enough to track through a flood.

use std::sync::Arc;

use shelld_protocol::limits::TERMINAL_SIDE;

use crate::lexer::{Csi, Kind, is_alternate_mode};
use crate::marks::parse_size;
use crate::pen::Pen;
use crate::reader::Token;

pub(crate) const APPLICATION_CURSOR: u16 = 1;
pub(crate) const ORIGIN: u16 = 6;
pub(crate) const AUTOWRAP: u16 = 7;
const SHOW_CURSOR: u16 = 25;
pub(crate) const FOCUS_EVENTS: u16 = 1004;
pub(crate) const SAVE_CURSOR: u16 = 1048;
pub(crate) const BRACKETED_PASTE: u16 = 2004;
/// The DEC private modes that are tracked, besides the alternate screen. The unnamed ones concern the mouse.
const PRIVATE_MODES: [u16; 12] =
    [AUTOWRAP, SHOW_CURSOR, APPLICATION_CURSOR, ORIGIN, FOCUS_EVENTS, BRACKETED_PASTE, 9, 1000, 1002, 1003, 1005, 1006];
/// Of those, the first two are on at first.
const DEFAULT_MODES: u16 = 0b11;
/// What `_` to `~` show in the DEC line drawing set.
const LINE_DRAWING: [char; 32] = [
    ' ', '◆', '▒', '␉', '␌', '␍', '␊', '°', '±', '␤', '␋', '┘', '┐', '┌', '└', '┼', '⎺', '⎻', '─', '⎼', '⎽', '├', '┤',
    '┴', '┬', '│', '≤', '≥', 'π', '≠', '£', '·',
];

/// What the daemon needs to know about a terminal without looking at its screen.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Modes {
    /// A full-screen program is up.
    pub alternate: bool,
    pub application_cursor: bool,
    pub bracketed_paste: bool,
    /// There is visible text since the last LF.
    pub unfinished_line: bool,
}

/// Which of G0 and G1 is in use, and which of them draw lines.
#[derive(Debug, Clone, Copy, Default)]
pub(crate) struct Charsets {
    lines: [bool; 2],
    shifted: bool,
}

impl Charsets {
    pub fn draws_lines(&self) -> bool {
        self.lines[usize::from(self.shifted)]
    }

    /// Whether SO and SI make any difference.
    pub fn can_draw_lines(&self) -> bool {
        self.lines.contains(&true)
    }

    pub fn designate(&mut self, sequence: &[u8]) {
        if let [slot @ (b'(' | b')'), set] = sequence {
            self.lines[usize::from(slot - b'(')] = *set == b'0';
        }
    }

    pub fn shift(&mut self, control: u8) {
        if matches!(control, 0x0e | 0x0f) {
            self.shifted = control == 0x0e;
        }
    }

    pub fn map(&self, text: &str) -> String {
        let drawn = |character: char| LINE_DRAWING.get((character as usize).wrapping_sub(b'_'.into())).copied();
        text.chars().map(|character| drawn(character).filter(|_| self.draws_lines()).unwrap_or(character)).collect()
    }

    /// The sequences that bring a terminal to this state.
    pub fn restoring(&self) -> String {
        let [g0, g1] = self.lines.map(|lines| if lines { '0' } else { 'B' });
        format!("\x1b({g0}\x1b){g1}{}", if self.shifted { '\x0e' } else { '\x0f' })
    }
}

#[derive(Debug, Clone)]
pub(crate) struct Settings {
    pub cols: u16,
    pub rows: u16,
    pub alternate: bool,
    pub insert: bool,
    keypad: bool,
    private_modes: u16,
    /// The scroll region's first and last row, from 1, unless it is the whole screen.
    pub region: Option<(u16, u16)>,
    pub charsets: Charsets,
    saved_charsets: Charsets,
    /// The columns of the tab stops in order, unless they are the usual ones.
    pub tab_stops: Option<Arc<[u16]>>,
    pub pen: Pen,
}

impl Settings {
    pub fn new(cols: u16, rows: u16) -> Self {
        Self {
            cols: cols.clamp(1, TERMINAL_SIDE),
            rows: rows.clamp(1, TERMINAL_SIDE),
            alternate: false,
            insert: false,
            keypad: false,
            private_modes: DEFAULT_MODES,
            region: None,
            charsets: Charsets::default(),
            saved_charsets: Charsets::default(),
            tab_stops: None,
            pen: Pen::PLAIN,
        }
    }

    /// The state of a DEC private mode, if it is a known one.
    pub fn mode(&self, mode: u16) -> Option<bool> {
        let tracked = || bit(mode).map(|bit| self.private_modes & bit != 0);
        if is_alternate_mode(mode) { Some(self.alternate) } else { tracked() }
    }

    pub fn is_on(&self, mode: u16) -> bool {
        self.mode(mode) == Some(true)
    }

    #[inline]
    pub fn apply(&mut self, token: &Token) {
        match (token.kind, token.bytes) {
            (Kind::Csi, _) => self.control_sequence(token.bytes),
            (Kind::Control(control), _) => self.charsets.shift(control),
            (Kind::Escape, b"\x1bc") => *self = Self::new(self.cols, self.rows),
            (Kind::Escape, b"\x1b=" | b"\x1b>") => self.keypad = token.bytes[1] == b'=',
            (Kind::Escape, b"\x1b7") => self.saved_charsets = self.charsets,
            (Kind::Escape, b"\x1b8") => self.charsets = self.saved_charsets,
            (Kind::Escape, sequence) => self.charsets.designate(&sequence[1..]),
            // Binary noise switches line drawing on by chance, which must not garble the next command.
            (Kind::NoteStart, _) => self.charsets = Charsets::default(),
            (Kind::Mark, mark) => self.resize(parse_size(mark).map(|(cols, rows)| Self::new(cols, rows))),
            _ => {}
        }
    }

    fn resize(&mut self, sized: Option<Self>) {
        if let Some(Self { cols, rows, .. }) = sized.filter(|sized| (sized.cols, sized.rows) != (self.cols, self.rows))
        {
            (self.cols, self.rows, self.region) = (cols, rows, None);
        }
    }

    fn control_sequence(&mut self, sequence: &[u8]) {
        let csi = Csi::new(sequence);
        let on = csi.action == b'h';
        match (csi.prefix, csi.intermediate, csi.action) {
            (0, 0, b'm') => self.pen.add(sequence),
            (b'?', 0, b'h' | b'l') => csi.numbers().for_each(|mode| self.set_mode(mode, on)),
            (0, 0, b'h' | b'l') if csi.numbers().any(|mode| mode == 4) => self.insert = on,
            (0, 0, b'r') => {
                let top = csi.count(0);
                let bottom = Some(csi.number(1)).filter(|bottom| (1..self.rows).contains(bottom)).unwrap_or(self.rows);
                if top < bottom {
                    self.region = Some((top, bottom)).filter(|&region| region != (1, self.rows));
                }
            }
            (0, b'!', b'p') => {
                for mode in [APPLICATION_CURSOR, ORIGIN, AUTOWRAP, SHOW_CURSOR] {
                    self.set_mode(mode, matches!(mode, AUTOWRAP | SHOW_CURSOR));
                }
                (self.insert, self.keypad, self.region, self.pen) = (false, false, None, Pen::PLAIN);
                self.charsets = Charsets::default();
            }
            _ => {}
        }
    }

    fn set_mode(&mut self, mode: u16, on: bool) {
        if is_alternate_mode(mode) {
            self.alternate = on;
        } else if let Some(bit) = bit(mode) {
            self.private_modes = if on { self.private_modes | bit } else { self.private_modes & !bit };
        }
    }

    /// The sequences that turn new settings into these, unless the alternate screen is up or tab stops were moved.
    pub fn setup(&self) -> Option<String> {
        let insert = if self.insert { "\x1b[4h" } else { "" };
        let charsets = [self.saved_charsets.restoring(), self.charsets.restoring()].join("\x1b7");
        (!self.alternate && self.tab_stops.is_none()).then(|| self.restoring() + insert + &charsets)
    }

    /// The sequence that sets this scroll region. It homes the cursor.
    pub fn restoring_region(&self) -> String {
        self.region.map_or("\x1b[r".to_owned(), |(top, bottom)| format!("\x1b[{top};{bottom}r"))
    }

    /// The sequences that set the modes, the scroll region and the attributes. They home the cursor.
    pub fn restoring(&self) -> String {
        let modes = |on: bool| {
            let wanted = PRIVATE_MODES.into_iter().filter(move |&mode| self.is_on(mode) == on);
            wanted.map(move |mode| format!("\x1b[?{mode}{}", if on { 'h' } else { 'l' }))
        };
        let modes: String = modes(false).chain(modes(true)).collect();
        let keypad = if self.keypad { '=' } else { '>' };
        let pen = String::from_utf8_lossy(self.pen.sequences());
        format!("{}{modes}\x1b{keypad}\x1b[m{pen}", self.restoring_region())
    }
}

/// The private modes that bear on where the cursor is or goes.
pub(crate) fn affects_cursor(mode: u16) -> bool {
    matches!(mode, ORIGIN | AUTOWRAP | SAVE_CURSOR)
}

fn bit(mode: u16) -> Option<u16> {
    PRIVATE_MODES.iter().position(|&tracked| tracked == mode).map(|index| 1 << index)
}
