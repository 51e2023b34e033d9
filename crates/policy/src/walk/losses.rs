//! Finds what loses more than a few of the project's files: a wiped database, an emptied workspace, a deleted repository.

use std::collections::VecDeque;
use std::path::Path;

use super::Walker;
use super::files::Extent;
use crate::arg::{Arg, Shape};
use crate::bounds::{MAX_REPOSITORY_FOLDERS, MAX_REPOSITORY_NAMES};
use crate::effect::{Access, Effect, Loss, Other};
use crate::folders::FOLDERS;
use crate::fs::{DirEntry, EntryKind};
use crate::paths::{LastLink, normalize};
use crate::step::{GrantWidth, Step};
use crate::table::{Call, Property, Role};
use crate::wildcard::shell_matches;
use crate::wipes::wipes_database;

/// With any of these, a program may run a tool that its arguments name.
const MAY_RUN_TOOL: [Property; 4] = [Property::Project, Property::Unknown, Property::System, Property::Install];
/// How git's patterns name the top folder.
const TOP_OF_REPOSITORY: &str = ":/";
const BARE_REPOSITORY_ENTRIES: [&str; 3] = ["HEAD", "objects", "refs"];

/// What is left of the look for repositories, which all of a command's deletes share.
pub(super) struct RepositoryLook {
    folders_left: usize,
    names_left: usize,
}

impl Default for RepositoryLook {
    fn default() -> Self {
        Self { folders_left: MAX_REPOSITORY_FOLDERS, names_left: MAX_REPOSITORY_NAMES }
    }
}

impl Walker<'_> {
    /// `call` is absent for a program that the table lacks.
    pub(super) fn note_database_wipe(&mut self, args: &[Arg], call: Option<&Call>) {
        if let Some(call) = call {
            // The command that a wrapper runs gets a step of its own.
            let is_wrapper = matches!(call.rest_role(), Some(Role::Command | Role::Tool | Role::Line));
            let may_run_tool =
                MAY_RUN_TOOL.iter().any(|property| call.has(*property)) || call.rest_role() == Some(Role::Remote);
            if is_wrapper || !may_run_tool {
                return;
            }
        }
        let input = self.input.value();
        if !self.step.is_guess && wipes_database(args, input.rough_text(), self.paths.system) {
            self.add_effect(Loss::Database);
            // A variable may choose the database, and the input says what is lost. The words show neither.
            if self.state.has_assignments() || input.rough_text().is_some() {
                self.step.grant_width = GrantWidth::SameRequest;
            }
        }
    }

    /// Notes what a call loses by the paths that it deletes, moves away or overwrites with a copy.
    pub(super) fn note_lost_files(&mut self, call: &Call) {
        if call.has(Property::OnlyEmpty) {
            return;
        }
        let extent = Extent::tree_if(call.has(Property::Recursive) || call.may_have_any_flag);
        let deleted: Vec<&Arg> = call.with_role(Role::Delete).collect();
        self.note_deleted(&deleted, extent);

        let Some(destination) = call.with_role(Role::Into).last().and_then(|arg| self.absolute_path(arg)) else {
            return;
        };
        if call.has(Property::Mirrors)
            && call.with_role(Role::Read).any(|source| source.text.ends_with(['/', '.']))
            && self.paths.real_path(&destination) == self.paths.workspace
        {
            self.add_effect(Loss::Workspace);
        }
        if call.has_role(Role::Move) && !self.paths.real_path(&destination).starts_with(self.paths.workspace) {
            let moved: Vec<&Arg> = call.with_role(Role::Move).collect();
            self.note_deleted(&moved, Extent::File);
        }
    }

    pub(super) fn note_deleted(&mut self, paths: &[&Arg], extent: Extent) {
        if self.step.is_guess {
            return;
        }
        let mut wildcards = paths.chunk_by(|a, b| a.pattern.is_some() && a.pattern == b.pattern);
        if wildcards.any(|matches| self.stands_for_whole_workspace(matches[0])) {
            self.add_effect(Loss::Workspace);
        } else if extent == Extent::Tree
            && let Some(loss) = paths.iter().find_map(|path| self.repository_under(path))
        {
            self.add_effect(loss);
        }
    }

    /// Notes a loop over all that is in the workspace whose body, from `first_step` on, deletes each item.
    pub(super) fn note_deleting_loop(&mut self, items: &[Arg], first_step: usize) {
        let Some(item) = items.first().filter(|item| item.pattern.is_some()) else { return };
        if self.stands_for_whole_workspace(item)
            && let Some(index) = self.step_that_deletes(item, first_step)
        {
            self.steps[index].effects.push(Loss::Workspace.into());
        }
    }

    /// The index of a step from `first_step` on that deletes `arg` for good, as `rm` does and `mv` and `rmdir` do not.
    pub(super) fn step_that_deletes(&self, arg: &Arg, first_step: usize) -> Option<usize> {
        let path = normalize(&self.absolute_path(arg)?);
        let deletes_path = |effect: &Effect| matches!(effect, Effect::File(file) if file.access == Access::Delete && file.written_path == path);
        let writes = |effect: &Effect| match effect {
            Effect::File(file) => file.access == Access::Write,
            other => matches!(other, Effect::Other(Other::UsesUnknownPath(Access::Write, _))),
        };
        (first_step..self.steps.len()).find(|index| {
            let Step { effects, terms, .. } = &self.steps[*index];
            let found = terms.first().and_then(|program| self.find_in_table(&program.text, &[]));
            let needs_empty_folder = found.is_some_and(|(_, node)| node.entry.does.contains(&Property::OnlyEmpty));
            effects.iter().any(deletes_path) && !effects.iter().any(writes) && !needs_empty_folder
        })
    }

    /// Whether a word is, or came from, a wildcard or a listing that picks no names in the workspace but takes them all.
    pub(super) fn stands_for_whole_workspace(&self, arg: &Arg) -> bool {
        if arg.is_workspace_listing() || arg.text == TOP_OF_REPOSITORY {
            return true;
        }
        let text = arg.pattern.as_deref().unwrap_or(&arg.text);
        if !text.contains('*') || matches!(arg.shape, Shape::Unknown { .. }) {
            return false;
        }
        let Some(path) = self.absolute_path(&Arg::exact(text)) else { return false };
        let mut folder = path.as_path();
        let mut top_wildcard = None;
        while let Some(name) = folder.file_name().and_then(|name| name.to_str()).filter(|name| is_only_wildcards(name))
        {
            top_wildcard = Some(name);
            folder = folder.parent().unwrap_or(Path::new(""));
        }
        let Some(wildcard) = top_wildcard else { return false };
        self.paths.real_path(folder) == self.paths.workspace
            && (!wildcard.contains('[') || self.matches_most_of_workspace(wildcard))
    }

    /// Brackets may pick a few names, as in `[Bb]*`, or nearly all, as in `[a-z]*`.
    fn matches_most_of_workspace(&self, wildcard: &str) -> bool {
        let pattern: Vec<char> = wildcard.chars().collect();
        let mut names = self.paths.fs.list(self.paths.workspace, MAX_REPOSITORY_NAMES);
        names.retain(|name| !name.starts_with('.'));
        let match_count = names.iter().filter(|name| shell_matches(&pattern, name)).count();
        match_count * 2 > names.len()
    }

    /// A repository in the workspace that `arg` is or holds. The folders nearest to `arg` are looked at first.
    fn repository_under(&mut self, arg: &Arg) -> Option<Loss> {
        let last_link = if arg.text.ends_with(['/', '.']) { LastLink::Follow } else { LastLink::Keep };
        let top = self.paths.resolve(&self.absolute_path(arg)?, last_link, &[]).ok()?;
        let fs = self.paths.fs;
        let is_nested = top != self.paths.workspace && top.starts_with(self.paths.workspace);
        if !is_nested || !fs.is_dir(&top) || fs.read_link(&top).is_some() {
            return None;
        }
        let has_git = |folder: &Path| fs.is_file(&folder.join(".git/HEAD")) || fs.is_file(&folder.join(".git"));
        if has_git(&top) {
            return Some(Loss::Repository(top));
        }
        let look = &mut self.repository_look;
        let mut pending = VecDeque::from([top.clone()]);
        while let Some(folder) = pending.pop_front() {
            if FOLDERS.has_generated_name(&folder) {
                continue;
            }
            let entries = fs.entries(&folder, look.names_left);
            look.folders_left = look.folders_left.saturating_sub(1);
            look.names_left -= entries.len();
            if look.folders_left == 0 || look.names_left == 0 {
                return Some(Loss::UncheckedFolder(top));
            }
            let has_entry = |name: &&str| entries.iter().any(|entry| entry.name == *name);
            if (has_entry(&".git") && has_git(&folder)) || BARE_REPOSITORY_ENTRIES.iter().all(has_entry) {
                return Some(Loss::Repository(folder));
            }
            if !FOLDERS.has_marker(&entries) {
                let is_folder = |entry: &&DirEntry| entry.kind == EntryKind::Folder;
                pending.extend(entries.iter().filter(is_folder).map(|entry| folder.join(&entry.name)));
            }
        }
        None
    }
}

/// Whether a name in a pattern has a `*`, and no plain character outside brackets.
fn is_only_wildcards(name: &str) -> bool {
    let mut outside_brackets = name.split(['[', ']']).step_by(2).flat_map(str::chars);
    name.contains('*') && outside_brackets.all(|character| matches!(character, '*' | '?'))
}
