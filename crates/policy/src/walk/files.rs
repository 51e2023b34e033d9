//! Arguments to uses of files.

use std::path::{Path, PathBuf};

use super::Walker;
use crate::arg::{Arg, Shape};
use crate::effect::{Access, Effect, FileUse};
use crate::places::{MAX_PATH_BYTES, tidy};
use crate::wildcard::any_matches;

/// Writing these changes no file.
const SINKS: &str = "/dev/null /dev/zero /dev/tty /dev/stdout /dev/stderr /dev/fd/1 /dev/fd/2";
/// Paths for input that the command has been given already.
const STREAMS: &str = "/dev/stdin /dev/fd/* /proc/self/fd/*";
const PATH_COST: usize = 6;
/// Links that one command may make.
const MAX_LINKS: usize = 32;

pub(super) fn is_stream(arg: &Arg) -> bool {
    arg.text == "-" || any_matches(STREAMS, &tidy(Path::new(&arg.text)).to_string_lossy())
}

impl Walker<'_> {
    /// None if the path or the folder is unknown.
    pub(super) fn absolute(&self, arg: &Arg) -> Option<PathBuf> {
        let path = Some(Path::new(&arg.text)).filter(|_| arg.is_known())?;
        if path.is_absolute() { Some(path.into()) } else { Some(self.state.folders[0].as_ref()?.join(path)) }
    }

    pub(super) fn touch(&mut self, arg: &Arg, access: Access, is_recursive: bool) {
        let effects = self.file_effects(arg, access, is_recursive);
        self.step.effects.extend(effects);
    }

    pub(super) fn file_effects(&mut self, arg: &Arg, access: Access, is_recursive: bool) -> Vec<Effect> {
        let is_passive = matches!(access, Access::Read | Access::Mention);
        let is_no_file = match arg.shape {
            Shape::Pipe { .. } => true,
            Shape::Unknown { .. } => false,
            _ => arg.text.is_empty() || arg.text.len() > MAX_PATH_BYTES,
        };
        let folder_bytes = self.state.folders[0].as_ref().map_or(0, |folder| folder.as_os_str().len());
        if is_no_file || !self.spend(PATH_COST + arg.text.len() / 8 + folder_bytes / 32) {
            return Vec::new();
        }
        let Some(path) = self.absolute(arg) else { return self.unknown_file(arg, access, is_recursive) };
        let names = path.components().count();
        self.spend(names * (2 + names / 8));
        let named = tidy(&path);
        if named.starts_with("/dev") && access != Access::Delete && !arg.text.contains("..") {
            let text = named.to_string_lossy();
            if any_matches(SINKS, &text) || (is_passive && any_matches(STREAMS, &text)) {
                return Vec::new();
            }
        }
        // Deleting a link leaves its target, unless a slash follows it.
        let follows_last = access != Access::Delete || arg.text.ends_with(['/', '.']);
        let mut reals = vec![self.places.resolve(&path, follows_last, &[])];
        if !self.links.is_empty() {
            reals.push(self.places.resolve(&path, follows_last, &self.links));
            reals.dedup();
        }
        let mut effects = Vec::new();
        for real in reals {
            match real {
                Some(path) => effects.push(Effect::File(FileUse { access, path, named: named.clone(), is_recursive })),
                None => effects.extend(self.unknown_file(arg, access, is_recursive)),
            }
        }
        if let Some(other) = &arg.if_empty {
            effects.extend(self.file_effects(&Arg::exact(&**other), access, is_recursive).into_iter().map(|effect| {
                match effect {
                    Effect::File(file)
                        if is_recursive && access == Access::Delete && !self.places.is_local(&file.path) =>
                    {
                        Effect::opaque(format!("deletes {} if a value is empty", file.path.display()))
                    }
                    other => other,
                }
            }));
        }
        let wipes = access == Access::Delete && is_recursive;
        if wipes && matches!(arg.shape, Shape::Found { is_loose: true }) {
            effects.push(Effect::beyond("deletes names that may have been split at blanks"));
        }
        // `rm -r ~/*` is a wipe whatever it matches today.
        if let Some(pattern) = arg
            .pattern
            .as_deref()
            .filter(|pattern| wipes && *pattern != arg.text && pattern.trim_end_matches('/').ends_with('*'))
        {
            effects.extend(self.file_effects(&Arg::exact(pattern), access, true));
        }
        effects
    }

    fn unknown_file(&mut self, arg: &Arg, access: Access, is_recursive: bool) -> Vec<Effect> {
        let shown = arg.shown();
        let place = if arg.is_known() {
            format!("`{shown}` in a folder that is not known")
        } else {
            format!("the unknown path `{shown}`")
        };
        let mut effects = vec![match access {
            Access::Delete if is_recursive => Effect::Opaque(format!("deletes everything under {place}")),
            Access::Run if !arg.is_known() => Effect::Opaque(format!("runs {place}")),
            Access::Delete => Effect::beyond(format!("deletes {place}")),
            Access::Write | Access::Edit => Effect::beyond(format!("writes {place}")),
            Access::Run | Access::Build => Effect::beyond(format!("runs code from {place}")),
            Access::Read => Effect::beyond(format!("reads {place}")),
            Access::Mention => Effect::Other(crate::profile::Reach::Read, format!("is given {place}")),
        }];
        // What is known of it may be enough to tell that it is protected: `"$dir"/.env`, `~/.ssh/"$key"`.
        let is_short = arg.text.len() <= MAX_PATH_BYTES && !arg.text.contains("..");
        if let Some(folder) = self.state.folders[0].as_deref().or(Some(Path::new("/…"))).filter(|_| is_short) {
            let path = tidy(&folder.join(&arg.text));
            let file = FileUse { access, path: path.clone(), named: path, is_recursive: false };
            if self.places.guard(&file).is_some() || arg.text.contains('/') || arg.is_known() {
                effects.push(Effect::File(file));
            }
        }
        effects
    }

    /// Notes words that are handed to code, in case one is a protected path.
    pub(super) fn mention(&mut self, args: &[Arg]) {
        for arg in args.iter().filter(|arg| !arg.text.contains(['\n', '(']) && !arg.text.contains("://")) {
            let value = arg.start().find('=').map_or_else(|| arg.clone(), |at| arg.after(at + 1));
            if !value.text.starts_with('-') {
                self.touch(&value, Access::Mention, false);
            }
        }
    }

    /// The paths that `sources` get when they are copied, moved or linked to `destination`.
    pub(super) fn destinations(&self, sources: &[&Arg], destination: &Arg, is_folder: bool) -> Vec<Arg> {
        let is_folder = is_folder
            || sources.len() > 1
            || destination.text.ends_with('/')
            || self.absolute(destination).is_some_and(|path| self.places.fs.is_dir(&path));
        let inside = |source: &&Arg| {
            let name = source.text.trim_end_matches('/').rsplit('/').next().filter(|name| *name != "..");
            let text = format!("{}/{}", destination.text.trim_end_matches('/'), name.unwrap_or("."));
            Arg::new(text, if destination.is_known() { Shape::Exact } else { destination.shape })
        };
        if is_folder && destination.is_known() && !sources.is_empty() {
            sources.iter().map(inside).collect()
        } else {
            vec![destination.clone()]
        }
    }

    /// Notes a symbolic link, so that later parts of the command are followed through it.
    pub(super) fn link(&mut self, link: &Arg, target: &Arg) {
        let path = self.absolute(link).and_then(|path| self.places.resolve(&path, false, &self.links));
        match path.filter(|_| target.is_known() && self.links.len() < MAX_LINKS) {
            Some(path) => {
                self.touch(
                    &Arg::exact(path.with_file_name("").join(&target.text).to_string_lossy()),
                    Access::Read,
                    false,
                );
                self.links.push((path, target.text.as_str().into()));
            }
            None => self.does(Effect::beyond("makes a link that cannot be followed")),
        }
    }
}
