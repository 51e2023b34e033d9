//! The uses of a path that are denied or that ask, whatever the profile.

use std::fmt;
use std::path::{Component, Path};

use super::Paths;
use crate::effect::{Access, FileUse};
use crate::names::{LowercasePath, NAMES, is_env_file};

#[derive(Debug, Clone, Copy)]
pub(crate) enum Restriction {
    WipesSystem,
    WipesHome,
    WipesDisk,
    ChangesOwnFiles,
    MayHoldSecrets,
    OwnState,
    WholeDisk,
    Settings,
    HoldsProtectedFiles,
    TopFolder,
}

impl Restriction {
    /// Whether it is a built-in denial. The others are protected paths, which ask.
    pub fn is_denial(self) -> bool {
        matches!(self, Self::WipesSystem | Self::WipesHome | Self::WipesDisk | Self::ChangesOwnFiles)
    }
}

/// The text follows the path in a sentence.
impl fmt::Display for Restriction {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::WipesSystem => "which wipes the whole system",
            Self::WipesHome => "which wipes the home folder",
            Self::WipesDisk => "which wipes a disk",
            Self::ChangesOwnFiles => "where shelld keeps its own policy or state",
            Self::MayHoldSecrets => "which may hold secrets",
            Self::OwnState => "which is shelld's own state",
            Self::WholeDisk => "which is a whole disk",
            Self::Settings => "which decides what runs later",
            Self::HoldsProtectedFiles => "which holds protected files",
            Self::TopFolder => "which is a top folder of the system",
        })
    }
}

impl Paths<'_> {
    /// Checks the real path, the path as it was written, and the protected links that lead to it. A denial comes first.
    pub fn restriction(&self, file: &FileUse) -> Option<Restriction> {
        let protected_names = self.protected_names(&file.path, file.access);
        let written_path = Some(&file.written_path).filter(|path| **path != file.path);
        let paths = written_path.into_iter().chain([&file.path]).chain(&protected_names);
        paths.filter_map(|path| self.restriction_on(path, file)).min_by_key(|found| !found.is_denial())
    }

    fn restriction_on(&self, given_path: &Path, file: &FileUse) -> Option<Restriction> {
        let lists = &NAMES.paths;
        let path = &*self.system.comparable(given_path);
        let lowercase = self.lowercase(path);
        let changes = matches!(file.access, Access::Write | Access::Delete);
        let wipes = file.access == Access::Delete && file.is_recursive;
        let whole_folder = without_match_all_wildcards(path)?;
        let holds_own_dir = || self.own_dirs().iter().any(|folder| folder.starts_with(path));
        let is_workspace_policy = match &lowercase.names[..] {
            [.., folder, name] if folder == ".shelld" => name == "policy.toml",
            [.., folder] => file.is_recursive && folder == ".shelld",
            [] => false,
        };

        if wipes && whole_folder.parent().is_none() {
            return Some(Restriction::WipesSystem);
        }
        if wipes && self.comparable_home().starts_with(whole_folder) {
            return Some(Restriction::WipesHome);
        }
        let is_disk = lists.disks.contains(&lowercase);
        if changes && is_disk {
            return Some(Restriction::WipesDisk);
        }
        let is_own = self.is_in_own_dir(path);
        if (changes && (is_own || is_workspace_policy)) || (wipes && holds_own_dir()) {
            return Some(Restriction::ChangesOwnFiles);
        }

        let is_secret = lists.secret.contains(&lowercase) && !lists.not_secret.contains(&lowercase);
        if is_secret && !self.only_resembles_env_file(given_path, file.access, &lowercase) {
            return Some(Restriction::MayHoldSecrets);
        }
        let reads_config = file.access == Access::Read && path.extension().is_some_and(|extension| extension == "toml");
        if is_own && !reads_config {
            return Some(Restriction::OwnState);
        }
        if is_disk && !self.fs.is_dir(given_path) {
            return Some(Restriction::WholeDisk);
        }
        let may_change = changes || (file.access == Access::Mention && !self.fs.is_dir(given_path));
        if may_change && (lists.settings.contains(&lowercase) || is_workspace_policy) {
            return Some(Restriction::Settings);
        }
        let holds_protected_files = || {
            holds_own_dir() || lists.secret.has_entry_under(&lowercase) || lists.settings.has_entry_under(&lowercase)
        };
        if changes && file.is_recursive && holds_protected_files() {
            return Some(Restriction::HoldsProtectedFiles);
        }
        let is_top_folder = whole_folder.parent().is_some_and(|parent| parent.parent().is_none());
        if wipes && is_top_folder && !self.is_in_workspace_or_temp(without_match_all_wildcards(given_path)?) {
            return Some(Restriction::TopFolder);
        }
        None
    }

    /// Whether the walls hide a path that no verdict protects otherwise.
    pub fn is_hidden_by_walls(&self, path: &Path) -> bool {
        let path = self.system.comparable(path);
        self.is_in_own_dir(&path) || NAMES.walls.secret.contains(&self.lowercase(&path))
    }

    /// Whether a folder is known to have hidden files somewhere under it.
    pub fn holds_hidden_files(&self, folder: &Path) -> bool {
        let folder = self.system.comparable(folder);
        let lowercase = self.lowercase(&folder);
        self.comparable_home().starts_with(&folder)
            || self.own_dirs().iter().any(|own| own.starts_with(&folder))
            || NAMES.paths.secret.has_entry_under(&lowercase)
            || NAMES.walls.secret.has_entry_under(&lowercase)
    }

    pub(super) fn lowercase(&self, path: &Path) -> LowercasePath {
        let mut names = Vec::new();
        for component in path.components() {
            if let Component::Normal(name) = component {
                names.push(name.to_string_lossy().to_lowercase());
            }
        }
        // Agents keep checkouts in `.claude/worktrees` and the like, and those are not their settings.
        let is_worktree = |three: &[String]| three[1] == "worktrees" && NAMES.paths.worktree_owners.contains(&three[0]);
        if let Some(index) = names.windows(3).position(is_worktree) {
            names[index].clear();
        }
        let home_length = match path.strip_prefix(self.comparable_home()) {
            Ok(inside_home) => Some(names.len() - inside_home.components().count()),
            // Other users' home folders hold secrets too.
            Err(_) => match names.first().map(String::as_str) {
                Some("root") => Some(1),
                Some("home" | "users") if names.len() > 1 => Some(2),
                _ => None,
            },
        };
        LowercasePath { names, home_length }
    }

    /// Whether only its name makes a path secret, and it is no env file after all.
    fn only_resembles_env_file(&self, path: &Path, access: Access, lowercase: &LowercasePath) -> bool {
        let Some((name, folder)) = lowercase.names.split_last() else { return false };
        let home_length = lowercase.home_length.filter(|length| *length <= folder.len());
        let folder = LowercasePath { names: folder.to_vec(), home_length };
        if !is_env_file(name) || NAMES.paths.secret.covers_inside(&folder) {
            return false;
        }
        if name.starts_with('.') {
            return self.is_python_environment(path);
        }
        // A word such as `process.env` is as often code or a package's folder, and `!.env` is a glob that excludes.
        let may_be_no_path = access == Access::Mention || name.starts_with('!');
        self.fs.is_dir(path) || (may_be_no_path && !self.fs.is_file(path))
    }

    /// A Python environment is often called `.env` too, or `.env-3.12`.
    pub fn is_python_environment(&self, folder: &Path) -> bool {
        self.fs.is_file(&folder.join("pyvenv.cfg")) || self.fs.is_dir(&folder.join("conda-meta"))
    }
}

/// Deleting `folder/*` does as much harm as deleting the folder.
fn without_match_all_wildcards(mut path: &Path) -> Option<&Path> {
    while path.file_name().is_some_and(|name| ["*", "**", ".*", "?*"].iter().any(|wildcard| name == *wildcard)) {
        path = path.parent()?;
    }
    Some(path)
}
