//! What a search's arguments say about the files that it takes.

use ignore::Match;
use ignore::overrides::Override;
use ignore::types::Types;

use super::Met;
use super::find::Expression;
use crate::wildcard::shell_matches;

/// What one test says about a file or folder.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Choice {
    /// It is taken even if it is hidden.
    Taken,
    Skipped,
    /// The other tests decide.
    Open,
}

impl<T> From<Match<T>> for Choice {
    fn from(found: Match<T>) -> Self {
        match found {
            Match::Whitelist(_) => Self::Taken,
            Match::Ignore(_) => Self::Skipped,
            Match::None => Self::Open,
        }
    }
}

pub(super) struct NamePattern {
    pattern: Vec<char>,
    includes: bool,
}

impl NamePattern {
    pub fn new(pattern: &str, includes: bool) -> Self {
        Self { pattern: pattern.chars().collect(), includes }
    }
}

#[derive(Default)]
pub(super) struct Filter {
    /// As grep's `--include` and `--exclude`, in their order.
    pub file_names: Vec<NamePattern>,
    pub skipped_folders: Vec<NamePattern>,
    /// Git's patterns, for a whole path as it is written. An exclusion outranks the others.
    pub pathspecs: Vec<NamePattern>,
    /// Ripgrep's `--glob`.
    pub globs: Option<Override>,
    pub types: Option<Types>,
    pub expression: Option<Expression>,
}

impl Filter {
    pub fn by_name(&self, met: &Met) -> Choice {
        let is_skipped = if met.is_folder { self.skips_folder(met) } else { self.skips_file(met) };
        if is_skipped {
            return Choice::Skipped;
        }
        self.globs.as_ref().map_or(Choice::Open, |globs| globs.matched(met.path, met.is_folder).into())
    }

    pub fn by_type(&self, met: &Met) -> Choice {
        self.types.as_ref().map_or(Choice::Open, |types| types.matched(met.path, met.is_folder).into())
    }

    /// Whether the folder itself may be among the results.
    pub fn picks_folder(&self, met: &Met) -> bool {
        self.expression.as_ref().is_some_and(|expression| expression.may_pick(met))
    }

    pub fn lists_links(&self) -> bool {
        self.expression.as_ref().is_some_and(Expression::may_pick_links)
    }

    fn skips_folder(&self, met: &Met) -> bool {
        self.skipped_folders.iter().any(|name| shell_matches(&name.pattern, met.name))
            || self.expression.as_ref().is_some_and(|expression| expression.skips_all_under(met))
    }

    fn skips_file(&self, met: &Met) -> bool {
        !self.has_wanted_name(met.name)
            || !self.has_wanted_path(met.written.trim_start_matches("./"))
            || self.expression.as_ref().is_some_and(|expression| !expression.may_pick(met))
    }

    /// In GNU's grep the last pattern that matches decides. If none does, the first says what is meant.
    fn has_wanted_name(&self, name: &str) -> bool {
        match self.file_names.iter().rfind(|found| shell_matches(&found.pattern, name)) {
            Some(found) => found.includes,
            None => self.file_names.first().is_none_or(|first| !first.includes),
        }
    }

    fn has_wanted_path(&self, path: &str) -> bool {
        let matches = |pathspec: &NamePattern| {
            let mut folders = path.match_indices('/').map(|(end, _)| &path[..end]);
            shell_matches(&pathspec.pattern, path) || folders.any(|folder| shell_matches(&pathspec.pattern, folder))
        };
        let (wanted, unwanted): (Vec<_>, Vec<_>) = self.pathspecs.iter().partition(|pathspec| pathspec.includes);
        (wanted.is_empty() || wanted.into_iter().any(matches)) && !unwanted.into_iter().any(matches)
    }
}
