//! What a `send` comes to: the bytes to type, what to judge, and what to hold back.

use shelld_protocol::{Action, RpcError, SendParams, SessionId};
use shelld_terminal::{Modes, encode_key};

use super::foreground::Foreground;
use super::typing::{CTRL_C, CTRL_U, RunEdit, TerminalLine, edit, split_complete};
use crate::approval::TypedLine;

const CTRL_D: &str = "\x04";
const ESCAPE: char = '\x1b';

/// The params of a `send`, with every Enter as a newline.
pub struct Input {
    pub text: String,
    keys: Vec<Key>,
    is_secret: bool,
    is_private: bool,
}

struct Key {
    name: String,
    typed: String,
}

/// The running command as the input finds it.
pub struct InputTarget<'a> {
    pub session: &'a SessionId,
    pub foreground: &'a Foreground,
    /// The client's text that is being held back from a nested shell.
    pub held: String,
    pub terminal_line: TerminalLine,
    pub is_typed_by_person: bool,
}

#[derive(Default)]
pub struct InputPlan {
    /// Empty if all of it is held back.
    pub typed: String,
    /// How many of the first bytes are a secret.
    pub secret_bytes: usize,
    pub actions: Vec<Action>,
    pub typed_lines: Vec<TypedLine>,
    /// What is shown and recorded in place of a secret.
    pub redacted: Option<Action>,
    /// What is unfinished afterwards.
    pub edit: RunEdit,
}

impl Input {
    pub fn from_params(params: &SendParams, modes: Modes) -> Result<Self, RpcError> {
        let mut names: Vec<&str> = params.keys.iter().flatten().map(String::as_str).collect();
        if params.enter == Some(true) {
            names.push("enter");
        }
        let mut keys = Vec::new();
        for name in names {
            let bytes = encode_key(name, modes).map_err(|error| RpcError::invalid_param("keys", error))?;
            keys.push(Key { name: name.to_owned(), typed: String::from_utf8_lossy(&bytes).replace('\r', "\n") });
        }
        let text = params.text.as_deref().unwrap_or_default().replace("\r\n", "\n").replace('\r', "\n");
        let is_secret = params.secret == Some(true) && !text.is_empty();
        Ok(Self { text, keys, is_secret, is_private: params.private == Some(true) })
    }

    pub fn text_and_keys(&self) -> String {
        let mut typed = self.text.clone();
        for key in &self.keys {
            typed += &key.typed;
        }
        typed
    }

    /// The text, if nothing but Enter follows it.
    pub fn entered_text(&self) -> Option<&str> {
        let only_enters = self.keys.iter().all(|key| key.typed == "\n") && self.text_and_keys().ends_with('\n');
        if only_enters && !self.is_secret { Some(&self.text) } else { None }
    }

    pub fn replace_with(&mut self, keys: String) {
        self.text = keys;
        self.keys.clear();
    }

    /// Refuses what the idle shell's line buffer does not know.
    pub fn check_for_idle_shell(&self) -> Result<(), RpcError> {
        let advice = "the shell is idle, and its line knows only text, Enter, Backspace, Ctrl-U and Ctrl-C";
        if self.is_secret {
            return Err(RpcError::invalid_param(
                "secret",
                "no program is running, so the secret would become a command",
            ));
        }
        if let Some(key) = self.keys.iter().find(|key| key.typed.contains(is_special)) {
            return Err(RpcError::invalid_param("keys", format!("{:?} cannot be typed: {advice}", key.name)));
        }
        if let Some(character) = self.text.chars().find(|character| is_special_in_text(*character)) {
            return Err(RpcError::invalid_param("text", format!("{character:?} cannot be typed: {advice}")));
        }
        Ok(())
    }

    pub fn plan(&self, target: &InputTarget<'_>) -> Result<InputPlan, RpcError> {
        let foreground = target.foreground;
        if self.is_secret && foreground.reading_shell().is_some() && !foreground.asks_for_secret {
            let problem =
                "a shell is reading with echo on, so the secret might become a command; have it use `read -s`";
            return Err(RpcError::invalid_param("secret", problem));
        }
        let mut plan = match foreground.reading_shell() {
            Some(shell) if !target.is_typed_by_person => self.plan_for_shell(target, &shell.name),
            _ => self.plan_for_program(target),
        };
        // Keys such as Ctrl-C are no part of a password.
        if self.is_secret || self.may_be_secret(target) && has_printable(&plan.typed) {
            plan.redacted = Some(target.action(None));
        }
        plan.edit.may_hold_secret = self.is_secret || foreground.asks_for_secret;
        Ok(plan)
    }

    /// Whether the text must be left out of every record. A person's is, unless the terminal is sure to show it.
    fn may_be_secret(&self, target: &InputTarget<'_>) -> bool {
        let foreground = target.foreground;
        if self.is_secret || foreground.asks_for_secret {
            return true;
        }
        // An agent's line for a shell is a command, and those are always recorded.
        let is_private = target.is_typed_by_person || self.is_private && foreground.reading_shell().is_none();
        is_private && !self.will_be_echoed(foreground)
    }

    /// A program may turn the echo off at any moment while it is at work, and so also after it has read a first line.
    /// Whether a program shows keys by itself, as a line editor does, is not known until they have taken effect.
    fn will_be_echoed(&self, foreground: &Foreground) -> bool {
        let is_one_line = !self.text_and_keys().trim_end_matches('\n').contains('\n');
        foreground.echoes && foreground.is_waiting && is_one_line
    }

    /// Everything is typed at once.
    fn plan_for_program(&self, target: &InputTarget<'_>) -> InputPlan {
        let foreground = target.foreground;
        let typed = self.text_and_keys();
        let is_one_line = !typed.strip_suffix('\n').unwrap_or(&typed).contains(char::is_control);
        // A prompt's words do not count here, since a pager or a REPL can be made to show any.
        let is_password = self.is_secret && foreground.hides_input && is_one_line;

        // A program that reads key by key, and waits, has read all that came before.
        let has_read_all = foreground.is_waiting && !foreground.is_canonical && foreground.reading_shell().is_none();
        let mut line = if has_read_all { String::new() } else { target.terminal_line.text.clone() };
        edit(&mut line, &typed);

        let mut terminal_line = TerminalLine::after(&line);
        let is_new_line = has_read_all || typed.contains(['\n', CTRL_C]);
        let may_have_earlier_text = target.terminal_line.is_uncertain && !is_new_line;
        terminal_line.is_uncertain = may_have_earlier_text || !terminal_line.text.is_empty();
        if self.may_be_secret(target) {
            // Of a secret, it is remembered only that something is on the line.
            terminal_line.text.clear();
        }
        let held = if typed.contains(CTRL_C) { String::new() } else { target.held.clone() };
        InputPlan {
            secret_bytes: if self.is_secret { self.text.trim_end_matches('\n').len() } else { 0 },
            actions: vec![target.action(if is_password { None } else { Some(typed.clone()) })],
            typed_lines: lines_a_shell_may_read(foreground, &line, &typed, is_password),
            redacted: None,
            edit: RunEdit { held, terminal_line, may_hold_secret: false },
            typed,
        }
    }

    /// Only complete commands are typed, and the rest is held back.
    fn plan_for_shell(&self, target: &InputTarget<'_>, shell: &str) -> InputPlan {
        let keys = self.text_and_keys();
        let mut line = target.held.clone();
        edit(&mut line, &keys);
        let mut plan = InputPlan::default();
        let mut terminal_line = target.terminal_line.clone();
        if keys.contains(CTRL_C) {
            plan.typed.push(CTRL_C);
            terminal_line = TerminalLine::default();
        }

        // After a key for history, completion or the cursor only the shell knows the line, so it cannot be held back.
        let has_editing_key = line.contains(is_special_in_text) || self.keys.iter().any(|key| key.typed == "\t");
        let continues_shell_line = !terminal_line.is_uncertain && !terminal_line.text.is_empty();
        let (passed_on, held) =
            if has_editing_key || continues_shell_line { (line.as_str(), "") } else { split_complete(&line, shell) };

        if !passed_on.is_empty() {
            // Text that may or may not be on the line is wiped, so that the line is what is judged.
            if terminal_line.is_uncertain {
                plan.typed.push(CTRL_U);
                terminal_line.text.clear();
            }
            plan.typed += passed_on;
            let whole_line = terminal_line.text + passed_on;
            if whole_line == CTRL_D {
                terminal_line = TerminalLine::default();
            } else {
                let text = whole_line.strip_suffix('\n').unwrap_or(&whole_line).to_owned();
                plan.typed_lines.push(TypedLine { text, shell: shell.into(), only_denials: false });
                terminal_line = TerminalLine::after(&whole_line);
            }
        }
        if plan.typed_lines.is_empty() {
            plan.actions.push(target.action(Some(plan.typed.replace(CTRL_U, ""))));
        }
        plan.edit = RunEdit { held: held.into(), terminal_line, may_hold_secret: false };
        plan
    }
}

impl InputTarget<'_> {
    fn action(&self, text: Option<String>) -> Action {
        Action::input(self.session.clone(), &self.foreground.program, text)
    }
}

/// What a program leaves unread goes to the shell that started it, or to one that it is about to start. That shell may
/// get the whole `line` so far, or only what is `typed` now.
fn lines_a_shell_may_read(foreground: &Foreground, line: &str, typed: &str, is_password: bool) -> Vec<TypedLine> {
    let mut shell = "sh";
    let mut only_denials = true;
    if let Some(parent) = foreground.nested_shell.as_ref().filter(|shell| !shell.is_reading) {
        let is_answer = shelld_policy::is_short_answer(line) && (foreground.is_waiting || !line.contains(ESCAPE));
        shell = &parent.name;
        only_denials = is_answer || is_password && foreground.is_waiting;
    } else if foreground.is_waiting {
        return Vec::new();
    }
    let mut texts = vec![line, typed];
    texts.dedup();
    texts.retain(|text| has_printable(text));
    let as_line =
        |text: &str| TypedLine { text: text.trim_end_matches('\n').into(), shell: shell.into(), only_denials };
    texts.into_iter().map(as_line).collect()
}

fn has_printable(text: &str) -> bool {
    text.contains(|character: char| !character.is_control())
}

/// A key that is neither text nor one that a line buffer knows.
fn is_special(key: char) -> bool {
    key.is_control() && !matches!(key, '\n' | '\x7f' | '\x08' | CTRL_C | CTRL_U)
}

/// Within `text` a tab is indentation. As a named key it asks for completion.
fn is_special_in_text(character: char) -> bool {
    is_special(character) && character != '\t'
}
