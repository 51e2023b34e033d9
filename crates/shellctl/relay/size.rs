//! Gives a session this terminal's size for a time. Its agent relies on the original size, so the last viewer to leave
//! restores that.
//!
//! Viewers come and go in any order. The first saves the original size in a file, on which every viewer holds a shared
//! lock. So a viewer that can get the exclusive lock is the first or the last.

use std::fs::File;
use std::io::{self, Read, Seek, Write};
use std::sync::{Mutex, MutexGuard, PoisonError};

use shelld_client::{Client, Connector};
use shelld_protocol::{ScreenFormat, SessionId, State};

use crate::context::Target;
use crate::term::{self, Size};

/// The file with the original size. It is in the session's folder, and is deleted with that.
///
/// Viewers of different releases share it, so its name, its text and its locking must not change.
const SIZE_FILE: &str = "own-size";

/// An editor starts a terminal narrower than this before it has laid it out. Passing that on would cut the screen's text.
const MIN_COLUMNS: u16 = 20;

/// This is global because a fatal signal, such as a hang-up, must be able to restore the size.
static PENDING_RESTORE: Mutex<Option<PendingRestore>> = Mutex::new(None);

/// What it takes to restore a session's size.
struct PendingRestore {
    connector: Connector,
    target: Target,
    /// The size that the session had when this viewer came.
    size_on_arrival: Size,
    /// This is `None` if the file cannot be written, and then this viewer acts as the only one.
    size_file: Option<File>,
}

/// Keeps a session at this terminal's size. Dropping it restores the original size, unless other viewers remain.
pub struct SizeOverride(());

impl SizeOverride {
    /// `target` must name the session by its id. Returns `None` if the terminal's or the session's size is unknown.
    pub fn new(client: &Client, target: &Target) -> Option<Self> {
        term::size()?;
        let size_on_arrival = session_size(client, target)?;
        let connector = client.connector().clone().without_starting();
        let size_file = register_viewer(&connector, target, size_on_arrival).ok();
        *lock_pending_restore() =
            Some(PendingRestore { connector, target: target.clone(), size_on_arrival, size_file });
        term::on_fatal_signal(restore_size);
        resize_to_terminal(client, target);
        Some(Self(()))
    }

    /// Leaves a busy shell alone, because `run` is about to be refused there.
    pub fn if_idle(client: &Client, target: &Target) -> Option<Self> {
        let row = target.fetch_row(client).ok()?;
        if row.state != State::Idle {
            return None;
        }
        Self::new(client, &target.with_id(&row.session))
    }
}

impl Drop for SizeOverride {
    fn drop(&mut self) {
        restore_size();
    }
}

/// Gives the session this terminal's size. Returns whether it had another.
pub fn resize_to_terminal(client: &Client, target: &Target) -> bool {
    let Some(terminal_size) = term::size().filter(|size| size.cols >= MIN_COLUMNS) else { return false };
    let Some(current_size) = session_size(client, target) else { return false };
    if current_size == terminal_size {
        return false;
    }
    resize(client, target, terminal_size);
    true
}

fn lock_pending_restore() -> MutexGuard<'static, Option<PendingRestore>> {
    PENDING_RESTORE.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Opens the size file and takes a shared lock on it. The first viewer also saves `current_size` in it.
fn register_viewer(connector: &Connector, target: &Target, current_size: Size) -> io::Result<File> {
    let path = connector.paths().session(&SessionId(target.session.clone())).join(SIZE_FILE);
    let mut file = shelld_os::private_file().read(true).write(true).create(true).truncate(false).open(path)?;
    let is_first_viewer = file.try_lock().is_ok();
    if is_first_viewer {
        // The fixed width makes the text cover whatever an earlier viewer wrote.
        write!(file, "{:5} {:5}", current_size.cols, current_size.rows)?;
        file.unlock()?;
    }
    file.lock_shared()?;
    Ok(file)
}

fn restore_size() {
    // The lock is held throughout, so that a signal cannot end the program halfway.
    let mut pending_restore = lock_pending_restore();
    let Some(restore) = pending_restore.take() else { return };
    let is_last_viewer = match &restore.size_file {
        Some(file) => file.unlock().is_ok() && file.try_lock().is_ok(),
        None => true,
    };
    // The connection is a new one, because the daemon may have restarted.
    let Ok(client) = restore.connector.connect() else { return };
    if is_last_viewer {
        let saved_size = restore.size_file.as_ref().and_then(read_saved_size);
        resize(&client, &restore.target, saved_size.unwrap_or(restore.size_on_arrival));
    }
}

fn read_saved_size(mut file: &File) -> Option<Size> {
    let mut text = String::new();
    file.rewind().ok()?;
    file.read_to_string(&mut text).ok()?;
    let mut numbers = text.split_whitespace();
    let cols = numbers.next()?.parse().ok()?;
    let rows = numbers.next()?.parse().ok()?;
    Some(Size { cols, rows })
}

fn session_size(client: &Client, target: &Target) -> Option<Size> {
    let screen = client.call(&target.screen_params(ScreenFormat::Text)).ok()?;
    Some(Size { cols: screen.cols, rows: screen.rows })
}

fn resize(client: &Client, target: &Target, size: Size) {
    // A failure means that the session or the daemon has gone, which the next read reports.
    let _ = client.call(&target.resize_params(size.cols, size.rows));
}
