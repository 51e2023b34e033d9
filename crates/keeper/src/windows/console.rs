//! The session's console: a ConPTY from portable-pty, or the hidden console of a run on pipes.
//!
//! A console answers no call while its output is not being read. So calls are made by a thread of their own, and the
//! keeper's loop waits only briefly for an answer.

use std::io::{self, Read};
use std::sync::mpsc::{self, SyncSender};
use std::thread;
use std::time::Duration;

use portable_pty::{MasterPty, PtySize};
use shelld_os::windows::{Console as Attachment, InputMode, OwnJob};

use super::queue::Queue;
use crate::channel::Modes;

const MAX_CALLS: usize = 64;
const PATIENCE: Duration = Duration::from_millis(200);
const POSITION_QUERY: &[u8] = b"\x1b[6n";
const TOP_LEFT: &[u8] = b"\x1b[1;1R";
/// How far into ConPTY's output its own query may come.
const OPENING_BYTES: usize = 64;

type Call = Box<dyn FnOnce(&mut State) + Send>;

#[derive(Clone)]
pub struct Console(SyncSender<Call>);

struct State {
    job: OwnJob,
    /// Before `pty`, to be dropped first.
    attachment: Option<Attachment>,
    pty: Option<Box<dyn MasterPty + Send>>,
    saved_mode: Option<InputMode>,
    is_closed: bool,
}

impl State {
    fn attached(&mut self) -> Option<&Attachment> {
        if self.attachment.is_none() && !self.is_closed {
            self.attachment = Attachment::attach(self.job).ok();
        }
        self.attachment.as_ref()
    }
}

impl Console {
    pub fn serve(job: OwnJob, pty: Option<Box<dyn MasterPty + Send>>) -> io::Result<Self> {
        let (sender, calls) = mpsc::sync_channel::<Call>(MAX_CALLS);
        let mut state = State { job, attachment: None, pty, saved_mode: None, is_closed: false };
        thread::Builder::new().spawn(move || calls.iter().for_each(|call| call(&mut state)))?;
        Ok(Self(sender))
    }

    fn ask<T: Send + 'static>(&self, call: impl FnOnce(&mut State) -> Option<T> + Send + 'static) -> Option<T> {
        let (sender, answer) = mpsc::sync_channel(1);
        self.0.try_send(Box::new(move |state| drop(sender.send(call(state))))).ok()?;
        answer.recv_timeout(PATIENCE).ok()?
    }

    pub fn modes(&self) -> Modes {
        let mode = self.ask(|state| state.attached()?.mode());
        mode.map(|mode| Modes { canonical: mode.gathers_lines(), echo: mode.echoes(), eof: 0x1a }).unwrap_or_default()
    }

    pub fn save_modes(&self) {
        self.ask(|state| state.attached()?.mode().map(|mode| state.saved_mode = Some(mode)));
    }

    pub fn restore_modes(&self) {
        self.ask(|state| state.saved_mode.zip(state.attached()).map(|(mode, console)| console.set_mode(mode)));
    }

    pub fn has_unread_input(&self) -> bool {
        self.ask(|state| state.attached().map(Attachment::has_unread_keys)).unwrap_or(false)
    }

    pub fn drop_input(&self) {
        self.ask(|state| state.attached().map(Attachment::drop_input));
    }

    pub fn interrupt(&self) {
        self.ask(|state| state.attached().map(Attachment::interrupt));
    }

    pub fn resize(&self, cols: u16, rows: u16) -> io::Result<()> {
        let resized =
            self.ask(move |state| Some(state.pty.as_ref()?.resize(PtySize { cols, rows, ..PtySize::default() })));
        resized.ok_or_else(|| io::Error::other("the console does not respond"))?.map_err(io::Error::other)
    }

    /// Has ConPTY draw what is left and end its output, and tell its processes to end, as closing a window does.
    pub fn close(&self) {
        let close = |state: &mut State| {
            (state.is_closed, state.attachment) = (true, None);
            state.pty = None;
        };
        let _ = self.0.try_send(Box::new(close));
    }
}

/// ConPTY's output. It opens by asking where the cursor is, and holds the program until it is told. The keeper answers
/// that, so that a start does not depend on the daemon, and leaves it out, since no program wrote it.
pub struct Opening<Output> {
    output: Output,
    input: Queue,
    /// How much more is searched.
    left: usize,
}

impl<Output> Opening<Output> {
    pub fn new(output: Output, input: Queue) -> Self {
        Self { output, input, left: OPENING_BYTES }
    }
}

impl<Output: Read> Read for Opening<Output> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = self.output.read(buffer)?;
        let searched = &buffer[..count.min(self.left)];
        self.left -= searched.len();
        let Some(at) = searched.windows(POSITION_QUERY.len()).position(|bytes| bytes == POSITION_QUERY) else {
            return Ok(count);
        };
        self.left = 0;
        let _ = self.input.put(TOP_LEFT);
        buffer.copy_within(at + POSITION_QUERY.len()..count, at);
        match count - POSITION_QUERY.len() {
            0 => self.output.read(buffer),
            count => Ok(count),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::super::queue::Bell;
    use super::*;

    #[test]
    fn only_the_opening_query_is_answered_and_left_out() {
        for (first, shown) in [("\x1b[6n", ""), ("\x1b[1t\x1b[6n\x1b[c", "\x1b[1t\x1b[c")] {
            let (mut typed, keyboard) = io::pipe().unwrap();
            let input = Queue::into_sink(&Bell::default(), || Ok(keyboard)).unwrap();
            let mut output = String::new();
            Opening::new(first.as_bytes().chain(&b"a\x1b[6n"[..]), input).read_to_string(&mut output).unwrap();
            assert_eq!(output, format!("{shown}a\x1b[6n"));

            let mut answer = [0; TOP_LEFT.len()];
            typed.read_exact(&mut answer).unwrap();
            assert_eq!(answer, TOP_LEFT);
        }
    }
}
