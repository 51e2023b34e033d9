//! What goes into a judgement, and what comes out.

use std::path::{Path, PathBuf};

use shelld_protocol::{Decision, GrantRule, Verdict};

use crate::paths::Paths;
use crate::profile::ProfileChoice;
use crate::rules::{PathPattern, Rule};
use crate::{FileSystem, Policy, PolicyError};

/// The last entry of a search path whose further entries are not known.
pub const CUT_SEARCH_PATH_END: &str = "…";

/// Where a request would run.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Placement<'a> {
    /// No walls hold for this request. The text is a clause that says why, such as "the session was started without
    /// walls".
    Unconfined(&'a str),
    Inside {
        /// The command can be run outside instead. That is not so for `create`, typed input, a nested shell's lines
        /// and connections.
        may_leave: bool,
        /// The kernel keeps this session from writing the workspace.
        is_read_only: bool,
    },
    /// The caller asked for `outside`, and there are walls to leave.
    Outside,
    /// The daemon takes back what was done inside the walls, and they hold what it writes as if a command had.
    Restoring,
}

/// Everything besides the actions that a verdict depends on.
#[derive(Clone, Copy)]
pub struct Context<'a> {
    /// The user's last good `policy.toml`.
    pub policy: &'a Policy,
    /// The last good `.shelld/policy.toml` of the workspace and of the projects that hold it. It can only tighten.
    pub workspace_policy: Option<&'a Policy>,
    /// Set while either file is broken: nothing is allowed without asking, and denials stay.
    pub broken: Option<&'a PolicyError>,
    /// The grants and saved denials that hold for this request.
    pub grants: &'a [GrantRule],
    /// Gives the keyed hash of a pattern. Without it, a rule that was saved without its tokens covers nothing.
    pub fingerprint: Option<&'a dyn Fn(&str) -> String>,
    /// Whether to judge under the `read-only` profile, whatever the policy says.
    pub read_only: bool,
    pub placement: Placement<'a>,
    /// A canonical path.
    pub workspace: &'a Path,
    /// If the workspace is a linked worktree, the folder of its repository, whose trust it shares.
    pub main_worktree: Option<&'a Path>,
    /// What the user's policy tightens for one of these folders, it tightens here too.
    pub related_folders: &'a [PathBuf],
    /// The base of relative paths, and the folder of actions that name none. It may hold symbolic links.
    pub cwd: &'a Path,
    pub home: &'a Path,
    /// Canonical paths. One that has since become a link is not followed, since that would open where it leads.
    pub temp_dirs: &'a [PathBuf],
    /// shelld's config and state folders.
    pub own_dirs: &'a [PathBuf],
    /// The `PATH` that a command will run with. It may end in [`CUT_SEARCH_PATH_END`].
    pub search_path: &'a str,
    /// A list of the command's variables would have an agent's key, and its output is not masked.
    pub lists_agent_key: bool,
    pub fs: &'a dyn FileSystem,
    /// Whether a process is one of the caller's own jobs. It is asked only about the ids that `kill` is given.
    pub is_own_process: &'a dyn Fn(u32) -> bool,
}

impl<'a> Context<'a> {
    /// A context with no walls, no grants, no temp folders and no `PATH`, at the top of `workspace`.
    pub fn bare(policy: &'a Policy, workspace: &'a Path, home: &'a Path, fs: &'a dyn FileSystem) -> Self {
        Self {
            policy,
            workspace_policy: None,
            broken: None,
            grants: &[],
            fingerprint: None,
            read_only: false,
            placement: Placement::Unconfined("the caller may act by itself"),
            workspace,
            main_worktree: None,
            related_folders: &[],
            cwd: workspace,
            home,
            temp_dirs: &[],
            own_dirs: &[],
            search_path: "",
            lists_agent_key: false,
            fs,
            is_own_process: &|_| false,
        }
    }

    /// It leaves `read_only` aside.
    pub(crate) fn profile_choice(&self, paths: &Paths) -> ProfileChoice {
        let mut choice = self.policy.workspace_profile(self, paths);
        for limit in self.workspace_policy.iter().flat_map(|it| it.profile.iter().chain(&it.further_limits)) {
            choice.limit_to(*limit);
        }
        choice
    }

    /// The `hide` lists of both files.
    pub(crate) fn hidden_paths(&self) -> impl Iterator<Item = &'a PathPattern> + use<'a> {
        std::iter::once(self.policy).chain(self.workspace_policy).flat_map(|policy| &policy.confine.hide)
    }

    pub(crate) fn rules(&self, decision: Decision) -> impl Iterator<Item = &'a Rule> + use<'a> {
        // A workspace's own policy can only tighten.
        let workspace_policy = if decision == Decision::Allow { None } else { self.workspace_policy };
        let policies = std::iter::once(self.policy).chain(workspace_policy);
        // Until it is settled whether a rule for certain workspaces holds here, it can only tighten.
        let holds = |rule: &&Rule| rule.decision != Decision::Allow || rule.workspaces.is_empty();
        policies.flat_map(|policy| &policy.rules).filter(move |rule| rule.decision == decision).filter(holds)
    }

    pub(crate) fn deny_and_ask_rules(&self) -> impl Iterator<Item = &'a Rule> + use<'a> {
        self.rules(Decision::Deny).chain(self.rules(Decision::Ask))
    }
}

/// A verdict, and what is needed to take an `ask` further.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Judgement {
    pub verdict: Verdict,
    /// The narrow rules that an approval wider than `once` saves.
    pub grants: Vec<GrantRule>,
    /// A `request` or `outside` rule for each action in question. A denial saves these where there are no `grants`.
    pub requests: Vec<GrantRule>,
    /// The verdict is `ask`, and only the profile made it so: a model may review it.
    pub reviewable: bool,
    /// Existing, unprotected scripts that the command names.
    pub scripts: Vec<PathBuf>,
    /// Every step is known, and changes nothing.
    pub only_reads: bool,
}
