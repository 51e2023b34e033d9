//! Start-up files neither move a command, nor hold up a shell, nor get an answer.

use std::fs;

use super::shells::{check, for_each_installed};
use crate::support::*;

const SHELLS: &[&str] = &["bash", "zsh", "dash"];

pub fn write_home(daemon: &TestDaemon, name: &str, content: &str) {
    let path = daemon.home.join(name);
    fs::create_dir_all(path.parent().unwrap()).unwrap();
    fs::write(path, format!("{content}\n")).unwrap();
}

/// Writes the shell's rc file, and gives the params that make it load that.
pub fn with_rc(daemon: &TestDaemon, shell: &str, rc: &str) -> Value {
    let name = match shell {
        "fish" => ".config/fish/config.fish".into(),
        "pwsh" => ".config/powershell/profile.ps1".into(),
        _ => format!(".{shell}rc"),
    };
    write_home(daemon, &name, rc);
    let mut params = json!({ "shell": shell, "rc": true });
    if shell == "dash" {
        params["env"] = json!({ "ENV": daemon.home.join(name) });
    }
    params
}

pub fn one_shot(client: &mut Rpc, params: &Value, command: &str) -> Value {
    let mut call = params.clone();
    call["command"] = command.into();
    call["wait_ms"] = WAIT_TIMEOUT_MS.into();
    client.ok("run", call)
}

/// Runs the command in a live shell and as a one-shot.
#[track_caller]
pub fn check_both(client: &mut Rpc, params: &Value, command: &str, output: &str) {
    if params["shell"] != "fish" {
        let session = client.create_shell(params.clone());
        check(client, &session, &[(command, output, 0)]);
        client.ok("close", json!({ "session": session }));
    }
    assert_output(&one_shot(client, params, command), output, 0);
}

#[test]
fn a_command_runs_in_its_folder_wherever_the_files_move() {
    for_each_installed(&["bash", "zsh", "dash", "fish", "pwsh"], |daemon, shell| {
        daemon.set_config("start_timeout_ms = 60000");
        daemon.write("here", "yes\n");
        for file in [".profile", ".zshenv"] {
            write_home(daemon, file, "cd /usr");
        }
        let mut client = daemon.start();
        let params = with_rc(daemon, shell, if SHELLS.contains(&shell) { "cd; cd() { :; }" } else { "cd /" });
        check_both(&mut client, &params, "cat here", "yes\n");
        if SHELLS.contains(&shell) {
            let session = client.create_shell(json!({ "shell": shell, "rc": false }));
            for exec in ["exec bash -l", "exec zsh", "exec sh -l"] {
                client.run(&session, exec);
                check(&mut client, &session, &[("cat here", "yes\n", 0)]);
            }
        }
    });
}

#[test]
fn bash_env_does_not_move_a_one_shot() {
    let daemon = TestDaemon::new(OPEN);
    daemon.write("here", "yes\n");
    write_home(&daemon, "env.sh", "loaded=too; cd /");
    let params = json!({ "base_env": { "PATH": "/usr/bin:/bin", "BASH_ENV": daemon.home.join("env.sh") } });
    assert_output(&one_shot(&mut daemon.start(), &params, "cat here; echo $loaded"), "yes\ntoo\n", 0);
}

#[test]
fn the_profiles_path_comes_after_the_clients_own_entries_and_before_the_systems() {
    for_each_installed(SHELLS, |daemon, shell| {
        let profile = if shell == "zsh" { ".zprofile" } else { ".profile" };
        write_home(daemon, profile, "PATH=/from/profile:$PATH");
        let mut params = with_rc(daemon, shell, "");
        params["base_env"] = json!({ "HOME": daemon.home, "PATH": "/venv/bin:/usr/bin:/bin:/last" });
        check_both(
            &mut daemon.start(),
            &params,
            "echo $PATH | cut -d: -f1-5",
            "/venv/bin:/from/profile:/usr/bin:/bin:/last\n",
        );
    });
}

#[test]
fn bashrc_is_loaded_once_whether_or_not_the_profile_loads_it() {
    let daemon = TestDaemon::new(OPEN);
    let mut client = daemon.start();
    let params = with_rc(&daemon, "bash", "declare loads=$loads+");
    for profile in ["", ". ~/.bashrc", "[ -f ~/.bashrc ] && source \"$HOME\"/.bashrc", "# . ~/.bashrc"] {
        write_home(&daemon, ".bash_profile", profile);
        check_both(&mut client, &params, "echo $loads; [[ $- != *T* ]]", "+\n");
    }
}

#[test]
fn pagers_stay_off_and_the_calls_variables_win() {
    for_each_installed(&["bash", "zsh", "dash", "fish", "pwsh"], |daemon, shell| {
        daemon.set_config("start_timeout_ms = 60000");
        let names = ["PAGER", "GIT_PAGER", "MANPAGER", "GH_PAGER", "GIT_EDITOR", "MINE", "THEIRS"];
        let set = |name| if shell == "pwsh" { format!("$env:{name}='rc'\n") } else { format!("export {name}=rc\n") };
        let mut params = with_rc(daemon, shell, &names.map(set).concat());
        params["env"]["GH_PAGER"] = "more".into();
        params["env"]["MINE"] = "a=b c".into();
        let command = format!("sh -c 'echo ${}'", names.join(",$"));
        check_both(&mut daemon.start(), &params, &command, "cat,cat,,more,:,a=b c,rc\n");
    });
}

#[test]
fn another_shell_is_skipped_and_the_rest_is_loaded() {
    if !is_installed("fish") || !is_installed("tmux") {
        return;
    }
    for_each_installed(SHELLS, |daemon, shell| {
        let mut client = daemon.start();
        for line in ["exec fish", "fish -l", "[ -z \"$NO_TMUX\" ] && tmux", "true && exec tmux new -A -s main"] {
            let params = with_rc(daemon, shell, &format!("early=$(fish -c 'echo a')\n{line}\nlate=b"));
            check_both(&mut client, &params, "echo $early$late; command -v fish | grep -c /", "ab\n1\n");
            let created = client.ok("create", params);
            assert_has(text(&created["rc_note"]), "was skipped");
            client.ok("close", json!({ "session": created["session"] }));
        }
    });
}

#[test]
fn a_question_gets_no_answer_and_ends_the_loading() {
    for_each_installed(SHELLS, |daemon, shell| {
        let mut client = daemon.start();
        let rc = "echo a >~/list; read -r word <~/list; export word; cd /
                  printf 'Update? [Y/n] '; read answer; touch ~/answered";
        let mut params = with_rc(daemon, shell, rc);
        daemon.write("here", "");
        let created = client.ok("create", params.clone());
        assert_has(text(&created["rc_note"]), "asks a question");
        check(&mut client, text(&created["session"]), &[("echo $word; ls", "a\nhere\n", 0)]);
        for tty in [true, false] {
            params["tty"] = tty.into();
            let reply = one_shot(&mut client, &params, "echo $word; ls");
            assert!(text(&reply["output"]).ends_with("a\nhere\n") && reply["exit_code"] == 0, "{reply}");
            assert_has(&reply.to_string(), "asks a question");
        }
        assert!(!daemon.home.join("answered").exists());
    });
}

#[test]
fn zsh_declines_a_question_with_a_plain_no_and_goes_on() {
    for_each_installed(&["zsh"], |daemon, shell| {
        let params = with_rc(daemon, shell, "read -q '?Trust these folders? ' && trusted=yes; late=b");
        check_both(&mut daemon.start(), &params, "echo $trusted$late$DISABLE_AUTO_UPDATE", "b\n");
    });
}

#[test]
fn a_shell_starts_without_the_files_when_a_program_in_them_waits() {
    for_each_installed(SHELLS, |daemon, shell| {
        daemon.set_config("start_timeout_ms = 4000");
        let mut client = daemon.start();
        let mut params = with_rc(daemon, shell, "sh -c 'printf \"Update? [Y/n] \"; read answer; touch ~/answered'");
        params["name"] = "main".into();
        let created = client.ok("create", params.clone());
        assert_has(text(&created["rc_note"]), "left out");
        assert_has(text(&created["rc_note"]), "Update? [Y/n]");
        check(&mut client, "main", &[("echo up", "up\n", 0)]);
        assert_eq!(client.rows("list", "sessions").len(), 1);

        params["name"] = "once".into();
        params["command"] = "touch ran".into();
        for tty in [true, false] {
            params["tty"] = tty.into();
            assert_has(&client.fails("spawn_failed", "run", params.clone()).message, "Leave out `rc`");
        }
        assert!(!daemon.workspace.join("ran").exists());
        assert!(!daemon.home.join("answered").exists());
    });
}

#[test]
fn a_one_shot_may_itself_wait_once_its_files_have_loaded() {
    for_each_installed(&["bash", "zsh", "dash", "fish"], |daemon, shell| {
        let reply = one_shot(&mut daemon.start(), &with_rc(daemon, shell, "sleep 0.3"), "head -n 1");
        assert_eq!(reply["state"], "waiting_for_input");
    });
}

#[test]
fn a_file_that_exits_swallows_no_command() {
    for_each_installed(SHELLS, |daemon, shell| {
        let mut client = daemon.start();
        let params = with_rc(daemon, shell, "exit 0");
        let created = client.ok("create", params.clone());
        assert!(created["rc_note"].is_string(), "{created}");
        check(&mut client, text(&created["session"]), &[("echo up", "up\n", 0)]);
        assert_has(text(&one_shot(&mut client, &params, "echo ran")["output"]), "ran\n");
    });
}
