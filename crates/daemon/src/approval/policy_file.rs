//! Reading one policy file.

use std::fs::File;
use std::io::{self, Read};
use std::path::Path;
use std::sync::Arc;

use shelld_policy::{Policy, PolicyError};
use shelld_protocol::{Paths, WORKSPACE_POLICY};

const MAX_FILE_BYTES: u64 = 1 << 20;

/// A policy file as it was last read.
pub struct LoadedPolicy {
    /// Empty if there is no file, and the cause if it cannot be read.
    pub contents: Result<Vec<u8>, String>,
    /// The last version that loaded.
    pub last_good: Arc<Policy>,
    /// Why the present version does not load.
    pub error: Option<PolicyError>,
}

impl LoadedPolicy {
    /// Reads a file of which no earlier version is known.
    pub fn read_once(file: &Path, home: &Path) -> Result<Self, PolicyError> {
        let bytes = read(file).map_err(|error| PolicyError::unreadable(file, &error.to_string()))?;
        let is_users = !file.ends_with(WORKSPACE_POLICY) || Paths::from_env().is_ok_and(|paths| paths.policy() == file);
        let parse = if is_users { Policy::parse } else { Policy::parse_project };
        Ok(Self { last_good: Arc::new(parse(&bytes, file, home)?), contents: Ok(bytes), error: None })
    }

    pub fn is_absent(&self) -> bool {
        self.contents.as_ref().is_ok_and(Vec::is_empty)
    }
}

/// Gives the policy, if the daemon would take the file as it is.
pub fn verify_policy(file: &Path) -> Result<Arc<Policy>, PolicyError> {
    let home = std::env::home_dir().unwrap_or_else(|| "/".into());
    let home = shelld_os::canonicalize(&home).unwrap_or(home);
    Ok(LoadedPolicy::read_once(file, &home)?.last_good)
}

/// A file that is not there is empty.
pub fn read(file: &Path) -> io::Result<Vec<u8>> {
    let metadata = match file.symlink_metadata() {
        Err(error) if matches!(error.kind(), io::ErrorKind::NotFound | io::ErrorKind::NotADirectory) => {
            return Ok(Vec::new());
        }
        // A link to nowhere is a policy that has gone missing, not an absent one.
        Ok(link) if link.is_symlink() => file.metadata()?,
        found => found?,
    };
    // Opening a FIFO would block.
    if !metadata.is_file() || metadata.len() > MAX_FILE_BYTES {
        return Err(io::Error::other("it is not a regular file of at most 1 MiB"));
    }
    let mut contents = Vec::with_capacity(metadata.len() as usize + 1);
    File::open(file)?.take(MAX_FILE_BYTES).read_to_end(&mut contents)?;
    Ok(contents)
}
