//! The folders that have a meaning of their own, with links resolved.

use std::path::{Path, PathBuf};

use shelld_protocol::Paths;

pub struct KnownFolders {
    pub home: PathBuf,
    pub temp_dirs: Vec<PathBuf>,
    /// shelld's config and state folders.
    pub own_dirs: Vec<PathBuf>,
}

impl KnownFolders {
    pub fn find(paths: &Paths) -> Self {
        let real = |path: &Path| shelld_os::canonicalize(path).unwrap_or_else(|_| path.to_owned());
        let mut temp_dirs = vec![real(&std::env::temp_dir())];
        if cfg!(unix) {
            temp_dirs.push(real(Path::new("/tmp")));
            temp_dirs.push(real(Path::new("/var/tmp")));
        }
        temp_dirs.dedup();
        let mut own_dirs = vec![real(&paths.config_dir), real(&paths.state_dir)];
        own_dirs.dedup();
        Self { home: real(&std::env::home_dir().unwrap_or_else(|| "/".into())), temp_dirs, own_dirs }
    }
}
