//! `find` and `xargs`, which act on paths that are only known by where they lie.

use super::{Input, Walker};
use crate::arg::{Arg, Shape, Value};
use crate::effect::{Access, Effect};
use crate::table::{Call, Role};

/// Kinds of path that are told apart for one search.
const MAX_KINDS: usize = 32;
const NAME_TESTS: [&str; 6] = ["-name", "-iname", "-path", "-ipath", "-wholename", "-iwholename"];
/// With no flags but these, `find` acts on everything, or on every file.
const UNSELECTIVE: [&str; 19] = [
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

/// `template` with `item` in place of each `marker`.
fn substitute(template: &Arg, marker: &str, item: &Arg) -> Arg {
    let Some(at) = template.text.find(marker).filter(|_| !matches!(template.shape, Shape::Found { .. })) else {
        return template.clone();
    };
    let text = template.text.replacen(marker, &item.text, 16);
    let shape = match (template.shape, item.shape) {
        (Shape::Unknown { known, splits, is_download }, _) => {
            Shape::Unknown { known: known.min(at), splits, is_download }
        }
        (_, Shape::Unknown { is_download, .. }) => Shape::Unknown { known: at, splits: false, is_download },
        (_, shape) => shape,
    };
    Arg::new(text, shape)
}

impl Walker<'_> {
    pub(super) fn find(&mut self, call: &Call) {
        let here = Arg::exact(".");
        let mut roots: Vec<&Arg> = call.operands().collect();
        if roots.is_empty() {
            roots.push(&here);
        }
        roots.iter().for_each(|root| self.touch(root, Access::Read, false));
        for (role, arg) in call.values.iter().filter(|(role, _)| matches!(role, Role::Write | Role::List)) {
            self.touch(arg, if *role == Role::Write { Access::Write } else { Access::Read }, false);
        }
        let found = found_by(call, &roots);
        let is_everything = call.flags.iter().all(|(name, ..)| UNSELECTIVE.contains(name));
        if call.has_flag(&["-delete"]) {
            found.iter().for_each(|path| self.touch(path, Access::Delete, is_everything || !path.is_known()));
        }
        for command in &call.execs {
            // A value that turns out to be `;` would end the command early.
            if command.iter().any(Arg::splits) {
                self.does(Effect::beyond("has an unknown value in the command that it runs"));
            }
            for path in &found {
                if !self.spend(command.len() + roots.len()) {
                    return;
                }
                self.apart(|walker| {
                    let mut path = path.clone();
                    if call.has_flag(&["-execdir", "-okdir"]) {
                        let folder = walker.absolute(&path).map(|path| crate::places::tidy(&path));
                        path.text =
                            folder.as_ref().map_or(path.text.clone(), |path| path.to_string_lossy().into_owned());
                        let is_root = roots
                            .iter()
                            .any(|root| walker.absolute(root).map(|root| crate::places::tidy(&root)) == folder);
                        walker.state.folders =
                            vec![folder.and_then(|path| Some(if is_root { &*path } else { path.parent()? }.into()))];
                    }
                    let args: Vec<Arg> = command.iter().map(|arg| substitute(arg, "{}", &path)).collect();
                    let first = walker.steps.len();
                    walker.wrapped(&args, &[], false);
                    if is_everything {
                        walker.widen_deletes(first);
                    }
                });
            }
        }
        let prints_only_paths =
            call.execs.is_empty() && !call.has_flag(&["-printf", "-ls", "-fprintf", "-fprint", "-fls"]);
        self.output = if prints_only_paths && call.doubts.is_empty() && found.iter().all(Arg::is_known) {
            Value::Found { paths: found.into_iter().map(|path| path.text).collect(), is_loose: false }
        } else {
            Value::Unknown
        };
    }

    /// Deleting every file under a folder, one by one, is as good as a recursive delete.
    fn widen_deletes(&mut self, first_step: usize) {
        for effect in self.steps[first_step..].iter_mut().flat_map(|step| &mut step.effects) {
            if let Effect::File(file) = effect {
                file.is_recursive |= file.access == Access::Delete;
            }
        }
    }

    pub(super) fn xargs(&mut self, call: &Call) {
        call.with_role(Role::Read).for_each(|file| self.touch(file, Access::Read, false));
        let command = call.rest.map_or(&[][..], |(_, start)| &call.args[start..]);
        let marker = call.flags.iter().rev().find(|(name, ..)| ["-I", "-i", "-J", "--replace"].contains(name));
        let marker = marker.map(|(.., value)| value.clone().unwrap_or_else(|| Arg::exact("{}")));
        let is_whole = marker.is_some() || call.has_flag(&["-0", "--null"]);
        let items = match self.input.value() {
            Value::Found { paths, is_loose } if !call.has_flag(&["-a", "--arg-file", "-d", "--delimiter"]) => {
                paths.iter().map(|path| Arg::new(path, Shape::Found { is_loose: is_loose || !is_whole })).collect()
            }
            other => {
                vec![Arg::new("…", Shape::Unknown { known: 0, splits: true, is_download: other == Value::Download })]
            }
        };
        let is_unclear = marker.as_ref().is_some_and(|marker| marker.shape != Shape::Exact || marker.text.is_empty());
        if is_unclear || call.may_have_any_flag || !call.doubts.is_empty() {
            self.does(Effect::opaque("runs a command whose start cannot be told"));
            return self.guess(command);
        }
        // A later `-n` or `-L` makes xargs append its items after all.
        let appends = marker.is_none() || call.has_flag(&["-n", "-L", "-l", "--max-args", "--max-lines"]);
        for item in &items {
            if command.is_empty() || !self.spend(command.len()) {
                break;
            }
            let replaced =
                marker.as_ref().map(|marker| command.iter().map(|arg| substitute(arg, &marker.text, item)).collect());
            let appended = appends.then(|| command.iter().chain([item]).cloned().collect::<Vec<_>>());
            for args in replaced.into_iter().chain(appended) {
                self.apart(|walker| {
                    walker.input = Input::Pipe(Value::Unknown);
                    walker.wrapped(&args, &[], false);
                });
            }
        }
        // The paths that the command prints for each item are no longer those of one search.
        if items.len() > 1 || !matches!(self.output, Value::Found { .. }) {
            self.blur_output();
        }
    }
}

/// Paths that stand for what a search finds: under each root, each name that it asks for.
fn found_by(call: &Call, roots: &[&Arg]) -> Vec<Arg> {
    let word = |index: usize| call.args.get(index).map_or("", |arg| arg.text.as_str());
    let is_excluded = |index: usize| matches!(word(index - 1), "!" | "-not") || word(index + 2) == "-prune";
    let tests = call.flags.iter().filter(|(name, index, _)| NAME_TESTS.contains(name) && !is_excluded(*index));
    let mut names: Vec<&str> = tests
        .filter_map(|(.., value)| value.as_ref()?.source())
        .map(|name| name.trim_start_matches(['.', '/']).split_once('/').map_or(name, |(_, rest)| rest))
        .collect();
    names.retain(|name| !name.contains("..") && !matches!(*name, "" | "."));
    let is_everything = call.flags.iter().all(|(name, ..)| UNSELECTIVE.contains(name));
    if names.is_empty() {
        names.push(if is_everything { "*" } else { "{}" });
    }
    let leaves_its_roots = call.has_flag(&["-files0-from"]) || roots.len() * names.len() > MAX_KINDS;
    if leaves_its_roots || !roots.iter().all(|root| root.is_known()) {
        return vec![Arg::unknown("{}", false)];
    }
    let shape = Shape::Found { is_loose: false };
    let under = |root: &Arg, name: &str| Arg::new(format!("{}/{name}", root.text.trim_end_matches('/')), shape);
    let mut found: Vec<Arg> = roots.iter().flat_map(|root| names.iter().map(|name| under(root, name))).collect();
    // A root is found too, and may be a file.
    let finds_roots = is_everything && !call.has_flag(&["-mindepth"]);
    found.extend(roots.iter().filter(|_| finds_roots).map(|root| Arg::new(&root.text, shape)));
    found
}
