//! What `doctor` finds when it tries a host's set-up.

use std::fs::{self, Permissions};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use super::init::{read_json, write_in_home};
use super::*;

const LAUNCHERS: [(&str, &str); 3] = [
    ("claude-code", ".claude/shelld/shell"),
    ("gemini", ".gemini/shelld/bash"),
    ("opencode", ".config/opencode/shelld/bash"),
];

/// Runs `doctor`, and asserts the status of its check of the agents.
#[track_caller]
pub fn agents_check(daemon: &TestDaemon, status: &str) -> Value {
    let report = daemon.cli(&["doctor", "--json"]).exits((status == "fail").into()).json();
    let check = report["checks"].as_array().unwrap().iter().find(|check| check["name"] == "agents").unwrap();
    assert_eq!(check["status"], status, "{check:#}");
    check.clone()
}

/// Asserts that `doctor` tells of the problem, and that the `init` which it names mends it.
#[track_caller]
pub fn assert_init_mends(daemon: &TestDaemon, status: &str, problem: &str, words: &str) {
    let check = agents_check(daemon, status);
    assert_has(text(&check["detail"]), problem);
    assert_eq!(check["remedy"], format!("run `shellctl init {words}`"));
    let args: Vec<_> = ["init"].into_iter().chain(words.split(' ')).collect();
    daemon.cli(&args).exits(0);
    agents_check(daemon, "ok");
}

fn set_up(args: &[&str]) -> TestDaemon {
    let daemon = TestDaemon::new(OPEN);
    daemon.cli(&[&["init"], args].concat()).exits(0);
    daemon
}

/// Sets the value at a path of keys, in a JSON file that need not exist.
fn set_json(file: &Path, keys: &str, value: Value) {
    let mut settings = if file.exists() { read_json(file) } else { json!({}) };
    *keys.split('.').fold(&mut settings, |parent, key| &mut parent[key]) = value;
    fs::create_dir_all(file.parent().unwrap()).unwrap();
    fs::write(file, settings.to_string()).unwrap();
}

/// Has the host's files name a script in place of this shellctl.
fn install_stand_in(daemon: &TestDaemon, files: &[&str], body: &str) -> PathBuf {
    let program = write_in_home(daemon, "old/shellctl", format!("#!/bin/sh\n{body}\n"));
    fs::set_permissions(&program, Permissions::from_mode(0o700)).unwrap();
    for name in files {
        let settings = fs::read_to_string(daemon.home.join(name)).unwrap();
        write_in_home(daemon, name, settings.replace(SHELLCTL, program.to_str().unwrap()));
    }
    program
}

#[test]
fn working_set_ups_pass_and_trying_them_starts_no_daemon() {
    let daemon = TestDaemon::new(OPEN);
    for flags in [&[][..], &["--enforce"]] {
        for agent in ["claude-code", "continue", "gemini", "opencode"] {
            daemon.cli(&[&["init", agent], flags].concat()).exits(0);
        }
        let detail = "Claude Code, Continue, Gemini CLI, opencode: up to date and working";
        assert_eq!(agents_check(&daemon, "ok")["detail"], detail);
    }
    assert!(daemon.try_connect().is_none());
}

#[test]
fn a_hook_or_server_that_is_there_but_does_not_answer_is_a_failure() {
    for (file, body, problem) in [
        (".claude/settings.json", "echo no library >&2; exit 3", "its hook fails (exit status: 3): no library"),
        (".claude/settings.json", "true", "its hook ends without the right answer"),
        (".claude.json", "echo no library >&2; exit 3", "its MCP server fails (exit status: 3): no library"),
        (".claude.json", r#"echo '{"id":2,"result":{"tools":[]}}'"#, "its MCP server does not list terminal_run"),
    ] {
        let daemon = set_up(&["claude-code"]);
        install_stand_in(&daemon, &[file], body);
        assert_init_mends(&daemon, "fail", problem, "claude-code");
    }
}

#[test]
fn a_flag_that_breaks_the_server_is_left_to_the_user() {
    let daemon = set_up(&["gemini"]);
    set_json(&daemon.home.join(".gemini/settings.json"), "mcpServers.shelld.args", json!(["mcp", "--no-such-flag"]));
    let check = agents_check(&daemon, "fail");
    assert_has(text(&check["detail"]), "--no-such-flag");
    assert_eq!(check["remedy"], "mend the server's flags in ~/.gemini/settings.json");
}

#[test]
fn a_moved_program_is_named() {
    for (agent, file, part) in [
        ("gemini", ".gemini/settings.json", "hook"),
        ("continue", ".continue/config.yaml", "MCP server"),
        ("opencode", ".config/opencode/opencode.json", "MCP server"),
    ] {
        let daemon = set_up(&[agent, "--enforce"]);
        let program = install_stand_in(&daemon, &[file], "");
        fs::remove_file(&program).unwrap();
        let problem = format!("its {part} runs {}, which is gone", program.display());
        assert_init_mends(&daemon, "fail", &problem, &format!("{agent} --enforce"));
    }
}

#[test]
fn a_launcher_must_exist_be_executable_and_answer() {
    for (agent, name) in LAUNCHERS {
        let daemon = set_up(&[agent]);
        let launcher = daemon.home.join(name);
        fs::remove_file(&launcher).unwrap();
        let effect = if agent == "claude-code" { "its hooks are silently off" } else { "its commands do not run" };
        assert_init_mends(&daemon, "fail", &format!("{name}, which is gone, so {effect}"), agent);

        fs::set_permissions(&launcher, Permissions::from_mode(0o600)).unwrap();
        assert_init_mends(&daemon, "fail", "which is not executable", agent);

        install_stand_in(&daemon, &[name], "echo something else");
        assert_init_mends(&daemon, "fail", &format!("its launcher ~/{name} ends without the right answer"), agent);

        fs::write(&launcher, fs::read_to_string(&launcher).unwrap() + "# An earlier release wrote this.\n").unwrap();
        assert_init_mends(&daemon, "warn", &format!("~/{name} is missing or out of date"), agent);
    }
}

#[test]
fn a_set_up_without_routing_gets_only_a_note() {
    for (agent, _) in LAUNCHERS {
        let check = agents_check(&set_up(&[agent, "--no-route"]), "ok");
        assert_has(text(&check["detail"]), &format!("does not run in shelld; `shellctl init {agent}` routes it"));
    }
}

#[test]
fn a_missing_prefix_of_the_users_own_is_a_failure_too() {
    let daemon = set_up(&["claude-code", "--no-route"]);
    set_json(&daemon.home.join(".claude/settings.json"), "env.CLAUDE_CODE_SHELL_PREFIX", json!("/old/logger -c"));
    let check = agents_check(&daemon, "fail");
    assert_has(text(&check["detail"]), "/old/logger, which is gone, so its hooks are silently off");
    assert_eq!(check["remedy"], "mend or remove that prefix in ~/.claude/settings.json");
}

#[test]
fn a_setting_that_switches_a_part_off_is_named_with_its_file() {
    for (agent, file, setting, value, status) in [
        ("claude-code", "home/.claude/settings.json", "disableAllHooks", json!(true), "fail"),
        ("claude-code", "work/.claude/settings.local.json", "disableAllHooks", json!(true), "fail"),
        ("claude-code", "work/.claude/settings.json", "env.CLAUDE_CODE_SHELL_PREFIX", json!(""), "warn"),
        ("gemini", "home/.gemini/settings.json", "hooksConfig.enabled", json!(false), "fail"),
        ("gemini", "work/.gemini/settings.json", "mcp.excluded", json!(["shelld"]), "warn"),
        ("gemini", "home/.gemini/settings.json", "mcp.allowed", json!(["other"]), "warn"),
        ("opencode", "work/opencode.json", "mcp.shelld.enabled", json!(false), "warn"),
        ("opencode", "work/opencode.json", "shell", json!("bash"), "warn"),
    ] {
        let daemon = set_up(&[agent]);
        set_json(&daemon.root.join(file), setting, value);
        let check = agents_check(&daemon, status);
        assert_has(text(&check["remedy"]), &format!("change `{setting}` in "));
        assert!(text(&check["remedy"]).ends_with(file.split_once('/').unwrap().1), "{check:#}");
    }
    let daemon = TestDaemon::new(OPEN);
    write_in_home(&daemon, ".codex/config.toml", "features.hooks = false\n");
    daemon.cli(&["init", "codex"]).exits(0);
    assert_has(text(&agents_check(&daemon, "fail")["detail"]), "`features.hooks` switches its hook off");
}

#[test]
fn a_projects_setting_may_switch_hooks_on_again() {
    let daemon = set_up(&["claude-code"]);
    set_json(&daemon.home.join(".claude/settings.json"), "disableAllHooks", json!(true));
    set_json(&daemon.workspace.join(".claude/settings.json"), "disableAllHooks", json!(false));
    agents_check(&daemon, "ok");
}

#[test]
fn broken_settings_are_a_failure_only_if_they_were_set_up() {
    let daemon = TestDaemon::new(OPEN);
    write_in_home(&daemon, ".gemini/settings.json", "{ \"a\": ");
    agents_check(&daemon, "ok");
    write_in_home(&daemon, ".gemini/settings.json", "{ \"command\": \"shellctl\", ");
    assert_eq!(agents_check(&daemon, "fail")["remedy"], "mend ~/.gemini/settings.json");
}

#[test]
fn nothing_that_the_settings_name_is_started_for_an_agent() {
    let mut daemon = set_up(&["claude-code"]);
    install_stand_in(&daemon, &[".claude/settings.json", ".claude.json", ".claude/shelld/shell"], "touch started");
    daemon.env.push(("CLAUDECODE".into(), "1".into()));
    agents_check(&daemon, "warn");
    assert!(!daemon.workspace.join("started").exists());
    daemon.env.pop();
    agents_check(&daemon, "fail");
    assert!(daemon.workspace.join("started").exists());
}
