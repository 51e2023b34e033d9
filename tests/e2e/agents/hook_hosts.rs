//! What is particular to each host's hook: its tools, shell, paths and reports. The payloads have the hosts' own shapes.

use std::fs;
use std::os::unix::fs::symlink;

use super::hook::{audit, bash, decide, hook, payload};
use super::init::read_json;
use super::*;

/// A daemon that denies the folder `vault`, which holds `key.txt`, and the command `touch`.
fn daemon_with_vault() -> TestDaemon {
    let daemon = TestDaemon::new(&format!("{}{}", policy_with_rules(), rule("deny", "path", "**/vault")));
    fs::create_dir_all(daemon.workspace.join("vault/inner")).unwrap();
    fs::write(daemon.workspace.join("vault/key.txt"), "key").unwrap();
    daemon
}

fn is_in_installed_matcher(daemon: &TestDaemon, agent: &str, tool: &str) -> bool {
    let file = match agent {
        "claude-code" => ".claude/settings.json",
        "codex" => ".codex/hooks.json",
        "continue" => ".continue/settings.json",
        _ => ".gemini/settings.json",
    };
    let settings = read_json(daemon.home.join(file));
    let mut events = settings["hooks"].as_object().unwrap().values();
    events.all(|groups| text(&groups[0]["matcher"]).split(['(', '|', ')']).any(|name| name == tool))
}

/// A call of Codex's `Bash`, with a transcript that ends with these payloads.
fn codex_call(daemon: &TestDaemon, command: &str, records: &[Value]) -> Value {
    let transcript = daemon.root.join("rollout.jsonl");
    let lines: Vec<_> = records.iter().map(|record| format!("{}\n", json!({ "payload": record }))).collect();
    fs::write(&transcript, lines.concat()).unwrap();
    let mut call = bash(daemon, command);
    call["tool_use_id"] = json!("call_1");
    call["transcript_path"] = json!(transcript);
    call
}

fn last_outcome(daemon: &TestDaemon, agent: &str, call: &Value) -> Value {
    assert_eq!(decide(daemon, &[agent], call), "-");
    audit(daemon, 1)[0]["outcome"].take()
}

#[test]
fn every_tool_that_runs_or_reads_is_hooked_and_judged() {
    let daemon = daemon_with_vault();
    for agent in ["claude-code", "codex", "continue", "gemini"] {
        daemon.cli(&["init", agent]).exits(0);
    }
    let absolute_pattern = daemon.workspace.join("vault/*");
    for (agent, tool, input) in [
        ("claude-code", "Monitor", json!({ "command": "touch m" })),
        ("claude-code", "Monitor", json!({ "command": "touch m", "ws": { "url": "wss://a.test" } })),
        ("claude-code", "PowerShell", json!({ "command": "touch m" })),
        ("claude-code", "Grep", json!({ "pattern": "k", "path": "vault" })),
        ("claude-code", "Grep", json!({ "pattern": "k", "glob": "*.rs,vault/*" })),
        ("claude-code", "Glob", json!({ "pattern": "*", "path": "vault" })),
        ("claude-code", "Glob", json!({ "pattern": absolute_pattern })),
        ("claude-code", "LSP", json!({ "operation": "hover", "filePath": "vault/key.txt" })),
        ("claude-code", "NotebookEdit", json!({ "notebook_path": "vault/n", "new_source": "" })),
        ("claude-code", "Artifact", json!({ "file_paths": ["a", "vault/key.txt"] })),
        ("claude-code", "Artifact", json!({ "action": "read_asset", "out_dir": "vault" })),
        ("claude-code", "EnterWorktree", json!({ "path": "vault" })),
        ("claude-code", "Projects", json!({ "local_path": "vault/key.txt" })),
        ("claude-code", "SendUserFile", json!({ "files": ["vault/key.txt"] })),
        ("claude-code", "Workflow", json!({ "scriptPath": "vault/key.txt" })),
        ("codex", "view_image", json!({ "path": "vault/a.png" })),
        ("continue", "List", json!({ "dirpath": "vault" })),
        ("continue", "Search", json!({ "pattern": "k", "path": "vault" })),
        ("continue", "Diff", json!({ "path": "vault" })),
        ("continue", "ls", json!({ "dirPath": "vault" })),
        ("continue", "file_glob_search", json!({ "pattern": "vault/*" })),
        ("continue", "view_subdirectory", json!({ "directory_path": "vault" })),
        ("continue", "UploadArtifact", json!({ "filePath": "vault/key.txt" })),
        ("gemini", "grep_search", json!({ "pattern": "k", "dir_path": "vault" })),
        ("gemini", "grep_search", json!({ "pattern": "k", "include_pattern": "{src,vault}/**" })),
        ("gemini", "search_file_content", json!({ "pattern": "k", "dir_path": "vault" })),
        ("gemini", "glob", json!({ "pattern": "vault/*.txt" })),
        ("gemini", "list_directory", json!({ "dir_path": "vault/inner" })),
        ("gemini", "read_many_files", json!({ "include": ["a", "vault/**"] })),
    ] {
        assert!(is_in_installed_matcher(&daemon, agent, tool), "{agent} {tool}");
        assert_eq!(decide(&daemon, &[agent], &payload(&daemon, tool, input.clone())), "deny", "{tool} {input}");
    }
}

#[test]
fn a_search_that_names_no_folder_is_judged_for_the_current_one() {
    let daemon = daemon_with_vault();
    for input in [json!({ "pattern": "k" }), json!({ "pattern": "k", "glob": "**/*.{rs,txt}" })] {
        let mut search = payload(&daemon, "Grep", input);
        assert_eq!(decide(&daemon, &["claude-code", "--enforce"], &search), "allow");
        search["cwd"] = json!(daemon.workspace.join("vault"));
        assert_eq!(decide(&daemon, &["claude-code"], &search), "deny");
    }
}

#[test]
fn a_monitor_of_a_socket_is_a_fetch() {
    let daemon = TestDaemon::new(CAUTIOUS);
    let call = payload(&daemon, "Monitor", json!({ "ws": { "url": "wss://a.test/x" } }));
    assert_eq!(decide(&daemon, &["claude-code", "--enforce"], &call), "ask");
    assert_eq!(audit(&daemon, 1)[0]["action"], json!({ "kind": "fetch", "url": "wss://a.test/x" }));
}

#[test]
fn a_tool_that_does_more_than_the_policy_sees_keeps_the_hosts_prompt() {
    let daemon = TestDaemon::new(OPEN);
    let publish = |file| payload(&daemon, "Artifact", json!({ "file_path": file }));
    let decisions = ["a.html", ".env"].map(|file| decide(&daemon, &["claude-code", "--enforce"], &publish(file)));
    assert_eq!(decisions, ["-", "ask"]);
}

#[test]
fn under_codex_a_bare_shell_needs_approval_every_time() {
    let daemon = TestDaemon::new(OPEN);
    let mut client = daemon.start();
    #[rustfmt::skip]
    let bare = [
        "bash", "sh -i", "env bash", "exec zsh", "true; bash", "/bin/bash -l", "bash -s", "bash -", "(dash)", "pwsh",
        "bash -c bash", "nice -n 1 sh", "sudo -i", "bash </dev/tty", ". /dev/stdin", "python3", "node",
    ];
    for command in bare {
        assert_eq!(decide(&daemon, &["codex"], &bash(&daemon, command)), "deny", "{command}");
        assert_eq!(decide(&daemon, &["gemini"], &bash(&daemon, command)), "-", "{command}");
    }
    assert_eq!(client.approvals().len(), bare.len());
    for command in ["bash -c ls", "sh build.sh", "bash --version", "bash <<E\nls\nE", "python3 -V", "node --test"] {
        assert_eq!(decide(&daemon, &["codex"], &bash(&daemon, command)), "-", "{command}");
    }

    let approval = text(&client.approvals()[0]["approval"]).to_owned();
    client.resolve(&approval, "allow", "once");
    assert_eq!([(); 2].map(|()| decide(&daemon, &["codex"], &bash(&daemon, "bash"))), ["-", "deny"]);
}

#[test]
fn a_workdir_does_not_move_the_workspace_of_codex() {
    let daemon = TestDaemon::new("profile = \"workspace\"\n");
    let mut call = bash(&daemon, "touch x");
    assert_eq!(decide(&daemon, &["codex", "--enforce"], &call), "-");
    call["cwd"] = json!("/usr/share");
    assert_eq!(decide(&daemon, &["codex", "--enforce"], &call), "deny");
}

#[test]
fn a_command_is_judged_for_the_shell_that_will_read_it() {
    if !is_installed("zsh") {
        return;
    }
    let daemon = TestDaemon::new(OPEN);
    let shell_of = |agent: &str, env: &[(&str, &str)], call: &Value| {
        hook(&daemon, &[agent], env, call).exits(0);
        audit(&daemon, 1)[0]["action"]["shell"].as_str().unwrap_or("bash").to_owned()
    };
    for (agent, env, shell) in [
        ("claude-code", &[("SHELL", "/bin/bash")][..], "bash"),
        ("claude-code", &[("SHELL", "zsh")], "zsh"),
        ("claude-code", &[("SHELL", "/bin/bash"), ("CLAUDE_CODE_SHELL", "zsh")], "zsh"),
        ("claude-code", &[("SHELL", "/bin/bash"), ("CLAUDE_CODE_SHELL", "/no/such/zsh")], "bash"),
        ("claude-code", &[("SHELL", "/bin/sh")], "zsh"),
        ("gemini", &[("SHELL", "zsh")], "bash"),
        ("continue", &[("SHELL", "/usr/bin/fish")], "fish"),
    ] {
        assert_eq!(shell_of(agent, env, &bash(&daemon, "ls")), shell, "{agent} {env:?}");
    }

    let by_default = shell_of("codex", &[("SHELL", "/bin/bash")], &bash(&daemon, "ls"));
    assert_eq!(shell_of("codex", &[("SHELL", "zsh")], &bash(&daemon, "ls")), by_default);
    for (chosen, shell) in [("zsh", "zsh"), ("/usr/bin/python3", "sh")] {
        let record = |id, shell| json!({ "type": "function_call", "call_id": id, "arguments": json!({ "shell": shell }).to_string() });
        let call = codex_call(&daemon, "ls", &[record("call_1", chosen), record("call_12", "pwsh")]);
        assert_eq!(shell_of("codex", &[], &call), shell);
    }
}

#[test]
fn a_failure_is_audited_with_its_code_and_without_its_output() {
    let daemon = TestDaemon::new(OPEN);
    let failed = |code: i32| json!({ "status": "failed", "exit_code": code });

    let mut claude = bash(&daemon, "false");
    claude["hook_event_name"] = json!("PostToolUseFailure");
    claude["error"] = json!("Exit code 3\nhunter2 CUT");
    assert_eq!(last_outcome(&daemon, "claude-code", &claude), failed(3));
    hook(&daemon, &["claude-code"], &[], claude.to_string().replace("code 3", "code 4").replace("CUT", r"\ud83d"))
        .exits(0);
    assert_eq!(audit(&daemon, 1)[0]["outcome"], failed(4));
    let mut edit = payload(&daemon, "Edit", json!({ "file_path": "a" }));
    edit["hook_event_name"] = json!("PostToolUseFailure");
    edit["error"] = json!("Not found.\nString: hunter2");
    assert_eq!(last_outcome(&daemon, "claude-code", &edit), json!({ "status": "failed", "error": "Not found." }));

    for (facts, outcome) in [
        ("Exit Code: 0\nExit Code: 3\nBackground PIDs: 7, 8", failed(3)),
        ("Signal: 15", json!({ "status": "failed", "signal": 15 })),
        ("Exit Code: 9\nmore output", json!({ "status": "ran", "exit_code": 0 })),
    ] {
        let content =
            format!("<untrusted_context>\nOutput: hunter2\n{facts}\nProcess Group PGID: 6\n</untrusted_context>");
        let mut gemini = payload(&daemon, "run_shell_command", json!({ "command": "false" }));
        gemini["hook_event_name"] = json!("AfterTool");
        gemini["tool_response"] = json!({ "llmContent": content, "returnDisplay": "hunter2" });
        assert_eq!(last_outcome(&daemon, "gemini", &gemini), outcome);
    }

    let ended = |id, code| json!({ "item": { "type": "CommandExecution", "id": id, "aggregated_output": "x".repeat(99_000), "exit_code": code } });
    for (records, response, outcome) in [
        (vec![ended("call_1", 3), ended("call_12", 0)], "Exit code: 0\n", failed(3)),
        (vec![], "Chunk ID: a\nProcess exited with code 5\nOutput:\nhunter2", failed(5)),
        (vec![], "hunter2", json!({ "status": "ran" })),
    ] {
        let mut codex = codex_call(&daemon, "false", &records);
        codex["hook_event_name"] = json!("PostToolUse");
        codex["tool_response"] = json!(response);
        assert_eq!(last_outcome(&daemon, "codex", &codex), outcome);
    }
}

#[test]
fn the_user_is_shown_a_denial() {
    let daemon = TestDaemon::new(&policy_with_rules());
    let message =
        |args: &[&str], command| hook(&daemon, args, &[], bash(&daemon, command)).json()["systemMessage"].take();
    for agent in ["claude-code", "codex", "continue", "gemini"] {
        assert_has(text(&message(&[agent], "touch m")), "touch m");
        assert_eq!(message(&[agent, "--enforce"], "ls"), Value::Null);
    }
    assert_has(text(&message(&["codex"], "mkdir m")), "shellctl approve");
    assert_has(text(&message(&["gemini"], "mkdir m")), "Gemini's own rules");

    let failure = hook(&daemon, &["gemini"], &[], "{").exits(2).json();
    assert_eq!(failure["decision"], "deny");
    assert_has(text(&failure["systemMessage"]), "malformed");
}

#[test]
fn a_path_is_judged_as_gemini_mends_it() {
    let daemon = daemon_with_vault();
    symlink("/usr/share", daemon.workspace.join("away")).unwrap();
    symlink("vault", daemon.workspace.join("door")).unwrap();
    for (path, decision) in [
        ("@.env", "ask"),
        ("@/.env", "ask"),
        ("%2Eenv", "ask"),
        ("@%252eenv", "ask"),
        ("a%2F..%2Fvault%2Fkey.txt", "deny"),
        ("away/../door/key.txt", "deny"),
        ("@types/100%.txt", "-"),
    ] {
        for tool in ["read_file", "write_file", "replace"] {
            let call = payload(&daemon, tool, json!({ "file_path": path }));
            assert_eq!(decide(&daemon, &["gemini"], &call), decision, "{tool} {path}");
        }
    }
    let replace = |old| payload(&daemon, "replace", json!({ "file_path": "key.txt", "old_string": old }));
    assert_eq!(["key", ""].map(|old| decide(&daemon, &["gemini"], &replace(old))), ["deny", "-"]);
}
