//! Follows the links in a path, one name at a time.

use std::borrow::Cow;
use std::ffi::OsStr;
use std::path::{Path, PathBuf};

use super::{Paths, is_under, normalize};
use crate::System;
use crate::bounds::{Bound, MAX_LINKS_IN_PATH, MAX_PATH_COMPONENTS};

/// Few paths have more names than this.
const USUAL_NAMES: usize = 16;

/// What to do if the last component of a path is a symbolic link.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum LastLink {
    Follow,
    Keep,
}

/// A symbolic link, on the disk or to be made by an earlier part of the command.
pub(crate) struct Link {
    pub path: PathBuf,
    pub target: PathBuf,
}

/// Why it cannot be told where a path leads.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Unresolved {
    /// The kernel decides, as for `/proc/self/cwd`, or for a file's number under `/.vol` on macOS.
    Special,
    Bound(Bound),
}

impl Paths<'_> {
    pub fn real_path(&self, path: &Path) -> PathBuf {
        self.resolve(path, LastLink::Follow, &[]).unwrap_or_else(|_| normalize(path))
    }

    /// Follows the links in an absolute path, both those on the disk and those that are `planned`.
    pub fn resolve(&self, path: &Path, last_link: LastLink, planned: &[Link]) -> Result<PathBuf, Unresolved> {
        self.resolve_with(path, last_link, |path| planned_target(planned, path).or_else(|| self.read_link(path)))
    }

    /// `target_of` says where a path points, if it is a link that is to be followed.
    pub(super) fn resolve_with(
        &self,
        path: &Path,
        last_link: LastLink,
        target_of: impl Fn(&Path) -> Option<PathBuf>,
    ) -> Result<PathBuf, Unresolved> {
        let mut real = PathBuf::with_capacity(path.as_os_str().len());
        let mut pending: Vec<Cow<OsStr>> = Vec::with_capacity(USUAL_NAMES);
        pending.extend(path.iter().rev().map(Cow::Borrowed));
        let mut links_followed = 0;
        while let Some(name) = pending.pop().as_deref() {
            if pending.len() > MAX_PATH_COMPONENTS {
                return Err(Unresolved::Bound(Bound::PathLength));
            }
            if name == "." {
                continue;
            }
            if name == ".." {
                real.pop();
                continue;
            }
            real.push(name);
            if self.system.may_be_short_name(name.as_encoded_bytes())
                && let Some(long_name) = self.fs.long_name(&real)
            {
                real.set_file_name(long_name);
            }
            if self.system == System::MacOs && real == Path::new("/.vol") {
                return Err(Unresolved::Special);
            }
            let is_last = pending.is_empty();
            if is_under(&real, Path::new("/proc")) {
                let depends_on_process =
                    name == "cwd" || name == "root" || name == "map_files" || (name == "fd" && !is_last);
                if depends_on_process {
                    return Err(Unresolved::Special);
                }
                continue;
            }
            let is_root = name == "/";
            if is_root || is_last && last_link == LastLink::Keep {
                continue;
            }
            let Some(target) = target_of(&real) else { continue };
            links_followed += 1;
            if links_followed > MAX_LINKS_IN_PATH {
                return Err(Unresolved::Bound(Bound::LinksInPath));
            }
            real.pop();
            pending.extend(target.iter().rev().map(|name| Cow::Owned(name.into())));
        }
        Ok(real)
    }

    pub(super) fn read_link(&self, path: &Path) -> Option<PathBuf> {
        let mut cache = self.link_cache.borrow_mut();
        if let Some(target) = cache.get(path.as_os_str()) {
            return target.clone();
        }
        let target = self.fs.read_link(path);
        cache.insert(path.into(), target.clone());
        target
    }
}

/// Where the latest planned link at `path` points.
pub(crate) fn planned_target(planned: &[Link], path: &Path) -> Option<PathBuf> {
    let link = planned.iter().rfind(|link| link.path == path)?;
    Some(link.target.clone())
}
