//! Replaces the echo of a secret before it reaches the log.
//!
//! Each line of the secret is replaced once. Output that may be the start of it is held back until that is known.
//! Line editors mix escapes, spaces and cursor moves into their echo, so those do not count.

use std::collections::VecDeque;

const REPLACEMENT: &[u8] = b"[secret]";
/// How much beyond the secret's own length may be held back.
const MAX_PADDING: usize = 16 << 10;

#[derive(Default, Clone, Copy, PartialEq)]
enum Sequence {
    #[default]
    None,
    Escape,
    Control,
    Text,
}

#[derive(Clone, Copy, PartialEq)]
enum Class {
    Visible,
    /// A space or a control character.
    Blank,
    InSequence,
}

#[derive(Default)]
pub struct EchoFilter {
    /// The visible bytes of each line whose echo is still expected.
    lines: VecDeque<Vec<u8>>,
    matched: usize,
    held: Vec<(u8, Class)>,
    sequence: Sequence,
}

impl EchoFilter {
    pub fn new(secret: &[u8]) -> Self {
        let visible = |line: &[u8]| line.iter().copied().filter(|byte| is_visible(*byte)).collect::<Vec<u8>>();
        let lines = secret.split(|byte| b"\r\n".contains(byte)).map(visible).filter(|line| !line.is_empty());
        Self { lines: lines.collect(), ..Self::default() }
    }

    pub fn is_done(&self) -> bool {
        self.lines.is_empty()
    }

    pub fn is_holding(&self) -> bool {
        !self.held.is_empty()
    }

    pub fn filter(&mut self, bytes: &[u8], out: &mut Vec<u8>) {
        for &byte in bytes {
            let mut queue = VecDeque::from([(byte, self.classify(byte))]);
            while let Some(next) = queue.pop_front() {
                if !self.accept(next, out) {
                    // A later byte of what was held may start the echo.
                    let mut held = std::mem::take(&mut self.held).into_iter();
                    out.extend(held.next().map(|(byte, _)| byte));
                    queue = held.chain(queue).collect();
                    self.matched = 0;
                }
            }
        }
    }

    /// Lets go of what is held: it was not the echo after all.
    pub fn release(&mut self, out: &mut Vec<u8>) {
        out.extend(self.held.drain(..).map(|(byte, _)| byte));
        self.matched = 0;
    }

    /// False if what is held, with this byte, cannot be the echo.
    fn accept(&mut self, (byte, class): (u8, Class), out: &mut Vec<u8>) -> bool {
        let Some(line) = self.lines.front().filter(|_| class == Class::Visible || self.matched > 0) else {
            out.push(byte);
            return true;
        };
        self.held.push((byte, class));
        if class != Class::Visible {
            return self.held.len() <= line.len() + MAX_PADDING;
        }
        if line[self.matched] != byte {
            return false;
        }
        self.matched += 1;
        if self.matched == line.len() {
            out.extend(REPLACEMENT);
            self.held.retain(|(_, class)| *class == Class::InSequence);
            self.release(out);
            self.lines.pop_front();
        }
        true
    }

    fn classify(&mut self, byte: u8) -> Class {
        let before = self.sequence;
        self.sequence = match (before, byte) {
            (_, 0x1b) => Sequence::Escape,
            (Sequence::Escape, b'[') => Sequence::Control,
            (Sequence::Escape, b']' | b'P') => Sequence::Text,
            (Sequence::Escape, 0x20..=0x2f) | (Sequence::Control, 0x20..=0x3f) => before,
            (Sequence::Text, byte) if byte != 0x07 => Sequence::Text,
            _ => Sequence::None,
        };
        match byte {
            _ if before != Sequence::None || byte == 0x1b => Class::InSequence,
            _ if is_visible(byte) => Class::Visible,
            _ => Class::Blank,
        }
    }
}

fn is_visible(byte: u8) -> bool {
    byte > b' ' && byte != 0x7f
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_echo_is_replaced_however_it_is_split() {
        for (secret, output, stored) in [
            ("fig", "Key: fig\r\nfig", "Key: [secret]\r\nfig"),
            ("aab", "aaab!", "a[secret]!"),
            ("fig tree", "f\x1b[Kig \rtree.", "[secret]\x1b[K."),
            ("one\rtwo\r", "one\r\n> two\r\n", "[secret]\r\n> [secret]\r\n"),
            ("11", "\x1b]7711;x\x07 11", "\x1b]7711;x\x07 [secret]"),
            ("fig", "no echo, fi", "no echo, fi"),
        ] {
            for size in 1..=output.len() {
                let (mut filter, mut out) = (EchoFilter::new(secret.as_bytes()), Vec::new());
                output.as_bytes().chunks(size).for_each(|chunk| filter.filter(chunk, &mut out));
                filter.release(&mut out);
                assert_eq!(String::from_utf8(out).unwrap(), stored);
            }
        }
    }
}
