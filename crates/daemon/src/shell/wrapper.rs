//! A client program's own code around a one-shot's command, such as what an agent's host loads first.

use shelld_protocol::{RpcError, ShellKind};

use super::bourne::quote_text;

pub struct Wrapper {
    pub start: String,
    pub end: String,
}

impl Wrapper {
    pub fn check_shell(kind: ShellKind) -> Result<(), RpcError> {
        if matches!(kind, ShellKind::Bash | ShellKind::Zsh | ShellKind::Posix) {
            return Ok(());
        }
        Err(RpcError::invalid_param("shell", "a wrapper needs bash, zsh or sh"))
    }

    /// The command is one quoted word, so it is read by itself, just as it was judged.
    pub fn around(&self, command: &str) -> String {
        // The blank keeps a command that starts with a dash from being an option of `eval`.
        format!("{}eval {}{}", self.start, quote_text(&format!(" {command}")), self.end)
    }
}
