//! The launchers, started as each host starts them. The real hosts do so in `tests/hosts`.

use std::fs;
use std::path::PathBuf;
use std::process::Command;

use rustix::process::Signal;

use super::hook::{bash, hook, payload};
use super::init::{read_json, write_in_home};
use super::*;

const PREFIX_VARIABLE: &str = "CLAUDE_CODE_SHELL_PREFIX";
const CLAUDE_LAUNCHER: &str = ".claude/shelld/shell";
const OPENCODE_LAUNCHER: &str = ".config/opencode/shelld/bash";

fn routed(host: &str, policy: &str) -> (TestDaemon, Rpc) {
    let daemon = TestDaemon::new(policy);
    let client = daemon.start();
    daemon.cli(&["init", host]).exits(0);
    (daemon, client)
}

fn opencode_command(daemon: &TestDaemon, script: &str) -> Command {
    let mut command = daemon.command(daemon.home.join(OPENCODE_LAUNCHER));
    command.args(["-c", script]);
    command
}

fn opencode(daemon: &TestDaemon, script: &str) -> Finished {
    Running::spawn(&mut opencode_command(daemon, script), "").finish()
}

fn folder_file(daemon: &TestDaemon) -> PathBuf {
    daemon.root.join("claude-cwd")
}

fn claude_wrapper(daemon: &TestDaemon, preamble: &str, command: &str) -> String {
    let quoted = command.replace('\'', r#"'"'"'"#);
    format!("{preamble}eval '{quoted}' < /dev/null && pwd -P >| {}", folder_file(daemon).display())
}

fn spawn_claude(daemon: &TestDaemon, script: &str) -> Running {
    let mut command = daemon.command(daemon.home.join(CLAUDE_LAUNCHER));
    command.arg(script).envs([("AI_AGENT", "claude-code_2_agent"), ("SHELL", "/bin/bash")]);
    Running::spawn(&mut command, "")
}

/// The decision of Claude Code's hook, or `-` for none.
fn claude_hook(daemon: &TestDaemon, command: &str) -> String {
    let launcher = daemon.home.join(CLAUDE_LAUNCHER);
    let env = [(PREFIX_VARIABLE, launcher.to_str().unwrap()), ("SHELL", "/bin/bash")];
    let answer = hook(daemon, &["claude-code"], &env, bash(daemon, command)).exits(0).json();
    answer["hookSpecificOutput"]["permissionDecision"].as_str().unwrap_or("-").into()
}

fn history(client: &mut Rpc) -> Vec<Value> {
    client.ok("history", json!({}))["runs"].as_array().unwrap().clone()
}

fn deny_next(client: &mut Rpc) -> Value {
    let request = eventually_some("a request", || client.approvals().into_iter().next());
    client.resolve(text(&request["approval"]), "deny", "once");
    request
}

#[test]
fn the_history_holds_the_command_and_the_host_learns_its_folder() {
    let (daemon, mut client) = routed("claude-code", OPEN);
    fs::create_dir_all(daemon.home.join("shell-snapshots")).unwrap();
    let snapshot = daemon.home.join("shell-snapshots/snapshot-bash-1.sh");
    fs::write(&snapshot, "greet() { echo \"hello $1\"; }\n").unwrap();
    let preamble = format!("source {} 2>/dev/null || true && ", snapshot.display());

    let command = "mkdir sub && cd sub && greet \"it's\" && echo late >&2";
    spawn_claude(&daemon, &claude_wrapper(&daemon, &preamble, command)).finish().outputs("hello it's\nlate\n", 0);
    assert_eq!(fs::read_to_string(folder_file(&daemon)).unwrap(), format!("{}/sub\n", daemon.workspace.display()));
    assert_eq!(column(&history(&mut client), "command"), json!([command]));

    fs::remove_file(folder_file(&daemon)).unwrap();
    spawn_claude(&daemon, &claude_wrapper(&daemon, &preamble, "cd sub; exit 7")).finish().outputs("", 7);
    assert!(!folder_file(&daemon).exists());
}

#[test]
fn a_wrapper_that_is_not_recognised_is_judged_whole() {
    let (daemon, _client) = routed("claude-code", &policy_with_rules());
    let usual = claude_wrapper(&daemon, "", "ls");
    for script in [claude_wrapper(&daemon, "touch m && ", "ls"), format!("{usual}; touch m"), "touch m".into()] {
        let finished = spawn_claude(&daemon, &script).finish();
        assert_ne!(finished.code, 0, "{script}");
        assert!(!daemon.workspace.join("m").exists(), "{script}");
    }
}

#[test]
fn hooks_and_servers_pass_through_the_prefix_with_their_stdin() {
    let (daemon, mut client) = routed("claude-code", &policy_with_rules());
    let mut command = daemon.command(daemon.home.join(CLAUDE_LAUNCHER));
    command.arg("touch m; cat; exit 2").env("AI_AGENT", "claude-code_2_harness");
    Running::spawn(&mut command, "payload").finish().outputs("payload", 2);
    assert!(history(&mut client).is_empty());
}

#[test]
fn what_the_host_has_settled_is_not_asked_again_and_a_yes_holds_once() {
    let (daemon, mut client) = routed("claude-code", &policy_with_rules().replace(OPEN, CAUTIOUS));
    let run = |command: &str| spawn_claude(&daemon, &claude_wrapper(&daemon, "", command));

    let unseen = run("mkfifo pipe");
    deny_next(&mut client);
    assert_ne!(unseen.finish().code, 0);
    assert_eq!(claude_hook(&daemon, "mkfifo pipe"), "-");
    run("mkfifo pipe").finish().exits(0);

    assert_eq!(claude_hook(&daemon, "mkdir -p m"), "ask");
    run("mkdir -p m").finish().exits(0);
    let repeated = run("mkdir -p m");
    deny_next(&mut client);
    assert_ne!(repeated.finish().code, 0);
}

#[test]
fn no_approval_of_a_host_lifts_a_denial_and_its_permissions_lift_no_rule() {
    let daemon = TestDaemon::new(&policy_with_rules());
    let mut client = daemon.start();
    let mut run = |command: &str, approval: &str| {
        client.call("run", json!({ "command": command, "host_approved": approval, "approval_wait_ms": 0 })).is_ok()
    };
    for approval in ["permitted", "person", "person_outside"] {
        assert!(!run("touch m", approval), "{approval}");
    }
    assert!(!run("mkdir m", "permitted"));
    assert!(run("mkdir n", "person"));
}

#[test]
fn a_host_inside_a_session_is_judged_and_its_commands_stay_in_that_session() {
    let (daemon, mut client) = routed("opencode", &policy_with_rules());
    let launcher = daemon.home.join(OPENCODE_LAUNCHER);
    let commands = ["touch m", "mkdir m", "echo ran"].map(|command| format!("{} -c '{command}'\n", launcher.display()));
    daemon.write("job", &commands.concat());
    let reply = client.ok("run", json!({ "command": "sh job", "until": "exit", "wait_ms": WAIT_TIMEOUT_MS }));
    assert!(text(&reply["output"]).ends_with("\nran\n"), "{reply:#}");
    assert!(!daemon.workspace.join("m").exists());
    assert!(history(&mut client).iter().all(|run| run["command"] != "echo ran"));
}

#[test]
fn output_is_whole_and_in_order_and_opencode_is_told_the_exit_code() {
    let (daemon, _client) = routed("opencode", OPEN);
    opencode(&daemon, "seq 300000").outputs(&numbers(300_000), 0);
    opencode(&daemon, "echo a; echo b >&2; cat; printf 'c\\r\\n'").outputs("a\nb\nc\r\n", 0);
    opencode(&daemon, "false | true; exit 7").outputs("", 7).stderr_has("exit code 7");
    opencode(&daemon, "false | true").outputs("", 0);
    opencode(&daemon, "cat <<E\nit's\nE\n# end").outputs("it's\n", 0);
}

#[test]
fn zsh_starts_as_it_would_for_the_host() {
    if !is_installed("zsh") {
        return;
    }
    let daemon = TestDaemon::new(OPEN);
    write_in_home(&daemon, ".config/opencode/opencode.json", r#"{"shell": "zsh"}"#);
    write_in_home(&daemon, ".zshenv", "alias greet='echo hey'\n");
    daemon.cli(&["init", "opencode"]).exits(0);
    let launcher = read_json(daemon.home.join(".config/opencode/opencode.json"))["shell"].take();
    Running::spawn(daemon.command(text(&launcher)).args(["-c", "greet"]), "").finish().outputs("hey\n", 0);
}

#[test]
fn a_host_that_ends_its_launcher_ends_the_command() {
    let (daemon, mut client) = routed("opencode", OPEN);
    for ending in [Signal::TERM, Signal::KILL] {
        let running = Running::spawn(&mut opencode_command(&daemon, "echo started; sleep 600"), "");
        running.wait_for("started");
        signal(running.pid(), ending);
        running.finish();
        eventually("the command's end", || history(&mut client).iter().all(|run| run["status"] != "running"));
    }
}

#[test]
fn gemini_keeps_the_rest_of_its_input_and_the_new_command_runs_the_old() {
    let (daemon, mut client) = routed("gemini", OPEN);
    let command = "echo \"it's\" # a remark";
    let mut call = payload(&daemon, "run_shell_command", json!({ "command": command, "is_background": true }));
    call["hook_event_name"] = json!("BeforeTool");
    let input = hook(&daemon, &["gemini"], &[], &call).exits(0).json()["hookSpecificOutput"]["tool_input"].take();
    assert_eq!(input["is_background"], true);
    Running::spawn(daemon.command("bash").args(["-c", text(&input["command"])]), "").finish().outputs("it's\n", 0);
    assert_eq!(column(&history(&mut client), "command"), json!([command]));
}

#[test]
fn without_a_daemon_nothing_runs_unless_the_user_has_said_so() {
    let daemon = TestDaemon::new(OPEN);
    daemon.cli(&["init", "opencode"]).exits(0);
    daemon.set_config("not a config");
    opencode(&daemon, "echo ran").outputs("", 125).stderr_has("shellctl doctor");

    let fail_open = |confined: &str| {
        let mut command = opencode_command(&daemon, "echo ran");
        Running::spawn(command.envs([("SHELLD_FAIL_OPEN", "1"), ("SHELLD_OPENCODE_CONFINED", confined)]), "").finish()
    };
    fail_open("").outputs("ran\n", 0);
    fail_open("1").outputs("", 125);
}
