//! The effects of a program that the table knows.

use super::files::is_stream;
use super::state::Outcome;
use super::{Input, Walker, awk, sed};
use crate::arg::{Arg, Shape, Value};
use crate::effect::{Access, Breadth, Effect};
use crate::profile::Reach;
use crate::syntax::Dialect;
use crate::table::{Call, Handler, Prints, Role, Trait};
use crate::url::Url;
use crate::wildcard::any_matches;

/// What a sed or awk script does besides printing.
#[derive(Debug, Default, PartialEq)]
pub(super) struct ScriptUse {
    pub reads: Vec<String>,
    pub writes: Vec<String>,
    pub executes: bool,
}

impl Walker<'_> {
    /// A stranger only shares its name with the entry, so flags that the entry lacks mean nothing.
    pub(super) fn program(&mut self, call: &Call, is_stranger: bool) -> Outcome {
        self.spell(call.args, &call.places);
        let before = self.state.clone();
        for folder in call.with_role(Role::Folder) {
            self.touch(folder, Access::Read, false);
            self.state.folders = vec![self.folders_at(folder).pop().flatten()];
        }
        self.traits(call);
        if !is_stranger {
            self.doubts(call);
        }
        let mut outcome = None;
        match call.entry.handler {
            Some(Handler::Find) => self.find(call),
            Some(Handler::Xargs) => self.xargs(call),
            Some(Handler::Shell) => self.shell(call),
            None => {
                self.values(call, &before.folders);
                self.output = self.printed(call);
                outcome = self.rest(call);
            }
        }
        if call.with_role(Role::Folder).next().is_some() {
            self.state.folders = before.folders;
        }
        outcome.unwrap_or_else(|| self.here())
    }

    fn doubts(&mut self, call: &Call) {
        call.doubts.iter().for_each(|doubt| self.does(Effect::beyond(doubt)));
        if call.entry.is_inert || call.entry.is_lenient() {
            return;
        }
        if call.may_have_any_flag {
            let unknown = call
                .args
                .iter()
                .find(|arg| !arg.is_known())
                .or(call.args.iter().find(|arg| arg.shape != Shape::Exact))
                .map(Arg::shown)
                .unwrap_or_default();
            let what = if unknown == "…" {
                "gets arguments from its input".into()
            } else {
                format!("has the unknown value `{unknown}`")
            };
            self.does(Effect::beyond(format!("{what} where a flag or a path could stand")));
        } else if !call.entry.has_only_idle_flags
            && call.operands().any(|arg| arg.shape == Shape::Found { is_loose: true })
        {
            self.does(Effect::Other(Reach::Project, "is given file names that it could take for flags".into()));
        }
    }

    fn traits(&mut self, call: &Call) {
        let here = Arg::exact(".");
        for (index, effect) in call.traits.iter().enumerate() {
            let effect = match effect {
                _ if call.traits[..index].contains(effect) => continue,
                Trait::Project | Trait::Edit => {
                    self.touch(&here, if *effect == Trait::Edit { Access::Edit } else { Access::Build }, false);
                    self.widen_grant(call);
                    continue;
                }
                Trait::Network => Effect::beyond("uses the network"),
                Trait::Install => Effect::beyond("installs or removes software"),
                Trait::Discard => Effect::beyond("can discard work in git"),
                Trait::System => Effect::beyond("changes something outside the workspace"),
                Trait::Admin => Effect::beyond("runs as another user"),
                Trait::Changes => Effect::beyond("changes what later commands do"),
                Trait::Unknown => Effect::beyond("can run or change things that it does not name"),
                Trait::Opaque => Effect::opaque("runs commands that it does not show"),
                Trait::Secret => Effect::Protected("reveals credentials".into()),
                Trait::Configure => Effect::Protected("writes settings that decide what runs later".into()),
                Trait::Person => Effect::Forbidden("is meant for a person".into()),
                _ => continue,
            };
            self.does(effect);
        }
    }

    /// An approval of `cargo test a` may cover `cargo test b`, but one of `npm run a` must not cover `npm run b`.
    fn widen_grant(&mut self, call: &Call) {
        let length = call.name.split(' ').count();
        let is_spelled = call.name.split(' ').eq(call.args.iter().take(length).map(|arg| arg.text.as_str()));
        let names_its_work =
            call.entry.does.contains(&Trait::Interpreter) || call.entry.has_operands() || call.rest.is_some();
        if is_spelled && !names_its_work && self.step.breadth == Breadth::Words {
            self.step.breadth = Breadth::Leading(length);
        }
    }

    fn values(&mut self, call: &Call, first_folders: &[super::state::Folder]) {
        let is_recursive = call.has(Trait::Recursive);
        let read = if call.has(Trait::InPlace) { Access::Write } else { Access::Read };
        for (role, arg) in &call.values {
            match role {
                Role::Read | Role::Output if arg.text == "-" && read == Access::Read => {}
                Role::Read => self.touch(arg, read, is_recursive),
                // A backup's suffix may name another folder.
                Role::Text
                    if call.has(Trait::InPlace)
                        && call.with_role(Role::Sed).next().is_some()
                        && arg.text.contains(['/', '*']) =>
                {
                    self.does(Effect::beyond("writes a backup to a computed path"));
                }
                Role::Write | Role::Output => self.touch(arg, Access::Write, is_recursive),
                Role::Delete => {
                    self.touch(arg, Access::Delete, is_recursive || (call.may_have_any_flag && arg.is_known()))
                }
                Role::Move => self.touch(arg, Access::Delete, arg.is_known()),
                Role::Archive if arg.text != "-" => {
                    let folders = std::mem::replace(&mut self.state.folders, first_folders.to_vec());
                    self.touch(arg, if call.has(Trait::Creates) { Access::Write } else { Access::Read }, false);
                    self.state.folders = folders;
                    if arg.text.split('/').next().is_some_and(|host| host.contains(':')) {
                        self.does(Effect::beyond("uses the network"));
                    }
                }
                Role::List => {
                    self.touch(arg, Access::Read, false);
                    self.does(Effect::beyond("takes paths from a list that is not shown"));
                }
                Role::Revision => {
                    let path = arg.start().rfind(':').map_or_else(|| arg.clone(), |at| arg.after(at + 1));
                    self.touch(&path, Access::Read, false);
                }
                Role::Checkout => self.checkout(arg),
                Role::Mention => self.mention(std::slice::from_ref(arg)),
                Role::Script if !is_stream(arg) => self.touch(arg, Access::Run, false),
                Role::Code if arg.is_download() => self.does(Effect::opaque("runs what it downloads")),
                Role::Shell => self.apart(|walker| drop(walker.foreign_shell_text(arg))),
                Role::Url => {
                    let changes =
                        call.with_role(Role::Method).any(|method| !["GET", "HEAD"].contains(&method.text.as_str()));
                    self.url(arg, changes || call.has(Trait::Sends));
                }
                Role::Data => self.data(arg),
                Role::Name => {
                    let is_whole_line = call.name == "read" && call.with_role(Role::Name).count() == 1;
                    let found =
                        Some(self.input.value()).filter(|value| is_whole_line && matches!(value, Value::Found { .. }));
                    self.assign_named(arg, found.unwrap_or_default());
                }
                Role::Setting => {
                    let key =
                        arg.start().split_once('=').map_or(arg.source(), |(key, _)| Some(key)).map(str::to_lowercase);
                    let is_listed = |text: &str| any_matches(call.settings, text);
                    if !key.is_some_and(|key| is_listed(&key)) && !arg.source().is_some_and(is_listed) {
                        self.does(Effect::opaque(format!(
                            "has the setting `{}`, which may run a command",
                            arg.shown()
                        )));
                    }
                }
                _ => {}
            }
        }
        self.transfer(call);
        self.scripts(call);
        let names_a_path =
            call.values.iter().any(|(role, _)| matches!(role, Role::Read | Role::Write | Role::Revision));
        if call.has(Trait::Here) && !names_a_path {
            self.touch(&Arg::exact("."), read, false);
        }
        if call.has(Trait::Interpreter) {
            self.interpreter(call);
        }
    }

    /// The writes of `cp`, `mv` and `ln`.
    fn transfer(&mut self, call: &Call) {
        let is_source = |(role, _): &&(Role, Arg)| matches!(role, Role::Read | Role::Move | Role::Link);
        let sources: Vec<&Arg> = call.values.iter().filter(is_source).map(|(_, arg)| arg).collect();
        let (is_link, here) = (call.with_role(Role::Link).next().is_some(), Arg::exact("."));
        let Some(destination) = call.with_role(Role::Into).last().or(is_link.then_some(&here)) else { return };
        let mut paths = self.destinations(&sources, destination, call.has_flag(&["-t", "--target-directory"]));
        if call.has_flag(&["-T", "--no-target-directory"])
            || (is_link && call.has_flag(&["-n", "-h", "--no-dereference"]))
        {
            paths.push(destination.clone());
        }
        for (path, source) in paths.iter().zip(sources.iter().cycle()) {
            let is_tree =
                call.has(Trait::Recursive) && !self.absolute(source).is_some_and(|path| self.places.fs.is_file(&path));
            self.touch(path, Access::Write, is_tree);
            // A link that is copied or moved leads to the same place.
            let existing = self.absolute(source).filter(|_| call.has(Trait::Recursive)).and_then(|path| {
                let made = self.links.iter().rev().find(|(link, _)| *link == crate::places::tidy(&path));
                made.map(|(_, target)| target.clone()).or_else(|| self.places.fs.read_link(&path))
            });
            if is_link {
                self.link(path, source);
            } else if let Some(target) = existing {
                self.link(path, &Arg::exact(target.to_string_lossy()));
            }
        }
    }

    fn checkout(&mut self, arg: &Arg) {
        let exists = |path: std::path::PathBuf| self.places.fs.is_file(&path) || self.places.fs.is_dir(&path);
        let has_extension =
            arg.text.rsplit_once('.').is_some_and(|(_, end)| end.starts_with(char::is_alphabetic) && end.len() > 1);
        if self.absolute(arg).is_none_or(exists) || has_extension || arg.text.contains(['*', ':']) {
            self.does(Effect::beyond("can discard work in git"));
            self.touch(arg, Access::Write, false);
        }
    }

    fn url(&mut self, arg: &Arg, sends: bool) {
        if !self.spend(arg.text.len() / 8) {
            return;
        }
        let url = Url::parse(&arg.text, "http");
        if !matches!(arg.shape, Shape::Exact | Shape::Numeric) {
            self.does(Effect::beyond("uses the network"));
        }
        if url.scheme == "file" {
            self.touch(&Arg::exact(url.path), if sends { Access::Write } else { Access::Read }, false);
        }
        self.does(Effect::Url { url: arg.text.clone(), sends });
    }

    /// `@file`, `name=@file` or `name=<file`.
    fn data(&mut self, arg: &Arg) {
        let text = arg.start();
        let at = text.find(['@', '<']).filter(|at| !text[..*at].trim_end_matches('=').contains(['=', '"', ' ', ':']));
        if let Some(at) = at {
            let mut path = arg.after(at + 1);
            if path.is_known() {
                path.text.truncate(path.text.find(';').unwrap_or(path.text.len()));
            }
            self.touch(&path, Access::Read, false);
        }
    }

    fn scripts(&mut self, call: &Call) {
        let mut sed: Vec<&Arg> = call.with_role(Role::Sed).collect();
        // BSD's `sed -i '' SCRIPT` has its script where GNU's has a file.
        if matches!(sed[..], [only] if only.text.is_empty()) {
            sed.extend(call.with_role(Role::Read).next());
        }
        self.script_text("a sed", &sed, sed::analyse);
        self.script_text("an awk", &call.with_role(Role::Awk).collect::<Vec<_>>(), awk::analyse);
    }

    fn script_text(&mut self, language: &str, pieces: &[&Arg], analyse: fn(&str) -> Option<ScriptUse>) {
        if pieces.is_empty() {
            return;
        }
        let is_known = pieces.iter().all(|piece| matches!(piece.shape, Shape::Exact | Shape::Numeric));
        let text = pieces.iter().map(|piece| piece.text.as_str()).collect::<Vec<_>>().join("\n");
        let Some(found) = (is_known && self.spend(text.len() / 16)).then(|| analyse(&text)).flatten() else {
            return self.does(Effect::beyond(format!("has {language} script that is computed or cannot be followed")));
        };
        found.reads.iter().for_each(|path| self.touch(&Arg::exact(path), Access::Read, false));
        found.writes.iter().for_each(|path| self.touch(&Arg::exact(path), Access::Write, false));
        let differs_if_empty = pieces.iter().any(|piece| piece.if_empty.is_some()) && {
            let other: Vec<&str> =
                pieces.iter().map(|piece| piece.if_empty.as_deref().unwrap_or(&piece.text)).collect();
            analyse(&other.join("\n")).is_none_or(|other| other != found)
        };
        if found.executes || differs_if_empty {
            self.does(Effect::beyond(format!(
                "has {language} script that may run commands or open files of its choice"
            )));
            self.guess(&text.split('"').skip(1).step_by(2).map(Arg::exact).collect::<Vec<_>>());
        }
    }

    fn interpreter(&mut self, call: &Call) {
        let has_program =
            call.values.iter().any(|(role, arg)| *role == Role::Code || (*role == Role::Script && !is_stream(arg)));
        if call.with_role(Role::Script).any(Arg::is_download) {
            self.does(Effect::opaque("runs what it downloads"));
        }
        let has_command = call.rest.is_some_and(|(role, _)| matches!(role, Role::Tool | Role::Command));
        if has_program || has_command || call.with_role(Role::Shell).next().is_some() {
            return;
        }
        self.step.breadth = if matches!(self.input, Input::Terminal) { Breadth::Nothing } else { Breadth::Request };
        if self.input.value() == Value::Download {
            self.does(Effect::opaque("runs what it downloads"));
        }
    }

    fn printed(&mut self, call: &Call) -> Value {
        let files: Vec<&Arg> = call.with_role(Role::Read).chain(call.with_role(Role::Revision)).collect();
        let input = self.input.value();
        match call.prints.filter(|_| call.doubts.is_empty() && !call.may_have_any_flag) {
            _ if input == Value::Download => input,
            _ if call.prints == Some(Prints::Download) || call.args.iter().any(Arg::is_download) => Value::Download,
            Some(Prints::Input) if files.is_empty() && matches!(input, Value::Found { .. }) => input,
            Some(Prints::Same) if files.is_empty() => input,
            Some(Prints::Word) => Value::Word,
            Some(Prints::Program)
                if call.operands().all(|name| name.shape == Shape::Exact && !name.text.contains('/')) =>
            {
                Value::Found { paths: ["/usr/bin/{}".into()].into(), is_loose: false }
            }
            Some(Prints::Workspace)
                if self.state.folders[0].as_ref().is_some_and(|folder| folder.starts_with(self.places.workspace)) =>
            {
                Value::Text(self.places.workspace.to_string_lossy().into())
            }
            Some(Prints::Number) if files.is_empty() && !call.has(Trait::Recursive) => Value::Number,
            Some(Prints::Folder) => self.state.get("PWD"),
            Some(Prints::TempPath) => match self.places.temp_dirs().first() {
                Some(folder) => Value::Text(folder.join("tmp.XXXXXX").to_string_lossy().into()),
                None => Value::Unknown,
            },
            Some(Prints::Paths)
                if files.iter().all(|file| file.is_known()) && call.with_role(Role::Folder).next().is_none() =>
            {
                let under = |file: &&Arg| {
                    let is_file = self.absolute(file).is_some_and(|path| self.places.fs.is_file(&path));
                    if is_file || file.shape != Shape::Exact {
                        file.text.clone()
                    } else {
                        format!("{}/{{}}", file.text)
                    }
                };
                let paths = if files.is_empty() { vec!["{}".into()] } else { files.iter().map(under).collect() };
                Value::Found { paths: paths.into(), is_loose: true }
            }
            _ => Value::Unknown,
        }
    }

    /// Shell text that another program hands to `sh`.
    pub(super) fn foreign_shell_text(&mut self, text: &Arg) -> Outcome {
        self.new_shell(Dialect::Sh);
        self.shell_text(text)
    }
}
