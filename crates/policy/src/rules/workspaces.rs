//! Which `[[workspace]]` entries, and which rules with a `workspace`, hold for a request.
//!
//! What loosens holds only in the folder that it names and in that repository's linked worktrees. What tightens also
//! holds in the workspaces below those, such as submodules.

use std::borrow::Cow;
use std::path::{Path, PathBuf};

use shelld_protocol::Decision;

use super::{Policy, Rule};
use crate::paths::Paths;
use crate::profile::ProfileChoice;
use crate::{Context, Profile};

#[derive(Debug, Clone)]
pub(super) struct WorkspaceEntry {
    pub folder: NamedFolder,
    pub profile: Profile,
}

/// A workspace's folder, as the user's policy names it.
#[derive(Debug, Clone)]
pub(crate) struct NamedFolder {
    pub(super) path: PathBuf,
    /// The path with the odd characters that it was written with. One of these is meant if there is such a folder.
    pub(super) literals: Vec<PathBuf>,
}

impl NamedFolder {
    fn real_path(&self, paths: &Paths) -> PathBuf {
        let path = self.literals.iter().find(|literal| paths.fs.is_dir(literal)).unwrap_or(&self.path);
        // The workspace's own path has no links.
        if path == paths.workspace { path.clone() } else { paths.real_named_path(path) }
    }
}

impl Policy {
    /// The policy without the rules that are limited to other workspaces.
    pub fn for_workspace(&self, context: &Context) -> Cow<'_, Self> {
        if self.rules.iter().all(|rule| rule.workspaces.is_empty()) {
            return Cow::Borrowed(self);
        }
        let paths = Paths::new(context);
        let holding = self.rules.iter().filter(|rule| holds(rule, context, &paths));
        let rules = holding.map(|rule| Rule { workspaces: Vec::new(), ..rule.clone() }).collect();
        Cow::Owned(Self {
            rules,
            profile: self.profile,
            further_limits: self.further_limits.clone(),
            workspaces: self.workspaces.clone(),
            confine: self.confine.clone(),
        })
    }

    pub(crate) fn workspace_profile(&self, context: &Context, paths: &Paths) -> ProfileChoice {
        let entries: Vec<_> = self.workspaces.iter().map(|it| (it.folder.real_path(paths), it.profile)).collect();
        let profile_of = |workspace: &Path| entries.iter().rfind(|(folder, _)| folder == workspace).map(|it| it.1);
        if let Some(own) = profile_of(paths.workspace) {
            return ProfileChoice::new(own);
        }
        let shared = context.main_worktree.and_then(|main| Some((main, profile_of(main)?)));
        let mut choice = ProfileChoice::new(shared.map(|(_, profile)| profile).or(self.profile).unwrap_or_default());
        for (folder, profile) in &entries {
            // The repository's own entry outranks those above it, here as there.
            let is_outranked = shared.is_some_and(|(main, _)| is_in(main, folder, paths));
            if !is_outranked && is_tightened_by(folder, context, paths) {
                choice.limit_to(*profile);
            }
        }
        choice
    }
}

fn holds(rule: &Rule, context: &Context, paths: &Paths) -> bool {
    let holds_by = |named: &NamedFolder| {
        let folder = named.real_path(paths);
        if rule.decision == Decision::Allow {
            return folder == paths.workspace || context.main_worktree == Some(&folder);
        }
        is_tightened_by(&folder, context, paths) || is_part_of_workspace(&folder, paths)
    };
    rule.workspaces.is_empty() || rule.workspaces.iter().any(holds_by)
}

fn is_tightened_by(folder: &Path, context: &Context, paths: &Paths) -> bool {
    is_in(paths.workspace, folder, paths) || context.related_folders.iter().any(|it| is_in(it, folder, paths))
}

/// A request from a repository's subfolder has the repository as its workspace, so a rule for that folder means it.
fn is_part_of_workspace(folder: &Path, paths: &Paths) -> bool {
    let has_git = |folder: &&Path| {
        let dot_git = folder.join(".git");
        paths.fs.is_file(&dot_git) || paths.fs.is_file(&dot_git.join("HEAD"))
    };
    folder.starts_with(paths.workspace)
        && paths.workspace != paths.home()
        && folder.ancestors().find(has_git) == Some(paths.workspace)
}

fn is_in(path: &Path, folder: &Path, paths: &Paths) -> bool {
    paths.system.comparable(path).starts_with(paths.system.comparable(folder))
}
