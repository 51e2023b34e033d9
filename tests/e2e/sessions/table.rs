use std::fs;

use crate::support::*;

#[test]
fn eviction_takes_idle_shells_first_and_spares_pinned_ones() {
    let bed = Bed::new(OPEN);
    bed.set_config("max_sessions = 4");
    let mut client = bed.start();
    let [pinned, busy, with_job, idle] =
        [true, false, false, false].map(|pinned| client.shell(json!({ "pinned": pinned })));
    client.run(&busy, "cat");
    client.run(&with_job, "sleep 600 &");
    let start = client.run(&idle, "echo last words")["start"].clone();
    client.once("cat");
    for expected in [&idle, &busy, &with_job] {
        assert_eq!(client.ok("create", json!({ "pinned": true }))["evicted"], json!([expected]));
    }
    assert_has(&client.fails("limit", "create", json!({})).message, "max_sessions");
    assert_eq!(client.state(&pinned), "idle");
    let reply = client.ok("read", json!({ "session": idle, "cursor": start }));
    assert_eq!((&reply["end_reason"], &reply["output"]), (&json!("evicted"), &json!("last words\n")));
}

#[test]
fn a_shell_that_fails_to_start_evicts_nothing() {
    let bed = Bed::new(OPEN);
    bed.set_config("max_sessions = 1");
    let mut client = bed.start();
    let shell = client.shell(json!({}));
    fs::write(bed.home.join(".bashrc"), "echo giving up; exit 1").unwrap();
    assert_has(&client.fails("spawn_failed", "create", json!({})).message, "giving up");
    assert_eq!(
        column(client.ok("list", json!({ "ended": true }))["sessions"].as_array().unwrap(), "session"),
        json!([shell])
    );
}

#[test]
fn racing_creates_stay_within_the_limit_and_one_gets_the_name() {
    let bed = Bed::new(OPEN);
    bed.set_config("max_sessions = 3");
    let mut client = bed.start();
    let named = [(); 4].map(|()| client.start("create", json!({ "workspace": bed.work, "name": "only" })));
    assert_eq!(named.into_iter().filter(|call| client.finish(*call).is_ok()).count(), 1);
    let calls = [(); 8].map(|()| client.start("create", json!({ "workspace": bed.work })));
    calls.into_iter().for_each(|call| drop(client.finish(call).unwrap()));
    assert_eq!(client.rows("list", "sessions").len(), 3);
}

#[test]
fn a_name_means_the_newest_session_that_bore_it() {
    let bed = Bed::new(OPEN);
    let mut client = bed.start();
    for _ in 0..2 {
        let shell = client.shell(json!({ "name": "api" }));
        client.fails("name_taken", "run", json!({ "command": "true", "name": "api" }));
        client.ok("close", json!({ "session": "api" }));
        assert_eq!(client.ok("read", json!({ "session": "api" }))["session"], shell);
    }
}

#[test]
fn another_workspace_sees_nothing_but_a_subfolder_of_the_repository_does() {
    let bed = Bed::new(OPEN);
    [".git", "deep/er"].iter().for_each(|folder| fs::create_dir_all(bed.work.join(folder)).unwrap());
    std::os::unix::fs::symlink(bed.work.join("deep"), bed.root.join("link")).unwrap();
    let mut client = bed.start();
    let created = client.ok("create", json!({ "workspace": bed.root.join("link"), "cwd": "er" }));
    assert_eq!(json!([created["workspace"], created["cwd"]]), json!([bed.work, bed.work.join("deep/er")]));
    assert_eq!(client.state(text(&created["session"])), "idle");

    client.workspace = bed.home.clone();
    for method in ["read", "send", "close", "interrupt", "screen"] {
        client.fails("not_found", method, json!({ "session": created["session"] }));
    }
    assert!(client.rows("list", "sessions").is_empty());
    assert_eq!(client.rpc("list", json!({ "all": true })).unwrap()["sessions"][0]["session"], created["session"]);
}

#[test]
fn a_session_outlives_its_deleted_workspace() {
    let bed = Bed::new(OPEN);
    let mut client = bed.start();
    let shell = client.shell(json!({}));
    fs::remove_dir(&bed.work).unwrap();
    assert_gives(&client.run(&shell, "echo still here"), "still here\n", 0);
    client.ok("close", json!({ "session": shell }));
}

#[test]
#[cfg(target_os = "linux")]
fn close_ends_every_descendant_and_nothing_else() {
    let bed = Bed::new(OPEN);
    let mut client = bed.start();
    let (shell, neighbour) = (client.shell(json!({})), client.shell(json!({})));
    client.run(&neighbour, "cat");
    bed.write("stubborn", "trap '' HUP INT TERM; echo $$ >>pids; [ $1 ] && kill -STOP $$; while :; do sleep 1; done");
    client.run(&shell, "(setsid sh stubborn &); (sh stubborn stop &) ; env -i /bin/sh stubborn & true");
    let all = || fs::read_to_string(bed.work.join("pids")).unwrap_or_default();
    eventually("the children", || all().lines().count() == 3);
    client.ok("close", json!({ "session": shell }));
    assert!(!pids(&json!(all())).into_iter().any(shelld_os::is_alive));
    assert_eq!(client.state(&neighbour), "waiting_for_input");
    client.fails("exited", "run", json!({ "session": shell, "command": "true" }));
}

#[test]
fn purging_removes_output_and_history() {
    let bed = Bed::new(OPEN);
    let mut client = bed.start();
    let shell = client.shell(json!({}));
    client.run(&shell, "echo gone soon");
    client.ok("close", json!({ "session": shell, "purge": true }));
    client.ok("close", json!({ "session": shell, "purge": true }));
    client.fails("not_found", "read", json!({ "session": shell }));
    assert!(client.rows("history", "runs").is_empty() && !bed.state.join("sessions").join(shell).exists());
}
