//! Lists the links and folders in a real folder. Most verdicts ask about the same few, so a listing is kept until its
//! folder changes.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};
use std::time::{Duration, SystemTime};

use super::FolderEntry;

/// So many listings are kept. Beyond this they are all made anew.
const MAX_LISTINGS: usize = 256;
/// A longer listing is not kept.
const MAX_ENTRIES: usize = 1000;
/// Some file systems keep only whole seconds, or every other one.
const COARSE_RESOLUTION: Duration = Duration::from_secs(2);
/// The others follow the kernel's clock, which ticks several times within this.
const FINE_RESOLUTION: Duration = Duration::from_millis(50);

struct Listing {
    modified: SystemTime,
    entries: Arc<[FolderEntry]>,
}

static LISTINGS: Mutex<BTreeMap<PathBuf, Listing>> = Mutex::new(BTreeMap::new());

/// The lock is never held during a call to the file system, which may hang.
pub(super) fn links_and_folders(folder: &Path) -> Arc<[FolderEntry]> {
    let lock = || LISTINGS.lock().unwrap_or_else(PoisonError::into_inner);
    let Ok(modified) = folder.metadata().and_then(|metadata| metadata.modified()) else { return Arc::default() };
    if let Some(listing) = lock().get(folder).filter(|listing| listing.modified == modified) {
        return listing.entries.clone();
    }
    let is_settled = modified.elapsed().is_ok_and(|age| age > resolution_of(modified));
    let entries = read(folder);
    if is_settled && entries.len() <= MAX_ENTRIES {
        let mut listings = lock();
        if listings.len() >= MAX_LISTINGS {
            listings.clear();
        }
        listings.insert(folder.into(), Listing { modified, entries: entries.clone() });
    }
    entries
}

/// A change may leave a folder's time as it is if the last one was as recent as this.
fn resolution_of(modified: SystemTime) -> Duration {
    let has_fraction = modified.duration_since(SystemTime::UNIX_EPOCH).is_ok_and(|time| time.subsec_nanos() > 0);
    if has_fraction { FINE_RESOLUTION } else { COARSE_RESOLUTION }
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
