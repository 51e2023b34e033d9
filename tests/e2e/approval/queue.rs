use std::fs;

use crate::support::*;

/// Starts a run that waits for approval. Gives the ids of the call and of its request.
fn waiting_run(daemon: &TestDaemon, client: &mut Rpc, command: &str) -> (u64, String) {
    let call = client.start(
        "run",
        json!({ "workspace": daemon.workspace, "command": command, "reason": "because", "approval_wait_ms": WAIT_TIMEOUT_MS }),
    );
    let request = eventually_some("the request", || {
        let open = daemon.connect().approvals();
        open.into_iter().find(|row| row["actions"][0]["command"] == command && row["waiting"] == true)
    });
    (call, text(&request["approval"]).into())
}

#[test]
fn an_answer_is_used_up_by_one_repetition_of_the_same_call() {
    let daemon = TestDaemon::new(CAUTIOUS);
    fs::create_dir(daemon.workspace.join("sub")).unwrap();
    let mut client = daemon.start();
    let call = json!({ "command": "echo line >>log" });
    let approval = client.needs_approval("run", call.clone());
    assert_eq!(daemon.connect().needs_approval("run", call.clone()), approval);
    client.resolve(&approval, "allow", "once");
    assert!(client.approvals().is_empty());
    for (param, value) in [
        ("cwd", json!("sub")),
        ("env", json!({ "LANG": "C" })),
        ("base_env", json!({})),
        ("shell", json!("sh")),
        ("rc", json!(true)),
    ] {
        assert_ne!(client.needs_approval("run", json!({ "command": call["command"], param: value })), approval);
    }
    assert!(!daemon.workspace.join("log").exists());
    assert_output(&client.call("run", call.clone()).unwrap(), "", 0);
    assert_ne!(client.needs_approval("run", call), approval);
    assert_eq!(fs::read_to_string(daemon.workspace.join("log")).unwrap(), "line\n");
}

#[test]
fn an_answer_does_not_follow_the_shell_to_another_folder() {
    let daemon = TestDaemon::new(CAUTIOUS);
    let mut client = daemon.start();
    let shell = client.create_shell(json!({}));
    let call = json!({ "session": shell, "command": "mkdir made" });
    let approval = client.needs_approval("run", call.clone());
    client.resolve(&approval, "allow", "once");
    client.run(&shell, &format!("cd {}; PWD={}", daemon.home.display(), daemon.workspace.display()));
    assert_ne!(client.needs_approval("run", call), approval);
}

#[test]
fn a_waiting_call_goes_on_when_allowed_and_is_told_why_when_denied() {
    let daemon = TestDaemon::new(CAUTIOUS);
    let mut client = daemon.start();
    let (call, approval) = waiting_run(&daemon, &mut client, "mkdir yes");
    assert_eq!(client.approvals()[0]["client_reason"], "because");
    client.resolve(&approval, "allow", "once");
    assert_output(&client.finish(call).unwrap(), "", 0);

    let (first, approval) = waiting_run(&daemon, &mut client, "mkdir no");
    let (second, _) = waiting_run(&daemon, &mut client, "mkdir no");
    client.call_exact("daemon.info", json!({})).unwrap();
    let answer = json!({ "approval": approval, "decision": "deny", "reason": "Not there." });
    daemon.person().call_exact("approval.resolve", answer.clone()).unwrap();
    for call in [first, second] {
        assert_has(&client.finish(call).unwrap_err().message, "Not there.");
    }
    assert_eq!(daemon.person().call_exact("approval.resolve", answer).unwrap_err().kind, "not_found");
    assert_eq!(column(&client.rows("history", "runs"), "status"), json!(["denied", "ended"]));
}

#[test]
fn cancelling_withdraws_a_request_and_leaving_only_stops_waiting() {
    let daemon = TestDaemon::new(CAUTIOUS);
    let mut client = daemon.start();
    let mut other = daemon.connect();
    let (call, _) = waiting_run(&daemon, &mut client, "mkdir cancelled");
    client.call_exact("cancel", json!({ "id": call })).unwrap();
    assert_eq!(client.finish(call).unwrap_err().kind, "cancelled");
    assert!(other.approvals().is_empty());

    let (_, approval) = waiting_run(&daemon, &mut client, "mkdir left");
    drop(client);
    other.resolve(&approval, "allow", "once");
    assert_output(&other.one_shot("ls"), "", 0);
    assert_eq!(column(&other.rows("history", "runs"), "status"), json!(["ended", "approved", "expired"]));
}

#[test]
fn closing_a_session_or_restarting_ends_its_requests() {
    let daemon = TestDaemon::new(CAUTIOUS);
    let mut client = daemon.start();
    let shell = client.create_shell(json!({}));
    let call = client.start("run", json!({ "workspace": daemon.workspace, "session": shell, "command": "mkdir made" }));
    eventually("the request", || client.approvals().len() == 1);
    client.ok("close", json!({ "session": shell }));
    assert_eq!((client.finish(call).unwrap_err().kind.as_str(), client.approvals().len()), ("exited", 0));
    client.needs_approval("run", json!({ "command": "mkdir made" }));
    let runs = daemon.restart().rows("history", "runs");
    assert_eq!(column(&runs, "status"), json!(["expired", "expired"]));
    let reasons = json!(["the daemon restarted before anybody answered", "the request was withdrawn"]);
    assert_eq!(column(&runs, "reason"), reasons);
}

#[test]
fn the_queue_is_bounded() {
    let daemon = TestDaemon::new(CAUTIOUS);
    let mut client = daemon.start();
    let write = |number: usize| json!({ "action": { "kind": "write_file", "path": format!("file{number}") } });
    for number in 0..256 {
        client.needs_approval("approval.request", write(number));
    }
    assert_has(&client.fails("limit", "approval.request", write(256)).message, "256");
    assert_output(&client.one_shot("echo reads go on"), "reads go on\n", 0);
}

#[test]
fn a_person_is_recorded_and_not_asked_but_nothing_in_a_session_is_a_person() {
    let daemon = TestDaemon::new(CAUTIOUS);
    let mut agent = daemon.start();
    let approval = agent.needs_approval("run", json!({ "command": "mkdir made" }));
    daemon
        .write("orphan", &format!("(unset SHELLD_SESSION; sleep .1; shellctl approve {approval}; echo \"code $?\") &"));
    let reply = daemon.person().call("run", json!({ "command": "sh orphan" })).unwrap();
    let late = agent.ok(
        "read",
        json!({ "session": reply["session"], "cursor": 0, "pattern": r"code \d+\n", "wait_ms": WAIT_TIMEOUT_MS }),
    );
    assert_has(text(&late["output"]), "code 125");
    assert_eq!((agent.approvals().len(), &agent.rows("audit.list", "entries")[0]["by"]), (1, &json!("person")));
}

#[test]
#[cfg(target_os = "linux")]
fn a_request_that_no_person_watches_raises_a_notification_in_plain_text() {
    let daemon = TestDaemon::new(CAUTIOUS);
    let program = daemon.home.join("notify-send");
    let record = daemon.home.join("shown");
    fs::write(&program, format!("#!/bin/sh\nprintf '%s\\n' \"$*\" >>{}\n", record.display())).unwrap();
    fs::set_permissions(&program, std::os::unix::fs::PermissionsExt::from_mode(0o755)).unwrap();
    let mut client =
        daemon.start_with(daemon.command(SHELLD).env("PATH", format!("{}:/usr/bin:/bin", daemon.home.display())));
    let mut watcher = daemon.person();
    watcher.ok("events.subscribe", json!({}));
    client.needs_approval("run", json!({ "command": "mkdir watched" }));
    client.needs_approval("run", json!({ "workspace": daemon.home, "command": "mkdir '<b>\x1b'" }));
    let read_record = || fs::read_to_string(&record).unwrap_or_default();
    eventually("the notification", || read_record().contains("approvals"));
    let shown = read_record();
    assert_has(&shown, r"mkdir '&lt;b&gt;\\u{1b}'");
    assert_lacks(&shown, "watched");
}

#[test]
fn a_person_s_own_read_only_call_takes_its_answer() {
    let daemon = TestDaemon::new(&rule("ask", "command", "echo"));
    let mut agent = daemon.start();
    let mut person = daemon.person();
    let call = json!({ "workspace": daemon.workspace, "command": "echo hi", "read_only": true });

    let approval = person.needs_approval("run", call.clone());
    assert_eq!(person.needs_approval("run", call.clone()), approval);
    agent.resolve(&approval, "deny", "once");
    person.fails("denied", "run", call.clone());

    let waiting = person.start("run", call);
    let request = eventually_some("the request", || agent.approvals().pop());
    agent.resolve(text(&request["approval"]), "allow", "once");
    assert_output(&person.finish(waiting).unwrap(), "hi\n", 0);
    assert!(agent.approvals().is_empty());
}
