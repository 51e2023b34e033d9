//! Lists, pipelines, branches, loops and functions.

use std::rc::Rc;

use super::state::{Outcome, State};
use super::{Input, STATEMENT_COST, Walker};
use crate::arg::{Arg, Shape, Value};
use crate::effect::{Breadth, Effect};
use crate::syntax::{Body, ForHead, Joint, Script, Statement, Word};

/// A loop over more words than this is walked with an unknown word.
const MAX_UNROLLED: usize = 256;
/// Passes over a loop's body, after which what it keeps changing is taken as unknown.
const MAX_PASSES: usize = 3;

impl Walker<'_> {
    pub(super) fn script(&mut self, script: &Script) -> Outcome {
        self.nested(|walker| {
            let (mut outcome, mut outputs) = (walker.here(), Vec::new());
            let mut end = script.first().map_or(0, |first| first.span.start);
            for list in script.split_inclusive(|last| matches!(last.joint, Joint::Next | Joint::Background)) {
                walker.state = outcome.either();
                if let Some(aborted) =
                    walker.aborts.as_ref().filter(|_| walker.source[end..list[0].span.start].contains('\n'))
                {
                    walker.state.merge(aborted);
                }
                end = list[list.len() - 1].span.end;
                if list.last().is_some_and(|last| last.joint == Joint::Background) {
                    walker.forked(|walker| drop(walker.list(list, &mut outputs)));
                    outcome = walker.here();
                } else {
                    outcome = walker.list(list, &mut outputs);
                }
            }
            walker.output = match &outputs[..] {
                [only] => only.clone(),
                all if all.contains(&Value::Download) => Value::Download,
                _ => Value::Unknown,
            };
            outcome
        })
    }

    fn forked(&mut self, walk: impl FnOnce(&mut Self)) {
        self.forks += 1;
        self.apart(walk);
        self.forks -= 1;
    }

    fn list(&mut self, list: &[Statement], outputs: &mut Vec<Value>) -> Outcome {
        let (mut outcome, mut joint) = (self.here(), Joint::Next);
        for pipeline in list.split_inclusive(|last| last.joint != Joint::Pipe) {
            self.state = if joint == Joint::Or { outcome.failed.clone() } else { outcome.ok.clone() };
            let mut next = self.pipeline(pipeline);
            match joint {
                Joint::And => next.failed.merge(&outcome.failed),
                Joint::Or => next.ok.merge(&outcome.ok),
                _ => {}
            }
            outputs.push(std::mem::take(&mut self.output));
            (outcome, joint) = (next, pipeline[pipeline.len() - 1].joint);
        }
        outcome
    }

    fn pipeline(&mut self, pipeline: &[Statement]) -> Outcome {
        let outcome = match pipeline {
            [only] => self.statement(only),
            _ => {
                let (mut input, mut after) = (self.input.clone(), self.state.clone());
                for statement in pipeline {
                    self.forked(|walker| {
                        walker.input = input.clone();
                        after = walker.statement(statement).either();
                    });
                    if input.value() == Value::Download {
                        self.output = Value::Download;
                    }
                    input = Input::Pipe(self.output.clone());
                }
                // zsh runs the last command in the shell itself.
                self.state.merge(&after);
                self.here()
            }
        };
        if pipeline[0].negated { Outcome { ok: outcome.failed, failed: outcome.ok } } else { outcome }
    }

    fn statement(&mut self, statement: &Statement) -> Outcome {
        if !self.spend(STATEMENT_COST + self.state.weight() / 2) {
            return self.here();
        }
        let source = self.source.clone();
        let span = if self.is_original { Some(statement.span.clone()) } else { self.step.span.clone() };
        self.in_step(&source[statement.span.clone()], span, |walker| {
            let input = walker.input.clone();
            walker.output = Value::Unknown;
            let outcome = match &statement.body {
                Body::Simple { assignments, words } => walker.simple(assignments, words, &statement.redirects),
                body => {
                    let before = walker.state.clone();
                    walker.redirects(&statement.redirects);
                    let mut outcome = walker.compound(body);
                    if !statement.redirects.is_empty() {
                        outcome.failed.merge(&before);
                    }
                    outcome
                }
            };
            if !statement.redirects.iter().all(|redirect| redirect.is_stdin) && matches!(walker.output, Value::Text(_))
            {
                walker.output = Value::Unknown;
            }
            walker.input = if walker.has_lost_input { Input::Pipe(Value::Unknown) } else { input };
            outcome
        })
    }

    fn compound(&mut self, body: &Body) -> Outcome {
        match body {
            Body::Simple { .. } => {}
            Body::Group(script) => return self.script(script),
            Body::Subshell(script) => self.apart(|walker| drop(walker.script(script))),
            Body::Test(words) => self.double_brackets(words),
            Body::Arithmetic(expression) => self.arithmetic(expression),
            Body::If(lists) => return self.branches(lists),
            Body::While { condition, body } => self.repeat(|walker| {
                walker.state = walker.script(condition).either();
                walker.jump();
                walker.script(body).either()
            }),
            Body::For { head: ForHead::Arithmetic(expression), body } => {
                self.arithmetic(expression);
                self.repeat(|walker| {
                    walker.state = walker.script(body).either();
                    walker.arithmetic(expression);
                    walker.state.clone()
                });
            }
            Body::For { head: ForHead::Words { name, words }, body } => self.for_each(name, words, body),
            Body::Case { words, arms } => {
                words.iter().for_each(|word| drop(self.single(word)));
                // An arm may fall through to the next.
                for arm in arms {
                    let before = self.state.clone();
                    self.state = self.script(arm).either();
                    self.state.merge(&before);
                }
                self.blur_output();
            }
            Body::Function { name, body } => self.define(name, body),
        }
        self.here()
    }

    /// What several branches or passes print is not what the last one printed.
    pub(super) fn blur_output(&mut self) {
        self.output = self.output.or(&Value::Unknown);
    }

    fn branches(&mut self, lists: &[Script]) -> Outcome {
        let mut ends = Vec::new();
        for branch in lists.chunks(2) {
            let first = self.script(&branch[0]);
            let Some(body) = branch.get(1) else {
                self.state = first.either();
                break;
            };
            self.state = first.ok;
            ends.push(self.script(body).either());
            self.state = first.failed;
        }
        ends.iter().for_each(|end| self.state.merge(end));
        self.blur_output();
        self.here()
    }

    /// Notes that a loop or a function may end in the present state.
    pub(super) fn jump(&mut self) {
        match &mut self.jumps {
            Some(jumps) => jumps.merge(&self.state),
            None => self.jumps = Some(self.state.clone()),
        }
    }

    /// Notes that an error here would make the shell go on with the next line.
    pub(super) fn may_abort(&mut self) {
        self.spend(self.state.weight() / 2);
        self.aborts.get_or_insert_with(|| self.state.clone()).merge(&self.state);
    }

    /// Walks a body once, and goes on from wherever it may have ended.
    fn pass(&mut self, body: impl FnOnce(&mut Self) -> State) {
        let outer = self.jumps.take();
        self.state = body(self);
        if let Some(jumps) = std::mem::replace(&mut self.jumps, outer) {
            self.state.merge(&jumps);
            // `break 2` and `return` go further out.
            self.jump();
        }
        self.blur_output();
    }

    /// Walks a loop's body until it has been seen in every state that it can start in.
    fn repeat(&mut self, body: impl Fn(&mut Self) -> State) {
        for passes in 1.. {
            let before = self.state.clone();
            self.pass(&body);
            let after = std::mem::replace(&mut self.state, before.clone());
            self.state.merge(&after);
            if self.state == before || passes > MAX_PASSES || self.budget == 0 {
                break;
            } else if passes == MAX_PASSES {
                self.state.forget_all();
                self.state.add_folder(None);
            }
        }
    }

    fn for_each(&mut self, name: &str, words: &[Word], body: &Script) {
        let mut items: Vec<Arg> = Vec::new();
        self.in_each_folder(|walker| {
            let found = walker.words(words);
            if items != found {
                items.extend(found);
            }
            walker.here()
        });
        if items.len() > MAX_UNROLLED {
            items = vec![summary(&items)];
        }
        let is_exact = self.state.folders.len() == 1 && items.iter().all(|item| item.shape == Shape::Exact);
        if items.is_empty() {
            items.push(Arg::unknown("…", true));
        }
        for item in &items {
            let pass = |walker: &mut Self| {
                walker.assign(name, item, false);
                walker.script(body).either()
            };
            if is_exact && item.pattern.is_none() && item.is_known() {
                let before = self.state.clone();
                self.pass(pass);
                // `select` and `break` may skip any of them.
                self.state.merge(&before);
            } else {
                self.repeat(pass);
            }
        }
    }

    fn define(&mut self, name: &str, body: &Rc<Script>) {
        self.shell_does(Effect::beyond(format!("defines the function `{name}`, which changes what commands do")));
        self.step.breadth = Breadth::Request;
        self.functions.insert(name.into(), (body.clone(), self.source.clone()));
        // It may be called later, with any arguments and after any assignment.
        self.apart(|walker| {
            walker.state.forget_all();
            walker.call(name, &[Arg::unknown("$@", true)]);
        });
    }

    /// Walks a function that this command has defined.
    pub(super) fn call(&mut self, name: &str, args: &[Arg]) {
        let Some((body, source)) = self.functions.get(name).cloned() else { return };
        if let Some((_, forks)) = self.calls.iter().find(|(called, _)| called == name) {
            let effect = if self.forks > *forks {
                Effect::Forbidden("is a fork bomb".into())
            } else {
                Effect::opaque("calls itself")
            };
            return self.shell_does(effect);
        }
        self.calls.push((name.into(), self.forks));
        let before = self.state.clone();
        self.set_arguments(args);
        let is_original = self.is_original && Rc::ptr_eq(&source, &self.source);
        self.pass(|walker| walker.within(source, is_original, &body).either());
        // Its arguments and local variables end with it, and its definition may have been skipped.
        self.state.merge(&before);
        self.calls.pop();
    }
}

/// One word that stands for many.
fn summary(items: &[Arg]) -> Arg {
    let is_visible = |item: &Arg| !item.text.starts_with(['.', '-']) && !item.text.contains("/.");
    match &items[0].pattern {
        _ if items.iter().all(|item| Value::from(item).is_number()) => Arg::new("0", Shape::Numeric),
        Some(pattern) if items.iter().all(|item| item.pattern == items[0].pattern && is_visible(item)) => {
            Arg::new(&**pattern, Shape::Found { is_loose: false })
        }
        _ => Arg::unknown("…", true),
    }
}
