//! The projects' own policies that hold in one workspace, and the checkouts that it is related to.
//!
//! A project's policy can only tighten. So besides the workspace's own, those of the repositories that hold it apply,
//! and for a linked worktree that of the main one, whose trust it shares.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use shelld_os::{DirectCalls, FileCalls};
use shelld_policy::{Context, Policy, PolicyError};
use shelld_protocol::WORKSPACE_POLICY;

use super::policy_file::LoadedPolicy;

#[derive(Default)]
pub struct Project {
    policy: Option<Arc<Policy>>,
    /// Why one of the files does not load.
    error: Option<PolicyError>,
    main_worktree: Option<PathBuf>,
    /// The main worktrees of the workspace and of the repositories that hold it.
    related_folders: Vec<PathBuf>,
}

impl Project {
    /// Reads the files as they are now, for a program other than the daemon.
    pub fn read(workspace: &Path, home: &Path) -> Result<Self, PolicyError> {
        Self::find(workspace, home, &DirectCalls, |file| LoadedPolicy::read_once(&file, home).map(Arc::new))
    }

    pub(super) fn find<E>(
        workspace: &Path,
        home: &Path,
        calls: &impl FileCalls,
        load: impl Fn(PathBuf) -> Result<Arc<LoadedPolicy>, E>,
    ) -> Result<Self, E> {
        let mut project = Self::default();
        for checkout in shelld_os::checkouts(workspace, Some(home), calls) {
            let outer_root = Some(checkout.root.as_path()).filter(|root| *root != workspace);
            let own = load(checkout.root.join(WORKSPACE_POLICY))?;
            project.add(&own, outer_root);
            let Some(main_worktree) = checkout.main_worktree else { continue };
            let main = load(main_worktree.join(WORKSPACE_POLICY))?;
            if main.contents != own.contents || main.error.is_some() {
                project.add(&main, outer_root);
            }
            if outer_root.is_none() {
                project.main_worktree = Some(main_worktree.clone());
            }
            project.related_folders.push(main_worktree);
        }
        Ok(project)
    }

    /// `outer_root` is where the policy's relative paths start, if that is not the workspace.
    fn add(&mut self, loaded: &LoadedPolicy, outer_root: Option<&Path>) {
        if loaded.is_absent() {
            return;
        }
        self.error = self.error.take().or_else(|| loaded.error.clone());
        if self.policy.is_none() && outer_root.is_none() {
            self.policy = Some(loaded.last_good.clone());
        } else {
            Arc::make_mut(self.policy.get_or_insert_default()).add_project(&loaded.last_good, outer_root);
        }
    }

    /// Asks a `question` in a context that so far knows only the user's policy.
    pub fn ask<T>(&self, context: Context<'_>, question: impl FnOnce(&Context<'_>) -> T) -> T {
        let context = Context {
            workspace_policy: self.policy.as_deref(),
            broken: context.broken.or(self.error.as_ref()),
            main_worktree: self.main_worktree.as_deref(),
            related_folders: &self.related_folders,
            ..context
        };
        question(&Context { policy: &context.policy.for_workspace(&context), ..context })
    }
}
