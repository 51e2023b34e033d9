//! The process that holds one session's terminal and log.
//!
//! A keeper opens the PTY, parents the shell, drains its output into the log, writes input, reports the exit and
//! ends the whole process tree. It knows nothing of policy, marks, screens or JSON-RPC: keepers outlive upgrades,
//! so whatever may need fixing belongs in the daemon.
//!
//! It runs in the session's folder, which holds its socket, the log's segments and the shell's private channel.

pub mod channel;
mod connection;
mod echo;
mod flush_timer;
mod input;
mod keeper;
pub mod log;
mod output;
#[cfg(target_os = "linux")]
mod template;
#[cfg(unix)]
mod unix;
#[cfg(windows)]
mod windows;

use std::io::{self, Write};
use std::path::Path;
use std::process::ExitCode;

#[cfg(target_os = "linux")]
pub use template::template_main;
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
/// The file in which a keeper saves its [`channel::Greeting`] as JSON, if the session ends while no daemon is there.
pub const FINAL_STATE_FILE: &str = "ended.json";
/// The files that only a running session needs.
const RUNTIME_FILES: [&str; 3] = [SOCKET, SHELL_INPUT, COMMAND_FILE];

/// Keeps the session in `folder` until it has ended. Writes one line to stdout: empty once it listens, or an error.
pub fn main(folder: &Path) -> ExitCode {
    match keeper::Keeper::open(folder) {
        Ok(keeper) => {
            let _ = writeln!(io::stdout());
            // A copy of the template has the template's pipes to the daemon.
            #[cfg(target_os = "linux")]
            let _ = shelld_os::unix::release_stdin_and_stdout();
            keeper.run();
            ExitCode::SUCCESS
        }
        Err(error) => {
            let _ = writeln!(io::stdout(), "{error}");
            ExitCode::FAILURE
        }
    }
}
