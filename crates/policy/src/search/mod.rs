//! Looks at the files that a search would go through, for one that is protected.
//!
//! `programs` reads a call such as `grep -r` into a [`Search`], and `find` reads an expression of `find`. The look
//! lists folders and opens no file but ignore files and git's index. It leaves out the folders that tools generate.

mod archives;
mod filter;
mod find;
mod ignored;
mod programs;
mod protected;

use std::collections::{HashSet, VecDeque};
use std::path::{Path, PathBuf};
use std::rc::Rc;

pub(crate) use archives::archives_listed_files;
use filter::{Choice, Filter};
pub(crate) use find::search_of_find;
use ignored::{IgnoreFiles, is_tracked};
pub(crate) use programs::{SearchCall, prints_contents};
use protected::ProtectedFiles;

use crate::Context;
use crate::bounds::MAX_NAMES;
use crate::effect::Protected;
use crate::folders::FOLDERS;
use crate::fs::{DirEntry, EntryKind};
use crate::paths::Paths;

/// Listing a folder takes as long as looking at so many names does.
const NAMES_PER_FOLDER: usize = 4;

/// Which of the files under a folder a program goes through.
#[derive(Default)]
pub(crate) struct Search {
    max_depth: Option<usize>,
    skips_hidden: bool,
    follows_links: bool,
    only_tracked: bool,
    /// The names of the ignore files that it heeds, the strongest first.
    ignore_files: Vec<&'static str>,
    filter: Filter,
}

/// The folder at which a search starts.
#[derive(Clone)]
pub(crate) struct Root {
    pub path: PathBuf,
    /// As the command names it.
    pub written: String,
}

/// A file or folder that a search meets.
struct Met<'a> {
    /// By way of the root's real path.
    path: &'a Path,
    /// By way of the root as it was written.
    written: &'a str,
    name: &'a str,
    is_folder: bool,
}

struct PendingFolder {
    path: PathBuf,
    written: String,
    depth: usize,
    ignore_files: Option<Rc<IgnoreFiles>>,
    /// The search has picked this folder, and another program goes through all of it.
    is_taken_whole: bool,
    /// What is in it may be protected whatever its name.
    is_sensitive: bool,
}

/// The looks for one action, which share a bound.
pub(crate) struct Look<'a> {
    paths: &'a Paths<'a>,
    protected: ProtectedFiles<'a>,
    names_left: usize,
}

impl<'a> Look<'a> {
    pub fn new(context: &'a Context<'a>, paths: &'a Paths<'a>) -> Self {
        Self { paths, protected: ProtectedFiles::new(context, paths), names_left: MAX_NAMES }
    }

    /// Why the files that `search` picks may not be shown unasked. With `takes_folders`, all in the folders that it
    /// picks are shown too.
    pub fn objection(&mut self, search: &Search, root: &Root, takes_folders: bool) -> Option<Protected> {
        let paths = self.paths;
        let top = paths.real_path(&root.path);
        if search.max_depth == Some(0) || !paths.fs.is_dir(&top) {
            return None;
        }
        let too_wide = || Some(Protected::SearchesTooWidely(paths.real_path(&root.path)));
        // A mount that does not answer would hold up the verdict.
        let remote_mounts = paths.fs.remote_mounts();
        let mut entered_links = HashSet::new();
        let name = top.file_name().unwrap_or_default().to_string_lossy();
        let met_root = Met { path: &top, written: &root.written, name: &name, is_folder: true };
        let mut pending = VecDeque::from([PendingFolder {
            written: root.written.trim_end_matches('/').into(),
            depth: 0,
            ignore_files: IgnoreFiles::above(&top, &search.ignore_files, paths.fs),
            is_taken_whole: takes_folders && search.filter.picks_folder(&met_root),
            is_sensitive: self.protected.is_sensitive_root(&top),
            path: top.clone(),
        }]);
        while let Some(mut folder) = pending.pop_front() {
            let is_own_work = |path: &Path| path == paths.workspace;
            if FOLDERS.has_generated_name(&folder.path) && !is_own_work(&folder.path) {
                continue;
            }
            if folder.depth > 0 && remote_mounts.contains(&folder.path) {
                return too_wide();
            }
            let entries = paths.fs.entries(&folder.path, self.names_left);
            self.names_left = self.names_left.saturating_sub(entries.len() + NAMES_PER_FOLDER);
            if self.names_left == 0 {
                return too_wide();
            }
            // `python -m venv .` marks a project's own folder, so the mark does not count where a search starts.
            if folder.depth > 0 && FOLDERS.has_marker(&entries) && !is_own_work(&folder.path) {
                continue;
            }
            let has_entry = |name: &str| entries.iter().any(|entry| entry.name == name);
            folder.ignore_files =
                IgnoreFiles::enter(folder.ignore_files, &folder.path, &search.ignore_files, has_entry, paths.fs);
            for entry in entries.iter() {
                match self.look_at(search, &folder, entry, takes_folders) {
                    Some(Found::Protected(file)) => return Some(Protected::ShowsFile(file)),
                    // Links may lead round in a circle.
                    Some(Found::Folder(inner))
                        if entry.kind == EntryKind::Link && !entered_links.insert(inner.path.clone()) => {}
                    Some(Found::Folder(inner)) => pending.push_back(inner),
                    None => {}
                }
            }
        }
        None
    }

    fn look_at(&self, search: &Search, folder: &PendingFolder, entry: &DirEntry, takes_folders: bool) -> Option<Found> {
        let is_link = entry.kind == EntryKind::Link;
        // `find` lists a link without following it, but the program that is given the link does follow it.
        if is_link && !search.follows_links && !search.filter.lists_links() {
            return None;
        }
        let is_sensitive = folder.is_sensitive || self.protected.is_sensitive_name(&entry.name);
        if entry.kind == EntryKind::File && !is_sensitive && !self.protected.needs_every_path() {
            return None;
        }
        let path = folder.path.join(&entry.name);
        let real_path = if is_link { self.paths.real_path(&path) } else { path.clone() };
        let is_linked_folder = is_link && search.follows_links && self.paths.fs.is_dir(&real_path);
        let is_folder = entry.kind == EntryKind::Folder || is_linked_folder;
        let written = format!("{}/{}", folder.written, entry.name);
        let met = Met { path: &path, written: &written, name: &entry.name, is_folder };
        if !folder.is_taken_whole && !search.takes(&met, folder.ignore_files.as_deref()) {
            return None;
        }
        if !is_folder {
            let is_protected = self.protected.contains(&real_path, &path, is_sensitive || is_link);
            let is_shown = is_protected && (!search.only_tracked || is_tracked(&path, self.paths.fs));
            return is_shown.then_some(Found::Protected(path));
        }
        let depth = folder.depth + 1;
        let is_taken_whole = folder.is_taken_whole || (takes_folders && search.filter.picks_folder(&met));
        let is_too_deep = !is_taken_whole && search.max_depth.is_some_and(|max_depth| depth >= max_depth);
        (!is_too_deep).then(|| {
            Found::Folder(PendingFolder {
                is_sensitive: is_sensitive || (is_link && self.protected.is_sensitive_root(&real_path)),
                path: real_path,
                written,
                depth,
                ignore_files: folder.ignore_files.clone(),
                is_taken_whole,
            })
        })
    }
}

enum Found {
    Protected(PathBuf),
    Folder(PendingFolder),
}

impl Search {
    /// Whether it reads this file or enters this folder. The order of the tests is ripgrep's.
    fn takes(&self, met: &Met, ignore_files: Option<&IgnoreFiles>) -> bool {
        match self.filter.by_name(met) {
            Choice::Taken => return true,
            Choice::Skipped => return false,
            Choice::Open => {}
        }
        // Git goes on tracking a file that is ignored later.
        let heeds_ignore_files = met.is_folder || !self.only_tracked;
        let by_ignore_files =
            ignore_files.filter(|_| heeds_ignore_files).map_or(Choice::Open, |files| files.choice(met));
        let choices = [by_ignore_files, self.filter.by_type(met)];
        let is_hidden = self.skips_hidden && met.name.starts_with('.');
        !choices.contains(&Choice::Skipped) && (choices.contains(&Choice::Taken) || !is_hidden)
    }
}
