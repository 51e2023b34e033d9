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
