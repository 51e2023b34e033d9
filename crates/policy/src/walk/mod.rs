//! Statements to steps: follows a command line as the shell would run it, and notes what each part does.
//!
//! Every branch is walked, and where branches meet, what they disagree on becomes unknown. The work is bounded by
//! one budget; a command that uses it up is opaque.

mod arithmetic;
mod awk;
mod braces;
mod builtins;
mod command;
mod expand;
mod files;
mod flow;
mod glob;
mod program;
mod searches;
mod sed;
mod state;
mod variables;
mod wrappers;

use std::cell::OnceCell;
use std::collections::HashMap;
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::rc::Rc;

use shelld_protocol::{Env, shorten};
use state::{Outcome, State};

use crate::arg::{Arg, Value};
use crate::effect::{Effect, Step};
use crate::places::Places;
use crate::syntax::{self, Dialect, Fault, MAX_DEPTH, Script};

/// Units of work for one action. A word costs one, as do 64 bytes of text; a command or a path costs several.
const BUDGET: usize = 100_000;
const STATEMENT_COST: usize = 16;
const BYTES_PER_UNIT: usize = 64;
/// Characters of a part that are shown.
const MAX_TEXT_CHARS: usize = 200;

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

pub(crate) struct Walker<'a> {
    places: &'a Places<'a>,
    search_path: &'a str,
    /// Its entries that are relative, or in the workspace or a temp folder, and where each stands in it.
    local_path: OnceCell<Vec<(usize, PathBuf)>>,
    steps: Vec<Step>,
    /// The step that effects now belong to.
    step: Step,
    state: State,
    dialect: Dialect,
    /// The text being walked. Spans are only kept for the action's own.
    source: Rc<str>,
    is_original: bool,
    input: Input,
    /// What the last command printed.
    output: Value,
    functions: HashMap<String, (Rc<Script>, Rc<str>)>,
    /// The functions being called, each with how many forks there were when it began.
    calls: Vec<(String, usize)>,
    forks: usize,
    /// The states at `break`, `continue` and `return`.
    jumps: Option<State>,
    /// The states in which an error may have skipped the rest of a line.
    aborts: Option<State>,
    /// Symbolic links that the command makes, and where they point.
    links: Vec<(PathBuf, PathBuf)>,
    /// `exec` has replaced the shell's input.
    has_lost_input: bool,
    /// Some variable has been given text that would run a command if arithmetic met it.
    has_loaded_variable: bool,
    depth: usize,
    budget: usize,
}

impl<'a> Walker<'a> {
    pub fn new(places: &'a Places<'a>, search_path: &'a str, folder: PathBuf, home: &Path) -> Self {
        Self {
            places,
            search_path,
            local_path: OnceCell::new(),
            steps: Vec::new(),
            step: Step::default(),
            state: State::new(folder, home),
            dialect: Dialect::Bash,
            source: "".into(),
            is_original: true,
            input: Input::Terminal,
            output: Value::Unknown,
            functions: HashMap::new(),
            calls: Vec::new(),
            forks: 0,
            jumps: None,
            aborts: None,
            links: Vec::new(),
            has_lost_input: false,
            has_loaded_variable: false,
            depth: 0,
            budget: BUDGET,
        }
    }

    /// Reads commands as `shell` does.
    pub fn speak(&mut self, shell: &str) {
        self.dialect = Dialect::of(shell).unwrap_or(Dialect::Sh);
    }

    /// Takes in the shell that is started, and the variables that it gets.
    pub fn start(&mut self, shell: Option<&str>, env: Option<&Env>) {
        self.speak(shell.unwrap_or("bash"));
        for (name, value) in env.into_iter().flatten() {
            self.in_step(&format!("{name}={value}"), None, |walker| walker.assign(name, &Arg::exact(value), true));
        }
        if let Some(shell) = shell.filter(|shell| Dialect::of(shell).is_none() || !self.is_installed(shell)) {
            self.in_step(shell, None, |walker| drop(walker.run(&[Arg::exact(shell)])));
        }
    }

    pub fn command(&mut self, text: &str) {
        self.in_step(text, Some(0..text.len()), |walker| drop(walker.text(text, true)));
    }

    pub fn finish(mut self) -> Vec<Step> {
        if self.budget == 0 {
            let shell_effects = vec![Effect::Opaque(Fault::TooLong.describe())];
            self.steps.push(Step { text: "the command".into(), shell_effects, ..Step::default() });
        }
        self.steps
    }

    /// False once the budget is used up.
    fn spend(&mut self, units: usize) -> bool {
        self.budget = self.budget.saturating_sub(units);
        self.budget > 0
    }

    fn spend_bytes(&mut self, bytes: usize) -> bool {
        self.spend(1 + bytes / BYTES_PER_UNIT)
    }

    fn does(&mut self, effect: Effect) {
        self.step.effects.push(effect);
    }

    fn shell_does(&mut self, effect: Effect) {
        self.step.shell_effects.push(effect);
    }

    /// Gathers what `walk` finds into a new step, which is kept if it has a program or an effect.
    fn in_step<T>(&mut self, text: &str, span: Option<Range<usize>>, walk: impl FnOnce(&mut Self) -> T) -> T {
        let step = Step { text: shorten(text, MAX_TEXT_CHARS), span, is_guess: self.step.is_guess, ..Step::default() };
        let (outer, place) = (std::mem::replace(&mut self.step, step), self.steps.len());
        let result = walk(self);
        let step = std::mem::replace(&mut self.step, outer);
        if !step.terms.is_empty() || step.all_effects().next().is_some() {
            self.steps.insert(place, step);
        }
        result
    }

    /// Goes one level deeper, unless that is too deep.
    fn nested(&mut self, walk: impl FnOnce(&mut Self) -> Outcome) -> Outcome {
        if self.depth >= MAX_DEPTH {
            self.shell_does(Effect::Opaque(Fault::TooDeep.describe()));
            return self.here();
        }
        self.depth += 1;
        let outcome = walk(self);
        self.depth -= 1;
        outcome
    }

    /// Walks something that runs in a process of its own, and so cannot change this shell.
    fn apart(&mut self, walk: impl FnOnce(&mut Self)) {
        let saved = (self.state.clone(), self.jumps.take(), self.dialect, self.input.clone());
        let aborts = self.aborts.take();
        walk(self);
        (self.state, self.jumps, self.dialect, self.input) = saved;
        self.aborts = aborts;
    }

    /// The outcome of something that leaves the shell as it is now.
    fn here(&self) -> Outcome {
        Outcome::both(self.state.clone())
    }

    /// Parses and walks shell text.
    fn text(&mut self, text: &str, is_original: bool) -> Outcome {
        // Only text within text can be met again and again.
        if !is_original && !self.spend(10 + text.len() / 8) {
            return self.here();
        }
        let parsed = syntax::parse(text, self.dialect, self.depth);
        if let Some(fault) = parsed.fault {
            self.shell_does(Effect::Opaque(fault.describe()));
        }
        self.within(text.into(), is_original, &parsed.script)
    }

    fn within(&mut self, source: Rc<str>, is_original: bool, script: &Script) -> Outcome {
        let outer =
            (std::mem::replace(&mut self.source, source), std::mem::replace(&mut self.is_original, is_original));
        let outcome = self.script(script);
        (self.source, self.is_original) = outer;
        outcome
    }
}
