use std::fs;
use std::os::unix::fs::PermissionsExt;

use crate::support::*;

#[test]
fn eviction_takes_idle_shells_first_and_spares_pinned_ones() {
    let daemon = TestDaemon::new(OPEN);
    daemon.set_config("max_sessions = 4");
    let mut client = daemon.start();
    let pinned = client.create_shell(json!({ "pinned": true }));
    let busy = client.create_shell(json!({ "pinned": false }));
    let with_job = client.create_shell(json!({ "pinned": false }));
    let idle = client.create_shell(json!({ "pinned": false }));
    client.run(&busy, "cat");
    client.run(&with_job, "sleep 600 &");
    let start = client.run(&idle, "echo last words")["start"].clone();
    client.one_shot("cat");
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
    let daemon = TestDaemon::new(OPEN);
    daemon.set_config("max_sessions = 1");
    let mut client = daemon.start();
    let shell = client.create_shell(json!({}));
    let broken = daemon.home.join("bash");
    fs::write(&broken, "#!/bin/sh\necho giving up; exit 1").unwrap();
    fs::set_permissions(&broken, fs::Permissions::from_mode(0o755)).unwrap();
    assert_has(&client.fails("spawn_failed", "create", json!({ "shell": broken })).message, "giving up");
    assert_eq!(
        column(client.ok("list", json!({ "ended": true }))["sessions"].as_array().unwrap(), "session"),
        json!([shell])
    );
}

#[test]
fn racing_creates_stay_within_the_limit_and_one_gets_the_name() {
    let daemon = TestDaemon::new(OPEN);
    daemon.set_config("max_sessions = 3");
    let mut client = daemon.start();
    let params = json!({ "workspace": daemon.workspace, "name": "only" });
    let named: Vec<_> = (0..4).map(|_| client.start("create", params.clone())).collect();
    assert_eq!(named.into_iter().filter(|call| client.finish(*call).is_ok()).count(), 1);
    let calls: Vec<_> = (0..8).map(|_| client.start("create", json!({ "workspace": daemon.workspace }))).collect();
    for call in calls {
        client.finish(call).unwrap();
    }
    assert_eq!(client.rows("list", "sessions").len(), 3);
}

#[test]
fn a_name_means_the_newest_session_that_had_it() {
    let daemon = TestDaemon::new(OPEN);
    let mut client = daemon.start();
    for _ in 0..2 {
        let shell = client.create_shell(json!({ "name": "api" }));
        client.fails("name_taken", "run", json!({ "command": "true", "name": "api" }));
        client.ok("close", json!({ "session": "api" }));
        assert_eq!(client.ok("read", json!({ "session": "api" }))["session"], shell);
    }
}

#[test]
fn another_workspace_sees_nothing_but_a_subfolder_of_the_repository_does() {
    let daemon = TestDaemon::new(OPEN);
    for folder in [".git", "deep/er"] {
        fs::create_dir_all(daemon.workspace.join(folder)).unwrap();
    }
    daemon.write(".git/HEAD", "ref: refs/heads/main\n");
    std::os::unix::fs::symlink(daemon.workspace.join("deep"), daemon.root.join("link")).unwrap();
    let mut client = daemon.start();
    let created = client.ok("create", json!({ "workspace": daemon.root.join("link"), "cwd": "er" }));
    assert_eq!(
        json!([created["workspace"], created["cwd"]]),
        json!([daemon.workspace, daemon.workspace.join("deep/er")])
    );
    assert_eq!(client.state(text(&created["session"])), "idle");

    client.workspace = daemon.home.clone();
    for method in ["read", "send", "close", "interrupt", "screen"] {
        client.fails("not_found", method, json!({ "session": created["session"] }));
    }
    assert!(client.rows("list", "sessions").is_empty());
    assert_eq!(
        client.call_exact("list", json!({ "all": true })).unwrap()["sessions"][0]["session"],
        created["session"]
    );
}

#[test]
fn a_session_outlives_its_deleted_workspace() {
    let daemon = TestDaemon::new(OPEN);
    let mut client = daemon.start();
    let shell = client.create_shell(json!({}));
    fs::remove_dir(&daemon.workspace).unwrap();
    assert_output(&client.run(&shell, "echo still here"), "still here\n", 0);
    client.ok("close", json!({ "session": shell }));
}

#[test]
#[cfg(target_os = "linux")]
fn close_ends_every_descendant_and_nothing_else() {
    let daemon = TestDaemon::new(OPEN);
    let mut client = daemon.start();
    let shell = client.create_shell(json!({}));
    let neighbour = client.create_shell(json!({}));
    client.run(&neighbour, "cat");
    daemon
        .write("stubborn", "trap '' HUP INT TERM; echo $$ >>pids; [ $1 ] && kill -STOP $$; while :; do sleep 1; done");
    client.run(&shell, "(setsid sh stubborn &); (sh stubborn stop &) ; env -i /bin/sh stubborn & true");
    let all = || fs::read_to_string(daemon.workspace.join("pids")).unwrap_or_default();
    eventually("the children", || all().lines().count() == 3);
    client.ok("close", json!({ "session": shell }));
    assert!(!pids(&json!(all())).into_iter().any(shelld_os::is_alive));
    assert_eq!(client.state(&neighbour), "waiting_for_input");
    client.fails("exited", "run", json!({ "session": shell, "command": "true" }));
}

#[test]
fn purging_removes_output_and_history() {
    let daemon = TestDaemon::new(OPEN);
    let mut client = daemon.start();
    let shell = client.create_shell(json!({}));
    client.run(&shell, "echo gone soon");
    client.ok("close", json!({ "session": shell, "purge": true }));
    client.ok("close", json!({ "session": shell, "purge": true }));
    client.fails("not_found", "read", json!({ "session": shell }));
    assert!(client.rows("history", "runs").is_empty() && !daemon.state.join("sessions").join(shell).exists());
}
