//! Programs that take keys all the time: some wait for one, and others work or pass them on.

#![cfg(target_os = "linux")]

use crate::support::*;

fn daemon_with_scripts() -> TestDaemon {
    let daemon = TestDaemon::new(OPEN);
    daemon.write("keys.py", include_str!("scripts/keys.py"));
    daemon.write("working.py", include_str!("scripts/working.py"));
    daemon
}

/// Asserts that the command, once it has printed `Building`, is not taken to wait.
#[track_caller]
fn assert_keeps_running(client: &mut Rpc, command: &str) {
    let session = client.run_until(None, command, "Building")["session"].clone();
    let reply = client.ok("read", json!({ "session": session, "until": "settled", "wait_ms": 500 }));
    assert_eq!(reply["state"], "running", "{command}");
    client.ok("close", json!({ "session": session }));
}

#[test]
fn a_watch_mode_waits_and_each_key_gets_its_delayed_answer() {
    if !is_installed("python3") {
        return;
    }
    let daemon = daemon_with_scripts();
    let mut client = daemon.start();
    for socket in ["none", "listener"] {
        let reply = client.one_shot(&format!("python3 keys.py $'Press q\\n' {socket}"));
        assert_eq!((&reply["state"], &reply["output"]), (&json!("waiting_for_input"), &json!("Press q\n")));
        let session = text(&reply["session"]);
        assert_eq!(client.send(session, "a")["output"], "key 97\n");
        assert_eq!(client.send(session, "\x1b")["output"], "key 27\n");
        assert_output(&client.send(session, "q"), "", 0);
    }
}

#[test]
fn a_program_that_works_while_it_takes_keys_runs_to_its_end() {
    if !is_installed("python3") {
        return;
    }
    let daemon = daemon_with_scripts();
    let mut client = daemon.start();
    for work in [
        "spinner",
        "slow_spinner",
        "spinner_in_thread",
        "computing_in_thread",
        "sleeping_beside_reader",
        "computing_in_child",
        "computing_in_other_group",
    ] {
        let reply = client.one_shot(&format!("python3 working.py {work}"));
        assert_eq!(reply["exit_code"], 0, "{work}: {reply:#}");
        assert_has(text(&reply["output"]), "done");
    }
}

#[test]
fn a_busy_background_job_or_pipeline_hides_no_prompt() {
    let daemon = TestDaemon::new(OPEN);
    let mut client = daemon.start();
    for shell in ["bash", "zsh", "dash"].into_iter().filter(|shell| is_installed(shell)) {
        let session = client.create_shell(json!({ "shell": shell }));
        assert_eq!(client.run(&session, "yes >/dev/null & read x")["state"], "waiting_for_input", "{shell}");
        client.ok("close", json!({ "session": session }));
    }
    assert_eq!(client.one_shot("yes >/dev/null | read -p 'Sure? ' </dev/tty")["state"], "waiting_for_input");
}

#[test]
fn a_relay_waits_for_what_the_command_behind_it_waits_for() {
    let daemon = TestDaemon::new(OPEN);
    let mut client = daemon.start();
    daemon.write("sleeps", "printf Building; sleep 600");
    daemon.write("asks", "echo Press Enter; read x; stty -echo; echo Now say it; read x");
    for (program, relay) in [
        ("script", "script -qec 'sh FILE' /dev/null"),
        ("script", "script -qec \"script -qec 'sh FILE' /dev/null\" /dev/null"),
        ("python3", "python3 -c 'import pty; pty.spawn([\"sh\", \"FILE\"])'"),
        ("tmux", "tmux -f /dev/null -S FILE.socket new 'sh FILE'"),
    ] {
        if !is_installed(program) {
            continue;
        }
        assert_keeps_running(&mut client, &relay.replace("FILE", "sleeps"));
        let reply = client.one_shot(&relay.replace("FILE", "asks"));
        assert_eq!(reply["state"], "waiting_for_input", "{relay}");
        assert_eq!(client.send(text(&reply["session"]), "\n")["state"], "waiting_for_secret", "{relay}");
    }
}

#[test]
fn a_relay_to_another_machine_waits_only_at_a_prompt() {
    if is_installed("python3") {
        let daemon = daemon_with_scripts();
        let mut client = daemon.start();
        assert_keeps_running(&mut client, "python3 keys.py $'Building\\r\\n' connection");
        assert_eq!(client.one_shot("python3 keys.py 'host$ ' connection")["state"], "waiting_for_input");
    }
}

#[test]
fn the_portable_probe_tells_a_watch_mode_from_a_spinner() {
    if is_installed("python3") {
        let daemon = daemon_with_scripts();
        let mut client = daemon.start_with(daemon.command(SHELLD).env("SHELLD_PORTABLE_PROBE", "1"));
        assert_eq!(client.one_shot("python3 keys.py $'Press q\\n' none")["state"], "waiting_for_input");
        assert_eq!(client.one_shot("python3 working.py spinner")["exit_code"], 0);
    }
}
