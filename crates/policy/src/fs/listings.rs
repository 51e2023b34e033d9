//! Lists the links and folders in a real folder. Most verdicts ask about the same few, so a listing is kept until its
//! folder changes.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::path::Path;
use std::sync::{Arc, Mutex, PoisonError};

use super::{FileVersion, FolderEntry};

/// So many listings are kept. Beyond this they are all made anew.
const MAX_LISTINGS: usize = 256;
/// A longer listing is not kept.
const MAX_ENTRIES: usize = 1000;

struct Listing {
    version: FileVersion,
    entries: Arc<[FolderEntry]>,
}

static LISTINGS: Mutex<BTreeMap<OsString, Listing>> = Mutex::new(BTreeMap::new());

/// The lock is never held during a call to the file system, which may hang.
pub(super) fn links_and_folders(folder: &Path) -> Arc<[FolderEntry]> {
    let lock = || LISTINGS.lock().unwrap_or_else(PoisonError::into_inner);
    let Ok(metadata) = folder.metadata() else { return Arc::default() };
    let Some(version) = FileVersion::of(&metadata) else { return read(folder) };
    if let Some(listing) = lock().get(folder.as_os_str()).filter(|listing| listing.version == version) {
        return listing.entries.clone();
    }
    let entries = read(folder);
    if entries.len() <= MAX_ENTRIES {
        let mut listings = lock();
        if listings.len() >= MAX_LISTINGS {
            listings.clear();
        }
        listings.insert(folder.into(), Listing { version, entries: entries.clone() });
    }
    entries
}

fn read(folder: &Path) -> Arc<[FolderEntry]> {
    let mut entries = Vec::new();
    for entry in std::fs::read_dir(folder).into_iter().flatten().flatten() {
        let Ok(kind) = entry.file_type() else { continue };
        if kind.is_symlink() || kind.is_dir() {
            entries.push(FolderEntry { name: entry.file_name().to_string_lossy().into(), is_link: kind.is_symlink() });
        }
    }
    entries.into()
}
