//! The little that a verdict needs to know about the file system.

mod listings;
mod version;

use std::ffi::OsString;
use std::io::Read;
use std::path::{Path, PathBuf};
use std::sync::Arc;

pub use version::FileVersion;

use crate::System;

/// Anything that is in a folder.
#[derive(Debug, Clone)]
pub struct DirEntry {
    pub name: String,
    pub kind: EntryKind,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum EntryKind {
    Folder,
    Link,
    /// It is neither of the others.
    File,
}

/// Read-only questions about files, answered as the operating system would.
pub trait FileSystem {
    /// Where `path` points, if it is a symbolic link.
    fn read_link(&self, path: &Path) -> Option<PathBuf>;
    /// Up to `limit` names in a folder, in any order. The list is empty if the folder cannot be read.
    fn list(&self, folder: &Path, limit: usize) -> Vec<String>;
    fn is_file(&self, path: &Path) -> bool;
    fn is_dir(&self, path: &Path) -> bool;

    fn system(&self) -> System {
        System::HOST
    }

    /// As `list`, with what each name is.
    fn entries(&self, folder: &Path, limit: usize) -> Arc<[DirEntry]> {
        let entry = |name: String| {
            let path = folder.join(&name);
            let kind = match self.read_link(&path) {
                Some(_) => EntryKind::Link,
                None if self.is_dir(&path) => EntryKind::Folder,
                None => EntryKind::File,
            };
            DirEntry { name, kind }
        };
        self.list(folder, limit).into_iter().map(entry).collect()
    }

    /// The content of a regular file, if it can be read and has no more than `limit` bytes.
    fn read(&self, _path: &Path, _limit: usize) -> Option<Vec<u8>> {
        None
    }

    /// All the links and folders in a folder.
    fn links_and_folders(&self, folder: &Path) -> Arc<[DirEntry]> {
        self.entries(folder, usize::MAX).iter().filter(|entry| entry.kind != EntryKind::File).cloned().collect()
    }

    /// The folders at which a network or FUSE file system is mounted. A question about what is in one may hang.
    fn remote_mounts(&self) -> Arc<[PathBuf]> {
        Arc::default()
    }

    /// The full name of a file that Windows may have found by its short name.
    fn long_name(&self, _path: &Path) -> Option<OsString> {
        None
    }
}

/// The machine's own files.
#[derive(Debug, Clone, Copy, Default)]
pub struct RealFileSystem;

impl FileSystem for RealFileSystem {
    fn read_link(&self, path: &Path) -> Option<PathBuf> {
        std::fs::read_link(path).ok()
    }

    fn list(&self, folder: &Path, limit: usize) -> Vec<String> {
        let Ok(entries) = std::fs::read_dir(folder) else { return Vec::new() };
        entries.flatten().take(limit).map(|entry| entry.file_name().to_string_lossy().into_owned()).collect()
    }

    fn is_file(&self, path: &Path) -> bool {
        path.is_file()
    }

    fn is_dir(&self, path: &Path) -> bool {
        path.is_dir()
    }

    fn links_and_folders(&self, folder: &Path) -> Arc<[DirEntry]> {
        listings::links_and_folders(folder)
    }

    fn entries(&self, folder: &Path, limit: usize) -> Arc<[DirEntry]> {
        listings::entries(folder, limit)
    }

    fn read(&self, path: &Path, limit: usize) -> Option<Vec<u8>> {
        // Opening a FIFO would wait for a writer.
        path.metadata().ok().filter(|metadata| metadata.is_file() && metadata.len() <= limit as u64)?;
        let mut bytes = Vec::new();
        std::fs::File::open(path).ok()?.take(limit as u64).read_to_end(&mut bytes).ok()?;
        Some(bytes)
    }

    fn long_name(&self, path: &Path) -> Option<OsString> {
        // The canonical path of a link ends in its target's name.
        if path.is_symlink() {
            return None;
        }
        Some(path.canonicalize().ok()?.file_name()?.into())
    }
}

/// A file system with nothing in it, for checking a rule's examples.
pub(crate) struct NoFiles;

impl FileSystem for NoFiles {
    fn read_link(&self, _: &Path) -> Option<PathBuf> {
        None
    }

    fn list(&self, _: &Path, _: usize) -> Vec<String> {
        Vec::new()
    }

    fn is_file(&self, _: &Path) -> bool {
        false
    }

    fn is_dir(&self, _: &Path) -> bool {
        false
    }
}
