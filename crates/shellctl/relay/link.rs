//! The session's end of a relay: one read under way at a time, keys sent in order, and the size.

use shelld_client::{CallId, Client, Error};
use shelld_protocol::{
    Cursor, ErrorKind, Format, Overflow, ReadParams, Reply, RunId, Screen, ScreenFormat, ScreenParams, SendParams,
    State, Until,
};

use super::fit;
use crate::context::Target;
use crate::failure::Result;
use crate::flags::millis;
use crate::follow::{GLANCE_BYTES, LONG_WAIT};
use crate::term::{self, Console};

/// The text of one read. It is small so that a key is not held up behind drawing it.
const PAGE_BYTES: usize = 64 << 10;

/// The end of a read.
pub struct Fetched {
    serial: u64,
    outcome: std::result::Result<Reply, Error>,
}

pub struct Link {
    pub console: Console<Fetched>,
    client: Client,
    target: Target,
    /// The latest read. Its cursor is how far output has been drawn.
    read: ReadParams,
    serial: u64,
    under_way: Option<CallId>,
}

impl Link {
    pub fn open(client: Client, target: Target, cursor: Cursor) -> Result<Self> {
        let read = ReadParams {
            cursor: Some(cursor),
            until: Some(Until::Output),
            format: Some(Format::Ansi),
            max_bytes: Some(PAGE_BYTES),
            ..target.read()
        };
        Ok(Self { console: Console::open()?, client, target, read, serial: 0, under_way: None })
    }

    /// Starts the next read, in place of any that is under way. Its end comes through the console.
    pub fn fetch(&mut self, run: Option<RunId>, waits: bool) {
        (self.read.run, self.read.wait_ms) = (run, Some(if waits { millis(LONG_WAIT) } else { 0 }));
        if let Some(call) = self.under_way.take() {
            let _ = self.client.cancel(call);
        }
        self.serial += 1;
        let (serial, pending) = (self.serial, self.client.start(&self.read));
        self.under_way = pending.as_ref().ok().map(|pending| pending.id());
        let wait = move || Fetched { serial, outcome: pending.and_then(|pending| Ok(pending.wait()?.value)) };
        self.console.post(std::iter::once_with(wait));
    }

    /// Gives the reply to the latest read. One that was replaced, or has to be made again, gives none.
    pub fn accept(&mut self, fetched: Fetched) -> Result<Option<Reply>> {
        if fetched.serial != self.serial {
            return Ok(None);
        }
        self.under_way = None;
        if matches!(fetched.outcome, Err(Error::Disconnected)) {
            self.client = self.client.connector().reconnect()?;
            self.fetch(self.read.run.clone(), false);
            return Ok(None);
        }
        let reply = fetched.outcome?;
        self.read.cursor = Some(reply.cursor);
        Ok(Some(reply))
    }

    /// Gives the present screen, and starts reading from where it ends.
    pub fn screen(&mut self) -> Result<Screen> {
        let screen = match self.client.call(&screen_params(&self.target, ScreenFormat::Ansi)) {
            Err(Error::Disconnected) => {
                self.client = self.client.connector().reconnect()?;
                self.client.call(&screen_params(&self.target, ScreenFormat::Ansi))?
            }
            outcome => outcome?,
        };
        self.read.cursor = Some(screen.cursor);
        self.fetch(None, false);
        Ok(screen)
    }

    /// Passes keys to a command. Gives false if it has ended, and so did not take them.
    pub fn type_into(&self, run: Option<RunId>, keys: &str) -> Result<bool> {
        if keys.is_empty() {
            return Ok(true);
        }
        match self.send(SendParams { run, text: Some(keys.into()), ..self.target.send() }) {
            Ok(_) => Ok(true),
            Err(error) if error.kind() == Some(ErrorKind::Exited) => Ok(false),
            // Keys are never sent twice. The bell tells the person that these may be lost.
            Err(error) if matches!(error, Error::Disconnected) || error.kind() == Some(ErrorKind::Limit) => {
                term::draw(b"\x07").map(|()| true)
            }
            Err(error) => Err(error.into()),
        }
    }

    /// Enters a line at the idle shell. Gives false, and leaves nothing behind, if the command is not complete.
    pub fn enter(&self, line: &str) -> std::result::Result<bool, Error> {
        let reply = self.send(SendParams { text: Some(line.into()), enter: Some(true), ..self.target.send() })?;
        if reply.state != State::Idle || reply.pending_input.is_none_or(|pending| pending.is_empty()) {
            return Ok(true);
        }
        self.send(SendParams { keys: Some(vec!["ctrl-c".into()]), ..self.target.send() }).map(|_| false)
    }

    fn send(&self, params: SendParams) -> std::result::Result<Reply, Error> {
        let (max_bytes, overflow) = (Some(GLANCE_BYTES), Some(Overflow::Page));
        self.client.call(&SendParams { wait_ms: Some(0), max_bytes, overflow, ..params })
    }

    pub fn interrupt(&self, run: Option<RunId>) -> Result<()> {
        match self.client.call(&self.target.interrupt(run)) {
            Err(error) if error.kind().is_some_and(|kind| kind != ErrorKind::Exited) => Err(error.into()),
            _ => Ok(()),
        }
    }

    /// Gives the session this terminal's size, and says whether it had another.
    pub fn fit(&self) -> bool {
        fit::take_over(&self.client, &self.target).is_some()
    }
}

/// Draws a reply's output.
pub fn draw(reply: &Reply) -> Result<()> {
    if let Some(lost) = reply.lost_bytes.filter(|lost| *lost > 0) {
        term::draw(format!("\r\n[{lost} bytes of output are no longer kept]\r\n").as_bytes())?;
    }
    term::draw(reply.output.as_bytes())
}

pub fn screen_params(target: &Target, format: ScreenFormat) -> ScreenParams {
    let Target { workspace, session } = target.clone();
    ScreenParams { workspace, session, format: Some(format) }
}
