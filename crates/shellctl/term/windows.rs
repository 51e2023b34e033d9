//! The console and Ctrl-C on Windows.

use std::collections::VecDeque;
use std::io::{self, Read};
use std::sync::{Arc, Weak};
use std::thread;
use std::time::Duration;

use crossterm_winapi::{Console, ConsoleMode, Handle, InputRecord};

/// Makes the console deliver keys as the escape sequences that a Unix terminal sends.
const VIRTUAL_TERMINAL_INPUT: u32 = 0x200;
/// A console read cannot be woken, so keys and the size are looked for at this interval.
const LOOK_INTERVAL: Duration = Duration::from_millis(15);

pub fn takes_escapes() -> bool {
    crossterm::ansi_support::supports_ansi()
}

pub fn size() -> Option<(u16, u16)> {
    crossterm::terminal::size().ok()
}

pub fn is_foreground() -> bool {
    true
}

pub fn enter_raw_mode() -> io::Result<()> {
    crossterm::terminal::enable_raw_mode()?;
    change_input_mode(|mode| mode | VIRTUAL_TERMINAL_INPUT)
}

pub fn leave_raw_mode() {
    if crossterm::terminal::is_raw_mode_enabled().unwrap_or(false) {
        let _ = change_input_mode(|mode| mode & !VIRTUAL_TERMINAL_INPUT);
        let _ = crossterm::terminal::disable_raw_mode();
    }
}

fn change_input_mode(change: impl Fn(u32) -> u32) -> io::Result<()> {
    let console = ConsoleMode::from(Handle::current_in_handle()?);
    console.set_mode(change(console.mode()?))
}

pub fn discard_typed() {
    let _ = Handle::current_in_handle().and_then(|input| Console::from(input).read_console_input());
}

/// Calls `handle` on another thread for each Ctrl-C, which then no longer ends the program.
pub fn catch_interrupt(handle: impl FnMut() + Send + 'static) {
    let _ = ctrlc::set_handler(handle);
}

/// In raw mode Ctrl-C is a key, and a console that is closed needs no restoring.
pub fn watch_signals() {}

/// Reads the console's events, in a way that can be stopped. A read of stdin would block on those that are no text,
/// such as the release of a key, and would take Ctrl-Z for the end.
pub struct Keyboard {
    wanted: Weak<()>,
    size: Option<(u16, u16)>,
    on_resize: Box<dyn Fn() + Send>,
    /// UTF-16 that may end in half a character.
    units: Vec<u16>,
    typed: VecDeque<u8>,
}

/// Ends the reading when dropped.
pub struct Stop {
    _wanted: Arc<()>,
}

impl Keyboard {
    pub fn open(on_resize: impl Fn() + Send + 'static) -> io::Result<(Self, Stop)> {
        let wanted = Arc::new(());
        let (units, typed) = Default::default();
        let keyboard =
            Self { wanted: Arc::downgrade(&wanted), size: size(), on_resize: Box::new(on_resize), units, typed };
        Ok((keyboard, Stop { _wanted: wanted }))
    }

    /// Gives 0 once stopped.
    pub fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let console = Console::from(Handle::current_in_handle()?);
        while self.wanted.strong_count() > 0 {
            if std::mem::replace(&mut self.size, size()) != self.size {
                (self.on_resize)();
            }
            if self.typed.is_empty() {
                self.take(console.read_console_input()?);
            }
            if !self.typed.is_empty() {
                return self.typed.read(buffer);
            }
            thread::sleep(LOOK_INTERVAL);
        }
        Ok(0)
    }

    fn take(&mut self, events: Vec<InputRecord>) {
        for event in events {
            if let InputRecord::KeyEvent(key) = event
                && key.key_down
                && key.u_char != 0
            {
                self.units.extend(std::iter::repeat_n(key.u_char, key.repeat_count.max(1).into()));
            }
        }
        let half = self.units.pop_if(|unit| (0xd800..0xdc00).contains(unit));
        self.typed.extend(String::from_utf16_lossy(&self.units).bytes());
        self.units = half.into_iter().collect();
    }
}
