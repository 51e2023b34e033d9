//! Follows programs that run another command, such as `env` and `sudo`.

use shelld_protocol::shorten;

use super::command::IfUnlisted;
use super::shells::join_as_shell_text;
use super::state::Outcome;
use super::variables::Export;
use super::{STATEMENT_COST, Walker};
use crate::arg::{Arg, Value};
use crate::effect::{Opaque, Other};
use crate::step::MAX_TEXT_CHARS;
use crate::syntax::split_assignment;
use crate::table::{Call, Property, Role};

impl Walker<'_> {
    /// Follows the words that a call hands on. Gives an outcome if they ran in this shell.
    pub(super) fn walk_rest(&mut self, call: &Call) -> Option<Outcome> {
        let role = call.rest_role()?;
        let args: Vec<Arg> = call.with_role(role).chain(call.rest_args()).cloned().collect();
        match role {
            Role::Command | Role::Tool | Role::Line if call.has(Property::InShell) => {
                let before = self.state.clone();
                let mut outcome = self.walk_inner_command(call, role, &args);
                // The wrapper itself may fail, or be missing from this shell.
                outcome.failed.merge(&before);
                return Some(outcome);
            }
            Role::Command | Role::Tool | Role::Line => {
                self.in_subshell(|walker| walker.walk_inner_command(call, role, &args));
            }
            Role::Arguments => {
                self.mention_paths(&args);
                if call.has(Property::Unknown) {
                    self.guess_commands(&args);
                }
            }
            Role::Remote => self.guess_commands(&args),
            _ => {}
        }
        None
    }

    fn walk_inner_command(&mut self, call: &Call, role: Role, args: &[Arg]) -> Outcome {
        for assignment in call.with_role(Role::Assignment) {
            self.export(assignment);
        }
        let is_shell_text = |first: &Arg| first.text.contains([' ', ';', '|', '&', '\n']);
        let is_line = role == Role::Line || (call.has(Property::TakesLine) && args.first().is_some_and(is_shell_text));
        if !is_line {
            let if_unlisted = if role == Role::Tool { IfUnlisted::ProjectTool } else { IfUnlisted::Unknown };
            return self.walk_wrapper_arguments(call, args, if_unlisted);
        }
        if call.has(Property::InShell) {
            return self.walk_shell_text(&join_as_shell_text(args));
        }
        // Several words may be run as they are or joined into shell text. With special characters the two differ.
        let is_special = |c: char| !c.is_alphanumeric() && !"-_./=".contains(c);
        if args.len() > 1 && args.iter().any(|arg| arg.text.contains(is_special)) {
            self.in_subshell(|walker| walker.walk_as_step(args));
        }
        self.walk_text_in_new_sh(&join_as_shell_text(args))
    }

    fn export(&mut self, assignment: &Arg) {
        match assignment.known_prefix().split_once('=') {
            Some((name, _)) => self.assign(name, &assignment.skip_bytes(name.len() + 1), Export::Yes),
            None => self.assign_by_name(assignment, Value::Unknown),
        }
    }

    /// `args` are any assignments, and then the command.
    fn walk_wrapper_arguments(&mut self, call: &Call, args: &[Arg], if_unlisted: IfUnlisted) -> Outcome {
        let is_assignment = |arg: &Arg| {
            let text = arg.known_prefix();
            split_assignment(text).is_some() || (call.name == "env" && text.contains('='))
        };
        let assignment_count = args.iter().take_while(|arg| is_assignment(arg)).count();
        let (assignments, command) = args.split_at(assignment_count);
        for assignment in assignments {
            self.export(assignment);
        }
        // A value that splits may hold the command, and a flag that the table lacks may take a value.
        let own_args = &call.args[..call.args.len() - call.rest_args().len()];
        let may_shift = call.may_shift_words || own_args.iter().chain(assignments).any(Arg::may_be_several);
        if may_shift || (!call.unlisted.is_empty() && !command.is_empty()) {
            self.add_effect(Opaque::UnclearCommandStart);
            self.guess_commands(command);
        }
        if call.has(Property::Fetches)
            && let Some(tool) = command.first()
            && !self.has_node_tool(&tool.text)
        {
            self.add_effect(Other::MayDownloadTool(tool.short_text()));
        }
        let wrapper = &call.args[..call.args.len().saturating_sub(command.len())];
        self.walk_wrapped(command, wrapper, if_unlisted)
    }

    fn has_node_tool(&self, name: &str) -> bool {
        let Some(folder) = self.state.folder() else { return false };
        let path = format!("node_modules/.bin/{name}");
        folder.ancestors().any(|folder| self.paths.fs.is_file(&folder.join(&path)))
    }

    /// Walks a command that the present one runs, as a step of its own.
    pub(super) fn walk_as_step(&mut self, command: &[Arg]) -> Outcome {
        self.walk_wrapped(command, &[], IfUnlisted::Unknown)
    }

    /// As `walk_as_step`, but an allow rule may also name the words of the `wrapper`.
    fn walk_wrapped(&mut self, command: &[Arg], wrapper: &[Arg], if_unlisted: IfUnlisted) -> Outcome {
        let words: Vec<String> =
            command.iter().take(MAX_TEXT_CHARS).map(|arg| shorten(&arg.text, MAX_TEXT_CHARS)).collect();
        let mut wrappers = Vec::new();
        if !wrapper.is_empty() {
            wrappers.extend_from_slice(&self.step.wrappers);
            wrappers.extend(wrapper.iter().map(|arg| arg.text.clone()));
        }
        self.spend(STATEMENT_COST + self.step.wrappers.len());
        let outcome = self.nested(|walker| {
            walker.in_step(&words.join(" "), walker.step.span.clone(), |walker| {
                walker.step.wrappers = wrappers;
                if let Some((name, args)) = command.split_first() {
                    walker.call_function(&name.text, args);
                }
                walker.walk_program(command, if_unlisted)
            })
        });
        outcome.unwrap_or_else(|| self.unchanged())
    }
}
