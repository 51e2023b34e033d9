//! The lists of `data/names.toml`: variables, protected paths, what the walls hide, and programs with a history.

use std::collections::HashMap;
use std::sync::LazyLock;

use serde::Deserialize;

use crate::wildcard::star_matches;

pub(crate) static NAMES: LazyLock<Names> = LazyLock::new(|| {
    let mut names: Names = toml::from_str(include_str!("../data/names.toml")).expect("tests load this file");
    names.paths.add_env_files();
    names
});

/// Whether a file of this name holds real settings for the environment, unlike a template or source code.
pub fn is_env_file(name: &str) -> bool {
    let name = name.to_lowercase();
    NAMES.paths.env_files.contains(&name) && !NAMES.paths.env_templates.contains(&name)
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Names {
    pub variables: Variables,
    pub paths: PathLists,
    pub walls: WallLists,
    pub programs: Programs,
    pub tests: TestLists,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Variables {
    pub agent_keys: NameList,
    pub harmless: NameList,
    pub program_names: NameList,
    pub harmless_programs: NameList,
    pub powerful: NameList,
    pub powerful_in_zsh: NameList,
    pub unsafe_outside: NameList,
    pub volatile: NameList,
    pub numeric: NameList,
    pub single_words: NameList,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct PathLists {
    /// Once loaded, it has `env_files` too.
    pub secret: PathList,
    /// The exceptions to `secret`, which are made from `env_templates`.
    #[serde(skip)]
    pub not_secret: PathList,
    env_files: NameList,
    env_templates: NameList,
    template_words: NameList,
    pub settings: PathList,
    pub worktree_owners: NameList,
    pub disks: PathList,
    pub program_folders: NameList,
}

impl PathLists {
    fn add_env_files(&mut self) {
        let mut templates = Vec::new();
        for pattern in self.env_templates.iter() {
            templates.extend(self.template_words.iter().map(|word| pattern.replace('%', word)));
        }
        templates.dedup();
        self.env_templates = NameList(templates);
        for name in self.env_files.iter() {
            self.secret.add(&format!("{name}$"));
        }
        for name in self.env_templates.iter() {
            self.not_secret.add(&format!("{name}$"));
        }
    }
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct WallLists {
    pub secret: PathList,
    pub active_settings: PathList,
    pub caches: NameList,
    pub private: NameList,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Programs {
    pub with_history: NameList,
    pub printing: NameList,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct TestLists {
    pub launchers: PhraseList,
    pub launcher_flags: NameList,
    pub runners: PhraseList,
    pub name_runners: PhraseList,
    pub script_runners: PhraseList,
    pub file_stems: NameList,
    pub script_endings: NameList,
    pub folders: NameList,
    pub choosing_flags: NameList,
    pub quiet_flags: NameList,
}

/// Programs, each with its first arguments.
#[derive(Deserialize)]
#[serde(from = "String")]
pub(crate) struct PhraseList(Vec<NameList>);

impl From<String> for PhraseList {
    fn from(text: String) -> Self {
        Self(text.split(',').map(|phrase| phrase.to_owned().into()).collect())
    }
}

impl PhraseList {
    /// The number of words in the longest phrase with which a command starts.
    pub fn longest_match(&self, program: &str, args: &[String]) -> Option<usize> {
        let is_match = |phrase: &&NameList| {
            let mut words = std::iter::once(program).chain(args.iter().map(String::as_str));
            phrase.iter().all(|pattern| words.next().is_some_and(|word| matches(pattern, word)))
        };
        self.0.iter().filter(is_match).map(|phrase| phrase.0.len()).max()
    }
}

#[derive(Deserialize)]
#[serde(from = "String")]
pub(crate) struct NameList(Vec<String>);

impl From<String> for NameList {
    fn from(text: String) -> Self {
        Self(text.split_whitespace().map(Into::into).collect())
    }
}

impl NameList {
    pub fn iter(&self) -> impl Iterator<Item = &str> {
        self.0.iter().map(String::as_str)
    }

    pub fn contains(&self, name: &str) -> bool {
        self.0.iter().any(|pattern| matches(pattern, name))
    }
}

fn matches(pattern: &str, name: &str) -> bool {
    // Most patterns are ruled out by their first or last byte, which is quicker than a whole match.
    let may_match = |wanted: Option<&u8>, found: Option<&u8>| wanted == found || wanted == Some(&b'*');
    let (wanted, found) = (pattern.as_bytes(), name.as_bytes());
    may_match(wanted.first(), found.first()) && may_match(wanted.last(), found.last()) && star_matches(pattern, name)
}

#[derive(Default, Deserialize)]
#[serde(from = "String")]
pub(crate) struct PathList {
    patterns: Vec<PathPattern>,
    /// The patterns that can match from the home folder.
    pub in_home: NameTree,
    /// Those that can match from any folder.
    pub anywhere: NameTree,
}

/// Patterns with their common beginnings joined, for walking down the folders that they name.
#[derive(Default)]
pub(crate) struct NameTree {
    plain: HashMap<String, NameTree>,
    with_wildcard: HashMap<String, NameTree>,
    /// A pattern ends here, and covers all that is in this folder.
    pub covers_inside: bool,
}

impl NameTree {
    pub fn everything() -> Self {
        Self { covers_inside: true, ..Self::default() }
    }

    fn add(&mut self, pattern: &PathPattern) {
        let mut tree = self;
        for name in &pattern.names {
            let branches = if name.contains('*') { &mut tree.with_wildcard } else { &mut tree.plain };
            tree = branches.entry(name.clone()).or_default();
        }
        tree.covers_inside |= pattern.covers_inside;
    }

    /// The branches for one name in this folder.
    pub fn matching(&self, name: &str) -> Vec<&Self> {
        let name = name.to_lowercase();
        let by_wildcard = self.with_wildcard.iter().filter(|(pattern, _)| matches(pattern, &name));
        self.plain.get(&name).into_iter().chain(by_wildcard.map(|(_, tree)| tree)).collect()
    }
}

struct PathPattern {
    written: String,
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
        let mut list = Self::default();
        for pattern in text.split_whitespace() {
            list.add(pattern);
        }
        list
    }
}

impl PathPattern {
    fn parse(pattern: &str) -> Self {
        let (anchor, rest) = match pattern.split_once('/') {
            Some(("", rest)) => (Anchor::Root, rest),
            Some(("~", rest)) => (Anchor::Home, rest),
            _ => (Anchor::Anywhere, pattern),
        };
        let names = rest.trim_end_matches('$').split('/').map(Into::into).collect();
        Self { written: pattern.trim_end_matches('$').into(), anchor, names, covers_inside: !rest.ends_with('$') }
    }

    fn matches(&self, path: &LowercasePath) -> bool {
        let matches_from = |start: usize| self.matches_names(&path.names[start..]);
        match self.anchor {
            Anchor::Root => matches_from(0),
            Anchor::Home => path.home_length.is_some_and(matches_from),
            Anchor::Anywhere if self.covers_inside => (0..path.names.len()).any(matches_from),
            Anchor::Anywhere => path.names.len().checked_sub(self.names.len()).is_some_and(matches_from),
        }
    }

    fn matches_names(&self, names: &[String]) -> bool {
        let has_right_length =
            if self.covers_inside { names.len() >= self.names.len() } else { names.len() == self.names.len() };
        has_right_length && self.names.iter().zip(names).all(|(pattern, name)| matches(pattern, name))
    }
}

/// A path's names in lower case.
pub(crate) struct LowercasePath {
    pub names: Vec<String>,
    /// How many of them are the home folder's, if it lies there.
    pub home_length: Option<usize>,
}

impl PathList {
    fn add(&mut self, pattern: &str) {
        let pattern = PathPattern::parse(pattern);
        match pattern.anchor {
            Anchor::Root => {}
            Anchor::Home => self.in_home.add(&pattern),
            Anchor::Anywhere => {
                self.in_home.add(&pattern);
                self.anywhere.add(&pattern);
            }
        }
        self.patterns.push(pattern);
    }

    /// The patterns as they are written, but for a final `$`.
    pub fn written(&self) -> impl Iterator<Item = &str> {
        self.patterns.iter().map(|pattern| pattern.written.as_str())
    }

    pub fn contains(&self, path: &LowercasePath) -> bool {
        self.patterns.iter().any(|pattern| pattern.matches(path))
    }

    /// Whether all that lies in `folder` is in the list.
    pub fn covers_inside(&self, folder: &LowercasePath) -> bool {
        self.patterns.iter().any(|pattern| pattern.covers_inside && pattern.matches(folder))
    }

    /// Whether `path` is a folder in the home folder that holds one of these.
    pub fn has_entry_under(&self, path: &LowercasePath) -> bool {
        let Some(home_length) = path.home_length else { return false };
        let names = &path.names[home_length..];
        let mut in_home = self.patterns.iter().filter(|pattern| matches!(pattern.anchor, Anchor::Home));
        in_home.any(|pattern| pattern.names.starts_with(names))
    }
}
