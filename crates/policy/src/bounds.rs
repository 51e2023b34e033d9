//! The bounds on the work that a verdict may take. Reaching one never makes a verdict `allow`.
//!
//! The walk reports a bound to [`ReachedBounds`] in one of two ways:
//!
//! - It *stops*: something was not looked at, so the action asks.
//! - It *loses detail*: a value became unknown. The action asks if a later step does anything with an inexact value.
//!   So `for i in {1..99999}; do echo $i; done` is still a read.
//!
//! No profile, rule or grant lifts that question, because what was left out may have been denied.

use std::cell::Cell;
use std::fmt;

/// Units of work for one action. A word costs one, as do 64 bytes of text; a command or a path costs several.
pub(crate) const BUDGET: usize = 100_000;
/// Each word that a wildcard or braces give adds to the budget, so that a long list can be followed to its end.
pub(crate) const BUDGET_PER_WORD: usize = 512;
pub(crate) const MAX_ADDED_BUDGET: usize = 1_000_000;
/// Levels of nesting, of any kind.
pub(crate) const MAX_DEPTH: usize = 64;
/// Words, expansions and operators in one text.
pub(crate) const MAX_TOKENS: usize = 20_000;
/// Names that are looked at for one wildcard, and for all the searches of one action.
pub(crate) const MAX_NAMES: usize = 200_000;
/// Matches of one wildcard, and paths that stand for the results of one `find`.
pub(crate) const MAX_MATCHES: usize = 20_000;
/// How far one action's deletes are searched for a repository, beyond the folders that they name.
pub(crate) const MAX_REPOSITORY_FOLDERS: usize = 20_000;
pub(crate) const MAX_REPOSITORY_NAMES: usize = 200_000;
/// A longer ignore file is taken to hide nothing, and a longer index of git to track everything.
pub(crate) const MAX_IGNORE_FILE_BYTES: usize = 256 << 10;
pub(crate) const MAX_INDEX_BYTES: usize = 32 << 20;
/// Words that braces make of one word.
pub(crate) const MAX_BRACE_WORDS: usize = 10_000;
/// Characters that are copied while the braces of one word are expanded.
pub(crate) const MAX_BRACE_CHARS: usize = 1 << 20;
pub(crate) const MAX_PATH_BYTES: usize = 4096;
pub(crate) const MAX_PATH_COMPONENTS: usize = 256;
/// Links that are followed in one path, as in Linux.
pub(crate) const MAX_LINKS_IN_PATH: usize = 40;
/// Links that one command makes.
pub(crate) const MAX_PLANNED_LINKS: usize = 1024;
/// How many more flags than arguments a call may have, since one word can hold any number of letters.
pub(crate) const MAX_EXTRA_FLAGS: usize = 256;
/// Folders that the shell may be in. Each `cd` that may fail can double them.
pub(crate) const MAX_FOLDERS: usize = 64;
/// Passes over a loop's body, after which what it keeps changing is taken as unknown.
pub(crate) const MAX_PASSES: usize = 3;
/// A longer file is not taken to hold a process id.
pub(crate) const MAX_PID_FILE_BYTES: usize = 32;
/// Variables whose values are followed.
pub(crate) const MAX_VARIABLES: usize = 512;
/// How many of those may come from a request's `env`, which leaves room for the command's own.
pub(crate) const MAX_ENV_VARIABLES: usize = 256;
/// `$1` to `$9` are followed.
pub(crate) const MAX_ARGUMENTS: usize = 9;
/// `${name%pattern}` is only worked out for a value and a pattern shorter than these.
pub(crate) const MAX_TRIMMED_BYTES: usize = 256;
pub(crate) const MAX_TRIM_PATTERN_BYTES: usize = 64;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Bound {
    Length,
    Depth,
    Names,
    Matches,
    Braces,
    PathLength,
    LinksInPath,
    PlannedLinks,
    Flags,
    Folders,
    Passes,
    Variables,
    Arguments,
    TrimmedValue,
    SearchPath,
}

/// The text completes a sentence that starts with the part.
impl fmt::Display for Bound {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Length => f.write_str("is too long to follow"),
            Self::Depth => write!(f, "is nested more than {MAX_DEPTH} deep"),
            Self::Names => write!(f, "has a wildcard over more than {MAX_NAMES} names"),
            Self::Matches => write!(f, "has a wildcard or a search with more than {MAX_MATCHES} matches"),
            Self::Braces => f.write_str("depends on braces that give too many words to follow"),
            Self::PathLength => f.write_str("names a path that is too long to follow"),
            Self::LinksInPath => write!(f, "names a path that leads through more than {MAX_LINKS_IN_PATH} links"),
            Self::PlannedLinks => write!(f, "makes more than {MAX_PLANNED_LINKS} links"),
            Self::Flags => f.write_str("has too many flags to follow"),
            Self::Folders => write!(f, "may run in more than {MAX_FOLDERS} folders, since each `cd` may fail"),
            Self::Passes => f.write_str("depends on a loop that keeps changing its folder or variables"),
            Self::Variables => f.write_str("has too many variables or arguments to follow"),
            Self::Arguments => f.write_str("depends on several arguments that are joined or split again"),
            Self::TrimmedValue => f.write_str("depends on a value that is too long to trim"),
            Self::SearchPath => f.write_str("has a program that may be in the unreported end of a very long PATH"),
        }
    }
}

/// The first bound of each kind that the walk of one action has reached.
#[derive(Debug, Default, PartialEq, Eq)]
pub(crate) struct ReachedBounds {
    stopped_by: Cell<Option<Bound>>,
    detail_lost_to: Cell<Option<Bound>>,
}

impl ReachedBounds {
    pub fn stop(&self, bound: Bound) {
        self.stopped_by.update(|first| first.or(Some(bound)));
    }

    pub fn lose_detail(&self, bound: Bound) {
        self.detail_lost_to.update(|first| first.or(Some(bound)));
    }

    pub fn stopped_by(&self) -> Option<Bound> {
        self.stopped_by.get()
    }

    pub fn detail_lost_to(&self) -> Option<Bound> {
        self.detail_lost_to.get()
    }
}
