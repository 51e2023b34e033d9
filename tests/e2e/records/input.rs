use super::audit;
use crate::support::*;

fn typed_actions(client: &mut Rpc, run: &Value) -> Vec<Value> {
    let entries = audit(client, json!({ "session": run["session"] }));
    let actions = entries.iter().rev().map(|entry| entry["action"].clone());
    actions.filter(|action| action["kind"] == "input").collect()
}

#[test]
fn keys_show_by_name_beside_their_bytes() {
    let daemon = TestDaemon::new(OPEN);
    let mut client = daemon.start();
    let run = client.run_until(None, "echo up; cat", "up");
    client.ok("send", json!({ "session": run["session"], "text": "a" }));
    client.ok("send", json!({ "session": run["session"], "keys": ["Down"], "enter": true }));
    client.ok("send", json!({ "session": run["session"], "text": "\u{3}" }));

    let actions = typed_actions(&mut client, &run);
    assert_eq!(column(&actions, "text"), json!(["a", "\x1b[B\n", "\x03"]));
    assert_eq!(column(&actions, "shown"), json!([null, "<down><enter>", "<ctrl-c>"]));
    let table = daemon.cli(&["audit"]).exits(0).stdout;
    assert_has(&table, "type into cat: <down><enter>");
    assert_lacks(&table, "\\u{");
    assert_eq!(audit(&mut client, json!({ "text": "ctrl-c" })).len(), 1);
}

#[test]
fn a_person_is_asked_about_keys_by_name() {
    let daemon = TestDaemon::new(&rule("ask", "input_to", "cat"));
    let mut client = daemon.start();
    let run = client.ok("run", json!({ "command": "cat" }));
    client.needs_approval("send", json!({ "session": run["session"], "text": "a b\nc", "keys": ["f5"] }));
    let mut terminal = daemon.terminal(SHELLCTL, &["approvals", "--watch"]);
    terminal.wait_for("type into cat: a b<enter>");
    terminal.wait_for("│ c<f5>");
    assert_lacks(&terminal.text(), "\\u{");
    terminal.press("q");
}

#[test]
fn keys_for_a_nested_shell_show_by_name_too() {
    let daemon = TestDaemon::new(CAUTIOUS);
    let mut client = daemon.start();
    let shell = client.create_shell(json!({}));
    client.run(&shell, "bash --norc");
    client.needs_approval("send", json!({ "session": shell, "keys": ["up"] }));
    for verb in ["approvals", "audit"] {
        assert_has(&daemon.cli(&[verb]).exits(0).stdout, "<up>");
    }
}

#[test]
fn a_program_keeps_its_name_while_it_waits_for_a_child_or_changes_its_title() {
    if !cfg!(target_os = "linux") || !is_installed("perl") {
        return;
    }
    let daemon = TestDaemon::new(OPEN);
    let script = r#"$| = 1; print "first? "; <STDIN>; $0 = "new title"; print "second? "; <STDIN>;
        system("sh", "-c", "echo busy; exec sleep 999")"#;
    daemon.write("ask.pl", script);
    let mut client = daemon.start();
    for command in ["perl ask.pl", "cd . && perl ask.pl; true", "perl ask.pl | cat"] {
        for session in [None, Some(client.create_shell(json!({})))] {
            let run = client.run_until(session.as_deref(), command, "first");
            for (line, next) in [("a\n", "second"), ("b\n", "busy")] {
                let params =
                    json!({ "session": run["session"], "text": line, "pattern": next, "wait_ms": WAIT_TIMEOUT_MS });
                assert_eq!(client.ok("send", params)["matched"], true);
            }
            client.ok("send", json!({ "session": run["session"], "keys": ["ctrl-c"], "wait_ms": 0 }));
            assert_eq!(
                column(&typed_actions(&mut client, &run), "program"),
                json!(["perl", "perl", "perl"]),
                "{command}"
            );
        }
    }
}

#[test]
fn another_program_that_takes_the_input_has_its_own_name() {
    let daemon = TestDaemon::new(OPEN);
    let mut client = daemon.start();
    let run = client.ok("run", json!({ "command": "read -p 'first? ' line; printf 'second? '; exec cat" }));
    client.send(text(&run["session"]), "a\n");
    client.send(text(&run["session"]), "b\n");
    assert_eq!(column(&typed_actions(&mut client, &run), "program"), json!(["bash", "cat"]));
}
