//! opencode.

use std::path::{Path, PathBuf};

use serde_json::json;
use shelld_os::TextFile;

use super::routing::{ExtraFile, Method, Routing};
use super::{HookMode, Host, Operation, SERVER_NAME, ServerFields, Setting, SettingKind, WATCH_NOTE, folder_from_env};
use crate::failure::Result;
use crate::route;

pub static HOST: Host = Host {
    name: "opencode",
    title: "opencode",
    settings,
    server_fields,
    server_defaults: Vec::new,
    server_environment_key: "environment",
    withheld_variables: &[],
    hook: None,
    routing: Some(&ROUTING),
    switches: super::switches::opencode,
    notes,
};

static ROUTING: Routing = Routing {
    folder,
    method: Method::Shell("shell"),
    launcher_start: "",
    extra_file: Some(ExtraFile { path: "plugins/shelld.js", label: "plugin", text: plugin }),
    request: route::from_opencode,
    hides_exit_code: true,
};

fn folder(home: &Path) -> PathBuf {
    folder_from_env("XDG_CONFIG_HOME").unwrap_or_else(|| home.join(".config")).join("opencode")
}

fn plugin(launcher: &Path, _present_text: &str) -> String {
    include_str!("opencode_plugin.js").replace("\"{launcher}\"", &json!(launcher.to_string_lossy()).to_string())
}

/// opencode merges two files, of which `opencode.jsonc` wins.
fn settings(home: &Path, operation: Operation) -> Result<Vec<Setting>> {
    let folder = folder(home);
    let mut files = vec![folder.join("opencode.jsonc"), folder.join("opencode.json")];
    files.retain(|file| file.exists());
    if files.is_empty() {
        files.push(folder.join("opencode.json"));
    }
    if operation == Operation::Install {
        // The entry stays in the file that has it, and otherwise goes into the file that wins.
        let chosen = files.iter().position(|file| mentions_server(file)).unwrap_or(0);
        files = vec![files.remove(chosen)];
    }
    Ok(files.into_iter().map(|file| Setting { file, kind: SettingKind::JsonServer("mcp") }).collect())
}

fn mentions_server(file: &Path) -> bool {
    TextFile::read(file).is_ok_and(|file| file.text.contains(&format!("\"{SERVER_NAME}\"")))
}

fn server_fields(program: &str) -> ServerFields {
    vec![("type", json!("local")), ("command", json!([program, "mcp"]))]
}

fn notes(_mode: HookMode) -> Vec<&'static str> {
    vec![
        "opencode has no hooks, so its file and fetch tools are not judged.",
        "opencode cannot show a request for approval.",
        WATCH_NOTE,
    ]
}
