//! Finds drawings of a row that later ones replace, so that they can be passed over. A dashboard prints little else.

use crate::attributes::starts_with_reset;
use crate::drawing::{Drawing, next_drawing};
use crate::lexer::{Csi, is_all_printable_ascii};

/// Rows below this one are never passed over.
const MAX_ROWS: usize = 200;
/// The next search comes at least this much later, so that output without redraws is hardly slowed.
const SEARCH_INTERVAL_BYTES: usize = 4 << 10;

/// Where a reader is, just after a jump of the cursor.
pub(crate) struct Place {
    pub offset: u64,
    pub row: usize,
    pub col: usize,
    pub cols: usize,
}

#[derive(Default)]
pub(crate) struct Redraws {
    next_search_at: u64,
}

/// Text that is drawn from the start of a row, up to the next jump.
#[derive(Clone, Copy, Default)]
struct Redraw {
    width: usize,
    erases_rest: bool,
    sets_attributes: bool,
    resets_attributes: bool,
}

/// A row's latest redraw, and the index to read from for it to have the right attributes.
#[derive(Clone, Copy)]
struct Latest {
    redraw: Redraw,
    read_from: usize,
}

impl Redraws {
    /// Gives how many of the `bytes` at `place` leave no trace. They are on rows for which `may_pass_over` holds, and
    /// are followed by a jump.
    pub fn replaced_length(&mut self, bytes: &[u8], place: &Place, may_pass_over: impl Fn(usize) -> bool) -> usize {
        if place.offset < self.next_search_at {
            return 0;
        }
        let (latest, searched) = find_latest(bytes, place, &may_pass_over);
        self.next_search_at = place.offset + searched.max(SEARCH_INTERVAL_BYTES) as u64;
        latest.iter().flatten().map(|latest| latest.read_from).min().unwrap_or(0)
    }
}

/// Follows redraws for as long as each replaces the one before it in its row. Also gives how far that was.
fn find_latest(bytes: &[u8], place: &Place, may_pass_over: &dyn Fn(usize) -> bool) -> (Vec<Option<Latest>>, usize) {
    let mut latest: Vec<Option<Latest>> = vec![None; MAX_ROWS];
    let mut cursor = (place.row, place.col);
    let mut rest = bytes;
    let mut start = 0;
    let mut attributes_start = None;
    while let (row @ ..MAX_ROWS, 0) = cursor
        && let Some((redraw, jump)) = Redraw::take(&mut rest)
        && (1..=place.cols).contains(&redraw.width)
        && latest[row].map_or_else(|| may_pass_over(row), |earlier| redraw.replaces(earlier.redraw))
    {
        latest[row] = Some(Latest { redraw, read_from: attributes_start.unwrap_or(start) });
        if redraw.resets_attributes || redraw.sets_attributes && attributes_start.is_none() {
            attributes_start = Some(start);
        }
        start = bytes.len() - rest.len() - jump.len();
        let jump = Csi::new(jump);
        cursor = (usize::from(jump.count(0)) - 1, usize::from(jump.count(1)) - 1);
    }
    (latest, start)
}

impl Redraw {
    /// Takes the first one off `bytes`, and the jump after it.
    #[inline]
    fn take<'a>(bytes: &mut &'a [u8]) -> Option<(Self, &'a [u8])> {
        let mut redraw = Self::default();
        loop {
            let (kind, piece) = next_drawing(bytes)?;
            *bytes = &bytes[piece.len()..];
            match kind {
                Drawing::Text if is_all_printable_ascii(piece) => redraw.width += piece.len(),
                Drawing::Erase if piece == b"\x1b[K" => redraw.erases_rest = true,
                Drawing::Attributes if starts_with_reset(piece) => redraw.resets_attributes = true,
                Drawing::Attributes => redraw.sets_attributes = true,
                Drawing::Jump => return Some((redraw, piece)),
                _ => return None,
            }
        }
    }

    fn replaces(self, earlier: Self) -> bool {
        self.erases_rest || !earlier.erases_rest && self.width >= earlier.width
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_what_is_wholly_replaced_is_passed_over() {
        // The bar is where reading goes on.
        for output in [
            "old\x1b[2Hold|\x1b[Hnew\x1b[2Hnewer\x1b[H",
            "long|\x1b[Hx\x1b[K\x1b[H",
            "|long\x1b[Hnew\x1b[H",
            "|x\x1b[K\x1b[Hlonger\x1b[H",
            "|old\x1b[1;2Hnew\x1b[H",
            "|old\x1b[Hthis wraps\x1b[H",
            "a|\x1b[H\x1b[31mb\x1b[Hc\x1b[H",
            "\x1b[31ma|\x1b[Hb\x1b[m\x1b[Hc\x1b[H",
        ] {
            let place = Place { offset: 0, row: 0, col: 0, cols: 8 };
            let length = Redraws::default().replaced_length(output.replace('|', "").as_bytes(), &place, |_| true);
            assert_eq!(Some(length), output.find('|'), "{output:?}");
        }
    }
}
