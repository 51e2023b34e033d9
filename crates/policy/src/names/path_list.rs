//! Lists of paths. A pattern starts at `/`, at `~` or in any folder. It covers what lies inside, unless it ends in `$`.

use serde::Deserialize;

use super::name_list::NamePattern;

#[derive(Default, Deserialize)]
#[serde(from = "String")]
pub(crate) struct PathList {
    /// The patterns as they are written, but for a final `$`.
    written: Vec<String>,
    in_root: NameTree,
    /// The patterns that can match from the home folder.
    pub in_home: NameTree,
    /// Those that can match from any folder.
    pub anywhere: NameTree,
}

/// A path's names in lower case.
pub(crate) struct LowercasePath {
    pub names: Vec<String>,
    /// How many of them are the home folder's, if it lies there.
    pub home_length: Option<usize>,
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

impl PathList {
    pub(super) fn add(&mut self, pattern: &str) {
        match pattern.split_once('/') {
            Some(("", rest)) => self.in_root.add(rest),
            Some(("~", rest)) => self.in_home.add(rest),
            _ => {
                self.in_home.add(pattern);
                self.anywhere.add(pattern);
            }
        }
        self.written.push(pattern.trim_end_matches('$').into());
    }

    pub fn written(&self) -> impl Iterator<Item = &str> {
        self.written.iter().map(String::as_str)
    }

    pub fn contains(&self, path: &LowercasePath) -> bool {
        self.starts(path).any(|(tree, names)| tree.contains(names))
    }

    /// Whether all that lies in `folder` is in the list.
    pub fn covers_inside(&self, folder: &LowercasePath) -> bool {
        self.starts(folder).any(|(tree, names)| tree.covers(names))
    }

    /// Whether `path` is a folder in the home folder that holds one of these.
    pub fn has_entry_under(&self, path: &LowercasePath) -> bool {
        let Some(home_length) = path.home_length else { return false };
        let leads_through_path = |pattern: &str| {
            let mut pattern_names = pattern.split('/');
            path.names[home_length..].iter().all(|name| pattern_names.next() == Some(name))
        };
        self.written().filter_map(|pattern| pattern.strip_prefix("~/")).any(leads_through_path)
    }

    /// Each place in `path` where a pattern may start: the patterns that may, and the names from there on.
    fn starts<'a>(&'a self, path: &'a LowercasePath) -> impl Iterator<Item = (&'a NameTree, &'a [String])> {
        let names = path.names.as_slice();
        let from_root = [(&self.in_root, names)];
        let from_home = path.home_length.map(|start| (&self.in_home, &names[start..]));
        let from_any_folder = (0..names.len()).map(move |start| (&self.anywhere, &names[start..]));
        from_root.into_iter().chain(from_home).chain(from_any_folder)
    }
}

/// Patterns with their common beginnings joined.
#[derive(Default)]
pub(crate) struct NameTree {
    branches: Vec<(NamePattern, Box<NameTree>)>,
    /// A pattern ends here.
    is_end: bool,
    /// That pattern covers all that is in this folder.
    pub covers_inside: bool,
}

impl NameTree {
    pub fn everything() -> Self {
        Self { branches: Vec::new(), is_end: true, covers_inside: true }
    }

    fn add(&mut self, pattern: &str) {
        let mut tree = self;
        for name in pattern.trim_end_matches('$').split('/') {
            tree = tree.branch(NamePattern::new(name));
        }
        tree.is_end = true;
        tree.covers_inside |= !pattern.ends_with('$');
    }

    /// Adds the branch if it is not there yet.
    fn branch(&mut self, pattern: NamePattern) -> &mut Self {
        let known = self.branches.iter().position(|(other, _)| *other == pattern);
        let index = known.unwrap_or(self.branches.len());
        if known.is_none() {
            self.branches.push((pattern, Box::default()));
        }
        &mut self.branches[index].1
    }

    /// The branches for one name in this folder, whatever its letter case.
    pub fn matching(&self, name: &str) -> Vec<&Self> {
        self.matching_lowercase(&name.to_lowercase()).collect()
    }

    fn matching_lowercase(&self, name: &str) -> impl Iterator<Item = &Self> {
        self.branches.iter().filter(move |(pattern, _)| pattern.matches(name)).map(|(_, tree)| &**tree)
    }

    fn contains(&self, names: &[String]) -> bool {
        let [name, rest @ ..] = names else { return self.is_end };
        self.covers_inside || self.matching_lowercase(name).any(|tree| tree.contains(rest))
    }

    fn covers(&self, names: &[String]) -> bool {
        let [name, rest @ ..] = names else { return self.covers_inside };
        self.covers_inside || self.matching_lowercase(name).any(|tree| tree.covers(rest))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn path(text: &str) -> LowercasePath {
        let names = text.split('/').skip(1).map(String::from).collect();
        LowercasePath { names, home_length: text.starts_with("/home/me").then_some(2) }
    }

    #[test]
    fn a_pattern_starts_at_its_anchor_and_covers_the_inside_unless_it_ends_in_a_dollar() {
        let list = PathList::from(String::from("/etc/s* /proc/*/env$ ~/.a/b ~/.a/*.k$ .git$ .git/hooks"));
        for (text, is_listed, covers_inside, has_entry_under) in [
            ("/etc/shadow", true, true, false),
            ("/etc/ssl/key", true, true, false),
            ("/etc", false, false, false),
            ("/w/etc/shadow", false, false, false),
            ("/proc/1/env", true, false, false),
            ("/proc/1/env/x", false, false, false),
            ("/home/me", false, false, true),
            ("/home/me/.a", false, false, true),
            ("/home/me/.a/b", true, true, true),
            ("/home/me/.a/b/c", true, true, false),
            ("/home/me/.a/b.k", true, false, false),
            ("/home/me/w/.a/b", false, false, false),
            ("/home/me/.git", true, false, false),
            ("/w/.git/x/.git", true, false, false),
            ("/w/.git/index", false, false, false),
            ("/w/.git/hooks/a", true, true, false),
        ] {
            let path = path(text);
            let found = (list.contains(&path), list.covers_inside(&path), list.has_entry_under(&path));
            assert_eq!(found, (is_listed, covers_inside, has_entry_under), "{text}");
        }
    }
}
