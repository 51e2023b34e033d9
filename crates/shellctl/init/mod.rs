//! `shellctl init`: puts the hook and the MCP server into an agent's settings, or takes them out.
//!
//! `host` knows the files. Each is edited as text, in memory, and none is written until all could be edited.

mod file;
mod hooks;
mod host;
mod json;
mod program;
mod toml;
mod yaml;

use serde_json::{Value, json};
use shelld_protocol::escape;

use self::file::File;
use self::host::{Host, Part};
use self::program::Program;
use crate::context::Context;
use crate::failure::{Failure, Result};
use crate::show;

/// What the MCP server is called in every host.
const SERVER: &str = "shelld";

/// Set an agent up: give it the terminals over MCP, and put its own tools under the policy
///
/// All other settings stay as they are. Run it again after moving shellctl.
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  shellctl init claude-code             deny and ask where the policy has a rule; leave the rest to the agent
  shellctl init codex --enforce         let the policy's profile decide everything
  shellctl init claude-code --remove")]
pub struct Args {
    agent: Host,
    /// Have the hook pass on every verdict, so that what the policy allows needs no prompt
    #[arg(long, conflicts_with = "remove")]
    enforce: bool,
    /// Take out what `init` put in
    #[arg(long)]
    remove: bool,
}

/// The MCP server's entry. Other keys in it are the user's.
pub struct Entry {
    fields: Vec<(&'static str, Value)>,
    /// The key of its environment.
    environment: &'static str,
    /// The `SHELLD_HOME` to have there. Hosts strip it, and the server would then start a second daemon.
    home: Option<String>,
}

/// A file's new text, and whether shelld was in it before.
struct Edited {
    text: String,
    was_there: bool,
}

type Editing = std::result::Result<Edited, String>;

pub fn run(context: &Context, args: Args) -> Result<i32> {
    let Args { agent: host, enforce, remove } = args;
    if enforce && host.hooked().is_none() {
        return Err(Failure::other(format!("{} has no hooks, so there is nothing for --enforce to do", host.title())));
    }
    let program = Program::find(context)?;
    let entry = (!remove).then(|| host.entry(&program));
    let mut files: Vec<File> = Vec::new();
    let mut changes = Vec::new();
    for (path, part) in host.parts(remove)? {
        let refused = |problem| Failure::other(format!("nothing was changed: {}: {problem}", path.display()));
        let index = files.iter().position(|file| file.is_at(&path)).unwrap_or(files.len());
        if index == files.len() {
            files.push(File::read(&path).map_err(refused)?);
        }
        let before = &files[index].text;
        let edited = match part {
            Part::Hook(_) if remove => hooks::remove(before, &program),
            Part::Hook(agent) => hooks::install(before, agent, &program, enforce),
            Part::Json(key) => json::set_server(before, key, entry.as_ref()),
            Part::Toml => toml::set_server(before, entry.as_ref()),
            Part::Yaml => yaml::set_server(before, entry.as_ref()),
        };
        let Edited { text, was_there } = edited.map_err(refused)?;
        let change = match (remove, was_there) {
            (true, true) => "removed",
            (true, false) => "absent",
            (false, false) => "added",
            (false, true) if text == *before => "unchanged",
            (false, true) => "updated",
        };
        if change != "absent" {
            files[index].text = text;
        }
        changes.push((path, if matches!(part, Part::Hook(_)) { "hook" } else { "MCP server" }, change));
    }
    file::save_all(&files).map_err(Failure::other)?;

    let notes = if remove { Vec::new() } else { host.notes(enforce) };
    if context.json {
        let row = |(path, part, change): &(std::path::PathBuf, _, _)| json!({ "file": path.to_string_lossy(), "part": part, "change": change });
        return show::line(json!({ "changes": changes.iter().map(row).collect::<Vec<_>>(), "notes": notes }))
            .map(|()| 0);
    }
    for (path, part, change) in &changes {
        show::line(format_args!("{change:<9} {part:<10}  {}", escape(&show::path(path))))?;
    }
    notes.iter().try_for_each(show::line)?;
    if files.iter().any(File::is_changed) {
        show::line(format_args!("Restart {} to take this up.", host.title()))?;
    }
    Ok(0)
}
