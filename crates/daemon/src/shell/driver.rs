//! What the daemon needs to know about a shell in order to start it and to give it commands.

use std::ffi::OsString;
use std::io::Write;
use std::path::Path;

use super::environment::Environment;
use crate::util::sync::blocking_if;

/// One argument may have 128 KiB on Linux, and a whole command line 32 KiB on Windows. A longer one-shot goes by file.
pub const MAX_ARGUMENT_BYTES: usize = if cfg!(windows) { 8 << 10 } else { 100 << 10 };

/// The file in a confined shell's folder through which it passes its variables to a command outside.
pub const EXPORTS_FILE: &str = "exports";
pub const EXPORTS_END: &str = "__shelld_exports=end";
/// A one-shot that loads rc files empties this file of its folder when it has. Its scripts know the name too.
pub const LOADING_FILE: &str = "loading";

/// What a shell's script needs to know about its session.
pub struct StartContext<'a> {
    pub shell: &'a Path,
    /// The session's own folder.
    pub folder: &'a Path,
    pub terminal: &'a Path,
    pub workspace: &'a Path,
    /// The folder that the command was judged for. The shell returns to it if a start-up file moves.
    pub cwd: &'a Path,
    pub nonce: &'a str,
    /// Whether to load the user's rc files.
    pub rc: bool,
    /// The shell stands in for a host's own, so it starts as a plain `SHELL -c` would.
    pub is_for_host: bool,
    pub environment: &'a Environment,
}

/// How to start a shell.
#[derive(Default)]
pub struct Invocation {
    pub args: Vec<String>,
    pub env: Vec<(&'static str, OsString)>,
    /// Names and contents of files to put in the session's folder.
    pub files: Vec<(&'static str, Vec<u8>)>,
}

impl Invocation {
    pub fn add_args(&mut self, args: &[&str]) {
        self.args.extend(args.iter().map(|arg| arg.to_string()));
    }

    /// Has the daemon watch a one-shot until it has emptied [`LOADING_FILE`].
    pub fn add_loading_file(&mut self) {
        self.files.push((LOADING_FILE, b"1".into()));
    }
}

/// Puts an invocation's files in the session's folder.
pub fn write_files(folder: &Path, files: &[(&str, Vec<u8>)]) -> Result<(), String> {
    let write = |(name, contents): &(&str, Vec<u8>)| {
        shelld_os::private_file().write(true).create(true).truncate(true).open(folder.join(name))?.write_all(contents)
    };
    let written = blocking_if(!files.is_empty(), || files.iter().try_for_each(write));
    written.map_err(|error| format!("cannot write to {folder:?}: {error}"))
}

pub trait Driver: Sync {
    fn one_shot(&self, context: &StartContext<'_>, command: &str) -> Invocation;

    /// `None` if the shell can read commands only from the terminal.
    fn live(&self) -> Option<&dyn LiveDriver> {
        None
    }

    /// The jobs of a shell with one thread are quicker to count.
    fn is_single_threaded(&self) -> bool {
        true
    }
}

pub trait LiveDriver: Sync {
    /// The shell prints the end mark of run 0 when it is ready. One of the arguments holds the nonce, which tells
    /// the session's own shell from any other.
    fn start(&self, context: &StartContext<'_>) -> Invocation;

    /// The contents of the command file. Text of an earlier command may follow them.
    fn command_file(&self, run: u64, command: &str) -> String;

    /// The line that runs the command file, in a shell that has loaded that revision of its scripts.
    fn run_line(&self, script_revision: u32) -> &'static str;

    /// The line that prints `run`'s end mark again.
    fn end_mark_line(&self, run: u64, script_revision: u32) -> String;

    /// The line that ends the shell. A shell with stopped jobs must be told twice.
    fn exit_line(&self) -> &'static str {
        "\nexit\nexit\n"
    }

    /// The line that writes the exported variables to `file`, each ended by a NUL, and [`EXPORTS_END`] last.
    fn exports_line(&self, _file: &Path) -> Option<String> {
        None
    }

    /// What to type when an interrupt has had no effect, for a shell whose own prompts wake only for a key.
    fn wake_keys(&self) -> &'static [u8] {
        b""
    }
}
