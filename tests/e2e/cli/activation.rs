//! The daemon on a socket that systemd passes to it.

#![cfg(target_os = "linux")]

use std::fs;
use std::os::unix::fs::MetadataExt;
use std::path::Path;
use std::process::Command;

use super::*;

const ACTIVATE: &str = "systemd-socket-activate";

/// Listens at `socket`, and becomes `program` at the first connection.
fn activator(bed: &Bed, socket: &Path, program: &[&str]) -> Command {
    let mut command = bed.command(ACTIVATE);
    command.arg("-l").arg(socket).args(bed.env.iter().map(|(name, _)| format!("--setenv={name}"))).args(program);
    command
}

#[test]
fn the_passed_socket_is_served_kept_from_sessions_and_left_in_place() {
    if !needs(ACTIVATE) {
        return;
    }
    let bed = Bed::new(OPEN);
    let _daemon = Running::spawn(&mut activator(&bed, &bed.socket(), &[SHELLD]), "");
    let mut client = eventually_some("the socket", || bed.try_connect());
    let session = client.shell(json!({}));
    let leaks = client.run(&session, "ls -l /proc/$$/fd | grep -c socket; env | grep -c ^LISTEN_");
    assert_eq!(leaks["output"], "0\n0\n");
    let about = fs::read_to_string(format!("/proc/{}/fdinfo/3", bed.daemon_pid())).unwrap();
    let flags = about.lines().find_map(|line| line.strip_prefix("flags:")).unwrap();
    assert_ne!(u32::from_str_radix(flags.trim(), 8).unwrap() & rustix::fs::OFlags::CLOEXEC.bits(), 0);

    let file = fs::metadata(bed.socket()).unwrap().ino();
    bed.cli(&["daemon", "stop"]).exits(0);
    assert_eq!(fs::metadata(bed.socket()).unwrap().ino(), file);
}

#[test]
fn variables_meant_for_another_process_are_ignored() {
    let bed = Bed::new(OPEN);
    bed.start_with(bed.command(SHELLD).envs([("LISTEN_PID", "1"), ("LISTEN_FDS", "1")]));
    bed.cli(&["run", "echo hi"]).gives("hi\n", 0);
    bed.cli(&["daemon", "stop"]).exits(0);
    assert!(!bed.socket().exists());
}

#[test]
fn a_missing_or_misplaced_socket_is_refused() {
    let bed = Bed::new(OPEN);
    let mut nothing_passed = bed.command("sh");
    nothing_passed.args(["-c", "LISTEN_PID=$$ LISTEN_FDS=1 exec \"$0\"", SHELLD]);
    Running::spawn(&mut nothing_passed, "").finish().exits(1).says("shellctl service install");
    if !needs(ACTIVATE) {
        return;
    }
    let elsewhere = bed.root.join("other.sock");
    let daemon = Running::spawn(&mut activator(&bed, &elsewhere, &[SHELLD]), "");
    eventually_some("the socket", || Rpc::connect(&elsewhere, &bed.work).ok());
    daemon.finish().exits(1).says("shelld.sock").says("shellctl service install");
}

#[test]
fn a_passed_socket_whose_file_has_gone_is_replaced() {
    if !needs(ACTIVATE) {
        return;
    }
    let bed = Bed::new(OPEN);
    let program = ["sh", "-c", "rm \"$SHELLD_HOME/shelld.sock\"; touch removed; exec \"$0\"", SHELLD];
    let daemon = Running::spawn(&mut activator(&bed, &bed.socket(), &program), "");
    eventually_some("the socket", || bed.try_connect());
    eventually("its removal", || bed.work.join("removed").exists());
    eventually_some("a new socket", || bed.try_connect());
    assert_eq!(bed.daemon_pid(), daemon.pid());
}
