//! `changes` in replies, rows and events, and the params of `diff` and `undo`.

use super::*;

#[test]
fn every_reply_about_an_ended_command_and_its_row_have_its_changes() {
    let (_daemon, mut client) = start(OPEN);
    let shell = client.create_shell(json!({}));
    let started = client.run(&shell, "echo 1 > one; read -r name; rm a.txt; echo > $name");
    assert_eq!((&started["state"], &started["changes"]), (&json!("waiting_for_input"), &Value::Null));
    let ended = client.ok("send", json!({ "session": shell, "text": "two\n", "until": "exit" }));
    assert_eq!(listed(&ended["changes"]), ["deleted a.txt", "added one", "added two"]);

    assert_eq!(client.run(&shell, "cat one")["changes"], Value::Null);
    assert_eq!(client.ok("read", json!({ "session": shell, "run": started["run"] }))["changes"], ended["changes"]);
    assert_eq!(column(&client.rows("history", "runs"), "changes"), json!([null, ended["changes"]]));
}

#[test]
fn a_diff_has_as_much_context_as_is_asked_for() {
    let (_daemon, mut client) = start(OPEN);
    client.one_shot("seq 9 > numbers");
    client.one_shot("seq 10 > numbers");
    let whole = "@@ -1,9 +1,10 @@\n 1\n 2\n 3\n 4\n 5\n 6\n 7\n 8\n 9\n+10\n";
    for (context, hunk) in [
        (Value::Null, "@@ -7,3 +7,4 @@\n 7\n 8\n 9\n+10\n"),
        (json!(0), "@@ -9,0 +10 @@\n+10\n"),
        (json!(u32::MAX), whole),
    ] {
        let diff = client.ok("diff", json!({ "context": context }));
        assert_eq!(diff["patch"].as_str().unwrap().split_once("+++ b/numbers\n").unwrap().1, hunk);
    }
}

#[test]
fn an_interrupted_or_closed_command_has_its_changes_too() {
    let (_daemon, mut client) = start(OPEN);
    let shell = client.create_shell(json!({}));
    client.run_until(Some(&shell), "touch one; echo ready; sleep 600", "ready");
    assert_eq!(listed(&client.ok("interrupt", json!({ "session": shell }))["changes"]), ["added one"]);

    client.run_until(Some(&shell), "touch two; echo ready; sleep 600", "ready");
    client.ok("close", json!({ "session": shell }));
    let row = eventually_some("the changes", || client.rows("history", "runs")[0].get("changes").cloned());
    assert_eq!(listed(&row), ["added two"]);
}

#[test]
fn subscribers_hear_of_the_changes_of_a_command_that_nobody_waits_for() {
    let (daemon, mut client) = start(OPEN);
    let mut watcher = daemon.connect();
    watcher.ok("events.subscribe", json!({}));
    client.ok("run", json!({ "command": "touch new", "wait_ms": 0 }));
    let changes = std::iter::repeat_with(|| watcher.event()).find_map(|event| event.get("changes").cloned());
    assert_eq!(listed(&changes.unwrap()), ["added new"]);

    client.ok("undo", json!({}));
    let event = std::iter::repeat_with(|| watcher.event()).find(|event| event["run_kind"] == "undo").unwrap();
    assert_eq!((&event["kind"], listed(&event["changes"])), (&json!("run"), vec!["deleted new".to_owned()]));
}

#[test]
fn commands_that_follow_each_other_closely_keep_their_own_changes() {
    let (_daemon, mut client) = start(OPEN);
    let shell = client.create_shell(json!({}));
    for number in 0..30 {
        let reply = client.run(&shell, &format!("echo > file{number}"));
        assert_eq!(
            reply["changes"],
            json!({ "total": 1, "files": [{ "path": format!("file{number}"), "change": "added" }] })
        );
    }
}

#[test]
fn a_server_that_runs_meanwhile_does_not_keep_a_command_from_being_undone() {
    let (daemon, mut client) = start(OPEN);
    let server = client.run_until(None, "touch pid; echo ready; sleep 600", "ready");
    let edit = client.one_shot("rm a.txt");
    assert_eq!(edit["changes"]["files"], json!([{ "path": "a.txt", "change": "deleted", "shared": true }]));
    client.fails("busy", "undo", of_run(&server));
    assert_eq!(listed(&client.ok("undo", json!({}))), ["added a.txt"]);
    assert_eq!([contents(&daemon, "a.txt"), contents(&daemon, "pid")], [Some(numbers(40)), Some(String::new())]);
}

#[test]
fn a_plain_undo_takes_the_command_that_began_last_and_not_a_server_that_ended_later() {
    let (daemon, mut client) = start(OPEN);
    let server = client.run_until(None, "touch pid; echo ready; sleep 600", "ready");
    client.one_shot("touch mistake");
    daemon.write("mine", "typed in an editor");
    client.ok("interrupt", json!({ "session": server["session"] }));
    assert_eq!(listed(&client.ok("undo", json!({}))), ["deleted mistake"]);
}

#[test]
fn a_command_that_only_reads_is_not_charged_with_what_others_change() {
    let (daemon, mut client) = start(OPEN);
    let reading = client.one_shot("head -n 1");
    daemon.write("mine", "typed in an editor");
    let ended = client.ok("send", json!({ "session": reading["session"], "keys": ["ctrl-c"], "until": "exit" }));
    assert_eq!((&ended["state"], &ended["changes"]), (&json!("exited"), &Value::Null));
}

#[test]
fn what_is_typed_into_a_nested_shell_is_recorded() {
    let (daemon, mut client) = start(OPEN);
    let nested = client.one_shot("bash --norc");
    let ended = client.ok("send", json!({ "session": nested["session"], "text": "rm a.txt; exit\n", "until": "exit" }));
    assert_eq!(listed(&ended["changes"]), ["deleted a.txt"]);
    client.ok("undo", json!({}));
    assert_eq!(contents(&daemon, "a.txt"), Some(numbers(40)));
}

#[test]
fn what_a_person_runs_is_recorded() {
    let (daemon, _client) = start(CAUTIOUS);
    assert_eq!(listed(&daemon.person().one_shot("rm a.txt")["changes"]), ["deleted a.txt"]);
}

#[test]
fn an_undo_is_a_row_of_the_history() {
    let (_daemon, mut client) = start(OPEN);
    let reply = client.one_shot("rm a.txt");
    let undone = client.ok("undo", json!({}));
    assert_eq!(undone["runs"], json!([reply["run"]]));
    let row = client.rows("history", "runs").remove(0);
    assert_eq!([&row["run"], &row["run_kind"], &row["status"]], [&undone["run"], &json!("undo"), &json!("ended")]);
    assert_eq!(text(&row["command"]), format!("undo {}: rm a.txt", text(&reply["run"])));
    assert_eq!(listed(&row["changes"]), ["added a.txt"]);
    assert_has(text(&client.ok("diff", json!({}))["patch"]), "+40\n");
    assert_eq!(client.ok("undo", of_run(&reply)), json!({ "runs": [reply["run"]], "total": 0, "files": [] }));
}

#[test]
fn since_may_name_a_run_that_changed_nothing() {
    let (_daemon, mut client) = start(OPEN);
    client.one_shot("touch before");
    let first = client.one_shot("ls");
    client.one_shot("touch one");
    client.one_shot("touch two");
    assert_eq!(client.ok("diff", of_run(&first)), json!({ "runs": [], "total": 0, "files": [], "patch": "" }));
    assert_eq!(listed(&client.ok("diff", json!({ "since": first["run"] }))), ["added one", "added two"]);
}

#[test]
fn paths_may_be_relative_or_absolute_and_never_lead_out() {
    let (daemon, mut client) = start(OPEN);
    client.one_shot("mkdir src; touch src/one two");
    let link = daemon.root.join("link");
    std::os::unix::fs::symlink(&daemon.workspace, &link).unwrap();
    for path in ["src".into(), "./src/".into(), daemon.workspace.join("src/one"), link.join("src")] {
        assert_eq!(listed(&client.ok("diff", json!({ "paths": [path] }))), ["added src/one"], "{path:?}");
    }
    assert_eq!(client.ok("diff", json!({ "paths": ["."] }))["total"], 2);
    for path in ["../home".into(), "src/../..".into(), daemon.home.clone()] {
        assert_has(&client.fails("invalid_params", "undo", json!({ "paths": [path] })).message, "`paths`");
    }
}

#[test]
fn a_run_must_be_one_of_this_workspace() {
    let (daemon, mut client) = start(OPEN);
    let reply = client.one_shot("touch new");
    let other = daemon.root.join("other");
    fs::create_dir(&other).unwrap();
    for method in ["diff", "undo"] {
        client.fails("not_found", method, json!({ "workspace": other, "run": reply["run"] }));
        client.fails("not_found", method, json!({ "run": "12" }));
        client.fails("not_found", method, json!({ "since": "no id" }));
        client.fails("invalid_params", method, json!({ "run": reply["run"], "since": reply["run"] }));
    }
    assert!(contents(&daemon, "new").is_some());
}

#[test]
fn a_workspace_that_was_deleted_whole_comes_back() {
    let (daemon, _client) = start(OPEN);
    let reply = daemon.person().one_shot("rm -r \"$PWD\"");
    let mut client = daemon.restart();
    assert_eq!(listed(&client.rows("history", "runs")[0]["changes"]), ["deleted a.txt"]);
    client.ok("undo", of_run(&reply));
    assert_eq!(contents(&daemon, "a.txt"), Some(numbers(40)));
}
