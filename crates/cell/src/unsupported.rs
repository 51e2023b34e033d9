//! Systems on which no cell can be built. Walls for macOS would take this module's place, with Seatbelt.

use std::convert::Infallible;
use std::io;
use std::path::Path;
use std::process::{Command, ExitCode};

use shelld_os::Duplex;

use crate::channel::{Confinement, Started};

const REASON: &str = "only Linux can confine sessions";

/// There is no such value, because there is no warden to watch.
pub struct SyncFlag(Infallible);

impl SyncFlag {
    pub fn is_set(&self) -> bool {
        match self.0 {}
    }
}

/// There is no such value, because there is no cell to join.
pub struct Member(Infallible);

impl Member {
    pub fn start(_: &Confinement, _: &Path, _: Option<&Path>, _: bool, _: &mut Command) -> io::Result<(Self, Started)> {
        Err(io::Error::new(io::ErrorKind::Unsupported, REASON))
    }

    pub fn note_program_exit(&mut self) {
        match self.0 {}
    }

    #[cfg(unix)]
    pub fn warden_exit(&self) -> std::os::fd::BorrowedFd<'_> {
        match self.0 {}
    }
}

pub fn connect_to_warden(_: &Path) -> io::Result<(Duplex, SyncFlag)> {
    Err(io::Error::new(io::ErrorKind::Unsupported, REASON))
}

pub fn warden_main(_: &Path) -> ExitCode {
    println!("{REASON}");
    ExitCode::FAILURE
}

pub fn try_walls(_: &Path) -> Result<(), String> {
    Err(REASON.into())
}
