//! The name of the program that a command's input goes to.
//!
//! Grants and the audit go by that name. So it stays the same while the program is busy, waits for a child or sets its
//! own title, and changes only when another program takes the input.

use std::fs;
use std::path::PathBuf;
use std::sync::Mutex;

use crate::util::sync::lock;

const UNKNOWN: &str = "an unknown program";

/// The program that the command's latest input went to.
#[derive(Debug, Default)]
pub struct InputProgram(Mutex<Option<Program>>);

#[derive(Debug)]
struct Program {
    pid: u32,
    /// It tells an `exec` from a new title. Only Linux gives it.
    executable: Option<PathBuf>,
    name: String,
}

impl InputProgram {
    /// Names the `reader` of the terminal. If nothing reads, names the earlier program while that is among the
    /// `foreground` processes, and otherwise the `first` program of the command. Blocks.
    pub fn name(&self, reader: Option<u32>, foreground: &[u32], first: impl FnOnce() -> u32) -> String {
        let mut known = lock(&self.0);
        let earlier = known.as_ref().map(|program| program.pid).filter(|pid| foreground.contains(pid));
        let pid = reader.or(earlier).unwrap_or_else(first);
        // A process that has just ended has no name any more.
        if let Some(program) = Program::of(pid)
            && !known.as_ref().is_some_and(|known| known.is_same_as(&program))
        {
            return known.insert(program).name.clone();
        }
        known.as_ref().filter(|known| known.pid == pid).map_or(UNKNOWN, |known| &known.name).into()
    }
}

impl Program {
    fn of(pid: u32) -> Option<Self> {
        let executable = fs::read_link(format!("/proc/{pid}/exe")).ok();
        let argv = shelld_os::argv(pid)?;
        let file_name = argv.first()?.rsplit(std::path::is_separator).next()?;
        // A login shell's name starts with a dash.
        Some(Self { pid, executable, name: file_name.trim_start_matches('-').to_owned() })
    }

    fn is_same_as(&self, other: &Self) -> bool {
        self.pid == other.pid && self.executable.is_some() && self.executable == other.executable
    }
}
