//! The workspace of a call.

use std::io;
use std::path::{Path, PathBuf};

use shelld_protocol::{RpcError, SessionId};

use crate::client_files::ClientFiles;

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Workspace {
    /// Canonical, and widened to the enclosing git root.
    pub root: PathBuf,
    /// The folder that the call named, canonical.
    pub folder: PathBuf,
    /// The sessions that started in another workspace, and whose folder a new or removed `.git` has made this one's.
    pub adopted: Vec<SessionId>,
}

impl Workspace {
    pub fn resolve(files: &ClientFiles, given: &Path) -> Result<Self, RpcError> {
        if !given.is_absolute() {
            return Err(RpcError::invalid_param("workspace", format!("{given:?} is not an absolute path")));
        }
        Ok(Self::around(files, existing_folder(files, "workspace", given)?))
    }

    /// The workspace of a canonical folder, which need not exist any more.
    pub fn around(files: &ClientFiles, folder: PathBuf) -> Self {
        let root = shelld_os::workspace_root_of_canonical(&folder, std::env::home_dir().as_deref(), files);
        Self { root, folder, adopted: Vec::new() }
    }

    /// The workspace of a session, whether or not its folder is still there.
    pub fn at(root: &Path) -> Self {
        Self { root: root.to_owned(), folder: root.to_owned(), adopted: Vec::new() }
    }

    /// Whether a session that started in `workspace` is this one's. A `git init` above it does not cut it off.
    pub fn owns(&self, workspace: &Path) -> bool {
        self.root == workspace || self.folder == workspace
    }

    /// Whether the session `id`, which started in `workspace`, is this one's.
    pub fn owns_session(&self, id: &SessionId, workspace: &Path) -> bool {
        self.owns(workspace) || self.adopted.contains(id)
    }

    /// The folder that a `cwd` param names.
    pub fn cwd(&self, files: &ClientFiles, given: Option<&Path>) -> Result<PathBuf, RpcError> {
        match given {
            Some(given) => existing_folder(files, "cwd", &self.folder.join(given)),
            None => Ok(self.folder.clone()),
        }
    }
}

/// The canonical path that a folder had, if it is not there any more.
pub fn removed_folder(files: &ClientFiles, path: &Path) -> Option<PathBuf> {
    let mut ancestors = path.ancestors().filter(|_| path.is_absolute());
    let real_path = |folder: &Path| files.canonicalize(folder).ok();
    if !real_path(ancestors.next()?)?.is_err_and(|error| error.kind() == io::ErrorKind::NotFound) {
        return None;
    }
    let (existing, real) = ancestors.find_map(|folder| Some((folder, real_path(folder)?.ok()?)))?;
    let folder = shelld_protocol::normalize(&real.join(path.strip_prefix(existing).ok()?));
    folder.to_str().is_some().then_some(folder)
}

fn existing_folder(files: &ClientFiles, param: &str, path: &Path) -> Result<PathBuf, RpcError> {
    let folder = files.canonicalize(path)?.map_err(|error| bad_folder(param, path, &error))?;
    if !files.access(&folder, || folder.is_dir())? {
        return Err(bad_folder(param, path, &io::ErrorKind::NotADirectory.into()));
    }
    if folder.to_str().is_none() {
        return Err(RpcError::invalid_param(param, format!("{folder:?} is not valid UTF-8")));
    }
    Ok(folder)
}

fn bad_folder(param: &str, path: &Path, error: &io::Error) -> RpcError {
    match error.kind() {
        io::ErrorKind::NotFound => RpcError::invalid_param(param, format!("the folder {path:?} does not exist")),
        _ => RpcError::invalid_param(param, format!("cannot use the folder {path:?}: {error}")),
    }
}
