//! Programs that run other commands: wrappers such as `env` and `sudo`, and shells.

use shelld_protocol::shorten;

use super::expand::split_assignment;
use super::files::is_stream;
use super::state::Outcome;
use super::{Input, MAX_TEXT_CHARS, STATEMENT_COST, Walker};
use crate::arg::{Arg, Shape, Value};
use crate::effect::{Access, Breadth, Effect};
use crate::syntax::Dialect;
use crate::table::{Call, Role, Trait};

/// Arguments of an unknown program that are tried as the start of a command.
const MAX_GUESSES: usize = 12;
const MAX_GUESS_BYTES: usize = 2048;

/// The words as one line of shell text.
fn joined(args: &[Arg]) -> Arg {
    let text = args.iter().map(|arg| arg.text.as_str()).collect::<Vec<_>>().join(" ");
    let is_download = args.iter().any(Arg::is_download);
    if args.iter().all(|arg| arg.source().is_some()) {
        Arg::exact(text)
    } else {
        Arg::new(text, Shape::Unknown { known: 0, splits: false, is_download })
    }
}

impl Walker<'_> {
    /// Follows the words that a call hands on. Gives an outcome if they ran in this shell.
    pub(super) fn rest(&mut self, call: &Call) -> Option<Outcome> {
        let (role, start) = call.rest?;
        let args: Vec<Arg> = call.with_role(role).chain(&call.args[start..]).cloned().collect();
        let in_shell = call.has(Trait::InShell);
        let (before, mut outcome) = (self.state.clone(), None);
        let mut follow = |walker: &mut Self| {
            for assignment in call.with_role(Role::Assignment) {
                walker.export(assignment);
            }
            outcome = Some(match role {
                // One word is shell text; several are a program and its arguments.
                Role::Line if in_shell => walker.shell_text(&joined(&args)),
                Role::Line => {
                    if args.len() > 1
                        && args
                            .iter()
                            .any(|arg| arg.text.contains(|c: char| !c.is_alphanumeric() && !"-_./=".contains(c)))
                    {
                        walker.apart(|walker| drop(walker.wrapped(&args, &[], false)));
                    }
                    walker.foreign_shell_text(&joined(&args))
                }
                _ => walker.wrapped_by(call, &args, start, role == Role::Tool),
            });
        };
        match role {
            Role::Command | Role::Tool | Role::Line if in_shell => follow(self),
            Role::Command | Role::Tool | Role::Line => self.apart(follow),
            Role::Arguments => {
                self.mention(&args);
                if call.has(Trait::Unknown) {
                    self.guess(&args);
                }
            }
            Role::Remote => self.guess(&args),
            _ => {}
        }
        // The wrapper itself may fail, or be missing from this shell.
        let mut outcome = outcome.filter(|_| in_shell)?;
        outcome.failed.merge(&before);
        Some(outcome)
    }

    fn export(&mut self, assignment: &Arg) {
        match assignment.start().split_once('=') {
            Some((name, _)) => self.assign(name, &assignment.after(name.len() + 1), true),
            None => self.assign_named(assignment, Value::Unknown),
        }
    }

    fn wrapped_by(&mut self, call: &Call, args: &[Arg], start: usize, is_tool: bool) -> Outcome {
        let is_assignment =
            |arg: &&Arg| split_assignment(arg.start()).is_some() || (call.name == "env" && arg.start().contains('='));
        let (assignments, command) = args.split_at(args.iter().take_while(is_assignment).count());
        assignments.iter().for_each(|assignment| self.export(assignment));
        // A flag that the table lacks may take a value, and a value that splits may hold the command.
        let is_unclear = call.args[..start].iter().chain(assignments).any(Arg::may_be_several) || call.is_shifty;
        if is_unclear || (!call.doubts.is_empty() && !command.is_empty()) {
            self.does(Effect::opaque("runs a command whose start cannot be told"));
            self.guess(command);
        }
        if let Some(tool) = command.first().filter(|_| call.has(Trait::Fetches)) {
            let path = format!("node_modules/.bin/{}", tool.text);
            let folder = self.state.folders[0].clone();
            if !folder
                .is_some_and(|folder| folder.ancestors().any(|folder| self.places.fs.is_file(&folder.join(&path))))
            {
                self.does(Effect::beyond(format!("may download `{}`, which the project lacks", tool.shown())));
            }
        }
        self.wrapped(command, &call.args[..call.args.len().saturating_sub(command.len())], is_tool)
    }

    /// Walks a command that the present one runs, as a step of its own.
    pub(super) fn wrapped(&mut self, args: &[Arg], wrapper: &[Arg], is_tool: bool) -> Outcome {
        let words: Vec<String> =
            args.iter().take(MAX_TEXT_CHARS).map(|arg| shorten(&arg.text, MAX_TEXT_CHARS)).collect();
        let wrappers = self.step.wrappers.iter().cloned().chain(wrapper.iter().map(|arg| arg.text.clone())).collect();
        self.spend(STATEMENT_COST + self.step.wrappers.len());
        self.nested(|walker| {
            walker.in_step(&words.join(" "), walker.step.span.clone(), |walker| {
                if !wrapper.is_empty() {
                    walker.step.wrappers = wrappers;
                }
                if let Some(function) = args.first() {
                    walker.call(&function.text, &args[1..]);
                }
                walker.run_as(args, is_tool)
            })
        })
    }

    /// Tries the arguments of a program that may run them, to see whether they spell a denied command.
    pub(super) fn guess(&mut self, args: &[Arg]) {
        if self.step.is_guess || !self.spend(1 + self.functions.len()) {
            return;
        }
        let (output, links, functions) = (self.output.clone(), self.links.len(), self.functions.clone());
        self.step.is_guess = true;
        for (index, arg) in args
            .iter()
            .enumerate()
            .filter(|(_, arg)| !arg.text.starts_with('-') || arg.text.contains(' '))
            .take(MAX_GUESSES)
        {
            let Some(text) = arg.source().filter(|text| text.len() <= MAX_GUESS_BYTES) else { continue };
            self.apart(|walker| {
                if text.contains([' ', ';', '|', '\n']) {
                    let text = if text.starts_with('-') {
                        text.split_once('=').map_or(text, |(_, value)| value)
                    } else {
                        text
                    };
                    walker.in_step(text, walker.step.span.clone(), |walker| drop(walker.text(text, false)));
                } else {
                    walker.wrapped(&args[index..args.len().min(index + 2 * MAX_GUESSES)], &[], false);
                }
            });
        }
        self.step.is_guess = false;
        self.links.truncate(links);
        (self.output, self.functions) = (output, functions);
    }

    /// Walks an argument as shell text.
    pub(super) fn shell_text(&mut self, text: &Arg) -> Outcome {
        match text.source() {
            Some(source) => return self.text(source, false),
            None if text.is_download() => self.does(Effect::Forbidden("runs what it downloads".into())),
            None => {
                self.does(Effect::opaque("runs shell text that is computed"));
                self.guess(&[Arg::exact(&text.text)]);
            }
        }
        self.here()
    }

    /// A shell that is started here sees only the variables that were exported, and which those are is not known.
    pub(super) fn new_shell(&mut self, dialect: Dialect) {
        self.dialect = dialect;
        self.state.forget_all();
    }

    pub(super) fn shell(&mut self, call: &Call) {
        let dialect = Dialect::of(call.name).unwrap_or(Dialect::Sh);
        let args = call.rest.map_or(&[][..], |(_, start)| &call.args[start..]);
        call.with_role(Role::Script).for_each(|file| self.touch(file, Access::Run, false));
        let is_doubtful = !call.doubts.is_empty()
            || call.may_have_any_flag
            || call.args[..call.args.len() - args.len()].iter().any(Arg::splits);
        if is_doubtful {
            self.does(Effect::opaque("starts a shell in a way that is not followed"));
            self.guess(&call.args[1..]);
        }
        self.apart(|walker| {
            walker.new_shell(dialect);
            let texts: Vec<&Arg> = call.with_role(Role::Shell).collect();
            match args.split_first() {
                _ if call.has(Trait::Harmless) && !call.has_flag(&["-i"]) => {
                    args.iter().for_each(|file| walker.touch(file, Access::Read, false))
                }
                _ if !texts.is_empty() => texts.into_iter().for_each(|text| drop(walker.shell_text(text))),
                Some(_) if matches!(call.rest, Some((Role::Line, _))) => drop(walker.shell_text(&joined(args))),
                Some((text, rest)) if call.has_flag(&["-c"]) => {
                    walker.set_arguments(rest.get(1..).filter(|_| !rest[0].splits()).unwrap_or_default());
                    if let Some(name) = rest.first().filter(|name| !name.splits()) {
                        walker.state.set("0", name.into());
                    }
                    walker.shell_text(text);
                    if call.has_flag(&["-s"]) {
                        walker.shell_input();
                    }
                }
                Some((file, rest)) if !call.has_flag(&["-s"]) => {
                    walker.shell_script(file);
                    walker.mention(rest);
                }
                _ => walker.shell_input(),
            }
        });
    }

    /// A file that a shell runs.
    pub(super) fn shell_script(&mut self, file: &Arg) {
        match file.shape {
            _ if file.is_download() => self.does(Effect::Forbidden("runs what it downloads".into())),
            Shape::Pipe { .. } => self.does(Effect::opaque("runs what another command prints")),
            _ if is_stream(file) && (file.text == "-" || file.text.ends_with("stdin") || file.text.ends_with("/0")) => {
                self.shell_input()
            }
            _ if is_stream(file) => self.does(Effect::opaque("runs what a descriptor holds")),
            _ => self.touch(file, Access::Run, false),
        }
    }

    /// A shell that takes its commands from its input.
    fn shell_input(&mut self) {
        match std::mem::replace(&mut self.input, Input::Pipe(Value::Unknown)) {
            Input::Terminal => {
                self.touch(&Arg::exact("."), Access::Build, false);
                self.step.breadth = Breadth::Nothing;
            }
            Input::File(file) if !is_stream(&file) => {
                self.shell_script(&file);
                self.step.breadth = Breadth::Request;
            }
            Input::Text(Value::Text(text)) => drop(self.text(&text, false)),
            Input::Text(Value::Download) | Input::Pipe(Value::Download) => {
                self.does(Effect::Forbidden("runs a download in a shell".into()));
            }
            Input::Pipe(Value::Text(text)) => {
                self.does(Effect::opaque("runs what is piped into it"));
                self.text(&text, false);
            }
            _ => self.does(Effect::opaque("runs commands from its input, which is computed")),
        }
    }
}
