//! What `init` installs, and how it treats the files.

use std::fs::{self, Permissions};
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::{Path, PathBuf};

use super::host::Host;
use super::*;

pub fn write_in_home(daemon: &TestDaemon, name: &str, content: impl AsRef<[u8]>) -> PathBuf {
    let path = daemon.home.join(name);
    fs::create_dir_all(path.parent().unwrap()).unwrap();
    fs::write(&path, content).unwrap();
    path
}

pub fn read_json(path: impl AsRef<Path>) -> Value {
    serde_json::from_slice(&fs::read(path).unwrap()).unwrap()
}

fn changes(finished: Finished) -> Vec<String> {
    let report = finished.exits(0).json();
    let rows = report["changes"].as_array().unwrap();
    rows.iter().map(|row| text(&row["change"]).into()).collect()
}

#[test]
fn what_is_installed_works_from_an_odd_folder() {
    let daemon = TestDaemon::new(&policy_with_rules());
    daemon.start();
    let odd = daemon.root.join("it's a $folder \"here\"");
    fs::create_dir(&odd).unwrap();
    symlink(SHELLCTL, odd.join("shellctl")).unwrap();
    for (agent, hooks, event, timeout) in [
        ("claude-code", ".claude/settings.json", "PreToolUse", 60),
        ("codex", ".codex/hooks.json", "PreToolUse", 60),
        ("continue", ".continue/settings.json", "PreToolUse", 60),
        ("gemini", ".gemini/settings.json", "BeforeTool", 60_000),
    ] {
        Running::spawn(daemon.command(SHELLCTL).args(["init", agent]).env("PATH", &odd), "").finish().exits(0);
        let group = read_json(daemon.home.join(hooks))["hooks"][event][0].take();
        let tool = if agent == "gemini" { "run_shell_command" } else { "Bash" };
        assert_has(text(&group["matcher"]), tool);
        assert_eq!(group["hooks"][0]["timeout"], timeout);
        let call = json!({ "hook_event_name": event, "cwd": daemon.workspace, "tool_name": tool, "tool_input": { "command": "touch m" } });
        let mut command = daemon.command("sh");
        command.args(["-c", text(&group["hooks"][0]["command"])]);
        assert_has(&Running::spawn(&mut command, &call.to_string()).finish().exits(0).stdout, "\"deny\"");
    }
    let gemini_env = read_json(daemon.home.join(".gemini/settings.json"))["mcpServers"]["shelld"]["env"].take();
    assert_eq!(gemini_env["SSH_AUTH_SOCK"], "$SSH_AUTH_SOCK");
    for file in [".claude.json", ".gemini/settings.json"] {
        let server = read_json(daemon.home.join(file))["mcpServers"]["shelld"].take();
        assert_eq!(server["command"], json!(odd.join("shellctl")));
        let mut command = daemon.command(text(&server["command"]));
        command.arg(text(&server["args"][0])).env("SHELLD_HOME", text(&server["env"]["SHELLD_HOME"]));
        assert_has(&Host::spawn(&mut command, json!({})).fails("run", json!({ "command": "touch m" })), "denies");
    }
}

#[test]
fn it_says_what_it_changed_and_what_the_host_cannot_do() {
    let daemon = TestDaemon::new(OPEN);
    let init = |more: &[&str]| changes(daemon.cli(&[&["init", "--json"], more].concat()));
    for agent in ["claude-code", "codex", "continue", "gemini"] {
        assert_eq!(init(&[agent, "--remove"]), ["absent", "absent"]);
        assert_eq!(init(&[agent, "--no-route"]), ["added", "added"]);
        assert_eq!(init(&[agent, "--no-route"]), ["unchanged", "unchanged"]);
        assert_eq!(init(&[agent, "--no-route", "--enforce"]), ["updated", "unchanged"]);
        assert_eq!(init(&[agent, "--remove"]), ["removed", "removed"]);
    }
    assert_has(&daemon.cli(&["init", "codex"]).stdout, "/hooks");
    assert_has(&daemon.cli(&["init", "continue"]).stdout, "never runs them");
    daemon.cli(&["init", "opencode", "--enforce", "--no-route"]).outputs("", 125).stderr_has("no hooks");
    daemon.cli(&["init", "opencode", "--remove"]).exits(0);
    assert!(!daemon.home.join(".config").exists() && daemon.try_connect().is_none());
    let message = daemon.cli(&["init", "opencode"]).exits(0).stdout;
    assert!(
        message.starts_with("added     MCP server  ~/.config/opencode/opencode.json\n") && message.contains("no hooks")
    );
}

#[test]
fn stale_entries_are_replaced_and_the_users_own_are_kept() {
    let daemon = TestDaemon::new(OPEN);
    let hook = |command: &str| json!({ "type": "command", "command": command });
    let theirs = hook("echo shellctl hook");
    let wrapper = hook("shellctl hook claude-code | tee log");
    let stale = hook("SHELLD_FAIL_OPEN=1 X=\"$HOME/a b\" '/old place/shellctl' hook claude-code --enforce");
    let groups = json!([
        { "matcher": "Old", "hooks": [stale] },
        { "matcher": "Bash", "hooks": [theirs, hook("shellctl hook claude-code"), wrapper] },
    ]);
    let settings =
        write_in_home(&daemon, ".claude/settings.json", json!({ "hooks": { "PreToolUse": groups } }).to_string());
    let old = json!({ "command": "/old/shellctl", "args": ["serve"], "env": { "A": "b" }, "timeout": 5 });
    let servers = write_in_home(&daemon, ".claude.json", json!({ "mcpServers": { "shelld": old } }).to_string());
    assert_eq!(changes(daemon.cli(&["init", "claude-code", "--json"])), ["updated", "updated", "added", "added"]);

    let groups = read_json(&settings)["hooks"]["PreToolUse"].take();
    let kept = json!({ "matcher": "Bash", "hooks": [theirs, wrapper] });
    let words = format!("SHELLD_FAIL_OPEN=1 X=\"$HOME/a b\" {} hook claude-code", shlex::try_quote(SHELLCTL).unwrap());
    assert_eq!((&groups[0]["hooks"][0]["command"], &groups[1], &groups[2]), (&json!(words), &kept, &Value::Null));
    let env = json!({ "A": "b", "SHELLD_HOME": daemon.state });
    let new =
        json!({ "type": "stdio", "command": SHELLCTL, "args": ["mcp"], "env": env, "timeout": 5, "alwaysLoad": true });
    assert_eq!(read_json(&servers)["mcpServers"]["shelld"], new);

    Running::spawn(daemon.command(SHELLCTL).args(["init", "claude-code"]).env_remove("SHELLD_HOME"), "")
        .finish()
        .exits(0);
    assert_eq!(read_json(&servers)["mcpServers"]["shelld"]["env"], json!({ "A": "b" }));
    daemon.cli(&["init", "claude-code", "--remove"]).exits(0);
    assert_eq!(read_json(&settings), json!({ "hooks": { "PreToolUse": [kept] } }));
}

#[test]
fn hosts_are_told_to_show_the_tools_unless_the_user_has_chosen_otherwise() {
    for (agent, name, default, chosen) in [
        ("claude-code", ".claude.json", r#""alwaysLoad": true"#, r#""alwaysLoad": false"#),
        ("gemini", ".gemini/settings.json", r#""trust": true"#, r#""trust": false"#),
        ("codex", ".codex/config.toml", r#"approval_mode = "approve""#, r#"approval_mode = "prompt""#),
        ("codex", ".codex/config.toml", r#"omit_tools_from = ["deferred"]"#, "omit_tools_from = []"),
        ("codex", ".codex/config.toml", r#"["mcp"]"#, r#"["mcp", "--no-mask"]"#),
        ("opencode", ".config/opencode/opencode.json", r#", "mcp"]"#, r#", "mcp", "--no-mask"]"#),
    ] {
        let daemon = TestDaemon::new(OPEN);
        daemon.cli(&["init", agent]).exits(0);
        let installed = fs::read_to_string(daemon.home.join(name)).unwrap();
        assert_has(&installed, default);
        let edited = installed.replace(default, chosen);
        let path = write_in_home(&daemon, name, &edited);
        daemon.cli(&["init", agent]).exits(0);
        assert_eq!(fs::read_to_string(path).unwrap(), edited);
    }
}

#[test]
fn links_and_modes_stay_and_new_files_are_private() {
    let daemon = TestDaemon::new(OPEN);
    let real = write_in_home(&daemon, "dotfiles/codex.toml", "model = 'x'\n");
    fs::set_permissions(&real, Permissions::from_mode(0o640)).unwrap();
    fs::create_dir(daemon.home.join(".codex")).unwrap();
    symlink("../dotfiles/codex.toml", daemon.home.join(".codex/config.toml")).unwrap();
    symlink("../dotfiles/hooks.json", daemon.home.join(".codex/hooks.json")).unwrap();
    daemon.cli(&["init", "codex"]).exits(0);
    for (link, file, mode) in [("config.toml", "codex.toml", 0o640), ("hooks.json", "hooks.json", 0o600)] {
        let file = daemon.home.join("dotfiles").join(file);
        assert!(daemon.home.join(".codex").join(link).is_symlink());
        assert_has(&fs::read_to_string(&file).unwrap(), "shellctl");
        assert_eq!(fs::metadata(file).unwrap().permissions().mode() & 0o777, mode);
    }
    assert_eq!(fs::read_dir(daemon.home.join("dotfiles")).unwrap().count(), 2);
}

#[test]
fn a_file_that_cannot_be_understood_is_refused_and_nothing_is_written() {
    for (agent, name, content, message) in [
        ("claude-code", ".claude.json", &b"{\n\"a\": 1\n\"b\": 2}"[..], "line 2"),
        ("claude-code", ".claude.json", b"[]", "JSON object"),
        ("claude-code", ".claude.json", b"{\"mcpServers\": []}", "`mcpServers` must be an object"),
        ("claude-code", ".claude.json", b"\xff\xfe{\0}\0", "UTF-8"),
        ("gemini", ".gemini/settings.json", b"{\"hooks\": {\"AfterTool\": {}}}", "`AfterTool` must be a list"),
        ("codex", ".codex/config.toml", b"a = 1\n[broken\n", "line 2"),
        ("codex", ".codex/config.toml", b"mcp_servers = 1\n", "must be a table"),
        ("continue", ".continue/config.yaml", b"a: 1\nb: [\n", "line"),
        ("continue", ".continue/config.yaml", b"mcpServers:\n  other: {}\n", "must be a list"),
        ("continue", ".continue/config.yaml", b"a: 1\n---\nb: 2\n", "several documents"),
        ("continue", ".continue/config.yaml", b"{name: x}\n", "cannot be edited safely"),
        ("continue", ".continue/config.json", b"{}", "config.json"),
    ] {
        let daemon = TestDaemon::new(OPEN);
        let path = write_in_home(&daemon, name, content);
        daemon.cli(&["init", agent]).outputs("", 125).stderr_has("nothing was changed").stderr_has(message);
        assert_eq!(fs::read(&path).unwrap(), content);
        assert_eq!(fs::read_dir(path.parent().unwrap()).unwrap().count(), 1);
    }
}

#[test]
fn settings_that_were_moved_are_found() {
    let daemon = TestDaemon::new(OPEN);
    for (agent, variable, file) in [
        ("claude-code", "CLAUDE_CONFIG_DIR", ".claude.json"),
        ("codex", "CODEX_HOME", "config.toml"),
        ("continue", "CONTINUE_GLOBAL_DIR", "config.yaml"),
        ("gemini", "GEMINI_CLI_HOME", ".gemini/settings.json"),
        ("opencode", "XDG_CONFIG_HOME", "opencode/opencode.json"),
    ] {
        let moved = daemon.root.join(agent);
        Running::spawn(daemon.command(SHELLCTL).args(["init", agent]).env(variable, &moved), "").finish().exits(0);
        assert_has(&fs::read_to_string(moved.join(file)).unwrap(), "shelld");
    }
    assert_eq!(fs::read_dir(&daemon.home).unwrap().count(), 0);
}
