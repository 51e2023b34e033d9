//! Where a path leads, and what kind of place that is.

use std::cell::{OnceCell, RefCell};
use std::collections::HashMap;
use std::ffi::OsString;
use std::path::{Component, Path, PathBuf};

use crate::effect::{Access, FileUse};
use crate::names::{NAMES, Spelling};
use crate::profile::Reach;
use crate::{Context, FileSystem};

/// Links followed in one path, as in Linux.
const MAX_LINKS: usize = 40;
/// Longer paths cannot be opened.
pub(crate) const MAX_PATH_BYTES: usize = 4096;
/// Paths with more names than this are not followed.
const MAX_NAMES: usize = 128;

/// Why a use of a path needs more than the profile's word. The text follows the path in a sentence.
pub(crate) enum Guard {
    Protected(&'static str),
    Forbidden(&'static str),
}

pub(crate) struct Places<'a> {
    pub fs: &'a dyn FileSystem,
    pub workspace: &'a Path,
    pub home: PathBuf,
    /// As given, and resolved once a path has to be placed.
    temp_dirs: (&'a [PathBuf], OnceCell<Vec<PathBuf>>),
    own_dirs: (&'a [PathBuf], OnceCell<Vec<PathBuf>>),
    /// What `read_link` said, so that it is asked once for each folder.
    links: RefCell<HashMap<OsString, Option<PathBuf>>>,
}

/// Removes `.` and `..` without looking at the disk.
pub(crate) fn tidy(path: &Path) -> PathBuf {
    let mut tidy = PathBuf::new();
    for component in path.components() {
        match component {
            Component::CurDir => {}
            Component::ParentDir => drop(tidy.pop()),
            other => tidy.push(other),
        }
    }
    tidy
}

impl<'a> Places<'a> {
    pub fn new(context: &Context<'a>) -> Self {
        let (fs, workspace) = (context.fs, context.workspace);
        let mut places = Self {
            fs,
            workspace,
            home: PathBuf::new(),
            temp_dirs: (context.temp_dirs, OnceCell::new()),
            own_dirs: (context.own_dirs, OnceCell::new()),
            links: RefCell::default(),
        };
        places.home = places.real(context.home);
        places
    }

    pub fn temp_dirs(&self) -> &[PathBuf] {
        self.temp_dirs.1.get_or_init(|| self.temp_dirs.0.iter().map(|folder| self.real(folder)).collect())
    }

    fn own_dirs(&self) -> &[PathBuf] {
        self.own_dirs.1.get_or_init(|| self.own_dirs.0.iter().map(|folder| self.real(folder)).collect())
    }

    pub fn real(&self, path: &Path) -> PathBuf {
        self.resolve(path, true, &[]).unwrap_or_else(|| tidy(path))
    }

    /// Follows the links in an absolute path, taking `made` as links that will exist by then.
    /// None if where it leads depends on the process that opens it, or is too far to follow.
    pub fn resolve(&self, path: &Path, follows_last: bool, made: &[(PathBuf, PathBuf)]) -> Option<PathBuf> {
        let names = |path: &Path| path.components().rev().map(|name| name.as_os_str().to_owned()).collect::<Vec<_>>();
        let (mut real, mut rest, mut links) = (PathBuf::new(), names(path), 0);
        while let Some(name) = rest.pop() {
            if rest.len() > MAX_NAMES {
                return None;
            } else if name == ".." {
                real.pop();
                continue;
            } else if name == "." {
                continue;
            }
            real.push(&name);
            if real.starts_with("/proc") {
                let leaves = ["cwd", "root", "fd", "map_files"].iter().any(|link| name == *link);
                if leaves && (name != "fd" || !rest.is_empty()) {
                    return None;
                }
            } else if follows_last || !rest.is_empty() {
                let made = made.iter().rev().find(|(link, _)| *link == real).map(|(_, target)| target.clone());
                if let Some(target) = made.or_else(|| self.read_link(&real)) {
                    links += 1;
                    if links > MAX_LINKS {
                        return None;
                    }
                    real.pop();
                    rest.extend(names(&target));
                }
            }
        }
        Some(real)
    }

    fn read_link(&self, path: &Path) -> Option<PathBuf> {
        let mut links = self.links.borrow_mut();
        if let Some(known) = links.get(path.as_os_str()) {
            return known.clone();
        }
        links.entry(path.into()).or_insert(self.fs.read_link(path)).clone()
    }

    /// Whether `path` lies in the workspace or a temp folder.
    pub fn is_local(&self, path: &Path) -> bool {
        // The home folder is never part of a folder that happens to hold it.
        let is_in = |folder: &Path| {
            folder.parent().is_some()
                && path.starts_with(folder)
                && !(self.home.starts_with(folder) && path.starts_with(&self.home))
        };
        (is_in(self.workspace) || self.temp_dirs().iter().any(|folder| is_in(folder))) && !self.is_own(path)
    }

    fn is_own(&self, path: &Path) -> bool {
        self.own_dirs().iter().any(|folder| path.starts_with(folder))
    }

    pub fn reach(&self, file: &FileUse) -> Reach {
        let holds_a_root = || self.workspace.starts_with(&file.path) || self.temp_dirs().contains(&file.path);
        let is_history = || file.path.components().any(|name| name.as_os_str() == ".git") && !is_lock(&file.path);
        match file.access {
            Access::Read | Access::Mention => Reach::Read,
            Access::Delete if holds_a_root() => Reach::Beyond,
            Access::Write | Access::Delete if is_history() => Reach::Beyond,
            _ if self.is_local(&file.path) => Reach::Project,
            _ => Reach::Beyond,
        }
    }

    fn spell(&self, path: &Path) -> Spelling {
        let name = |component| match component {
            Component::Normal(name) => Some(name.to_string_lossy().to_lowercase()),
            _ => None,
        };
        let mut names: Vec<String> = path.components().filter_map(name).collect();
        // Agents keep checkouts in `.claude/worktrees` and the like, and those are not their settings.
        if let Some(at) =
            names.windows(3).position(|three| three[1] == "worktrees" && NAMES.paths.worktree_owners.has(&three[0]))
        {
            names[at].clear();
        }
        let own_home = path.strip_prefix(&self.home).ok().map(|inside| names.len() - inside.components().count());
        let home_length = own_home.or(match names.first().map(String::as_str) {
            Some("root") => Some(1),
            Some("home" | "users") if names.len() > 1 => Some(2),
            _ => None,
        });
        Spelling { names, home_length }
    }

    pub fn guard(&self, file: &FileUse) -> Option<Guard> {
        let real = self.guard_of(&file.path, file);
        if file.named == file.path || matches!(real, Some(Guard::Forbidden(_))) {
            return real;
        }
        self.guard_of(&file.named, file).or(real)
    }

    fn guard_of(&self, path: &Path, file: &FileUse) -> Option<Guard> {
        let (paths, spelling) = (&NAMES.paths, self.spell(path));
        let changes = matches!(file.access, Access::Write | Access::Delete);
        let wipes = file.access == Access::Delete && file.is_recursive;
        // `folder/*` is as good as the folder.
        let mut whole = path;
        while whole.file_name().is_some_and(|name| ["*", "**", ".*", "?*"].iter().any(|all| name == *all)) {
            whole = whole.parent()?;
        }
        let holds_own = || self.own_dirs().iter().any(|folder| folder.starts_with(path));
        let is_workspace_policy = match &spelling.names[..] {
            [.., folder, name] if folder == ".shelld" => name == "policy.toml",
            names => file.is_recursive && names.last().is_some_and(|name| name == ".shelld"),
        };
        Some(if wipes && whole.parent().is_none() {
            Guard::Forbidden("which wipes the whole system")
        } else if wipes && self.home.starts_with(whole) {
            Guard::Forbidden("which wipes the home folder")
        } else if changes && paths.disks.has(&spelling) {
            Guard::Forbidden("which wipes a disk")
        } else if (changes && (self.is_own(path) || is_workspace_policy)) || (wipes && holds_own()) {
            Guard::Forbidden("where shelld keeps its own policy or state")
        } else if paths.secret.has(&spelling) && !paths.not_secret.has(&spelling) && !self.is_environment(path) {
            Guard::Protected("which may hold secrets")
        } else if self.is_own(path)
            && !(file.access == Access::Read && path.extension().is_some_and(|end| end == "toml"))
        {
            Guard::Protected("which is shelld's own state")
        } else if paths.disks.has(&spelling) && !self.fs.is_dir(path) {
            Guard::Protected("which is a whole disk")
        } else if (changes || (file.access == Access::Mention && !self.fs.is_dir(path)))
            && (paths.settings.has(&spelling) || is_workspace_policy)
        {
            Guard::Protected("which decides what runs later")
        } else if changes
            && file.is_recursive
            && (holds_own() || paths.secret.lies_under(&spelling) || paths.settings.lies_under(&spelling))
        {
            Guard::Protected("which holds protected files")
        } else if wipes && whole.components().count() == 2 && !self.is_local(whole) {
            Guard::Protected("which is a top folder of the system")
        } else {
            return None;
        })
    }

    /// A Python environment is often called `.env` too.
    fn is_environment(&self, path: &Path) -> bool {
        path.ends_with(".env") && self.fs.is_file(&path.join("pyvenv.cfg"))
    }
}

fn is_lock(path: &Path) -> bool {
    path.extension().is_some_and(|end| end == "lock")
}
