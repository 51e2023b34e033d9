//! What the hook must know about a host.

use std::path::{Path, PathBuf};

use serde_json::Value;
use shelld_protocol::Decision;

/// How a host calls the hook, and what it wants back.
pub struct Hook {
    /// The events that the hook is installed for, by the host's names for them.
    pub events: &'static [(&'static str, Event)],
    /// How long the host is to wait for the hook, in the host's own unit.
    pub timeout: u64,
    /// The tools that the hook is installed for, by the host's names for them.
    pub tools: &'static [(&'static str, Tool)],
    /// The folder in which the agent was started. A tool call's `cwd` moves, which must not move the workspace.
    pub project_folder: fn() -> Option<PathBuf>,
    /// The shell that reads a command, by name or path.
    pub shell: fn(&CallDetails) -> String,
    /// How a command ended, if the host tells.
    pub command_end: fn(&CallDetails) -> Option<CommandEnd>,
    /// The files that the host may take a path for besides the plain one, given the call's folder.
    pub other_readings: fn(&str, &Path) -> Vec<PathBuf>,
    /// The agent can type into a running command, and the hook is not called for that.
    pub has_unjudged_input: bool,
    /// The host runs the tool when it is told to ask or allow, so the daemon must ask in its place.
    pub obeys_only_deny: bool,
    /// Whether the host would wait for ever if it were told to ask now. The daemon then asks in its place.
    pub hangs_on_ask: fn() -> bool,
    /// The host shows the user nothing of the hook's stderr, so a failure must be printed as a denial too.
    pub hides_stderr: bool,
    /// Lists the hooks in a file, if the host runs only those that the user has trusted.
    pub trust: Option<fn(&Path) -> Vec<HookTrust>>,
    /// What the hook prints, given a decision and its reason.
    pub answer: fn(Decision, &str) -> Value,
}

/// Whether a host would run one entry of its file of hooks.
pub struct HookTrust {
    pub event: String,
    /// The index of its group among those of the event, and its own index in that group.
    pub position: (usize, usize),
    pub command: String,
    pub is_trusted: bool,
    pub is_enabled: bool,
}

/// What a host says about a tool call, besides the tool and its input.
#[derive(Default)]
pub struct CallDetails {
    pub id: Option<String>,
    /// The file in which the host records the conversation.
    pub transcript: Option<PathBuf>,
    /// What the tool gave back. It is null until the tool has run.
    pub response: Value,
    /// The text of a failure event.
    pub error: Option<String>,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum CommandEnd {
    ExitCode(i64),
    Signal(i64),
}

/// When the host calls the hook, relative to its own tool call.
#[derive(Clone, Copy, PartialEq)]
pub enum Event {
    Before,
    After,
    AfterFailure,
}

/// The names of some fields of a tool's input.
pub type Fields = &'static [&'static str];

/// What a host's tool does.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Tool {
    /// Runs a command in the host's shell.
    Command,
    /// Runs a command in PowerShell, whatever the host's shell is.
    PowerShell,
    /// Runs a command in the host's shell, or opens a WebSocket.
    Monitor,
    Write,
    /// Writes a file. If a relative path names none, it writes one further down whose path ends that way.
    WriteFound,
    /// Applies a patch in Codex's format.
    Patch,
    Read,
    /// Reads the files that these fields name, if they name any.
    MayRead(Fields),
    /// Lists or searches a folder, by default the current one. Wildcard patterns may choose among its files.
    Scan {
        folder: Fields,
        patterns: Fields,
    },
    /// Does something that the policy has no action for, such as publishing, with the files that these fields name.
    /// The policy may deny it or ask for the files' sake, and never lifts the host's own prompt.
    Other {
        reads: Fields,
        writes: Fields,
    },
    Fetch,
    /// Fetches the URLs in a prompt.
    FetchAll,
    SearchWeb,
}

impl Tool {
    pub const fn scan(folder: Fields, patterns: Fields) -> Self {
        Self::Scan { folder, patterns }
    }

    pub const fn other_reading(reads: Fields) -> Self {
        Self::Other { reads, writes: &[] }
    }

    pub fn runs_commands(self) -> bool {
        matches!(self, Self::Command | Self::PowerShell | Self::Monitor)
    }
}
