//! The hook, fed as each host feeds it.

use std::fs;
use std::process::Stdio;

use rustix::process::Signal;

use super::*;

const ENFORCE: &[&str] = &["claude-code", "--enforce"];
const FAIL_OPEN: (&str, &str) = ("SHELLD_FAIL_OPEN", "1");

fn payload(bed: &Bed, tool: &str, input: Value) -> Value {
    json!({ "hook_event_name": "PreToolUse", "cwd": bed.work, "tool_name": tool, "tool_input": input })
}

fn bash(bed: &Bed, command: &str) -> Value {
    payload(bed, "Bash", json!({ "command": command }))
}

fn hook(bed: &Bed, args: &[&str], env: &[(&str, &str)], stdin: impl ToString) -> Done {
    Running::spawn(bed.command(SHELLCTL).arg("hook").args(args).envs(env.iter().copied()), &stdin.to_string()).finish()
}

/// The decision, or `-` for none.
#[track_caller]
fn decide(bed: &Bed, args: &[&str], payload: &Value) -> String {
    let answer = hook(bed, args, &[], payload).exits(0).json();
    let decision =
        if args[0] == "gemini" { &answer["decision"] } else { &answer["hookSpecificOutput"]["permissionDecision"] };
    if answer == json!({}) { "-".into() } else { text(decision).into() }
}

/// The newest entries, oldest first.
fn audit(bed: &Bed, count: usize) -> Vec<Value> {
    let newest = bed.connect().ok("audit.list", json!({ "limit": count }));
    newest["entries"].as_array().unwrap().iter().rev().cloned().collect()
}

#[test]
fn a_guard_speaks_for_rules_and_an_enforcer_for_everything() {
    let bed = Bed::new(&guarded().replace(OPEN, CAUTIOUS));
    let commands = ["ls", "make", "mkdir m", "make; mkdir m", "touch m"].map(|command| bash(&bed, command));
    for agent in ["claude-code", "continue", "gemini"] {
        assert_eq!(commands.each_ref().map(|call| decide(&bed, &[agent], call)), ["-", "-", "ask", "ask", "deny"]);
        let enforced = commands.each_ref().map(|call| decide(&bed, &[agent, "--enforce"], call));
        assert_eq!(enforced, ["allow", "ask", "ask", "ask", "deny"]);
    }
    assert!(bed.connect().approvals().is_empty());
    let entry = &audit(&bed, 1)[0];
    assert_eq!((&entry["client"], &entry["decision"]), (&json!("gemini"), &json!("deny")));
}

#[test]
fn codex_is_told_only_to_deny_and_passes_once_approved() {
    let bed = Bed::new(&guarded());
    let mut client = bed.start();
    for args in [&["codex"][..], &["codex", "--enforce"]] {
        assert_eq!(["ls", "touch m"].map(|command| decide(&bed, args, &bash(&bed, command))), ["-", "deny"]);
        let mkdir = bash(&bed, "mkdir m");
        let answer = hook(&bed, args, &[], &mkdir).exits(0).json()["hookSpecificOutput"].take();
        let approval = text(&client.approvals()[0]["approval"]).to_owned();
        assert_eq!(answer["permissionDecision"], "deny");
        assert_has(text(&answer["permissionDecisionReason"]), &format!("shellctl approve {approval}"));
        client.resolve(&approval, "allow", "once");
        assert_eq!(decide(&bed, args, &mkdir), "-");
    }
    bed.set_policy(CAUTIOUS);
    assert_eq!(
        [&["codex"][..], &["codex", "--enforce"]].map(|args| decide(&bed, args, &bash(&bed, "make"))),
        ["-", "deny"]
    );
}

#[test]
fn each_tool_becomes_its_actions() {
    let bed = Bed::new(OPEN);
    fs::create_dir(bed.work.join("sub")).unwrap();
    let at = |name: &str| bed.work.join(name);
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
        ("Read", json!({ "file_path": "~/x" }), vec![json!({ "kind": "read_file", "path": bed.home.join("x") })]),
        ("read_file", json!({ "filepath": format!("file://{}/a%20b", bed.work.display()) }), vec![read("a b")]),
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
        assert_eq!(decide(&bed, ENFORCE, &payload(&bed, tool, input)), "allow", "{tool}");
        let recorded: Vec<_> =
            audit(&bed, expected.len()).into_iter().map(|mut entry| entry["action"].take()).collect();
        assert_eq!(recorded, expected, "{tool}");
    }
}

#[test]
fn the_worst_edit_of_a_batch_decides() {
    let bed = Bed::new(&format!("{OPEN}{}", rule("deny", "path", "**/private.txt")));
    let batch = |middle| {
        payload(
            &bed,
            "multi_edit",
            json!({ "edits": [{ "filepath": "a" }, { "filepath": middle }, { "filepath": "b" }] }),
        )
    };
    assert_eq!(
        ["c", ".env", "private.txt"].map(|middle| decide(&bed, &["continue"], &batch(middle))),
        ["-", "ask", "deny"]
    );
}

#[test]
fn changing_folder_does_not_move_the_workspace() {
    let bed = Bed::new("profile = \"workspace\"\n");
    let mut write = payload(&bed, "Write", json!({ "file_path": "x", "content": "" }));
    write["cwd"] = json!("/usr/share");
    let answer = hook(&bed, ENFORCE, &[("CLAUDE_PROJECT_DIR", bed.work.to_str().unwrap())], write).json();
    assert_eq!(answer["hookSpecificOutput"]["permissionDecision"], "ask");
    assert_eq!(audit(&bed, 1)[0]["action"]["path"], "/usr/share/x");
}

#[test]
fn what_ran_is_recorded_without_its_output() {
    let bed = Bed::new(&guarded());
    for (event, response, outcome) in [
        ("PostToolUse", json!({ "stdout": "hunter2", "exit_code": 3 }), json!({ "status": "ran", "exit_code": 3 })),
        ("PostToolUse", json!("hunter2"), json!({ "status": "ran" })),
        ("PostToolUseFailure", Value::Null, json!({ "status": "failed" })),
        ("AfterTool", json!({ "error": { "message": "no" } }), json!({ "status": "failed", "error": "no" })),
    ] {
        let mut ran = bash(&bed, "touch m");
        (ran["hook_event_name"], ran["tool_response"]) = (json!(event), response);
        assert_eq!(decide(&bed, ENFORCE, &ran), "-");
        assert_eq!(audit(&bed, 1)[0]["outcome"], outcome);
    }
    let mut edited = payload(&bed, "MultiEdit", json!({ "file_path": "a", "edits": vec![json!({}); 300] }));
    edited["hook_event_name"] = json!("PostToolUse");
    assert_eq!(decide(&bed, ENFORCE, &edited), "-");
    assert_eq!(audit(&bed, 1000).len(), 304);
}

#[test]
fn other_tools_and_events_need_no_daemon() {
    let bed = Bed::new(OPEN);
    let half_a_pair = r#"{"hook_event_name":"PreToolUse","tool_name":"mcp__a__b","tool_input":{"x":"\ud83d"}}"#;
    let no_path = payload(&bed, "read_currently_open_file", json!({})).to_string();
    for stdin in [half_a_pair, r#"{"hook_event_name":"Stop"}"#, &no_path] {
        hook(&bed, ENFORCE, &[], stdin).gives("{}\n", 0);
    }
    assert!(bed.try_connect().is_none());
}

#[test]
fn what_is_malformed_blocks_even_when_failing_open() {
    let bed = Bed::new(OPEN);
    let unreachable = [FAIL_OPEN, ("SHELLD_HOME", "/dev/null/x")];
    for (tool, input, complaint) in [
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
        hook(&bed, ENFORCE, &unreachable, payload(&bed, tool, input)).gives("", 2).says(complaint);
    }
    for stdin in ["", "{", "[]", "{}", r#"{"hook_event_name":"PreToolUse"}"#] {
        hook(&bed, ENFORCE, &unreachable, stdin).gives("", 2).says("payload");
    }
    for args in [&["claude"][..], &["codex", "--enforse"], &[]] {
        hook(&bed, args, &unreachable, bash(&bed, "ls")).gives("", 2).says("--help");
    }
    let mut lost = bash(&bed, "ls");
    lost["cwd"] = json!("/no/such");
    hook(&bed, ENFORCE, &[FAIL_OPEN], lost).gives("", 2).says("/no/such");
    hook(&bed, ENFORCE, &[FAIL_OPEN], bash(&bed, &"x".repeat(9 << 20))).gives("", 2).says("8 MiB");
}

#[test]
fn no_daemon_blocks_unless_failing_open() {
    let bed = Bed::new(OPEN);
    bed.set_config("not toml");
    hook(&bed, ENFORCE, &[], bash(&bed, "ls")).gives("", 2).says("did not start");
    hook(&bed, ENFORCE, &[("SHELLD_FAIL_OPEN", "0")], bash(&bed, "ls")).exits(2);
    hook(&bed, ENFORCE, &[FAIL_OPEN], bash(&bed, "ls")).gives("{}\n", 0);
}

#[test]
fn the_deadline_blocks_when_the_daemon_or_the_host_hangs() {
    let bed = Bed::new(OPEN);
    let hasty = ["claude-code", "--timeout", "300ms"];
    bed.start();
    let daemon = bed.daemon_pid();
    signal(daemon, Signal::STOP);
    let outcomes =
        ["ls".into(), "x".repeat(900_000)].map(|command| hook(&bed, &hasty, &[FAIL_OPEN], bash(&bed, &command)));
    signal(daemon, Signal::CONT);
    outcomes.into_iter().for_each(|done| drop(done.gives("", 2).says("no verdict within")));

    let mut unfed =
        bed.command(SHELLCTL).arg("hook").args(hasty).stdin(Stdio::piped()).stderr(Stdio::null()).spawn().unwrap();
    let _open_stdin = unfed.stdin.take();
    assert_eq!(unfed.wait().unwrap().code(), Some(2));
}
