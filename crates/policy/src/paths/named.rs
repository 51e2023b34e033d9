//! Follows the links in paths that the policy names: those of rules, of `[[workspace]]` entries and of protected files.
//!
//! Nearly every verdict needs these. So that a hung mount holds up only the calls that use it, a remote mount is left
//! alone unless the request, its workspace or the home folder leads into it.

use std::cell::{Cell, OnceCell, RefCell};
use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::rc::Rc;
use std::sync::Arc;

use super::links::Link;
use super::{LastLink, Paths, normalize};
use crate::effect::Access;
use crate::fs::{DirEntry, EntryKind};
use crate::names::{NAMES, NameTree, PathList};

/// What has been found so far, since every file of an action is compared with it.
#[derive(Default)]
pub(super) struct NamedPaths {
    remote_mounts: OnceCell<Arc<[PathBuf]>>,
    /// Whether the request has led into each remote mount that has been asked about.
    used_mounts: RefCell<HashMap<PathBuf, bool>>,
    real_forms: RefCell<HashMap<PathBuf, Rc<[PathBuf]>>>,
    secret_links: OnceCell<Vec<Link>>,
    settings_links: OnceCell<Vec<Link>>,
}

impl Paths<'_> {
    /// The next action may lead into more mounts than those before it did.
    pub fn forget_named_paths(&self) {
        self.named.take();
    }

    fn may_look_at(&self, path: &Path) -> bool {
        let named = self.named.borrow();
        let is_used = |mount: &PathBuf| {
            // The way to the home folder counts as a use, whether or not the request has needed it so far.
            self.home();
            let has_led_into = || self.link_cache.borrow().keys().any(|known| Path::new(known).starts_with(mount));
            let mut used_mounts = named.used_mounts.borrow_mut();
            *used_mounts.entry(mount.clone()).or_insert_with(|| self.workspace.starts_with(mount) || has_led_into())
        };
        let mounts = named.remote_mounts.get_or_init(|| self.fs.remote_mounts());
        mounts.iter().filter(|mount| path.starts_with(mount)).all(is_used)
    }

    /// Follows only the links that `is_trusted` picks.
    fn follow_named(&self, path: &Path, last_link: LastLink, is_trusted: impl Fn(&Path) -> bool) -> PathBuf {
        let target_of = |link: &Path| {
            if self.may_look_at(link) { self.read_link(link).filter(|_| is_trusted(link)) } else { None }
        };
        self.resolve_with(path, last_link, target_of).unwrap_or_else(|_| normalize(path))
    }

    pub fn real_named_path(&self, path: &Path) -> PathBuf {
        self.follow_named(path, LastLink::Follow, |_| true)
    }

    /// The other paths that a deny or ask rule's `path` stands for. If it ends in a link, that link is one of them.
    pub fn real_forms(&self, path: &Path) -> Rc<[PathBuf]> {
        let named = self.named.borrow();
        if let Some(forms) = named.real_forms.borrow().get(path) {
            return forms.clone();
        }
        let mut forms = vec![self.follow_named(path, LastLink::Keep, |_| true), self.real_named_path(path)];
        forms.dedup();
        forms.retain(|form| form != path);
        let forms: Rc<[PathBuf]> = forms.into();
        named.real_forms.borrow_mut().insert(path.into(), forms.clone());
        forms
    }

    /// Where an allow rule's `path` leads through the links that an agent cannot have made unasked. Those lie directly
    /// in the home folder or in a folder above it, which no project holds, and no rule lets them be written.
    pub fn real_allowed_path(&self, path: &Path, is_writable_by_rule: impl Fn(&Path) -> bool) -> PathBuf {
        self.follow_named(path, LastLink::Follow, |link| {
            let is_outside_projects = link.parent().is_some_and(|folder| self.home().starts_with(folder));
            is_outside_projects && !self.is_in_workspace_or_temp(link) && !is_writable_by_rule(link)
        })
    }

    /// Where `path` leads. `None` if that is through a link that `is_avoided` picks.
    pub fn real_path_avoiding(&self, path: &Path, is_avoided: impl Fn(&Path) -> bool) -> Option<PathBuf> {
        let met_avoided_link = Cell::new(false);
        let real = self.follow_named(path, LastLink::Follow, |link| {
            met_avoided_link.set(met_avoided_link.get() || is_avoided(link));
            true
        });
        (!met_avoided_link.get()).then_some(real)
    }

    /// The links whose own names are in `list`.
    pub fn links_listed_in(&self, list: &PathList) -> Vec<Link> {
        let mut links = self.links_named_in(list);
        links.retain(|link| {
            let path = self.lowercase(&self.system.comparable(&link.path));
            list.contains(&path) && !NAMES.paths.not_secret.contains(&path)
        });
        links
    }

    /// Where the links in shelld's own folders lead, as when `policy.toml` is kept among a user's dotfiles.
    pub fn own_link_targets(&self) -> Vec<PathBuf> {
        self.own_links().into_iter().map(|link| link.target).collect()
    }

    /// The names that a real path has through links with protected names, such as `~/.ssh/a` for `~/dotfiles/ssh/a`.
    pub(super) fn protected_names(&self, path: &Path, access: Access) -> Vec<PathBuf> {
        let named = self.named.borrow();
        let secret_links = named.secret_links.get_or_init(|| self.links_named_in(&NAMES.paths.secret));
        let settings_links: &[Link] = match access {
            Access::Write | Access::Delete | Access::Mention => {
                named.settings_links.get_or_init(|| self.settings_links())
            }
            _ => &[],
        };
        let path = self.system.comparable(path);
        let mut names = Vec::new();
        for link in secret_links.iter().chain(settings_links) {
            if let Ok(inside) = path.strip_prefix(&link.target) {
                names.push(normalize(&link.path.join(inside)));
            }
        }
        names
    }

    fn settings_links(&self) -> Vec<Link> {
        let mut links = self.links_named_in(&NAMES.paths.settings);
        links.extend(self.own_links());
        links
    }

    fn own_links(&self) -> Vec<Link> {
        let mut links = Vec::new();
        for folder in self.given_own_dirs {
            let folder = self.real_path(folder);
            self.find_links(&folder, &folder, &NameTree::everything(), &mut links);
        }
        links
    }

    /// A name that is protected at any depth is looked for at the top of the home folder and of the workspace.
    fn links_named_in(&self, list: &PathList) -> Vec<Link> {
        let mut links = Vec::new();
        self.find_links(self.home(), self.home(), &list.in_home, &mut links);
        self.find_links(self.workspace, self.workspace, &list.anywhere, &mut links);
        links
    }

    fn links_and_folders(&self, folder: &Path) -> Arc<[DirEntry]> {
        let mut listings = self.listings.borrow_mut();
        listings.entry(folder.into()).or_insert_with(|| self.fs.links_and_folders(folder)).clone()
    }

    /// `folder` is the name by which `real_folder` was reached. Each target is given in its comparable form.
    fn find_links(&self, folder: &Path, real_folder: &Path, tree: &NameTree, links: &mut Vec<Link>) {
        if !self.may_look_at(real_folder) {
            return;
        }
        for entry in self.links_and_folders(real_folder).iter() {
            let subtrees = tree.matching(&entry.name);
            let is_link = entry.kind == EntryKind::Link;
            let is_covered_link = is_link && tree.covers_inside;
            if subtrees.is_empty() && !is_covered_link {
                continue;
            }
            let path = folder.join(&entry.name);
            let mut real = real_folder.join(&entry.name);
            if is_link {
                real = self.real_named_path(&real);
                links.push(Link { path: path.clone(), target: self.system.comparable(&real).into() });
            }
            for subtree in subtrees {
                self.find_links(&path, &real, subtree, links);
            }
        }
    }
}
