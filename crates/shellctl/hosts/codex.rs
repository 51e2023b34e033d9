//! Codex.

use std::path::Path;

use serde_json::json;

use super::{
    CallDetails, CommandEnd, Event, HOOK_TIMEOUT_SECONDS, Hook, HookMode, Host, Operation, ServerFields, Setting,
    SettingKind, Tool, WATCH_NOTE, claude_code, codex_transcript, codex_trust, command_and_args, folder_from_env,
    is_shell_installed,
};
use crate::failure::Result;

/// Codex gives an MCP server only a dozen variables. These matter most where `codex_environment` cannot find the rest.
#[rustfmt::skip]
const WITHHELD_VARIABLES: &[&str] = &[
    "SHELLD_HOME",
    "SSH_AUTH_SOCK", "DISPLAY", "WAYLAND_DISPLAY", "XAUTHORITY", "DBUS_SESSION_BUS_ADDRESS", "DOCKER_HOST",
    "XDG_CACHE_HOME", "XDG_CONFIG_HOME", "XDG_DATA_HOME", "XDG_RUNTIME_DIR", "XDG_STATE_HOME",
    "HTTP_PROXY", "HTTPS_PROXY", "ALL_PROXY", "NO_PROXY", "http_proxy", "https_proxy", "all_proxy", "no_proxy",
    "SSL_CERT_FILE", "SSL_CERT_DIR", "NODE_EXTRA_CA_CERTS",
    "CARGO_HOME", "RUSTUP_HOME", "GOPATH", "JAVA_HOME", "VIRTUAL_ENV", "CONDA_PREFIX",
];

const ENVIRONMENT_NOTE: &str = if cfg!(windows) {
    "Their shells get only the variables in that server's `env_vars`. Add any others that your commands need."
} else {
    "Their shells get no variable with KEY, SECRET or TOKEN in its name, unless that server's `env_vars` lists it."
};

pub static HOST: Host = Host {
    name: "codex",
    title: "Codex",
    settings,
    server_fields: command_and_args,
    server_defaults,
    server_environment_key: "env",
    withheld_variables: WITHHELD_VARIABLES,
    hook: Some(&HOOK),
    routing: None,
    switches: super::switches::codex,
    notes,
};

static HOOK: Hook = Hook {
    events: &[("PreToolUse", Event::Before), ("PostToolUse", Event::After)],
    timeout: HOOK_TIMEOUT_SECONDS,
    tools: &[("Bash", Tool::Command), ("apply_patch", Tool::Patch), ("view_image", Tool::MayRead(&["path"]))],
    // A call's `cwd` is the `workdir` that the model chose. The hook itself is started in the agent's folder.
    project_folder: crate::context::last_known_dir,
    shell,
    command_end,
    other_readings: |_, _| Vec::new(),
    // Codex calls no hook for `write_stdin`.
    has_unjudged_input: true,
    obeys_only_deny: true,
    hangs_on_ask: || false,
    hides_stderr: false,
    trust: Some(codex_trust::read),
    answer: claude_code::answer,
};

fn settings(home: &Path, _operation: Operation) -> Result<Vec<Setting>> {
    let folder = folder_from_env("CODEX_HOME").unwrap_or_else(|| home.join(".codex"));
    Ok(vec![
        Setting { file: folder.join("hooks.json"), kind: SettingKind::Hook(&HOOK) },
        Setting { file: folder.join("config.toml"), kind: SettingKind::TomlServer("mcp_servers") },
    ])
}

fn server_defaults() -> ServerFields {
    vec![
        // `codex exec` cancels every call that it would have to ask about. The policy still judges each one.
        ("default_tools_approval_mode", json!("approve")),
        // Without this, the model sees the tools only after it has searched for them.
        ("omit_tools_from", json!(["deferred"])),
    ]
}

/// The model may choose a shell for each call. The default is the user's login shell, whatever `SHELL` says.
fn shell(call: &CallDetails) -> String {
    if let Some(chosen) = codex_transcript::chosen_shell(call) {
        let fallback = if cfg!(windows) { "cmd" } else { "sh" };
        return if supported_shell(&chosen).is_some() { chosen } else { fallback.into() };
    }
    #[cfg(unix)]
    if let Some(name) = shelld_os::unix::login_shell().as_deref().and_then(supported_shell) {
        return name.into();
    }
    if cfg!(windows) {
        "pwsh".into()
    } else if cfg!(target_os = "macos") && is_shell_installed("zsh") {
        "zsh".into()
    } else {
        "bash".into()
    }
}

fn supported_shell(program: &str) -> Option<&'static str> {
    let name = Path::new(program).file_stem()?.to_str()?;
    let supported = ["bash", "zsh", "sh", "pwsh", "powershell", "cmd"];
    supported.into_iter().find(|supported| *supported == name)
}

/// The response is usually just the output, so the transcript comes first.
fn command_end(call: &CallDetails) -> Option<CommandEnd> {
    let code = codex_transcript::exit_code(call).or_else(|| exit_code_in_header(call.response.as_str()?))?;
    Some(CommandEnd::ExitCode(code))
}

/// Some responses have a few lines about the process, and then a line `Output:`.
fn exit_code_in_header(response: &str) -> Option<i64> {
    if !response.starts_with("Exit code: ")
        && !response.starts_with("Chunk ID: ")
        && !response.starts_with("Wall time: ")
    {
        return None;
    }
    let mut header = response.lines().take_while(|line| *line != "Output:");
    let code =
        header.find_map(|line| line.strip_prefix("Exit code: ").or(line.strip_prefix("Process exited with code ")))?;
    code.parse().ok()
}

fn notes(mode: HookMode) -> Vec<&'static str> {
    vec![
        mode.note(),
        "A hook cannot make Codex ask or skip its own prompts, so a call that needs approval is denied until it has it.",
        WATCH_NOTE,
        "The terminal_* tools run outside Codex's sandbox, and the policy decides about them.",
        ENVIRONMENT_NOTE,
    ]
}
