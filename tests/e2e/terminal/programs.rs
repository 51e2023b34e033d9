//! Real programs, one call for each step and no sleep.

#![cfg(target_os = "linux")]

use crate::support::*;

/// Runs a command, then types each input. Each step's output or screen must hold its text.
#[track_caller]
fn interact(client: &mut Rpc, command: &str, first: &str, steps: &[(&str, &str)]) -> Value {
    let mut reply = client.one_shot(command);
    let session = text(&reply["session"]).to_owned();
    let shown = |reply: &Value| text(reply.get("screen").unwrap_or(&reply["output"])).to_owned();
    assert_has(&shown(&reply), first);
    for (input, expected) in steps {
        assert!(text(&reply["state"]).starts_with("waiting_for_"), "{reply:#}");
        reply = client.send(&session, input);
        assert_has(&shown(&reply), expected);
    }
    assert_eq!(reply["exit_code"], 0, "{reply:#}");
    reply
}

fn repository(daemon: &TestDaemon) -> Rpc {
    let mut client = daemon.start();
    let setup = "git init -q; git config user.name test; git config user.email test@example.invalid
        for name in one two three; do seq 30 >$name; git add $name; git commit -qm $name; done";
    assert_output(&client.one_shot(setup), "", 0);
    client
}

#[test]
fn python_and_its_debugger() {
    if is_installed("python3") {
        let daemon = TestDaemon::new(OPEN);
        let mut client = daemon.start();
        interact(
            &mut client,
            "python3 -q",
            ">>> ",
            &[("import time; time.sleep(.2); 6 * 7\n", "42\n>>> "), ("\x04", "")],
        );
        daemon.write("job.py", "total = 40\nbreakpoint()\nprint('total', total)\n");
        interact(
            &mut client,
            "python3 job.py",
            "(Pdb) ",
            &[("total += 2\n", "(Pdb) "), ("p total\n", "42\n"), ("c\n", "total 42")],
        );
    }
}

#[test]
fn node() {
    if is_installed("node") {
        let daemon = TestDaemon::new(OPEN);
        let steps = [
            ("let list = [1, 2, 3]\n", "undefined\n> "),
            ("list.map(n => n * 111).join()\n", "'111,222,333'\n> "),
            (".exit\n", ""),
        ];
        interact(&mut daemon.start(), "NODE_REPL_HISTORY= node", "> ", &steps);
    }
}

#[test]
fn git_add_by_hunks() {
    if is_installed("git") {
        let daemon = TestDaemon::new(OPEN);
        let command = "sed -i '1s/.*/top/; 30s/.*/bottom/' one; git add -p && git diff --cached --numstat";
        interact(&mut repository(&daemon), command, "+top", &[("n\n", "+bottom"), ("y\n", "1\t1\tone\n")]);
    }
}

#[test]
fn git_rebase_with_vim() {
    if is_installed("git") && is_installed("vim") {
        let daemon = TestDaemon::new(OPEN);
        let mut client = repository(&daemon);
        interact(
            &mut client,
            "GIT_EDITOR='vim -u NONE -N' git rebase -i HEAD~2",
            "pick",
            &[("cwdrop", "drop"), ("\x1b:wq\n", "Successfully")],
        );
        assert_output(&client.one_shot("git log --format=%s"), "three\none\n", 0);
    }
}

#[test]
fn less() {
    if is_installed("less") {
        let daemon = TestDaemon::new(OPEN);
        interact(&mut daemon.start(), "seq 5000 | less", "39\n", &[("/^4321$\n", "4321\n4322"), ("q", "")]);
    }
}

#[test]
fn ssh_keygen_with_a_passphrase() {
    if is_installed("ssh-keygen") {
        let daemon = TestDaemon::new(OPEN);
        let mut client = daemon.start();
        interact(
            &mut client,
            "ssh-keygen -t ed25519 -f key",
            "passphrase",
            &[("long phrase\n", "again"), ("long phrase\n", "fingerprint")],
        );
        assert_has(text(&client.one_shot("ssh-keygen -y -P 'long phrase' -f key")["output"]), "ssh-ed25519");
    }
}

#[test]
fn an_editor_has_left_insert_mode_in_the_reply_to_escape() {
    let daemon = TestDaemon::new(OPEN);
    let mut client = daemon.start();
    for editor in ["vim", "nvim"].into_iter().filter(|editor| is_installed(editor)) {
        let session = client.one_shot(&format!("{editor} --clean -n"))["session"].clone();
        for _ in 0..3 {
            assert_has(text(&client.send(text(&session), "ix")["screen"]), "INSERT");
            assert_lacks(text(&client.send(text(&session), "\x1b")["screen"]), "INSERT");
        }
    }
}
