//! Which workspace a folder belongs to.

use std::io;
use std::path::{Path, PathBuf};

/// Canonicalises `folder` and widens it to the enclosing git root, unless that is `/` or the home folder.
pub fn workspace_root(folder: &Path, home: Option<&Path>) -> io::Result<PathBuf> {
    let folder = crate::canonicalize(folder)?;
    if !folder.is_dir() {
        return Err(io::ErrorKind::NotADirectory.into());
    }
    Ok(widen(&folder, home))
}

/// [`workspace_root`] for a folder that is canonical already.
pub fn widen(folder: &Path, home: Option<&Path>) -> PathBuf {
    let is_home = |root: &Path| home.and_then(|home| crate::canonicalize(home).ok()).is_some_and(|home| home == root);
    let root = folder.ancestors().find(|ancestor| ancestor.join(".git").exists());
    let widened = root.filter(|root| *root != folder && root.parent().is_some() && !is_home(root));
    widened.unwrap_or(folder).to_owned()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn widens_to_a_repository_but_not_to_home() {
        let scratch = tempfile::tempdir().unwrap();
        let root = workspace_root(scratch.path(), None).unwrap();
        let inner = root.join("a/b");
        std::fs::create_dir_all(&inner).unwrap();
        assert_eq!(workspace_root(&inner, None).unwrap(), inner);
        std::fs::create_dir(root.join(".git")).unwrap();
        assert_eq!(workspace_root(&inner, None).unwrap(), root);
        assert_eq!(workspace_root(&inner, Some(&root)).unwrap(), inner);
    }
}
