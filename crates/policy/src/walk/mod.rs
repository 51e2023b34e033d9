//! Follows a command line as the shell would run it, and turns it into steps with their effects.
//!
//! Every branch is walked, and where branches meet, what they disagree on becomes unknown. Where the walk reaches
//! one of its bounds, it calls `stop` or `lose_detail`, which `crate::bounds` explains.

mod arithmetic;
mod awk;
mod braces;
mod builtins;
mod command;
mod environments;
mod expand;
mod field;
mod files;
mod find;
mod flow;
mod glob;
mod guesses;
mod jobs;
mod listings;
mod loops;
mod losses;
mod output;
mod pid_files;
mod printed;
mod program;
mod redirects;
mod requests;
mod scripts;
mod searches;
mod sed;
mod shells;
mod state;
mod variables;
mod wrappers;
mod xargs;

use std::cell::OnceCell;
use std::collections::HashMap;
use std::ops::Range;
use std::path::PathBuf;
use std::rc::Rc;

use command::IfUnlisted;
use losses::RepositoryLook;
use searches::Searches;
use shelld_protocol::{Env, Syntax, shorten};
use state::{Outcome, State};
use variables::Export;

use crate::Context;
use crate::arg::{Arg, Value};
use crate::bounds::{BUDGET, BUDGET_PER_WORD, Bound, MAX_ADDED_BUDGET, MAX_DEPTH, MAX_ENV_VARIABLES};
use crate::effect::{Effect, Opaque};
use crate::paths::{Link, Paths};
use crate::step::{MAX_TEXT_CHARS, Step};
use crate::syntax::{self, ParseError, Script};

const STATEMENT_COST: usize = 16;
const BYTES_PER_UNIT: usize = 64;

/// Where a command's input comes from.
#[derive(Debug, Clone, Default)]
enum Input {
    #[default]
    Terminal,
    File(Arg),
    /// A heredoc or here-string.
    Text(Value),
    Pipe(Value),
}

impl Input {
    fn value(&self) -> Value {
        match self {
            Self::Text(value) | Self::Pipe(value) => value.clone(),
            Self::File(path) if path.is_download() => Value::Download,
            Self::Terminal | Self::File(_) => Value::Unknown,
        }
    }
}

/// Shell text that is being walked.
#[derive(Clone)]
struct Source {
    text: Rc<str>,
    /// It is the action's own text and not text within it, so its spans can be reported.
    is_original: bool,
}

#[derive(Clone)]
struct Function {
    body: Rc<Script>,
    /// The text that the spans in `body` refer to.
    text: Rc<str>,
}

/// A function that is being called.
struct Frame {
    name: String,
    forks_at_call: usize,
}

pub(crate) struct Walker<'a> {
    context: &'a Context<'a>,
    paths: &'a Paths<'a>,
    /// The entries of the search path that are relative, or in the workspace or a temp folder, each with its index.
    local_search_path: OnceCell<Vec<(usize, PathBuf)>>,
    steps: Vec<Step>,
    /// The step to which effects are being added.
    step: Step,
    /// The unfinished steps around it.
    outer_steps: Vec<Step>,
    state: State,
    syntax: Syntax,
    source: Source,
    input: Input,
    /// What the last command printed.
    output: Value,
    functions: HashMap<String, Function>,
    call_stack: Vec<Frame>,
    /// How many pipelines and background jobs surround the present command.
    forks: usize,
    /// How many loops, functions and process substitutions surround it.
    unordered_depth: usize,
    /// The merged states at `break`, `continue` and `return`.
    jumps: Option<State>,
    /// The merged states in which an error may have skipped the rest of a line.
    aborts: Option<State>,
    links: Vec<Link>,
    searches: Searches<'a>,
    repository_look: RepositoryLook,
    /// `exec` has replaced the shell's input.
    has_lost_input: bool,
    /// Some variable has been given text that would run a command if arithmetic met it.
    has_command_in_variable: bool,
    /// Some arguments are being tried as a command. Each later one gets its own turn, so they need no guesses.
    is_guessing_words: bool,
    depth: usize,
    budget: usize,
    added_budget: usize,
}

impl<'a> Walker<'a> {
    pub fn new(context: &'a Context<'a>, paths: &'a Paths<'a>, folder: PathBuf) -> Self {
        Self {
            context,
            paths,
            local_search_path: OnceCell::new(),
            steps: Vec::new(),
            step: Step::default(),
            outer_steps: Vec::new(),
            state: State::new(folder, context.home),
            syntax: Syntax::Bash,
            source: Source { text: "".into(), is_original: true },
            input: Input::Terminal,
            output: Value::Unknown,
            functions: HashMap::new(),
            call_stack: Vec::new(),
            forks: 0,
            unordered_depth: 0,
            jumps: None,
            aborts: None,
            links: Vec::new(),
            searches: Searches::default(),
            repository_look: RepositoryLook::default(),
            has_lost_input: false,
            has_command_in_variable: false,
            is_guessing_words: false,
            depth: 0,
            budget: BUDGET,
            added_budget: 0,
        }
    }

    pub fn use_syntax_of(&mut self, shell: &str) {
        self.syntax = Syntax::of(shell).unwrap_or(Syntax::Sh);
    }

    /// Adds steps for the variables that a shell gets, and for the shell itself unless it is an ordinary one.
    pub fn start_shell(&mut self, shell: Option<&str>, env: Option<&Env>) {
        self.use_syntax_of(shell.unwrap_or("bash"));
        for (name, value) in env.into_iter().flatten() {
            self.in_step(&format!("{name}={value}"), None, |walker| {
                walker.assign(name, &Arg::exact(value), Export::Yes)
            });
            if self.state.variable_count() > MAX_ENV_VARIABLES {
                self.state.drop_variable(name);
            }
        }
        let Some(shell) = shell else { return };
        if Syntax::of(shell).is_none() || !self.is_installed(shell) {
            self.in_step(shell, None, |walker| walker.walk_program(&[Arg::exact(shell)], IfUnlisted::Unknown));
        }
    }

    pub fn walk_command_line(&mut self, text: &str) {
        let source = Source { text: text.into(), is_original: true };
        self.in_step(text, Some(0..text.len()), |walker| walker.parse_and_walk(source));
    }

    pub fn finish(mut self) -> Vec<Step> {
        self.steps.extend(self.state.bounds().stopped_by().map(Step::stopped_by));
        self.steps
    }

    /// Notes that a bound has kept something from being looked at.
    fn stop(&self, bound: Bound) {
        self.state.bounds().stop(bound);
    }

    /// Notes that a bound has made a value unknown.
    fn lose_detail(&self, bound: Bound) {
        self.state.bounds().lose_detail(bound);
    }

    /// Notes that an effect depends on something that is not known exactly, for which a bound may be the cause.
    fn note_inexact_value(&self) {
        if let Some(bound) = self.state.bounds().detail_lost_to() {
            self.stop(bound);
        }
    }

    /// Adds to the budget for the words that one word has become.
    fn add_budget(&mut self, word_count: usize) {
        if self.budget > 0 && word_count > 1 {
            let units = (word_count * BUDGET_PER_WORD).min(MAX_ADDED_BUDGET - self.added_budget);
            self.added_budget += units;
            self.budget += units;
        }
    }

    /// Gives false once the budget is used up.
    fn spend(&mut self, units: usize) -> bool {
        self.budget = self.budget.saturating_sub(units);
        if self.budget == 0 {
            self.stop(Bound::Length);
        }
        self.budget > 0
    }

    fn spend_bytes(&mut self, bytes: usize) -> bool {
        self.spend(1 + bytes / BYTES_PER_UNIT)
    }

    fn add_effect(&mut self, effect: impl Into<Effect>) {
        self.step.effects.push(effect.into());
    }

    fn add_shell_effect(&mut self, effect: impl Into<Effect>) {
        self.step.shell_effects.push(effect.into());
    }

    /// Gathers what `walk` finds into a new step, which is kept if it has a program or an effect.
    fn in_step<T>(&mut self, text: &str, span: Option<Range<usize>>, walk: impl FnOnce(&mut Self) -> T) -> T {
        let step = Step { text: shorten(text, MAX_TEXT_CHARS), span, is_guess: self.step.is_guess, ..Step::default() };
        self.outer_steps.push(std::mem::replace(&mut self.step, step));
        // A step is listed before the steps inside it.
        let index = self.steps.len();
        let result = walk(self);
        let outer_step = self.outer_steps.pop().unwrap_or_default();
        let step = std::mem::replace(&mut self.step, outer_step);
        if !step.terms.is_empty() || step.all_effects().next().is_some() {
            self.steps.insert(index, step);
        }
        result
    }

    /// Goes one level deeper. Gives `None` if that is too deep.
    fn nested<T>(&mut self, walk: impl FnOnce(&mut Self) -> T) -> Option<T> {
        if self.depth >= MAX_DEPTH {
            self.stop(Bound::Depth);
            return None;
        }
        self.depth += 1;
        let result = walk(self);
        self.depth -= 1;
        Some(result)
    }

    /// Walks something that runs in a process of its own, and so cannot change this shell.
    fn in_subshell<T>(&mut self, walk: impl FnOnce(&mut Self) -> T) -> T {
        let state = self.state.clone();
        let input = self.input.clone();
        let syntax = self.syntax;
        let jumps = self.jumps.take();
        let aborts = self.aborts.take();
        let result = walk(self);
        self.state = state;
        self.input = input;
        self.syntax = syntax;
        self.jumps = jumps;
        self.aborts = aborts;
        result
    }

    /// The outcome of something that leaves the shell as it is.
    fn unchanged(&self) -> Outcome {
        Outcome::both(self.state.clone())
    }

    /// Walks shell text that stands within the command, such as that of `eval` or of backticks.
    fn walk_inner_text(&mut self, text: &str) -> Outcome {
        // Unlike the command's own text, this may be parsed again and again, so it is charged for.
        if !self.spend(10 + text.len() / 8) {
            return self.unchanged();
        }
        let was_guessing_words = std::mem::take(&mut self.is_guessing_words);
        let outcome = self.parse_and_walk(Source { text: text.into(), is_original: false });
        self.is_guessing_words = was_guessing_words;
        outcome
    }

    fn parse_and_walk(&mut self, source: Source) -> Outcome {
        let parsed = syntax::parse(&source.text, self.syntax, self.depth);
        match parsed.error {
            Some(ParseError::Bound(bound)) => self.stop(bound),
            Some(error) => self.add_shell_effect(Opaque::Unparsed(error)),
            None => {}
        }
        self.walk_script_from(source, &parsed.script)
    }

    fn walk_script_from(&mut self, source: Source, script: &Script) -> Outcome {
        let outer_source = std::mem::replace(&mut self.source, source);
        let outcome = self.walk_script(script);
        self.source = outer_source;
        outcome
    }
}
