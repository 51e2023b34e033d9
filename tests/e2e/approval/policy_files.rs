use std::fs;

use crate::support::*;

#[test]
fn a_broken_file_keeps_its_denials_even_across_a_restart_until_it_is_fixed() {
    let daemon = TestDaemon::new(&format!("{OPEN}{}", rule("deny", "command", "mkdir")));
    daemon.start();
    daemon.set_policy("\n\nprofil = \"open\"");
    let mut client = daemon.restart();
    assert_eq!([client.check("mkdir x"), client.check("pwd")], ["deny", "ask"]);
    let error = client.fails("approval_pending", "run", json!({ "command": "pwd" }));
    for part in ["policy.toml, line 3", "`profile`"] {
        assert_has(&error.message, part);
    }
    daemon.set_policy(OPEN);
    assert_eq!(client.check("mkdir x"), "allow");
}

#[test]
fn an_edit_holds_at_once_even_if_it_keeps_the_files_length_and_time() {
    let denying = |program| format!("{OPEN}{}", rule("deny", "command", program));
    let daemon = TestDaemon::new(&denying("mkdir"));
    let file = daemon.state.join("policy.toml");
    let mut client = daemon.start();
    let wait_until_settled =
        || eventually("the file to age", || shelld_policy::FileVersion::of(&file.metadata().unwrap()).is_some());
    for (program, waits) in [("touch", true), ("mkdir", false)] {
        wait_until_settled();
        assert_eq!(client.check(&format!("{program} x")), "allow");
        let modified = file.metadata().unwrap().modified().unwrap();
        fs::write(&file, denying(program)).unwrap();
        fs::File::open(&file).unwrap().set_modified(modified).unwrap();
        if waits {
            wait_until_settled();
        }
        assert_eq!(client.check(&format!("{program} x")), "deny");
    }
}

#[test]
fn a_policy_that_cannot_be_read_is_broken_and_blocks_nothing() {
    let daemon = TestDaemon::new(OPEN);
    let mut client = daemon.start();
    let file = daemon.workspace.join(".shelld/policy.toml");
    fs::create_dir(daemon.workspace.join(".shelld")).unwrap();
    let makers: [&dyn Fn(); 3] = [
        &|| shelld_os::unix::create_fifo(&file).unwrap(),
        &|| std::os::unix::fs::symlink("nowhere", &file).unwrap(),
        &|| fs::write(&file, "#".repeat(2 << 20)).unwrap(),
    ];
    for make in makers {
        make();
        assert_has(
            &client.fails("approval_pending", "run", json!({ "command": "pwd" })).message,
            ".shelld/policy.toml",
        );
        client.resolve(text(&daemon.connect().approvals()[0]["approval"]), "deny", "once");
        client.fails("denied", "run", json!({ "command": "pwd" }));
        fs::remove_file(&file).unwrap();
        assert_eq!(client.check("pwd"), "allow");
    }
}

#[test]
fn a_new_denial_overrides_an_answer_that_was_not_yet_used() {
    let daemon = TestDaemon::new(CAUTIOUS);
    let mut client = daemon.start();
    let approval = client.needs_approval("run", json!({ "command": "mkdir made" }));
    client.resolve(&approval, "allow", "once");
    daemon.set_policy(&rule("deny", "command", "mkdir"));
    client.fails("denied", "run", json!({ "command": "mkdir made" }));
    assert_eq!(column(&client.rows("history", "runs"), "status"), json!(["denied"]));
}

#[test]
fn a_command_is_judged_with_the_folder_and_path_that_the_shell_has_now() {
    let daemon = TestDaemon::new(CAUTIOUS);
    let mut client = daemon.start();
    let shell = client.create_shell(json!({}));
    client.run(&shell, "mkdir -p bin ~/.ssh; cp /bin/echo bin/cat; cd ~/.ssh");
    client.needs_approval("run", json!({ "session": shell, "command": "head id_rsa" }));
    client.run(&shell, "cd -; PATH=$PWD/bin:$PATH");
    client.needs_approval("run", json!({ "session": shell, "command": "cat notes" }));
}
