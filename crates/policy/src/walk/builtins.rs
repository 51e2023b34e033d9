//! The builtins that change what the walk knows. The rest are in the table.

use std::path::Path;
use std::rc::Rc;

use super::Walker;
use super::state::{Folder, Outcome};
use crate::arg::{Arg, Shape, Value};
use crate::effect::{Access, Breadth, Effect};
use crate::places::tidy;
use crate::syntax::{Dialect, Word, bare, is_name};

const NUMERIC_TESTS: [&str; 6] = ["-eq", "-ne", "-lt", "-le", "-gt", "-ge"];
/// What `set` may turn on and off without changing what a command means.
const PLAIN_LETTERS: &str = "euxvECbhmT";
const PLAIN_OPTIONS: [&str; 9] =
    ["errexit", "nounset", "pipefail", "xtrace", "verbose", "errtrace", "noclobber", "monitor", "notify"];

impl Walker<'_> {
    /// None if `args[0]` is not one of these builtins.
    pub(super) fn builtin(&mut self, args: &[Arg]) -> Option<Outcome> {
        let (name, rest) = (args[0].text.as_str(), &args[1..]);
        let is_posix = !matches!(self.dialect, Dialect::Fish | Dialect::PowerShell);
        let is_cmdlet = self.dialect == Dialect::PowerShell
            && ["set-location", "push-location", "sl"].contains(&name.to_ascii_lowercase().as_str());
        match name {
            _ if is_cmdlet => return Some(self.change_folder("cd", rest)),
            "cd" | "chdir" | "pushd" | "popd" => return Some(self.change_folder(name, rest)),
            "export" | "declare" | "typeset" | "local" | "readonly" | "unset" => self.declare(args),
            "echo" => self.output = echoed(rest),
            "test" | "[" => self.test(rest),
            "let" => rest.iter().for_each(|expression| self.calculate(expression)),
            "set" if is_posix => self.set(rest),
            "printf" => {
                self.printf(rest);
                return None;
            }
            "shift" => {
                self.statuses(rest);
                self.set_arguments(&[]);
            }
            "exit" | "logout" | "return" | "break" | "continue" => {
                self.statuses(rest);
                // Outside a loop or a function the others fail, and the shell goes on.
                if name == "exit" && rest.len() < 2 && rest.iter().all(|status| Value::from(status).is_number()) {
                    self.state.is_left = true;
                } else {
                    self.jump();
                }
            }
            "alias" => rest.iter().for_each(|arg| self.alias(arg)),
            "trap" => self.trap(rest),
            "source" | "." => self.source_file(rest),
            _ => return None,
        }
        Some(self.here())
    }

    /// zsh does arithmetic on the number given to `exit` and its kin, and bash drops the line if there are two.
    fn statuses(&mut self, args: &[Arg]) {
        if self.dialect == Dialect::Zsh {
            args.iter().for_each(|status| self.calculate(status));
        } else if !args.iter().all(|status| args.len() == 1 && Value::from(status).is_number()) {
            self.may_abort();
        }
    }

    /// `%n` assigns to the variable that its argument names, and zsh does arithmetic on what `%d` is given.
    fn printf(&mut self, args: &[Arg]) {
        let at = args.iter().position(|arg| arg.text.contains('%') || !arg.is_known()).filter(|at| *at < 4);
        let Some([format, values @ ..]) = at.map(|at| &args[at..]) else { return };
        if at.is_some_and(|at| at > 0 && !args[0].text.starts_with('-')) || values.is_empty() {
            return;
        } else if !format.is_known() {
            return self.does(Effect::beyond("has a format that is computed"));
        }
        let text = format.text.replace("%%", "");
        let letter = |rest: &str| rest.chars().find(|c| c.is_alphabetic() && !"hjlLtz".contains(*c));
        let conversions: Vec<char> = text.split('%').skip(1).filter_map(letter).collect();
        if conversions.contains(&'n') {
            self.does(Effect::opaque("sets a variable through `%n`"));
        } else if self.dialect == Dialect::Zsh {
            let is_irregular = text.contains(['*', '$']);
            for (value, conversion) in values.iter().zip(conversions.iter().cycle()) {
                if is_irregular || !"sbqc".contains(*conversion) {
                    self.calculate(value);
                }
            }
        }
    }

    fn change_folder(&mut self, name: &str, args: &[Arg]) -> Outcome {
        let is_flag = |arg: &&Arg| ["-L", "-P", "-e", "--", "-Path", "-LiteralPath"].contains(&arg.text.as_str());
        let operands: Vec<&Arg> = args.iter().skip_while(is_flag).collect();
        let home = match self.state.get("HOME") {
            Value::Text(home) => Arg::exact(&*home),
            _ => Arg::unknown("~", false),
        };
        let target = match operands[..] {
            [] if name == "cd" => Some(&home),
            [only] if name != "popd" && !(only.is_known() && only.text.starts_with(['-', '+'])) => Some(only),
            _ => None,
        };
        let mut ok = self.state.clone();
        ok.folders = match target {
            Some(target) => {
                self.touch(target, Access::Read, false);
                self.folders_at(target)
            }
            None => vec![None],
        };
        ok.forget(|name| matches!(name, "PWD" | "OLDPWD"));
        Outcome { ok, failed: self.state.clone() }
    }

    /// Where changing to `target` leads. A shell takes `link/..` back to where it was, unless it is told not to.
    pub(super) fn folders_at(&self, target: &Arg) -> Vec<Folder> {
        let is_searched = self.state.assigned("CDPATH").or(self.state.assigned("cdpath")).is_some();
        let Some(path) = self.absolute(target).filter(|_| !is_searched) else { return vec![None] };
        let real = |path: &Path| self.places.resolve(path, true, &self.links);
        let (logical, physical) = (tidy(&path), real(&path));
        let is_same = real(&logical) == physical;
        std::iter::once(Some(logical.into())).chain((!is_same).then(|| physical.map(Rc::from))).collect()
    }

    /// `-v 'a[$(…)]'` runs a command, so each word that could follow a `-v` must be known.
    fn test(&mut self, args: &[Arg]) {
        let could_be_flag = |arg: &Arg| arg.text == "-v" || arg.may_be_flag();
        let is_hidden = |arg: &Arg| !arg.is_known() || (arg.text.contains('[') && arg.text.contains(['$', '`']));
        for (index, arg) in args.iter().enumerate().filter(|(_, arg)| is_hidden(arg)) {
            if index > 0 && could_be_flag(&args[index - 1]) {
                self.does(Effect::opaque("tests a variable whose name is computed"));
            } else if arg.splits() {
                self.does(Effect::beyond(format!("has `{}` unquoted, which could be any test", arg.shown())));
            }
        }
        for pair in args.windows(2).filter(|pair| pair[0].text == "-v" && pair[1].is_known() && !is_name(&pair[1].text))
        {
            self.calculate(&pair[1]);
        }
    }

    pub(super) fn double_brackets(&mut self, words: &[Word]) {
        let args: Vec<Arg> = words.iter().map(|word| self.single(word)).collect();
        let is_at = |index: usize, tests: &[&str]| {
            words.get(index).and_then(|word| bare(word)).is_some_and(|word| tests.contains(&word))
        };
        for (index, arg) in args.iter().enumerate() {
            let before = index.wrapping_sub(1);
            if is_at(before, &NUMERIC_TESTS)
                || is_at(index + 1, &NUMERIC_TESTS)
                || (is_at(before, &["-v"]) && !is_name(&arg.text))
            {
                self.calculate(arg);
            }
        }
    }

    fn set(&mut self, args: &[Arg]) {
        let mut rest = args;
        while let [flag, after @ ..] = rest {
            let letters =
                flag.text.strip_prefix(['-', '+']).filter(|letters| flag.is_known() && !matches!(*letters, "" | "-"));
            let Some(letters) = letters else {
                if flag.may_be_flag() {
                    self.does(Effect::beyond("may change the shell's options"));
                }
                return self.set_arguments(if flag.text == "--" { after } else { &[] });
            };
            rest = after;
            let mut is_plain = letters.trim_end_matches('o').chars().all(|letter| PLAIN_LETTERS.contains(letter));
            if let ([option, after @ ..], true) = (rest, letters.ends_with('o')) {
                is_plain &= PLAIN_OPTIONS.contains(&option.text.as_str());
                rest = after;
            }
            if !is_plain {
                self.does(Effect::beyond("changes the shell's options, and so what later commands do"));
            }
        }
    }

    fn alias(&mut self, arg: &Arg) {
        let definition = arg.start().find('=').map(|at| arg.after(at + 1));
        if let Some(text) = definition.or_else(|| Some(arg.clone()).filter(|arg| !arg.is_known())) {
            self.does(Effect::beyond("defines an alias, which changes what commands do"));
            self.later(&text);
        }
    }

    fn trap(&mut self, args: &[Arg]) {
        let args = if args.first().is_some_and(|first| first.text == "--") { &args[1..] } else { args };
        if let Some(action) = args.first().filter(|first| !["-l", "-p"].contains(&first.text.as_str())) {
            self.does(Effect::beyond("sets a trap, which changes what later commands do"));
            if action.text != "-" {
                self.later(action);
            }
        }
    }

    /// Walks text that will run at some later point.
    fn later(&mut self, text: &Arg) {
        self.step.breadth = Breadth::Request;
        let mut after = self.state.clone();
        self.apart(|walker| {
            walker.state.forget_all();
            let before = walker.state.clone();
            let end = walker.shell_text(text).either();
            if end != before {
                after.merge(&end);
            }
        });
        self.state = after;
    }

    fn source_file(&mut self, args: &[Arg]) {
        let args = if args.first().is_some_and(|first| first.text == "--") { &args[1..] } else { args };
        let Some(file) = args.first() else { return };
        self.shell_script(file);
        self.mention(&args[1..]);
        if file.shape == Shape::Exact && !file.text.contains("activate") {
            self.state.forget_all();
        }
    }
}

/// What `echo` prints, where all shells agree.
fn echoed(args: &[Arg]) -> Value {
    if args.iter().any(Arg::is_download) {
        Value::Download
    } else if args.iter().all(|arg| arg.shape == Shape::Exact && !arg.text.contains('\\'))
        && !args.first().is_some_and(|first| first.text.starts_with('-'))
    {
        Value::Text((args.iter().map(|arg| arg.text.as_str()).collect::<Vec<_>>().join(" ") + "\n").into())
    } else {
        Value::Unknown
    }
}
