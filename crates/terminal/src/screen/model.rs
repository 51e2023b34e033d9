//! vt100, with its gaps filled and its faults contained.
//!
//! It is given whole tokens only, and no strings, so it never holds half a character or an endless OSC. What it lacks
//! is translated into what it has. If it panics all the same, it is rebuilt from its text and the token is dropped.

use std::io;
use std::num::NonZeroU16;
use std::ops::Range;
use std::sync::Arc;

use super::guard::guarded;
use super::{Point, Snapshot};
use crate::Log;
use crate::lexer::{Csi, Kind, is_alternate_mode};
use crate::reader::{Reader, Token};
use crate::settings::{AUTOWRAP, FOCUS_EVENTS, ORIGIN, SAVE_CURSOR, Settings};
use crate::text::columns;

/// Characters that vt100 mishandles, and stand-ins of the same width that it is given instead. It widens a cell for
/// U+FE0F, which can make it panic, and it drops U+FFFD.
const STAND_INS: [(char, &str); 2] = [('\u{fe0f}', "\u{e01ef}"), ('\u{fffd}', "\u{10fffd}")];
const TAB_COLS: usize = 8;

pub(crate) struct Model {
    parser: vt100::Parser,
    settings: Settings,
    offset: u64,
    last_character: Option<char>,
}

impl Model {
    pub(super) fn new(point: &Point) -> Self {
        let settings = point.settings.clone();
        let mut model = Self { parser: blank(&settings), settings, offset: point.offset, last_character: None };
        model.jump(point);
        model
    }

    pub(super) fn offset(&self) -> u64 {
        self.offset
    }

    /// Row and column, from 0.
    pub fn cursor(&self) -> (u16, u16) {
        let (row, col) = self.parser.screen().cursor_position();
        (row, col.min(self.settings.cols - 1))
    }

    pub fn tab_stops(&self) -> Option<Arc<[u16]>> {
        self.settings.tab_stops.clone()
    }

    /// Passes over the output before `point`.
    pub(super) fn jump(&mut self, point: &Point) {
        self.adopt(&point.settings);
        self.send(&format!("\r{}", " ".repeat(point.column.into())));
        self.offset = point.offset;
    }

    /// Takes on settings that were reached through output that the model did not see.
    pub(super) fn adopt(&mut self, settings: &Settings) {
        self.settings = settings.clone();
        if guarded(|| self.restore_settings()).is_none() {
            self.rebuild();
        }
    }

    pub(super) fn feed(&mut self, log: &Log, range: Range<u64>) -> io::Result<()> {
        // The range may begin or end inside a note, where a reset leaves the alternate screen.
        let mut reader = Reader::open(log, range.clone(), true)?;
        let mut take_all = |model: &mut Self| {
            while let Some(token) = reader.next()? {
                model.offset = token.end();
                model.take(&token);
            }
            io::Result::Ok(())
        };
        loop {
            match guarded(|| take_all(self)) {
                Some(result) => break result?,
                None => self.rebuild(),
            }
        }
        self.offset = self.offset.max(range.end);
        Ok(())
    }

    pub fn snapshot(&mut self) -> Snapshot {
        let (text, ansi) = guarded(|| (self.text(), self.ansi())).unwrap_or_else(|| {
            self.rebuild();
            guarded(|| (self.text(), self.ansi())).unwrap_or_default()
        });
        let original = |text: String| {
            STAND_INS.iter().fold(text, |text, (character, stand_in)| text.replace(stand_in, &character.to_string()))
        };
        let (cursor_row, cursor_col) = self.cursor();
        let (alternate, cursor) = (self.settings.alternate, self.offset);
        Snapshot { text: original(text), ansi: original(ansi), cursor_row, cursor_col, alternate, cursor }
    }

    fn text(&self) -> String {
        let rows: Vec<String> = self.parser.screen().rows(0, self.settings.cols).collect();
        let rows: Vec<&str> = rows.iter().map(|row| row.trim_end_matches(' ')).collect();
        rows.join("\n").trim_end_matches('\n').to_owned()
    }

    fn ansi(&self) -> String {
        let (screen, settings) = (self.parser.screen(), &self.settings);
        let mut ansi = String::from(if settings.alternate { "\x1b[?1049h" } else { "" });
        ansi += "\x1b[?6l\x1b[r\x1b[?7h\x1b[4l\x1b(B\x0f";
        ansi += &screen.state_formatted();
        if settings.region.is_some() || settings.is_on(ORIGIN) {
            let origin = if settings.is_on(ORIGIN) { "\x1b[?6h" } else { "" };
            ansi += &[&settings.restoring_region(), origin, &self.moving_to(self.cursor())].concat();
        }
        let extras = [
            (!settings.is_on(AUTOWRAP), "\x1b[?7l"),
            (settings.is_on(FOCUS_EVENTS), "\x1b[?1004h"),
            (settings.insert, "\x1b[4h"),
        ];
        ansi.extend(extras.iter().filter(|(wanted, _)| *wanted).map(|(_, sequence)| *sequence));
        ansi + &settings.charsets.restoring()
    }

    /// The sequence that moves the cursor to a row and column of the whole screen.
    fn moving_to(&self, (row, col): (u16, u16)) -> String {
        let top = self.settings.region.filter(|_| self.settings.is_on(ORIGIN)).map_or(0, |(top, _)| top - 1);
        format!("\x1b[{};{}H", row.saturating_sub(top) + 1, col + 1)
    }

    fn send(&mut self, text: &str) {
        self.parser.process(text.as_bytes());
    }

    /// Replaces a parser that has panicked, keeping its text and cursor if they can be read.
    fn rebuild(&mut self) {
        let (text, cursor) = guarded(|| (self.text(), self.cursor())).unwrap_or_default();
        self.parser = blank(&self.settings);
        let redrawn = guarded(|| {
            self.switch_screens();
            // Characters without width are what it panics on.
            let plain: String = text.chars().filter(|&character| character == '\n' || columns(character) > 0).collect();
            self.send(&plain.replace('\n', "\r\n"));
            self.send(&format!("\x1b[{};{}H", cursor.0 + 1, cursor.1 + 1));
            self.restore_settings();
        });
        if redrawn.is_none() {
            self.parser = blank(&self.settings);
        }
    }

    /// Brings vt100 into line with the settings, and leaves the cursor where it is.
    fn restore_settings(&mut self) {
        self.resize();
        self.switch_screens();
        let cursor = self.cursor();
        self.send(&[self.settings.restoring(), self.moving_to(cursor)].concat());
    }

    fn resize(&mut self) {
        let (rows, cols) = size(&self.settings);
        if self.parser.screen().size() != (rows, cols) {
            // Otherwise a taller screen gains blank rows at the top, as many as this model happened to see scroll.
            self.parser.screen_mut().clear_scrollback();
            self.parser.set_size(rows, cols);
        }
    }

    fn switch_screens(&mut self) {
        if self.parser.screen().alternate_screen() != self.settings.alternate {
            let cursor = self.cursor();
            self.send(if self.settings.alternate { "\x1b[?1049h" } else { "\x1b[?1049l" });
            // vt100 homes the cursor on entry, and has a scroll region for each screen. Terminals do neither.
            let cursor = if self.settings.alternate { cursor } else { self.cursor() };
            self.send(&[self.settings.restoring_region(), self.moving_to(cursor)].concat());
        }
    }

    fn take(&mut self, token: &Token) {
        self.settings.apply(token);
        match (token.kind, token.bytes) {
            (Kind::Text | Kind::Invalid, _) => self.print(token.text()),
            (Kind::Control(b'\t'), _) => self.tab(1),
            (Kind::Csi, _) => self.control_sequence(token.bytes),
            (Kind::Escape, b"\x1bD") => self.send("\n"),
            (Kind::Escape, b"\x1bE") => self.send("\r\n"),
            (Kind::Escape, b"\x1bH") => self.set_tab_stop(true),
            (Kind::Control(_) | Kind::Escape, bytes) => self.parser.process(bytes),
            (Kind::Mark, _) => self.resize(),
            _ => {}
        }
    }

    fn print(&mut self, text: &str) {
        let Settings { charsets, insert, cols, .. } = self.settings;
        let wraps = self.settings.is_on(AUTOWRAP);
        self.last_character = text.chars().next_back();
        if text.is_ascii() && !charsets.draws_lines() && wraps && !insert {
            return self.send(text);
        }
        let text =
            STAND_INS.iter().fold(charsets.map(text), |text, (character, stand_in)| text.replace(*character, stand_in));
        if wraps && !insert {
            return self.send(&text);
        }
        for character in text.chars() {
            let width = columns(character) as u16;
            let overflows = self.parser.screen().cursor_position().1 + width > cols;
            if overflows && !wraps {
                self.move_to_column(cols.saturating_sub(width));
            }
            if insert && width > 0 {
                self.send(&format!("{}\x1b[{width}@", if overflows && wraps { "\r\n" } else { "" }));
            }
            self.send(character.encode_utf8(&mut [0; 4]));
        }
    }

    fn control_sequence(&mut self, sequence: &[u8]) {
        let csi = Csi::new(sequence);
        match (csi.prefix, csi.intermediate, csi.action) {
            (0, 0, b's') => self.send("\x1b7"),
            (0, 0, b'u') => self.send("\x1b8"),
            (0, 0, b'a') => self.send(&format!("\x1b[{}C", csi.count(0))),
            (0, 0, b'e') => self.send(&format!("\x1b[{}B", csi.count(0))),
            (0, 0, b'b') => self.repeat(csi.count(0)),
            (0, 0, b'I') => self.tab(csi.count(0).into()),
            (0, 0, b'Z') => self.back_tab(csi.count(0).into()),
            (0, 0, b'g') if csi.number(0) == 0 => self.set_tab_stop(false),
            (0, 0, b'g') if csi.number(0) == 3 => self.settings.tab_stops = Some(Arc::new([])),
            (0, 0, b'r') => self.send(&(self.settings.restoring_region() + "\x1b[H")),
            (0, b'!', b'p') => self.restore_settings(),
            (b'?', 0, b'h' | b'l') => csi.numbers().for_each(|mode| self.set_mode(mode, csi.action)),
            (0, 0, b'A' | b'B') => {
                // Moving cancels a pending wrap.
                self.move_to_column(self.cursor().1);
                self.parser.process(sequence);
            }
            _ => self.parser.process(sequence),
        }
    }

    fn set_mode(&mut self, mode: u16, action: u8) {
        match mode {
            _ if is_alternate_mode(mode) => self.switch_screens(),
            SAVE_CURSOR => self.send(if action == b'h' { "\x1b7" } else { "\x1b8" }),
            _ => self.send(&format!("\x1b[?{mode}{}", char::from(action))),
        }
    }

    /// Repeats to the end of the row at most, as tmux does, which bounds the work.
    fn repeat(&mut self, count: u16) {
        let room = self.settings.cols.saturating_sub(self.parser.screen().cursor_position().1);
        if let Some(character) = self.last_character {
            self.print(&character.to_string().repeat(count.min(room).into()));
        }
    }

    fn move_to_column(&mut self, col: u16) {
        if self.parser.screen().cursor_position().1 != col {
            self.send(&format!("\x1b[{}G", col + 1));
        }
    }

    fn stops(&self) -> Vec<u16> {
        let usual = || (0..self.settings.cols).step_by(TAB_COLS).collect();
        self.settings.tab_stops.as_ref().map_or_else(usual, |stops| stops.to_vec())
    }

    fn tab(&mut self, count: usize) {
        let (col, last) = (self.cursor().1, self.settings.cols - 1);
        if col < last {
            let stop = self.stops().into_iter().filter(|&stop| stop > col).nth(count - 1);
            self.move_to_column(stop.unwrap_or(last).min(last));
        }
    }

    fn back_tab(&mut self, count: usize) {
        let col = self.cursor().1;
        self.move_to_column(self.stops().into_iter().rev().filter(|&stop| stop < col).nth(count - 1).unwrap_or(0));
    }

    fn set_tab_stop(&mut self, wanted: bool) {
        let (mut stops, col) = (self.stops(), self.cursor().1);
        match stops.binary_search(&col) {
            Err(index) if wanted => stops.insert(index, col),
            Ok(index) if !wanted => drop(stops.remove(index)),
            _ => {}
        }
        self.settings.tab_stops = Some(stops.into());
    }
}

/// Rows and columns.
fn size(settings: &Settings) -> (NonZeroU16, NonZeroU16) {
    let side = |length| NonZeroU16::new(length).unwrap_or(NonZeroU16::MIN);
    (side(settings.rows), side(settings.cols))
}

fn blank(settings: &Settings) -> vt100::Parser {
    let (rows, cols) = size(settings);
    vt100::Parser::new(rows, cols, 0)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_model_that_panics_is_rebuilt_and_goes_on() {
        let primed = || {
            let mut model = Model::new(&Point::new(0, &Settings::new(10, 4)));
            // Sent past the stand-ins, this leaves a cell that vt100 cannot overwrite.
            model.send("\r\nkept\x1b[4;10H⚠\u{fe0f}");
            model
        };
        let output = "\x1b[3;10Hx\x1b[4;1Hafter";
        assert!(guarded(|| primed().send(output)).is_none(), "vt100 no longer panics on this");

        let (mut model, source) = (primed(), output.as_bytes().to_vec());
        model.feed(&Log { source: &source, nonce: "0", first: 0 }, 0..source.len() as u64).unwrap();
        let text = model.snapshot().text;
        assert!(text.starts_with("kept\n") && text.ends_with("\nafter"), "{text}");
    }
}
