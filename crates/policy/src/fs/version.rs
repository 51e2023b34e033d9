//! Tells from its metadata whether a file or a folder is still as it was when it was read.

use std::fs::Metadata;
use std::path::Path;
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

/// Whether a folder is sure to get a new version whenever its listing changes. That is not so in `/proc`, on a network
/// mount, or for an encrypted folder, whose names change when it is unlocked.
#[cfg(target_os = "linux")]
pub(super) fn shows_every_change(folder: &Path) -> bool {
    use rustix::fs::{AtFlags, CWD, StatxAttributes, StatxFlags, statfs, statx};

    const EXT4: u32 = 0xef53;
    const XFS: u32 = 0x5846_5342;
    const BTRFS: u32 = 0x9123_683e;
    const TMPFS: u32 = 0x0102_1994;
    let is_known_kind = statfs(folder).is_ok_and(|found| matches!(found.f_type as u32, EXT4 | XFS | BTRFS | TMPFS));
    let attributes = || statx(CWD, folder, AtFlags::empty(), StatxFlags::empty()).map(|found| found.stx_attributes);
    is_known_kind && attributes().is_ok_and(|attributes| !attributes.contains(StatxAttributes::ENCRYPTED))
}

#[cfg(not(target_os = "linux"))]
pub(super) fn shows_every_change(_: &Path) -> bool {
    false
}

#[cfg(all(test, unix))]
pub(super) mod tests {
    use std::fs::{self, File};

    use super::*;

    pub fn wait_for_version(path: &Path) -> FileVersion {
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
