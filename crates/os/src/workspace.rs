//! Finds which workspace a folder belongs to, and how that is related to other checkouts.

use std::fs::{self, File};
use std::io::{self, Read};
use std::path::{Path, PathBuf};

/// Each of git's files that are read here holds one path.
const MAX_LINK_FILE_BYTES: u64 = 8 << 10;

/// Makes the calls on the file system, any of which may hang on a network mount.
pub trait FileCalls {
    /// `call` touches `path` and nothing beyond it.
    fn make<T>(&self, path: &Path, call: impl FnOnce() -> Option<T>) -> Option<T>;
}

/// For a program that may as well hang with the mount.
pub struct DirectCalls;

impl FileCalls for DirectCalls {
    fn make<T>(&self, _: &Path, call: impl FnOnce() -> Option<T>) -> Option<T> {
        call()
    }
}

/// The top folder of a workspace, or of a repository that holds one.
#[derive(Debug, PartialEq, Eq)]
pub struct Checkout {
    pub root: PathBuf,
    /// If it is a linked worktree, the folder of its repository.
    pub main_worktree: Option<PathBuf>,
}

/// Canonicalises `folder` and widens it to the enclosing git root, unless that is `/` or the home folder.
pub fn workspace_root(folder: &Path, home: Option<&Path>) -> io::Result<PathBuf> {
    let folder = crate::canonicalize(folder)?;
    if !folder.is_dir() {
        return Err(io::ErrorKind::NotADirectory.into());
    }
    Ok(workspace_root_of_canonical(&folder, home, &DirectCalls))
}

/// [`workspace_root`] for a folder that is canonical already.
pub fn workspace_root_of_canonical(folder: &Path, home: Option<&Path>, calls: &impl FileCalls) -> PathBuf {
    match folder.ancestors().find(|ancestor| is_repository(ancestor, calls)) {
        Some(root) if root != folder && !is_too_wide(root, home) => root.to_owned(),
        _ => folder.to_owned(),
    }
}

/// The workspace `root`, and then each repository that holds it, as a project holds its submodules.
pub fn checkouts(root: &Path, home: Option<&Path>, calls: &impl FileCalls) -> Vec<Checkout> {
    let enclosing = root.ancestors().skip(1).filter(|it| is_repository(it, calls) && !is_too_wide(it, home));
    let checkout = |root: &Path| {
        let main_worktree = main_worktree(root, calls).filter(|main| !is_too_wide(main, home));
        Checkout { root: root.to_owned(), main_worktree }
    };
    std::iter::once(root).chain(enclosing).map(checkout).collect()
}

/// Whether `folder` is the top of a checkout. Some tools leave an empty `.git` behind, which git itself ignores.
pub fn is_repository(folder: &Path, calls: &impl FileCalls) -> bool {
    let dot_git = folder.join(".git");
    let head = dot_git.join("HEAD");
    match calls.make(&head, || Some(head.symlink_metadata().map_err(|error| error.kind()))) {
        Some(Ok(_)) => true,
        // Windows does not tell a file on the way from a missing folder.
        Some(Err(kind)) if kind == io::ErrorKind::NotADirectory || cfg!(windows) => {
            path_in_file(&dot_git, "gitdir:", calls).is_some()
        }
        Some(Err(io::ErrorKind::PermissionDenied)) => calls.make(&dot_git, || fs::metadata(&dot_git).ok()).is_some(),
        _ => false,
    }
}

/// Anybody can write a `.git` file that names a repository. So it counts only if the repository names `root` in return.
fn main_worktree(root: &Path, calls: &impl FileCalls) -> Option<PathBuf> {
    let real = |path: &Path| calls.make(path, || crate::canonicalize(path).ok());
    let git_folder = real(&path_in_file(&root.join(".git"), "gitdir:", calls)?)?;
    let common_folder = git_folder.parent().filter(|folder| folder.ends_with("worktrees"))?.parent()?;
    // The `.git` itself is not followed, since a link to that of a real worktree would then pass.
    let named_root = real(path_in_file(&git_folder.join("gitdir"), "", calls)?.parent()?)?;
    let named_common_folder = real(&path_in_file(&git_folder.join("commondir"), "", calls)?)?;
    if named_root != root || named_common_folder != common_folder {
        return None;
    }
    let parent = common_folder.parent()?;
    let is_named_by_parent = || {
        let named = path_in_file(&parent.join(".git"), "gitdir:", calls);
        named.and_then(|path| real(&path)).is_some_and(|path| path == common_folder)
    };
    if common_folder.ends_with(".git") || is_named_by_parent() {
        return Some(parent.to_owned());
    }
    // A bare repository has no main worktree, and stands for itself.
    let head = common_folder.join("HEAD");
    calls.make(&head, || head.is_file().then(|| common_folder.to_owned()))
}

/// The path that follows `prefix` in one of git's files. A relative one starts at the file's folder.
fn path_in_file(file: &Path, prefix: &str, calls: &impl FileCalls) -> Option<PathBuf> {
    let text = calls.make(file, || {
        // Opening a FIFO would block.
        fs::metadata(file).ok().filter(fs::Metadata::is_file)?;
        io::read_to_string(File::open(file).ok()?.take(MAX_LINK_FILE_BYTES)).ok()
    })?;
    let path = text.strip_prefix(prefix)?.trim_start().trim_end_matches(['\r', '\n']);
    if path.is_empty() { None } else { Some(file.parent()?.join(path)) }
}

/// Whether `root` is the root of the file system or the home folder.
fn is_too_wide(root: &Path, home: Option<&Path>) -> bool {
    if root.parent().is_none() {
        return true;
    }
    let Some(home) = home else { return false };
    crate::canonicalize(home).is_ok_and(|home| home == root)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn widens_to_a_repository_but_not_to_home_or_an_empty_git() {
        let scratch = tempfile::tempdir().unwrap();
        let root = workspace_root(scratch.path(), None).unwrap();
        let inner = root.join("a/b");
        fs::create_dir_all(&inner).unwrap();
        fs::create_dir(root.join(".git")).unwrap();
        fs::write(root.join("a/.git"), "").unwrap();
        assert_eq!(workspace_root(&inner, None).unwrap(), inner);
        fs::write(root.join(".git/HEAD"), "ref: refs/heads/main\n").unwrap();
        assert_eq!(workspace_root(&inner, None).unwrap(), root);
        assert_eq!(workspace_root(&inner, Some(&root)).unwrap(), inner);
        fs::write(root.join("a/.git"), "gitdir: ../.git/modules/a\n").unwrap();
        assert_eq!(workspace_root(&inner, None).unwrap(), root.join("a"));
    }
}
