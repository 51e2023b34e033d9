//! The screen's cells and cursor. This wraps the crate vt100, adds the sequences that it lacks and survives its panics.
//!
//! It is given whole tokens only, and no strings, so it never holds half a character or an endless OSC. What it lacks
//! is translated into what it has. If it panics all the same, it is rebuilt from its text and the token is dropped.

use std::io;
use std::num::NonZeroU16;
use std::ops::Range;
use std::sync::Arc;

use super::cell_updates::CellUpdates;
use super::panics::catch_panic;
use super::{RepaintPoint, Snapshot};
use crate::Log;
use crate::attributes::starts_with_reset;
use crate::lexer::{Csi, Kind, is_alternate_mode};
use crate::reader::{Reader, Token, Unfinished};
use crate::redraws::Redraws;
use crate::settings::{AUTOWRAP, CursorPosition, FOCUS_EVENTS, ORIGIN, SAVE_CURSOR, Settings};
use crate::text::{TAB_COLS, columns};

/// Characters that vt100 mishandles, and substitutes of the same width that it is given instead. It widens a cell for
/// U+FE0F, which can make it panic, and it drops U+FFFD.
const SUBSTITUTES: [(char, &str); 2] = [('\u{fe0f}', "\u{e01ef}"), ('\u{fffd}', "\u{10fffd}")];
/// Drawing gathered updates has a cost of its own, so it is done at most once in this many tokens.
const TOKENS_BETWEEN_GATHERINGS: usize = 64;

pub(crate) struct Model {
    parser: vt100::Parser,
    settings: Settings,
    offset: u64,
    last_character: Option<char>,
    /// vt100 may have restored attributes with a saved cursor, so that those in `settings` are not the real ones.
    has_restored_attributes: bool,
}

impl Model {
    pub(super) fn new(point: &RepaintPoint) -> Self {
        let settings = point.settings.clone();
        let parser = blank_parser(&settings);
        let mut model =
            Self { parser, settings, offset: point.offset, last_character: None, has_restored_attributes: false };
        model.jump_to(point);
        model
    }

    pub(super) fn offset(&self) -> u64 {
        self.offset
    }

    pub fn cursor(&self) -> CursorPosition {
        let (row, col) = self.parser.screen().cursor_position();
        CursorPosition { row, col: col.min(self.settings.cols - 1) }
    }

    /// The cursor's column as vt100 has it, which is one past the last while a wrap is pending.
    fn unclamped_column(&self) -> u16 {
        let (_, col) = self.parser.screen().cursor_position();
        col
    }

    pub fn tab_stops(&self) -> Option<Arc<[u16]>> {
        self.settings.tab_stops.clone()
    }

    /// Passes over the output before `point`.
    pub(super) fn jump_to(&mut self, point: &RepaintPoint) {
        self.replace_settings(&point.settings);
        self.send(&format!("\r{}", " ".repeat(point.column.into())));
        self.offset = point.offset;
    }

    /// Takes on settings that were reached through output that the model did not see.
    pub(super) fn replace_settings(&mut self, settings: &Settings) {
        self.settings = settings.clone();
        if catch_panic(|| self.restore_settings()).is_none() {
            self.rebuild();
        }
    }

    pub(super) fn feed(&mut self, log: &Log, range: Range<u64>) -> io::Result<()> {
        // The range may begin or end inside a note, where a reset leaves the alternate screen.
        let mut reader = Reader::open(log, range.clone(), Unfinished::Give)?;
        loop {
            match catch_panic(|| self.apply_all(&mut reader)) {
                Some(result) => break result?,
                // The reader is past the token that caused the panic, so the next round goes on after it.
                None => self.rebuild(),
            }
        }
        self.offset = self.offset.max(range.end);
        Ok(())
    }

    fn apply_all(&mut self, reader: &mut Reader) -> io::Result<()> {
        let mut updates = None;
        let mut redraws = Redraws::default();
        let mut tokens_to_wait = 0;
        let result = loop {
            let token = match reader.next() {
                Ok(Some(token)) => token,
                other => break other.map(drop),
            };
            self.offset = token.end();
            if tokens_to_wait > 0 {
                tokens_to_wait -= 1;
            } else if self.gather(&token, &mut updates) {
                if let Some(updates) = updates.as_ref().filter(|_| token.is_jump()) {
                    reader.take_buffered(|bytes| redraws.replaced_length(bytes, &updates.place(self.offset), |_| true));
                }
                continue;
            } else if let Some(updates) = updates.take() {
                self.draw(updates);
                tokens_to_wait = TOKENS_BETWEEN_GATHERINGS;
            }
            self.apply(&token);
        };
        if let Some(updates) = updates {
            self.draw(updates);
        }
        result
    }

    /// Gives false if the token has yet to be applied, after any `updates`.
    #[inline]
    fn gather(&mut self, token: &Token, updates: &mut Option<CellUpdates>) -> bool {
        if updates.is_none() && !self.has_restored_attributes && !self.settings.attributes.is_partial {
            *updates = CellUpdates::begin(token, &self.settings);
        }
        let Some(updates) = updates else { return false };
        // Programs hide the cursor, or hold the picture, around each batch of updates. Neither touches a cell.
        if matches!(token.bytes, b"\x1b[?25l" | b"\x1b[?25h" | b"\x1b[?2026h" | b"\x1b[?2026l") {
            self.apply(token);
            return true;
        }
        if !updates.gather(token, &self.settings) {
            return false;
        }
        self.settings.apply(token);
        if token.kind == Kind::Text {
            self.last_character = token.text().chars().next_back();
        }
        true
    }

    fn draw(&mut self, updates: CellUpdates) {
        updates.draw(&self.settings.attributes.clone(), |piece| {
            if catch_panic(|| self.send(piece)).is_none() {
                self.rebuild();
            }
        });
    }

    pub fn snapshot(&mut self) -> Snapshot {
        let mut rendered = catch_panic(|| (self.text(), self.ansi()));
        if rendered.is_none() {
            self.rebuild();
            rendered = catch_panic(|| (self.text(), self.ansi()));
        }
        let (text, ansi) = rendered.unwrap_or_default();
        let cursor = self.cursor();
        Snapshot {
            text: without_substitutes(text),
            ansi: without_substitutes(ansi),
            cursor_row: cursor.row,
            cursor_col: cursor.col,
            alternate: self.settings.alternate,
            cursor: self.offset,
        }
    }

    fn text(&self) -> String {
        let rows: Vec<String> = self.parser.screen().rows(0, self.settings.cols).collect();
        let trimmed_rows: Vec<&str> = rows.iter().map(|row| row.trim_end_matches(' ')).collect();
        trimmed_rows.join("\n").trim_end_matches('\n').to_owned()
    }

    fn ansi(&self) -> String {
        let settings = &self.settings;
        let mut ansi = String::new();
        if settings.alternate {
            ansi += "\x1b[?1049h";
        }
        // vt100 draws for a terminal with default modes, so those are set first and the real ones afterwards.
        ansi += "\x1b[?6l\x1b[r\x1b[?7h\x1b[4l\x1b(B\x0f";
        ansi += &self.parser.screen().state_formatted();
        if settings.region.is_some() || settings.is_on(ORIGIN) {
            ansi += &settings.region_sequence();
            if settings.is_on(ORIGIN) {
                ansi += "\x1b[?6h";
            }
            ansi += &self.move_sequence(self.cursor());
        }
        if !settings.is_on(AUTOWRAP) {
            ansi += "\x1b[?7l";
        }
        if settings.is_on(FOCUS_EVENTS) {
            ansi += "\x1b[?1004h";
        }
        if settings.insert {
            ansi += "\x1b[4h";
        }
        ansi + &settings.charsets.restore_sequences()
    }

    /// The sequence that moves the cursor to a position on the whole screen, also in origin mode.
    fn move_sequence(&self, position: CursorPosition) -> String {
        let row = position.row.saturating_sub(self.settings.origin_row());
        format!("\x1b[{};{}H", row + 1, position.col + 1)
    }

    fn send(&mut self, text: &str) {
        self.parser.process(text.as_bytes());
    }

    /// Replaces a parser that has panicked, keeping its text and cursor if they can be read.
    fn rebuild(&mut self) {
        let (text, cursor) = catch_panic(|| (self.text(), self.cursor())).unwrap_or_default();
        self.parser = blank_parser(&self.settings);
        let redrawn = catch_panic(|| {
            self.switch_screens();
            // Characters without width are what it panics on.
            let plain: String = text.chars().filter(|&character| character == '\n' || columns(character) > 0).collect();
            self.send(&plain.replace('\n', "\r\n"));
            self.send(&format!("\x1b[{};{}H", cursor.row + 1, cursor.col + 1));
            self.restore_settings();
        });
        if redrawn.is_none() {
            self.parser = blank_parser(&self.settings);
        }
    }

    /// Brings vt100 into line with the settings, and leaves the cursor where it is.
    fn restore_settings(&mut self) {
        self.resize();
        self.switch_screens();
        let cursor = self.cursor();
        self.send(&[self.settings.restore_sequences(), self.move_sequence(cursor)].concat());
    }

    fn resize(&mut self) {
        let (rows, cols) = rows_and_cols(&self.settings);
        if self.parser.screen().size() != (rows, cols) {
            // Otherwise a taller screen gains blank rows at the top, as many as this model happened to see scroll.
            self.parser.screen_mut().clear_scrollback();
            self.parser.set_size(rows, cols);
        }
    }

    /// Puts vt100 on the screen that the settings name.
    fn switch_screens(&mut self) {
        if self.parser.screen().alternate_screen() == self.settings.alternate {
            return;
        }
        // vt100 homes the cursor on entry, and has a scroll region for each screen. Terminals do neither.
        let mut cursor = self.cursor();
        if self.settings.alternate {
            self.send("\x1b[?1049h");
        } else {
            self.send("\x1b[?1049l");
            self.has_restored_attributes = true;
            cursor = self.cursor();
        }
        self.send(&[self.settings.region_sequence(), self.move_sequence(cursor)].concat());
    }

    fn apply(&mut self, token: &Token) {
        self.settings.apply(token);
        match (token.kind, token.bytes) {
            (Kind::Escape, b"\x1b8") => self.restore_cursor(),
            (Kind::Text | Kind::Invalid, _) => self.print(token.text()),
            (Kind::Control(b'\t'), _) => self.tab(1),
            (Kind::Csi, sequence) => self.apply_csi(sequence),
            (Kind::Escape, b"\x1bD") => self.send("\n"),
            (Kind::Escape, b"\x1bE") => self.send("\r\n"),
            (Kind::Escape, b"\x1bH") => self.set_tab_stop(),
            (Kind::Control(_) | Kind::Escape, bytes) => self.parser.process(bytes),
            (Kind::Mark, _) => self.resize(),
            _ => {}
        }
    }

    fn print(&mut self, text: &str) {
        self.last_character = text.chars().next_back();
        let charsets = self.settings.charsets;
        let has_default_modes = self.settings.is_on(AUTOWRAP) && !self.settings.insert;
        if has_default_modes && text.is_ascii() && !charsets.draws_lines() {
            self.send(text);
            return;
        }
        let text = with_substitutes(charsets.translate(text));
        if has_default_modes {
            self.send(&text);
            return;
        }
        for character in text.chars() {
            self.print_emulating_modes(character);
        }
    }

    /// vt100 always wraps and never inserts, so the cursor is moved and room is made for it.
    fn print_emulating_modes(&mut self, character: char) {
        let cols = self.settings.cols;
        let wraps = self.settings.is_on(AUTOWRAP);
        let width = columns(character) as u16;
        let overflows = self.unclamped_column() + width > cols;
        if overflows && !wraps {
            self.move_to_column(cols.saturating_sub(width));
        }
        if self.settings.insert && width > 0 {
            let new_line = if overflows && wraps { "\r\n" } else { "" };
            self.send(&format!("{new_line}\x1b[{width}@"));
        }
        self.send(character.encode_utf8(&mut [0; char::MAX_LEN_UTF8]));
    }

    fn apply_csi(&mut self, sequence: &[u8]) {
        let csi = Csi::new(sequence);
        match (csi.prefix, csi.intermediate, csi.action) {
            (0, 0, b's') => self.send("\x1b7"),
            (0, 0, b'u') => self.restore_cursor(),
            (0, 0, b'm') => {
                self.has_restored_attributes &= !starts_with_reset(sequence);
                self.parser.process(sequence);
            }
            (0, 0, b'a') => self.send(&format!("\x1b[{}C", csi.count(0))),
            (0, 0, b'e') => self.send(&format!("\x1b[{}B", csi.count(0))),
            (0, 0, b'b') => self.repeat_last_character(csi.count(0)),
            (0, 0, b'I') => self.tab(csi.count(0).into()),
            (0, 0, b'Z') => self.back_tab(csi.count(0).into()),
            (0, 0, b'g') if csi.number(0) == 0 => self.clear_tab_stop(),
            (0, 0, b'g') if csi.number(0) == 3 => self.settings.tab_stops = Some(Arc::new([])),
            (0, 0, b'r') => self.send(&(self.settings.region_sequence() + "\x1b[H")),
            (0, b'!', b'p') => self.restore_settings(),
            (b'?', 0, b'h' | b'l') => {
                for mode in csi.numbers() {
                    self.set_mode(mode, csi.turns_on());
                }
            }
            (0, 0, b'A' | b'B') => {
                // Moving cancels a pending wrap.
                self.move_to_column(self.cursor().col);
                self.parser.process(sequence);
            }
            _ => self.parser.process(sequence),
        }
    }

    fn restore_cursor(&mut self) {
        self.send("\x1b8");
        self.has_restored_attributes = true;
    }

    fn set_mode(&mut self, mode: u16, on: bool) {
        if is_alternate_mode(mode) {
            self.switch_screens();
        } else if mode == SAVE_CURSOR && on {
            self.send("\x1b7");
        } else if mode == SAVE_CURSOR {
            self.restore_cursor();
        } else {
            let action = if on { 'h' } else { 'l' };
            self.send(&format!("\x1b[?{mode}{action}"));
        }
    }

    /// Repeats to the end of the row at most, as tmux does, which bounds the work.
    fn repeat_last_character(&mut self, count: u16) {
        let room = self.settings.cols.saturating_sub(self.unclamped_column());
        if let Some(character) = self.last_character {
            self.print(&character.to_string().repeat(count.min(room).into()));
        }
    }

    fn move_to_column(&mut self, col: u16) {
        if self.unclamped_column() != col {
            self.send(&format!("\x1b[{}G", col + 1));
        }
    }

    fn tab_stop_columns(&self) -> Vec<u16> {
        match &self.settings.tab_stops {
            Some(stops) => stops.to_vec(),
            None => (0..self.settings.cols).step_by(TAB_COLS).collect(),
        }
    }

    fn tab(&mut self, count: usize) {
        let col = self.cursor().col;
        let last_col = self.settings.cols - 1;
        if col < last_col {
            let mut stops_ahead = self.tab_stop_columns().into_iter().filter(|&stop| stop > col);
            let stop = stops_ahead.nth(count - 1).unwrap_or(last_col);
            self.move_to_column(stop.min(last_col));
        }
    }

    fn back_tab(&mut self, count: usize) {
        let col = self.cursor().col;
        let mut stops_behind = self.tab_stop_columns().into_iter().rev().filter(|&stop| stop < col);
        self.move_to_column(stops_behind.nth(count - 1).unwrap_or(0));
    }

    fn set_tab_stop(&mut self) {
        let col = self.cursor().col;
        let mut stops = self.tab_stop_columns();
        if let Err(index) = stops.binary_search(&col) {
            stops.insert(index, col);
        }
        self.settings.tab_stops = Some(stops.into());
    }

    fn clear_tab_stop(&mut self) {
        let col = self.cursor().col;
        let mut stops = self.tab_stop_columns();
        stops.retain(|&stop| stop != col);
        self.settings.tab_stops = Some(stops.into());
    }
}

fn with_substitutes(mut text: String) -> String {
    for (character, substitute) in SUBSTITUTES {
        text = text.replace(character, substitute);
    }
    text
}

fn without_substitutes(mut text: String) -> String {
    for (character, substitute) in SUBSTITUTES {
        text = text.replace(substitute, &character.to_string());
    }
    text
}

fn rows_and_cols(settings: &Settings) -> (NonZeroU16, NonZeroU16) {
    let at_least_one = |length| NonZeroU16::new(length).unwrap_or(NonZeroU16::MIN);
    (at_least_one(settings.rows), at_least_one(settings.cols))
}

fn blank_parser(settings: &Settings) -> vt100::Parser {
    let (rows, cols) = rows_and_cols(settings);
    vt100::Parser::new(rows, cols, 0)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_model_that_panics_is_rebuilt_and_goes_on() {
        let fragile_model = || {
            let mut model = Model::new(&RepaintPoint::new(0, &Settings::new(10, 4)));
            // Sent without a substitute, this leaves a cell that vt100 cannot overwrite.
            model.send("\r\nkept\x1b[4;10H⚠\u{fe0f}");
            model
        };
        let output = "\x1b[3;10Hx\x1b[4;1Hafter";
        assert!(catch_panic(|| fragile_model().send(output)).is_none(), "vt100 no longer panics on this");

        let mut model = fragile_model();
        let source = output.as_bytes().to_vec();
        model.feed(&Log { source: &source, nonce: "0", first: 0, masking: None }, 0..source.len() as u64).unwrap();
        let text = model.snapshot().text;
        assert!(text.starts_with("kept\n") && text.ends_with("\nafter"), "{text}");
    }
}
