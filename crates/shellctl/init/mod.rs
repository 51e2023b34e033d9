//! `shellctl init`: puts the hook and the MCP server into an agent's settings, or takes them out.
//!
//! `hosts` knows the files. Each is edited as text, in memory, and none is written until all could be edited.

mod hooks;
mod json;
mod lines;
mod originals;
mod program;
mod routing;
mod server_entry;
pub mod status;
mod toml;
mod trust;
mod yaml;

use std::env;
use std::path::{Path, PathBuf};

use serde_json::json;
use shelld_os::TextFile;
use shelld_protocol::escape;

use self::originals::Originals;
use self::program::Program;
use self::routing::{OwnFiles, Router};
use self::server_entry::ServerEntry;
use self::trust::Trust;
use crate::context::Context;
use crate::failure::{Failure, Result};
use crate::hosts::{self, HookMode, Host, Operation, Setting, SettingKind};
use crate::show;

/// Set an agent up: give it the terminals over MCP, and put its own tools under the policy
///
/// The own shell tool of Claude Code, opencode and Gemini CLI then runs its commands in shelld.
/// All other settings stay as they are. Run it again after moving shellctl.
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  shellctl init claude-code             deny and ask where the policy has a rule; leave the rest to the agent
  shellctl init codex --enforce         let the policy's profile decide everything
  shellctl init gemini --no-route       keep to the hook and MCP
  shellctl init claude-code --remove")]
pub struct Args {
    #[arg(id = "agent", value_name = "AGENT", value_parser = hosts::parser(|_| true))]
    host: &'static Host,
    /// Have the hook pass on every verdict, so that what the policy allows needs no prompt
    #[arg(long, conflicts_with = "remove")]
    enforce: bool,
    /// Leave the agent's own shell tool to run its commands itself, with no walls, undo, log or masking
    #[arg(long, conflicts_with = "remove")]
    no_route: bool,
    /// Take out what `init` put in
    #[arg(long)]
    remove: bool,
}

/// What the user has asked for.
struct Plan {
    host: &'static Host,
    operation: Operation,
    mode: HookMode,
    program: Program,
    /// What the host trusted before any change.
    trust: Trust,
}

/// A file's new text.
struct Edited {
    text: String,
    /// Whether the old text had an entry of shelld's.
    was_installed: bool,
}

/// The error says why the file cannot be edited.
type EditResult<T = Edited> = std::result::Result<T, String>;

/// A line of what `init` reports.
struct Row {
    file: PathBuf,
    label: &'static str,
    change: Change,
}

#[derive(Clone, Copy, PartialEq)]
enum Change {
    Added,
    Updated,
    Unchanged,
    Removed,
    Absent,
}

pub fn run(context: &Context, args: Args) -> Result<i32> {
    // Installing again can weaken the hook as much as removing it.
    context.refuse_agent()?;
    let host = args.host;
    let wants_routing = !args.remove && !args.no_route && host.routing.is_some();
    if args.enforce && host.hook.is_none() && !wants_routing {
        return Err(Failure::other(format!("{} has no hooks, so there is nothing for --enforce to do", host.title)));
    }
    let operation = if args.remove { Operation::Remove } else { Operation::Install };
    let plan = Plan {
        host,
        operation,
        mode: HookMode::from_flag(args.enforce),
        program: Program::find(context)?,
        trust: Trust::read(host),
    };

    let home = home_folder()?;
    let mut files = Vec::new();
    let (changes, own_files) = plan.edit_all(&home, wants_routing, &mut files)?;
    files.retain(TextFile::is_changed);
    let originals = Originals { folder: context.connector.paths().original_settings() };
    if args.remove {
        for file in &mut files {
            file.text = originals.find(file.path(), &file.text).unwrap_or_else(|| file.text.clone());
        }
    } else {
        keep_originals(&plan, &home, &files, &originals);
    }
    save_all(&files, &own_files)?;
    if args.remove {
        files.iter().for_each(|file| originals.forget(file.path()));
    }

    let mut notes = if args.remove { Vec::new() } else { (host.notes)(plan.mode) };
    let routing_note = own_files.note();
    if wants_routing {
        notes.insert(0, &routing_note);
    }
    let trust_notes = Trust::read(host).notes(&plan.trust, host, &plan.program);
    notes.extend(trust_notes.iter().map(String::as_str));
    if context.json {
        print_json(&changes, &notes)?;
        return Ok(0);
    }
    print_text(&changes, &notes)?;
    if changes.iter().any(|row| !matches!(row.change, Change::Unchanged | Change::Absent)) {
        show::line(format_args!("Restart {} to take this up.", host.title))?;
    }
    Ok(0)
}

/// Tries removing, in memory, on the files as they are and as they will be. A new file has no layout to keep.
fn keep_originals(plan: &Plan, home: &Path, installed: &[TextFile], originals: &Originals) {
    let removal =
        Plan { operation: Operation::Remove, program: plan.program.clone(), trust: Trust::read(plan.host), ..*plan };
    let mut before = Vec::new();
    let mut after = installed.to_vec();
    if removal.edit_all(home, false, &mut before).is_err() || removal.edit_all(home, false, &mut after).is_err() {
        return;
    }
    for before in before.iter().filter(|file| file.path().exists()) {
        let is_same_file = |file: &&TextFile| file.path() == before.path();
        if let Some(after) = after.iter().find(is_same_file) {
            originals.keep(before.path(), &before.text, &after.text);
        }
    }
}

impl Plan {
    /// Edits all of the host's settings in memory, and gives the lines of the report.
    fn edit_all(&self, home: &Path, wants_routing: bool, files: &mut Vec<TextFile>) -> Result<(Vec<Row>, OwnFiles)> {
        let Self { host, program, mode, .. } = self;
        let mut changes = Vec::new();
        for setting in (host.settings)(home, self.operation)? {
            let failed =
                |problem| Failure::other(format!("nothing was changed: {}: {problem}", setting.file.display()));
            let change = self.apply(&setting, files).map_err(failed)?;
            changes.push(Row { label: label(&setting), file: setting.file, change });
        }
        let mut own_files = OwnFiles::default();
        if let Some(routing) = host.routing {
            let planned = Router { host, routing, home, program, mode: *mode }.plan(wants_routing, files);
            own_files = planned.map_err(|problem| Failure::other(format!("nothing was changed: {problem}")))?;
        }
        changes.append(&mut own_files.rows);
        Ok((changes, own_files))
    }

    /// Edits the setting's file in memory.
    fn apply(&self, setting: &Setting, files: &mut Vec<TextFile>) -> EditResult<Change> {
        let file = read_once(&setting.file, files)?;
        let edited = self.edit(setting.kind, &file.text)?;
        let change = match self.operation {
            Operation::Remove if edited.was_installed => Change::Removed,
            Operation::Remove => Change::Absent,
            Operation::Install if !edited.was_installed => Change::Added,
            Operation::Install if edited.text == file.text => Change::Unchanged,
            Operation::Install => Change::Updated,
        };
        if change != Change::Absent {
            file.text = edited.text;
        }
        Ok(change)
    }

    fn edit(&self, kind: SettingKind, text: &str) -> EditResult {
        let entry = self.server_entry();
        match kind {
            SettingKind::Hook(_) if self.operation == Operation::Remove => hooks::remove(text, &self.program),
            SettingKind::Hook(hook) => hooks::install(text, hook, &self.hook_command(), &self.program, &self.trust),
            SettingKind::JsonServer(key) => json::set_server(text, key, entry.as_ref()),
            SettingKind::TomlServer(key) => toml::set_server(text, key, entry.as_ref()),
            SettingKind::YamlServer { key, header } => yaml::set_server(text, key, header, entry.as_ref()),
        }
    }

    /// `None` if the entry is to be removed.
    fn server_entry(&self) -> Option<ServerEntry> {
        (self.operation == Operation::Install).then(|| ServerEntry::new(self.host, &self.program))
    }

    fn hook_command(&self) -> String {
        let mut command = format!("{} hook {}", self.program.quoted(), self.host.name);
        if self.mode == HookMode::Enforce {
            command += " --enforce";
        }
        command
    }
}

impl Change {
    fn between<T: PartialEq>(before: Option<T>, after: Option<T>) -> Self {
        match (before, after) {
            (None, None) => Self::Absent,
            (None, Some(_)) => Self::Added,
            (Some(_), None) => Self::Removed,
            (Some(before), Some(after)) if before == after => Self::Unchanged,
            (Some(_), Some(_)) => Self::Updated,
        }
    }

    fn name(self) -> &'static str {
        match self {
            Self::Added => "added",
            Self::Updated => "updated",
            Self::Unchanged => "unchanged",
            Self::Removed => "removed",
            Self::Absent => "absent",
        }
    }
}

fn home_folder() -> Result<PathBuf> {
    let home = env::home_dir().filter(|home| home.is_absolute());
    home.ok_or_else(|| Failure::other("no home folder is known; set HOME"))
}

/// Two settings may share a file, and the second edit must then see the first.
fn read_once<'a>(path: &Path, files: &'a mut Vec<TextFile>) -> EditResult<&'a mut TextFile> {
    let target = shelld_os::follow_links(path);
    let index = files.iter().position(|file| file.path() == target).unwrap_or(files.len());
    if index == files.len() {
        files.push(TextFile::read(path).map_err(|error| error.to_string())?);
    }
    Ok(&mut files[index])
}

/// Every file is written before any is moved into place, so that a full disk or a locked folder changes nothing.
fn save_all(files: &[TextFile], own_files: &OwnFiles) -> Result<()> {
    let mut replacements = Vec::new();
    for file in files {
        let path = file.path().display();
        let failed = |error| Failure::other(format!("nothing was changed: cannot write {path}: {error}"));
        replacements.push(file.prepare_save().map_err(failed)?);
    }
    own_files.write().map_err(Failure::other)?;
    for (file, replacement) in files.iter().zip(replacements) {
        let path = file.path().display();
        replacement.commit().map_err(|error| Failure::other(format!("cannot replace {path}: {error}")))?;
    }
    own_files.remove().map_err(Failure::other)
}

fn print_json(changes: &[Row], notes: &[&str]) -> Result<()> {
    let mut rows = Vec::new();
    for Row { file, label, change } in changes {
        rows.push(json!({ "file": file.to_string_lossy(), "part": label, "change": change.name() }));
    }
    show::line(json!({ "changes": rows, "notes": notes }))
}

fn print_text(changes: &[Row], notes: &[&str]) -> Result<()> {
    for Row { file, label, change } in changes {
        let path = show::path(file);
        show::line(format_args!("{:<9} {:<10}  {}", change.name(), label, escape(&path)))?;
    }
    for note in notes {
        show::line(note)?;
    }
    Ok(())
}

fn label(setting: &Setting) -> &'static str {
    if matches!(setting.kind, SettingKind::Hook(_)) { "hook" } else { "MCP server" }
}
