//! Turns a command line into parts, effects and a verdict.
#![allow(dead_code)]

mod context;
mod fs;
mod profile;

use std::path::Path;

pub use context::{Context, Judgement};
pub use fs::{FileSystem, RealFileSystem};
pub use profile::{Profile, UnknownWord};
use shelld_protocol::{Action, By, Decision, Verdict};

/// A parsed `policy.toml`. Only its profile is read so far.
#[derive(Debug, Clone, Default)]
pub struct Policy {
    profile: Profile,
}

/// Why a policy file cannot be used.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
pub struct PolicyError(String);

impl PolicyError {
    /// For a file that is there and cannot be read.
    pub fn unreadable(file: &Path, cause: &str) -> Self {
        Self(format!("{}: {cause}", file.display()))
    }
}

impl Policy {
    pub fn parse(bytes: &[u8], file: &Path, _home: &Path) -> Result<Policy, PolicyError> {
        let fail = |error: &dyn std::fmt::Display| PolicyError(format!("{}: {error}", file.display()));
        let table: toml::Table = toml::from_slice(bytes).map_err(|error| fail(&error))?;
        if table.keys().any(|key| key != "profile") {
            return Err(fail(&"rules are not supported yet"));
        }
        let name = table.get("profile").and_then(toml::Value::as_str).unwrap_or("cautious");
        Ok(Policy { profile: name.parse().map_err(|error| fail(&error))? })
    }
}

/// Judges actions by the profile alone: each counts as an unknown program.
pub fn judge(actions: &[Action], context: &Context) -> Judgement {
    let free = |action: &Action| match action {
        Action::Create { env, .. } => env.is_none(),
        other => matches!(other, Action::Interrupt { .. } | Action::Close { .. } | Action::Evict { .. }),
    };
    let decision = match () {
        () if actions.iter().all(free) => Decision::Allow,
        () if context.read_only => Decision::Deny,
        () if context.broken.is_some() => Decision::Ask,
        () => context.policy.profile.decide(profile::Reach::Beyond),
    };
    let verdict = Verdict { decision, reason: "Its effects are unknown.".into(), by: By::Profile, parts: Vec::new() };
    Judgement { verdict, ..Judgement::default() }
}

/// Judges a line typed into a nested shell.
pub fn judge_typed(line: &str, _shell: &str, context: &Context) -> Judgement {
    judge(&[Action::command(line)], context)
}

/// Whether `text` only answers a prompt.
pub fn is_short_answer(text: &str) -> bool {
    matches!(text.trim(), "" | "\x03" | "\x04" | "y" | "n" | "yes" | "no" | "q")
}

/// Whether the shell would run `text` without prompting for more.
pub fn is_complete(text: &str, _shell: &str) -> bool {
    !text.trim_end().ends_with(['\\', '|'])
}

/// The shell's name, if `argv` is a shell that reads commands from its terminal.
pub fn interactive_shell(argv: &[String]) -> Option<String> {
    let name = argv.first()?.rsplit(['/', '-']).next()?;
    (matches!(name, "sh" | "bash" | "dash" | "zsh") && argv[1..].iter().all(|flag| flag == "-i")).then(|| name.into())
}
