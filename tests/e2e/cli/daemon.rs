//! Starting the daemon on demand, and `shellctl daemon`.

use std::fs::{self, File};

use super::*;

#[test]
fn status_starts_nothing_and_sessions_outlive_stop_and_restart() {
    let bed = Bed::new(OPEN);
    bed.cli(&["daemon", "status"]).gives("shelld is not running\n", 1);
    bed.cli(&["daemon", "stop"]).gives("shelld is not running\n", 0);
    let shell = bed.cli(&["create", "--name", "main", "--json"]).json()["pid"].as_u64().unwrap() as u32;
    bed.cli(&["run", "-s", "main", "word=kept"]).exits(0);
    let first = bed.daemon_pid();
    assert_has(&bed.cli(&["daemon", "status"]).exits(0).stdout, &format!("pid {first}"));

    bed.cli(&["daemon", "restart"]).exits(0);
    assert!(bed.daemon_pid() != first && !shelld_os::is_alive(first));
    bed.cli(&["daemon", "stop"]).exits(0);
    assert!(bed.try_connect().is_none());
    bed.cli(&["run", "-s", "main", "echo $word"]).gives("kept\n", 0);

    bed.cli(&["daemon", "stop"]).exits(0);
    bed.cli(&["daemon", "stop", "--close-sessions"]).exits(0);
    assert!(!shelld_os::is_alive(shell));
}

#[test]
fn racing_clients_end_up_on_one_daemon() {
    let bed = Bed::new(OPEN);
    for running in [(); 8].map(|()| bed.spawn_cli(&["run", "echo hi"])) {
        running.finish().gives("hi\n", 0);
    }
    assert_eq!(bed.cli(&["history"]).stdout.matches("echo hi").count(), 8);
}

#[test]
fn a_daemon_is_started_again_once_the_lock_is_free() {
    let bed = Bed::new(OPEN);
    let lock = File::create(bed.state.join("shelld.lock")).unwrap();
    lock.lock().unwrap();
    // A copy of shellctl with no daemon beside it takes the one on PATH, which here notes each exit.
    fs::create_dir(bed.home.join("bin")).unwrap();
    let script = format!("#!/bin/sh\n'{SHELLD}' \"$@\"\ncode=$?\necho $code >>~/exits\nexit $code\n");
    let install = "cat >~/bin/shelld && chmod +x ~/bin/shelld && cp \"$0\" ~/shellctl";
    Running::spawn(bed.command("sh").args(["-c", install, SHELLCTL]), &script).finish().exits(0);
    let running = Running::spawn(bed.command("sh").args(["-c", "PATH=~/bin:$PATH exec ~/shellctl run 'echo hi'"]), "");
    eventually("a daemon to lose", || fs::read_to_string(bed.home.join("exits")).is_ok_and(|all| all.starts_with('3')));
    lock.unlock().unwrap();
    running.finish().gives("hi\n", 0);
}

#[test]
fn a_failed_start_gives_the_daemons_own_message() {
    let bed = Bed::new(OPEN);
    bed.set_config("max_sesions = 3\n");
    bed.cli(&["list"]).gives("", 125).says("max_sesions").says("config.toml");
}

#[test]
fn a_relative_home_reaches_the_daemon_as_absolute() {
    let bed = Bed::new(OPEN);
    let mut command = bed.command(SHELLCTL);
    command.env("SHELLD_HOME", "../state").env("SHELLD_SESSION", "of-another-daemon").args(["run", "echo hi"]);
    Running::spawn(&mut command, "").finish().gives("hi\n", 0);
    assert!(bed.try_connect().is_some());
}

#[test]
fn no_daemon_is_started_from_inside_a_session() {
    let (bed, mut client) = with_shell(OPEN);
    let command = format!("{AWAIT_GO}; shellctl list 2>said; echo $? >>said");
    client.ok("run", json!({ "session": "main", "command": command, "wait_ms": 0 }));
    bed.cli(&["daemon", "stop"]).exits(0);
    bed.write("go", "");
    let said = || fs::read_to_string(bed.work.join("said")).unwrap_or_default();
    eventually("shellctl to fail", || said().ends_with("125\n"));
    assert_has(&said(), "inside a session");
    assert!(bed.try_connect().is_none());
}

#[test]
fn a_restart_is_refused_while_the_config_is_broken() {
    let bed = Bed::new(OPEN);
    bed.start();
    let pid = bed.daemon_pid();
    bed.set_config("max_sesions = 3\n");
    bed.cli(&["daemon", "restart"]).exits(125).says("max_sesions");
    assert_eq!(bed.daemon_pid(), pid);
}
