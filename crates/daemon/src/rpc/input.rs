//! What a `send` to a running command comes to: the bytes to type, what to judge, and what to hold back.

use shelld_protocol::{Action, RpcError, SendParams, SessionId};
use shelld_terminal::{Modes, encode_key};

use crate::approval::TypedLine;
use crate::session::typing::{CTRL_C, CTRL_U, Unfinished, edit, split_complete};
use crate::session::{Foreground, Reader};

const CTRL_D: &str = "\x04";

/// The params of a `send`, with every Enter as a newline.
pub struct Input {
    pub text: String,
    /// Each named key, and what it types.
    pub keys: Vec<(String, String)>,
    pub is_secret: bool,
}

#[derive(Default)]
pub struct Plan {
    /// Empty if all of it is held back.
    pub typed: String,
    /// How many of the first bytes are a secret.
    pub secret: usize,
    pub actions: Vec<Action>,
    pub lines: Vec<TypedLine>,
    pub disguise: Option<Action>,
    /// The client's line for a nested shell afterwards.
    pub held: String,
    pub unfinished: Unfinished,
}

/// The session as the input finds it.
pub struct Scene<'a> {
    pub session: &'a SessionId,
    pub foreground: &'a Foreground,
    pub held: String,
    pub unfinished: Unfinished,
    pub by_person: bool,
}

impl Input {
    pub fn read(params: &SendParams, modes: Modes) -> Result<Self, RpcError> {
        let enter = params.enter.unwrap_or(false).then_some("enter");
        let keys = params.keys.iter().flatten().map(String::as_str).chain(enter).map(|name| {
            let bytes = encode_key(name, modes).map_err(|error| RpcError::invalid_param("keys", error))?;
            Ok((name.to_owned(), String::from_utf8_lossy(&bytes).replace('\r', "\n")))
        });
        let text = params.text.as_deref().unwrap_or_default().replace("\r\n", "\n").replace('\r', "\n");
        let is_secret = params.secret.unwrap_or(false) && !text.is_empty();
        Ok(Self { keys: keys.collect::<Result<_, RpcError>>()?, text, is_secret })
    }

    pub fn all(&self) -> String {
        self.keys.iter().fold(self.text.clone(), |all, (_, typed)| all + typed)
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
        if let Some((name, _)) = self.keys.iter().find(|(_, typed)| typed.contains(is_special)) {
            return Err(RpcError::invalid_param("keys", format!("{name:?} cannot be typed: {advice}")));
        }
        match self.text.chars().find(|key| is_special(*key) && *key != '\t') {
            Some(key) => Err(RpcError::invalid_param("text", format!("{key:?} cannot be typed: {advice}"))),
            None => Ok(()),
        }
    }

    pub fn plan(&self, scene: Scene<'_>) -> Result<Plan, RpcError> {
        let foreground = scene.foreground;
        let mut plan = match &foreground.reader {
            Reader::NestedShell { .. } if self.is_secret && !foreground.hides_input => {
                return Err(RpcError::invalid_param(
                    "secret",
                    "a shell is reading with echo on, so the secret might become a command; have it use `read -s`",
                ));
            }
            Reader::NestedShell { name, .. } if !scene.by_person => self.for_nested_shell(&scene, name),
            _ => self.for_program(&scene),
        };
        // Keys such as Ctrl-C are no part of a password.
        if self.is_secret || foreground.hides_input && plan.typed.contains(|key: char| !key.is_control()) {
            plan.disguise = Some(scene.action(None));
        }
        Ok(plan)
    }

    fn for_program(&self, scene: &Scene<'_>) -> Plan {
        let (typed, foreground) = (self.all(), scene.foreground);
        let is_one_line = !typed.strip_suffix('\n').unwrap_or(&typed).contains(char::is_control);
        let is_password = self.is_secret && foreground.hides_input && is_one_line;
        // A program that reads key by key, and waits, has taken all that came before.
        let has_taken_all =
            foreground.is_waiting && !foreground.canonical && !matches!(foreground.reader, Reader::NestedShell { .. });
        let mut line = if has_taken_all { String::new() } else { scene.unfinished.text.clone() };
        edit(&mut line, &typed);

        // What this program leaves unread goes to the shell that started it, or to one that is about to start.
        let shell = match &foreground.reader {
            Reader::ChildOfNestedShell { name, .. } => {
                let is_answer =
                    shelld_policy::is_short_answer(&line) && (foreground.is_waiting || !line.contains('\x1b'));
                Some((name.as_str(), is_answer || is_password && foreground.is_waiting))
            }
            _ => (!foreground.is_waiting).then_some(("sh", true)),
        };
        let mut readings = vec![line.as_str(), typed.as_str()];
        readings.dedup();
        readings.retain(|text| text.contains(|key: char| !key.is_control()));
        let lines = shell.into_iter().flat_map(|(shell, only_denials)| {
            readings.iter().map(move |text| TypedLine {
                text: text.trim_end_matches('\n').into(),
                shell: shell.into(),
                only_denials,
            })
        });
        let is_hidden = self.is_secret || foreground.hides_input;
        Plan {
            secret: if self.is_secret { self.text.trim_end_matches('\n').len() } else { 0 },
            actions: vec![scene.action((!is_password).then(|| typed.clone()))],
            lines: lines.collect(),
            held: if typed.contains(CTRL_C) { String::new() } else { scene.held.clone() },
            unfinished: Unfinished::after(&line, is_hidden, true),
            disguise: None,
            typed,
        }
    }

    fn for_nested_shell(&self, scene: &Scene<'_>, shell: &str) -> Plan {
        let (keys, mut line) = (self.all(), scene.held.clone());
        edit(&mut line, &keys);
        let is_interrupted = keys.contains(CTRL_C);
        let mut begun = if is_interrupted { Unfinished::default() } else { scene.unfinished.clone() };
        let mut plan = Plan { typed: if is_interrupted { CTRL_C.into() } else { String::new() }, ..Plan::default() };

        // After a key for history, completion or the cursor only the shell knows the line, so it cannot be held.
        let is_opaque =
            line.contains(|key| is_special(key) && key != '\t') || self.keys.iter().any(|(_, typed)| typed == "\t");
        let is_unknown = is_opaque || !begun.uncertain && !begun.text.is_empty();
        let (passed, held) = if is_unknown { (line.as_str(), "") } else { split_complete(&line, shell) };
        if !passed.is_empty() {
            // Text that may or may not be on the line is wiped, so that the line is what is judged.
            if std::mem::take(&mut begun.uncertain) {
                plan.typed.push(CTRL_U);
                begun.text.clear();
            }
            begun.text += passed;
            plan.typed += passed;
            if begun.text == CTRL_D {
                begun.text.clear();
            } else {
                let text = begun.text.strip_suffix('\n').unwrap_or(&begun.text).to_owned();
                plan.lines.push(TypedLine { text, shell: shell.into(), only_denials: false });
            }
            begun = Unfinished::after(&begun.text, false, false);
        }
        if plan.lines.is_empty() {
            plan.actions.push(scene.action(Some(plan.typed.replace(CTRL_U, ""))));
        }
        Plan { held: held.into(), unfinished: begun, ..plan }
    }
}

impl Scene<'_> {
    fn action(&self, text: Option<String>) -> Action {
        Action::Input { session: self.session.clone(), program: self.foreground.program.clone(), text }
    }
}

/// A key that is neither text nor one that a line buffer knows.
fn is_special(key: char) -> bool {
    key.is_control() && !matches!(key, '\n' | '\x7f' | '\x08' | CTRL_C | CTRL_U)
}
