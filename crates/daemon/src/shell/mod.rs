//! The shells, each behind one interface.
//!
//! A live shell is interactive and owns the terminal, but takes its commands from a private channel. For each
//! command it reads one fixed line, which loads the text from a file and evaluates it at top level between two
//! marks. An interrupt abandons that line, so the daemon follows it with one that prints the end mark again.
//!
//! Those lines and the command file are part of a session's stored format, because a new daemon drives old shells.

mod bash;
mod bourne;
mod cmd;
mod driver;
mod environment;
mod fish;
mod git_editor;
mod other;
mod powershell;
mod replacement;
mod scripts;
mod sh;
mod wrapper;
mod zsh;

use std::path::{Path, PathBuf};

use shelld_protocol::{ErrorKind, RpcError, ShellKind};

pub use self::driver::{
    Driver, EXPORTS_END, EXPORTS_FILE, Invocation, LOADING_FILE, LiveDriver, StartContext, write_files,
};
pub use self::environment::{Environment, is_out_of_reach};
pub use self::replacement::may_replace_shell;
pub use self::scripts::{RC_NOTE_PREFIX, SCRIPT_REVISION};
pub use self::wrapper::Wrapper;
use crate::client_files::ClientFiles;

/// These are tried in order when no shell is named.
pub const DEFAULT_SHELLS: &[&str] = if cfg!(windows) { &["pwsh", "powershell"] } else { &["bash", "sh"] };

/// An installed shell.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Shell {
    pub path: PathBuf,
    pub kind: ShellKind,
}

impl Shell {
    /// Finds a shell by name or path, or else the default one. A relative path starts at `base`.
    pub fn find(
        files: &ClientFiles,
        wanted: Option<&str>,
        environment: &Environment,
        base: &Path,
    ) -> Result<Self, RpcError> {
        let names = match &wanted {
            Some(name) => std::slice::from_ref(name),
            None => DEFAULT_SHELLS,
        };
        let Some(path) = names.iter().find_map(|name| environment.find_program(files, name, base)) else {
            let message = format!("shell {:?} was not found; install it or give its full path", names[0]);
            return Err(ErrorKind::SpawnFailed.because(message));
        };
        Ok(Self::at(path))
    }

    pub fn at(path: PathBuf) -> Self {
        Self { kind: ShellKind::of(&path.to_string_lossy()), path }
    }

    /// The path, as actions and messages show it.
    pub fn name(&self) -> String {
        self.path.to_string_lossy().into_owned()
    }

    pub fn driver(&self) -> &'static dyn Driver {
        match self.kind {
            ShellKind::Bash => &bash::BASH,
            ShellKind::Zsh => &zsh::ZSH,
            ShellKind::Posix => &sh::SH,
            ShellKind::Fish => &fish::Fish,
            ShellKind::PowerShell => &powershell::PowerShell,
            ShellKind::Cmd => &cmd::Cmd,
            ShellKind::Other => &other::Other,
        }
    }

    /// Fails if the shell serves only for one-shots.
    pub fn live_driver(&self) -> Result<&'static dyn LiveDriver, RpcError> {
        self.driver().live().ok_or_else(|| {
            let name = self.name();
            let alternative = if cfg!(windows) { "PowerShell" } else { "bash" };
            let problem =
                format!("{name} serves only for one-shots; call `run` without a session, or use {alternative}");
            RpcError::invalid_param("shell", problem)
        })
    }

    /// Only bash, zsh and sh can be replaced, and only by one of the three.
    pub fn can_be_replaced(&self) -> bool {
        matches!(self.kind, ShellKind::Bash | ShellKind::Zsh | ShellKind::Posix)
    }

    /// The shell that has these arguments, unless it is the one that the session started, whose last is the nonce.
    pub fn replacement(argv: &[String], nonce: &str) -> Option<Self> {
        let (path, others) = argv.split_last()?;
        if !others.iter().any(|word| word == nonce) {
            return None;
        }
        Some(Self { kind: ShellKind::of(path), path: path.into() })
    }
}
