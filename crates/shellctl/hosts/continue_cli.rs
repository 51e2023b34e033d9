//! Continue.

use std::env;
use std::path::Path;

use super::gemini::GREP_SEARCH;
use super::{
    CallDetails, Event, HOOK_TIMEOUT_SECONDS, Hook, HookMode, Host, Operation, PATH_FIELDS, Setting, SettingKind, Tool,
    WATCH_NOTE, claude_code, command_and_args, folder_from_env,
};
use crate::failure::{Failure, Result};

/// Continue refuses a `config.yaml` without these keys.
const REQUIRED_KEYS: &str = "name: Local Config\nversion: 1.0.0\nschema: v1\n";

pub static HOST: Host = Host {
    name: "continue",
    title: "Continue",
    settings,
    server_fields: command_and_args,
    server_defaults: Vec::new,
    server_environment_key: "env",
    withheld_variables: &[],
    hook: Some(&HOOK),
    routing: None,
    switches: |_| Vec::new(),
    notes,
};

static HOOK: Hook = Hook {
    events: &[("PreToolUse", Event::Before), ("PostToolUse", Event::After)],
    timeout: HOOK_TIMEOUT_SECONDS,
    tools: &[
        ("Bash", Tool::Command),
        ("run_terminal_command", Tool::Command),
        ("Write", Tool::Write),
        ("Edit", Tool::Write),
        ("MultiEdit", Tool::Write),
        ("create_new_file", Tool::Write),
        ("edit_existing_file", Tool::Write),
        ("single_find_and_replace", Tool::Write),
        ("multi_edit", Tool::Write),
        ("Read", Tool::Read),
        ("read_file", Tool::Read),
        ("read_file_range", Tool::Read),
        ("read_currently_open_file", Tool::MayRead(PATH_FIELDS)),
        ("List", Tool::scan(&["dirpath"], &[])),
        ("Search", Tool::scan(&["path"], &["file_pattern"])),
        ("Diff", Tool::scan(&["path"], &[])),
        ("ls", Tool::scan(&["dirPath"], &[])),
        ("grep_search", GREP_SEARCH),
        ("file_glob_search", Tool::scan(&[], &["pattern"])),
        ("view_subdirectory", Tool::scan(&["directory_path"], &[])),
        ("UploadArtifact", Tool::other_reading(&["filePath"])),
        ("Fetch", Tool::Fetch),
        ("fetch_url_content", Tool::Fetch),
        ("search_web", Tool::SearchWeb),
    ],
    project_folder: || None,
    shell,
    command_end: claude_code::command_end,
    other_readings: |_, _| Vec::new(),
    has_unjudged_input: false,
    obeys_only_deny: false,
    hangs_on_ask: || false,
    hides_stderr: false,
    trust: None,
    answer: claude_code::answer,
};

fn settings(home: &Path, operation: Operation) -> Result<Vec<Setting>> {
    let folder = folder_from_env("CONTINUE_GLOBAL_DIR").unwrap_or_else(|| home.join(".continue"));
    let config = folder.join("config.yaml");
    if operation == Operation::Install && !config.exists() && folder.join("config.json").exists() {
        return Err(Failure::other(format!(
            "nothing was changed: {} has only the older config.json, which a new config.yaml would switch off; \
             convert it in Continue first",
            folder.display()
        )));
    }
    Ok(vec![
        Setting { file: folder.join("settings.json"), kind: SettingKind::Hook(&HOOK) },
        Setting { file: config, kind: SettingKind::YamlServer { key: "mcpServers", header: REQUIRED_KEYS } },
    ])
}

fn shell(_call: &CallDetails) -> String {
    if cfg!(windows) {
        return "pwsh".into();
    }
    let program = env::var("SHELL").unwrap_or_default();
    let file_name = program.rsplit('/').next().filter(|name| !name.is_empty());
    file_name.unwrap_or("bash").into()
}

fn notes(_mode: HookMode) -> Vec<&'static str> {
    vec![
        "The Continue CLI (1.5.47) loads hooks but never runs them, so only the terminal_* tools are judged.",
        "Continue cannot show a request for approval.",
        WATCH_NOTE,
    ]
}
