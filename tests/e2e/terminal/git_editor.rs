//! What git would have a person edit never passes for edited.

use super::shells::for_each_installed;
use crate::support::*;

fn repository(daemon: &TestDaemon) -> Rpc {
    let mut client = daemon.start();
    let setup = "git init -q; git config user.name a; git config user.email a@example.com
                 for name in one two three; do echo $name >$name; git add $name; git commit -qm $name; done";
    assert_output(&client.one_shot(setup), "", 0);
    client
}

#[test]
fn what_nobody_has_edited_is_refused_with_advice() {
    if !is_installed("git") {
        return;
    }
    for_each_installed(&["bash", "zsh", "dash", "pwsh"], |daemon, shell| {
        daemon.set_config("start_timeout_ms = 60000");
        let mut client = repository(daemon);
        daemon.write("script", "git rebase --interactive HEAD~2");
        let session = client.create_shell(json!({ "shell": shell }));
        let mut refuses = |command: &str, advice: &str| {
            for reply in [client.run(&session, command), client.one_shot(command)] {
                assert_ne!(reply["exit_code"].as_i64().unwrap(), 0, "{reply}");
                assert_has(text(&reply["output"]), advice);
            }
        };
        refuses("sh script", "GIT_SEQUENCE_EDITOR=");
        refuses("git rebase -i --autosquash HEAD~2", "three");
        daemon.write("one", "changed\n");
        refuses("git add -e", "set GIT_EDITOR");
        refuses("git config --edit", "set GIT_EDITOR");
        assert_output(&client.one_shot("git status --porcelain -uno; ls .git | grep rebase"), " M one\n", 1);
    });
}

#[test]
fn a_chosen_editor_and_a_prepared_message_work() {
    if !is_installed("git") {
        return;
    }
    let daemon = TestDaemon::new(OPEN);
    let mut client = repository(&daemon);
    for (command, code, subjects) in [
        ("git commit --amend --edit", 0, "three\ntwo\none\n"),
        ("GIT_SEQUENCE_EDITOR=: git rebase -i HEAD~2", 0, "three\ntwo\none\n"),
        ("echo b >two; git commit -a --fixup HEAD~; git rebase -i --autosquash HEAD~3", 0, "three\ntwo\none\n"),
        ("GIT_SEQUENCE_EDITOR='sed -i.bak 1s/pick/edit/' git rebase -i HEAD~2", 0, "two\none\n"),
        ("git rebase --edit-todo", 1, "two\none\n"),
        ("git rebase --continue", 0, "three\ntwo\none\n"),
        ("git -c sequence.editor='sed -i.bak 2s/pick/squash/' rebase -i HEAD~2", 0, "two\none\n"),
    ] {
        let reply = client.one_shot(command);
        assert_eq!(reply["exit_code"], code, "{command}: {reply}");
        assert_output(&client.one_shot("git log --format=%s"), subjects, 0);
    }
}
