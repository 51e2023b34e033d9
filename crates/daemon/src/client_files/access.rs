//! One job's access to the file system.

use std::ffi::OsString;
use std::path::{Component, Path, PathBuf};
use std::sync::{Arc, Mutex, OnceLock};
use std::time::{Duration, Instant};
use std::{fs, io};

use shelld_os::FileCalls;
use shelld_policy::{DirEntry, FileSystem, RealFileSystem};
use shelld_protocol::{ErrorKind, RpcError};
use tokio::sync::Semaphore;

use super::mount_slots::MountSlot;
use crate::util::sync::lock;

/// Finding a path's mount takes several calls of its own, so this many calls at a time go ahead without it.
static UNTRACKED_CALLS: Semaphore = Semaphore::const_new(4);
/// Systems give up on a path after about this many links.
const MAX_LINKS: usize = 64;

#[derive(Default)]
pub struct ClientFiles {
    progress: Mutex<Progress>,
    /// The first path that this job has made canonical. No part of it is a link, which a verdict would ask again.
    canonical_path: OnceLock<PathBuf>,
}

#[derive(Default)]
struct Progress {
    /// The path of the call that is under way, and when the call began.
    current_call: Option<(PathBuf, Instant)>,
    /// Once this is set, no more calls are made, and what the job has found is worthless.
    failure: Option<RpcError>,
}

impl ClientFiles {
    /// Makes a `call` that touches `path` and nothing beyond it. Blocks.
    pub fn access<T>(&self, path: &Path, call: impl FnOnce() -> T) -> Result<T, RpcError> {
        self.require_no_failure()?;
        lock(&self.progress).current_call = Some((path.to_owned(), Instant::now()));
        let outcome = match UNTRACKED_CALLS.try_acquire() {
            Ok(_permit) => Ok(call()),
            Err(_) => call_in_slot(path, call),
        };
        let mut progress = lock(&self.progress);
        progress.current_call = None;
        if let Err(error) = &outcome {
            progress.failure = Some(error.clone());
        }
        outcome
    }

    pub fn canonicalize(&self, path: &Path) -> Result<io::Result<PathBuf>, RpcError> {
        let outcome = self.access(path, || shelld_os::canonicalize(path))?;
        if let Ok(canonical) = &outcome {
            self.canonical_path.get_or_init(|| canonical.clone());
        }
        Ok(outcome)
    }

    /// A call that was refused looks like a missing file, so this must be checked before anything is concluded.
    pub fn require_no_failure(&self) -> Result<(), RpcError> {
        match &lock(&self.progress).failure {
            Some(error) => Err(error.clone()),
            None => Ok(()),
        }
    }

    /// The path of the call that is under way, and how long it has taken.
    pub(super) fn current_call(&self) -> Option<(PathBuf, Duration)> {
        let (path, began) = lock(&self.progress).current_call.clone()?;
        Some((path, began.elapsed()))
    }

    /// Refuses every later call, because nobody waits for the job any more.
    pub(super) fn abandon(&self) {
        lock(&self.progress).failure = Some(ErrorKind::Cancelled.because("the call was given up"));
    }
}

impl FileCalls for ClientFiles {
    fn make<T>(&self, path: &Path, call: impl FnOnce() -> Option<T>) -> Option<T> {
        self.access(path, call).ok().flatten()
    }
}

impl FileSystem for ClientFiles {
    fn read_link(&self, path: &Path) -> Option<PathBuf> {
        if self.canonical_path.get().is_some_and(|canonical| canonical.starts_with(path)) {
            return None;
        }
        self.access(path, || RealFileSystem.read_link(path)).unwrap_or_default()
    }

    fn list(&self, folder: &Path, limit: usize) -> Vec<String> {
        self.access(folder, || RealFileSystem.list(folder, limit)).unwrap_or_default()
    }

    fn is_file(&self, path: &Path) -> bool {
        self.access(path, || RealFileSystem.is_file(path)).unwrap_or_default()
    }

    fn is_dir(&self, path: &Path) -> bool {
        self.access(path, || RealFileSystem.is_dir(path)).unwrap_or_default()
    }

    fn links_and_folders(&self, folder: &Path) -> Arc<[DirEntry]> {
        self.access(folder, || RealFileSystem.links_and_folders(folder)).unwrap_or_default()
    }

    fn entries(&self, folder: &Path, limit: usize) -> Arc<[DirEntry]> {
        self.access(folder, || RealFileSystem.entries(folder, limit)).unwrap_or_default()
    }

    fn read(&self, path: &Path, limit: usize) -> Option<Vec<u8>> {
        self.access(path, || RealFileSystem.read(path, limit)).unwrap_or_default()
    }

    fn remote_mounts(&self) -> Arc<[PathBuf]> {
        shelld_os::mounts().iter().filter(|mount| mount.is_remote).map(|mount| mount.folder.clone()).collect()
    }

    fn long_name(&self, path: &Path) -> Option<OsString> {
        self.access(path, || RealFileSystem.long_name(path)).unwrap_or_default()
    }
}

fn call_in_slot<T>(path: &Path, call: impl FnOnce() -> T) -> Result<T, RpcError> {
    // Otherwise a link would get a healthy mount blamed for the one that it leads to.
    let real_path = follow_links(path)?;
    let _slot = MountSlot::take(&real_path)?;
    Ok(call())
}

fn follow_links(path: &Path) -> Result<PathBuf, RpcError> {
    let mut real = PathBuf::new();
    let mut rest = path.to_owned();
    let mut links = 0;
    loop {
        let mut components = rest.components();
        let Some(next) = components.next() else { return Ok(real) };
        let mut after = components.as_path().to_owned();
        match next {
            Component::ParentDir => drop(real.pop()),
            Component::Normal(name) => {
                let entry = real.join(name);
                let _slot = MountSlot::take(&entry)?;
                match fs::read_link(&entry) {
                    Ok(target) if links < MAX_LINKS => {
                        links += 1;
                        after = target.join(after);
                    }
                    _ => real = entry,
                }
            }
            root => real.push(root),
        }
        rest = after;
    }
}

#[cfg(all(test, unix))]
mod tests {
    use std::os::unix::fs::symlink;

    use super::*;

    #[test]
    fn links_are_followed_as_the_system_does() {
        let scratch = tempfile::tempdir().unwrap();
        let root = scratch.path().canonicalize().unwrap();
        fs::create_dir_all(root.join("a/b")).unwrap();
        symlink("a/b", root.join("relative")).unwrap();
        symlink(root.join("relative"), root.join("absolute")).unwrap();
        symlink("loop", root.join("loop")).unwrap();
        for (given, real) in [("absolute/new", "a/b/new"), ("relative/../c", "a/c"), ("loop/x", "loop/x")] {
            assert_eq!(follow_links(&root.join(given)).unwrap(), root.join(real));
        }
    }
}
