//! Follows `find`. It does not search the disk: one path such as `src/*.rs` stands for all that a search finds.

use std::path::Path;

use super::Walker;
use super::files::Extent;
use crate::arg::{Arg, Shape, Value};
use crate::bounds::{Bound, MAX_MATCHES, MAX_PATH_BYTES};
use crate::effect::{Access, Effect, Other};
use crate::paths::normalize;
use crate::table::{Call, Role};

const NAME_TESTS: [&str; 6] = ["-name", "-iname", "-path", "-ipath", "-wholename", "-iwholename"];
const EXCLUDING_FLAGS: [&str; 6] = ["-not", "-prune", "-o", "-or", "-a", "-and"];
/// With no flags but these, `find` acts on everything, or on every file.
const UNSELECTIVE_FLAGS: [&str; 19] = [
    "-type",
    "-depth",
    "-d",
    "-mindepth",
    "-maxdepth",
    "-xdev",
    "-mount",
    "-print",
    "-print0",
    "-delete",
    "-exec",
    "-execdir",
    "-ok",
    "-okdir",
    "-L",
    "-H",
    "-P",
    "-follow",
    "-true",
];

fn replace_in_word(word: &Arg, marker: &str, item: &Arg) -> Arg {
    // In a path from an outer search, `{}` stands for a name and is not a marker.
    if matches!(word.shape, Shape::Found { .. }) {
        return word.clone();
    }
    let Some(index) = word.text.find(marker) else { return word.clone() };
    let shape = match (word.shape, item.shape) {
        (Shape::Unknown { known_length, splits, is_download }, _) => {
            Shape::Unknown { known_length: known_length.min(index), splits, is_download }
        }
        (_, Shape::Unknown { is_download, .. }) => Shape::Unknown { known_length: index, splits: false, is_download },
        (_, shape) => shape,
    };
    Arg::new(word.text.replace(marker, &item.text), shape)
}

impl Walker<'_> {
    /// `command` with `item` in place of each `marker`. It is empty if that is beyond the budget.
    pub(super) fn replace_marker(&mut self, command: &[Arg], marker: &str, item: &Arg) -> Vec<Arg> {
        let marker_count: usize = command.iter().map(|word| word.text.matches(marker).count()).sum();
        if !self.spend_bytes(marker_count * item.text.len()) {
            return Vec::new();
        }
        command.iter().map(|word| replace_in_word(word, marker, item)).collect()
    }

    pub(super) fn walk_find(&mut self, call: &Call) {
        let current_folder = Arg::exact(".");
        let mut roots: Vec<&Arg> = call.operands().collect();
        if roots.is_empty() {
            roots.push(&current_folder);
        }
        for root in &roots {
            self.use_file(root, Access::Read);
        }
        for (role, arg) in &call.values {
            match role {
                Role::Write => self.use_file(arg, Access::Write),
                Role::List => self.use_file(arg, Access::Read),
                _ => {}
            }
        }

        let found = found_paths(call, &roots).unwrap_or_else(|| {
            self.stop(Bound::Matches);
            Vec::new()
        });
        self.spend_bytes(found.iter().map(|path| path.text.len()).sum());
        self.remember_find(call, &roots, &found);
        let first_step = self.steps.len();
        if call.has_flag(&["-delete"]) {
            for path in &found {
                self.use_path(path, Access::Delete, Extent::tree_if(finds_everything(call) || !path.is_known()));
            }
        }
        for command in &call.exec_commands {
            // A value that turns out to be `;` would end the command early.
            if command.iter().any(Arg::splits) {
                self.add_effect(Other::UnknownValueInExec);
            }
            for path in &found {
                if !self.spend(command.len()) {
                    return;
                }
                self.in_subshell(|walker| walker.walk_exec(call, command, path.clone(), &roots));
            }
        }
        let is_deleted = |path: &Arg| self.step_that_deletes(path, first_step).is_some();
        if finds_all_but_some(call) && (call.has_flag(&["-delete"]) || found.first().is_some_and(is_deleted)) {
            self.note_emptied_roots(call, &roots);
        }

        let prints_only_paths =
            call.exec_commands.is_empty() && !call.has_flag(&["-printf", "-ls", "-fprintf", "-fprint", "-fls"]);
        self.output = if prints_only_paths && call.unlisted.is_empty() && found.iter().all(Arg::is_known) {
            Value::Found { paths: found.into_iter().map(|path| path.text).collect(), may_split: false }
        } else {
            Value::Unknown
        };
    }

    fn note_emptied_roots(&mut self, call: &Call, roots: &[&Arg]) {
        let contents: Vec<Arg> = roots.iter().map(|root| Arg::new(format!("{}/*", root.text), root.shape)).collect();
        let deleted: Vec<&Arg> = roots.iter().copied().chain(&contents).collect();
        self.note_deleted(&deleted, Extent::tree_if(finds_everything(call)));
    }

    fn walk_exec(&mut self, call: &Call, command: &[Arg], mut found: Arg, roots: &[&Arg]) {
        if call.has_flag(&["-execdir", "-okdir"]) {
            self.spend(roots.len());
            self.enter_folder_of(&mut found, roots);
        }
        let first_step = self.steps.len();
        let command = self.replace_marker(command, "{}", &found);
        self.walk_as_step(&command);
        if finds_everything(call) {
            self.make_deletes_recursive(first_step);
        }
    }

    /// Changes to the folder in which `-execdir` runs its command, and makes the `found` path absolute.
    fn enter_folder_of(&mut self, found: &mut Arg, roots: &[&Arg]) {
        let normalized = |arg: &Arg| self.absolute_path(arg).map(|path| normalize(&path));
        let Some(path) = normalized(found) else {
            self.state.folders = vec![None];
            return;
        };
        let is_root = roots.iter().any(|root| normalized(root).as_ref() == Some(&path));
        let folder: Option<&Path> = if is_root { Some(&path) } else { path.parent() };
        self.state.folders = vec![folder.map(Into::into)];
        found.text = path.to_string_lossy().into_owned();
    }

    /// Deleting every file under a folder, one by one, does as much harm as a recursive delete.
    fn make_deletes_recursive(&mut self, first_step: usize) {
        for effect in self.steps[first_step..].iter_mut().flat_map(|step| &mut step.effects) {
            if let Effect::File(file) = effect {
                file.is_recursive |= file.access == Access::Delete;
            }
        }
    }
}

fn finds_everything(call: &Call) -> bool {
    call.flags.iter().all(|flag| UNSELECTIVE_FLAGS.contains(&flag.name))
}

/// Whether all that it does to choose is to leave some names out.
fn finds_all_but_some(call: &Call) -> bool {
    let is_unselective =
        |name: &&str| UNSELECTIVE_FLAGS.contains(name) || NAME_TESTS.contains(name) || EXCLUDING_FLAGS.contains(name);
    let has_only_known_names = call.flags.iter().all(|flag| flag.first_value.as_ref().is_none_or(Arg::is_known));
    call.flags.iter().map(|flag| &flag.name).all(is_unselective)
        && has_only_known_names
        && wanted_names(call).iter().all(|name| *name == "*")
}

/// Paths that stand for what a search finds: under each root, each name that it asks for. `None` if there are too many.
fn found_paths(call: &Call, roots: &[&Arg]) -> Option<Vec<Arg>> {
    let mut names = wanted_names(call);
    if names.is_empty() {
        names.push(if finds_all_but_some(call) { "*" } else { "{}" });
    }
    let has_unknown_root = call.has_flag(&["-files0-from"]) || !roots.iter().all(|root| root.is_known());
    if has_unknown_root {
        return Some(vec![Arg::unknown("{}")]);
    }
    // A long root or name is copied for each path, so it counts as several.
    let root_count: usize = roots.iter().map(|root| 1 + root.text.len() / MAX_PATH_BYTES).sum();
    let name_count: usize = names.iter().map(|name| 1 + name.len() / MAX_PATH_BYTES).sum();
    if root_count * name_count > MAX_MATCHES {
        return None;
    }
    let shape = Shape::Found { may_split: false };
    let mut found = Vec::new();
    for root in roots {
        for name in &names {
            found.push(Arg::new(format!("{}/{name}", root.text.trim_end_matches('/')), shape));
        }
    }
    // A root is found too, and may be a file.
    if finds_everything(call) && !call.has_flag(&["-mindepth"]) {
        found.extend(roots.iter().map(|root| Arg::new(&root.text, shape)));
    }
    Some(found)
}

/// The patterns of `-name` and the like, except those that the search leaves out.
fn wanted_names<'a>(call: &'a Call) -> Vec<&'a str> {
    let word = |index: usize| call.args.get(index).map_or("", |arg| arg.text.as_str());
    let mut names = Vec::new();
    for flag in call.flags.iter().filter(|flag| NAME_TESTS.contains(&flag.name)) {
        // Without the `-o`, `-name a -prune -exec …` acts on `a`.
        let is_pruned = word(flag.index + 2) == "-prune" && matches!(word(flag.index + 3), "-o" | "-or");
        let is_excluded = matches!(word(flag.index - 1), "!" | "-not") || is_pruned;
        let Some(pattern) = flag.first_value.as_ref().and_then(Arg::as_code) else { continue };
        // The pattern of `-path` starts with the root.
        let name = match pattern.trim_start_matches(['.', '/']).split_once('/') {
            Some((_, under_root)) => under_root,
            None => pattern,
        };
        if !is_excluded && !name.contains("..") && !matches!(name, "" | ".") {
            names.push(name);
        }
    }
    names
}
