//! The terminal in raw mode, as one queue of keys, size changes and results of the caller's own background work.

use std::sync::mpsc::{self, Receiver, RecvTimeoutError, SyncSender};
use std::thread;
use std::time::Instant;

use super::system::{self, Keyboard, Stop};
use crate::failure::{Failure, Result};

/// Inputs not yet taken. Their producers wait beyond this.
const QUEUED_INPUTS: usize = 16;
/// One read of the keyboard.
const KEY_BYTES: usize = 16 << 10;

pub enum Input<T> {
    /// What was typed, as the terminal encodes it.
    Keys(String),
    Resized,
    /// The terminal has gone.
    Closed,
    TimedOut,
    Posted(T),
}

/// The terminal is restored when this is dropped.
pub struct Console<T> {
    sender: SyncSender<Input<T>>,
    inputs: Receiver<Input<T>>,
    _stop: Stop,
}

impl<T: Send + 'static> Console<T> {
    /// Keeps what was typed ahead.
    pub fn open() -> Result<Self> {
        super::guard();
        let (sender, inputs) = mpsc::sync_channel(QUEUED_INPUTS);
        let (resizes, keys) = (sender.clone(), sender.clone());
        let (keyboard, stop) = Keyboard::open(move || drop(resizes.send(Input::Resized))).map_err(Failure::Terminal)?;
        system::enter_raw_mode().map_err(Failure::Terminal)?;
        thread::spawn(move || forward_keys(keyboard, &keys));
        Ok(Self { sender, inputs, _stop: stop })
    }

    /// Drops what was typed ahead, so that it cannot answer a question that nobody has seen.
    pub fn open_for_questions() -> Result<Self> {
        super::guard();
        // Canonical mode would keep back a line that is half typed.
        system::enter_raw_mode().map_err(Failure::Terminal)?;
        system::discard_typed();
        Self::open()
    }

    /// Runs `items` on another thread, and queues each as [`Input::Posted`].
    pub fn post(&self, items: impl Iterator<Item = T> + Send + 'static) {
        let sender = self.sender.clone();
        thread::spawn(move || items.map(Input::Posted).try_for_each(|input| sender.send(input)).is_ok());
    }

    pub fn next(&self, deadline: Option<Instant>) -> Input<T> {
        let Some(deadline) = deadline else { return self.inputs.recv().unwrap_or(Input::Closed) };
        let Some(left) = deadline.checked_duration_since(Instant::now()) else { return Input::TimedOut };
        match self.inputs.recv_timeout(left) {
            Ok(input) => input,
            Err(RecvTimeoutError::Timeout) => Input::TimedOut,
            Err(RecvTimeoutError::Disconnected) => Input::Closed,
        }
    }
}

impl<T> Drop for Console<T> {
    fn drop(&mut self) {
        super::restore();
    }
}

fn forward_keys<T>(mut keyboard: Keyboard, sender: &SyncSender<Input<T>>) {
    let (mut buffer, mut unread) = (vec![0; KEY_BYTES], Vec::new());
    while let Ok(length @ 1..) = keyboard.read(&mut buffer) {
        unread.extend_from_slice(&buffer[..length]);
        let keys = take_whole_characters(&mut unread);
        if !keys.is_empty() && sender.send(Input::Keys(keys)).is_err() {
            return;
        }
    }
    let _ = sender.send(Input::Closed);
}

/// Leaves in `bytes` only a character whose end has not arrived yet.
fn take_whole_characters(bytes: &mut Vec<u8>) -> String {
    let last = bytes.utf8_chunks().last().map_or(&[][..], |chunk| chunk.invalid());
    let is_unfinished = str::from_utf8(last).is_err_and(|error| error.error_len().is_none());
    let rest = bytes.split_off(bytes.len() - if is_unfinished { last.len() } else { 0 });
    String::from_utf8_lossy(&std::mem::replace(bytes, rest)).into_owned()
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_character_split_between_reads_arrives_whole() {
        let mut bytes = b"a\xff\xe2\x82".to_vec();
        assert_eq!(super::take_whole_characters(&mut bytes), "a\u{fffd}");
        bytes.push(0xac);
        assert_eq!((super::take_whole_characters(&mut bytes).as_str(), bytes.len()), ("€", 0));
    }
}
