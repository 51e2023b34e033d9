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

const MAX_QUEUED_CALLS: usize = 64;
const CALL_TIMEOUT: Duration = Duration::from_millis(200);
const CTRL_Z: u8 = 0x1a;
const POSITION_QUERY: &[u8] = b"\x1b[6n";
const TOP_LEFT_ANSWER: &[u8] = b"\x1b[1;1R";
/// How far into ConPTY's output its own query may come.
const MAX_QUERY_OFFSET: usize = 64;

type Call = Box<dyn FnOnce(&mut State) + Send>;

#[derive(Clone)]
pub struct Console(SyncSender<Call>);

struct State {
    job: OwnJob,
    /// This field comes before `pty`, because it has to be dropped first.
    attachment: Option<Attachment>,
    pty: Option<Box<dyn MasterPty + Send>>,
    saved_mode: Option<InputMode>,
    is_closed: bool,
}

impl State {
    /// Attaches to the console on first use, since the program may not have one yet when it starts.
    fn attached(&mut self) -> Option<&Attachment> {
        if self.attachment.is_none() && !self.is_closed {
            self.attachment = Attachment::attach(self.job).ok();
        }
        self.attachment.as_ref()
    }
}

impl Console {
    /// Starts the thread that makes the calls.
    pub fn spawn(job: OwnJob, pty: Option<Box<dyn MasterPty + Send>>) -> io::Result<Self> {
        let (sender, calls) = mpsc::sync_channel::<Call>(MAX_QUEUED_CALLS);
        let mut state = State { job, attachment: None, pty, saved_mode: None, is_closed: false };
        thread::Builder::new().spawn(move || {
            for call in calls {
                call(&mut state);
            }
        })?;
        Ok(Self(sender))
    }

    /// Runs `work` on the console's thread. Gives `None` if the work gives nothing, or takes too long.
    fn call<T: Send + 'static>(&self, work: impl FnOnce(&mut State) -> Option<T> + Send + 'static) -> Option<T> {
        let (sender, answer) = mpsc::sync_channel(1);
        let call = move |state: &mut State| {
            let _ = sender.send(work(state));
        };
        self.0.try_send(Box::new(call)).ok()?;
        answer.recv_timeout(CALL_TIMEOUT).ok()?
    }

    /// Like [`Self::call`], for work that needs only the attachment.
    fn call_attached<T: Send + 'static>(&self, work: fn(&Attachment) -> T) -> Option<T> {
        self.call(move |state| Some(work(state.attached()?)))
    }

    pub fn modes(&self) -> Modes {
        match self.call(|state| state.attached()?.mode()) {
            Some(mode) => {
                Modes { canonical: mode.is_line_buffered(), echo: mode.echoes(), eof: CTRL_Z, raw_output: false }
            }
            None => Modes::default(),
        }
    }

    pub fn save_modes(&self) {
        self.call(|state| {
            let mode = state.attached()?.mode()?;
            state.saved_mode = Some(mode);
            Some(())
        });
    }

    pub fn restore_modes(&self) {
        self.call(|state| {
            let saved_mode = state.saved_mode;
            let attachment = state.attached()?;
            attachment.set_mode(saved_mode?);
            Some(())
        });
    }

    pub fn has_unread_input(&self) -> bool {
        self.call_attached(Attachment::has_unread_keys).unwrap_or(false)
    }

    pub fn drop_input(&self) {
        self.call_attached(Attachment::drop_input);
    }

    pub fn interrupt(&self) {
        self.call_attached(Attachment::interrupt);
    }

    pub fn resize(&self, cols: u16, rows: u16) -> io::Result<()> {
        let size = PtySize { cols, rows, ..PtySize::default() };
        match self.call(move |state| Some(state.pty.as_ref()?.resize(size))) {
            Some(result) => result.map_err(io::Error::other),
            None => Err(io::Error::other("the console does not respond")),
        }
    }

    /// Has ConPTY draw what is left and end its output, and tell its processes to end, as closing a window does.
    pub fn close(&self) {
        let close = |state: &mut State| {
            state.is_closed = true;
            state.attachment = None;
            state.pty = None;
        };
        let _ = self.0.try_send(Box::new(close));
    }
}

/// Reads ConPTY's output. ConPTY begins by asking where the cursor is, and holds the program until it is told.
/// This answers the query, so that a start does not depend on the daemon, and removes it, since no program wrote it.
pub struct StartupQueryFilter<Output> {
    output: Output,
    input: Queue,
    bytes_left_to_search: usize,
}

impl<Output> StartupQueryFilter<Output> {
    pub fn new(output: Output, input: Queue) -> Self {
        Self { output, input, bytes_left_to_search: MAX_QUERY_OFFSET }
    }
}

impl<Output: Read> Read for StartupQueryFilter<Output> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = self.output.read(buffer)?;
        let searched = &buffer[..count.min(self.bytes_left_to_search)];
        self.bytes_left_to_search -= searched.len();
        let Some(at) = memchr::memmem::find(searched, POSITION_QUERY) else {
            return Ok(count);
        };
        self.bytes_left_to_search = 0;
        let _ = self.input.put(TOP_LEFT_ANSWER);
        buffer.copy_within(at + POSITION_QUERY.len()..count, at);
        match count - POSITION_QUERY.len() {
            // Giving 0 would mean that the output has ended.
            0 => self.output.read(buffer),
            count => Ok(count),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::super::queue::Waker;
    use super::*;

    #[test]
    fn only_the_opening_query_is_answered_and_left_out() {
        for (first, shown) in [("\x1b[6n", ""), ("\x1b[1t\x1b[6n\x1b[c", "\x1b[1t\x1b[c")] {
            let (mut typed, keyboard) = io::pipe().unwrap();
            let input = Queue::writing_to(&Waker::default(), || Ok(keyboard)).unwrap();
            let mut output = String::new();
            StartupQueryFilter::new(first.as_bytes().chain(&b"a\x1b[6n"[..]), input)
                .read_to_string(&mut output)
                .unwrap();
            assert_eq!(output, format!("{shown}a\x1b[6n"));

            let mut answer = [0; TOP_LEFT_ANSWER.len()];
            typed.read_exact(&mut answer).unwrap();
            assert_eq!(answer, TOP_LEFT_ANSWER);
        }
    }
}
