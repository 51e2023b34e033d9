//! The verbs that work on a session.

use super::*;

#[test]
fn a_shell_is_created_used_listed_and_closed() {
    let bed = Bed::new(OPEN);
    let id = bed.cli(&["create", "--name", "main", "--pin", "--env", "word=kept"]).exits(0).stdout.trim().to_owned();
    bed.cli(&["create", "--name", "main"]).exits(125).says("main");
    bed.cli(&["run", "-s", "main", "word=$word-on; false"]).gives("", 1);
    bed.cli(&["run", "-s", &id, "echo", "$word"]).gives("$word\n", 0);
    bed.cli(&["send", "main", "echo $word"]).gives("kept-on\n", 0);

    let list = bed.cli(&["list"]).exits(0).stdout;
    for part in [&id, "main", "idle, pinned", "echo $word"] {
        assert_has(&list, part);
    }
    assert_eq!(bed.cli(&["history", "-n", "2"]).stdout.lines().count(), 3);

    bed.cli(&["close", "nope", "main"]).gives("", 125).says("nope");
    bed.cli(&["list"]).gives("", 0).says("no sessions");
    assert_has(&bed.cli(&["list", "--ended"]).stdout, "closed");
    bed.cli(&["close", "--purge", &id]).gives("", 0);
    bed.cli(&["read", &id]).exits(125);
}

#[test]
fn an_id_is_found_from_anywhere_and_a_name_only_in_its_workspace() {
    let (bed, mut client) = with_shell(OPEN);
    let id = text(&client.run("main", "true")["session"]).to_owned();
    let elsewhere = bed.home.to_str().unwrap();
    bed.cli(&["-w", elsewhere, "run", "-s", &id, "pwd"]).gives(&format!("{}\n", bed.work.display()), 0);
    bed.cli(&["-w", elsewhere, "read", "main"]).exits(125).says("main");
    assert_has(&bed.cli(&["-w", elsewhere, "list", "--all"]).stdout, &id);
}

#[test]
fn read_prints_each_piece_once_unless_told_where_to_start() {
    let (bed, mut client) = with_shell(OPEN);
    bed.cli(&["run", "-s", "main", "sleep .1; seq 3"]).gives("1\n2\n3\n", 0);
    bed.cli(&["read", "main"]).gives("", 0);
    let run = client.run("main", "seq 100000");
    bed.cli(&["read", "main"]).gives(&format!("$ seq 100000\n{}", numbers(100_000)), 0);
    bed.cli(&["read", "main"]).gives("", 0);
    bed.cli(&["read", "main", "--last-lines", "2"]).gives("99999\n100000\n", 0);
    client.run("main", "echo later");
    bed.cli(&["read", "main", "--run", text(&run["run"])]).gives(&numbers(100_000), 0);
    assert!(bed.cli(&["read", "main", "--cursor", "0"]).stdout.starts_with("$ sleep .1; seq 3\n1\n"));
    bed.cli(&["read", "main", "--cursor", "999999999"]).exits(125).says("cursor");
}

#[test]
fn read_follows_until_the_command_ends() {
    let (bed, mut client) = with_shell(OPEN);
    let command = format!("echo first; {AWAIT_GO}; echo second; false");
    client.ok("run", json!({ "session": "main", "command": command, "pattern": "first\n" }));
    let plain = bed.spawn_cli(&["read", "main", "--follow", "-n", "1"]);
    let as_json = bed.spawn_cli(&["read", "main", "--follow", "--cursor", "0", "--json"]);
    plain.wait_for("first");
    as_json.wait_for("first");
    bed.cli(&["read", "main", "--pattern", "never", "--wait", "0.1"]).exits(124);
    bed.write("go", "");
    plain.finish().gives("first\nsecond\n", 0);
    let replies = as_json.finish().exits(0).stdout;
    assert_eq!(serde_json::from_str::<Value>(replies.lines().last().unwrap()).unwrap()["exit_code"], 1);
}

#[test]
fn read_waits_at_an_idle_shell_for_a_background_job() {
    let (bed, _client) = with_shell(OPEN);
    bed.cli(&["run", "-s", "main", &format!("({AWAIT_GO}; echo late$((1 + 1))) &")]).exits(0);
    let reading = bed.spawn_cli(&["read", "main", "--cursor", "0", "--pattern", "late2"]);
    reading.wait_for("until");
    bed.write("go", "");
    assert_has(&reading.finish().exits(0).stdout, "late2");
}

#[test]
fn send_types_text_and_keys() {
    let (bed, _client) = with_shell(OPEN);
    bed.cli(&["send", "main", "(exit 6)"]).gives("", 6);
    bed.cli(&["send", "main", "echo hx", "--no-enter"]).gives("", 0).says("echo hx");
    bed.cli(&["send", "main", "--key", "backspace"]).gives("", 0);
    bed.cli(&["send", "main", "i"]).gives("hi\n", 0);
    bed.cli(&["send", "main", "cat"]).gives("", 0);
    bed.cli(&["send", "main", "twice"]).gives("twice\ntwice\n", 0);
    bed.cli(&["send", "main", "--key", "ctrl-q-x"]).exits(125).says("ctrl-q-x");
    bed.cli(&["send", "main", "--key", "ctrl-c"]).exits(130);
    bed.cli(&["send", "main", "sleep 600", "--wait", "0.1"]).exits(124);
    bed.cli(&["interrupt", "main"]).exits(0);
    bed.cli(&["run", "-s", "main", "echo free"]).gives("free\n", 0);
}

#[test]
fn a_secret_comes_from_stdin_and_only_goes_to_a_running_command() {
    let (bed, mut client) = with_shell(OPEN);
    let send = || Running::spawn(bed.command(SHELLCTL).args(["send", "main", "--secret"]), "hazel nut\r\n").finish();
    send().exits(125).says("nothing is running");
    client.run("main", "read -r word; echo \"length ${#word}\"");
    let done = send().exits(0);
    assert_has(&done.stdout, "length 9");
    assert_lacks(&(done.stdout + &bed.cli(&["audit", "--json"]).stdout), "hazel");
}

#[test]
fn the_screen_is_resized_shown_and_searched() {
    let (bed, mut client) = with_shell(OPEN);
    bed.cli(&["resize", "main", "50", "4"]).gives("", 0);
    client.run("main", "seq 20; stty size");
    bed.cli(&["screen", "main"]).gives("19\n20\n4 50\n", 0);

    let found = bed.cli(&["search", "main", "^12$", "-C", "1"]).exits(0).stdout;
    let cursor = found.lines().nth(1).unwrap().strip_suffix(": 12").unwrap();
    assert_eq!(found.lines().map(str::trim).collect::<Vec<_>>(), ["11", &format!("{cursor}: 12"), "13"]);
    assert!(bed.cli(&["read", "main", "--cursor", cursor]).stdout.starts_with("12\n13\n"));
    bed.cli(&["search", "main", "^1", "--max-matches", "2"]).exits(0).says("--cursor");
    bed.cli(&["search", "main", "absent"]).gives("", 1);
}

#[test]
fn every_verb_prints_json() {
    let (bed, _client) = with_shell(OPEN);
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
        let result = bed.cli(&[&["--json"], args].concat()).exits(0).json();
        assert!(result.get(field).is_some(), "{args:?} gave {result}");
    }
    for args in [&["resize", "main", "9", "9"][..], &["close", "main"], &["daemon", "stop"]] {
        bed.cli(&[args, &["--json"]].concat()).gives("{}\n", 0);
    }
}

#[test]
fn text_from_a_client_cannot_drive_the_terminal() {
    let (bed, mut client) = with_shell(CAUTIOUS);
    let nasty = "\x1b]0;owned\x07\u{9b}2J\u{202e}";
    client.run("main", &format!("true '{nasty}'"));
    client.asks("run", json!({ "command": format!("mkdir '{nasty}'") }));
    for args in [&["list"][..], &["history"], &["audit"], &["approvals"], &["check", nasty], &["read", nasty]] {
        let done = bed.cli(args);
        let shown = done.stdout + &done.stderr;
        assert_has(&shown, "owned");
        assert!(!shown.contains(['\x1b', '\x07', '\u{9b}', '\u{202e}']), "{args:?} printed {shown:?}");
    }
}
