//! Recognises the programs of version managers, and the Python of a virtual environment.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::Walker;
use crate::arg::Arg;
use crate::folders::FOLDERS;
use crate::paths::LastLink;
use crate::table::TABLE;

impl Walker<'_> {
    /// Whether a folder of programs is a version manager's or a Python environment's.
    pub(super) fn is_runtime_folder(&self, folder: &Path) -> bool {
        FOLDERS.is_of_version_manager(folder, self.context.home) || self.is_in_python_environment(folder)
    }

    fn is_in_python_environment(&self, folder: &Path) -> bool {
        folder.parent().is_some_and(|environment| self.paths.fs.is_file(&environment.join("pyvenv.cfg")))
    }

    /// The path of `program` if it is a Python environment's link to an installed Python. The link is not followed.
    pub(super) fn python_link(&self, program: &str) -> Option<PathBuf> {
        let (_, python) = TABLE.find("python", &[])?;
        let is_python = |path: &Path| {
            let found = self.find_in_table(&path.to_string_lossy(), &[]);
            found.is_some_and(|(_, node)| Arc::ptr_eq(&node.entry, &python.entry))
        };
        if !is_python(Path::new(program)) {
            return None;
        }
        let link = self.resolve(&self.absolute_path(&Arg::exact(program))?, LastLink::Keep, &self.links)?;
        let target = self.resolve(&link, LastLink::Follow, &self.links)?;
        let is_installed_python = target != link && is_python(&target) && !self.paths.is_in_workspace_or_temp(&target);
        (is_installed_python && self.is_in_python_environment(link.parent()?)).then_some(link)
    }
}
