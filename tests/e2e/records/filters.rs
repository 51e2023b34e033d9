use super::{audit, connect_as, history};
use crate::support::*;

#[track_caller]
fn commands(client: &mut Rpc, filters: Value) -> Value {
    column(&history(client, filters), "command")
}

#[track_caller]
fn audited_commands(client: &mut Rpc, filters: Value) -> Value {
    audit(client, filters).iter().filter_map(|entry| entry["action"].get("command").cloned()).collect()
}

#[test]
fn each_run_has_one_outcome_and_filters_combine() {
    let daemon = TestDaemon::new(&rule("deny", "command", "rmdir"));
    daemon.start();
    let [mut ann, mut bob] = ["ann", "bob"].map(|name| connect_as(&daemon, name));
    ann.one_shot("echo bob");
    ann.one_shot("false");
    bob.one_shot("ls missing");
    bob.fails("denied", "run", json!({ "command": "rmdir x" }));
    bob.needs_approval("run", json!({ "command": "git push" }));
    ann.run_until(None, "echo up; cat", "up");

    for (filters, expected) in [
        (json!({ "outcome": "ok" }), json!(["echo bob"])),
        (json!({ "outcome": "failed" }), json!(["ls missing", "false"])),
        (json!({ "outcome": "denied" }), json!(["rmdir x"])),
        (json!({ "outcome": "pending" }), json!(["git push"])),
        (json!({ "outcome": "running" }), json!(["echo up; cat"])),
        (json!({ "outcome": "expired" }), json!([])),
        (json!({ "client": "bob" }), json!(["git push", "rmdir x", "ls missing"])),
        (json!({ "client": "bo" }), json!([])),
        (json!({ "client": "ann", "outcome": "failed", "limit": 1 }), json!(["false"])),
    ] {
        assert_eq!(commands(&mut ann, filters.clone()), expected, "{filters}");
    }
    assert_eq!(audited_commands(&mut ann, json!({ "outcome": "deny" })), json!(["rmdir x"]));
    assert_eq!(audited_commands(&mut ann, json!({ "outcome": "ask", "text": "push" })), json!(["git push"]));
    ann.ok("audit.report", json!({ "action": { "kind": "command", "command": "own" }, "outcome": "done" }));
    assert_eq!(audited_commands(&mut ann, json!({ "outcome": "reported" })), json!(["own"]));

    let table = daemon.cli(&["history", "--since", "10m", "--client", "ann", "--outcome", "failed"]).exits(0).stdout;
    assert!(table.lines().count() == 2 && table.ends_with("false\n"), "{table}");
    assert_has(&daemon.cli(&["audit", "--outcome", "denied", "--until", "today"]).exits(0).stdout, "rmdir x");
    daemon.cli(&["history", "--until", "2020-01-01"]).outputs("", 0).stderr_has("no commands match");
}

#[test]
fn text_is_only_text() {
    let daemon = TestDaemon::new(OPEN);
    let mut client = daemon.start();
    let all = ["echo 100%", "echo a_b", r#"echo "it's""#, r"echo a\\n.*", "echo Änderung\necho axb"];
    for command in all {
        client.one_shot(command);
    }
    for (wanted, index) in [("%", 0), ("a_b", 1), (r#""it's"#, 2), (r"\n", 3), (".*", 3), ("äNDERUNG\n", 4)] {
        assert_eq!(commands(&mut client, json!({ "text": wanted })), json!([all[index]]), "{wanted}");
        assert_eq!(audited_commands(&mut client, json!({ "text": wanted })), json!([all[index]]), "{wanted}");
    }
    for key in ["text", "session", "client"] {
        for wanted in ["' OR 1=1 --", "workspace"] {
            assert_eq!(commands(&mut client, json!({ key: wanted })), json!([]));
            assert_eq!(audited_commands(&mut client, json!({ key: wanted })), json!([]));
        }
    }
}

#[test]
fn since_includes_its_moment_and_until_does_not() {
    let daemon = TestDaemon::new(OPEN);
    let mut client = daemon.start();
    for command in ["echo 1", "echo 2", "echo 3"] {
        client.one_shot(command);
    }
    let middle = history(&mut client, json!({}))[1]["requested_at"].clone();
    assert_eq!(commands(&mut client, json!({ "since": middle })), json!(["echo 3", "echo 2"]));
    assert_eq!(commands(&mut client, json!({ "until": middle })), json!(["echo 1"]));
    let middle = audit(&mut client, json!({}))[1]["at"].as_u64().unwrap();
    assert_eq!(audited_commands(&mut client, json!({ "since": middle, "until": middle + 1 })), json!(["echo 2"]));
}

#[test]
fn a_name_finds_every_session_that_had_it_even_after_a_purge() {
    let daemon = TestDaemon::new(OPEN);
    let mut client = daemon.start();
    let [purged, ended] = [("echo purged", true), ("echo ended", false)].map(|(command, purge)| {
        let shell = client.create_shell(json!({ "name": "web" }));
        client.run(&shell, command);
        client.ok("close", json!({ "session": shell, "purge": purge }));
        shell
    });
    client.create_shell(json!({ "name": "web" }));
    client.run("web", "echo live");
    client.one_shot("echo web");

    let mut client = daemon.restart();
    assert_eq!(commands(&mut client, json!({ "session": "web" })), json!(["echo live", "echo ended"]));
    assert_eq!(commands(&mut client, json!({ "session": ended })), json!(["echo ended"]));
    assert_eq!(audited_commands(&mut client, json!({ "session": purged })), json!(["echo purged"]));
    let by_name = audited_commands(&mut client, json!({ "session": "web" }));
    assert_eq!(by_name, json!(["echo live", "echo ended", "echo purged"]));
}

#[test]
fn pages_of_a_filter_add_up_across_thousands_of_other_rows() {
    let daemon = TestDaemon::new(OPEN);
    let mut client = daemon.start();
    for batch in 0..5 {
        let query = |number| if number == 999 { format!("rare {batch}") } else { "common".into() };
        let actions: Vec<Value> = (0..1000).map(|n| json!({ "kind": "search_web", "query": query(n) })).collect();
        client.ok("approval.check", json!({ "actions": actions, "record": true }));
    }
    let first = audit(&mut client, json!({ "text": "rare", "limit": 3 }));
    let second = audit(&mut client, json!({ "text": "rare", "limit": 3, "before": first[2]["id"] }));
    let queries: Vec<&str> = first.iter().chain(&second).map(|entry| text(&entry["action"]["query"])).collect();
    assert_eq!(queries, ["rare 4", "rare 3", "rare 2", "rare 1", "rare 0"]);
    assert_eq!(audit(&mut client, json!({ "text": "common", "limit": 10_000 })).len(), 4995);
}

#[test]
fn a_run_is_found_by_its_id() {
    let daemon = TestDaemon::new(OPEN);
    let mut client = daemon.start();
    let runs = ["echo 1", "echo 2", "echo 3"].map(|command| client.one_shot(command)["run"].clone());
    assert_eq!(commands(&mut client, json!({ "run": runs[1] })), json!(["echo 2"]));
    assert_eq!(commands(&mut client, json!({ "run": runs[1], "outcome": "failed" })), json!([]));
    assert_eq!(commands(&mut client, json!({ "before": runs[2], "text": "echo", "limit": 1 })), json!(["echo 2"]));
}

#[test]
fn a_bad_filter_is_named() {
    let daemon = TestDaemon::new(OPEN);
    let mut client = daemon.start();
    for (filters, param) in [
        (json!({ "since": 2, "until": 1 }), "until"),
        (json!({ "since": "10m" }), "since"),
        (json!({ "outcome": "good" }), "outcome"),
        (json!({ "session": "" }), "session"),
        (json!({ "text": "x".repeat(5000) }), "text"),
    ] {
        for method in ["history", "audit.list"] {
            assert_has(&client.fails("invalid_params", method, filters.clone()).message, param);
        }
    }
    assert!(history(&mut client, json!({ "text": "k".repeat(4096) })).is_empty());
    daemon.cli(&["history", "--since", "lately"]).exits(125).stderr_has("10m, 2h or 3d");
    daemon.cli(&["audit", "--since", "1h", "--until", "2h"]).exits(125).stderr_has("earlier than");
}
