//! Follows lists, pipelines, branches and functions.

use std::rc::Rc;

use super::pid_files::pipes_file_to_kill;
use super::state::Outcome;
use super::{Frame, Function, Input, STATEMENT_COST, Source, Walker};
use crate::arg::{Arg, Value};
use crate::effect::{Forbidden, Opaque, Other};
use crate::step::GrantWidth;
use crate::syntax::{Body, ForHead, Script, Separator, Statement, Word};

impl Walker<'_> {
    pub(super) fn walk_script(&mut self, script: &Script) -> Outcome {
        self.nested(|walker| walker.walk_lists(script)).unwrap_or_else(|| self.unchanged())
    }

    fn walk_lists(&mut self, script: &Script) -> Outcome {
        let mut outcome = self.unchanged();
        let mut outputs = Vec::new();
        let mut previous_end = script.first().map_or(0, |first| first.span.start);
        for list in script.split_inclusive(|last| matches!(last.separator, Separator::Sequence | Separator::Background))
        {
            self.state = outcome.either();
            // After an error that skips the rest of a line, the shell goes on with the next line.
            if let Some(aborted) = &self.aborts
                && self.source.text[previous_end..list[0].span.start].contains('\n')
            {
                self.state.merge(aborted);
            }
            let last = &list[list.len() - 1];
            previous_end = last.span.end;
            if last.separator == Separator::Background {
                self.in_fork(|walker| walker.walk_and_or_list(list, &mut outputs));
                outcome = self.unchanged();
            } else {
                outcome = self.walk_and_or_list(list, &mut outputs);
            }
        }
        self.output = match &outputs[..] {
            [only] => only.clone(),
            all if all.contains(&Value::Download) => Value::Download,
            all => self.joined_output(all),
        };
        outcome
    }

    /// Walks something that runs alongside the shell. A function that calls itself from here is a fork bomb.
    fn in_fork<T>(&mut self, walk: impl FnOnce(&mut Self) -> T) -> T {
        self.forks += 1;
        let result = self.in_subshell(walk);
        self.forks -= 1;
        result
    }

    /// Walks pipelines that are joined by `&&` and `||`, and adds what each prints to `outputs`.
    fn walk_and_or_list(&mut self, list: &[Statement], outputs: &mut Vec<Value>) -> Outcome {
        let mut outcome = self.unchanged();
        let mut separator = Separator::Sequence;
        for pipeline in list.split_inclusive(|last| last.separator != Separator::Pipe) {
            self.state = if separator == Separator::Or { outcome.failed.clone() } else { outcome.ok.clone() };
            let mut next = self.walk_pipeline(pipeline);
            // The pipeline may have been skipped.
            match separator {
                Separator::And => next.failed.merge(&outcome.failed),
                Separator::Or => next.ok.merge(&outcome.ok),
                _ => {}
            }
            outputs.push(std::mem::take(&mut self.output));
            outcome = next;
            separator = pipeline[pipeline.len() - 1].separator;
        }
        outcome
    }

    fn walk_pipeline(&mut self, pipeline: &[Statement]) -> Outcome {
        let outcome = match pipeline {
            [only] => self.walk_statement(only),
            _ => self.walk_piped_statements(pipeline),
        };
        if pipeline[0].is_negated { Outcome { ok: outcome.failed, failed: outcome.ok } } else { outcome }
    }

    fn walk_piped_statements(&mut self, pipeline: &[Statement]) -> Outcome {
        let mut input = self.input.clone();
        let mut after_last = self.state.clone();
        let runs_in_order = self.functions.is_empty() && pipes_file_to_kill(pipeline);
        for statement in pipeline {
            let walk = |walker: &mut Self| {
                walker.input = input.clone();
                walker.walk_statement(statement).either()
            };
            after_last = if runs_in_order { self.in_subshell(walk) } else { self.in_fork(walk) };
            if input.value() == Value::Download {
                self.output = Value::Download;
            }
            input = Input::Pipe(self.output.clone());
        }
        // zsh runs the last command in the shell itself.
        self.state.merge(&after_last);
        self.unchanged()
    }

    fn walk_statement(&mut self, statement: &Statement) -> Outcome {
        if !self.spend(STATEMENT_COST + self.state.size() / 2) {
            return self.unchanged();
        }
        let source = self.source.clone();
        let span = if source.is_original { Some(statement.span.clone()) } else { self.step.span.clone() };
        let input = self.input.clone();
        self.output = Value::Unknown;
        let outcome = self.in_step(&source.text[statement.span.clone()], span, |walker| walker.walk_body(statement));
        let may_redirect_output = statement.redirects.iter().any(|redirect| !redirect.is_stdin);
        if may_redirect_output {
            self.output = std::mem::take(&mut self.output).into_rough_text();
        }
        self.input = if self.has_lost_input { Input::Pipe(Value::Unknown) } else { input };
        outcome
    }

    fn walk_body(&mut self, statement: &Statement) -> Outcome {
        if let Body::Simple { assignments, words } = &statement.body {
            self.step.source = Some((self.source.text.clone(), statement.span.clone()));
            return self.walk_simple_command(assignments, words, &statement.redirects);
        }
        let before = self.state.clone();
        self.walk_redirects(&statement.redirects);
        let mut outcome = self.walk_compound(&statement.body);
        // A redirect that fails skips the command.
        if !statement.redirects.is_empty() {
            outcome.failed.merge(&before);
        }
        outcome
    }

    fn walk_compound(&mut self, body: &Body) -> Outcome {
        match body {
            Body::Simple { .. } => {}
            Body::Group(script) => return self.walk_script(script),
            Body::Subshell(script) => {
                self.in_subshell(|walker| walker.walk_script(script));
            }
            Body::Test(words) => self.walk_double_brackets(words),
            Body::Arithmetic(expression) => self.walk_arithmetic(expression),
            Body::If(lists) => self.walk_if(lists),
            Body::While { condition, body } => self.walk_while(condition, body),
            Body::For { head: ForHead::Arithmetic(expression), body } => self.walk_arithmetic_for(expression, body),
            Body::For { head: ForHead::Words { name, words }, body } => self.walk_for(name, words, body),
            Body::Case { words, arms } => self.walk_case(words, arms),
            Body::Function { name, body } => self.define_function(name, body),
        }
        self.unchanged()
    }

    /// Keeps of the output only whether it is a download, for when more than the last command has printed.
    pub(super) fn forget_output(&mut self) {
        self.output = self.output.merge(&Value::Unknown);
    }

    fn walk_if(&mut self, lists: &[Script]) {
        let mut branch_ends = Vec::new();
        let (branches, else_branch) = lists.as_chunks::<2>();
        for [condition, body] in branches {
            let tested = self.walk_script(condition);
            self.state = tested.ok;
            branch_ends.push(self.walk_script(body).either());
            self.state = tested.failed;
        }
        if let [body] = else_branch {
            self.state = self.walk_script(body).either();
        }
        for end in &branch_ends {
            self.state.merge(end);
        }
        self.forget_output();
    }

    fn walk_case(&mut self, words: &[Word], arms: &[Script]) {
        for word in words {
            self.expand_unsplit(word);
        }
        // An arm may be skipped, or may fall through to the next.
        for arm in arms {
            let before = self.state.clone();
            self.state = self.walk_script(arm).either();
            self.state.merge(&before);
        }
        self.forget_output();
    }

    /// Notes that an error here would make the shell go on with the next line.
    pub(super) fn note_possible_abort(&mut self) {
        self.spend(self.state.size() / 2);
        let aborts = self.aborts.get_or_insert_with(|| self.state.clone());
        aborts.merge(&self.state);
    }

    fn define_function(&mut self, name: &str, body: &Rc<Script>) {
        self.add_shell_effect(Other::DefinesFunction(name.into()));
        self.step.grant_width = GrantWidth::SameRequest;
        self.functions.insert(name.into(), Function { body: body.clone(), text: self.source.text.clone() });
        // It may be called later, with any arguments and after any assignment.
        self.in_subshell(|walker| {
            walker.state.forget_all();
            walker.call_function(name, &[Arg::unknown_words("$@")]);
        });
    }

    /// Walks the function `name`, if this command has defined one.
    pub(super) fn call_function(&mut self, name: &str, args: &[Arg]) {
        let Some(Function { body, text }) = self.functions.get(name).cloned() else { return };
        if let Some(frame) = self.call_stack.iter().find(|frame| frame.name == name) {
            if self.forks > frame.forks_at_call {
                self.add_shell_effect(Forbidden::ForkBomb);
            } else {
                self.add_shell_effect(Opaque::Recursion);
            }
            return;
        }
        self.call_stack.push(Frame { name: name.into(), forks_at_call: self.forks });
        let before = self.state.clone();
        self.set_arguments(args);
        let is_original = self.source.is_original && Rc::ptr_eq(&text, &self.source.text);
        self.walk_once(|walker| walker.walk_script_from(Source { text, is_original }, &body).either());
        // Its arguments and local variables end with it, and its definition may have been skipped.
        self.state.merge(&before);
        self.call_stack.pop();
    }
}
