//! The process of which each new keeper on Linux is a copy.
//!
//! A copy starts sooner than a program does, and shares all memory that it does not write to. That is most of what an
//! idle keeper would otherwise have for itself.

use std::io::{self, Write};
use std::path::Path;
use std::process::ExitCode;

/// Starts a keeper for each line of stdin, which names a folder in `sessions`. Each keeper answers on stdout.
pub fn template_main(sessions: &Path) -> ExitCode {
    shelld_os::linux::leave_no_zombies();
    for name in io::stdin().lines().map_while(Result::ok) {
        let folder = sessions.join(name);
        if let Err(error) = shelld_os::linux::fork(|| _ = crate::main(&folder)) {
            let _ = writeln!(io::stdout(), "{error}");
        }
    }
    ExitCode::SUCCESS
}
