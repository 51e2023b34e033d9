//! Help, wrong usage and odd surroundings.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;

use crate::support::*;

#[test]
fn help_has_examples_and_starts_no_daemon() {
    let bed = Bed::new(OPEN);
    assert_has(&bed.cli(&["--help"]).exits(0).stdout, "Examples:");
    assert_has(&bed.cli(&["send", "--help"]).exits(0).stdout, "shellctl send web --key ctrl-c");
    assert!(bed.try_connect().is_none());
}

#[test]
fn wrong_usage_is_named_and_exits_with_125() {
    let bed = Bed::new(OPEN);
    let cases: [(&[&str], &str); 11] = [
        (&[], "Usage"),
        (&["histroy"], "history"),
        (&["run"], "COMMAND"),
        (&["run", "--wiat", "1", "true"], "--wait"),
        (&["run", "--wait", "soon", "true"], "500ms"),
        (&["run", "--env", "A", "true"], "NAME=VALUE"),
        (&["run", "-s", "web", "--cwd", "/", "true"], "--cwd"),
        (&["resize", "web", "0", "10"], "1..=1000"),
        (&["trust", "--profile", "wide"], "cautious"),
        (&["send", "web", "hunter2", "--secret"], "prompt or stdin"),
        (&["attach", "web"], "needs a terminal"),
    ];
    for (args, complaint) in cases {
        bed.cli(args).gives("", 125).says(complaint);
    }
    assert!(bed.try_connect().is_none());
}

#[test]
fn an_argument_that_is_not_utf8_is_refused() {
    let bed = Bed::new(OPEN);
    let mut command = bed.command(SHELLCTL);
    command.args(["run", "echo"]).arg(OsStr::from_bytes(b"\xff"));
    Running::spawn(&mut command, "").finish().gives("", 125).says("UTF-8");
}

#[test]
fn an_error_of_several_lines_keeps_them_indented_and_escaped() {
    let bed = Bed::new(OPEN);
    let said = bed.cli(&["run", "--pattern", "\x1b[2J(", "true"]).exits(125).stderr;
    let (first, further) = said.split_once('\n').unwrap();
    assert!(first.starts_with("shellctl: ") && further.lines().all(|line| line.starts_with("    ")), "{said}");
    assert!(further.contains(r"\u{1b}[2J(") && !said.contains('\x1b') && !said.contains(r"\n"), "{said}");
}
