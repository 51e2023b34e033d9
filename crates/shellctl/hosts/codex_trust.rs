//! Tells which hooks the user has trusted in Codex, which skips all others.
//!
//! Codex records trust in `config.toml`, as a hash of the hook's entry under a key that names its file and position.
//! Only the user may grant it, so nothing here writes.

use std::path::{Path, PathBuf};

use ring::digest::{SHA256, digest};
use serde_json::{Value, json};

use super::settings_file::{self, items};
use super::{HookTrust, folder_from_env};

/// What Codex hashes for an entry that has no `timeout`.
const DEFAULT_TIMEOUT_SECONDS: u64 = 600;

/// Lists every hook in the file, the user's own too.
pub fn read(hook_file: &Path) -> Vec<HookTrust> {
    let hooks = settings_file::read(hook_file).unwrap_or_default();
    let config = settings_file::read(&hook_file.with_file_name("config.toml")).unwrap_or_default();
    let file = as_codex_names_it(hook_file);
    let mut found = Vec::new();
    for (event, groups) in hooks["hooks"].as_object().into_iter().flatten() {
        let label = snake_case(event);
        for (group_index, group) in items(groups).iter().enumerate() {
            for (entry_index, entry) in items(&group["hooks"]).iter().enumerate() {
                let state =
                    &config["hooks"]["state"][format!("{}:{label}:{group_index}:{entry_index}", file.display())];
                found.push(HookTrust {
                    event: event.clone(),
                    position: (group_index, entry_index),
                    command: entry["command"].as_str().unwrap_or_default().to_owned(),
                    is_trusted: state["trusted_hash"] == hash(&label, group, entry),
                    is_enabled: state["enabled"] != false,
                });
            }
        }
    }
    found
}

/// Codex follows the links in `CODEX_HOME`, but not those in its default folder.
fn as_codex_names_it(hook_file: &Path) -> PathBuf {
    let real_folder = folder_from_env("CODEX_HOME").and_then(|folder| shelld_os::canonicalize(folder).ok());
    real_folder.map_or_else(|| hook_file.to_owned(), |folder| folder.join("hooks.json"))
}

fn snake_case(event: &str) -> String {
    let mut label = String::new();
    for letter in event.chars() {
        if letter.is_ascii_uppercase() && !label.is_empty() {
            label.push('_');
        }
        label.push(letter.to_ascii_lowercase());
    }
    label
}

/// The hash is of compact JSON with sorted keys, in which defaults are filled in and unknown keys are left out.
fn hash(event_label: &str, group: &Value, entry: &Value) -> String {
    let windows_command = entry.get("commandWindows").filter(|_| cfg!(windows));
    let mut handler = json!({
        "type": "command",
        "command": windows_command.unwrap_or(&entry["command"]),
        "timeout": entry["timeout"].as_u64().unwrap_or(DEFAULT_TIMEOUT_SECONDS).max(1),
        "async": entry["async"] == true,
    });
    for optional in ["statusMessage", "additionalContextLimit"] {
        if !entry[optional].is_null() {
            handler[optional] = entry[optional].clone();
        }
    }
    let mut identity = json!({ "event_name": event_label, "hooks": [handler] });
    if group["matcher"].is_string() {
        identity["matcher"] = group["matcher"].clone();
    }
    identity.sort_all_objects();
    let sum = digest(&SHA256, identity.to_string().as_bytes());
    let digits: String = sum.as_ref().iter().map(|byte| format!("{byte:02x}")).collect();
    format!("sha256:{digits}")
}
