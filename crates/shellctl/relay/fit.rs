//! Lends a session this terminal's size. Its own comes back when the last viewer leaves, since its agent counts on that.
//!
//! Viewers come and go in any order. The first notes the session's own size in a file, on which each holds a shared
//! lock, so the one who can lock it alone is the first or the last.

use std::fs::File;
use std::io::{Read, Seek, Write};
use std::sync::{Mutex, PoisonError};

use shelld_client::{Client, Connector};
use shelld_protocol::{ResizeParams, ScreenFormat, SessionId, State};

use super::link::screen_params;
use crate::context::Target;
use crate::term::{self, Size};

/// In the session's folder, with which it goes.
const NOTE_FILE: &str = "own-size";

/// It is global because a hang-up must be able to end it.
static LOAN: Mutex<Option<Loan>> = Mutex::new(None);

struct Loan {
    connector: Connector,
    target: Target,
    /// The size that this viewer found.
    found: Size,
    /// Absent if it cannot be written, and then this viewer acts as the only one.
    note: Option<File>,
}

/// Ends the loan when dropped.
pub struct Fit(());

impl Fit {
    /// `target` names the session by its id.
    pub fn new(client: &Client, target: &Target) -> Option<Self> {
        term::size()?;
        let (connector, found) = (client.connector().clone().without_starting(), size_of(client, target)?);
        let note = join(&connector, target, found);
        *LOAN.lock().unwrap_or_else(PoisonError::into_inner) =
            Some(Loan { connector, target: target.clone(), found, note });
        term::before_dying(end_loan);
        take_over(client, target);
        Some(Self(()))
    }

    /// Leaves a busy shell alone: `run` is about to be refused there.
    pub fn idle_shell(client: &Client, target: &Target) -> Option<Self> {
        let row = target.row(client).ok().filter(|row| row.state == State::Idle)?;
        Self::new(client, &target.by_id(&row.session))
    }
}

impl Drop for Fit {
    fn drop(&mut self) {
        end_loan();
    }
}

/// Gives the session this terminal's size, and gives the other one that it had.
pub fn take_over(client: &Client, target: &Target) -> Option<Size> {
    let size = term::size()?;
    size_of(client, target).filter(|had| *had != size).inspect(|_| resize(client, target, size))
}

fn join(connector: &Connector, target: &Target, found: Size) -> Option<File> {
    let path = connector.paths().session(&SessionId(target.session.clone())).join(NOTE_FILE);
    let mut note = shelld_os::private_file().read(true).write(true).create(true).truncate(false).open(path).ok()?;
    if note.try_lock().is_ok() {
        write!(note, "{:5} {:5}", found.cols, found.rows).ok()?;
        note.unlock().ok()?;
    }
    note.lock_shared().ok().map(|()| note)
}

fn end_loan() {
    // Held throughout, so that a signal cannot end the program halfway.
    let mut loan = LOAN.lock().unwrap_or_else(PoisonError::into_inner);
    let Some(Loan { connector, target, found, mut note }) = loan.take() else { return };
    let is_last = note.as_ref().is_none_or(|note| note.unlock().is_ok() && note.try_lock().is_ok());
    // The daemon may have restarted since.
    let Ok(client) = connector.connect() else { return };
    if is_last {
        resize(&client, &target, note.as_mut().and_then(noted_size).unwrap_or(found));
    }
}

fn noted_size(note: &mut File) -> Option<Size> {
    let mut text = String::new();
    note.rewind().and_then(|()| note.read_to_string(&mut text)).ok()?;
    let mut numbers = text.split_whitespace().map(|number| number.parse().ok());
    Some(Size { cols: numbers.next()??, rows: numbers.next()?? })
}

fn size_of(client: &Client, target: &Target) -> Option<Size> {
    let screen = client.call(&screen_params(target, ScreenFormat::Text)).ok()?;
    Some(Size { cols: screen.cols, rows: screen.rows })
}

/// A failure means that the session or the daemon has gone, which the next read reports.
fn resize(client: &Client, target: &Target, Size { cols, rows }: Size) {
    let Target { workspace, session } = target.clone();
    let _ = client.call(&ResizeParams { workspace, session, cols, rows });
}
