//! Finds repaint points: offsets in a log before which nothing shows any more, so that the screen can be rebuilt from
//! there. One comes with a clear, with a frame that paints every row, and once enough lines have scrolled by.
//!
//! This code sees every byte of a flood, so it only counts. Points are large, so they go to a callback instead of being
//! returned. Two things are lost at such a point: a cursor that was saved before a clear or scrolling, and the column
//! in a flood that has LF but never CR.

use super::full_frames::FullFrames;
use crate::lexer::{Csi, Kind, is_all_printable_ascii, is_charset_or_keypad};
use crate::marks::parse_size;
use crate::reader::Token;
use crate::settings::{AUTOWRAP, Settings, affects_cursor};

/// An offset, and what a model needs to start there.
#[derive(Debug, Clone)]
pub(crate) struct RepaintPoint {
    pub offset: u64,
    pub settings: Settings,
    /// How many cells of the cursor's row are behind it.
    pub column: u16,
}

impl RepaintPoint {
    pub fn new(offset: u64, settings: &Settings) -> Self {
        Self { offset, settings: settings.clone(), column: 0 }
    }
}

/// Clearing the screen takes both of these steps, in either order.
#[derive(Clone, Copy, PartialEq)]
enum ClearStep {
    Home,
    Erase,
}

pub(crate) struct RepaintPoints {
    /// A point that counts once two screens have scrolled by: one to reach the bottom, and one to replace all rows.
    candidate: Option<RepaintPoint>,
    /// At least this many rows have passed since the candidate.
    rows_since_candidate: usize,
    /// The cells written since the last CR. `None` unless all of them were plain ASCII.
    cells_in_line: Option<u64>,
    /// The last token, and its offset, if it was a step of a clear.
    last_clear_step: Option<(ClearStep, u64)>,
    full_frames: FullFrames,
}

impl RepaintPoints {
    pub fn new() -> Self {
        Self {
            candidate: None,
            rows_since_candidate: 0,
            cells_in_line: None,
            last_clear_step: None,
            full_frames: FullFrames::default(),
        }
    }

    /// For a terminal whose cursor is known to have this many cells behind it.
    pub fn at_column(column: u16) -> Self {
        Self { cells_in_line: Some(column.into()), ..Self::new() }
    }

    /// Whether nothing is being counted towards a point, as after a jump to the middle of the screen.
    #[inline]
    pub fn has_nothing_under_way(&self) -> bool {
        let is_counting_rows = self.candidate.is_some() || self.cells_in_line.is_some();
        !is_counting_rows && self.last_clear_step.is_none() && !self.full_frames.is_in_frame()
    }

    /// Takes bytes without an ESC, which begin at `offset` under `settings`.
    #[inline]
    pub fn feed_plain(&mut self, bytes: &[u8], offset: u64, settings: &Settings, mut found: impl FnMut(RepaintPoint)) {
        self.full_frames.feed_plain(bytes, &mut found);
        self.last_clear_step = None;
        if self.candidate.is_none() && settings.region.is_none() {
            self.start_candidate(offset, settings);
        }
        self.count_rows(bytes, settings);
        if self.rows_since_candidate > 2 * usize::from(settings.rows)
            && let Some(point) = self.candidate.take()
        {
            self.full_frames = FullFrames::default();
            found(point);
        }
    }

    fn start_candidate(&mut self, offset: u64, settings: &Settings) {
        // A full row has all of its cells behind the cursor, since the wrap comes only with the next character.
        let column = match self.cells_in_line {
            None | Some(0) => 0,
            Some(cells) => (cells - 1) % u64::from(settings.cols) + 1,
        };
        self.candidate = Some(RepaintPoint { column: column as u16, ..RepaintPoint::new(offset, settings) });
        self.rows_since_candidate = 0;
    }

    /// Counts the rows that `bytes` move down: their line feeds or, if they have no line end, their wraps.
    fn count_rows(&mut self, bytes: &[u8], settings: &Settings) {
        if let Some(last_line_end) = memchr::memrchr2(b'\r', b'\n', bytes) {
            let (whole_lines, last_line) = bytes.split_at(last_line_end + 1);
            self.rows_since_candidate += memchr::memchr_iter(b'\n', whole_lines).count();
            // After a bare LF the column depends on all that came before.
            let starts_in_first_column = whole_lines.ends_with(b"\r") || whole_lines.ends_with(b"\r\n");
            let is_countable = starts_in_first_column && is_all_printable_ascii(last_line);
            self.cells_in_line = is_countable.then_some(last_line.len() as u64);
            return;
        }
        let Some(cells_before) = self.cells_in_line else { return };
        if !is_all_printable_ascii(bytes) {
            self.cells_in_line = None;
            return;
        }
        let cells_after = cells_before + bytes.len() as u64;
        self.cells_in_line = Some(cells_after);
        if settings.is_on(AUTOWRAP) {
            let wraps = |cells: u64| cells.saturating_sub(1) / u64::from(settings.cols);
            self.rows_since_candidate += (wraps(cells_after) - wraps(cells_before)) as usize;
        }
    }

    /// Takes any other token, with the settings from before it.
    #[inline]
    pub fn feed_token(&mut self, token: &Token, settings: &Settings, mut found: impl FnMut(RepaintPoint)) {
        self.full_frames.feed_token(token, settings, &mut found);
        let previous_step = self.last_clear_step.take();
        match token.kind {
            Kind::Csi => {
                if let Some(clear_start) = self.feed_csi(token, previous_step, settings) {
                    self.full_frames = FullFrames::default();
                    found(RepaintPoint::new(clear_start, settings));
                }
            }
            Kind::Escape if !is_charset_or_keypad(token.bytes) => self.forget_position(),
            Kind::Mark if parse_size(token.bytes).is_some() => self.forget_position(),
            _ => {}
        }
    }

    fn forget_position(&mut self) {
        self.candidate = None;
        self.cells_in_line = None;
    }

    /// If `token` completes a clear, gives the offset at which that began.
    fn feed_csi(&mut self, token: &Token, previous_step: Option<(ClearStep, u64)>, settings: &Settings) -> Option<u64> {
        let csi = Csi::new(token.bytes);
        match csi.plain_action() {
            // Attributes, erasing in a row, queries and most modes leave the cursor where it is.
            Some(b'm' | b'K' | b'n' | b'c') => return None,
            None if !csi.switches_screens() && !csi.numbers().any(affects_cursor) => return None,
            // Moving up takes back rows that have been counted.
            Some(b'A' | b'F') => {
                self.rows_since_candidate = self.rows_since_candidate.saturating_sub(csi.count(0).into());
            }
            // Moving down or sideways, editing a row and erasing below never move the cursor up.
            Some(b'B' | b'C' | b'D' | b'E' | b'G' | b'P' | b'X' | b'@' | b'b') => {}
            Some(b'J') if csi.number(0) == 0 => {}
            _ => self.candidate = None,
        }
        self.cells_in_line = None;

        let follows_home = matches!(previous_step, Some((ClearStep::Home, _)));
        let step = match (csi.plain_action()?, csi.number(0)) {
            (b'H' | b'f', 0 | 1) if csi.count(1) == 1 && settings.region.is_none() => ClearStep::Home,
            (b'J', 2) => ClearStep::Erase,
            (b'J', 0) if follows_home => ClearStep::Erase,
            _ => return None,
        };
        self.last_clear_step = Some((step, token.start));
        let (first_step, clear_start) = previous_step?;
        (first_step != step).then_some(clear_start)
    }
}
