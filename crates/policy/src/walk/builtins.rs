//! Follows the builtins that change what the walk knows. The rest are in the table.

use std::path::Path;
use std::rc::Rc;

use shelld_protocol::Syntax;

use super::Walker;
use super::printed::echo_output;
use super::state::{Folder, Outcome};
use super::variables::is_declaration;
use crate::arg::{Arg, Value};
use crate::effect::{Access, Opaque, Other};
use crate::paths::{LastLink, normalize};
use crate::step::GrantWidth;
use crate::syntax::{Word, bare_text, is_name};

const NUMERIC_TESTS: [&str; 6] = ["-eq", "-ne", "-lt", "-le", "-gt", "-ge"];
const CD_FLAGS: [&str; 6] = ["-L", "-P", "-e", "--", "-Path", "-LiteralPath"];
const CD_CMDLETS: [&str; 3] = ["set-location", "push-location", "sl"];
/// What `set` may turn on and off without changing what a command means.
const PLAIN_LETTERS: &str = "euxvECbhmT";
const PLAIN_OPTIONS: [&str; 9] =
    ["errexit", "nounset", "pipefail", "xtrace", "verbose", "errtrace", "noclobber", "monitor", "notify"];

impl Walker<'_> {
    /// Gives `None` if `command` is to be looked up in the table.
    pub(super) fn walk_builtin(&mut self, command: &[Arg]) -> Option<Outcome> {
        let name = command[0].text.as_str();
        let args = &command[1..];
        if self.syntax == Syntax::PowerShell && CD_CMDLETS.iter().any(|cmdlet| cmdlet.eq_ignore_ascii_case(name)) {
            return Some(self.walk_cd("cd", args));
        }
        match name {
            "cd" | "chdir" | "pushd" | "popd" => return Some(self.walk_cd(name, args)),
            _ if is_declaration(name) || name == "unset" => self.walk_declaration(name, args),
            "echo"
                if args
                    .first()
                    .is_some_and(|first| first.pattern.is_some() && self.stands_for_whole_workspace(first)) =>
            {
                self.output = Value::Listing;
            }
            "echo" => self.output = echo_output(args),
            "test" | "[" => self.walk_test(args),
            "let" => {
                for expression in args {
                    self.evaluate_arithmetic(expression);
                }
            }
            "set" if !matches!(self.syntax, Syntax::Fish | Syntax::PowerShell) => self.walk_set(args),
            "printf" => {
                self.check_printf_format(args);
                return None;
            }
            "shift" => {
                self.check_number_argument(args);
                self.set_arguments(&[]);
            }
            "exit" | "logout" | "return" | "break" | "continue" => {
                self.check_number_argument(args);
                // Outside a loop or a function the others fail, and the shell goes on.
                if name == "exit" && is_optional_number(args) {
                    self.state.has_exited = true;
                } else {
                    self.note_jump();
                }
            }
            "alias" => self.walk_alias(args),
            "trap" => self.walk_trap(skip_double_dash(args)),
            "source" | "." => self.walk_source(skip_double_dash(args)),
            _ => return None,
        }
        Some(self.unchanged())
    }

    /// zsh does arithmetic on the number given to `exit` and the like, and bash drops the line if there are two.
    fn check_number_argument(&mut self, args: &[Arg]) {
        if self.syntax == Syntax::Zsh {
            for arg in args {
                self.evaluate_arithmetic(arg);
            }
        } else if !is_optional_number(args) {
            self.note_possible_abort();
        }
    }

    /// `%n` assigns to the variable that its argument names, and zsh does arithmetic on what `%d` is given.
    fn check_printf_format(&mut self, args: &[Arg]) {
        let may_be_format = |arg: &Arg| arg.text.contains('%') || !arg.is_known();
        let Some(index) = args.iter().position(may_be_format) else { return };
        let format = &args[index];
        let values = &args[index + 1..];
        let follows_plain_format = index > 0 && !args[0].text.starts_with('-');
        if follows_plain_format || values.is_empty() {
            return;
        }
        if !format.is_known() {
            self.add_effect(Other::ComputedFormat);
            return;
        }
        let text = format.text.replace("%%", "");
        // Letters such as the `l` of `%ld` only give a size.
        let conversion_letter =
            |directive: &str| directive.chars().find(|c| c.is_alphabetic() && !"hjlLtz".contains(*c));
        let conversions: Vec<char> = text.split('%').skip(1).filter_map(conversion_letter).collect();
        if conversions.contains(&'n') {
            self.add_effect(Opaque::AssignsThroughPrintf);
        } else if self.syntax == Syntax::Zsh {
            let may_reorder_values = text.contains(['*', '$']);
            for (value, conversion) in values.iter().zip(conversions.iter().cycle()) {
                if may_reorder_values || !"sbqc".contains(*conversion) {
                    self.evaluate_arithmetic(value);
                }
            }
        }
    }

    fn walk_cd(&mut self, builtin: &str, args: &[Arg]) -> Outcome {
        let flag_count = args.iter().take_while(|arg| CD_FLAGS.contains(&arg.text.as_str())).count();
        let home = match self.state.get("HOME") {
            Value::Text(home) => Arg::exact(&*home),
            _ => Arg::unknown("~"),
        };
        let names_earlier_folder = |arg: &Arg| arg.is_known() && arg.text.starts_with(['-', '+']);
        let target = match &args[flag_count..] {
            [] if builtin == "cd" => Some(&home),
            [only] if builtin != "popd" && !names_earlier_folder(only) => Some(only),
            _ => None,
        };
        let mut ok = self.state.clone();
        ok.folders = match target {
            Some(target) => {
                self.use_file(target, Access::Read);
                self.folders_after_cd(target)
            }
            None => vec![None],
        };
        ok.forget(|name| matches!(name, "PWD" | "OLDPWD"));
        Outcome { ok, failed: self.state.clone() }
    }

    /// Where changing to `target` may lead. A shell may take `link/..` back to where it was, or to the parent of the
    /// link's target. If those differ, the second is given too.
    pub(super) fn folders_after_cd(&self, target: &Arg) -> Vec<Folder> {
        if self.state.assigned("CDPATH").is_some() || self.state.assigned("cdpath").is_some() {
            return vec![None];
        }
        let Some(path) = self.absolute_path(target) else { return vec![None] };
        let resolve = |path: &Path| self.resolve(path, LastLink::Follow, &self.links);
        let logical = normalize(&path);
        let physical = resolve(&path);
        if resolve(&logical) == physical {
            vec![Some(logical.into())]
        } else {
            vec![Some(logical.into()), physical.map(Rc::from)]
        }
    }

    /// `-v 'a[$(…)]'` runs a command, so each word that could follow a `-v` must be known.
    fn walk_test(&mut self, args: &[Arg]) {
        for (index, arg) in args.iter().enumerate() {
            let may_hide_command = !arg.is_known() || (arg.text.contains('[') && arg.text.contains(['$', '`']));
            let may_follow_v = index > 0 && (args[index - 1].text == "-v" || args[index - 1].may_be_flag());
            if may_hide_command && may_follow_v {
                self.add_effect(Opaque::TestsComputedVariable);
            } else if arg.splits() {
                self.add_effect(Other::UnquotedTestArgument(arg.short_text()));
            }
        }
        for (flag, variable) in args.iter().zip(args.iter().skip(1)) {
            if flag.text == "-v" && variable.is_known() && !is_name(&variable.text) {
                self.evaluate_arithmetic(variable);
            }
        }
    }

    pub(super) fn walk_double_brackets(&mut self, words: &[Word]) {
        let args: Vec<Arg> = words.iter().map(|word| self.expand_unsplit(word)).collect();
        let operator_at = |index: usize| words.get(index).and_then(|word| bare_text(word)).unwrap_or_default();
        for (index, arg) in args.iter().enumerate() {
            let before = if index > 0 { operator_at(index - 1) } else { "" };
            let after = operator_at(index + 1);
            let is_compared_as_number = NUMERIC_TESTS.contains(&before) || NUMERIC_TESTS.contains(&after);
            let may_have_subscript = before == "-v" && !is_name(&arg.text);
            if is_compared_as_number || may_have_subscript {
                self.evaluate_arithmetic(arg);
            }
        }
    }

    fn walk_set(&mut self, args: &[Arg]) {
        let mut rest = args.iter();
        while let Some(arg) = rest.next() {
            let letters = arg.text.strip_prefix(['-', '+']).unwrap_or_default();
            if !arg.is_known() || matches!(letters, "" | "-") {
                if arg.may_be_flag() {
                    self.add_effect(Other::MayChangeShellOptions);
                }
                let new_arguments = if arg.text == "--" { rest.as_slice() } else { &[] };
                self.set_arguments(new_arguments);
                return;
            }
            let mut is_plain = letters.trim_end_matches('o').chars().all(|letter| PLAIN_LETTERS.contains(letter));
            if letters.ends_with('o')
                && let Some(option) = rest.next()
            {
                is_plain &= PLAIN_OPTIONS.contains(&option.text.as_str());
            }
            if !is_plain {
                self.add_effect(Other::ChangesShellOptions);
            }
        }
    }

    fn walk_alias(&mut self, args: &[Arg]) {
        for arg in args {
            let definition = match arg.known_prefix().find('=') {
                Some(index) => arg.skip_bytes(index + 1),
                None if arg.is_known() => continue,
                None => arg.clone(),
            };
            self.add_effect(Other::DefinesAlias);
            self.walk_deferred_text(&definition);
        }
    }

    fn walk_trap(&mut self, args: &[Arg]) {
        let Some(action) = args.first() else { return };
        if matches!(action.text.as_str(), "-l" | "-p") {
            return;
        }
        self.add_effect(Other::SetsTrap);
        if action.text != "-" {
            self.walk_deferred_text(action);
        }
    }

    /// Walks text that will run at some later point, when any variable may have changed.
    fn walk_deferred_text(&mut self, text: &Arg) {
        self.step.grant_width = GrantWidth::SameRequest;
        let mut start = self.state.clone();
        start.forget_all();
        let end = self.in_subshell(|walker| {
            walker.state = start.clone();
            walker.walk_shell_text(text).either()
        });
        if end != start {
            self.state.merge(&end);
        }
    }

    fn walk_source(&mut self, args: &[Arg]) {
        let Some((file, arguments)) = args.split_first() else { return };
        self.run_shell_script(file);
        self.mention_paths(arguments);
        // A script may set any variable. One that activates a Python environment is trusted not to.
        if file.is_exact() && !file.text.contains("activate") {
            self.state.forget_all();
        }
    }
}

fn is_optional_number(args: &[Arg]) -> bool {
    match args {
        [] => true,
        [only] => Value::from(only).is_number(),
        _ => false,
    }
}

fn skip_double_dash(args: &[Arg]) -> &[Arg] {
    match args {
        [first, rest @ ..] if first.text == "--" => rest,
        _ => args,
    }
}
