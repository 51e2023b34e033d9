//! Assignments, and the builtins that make them.

use super::Walker;
use super::expand::split_assignment;
use crate::arg::{Arg, Shape, Value};
use crate::effect::{Breadth, Effect};
use crate::names::NAMES;
use crate::profile::Reach;
use crate::syntax::{Dialect, is_name};

impl Walker<'_> {
    fn reach_of(&self, name: &str, value: &Arg, is_exported: bool) -> Reach {
        let names = &NAMES.variables;
        let is_idle = value.shape == Shape::Exact && (value.text.is_empty() || names.idle_programs.has(&value.text));
        if names.helpers.has(name) {
            if is_idle { Reach::Read } else { Reach::Beyond }
        } else if names.harmless.has(name) {
            Reach::Read
        } else if names.powerful.has(name)
            || !is_name(name)
            || (self.dialect == Dialect::Zsh && names.powerful_in_zsh.has(name))
        {
            Reach::Beyond
        } else if is_exported || name.contains(|c: char| c.is_ascii_uppercase()) {
            Reach::Project
        } else {
            Reach::Read
        }
    }

    pub(super) fn assign(&mut self, name: &str, value: &Arg, is_exported: bool) {
        let reach = self.reach_of(name, value, is_exported);
        if reach > Reach::Read {
            let value = (value.shape == Shape::Exact).then(|| value.text.clone());
            self.shell_does(Effect::Assign { name: name.into(), value, reach });
        }
        // The shell does arithmetic on what these are given.
        if NAMES.variables.numeric.has(name) || name == "OPTIND" {
            self.calculate(value);
        }
        // These are run as commands, by the shell or by a program that it starts.
        if name == "PROMPT_COMMAND"
            || (reach == Reach::Beyond && value.text.contains([' ', '`']) && value.source().is_some())
        {
            self.guess(std::slice::from_ref(value));
        }
        self.has_loaded_variable |= value.start().split_once('[').is_some_and(|(_, index)| index.contains(['$', '`']));
        self.state.set(name, value.into());
    }

    /// For `read` and the like, which take a variable's name as an argument.
    pub(super) fn assign_named(&mut self, name: &Arg, value: Value) {
        if name.shape != Shape::Exact || !is_name(&name.text) {
            return self.does(Effect::opaque(format!("sets the computed variable `{}`", name.shown())));
        }
        self.assign(&name.text, &Arg::unknown("…", false), false);
        self.state.set(&name.text, value);
    }

    /// Sets `$1` and those after it.
    pub(super) fn set_arguments(&mut self, args: &[Arg]) {
        self.state.forget(|name| name == "@" || name.starts_with(|c: char| c.is_ascii_digit()));
        for (index, arg) in args.iter().take(9).take_while(|arg| !arg.splits()).enumerate() {
            self.state.set(&(index + 1).to_string(), arg.into());
        }
        if let [only] = args
            && !only.splits()
        {
            self.state.set("@", only.into());
        }
    }

    /// `export`, `declare`, `typeset`, `local`, `readonly` and `unset`.
    pub(super) fn declare(&mut self, args: &[Arg]) {
        let builtin = args[0].text.as_str();
        let is_flag = |arg: &&Arg| arg.is_known() && arg.text.len() > 1 && arg.text.starts_with(['-', '+']);
        let flags: String = args[1..].iter().take_while(is_flag).map(|arg| &arg.text[1..]).collect();
        let names: Vec<&Arg> = args[1..].iter().skip_while(is_flag).collect();
        let has = |letters: &str| flags.contains(|flag| letters.contains(flag));
        let is_listing = has("pfF") && matches!(builtin, "declare" | "typeset") && !has("xr");
        let is_export = builtin == "export" || has("x");
        // With these, a later assignment changes another variable or does arithmetic.
        if flags.contains(|flag| !"-aAgprxvfF".contains(flag)) && !names.is_empty() {
            self.does(Effect::opaque("gives a variable an attribute that changes what assignments do"));
        } else if !is_listing && (has("fr") || builtin == "readonly") && !names.is_empty() {
            self.does(Effect::beyond("changes what later commands do"));
            self.step.breadth = Breadth::Request;
        }
        for arg in names {
            match split_assignment(arg.start()) {
                Some((name, _)) => {
                    let value = arg.after(name.len() + 1);
                    // A quoted `(…)` is expanded again if the variable is an array.
                    if value.start().starts_with('(') || (has("aA") && !value.is_known() && value.text != "$(…)") {
                        self.does(Effect::opaque("assigns an array from text"));
                    }
                    // With a flag, in dash, or as `local` outside a function, the assignment may fail or mean more.
                    let is_supported = match builtin {
                        "local" => !self.calls.is_empty(),
                        "declare" | "typeset" => self.dialect != Dialect::Sh,
                        _ => builtin != "unset",
                    };
                    let is_certain = is_supported && flags.is_empty() && !name.ends_with('+') && !arg.splits();
                    let name = name.trim_end_matches('+');
                    self.assign(name, &value, is_export);
                    if !is_certain {
                        self.state.set(name, Value::Unknown);
                    }
                }
                None if arg.shape != Shape::Exact || !is_name(&arg.text) => {
                    self.does(Effect::opaque(format!("names the computed variable `{}`", arg.shown())));
                }
                None if is_listing => {}
                None => self.assign(&arg.text, &Arg::unknown("…", false), is_export),
            }
        }
    }
}
