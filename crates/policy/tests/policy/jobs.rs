//! `kill`, and which processes are the caller's own.

use shelld_policy::Context;
use shelld_protocol::Action;

use crate::world::{World, assert_outcome, outcome};

fn context(world: &World) -> Context<'_> {
    Context { is_own_process: &|pid| pid == 700, ..world.context() }
}

#[test]
fn stopping_ones_own_job_does_not_ask() {
    let commands = [
        "kill %1",
        "kill -s INT %% %-",
        "kill \"$!\"",
        "sleep 9 & pid=$!; kill -TERM $pid",
        "kill -9 700",
        "kill -- -700",
        "kill $(jobs -p)",
        "jobs -rp | xargs -r kill",
    ];
    assert_outcome(&context(&World::new("")), "allow", &commands);
    assert_outcome(&context(&World::profile("read-only")), "deny", &commands);
}

#[test]
fn stopping_any_other_process_asks() {
    let commands = [
        "kill 4242",
        "kill %1 4242",
        "kill -1",
        "kill -9 -1 700",
        "kill 0",
        "kill 0700",
        "kill $$",
        "kill $PPID",
        "kill 1$!",
        "kill $(($! + 1))",
        "kill $x %1",
        "kill -s $x %1",
        "kill $(jobs -l)",
        "kill $(jobs -p | tr 0 1)",
        "pkill sleep",
    ];
    assert_outcome(&context(&World::profile("workspace")), "ask", &commands);
}

#[test]
fn each_shell_has_its_own_ways_to_name_a_job() {
    let world = World::new("");
    for (shell, command, expected) in [
        ("dash", "kill $(jobs -p)", "allow"),
        ("zsh", "kill %1 $!", "allow"),
        // This one would also be given the words of the job's command, and so stop process 4242.
        ("zsh", "sleep 4242 & kill $(jobs -p)", "ask"),
        ("pwsh", "Get-Job | Stop-Job", "allow"),
        ("pwsh", "Stop-Process -Id 700 -Force", "allow"),
        ("pwsh", "Stop-Process -Name 700", "ask"),
    ] {
        let shell = Some(shell.into());
        let action = Action::Command { command: command.into(), cwd: None, shell, env: None, has_unjudged_input: None };
        assert_eq!(outcome(&context(&world), action), expected, "{command}");
    }
}

fn with_pid_files(profile: &str) -> World {
    let mut world = World::profile(profile);
    for (name, content) in [("app.pid", "700\n"), ("other.pid", "4242\n"), ("two.pid", "700 1"), ("/proc/a", "700")] {
        world.contents.insert(world.workspace.join(name), content.into());
        world = world.with_files([name]);
    }
    world
}

#[test]
fn a_file_may_name_ones_own_job_unless_the_line_can_have_changed_it() {
    let world = with_pid_files("workspace");
    let commands = [
        "kill $(cat app.pid)",
        "cat app.pid | xargs kill -9 2>/dev/null",
        "kill -9 \"$(<app.pid)\" 2>/dev/null; rm app.pid",
        "test -f app.pid && P=$(head -n 1 app.pid) && kill $P",
        "kill `cat app.pid`; make & echo $! >app.pid",
    ];
    assert_outcome(&context(&world), "allow", &commands);
    let commands = [
        "kill $(cat other.pid)",
        "kill $(cat two.pid)",
        "cat other.pid | xargs kill",
        "cat app.pid | { echo 4242 >app.pid; xargs kill; }",
        "kill $(cat missing.pid)",
        "kill $(cat /proc/a)",
        "kill $(cat app.pid other.pid)",
        "kill $(cat -n app.pid)",
        "kill 1$(cat app.pid)",
        "echo 4242 >app.pid; kill $(cat app.pid)",
        "make; kill $(cat app.pid)",
        "while true; do kill $(cat app.pid); echo 4242 >app.pid; done",
        "(sleep 1; kill $(cat app.pid)) & echo 4242 >app.pid",
        ": <(sleep 1; kill $(cat app.pid)); echo 4242 >app.pid",
        "find . -exec sh -c 'kill $(cat app.pid); echo 4242 >app.pid' \\;",
    ];
    assert_outcome(&context(&world), "ask", &commands);
}

#[test]
fn a_kill_that_sends_no_signal_is_a_read() {
    let commands = ["kill -0 4242 1", "kill -s 0 \"$P\"", "kill -0 -- $P", "kill -0 $(cat other.pid)", "kill -l TERM"];
    assert_outcome(&context(&with_pid_files("read-only")), "allow", &commands);
    assert_outcome(&context(&World::new("")), "ask", &["kill -0 -s KILL 4242", "kill -0 $P", "kill -$((n)) 4242"]);
}

#[test]
fn a_question_about_a_signal_says_what_needs_none() {
    for command in ["kill $P", "pkill node", "killall node"] {
        let reason = World::new("").judge(Action::command(command)).verdict.reason;
        assert!(reason.contains("`kill %1`") && reason.contains("literal id"), "{reason}");
    }
}
