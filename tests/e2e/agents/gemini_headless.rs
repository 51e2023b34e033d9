//! Gemini hangs on a question that nobody can answer, so the hook must tell when that is so.

use std::fs;

use super::hook::bash;
use super::init::read_json;
use super::*;

/// Like Gemini, it starts the hook through a shell, and not on its own streams.
const SCRIPT: &str = r#"sh -c '"$0" hook gemini <call.json >answer.json; exit' "$1"; exit"#;

fn start() -> (TestDaemon, Rpc) {
    let daemon = TestDaemon::new(&policy_with_rules());
    let client = daemon.start();
    daemon.write("call.json", &bash(&daemon, "mkdir m").to_string());
    for name in ["gemini", "other"] {
        daemon.write(name, SCRIPT);
    }
    (daemon, client)
}

/// The hook's answer, when `line` is run on a terminal. In it, `$host` is a `node` that runs `script`.
fn answer(daemon: &TestDaemon, script: &str, line: &str) -> Value {
    let node = shell_named(daemon, "node");
    let line = line.replace("$host", &shlex::try_join([node.as_str(), script, SHELLCTL]).unwrap());
    assert_eq!(daemon.terminal("sh", &["-c", &line]).finish(), 0, "{line}");
    let file = daemon.workspace.join("answer.json");
    let answer = read_json(&file);
    fs::remove_file(file).unwrap();
    answer
}

#[test]
fn gemini_is_told_to_ask_only_if_somebody_can_answer() {
    let (daemon, _client) = start();
    for (line, decision) in [
        ("$host", "ask"),
        ("$host --yolo 'a first prompt'", "ask"),
        ("$host -i hello", "ask"),
        ("$host -- -p", "ask"),
        ("$host --acp </dev/null >/dev/null", "ask"),
        ("$host -p hello", "deny"),
        ("$host -yp hello", "deny"),
        ("$host --prompt=hello", "deny"),
        ("echo hello | $host", "deny"),
        ("$host hello >out.txt", "deny"),
        ("CI=true $host", "deny"),
    ] {
        assert_eq!(answer(&daemon, "gemini", line)["decision"], decision, "{line}");
    }
    assert_eq!(answer(&daemon, "other", "$host -p hello")["decision"], "ask");
}

#[test]
fn a_headless_gemini_is_denied_with_a_reason_until_a_person_approves() {
    let (daemon, mut client) = start();
    let denial = answer(&daemon, "gemini", "$host -p hello");
    let approval = text(&client.approvals()[0]["approval"]).to_owned();
    assert_has(text(&denial["reason"]), &approval);
    client.resolve(&approval, "allow", "once");
    assert_eq!(answer(&daemon, "gemini", "$host -p hello"), json!({}));
    assert_eq!(answer(&daemon, "gemini", "$host -p hello")["decision"], "deny");
}
