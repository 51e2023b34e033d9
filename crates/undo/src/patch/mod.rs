//! What some runs have changed, as a patch that `git apply` accepts.

mod format;

use std::collections::HashSet;
use std::path::Path;

use bstr::ByteSlice;
use shelld_protocol::{ChangedFile, Diff, Omission};

use self::format::{FilePatch, Version};
use crate::entry::{Content, Delta, Digest, Entry};
use crate::error::Result;
use crate::history::{History, NetDelta, Query};
use crate::record::Recorder;
use crate::revert::{Reverted, revert_steps};
use crate::store::Store;
use crate::{disk, summary};

/// No more files are compared once this much has been, so that the lines of a huge change are not all counted.
const MAX_COMPARED_BYTES: usize = 64 << 20;

pub struct PatchOptions<'a> {
    pub max_bytes: usize,
    pub context_lines: u32,
    /// Whether the caller may see what this file holds.
    pub may_read: &'a dyn Fn(&Path) -> bool,
    /// It is applied to both versions of a file before they are compared.
    pub mask: &'a dyn Fn(String) -> String,
}

struct PatchWriter<'a> {
    store: &'a Store,
    options: &'a PatchOptions<'a>,
    patch: String,
    compared_bytes: usize,
}

impl Recorder {
    /// Also gives the runs that it is about.
    pub fn diff(&mut self, query: &Query, options: &PatchOptions) -> Result<(Diff, Vec<u64>)> {
        if self.has_running_command() {
            self.checkpoint()?;
        }
        let runs = query.selection.runs(&self.store)?;
        let mut history = History::of_runs(&self.store, &runs)?;
        let workspace = self.workspace().to_owned();
        let is_secret = |net: &NetDelta| !(options.may_read)(&workspace.join(disk::native(net.delta.path.as_bstr())));

        // A protected file that was moved is the same secret under another name.
        let all_deltas = history.net_deltas();
        let secrets: Vec<&NetDelta> = summary::listed(&all_deltas).into_iter().filter(|net| is_secret(net)).collect();
        let secret_paths: HashSet<_> = secrets.iter().map(|net| &net.delta.path).collect();
        let secret_contents: HashSet<Digest> = secrets.iter().flat_map(|net| digests(&net.delta)).collect();

        history.narrow(&workspace, &query.paths);
        let deltas = self.transaction(|recorder| recorder.deltas_without_other_edits(&history))?;
        let listed = summary::listed(&deltas);
        let mut files = summary::bounded(listed.iter().map(|net| summary::describe(net)));
        let mut writer = PatchWriter { store: &self.store, options, patch: String::new(), compared_bytes: 0 };
        for (file, NetDelta { delta, .. }) in files.iter_mut().zip(&listed) {
            if secret_paths.contains(&delta.path) || digests(delta).any(|digest| secret_contents.contains(&digest)) {
                file.omitted = Some(Omission::Protected);
            } else {
                writer.add(file, delta)?;
            }
        }
        let repositories = summary::repositories(&deltas);
        let diff = Diff { total: listed.len(), files, patch: writer.patch, repositories, ..Diff::default() };
        Ok((diff, runs.iter().map(|run| run.number).collect()))
    }

    /// What somebody else did between two runs is made part of the old version, where it can be merged.
    fn deltas_without_other_edits(&mut self, history: &History) -> Result<Vec<NetDelta>> {
        let steps = history.paths.values().flat_map(|of_path| &of_path.steps);
        self.store.pinned = steps.flat_map(digests).collect();
        let mut deltas = history.net_deltas();
        for NetDelta { delta, .. } in &mut deltas {
            let steps = &history.paths[&delta.path].steps;
            if let Reverted::To(before) = revert_steps(&mut self.store, steps, &delta.after)? {
                delta.before = before;
            }
        }
        Ok(deltas)
    }
}

impl PatchWriter<'_> {
    fn add(&mut self, file: &mut ChangedFile, delta: &Delta) -> Result<()> {
        let is_saved = [&delta.before, &delta.after].into_iter().flatten().all(Entry::is_saved);
        if !is_saved && !delta.changes_only_mode() {
            file.omitted = Some(Omission::NotSaved);
            return Ok(());
        }
        if self.compared_bytes > MAX_COMPARED_BYTES {
            file.omitted = Some(Omission::TooLong);
            return Ok(());
        }
        let (Ok(old), Ok(new)) = (self.version(delta, &delta.before)?, self.version(delta, &delta.after)?) else {
            file.omitted = Some(Omission::Binary);
            return Ok(());
        };

        let patch = FilePatch::new(delta.path.as_bstr(), old.as_ref(), new.as_ref(), self.options.context_lines);
        if !file.folder {
            file.insertions = Some(patch.insertions);
            file.deletions = Some(patch.deletions);
        }
        let room = self.options.max_bytes - self.patch.len();
        let fitting = patch.hunks_within(room);
        if fitting < patch.hunks.len() {
            file.omitted = Some(Omission::TooLong);
        }
        // A file is cut only if it would not fit by itself either.
        if fitting == patch.hunks.len() || self.patch.is_empty() {
            self.patch.extend(patch.hunks.into_iter().take(fitting));
        }
        Ok(())
    }

    /// The inner error says that it is not text.
    fn version(&mut self, delta: &Delta, entry: &Option<Entry>) -> Result<std::result::Result<Option<Version>, ()>> {
        let (mode, bytes) = match entry {
            Some(Entry::Link { target }) => (format::LINK_MODE, target.to_vec()),
            Some(Entry::File { mode, .. }) if delta.changes_only_mode() => (format::file_mode(*mode), Vec::new()),
            Some(Entry::File { mode, content: Content::Stored(digest) }) => {
                (format::file_mode(*mode), self.store.content(digest)?)
            }
            _ => return Ok(Ok(None)),
        };
        self.compared_bytes += bytes.len();
        Ok(match String::from_utf8(bytes) {
            Ok(text) if !text.contains('\0') => Ok(Some(Version { mode, text: (self.options.mask)(text) })),
            _ => Err(()),
        })
    }
}

/// An empty file is no secret, and is the same as every other empty one.
fn digests(delta: &Delta) -> impl Iterator<Item = Digest> {
    let empty = crate::entry::digest(b"");
    [&delta.before, &delta.after].into_iter().flatten().filter_map(Entry::digest).filter(move |digest| *digest != empty)
}
