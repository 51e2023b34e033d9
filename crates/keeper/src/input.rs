//! Queues input until the terminal takes it.

use std::collections::VecDeque;

use crate::channel::{IDLE_BUFFER_BYTES, Modes};

/// The most input that may wait for a program to read it.
const MAX_QUEUED_BYTES: usize = 4 << 20;
/// How much of a line is written before the program is made to read it. In canonical mode the kernel silently cuts a
/// line at 4,095 bytes, and at 1,024 on macOS. A Windows console has no key that hands over part of a line.
const MAX_LINE_BYTES: usize = if cfg!(windows) {
    1 << 30
} else if cfg!(target_os = "linux") {
    4000
} else {
    1000
};
/// Enter, and the default keys that empty the kernel's line: Ctrl-C, Ctrl-D, Ctrl-U, Ctrl-Z and Ctrl-\.
const LINE_ENDING_KEYS: &[u8] = b"\r\n\x03\x04\x15\x1a\x1c";
const ESCAPE: u8 = 0x1b;

#[derive(Default)]
pub struct InputQueue {
    bytes: VecDeque<u8>,
    /// Bytes written in canonical mode since the kernel last handed over a line.
    line_length: usize,
    last_byte: Option<u8>,
}

impl InputQueue {
    /// Whether the latest input ended with Escape, even if it has been written since.
    pub fn ends_with_escape(&self) -> bool {
        self.last_byte == Some(ESCAPE)
    }

    pub fn is_empty(&self) -> bool {
        self.bytes.is_empty()
    }

    /// Fails if there is no room.
    pub fn push(&mut self, bytes: &[u8]) -> Result<(), String> {
        if self.bytes.len() + bytes.len() > MAX_QUEUED_BYTES {
            return Err(format!("{} MiB of earlier input are still unread", MAX_QUEUED_BYTES >> 20));
        }
        self.bytes.extend(bytes);
        self.last_byte = bytes.last().copied().or(self.last_byte);
        Ok(())
    }

    /// Writes as much as `write` takes. A long line is handed over in pieces by the end-of-file character, which
    /// ends the input only when the line is empty.
    pub fn write_with(&mut self, modes: Modes, mut write: impl FnMut(&[u8]) -> usize) {
        while !self.bytes.is_empty() {
            if modes.canonical && self.line_length >= MAX_LINE_BYTES && !LINE_ENDING_KEYS.contains(&self.bytes[0]) {
                if write(&[modes.eof]) == 0 {
                    return;
                }
                self.line_length = 0;
            }
            let (mut next, _) = self.bytes.as_slices();
            if modes.canonical {
                // Even a full line has room for the key that ends it.
                let room = MAX_LINE_BYTES.saturating_sub(self.line_length).max(1);
                next = &next[..next.len().min(room)];
            }
            let count = write(next);
            if count == 0 {
                return;
            }
            if !modes.canonical {
                self.line_length = 0;
            } else if let Some(line_end) = next[..count].iter().rposition(|byte| LINE_ENDING_KEYS.contains(byte)) {
                self.line_length = count - line_end - 1;
            } else {
                self.line_length += count;
            }
            self.bytes.drain(..count);
        }
        self.bytes.shrink_to(IDLE_BUFFER_BYTES);
    }
}
