//! A point in a log from which a later follower can take over, without reading what came before.

use serde::{Deserialize, Serialize};

use crate::lexer::lex;
use crate::reader::Token;
use crate::screen::Point;
use crate::settings::Settings;

/// This is a stored format.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Bookmark {
    pub offset: u64,
    cols: u16,
    rows: u16,
    column: u16,
    /// The sequences that bring a new terminal to the settings there.
    setup: String,
}

impl Bookmark {
    /// `None` where sequences could not tell all of the settings.
    pub(crate) fn at(Point { offset, settings, column }: &Point) -> Option<Self> {
        Some(Self {
            offset: *offset,
            cols: settings.cols,
            rows: settings.rows,
            column: *column,
            setup: settings.setup()?,
        })
    }

    pub(crate) fn point(&self) -> Point {
        let (mut settings, mut rest) = (Settings::new(self.cols, self.rows), self.setup.as_bytes());
        while let Some((kind, length)) = lex(rest, "", true) {
            settings.apply(&Token { kind, bytes: &rest[..length], start: 0, noted: false });
            rest = &rest[length..];
        }
        Point { offset: self.offset, settings, column: self.column }
    }
}
