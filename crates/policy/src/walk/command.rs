//! A simple command: its assignments, its redirects, and which program it names.

use std::path::Path;

use super::state::Outcome;
use super::{Input, STATEMENT_COST, Walker};
use crate::arg::{Arg, Shape, Value};
use crate::effect::{Access, Breadth, Effect, Place, Term};
use crate::names::NAMES;
use crate::syntax::{Assignment, Redirect, Target, Word, bare, program_name};
use crate::table::{Call, TABLE};

impl Walker<'_> {
    /// Walks something once for each folder that the shell may be in.
    pub(super) fn in_each_folder(&mut self, mut walk: impl FnMut(&mut Self) -> Outcome) -> Outcome {
        if self.state.folders.len() == 1 {
            return walk(self);
        }
        let (before, mut merged, mut output) = (self.state.clone(), None::<Outcome>, None::<Value>);
        for folder in &before.folders {
            if !self.spend(STATEMENT_COST + before.weight() / 2) {
                break;
            }
            self.state = before.clone();
            self.state.folders = vec![folder.clone()];
            let outcome = walk(self);
            output = Some(output.map_or(self.output.clone(), |other| other.or(&self.output)));
            match &mut merged {
                Some(merged) => merged.merge(&outcome),
                None => merged = Some(outcome),
            }
        }
        (self.state, self.output) = (before, output.unwrap_or_default());
        let outcome = merged.unwrap_or_else(|| self.here());
        self.state.merge(&outcome.ok);
        outcome
    }

    pub(super) fn simple(&mut self, assignments: &[Assignment], words: &[Word], redirects: &[Redirect]) -> Outcome {
        let (text, span) = (self.step.text.clone(), self.step.span.clone());
        let input = self.input.clone();
        self.in_each_folder(|walker| {
            walker.input = input.clone();
            walker.in_step(&text, span.clone(), |walker| walker.simple_here(assignments, words, redirects))
        })
    }

    fn simple_here(&mut self, assignments: &[Assignment], words: &[Word], redirects: &[Redirect]) -> Outcome {
        let is_declaration = matches!(
            words.first().and_then(|name| bare(name)),
            Some("export" | "declare" | "typeset" | "local" | "readonly")
        );
        let args = if is_declaration { self.declared_words(words) } else { self.words(words) };
        if !args.is_empty() {
            self.redirects(redirects);
        }
        let before = self.state.clone();
        for Assignment { name, value } in assignments {
            let value = self.assigned_value(value);
            if name != "IFS" || args.first().is_none_or(|program| program.text != "read") {
                self.assign(name, &value, !args.is_empty());
            }
        }
        if args.is_empty() {
            // Shells differ on whether these see the assignments.
            let after = std::mem::replace(&mut self.state, before.clone());
            if !assignments.is_empty() {
                self.redirects(redirects);
            }
            self.state = after;
            if !redirects.is_empty() {
                self.state.merge(&before);
            }
            self.redirects(redirects);
            self.output = Value::Unknown;
            return self.here();
        }
        if redirects.iter().any(|redirect| redirect.is_stdin) && args[0].text == "exec" {
            self.has_lost_input = true;
        }
        let mut outcome = if self.functions.contains_key(&args[0].text) {
            self.spell(&args, &[]);
            self.call(&args[0].text, &args[1..]);
            // The definition may not have been reached, so a program of that name counts too.
            let mut outcome = self.here();
            if TABLE.program(&args[0].text).is_some() {
                outcome.merge(&self.run(&args));
            }
            outcome
        } else {
            self.run(&args)
        };
        // Assignments before a command mostly end with it, and a failed redirect skips the command.
        if !assignments.is_empty() {
            for Assignment { name, .. } in assignments {
                for state in [&mut outcome.ok, &mut outcome.failed] {
                    state.set(name, state.get(name).or(&before.get(name)));
                }
            }
        }
        if !redirects.is_empty() {
            outcome.failed.merge(&before);
        }
        outcome
    }

    pub(super) fn redirects(&mut self, redirects: &[Redirect]) {
        for redirect in redirects {
            let (word, access) = match &redirect.target {
                Target::Text(body) => {
                    let text = body.get().map_or(Value::Unknown, |body| Value::from(&self.single(body)));
                    if redirect.is_stdin {
                        self.input = Input::Text(text);
                    }
                    continue;
                }
                Target::Read(word) => (word, Access::Read),
                Target::Write(word) | Target::Duplicate(word) => (word, Access::Write),
            };
            let is_duplicate = matches!(redirect.target, Target::Duplicate(_));
            self.in_each_folder(|walker| {
                let paths = walker.words(std::slice::from_ref(word));
                for path in &paths {
                    let is_descriptor = path.text.trim_end_matches('-').bytes().all(|byte| byte.is_ascii_digit());
                    if !(is_duplicate && is_descriptor && matches!(path.shape, Shape::Exact | Shape::Numeric)) {
                        walker.redirect_to(path, access, is_duplicate);
                    }
                }
                if redirect.is_stdin {
                    walker.input = match &paths[..] {
                        [path] if matches!(path.shape, Shape::Pipe { .. }) => Input::Pipe(walker.output.clone()),
                        [path] if !is_duplicate => Input::File(path.clone()),
                        _ => Input::Pipe(Value::Unknown),
                    };
                }
                walker.here()
            });
        }
    }

    fn redirect_to(&mut self, path: &Arg, access: Access, is_duplicate: bool) {
        // bash expands the word after `>&` a second time.
        if is_duplicate
            && (!path.is_known() || path.text.contains(['$', '`', '\\', '\'', '"', '(', '*', '?', '[', '~', '{']))
        {
            self.shell_does(Effect::opaque("redirects to a descriptor or file that is computed"));
        }
        if path.start().starts_with("/dev/tcp/") || path.start().starts_with("/dev/udp/") {
            return self.shell_does(Effect::beyond("uses the network"));
        }
        let effects = self.file_effects(path, access, false);
        self.step.shell_effects.extend(effects);
    }

    /// Records a command's words for the rules.
    pub(super) fn spell(&mut self, args: &[Arg], places: &[Place]) {
        let place = |index: usize| match places.get(index) {
            Some(place) => *place,
            None if index > 0 && args[index].text.starts_with('-') => Place::Flag,
            None if index > 1 && args[index - 1].text.starts_with('-') && !args[index - 1].text.contains('=') => {
                Place::Unsure
            }
            None => Place::Operand,
        };
        let term = |(index, arg): (usize, &Arg)| Term {
            text: arg.text.clone(),
            is_known: arg.is_known(),
            place: place(index),
        };
        self.step.terms = args.iter().enumerate().map(term).collect();
        let firsts = args.chunk_by(|a, b| a.pattern.is_some() && a.pattern == b.pattern).map(|matches| &matches[0]);
        self.step.words = firsts.map(|arg| arg.pattern.as_deref().unwrap_or(&arg.text).into()).collect();
        if !args.iter().all(Arg::is_known) {
            self.step.breadth = Breadth::Request;
        }
    }

    /// Notes what the builtin or program `args[0]` does.
    pub(super) fn run(&mut self, args: &[Arg]) -> Outcome {
        self.run_as(args, false)
    }

    /// If `is_tool`, a program that the table lacks is the project's own.
    pub(super) fn run_as(&mut self, args: &[Arg], is_tool: bool) -> Outcome {
        let Some(program) = args.first() else { return self.here() };
        self.output = Value::Unknown;
        if !self.spend(args.iter().map(|arg| 1 + arg.text.len() / super::BYTES_PER_UNIT).sum()) {
            return self.here();
        }
        self.spell(args, &[]);
        if program.shape != Shape::Exact {
            self.does(if program.is_download() {
                Effect::Forbidden("runs what it downloads".into())
            } else {
                Effect::opaque("runs a program whose name is computed")
            });
            self.guess(&args[1..]);
            return self.here();
        }
        if let Some(outcome) = self.builtin(args) {
            return outcome;
        }
        let is_installed = self.is_installed(&program.text);
        let (mut outcome, first_effect) = (self.here(), self.step.effects.len());
        match TABLE.program(program_name(&program.text)) {
            Some((name, named)) => outcome = self.program(&Call::read(args, name, named), !is_installed),
            None => {
                if is_installed && !is_tool {
                    self.does(Effect::beyond("runs a program whose effects are unknown"));
                }
                self.mention(&args[1..]);
                self.guess(&args[1..]);
            }
        }
        if !is_installed {
            let path = self.project_program(&program.text).unwrap_or_else(|| program.text.clone());
            let effects = self.file_effects(&Arg::exact(path), Access::Run, false);
            self.step.effects.splice(first_effect..first_effect, effects);
            self.blur_output();
        }
        outcome
    }

    /// Whether a program can be taken to be what its name says: it is not the project's, nor from some odd folder.
    pub(super) fn is_installed(&self, program: &str) -> bool {
        if !program.contains(['/', '\\']) {
            return self.project_program(program).is_none();
        }
        let Some(folder) = Path::new(program).parent().filter(|folder| folder.is_absolute() && !program.contains(".."))
        else {
            return false;
        };
        let is_usual = NAMES.paths.program_folders.has(&folder.to_string_lossy())
            || std::env::split_paths(self.search_path).any(|listed| listed == folder);
        is_usual && !self.places.is_local(&self.places.real(folder))
    }

    /// Where the `PATH` finds a bare name, if that is in the workspace or a temp folder.
    fn project_program(&self, name: &str) -> Option<String> {
        if name.contains(['/', '\\']) || self.search_path.is_empty() {
            return None;
        }
        let folder = self.state.folders[0].as_deref().unwrap_or(self.places.workspace);
        let folders = || std::env::split_paths(self.search_path);
        let has_it = |listed: &Path| self.places.fs.is_file(&folder.join(listed).join(name));
        let is_local = |listed: &Path| listed.is_relative() || self.places.is_local(listed);
        let local =
            self.local_path.get_or_init(|| folders().enumerate().filter(|(_, listed)| is_local(listed)).collect());
        let (position, _) = local.iter().find(|(_, listed)| has_it(listed))?;
        let found = folders().take(position + 1).find(|listed| has_it(listed)).filter(|listed| is_local(listed))?;
        Some(folder.join(found).join(name).to_string_lossy().into_owned())
    }
}
