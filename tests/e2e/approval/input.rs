use crate::support::*;

fn daemon_denying_mkdir() -> TestDaemon {
    TestDaemon::new(&format!("{OPEN}{}", rule("deny", "command", "mkdir")))
}

fn start_nested_shell(client: &mut Rpc, command: &str) -> String {
    let shell = client.create_shell(json!({}));
    assert_eq!(client.run(&shell, command)["state"], "waiting_for_input");
    shell
}

#[test]
fn a_line_is_judged_whole_however_it_is_split_or_edited() {
    let daemon = daemon_denying_mkdir();
    let mut client = daemon.start();
    let starts = ["bash --norc", "sh", "exec bash --norc -s", "env X=1 bash --norc -l", "bash --norc -c 'sh -i; true'"];
    let mut shells = starts.map(|command| start_nested_shell(&mut client, command)).to_vec();
    shells.push(client.create_shell(json!({})));
    for shell in &shells {
        for pieces in [
            &["mk", "d", "ir x\n"][..],
            &["mkz\x7f", "dir x\r"],
            &["echo \x15mkdir x", "\n"],
            &["if true\n", "then mkdir x\n", "fi\n"],
            &["mk\\\n", "dir x\n"],
        ] {
            let (last, earlier) = pieces.split_last().unwrap();
            for piece in earlier {
                assert!(client.send(shell, piece).get("pending_input").is_some());
            }
            client.fails("denied", "send", json!({ "session": shell, "text": last }));
        }
        assert_has(text(&client.send(shell, "echo $((6 * 7))\n")["output"]), "42\n");
    }
    assert!(!daemon.workspace.join("x").exists());
}

#[test]
fn a_line_that_waits_for_approval_can_be_sent_again() {
    let daemon = TestDaemon::new(CAUTIOUS);
    let mut client = daemon.start();
    for (shell, name) in [(client.create_shell(json!({})), "own"), (start_nested_shell(&mut client, "sh"), "nested")] {
        client.send(&shell, "mkdir ");
        let call = json!({ "session": shell, "text": name, "enter": true, "wait_ms": WAIT_TIMEOUT_MS });
        let approval = client.needs_approval("send", call.clone());
        assert_eq!(client.approvals()[0]["actions"][0]["command"], format!("mkdir {name}"));
        client.resolve(&approval, "allow", "once");
        client.call("send", call).unwrap();
        assert!(daemon.workspace.join(name).is_dir());
    }
}

#[test]
fn history_and_completion_keys_are_opaque_in_a_nested_shell_and_so_is_the_rest_of_that_line() {
    let daemon = TestDaemon::new(OPEN);
    let mut client = daemon.start();
    let shell = start_nested_shell(&mut client, "bash --norc");
    client.send(&shell, "echo again\n");
    client.needs_approval("send", json!({ "session": shell, "text": "!!\n" }));
    client.needs_approval("send", json!({ "session": shell, "text": "mkd", "keys": ["tab"] }));
    client.ok("send", json!({ "session": shell, "keys": ["up"] }));
    client.needs_approval("send", json!({ "session": shell, "enter": true }));
    client.call("send", json!({ "session": shell, "keys": ["ctrl-c"] })).unwrap();
    client.call("send", json!({ "session": shell, "text": "true\n" })).unwrap();
    let left = client
        .call("send", json!({ "session": shell, "keys": ["ctrl-d"], "until": "exit", "wait_ms": WAIT_TIMEOUT_MS }));
    assert_eq!(left.unwrap()["state"], "idle");
}

#[test]
fn what_is_typed_ahead_of_a_shell_is_judged_as_a_command_too() {
    let daemon = daemon_denying_mkdir();
    let mut client = daemon.start();
    let gate = "echo gate$((1 + 1)); until rm open 2>/dev/null; do sleep .02; done";
    let before = client.create_shell(json!({}));
    let inside = start_nested_shell(&mut client, "sh");
    client.run_until(Some(&before), &format!("{gate}; sh"), "gate2");
    daemon.write("gate", gate);
    client
        .ok("send", json!({ "session": inside, "text": "sh gate\n", "pattern": "gate2", "wait_ms": WAIT_TIMEOUT_MS }));
    for shell in [&before, &inside] {
        client.fails("denied", "send", json!({ "session": shell, "text": "mkdir x\n" }));
        client.call("send", json!({ "session": shell, "text": "mkd", "wait_ms": 0 })).unwrap();
        client.fails("denied", "send", json!({ "session": shell, "text": "ir x\n" }));
    }
    eventually("both gates to open", || {
        daemon.write("open", "");
        [&before, &inside].iter().all(|shell| client.state(shell) == "waiting_for_input")
    });
    for shell in [&before, &inside] {
        assert_has(text(&client.send(shell, "ir x\n")["output"]), "ir: not found");
    }
    assert!(!daemon.workspace.join("x").exists());
}

#[test]
fn short_answers_pass_and_other_text_asks_until_it_is_granted_for_that_program() {
    let daemon = TestDaemon::new(CAUTIOUS);
    let mut client = daemon.start();
    let shell = client.create_shell(json!({}));
    client.run(&shell, "cat; tee");
    for answer in ["y\n", "no\n", "12\n", "\n"] {
        client.call("send", json!({ "session": shell, "text": answer })).unwrap();
    }
    let approval = client.needs_approval("send", json!({ "session": shell, "text": "some words\n" }));
    client.resolve(&approval, "allow", "session");
    client.call("send", json!({ "session": shell, "text": "other words\n" })).unwrap();
    client.call("send", json!({ "session": shell, "keys": ["ctrl-d"], "wait_ms": WAIT_TIMEOUT_MS })).unwrap();
    client.needs_approval("send", json!({ "session": shell, "text": "other words\n" }));
}

#[test]
fn input_that_is_approved_after_its_command_has_ended_goes_nowhere() {
    let daemon = TestDaemon::new(CAUTIOUS);
    let mut client = daemon.start();
    let shell = client.create_shell(json!({}));
    client.run(&shell, "cat");
    let call = client.start("send", json!({ "workspace": daemon.workspace, "session": shell, "text": "echo late\n" }));
    eventually("the request", || client.approvals().len() == 1);
    client.ok("interrupt", json!({ "session": shell }));
    assert_eq!(client.finish(call).unwrap_err().kind, "exited");
    assert_eq!((client.approvals().len(), client.rows("history", "runs").len()), (0, 1));
}

/// Whether a line for the program that `command` starts passes unasked.
#[track_caller]
fn takes_code_unasked(policy: &str, command: &str) -> bool {
    let daemon = TestDaemon::new(policy);
    daemon.write("ask.sh", "read answer");
    let mut client = daemon.start();
    let session = client.create_shell(json!({}));
    assert_eq!(daemon.person().run(&session, command)["state"], "waiting_for_input", "{command}");
    match client.call("send", json!({ "session": session, "text": "6 * 7\n" })) {
        Ok(_) => true,
        Err(error) if error.kind == "approval_pending" => false,
        Err(error) => panic!("{command}: {error:?}"),
    }
}

#[test]
fn a_program_that_may_run_any_code_may_be_typed_into() {
    if !is_installed("python3") {
        return;
    }
    let trusted = "profile = \"workspace\"\n";
    for command in ["python3 -q", "cd . && python3 -c 'input()'", "bash ask.sh"] {
        assert!(takes_code_unasked(trusted, command), "{command}");
        assert!(!takes_code_unasked(CAUTIOUS, command), "{command}");
    }
    assert!(takes_code_unasked(&rule("allow", "command", "python3"), "python3 -q"));
    assert!(!takes_code_unasked(&rule("allow", "command", "bash ask.sh"), "bash ask.sh"));
    assert!(!takes_code_unasked(&(trusted.to_owned() + &rule("ask", "input_to", "python3")), "python3 -q"));
    for command in ["cat", "LD_LIBRARY_PATH=. python3 -q"] {
        assert!(!takes_code_unasked(trusted, command), "{command}");
    }
}
