use std::fs;

use crate::support::*;

pub fn for_each_installed(shells: &[&str], test: impl Fn(&TestDaemon, &str)) {
    for shell in shells.iter().filter(|shell| is_installed(shell)) {
        eprintln!("with {shell}");
        test(&TestDaemon::new(OPEN), shell);
    }
}

#[track_caller]
pub fn check(client: &mut Rpc, session: &str, steps: &[(&str, &str, i32)]) {
    for (command, output, code) in steps {
        eprintln!("running {command:.60}");
        assert_output(&client.run(session, command), output, *code);
    }
}

#[test]
fn posix_shells_give_exact_output_and_codes() {
    for_each_installed(&["bash", "zsh", "dash"], |daemon, shell| {
        let mut client = daemon.start();
        let session = client.create_shell(json!({ "shell": shell }));
        let steps = [
            ("word='it'\\''s'; cd /", "", 0),
            ("echo \"$word!! in $PWD\" # remark", "it's!! in /\n", 0),
            ("printf 'tab\tno newline'; (exit 200)", "tab\tno newline", 200),
            ("echo $?", "200\n", 0),
            ("", "", 0),
            ("echo naïve >&2\n\necho 二", "naïve\n二\n", 0),
            ("alias echo=false", "", 0),
            ("echo unaliased", "unaliased\n", 0),
            ("exec </dev/null >/dev/null 2>&1", "", 0),
            ("set -Cf; IFS=:; PATH=/usr/bin:/bin; umask 77", "", 0),
            ("echo shown", "shown\n", 0),
        ];
        check(&mut client, &session, &steps);
        for mistake in ["echo \"open", "if true; then", "fi", "echo $((1 / 0))", "echo $(", "-x"] {
            assert_ne!(client.run(&session, mistake)["exit_code"].as_i64().unwrap(), 0, "{mistake}");
            check(&mut client, &session, &[("{ echo $word; }", "it's\n", 0)]);
        }
        client.run(&session, "set -x");
        let traced = client.run(&session, "echo traced");
        assert!(
            text(&traced["output"]).ends_with(" echo traced\ntraced\n") && text(&traced["output"]).lines().count() == 2,
            "{traced}"
        );
        assert_eq!(client.run(&session, "exit 3")["exit_code"], 3);
    });
}

#[test]
fn bash_is_reset_before_the_next_command_even_if_that_was_cut_short_after_the_last() {
    // Without this function the shell does what it does when an interrupt comes right after the end mark.
    for skip_cleanup in ["", "__shelld_rest() { :; }"] {
        let daemon = TestDaemon::new(OPEN);
        let mut client = daemon.start();
        let session = client.create_shell(json!({ "shell": "bash" }));
        let steps = [
            (skip_cleanup, "", 0),
            ("shopt -s expand_aliases; alias echo=false; eval() { false; }", "", 0),
            ("echo plain", "plain\n", 0),
            ("set -a; cd /; PATH=/bin:$PATH", "", 0),
            ("env | grep -c __shelld", "0\n", 1),
            ("env | grep -c __shelld", "0\n", 1),
            ("set +a -e", "", 0),
            ("false; echo no", "", 1),
            ("false; echo no", "", 1),
        ];
        check(&mut client, &session, &steps);
        assert_eq!(client.run(&session, "cd /usr")["cwd"], "/usr");
    }
}

#[test]
fn strict_mode_stops_the_line_and_keeps_the_shell() {
    for_each_installed(&["bash", "zsh"], |daemon, shell| {
        let mut client = daemon.start();
        let session = client.create_shell(json!({ "shell": shell }));
        let steps = [
            ("kept=yes; set -euo pipefail; false; echo no", "", 1),
            ("(exit 3)\necho no", "", 3),
            ("false | true; echo no", "", 1),
            ("inner() { false; echo no; }; inner; echo no", "", 1),
            ("value=$(exit 4); echo no", "", 4),
            ("false || echo handled", "handled\n", 0),
            ("false && true", "", 1),
        ];
        check(&mut client, &session, &steps);
        for mistake in ["echo 'open", "echo $unset; echo no", "echo $((1 / 0))"] {
            assert_eq!(client.run(&session, mistake)["state"], "idle");
        }
        client.run(&session, "cat; echo no");
        assert_eq!(client.ok("interrupt", json!({ "session": session }))["state"], "idle");
        check(
            &mut client,
            &session,
            &[("inner", "", 1), ("set +e; false; echo $kept", "yes\n", 0), ("false; echo on", "on\n", 0)],
        );
    });
}

#[test]
fn interrupt_stops_the_whole_line_restores_the_terminal_and_keeps_the_shell() {
    for_each_installed(&["bash", "zsh", "dash"], |daemon, shell| {
        let mut client = daemon.start();
        let session = client.create_shell(json!({ "shell": shell }));
        let modes = text(&client.run(&session, "stty -g")["output"]).to_owned();
        for command in [
            "echo up; while :; do :; done",
            "echo up; read line",
            "for n in 1 2; do sh -c 'trap \"exit 0\" INT; echo up; read line'; done",
            "line=$(echo up >&2; sleep 600)",
            "stty raw -echo; printf '\\033[?1049hup'; sh -c 'trap \"\" INT; exec sleep 600'",
            "trap '' INT; echo up; while :; do :; done",
        ] {
            client.run_until(Some(&session), &format!("{command}; mkdir never"), "up");
            let reply = client.ok("interrupt", json!({ "session": session }));
            assert_eq!((&reply["state"], &reply["interrupted"]), (&json!("idle"), &json!(true)), "{command}");
            check(&mut client, &session, &[("ls; stty -g", &modes, 0)]);
            assert_eq!(client.ok("screen", json!({ "session": session }))["alternate"], false);
        }
    });
}

#[cfg(target_os = "linux")]
#[test]
fn an_interrupt_that_comes_while_bash_forks_stops_the_program_and_keeps_the_shell() {
    use std::os::unix::fs::PermissionsExt;

    if !is_installed("strace") {
        return;
    }
    for setting in [":", "set -o posix", "set -e"] {
        let daemon = TestDaemon::new(OPEN);
        let slow_bash = daemon.home.join("bash");
        let tracer = "strace -DD -o /dev/null -e trace=clone -e inject=clone:delay_enter=200ms";
        fs::write(&slow_bash, format!("#!/bin/sh\nexec {tracer} bash \"$@\"\n")).unwrap();
        fs::set_permissions(&slow_bash, fs::Permissions::from_mode(0o755)).unwrap();
        let mut client = daemon.start();
        let created = client.ok("create", json!({ "shell": slow_bash }));
        let session = text(&created["session"]);
        client.run(session, setting);

        client.run_until(Some(session), "echo up; sh -c ': >~/forked; exec sleep 600'; mkdir never", "up");
        // bash blocks SIGINT for as long as it forks.
        let blocks_sigint = || {
            let status = fs::read_to_string(format!("/proc/{}/status", created["pid"])).unwrap();
            let mask = status.lines().find_map(|line| line.strip_prefix("SigBlk:")).unwrap();
            u64::from_str_radix(mask.trim(), 16).unwrap() & 0b10 != 0
        };
        eventually("bash to fork", || blocks_sigint() || daemon.home.join("forked").exists());
        assert_eq!(client.ok("interrupt", json!({ "session": session }))["state"], "idle", "{setting}");
        check(&mut client, session, &[("jobs -r; ls", "", 0)]);
    }
}

#[test]
fn themes_and_noisy_rc_files_stay_out_of_the_output_and_history_is_untouched() {
    if !is_installed("starship") {
        return;
    }
    for_each_installed(&["bash", "zsh", "pwsh"], |daemon, shell| {
        let history = daemon.home.join("history");
        let posix = format!(
            "echo banner; sleep .3; HISTFILE=~/history; HISTSIZE=5; SAVEHIST=5; themed=yes; eval \"$(starship init {shell})\""
        );
        let (file, rc) = match shell {
            "pwsh" => (
                ".config/powershell/profile.ps1".into(),
                "'banner'; $themed = 'yes'; Invoke-Expression (&starship init powershell)".into(),
            ),
            _ => (format!(".{shell}rc"), posix),
        };
        fs::create_dir_all(daemon.home.join(&file).parent().unwrap()).unwrap();
        fs::write(daemon.home.join(&file), &rc).unwrap();
        fs::write(&history, numbers(50)).unwrap();
        daemon.set_config("start_timeout_ms = 60000");
        let mut client = daemon.start();
        let session = client.create_shell(json!({ "shell": shell }));
        check(
            &mut client,
            &session,
            &[("echo $themed", "yes\n", 0), (&format!(". ~/{file}"), "banner\n", 0), ("sh -c 'exit 7'", "", 7)],
        );
        assert_eq!(client.ok("read", json!({ "session": session }))["output"], "");
        client.run(&session, "exit");
        assert_eq!(
            (fs::read_to_string(history).unwrap(), fs::read_to_string(daemon.home.join(file)).unwrap()),
            (numbers(50), rc)
        );
    });
}

#[test]
fn an_rc_file_that_hangs_is_left_out_and_what_it_printed_is_shown() {
    for_each_installed(&["bash"], |daemon, _| {
        daemon.set_config("start_timeout_ms = 3000");
        fs::write(daemon.home.join(".bashrc"), "echo $$ >~/pid; echo connecting; sleep 600").unwrap();
        let mut client = daemon.start();
        let created = client.ok("create", json!({}));
        assert_has(text(&created["rc_note"]), "start_timeout_ms");
        assert_has(text(&created["rc_note"]), "connecting");
        check(&mut client, text(&created["session"]), &[("echo up", "up\n", 0)]);
        let pid = fs::read_to_string(daemon.home.join("pid")).unwrap();
        assert!(!shelld_os::is_alive(pid.trim().parse().unwrap()));
    });
}

#[test]
fn powershell_gives_exact_output_and_codes() {
    for_each_installed(&["pwsh"], |daemon, shell| {
        daemon.set_config("start_timeout_ms = 60000");
        let mut client = daemon.start();
        let session = client.create_shell(json!({ "shell": shell }));
        let steps = [
            ("$word = 'naïve'; function Twice($n) { 2 * $n }; Set-Location /", "", 0),
            ("Write-Host -NoNewline \"$word $(Twice 4)\" # remark", "naïve 8", 0),
            ("sh -c 'exit 7'", "", 7),
            ("sh -c 'test -t 1 && exit 7'", "", 7),
            ("$LASTEXITCODE", "7\n", 0),
            ("function prompt { 'themed' }; throw 'thrown'", "Exception: thrown\n", 1),
        ];
        check(&mut client, &session, &steps);
        for mistake in ["Get-Item absent", "'open", "Absent-Command"] {
            let reply = client.run(&session, mistake);
            assert_eq!((&reply["exit_code"], &reply["cwd"]), (&json!(1), &json!("/")));
        }
        // The folder on record is the one that the command was judged for.
        assert_eq!(client.ok("history", json!({}))["runs"][0]["cwd"], "/");
        for command in ["'up'; Start-Sleep 600; 'no'", "Read-Host up; 'no'"] {
            client.run_until(Some(&session), command, "up");
            let reply = client.ok("interrupt", json!({ "session": session }));
            assert_eq!((&reply["state"], text(&reply["output"]).contains("no")), (&json!("idle"), false));
            check(&mut client, &session, &[("$word", "naïve\n", 0)]);
        }
    });
}

#[test]
fn every_shell_serves_for_one_shots_however_long() {
    for_each_installed(&["bash", "zsh", "dash", "fish", "pwsh"], |daemon, shell| {
        let mut client = daemon.start();
        for padding in [0, 200_000] {
            let command = format!("#{}\necho 'two words'\nsh -c 'exit 7'", "x".repeat(padding));
            assert_output(&client.ok("run", json!({ "shell": shell, "command": command })), "two words\n", 7);
        }
        if shell == "fish" {
            assert_has(&client.fails("invalid_params", "create", json!({ "shell": shell })).message, "one-shots");
        }
    });
}

#[test]
fn powershell_echoes_an_answer_to_read_host_once() {
    for_each_installed(&["pwsh"], |daemon, shell| {
        daemon.set_config("start_timeout_ms = 60000");
        let mut client = daemon.start();
        let live = client.create_shell(json!({ "shell": shell }));
        let command = "$name = Read-Host 'Your name'; \"[$name]\"";
        for mut call in [json!({ "session": live }), json!({ "shell": shell })] {
            call["command"] = command.into();
            call["pattern"] = "Your name: ".into();
            call["wait_ms"] = WAIT_TIMEOUT_MS.into();
            let session = client.ok("run", call)["session"].clone();
            eventually("the prompt to read keys", || client.state(text(&session)) == "waiting_for_input");
            let answer = json!({ "session": session, "text": "Zoë K\n", "until": "exit", "wait_ms": WAIT_TIMEOUT_MS });
            assert_output(&client.ok("send", answer), "Zoë K\n[Zoë K]\n", 0);
        }
    });
}

#[test]
fn powershell_reports_a_long_path_and_folder_in_marks_that_conpty_would_pass() {
    for_each_installed(&["pwsh"], |daemon, shell| {
        daemon.set_config("start_timeout_ms = 60000");
        let folder = daemon.workspace.join("é".repeat(100)).join("d".repeat(200));
        fs::create_dir_all(&folder).unwrap();
        std::os::unix::fs::symlink("/bin/true", folder.join("uname")).unwrap();
        let mut client = daemon.start();
        let session = client.create_shell(json!({ "shell": shell }));
        let command = format!("$env:PATH = '/ü😀:' * 99 + '{0}:/usr/bin:/bin'; Set-Location '{0}'", folder.display());
        assert_eq!(client.run(&session, &command)["cwd"], json!(folder));

        // The verdict shows that the whole PATH has arrived: this `uname` is the workspace's own.
        daemon.set_policy(CAUTIOUS);
        client.needs_approval("run", json!({ "session": session, "command": "uname" }));

        let state = daemon.socket().parent().unwrap().join("sessions").join(&session);
        let logs: Vec<u8> =
            files_under(&state).iter().filter(|file| file.is_file()).flat_map(fs::read).flatten().collect();
        let logs = String::from_utf8_lossy(&logs);
        let marks = logs.split("\x1b]").filter_map(|rest| Some(rest.split_once('\x07')?.0));
        let lengths: Vec<_> =
            marks.filter(|mark| !mark.contains(";N;")).map(|mark| mark.encode_utf16().count()).collect();
        assert!(lengths.len() > 6 && lengths.iter().all(|length| *length < 250), "{lengths:?}");
    });
}
