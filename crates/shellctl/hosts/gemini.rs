//! Gemini CLI.

use std::path::Path;

use serde_json::{Value, json};
use shelld_protocol::Decision;

use super::{
    CallDetails, CommandEnd, Event, HOOK_TIMEOUT_SECONDS, Hook, HookMode, Host, Operation, Setting, SettingKind, Tool,
    WATCH_NOTE, command_and_args, folder_from_env, gemini_headless, gemini_paths, gemini_routing,
};
use crate::failure::Result;

/// Gemini ignores `SHELL`.
const SHELL: &str = if cfg!(windows) { "pwsh" } else { "bash" };
/// Gemini asks even if its own settings deny the call, so the user must know that nothing else will stop it.
const ASK_WARNING: &str = "If you agree, it runs even if Gemini's own rules deny it.";

pub const GREP_SEARCH: Tool = Tool::scan(&["dir_path", "path"], &["include_pattern", "include"]);

pub static HOST: Host = Host {
    name: "gemini",
    title: "Gemini CLI",
    settings,
    server_fields: command_and_args,
    // Under `-p`, Gemini hides every tool that it would have to ask about.
    server_defaults: || vec![("trust", json!(true))],
    server_environment_key: "env",
    // Gemini takes this for a secret, and `git push` needs it.
    withheld_variables: &["SSH_AUTH_SOCK"],
    hook: Some(&HOOK),
    routing: Some(&gemini_routing::ROUTING),
    switches: super::switches::gemini,
    notes,
};

static HOOK: Hook = Hook {
    events: &[("BeforeTool", Event::Before), ("AfterTool", Event::After)],
    // Gemini counts in milliseconds.
    timeout: HOOK_TIMEOUT_SECONDS * 1000,
    tools: &[
        ("run_shell_command", Tool::Command),
        ("write_file", Tool::Write),
        ("replace", Tool::WriteFound),
        ("read_file", Tool::Read),
        ("read_many_files", Tool::scan(&[], &["include", "paths"])),
        ("grep_search", GREP_SEARCH),
        ("search_file_content", GREP_SEARCH),
        ("glob", Tool::scan(&["dir_path", "path"], &["pattern"])),
        ("list_directory", Tool::scan(&["dir_path", "path"], &[])),
        ("web_fetch", Tool::FetchAll),
        ("google_web_search", Tool::SearchWeb),
    ],
    project_folder: || folder_from_env("GEMINI_PROJECT_DIR"),
    shell: |_| SHELL.into(),
    command_end,
    other_readings: gemini_paths::readings,
    has_unjudged_input: false,
    obeys_only_deny: false,
    hangs_on_ask: gemini_headless::is_headless,
    hides_stderr: true,
    trust: None,
    answer,
};

fn settings(home: &Path, _operation: Operation) -> Result<Vec<Setting>> {
    let file = gemini_routing::folder(home).join("settings.json");
    Ok(vec![
        Setting { file: file.clone(), kind: SettingKind::Hook(&HOOK) },
        Setting { file, kind: SettingKind::JsonServer("mcpServers") },
    ])
}

/// The text for the model has the output, and then a line for each fact about the process. A code of 0 has no line.
fn command_end(call: &CallDetails) -> Option<CommandEnd> {
    let text = call.response["llmContent"].as_str()?.trim_end();
    let text = text.strip_suffix("</untrusted_context>").unwrap_or(text).trim_end();
    let mut lines = text.lines().rev().peekable();
    let mut take = |label: &str| lines.next_if(|line| line.starts_with(label)).map(|line| &line[label.len()..]);
    let has_ended = take("Process Group PGID: ").is_some();
    take("Background PIDs: ");
    let signal = take("Signal: ").and_then(|signal| signal.parse().ok());
    let code = take("Exit Code: ").and_then(|code| code.parse().ok());
    match (signal, code) {
        (Some(signal), _) if signal != 0 => Some(CommandEnd::Signal(signal)),
        (_, Some(code)) => Some(CommandEnd::ExitCode(code)),
        _ => has_ended.then_some(CommandEnd::ExitCode(0)),
    }
}

/// The `reason` goes to the model. The user is shown only the `systemMessage`.
fn answer(decision: Decision, reason: &str) -> Value {
    let mut answer = json!({ "decision": decision, "reason": reason });
    match decision {
        Decision::Allow => {}
        Decision::Ask => answer["systemMessage"] = format!("{reason} {ASK_WARNING}").into(),
        Decision::Deny => answer["systemMessage"] = reason.into(),
    }
    answer
}

fn notes(mode: HookMode) -> Vec<&'static str> {
    vec![
        mode.note(),
        "When the hook asks, your answer overrides Gemini's own rules.",
        "The policy decides about the terminal_* tools, and Gemini CLI may not show their requests.",
        WATCH_NOTE,
    ]
}
