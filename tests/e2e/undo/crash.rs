//! Recordings and undos go on after the daemon is killed.

use super::*;

const FILES: usize = 400;

fn name_of(index: usize) -> String {
    format!("f{index:03}")
}

/// How many of the files are as they were before the command.
fn count_restored(daemon: &TestDaemon) -> usize {
    let states: Vec<String> = (0..FILES).map(|index| contents(daemon, &name_of(index)).unwrap()).collect();
    for (index, state) in states.iter().enumerate() {
        assert!([format!("old {index}\n"), format!("old {index}\nnew\n")].contains(state), "{state:?}");
    }
    states.iter().filter(|state| !state.ends_with("new\n")).count()
}

/// Kills the daemon once the undo has got to this file, or else at once. Says whether that was halfway.
fn kill_during_undo(point: Option<usize>) -> bool {
    let (daemon, mut client) = start(OPEN);
    for index in 0..FILES {
        daemon.write(&name_of(index), &format!("old {index}\n"));
    }
    let reply = client.one_shot("for file in f*; do echo new >> $file; done");
    assert_eq!(reply["changes"]["total"], FILES);

    client.start("undo", json!({ "workspace": daemon.workspace }));
    if let Some(index) = point {
        let deadline = std::time::Instant::now() + WAIT_TIMEOUT;
        while contents(&daemon, &name_of(index)).unwrap().ends_with("new\n") {
            assert!(std::time::Instant::now() < deadline, "the undo never got there");
        }
    }
    daemon.kill();
    let restored_at_death = count_restored(&daemon);

    let mut client = daemon.start();
    // This waits for the store, which is locked until the undo is finished.
    client.ok("diff", json!({ "max_bytes": 0 }));
    let restored = count_restored(&daemon);
    assert!(restored == FILES || (restored == 0 && restored_at_death == 0), "{restored_at_death}, then {restored}");
    assert_eq!(files_under(&daemon.workspace).len(), FILES + 1, "a temporary file was left");
    if restored == FILES {
        let row = client.rows("history", "runs").remove(0);
        assert_eq!(
            [&row["run_kind"], &row["status"], &row["changes"]["total"]],
            [&json!("undo"), &json!("ended"), &json!(FILES)]
        );
        client.ok("undo", of_run(&row));
        assert_eq!(count_restored(&daemon), 0);
    }
    restored_at_death > 0 && restored_at_death < FILES
}

#[test]
fn an_undo_that_is_cut_short_anywhere_is_finished_or_never_begun() {
    kill_during_undo(None);
    kill_during_undo(Some(FILES - 1));
    for point in [0, FILES / 4, FILES / 2] {
        eventually("a kill that falls within the undo", || kill_during_undo(Some(point)));
    }
}

/// Stops the daemon, and leaves a row as it is when the daemon dies after the undo store's commit and before its own.
fn stop_before_saving(daemon: &TestDaemon, row: &Value, status: &str) {
    daemon.cli(&["daemon", "stop"]).exits(0);
    daemon.reap();
    let mut earlier = row.clone();
    earlier["status"] = json!(status);
    earlier.as_object_mut().unwrap().remove("changes").unwrap();
    let id = i64::from_str_radix(text(&row["run"]), 16).unwrap();
    let database = rusqlite::Connection::open(daemon.state.join("shelld.db")).unwrap();
    let update = "UPDATE runs SET open = ?, changed = FALSE, document = ? WHERE id = ?";
    assert_eq!(database.execute(update, (status == "running", earlier.to_string(), id)).unwrap(), 1);
}

#[test]
fn an_undo_that_was_written_but_not_yet_in_the_history_has_ended() {
    // The row is `expired` if a second daemon died while it was taking over.
    for status in ["running", "expired"] {
        let (daemon, mut client) = start(OPEN);
        let reply = client.one_shot("rm a.txt");
        client.ok("undo", of_run(&reply));
        let row = client.rows("history", "runs").remove(0);
        stop_before_saving(&daemon, &row, status);

        let mut client = daemon.start();
        client.ok("diff", of_run(&row));
        let recovered = client.rows("history", "runs").remove(0);
        assert_eq!([&recovered["run_kind"], &recovered["status"]], ["undo", "ended"]);
        assert_eq!(listed(&recovered["changes"]), ["added a.txt"]);
    }
}

#[test]
fn changes_that_were_recorded_but_not_yet_in_the_history_get_there() {
    for (is_one_shot, is_latest) in [(true, true), (false, true), (false, false)] {
        let (daemon, mut client) = start(OPEN);
        let command = "rm a.txt; git init -q";
        let reply = if is_one_shot {
            client.one_shot(command)
        } else {
            let shell = client.create_shell(json!({}));
            client.run(&shell, command)
        };
        let row = client.rows("history", "runs").remove(0);
        if !is_latest {
            client.run(text(&reply["session"]), "touch later");
        }
        let history = client.rows("history", "runs");
        stop_before_saving(&daemon, &row, "ended");

        let mut client = daemon.start();
        client.ok("diff", of_run(&row));
        assert_eq!(client.rows("history", "runs"), history);
        let read = client.ok("read", json!({ "session": reply["session"], "run": reply["run"] }));
        assert_eq!(read["changes"], reply["changes"]);
        assert_eq!(listed(&read["changes"]), ["deleted a.txt"]);
    }
}

#[test]
fn a_command_that_ends_while_no_daemon_runs_gets_its_changes() {
    for is_one_shot in [true, false] {
        let (daemon, mut client) = start(OPEN);
        let shell = (!is_one_shot).then(|| client.create_shell(json!({})));
        let command = "rm a.txt; echo ready; until [ -e ~/go ]; do sleep 0.01; done; touch late ~/done";
        let started = client.run_until(shell.as_deref(), command, "ready");
        daemon.kill();
        fs::write(daemon.home.join("go"), "").unwrap();
        eventually("the command to end", || daemon.home.join("done").exists());

        let mut client = daemon.start();
        let params = json!({ "session": started["session"], "run": started["run"], "until": "exit", "wait_ms": WAIT_TIMEOUT_MS });
        assert_eq!(listed(&client.ok("read", params)["changes"]), ["deleted a.txt", "added late"]);
        client.ok("undo", of_run(&started));
        assert_eq!(contents(&daemon, "a.txt"), Some(numbers(40)));
    }
}

#[test]
fn an_edit_made_while_no_daemon_runs_belongs_to_no_command() {
    let (daemon, mut client) = start(OPEN);
    let first = client.one_shot("touch one");
    daemon.kill();
    daemon.write("mine", "typed in an editor");
    let mut client = daemon.start();
    assert_eq!(listed(&client.one_shot("touch two")["changes"]), ["added two"]);
    assert_eq!(listed(&client.ok("undo", json!({ "since": first["run"] }))), ["deleted one", "deleted two"]);
}

#[test]
fn a_damaged_store_is_replaced() {
    let (daemon, mut client) = start(OPEN);
    let reply = client.one_shot("touch one");
    daemon.kill();
    for file in files_under(&daemon.state.join("undo")) {
        fs::write(file, "not a database".repeat(1000)).unwrap();
    }
    let mut client = daemon.start();
    assert_has(&client.fails("not_found", "undo", of_run(&reply)).message, "no longer kept");
    assert_eq!(listed(&client.one_shot("touch two")["changes"]), ["added two"]);
}
