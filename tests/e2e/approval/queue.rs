use std::fs;

use crate::support::*;

fn waiting_run(bed: &Bed, client: &mut Rpc, command: &str) -> (u64, String) {
    let call = client.start(
        "run",
        json!({ "workspace": bed.work, "command": command, "reason": "because", "approval_wait_ms": PATIENCE_MS }),
    );
    let find = || {
        bed.connect()
            .approvals()
            .into_iter()
            .find(|row| row["actions"][0]["command"] == command && row["waiting"] == true)
    };
    (call, text(&eventually_some("the request", find)["approval"]).into())
}

#[test]
fn an_answer_is_used_up_by_one_repetition_of_the_same_call() {
    let bed = Bed::new(CAUTIOUS);
    fs::create_dir(bed.work.join("sub")).unwrap();
    let mut client = bed.start();
    let call = json!({ "command": "echo line >>log" });
    let approval = client.asks("run", call.clone());
    assert_eq!(bed.connect().asks("run", call.clone()), approval);
    client.resolve(&approval, "allow", "once");
    assert!(client.approvals().is_empty());
    for (param, value) in [
        ("cwd", json!("sub")),
        ("env", json!({ "LANG": "C" })),
        ("base_env", json!({})),
        ("shell", json!("sh")),
        ("rc", json!(true)),
    ] {
        assert_ne!(client.asks("run", json!({ "command": call["command"], param: value })), approval);
    }
    assert!(!bed.work.join("log").exists());
    assert_gives(&client.call("run", call.clone()).unwrap(), "", 0);
    assert_ne!(client.asks("run", call), approval);
    assert_eq!(fs::read_to_string(bed.work.join("log")).unwrap(), "line\n");
}

#[test]
fn an_answer_does_not_follow_the_shell_to_another_folder() {
    let bed = Bed::new(CAUTIOUS);
    let mut client = bed.start();
    let shell = client.shell(json!({}));
    let call = json!({ "session": shell, "command": "mkdir made" });
    let approval = client.asks("run", call.clone());
    client.resolve(&approval, "allow", "once");
    client.run(&shell, &format!("cd {}; PWD={}", bed.home.display(), bed.work.display()));
    assert_ne!(client.asks("run", call), approval);
}

#[test]
fn a_waiting_call_goes_on_when_allowed_and_hears_why_when_denied() {
    let bed = Bed::new(CAUTIOUS);
    let mut client = bed.start();
    let (call, approval) = waiting_run(&bed, &mut client, "mkdir yes");
    assert_eq!(client.approvals()[0]["client_reason"], "because");
    client.resolve(&approval, "allow", "once");
    assert_gives(&client.finish(call).unwrap(), "", 0);

    let (first, approval) = waiting_run(&bed, &mut client, "mkdir no");
    let (second, _) = waiting_run(&bed, &mut client, "mkdir no");
    client.rpc("daemon.info", json!({})).unwrap();
    let answer = json!({ "approval": approval, "decision": "deny", "reason": "Not there." });
    bed.person().rpc("approval.resolve", answer.clone()).unwrap();
    [first, second].into_iter().for_each(|call| assert_has(&client.finish(call).unwrap_err().message, "Not there."));
    assert_eq!(bed.person().rpc("approval.resolve", answer).unwrap_err().kind, "not_found");
    assert_eq!(column(&client.rows("history", "runs"), "status"), json!(["denied", "ended"]));
}

#[test]
fn cancelling_withdraws_a_request_and_leaving_only_stops_waiting() {
    let bed = Bed::new(CAUTIOUS);
    let (mut client, mut other) = (bed.start(), bed.connect());
    let (call, _) = waiting_run(&bed, &mut client, "mkdir cancelled");
    client.rpc("cancel", json!({ "id": call })).unwrap();
    assert_eq!(client.finish(call).unwrap_err().kind, "cancelled");
    assert!(other.approvals().is_empty());

    let (_, approval) = waiting_run(&bed, &mut client, "mkdir left");
    drop(client);
    other.resolve(&approval, "allow", "once");
    assert_gives(&other.once("ls"), "", 0);
    assert_eq!(column(&other.rows("history", "runs"), "status"), json!(["ended", "approved", "expired"]));
}

#[test]
fn closing_a_session_or_restarting_ends_its_requests() {
    let bed = Bed::new(CAUTIOUS);
    let mut client = bed.start();
    let shell = client.shell(json!({}));
    let call = client.start("run", json!({ "workspace": bed.work, "session": shell, "command": "mkdir made" }));
    eventually("the request", || client.approvals().len() == 1);
    client.ok("close", json!({ "session": shell }));
    assert_eq!((client.finish(call).unwrap_err().kind.as_str(), client.approvals().len()), ("exited", 0));
    client.asks("run", json!({ "command": "mkdir made" }));
    assert_eq!(column(&bed.restart().rows("history", "runs"), "status"), json!(["expired", "expired"]));
}

#[test]
fn the_queue_is_bounded() {
    let bed = Bed::new(CAUTIOUS);
    let mut client = bed.start();
    let write = |number: usize| json!({ "action": { "kind": "write_file", "path": format!("file{number}") } });
    (0..256).for_each(|number| drop(client.asks("approval.request", write(number))));
    assert_has(&client.fails("limit", "approval.request", write(256)).message, "256");
    assert_gives(&client.once("echo reads go on"), "reads go on\n", 0);
}

#[test]
fn a_person_is_recorded_and_not_asked_but_nothing_in_a_session_is_a_person() {
    let bed = Bed::new(CAUTIOUS);
    let mut agent = bed.start();
    let approval = agent.asks("run", json!({ "command": "mkdir made" }));
    bed.write("orphan", &format!("(unset SHELLD_SESSION; sleep .1; shellctl approve {approval}; echo \"code $?\") &"));
    let reply = bed.person().call("run", json!({ "command": "sh orphan" })).unwrap();
    let late = agent.ok(
        "read",
        json!({ "session": reply["session"], "cursor": 0, "pattern": r"code \d+\n", "wait_ms": PATIENCE_MS }),
    );
    assert_has(text(&late["output"]), "code 125");
    assert_eq!((agent.approvals().len(), &agent.rows("audit.list", "entries")[0]["by"]), (1, &json!("person")));
}

#[test]
#[cfg(target_os = "linux")]
fn a_request_that_no_person_watches_raises_a_notification_in_plain_text() {
    let bed = Bed::new(CAUTIOUS);
    let (program, record) = (bed.home.join("notify-send"), bed.home.join("shown"));
    fs::write(&program, format!("#!/bin/sh\nprintf '%s\\n' \"$*\" >>{}\n", record.display())).unwrap();
    fs::set_permissions(&program, std::os::unix::fs::PermissionsExt::from_mode(0o755)).unwrap();
    let mut client = bed.start_with(bed.command(SHELLD).env("PATH", format!("{}:/usr/bin:/bin", bed.home.display())));
    let mut watcher = bed.person();
    watcher.ok("events.subscribe", json!({}));
    client.asks("run", json!({ "command": "mkdir watched" }));
    client.asks("run", json!({ "workspace": bed.home, "command": "mkdir '<b>\x1b'" }));
    let shown = eventually_some("the notification", || {
        fs::read_to_string(&record).ok().filter(|shown| shown.contains("approvals"))
    });
    assert_has(&shown, r"mkdir '&lt;b&gt;\\u{1b}'");
    assert_lacks(&shown, "watched");
}
