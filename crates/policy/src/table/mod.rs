//! The table of programs: the files of `programs/`, loaded once. `docs/policy.md` describes their format.

mod call;
mod entry;
mod flags;
mod role;

use std::collections::{BTreeMap, HashMap};
use std::sync::{Arc, LazyLock};

pub(crate) use call::{Call, GivenFlag};
use entry::RawEntry;
pub(crate) use entry::{Entry, Handler, Prints};
pub(crate) use role::{Property, Role};

use crate::arg::Arg;

const FILES: &[(&str, &str)] = include!(concat!(env!("OUT_DIR"), "/programs.rs"));

pub(crate) static TABLE: LazyLock<Table> = LazyLock::new(|| Table::load(FILES).expect("tests load these files"));

/// Entries by their words, such as `git stash list`.
#[derive(Default)]
pub(crate) struct Table {
    entries: HashMap<Box<str>, Node>,
}

/// A program or a subcommand. Several may share one entry.
pub(crate) struct Node {
    pub entry: Arc<Entry>,
    pub has_subcommands: bool,
}

/// Spells out `a b|c` as `a b` and `a c`.
pub(crate) fn expand_key(key: &str) -> Vec<String> {
    let mut names = vec![String::new()];
    for word in key.split(' ') {
        let mut longer = Vec::new();
        for name in &names {
            for choice in word.split('|') {
                longer.push(format!("{name} {choice}").trim_start().to_owned());
            }
        }
        names = longer;
    }
    names
}

impl Table {
    fn load(files: &[(&str, &str)]) -> Result<Self, String> {
        let mut table = Self::default();
        for (file, text) in files {
            table.add_file(text).map_err(|error| format!("{file}: {error}"))?;
        }
        table.add_parents();
        Ok(table)
    }

    fn add_file(&mut self, text: &str) -> Result<(), String> {
        let raw_entries: BTreeMap<String, RawEntry> = toml::from_str(text).map_err(|error| error.to_string())?;
        for (key, raw) in &raw_entries {
            let entry = Entry::compile(raw, &raw_entries).map_err(|error| format!("[{key}]: {error}"))?;
            let entry = Arc::new(entry);
            for name in expand_key(key) {
                let node = Node { entry: entry.clone(), has_subcommands: false };
                if self.entries.insert(name.as_str().into(), node).is_some() {
                    return Err(format!("`{name}` has two entries"));
                }
            }
        }
        Ok(())
    }

    /// For `git stash list`, notes that `git` and `git stash` have subcommands. One with no entry gets an empty one.
    fn add_parents(&mut self) {
        let empty = Arc::new(Entry::default());
        let names: Vec<Box<str>> = self.entries.keys().cloned().collect();
        for name in &names {
            for (end, _) in name.match_indices(' ') {
                let implied = || Node { entry: empty.clone(), has_subcommands: false };
                let parent = self.entries.entry(name[..end].into()).or_insert_with(implied);
                parent.has_subcommands = true;
            }
        }
    }

    /// The program `name`, if the table knows it when it is called with `args`.
    pub fn find(&self, name: &str, args: &[Arg]) -> Option<(&str, &Node)> {
        let (name, node) = self.program(name)?;
        if node.entry.is_partial && self.subcommand(name, args.first()?).is_none() {
            return None;
        }
        Some((name, node))
    }

    /// `python3.12` is found as `python3.*`, and a cmdlet in any letter case.
    fn program(&self, name: &str) -> Option<(&str, &Node)> {
        if name.contains(' ') {
            return None;
        }
        if let Some(found) = self.get(name) {
            return Some(found);
        }
        if let Some((stem, _)) = name.split_once('.')
            && let Some(found) = self.get(&format!("{stem}.*"))
        {
            return Some(found);
        }
        self.get(&name.to_ascii_lowercase()).filter(|(_, node)| node.entry.is_cmdlet())
    }

    fn subcommand(&self, parent: &str, word: &Arg) -> Option<(&str, &Node)> {
        if !word.is_known() || word.text.contains(' ') {
            return None;
        }
        self.get(&format!("{parent} {}", word.text))
    }

    fn get(&self, name: &str) -> Option<(&str, &Node)> {
        self.entries.get_key_value(name).map(|(name, node)| (&**name, node))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_table_loads() {
        assert!(Table::load(FILES).unwrap().program("git").is_some());
    }

    #[test]
    fn every_shell_with_a_syntax_is_in_the_lists_of_shells() {
        let readable = shelld_protocol::SHELLS.iter().filter(|shell| shell.syntax.is_some());
        for name in readable.flat_map(|shell| shell.names) {
            let handler = TABLE.program(name).and_then(|(_, node)| node.entry.handler);
            assert_eq!(handler, Some(Handler::Shell), "programs/shells.toml lacks the shell `{name}`");
            let has_history = crate::names::NAMES.programs.with_history.contains(name);
            assert!(has_history, "`with_history` in data/names.toml lacks `{name}`");
        }
    }

    #[test]
    fn mistakes_in_a_file_are_named() {
        for (text, complaint) in [
            ("[a]\ndoes = 'netwrok'", "[a]: unknown word `netwrok`; did you mean `network`?"),
            ("[a]\n['b|a']", "`a` has two entries"),
            ("[a]\nlike = 'b'", "no entry `b`"),
            ("[a]\nlike = 'a'", "in a circle"),
            ("[a]\nflags = '-ab'\nvalues = '-b'", "`-b` is listed twice"),
        ] {
            let error = Table::load(&[("x.toml", text)]).err().unwrap();
            assert!(error.starts_with("x.toml") && error.contains(complaint), "{error}");
        }
    }
}
