//! Real programs, one call for each step and no sleep.

#![cfg(target_os = "linux")]

use crate::support::*;

/// Runs a command, then types each input. Each step's output or screen must hold its text.
#[track_caller]
fn converse(client: &mut Rpc, command: &str, first: &str, steps: &[(&str, &str)]) -> Value {
    let mut reply = client.once(command);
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

fn repository(bed: &Bed) -> Rpc {
    let mut client = bed.start();
    let setup = "git init -q; git config user.name test; git config user.email test@example.invalid
        for name in one two three; do seq 30 >$name; git add $name; git commit -qm $name; done";
    assert_gives(&client.once(setup), "", 0);
    client
}

#[test]
fn python_and_its_debugger() {
    if needs("python3") {
        let bed = Bed::new(OPEN);
        let mut client = bed.start();
        converse(
            &mut client,
            "python3 -q",
            ">>> ",
            &[("import time; time.sleep(.2); 6 * 7\n", "42\n>>> "), ("\x04", "")],
        );
        bed.write("job.py", "total = 40\nbreakpoint()\nprint('total', total)\n");
        converse(
            &mut client,
            "python3 job.py",
            "(Pdb) ",
            &[("total += 2\n", "(Pdb) "), ("p total\n", "42\n"), ("c\n", "total 42")],
        );
    }
}

#[test]
fn node() {
    if needs("node") {
        let bed = Bed::new(OPEN);
        let steps = [
            ("let list = [1, 2, 3]\n", "undefined\n> "),
            ("list.map(n => n * 111).join()\n", "'111,222,333'\n> "),
            (".exit\n", ""),
        ];
        converse(&mut bed.start(), "NODE_REPL_HISTORY= node", "> ", &steps);
    }
}

#[test]
fn git_add_by_hunks() {
    if needs("git") {
        let bed = Bed::new(OPEN);
        let command = "sed -i '1s/.*/top/; 30s/.*/bottom/' one; git add -p && git diff --cached --numstat";
        converse(&mut repository(&bed), command, "+top", &[("n\n", "+bottom"), ("y\n", "1\t1\tone\n")]);
    }
}

#[test]
fn git_rebase_with_vim() {
    if needs("git") && needs("vim") {
        let bed = Bed::new(OPEN);
        let mut client = repository(&bed);
        converse(
            &mut client,
            "GIT_EDITOR='vim -u NONE -N' git rebase -i HEAD~2",
            "pick",
            &[("cwdrop", "drop"), ("\x1b:wq\n", "Successfully")],
        );
        assert_gives(&client.once("git log --format=%s"), "three\none\n", 0);
    }
}

#[test]
fn less() {
    if needs("less") {
        let bed = Bed::new(OPEN);
        converse(&mut bed.start(), "seq 5000 | less", "39\n", &[("/^4321$\n", "4321\n4322"), ("q", "")]);
    }
}

#[test]
fn ssh_keygen_with_a_passphrase() {
    if needs("ssh-keygen") {
        let bed = Bed::new(OPEN);
        let mut client = bed.start();
        converse(
            &mut client,
            "ssh-keygen -t ed25519 -f key",
            "passphrase",
            &[("long phrase\n", "again"), ("long phrase\n", "fingerprint")],
        );
        assert_has(text(&client.once("ssh-keygen -y -P 'long phrase' -f key")["output"]), "ssh-ed25519");
    }
}
