//! Tells from its metadata whether a file or a folder is still as it was when it was read.

use std::fs::Metadata;
use std::time::{Duration, SystemTime};

/// Some file systems keep only whole seconds, or every other one.
const COARSE_RESOLUTION: Duration = Duration::from_secs(2);
/// The others follow the kernel's clock, which ticks several times within this.
const FINE_RESOLUTION: Duration = Duration::from_millis(50);

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct FileVersion {
    changed_at: SystemTime,
    /// The device and the inode.
    #[cfg(unix)]
    identity: (u64, u64),
}

impl FileVersion {
    /// `None` if the last change is so recent that another might leave the time as it is.
    pub fn of(metadata: &Metadata) -> Option<Self> {
        let version = Self::as_it_is(metadata)?;
        let has_fraction = version.changed_at.duration_since(SystemTime::UNIX_EPOCH).ok()?.subsec_nanos() > 0;
        let resolution = if has_fraction { FINE_RESOLUTION } else { COARSE_RESOLUTION };
        (version.changed_at.elapsed().ok()? > resolution).then_some(version)
    }

    /// Programs such as `tar` and `touch` set the time of modification, but not that of the inode's last change.
    #[cfg(unix)]
    fn as_it_is(metadata: &Metadata) -> Option<Self> {
        use std::os::unix::fs::MetadataExt;

        let since_epoch = Duration::new(metadata.ctime().try_into().ok()?, metadata.ctime_nsec().try_into().ok()?);
        let changed_at = SystemTime::UNIX_EPOCH.checked_add(since_epoch)?;
        Some(Self { changed_at, identity: (metadata.dev(), metadata.ino()) })
    }

    #[cfg(not(unix))]
    fn as_it_is(metadata: &Metadata) -> Option<Self> {
        Some(Self { changed_at: metadata.modified().ok()? })
    }
}

#[cfg(all(test, unix))]
mod tests {
    use std::fs::{self, File};
    use std::path::Path;

    use super::*;

    fn wait_for_version(path: &Path) -> FileVersion {
        loop {
            if let Some(version) = FileVersion::of(&path.metadata().unwrap()) {
                return version;
            }
            std::thread::sleep(FINE_RESOLUTION / 5);
        }
    }

    #[test]
    fn a_change_shows_although_the_time_of_modification_is_put_back() {
        let folder = tempfile::tempdir().unwrap();
        let file = folder.path().join("file");
        fs::write(&file, "one").unwrap();
        let paths = [folder.path(), &file];
        let versions = paths.map(wait_for_version);
        let times = paths.map(|path| path.metadata().unwrap().modified().unwrap());
        assert_eq!(paths.map(wait_for_version), versions);

        fs::write(&file, "two").unwrap();
        fs::write(folder.path().join("other"), "").unwrap();
        for ((path, version), time) in paths.into_iter().zip(versions).zip(times) {
            File::open(path).unwrap().set_modified(time).unwrap();
            assert_ne!(wait_for_version(path), version);
        }
    }
}
