//! The agent hosts that `init` sets up and `hook` answers.
//!
//! Each host is one file, which fills in a [`Host`], and one line in [`HOSTS`].

mod claude_code;
mod codex;
pub mod codex_environment;
mod codex_transcript;
mod codex_trust;
mod continue_cli;
mod gemini;
mod gemini_headless;
mod gemini_paths;
mod gemini_reads;
mod gemini_routing;
mod hook;
mod opencode;
pub mod routing;
pub mod settings_file;
pub mod switches;

use std::path::{Path, PathBuf};
use std::{env, iter};

use clap::builder::{PossibleValuesParser, TypedValueParser};
use serde_json::{Value, json};

pub use self::hook::{CallDetails, CommandEnd, Event, Hook, HookTrust, Tool};
use self::routing::Routing;
use self::switches::{Installation, SwitchedOff};
use crate::failure::Result;

#[rustfmt::skip]
pub static HOSTS: &[&Host] = &[
    &claude_code::HOST,
    &codex::HOST,
    &continue_cli::HOST,
    &gemini::HOST,
    &opencode::HOST,
];

/// What the MCP server is called in every host.
pub const SERVER_NAME: &str = "shelld";
/// The fields of a tool's input in which hosts name a file.
pub const PATH_FIELDS: &[&str] = &["file_path", "filepath", "notebook_path", "absolute_path"];
/// This is well past the hook's own deadline, because a host that gives up first lets the call through.
const HOOK_TIMEOUT_SECONDS: u64 = 60;
const WATCH_NOTE: &str = "Answer its requests with `shellctl approvals --watch` in a terminal of your own.";

/// Everything that is particular to one host.
pub struct Host {
    /// What it is called on the command line and in the audit.
    pub name: &'static str,
    /// What it is called in a sentence.
    pub title: &'static str,
    /// The files for `init` to edit, given the user's home folder.
    pub settings: fn(&Path, Operation) -> Result<Vec<Setting>>,
    /// The fields of the MCP server's entry, given the path of shellctl.
    pub server_fields: fn(&str) -> ServerFields,
    /// The fields that the entry gets only if it lacks them, because the user may choose other values.
    pub server_defaults: fn() -> ServerFields,
    /// The field of that entry that holds its environment.
    pub server_environment_key: &'static str,
    /// The variables that the host keeps from an MCP server unless the entry names them.
    pub withheld_variables: &'static [&'static str],
    /// `None` if the host has no hooks.
    pub hook: Option<&'static Hook>,
    /// `None` if the host's own shell tool cannot be made to run its commands in shelld.
    pub routing: Option<&'static Routing>,
    /// Finds the host's own settings that switch off the hook, the server or the routing.
    pub switches: fn(&Installation) -> Vec<SwitchedOff>,
    /// What `init` tells the user when it has installed.
    pub notes: fn(HookMode) -> Vec<&'static str>,
}

pub type ServerFields = Vec<(&'static str, Value)>;

#[derive(Clone, Copy, PartialEq)]
pub enum Operation {
    Install,
    Remove,
}

/// Which verdicts the hook passes on.
#[derive(Clone, Copy, PartialEq)]
pub enum HookMode {
    /// What the profile allows or asks about is left to the agent's own permissions.
    Guard,
    /// Every verdict is passed on.
    Enforce,
}

/// One thing that `init` puts into one file.
pub struct Setting {
    pub file: PathBuf,
    pub kind: SettingKind,
}

#[derive(Clone, Copy)]
pub enum SettingKind {
    /// The hook's entries, in JSON.
    Hook(&'static Hook),
    /// The MCP server, in the JSON object under this key.
    JsonServer(&'static str),
    /// The MCP server, in the TOML table under this key.
    TomlServer(&'static str),
    /// The MCP server, in the YAML list under this key.
    YamlServer {
        key: &'static str,
        /// What a new file must start with.
        header: &'static str,
    },
}

impl HookMode {
    pub fn from_flag(enforce: bool) -> Self {
        if enforce { Self::Enforce } else { Self::Guard }
    }

    fn note(self) -> &'static str {
        match self {
            Self::Guard => {
                "The hook steps in for denials, your rules and protected files. With --enforce it decides all."
            }
            Self::Enforce => "The policy now decides about the agent's own tools too.",
        }
    }
}

pub fn find(name: &str) -> Option<&'static Host> {
    HOSTS.iter().copied().find(|host| host.name == name)
}

/// Parses the name of a host that `is_accepted`, and lists those names in the help.
pub fn parser(is_accepted: fn(&Host) -> bool) -> impl TypedValueParser<Value = &'static Host> {
    let names = HOSTS.iter().filter(|host| is_accepted(host)).map(|host| host.name);
    PossibleValuesParser::new(names).try_map(|name| find(&name).ok_or("unknown"))
}

/// Looks among the host's own tools first, and then among those of the others, because hosts borrow each other's names.
pub fn find_tool(hook: &'static Hook, name: &str) -> Option<Tool> {
    let mut tools = iter::once(hook).chain(all_hooks()).flat_map(|hook| hook.tools);
    let (_, tool) = tools.find(|(known, _)| *known == name)?;
    Some(*tool)
}

/// Looks among the events of every host, as [`find_tool`] does.
pub fn find_event(name: &str) -> Option<Event> {
    let (_, event) = all_hooks().flat_map(|hook| hook.events).find(|(known, _)| *known == name)?;
    Some(*event)
}

fn all_hooks() -> impl Iterator<Item = &'static Hook> {
    HOSTS.iter().filter_map(|host| host.hook)
}

/// The folder that the user has moved a host's settings to.
fn folder_from_env(variable: &str) -> Option<PathBuf> {
    env::var_os(variable).filter(|folder| !folder.is_empty()).map(PathBuf::from)
}

/// Whether a host would find this shell, on `PATH` or where systems keep it.
fn is_shell_installed(name: &str) -> bool {
    let is_in = |folder: &&str| shelld_os::is_executable(&Path::new(folder).join(name));
    ["/bin", "/usr/bin", "/usr/local/bin", "/opt/homebrew/bin"].iter().any(is_in)
        || env::var_os("PATH").is_some_and(|search_path| shelld_os::find_programs(name, &search_path).next().is_some())
}

/// The MCP server's entry as most hosts want it.
fn command_and_args(program: &str) -> ServerFields {
    vec![("command", json!(program)), ("args", json!(["mcp"]))]
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_host_has_a_name_of_its_own() {
        for host in HOSTS {
            assert!(std::ptr::eq(find(host.name).unwrap(), *host), "{} is listed twice", host.name);
        }
    }

    #[test]
    fn hosts_that_share_a_tool_name_mean_the_same_by_it() {
        for (name, tool) in all_hooks().flat_map(|hook| hook.tools) {
            for hook in all_hooks() {
                assert_eq!(find_tool(hook, name), Some(*tool), "{name}");
            }
        }
    }
}
