//! Finds the effects of a program that the table knows.

use std::cell::OnceCell;

use shelld_protocol::Syntax;

use super::files::{Extent, is_stream};
use super::requests::method_of;
use super::state::{Folder, Outcome};
use super::{Input, Walker};
use crate::arg::{Arg, LISTING_TEXT, Shape, UNKNOWN_TEXT, Value};
use crate::bounds::Bound;
use crate::effect::{Access, Effect, Forbidden, Loss, Opaque, Other, Protected};
use crate::file_url;
use crate::http_method::Method;
use crate::step::GrantWidth;
use crate::table::{Call, Handler, Property, Role};
use crate::url::Url;
use crate::wildcard::any_matches;

/// Where a program's file is.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Origin {
    Installed,
    /// It is in the project or an odd folder. It may only share its name with the entry, and have other flags.
    Other,
}

impl Walker<'_> {
    pub(super) fn walk_call(&mut self, call: &Call, origin: Origin) -> Outcome {
        self.record_words(call.args, &call.term_kinds);
        if call.has_unread_flags {
            self.stop(Bound::Flags);
        }
        let shell_folders = self.state.folders.clone();
        for folder in call.with_role(Role::Folder) {
            self.use_file(folder, Access::Read);
            // A program follows links before it goes up, so of two readings the last one holds.
            let physical = self.folders_after_cd(folder).pop().flatten();
            self.state.folders = vec![physical];
        }
        self.add_property_effects(call);
        if origin == Origin::Installed {
            self.add_unlisted_effects(call);
        }
        let mut outcome = None;
        match call.entry.handler {
            Some(Handler::Find) => self.walk_find(call),
            Some(Handler::Xargs) => self.walk_xargs(call),
            Some(Handler::Shell) => self.walk_shell(call),
            Some(Handler::Kill) => self.walk_kill(call),
            None => {
                self.add_value_effects(call, &shell_folders);
                self.note_lost_files(call);
                self.output = self.output_of(call);
                let piped_paths = self.use_piped_paths(call);
                self.walk_search(call, &piped_paths);
                outcome = self.walk_rest(call);
            }
        }
        if call.has_role(Role::Folder) {
            self.state.folders = shell_folders;
        }
        outcome.unwrap_or_else(|| self.unchanged())
    }

    /// In PowerShell, a command that is given no path takes those that are piped into it. Gives them.
    fn use_piped_paths(&mut self, call: &Call) -> Vec<Arg> {
        let Input::Pipe(input) = &self.input else { return Vec::new() };
        if self.syntax != Syntax::PowerShell || call.has_role(Role::Delete) || call.has_role(Role::Read) {
            return Vec::new();
        }
        let found = |path: &str| Arg::new(path, Shape::Found { may_split: false });
        let paths = match input {
            Value::Found { paths, .. } => paths.iter().map(|path| found(path)).collect(),
            Value::Listing => vec![found("{}")],
            _ => vec![Arg::unknown(UNKNOWN_TEXT)],
        };
        if call.entry.deletes_operands() {
            if *input == Value::Listing {
                self.add_effect(Loss::Workspace);
            }
            for path in &paths {
                self.use_path(path, Access::Delete, Extent::tree_if(call.has(Property::Recursive)));
            }
        }
        paths
    }

    /// Notes the arguments that the entry does not list, and the values that could turn out to be such arguments.
    fn add_unlisted_effects(&mut self, call: &Call) {
        for unlisted in &call.unlisted {
            self.add_effect(Other::UnlistedArg(unlisted.clone()));
        }
        if call.entry.is_inert || call.entry.accepts_any_argument() {
            return;
        }
        if call.may_have_any_flag {
            let unknown = call.args.iter().find(|arg| !arg.is_known());
            let inexact = call.args.iter().find(|arg| !arg.is_exact());
            match unknown.or(inexact) {
                Some(arg) if arg.text == UNKNOWN_TEXT || arg.text == LISTING_TEXT => {
                    self.add_effect(Other::ArgumentsFromInput)
                }
                arg => self.add_effect(Other::UnknownValueMayBeFlag(arg.map(Arg::short_text).unwrap_or_default())),
            }
        } else if !call.entry.has_only_read_flags
            && call.operands().any(|arg| arg.shape == Shape::Found { may_split: true })
        {
            self.add_effect(Other::FileNamesMayBeFlags);
        }
    }

    fn add_property_effects(&mut self, call: &Call) {
        for (index, property) in call.properties.iter().enumerate() {
            if call.properties[..index].contains(property) {
                continue;
            }
            match property {
                Property::Project => self.work_in_folder(call, Access::Build),
                Property::Edit => self.work_in_folder(call, Access::Edit),
                Property::Network => self.add_effect(Other::UsesNetwork),
                Property::Install => self.add_effect(Other::Installs),
                Property::Discard => self.add_effect(Other::DiscardsGitWork),
                Property::System => self.add_effect(Other::ChangesSystem),
                Property::StopsJob => self.add_effect(Other::StopsOwnJob),
                Property::Signals => self.add_effect(Other::SignalsAnyProcess),
                Property::Admin => self.add_effect(Other::RunsAsOtherUser),
                Property::Changes => self.add_effect(Other::ChangesLaterCommands),
                Property::Unknown => self.add_effect(Other::HasUnnamedEffects),
                Property::Opaque => self.add_effect(Opaque::RunsHiddenCommands),
                Property::Secret => self.add_effect(Protected::RevealsCredentials),
                Property::Configure => self.add_effect(Protected::WritesSettings),
                Property::Person => self.add_effect(Forbidden::MeantForPerson),
                _ => {}
            }
        }
    }

    fn work_in_folder(&mut self, call: &Call, access: Access) {
        self.use_file(&Arg::exact("."), access);
        // An approval of `cargo test a` may cover `cargo test b`, but one of `npm run a` must not cover `npm run b`.
        let name_length = call.name.split(' ').count();
        let leading_words = call.args.iter().take(name_length).map(|arg| arg.text.as_str());
        let starts_with_name = call.name.split(' ').eq(leading_words);
        let arguments_choose_code =
            call.entry.does.contains(&Property::Interpreter) || call.entry.has_operands() || call.rest.is_some();
        if starts_with_name && !arguments_choose_code && self.step.grant_width == GrantWidth::SameWords {
            self.step.grant_width = GrantWidth::LeadingWords(name_length);
        }
    }

    /// `shell_folders` are where the shell is, which differs from the program's folder after a flag such as `-C`.
    fn add_value_effects(&mut self, call: &Call, shell_folders: &[Folder]) {
        let extent = Extent::tree_if(call.has(Property::Recursive));
        let is_in_place = call.has(Property::InPlace);
        let input_access = if is_in_place { Access::Write } else { Access::Read };
        let bsd_script = self.bsd_sed_script(call).filter(|script| !self.may_be_edited_by_gnu_sed(call, script));
        let method = OnceCell::new();
        for (role, arg) in &call.values {
            match role {
                Role::Read if bsd_script.is_some_and(|script| std::ptr::eq(script, arg)) => {}
                Role::Read | Role::Output if arg.text == "-" && !is_in_place => {}
                Role::Read => self.use_path(arg, input_access, extent),
                Role::Write | Role::Output => self.use_path(arg, Access::Write, extent),
                // The suffix of sed's backup may name another folder.
                Role::Text if is_in_place && call.has_role(Role::Sed) && arg.text.contains(['/', '*']) => {
                    self.add_effect(Other::WritesComputedBackup);
                }
                // An unknown value among the arguments could be `-r`.
                Role::Delete if call.may_have_any_flag && arg.is_known() => {
                    self.use_path(arg, Access::Delete, Extent::Tree)
                }
                Role::Delete => self.use_path(arg, Access::Delete, extent),
                Role::Move => self.use_path(arg, Access::Delete, Extent::tree_if(arg.is_known())),
                Role::Archive if arg.text != "-" => self.use_archive(call, arg, shell_folders),
                Role::List => {
                    self.use_file(arg, Access::Read);
                    self.add_effect(Other::TakesPathsFromList);
                }
                Role::Revision => match arg.known_prefix().rfind(':') {
                    Some(colon) => self.use_file(&arg.skip_bytes(colon + 1), Access::Read),
                    None => self.use_file(arg, Access::Read),
                },
                Role::Checkout => self.check_out(arg),
                Role::Mention => self.mention_paths(std::slice::from_ref(arg)),
                Role::Script if !is_stream(arg) => self.use_file(arg, Access::Run),
                Role::Code if arg.is_download() => self.add_effect(Opaque::RunsDownload),
                Role::Shell => {
                    self.in_subshell(|walker| walker.walk_text_in_new_sh(arg));
                }
                Role::Url => self.use_url(call, arg, *method.get_or_init(|| method_of(call))),
                Role::Data => self.read_data_file(arg),
                Role::Name => self.assign_from_input(call, arg),
                Role::Setting if !is_listed_setting(call, arg) => {
                    self.add_effect(Opaque::UnlistedSetting(arg.short_text()))
                }
                _ => {}
            }
        }
        self.write_destinations(call);
        self.walk_sed_and_awk(call);
        self.walk_httpie(call);
        let names_a_path = call.has_role(Role::Read) || call.has_role(Role::Write) || call.has_role(Role::Revision);
        if call.has(Property::Here) && !names_a_path {
            self.use_file(&Arg::exact("."), input_access);
        }
        if call.has(Property::Interpreter) {
            self.walk_interpreter(call);
        }
    }

    fn use_archive(&mut self, call: &Call, archive: &Arg, shell_folders: &[Folder]) {
        // tar opens its archive before it changes folder.
        let program_folders = std::mem::replace(&mut self.state.folders, shell_folders.to_vec());
        let access = if call.has(Property::Creates) { Access::Write } else { Access::Read };
        self.use_file(archive, access);
        self.state.folders = program_folders;
        let is_on_other_host = archive.text.split('/').next().is_some_and(|first| first.contains(':'));
        if is_on_other_host {
            self.add_effect(Other::UsesNetwork);
        }
    }

    /// `git checkout` overwrites its argument if that is a path and not a branch.
    fn check_out(&mut self, arg: &Arg) {
        let fs = self.paths.fs;
        let may_exist = self.absolute_path(arg).is_none_or(|path| fs.is_file(&path) || fs.is_dir(&path));
        let has_extension =
            arg.text.rsplit_once('.').is_some_and(|(_, end)| end.starts_with(char::is_alphabetic) && end.len() > 1);
        if may_exist || has_extension || arg.text.contains(['*', ':']) {
            self.add_effect(Other::DiscardsGitWork);
            self.use_file(arg, Access::Write);
        }
    }

    fn use_url(&mut self, call: &Call, arg: &Arg, method: Method) {
        if !self.spend(arg.text.len() / 8) {
            return;
        }
        let has_sending_method =
            call.with_role(Role::Method).any(|method| !matches!(method.text.as_str(), "GET" | "HEAD"));
        let sends_data = has_sending_method || call.has(Property::Sends);
        if !arg.is_exact_or_numeric() {
            self.add_effect(Other::UsesNetwork);
        }
        let url = if arg.is_exact() { Url::parse(&arg.text) } else { Url::parse_with_placeholders(&arg.text) };
        self.use_file_url(&arg.text, if sends_data { Access::Write } else { Access::Read });
        if file_url::may_expand_to_files(&arg.text) {
            self.add_effect(Opaque::UnresolvablePath);
        }
        self.add_effect(Effect::Url { url: Box::new(url), sends_data, method });
    }

    /// Notes the file of `@file`, `name=@file` or `name=<file`.
    fn read_data_file(&mut self, data: &Arg) {
        let text = data.known_prefix();
        let Some(marker) = text.find(['@', '<']) else { return };
        let is_inside_value = text[..marker].trim_end_matches('=').contains(['=', '"', ' ', ':']);
        if is_inside_value || text.starts_with('<') {
            return;
        }
        let mut path = data.skip_bytes(marker + 1);
        // Options such as `;type=text/plain` may follow the path.
        if path.is_known()
            && let Some(semicolon) = path.text.find(';')
        {
            path.text.truncate(semicolon);
        }
        self.use_file(&path, Access::Read);
    }

    fn assign_from_input(&mut self, call: &Call, name: &Arg) {
        let gets_whole_line = call.name == "read" && call.with_role(Role::Name).count() == 1;
        let value = match self.input.value() {
            found @ (Value::Found { .. } | Value::Listing) if gets_whole_line => found,
            _ => Value::Unknown,
        };
        self.assign_by_name(name, value);
    }

    fn walk_interpreter(&mut self, call: &Call) {
        if call.with_role(Role::Script).any(Arg::is_download) {
            self.add_effect(Opaque::RunsDownload);
        }
        let has_script = call.with_role(Role::Script).any(|script| !is_stream(script));
        let has_code = call.has_role(Role::Code) || call.has_role(Role::Shell);
        let has_command = matches!(call.rest_role(), Some(Role::Tool | Role::Command));
        if has_script || has_code || has_command {
            return;
        }
        // It runs its input, of which its words say nothing.
        self.step.grant_width =
            if matches!(self.input, Input::Terminal) { GrantWidth::Nothing } else { GrantWidth::SameRequest };
        if self.input.value() == Value::Download {
            self.add_effect(Opaque::RunsDownload);
        }
    }
}

/// An entry may list a setting by its key, or by its key and value.
fn is_listed_setting(call: &Call, setting: &Arg) -> bool {
    let is_listed = |text: &str| any_matches(call.settings, text);
    let key = match setting.known_prefix().split_once('=') {
        Some((key, _)) => Some(key),
        None => setting.as_code(),
    };
    key.is_some_and(|key| is_listed(&key.to_lowercase())) || setting.as_code().is_some_and(is_listed)
}
