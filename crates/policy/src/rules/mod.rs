//! The profiles and rules of `policy.toml`.

mod command;
mod confine;
mod examples;
mod file;
mod matcher;
mod path;
mod workspaces;

use std::path::{Path, PathBuf};

pub(crate) use command::{shell_quote, words_match_generously};
use confine::Confine;
pub(crate) use confine::{is_device, why_not_writable};
use file::Owner;
pub(crate) use matcher::{Match, Matcher, Matching};
pub(crate) use path::{PathAccess, PathPattern, escape_path};
use shelld_protocol::Decision;
use workspaces::{NamedFolder, WorkspaceEntry};

use crate::Profile;

/// A parsed `policy.toml`. The default has no rules, and the `cautious` profile.
#[derive(Debug, Clone, Default)]
pub struct Policy {
    pub(crate) profile: Option<Profile>,
    /// The profiles of the other projects whose policies have been added to this one.
    pub(crate) further_limits: Vec<Profile>,
    workspaces: Vec<WorkspaceEntry>,
    pub(crate) rules: Vec<Rule>,
    pub(crate) confine: Confine,
}

#[derive(Debug, Clone)]
pub(crate) struct Rule {
    pub matcher: Matcher,
    pub decision: Decision,
    /// It is an allow rule that lets its command run beyond the walls.
    pub is_outside: bool,
    pub reason: Option<String>,
    /// It is limited to these, if there are any. [`Policy::for_workspace`] settles that.
    pub workspaces: Vec<NamedFolder>,
    /// What it matches and where it stands, such as "`git push` (policy.toml, line 7)".
    pub label: String,
}

/// Why a policy file cannot be used. It names the file and the line.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
pub struct PolicyError(String);

impl PolicyError {
    /// For a file that cannot be read at all.
    pub fn unreadable(file: &Path, cause: &str) -> Self {
        Self(format!("{}: {cause}", file.display()))
    }
}

impl Policy {
    /// Reads a policy and checks its rules' examples. `file` is only used in messages.
    pub fn parse(bytes: &[u8], file: &Path, home: &Path) -> Result<Policy, PolicyError> {
        file::parse(bytes, file, home, Owner::User)
    }

    /// As [`Self::parse`], for a project's own `.shelld/policy.toml`.
    pub fn parse_project(bytes: &[u8], file: &Path, home: &Path) -> Result<Policy, PolicyError> {
        file::parse(bytes, file, home, Owner::Project)
    }

    /// Adds what another project's policy tightens. Its relative paths start at `root`, or else at the workspace.
    pub fn add_project(&mut self, other: &Policy, root: Option<&Path>) {
        self.further_limits.extend(other.profile);
        let mut rules: Vec<Rule> = other.rules.iter().filter(|it| it.decision != Decision::Allow).cloned().collect();
        let mut hidden = other.confine.hide.clone();
        if let Some(root) = root {
            let in_rules = rules.iter_mut().filter_map(|rule| match &mut rule.matcher {
                Matcher::Path(pattern) => Some(pattern.as_mut()),
                _ => None,
            });
            for pattern in in_rules.chain(&mut hidden) {
                pattern.start_at(root);
            }
        }
        self.rules.extend(rules);
        self.confine.hide.extend(hidden);
    }
}

pub(crate) fn expand_tilde(path: &str, home: &Path) -> PathBuf {
    match Path::new(path).strip_prefix("~") {
        Ok(inside_home) => home.join(inside_home),
        Err(_) => path.into(),
    }
}
