//! The table of programs: the files of `programs/`, loaded once. `docs/policy.md` describes their format.

mod call;
mod entry;

use std::collections::{BTreeMap, HashMap};
use std::sync::{Arc, LazyLock};

pub(crate) use call::Call;
use entry::Written;
pub(crate) use entry::{Entry, Handler, Prints, Role, Trait};

const FILES: &[(&str, &str)] = include!(concat!(env!("OUT_DIR"), "/programs.rs"));

pub(crate) static TABLE: LazyLock<Table> = LazyLock::new(|| Table::load(FILES).expect("tests load these files"));

/// Entries by their words, such as `git stash list`.
#[derive(Default)]
pub(crate) struct Table {
    entries: HashMap<Box<str>, Named>,
}

pub(crate) struct Named {
    pub entry: Arc<Entry>,
    pub has_subcommands: bool,
}

/// Spells out `a b|c` as `a b` and `a c`.
fn spellings(key: &str) -> Vec<String> {
    key.split(' ').fold(vec![String::new()], |names, word| {
        let longer = names.iter().flat_map(|name| word.split('|').map(move |choice| format!("{name} {choice}")));
        longer.map(|name| name.trim_start().to_owned()).collect()
    })
}

impl Table {
    fn load(files: &[(&str, &str)]) -> Result<Self, String> {
        let mut table = Self::default();
        for (file, text) in files {
            let written: BTreeMap<String, Written> =
                toml::from_str(text).map_err(|error| format!("{file}: {error}"))?;
            for (key, fields) in &written {
                let entry =
                    Arc::new(Entry::compile(fields, &written).map_err(|error| format!("{file}: [{key}]: {error}"))?);
                for name in spellings(key) {
                    let named = Named { entry: entry.clone(), has_subcommands: false };
                    if table.entries.insert(name.as_str().into(), named).is_some() {
                        return Err(format!("{file}: `{name}` has two entries"));
                    }
                }
            }
        }
        let (bare, names) = (Arc::new(Entry::default()), table.entries.keys().cloned().collect::<Vec<_>>());
        for parent in names.iter().flat_map(|name| name.match_indices(' ').map(|(end, _)| &name[..end])) {
            let implied = || Named { entry: bare.clone(), has_subcommands: false };
            table.entries.entry(parent.into()).or_insert_with(implied).has_subcommands = true;
        }
        Ok(table)
    }

    /// `python3.12` is found as `python3.*`, and a cmdlet in any letter case.
    pub fn program(&self, name: &str) -> Option<(&str, &Named)> {
        let family = || self.get(&format!("{}.*", name.split_once('.')?.0));
        let cmdlet = || self.get(&name.to_ascii_lowercase()).filter(|(_, named)| named.entry.is_cmdlet());
        self.get(name).or_else(family).or_else(cmdlet).filter(|_| !name.contains(' '))
    }

    fn get(&self, name: &str) -> Option<(&str, &Named)> {
        self.entries.get_key_value(name).map(|(name, named)| (&**name, named))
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
