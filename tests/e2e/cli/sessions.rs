//! The verbs that work on a session.

use super::*;

#[test]
fn a_shell_is_created_used_listed_and_closed() {
    let daemon = TestDaemon::new(OPEN);
    let id = daemon.cli(&["create", "--name", "main", "--pin", "--env", "word=kept"]).exits(0).stdout.trim().to_owned();
    daemon.cli(&["create", "--name", "main"]).exits(125).stderr_has("main");
    daemon.cli(&["run", "-s", "main", "word=$word-on; false"]).outputs("", 1);
    daemon.cli(&["run", "-s", &id, "echo", "$word"]).outputs("$word\n", 0);
    daemon.cli(&["send", "main", "echo $word"]).outputs("kept-on\n", 0);

    let list = daemon.cli(&["list"]).exits(0).stdout;
    for part in [&id, "main", "idle, pinned", "echo $word"] {
        assert_has(&list, part);
    }
    assert_eq!(daemon.cli(&["history", "-n", "2"]).stdout.lines().count(), 3);

    daemon.cli(&["close", "nope", "main"]).outputs("", 125).stderr_has("nope");
    daemon.cli(&["list"]).outputs("", 0).stderr_has("no sessions");
    assert_has(&daemon.cli(&["list", "--ended"]).stdout, "closed");
    daemon.cli(&["close", "--purge", &id]).outputs("", 0);
    daemon.cli(&["read", &id]).exits(125);
}

#[test]
fn an_id_is_found_from_anywhere_and_a_name_only_in_its_workspace() {
    let (daemon, mut client) = start_with_shell(OPEN);
    let id = text(&client.run("main", "true")["session"]).to_owned();
    let elsewhere = daemon.home.to_str().unwrap();
    daemon.cli(&["-w", elsewhere, "run", "-s", &id, "pwd"]).outputs(&format!("{}\n", daemon.workspace.display()), 0);
    daemon.cli(&["-w", elsewhere, "read", "main"]).exits(125).stderr_has("main");
    assert_has(&daemon.cli(&["-w", elsewhere, "list", "--all"]).stdout, &id);
}

#[test]
fn read_prints_each_piece_once_unless_told_where_to_start() {
    let (daemon, mut client) = start_with_shell(OPEN);
    daemon.cli(&["run", "-s", "main", "sleep .1; seq 3"]).outputs("1\n2\n3\n", 0);
    daemon.cli(&["read", "main"]).outputs("", 0);
    let run = client.run("main", "seq 100000");
    daemon.cli(&["read", "main"]).outputs(&format!("$ seq 100000\n{}", numbers(100_000)), 0);
    daemon.cli(&["read", "main"]).outputs("", 0);
    daemon.cli(&["read", "main", "--last-lines", "2"]).outputs("99999\n100000\n", 0);
    client.run("main", "echo later");
    daemon.cli(&["read", "main", "--run", text(&run["run"])]).outputs(&numbers(100_000), 0);
    assert!(daemon.cli(&["read", "main", "--cursor", "0"]).stdout.starts_with("$ sleep .1; seq 3\n1\n"));
    daemon.cli(&["read", "main", "--cursor", "999999999"]).exits(125).stderr_has("cursor");
}

#[test]
fn read_follows_until_the_command_ends() {
    let (daemon, mut client) = start_with_shell(OPEN);
    let command = format!("echo first; {WAIT_FOR_GO}; echo second; false");
    client.ok("run", json!({ "session": "main", "command": command, "pattern": "first\n" }));
    let plain = daemon.spawn_cli(&["read", "main", "--follow", "-n", "1"]);
    let as_json = daemon.spawn_cli(&["read", "main", "--follow", "--cursor", "0", "--json"]);
    plain.wait_for("first");
    as_json.wait_for("first");
    daemon.cli(&["read", "main", "--pattern", "never", "--wait", "0.1"]).exits(124);
    daemon.write("go", "");
    plain.finish().outputs("first\nsecond\n", 0);
    let replies = as_json.finish().exits(0).stdout;
    assert_eq!(serde_json::from_str::<Value>(replies.lines().last().unwrap()).unwrap()["exit_code"], 1);
}

#[test]
fn read_waits_at_an_idle_shell_for_a_background_job() {
    let (daemon, _client) = start_with_shell(OPEN);
    daemon.cli(&["run", "-s", "main", &format!("({WAIT_FOR_GO}; echo late$((1 + 1))) &")]).exits(0);
    let reading = daemon.spawn_cli(&["read", "main", "--cursor", "0", "--pattern", "late2"]);
    reading.wait_for("until");
    daemon.write("go", "");
    assert_has(&reading.finish().exits(0).stdout, "late2");
}

#[test]
fn send_types_text_and_keys() {
    let (daemon, _client) = start_with_shell(OPEN);
    daemon.cli(&["send", "main", "(exit 6)"]).outputs("", 6);
    daemon.cli(&["send", "main", "echo hx", "--no-enter"]).outputs("", 0).stderr_has("echo hx");
    daemon.cli(&["send", "main", "--key", "backspace"]).outputs("", 0);
    daemon.cli(&["send", "main", "i"]).outputs("hi\n", 0);
    daemon.cli(&["send", "main", "cat"]).outputs("", 0);
    daemon.cli(&["send", "main", "twice"]).outputs("twice\ntwice\n", 0);
    daemon.cli(&["send", "main", "--key", "ctrl-q-x"]).exits(125).stderr_has("ctrl-q-x");
    daemon.cli(&["send", "main", "--key", "ctrl-c"]).exits(130);
    daemon.cli(&["send", "main", "sleep 600", "--wait", "0.1"]).exits(124);
    daemon.cli(&["interrupt", "main"]).exits(0);
    daemon.cli(&["run", "-s", "main", "echo free"]).outputs("free\n", 0);
}

#[test]
fn a_secret_comes_from_stdin_and_only_goes_to_a_running_command() {
    let (daemon, mut client) = start_with_shell(OPEN);
    let send = || Running::spawn(daemon.command(SHELLCTL).args(["send", "main", "--secret"]), "hazel nut\r\n").finish();
    send().exits(125).stderr_has("nothing is running");
    client.run("main", "read -r word; echo \"length ${#word}\"");
    let finished = send().exits(0);
    assert_has(&finished.stdout, "length 9");
    assert_lacks(&(finished.stdout + &daemon.cli(&["audit", "--json"]).stdout), "hazel");
}

#[test]
fn the_screen_is_resized_shown_and_searched() {
    let (daemon, mut client) = start_with_shell(OPEN);
    daemon.cli(&["resize", "main", "50", "4"]).outputs("", 0);
    client.run("main", "seq 20; stty size");
    daemon.cli(&["screen", "main"]).outputs("19\n20\n4 50\n", 0);

    let found = daemon.cli(&["search", "main", "^12$", "-C", "1"]).exits(0).stdout;
    let cursor = found.lines().nth(1).unwrap().strip_suffix(": 12").unwrap();
    assert_eq!(found.lines().map(str::trim).collect::<Vec<_>>(), ["11", &format!("{cursor}: 12"), "13"]);
    assert!(daemon.cli(&["read", "main", "--cursor", cursor]).stdout.starts_with("12\n13\n"));
    daemon.cli(&["search", "main", "^1", "--max-matches", "2"]).exits(0).stderr_has("--cursor");
    daemon.cli(&["search", "main", "absent"]).outputs("", 1);
}

#[test]
fn every_verb_prints_json() {
    let (daemon, _client) = start_with_shell(OPEN);
    let cases: [(&[&str], &str); 16] = [
        (&["create"], "pid"),
        (&["run", "-s", "main", "true"], "exit_code"),
        (&["send", "main", "true"], "exit_code"),
        (&["read", "main"], "cursor"),
        (&["screen", "main"], "cursor_row"),
        (&["search", "main", "true"], "matches"),
        (&["interrupt", "main"], "state"),
        (&["list"], "sessions"),
        (&["history"], "runs"),
        (&["approvals"], "approvals"),
        (&["grants"], "grants"),
        (&["audit"], "entries"),
        (&["check", "ls"], "parts"),
        (&["trust"], "profile"),
        (&["daemon", "status"], "pid"),
        (&["daemon", "restart"], "pid"),
    ];
    for (args, field) in cases {
        let result = daemon.cli(&[&["--json"], args].concat()).exits(0).json();
        assert!(result.get(field).is_some(), "{args:?} gave {result}");
    }
    for args in [&["resize", "main", "9", "9"][..], &["close", "main"], &["daemon", "stop"]] {
        daemon.cli(&[args, &["--json"]].concat()).outputs("{}\n", 0);
    }
}

#[test]
fn text_from_a_client_cannot_drive_the_terminal() {
    let (daemon, mut client) = start_with_shell(CAUTIOUS);
    let escapes = "\x1b]0;owned\x07\u{9b}2J\u{202e}";
    client.run("main", &format!("true '{escapes}'"));
    client.needs_approval("run", json!({ "command": format!("mkdir '{escapes}'") }));
    for args in [&["list"][..], &["history"], &["audit"], &["approvals"], &["check", escapes], &["read", escapes]] {
        let finished = daemon.cli(args);
        let shown = finished.stdout + &finished.stderr;
        assert_has(&shown, "owned");
        assert!(!shown.contains(['\x1b', '\x07', '\u{9b}', '\u{202e}']), "{args:?} printed {shown:?}");
    }
}

#[test]
fn an_answer_does_not_become_a_command() {
    let (daemon, mut client) = start_with_shell(OPEN);
    daemon.cli(&["send", "--to-program", "main", "touch up"]).exits(125).stderr_has("nothing was typed");
    daemon.cli(&["run", "-s", "main", "read title"]).exits(124);
    client.ok("interrupt", json!({ "session": "main" }));
    daemon.cli(&["send", "main", "touch up"]).exits(125).stderr_has("nothing was typed");
    assert!(!daemon.workspace.join("up").exists());
}
