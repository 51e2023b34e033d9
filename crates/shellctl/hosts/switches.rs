//! The settings with which hosts switch off a hook, an MCP server or a launcher that is installed.

use std::path::{Path, PathBuf};

use serde_json::Value;

use super::settings_file::{self, items};
use super::{SERVER_NAME, folder_from_env};

/// What is known of a host that has been set up.
pub struct Installation<'a> {
    /// The file for the hook's entries, if the host has hooks.
    pub hook_file: Option<&'a Path>,
    /// The file for the MCP server's entry.
    pub server_file: &'a Path,
    /// The folder whose own settings count too.
    pub project: Option<&'a Path>,
    /// The launcher, if the host's shell tool is routed.
    pub launcher: Option<&'a Path>,
    pub hook_commands: Vec<&'a str>,
}

pub struct SwitchedOff {
    pub part: Part,
    pub setting: String,
    pub file: PathBuf,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Part {
    Hook,
    Server,
    Routing,
}

/// Files of settings. A later one overrides an earlier one.
struct Layers(Vec<(PathBuf, Value)>);

impl Layers {
    fn read(files: impl IntoIterator<Item = Option<PathBuf>>) -> Self {
        let read = |file: PathBuf| settings_file::read(&file).ok().map(|settings| (file, settings));
        Self(files.into_iter().flatten().filter_map(read).collect())
    }

    /// For a setting of which the last value counts.
    fn last(&self, part: Part, keys: &[&str], off: bool) -> Option<SwitchedOff> {
        let (file, value) = self.values(keys).last()?;
        (*value == off).then(|| SwitchedOff { part, setting: keys.join("."), file: file.clone() })
    }

    /// For the setting that names the launcher, which a later file may give another value.
    fn replaces(&self, keys: &[&str], launcher: Option<&Path>) -> Option<SwitchedOff> {
        let (file, value) = self.values(keys).last()?;
        let is_replaced = value.as_str() != launcher?.to_str();
        is_replaced.then(|| SwitchedOff { part: Part::Routing, setting: keys.join("."), file: file.clone() })
    }

    /// For a list, which counts in every file.
    fn any(&self, part: Part, keys: &[&str], is_off: impl Fn(&[Value]) -> bool) -> Option<SwitchedOff> {
        let (file, _) = self.values(keys).find(|(_, list)| is_off(items(list)))?;
        Some(SwitchedOff { part, setting: keys.join("."), file: file.clone() })
    }

    fn values(&self, keys: &[&str]) -> impl Iterator<Item = (&PathBuf, &Value)> {
        self.0.iter().filter_map(|(file, settings)| {
            let value = keys.iter().try_fold(settings, |parent, key| parent.get(key))?;
            Some((file, value))
        })
    }
}

impl Installation<'_> {
    fn in_project(&self, name: &str) -> Option<PathBuf> {
        Some(self.project?.join(name))
    }

    fn beside_server_file(&self, name: &str) -> Option<PathBuf> {
        Some(self.server_file.with_file_name(name))
    }
}

pub fn claude_code(found: &Installation) -> Vec<SwitchedOff> {
    let managed = system_folder("claude-code", "ClaudeCode", r"C:\Program Files\ClaudeCode");
    let managed = Some(managed.join("managed-settings.json"));
    let layers = Layers::read([
        found.hook_file.map(Path::to_owned),
        found.in_project(".claude/settings.json"),
        found.in_project(".claude/settings.local.json"),
        managed.clone(),
    ]);
    let project = found.project.and_then(Path::to_str).unwrap_or_default();
    let state = Layers::read([Some(found.server_file.to_owned())]);
    let switches = [
        layers.last(Part::Hook, &["disableAllHooks"], true),
        layers.replaces(&["env", "CLAUDE_CODE_SHELL_PREFIX"], found.launcher),
        Layers::read([managed]).last(Part::Hook, &["allowManagedHooksOnly"], true),
        state.any(Part::Server, &["projects", project, "disabledMcpServers"], lists_server),
    ];
    switches.into_iter().flatten().collect()
}

pub fn codex(found: &Installation) -> Vec<SwitchedOff> {
    let layers = Layers::read([
        cfg!(unix).then(|| "/etc/codex/config.toml".into()),
        Some(found.server_file.to_owned()),
        found.in_project(".codex/config.toml"),
    ]);
    // The feature's earlier name counts unless the present one is set.
    let has_present_name = layers.values(&["features", "hooks"]).next().is_some();
    let feature = if has_present_name { "hooks" } else { "codex_hooks" };
    let switches = [
        layers.last(Part::Hook, &["features", feature], false),
        layers.last(Part::Server, &["mcp_servers", SERVER_NAME, "enabled"], false),
    ];
    switches.into_iter().flatten().collect()
}

pub fn gemini(found: &Installation) -> Vec<SwitchedOff> {
    let system = folder_from_env("GEMINI_CLI_SYSTEM_SETTINGS_PATH").unwrap_or_else(|| {
        system_folder("gemini-cli", "GeminiCli", r"C:\ProgramData\gemini-cli").join("settings.json")
    });
    let layers =
        Layers::read([Some(found.server_file.to_owned()), found.in_project(".gemini/settings.json"), Some(system)]);
    let choices = Layers::read([found.beside_server_file("mcp-server-enablement.json")]);
    let lists_hook = |names: &[Value]| found.hook_commands.iter().any(|command| names.contains(&(*command).into()));
    let omits_server = |names: &[Value]| !names.is_empty() && !lists_server(names) && !names.contains(&"*".into());
    let switches = [
        layers.last(Part::Hook, &["hooksConfig", "enabled"], false),
        layers.any(Part::Hook, &["hooksConfig", "disabled"], lists_hook),
        layers.any(Part::Server, &["mcp", "excluded"], lists_server),
        layers.any(Part::Server, &["mcp", "allowed"], omits_server),
        choices.last(Part::Server, &[SERVER_NAME, "enabled"], false),
    ];
    switches.into_iter().flatten().collect()
}

pub fn opencode(found: &Installation) -> Vec<SwitchedOff> {
    let layers = Layers::read([
        found.beside_server_file("opencode.json"),
        found.beside_server_file("opencode.jsonc"),
        found.in_project("opencode.json"),
        found.in_project("opencode.jsonc"),
    ]);
    let switches = [
        layers.last(Part::Server, &["mcp", SERVER_NAME, "enabled"], false),
        layers.replaces(&["shell"], found.launcher),
    ];
    switches.into_iter().flatten().collect()
}

fn lists_server(names: &[Value]) -> bool {
    names.iter().any(|name| name == SERVER_NAME)
}

/// Where an administrator keeps a host's settings for all users.
fn system_folder(linux_name: &str, macos_name: &str, windows_path: &str) -> PathBuf {
    if cfg!(windows) {
        windows_path.into()
    } else if cfg!(target_os = "macos") {
        Path::new("/Library/Application Support").join(macos_name)
    } else {
        Path::new("/etc").join(linux_name)
    }
}
