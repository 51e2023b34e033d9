//! `shellctl run` without a terminal.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;

use rustix::process::Signal;

use super::*;

#[test]
fn all_output_and_the_exit_code_come_through() {
    let bed = Bed::new(OPEN);
    bed.cli(&["run", "seq 150000; printf end; exit 7"]).gives(&(numbers(150_000) + "end"), 7);
    bed.cli(&["run", "printf", "[%s]", "a b", "$HOME", "~", "", "--json"]).gives("[a b][$HOME][~][][--json]", 0);
    bed.cli(&["run", r"printf '\033[32mgreen\033[m\n'"]).gives("green\n", 0);
    bed.cli(&["run", "--format", "raw", r"printf '\033[32mg\n'"]).gives("\x1b[32mg\r\n", 0);
}

#[test]
fn output_comes_before_the_command_ends() {
    let bed = Bed::new(OPEN);
    let running = bed.spawn_cli(&["run", &format!("printf 'one\\ntw'; {AWAIT_GO}; echo o")]);
    running.wait_for("one\ntw");
    bed.write("go", "");
    running.finish().gives("one\ntwo\n", 0);
}

#[test]
fn a_line_redrawn_across_reads_is_never_run_together() {
    let bed = Bed::new(OPEN);
    let running = bed.spawn_cli(&["run", &format!(r"printf 'get\n10 of 90'; {AWAIT_GO}; printf '\r90 of 90\n'")]);
    running.wait_for("10 of 90");
    bed.write("go", "");
    running.finish().gives("get\n10 of 90\n90 of 90\n", 0);
}

#[test]
fn flags_shape_the_session() {
    let bed = Bed::new(OPEN);
    std::fs::create_dir(bed.work.join("sub")).unwrap();
    let mut command = bed.command(SHELLCTL);
    command.env("OWN", "own").env("ODD", OsStr::from_bytes(b"\xff"));
    command.args(["run", "--cwd", "sub", "-e", "set=a=b", "--shell", "sh", "--cols", "61", "--rows", "7"]);
    command.arg("echo $OWN $set ${PWD##*/} ${ODD-unset}; stty size");
    Running::spawn(&mut command, "").finish().gives("own a=b sub unset\n7 61\n", 0).says("ODD is left out");
    bed.cli(&["run", "--cwd", "nowhere", "true"]).exits(125).says("nowhere");
    bed.cli(&["run", "--pattern", "(", "touch made"]).exits(125).says("pattern");
    bed.cli(&["run", "--read-only", "touch made"]).exits(126);
    assert!(!bed.work.join("made").exists());
}

#[test]
fn pipes_keep_the_streams_apart_and_exact() {
    let bed = Bed::new(OPEN);
    let done = bed.cli(&["run", "--no-tty", r"printf 'a\r\nb'; echo oops >&2; exit 2"]).gives("a\r\nb", 2);
    assert_eq!(done.stderr, "oops\n");
    let reply = bed.cli(&["run", "--no-tty", "--json", "echo out; echo err >&2"]).exits(0).json();
    assert_eq!((text(&reply["output"]), text(&reply["stderr"])), ("out\n", "err\n"));
}

#[test]
fn json_is_one_bounded_reply_for_the_whole_command() {
    let bed = Bed::new(OPEN);
    let reply = bed.cli(&["run", "--json", "--max-bytes", "1000", "seq 9000; exit 4"]).exits(4).json();
    let output = text(&reply["output"]);
    assert!(output.len() <= 1000 && output.starts_with("1\n") && output.ends_with("9000\n"), "{output}");
    assert!(reply["omitted"].is_object());
    assert_eq!(
        bed.cli(&["--json", "run", "-s", "nope", "true"]).exits(125).json()["error"]["data"]["kind"],
        "not_found"
    );
}

#[test]
fn a_wait_that_runs_out_leaves_the_command_running() {
    let (bed, mut client) = with_shell(OPEN);
    bed.cli(&["run", "-s", "main", "--wait", "0.1", "sleep 600"]).gives("", 124).says("shellctl read main --follow");
    assert_eq!(client.state("main"), "running");
    bed.cli(&["run", "-s", "main", "true"]).exits(125).says("sleep 600");
    bed.cli(&["run", "--name", "flood", "--wait", "0.1", "yes"]).exits(124);
}

#[test]
fn a_pattern_ends_the_wait_even_if_it_straddles_reads() {
    let bed = Bed::new(OPEN);
    let script = format!("printf 'ready '; {AWAIT_GO}; echo on 80; sleep 600");
    let running = bed.spawn_cli(&["run", "--pattern", r"ready on \d+\n", &script]);
    running.wait_for("ready ");
    bed.write("go", "");
    running.finish().gives("ready on 80\n", 0).says("still running");
}

#[test]
fn kill_after_stops_the_command() {
    let done = Bed::new(OPEN).cli(&["run", "--kill-after", "100ms", "sleep 600"]).says("--kill-after");
    assert!(done.code > 128, "{done:?}");
}

#[test]
fn a_command_that_waits_for_input_says_how_to_answer() {
    let bed = Bed::new(OPEN);
    let asking = bed.cli(&["run", "--name", "job", "echo hi; read -p 'Sure? ' a; echo \"got $a\"; exit 3"]);
    asking.gives("hi\nSure? ", 124).says("shellctl send job TEXT");
    bed.cli(&["send", "job", "y"]).gives("y\ngot y\n", 3);
    bed.cli(&["run", "--name", "quiet", "sleep .3; read -s a"]).gives("", 124).says("shellctl send quiet --secret");
}

#[test]
fn ctrl_c_is_passed_on_and_a_second_one_forces() {
    let bed = Bed::new(OPEN);
    let running = bed.spawn_cli(&["run", "trap 'echo bye; exit 9' INT; echo up; while :; do sleep .05; done"]);
    running.wait_for("up");
    signal(running.pid(), Signal::INT);
    assert_has(&running.finish().exits(9).stdout, "bye");

    let running = bed.spawn_cli(&["run", "trap 'echo no' INT; echo up; while :; do sleep .05; done"]);
    running.wait_for("up");
    signal(running.pid(), Signal::INT);
    running.wait_for("no");
    signal(running.pid(), Signal::INT);
    assert!(running.finish().code > 128);
    assert_eq!(bed.cli(&["history", "--json"]).json()["runs"][0]["interrupted"], true);
}

#[test]
fn a_closed_pipe_ends_the_command_quietly() {
    let bed = Bed::new(OPEN);
    let script = "shellctl run yes | head -n2; echo ${PIPESTATUS[0]}";
    let done = Running::spawn(bed.command("bash").args(["-c", script]), "").finish().gives("y\ny\n141\n", 0);
    assert_eq!(done.stderr, "");
    assert_eq!(bed.cli(&["history", "--json"]).json()["runs"][0]["status"], "ended");
}

#[test]
fn following_goes_on_through_a_crash_and_runs_nothing_twice() {
    let bed = Bed::new(OPEN);
    let running = bed.spawn_cli(&["run", &format!("echo once >>log; echo before; {AWAIT_GO}; echo after; exit 5")]);
    running.wait_for("before");
    bed.kill();
    bed.write("go", "");
    running.finish().gives("before\nafter\n", 5);
    assert_eq!(std::fs::read_to_string(bed.work.join("log")).unwrap(), "once\n");
}
