//! The terminal and signals on Unix.

use std::io::{self, PipeReader, PipeWriter};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc;
use std::thread;
use std::time::Duration;

use rustix::io::retry_on_intr;
use rustix::termios;
use shelld_os::unix::{Watched, readable};
use signal_hook::consts::{SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGWINCH};
use signal_hook::iterator::Signals;

/// How long a terminal that takes no output may delay the death by a signal.
const RESTORE_PATIENCE: Duration = Duration::from_secs(1);

static IS_INTERRUPT_CAUGHT: AtomicBool = AtomicBool::new(false);

pub fn takes_escapes() -> bool {
    std::env::var_os("TERM").is_none_or(|name| name != "dumb")
}

pub fn size() -> Option<(u16, u16)> {
    let size = termios::tcgetwinsize(io::stdout()).or_else(|_| termios::tcgetwinsize(io::stderr())).ok()?;
    Some((size.ws_col, size.ws_row))
}

/// A background job that touched its terminal would be stopped. Another terminal has no such rule.
pub fn is_foreground() -> bool {
    termios::tcgetpgrp(io::stdin()).map_or(true, |group| group == rustix::process::getpgrp())
}

pub fn enter_raw_mode() -> io::Result<()> {
    crossterm::terminal::enable_raw_mode()
}

pub fn leave_raw_mode() {
    let _ = crossterm::terminal::disable_raw_mode();
}

pub fn discard_typed() {
    let _ = termios::tcflush(io::stdin(), termios::QueueSelector::IFlush);
}

/// Calls `handle` on another thread for each Ctrl-C, which then no longer ends the program.
pub fn catch_interrupt(mut handle: impl FnMut() + Send + 'static) {
    if let Ok(mut signals) = Signals::new([SIGINT]) {
        IS_INTERRUPT_CAUGHT.store(true, Ordering::Relaxed);
        thread::spawn(move || signals.forever().for_each(|_| handle()));
    }
}

/// Makes fatal signals restore the terminal before they take effect.
pub fn watch_signals() {
    let Ok(mut signals) = Signals::new([SIGHUP, SIGINT, SIGQUIT, SIGTERM]) else { return };
    thread::spawn(move || {
        let is_fatal = |signal: &i32| *signal != SIGINT || !IS_INTERRUPT_CAUGHT.load(Ordering::Relaxed);
        let Some(signal) = signals.forever().find(is_fatal) else { return };
        let (restored, wait) = mpsc::channel();
        thread::spawn(move || {
            let _held = super::restore_and_hold();
            super::LAST_ACT.get().inspect(|act| act());
            let _ = restored.send(());
            thread::sleep(RESTORE_PATIENCE);
        });
        let _ = wait.recv_timeout(RESTORE_PATIENCE);
        let _ = signal_hook::low_level::emulate_default_handler(signal);
    });
}

/// Reads stdin, in a way that can be stopped without taking a key meant for the next reader.
pub struct Keyboard(PipeReader);

/// Ends the reading and the notices of resizing when dropped.
pub struct Stop {
    _wake: PipeWriter,
    resizes: signal_hook::iterator::Handle,
}

impl Drop for Stop {
    fn drop(&mut self) {
        self.resizes.close();
    }
}

impl Keyboard {
    pub fn open(on_resize: impl Fn() + Send + 'static) -> io::Result<(Self, Stop)> {
        let (woken, wake) = io::pipe()?;
        let mut resizes = Signals::new([SIGWINCH])?;
        let stop = Stop { _wake: wake, resizes: resizes.handle() };
        thread::spawn(move || resizes.forever().for_each(|_| on_resize()));
        Ok((Self(woken), stop))
    }

    /// Gives 0 once stopped, or when the terminal has gone.
    pub fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let stdin = io::stdin();
        let watched = [Some(Watched::reading(&self.0)), Some(Watched::reading(&stdin))];
        if let [true, _] = retry_on_intr(|| readable(watched, None))? {
            return Ok(0);
        }
        Ok(retry_on_intr(|| rustix::io::read(&stdin, &mut *buffer))?)
    }
}
