//! Codex's trust in the hook, and the environment of its MCP server.

use std::fs;

use ring::digest::{SHA256, digest};

use super::doctor::agents_check;
use super::host::Host;
use super::init::{read_json, write_in_home};
use super::*;

const HOOKS: &str = ".codex/hooks.json";
const CONFIG: &str = ".codex/config.toml";

fn group(matcher: &str, command: &str) -> Value {
    json!({ "matcher": matcher, "hooks": [{ "type": "command", "command": command, "timeout": 60 }] })
}

/// What Codex records for a trusted group of one entry.
fn hash(event: &str, group: &Value) -> String {
    let (command, matcher) = (&group["hooks"][0]["command"], &group["matcher"]);
    let entry = format!(r#"{{"async":false,"command":{command},"timeout":60,"type":"command"}}"#);
    let identity = format!(r#"{{"event_name":"{event}","hooks":[{entry}],"matcher":{matcher}}}"#);
    let digits: String = digest(&SHA256, identity.as_bytes()).as_ref().iter().map(|b| format!("{b:02x}")).collect();
    format!("sha256:{digits}")
}

/// Does what `/hooks` does when the user trusts them all.
fn trust_all(daemon: &TestDaemon) {
    let file = daemon.home.join(HOOKS);
    let mut config = config(daemon);
    for (name, event) in [("PreToolUse", "pre_tool_use"), ("PostToolUse", "post_tool_use")] {
        for (index, group) in read_json(&file)["hooks"][name].as_array().into_iter().flatten().enumerate() {
            let key = format!("{}:{event}:{index}:0", file.display());
            config += &format!("\n[hooks.state.{key:?}]\ntrusted_hash = {:?}\n", hash(event, group));
        }
    }
    write_in_home(daemon, CONFIG, config);
}

fn config(daemon: &TestDaemon) -> String {
    fs::read_to_string(daemon.home.join(CONFIG)).unwrap_or_default()
}

fn init(daemon: &TestDaemon, flags: &[&str]) -> String {
    daemon.cli(&[&["init", "codex"], flags].concat()).exits(0).stdout
}

#[test]
fn init_and_doctor_ask_for_trust_and_never_grant_it() {
    let daemon = TestDaemon::new(OPEN);
    assert_has(&init(&daemon, &[]), "skips the hook silently until you trust it: start Codex and type /hooks");
    let check = agents_check(&daemon, "warn");
    assert_eq!(check["detail"], "Codex: it skips its hook until you trust it");
    assert_eq!(check["remedy"], "start Codex and type /hooks");
    assert_lacks(&config(&daemon), "trusted_hash");

    trust_all(&daemon);
    assert_has(&init(&daemon, &[]), "Codex trusts the hook.");
    agents_check(&daemon, "ok");

    let trusted = config(&daemon);
    assert_has(&init(&daemon, &["--enforce"]), "This change has lost your trust");
    assert_has(text(&agents_check(&daemon, "warn")["detail"]), "until you trust it");
    assert_eq!(config(&daemon), trusted);
}

#[test]
fn a_trusted_hook_that_is_switched_off_is_a_failure() {
    let daemon = TestDaemon::new(OPEN);
    init(&daemon, &[]);
    trust_all(&daemon);
    write_in_home(&daemon, CONFIG, config(&daemon).replace("trusted_hash", "enabled = false\ntrusted_hash"));
    assert_eq!(agents_check(&daemon, "fail")["detail"], "Codex: its hook is switched off");
    assert_has(&init(&daemon, &[]), "The hook is switched off in Codex");
}

#[test]
fn moving_the_program_loses_the_trust_that_codex_recorded() {
    let daemon = TestDaemon::new(OPEN);
    let old = group("^(Bash)$", "/old/shellctl hook codex");
    // This is what `hooks/list` of Codex 0.177.3 gives for that entry.
    assert_eq!(hash("pre_tool_use", &old), "sha256:17c3f0b7239e459f32cda27bdb21e0fa30ea375a2cdafb257fcba6628f26fb2b");
    write_in_home(&daemon, HOOKS, json!({ "hooks": { "PreToolUse": [old] } }).to_string());
    trust_all(&daemon);
    assert_has(&init(&daemon, &[]), "This change has lost your trust");
}

#[test]
fn an_upgrade_leaves_a_trusted_entry_alone_and_adds_one_for_the_new_tools() {
    let daemon = TestDaemon::new(OPEN);
    let command = format!("{} hook codex", shlex::try_quote(SHELLCTL).unwrap());
    let old = group("^(Bash|apply_patch)$", &command);
    let file =
        write_in_home(&daemon, HOOKS, json!({ "hooks": { "PreToolUse": [old], "PostToolUse": [old] } }).to_string());
    trust_all(&daemon);
    for _ in 0..2 {
        assert_has(&init(&daemon, &[]), "trusts only some of the hook's entries");
        assert_eq!(read_json(&file)["hooks"]["PreToolUse"], json!([old, group("^(view_image)$", &command)]));
    }
    assert_has(text(&agents_check(&daemon, "warn")["detail"]), "those entries of its hook that you have not trusted");
    init(&daemon, &["--remove"]);
    assert_eq!(read_json(&file), json!({}));
}

#[test]
fn removing_tells_that_the_users_own_hooks_have_lost_their_trust() {
    let daemon = TestDaemon::new(OPEN);
    init(&daemon, &[]);
    let mut hooks = read_json(daemon.home.join(HOOKS));
    hooks["hooks"]["PreToolUse"].as_array_mut().unwrap().push(group("Bash", "true"));
    write_in_home(&daemon, HOOKS, hooks.to_string());
    trust_all(&daemon);
    assert_has(&init(&daemon, &["--remove"]), "Hooks of your own have moved up");
}

/// Which of three variables a command sees, when a host of this name has them and starts the server without them.
fn variables_seen(daemon: &TestDaemon, host_name: &str, flags: &[&str]) -> String {
    daemon.write("host.sh", r#"env -i HOME="$HOME" PATH="$PATH" SHELLD_HOME="$SHELLD_HOME" "$1" mcp; exit"#);
    let mut command = daemon.command(shell_named(daemon, host_name));
    command.args(["host.sh", SHELLCTL]).args(flags).envs([("APP_A", "a"), ("APP_B", "b"), ("app_token", "t")]);
    let result =
        Host::spawn(&mut command, json!({})).ok("run", json!({ "command": "echo \"$APP_A$APP_B$app_token\"" }));
    result.strip_suffix("[exit code 0]").unwrap().trim().to_owned()
}

#[test]
fn commands_get_the_users_variables_as_far_as_codex_would_pass_them_to_its_own() {
    let daemon = TestDaemon::new(OPEN);
    daemon.start();
    for (policy, seen) in [
        ("", "ab"),
        ("exclude = ['app_?']", ""),
        ("exclude = ['*_B']", "a"),
        ("include_only = ['APP_B', 'app_token']", "b"),
        ("filters = { APP_A = 'exclude' }", "b"),
        ("inherit = 'core'", ""),
        ("a_later_restriction = true", ""),
        ("not TOML", ""),
    ] {
        write_in_home(&daemon, CONFIG, format!("[shell_environment_policy]\n{policy}\n"));
        assert_eq!(variables_seen(&daemon, "codex", &[]), seen, "{policy}");
    }
    write_in_home(&daemon, CONFIG, "");
    write_in_home(&daemon, ".codex/strict.config.toml", "shell_environment_policy.exclude = ['APP_A']");
    assert_eq!(variables_seen(&daemon, "codex", &["--profile", "strict"]), "b");
    assert_eq!(variables_seen(&daemon, "codex", &["-c", "shell_environment_policy.inherit=none"]), "");
    assert_eq!(variables_seen(&daemon, "other", &[]), "");
}
