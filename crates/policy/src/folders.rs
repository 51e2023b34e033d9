//! The folders of `data/folders.toml`: those of version managers, and those that tools generate.

use std::path::Path;
use std::sync::LazyLock;

use serde::Deserialize;

use crate::fs::DirEntry;
use crate::names::NameList;

pub(crate) static FOLDERS: LazyLock<Folders> =
    LazyLock::new(|| toml::from_str(include_str!("../data/folders.toml")).expect("tests load this file"));

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Folders {
    runtimes: NameList,
    generated: NameList,
    markers: NameList,
}

impl Folders {
    pub fn is_of_version_manager(&self, folder: &Path, home: &Path) -> bool {
        match folder.strip_prefix(home) {
            Ok(inside_home) => self.runtimes.contains(&format!("~/{}", inside_home.display())),
            Err(_) => self.runtimes.contains(&folder.to_string_lossy()),
        }
    }

    pub fn has_generated_name(&self, folder: &Path) -> bool {
        folder.file_name().is_some_and(|name| self.generated.contains(&name.to_string_lossy()))
    }

    /// Whether a folder with these entries is marked as generated.
    pub fn has_marker(&self, entries: &[DirEntry]) -> bool {
        entries.iter().any(|entry| self.markers.contains(&entry.name))
    }
}
