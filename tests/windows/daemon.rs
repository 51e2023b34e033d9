//! The daemon on its named pipe.

use std::fs;

use serde_json::json;
use shelld_os::is_alive;
use shelld_protocol::{ApprovalListParams, InfoParams, ReadParams, StopParams};

use crate::bed::{Bed, SHELLCTL, SHELLD, eventually};

/// `output` returns only if the daemon has not inherited shellctl's streams.
#[test]
fn shellctl_starts_the_daemon_and_passes_on_an_approved_run() {
    let bed = Bed::new();
    let run = ["run", "--no-tty", "--shell", "cmd", "echo out\n>&2 echo err\nexit /b 5"];
    assert_eq!(bed.shellctl(&run).status.code(), Some(126));
    let asked = bed.client().call(&ApprovalListParams::default()).unwrap().approvals;
    assert!(bed.shellctl(&["approve", &asked[0].approval.0]).status.success());

    let ran = bed.shellctl(&run);
    assert_eq!(
        (ran.status.code(), &ran.stdout[..], &ran.stderr[..]),
        (Some(5), &b"out\r\n"[..], &b"err\r\n"[..]),
        "{ran:?}"
    );
}

#[test]
fn a_second_daemon_leaves_the_first_alone() {
    let bed = Bed::new();
    let pid = || bed.client().call(&InfoParams {}).unwrap().pid;
    let first = pid();
    assert_eq!(bed.command(SHELLD).output().unwrap().status.code(), Some(3));
    assert_eq!(pid(), first);
    assert_ne!(Bed::new().client().call(&InfoParams {}).unwrap().pid, first);
}

#[test]
fn a_run_outlives_a_stopped_daemon_and_a_killed_one() {
    let bed = Bed::new();
    let gate = bed.gate();
    let started = bed.start(&format!("echo before\n{}\necho after\nexit /b 4", gate.wait));
    let held = gate.catch();

    let first = bed.client().call(&InfoParams {}).unwrap().pid;
    bed.client().call(&StopParams::default()).unwrap();
    eventually("the daemon to stop", || !is_alive(first));
    let mut second = bed.command(SHELLD).arg("--detached").spawn().unwrap();
    eventually("the daemon to listen", || shelld_os::ipc::connect(&bed.state.join("shelld.sock")).is_ok());
    second.kill().unwrap();
    second.wait().unwrap();

    drop(held);
    let reply = bed.call::<ReadParams>(
        json!({ "session": started.session, "run": started.run, "until": "exit", "wait_ms": 60_000 }),
    );
    assert_eq!((&*reply.output, reply.exit_code), ("before\nafter\n", Some(4)));
}

#[test]
fn an_orphan_of_a_session_cannot_pass_for_a_person() {
    let bed = Bed::new();
    let gate = bed.gate();
    let script = format!(
        "@set SHELLD_SESSION=\r\n@{}\r\n@\"{}\" daemon stop 2>said.txt\r\n@echo.>done.txt\r\n",
        gate.wait,
        shelld_os::canonicalize(SHELLCTL).unwrap().display()
    );
    fs::write(bed.work.join("orphan.cmd"), script).unwrap();
    bed.run("start \"\" /b cmd /d /c orphan.cmd");
    drop(gate.catch());

    eventually("the attempt", || bed.work.join("done.txt").exists());
    let said = fs::read_to_string(bed.work.join("said.txt")).unwrap();
    assert!(said.contains("inside"), "{said}");
}
