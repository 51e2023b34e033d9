//! Answers to what programs ask a terminal. Unanswered, many of them hang or wait for a timeout.
//!
//! Nothing that a program wrote is ever sent back, apart from the number of a mode.

use crate::lexer::{BEL, Csi, Kind};
use crate::reader::Token;
use crate::settings::{ORIGIN, Settings};

/// Light grey on black.
const FOREGROUND: &str = "rgb:e5e5/e5e5/e5e5";
const BACKGROUND: &str = "rgb:0000/0000/0000";
/// The size that a cell is said to have, in pixels.
const CELL_WIDTH: u16 = 8;
const CELL_HEIGHT: u16 = 16;

/// Whether answering this token takes the cursor's position.
pub(crate) fn asks_position(token: &Token) -> bool {
    matches!(token.bytes, b"\x1b[6n" | b"\x1b[?6n")
}

/// The answer to a token for which [`asks_position`] holds. Row and column count from 0.
pub(crate) fn position(token: &Token, settings: &Settings, (row, col): (u16, u16)) -> String {
    let top = settings.region.filter(|_| settings.is_on(ORIGIN)).map_or(0, |(top, _)| top - 1);
    let prefix = if token.bytes[2] == b'?' { "?" } else { "" };
    format!("\x1b[{prefix}{};{}R", row.saturating_sub(top) + 1, col + 1)
}

/// The answer to any other query.
#[inline]
pub(crate) fn answer(token: &Token, settings: &Settings) -> Option<String> {
    match token.kind {
        Kind::Csi if matches!(token.bytes.last(), Some(b'c' | b'n' | b'p' | b'q' | b't')) => {
            report(Csi::new(token.bytes), settings)
        }
        Kind::Opaque => colour(token.bytes),
        _ => None,
    }
}

fn report(csi: Csi, settings: &Settings) -> Option<String> {
    let Settings { cols, rows, .. } = settings;
    let state = |on: Option<bool>| on.map_or(0, |on| if on { 1 } else { 2 });
    Some(match (csi.prefix, csi.intermediate, csi.action, csi.number(0)) {
        (0, 0, b'n', 5) => "\x1b[0n".to_owned(),
        (0, 0, b'c', 0) => "\x1b[?62;22c".to_owned(),
        // An answer that is echoed has more than one parameter, and must not be answered in turn.
        (b'>', 0, b'c', 0) if !csi.params.contains(&b';') => "\x1b[>1;10;0c".to_owned(),
        (b'>', 0, b'q', 0) => format!("\x1bP>|shelld {}\x1b\\", env!("CARGO_PKG_VERSION")),
        (b'?', b'$', b'p', mode) => format!("\x1b[?{mode};{}$y", state(settings.mode(mode))),
        (0, b'$', b'p', mode) => format!("\x1b[{mode};{}$y", state((mode == 4).then_some(settings.insert))),
        (0, 0, b't', 14) => format!("\x1b[4;{};{}t", rows * CELL_HEIGHT, cols * CELL_WIDTH),
        (0, 0, b't', 16) => format!("\x1b[6;{CELL_HEIGHT};{CELL_WIDTH}t"),
        (0, 0, b't', 18) => format!("\x1b[8;{rows};{cols}t"),
        (0, 0, b't', 19) => format!("\x1b[9;{rows};{cols}t"),
        _ => return None,
    })
}

fn colour(string: &[u8]) -> Option<String> {
    let (number, colour) = match string.get(..6)? {
        b"\x1b]10;?" => (10, FOREGROUND),
        b"\x1b]11;?" => (11, BACKGROUND),
        b"\x1b]12;?" => (12, FOREGROUND),
        _ => return None,
    };
    Some(format!("\x1b]{number};{colour}{}", if string.ends_with(&[BEL]) { "\x07" } else { "\x1b\\" }))
}
