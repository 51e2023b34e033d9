//! The process that holds one session's terminal and log.
//!
//! A keeper opens the PTY, parents the shell, drains its output into the log, writes input, reports the exit and
//! ends the whole process tree. It knows nothing of policy, marks, screens or JSON-RPC: keepers outlive upgrades,
//! so whatever may need fixing belongs in the daemon.
//!
//! It runs in the session's folder, which holds its socket, the log's segments and the shell's private channel.

pub mod channel;
mod echo;
mod input;
mod keeper;
mod link;
pub mod log;
mod output;
mod pace;
#[cfg(unix)]
mod unix;
#[cfg(windows)]
mod windows;

use std::io::{self, Write};
use std::path::Path;
use std::process::ExitCode;

#[cfg(unix)]
use unix as system;
#[cfg(windows)]
use windows as system;

/// Where the keeper listens, in the session's folder.
pub const SOCKET: &str = "keeper.sock";
/// The FIFO from which a live shell takes its lines. On Windows, a file that holds the name of a pipe.
pub const SHELL_INPUT: &str = "lines";
/// The file that holds a live shell's current command.
pub const COMMAND_FILE: &str = "command";
/// A [`channel::Greeting`] as JSON, left by a keeper whose session ended while no daemon was there.
pub const LAST_WORDS: &str = "ended.json";

/// Keeps the session in `folder` until it has ended. Writes one line to stdout: empty once it listens, or an error.
pub fn main(folder: &Path) -> ExitCode {
    let keeper = keeper::Keeper::open(folder);
    let _ = writeln!(io::stdout(), "{}", keeper.as_ref().err().map(io::Error::to_string).unwrap_or_default());
    keeper.map_or(ExitCode::FAILURE, |keeper| {
        keeper.serve();
        ExitCode::SUCCESS
    })
}
