//! What is piped into `shellctl run`.

use super::*;

/// Runs a script in which `shellctl` is the one under test.
#[track_caller]
fn script(daemon: &TestDaemon, script: &str) -> Finished {
    Running::spawn(daemon.command("bash").args(["-c", script]), "").finish()
}

#[test]
fn a_pipe_or_a_file_becomes_the_commands_stdin() {
    let daemon = TestDaemon::new(OPEN);
    daemon.write("fruit", "pear\nplum\n");
    script(&daemon, "echo pear | shellctl run tr a-z A-Z").outputs("PEAR\n", 0);
    script(&daemon, "{ read first; shellctl run 'cat; test -t 1'; } < fruit").outputs("plum\n", 0);
    script(&daemon, "yes | shellctl run head -2").outputs("y\ny\n", 0);
    script(&daemon, ": | shellctl run --stdin 'wc -c | tr -d \" \"'").outputs("0\n", 0);
    script(&daemon, "head -c 5000000 /dev/urandom > sent").exits(0);
    script(&daemon, "cat sent | shellctl run --no-tty cat | cmp - sent").exits(0);
    assert_eq!(std::fs::read_dir(daemon.state.join("stdin")).unwrap().count(), 0);
}

#[test]
fn data_may_come_after_the_command_has_started() {
    let daemon = TestDaemon::new(OPEN);
    script(&daemon, &format!("{{ {WAIT_FOR_GO}; echo late; }} | shellctl run 'touch go; cat'")).outputs("late\n", 0);
}

#[test]
fn a_command_that_does_not_read_takes_nothing_from_a_loop() {
    let (daemon, _client) = start_with_shell(OPEN);
    let lines = r#"seq 2 | while read n; do shellctl run "echo a$n"; shellctl run -s main "echo b$n"; done"#;
    script(&daemon, lines).outputs("a1\nb1\na2\nb2\n", 0);
}

#[test]
fn a_prompt_finds_the_terminal_if_nothing_is_piped() {
    let daemon = TestDaemon::new(OPEN);
    daemon.cli(&["run", "read answer"]).exits(124);
    if cfg!(target_os = "linux") {
        script(&daemon, &format!("{{ {WAIT_FOR_GO}; }} | {{ shellctl run 'read answer'; echo $?; touch go; }}"))
            .outputs("124\n", 0);
    }
    script(&daemon, "echo y | shellctl run --no-stdin 'read answer'").exits(124);
}

#[test]
fn a_live_shell_that_wants_the_data_is_stopped_with_the_reason() {
    let (daemon, mut client) = start_with_shell(OPEN);
    Running::spawn(daemon.command(SHELLCTL).args(["run", "-s", "main", "cat"]), "pear\n")
        .finish()
        .exits(125)
        .stderr_has("stdin did not reach it");
    assert_eq!(client.state("main"), "idle");
}

#[test]
fn code_on_stdin_does_not_get_past_the_policy() {
    let daemon = TestDaemon::new(&(OPEN.to_owned() + &rule("deny", "command", "touch")));
    for shell in ["bash", "sh -s", "env bash", "bash -", "bash /dev/stdin", "source /dev/fd/0", "cat | sh", "xargs env"]
    {
        script(&daemon, &format!("echo touch made | shellctl run '{shell}'")).exits(126);
    }
    assert!(!daemon.workspace.join("made").exists());
}

#[test]
fn only_a_socket_in_the_state_folder_is_asked_for_stdin() {
    let daemon = TestDaemon::new(OPEN);
    let mut client = daemon.start();
    let named = |name: &str| json!({ "command": "cat", "stdin_socket": name });
    assert_has(&client.call("run", named("../shelld.sock")).unwrap_err().message, "letters and digits");
    assert_has(&client.fails("spawn_failed", "run", named("absent")).message, "stdin was not handed over");
}
