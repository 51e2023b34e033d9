//! Lines that are being typed. A line reaches a shell only whole, so that it is judged whole.
//!
//! At the session's idle shell the daemon is the line editor. At a nested shell it holds text back in the same way,
//! and remembers what has got through to the terminal without being finished.

use std::collections::HashMap;

use serde::{Deserialize, Serialize};
use shelld_protocol::{ErrorKind, RpcError, RunId, limits};

use super::Session;
use crate::sync::lock;

/// Clients with an unfinished line in one session.
const MAX_TYPISTS: usize = 64;

pub const CTRL_C: char = '\x03';
pub const CTRL_U: char = '\x15';

#[derive(Default)]
pub struct Typing {
    /// Each client's text for the idle shell.
    pub idle: Lines,
    /// Each client's text for a nested shell.
    pub nested: Lines,
    /// Text that has reached the terminal during this run, and that a nested shell may hold as the start of a line.
    pub unfinished: Unfinished,
    /// Something was typed during this run.
    pub typed: bool,
    /// The lines for a nested shell may hold a password.
    pub is_private: bool,
}

/// Unfinished lines as they are stored. Without them, the rest of a line would run by itself after a restart.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct HeldLines {
    idle: Lines,
    /// The run during which they were typed, and the lines for a nested shell.
    nested: Option<(RunId, Lines)>,
}

impl Session {
    /// Blocks as a commit does.
    pub fn remember_lines(&self) {
        let run = self.latest_run().map(|run| run.id.clone());
        let held = {
            let typing = lock(&self.typing);
            let nested = run
                .filter(|_| !typing.is_private && !typing.nested.0.is_empty())
                .map(|run| (run, typing.nested.clone()));
            HeldLines { idle: typing.idle.clone(), nested }
        };
        if self.state.borrow().record.held != held {
            self.state.send_modify(|state| state.record.held = held);
            self.save();
            self.services.store.flush();
        }
    }
}

#[derive(Default, Clone)]
pub struct Unfinished {
    pub text: String,
    /// Another program may have taken it instead.
    pub uncertain: bool,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Lines(HashMap<String, String>);

impl Typing {
    /// What an earlier daemon typed during the `running` command is unknown, so anything may be on the line.
    pub(super) fn recall(held: HeldLines, running: Option<&RunId>) -> Self {
        let nested = held.nested.filter(|(run, _)| Some(run) == running).map(|(_, lines)| lines).unwrap_or_default();
        let unfinished = Unfinished { text: String::new(), uncertain: running.is_some() };
        Self { idle: held.idle, nested, unfinished, typed: running.is_some(), is_private: false }
    }
    /// Forgets what belonged to the run, and says whether anything was typed during it.
    pub(super) fn end_of_run(&mut self) -> bool {
        (self.nested, self.unfinished, self.is_private) = Default::default();
        std::mem::take(&mut self.typed)
    }

    pub fn forget_line(&mut self, client: &str) {
        self.idle.0.remove(client);
        self.nested.0.remove(client);
    }

    pub fn pending(&self, client: &str) -> Option<String> {
        self.nested.0.get(client).or_else(|| self.idle.0.get(client)).cloned()
    }
}

impl Unfinished {
    /// What stays on the line after `typed`. Of a secret, only that there is something.
    pub fn after(typed: &str, is_secret: bool, uncertain: bool) -> Self {
        let rest = typed.rsplit('\n').next().unwrap_or_default();
        let kept = &rest[rest.ceil_char_boundary(rest.len().saturating_sub(limits::COMMAND_BYTES))..];
        Self { text: if is_secret { String::new() } else { kept.into() }, uncertain: uncertain && !rest.is_empty() }
    }
}

impl Lines {
    pub fn get(&self, client: &str) -> String {
        self.0.get(client).cloned().unwrap_or_default()
    }

    /// Fails if [`Self::set`] would break a bound.
    pub fn check(&self, client: &str, line: &str) -> Result<(), RpcError> {
        if line.len() > limits::COMMAND_BYTES {
            return Err(
                ErrorKind::Limit.because("the line would be over 1 MiB; send Ctrl-C to drop it, and use a file")
            );
        }
        if !line.is_empty() && self.0.len() >= MAX_TYPISTS && !self.0.contains_key(client) {
            return Err(
                ErrorKind::Limit.because(format!("{MAX_TYPISTS} clients have unfinished lines in this session"))
            );
        }
        Ok(())
    }

    pub fn set(&mut self, client: &str, line: String) {
        if line.is_empty() {
            self.0.remove(client);
        } else {
            self.0.insert(client.to_owned(), line);
        }
    }
}

/// Types `keys` into `line`, where Enter is a newline. Backspace and Ctrl-U stop at the start of the last line, and
/// Ctrl-C drops everything. Any other character is added as it is.
pub fn edit(line: &mut String, keys: &str) {
    for key in keys.chars() {
        match key {
            '\x7f' | '\x08' if line.ends_with('\n') => {}
            '\x7f' | '\x08' => drop(line.pop()),
            CTRL_U => line.truncate(line.rfind('\n').map_or(0, |end| end + 1)),
            CTRL_C => line.clear(),
            other => line.push(other),
        }
    }
}

/// Splits off the commands that `shell` would run now, with their last newline, from what must wait for more.
pub fn split_complete<'a>(line: &'a str, shell: &str) -> (&'a str, &'a str) {
    let (entered, rest) = line.split_at(line.rfind('\n').map_or(0, |end| end + 1));
    if entered.is_empty() || shelld_policy::is_complete(entered, shell) { (entered, rest) } else { ("", line) }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn editing_keys_act_on_the_last_line() {
        for (keys, expected) in [("ab\x7fc", "ac"), ("é\x08\x08a", "a"), ("a\n\x7fb\x15c", "a\nc"), ("a\nb\x03c", "c")]
        {
            let mut line = String::new();
            edit(&mut line, keys);
            assert_eq!(line, expected);
        }
    }
}
