use super::{audit, connect_as, history};
use crate::support::*;

#[test]
fn the_reason_and_who_decided_are_kept_and_shown() {
    let daemon = TestDaemon::new(&rule("deny", "command", "rmdir"));
    daemon.start();
    let mut client = connect_as(&daemon, "worker");
    client.ok("run", json!({ "command": "ls", "reason": "to look around" }));
    client.fails("denied", "run", json!({ "command": "rmdir x", "reason": "to tidy" }));
    let approval = client.needs_approval("run", json!({ "command": "git push", "reason": "to publish" }));
    let answer = json!({ "approval": approval, "decision": "deny", "reason": "not on a Friday" });
    daemon.person().call_exact("approval.resolve", answer).unwrap();
    let approval = client.needs_approval("run", json!({ "command": "git tag v1", "reason": "to mark it" }));
    assert_eq!(history(&mut client, json!({}))[0].get("by"), None);
    client.resolve(&approval, "allow", "once");
    client.one_shot("git tag v1");

    let mut client = daemon.restart();
    let rows = history(&mut client, json!({}));
    assert_eq!(column(&rows, "client_reason"), json!(["to mark it", "to publish", "to tidy", "to look around"]));
    assert_eq!(column(&rows, "by"), json!(["person", "person", "rule", "profile"]));
    assert_eq!(column(&rows, "decided_by"), json!(["test-person", "test-person", null, null]));
    assert_eq!(rows[1]["reason"], "not on a Friday");
    assert_has(text(&rows[2]["reason"]), "rmdir");

    let entries = audit(&mut client, json!({}));
    assert!(entries.iter().all(|entry| entry["client_reason"].is_string()), "{entries:#?}");
    assert_eq!([&entries[0]["client"], &entries[0]["decided_by"]], ["worker", "test-person"]);
    let denials = audit(&mut client, json!({ "client": "worker", "outcome": "deny" }));
    assert_eq!(column(&denials, "by"), json!(["person", "rule"]));
    assert_eq!(column(&history(&mut client, json!({ "text": "friday" })), "command"), json!(["git push"]));
    assert_eq!(column(&history(&mut client, json!({ "text": "to tidy" })), "command"), json!(["rmdir x"]));
    for verb in ["history", "audit"] {
        let table = daemon.cli(&[verb]).exits(0).stdout;
        for part in ["person (test-person)", "the client says: to look around", "denied: not on a Friday"] {
            assert_has(&table, part);
        }
    }
}

#[test]
fn a_session_says_which_client_made_it() {
    let daemon = TestDaemon::new(OPEN);
    daemon.start();
    let shell = connect_as(&daemon, "maker").create_shell(json!({}));
    let mut other = connect_as(&daemon, "other");
    other.run(&shell, "true");
    other.one_shot("true");
    for mut client in [other].into_iter().chain(std::iter::once_with(|| daemon.restart())) {
        let list = client.ok("list", json!({ "ended": true }));
        assert_eq!(column(list["sessions"].as_array().unwrap(), "client"), json!(["maker", "other"]));
    }
    assert_has(&daemon.cli(&["list"]).exits(0).stdout, "maker");
}

#[test]
fn secrets_in_env_reach_the_command_and_no_record() {
    let daemon = TestDaemon::new(&rule("deny", "command", "rmdir"));
    let mut client = daemon.start();
    let token = format!("ghp_{}", "madeup0123".repeat(4));
    let env = json!({
        "API_TOKEN": "made-up-value-0123",
        "DB_PASSWORD": "hunter2",
        "DATABASE_URL": "postgres://app:made1up2@db/x",
        "HEADER": format!("Bearer {token}"),
        "NODE_ENV": "test",
    });
    assert_output(&client.ok("run", json!({ "command": "echo ${#API_TOKEN}", "env": env })), "18\n", 0);
    client.create_shell(json!({ "env": env }));
    client.fails("denied", "run", json!({ "command": "rmdir x", "env": env }));
    client.fails("denied", "run", json!({ "command": "ls", "env": { "LD_PRELOAD": token }, "read_only": true }));
    let action = json!({ "kind": "command", "command": "ls", "env": env });
    client.ok("approval.check", json!({ "action": action, "record": true }));
    client.ok("audit.report", json!({ "action": action, "outcome": "done" }));

    let entries = audit(&mut client, json!({}));
    let expected = json!({
        "API_TOKEN": "[masked]",
        "DB_PASSWORD": "[masked]",
        "DATABASE_URL": "postgres://app:[masked]@db/x",
        "HEADER": "Bearer [masked]",
        "NODE_ENV": "test",
    });
    assert_eq!(entries.last().unwrap()["action"]["env"], expected);
    let records = json!([entries, history(&mut client, json!({}))]).to_string();
    for secret in ["made-up-value", "hunter2", "made1up2", "madeup0123"] {
        assert_lacks(&records, secret);
    }
}
