//! Tells the host in which folder a command has left its shell.
//!
//! The host's own file may lie where the walls let nothing write, so the shell writes one in `/tmp` first.

use std::fs;
use std::io::Read;
use std::path::{Path, PathBuf};

use tempfile::NamedTempFile;

use crate::failure::{Failure, Result};

const MAX_PATH_BYTES: u64 = 8 << 10;

pub struct FolderReport {
    written_by_shell: NamedTempFile,
    hosts_file: PathBuf,
}

impl FolderReport {
    pub fn new(hosts_file: &Path) -> Result<Self> {
        let mut builder = tempfile::Builder::new();
        builder.prefix("shelld-folder-");
        let file = builder.tempfile_in("/tmp").or_else(|_| builder.tempfile());
        let written_by_shell =
            file.map_err(|error| Failure::other(format!("cannot make a temporary file: {error}")))?;
        Ok(Self { written_by_shell, hosts_file: hosts_file.into() })
    }

    /// What follows the command in its wrapper.
    pub fn code(&self) -> String {
        let path = self.written_by_shell.path().to_string_lossy();
        format!(" && pwd -P >| {}", shlex::try_quote(&path).unwrap_or_default())
    }

    /// It reads the file that it has made, whatever the command has put under that name since.
    pub fn pass_on(self) -> Result<()> {
        let mut folder = Vec::new();
        let copied = self
            .written_by_shell
            .as_file()
            .take(MAX_PATH_BYTES)
            .read_to_end(&mut folder)
            .and_then(|length| if length > 0 { fs::write(&self.hosts_file, folder) } else { Ok(()) });
        copied.map_err(|error| Failure::other(format!("cannot write {}: {error}", self.hosts_file.display())))
    }
}
