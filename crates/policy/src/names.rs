//! The lists of `data/names.toml`: variables, protected paths and programs with a history.

use std::sync::LazyLock;

use serde::Deserialize;

use crate::wildcard::star_matches;

pub(crate) static NAMES: LazyLock<Names> =
    LazyLock::new(|| toml::from_str(include_str!("../data/names.toml")).expect("tests load this file"));

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Names {
    pub variables: Variables,
    pub paths: Paths,
    pub programs: Programs,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Variables {
    pub harmless: List,
    pub helpers: List,
    pub idle_programs: List,
    pub powerful: List,
    pub powerful_in_zsh: List,
    pub volatile: List,
    pub numeric: List,
    pub single_words: List,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Paths {
    pub secret: PathList,
    pub not_secret: PathList,
    pub settings: PathList,
    pub worktree_owners: List,
    pub disks: PathList,
    pub program_folders: List,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Programs {
    pub with_history: List,
}

#[derive(Deserialize)]
#[serde(from = "String")]
pub(crate) struct List(Vec<String>);

impl From<String> for List {
    fn from(text: String) -> Self {
        Self(text.split_whitespace().map(Into::into).collect())
    }
}

impl List {
    pub fn has(&self, name: &str) -> bool {
        self.0.iter().any(|pattern| matches(pattern, name))
    }
}

/// Most patterns are ruled out by their first byte.
fn matches(pattern: &str, name: &str) -> bool {
    let first = pattern.as_bytes().first();
    (first == name.as_bytes().first() || first == Some(&b'*')) && star_matches(pattern, name)
}

#[derive(Deserialize)]
#[serde(from = "String")]
pub(crate) struct PathList(Vec<PathPattern>);

struct PathPattern {
    anchor: Anchor,
    names: Vec<String>,
    covers_inside: bool,
}

enum Anchor {
    Root,
    Home,
    Anywhere,
}

impl From<String> for PathList {
    fn from(text: String) -> Self {
        let read = |pattern: &str| {
            let (anchor, rest) = match pattern.split_once('/') {
                Some(("", rest)) => (Anchor::Root, rest),
                Some(("~", rest)) => (Anchor::Home, rest),
                _ => (Anchor::Anywhere, pattern),
            };
            let names = rest.trim_end_matches('$').split('/').map(Into::into).collect();
            PathPattern { anchor, names, covers_inside: !rest.ends_with('$') }
        };
        Self(text.split_whitespace().map(read).collect())
    }
}

/// A path's names in lower case.
pub(crate) struct Spelling {
    pub names: Vec<String>,
    /// How many of them are the home folder's, if it lies there.
    pub home_length: Option<usize>,
}

impl PathList {
    pub fn has(&self, path: &Spelling) -> bool {
        self.0.iter().any(|pattern| {
            let matches_at = |start: usize| {
                let rest = &path.names[start..];
                let fits =
                    rest.len() == pattern.names.len() || (pattern.covers_inside && rest.len() > pattern.names.len());
                fits && pattern.names.iter().zip(rest).all(|(pattern, name)| matches(pattern, name))
            };
            match pattern.anchor {
                Anchor::Root => matches_at(0),
                Anchor::Home => path.home_length.is_some_and(matches_at),
                Anchor::Anywhere => (0..path.names.len()).any(matches_at),
            }
        })
    }

    /// Whether `path` is a folder in the home folder that holds one of these.
    pub fn lies_under(&self, path: &Spelling) -> bool {
        let Some(names) = path.home_length.map(|length| &path.names[length..]) else { return false };
        let mut in_home = self.0.iter().filter(|pattern| matches!(pattern.anchor, Anchor::Home));
        in_home.any(|pattern| pattern.names.starts_with(names))
    }
}
