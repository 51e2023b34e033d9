//! Keepers and daemons that are stopped, or gone, while commands run.

use std::fs;

use rustix::process::Signal;

use crate::support::*;

/// A process of the test's own daemon, which is continued when this is dropped.
struct Stopped(u32);

impl Stopped {
    fn new(pid: u32) -> Self {
        signal(pid, Signal::STOP);
        let status = format!("/proc/{pid}/status");
        eventually("the stop", || fs::read_to_string(&status).map_or(true, |status| status.contains("\nState:\tT")));
        Self(pid)
    }
}

impl Drop for Stopped {
    fn drop(&mut self) {
        signal(self.0, Signal::CONT);
    }
}

fn keeper_of(client: &mut Rpc, shell: &str) -> u32 {
    pids(&client.run(shell, "echo $PPID")["output"])[0]
}

#[test]
fn a_keeper_that_sleeps_through_restarts_keeps_its_session() {
    let daemon = TestDaemon::new(OPEN);
    let mut client = daemon.start();
    let shell = client.create_shell(json!({ "name": "work" }));
    let keeper = keeper_of(&mut client, &shell);
    let run =
        client.run_until(Some(&shell), "kept=yes; echo up; until [ -e go ]; do sleep .02; done; (exit 4)", "up\n");
    let stopped = Stopped::new(keeper);
    daemon.restart();
    let mut client = daemon.restart();

    assert_eq!(column(&client.rows("list", "sessions"), "state"), json!(["running"]));
    assert_eq!(client.ok("read", json!({ "session": "work", "run": run["run"] }))["output"], "up\n");
    assert_has(&client.fails("busy", "run", json!({ "session": shell, "command": "true" })).message, "keeper");
    client.fails("name_taken", "create", json!({ "name": "work" }));
    let wait = json!({ "workspace": daemon.workspace, "session": shell, "run": run["run"], "until": "exit", "wait_ms": WAIT_TIMEOUT_MS });
    let waiting = client.start("read", wait);
    daemon.write("go", "");
    drop(stopped);

    assert_output(&client.finish(waiting).unwrap(), "up\n", 4);
    assert_output(&client.run(&shell, "echo $kept"), "yes\n", 0);
    assert_eq!(column(&client.rows("history", "runs"), "exit_code"), json!([0, 4, 0]));
}

#[test]
fn a_silent_keeper_that_is_killed_leaves_a_lost_session() {
    let daemon = TestDaemon::new(OPEN);
    let mut client = daemon.start();
    let shell = client.create_shell(json!({}));
    let stopped = Stopped::new(keeper_of(&mut client, &shell));
    let mut client = daemon.restart();
    signal(stopped.0, Signal::KILL);
    eventually("the loss", || client.ok("read", json!({ "session": shell }))["end_reason"] == "lost");
}

#[test]
fn a_stopped_keeper_is_asked_once_however_often_sessions_are_listed() {
    let daemon = TestDaemon::new(OPEN);
    let mut client = daemon.start();
    let shell = client.create_shell(json!({}));
    let keeper = keeper_of(&mut client, &shell);
    client.run_until(Some(&shell), "echo up; read line", "up\n");
    let stopped = Stopped::new(keeper);
    let began = std::time::Instant::now();
    for _ in 0..100 {
        assert_eq!(client.rows("list", "sessions").len(), 1);
        assert!(began.elapsed() < WAIT_TIMEOUT, "timed out waiting for the lists");
    }
    drop(stopped);
    assert_eq!(client.send(&shell, "\n")["exit_code"], 0);
}

#[test]
fn a_stopped_spare_keeper_does_not_fail_the_next_session() {
    let daemon = TestDaemon::new(OPEN);
    let mut client = daemon.start();
    let shell = client.create_shell(json!({}));
    let keeper = keeper_of(&mut client, &shell);
    let _stopped = idle_helpers(&daemon, keeper).into_iter().map(Stopped::new).collect::<Vec<_>>();
    for _ in 0..3 {
        assert_output(&client.one_shot("echo started"), "started\n", 0);
    }
}

#[test]
fn sessions_go_on_and_new_ones_start_after_the_spare_keeper_and_its_template_were_killed() {
    let daemon = TestDaemon::new(OPEN);
    let mut client = daemon.start();
    let shell = client.create_shell(json!({}));
    let keeper = keeper_of(&mut client, &shell);
    for pid in idle_helpers(&daemon, keeper) {
        signal(pid, Signal::KILL);
        eventually("its end", || !shelld_os::is_alive(pid));
    }
    assert_output(&client.one_shot("echo started"), "started\n", 0);
    assert_output(&client.run(&shell, "echo kept"), "kept\n", 0);
}

/// The spare keeper and, on Linux, the template, while the daemon's only session is that of `keeper`.
fn idle_helpers(daemon: &TestDaemon, keeper: u32) -> Vec<u32> {
    let logs = || files_under(&daemon.state).iter().filter(|path| path.ends_with("out.0")).count();
    eventually("the spare to listen", || logs() == 2);
    let pids = shelld_os::descendants(daemon.pid()).into_iter().map(|process| process.pid);
    pids.filter(|pid| shelld_os::is_kept_by(*pid, &[keeper]) == Some(false)).collect()
}

#[test]
fn kill_after_ms_holds_while_no_daemon_runs() {
    let daemon = TestDaemon::new(OPEN);
    let mut client = daemon.start();
    let shell = client.create_shell(json!({}));
    let quick = client.create_shell(json!({}));
    let quick_job = client.ok("run", json!({ "session": quick, "command": "sleep 600 &", "kill_after_ms": 2000 }));
    let stubborn = r#"sh -c 'trap "" INT TERM; echo $$; exec sleep 600'; touch went-on"#;
    let runs = [json!({ "session": shell }), json!({}), json!({ "tty": false })].map(|mut params| {
        params["command"] = json!(stubborn);
        params["pattern"] = json!("\n");
        params["kill_after_ms"] = json!(3000);
        client.ok("run", params)
    });
    daemon.kill();
    for run in &runs {
        eventually("the command to be stopped", || !shelld_os::is_alive(pids(&run["output"])[0]));
    }

    let mut client = daemon.start();
    for run in &runs {
        assert_eq!(client.read_to_exit(text(&run["session"]))["interrupted"], true);
    }
    assert!(!daemon.workspace.join("went-on").exists());
    assert_output(&client.run(&shell, "echo alive"), "alive\n", 0);
    let spared = client.ok("read", json!({ "session": quick, "run": quick_job["run"] }));
    assert_eq!((&spared["state"], &spared["jobs"], spared.get("interrupted")), (&json!("idle"), &json!(1), None));
}

#[test]
fn kill_after_ms_holds_while_the_daemon_is_stopped() {
    let daemon = TestDaemon::new(OPEN);
    let params = json!({ "command": "echo $$; exec sleep 600", "pattern": "\n", "kill_after_ms": 1000 });
    let run = daemon.start().ok("run", params);
    let _stopped = Stopped::new(daemon.pid());
    eventually("the command to be stopped", || !shelld_os::is_alive(pids(&run["output"])[0]));
}
