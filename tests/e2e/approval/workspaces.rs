//! Which workspace a folder belongs to, and which policies hold there.

use std::fs;
use std::path::{Path, PathBuf};

use crate::support::*;

fn git(daemon: &TestDaemon, folder: &Path, args: &str) {
    let mut command = daemon.command("git");
    command.args(["-c", "user.name=a", "-c", "user.email=a@example.com", "-c", "protocol.file.allow=always"]);
    Running::spawn(command.current_dir(folder).args(args.split(' ')), "").finish().exits(0);
}

fn repository(daemon: &TestDaemon, folder: &Path) {
    fs::create_dir_all(folder).unwrap();
    git(daemon, folder, "init -q");
    git(daemon, folder, "commit --allow-empty -m first");
}

/// The workspace, a linked worktree of it, its submodule, and a repository that has nothing to do with it.
fn checkouts(daemon: &TestDaemon) -> [PathBuf; 4] {
    let main = daemon.workspace.clone();
    let other = daemon.root.join("other");
    repository(daemon, &main);
    repository(daemon, &other);
    git(daemon, &main, "worktree add ../topic");
    git(daemon, &main, "submodule add ../other vendor/lib");
    [main.clone(), daemon.root.join("topic"), main.join("vendor/lib"), other]
}

fn client_in(daemon: &TestDaemon, folder: &Path) -> Rpc {
    let mut client = daemon.connect();
    client.workspace = folder.into();
    client
}

fn set_project_policy(folder: &Path, text: &str) {
    fs::create_dir_all(folder.join(".shelld")).unwrap();
    fs::write(folder.join(".shelld/policy.toml"), text).unwrap();
}

#[test]
fn only_a_real_worktree_shares_its_repositorys_trust() {
    let daemon = TestDaemon::new(CAUTIOUS);
    daemon.start();
    let [main, topic, submodule, _] = checkouts(&daemon);
    daemon.set_policy(&format!("[[workspace]]\npath = {main:?}\nprofile = 'workspace'\n"));
    let [copied, linked] = ["copied", "linked"].map(|name| daemon.root.join(name));
    for folder in [&copied, &linked] {
        fs::create_dir(folder).unwrap();
    }
    fs::copy(topic.join(".git"), copied.join(".git")).unwrap();
    std::os::unix::fs::symlink(topic.join(".git"), linked.join(".git")).unwrap();
    let decisions = [&topic, &copied, &linked, &submodule].map(|folder| client_in(&daemon, folder).check("mkdir a"));
    assert_eq!(decisions, ["allow", "ask", "ask", "ask"]);

    set_project_policy(&main, &rule("deny", "path", "src/vault"));
    set_project_policy(&topic, &rule("deny", "command", "make"));
    let mut client = client_in(&daemon, &topic);
    assert_eq!([client.check("cat src/vault"), client.check("make")], ["deny", "deny"]);
}

#[test]
fn a_projects_policy_holds_in_its_submodules() {
    let daemon = TestDaemon::new(OPEN);
    daemon.start();
    let [main, _, submodule, _] = checkouts(&daemon);
    let rules = [rule("deny", "command", "git push"), rule("deny", "path", "vendor/lib/vault")].concat();
    set_project_policy(&main, &format!("profile = 'cautious'\n{rules}"));
    set_project_policy(&submodule, &format!("{OPEN}{}", rule("deny", "command", "make")));
    let mut client = client_in(&daemon, &submodule);
    let commands = ["git push", "cat vault", "make", "mkdir a", "ls"];
    assert_eq!(commands.map(|command| client.check(command)), ["deny", "deny", "deny", "ask", "allow"]);
}

#[test]
fn a_rule_can_be_limited_to_a_workspace_but_not_by_a_project() {
    let daemon = TestDaemon::new(CAUTIOUS);
    daemon.start();
    let folders = checkouts(&daemon);
    let limited =
        |decision, command, folder: &Path| format!("{}workspace = {folder:?}\n", rule(decision, "command", command));
    let main = &folders[0];
    let rules =
        [limited("allow", "make", main), limited("deny", "ls", main), limited("deny", "pwd", &main.join("src"))];
    daemon.set_policy(&rules.concat());
    let decisions = |command| folders.each_ref().map(|folder| client_in(&daemon, folder).check(command));
    assert_eq!(decisions("make"), ["allow", "allow", "ask", "ask"]);
    assert_eq!(decisions("ls"), ["deny", "deny", "deny", "allow"]);
    assert_eq!(daemon.connect().check("pwd"), "deny");

    set_project_policy(main, &rules[1]);
    let error = daemon.connect().fails("approval_pending", "run", json!({ "command": "true" }));
    assert_has(&error.message, "`workspace` only goes in the user's policy");
}

#[test]
fn a_session_stays_with_its_folder_as_repositories_come_and_go() {
    let daemon = TestDaemon::new(OPEN);
    daemon.start();
    let top = daemon.workspace.clone();
    let inner = top.join("inner");
    fs::create_dir(&inner).unwrap();
    let mut names = Vec::new();
    let mut add_session_and_check = |folders: &[&Path]| {
        names.push(format!("shell{}", names.len()));
        client_in(&daemon, &inner).create_shell(json!({ "name": names.last() }));
        for folder in folders {
            let mut client = client_in(&daemon, folder);
            assert_eq!(column(&client.rows("list", "sessions"), "name"), json!(names), "{folder:?}");
            for name in &names {
                assert_output(&client.run(name, "echo here"), "here\n", 0);
            }
        }
    };
    add_session_and_check(&[&inner]);
    git(&daemon, &top, "init -q");
    add_session_and_check(&[&inner, &top]);
    git(&daemon, &inner, "init -q");
    daemon.restart();
    add_session_and_check(&[&inner]);
    fs::remove_dir_all(inner.join(".git")).unwrap();
    add_session_and_check(&[&inner, &top]);
    fs::remove_dir_all(top.join(".git")).unwrap();
    add_session_and_check(&[&inner]);
}

#[test]
fn in_a_removed_folder_a_hook_still_judges_and_other_verbs_say_why_they_cannot() {
    let daemon = TestDaemon::new(&format!("{OPEN}{}", rule("deny", "command", "make")));
    daemon.start();
    repository(&daemon, &daemon.workspace);
    set_project_policy(&daemon.workspace, &rule("deny", "path", "src/vault"));
    let removed = daemon.workspace.join("removed");
    let in_removed_folder = |args: &[&str], stdin: &str| {
        fs::create_dir(&removed).unwrap();
        let mut command = daemon.command("sh");
        command.current_dir(&removed).args(["-c", "rmdir ../removed && exec \"$@\"", "sh", SHELLCTL]).args(args);
        Running::spawn(&mut command, stdin).finish()
    };
    for (host, before, after, tool) in [
        ("claude-code", "PreToolUse", "PostToolUse", "Bash"),
        ("codex", "PreToolUse", "PostToolUse", "Bash"),
        ("continue", "PreToolUse", "PostToolUse", "Bash"),
        ("gemini", "BeforeTool", "AfterTool", "run_shell_command"),
    ] {
        for cwd in [json!(removed), json!(null)] {
            let answer = |event: &str, command: &str| {
                let input = json!({ "command": command });
                let call = json!({ "hook_event_name": event, "cwd": cwd, "tool_name": tool, "tool_input": input });
                in_removed_folder(&["hook", host], &call.to_string()).exits(0).json()
            };
            assert_eq!([answer(before, "cd .. && ls"), answer(after, "ls")], [json!({}), json!({})], "{host}");
            for denied in ["make", "cat ../src/vault"] {
                assert_has(&answer(before, denied).to_string(), "\"deny\"");
            }
        }
    }
    in_removed_folder(&["list"], "").stderr_has("the current folder has been removed");
}
