//! Finds the points in a log from which the screen can be rebuilt: a clear, a repaint, or enough scrolling since.
//!
//! It sees every byte of a flood, so it only counts, and gives its large points to a callback instead of returning them.
//! A saved cursor does not survive a clear or scrolling, nor does the column in a flood that has LF but never CR.

use super::repaints::Repaints;
use crate::lexer::{Csi, Kind, is_all_printable_ascii, is_charset_or_keypad};
use crate::marks::parse_size;
use crate::reader::Token;
use crate::settings::{AUTOWRAP, Settings, affects_cursor};

/// An offset, and what a model needs to start there.
#[derive(Debug, Clone)]
pub(crate) struct Point {
    pub offset: u64,
    pub settings: Settings,
    /// How many cells of the cursor's row are behind it.
    pub column: u16,
}

impl Point {
    pub fn new(offset: u64, settings: &Settings) -> Self {
        Self { offset, settings: settings.clone(), column: 0 }
    }
}

/// One half of clearing the screen, which takes both, in either order.
#[derive(Clone, Copy, PartialEq)]
enum Half {
    Home,
    Erase,
}

pub(crate) struct Landmarks {
    /// A point that counts once two screens have scrolled by: one to reach the bottom, and one to replace all rows.
    candidate: Option<Point>,
    /// At least this many rows have passed since the candidate.
    rows: usize,
    /// The cells written since the last CR, while all of them were plain ASCII.
    cells: Option<u64>,
    /// The last token, and where it began, if it was half of a clear.
    half: Option<(Half, u64)>,
    repaints: Repaints,
}

impl Landmarks {
    pub fn new() -> Self {
        Self { candidate: None, rows: 0, cells: None, half: None, repaints: Repaints::default() }
    }

    /// For a terminal whose cursor is known to have this many cells behind it.
    pub fn at_column(column: u16) -> Self {
        Self { cells: Some(column.into()), ..Self::new() }
    }

    /// Takes bytes without an ESC, which begin at `offset` under `settings`.
    #[inline]
    pub fn plain(&mut self, bytes: &[u8], offset: u64, settings: &Settings, mut found: impl FnMut(Point)) {
        self.repaints.plain(bytes, &mut found);
        if self.has_scrolled(bytes, offset, settings) {
            self.repaints = Repaints::default();
            self.candidate.take().into_iter().for_each(found);
        }
    }

    fn has_scrolled(&mut self, bytes: &[u8], offset: u64, settings: &Settings) -> bool {
        self.half = None;
        let cols = u64::from(settings.cols);
        if self.candidate.is_none() && settings.region.is_none() {
            let column = self.cells.filter(|&cells| cells > 0).map_or(0, |cells| (cells - 1) % cols + 1);
            self.candidate = Some(Point { column: column as u16, ..Point::new(offset, settings) });
            self.rows = 0;
        }
        let before = self.cells;
        let line_start = memchr::memrchr2(b'\r', b'\n', bytes).map(|at| at + 1);
        let line = &bytes[line_start.unwrap_or(0)..];
        if let Some(start) = line_start {
            self.rows += count_lines(&bytes[..start]);
            // After a bare LF the column depends on all that came before.
            self.cells = (bytes[..start].ends_with(b"\r") || bytes[..start].ends_with(b"\r\n")).then_some(0);
        }
        self.cells = self.cells.filter(|_| is_all_printable_ascii(line)).map(|cells| cells + line.len() as u64);
        if let (None, Some(before), Some(now)) = (line_start, before, self.cells)
            && settings.is_on(AUTOWRAP)
        {
            self.rows += (now.saturating_sub(1) / cols - before.saturating_sub(1) / cols) as usize;
        }
        self.candidate.is_some() && self.rows > 2 * usize::from(settings.rows)
    }

    /// Takes any other token, with the settings from before it.
    #[inline]
    pub fn token(&mut self, token: &Token, settings: &Settings, mut found: impl FnMut(Point)) {
        self.repaints.token(token, settings, &mut found);
        if let Some(offset) = self.cleared(token, settings) {
            self.repaints = Repaints::default();
            found(Point::new(offset, settings));
        }
    }

    /// Where the clear began that `token` completes.
    #[inline]
    fn cleared(&mut self, token: &Token, settings: &Settings) -> Option<u64> {
        let half = self.half.take();
        match (token.kind, token.bytes) {
            (Kind::Csi, _) => return self.control_sequence(token, half, settings),
            (Kind::Escape, escape) if is_charset_or_keypad(escape) => {}
            (Kind::Escape, _) => (self.candidate, self.cells) = (None, None),
            (Kind::Mark, mark) if parse_size(mark).is_some() => (self.candidate, self.cells) = (None, None),
            _ => {}
        }
        None
    }

    fn control_sequence(&mut self, token: &Token, previous: Option<(Half, u64)>, settings: &Settings) -> Option<u64> {
        let csi = Csi::new(token.bytes);
        match csi.plain() {
            Some(b'm' | b'K' | b'n' | b'c') => return None,
            None if csi.alternate().is_none() && !csi.numbers().any(affects_cursor) => return None,
            Some(b'A' | b'F') => self.rows = self.rows.saturating_sub(csi.count(0).into()),
            Some(b'B' | b'C' | b'D' | b'E' | b'G' | b'P' | b'X' | b'@' | b'b') => {}
            Some(b'J') if csi.number(0) == 0 => {}
            _ => self.candidate = None,
        }
        self.cells = None;
        let half = match (csi.plain()?, csi.number(0), previous) {
            (b'H' | b'f', 0 | 1, _) if csi.count(1) == 1 && settings.region.is_none() => Half::Home,
            (b'J', 2, _) | (b'J', 0, Some((Half::Home, _))) => Half::Erase,
            _ => return None,
        };
        self.half = Some((half, token.start));
        previous.filter(|&(other, _)| other != half).map(|(_, offset)| offset)
    }
}

fn count_lines(bytes: &[u8]) -> usize {
    memchr::memchr_iter(b'\n', bytes).count()
}
