//! The lists of `data/names.toml`: variables, protected paths, what the walls hide, and programs with a history.

mod name_list;
mod path_list;

use std::sync::LazyLock;

pub(crate) use name_list::{NameList, PhraseList};
pub(crate) use path_list::{LowercasePath, NameTree, PathList};
use serde::Deserialize;

pub(crate) static NAMES: LazyLock<Names> = LazyLock::new(|| {
    let mut names: Names = toml::from_str(include_str!("../../data/names.toml")).expect("tests load this file");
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
        self.env_templates = NameList::from(templates.join(" "));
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
