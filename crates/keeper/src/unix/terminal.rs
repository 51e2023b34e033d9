//! The PTY, from portable-pty.
//!
//! Its `spawn` and its writer are not used. The first makes the shell the session leader, whose exit would hang up
//! background jobs, and hides a failed exec. The second types Enter and Ctrl-D when it is dropped.

use std::fs::File;
use std::io;
use std::os::fd::OwnedFd;
use std::path::PathBuf;
use std::process::Command;
use std::time::Duration;

use portable_pty::{MasterPty, PtySize};
use rustix::fs::{Mode, OFlags};
use rustix::termios::{
    self, InputModes, LocalModes, OptionalActions, OutputModes, QueueSelector, SpecialCodeIndex, Termios,
};
use shelld_os::unix::{Watched, wait_readable};

use crate::channel::Modes;

pub struct Terminal {
    pub path: PathBuf,
    pty: Box<dyn MasterPty + Send>,
    master: OwnedFd,
    /// This is held open to see and flush unread input. It also keeps the master from ever reporting an end.
    pub slave: OwnedFd,
    saved_modes: Termios,
}

impl Terminal {
    pub fn open() -> io::Result<Self> {
        let failed = |cause: &dyn std::fmt::Display| io::Error::other(format!("cannot open a terminal: {cause}"));
        let pair = portable_pty::native_pty_system().openpty(PtySize::default()).map_err(|error| failed(&error))?;
        let (Some(path), Some(master_descriptor)) = (pair.master.tty_name(), pair.master.as_raw_fd()) else {
            return Err(failed(&"it has no name"));
        };
        let master = shelld_os::unix::duplicate(master_descriptor)?;
        rustix::io::ioctl_fionbio(&master, true)?;
        let slave = rustix::fs::open(&path, OFlags::RDWR | OFlags::NOCTTY | OFlags::CLOEXEC, Mode::empty())?;
        let mut saved_modes = termios::tcgetattr(&slave)?;
        // Backspace then erases a whole character.
        saved_modes.input_modes |= InputModes::IUTF8;
        termios::tcsetattr(&slave, OptionalActions::Now, &saved_modes)?;
        Ok(Self { path, pty: pair.master, master, slave, saved_modes })
    }

    /// Makes this the keeper's controlling terminal.
    pub fn take_control(&self) -> io::Result<()> {
        Ok(rustix::process::ioctl_tiocsctty(&self.slave)?)
    }

    /// Makes this the controlling terminal of `command` alone.
    pub fn give_control(&self, command: &mut Command, descriptor_limit: Option<u64>) -> io::Result<()> {
        shelld_os::unix::in_own_session(command, descriptor_limit);
        let [stdin, stdout, stderr] = self.streams()?;
        command.stdin(stdin).stdout(stdout).stderr(stderr);
        Ok(())
    }

    /// A program's stdin, stdout and stderr.
    pub fn streams(&self) -> io::Result<[OwnedFd; 3]> {
        Ok([self.slave.try_clone()?, self.slave.try_clone()?, self.slave.try_clone()?])
    }

    pub fn reader(&self) -> io::Result<File> {
        self.master.try_clone().map(File::from)
    }

    /// Gives 0 if the terminal takes nothing at the moment.
    pub fn write(&self, bytes: &[u8]) -> usize {
        rustix::io::write(&self.master, bytes).unwrap_or(0)
    }

    pub fn resize(&self, cols: u16, rows: u16) -> io::Result<()> {
        self.pty.resize(PtySize { cols, rows, ..PtySize::default() }).map_err(io::Error::other)
    }

    pub fn foreground_group(&self) -> Option<u32> {
        self.pty.process_group_leader().map(i32::cast_unsigned)
    }

    pub fn modes(&self) -> Modes {
        termios::tcgetattr(&self.slave).as_ref().map(to_modes).unwrap_or_default()
    }

    pub fn save_modes(&mut self) {
        if let Ok(modes) = termios::tcgetattr(&self.slave) {
            self.saved_modes = modes;
        }
    }

    pub fn restore_modes(&self) {
        let _ = termios::tcsetattr(&self.slave, OptionalActions::Now, &self.saved_modes);
    }

    pub fn resume_output(&self) {
        // Linux lifts a stop by Ctrl-S only together with one of its own.
        let _ = termios::tcflow(&self.slave, termios::Action::OOff);
        let _ = termios::tcflow(&self.slave, termios::Action::OOn);
    }

    pub fn has_unread_input(&self) -> bool {
        is_readable(&self.slave)
    }

    /// Only a flush on the slave's side drops it reliably.
    pub fn drop_input(&self) {
        let _ = termios::tcflush(&self.slave, QueueSelector::IFlush);
    }
}

pub fn to_modes(modes: &Termios) -> Modes {
    Modes {
        canonical: modes.local_modes.contains(LocalModes::ICANON),
        echo: modes.local_modes.contains(LocalModes::ECHO),
        eof: modes.special_codes[SpecialCodeIndex::VEOF],
        raw_output: !modes.output_modes.contains(OutputModes::OPOST),
    }
}

/// Polling either side of a terminal also makes the kernel finish delivering what was written to the other.
pub fn is_readable(side: &OwnedFd) -> bool {
    wait_readable([Some(Watched::reading(side))], Some(Duration::ZERO)) == Ok([true])
}
