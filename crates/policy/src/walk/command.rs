//! Follows a simple command: its assignments, its redirects, and which program it names.

use std::path::Path;

use super::files::Extent;
use super::program::Origin;
use super::state::{Outcome, State};
use super::variables::{Export, is_declaration};
use super::{BYTES_PER_UNIT, Input, STATEMENT_COST, Walker};
use crate::CUT_SEARCH_PATH_END;
use crate::arg::{Arg, Value};
use crate::bounds::Bound;
use crate::effect::{Access, Effect, FileUse, Forbidden, Opaque, Other};
use crate::names::NAMES;
use crate::step::{GrantWidth, Term, TermKind};
use crate::syntax::{Assignment, Redirect, Word, bare_text, program_name};
use crate::table::{Call, Node, TABLE};

/// What a program is taken for if the table does not list it.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum IfUnlisted {
    Unknown,
    /// One of the project's own tools, as after `uv run`.
    ProjectTool,
}

impl Walker<'_> {
    /// Walks something once for each folder that the shell may be in.
    pub(super) fn in_each_folder(&mut self, mut walk: impl FnMut(&mut Self) -> Outcome) -> Outcome {
        if self.state.folders.len() == 1 {
            return walk(self);
        }
        let before = self.state.clone();
        let mut merged: Option<(Outcome, Value)> = None;
        for folder in &before.folders {
            if !self.spend(STATEMENT_COST + before.size() / 2) {
                break;
            }
            self.state = before.clone();
            self.state.folders = vec![folder.clone()];
            let outcome = walk(self);
            match &mut merged {
                Some((merged_outcome, merged_output)) => {
                    merged_outcome.merge(&outcome);
                    *merged_output = merged_output.merge(&self.output);
                }
                None => merged = Some((outcome, self.output.clone())),
            }
        }
        self.state = before;
        let (outcome, output) = merged.unwrap_or_else(|| (self.unchanged(), Value::Unknown));
        self.output = output;
        self.state.merge(&outcome.ok);
        outcome
    }

    pub(super) fn walk_simple_command(
        &mut self,
        assignments: &[Assignment],
        words: &[Word],
        redirects: &[Redirect],
    ) -> Outcome {
        let text = self.step.text.clone();
        let span = self.step.span.clone();
        let source = self.step.source.clone();
        let input = self.input.clone();
        self.in_each_folder(|walker| {
            walker.input = input.clone();
            walker.in_step(&text, span.clone(), |walker| {
                walker.step.source = source.clone();
                walker.walk_in_one_folder(assignments, words, redirects)
            })
        })
    }

    fn walk_in_one_folder(&mut self, assignments: &[Assignment], words: &[Word], redirects: &[Redirect]) -> Outcome {
        let name = words.first().and_then(|word| bare_text(word));
        let args =
            if name.is_some_and(is_declaration) { self.expand_declaration(words) } else { self.expand_words(words) };
        let Some(program) = args.first() else { return self.walk_without_program(assignments, redirects) };

        self.walk_redirects(redirects);
        let before = self.state.clone();
        for Assignment { name, value } in assignments {
            let value = self.expand_assigned_value(value);
            // `IFS= read` is the usual way to read a line, and changes nothing else.
            if name != "IFS" || program.text != "read" {
                self.assign(name, &value, Export::Yes);
            }
        }
        if program.text == "exec" && redirects.iter().any(|redirect| redirect.is_stdin) {
            self.has_lost_input = true;
        }
        let mut outcome = self.walk_function_or_program(&args);

        // Assignments before a command mostly end with it, and a failed redirect skips the command.
        for Assignment { name, .. } in assignments {
            may_restore(name, &mut outcome.ok, &before);
            may_restore(name, &mut outcome.failed, &before);
        }
        if !redirects.is_empty() {
            outcome.failed.merge(&before);
        }
        outcome
    }

    fn walk_without_program(&mut self, assignments: &[Assignment], redirects: &[Redirect]) -> Outcome {
        let before = self.state.clone();
        for Assignment { name, value } in assignments {
            let value = self.expand_assigned_value(value);
            self.assign(name, &value, Export::No);
        }
        // Shells differ on whether the redirects see the assignments, so they are walked both ways.
        if !assignments.is_empty() {
            let after = std::mem::replace(&mut self.state, before.clone());
            self.walk_redirects(redirects);
            self.state = after;
        }
        if !redirects.is_empty() {
            self.state.merge(&before);
        }
        self.walk_redirects(redirects);
        // `$(<file)` gives what is in the file.
        self.output = match (self.input.clone(), redirects) {
            (Input::File(file), [only]) if only.is_stdin && assignments.is_empty() => self.pid_in(&file),
            _ => Value::Unknown,
        };
        self.unchanged()
    }

    fn walk_function_or_program(&mut self, args: &[Arg]) -> Outcome {
        let name = &args[0].text;
        if !self.functions.contains_key(name) {
            return self.walk_program(args, IfUnlisted::Unknown);
        }
        self.record_words(args, &[]);
        self.call_function(name, &args[1..]);
        let mut outcome = self.unchanged();
        // The definition may not have been reached, so a program of that name counts too.
        if TABLE.find(name, &args[1..]).is_some() {
            outcome.merge(&self.walk_program(args, IfUnlisted::Unknown));
        }
        outcome
    }

    /// Records a command's words for the rules. The kinds that `kinds` lacks are guessed.
    pub(super) fn record_words(&mut self, args: &[Arg], kinds: &[TermKind]) {
        self.step.terms = Vec::with_capacity(args.len());
        for (index, arg) in args.iter().enumerate() {
            let kind = kinds.get(index).copied().unwrap_or_else(|| guess_term_kind(args, index));
            self.step.terms.push(Term { text: arg.text.clone(), is_known: arg.is_known(), kind });
        }
        // All matches of one wildcard make one word, which is the wildcard itself.
        self.step.words = Vec::with_capacity(args.len());
        for matches in args.chunk_by(|a, b| a.pattern.is_some() && a.pattern == b.pattern) {
            let word = matches[0].pattern.as_deref().unwrap_or(&matches[0].text);
            self.step.words.push(word.into());
        }
        if !args.iter().all(Arg::is_exact) {
            self.step.bound = self.state.bounds().detail_lost_to();
        }
        if !args.iter().all(Arg::is_known) {
            self.step.grant_width = GrantWidth::SameRequest;
        }
    }

    /// Notes what the builtin or program `args[0]` does.
    pub(super) fn walk_program(&mut self, args: &[Arg], if_unlisted: IfUnlisted) -> Outcome {
        let Some((program, arguments)) = args.split_first() else { return self.unchanged() };
        self.output = Value::Unknown;
        let cost = args.iter().map(|arg| 1 + arg.text.len() / BYTES_PER_UNIT).sum();
        if !self.spend(cost) {
            return self.unchanged();
        }
        self.record_words(args, &[]);
        if !program.is_exact() {
            if program.is_download() {
                self.add_effect(Forbidden::RunsDownload);
            } else {
                self.add_effect(Opaque::ComputedProgram);
            }
            self.guess_commands(arguments);
            return self.unchanged();
        }
        if let Some(outcome) = self.walk_builtin(args) {
            return outcome;
        }

        let origin = if self.is_installed(&program.text) { Origin::Installed } else { Origin::Other };
        let first_effect = self.step.effects.len();
        let outcome = match self.find_in_table(&program.text, arguments) {
            Some((name, node)) => {
                // `RM` is `rm` on most disks of this system, but may be another program, and is never a builtin.
                let is_respelled =
                    self.paths.system.ignores_case() && TABLE.find(program_name(&program.text), arguments).is_none();
                if is_respelled && origin == Origin::Installed {
                    self.add_effect(Other::UnknownProgram);
                }
                let call = Call::read(args, name, node);
                self.note_database_wipe(args, Some(&call).filter(|_| origin == Origin::Installed));
                self.walk_call(&call, origin)
            }
            None => {
                if origin == Origin::Installed && if_unlisted == IfUnlisted::Unknown {
                    self.add_effect(Other::UnknownProgram);
                }
                self.note_database_wipe(args, None);
                self.mention_paths(arguments);
                self.guess_commands(arguments);
                self.unchanged()
            }
        };
        if origin == Origin::Other {
            let path = self.find_project_program(&program.text).unwrap_or_else(|| program.text.clone());
            let effects = match self.python_link(&path) {
                // Asking for its version loads nothing from the environment.
                Some(_) if self.step.effects.is_empty() => Vec::new(),
                Some(link) => {
                    let written_path = link.clone();
                    vec![Effect::File(FileUse { access: Access::Run, path: link, written_path, is_recursive: false })]
                }
                None => self.file_effects(&Arg::exact(path), Access::Run, Extent::File),
            };
            self.step.effects.splice(first_effect..first_effect, effects);
            self.forget_output();
        }
        outcome
    }

    pub(super) fn find_in_table(&self, program: &str, args: &[Arg]) -> Option<(&'static str, &'static Node)> {
        let system = self.paths.system;
        let by_usual_name =
            || if system.ignores_case() { TABLE.find(&system.program_name(program), args) } else { None };
        TABLE.find(program_name(program), args).or_else(by_usual_name)
    }

    /// Whether a program can be taken to be what its name says: it is not the project's, nor from some odd folder.
    pub(super) fn is_installed(&self, program: &str) -> bool {
        if !program.contains(['/', '\\']) {
            return self.find_project_program(program).is_none();
        }
        let Some(folder) = Path::new(program).parent() else { return false };
        if !folder.is_absolute() || program.contains("..") {
            return false;
        }
        let is_program_folder = NAMES.paths.program_folders.contains(&folder.to_string_lossy())
            || std::env::split_paths(self.context.search_path).any(|entry| entry == folder)
            || self.is_runtime_folder(folder);
        is_program_folder && !self.paths.is_in_workspace_or_temp(&self.paths.real_path(folder))
    }

    /// Where the `PATH` finds a bare name, if that is in the workspace or a temp folder.
    fn find_project_program(&self, name: &str) -> Option<String> {
        if name.contains(['/', '\\']) || self.context.search_path.is_empty() {
            return None;
        }
        let folder = self.state.folder().unwrap_or(self.paths.workspace);
        let entries = || std::env::split_paths(self.context.search_path);
        let has_program = |entry: &Path| self.paths.fs.is_file(&folder.join(entry).join(name));
        let is_local = |entry: &Path| entry.is_relative() || self.paths.is_in_workspace_or_temp(entry);

        if self.context.search_path.ends_with(CUT_SEARCH_PATH_END) && !entries().any(|entry| has_program(&entry)) {
            self.stop(Bound::SearchPath);
        }
        // Most search paths have no local entry, so looking at those first seldom touches the disk.
        let local_entries =
            self.local_search_path.get_or_init(|| entries().enumerate().filter(|(_, entry)| is_local(entry)).collect());
        let (index, _) = local_entries.iter().find(|(_, entry)| has_program(entry))?;
        let first_with_program = entries().take(index + 1).find(|entry| has_program(entry))?;
        if !is_local(&first_with_program) {
            return None;
        }
        Some(folder.join(first_with_program).join(name).to_string_lossy().into_owned())
    }
}

/// Widens a variable to cover the value that it had `before`.
fn may_restore(name: &str, state: &mut State, before: &State) {
    let value = state.get(name).merge(&before.get(name));
    state.set(name, value);
}

fn guess_term_kind(args: &[Arg], index: usize) -> TermKind {
    let may_take_value = |arg: &Arg| arg.text.starts_with('-') && !arg.text.contains('=');
    if index > 0 && args[index].text.starts_with('-') {
        TermKind::Flag
    } else if index > 1 && may_take_value(&args[index - 1]) {
        TermKind::OperandOrValue
    } else {
        TermKind::Operand
    }
}
