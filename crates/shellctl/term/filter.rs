//! Lets through what draws on a screen, and remembers the modes that it sets so that they can be undone.
//!
//! Sequences are parsed and written anew from a list of known ones. So queries, which the daemon has answered
//! already, never get a second answer, and nothing reaches the clipboard, the title, the window or the scrollback.

use std::collections::BTreeSet;

use vte::{Params, Parser, Perform};

/// Private modes that are off on a fresh terminal: cursor keys, origin, blinking, mouse, paste and batching.
const OPTIONAL_MODES: [u16; 10] = [1, 6, 12, 1000, 1002, 1003, 1005, 1006, 2004, 2026];
/// Private modes that are on: wrapping, and the visible cursor.
const USUAL_MODES: [u16; 2] = [7, 25];
const ALTERNATE_SCREENS: [u16; 3] = [47, 1047, 1049];

/// What puts back a setting that is no private mode.
mod undo {
    pub const STYLE: &str = "\x1b[0m";
    pub const KEYPAD: &str = "\x1b>";
    pub const CHARSET: &str = "\x1b(B\x0f";
    pub const INSERT: &str = "\x1b[4l";
    pub const CURSOR_SHAPE: &str = "\x1b[0 q";
    /// Setting the margins moves the cursor, so it is saved around that.
    pub const MARGINS: &str = "\x1b7\x1b[r\x1b8";
}

#[derive(Default)]
pub struct Filter {
    passed: String,
    /// Private modes that are not as on a fresh terminal.
    modes: BTreeSet<u16>,
    undos: BTreeSet<&'static str>,
    /// Something was printed since the last line feed.
    pub is_line_open: bool,
    was_line_open_on_main_screen: bool,
}

impl Filter {
    /// The daemon never splits a sequence between reads, so one that does not end in `output` is dropped.
    pub fn pass(&mut self, output: &[u8]) -> String {
        Parser::new().advance(self, output);
        std::mem::take(&mut self.passed)
    }

    pub fn is_alternate(&self) -> bool {
        ALTERNATE_SCREENS.iter().any(|mode| self.modes.contains(mode))
    }

    /// The sequences that put the terminal back as it was.
    pub fn undo(&mut self) -> String {
        for mode in self.modes.clone() {
            self.set_mode(mode, USUAL_MODES.contains(&mode));
        }
        self.passed.extend(std::mem::take(&mut self.undos));
        std::mem::take(&mut self.passed)
    }

    fn set_mode(&mut self, mode: u16, is_on: bool) {
        if ALTERNATE_SCREENS.contains(&mode) {
            // Leaving a screen that was never entered would move the cursor to where it was last saved.
            if is_on == self.is_alternate() {
                return;
            }
            self.modes.retain(|mode| !ALTERNATE_SCREENS.contains(mode));
            if is_on {
                self.was_line_open_on_main_screen = self.is_line_open;
            } else {
                self.needs(undo::STYLE, true);
            }
            self.is_line_open = self.was_line_open_on_main_screen;
        } else if !OPTIONAL_MODES.contains(&mode) && !USUAL_MODES.contains(&mode) {
            return;
        }
        if is_on == USUAL_MODES.contains(&mode) {
            self.modes.remove(&mode);
        } else {
            self.modes.insert(mode);
        }
        self.passed += &format!("\x1b[?{mode}{}", if is_on { 'h' } else { 'l' });
    }

    fn needs(&mut self, undo: &'static str, is_needed: bool) {
        if is_needed {
            self.undos.insert(undo);
        } else {
            self.undos.remove(undo);
        }
    }
}

impl Perform for Filter {
    fn print(&mut self, character: char) {
        if !character.is_control() {
            self.passed.push(character);
            self.is_line_open = true;
        }
    }

    fn execute(&mut self, byte: u8) {
        match byte {
            b'\n' => self.is_line_open = false,
            0x0e => self.needs(undo::CHARSET, true),
            0x07..=0x0f => {}
            _ => return,
        }
        self.passed.push(byte.into());
    }

    fn esc_dispatch(&mut self, intermediates: &[u8], _ignore: bool, byte: u8) {
        match (intermediates, byte) {
            // The saved cursor comes back with its style, as it does with the main screen.
            ([], b'8') => self.needs(undo::STYLE, true),
            ([], b'7' | b'D' | b'E' | b'M') | ([b')'], b'0' | b'B') => {}
            ([], b'=' | b'>') => self.needs(undo::KEYPAD, byte == b'='),
            ([b'('], b'0') => self.needs(undo::CHARSET, true),
            ([b'('], b'B') => {}
            // A full reset would also wipe the scrollback of some terminals.
            ([], b'c') => {
                self.passed = self.undo() + "\x1b[H\x1b[2J";
                self.is_line_open = false;
                return;
            }
            _ => return,
        }
        self.passed.push('\x1b');
        self.passed.extend(intermediates.iter().chain([&byte]).map(|&byte| char::from(byte)));
    }

    fn csi_dispatch(&mut self, params: &Params, intermediates: &[u8], is_overlong: bool, action: char) {
        let join = |numbers: &[u16]| numbers.iter().map(u16::to_string).collect::<Vec<_>>().join(":");
        let numbers = params.iter().map(join).collect::<Vec<_>>().join(";");
        // The parser reports an absent number as 0, which means the same.
        let numbers = if numbers == "0" { "" } else { &numbers };
        match (intermediates, action) {
            _ if is_overlong => return,
            ([b'?'], 'h' | 'l') => return params.iter().for_each(|mode| self.set_mode(mode[0], action == 'h')),
            ([], 'm') => self.needs(undo::STYLE, !numbers.is_empty()),
            ([], 'r') => self.needs(undo::MARGINS, !numbers.is_empty()),
            ([], 'h' | 'l') if numbers == "4" => self.needs(undo::INSERT, action == 'h'),
            ([b' '], 'q') => self.needs(undo::CURSOR_SHAPE, !numbers.is_empty()),
            ([], 'J') if matches!(numbers, "" | "1") => {}
            ([], 'J') if numbers == "2" => self.is_line_open = false,
            ([], 'T') if params.len() == 1 => {}
            ([], '@'..='I' | 'K'..='M' | 'P' | 'S' | 'X' | 'Z' | '`' | 'a' | 'b' | 'd'..='f' | 's' | 'u') => {}
            _ => return,
        }
        self.passed += &format!("\x1b[{numbers}{}{action}", if intermediates.is_empty() { "" } else { " " });
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn check(written: &str, passed: &str, undone: &str) {
        let mut filter = Filter::default();
        assert_eq!((filter.pass(written.as_bytes()).as_str(), filter.undo().as_str()), (passed, undone), "{written:?}");
        assert_eq!(filter.undo(), "");
    }

    #[test]
    fn drawing_passes() {
        for written in ["größe\t日本\r\n\x07", "\x1b[1;38;5;9mred\x1b[m", "\x1b[4:3mx\x1b[m\x1b[3;4H\x1b[K\x1b[2J\x1bM"]
        {
            check(written, written, "");
        }
    }

    #[test]
    fn queries_and_what_reaches_beyond_the_screen_are_dropped() {
        let queries = ["\x1b[6n", "\x1b[c", "\x1b[>c", "\x1b[>q", "\x1b[?u", "\x1b[?7$p", "\x1b[18t", "\x1bZ", "\x05"];
        let strings = ["\x1b]52;c;aGk=\x07", "\x1b]11;?\x1b\\", "\x1b]0;title\x07", "\x1bP+q54\x1b\\", "\x1b_Gx\x1b\\"];
        let others = ["\x1b[3J", "\x1b[?1004h", "\x1b[>1u", "\x1b[>4;2m", "\x1b[5i", "\u{9b}", "\x1b[?1049l"];
        for sequence in queries.iter().chain(&strings).chain(&others) {
            check(&format!("a{sequence}b"), "ab", "");
        }
        check("a\x1b]0;never closed", "a", "");
    }

    #[test]
    fn modes_that_are_left_set_are_undone() {
        check("\x1b[?1049;1004;1000h", "\x1b[?1049h\x1b[?1000h", "\x1b[?1000l\x1b[?1049l\x1b[0m");
        check("\x1b[44m\x1b7\x1b[m\x1b8", "\x1b[44m\x1b7\x1b[m\x1b8", "\x1b[0m");
        check("\x1b[?25l\x1b[31m\x1b=", "\x1b[?25l\x1b[31m\x1b=", "\x1b[?25h\x1b>\x1b[0m");
        check("\x1b[2;9r\x1b[5 q", "\x1b[2;9r\x1b[5 q", "\x1b7\x1b[r\x1b8\x1b[0 q");
        check("\x1b[?25l\x1b[?25h", "\x1b[?25l\x1b[?25h", "");
        check("a\x1b[?25l\x1bc", "a\x1b[?25l\x1b[?25h\x1b[H\x1b[2J", "");
    }
}
