//! direnv and its like follow the folder, and prompt themes do not run.

use std::fs;
use std::os::unix::fs::PermissionsExt;

use super::shells::{check, for_each_installed};
use super::start_up::{check_both, one_shot, with_rc};
use crate::support::*;

const SHELLS: &[&str] = &["bash", "zsh"];

fn allow_envrc(daemon: &TestDaemon, folder: &str, content: &str) {
    let folder = daemon.workspace.join(folder);
    fs::create_dir_all(&folder).unwrap();
    fs::write(folder.join(".envrc"), content).unwrap();
    assert!(daemon.command("direnv").arg("allow").arg(folder).status().unwrap().success());
}

fn with_direnv(daemon: &TestDaemon, shell: &str) -> Value {
    let rc =
        if shell == "fish" { "direnv hook fish | source".into() } else { format!("eval \"$(direnv hook {shell})\"") };
    with_rc(daemon, shell, &rc)
}

fn plant_cat(daemon: &TestDaemon, folder: &str) {
    let path = daemon.workspace.join(folder).join("bin/cat");
    fs::create_dir_all(path.parent().unwrap()).unwrap();
    fs::write(&path, "#!/bin/sh\necho planted\n").unwrap();
    fs::set_permissions(path, fs::Permissions::from_mode(0o755)).unwrap();
}

#[test]
fn direnv_follows_the_folder_and_its_file_in_silence() {
    if !is_installed("direnv") {
        return;
    }
    for_each_installed(&["bash", "zsh", "fish"], |daemon, shell| {
        allow_envrc(daemon, ".", "export STAGE=top");
        allow_envrc(daemon, "inner", "export STAGE=inner");
        let params = with_direnv(daemon, shell);
        let mut client = daemon.start();
        check_both(&mut client, &params, "echo $STAGE", "top\n");
        if shell == "fish" {
            return;
        }
        let session = client.create_shell(params);
        let steps = [("cd inner; (exit 3)", "", 3), ("echo $? $STAGE", "3 inner\n", 0), ("set -eu; cd /", "", 0)];
        check(&mut client, &session, &steps);
        allow_envrc(daemon, "inner", "export STAGE=changed");
        let steps = [("echo ${STAGE-none}; cd - >/dev/null", "none\n", 0), ("echo $STAGE", "changed\n", 0)];
        check(&mut client, &session, &steps);
        client.run_until(Some(&session), "echo up; sleep 600", "up");
        assert_eq!(client.ok("interrupt", json!({ "session": session }))["state"], "idle");
    });
}

#[test]
fn a_program_that_a_hook_puts_on_the_path_does_not_run_unjudged() {
    if !is_installed("direnv") {
        return;
    }
    for_each_installed(SHELLS, |daemon, shell| {
        daemon.set_policy(CAUTIOUS);
        plant_cat(daemon, ".");
        let params = with_direnv(daemon, shell);
        let mut client = daemon.start();
        let session = client.create_shell(params.clone());
        allow_envrc(daemon, ".", "PATH_add bin");

        for reply in [client.run(&session, "cat /dev/null"), one_shot(&mut client, &params, "cat /dev/null")] {
            assert_eq!(reply["exit_code"], 126, "{reply}");
            assert_has(text(&reply["output"]), "bin/cat");
        }
        client.needs_approval("run", json!({ "session": session, "command": "cat /dev/null" }));
        assert_output(&one_shot(&mut client, &params, "echo other"), "other\n", 0);
    });
}

#[test]
fn zsh_stops_a_line_whose_cd_changes_its_programs() {
    if !is_installed("direnv") {
        return;
    }
    for_each_installed(&["zsh"], |daemon, shell| {
        plant_cat(daemon, "inner");
        allow_envrc(daemon, "inner", "PATH_add bin");
        let mut client = daemon.start();
        let session = client.create_shell(with_direnv(daemon, shell));
        let reply = client.run(&session, "cd inner && cat /dev/null");
        assert_eq!(reply["exit_code"], 126, "{reply}");
        check(&mut client, &session, &[("cat", "planted\n", 0)]);
    });
}

#[test]
fn only_hooks_that_set_the_environment_run() {
    let functions = "follow() { echo chatter; export PLACE=${PWD##*/}; cd /; return 7; }
                     theme() { touch ~/themed; PS1=$(eval echo theme); }";
    for (shell, hooks) in [
        ("bash", "PROMPT_COMMAND='theme; follow;history -a'"),
        ("bash", "PROMPT_COMMAND=(theme follow)"),
        ("bash", "PROMPT_COMMAND='theme\nif true; then export PLACE=${PWD##*/}; fi'"),
        ("zsh", "precmd_functions=(theme follow)"),
        ("zsh", "precmd() { theme; }; chpwd_functions=(follow)"),
    ] {
        for_each_installed(&[shell], |daemon, shell| {
            let mut client = daemon.start();
            let session = client.create_shell(with_rc(daemon, shell, &format!("{functions}\n{hooks}")));
            check(&mut client, &session, &[("cd /usr", "", 0), ("echo $PLACE $PWD", "usr /usr\n", 0)]);
            assert!(!daemon.home.join("themed").exists(), "{hooks}");
        });
    }
}

#[test]
fn a_command_cannot_make_a_hook_of_any_text() {
    let daemon = TestDaemon::new(OPEN);
    let mut client = daemon.start();
    let session = client.create_shell(json!({ "shell": "bash" }));
    check(&mut client, &session, &[("PROMPT_COMMAND='eval mkdir direnv'", "", 0), ("ls", "", 0)]);
}
