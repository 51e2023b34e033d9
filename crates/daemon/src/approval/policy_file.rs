//! Reading one policy file.

use std::fs::{File, Metadata};
use std::io::{self, Read};
use std::path::Path;
use std::sync::Arc;

use shelld_policy::{FileVersion, Policy, PolicyError};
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

/// What a look at a policy file has found.
pub enum Reading {
    Unchanged,
    /// The `version` is there if it will show any later change.
    Read {
        bytes: Vec<u8>,
        version: Option<FileVersion>,
    },
}

/// Reads the file, unless it still has the `known` version.
pub fn read_if_changed(file: &Path, known: Option<FileVersion>) -> io::Result<Reading> {
    let Some(metadata) = find(file)? else { return Ok(Reading::Read { bytes: Vec::new(), version: None }) };
    let version = FileVersion::of(&metadata);
    if version.is_some() && version == known {
        return Ok(Reading::Unchanged);
    }
    let bytes = read_found(file, &metadata)?;
    Ok(Reading::Read { bytes, version: version.filter(|_| is_on_local_disk(file)) })
}

/// A network mount may show old metadata until the file is opened. Only Linux tells which mounts those are.
fn is_on_local_disk(file: &Path) -> bool {
    let is_remote = |real: &Path| shelld_os::mounts().iter().any(|it| it.is_remote && real.starts_with(&it.folder));
    cfg!(target_os = "linux") && shelld_os::canonicalize(file).is_ok_and(|real| !is_remote(&real))
}

/// A file that is not there is empty.
pub fn read(file: &Path) -> io::Result<Vec<u8>> {
    match find(file)? {
        Some(metadata) => read_found(file, &metadata),
        None => Ok(Vec::new()),
    }
}

fn find(file: &Path) -> io::Result<Option<Metadata>> {
    match file.symlink_metadata() {
        Err(error) if matches!(error.kind(), io::ErrorKind::NotFound | io::ErrorKind::NotADirectory) => Ok(None),
        // A link to nowhere is a policy that has gone missing, not an absent one.
        Ok(link) if link.is_symlink() => file.metadata().map(Some),
        found => found.map(Some),
    }
}

fn read_found(file: &Path, metadata: &Metadata) -> io::Result<Vec<u8>> {
    // Opening a FIFO would block.
    if !metadata.is_file() || metadata.len() > MAX_FILE_BYTES {
        return Err(io::Error::other("it is not a regular file of at most 1 MiB"));
    }
    let mut contents = Vec::with_capacity(metadata.len() as usize + 1);
    File::open(file)?.take(MAX_FILE_BYTES).read_to_end(&mut contents)?;
    Ok(contents)
}
