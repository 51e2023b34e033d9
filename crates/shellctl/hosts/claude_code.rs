//! Claude Code.

use std::env;
use std::path::{Path, PathBuf};

use serde_json::{Value, json};
use shelld_protocol::Decision;

use super::routing::{Method, Routing};
use super::{
    CallDetails, CommandEnd, Event, HOOK_TIMEOUT_SECONDS, Hook, HookMode, Host, Operation, ServerFields, Setting,
    SettingKind, Tool, command_and_args, folder_from_env, is_shell_installed,
};
use crate::failure::Result;
use crate::route;

const FOLDER_VARIABLE: &str = "CLAUDE_CONFIG_DIR";

pub static HOST: Host = Host {
    name: "claude-code",
    title: "Claude Code",
    settings,
    server_fields,
    // Without this, the model is shown only the names of the tools.
    server_defaults: || vec![("alwaysLoad", json!(true))],
    server_environment_key: "env",
    withheld_variables: &[],
    hook: Some(&HOOK),
    routing: Some(&ROUTING),
    switches: super::switches::claude_code,
    notes,
};

static ROUTING: Routing = Routing {
    folder,
    method: Method::Prefix("CLAUDE_CODE_SHELL_PREFIX"),
    launcher_start: include_str!("claude_code_launcher.sh"),
    extra_file: None,
    request: route::from_claude_code,
    hides_exit_code: false,
};

static HOOK: Hook = Hook {
    events: &[
        ("PreToolUse", Event::Before),
        ("PostToolUse", Event::After),
        ("PostToolUseFailure", Event::AfterFailure),
    ],
    timeout: HOOK_TIMEOUT_SECONDS,
    tools: &[
        ("Bash", Tool::Command),
        ("PowerShell", Tool::PowerShell),
        ("Monitor", Tool::Monitor),
        ("Write", Tool::Write),
        ("Edit", Tool::Write),
        ("MultiEdit", Tool::Write),
        ("NotebookEdit", Tool::Write),
        ("Read", Tool::Read),
        ("LSP", Tool::MayRead(&["filePath"])),
        ("Grep", Tool::scan(&["path"], &["glob"])),
        ("Glob", Tool::scan(&["path"], &["pattern"])),
        ("WebFetch", Tool::Fetch),
        ("WebSearch", Tool::SearchWeb),
        ("Artifact", Tool::Other { reads: &["file_path", "file_paths"], writes: &["out_dir"] }),
        ("EnterWorktree", Tool::other_reading(&["path"])),
        ("Projects", Tool::other_reading(&["local_path"])),
        ("SendUserFile", Tool::other_reading(&["files"])),
        ("Workflow", Tool::other_reading(&["scriptPath"])),
    ],
    project_folder: || folder_from_env("CLAUDE_PROJECT_DIR"),
    shell,
    command_end,
    other_readings: |_, _| Vec::new(),
    has_unjudged_input: false,
    obeys_only_deny: false,
    hangs_on_ask: || false,
    hides_stderr: false,
    trust: None,
    answer,
};

fn folder(home: &Path) -> PathBuf {
    folder_from_env(FOLDER_VARIABLE).unwrap_or_else(|| home.join(".claude"))
}

fn settings(home: &Path, _operation: Operation) -> Result<Vec<Setting>> {
    let server_folder = folder_from_env(FOLDER_VARIABLE).unwrap_or_else(|| home.to_owned());
    Ok(vec![
        Setting { file: folder(home).join("settings.json"), kind: SettingKind::Hook(&HOOK) },
        Setting { file: server_folder.join(".claude.json"), kind: SettingKind::JsonServer("mcpServers") },
    ])
}

fn server_fields(program: &str) -> ServerFields {
    let mut fields = vec![("type", json!("stdio"))];
    fields.extend(command_and_args(program));
    fields
}

/// Claude Code uses only bash and zsh. If neither variable names one of them, it prefers zsh.
fn shell(_call: &CallDetails) -> String {
    // On Windows it uses Git's bash.
    if cfg!(windows) {
        return "bash".into();
    }
    let mut fallback = "zsh";
    for variable in ["CLAUDE_CODE_SHELL", "SHELL"] {
        let program = env::var(variable).unwrap_or_default();
        let file_name = program.rsplit('/').next().unwrap_or_default();
        let Some(name) = ["bash", "zsh"].into_iter().find(|name| file_name.contains(name)) else { continue };
        let exists = if program.contains('/') {
            shelld_os::is_executable(Path::new(&program))
        } else {
            is_shell_installed(&program)
        };
        if exists {
            return name.into();
        }
        if variable == "SHELL" {
            fallback = name;
        }
    }
    if is_shell_installed(fallback) { fallback.into() } else { "bash".into() }
}

/// The text of a failure starts with a line such as `Exit code 3`, and the command's output follows.
pub fn command_end(call: &CallDetails) -> Option<CommandEnd> {
    let first_line = call.error.as_ref()?.lines().next()?;
    let code = first_line.strip_prefix("Exit code ")?.trim().parse().ok()?;
    Some(CommandEnd::ExitCode(code))
}

/// Other hosts have adopted this shape too.
pub fn answer(decision: Decision, reason: &str) -> Value {
    let mut answer = json!({ "hookSpecificOutput": {
        "hookEventName": "PreToolUse",
        "permissionDecision": decision,
        "permissionDecisionReason": reason,
    }});
    // The reason for a denial is addressed to the model, and this to the user.
    if decision == Decision::Deny {
        answer["systemMessage"] = reason.into();
    }
    answer
}

fn notes(mode: HookMode) -> Vec<&'static str> {
    vec![
        mode.note(),
        "The hook does not see the tools of other MCP servers.",
        "Claude Code asks about the terminal_* tools until you allow mcp__shelld with /permissions.",
    ]
}
