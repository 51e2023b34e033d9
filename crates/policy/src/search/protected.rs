//! Tells which of many files are protected. A whole check is slow, so a file's name is tried first.

use std::path::{Path, PathBuf};

use crate::Context;
use crate::effect::{Access, Effect, FileUse};
use crate::names::NAMES;
use crate::paths::Paths;
use crate::rules::{Matcher, Matching, Rule};

pub(super) struct ProtectedFiles<'a> {
    paths: &'a Paths<'a>,
    /// The deny and ask rules for paths.
    rules: Vec<&'a Rule>,
    /// Where the links with protected names lead.
    link_targets: Vec<PathBuf>,
}

impl<'a> ProtectedFiles<'a> {
    pub fn new(context: &Context<'a>, paths: &'a Paths<'a>) -> Self {
        let rules = context.deny_and_ask_rules().filter(|rule| matches!(rule.matcher, Matcher::Path(_))).collect();
        let mut link_targets: Vec<PathBuf> =
            paths.links_listed_in(&NAMES.paths.secret).into_iter().map(|link| link.target).collect();
        link_targets.extend(paths.own_link_targets());
        Self { paths, rules, link_targets }
    }

    /// Whether a file with an ordinary name in an ordinary folder may be protected.
    pub fn needs_every_path(&self) -> bool {
        !self.rules.is_empty() || !self.link_targets.is_empty()
    }

    /// Whether files under `folder` may be protected for where they lie, as those in `~/.aws` are.
    pub fn is_sensitive_root(&self, folder: &Path) -> bool {
        let has_sensitive_name = || folder.iter().any(|name| self.is_sensitive_name(&name.to_string_lossy()));
        !self.paths.is_in_workspace_or_temp(folder) || self.paths.holds_hidden_files(folder) || has_sensitive_name()
    }

    pub fn is_sensitive_name(&self, name: &str) -> bool {
        !NAMES.paths.secret.anywhere.matching(name).is_empty()
    }

    /// Unless `is_sensitive`, only a rule or a link can protect the file.
    pub fn contains(&self, real_path: &Path, written_path: &Path, is_sensitive: bool) -> bool {
        let file = FileUse {
            access: Access::Read,
            path: real_path.into(),
            written_path: written_path.into(),
            is_recursive: false,
        };
        let comparable = self.paths.system.comparable(real_path);
        let is_linked_to = self.link_targets.iter().any(|target| comparable.starts_with(target));
        if (is_sensitive || is_linked_to) && self.paths.restriction(&file).is_some() {
            return true;
        }
        let effect = Effect::File(file);
        self.rules.iter().any(|rule| rule.matcher.matches_effect(&effect, self.paths, Matching::Generous))
    }
}
