//! What ignore files and git's index say about a file. Whatever cannot be read hides nothing.

use std::path::{Path, PathBuf};
use std::rc::Rc;

use ignore::gitignore::{Gitignore, GitignoreBuilder};

use super::Met;
use super::filter::Choice;
use crate::FileSystem;
use crate::bounds::{MAX_IGNORE_FILE_BYTES, MAX_INDEX_BYTES};

const GITIGNORE: &str = ".gitignore";

/// The ignore files that hold in one folder.
pub(super) struct IgnoreFiles {
    /// Each with its name's rank among the search's ignore files. The one that decides first comes first.
    files: Vec<(usize, Rc<Gitignore>)>,
    is_in_repository: bool,
}

impl IgnoreFiles {
    /// Those of the folders above `top`.
    pub fn above(top: &Path, names: &[&str], fs: &dyn FileSystem) -> Option<Rc<Self>> {
        let folders: Vec<&Path> = top.ancestors().skip(1).collect();
        let mut found = None;
        for folder in folders.into_iter().rev() {
            let has_entry = |name: &str| fs.is_file(&folder.join(name)) || fs.is_dir(&folder.join(name));
            found = Self::enter(found, folder, names, has_entry, fs);
        }
        found
    }

    /// Adds those of `folder` to those of the folder above it.
    pub fn enter(
        outer: Option<Rc<Self>>,
        folder: &Path,
        names: &[&str],
        has_entry: impl Fn(&str) -> bool,
        fs: &dyn FileSystem,
    ) -> Option<Rc<Self>> {
        if names.is_empty() {
            return None;
        }
        let starts_repository = has_entry(".git");
        if !starts_repository && !names.iter().any(|name| has_entry(name)) {
            return outer;
        }
        // A `.gitignore` counts only in a repository, and not in one that is nested below it.
        let is_in_repository = starts_repository || outer.as_ref().is_some_and(|outer| outer.is_in_repository);
        let mut files = Vec::new();
        for (rank, name) in names.iter().enumerate() {
            if has_entry(name) && (is_in_repository || *name != GITIGNORE) {
                files.extend(read_ignore_file(folder, name, fs).map(|file| (rank, Rc::new(file))));
            }
        }
        let outer_files = outer.iter().flat_map(|outer| &outer.files);
        files.extend(outer_files.filter(|(rank, _)| !starts_repository || names[*rank] != GITIGNORE).cloned());
        files.sort_by_key(|(rank, _)| *rank);
        Some(Rc::new(Self { files, is_in_repository }))
    }

    pub fn choice(&self, met: &Met) -> Choice {
        let mut choices = self.files.iter().map(|(_, file)| Choice::from(file.matched(met.path, met.is_folder)));
        choices.find(|choice| *choice != Choice::Open).unwrap_or(Choice::Open)
    }
}

fn read_ignore_file(folder: &Path, name: &str, fs: &dyn FileSystem) -> Option<Gitignore> {
    let bytes = fs.read(&folder.join(name), MAX_IGNORE_FILE_BYTES)?;
    let mut builder = GitignoreBuilder::new(folder);
    for line in String::from_utf8_lossy(&bytes).lines() {
        // The search skips a bad line too.
        let _ = builder.add_line(None, line);
    }
    builder.build().ok()
}

/// Whether git may track the file. Its index has each tracked path as plain text, in versions 2 and 3 of the format.
pub(super) fn is_tracked(file: &Path, fs: &dyn FileSystem) -> bool {
    let Some((top, git_folder)) = file.ancestors().find_map(|folder| Some((folder, git_folder_of(folder, fs)?))) else {
        return false;
    };
    let index_path = git_folder.join("index");
    let Some(index) = fs.read(&index_path, MAX_INDEX_BYTES) else { return fs.is_file(&index_path) };
    if !matches!(index.get(4..8), Some([0, 0, 0, 2 | 3])) {
        return true;
    }
    let path = file.strip_prefix(top).unwrap_or(file).to_string_lossy().replace('\\', "/");
    // Before a path come its flags, whose last byte is that of its length or else zero.
    let is_entry = |text: &[u8]| {
        let start = text.strip_suffix(path.as_bytes());
        start.is_some_and(|start| start.last().is_none_or(|length| usize::from(*length) == path.len() % 256))
    };
    index.split(|byte| *byte == 0).any(is_entry)
}

fn git_folder_of(folder: &Path, fs: &dyn FileSystem) -> Option<PathBuf> {
    let git = folder.join(".git");
    if fs.is_dir(&git) {
        return Some(git);
    }
    // In a worktree or a submodule, it is a file that names the folder.
    let text = String::from_utf8(fs.read(&git, MAX_IGNORE_FILE_BYTES)?).ok()?;
    Some(folder.join(text.strip_prefix("gitdir:")?.trim()))
}
