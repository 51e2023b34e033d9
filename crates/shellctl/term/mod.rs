//! The user's own terminal: what may be drawn on it, its keys, and putting it back as it was.

mod console;
mod filter;
#[cfg_attr(unix, path = "unix.rs")]
#[cfg_attr(windows, path = "windows.rs")]
mod system;

use std::io::{self, IsTerminal};
use std::sync::{LazyLock, Mutex, MutexGuard, Once, OnceLock, PoisonError};

pub use console::{Console, Input};
use filter::Filter;
use shelld_protocol::limits;
pub use system::{catch_interrupt, takes_escapes};

use crate::failure::Result;
use crate::show;

/// What has been drawn on stdout. It is global because signals and panics must be able to undo it.
static FILTER: LazyLock<Mutex<Filter>> = LazyLock::new(Mutex::default);

static LAST_ACT: OnceLock<fn()> = OnceLock::new();

#[derive(Clone, Copy, PartialEq)]
pub struct Size {
    pub cols: u16,
    pub rows: u16,
}

/// The terminal's size, within what a session can have.
pub fn size() -> Option<Size> {
    let (cols, rows) = system::size().filter(|&(cols, rows)| cols > 0 && rows > 0)?;
    Some(Size { cols: cols.min(limits::TERMINAL_SIDE), rows: rows.min(limits::TERMINAL_SIDE) })
}

/// A question on stderr would be seen, and its answer could be read from stdin.
pub fn has_keyboard() -> bool {
    io::stdin().is_terminal() && io::stderr().is_terminal() && system::is_foreground()
}

/// Writes a program's output to stdout, less every sequence that asks a question or reaches beyond the screen.
pub fn draw(output: &[u8]) -> Result<()> {
    guard();
    let mut filter = filter();
    show::bytes(filter.pass(output).as_bytes())
}

/// The same cleaning for output that goes to stderr, whose modes are undone at once.
pub fn clean(output: &[u8]) -> String {
    let mut filter = Filter::default();
    filter.pass(output) + &filter.undo()
}

pub fn is_alternate() -> bool {
    filter().is_alternate()
}

/// Whether the last line drawn is unfinished. The caller is about to finish it.
pub fn take_open_line() -> bool {
    std::mem::take(&mut filter().is_line_open)
}

pub fn set_line_open(is_open: bool) {
    filter().is_line_open = is_open;
}

/// Undoes the modes that drawn output has set, and leaves raw mode. May be called at any time, and again.
pub fn restore() {
    drop(restore_and_hold());
}

/// Sets what a fatal signal does once the terminal is restored.
pub fn before_dying(act: fn()) {
    guard();
    LAST_ACT.get_or_init(|| act);
}

/// Nothing more is drawn while the result lives.
fn restore_and_hold() -> MutexGuard<'static, Filter> {
    system::leave_raw_mode();
    let mut filter = filter();
    let _ = show::bytes(filter.undo().as_bytes());
    filter
}

fn filter() -> MutexGuard<'static, Filter> {
    FILTER.lock().unwrap_or_else(PoisonError::into_inner)
}

/// From now on, a panic or a fatal signal restores the terminal first.
fn guard() {
    static GUARDED: Once = Once::new();
    GUARDED.call_once(|| {
        takes_escapes();
        system::watch_signals();
        let report = std::panic::take_hook();
        std::panic::set_hook(Box::new(move |panic| {
            system::leave_raw_mode();
            // The panicking thread may hold the lock.
            if let Ok(mut filter) = FILTER.try_lock() {
                let _ = show::bytes(filter.undo().as_bytes());
            }
            report(panic);
            std::process::exit(crate::failure::exit::FAILED);
        }));
    });
}
