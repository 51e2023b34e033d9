//! Finds the user's variables for an MCP server that Codex has started with only a dozen of them.
//!
//! They are read from the Codex process above the server. What Codex's `shell_environment_policy` keeps from its own
//! commands is left out, and if that policy cannot be understood, everything is.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::{env, process};

use serde::Deserialize;
use serde_json::{Map, Value};
use shelld_protocol::Env;
use wildmatch::WildMatch;

use super::settings_file;

/// How far above the server Codex's process is looked for. A wrapper script may stand between the two.
const MAX_ANCESTORS: usize = 3;
const POLICY_KEY: &str = "shell_environment_policy";
/// The first three are Codex's default exclusions, and it never passes on the others.
const ALWAYS_WITHHELD: &[&str] =
    &["*KEY*", "*SECRET*", "*TOKEN*", "OPENAI_FEDERATION_RULE_ID", "OPENAI_WORKLOAD_IDENTITY_CONTEXT"];
const SYSTEM_FILES: &[&str] = &["/etc/codex/config.toml", "/etc/codex/managed_config.toml"];

/// One file's or one flag's `shell_environment_policy`. An unknown key may be a restriction, so it is an error.
#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct Policy {
    inherit: Option<String>,
    exclude: Vec<String>,
    include_only: Vec<String>,
    /// Patterns, each with the value `include` or `exclude`.
    filters: Map<String, Value>,
    /// Codex's commands do not see the user's values of these.
    set: Map<String, Value>,
    #[serde(rename = "ignore_default_excludes")]
    _ignore_default_excludes: bool,
    #[serde(rename = "experimental_use_profile")]
    _experimental_use_profile: bool,
}

/// Gives `None` unless Codex has started this process and its environment can be read, which it cannot on Windows.
pub fn withheld_from_server() -> Option<Env> {
    let (pid, words) = find_codex()?;
    let as_text = |(name, value): (OsString, OsString)| Some((name.into_string().ok()?, value.into_string().ok()?));
    let mut variables: Env = shelld_os::environment(pid)?.into_iter().filter_map(as_text).collect();
    let codex_folder = shelld_os::cwd(pid)?;
    let codex_home = match variables.get("CODEX_HOME").filter(|folder| !folder.is_empty()) {
        Some(folder) => codex_folder.join(folder),
        None => Path::new(variables.get("HOME")?).join(".codex"),
    };
    let policies = read_policies(&words, &codex_home, &codex_folder)?;
    variables.retain(|name, _| {
        !ALWAYS_WITHHELD.iter().any(|pattern| matches(pattern, name))
            && policies.iter().all(|policy| policy.passes(name))
    });
    Some(variables)
}

/// Only shells may stand between, so that a server which a command of Codex has started through another host gets
/// nothing.
fn find_codex() -> Option<(u32, Vec<String>)> {
    for pid in shelld_os::ancestry(process::id())?.into_iter().skip(1).take(MAX_ANCESTORS) {
        let words = shelld_os::argv(pid)?;
        let name = Path::new(words.first()?).file_name()?.to_str()?;
        // A release that is downloaded by hand has a name such as `codex-aarch64-apple-darwin`.
        if name == "codex" || name.starts_with("codex-") {
            return Some((pid, words));
        }
        if !["sh", "bash", "dash", "zsh"].contains(&name) {
            return None;
        }
    }
    None
}

/// Every policy that may be in force. A variable must pass them all, whichever Codex would prefer.
fn read_policies(words: &[String], codex_home: &Path, codex_folder: &Path) -> Option<Vec<Policy>> {
    let mut files: Vec<PathBuf> = SYSTEM_FILES.iter().map(PathBuf::from).collect();
    files.push(codex_home.join("config.toml"));
    for profile in flag_values(words, "-p", "--profile") {
        files.push(codex_home.join(format!("{profile}.config.toml")));
    }
    for start in [codex_folder, &env::current_dir().ok()?] {
        files.extend(start.ancestors().map(|folder| folder.join(".codex/config.toml")).filter(|file| file.exists()));
    }
    let mut layers = Vec::new();
    for file in files {
        layers.push(settings_file::read(&file).ok()?);
    }
    for setting in flag_values(words, "-c", "--config").filter(|setting| setting.contains(POLICY_KEY)) {
        layers.push(parse_override(setting)?);
    }
    let policies = layers.iter().filter_map(|layer| layer.get(POLICY_KEY));
    policies.map(|policy| Policy::deserialize(policy).ok()).collect()
}

/// Finds `-f VALUE`, `-fVALUE`, `--flag VALUE` and `--flag=VALUE`.
fn flag_values<'a>(words: &'a [String], short: &'a str, long: &'a str) -> impl Iterator<Item = &'a str> {
    words.iter().enumerate().filter_map(move |(index, word)| {
        match word.strip_prefix(long).or_else(|| word.strip_prefix(short))? {
            "" => words.get(index + 1).map(String::as_str),
            joined => Some(joined.trim_start_matches('=')),
        }
    })
}

/// In `KEY=VALUE`, Codex takes a value that is not TOML as text.
fn parse_override(setting: &str) -> Option<Value> {
    let (key, value) = setting.split_once('=')?;
    toml::from_str(setting).or_else(|_| toml::from_str(&format!("{key}={}", Value::from(value.trim())))).ok()
}

impl Policy {
    fn passes(&self, name: &str) -> bool {
        let mut included: Vec<_> = self.include_only.iter().collect();
        let mut excluded: Vec<_> = self.exclude.iter().collect();
        for (pattern, action) in &self.filters {
            if action == "include" { included.push(pattern) } else { excluded.push(pattern) }
        }
        self.inherit.as_deref().is_none_or(|inherit| inherit == "all")
            && !self.set.contains_key(name)
            && !excluded.iter().any(|pattern| matches(pattern, name))
            && (included.is_empty() || included.iter().any(|pattern| matches(pattern, name)))
    }
}

/// Codex's patterns know only `*` and `?`, and ignore case.
fn matches(pattern: &str, name: &str) -> bool {
    WildMatch::new_case_insensitive(pattern).matches(name)
}
