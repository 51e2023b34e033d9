//! Works out what a program prints, for the substitutions and pipes that use it.

use shelld_protocol::Syntax;

use super::Walker;
use super::listings::{keeps_most_names, names_listed_by, some_of};
use crate::arg::{Arg, Value};
use crate::table::{Call, Prints, Property, Role};

impl Walker<'_> {
    pub(super) fn output_of(&mut self, call: &Call) -> Value {
        match self.output_by_table(call) {
            Value::Unknown if call.name == "printf" => self.printf_output(&call.args[1..]),
            Value::Unknown if self.prints_whole_listing(call) => Value::Listing,
            Value::Unknown => self.pid_printed_by(call),
            known => known,
        }
    }

    fn output_by_table(&self, call: &Call) -> Value {
        let input = self.input.value();
        if input == Value::Download || call.prints == Some(Prints::Download) || call.args.iter().any(Arg::is_download) {
            return Value::Download;
        }
        let Some(prints) = call.prints else { return Value::Unknown };
        if prints == Prints::Names && self.lists_whole_workspace(call) {
            return Value::Listing;
        }
        // A flag that the entry does not list may change the output.
        if !call.unlisted.is_empty() || call.may_have_any_flag {
            return Value::Unknown;
        }
        let files: Vec<&Arg> = call.with_role(Role::Read).chain(call.with_role(Role::Revision)).collect();
        let workspace = self.paths.workspace;
        match prints {
            Prints::Input if files.is_empty() && matches!(input, Value::Found { .. }) => match input {
                Value::Found { paths, may_split } if !keeps_most_names(call) => {
                    Value::Found { paths: paths.iter().map(|path| some_of(path)).collect(), may_split }
                }
                all => all,
            },
            Prints::Input if call.name == "tee" && input.rough_text().is_some() => input.into_rough_text(),
            // A search for some names leaves few of a listing, but one for all other names leaves most.
            Prints::Input if input == Value::Listing && (call.values.is_empty() || call.has_flag(&["-v"])) => input,
            // zsh prints each job's command too, and any number in it would be taken for a process.
            Prints::Jobs if self.syntax != Syntax::Zsh => Value::Jobs,
            Prints::Names if call.entry.is_cmdlet() && files.iter().all(|file| file.is_known()) => {
                self.paths_under(&files, names_listed_by(call))
            }
            Prints::Same if files.is_empty() => input,
            Prints::Word => Value::Word,
            Prints::Program if call.operands().all(|name| name.is_exact() && !name.text.contains('/')) => {
                Value::Found { paths: ["/usr/bin/{}".into()].into(), may_split: false }
            }
            Prints::Workspace if self.state.folder().is_some_and(|folder| folder.starts_with(workspace)) => {
                Value::Text(workspace.to_string_lossy().into())
            }
            Prints::Number if files.is_empty() && !call.has(Property::Recursive) => Value::Number,
            Prints::Folder => self.state.get("PWD"),
            Prints::TempPath => match self.paths.temp_dirs.first() {
                Some(folder) => Value::Text(folder.join("tmp.XXXXXX").to_string_lossy().into()),
                None => Value::Unknown,
            },
            Prints::Paths if files.iter().all(|file| file.is_known()) && !call.has_role(Role::Folder) => {
                self.paths_under(&files, names_listed_by(call))
            }
            _ => Value::Unknown,
        }
    }

    fn lists_whole_workspace(&self, call: &Call) -> bool {
        if call.has_flag(&["-filter", "-include"]) {
            return false;
        }
        let here = Arg::exact(".");
        let listed = call.with_role(Role::Read).next().unwrap_or(&here);
        let is_workspace = |path: std::path::PathBuf| self.paths.real_path(&path) == self.paths.workspace;
        self.stands_for_whole_workspace(listed) || self.absolute_path(listed).is_some_and(is_workspace)
    }

    /// In the paths that it gives, `names` stands for what is under a root.
    fn paths_under(&self, roots: &[&Arg], names: &str) -> Value {
        let mut paths = Vec::new();
        for root in roots {
            if self.is_existing_file(root) || !root.is_exact() {
                paths.push(root.text.clone());
            } else {
                paths.push(format!("{}/{names}", root.text));
            }
        }
        if paths.is_empty() {
            paths.push(names.into());
        }
        Value::Found { paths: paths.into(), may_split: true }
    }
}
