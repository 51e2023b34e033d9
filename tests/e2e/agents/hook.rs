//! The hook, fed as each host feeds it.

use std::fs;
use std::process::Stdio;

use rustix::process::Signal;

use super::*;

const ENFORCE: &[&str] = &["claude-code", "--enforce"];
const FAIL_OPEN: (&str, &str) = ("SHELLD_FAIL_OPEN", "1");

pub fn payload(daemon: &TestDaemon, tool: &str, input: Value) -> Value {
    json!({ "hook_event_name": "PreToolUse", "cwd": daemon.workspace, "tool_name": tool, "tool_input": input })
}

pub fn bash(daemon: &TestDaemon, command: &str) -> Value {
    payload(daemon, "Bash", json!({ "command": command }))
}

pub fn hook(daemon: &TestDaemon, args: &[&str], env: &[(&str, &str)], stdin: impl ToString) -> Finished {
    let mut command = daemon.command(SHELLCTL);
    command.arg("hook").args(args).envs(env.iter().copied());
    Running::spawn(&mut command, &stdin.to_string()).finish()
}

/// The decision, or `-` for none.
#[track_caller]
pub fn decide(daemon: &TestDaemon, args: &[&str], payload: &Value) -> String {
    let answer = hook(daemon, args, &[], payload).exits(0).json();
    if answer == json!({}) {
        return "-".into();
    }
    let decision = match args[0] {
        "gemini" => &answer["decision"],
        _ => &answer["hookSpecificOutput"]["permissionDecision"],
    };
    text(decision).into()
}

/// The newest entries, oldest first.
pub fn audit(daemon: &TestDaemon, count: usize) -> Vec<Value> {
    let newest = daemon.connect().ok("audit.list", json!({ "limit": count }));
    newest["entries"].as_array().unwrap().iter().rev().cloned().collect()
}

#[test]
fn the_hook_decides_only_by_rules_unless_it_enforces() {
    let daemon = TestDaemon::new(&policy_with_rules().replace(OPEN, CAUTIOUS));
    let commands = ["ls", "make", "mkdir m", "make; mkdir m", "touch m"].map(|command| bash(&daemon, command));
    for agent in ["claude-code", "continue", "gemini"] {
        assert_eq!(commands.each_ref().map(|call| decide(&daemon, &[agent], call)), ["-", "-", "ask", "ask", "deny"]);
        let enforced = commands.each_ref().map(|call| decide(&daemon, &[agent, "--enforce"], call));
        assert_eq!(enforced, ["allow", "ask", "ask", "ask", "deny"]);
    }
    assert!(daemon.connect().approvals().is_empty());
    let entry = &audit(&daemon, 1)[0];
    assert_eq!((&entry["client"], &entry["decision"]), (&json!("gemini"), &json!("deny")));
}

#[test]
fn codex_is_told_only_to_deny_and_passes_once_approved() {
    let daemon = TestDaemon::new(&policy_with_rules());
    let mut client = daemon.start();
    for args in [&["codex"][..], &["codex", "--enforce"]] {
        assert_eq!(["ls", "touch m"].map(|command| decide(&daemon, args, &bash(&daemon, command))), ["-", "deny"]);
        let mkdir = bash(&daemon, "mkdir m");
        let answer = hook(&daemon, args, &[], &mkdir).exits(0).json()["hookSpecificOutput"].take();
        let approval = text(&client.approvals()[0]["approval"]).to_owned();
        assert_eq!(answer["permissionDecision"], "deny");
        assert_has(text(&answer["permissionDecisionReason"]), &format!("shellctl approve {approval}"));
        client.resolve(&approval, "allow", "once");
        assert_eq!(decide(&daemon, args, &mkdir), "-");
    }
    daemon.set_policy(CAUTIOUS);
    assert_eq!(
        [&["codex"][..], &["codex", "--enforce"]].map(|args| decide(&daemon, args, &bash(&daemon, "make"))),
        ["-", "deny"]
    );
}

#[test]
fn each_tool_becomes_its_actions() {
    let daemon = TestDaemon::new(OPEN);
    fs::create_dir(daemon.workspace.join("sub")).unwrap();
    let at = |name: &str| daemon.workspace.join(name);
    let read = |name| json!({ "kind": "read_file", "path": at(name) });
    let write = |name, preview: &str| json!({ "kind": "write_file", "path": at(name), "preview": preview });
    let delete = |name| json!({ "kind": "write_file", "path": at(name), "is_delete": true });
    let fetch = |url| json!({ "kind": "fetch", "url": url });
    let patch = "*** Begin Patch\n*** Add File: a\n+one\n+*** Delete File: no\n  *** Delete File: b\r\n\
                 *** Update File: c\n*** Move to: d\n@@\n-old\n+new\n*** End Patch";
    let cases = [
        (
            "run_shell_command",
            json!({ "command": "ls", "dir_path": "sub" }),
            vec![json!({ "kind": "command", "command": "ls", "cwd": at("sub") })],
        ),
        (
            "Write",
            json!({ "file_path": at("a"), "content": "é".repeat(900) }),
            vec![write("a", &("é".repeat(255) + "…"))],
        ),
        ("replace", json!({ "file_path": "a", "old_string": "x", "new_string": "y" }), vec![write("a", "y")]),
        ("create_new_file", json!({ "filepath": "a", "contents": "z" }), vec![write("a", "z")]),
        ("NotebookEdit", json!({ "notebook_path": "n", "new_source": "1" }), vec![write("n", "1")]),
        (
            "MultiEdit",
            json!({ "file_path": "a", "edits": [{ "new_string": "1" }, { "new_string": "2" }] }),
            vec![write("a", "1"), write("a", "2")],
        ),
        (
            "multi_edit",
            json!({ "filepath": "a", "edits": [{ "filepath": "b", "new_string": "1" }] }),
            vec![write("a", "1"), write("b", "1")],
        ),
        (
            "apply_patch",
            json!({ "command": patch }),
            vec![write("a", "one\n*** Delete File: no\n"), delete("b"), delete("c"), write("d", "new\n")],
        ),
        ("Read", json!({ "file_path": "~/x" }), vec![json!({ "kind": "read_file", "path": daemon.home.join("x") })]),
        ("read_file", json!({ "filepath": format!("file://{}/a%20b", daemon.workspace.display()) }), vec![read("a b")]),
        ("read_many_files", json!({ "include": ["a", "b"] }), vec![read("a"), read("b")]),
        ("WebFetch", json!({ "url": "https://docs.rs/x" }), vec![fetch("https://docs.rs/x")]),
        ("Fetch", json!({ "url": format!("file://{}", at("a").display()) }), vec![read("a")]),
        (
            "web_fetch",
            json!({ "prompt": "Compare (https://a.test/1), and http://b.test." }),
            vec![fetch("https://a.test/1"), fetch("http://b.test")],
        ),
        ("search_web", json!({ "query": "pty" }), vec![json!({ "kind": "search_web", "query": "pty" })]),
    ];
    for (tool, input, expected) in cases {
        let answer = hook(&daemon, ENFORCE, &[("SHELL", "/bin/bash")], payload(&daemon, tool, input)).json();
        assert_eq!(answer["hookSpecificOutput"]["permissionDecision"], "allow", "{tool}");
        let recorded: Vec<_> =
            audit(&daemon, expected.len()).into_iter().map(|mut entry| entry["action"].take()).collect();
        assert_eq!(recorded, expected, "{tool}");
    }
}

#[test]
fn the_worst_edit_of_a_batch_decides() {
    let daemon = TestDaemon::new(&format!("{OPEN}{}", rule("deny", "path", "**/private.txt")));
    let batch = |middle| {
        payload(
            &daemon,
            "multi_edit",
            json!({ "edits": [{ "filepath": "a" }, { "filepath": middle }, { "filepath": "b" }] }),
        )
    };
    assert_eq!(
        ["c", ".env", "private.txt"].map(|middle| decide(&daemon, &["continue"], &batch(middle))),
        ["-", "ask", "deny"]
    );
}

#[test]
fn changing_folder_does_not_move_the_workspace() {
    let daemon = TestDaemon::new("profile = \"workspace\"\n");
    let mut write = payload(&daemon, "Write", json!({ "file_path": "x", "content": "" }));
    write["cwd"] = json!("/usr/share");
    let answer = hook(&daemon, ENFORCE, &[("CLAUDE_PROJECT_DIR", daemon.workspace.to_str().unwrap())], write).json();
    assert_eq!(answer["hookSpecificOutput"]["permissionDecision"], "ask");
    assert_eq!(audit(&daemon, 1)[0]["action"]["path"], "/usr/share/x");
}

#[test]
fn what_ran_is_recorded_without_its_output() {
    let daemon = TestDaemon::new(&policy_with_rules());
    for (event, response, outcome) in [
        ("PostToolUse", json!({ "stdout": "hunter2", "exit_code": 3 }), json!({ "status": "failed", "exit_code": 3 })),
        ("PostToolUse", json!("hunter2"), json!({ "status": "ran" })),
        ("PostToolUseFailure", Value::Null, json!({ "status": "failed" })),
        ("AfterTool", json!({ "error": { "message": "no" } }), json!({ "status": "failed", "error": "no" })),
    ] {
        let mut ran = bash(&daemon, "touch m");
        ran["hook_event_name"] = json!(event);
        ran["tool_response"] = response;
        assert_eq!(decide(&daemon, ENFORCE, &ran), "-");
        assert_eq!(audit(&daemon, 1)[0]["outcome"], outcome);
    }
    let mut edited = payload(&daemon, "MultiEdit", json!({ "file_path": "a", "edits": vec![json!({}); 300] }));
    edited["hook_event_name"] = json!("PostToolUse");
    assert_eq!(decide(&daemon, ENFORCE, &edited), "-");
    assert_eq!(audit(&daemon, 1000).len(), 304);
}

#[test]
fn other_tools_and_events_need_no_daemon() {
    let daemon = TestDaemon::new(OPEN);
    let lone_surrogate = r#"{"hook_event_name":"PreToolUse","tool_name":"mcp__a__b","tool_input":{"x":"\ud83d"}}"#;
    let no_path = payload(&daemon, "read_currently_open_file", json!({})).to_string();
    for stdin in [lone_surrogate, r#"{"hook_event_name":"Stop"}"#, &no_path] {
        hook(&daemon, ENFORCE, &[], stdin).outputs("{}\n", 0);
    }
    assert!(daemon.try_connect().is_none());
}

#[test]
fn what_is_malformed_blocks_even_when_failing_open() {
    let daemon = TestDaemon::new(OPEN);
    let unreachable = [FAIL_OPEN, ("SHELLD_HOME", "/dev/null/x")];
    for (tool, input, message) in [
        ("Bash", json!({}), "`command`"),
        ("Bash", json!({ "command": ["ls"] }), "`command`"),
        ("Bash", json!("ls"), "`tool_input`"),
        ("Write", json!({ "file_path": "" }), "`file_path`"),
        ("multi_edit", json!({ "edits": [1] }), "`edits`"),
        ("multi_edit", json!({ "edits": [{ "filepath": "a" }, {}] }), "`filepath`"),
        ("Read", json!({ "file_path": "a\0b" }), "NUL"),
        ("Fetch", json!({ "url": "no url" }), "not a URL"),
        ("apply_patch", json!({ "command": "*** Begin Patch" }), "names no file"),
    ] {
        hook(&daemon, ENFORCE, &unreachable, payload(&daemon, tool, input)).outputs("", 2).stderr_has(message);
    }
    for stdin in ["", "{", "[]", "{}", r#"{"hook_event_name":"PreToolUse"}"#] {
        hook(&daemon, ENFORCE, &unreachable, stdin).outputs("", 2).stderr_has("payload");
    }
    for args in [&["claude"][..], &["codex", "--enforse"], &[]] {
        hook(&daemon, args, &unreachable, bash(&daemon, "ls")).outputs("", 2).stderr_has("--help");
    }
    let mut file_as_cwd = bash(&daemon, "ls");
    file_as_cwd["cwd"] = json!("/dev/null");
    hook(&daemon, ENFORCE, &[FAIL_OPEN], file_as_cwd).outputs("", 2).stderr_has("/dev/null");
    hook(&daemon, ENFORCE, &[FAIL_OPEN], bash(&daemon, &"x".repeat(9 << 20))).outputs("", 2).stderr_has("8 MiB");
}

#[test]
fn no_daemon_blocks_unless_failing_open() {
    let daemon = TestDaemon::new(OPEN);
    daemon.set_config("not toml");
    hook(&daemon, ENFORCE, &[], bash(&daemon, "ls")).outputs("", 2).stderr_has("did not start");
    hook(&daemon, ENFORCE, &[("SHELLD_FAIL_OPEN", "0")], bash(&daemon, "ls")).exits(2);
    hook(&daemon, ENFORCE, &[FAIL_OPEN], bash(&daemon, "ls")).outputs("{}\n", 0);
}

#[test]
fn the_deadline_blocks_when_the_daemon_or_the_host_hangs() {
    let daemon = TestDaemon::new(OPEN);
    let short_timeout = ["claude-code", "--timeout", "300ms"];
    daemon.start();
    let pid = daemon.pid();
    signal(pid, Signal::STOP);
    let outcomes = ["ls".into(), "x".repeat(900_000)]
        .map(|command| hook(&daemon, &short_timeout, &[FAIL_OPEN], bash(&daemon, &command)));
    signal(pid, Signal::CONT);
    for finished in outcomes {
        finished.outputs("", 2).stderr_has("no verdict within").stderr_has("shellctl daemon restart");
    }

    let mut waiting_hook = daemon
        .command(SHELLCTL)
        .arg("hook")
        .args(short_timeout)
        .stdin(Stdio::piped())
        .stderr(Stdio::null())
        .spawn()
        .unwrap();
    let _open_stdin = waiting_hook.stdin.take();
    assert_eq!(waiting_hook.wait().unwrap().code(), Some(2));
}
