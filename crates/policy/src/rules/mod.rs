//! `policy.toml`: profiles and rules.

mod file;
mod matcher;

use std::path::{Path, PathBuf};

pub(crate) use matcher::{Matcher, quoted};
use shelld_protocol::Decision;

use crate::Profile;
use crate::places::Places;

/// A parsed `policy.toml`. The default has no rules, and the `cautious` profile.
#[derive(Debug, Clone, Default)]
pub struct Policy {
    pub(crate) profile: Option<Profile>,
    workspaces: Vec<(PathBuf, Profile)>,
    pub(crate) rules: Vec<Rule>,
}

#[derive(Debug, Clone)]
pub(crate) struct Rule {
    pub matcher: Matcher,
    pub decision: Decision,
    pub reason: Option<String>,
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
        file::parse(bytes, file, home)
    }

    /// An entry loosens only the very folder that it names. One for a folder above it can only tighten.
    pub(crate) fn profile_in(&self, places: &Places) -> Profile {
        let (mut own, mut above) = (None, self.profile.unwrap_or_default());
        for (folder, profile) in &self.workspaces {
            let folder = places.real(folder);
            if folder == places.workspace {
                own = Some(*profile);
            } else if places.workspace.starts_with(folder) {
                above = above.min(*profile);
            }
        }
        own.unwrap_or(above)
    }
}
