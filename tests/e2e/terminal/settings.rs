//! What users set in their shells, in an rc file or by a command, cannot break a session.

use std::fs;

use super::shells::{check, for_each_installed};
use super::start_up::with_rc;
use crate::support::*;

const SHELLS: &[&str] = &["bash", "zsh", "dash"];

/// Tests one live shell that got the `setting` from its rc file, and one that got it from a command.
fn from_rc_and_command(shells: &[&str], setting: &str, test: impl Fn(&TestDaemon, &mut Rpc, &str)) {
    for_each_installed(shells, |daemon, shell| {
        let mut client = daemon.start();
        let by_command = client.create_shell(json!({ "shell": shell }));
        assert_eq!(client.run(&by_command, setting)["state"], "idle");
        test(daemon, &mut client, &by_command);
        let by_rc = client.create_shell(with_rc(daemon, shell, setting));
        test(daemon, &mut client, &by_rc);
    });
}

fn interrupt(client: &mut Rpc, session: Option<&str>, command: &str) -> Value {
    let session = client.run_until(session, command, "up")["session"].clone();
    client.ok("interrupt", json!({ "session": session }))
}

#[test]
fn read_only_variables_bring_no_prompts_and_no_history() {
    let setting = "SAVEHIST=9; kept=yes; readonly HISTFILE=~/history HISTSIZE=9 PS1='one> ' PS2='two> ' PS4=4 IFS=: \
                   PS0=zero PROMPT_COMMAND='echo prompt >/dev/tty'";
    from_rc_and_command(SHELLS, setting, |daemon, client, session| {
        check(client, session, &[("echo $kept; (exit 3)", "yes\n", 3), ("echo $?", "3\n", 0)]);
        assert_eq!(client.ok("read", json!({ "session": session }))["output"], "");
        assert_eq!(client.run(session, "exit 0")["state"], "exited");
        assert_eq!(fs::read_to_string(daemon.home.join("history")).unwrap_or_default(), "");
    });
}

#[test]
fn a_read_only_timeout_is_lifted() {
    // A shell without the variable sets no alarm while it is idle.
    from_rc_and_command(&["bash", "zsh"], "greet() { echo hello; }; readonly TMOUT=1", |_, client, session| {
        check(client, session, &[("greet; echo ${TMOUT-unset}", "hello\nunset\n", 0)]);
    });
}

#[test]
fn a_trap_on_int_runs_and_the_line_still_stops() {
    from_rc_and_command(SHELLS, "trap 'echo caught' INT", |daemon, client, session| {
        daemon.write("loop", "sh -c 'echo up; exec sleep 600'; mkdir never");
        for (command, must_catch) in [
            ("sh -c 'echo up; exec sleep 600'", true),
            ("sh -c 'trap \"exit 0\" INT; echo up; read line'", false),
            ("echo up; while :; do :; done", false),
            ("echo up; read line", false),
            (". ./loop", true),
        ] {
            let reply = interrupt(client, Some(session), &format!("{command}; mkdir never"));
            assert_eq!((&reply["state"], &reply["exit_code"]), (&json!("idle"), &json!(130)), "{command}");
            assert!(!must_catch || text(&reply["output"]).contains("caught"), "{command}: {reply}");
            assert!(!daemon.workspace.join("never").exists(), "{command}");
        }
    });
}

#[test]
fn a_one_shot_works_and_stops_whatever_its_rc_file_sets() {
    for_each_installed(SHELLS, |daemon, shell| {
        let mut client = daemon.start();
        let rc = "kept=yes; readonly HISTFILE=~/history PS1=one TMOUT=1; trap : INT; set -eu";
        let mut call = with_rc(daemon, shell, rc);
        call["wait_ms"] = WAIT_TIMEOUT_MS.into();
        call["command"] = "echo $kept; (exit 3); echo no".into();
        assert_output(&client.ok("run", call.clone()), "yes\n", 3);

        call["command"] = "sh -c 'echo up; exec sleep 600' || :; mkdir never".into();
        call["pattern"] = "up".into();
        let session = client.ok("run", call)["session"].clone();
        assert_eq!(client.ok("interrupt", json!({ "session": session }))["state"], "exited");
        assert!(!daemon.workspace.join("never").exists() && !daemon.home.join("history").exists());
    });
}

#[test]
fn strict_mode_with_a_trap_on_exit_keeps_the_shell_until_it_is_told_to_exit() {
    let setting = "kept='a b'; export shared=c; trap 'echo bye' EXIT; set -eu";
    from_rc_and_command(SHELLS, setting, |_, client, session| {
        check(client, session, &[("false; echo no", "", 1), ("(exit 3); echo no", "", 3), ("echo $?", "3\n", 0)]);
        for mistake in ["echo $unset; echo no", "echo 'open", "inner() { false; echo no; }; inner; echo no"] {
            let reply = client.run(session, mistake);
            assert!(reply["state"] == "idle" && reply["exit_code"] != 0, "{reply}");
            assert!(!text(&reply["output"]).lines().any(|line| line == "no"), "{reply}");
        }
        assert_eq!(interrupt(client, Some(session), "echo up; sleep 600")["state"], "idle");
        check(client, session, &[("echo \"$kept\"; printenv shared; printenv kept; echo no", "a b\nc\n", 1)]);
        let reply = client.run(session, "exit 5");
        assert_eq!((&reply["state"], &reply["exit_code"]), (&json!("exited"), &json!(5)));
        assert_has(text(&reply["output"]), "bye\n");
    });
}

#[test]
fn strict_mode_and_its_traps_may_be_set_by_the_line_that_fails() {
    for_each_installed(&["bash", "zsh"], |daemon, shell| {
        let mut client = daemon.start();
        for (line, output) in [
            ("trap 'echo failed $?' ERR; trap 'echo bye' EXIT; set -euo pipefail; false | true", "failed 1\n"),
            ("set -euo pipefail; trap 'echo failed $?' ERR; trap : DEBUG; false", "failed 1\n"),
            ("set -o errexit; set -- a b; echo $2; false", "b\n"),
        ] {
            let session = client.create_shell(json!({ "shell": shell }));
            let line = format!("kept=yes; {line}; echo no");
            check(&mut client, &session, &[(&line, output, 1), ("set +e; trap - ERR; false; echo $kept", "yes\n", 0)]);
        }
    });
}

#[test]
fn a_trap_on_err_fires_once_for_a_failure() {
    from_rc_and_command(
        &["bash", "zsh"],
        "count=0; trap 'echo failed $?; count=$((count + 1))' ERR",
        |_, client, session| {
            let steps = [
                ("false", "failed 1\n", 1),
                ("sh -c 'exit 4'; echo on", "failed 4\non\n", 0),
                ("inner() { false; }; inner", "failed 1\n", 1),
                ("false || echo $count", "3\n", 0),
            ];
            check(client, session, &steps);
        },
    );
}

#[test]
fn bash_fires_debug_and_return_traps_only_for_the_command() {
    let daemon = TestDaemon::new(OPEN);
    let mut client = daemon.start();
    let session = client.create_shell(json!({ "shell": "bash" }));
    let steps = [
        ("set -T; inner() { trap 'echo left' RETURN; echo in; }; inner", "in\nleft\n", 0),
        ("trap 'echo \"+ $BASH_COMMAND\"' DEBUG", "", 0),
        ("echo one", "+ echo one\none\n", 0),
        ("trap - DEBUG RETURN", "+ trap - DEBUG RETURN\n", 0),
        ("trap 'echo failed' ERR; saved=$(trap -p ERR); trap - ERR; false; eval \"$saved\"; false", "failed\n", 1),
    ];
    check(&mut client, &session, &steps);
}

#[test]
fn closed_descriptors_cost_neither_the_terminal_nor_the_channel() {
    let low = "exec 3>&- 4>&- 5>&- 6>&- 7>&- 8>&- 9>&- >/dev/null";
    let all = "for n in {3..255}; do eval \"exec $n>&-\"; done";
    for (shells, setting) in [(SHELLS, low), (&["bash"], all)] {
        from_rc_and_command(shells, setting, |_, client, session| {
            assert_eq!(client.run(session, "head -n 1")["state"], "waiting_for_input");
            let line = json!({ "session": session, "text": "typed\n", "until": "exit", "wait_ms": WAIT_TIMEOUT_MS });
            assert_output(&client.ok("send", line), "typed\ntyped\n", 0);
        });
    }
}

#[test]
fn functions_and_aliases_named_like_builtins_do_not_reach_our_steps() {
    let functions = "printf command kill test unalias";
    let special = "builtin eval unset set trap exec . : return export shopt setopt unsetopt emulate unfunction";
    for (shells, names) in [(&["dash"][..], functions.to_owned()), (&["bash", "zsh"], format!("{functions} {special}"))]
    {
        let aliases = "alias printf=false builtin=false command=false eval=false set=false";
        let functions: String = names.split(' ').map(|name| format!("{name}() {{ false; }}; ")).collect();
        from_rc_and_command(shells, &format!("{functions}{aliases}"), |_, client, session| {
            check(client, session, &[("echo a longer one; (exit 3)", "a longer one\n", 3), ("echo $?", "3\n", 0)]);
            assert_eq!(interrupt(client, Some(session), "echo up; sleep 600")["exit_code"], 130);
        });
    }
}

#[test]
fn a_terminal_that_was_left_non_blocking_is_not_so_for_the_next_command() {
    let show = "perl -MFcntl -e 'print fcntl(STDIN, F_GETFL, 0) & O_NONBLOCK ? qq(yes\\n) : qq(no\\n)'";
    let set = "perl -MFcntl -e 'fcntl(STDIN, F_SETFL, O_NONBLOCK)'";
    if !is_installed("perl") {
        return;
    }
    for_each_installed(SHELLS, |daemon, shell| {
        let mut client = daemon.start();
        let session = client.create_shell(json!({ "shell": shell }));
        check(&mut client, &session, &[(&format!("{set}; {show}"), "yes\n", 0), (show, "no\n", 0)]);
        interrupt(&mut client, Some(&session), &format!("{set}; echo up; sleep 600"));
        check(&mut client, &session, &[(show, "no\n", 0)]);
    });
}

#[test]
fn a_line_that_is_stopped_inside_a_redirection_leaves_no_marks_in_the_file() {
    for_each_installed(SHELLS, |daemon, shell| {
        let mut client = daemon.start();
        let session = client.create_shell(json!({ "shell": shell }));
        for command in ["{ echo in; echo up >&2; sleep 600; } >out", "exec >out; echo in; echo up >&2; sleep 600"] {
            assert_eq!(interrupt(&mut client, Some(&session), command)["exit_code"], 130);
            check(&mut client, &session, &[("cat out", "in\n", 0)]);
        }
    });
}

#[test]
fn bash_reports_a_folder_whose_name_looks_like_code() {
    for_each_installed(&["bash"], |daemon, shell| {
        let mut client = daemon.start();
        let session = client.create_shell(json!({ "shell": shell }));
        for name in ["a]=1 b[", "$(mkdir never)", "x[`mkdir never`]", "\"", "\\", "@"] {
            let folder = daemon.workspace.join(name);
            fs::create_dir(&folder).unwrap();
            for command in [&format!("cd '{}'", folder.display()), "true"] {
                let reply = client.run(&session, command);
                assert_output(&reply, "", 0);
                assert_eq!(reply["cwd"], json!(folder));
            }
            assert!(!folder.join("never").exists(), "{name}");
        }
    });
}

#[test]
fn other_options_show_nothing_of_ours() {
    from_rc_and_command(SHELLS, "set -aCfv", |_, client, session| {
        let reply = client.run(session, "env | grep '_[_]shelld'");
        assert_eq!(reply["exit_code"], 1, "{reply}");
        assert_lacks(text(&reply["output"]), "__shelld");
    });
}

#[test]
fn zsh_does_not_repeat_its_notice_of_a_suspended_job() {
    for_each_installed(&["zsh"], |daemon, shell| {
        let mut client = daemon.start();
        let session = client.create_shell(json!({ "shell": shell }));
        assert_eq!(client.run(&session, "cat")["state"], "waiting_for_input");
        client.ok("send", json!({ "session": session, "text": "\x1a", "until": "exit", "wait_ms": WAIT_TIMEOUT_MS }));
        assert_has(text(&client.run(&session, "jobs")["output"]), "suspended");
        check(&mut client, &session, &[("echo one", "one\n", 0), ("env echo two", "two\n", 0)]);
    });
}

#[test]
fn the_clients_own_terminal_is_not_inherited() {
    let daemon = TestDaemon::new(OPEN);
    let base_env = json!({ "TERM_PROGRAM": "Apple_Terminal", "TERM_SESSION_ID": "1", "WT_SESSION": "2", "OTHER": "3" });
    let call = json!({ "command": "echo $TERM_PROGRAM$TERM_SESSION_ID$WT_SESSION$OTHER", "base_env": base_env });
    assert_output(&daemon.start().ok("run", call), "3\n", 0);
}
