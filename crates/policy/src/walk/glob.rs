//! Expands wildcards against the files that exist now.

use std::path::Path;
use std::rc::Rc;

use super::Walker;
use crate::arg::{Arg, Shape};
use crate::places::MAX_PATH_BYTES;
use crate::wildcard::{has_wildcard, shell_matches, unquote};

/// Names that are looked at for one word.
const MAX_NAMES: usize = 20_000;
/// Few enough that following each of them stays well within the budget.
const MAX_MATCHES: usize = 500;
const MAX_NAME_PATTERN_BYTES: usize = 255;

impl Walker<'_> {
    pub(super) fn glob(&mut self, mut arg: Arg, pattern: &str) -> Vec<Arg> {
        let first_wildcard = arg.start().find(['*', '?', '[']).unwrap_or(arg.start().len());
        let unknown = Shape::Unknown { known: first_wildcard, splits: true, is_download: arg.is_download() };
        let matches = match (&arg.shape, self.state.folders[0].clone()) {
            (Shape::Exact, Some(folder)) => self.matches(&folder, pattern),
            (Shape::Exact, None) if pattern.starts_with('/') => self.matches(Path::new("/"), pattern),
            (Shape::Unknown { splits: true, .. } | Shape::Numeric | Shape::Found { .. }, _) => return vec![arg],
            _ => None,
        };
        let written: Rc<str> = arg.text.as_str().into();
        match matches {
            Some(matches) if !matches.is_empty() => {
                return matches
                    .into_iter()
                    .map(|text| Arg { pattern: Some(written.clone()), ..Arg::exact(text) })
                    .collect();
            }
            Some(_) => arg.pattern = Some(written),
            // Too many to look at: they are treated as what a search finds.
            None if arg.is_known()
                && self.state.folders[0].is_some()
                && !pattern.contains("..")
                && !pattern.contains("/.")
                && !pattern.starts_with('.') =>
            {
                arg.shape = Shape::Found { is_loose: first_wildcard == 0 };
            }
            None => arg.shape = unknown,
        }
        vec![arg]
    }

    /// None if there is too much to look at.
    fn matches(&mut self, folder: &Path, pattern: &str) -> Option<Vec<String>> {
        if pattern.len() > MAX_PATH_BYTES || pattern.split('/').any(|name| name.len() > MAX_NAME_PATTERN_BYTES) {
            return Some(Vec::new()).filter(|_| !pattern.contains('*'));
        }
        let (mut paths, mut names_left) = (vec![String::new()], MAX_NAMES);
        let mut has_literal_end = false;
        for component in pattern.split_inclusive('/') {
            let (name, slash) = component.split_at(component.trim_end_matches('/').len());
            has_literal_end = !has_wildcard(name) || !slash.is_empty();
            if !has_wildcard(name) {
                paths.iter_mut().for_each(|path| *path += &unquote(component));
                continue;
            }
            // zsh, fish and bash with globstar go to any depth.
            let is_deep = name == "**" && !slash.is_empty();
            let wanted: Vec<char> = name.chars().collect();
            let mut found = if is_deep { paths.clone() } else { Vec::new() };
            while let Some(path) = paths.pop() {
                let names = self.places.fs.list(&folder.join(&path), names_left);
                names_left = names_left.checked_sub(names.len() + 1)?;
                if !self.spend(2 + names.len() * (1 + wanted.len() / 16) / 8) {
                    return None;
                }
                let is_visible = |entry: &String| !entry.starts_with('.') || name.starts_with('.');
                for entry in names.iter().filter(|entry| is_visible(entry) && shell_matches(&wanted, entry)) {
                    let next = format!("{path}{entry}{slash}");
                    if slash.is_empty() || self.places.fs.is_dir(&folder.join(&next)) {
                        paths.extend(is_deep.then(|| next.clone()));
                        found.push(next);
                    }
                }
            }
            paths = found;
        }
        let exists = |path: &Path| {
            self.places.fs.is_file(path) || self.places.fs.is_dir(path) || self.places.fs.read_link(path).is_some()
        };
        paths.retain(|path| !has_literal_end || exists(&folder.join(path)));
        paths.sort();
        (paths.len() <= MAX_MATCHES).then_some(paths)
    }
}
