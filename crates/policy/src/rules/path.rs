//! Matches `path` rules against files.

use std::path::{Path, PathBuf};

use globset::{GlobBuilder, GlobSet};

use crate::effect::{Access, FileUse};
use crate::paths::{Paths, normalize};
use crate::system::fold_case;

/// A name with one of these is left to the glob.
const GLOB_CHARACTERS: [char; 5] = ['*', '?', '[', '{', '\\'];

/// The `access` of a path rule.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum PathAccess {
    Any,
    Read,
    Write,
}

#[derive(Debug, Clone)]
pub(crate) struct PathPattern {
    place: Place,
    /// A pattern for any depth, as it would stand at the top of the workspace. A link of that name is looked for there.
    in_workspace: Option<Place>,
    pub access: PathAccess,
}

/// A pattern, cut before its first name with a wildcard. It covers what it matches, and all that lies under that.
#[derive(Debug, Clone)]
struct Place {
    base: Base,
    fixed: String,
    rest: Option<Globs>,
}

/// What a pattern is relative to.
#[derive(Debug, Clone, PartialEq, Eq)]
enum Base {
    Root,
    Home,
    Workspace,
    /// The top of a project that holds the workspace.
    Project(PathBuf),
}

#[derive(Debug, Clone)]
struct Globs {
    text: String,
    exact: GlobSet,
    /// For paths whose letter case is folded, if that makes a difference to the pattern.
    folded: Option<GlobSet>,
}

impl PathPattern {
    pub(super) fn new(pattern: &str, access: PathAccess) -> Result<Self, globset::Error> {
        let pattern = if cfg!(windows) { pattern.replace('\\', "/") } else { pattern.into() };
        let (base, glob) = split_base(&pattern);
        let mut in_workspace = None;
        if base == Base::Root
            && let Some(names) = glob.strip_prefix("**/")
        {
            in_workspace = Some(Place::new(Base::Workspace, names)?).filter(|place| !place.fixed.is_empty());
        }
        Ok(Self { place: Place::new(base, &glob)?, in_workspace, access })
    }

    /// Makes a pattern that is relative to the workspace relative to `root`.
    pub(super) fn start_at(&mut self, root: &Path) {
        if self.place.base == Base::Workspace {
            self.place.base = Base::Project(root.into());
        }
    }

    /// Matches for a deny or ask rule: by any spelling, and wherever the links in the pattern lead.
    pub fn matches_generously(&self, file: &FileUse, paths: &Paths) -> bool {
        let covers_access = match file.access {
            Access::Write | Access::Delete | Access::Edit => self.access != PathAccess::Read,
            Access::Read | Access::Run | Access::Build | Access::Mention => self.access != PathAccess::Write,
        };
        if !covers_access {
            return false;
        }
        let is_named = |path: &Path| self.place.covers_any_spelling(&self.place.folder(paths), path, paths);
        is_named(&file.path)
            || (file.written_path != file.path && is_named(&file.written_path))
            || [&self.place].into_iter().chain(&self.in_workspace).any(|place| place.links_to(&file.path, paths))
    }

    /// The globs that make the walls cover what [`Self::matches_generously`] does.
    pub fn globs(&self, paths: &Paths) -> Vec<String> {
        let mut globs = self.written_globs(paths);
        for place in [&self.place].into_iter().chain(&self.in_workspace).filter(|place| !place.fixed.is_empty()) {
            globs.extend(paths.real_forms(&place.folder(paths)).iter().map(|real| place.glob_in(real)));
        }
        globs.dedup();
        globs
    }

    /// The globs for the pattern as it is written. They follow no link, which could have been made from inside.
    pub fn written_globs(&self, paths: &Paths) -> Vec<String> {
        let folder = self.place.folder(paths);
        let mut globs = Vec::new();
        if folder.as_os_str().is_empty() {
            let rest = self.place.rest.as_ref().map_or("", |rest| &rest.text);
            let names = rest.strip_prefix("**/").unwrap_or("*");
            // For the walls, any depth is any depth of the workspace.
            globs.push(format!("**/{names}"));
            globs.push(format!("{}/{names}", escape_path(paths.home())));
        } else {
            globs.push(self.place.glob_in(&normalize(&folder)));
        }
        globs
    }

    /// Matches for an allow rule. `allowed` are the patterns of all allow rules, since a link that they let an agent
    /// replace must not be followed.
    pub(super) fn matches_strictly<'p>(
        &self,
        file: &FileUse,
        paths: &Paths,
        allowed: impl Iterator<Item = &'p PathPattern> + Clone,
    ) -> bool {
        let covers_access = match file.access {
            Access::Read => self.access != PathAccess::Write,
            Access::Write | Access::Delete | Access::Edit => self.access != PathAccess::Read,
            Access::Run | Access::Build | Access::Mention => false,
        };
        if !covers_access {
            return false;
        }
        let is_writable = |link: &Path| {
            let mut places = allowed.clone().filter(|it| it.access != PathAccess::Read).map(|it| &it.place);
            places.any(|place| place.covers_any_spelling(&place.folder(paths), link, paths))
        };
        let folder = self.place.folder(paths);
        self.place.covers(&folder, &file.path)
            || self.place.covers(&paths.real_allowed_path(&folder, is_writable), &file.path)
    }
}

impl Place {
    fn new(base: Base, glob: &str) -> Result<Self, globset::Error> {
        let glob = glob.trim_end_matches('/');
        let glob = if glob == "**" { "" } else { glob.strip_suffix("/**").unwrap_or(glob) };
        let Some(wildcard) = glob.find(GLOB_CHARACTERS) else {
            return Ok(Self { base, fixed: glob.into(), rest: None });
        };
        let (fixed, rest) = glob.split_at(glob[..wildcard].rfind('/').map_or(0, |slash| slash + 1));
        // Folding can reverse a range such as `[Z-a]`, and the pattern then serves as it is written.
        let folded = Some(fold_case(rest)).filter(|folded| folded != rest).and_then(|folded| compile(&folded).ok());
        Ok(Self { base, fixed: fixed.into(), rest: Some(Globs { text: rest.into(), exact: compile(rest)?, folded }) })
    }

    /// The fixed names as a path. It is empty for a pattern that holds at any depth.
    fn folder(&self, paths: &Paths) -> PathBuf {
        match &self.base {
            Base::Root if self.fixed.is_empty() && self.rest.is_none() => "/".into(),
            Base::Root => PathBuf::from(&*paths.system.native_path(&self.fixed)),
            Base::Home => paths.home().join(&self.fixed),
            Base::Workspace => paths.workspace.join(&self.fixed),
            Base::Project(root) => root.join(&self.fixed),
        }
    }

    /// The pattern as one glob, if the fixed names stand for `folder`.
    fn glob_in(&self, folder: &Path) -> String {
        let folder = escape_path(folder);
        match &self.rest {
            Some(rest) => format!("{}/{}", folder.trim_end_matches('/'), rest.text),
            None => folder,
        }
    }

    /// Whether `path` is covered if the fixed names stand for `folder`.
    fn covers(&self, folder: &Path, path: &Path) -> bool {
        self.covers_with(self.rest.as_ref().map(|globs| &globs.exact), folder, path)
    }

    fn covers_with(&self, globs: Option<&GlobSet>, folder: &Path, path: &Path) -> bool {
        let Ok(inside) = path.strip_prefix(folder) else { return false };
        let Some(globs) = globs else { return true };
        // A `*` also matches nothing, but `a/*` does not name `a`.
        let is_fixed_folder = inside.as_os_str().is_empty() && !self.fixed.is_empty();
        !is_fixed_folder && globs.is_match(inside)
    }

    fn covers_any_spelling(&self, folder: &Path, path: &Path, paths: &Paths) -> bool {
        let system = paths.system;
        let covers_folded = || {
            let globs = self.rest.as_ref().map(|globs| globs.folded.as_ref().unwrap_or(&globs.exact));
            self.covers_with(globs, &system.comparable(folder), &system.comparable(path))
        };
        self.covers(folder, path) || (system.ignores_case() && covers_folded())
    }

    /// Whether links in the fixed names lead to a folder in which `path` is covered.
    fn links_to(&self, path: &Path, paths: &Paths) -> bool {
        if self.fixed.is_empty() {
            return false;
        }
        // The disk need not be asked about a path that would not be covered wherever the links lead.
        let may_be_covered = path.ancestors().any(|folder| self.covers_any_spelling(folder, path, paths));
        may_be_covered
            && paths.real_forms(&self.folder(paths)).iter().any(|real| self.covers_any_spelling(real, path, paths))
    }
}

/// The glob that matches only `path`.
pub(crate) fn escape_path(path: &Path) -> String {
    let path: PathBuf = path.components().collect();
    globset::escape(&path.to_string_lossy()).replace('\\', r"\\")
}

fn compile(glob: &str) -> Result<GlobSet, globset::Error> {
    let mut globs = GlobSet::builder();
    for glob in [glob, &format!("{glob}/**")] {
        globs.add(GlobBuilder::new(glob).literal_separator(true).build()?);
    }
    globs.build()
}

fn split_base(pattern: &str) -> (Base, String) {
    match pattern {
        "/" => (Base::Root, "/**".into()),
        "~" | "~/" => (Base::Home, "**".into()),
        "." | "./" => (Base::Workspace, "**".into()),
        _ => match pattern.trim_end_matches('/').split_once('/') {
            Some(("~", inside)) => (Base::Home, inside.into()),
            Some((".", inside)) => (Base::Workspace, inside.into()),
            Some((first, _)) if first == "**" || Path::new(pattern).has_root() => (Base::Root, pattern.into()),
            Some(_) => (Base::Workspace, pattern.into()),
            None => (Base::Root, format!("**/{pattern}")),
        },
    }
}
