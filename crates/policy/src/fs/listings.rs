//! Lists real folders. Most verdicts ask about the same ones, so a listing is kept until its folder changes.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::path::Path;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use super::version::shows_every_change;
use super::{DirEntry, EntryKind, FileVersion};

/// A cache holds no more names than this. They take about 4 MiB.
const MAX_NAMES: usize = 50_000;
/// A full cache is emptied at most this often, or the search of a larger tree would never find anything in it.
const EMPTYING_INTERVAL: Duration = Duration::from_secs(60);
/// Keeping a folder takes as much memory as this many names do.
const NAMES_PER_FOLDER: usize = 4;

static ENTRIES: Cache = Cache::new();
static LINKS_AND_FOLDERS: Cache = Cache::new();

/// Up to `limit` of a folder's entries.
pub(super) fn entries(folder: &Path, limit: usize) -> Arc<[DirEntry]> {
    // A search may start anywhere, and a name that it missed could be a secret's.
    let entries = ENTRIES.get_or_read(folder, || read(folder, limit, |_| true), || shows_every_change(folder));
    if entries.len() > limit { entries[..limit].into() } else { entries }
}

pub(super) fn links_and_folders(folder: &Path) -> Arc<[DirEntry]> {
    LINKS_AND_FOLDERS.get_or_read(folder, || read(folder, usize::MAX, |kind| kind != EntryKind::File), || true)
}

struct Reading {
    entries: Vec<DirEntry>,
    /// Neither an error nor the limit has left anything out.
    is_complete: bool,
}

fn read(folder: &Path, limit: usize, is_wanted: impl Fn(EntryKind) -> bool) -> Reading {
    let Ok(found) = std::fs::read_dir(folder) else { return Reading { entries: Vec::new(), is_complete: false } };
    let mut entries = Vec::new();
    let mut has_failed = false;
    for entry in found {
        if entries.len() == limit {
            return Reading { entries, is_complete: false };
        }
        let Ok(entry) = entry else {
            has_failed = true;
            continue;
        };
        let file_type = entry.file_type();
        has_failed |= file_type.is_err();
        let kind = match file_type {
            Ok(file_type) if file_type.is_symlink() => EntryKind::Link,
            Ok(file_type) if file_type.is_dir() => EntryKind::Folder,
            _ => EntryKind::File,
        };
        if is_wanted(kind) {
            entries.push(DirEntry { name: entry.file_name().to_string_lossy().into(), kind });
        }
    }
    Reading { entries, is_complete: !has_failed }
}

/// The lock is never held during a call to the file system, which may hang.
struct Cache(Mutex<Listings>);

struct Listings {
    by_folder: BTreeMap<OsString, (FileVersion, Arc<[DirEntry]>)>,
    names: usize,
    /// When a listing first found no room.
    full_since: Option<Instant>,
}

impl Cache {
    const fn new() -> Self {
        Self(Mutex::new(Listings::EMPTY))
    }

    fn get_or_read(
        &self,
        folder: &Path,
        read: impl FnOnce() -> Reading,
        may_keep: impl FnOnce() -> bool,
    ) -> Arc<[DirEntry]> {
        let Ok(metadata) = folder.metadata() else { return Arc::default() };
        let Some(version) = FileVersion::of(&metadata) else { return read().entries.into() };
        if let Some((known_version, entries)) = self.lock().by_folder.get(folder.as_os_str())
            && *known_version == version
        {
            return entries.clone();
        }
        let Reading { entries, is_complete } = read();
        let entries: Arc<[DirEntry]> = entries.into();
        // A folder above it may have been replaced during the read.
        let is_unchanged = || folder.metadata().is_ok_and(|metadata| FileVersion::of(&metadata) == Some(version));
        let has_room = self.lock().make_room(folder, &entries, Instant::now());
        if is_complete && has_room && may_keep() && is_unchanged() {
            self.lock().insert(folder, version, entries.clone());
        }
        entries
    }

    fn lock(&self) -> MutexGuard<'_, Listings> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Listings {
    const EMPTY: Self = Self { by_folder: BTreeMap::new(), names: 0, full_since: None };

    /// Says whether there is room for a folder's new listing.
    fn make_room(&mut self, folder: &Path, entries: &[DirEntry], now: Instant) -> bool {
        if let Some((_, outdated)) = self.by_folder.remove(folder.as_os_str()) {
            self.names -= names_in(&outdated);
        }
        if !self.has_room(entries) && now - *self.full_since.get_or_insert(now) >= EMPTYING_INTERVAL {
            *self = Self::EMPTY;
        }
        self.has_room(entries)
    }

    fn has_room(&self, entries: &[DirEntry]) -> bool {
        self.names + names_in(entries) <= MAX_NAMES
    }

    /// Another verdict may have taken the room, or added the same folder.
    fn insert(&mut self, folder: &Path, version: FileVersion, entries: Arc<[DirEntry]>) {
        if self.has_room(&entries) && !self.by_folder.contains_key(folder.as_os_str()) {
            self.names += names_in(&entries);
            self.by_folder.insert(folder.into(), (version, entries));
        }
    }
}

fn names_in(entries: &[DirEntry]) -> usize {
    entries.len() + NAMES_PER_FOLDER
}

#[cfg(all(test, target_os = "linux"))]
mod tests {
    use std::fs;

    use super::super::version::tests::wait_for_version;
    use super::*;

    fn file(name: &str) -> DirEntry {
        DirEntry { name: name.into(), kind: EntryKind::File }
    }

    fn names(entries: &[DirEntry]) -> Vec<&str> {
        let mut names: Vec<&str> = entries.iter().map(|entry| entry.name.as_str()).collect();
        names.sort_unstable();
        names
    }

    #[test]
    fn a_whole_listing_is_kept_until_its_folder_changes() {
        let scratch = tempfile::tempdir_in("/dev/shm").unwrap();
        let folder = scratch.path();
        fs::write(folder.join("a"), "").unwrap();
        fs::write(folder.join("b"), "").unwrap();
        wait_for_version(folder);

        assert_eq!(entries(folder, 1).len(), 1);
        let whole = entries(folder, 10);
        assert_eq!(names(&whole), ["a", "b"]);
        assert!(Arc::ptr_eq(&whole, &entries(folder, 10)));
        assert_eq!(entries(folder, 1).len(), 1);

        fs::rename(folder.join("a"), folder.join(".env")).unwrap();
        assert_eq!(names(&entries(folder, 10)), [".env", "b"]);
        wait_for_version(folder);
        assert_eq!(names(&entries(folder, 10)), [".env", "b"]);
    }

    #[test]
    fn a_folder_that_changes_without_a_new_version_is_read_each_time() {
        let folder = Path::new("/proc/self/fd");
        wait_for_version(folder);
        assert!(!Arc::ptr_eq(&entries(folder, usize::MAX), &entries(folder, usize::MAX)));
    }

    #[test]
    fn a_reading_that_failed_is_not_kept() {
        let folder = tempfile::tempdir().unwrap();
        wait_for_version(folder.path());
        let cache = Cache::new();
        cache.get_or_read(folder.path(), || Reading { entries: Vec::new(), is_complete: false }, || true);
        let whole = || Reading { entries: vec![file("a")], is_complete: true };
        assert_eq!(names(&cache.get_or_read(folder.path(), whole, || true)), ["a"]);
    }

    #[test]
    fn a_full_cache_takes_no_more_until_it_has_been_full_for_a_while() {
        let folder = tempfile::tempdir().unwrap();
        let version = wait_for_version(folder.path());
        let mut listings = Listings::EMPTY;
        let third: Arc<[DirEntry]> = vec![file("a"); MAX_NAMES / 3].into();
        let start = Instant::now();
        for (folder, seconds, kept) in
            [("a", 0, "a"), ("a", 0, "a"), ("b", 0, "a b"), ("c", 100, "a b"), ("c", 159, "a b"), ("c", 160, "c")]
        {
            listings.make_room(Path::new(folder), &third, start + Duration::from_secs(seconds));
            listings.insert(Path::new(folder), version, third.clone());
            assert!(listings.by_folder.keys().eq(kept.split(' ')), "{folder} after {seconds} s");
        }
    }
}
