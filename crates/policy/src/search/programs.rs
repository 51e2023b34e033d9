//! Reads a call of a program that searches folders, by `data/searches.toml`.

use std::collections::HashMap;
use std::path::Path;
use std::sync::LazyLock;

use ignore::overrides::{Override, OverrideBuilder};
use ignore::types::{Types, TypesBuilder};
use serde::Deserialize;

use super::Search;
use super::archives::copies_to_output;
use super::filter::{Filter, NamePattern};
use crate::FileSystem;
use crate::arg::Arg;
use crate::names::NameList;
use crate::table::{Call, GivenFlag, Property, Role};
use crate::wildcard::{has_wildcard, star_matches};

const PATHSPEC_EXCLUSIONS: [&str; 3] = [":!", ":^", ":(exclude)"];

static SEARCHES: LazyLock<Searches> =
    LazyLock::new(|| toml::from_str(include_str!("../../data/searches.toml")).expect("tests load this file"));

static PROGRAMS_BY_NAME: LazyLock<HashMap<&str, &Program>> = LazyLock::new(|| {
    let with_each_name = |program: &'static Program| program.programs.split('|').map(move |name| (name, program));
    SEARCHES.search.iter().flat_map(with_each_name).collect()
});

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Searches {
    printers: NameList,
    search: Vec<Program>,
}

/// The file describes these fields.
#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct Program {
    programs: String,
    depth: usize,
    /// With no path it reads its input, if it is given any.
    prefers_input: bool,
    needs_path: bool,
    has_pathspecs: bool,
    /// A flag that chooses files has no effect on the paths before it.
    needs_flags_first: bool,
    ignore_files: String,
    recursive: Flags,
    hidden: Flags,
    no_ignore: Flags,
    tracked: Flags,
    untracked: Flags,
    follow: Flags,
    quiet: Flags,
    loud: Flags,
    include: Flags,
    exclude: Flags,
    exclude_folder: Flags,
    exclude_path: Flags,
    glob: Flags,
    glob_any_case: Flags,
    types: Flags,
    not_types: Flags,
    max_depth: Flags,
}

#[derive(Default, Deserialize)]
#[serde(from = "String")]
struct Flags(Vec<String>);

impl From<String> for Flags {
    fn from(text: String) -> Self {
        Self(text.split_whitespace().map(Into::into).collect())
    }
}

impl Flags {
    fn contains(&self, flag: &GivenFlag) -> bool {
        let mut candidates = self.0.iter().filter(|listed| listed.starts_with(flag.name));
        candidates.any(|listed| match (listed.split_once('='), &flag.first_value) {
            (Some((name, pattern)), Some(value)) => {
                name == flag.name && (!value.is_exact() || star_matches(pattern, &value.text))
            }
            _ => listed == flag.name,
        })
    }

    fn hold_for(&self, call: &Call) -> bool {
        let is_unrestricted = |flag: &&GivenFlag| matches!(flag.name, "-u" | "--unrestricted");
        self.0 == ["always"]
            || call.flags.iter().any(|flag| self.contains(flag))
            || (self.0.iter().any(|listed| listed == "-uu") && call.flags.iter().filter(is_unrestricted).count() > 1)
    }
}

/// Whether a call prints what is in the files that it reads.
pub(crate) fn prints_contents(call: &Call) -> bool {
    if let Some(copies) = copies_to_output(call) {
        return copies;
    }
    match SearchCall::of(call) {
        Some(search) => !search.program.quiet.hold_for(call) || search.program.loud.hold_for(call),
        None => !call.has(Property::InPlace) && SEARCHES.printers.contains(call.name),
    }
}

pub(crate) struct SearchCall<'c> {
    call: &'c Call<'c>,
    program: &'static Program,
}

impl<'c> SearchCall<'c> {
    /// Gives `None` unless the program can search folders.
    pub fn of(call: &'c Call<'c>) -> Option<Self> {
        let program = PROGRAMS_BY_NAME.get(call.name)?;
        Some(Self { call, program })
    }

    pub fn enters_folders(&self) -> bool {
        self.program.depth > 0 || self.program.recursive.hold_for(self.call)
    }

    /// The paths that it starts at.
    pub fn roots(&self, has_input: bool) -> Vec<Arg> {
        // Git's patterns choose among what is under the present folder, unless they lead out of it.
        let is_root = |path: &&Arg| {
            !self.program.has_pathspecs || !path.is_exact() || path.text.contains("..") || path.text.starts_with('/')
        };
        let mut roots: Vec<Arg> = self.paths().into_iter().filter(is_root).cloned().collect();
        let needs_no_folder = self.program.needs_path || (self.program.prefers_input && has_input);
        if self.program.has_pathspecs || (roots.is_empty() && !needs_no_folder) {
            roots.push(Arg::exact("."));
        }
        roots
    }

    /// The operands that are not the pattern.
    fn paths(&self) -> Vec<&'c Arg> {
        let call = self.call;
        let operand_values = &call.values[call.values.len().saturating_sub(call.operands().count())..];
        let paths = operand_values.iter().filter(|(role, _)| matches!(role, Role::Read | Role::Revision));
        let by_flag = call.flags.iter().filter(|flag| matches!(flag.name, "-path" | "--from-file" | "--to-file"));
        paths.map(|(_, arg)| arg).chain(by_flag.filter_map(|flag| flag.first_value.as_ref())).collect()
    }

    /// `folder` is the real path of the one that the program runs in.
    pub fn search(&self, folder: &Path, fs: &dyn FileSystem) -> Search {
        let Self { call, program } = *self;
        let given_depth = self.values_of(&program.max_depth).last().flatten().and_then(|text| text.parse().ok());
        let heeds_ignore_files = !program.no_ignore.hold_for(call);
        Search {
            max_depth: if program.recursive.hold_for(call) { given_depth } else { Some(program.depth) },
            skips_hidden: !program.hidden.hold_for(call),
            follows_links: program.follow.hold_for(call),
            only_tracked: program.tracked.hold_for(call) && !program.untracked.hold_for(call),
            ignore_files: program.ignore_files.split_whitespace().filter(|_| heeds_ignore_files).collect(),
            filter: Filter {
                file_names: self.file_names(),
                skipped_folders: self.skipped_folders(),
                pathspecs: if program.has_pathspecs { self.pathspecs(folder, fs) } else { self.skipped_paths() },
                globs: self.globs(folder),
                types: self.types(),
                expression: None,
            },
        }
    }

    /// One for each of these flags that the call has. It is `None` if the value is not known.
    fn values_of(&self, flags: &'static Flags) -> impl Iterator<Item = Option<&'c str>> {
        self.choosing_flags().filter(|flag| flags.contains(flag)).map(value_of)
    }

    /// The flags that hold for all of the call's paths.
    fn choosing_flags(&self) -> impl Iterator<Item = &'c GivenFlag> {
        let first_path = self.call.operands().next().filter(|_| self.program.needs_flags_first);
        let end = first_path.and_then(|path| self.call.args.iter().position(|arg| std::ptr::eq(arg, path)));
        self.call.flags.iter().filter(move |flag| end.is_none_or(|end| flag.index < end))
    }

    fn skipped_paths(&self) -> Vec<NamePattern> {
        let paths = self.values_of(&self.program.exclude_path).flatten();
        paths.map(|path| NamePattern::new(path.trim_start_matches("./"), false)).collect()
    }

    fn file_names(&self) -> Vec<NamePattern> {
        let mut patterns = Vec::new();
        for flag in self.choosing_flags() {
            if self.program.include.contains(flag) {
                patterns.push(NamePattern::new(value_of(flag).unwrap_or("*"), true));
            } else if self.program.exclude.contains(flag) {
                patterns.push(NamePattern::new(value_of(flag).unwrap_or(""), false));
            }
        }
        patterns
    }

    fn skipped_folders(&self) -> Vec<NamePattern> {
        let names = self.values_of(&self.program.exclude_folder).flatten();
        names.map(|name| NamePattern::new(name.trim_end_matches('/'), false)).collect()
    }

    fn pathspecs(&self, folder: &Path, fs: &dyn FileSystem) -> Vec<NamePattern> {
        let mut patterns = Vec::new();
        for path in self.paths() {
            let text = path.text.trim_start_matches("./").trim_end_matches('/');
            let exists = || fs.is_dir(&folder.join(text)) || fs.is_file(&folder.join(text));
            if let Some(excluded) = PATHSPEC_EXCLUSIONS.iter().find_map(|start| text.strip_prefix(start)) {
                patterns.push(NamePattern::new(excluded, false));
            } else if !path.is_exact()
                || matches!(text, "" | ".")
                || text.starts_with([':', '/'])
                || text.contains("..")
            {
                patterns.push(NamePattern::new("*", true));
            } else if has_wildcard(text) || exists() {
                patterns.push(NamePattern::new(text, true));
            }
        }
        patterns
    }

    fn globs(&self, folder: &Path) -> Option<Override> {
        let Self { call, program } = *self;
        let mut builder = OverrideBuilder::new(folder);
        // Ripgrep puts the globs that ignore letter case last.
        let ignores_case = call.has_flag(&["--glob-case-insensitive"]);
        for (flags, ignores_case) in [(&program.glob, ignores_case), (&program.glob_any_case, true)] {
            builder.case_insensitive(ignores_case).ok()?;
            for glob in self.values_of(flags) {
                builder.add(glob.unwrap_or("*")).ok()?;
            }
        }
        builder.build().ok().filter(|globs| !globs.is_empty())
    }

    /// The types are ripgrep's. Those of ag and ack have much the same names and files.
    fn types(&self) -> Option<Types> {
        let Self { call, program } = *self;
        if !program.types.hold_for(call) && !program.not_types.hold_for(call) {
            return None;
        }
        let mut builder = TypesBuilder::new();
        builder.add_defaults();
        for flag in &call.flags {
            let name = if flag.first_value.is_some() { value_of(flag) } else { flag.name.strip_prefix("--") };
            if flag.name == "--type-add" {
                builder.add_def(name?).ok()?;
            } else if program.types.contains(flag) {
                builder.select(name.unwrap_or("all"));
            } else if program.not_types.contains(flag) {
                builder.negate(name?);
            }
        }
        builder.build().ok()
    }
}

fn value_of(flag: &GivenFlag) -> Option<&str> {
    flag.first_value.as_ref().filter(|value| value.is_exact()).map(|value| value.text.as_str())
}
