//! Notes a protected file that a command would show without naming it: by searching a folder, or by printing the files
//! that an earlier search has found.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::rc::Rc;

use shelld_protocol::Decision;

use super::listings::some_of;
use super::{Input, Walker};
use crate::Placement;
use crate::arg::{Arg, Shape, Value};
use crate::effect::Protected;
use crate::paths::normalize;
use crate::search::{Look, Root, Search, SearchCall, archives_listed_files, prints_contents};
use crate::table::{Call, Role};

/// One search of one folder.
struct Source {
    search: Rc<Search>,
    root: Root,
    /// The same command gives the same number for the same root.
    number: usize,
}

#[derive(Default)]
pub(super) struct Searches<'a> {
    look: Option<Look<'a>>,
    /// For each path that stands for results, the searches that gave it.
    sources: HashMap<PathBuf, Vec<Rc<Source>>>,
    /// The number of each command's first source, by its folder and words.
    first_numbers: HashMap<(Option<PathBuf>, Vec<String>), usize>,
    source_count: usize,
    /// A loop's body is walked several times, and its searches must not use up the bound each time.
    objections: HashMap<(usize, bool), Option<Protected>>,
}

impl Walker<'_> {
    /// `self.output` must be that of the call.
    pub(super) fn walk_search(&mut self, call: &Call, piped_paths: &[Arg]) {
        if self.step.is_guess || self.do_walls_hide_secrets() {
            return;
        }
        let prints_contents = prints_contents(call);
        let search_call = SearchCall::of(call).filter(SearchCall::enters_folders);
        if prints_contents {
            let is_found = |arg: &&Arg| matches!(arg.shape, Shape::Found { .. });
            let listed: Vec<Arg> = match self.input.value() {
                Value::Found { paths, may_split } if archives_listed_files(call) => {
                    paths.iter().map(|path| Arg::new(path, Shape::Found { may_split })).collect()
                }
                _ => Vec::new(),
            };
            for found in call.with_role(Role::Read).chain(piped_paths).chain(&listed).filter(is_found) {
                let sources = self.result_key(found).and_then(|key| self.searches.sources.get(&key).cloned());
                for source in sources.unwrap_or_default() {
                    self.show_results(&source, search_call.is_some());
                }
            }
        }
        let Some(search_call) = search_call else { return };
        if !prints_contents && !matches!(self.output, Value::Found { .. } | Value::Listing) {
            return;
        }
        let roots = search_call.roots(matches!(self.input, Input::Pipe(_) | Input::Text(_)));
        // In a folder that is not known, only a root with an absolute path is looked at.
        let folder = self.paths.real_path(self.state.folder().unwrap_or(Path::new("/")));
        let search = search_call.search(&folder, self.paths.fs);
        let sources = self.sources_of(call, search, &roots.iter().collect::<Vec<_>>());
        if prints_contents {
            for source in &sources {
                self.show_results(source, false);
            }
            return;
        }
        let results: Vec<Arg> = match &self.output {
            Value::Found { paths, .. } => paths.iter().map(Arg::exact).collect(),
            _ => vec![Arg::exact("{}")],
        };
        self.remember_sources(&results, sources);
    }

    /// Notes that `results` stand for what a `find` picks.
    pub(super) fn remember_find(&mut self, call: &Call, roots: &[&Arg], results: &[Arg]) {
        if !self.step.is_guess && !self.do_walls_hide_secrets() {
            let sources = self.sources_of(call, crate::search::search_of_find(call), roots);
            self.remember_sources(results, sources);
        }
    }

    /// A rule may take a line outside with no question, and then they do not.
    fn do_walls_hide_secrets(&self) -> bool {
        let Placement::Inside { may_leave, .. } = self.context.placement else { return false };
        !may_leave || !self.context.rules(Decision::Allow).any(|rule| rule.is_outside)
    }

    fn sources_of(&mut self, call: &Call, search: Search, roots: &[&Arg]) -> Vec<Rc<Source>> {
        let words = call.args.iter().map(|arg| arg.text.clone()).collect();
        let command = (self.state.folder().map(Path::to_owned), words);
        let first_number = *self.searches.first_numbers.entry(command).or_insert(self.searches.source_count);
        self.searches.source_count += roots.len();
        let search = Rc::new(search);
        let source = |(number, root): (usize, &&Arg)| {
            let root = Root { path: self.absolute_path(root)?, written: root.text.clone() };
            Some(Rc::new(Source { search: search.clone(), root, number }))
        };
        (first_number..).zip(roots).filter_map(source).collect()
    }

    /// Each result comes from the sources whose roots hold it.
    fn remember_sources(&mut self, results: &[Arg], sources: Vec<Rc<Source>>) {
        let by_root: HashMap<PathBuf, Rc<Source>> =
            sources.into_iter().map(|source| (normalize(&source.root.path), source)).collect();
        for result in results {
            let Some(key) = self.result_key(result) else { continue };
            // Two searches may give the same path, as `a=$(find . -mtime 1); b=$(find . -empty)` do.
            let known = self.searches.sources.entry(key.clone()).or_default();
            for source in key.ancestors().filter_map(|folder| by_root.get(folder)) {
                if known.iter().all(|earlier| earlier.number != source.number) {
                    known.push(source.clone());
                }
            }
        }
    }

    fn result_key(&self, result: &Arg) -> Option<PathBuf> {
        // What a filter leaves of a listing still comes from the same search.
        Some(normalize(&self.absolute_path(&Arg::new(some_of(&result.text), result.shape))?))
    }

    fn show_results(&mut self, source: &Source, takes_folders: bool) {
        if !self.spend(1) {
            return;
        }
        let Searches { look, objections, .. } = &mut self.searches;
        let objection = objections.entry((source.number, takes_folders)).or_insert_with(|| {
            let look = look.get_or_insert_with(|| Look::new(self.context, self.paths));
            look.objection(&source.search, &source.root, takes_folders)
        });
        if let Some(objection) = objection.clone() {
            self.add_effect(objection);
        }
    }
}
