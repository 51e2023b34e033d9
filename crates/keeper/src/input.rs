//! Input on its way to the terminal.

use std::collections::VecDeque;

use crate::channel::Modes;

/// The most input that may wait for a program to read it.
pub const MAX_QUEUED: usize = 4 << 20;
/// In canonical mode the kernel silently cuts a line at 4,095 bytes, and at 1,024 on macOS. A console of Windows
/// has no key that hands over part of a line.
const LINE_PIECE: usize = if cfg!(windows) {
    1 << 30
} else if cfg!(target_os = "linux") {
    4000
} else {
    1000
};
const KEPT_CAPACITY: usize = 4096;
/// Enter, and the default keys that empty the kernel's line: Ctrl-C, Ctrl-D, Ctrl-U, Ctrl-Z and Ctrl-\.
const LINE_ENDERS: &[u8] = b"\r\n\x03\x04\x15\x1a\x1c";

#[derive(Default)]
pub struct InputQueue {
    bytes: VecDeque<u8>,
    /// Bytes written in canonical mode since the kernel last handed over a line.
    line_length: usize,
}

impl InputQueue {
    pub fn is_empty(&self) -> bool {
        self.bytes.is_empty()
    }

    /// False if there is no room.
    pub fn push(&mut self, bytes: &[u8]) -> bool {
        let fits = self.bytes.len() + bytes.len() <= MAX_QUEUED;
        if fits {
            self.bytes.extend(bytes);
        }
        fits
    }

    /// Writes as much as `write` takes. A long line is handed over in pieces by the end-of-file character, which
    /// ends the input only when the line is empty.
    pub fn write_with(&mut self, modes: Modes, mut write: impl FnMut(&[u8]) -> usize) {
        while !self.bytes.is_empty() {
            if modes.canonical && self.line_length >= LINE_PIECE && !LINE_ENDERS.contains(&self.bytes[0]) {
                if write(&[modes.eof]) == 0 {
                    return;
                }
                self.line_length = 0;
            }
            let next = self.bytes.as_slices().0;
            let room = if modes.canonical { LINE_PIECE.saturating_sub(self.line_length).max(1) } else { next.len() };
            let count = write(&next[..next.len().min(room)]);
            if count == 0 {
                return;
            }
            self.line_length = match next[..count].iter().rposition(|byte| LINE_ENDERS.contains(byte)) {
                _ if !modes.canonical => 0,
                Some(ender) => count - ender - 1,
                None => self.line_length + count,
            };
            self.bytes.drain(..count);
        }
        self.bytes.shrink_to(KEPT_CAPACITY);
    }
}
