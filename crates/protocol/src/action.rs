//! What is judged, and the verdict on it.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use crate::results::{result, wire_enum};
use crate::{Env, SessionId, name_keys};

/// Something that a client wants done. Clients may name the first five kinds; the daemon adds the rest.
#[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(tag = "kind", rename_all = "snake_case")]
pub enum Action {
    /// Run a command line.
    Command {
        command: String,
        /// Default: the folder given as `workspace`.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        cwd: Option<PathBuf>,
        /// The shell that will read it, by name or path. Default: bash.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        shell: Option<String>,
        /// Judged like assignments before the command.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        env: Option<Env>,
        /// The client may type into the command without asking, so a bare shell or interpreter needs approval.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        has_unjudged_input: Option<bool>,
    },
    /// Read a file or folder.
    ReadFile { path: PathBuf },
    /// Write or delete a file.
    WriteFile {
        path: PathBuf,
        /// The start of the new content. 256 characters are kept.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        preview: Option<String>,
        #[serde(default, skip_serializing_if = "Option::is_none")]
        is_delete: Option<bool>,
    },
    /// Download a URL.
    Fetch { url: String },
    /// Query a search engine.
    SearchWeb { query: String },
    /// Start a live shell.
    Create {
        /// The shell's path.
        shell: String,
        cwd: PathBuf,
        #[serde(default, skip_serializing_if = "Option::is_none")]
        env: Option<Env>,
    },
    /// Type into a running program.
    Input {
        session: SessionId,
        /// The name of the program in the foreground.
        program: String,
        /// The bytes typed, with Enter as a newline. Absent for a secret, and for keys of a person that may be one.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        text: Option<String>,
        /// `text` for a person, with each key by its name, as in `:wq<enter>`. Absent if it has no key.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        shown: Option<String>,
    },
    /// Open a TCP connection from inside the walls.
    Connect {
        /// A name in lower case, or an address. Every loopback address is `localhost`.
        host: String,
        port: u16,
    },
    /// Stop a session's command.
    Interrupt { session: SessionId },
    /// End a session.
    Close { session: SessionId },
    /// Close a session to make room for another.
    Evict { session: SessionId },
    /// A kind added by a later release.
    #[serde(other)]
    #[cfg_attr(test, schemars(skip))]
    Unknown,
}

impl Action {
    /// A command line for the default shell and folder.
    pub fn command(command: impl Into<String>) -> Self {
        Self::Command { command: command.into(), cwd: None, shell: None, env: None, has_unjudged_input: None }
    }

    /// Typing `text` into a program. `None` stands for a secret.
    pub fn input(session: SessionId, program: impl Into<String>, text: Option<String>) -> Self {
        let shown = text.as_deref().map(name_keys).filter(|shown| Some(shown) != text.as_ref());
        Self::Input { session, program: program.into(), text, shown }
    }
}

/// One line for a person. It holds the client's text as it came: [`escape`](crate::escape) it before showing it.
impl std::fmt::Display for Action {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::Command { command, .. } => f.write_str(command),
            Self::ReadFile { path } => write!(f, "read {}", path.display()),
            Self::WriteFile { path, is_delete: Some(true), .. } => write!(f, "delete {}", path.display()),
            Self::WriteFile { path, .. } => write!(f, "write {}", path.display()),
            Self::Fetch { url } => write!(f, "fetch {url}"),
            Self::SearchWeb { query } => write!(f, "search the web for {query}"),
            Self::Create { shell, .. } => write!(f, "start {shell}"),
            Self::Input { program, text: Some(text), .. } => write!(f, "type into {program}: {}", name_keys(text)),
            Self::Input { program, text: None, .. } => write!(f, "type into {program}: [secret]"),
            Self::Connect { host, port } => write!(f, "connect to {}", host_and_port(host, *port)),
            Self::Interrupt { session } => write!(f, "interrupt {session}"),
            Self::Close { session } => write!(f, "close {session}"),
            Self::Evict { session } => write!(f, "evict {session}"),
            Self::Unknown => f.write_str("an action of an unknown kind"),
        }
    }
}

/// Writes `host:port`, with an IPv6 address in brackets.
pub fn host_and_port(host: &str, port: u16) -> String {
    if host.contains(':') { format!("[{host}]:{port}") } else { format!("{host}:{port}") }
}

/// A verdict's answer, from the mildest to the strictest.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(rename_all = "snake_case")]
pub enum Decision {
    Allow,
    #[default]
    Ask,
    Deny,
}

impl Decision {
    /// The word on the wire.
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Allow => "allow",
            Self::Ask => "ask",
            Self::Deny => "deny",
        }
    }
}

wire_enum! {
    /// What made a decision.
    By {
        Profile = "profile",
        Builtin = "builtin",
        Rule = "rule",
        Protected = "protected",
        Opaque = "opaque",
        BrokenPolicy = "broken_policy",
        Grant = "grant",
        Model = "model",
        Person = "person",
        /// The agent's host, by its own permissions or by asking a person.
        Host = "host",
    }
}

/// A narrow permission or denial that an answer wider than `once` saves.
#[derive(Debug, Clone, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct GrantRule {
    /// How `pattern` is matched, such as `command`, `exact`, `read`, `write`, `url` or `input_to`.
    /// The kind of a denial is one of these after `deny_`.
    pub kind: String,
    pub pattern: String,
}

/// A denial has a kind of its own, so that no program that knows only grants can take it for one.
const DENIAL_PREFIX: &str = "deny_";

impl GrantRule {
    /// The rule that denies what this one allows.
    pub fn to_denial(&self) -> Self {
        Self { kind: format!("{DENIAL_PREFIX}{}", self.kind), pattern: self.pattern.clone() }
    }

    /// The kind of grant whose reach this rule denies, if it is a denial.
    pub fn denied(&self) -> Option<&str> {
        self.kind.strip_prefix(DENIAL_PREFIX)
    }
}

impl std::fmt::Display for GrantRule {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{} {}", self.kind, self.pattern)
    }
}

result! {
    /// The verdict on one part of an action, such as one program of a command line.
    Part;
    always {
        /// The part as it was written, cut to a bound.
        text: String,
        decision: Decision,
        by: By,
        reason: String,
        /// What it does, such as `writes /tmp/x`.
        effects: Vec<String>,
        /// Which of the actions it belongs to, from 0.
        action: usize,
    }
    optional {
        /// Where it starts in the command, in bytes of UTF-8.
        start: usize,
        /// Where it ends in the command.
        end: usize,
    }
}

result! {
    /// The verdict on some actions. The strictest part decides.
    Verdict;
    always {
        decision: Decision,
        reason: String,
        by: By,
        parts: Vec<Part>,
    }
    flags {
        /// If it is allowed, the command runs beyond the walls.
        outside,
        /// Only for a check with `confined`: new sessions of the workspace are inside the walls.
        confined,
    }
}

impl Verdict {
    /// The first part that asks for a cause other than the profile, such as a rule or a protected path.
    pub fn question_beyond_profile(&self) -> Option<&Part> {
        self.parts.iter().find(|part| part.decision == Decision::Ask && part.by != By::Profile)
    }

    /// Whether it asks, and only because of the profile. A host's own permissions may settle such a question.
    pub fn only_profile_asks(&self) -> bool {
        self.decision == Decision::Ask && self.by == By::Profile && self.question_beyond_profile().is_none()
    }
}
