//! Follows a path's links, and tells whether it leads into the workspace, a temp folder or shelld's own folders.

mod links;
mod named;
mod restriction;

use std::cell::{OnceCell, RefCell};
use std::collections::BTreeMap;
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::sync::Arc;

pub(crate) use links::{LastLink, Link, Unresolved, planned_target};
use named::NamedPaths;
pub(crate) use restriction::Restriction;

pub(crate) use shelld_protocol::normalize;

use crate::effect::{Access, FileUse};
use crate::profile::Reach;
use crate::rules::expand_tilde;
use crate::{Context, DirEntry, FileSystem, System};

pub(crate) struct Paths<'a> {
    pub fs: &'a dyn FileSystem,
    pub system: System,
    pub workspace: &'a Path,
    given_home: &'a Path,
    home: OnceCell<PathBuf>,
    comparable_home: OnceCell<PathBuf>,
    pub temp_dirs: &'a [PathBuf],
    given_own_dirs: &'a [PathBuf],
    /// Their links are followed on first use, since many commands name no path.
    own_dirs: OnceCell<Vec<PathBuf>>,
    /// The answers of `read_link`, so that it is asked once for each folder.
    link_cache: RefCell<BTreeMap<OsString, Option<PathBuf>>>,
    /// The answers of `links_and_folders`, for the same reason.
    listings: RefCell<BTreeMap<OsString, Arc<[DirEntry]>>>,
    named: RefCell<NamedPaths>,
}

impl<'a> Paths<'a> {
    pub fn new(context: &Context<'a>) -> Self {
        Self {
            fs: context.fs,
            system: context.fs.system(),
            workspace: context.workspace,
            given_home: context.home,
            home: OnceCell::new(),
            comparable_home: OnceCell::new(),
            temp_dirs: context.temp_dirs,
            given_own_dirs: context.own_dirs,
            own_dirs: OnceCell::new(),
            link_cache: RefCell::default(),
            listings: RefCell::default(),
            named: RefCell::default(),
        }
    }

    pub fn home(&self) -> &Path {
        self.home.get_or_init(|| self.real_path(self.given_home))
    }

    fn comparable_home(&self) -> &Path {
        self.comparable_home.get_or_init(|| self.system.comparable(self.home()).into())
    }

    /// A path from a built-in list, in which `~` is the real home folder.
    pub fn in_home(&self, path: &str) -> PathBuf {
        expand_tilde(path, self.home())
    }

    /// They are in their comparable form.
    fn own_dirs(&self) -> &[PathBuf] {
        let comparable = |folder: &PathBuf| self.system.comparable(&self.real_path(folder)).into();
        self.own_dirs.get_or_init(|| self.given_own_dirs.iter().map(comparable).collect())
    }

    pub fn is_in_workspace_or_temp(&self, path: &Path) -> bool {
        let comparable = self.system.comparable(path);
        let is_in = |folder: &Path| {
            // The home folder is never part of a folder that happens to hold it.
            let is_home = || is_under(self.home(), folder) && is_under(&comparable, self.comparable_home());
            is_under(path, folder) && folder.parent().is_some() && !is_home()
        };
        let is_inside = is_in(self.workspace) || self.temp_dirs.iter().any(|folder| is_in(folder));
        is_inside && !self.is_in_own_dir(&comparable)
    }

    fn is_in_own_dir(&self, comparable: &Path) -> bool {
        self.own_dirs().iter().any(|folder| is_under(comparable, folder))
    }

    pub fn reach(&self, file: &FileUse) -> Reach {
        let path = &file.path;
        let comparable = || self.system.comparable(path);
        let holds_workspace = || self.system.comparable(self.workspace).starts_with(comparable());
        match file.access {
            Access::Read | Access::Mention => Reach::Read,
            Access::Delete if holds_workspace() || self.temp_dirs.contains(path) => Reach::Beyond,
            Access::Write | Access::Delete if is_git_history(&comparable()) => Reach::Beyond,
            _ if self.is_in_workspace_or_temp(path) => Reach::Project,
            _ => Reach::Beyond,
        }
    }
}

/// As [`Path::starts_with`], but quicker for the many pairs of paths that a look at their bytes settles.
fn is_under(path: &Path, folder: &Path) -> bool {
    let (path_bytes, folder_bytes) = (path.as_os_str().as_encoded_bytes(), folder.as_os_str().as_encoded_bytes());
    match path_bytes.iter().zip(folder_bytes).find(|(a, b)| a != b) {
        // Windows ignores the case of a drive's letter.
        Some((a, b)) if a.is_ascii_alphabetic() && b.is_ascii_alphabetic() && !a.eq_ignore_ascii_case(b) => false,
        None if cfg!(unix) && matches!(path_bytes.get(folder_bytes.len()..), Some([] | [b'/', ..])) => true,
        _ => path.starts_with(folder),
    }
}

fn is_git_history(path: &Path) -> bool {
    let is_lock_file = path.extension().is_some_and(|extension| extension == "lock");
    !is_lock_file && path.components().any(|name| name.as_os_str() == ".git")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_quick_comparison_agrees_with_the_standard_one() {
        let paths =
            ["", "/", "/a", "/a/", "//a", "/./a", "/a/b", "/a//b", "/ab", "/A", "/b", "a", "./a", "c:/a", "C:/a"];
        for (path, folder) in paths.iter().flat_map(|path| paths.map(|folder| (Path::new(path), Path::new(folder)))) {
            assert_eq!(is_under(path, folder), path.starts_with(folder), "{path:?} in {folder:?}");
        }
    }
}
