//! How `init` points a host at its launcher, and takes that out.

use std::fs;
use std::os::unix::fs::symlink;

use super::init::{read_json, write_in_home};
use super::*;

const CLAUDE: &str = ".claude/settings.json";
const OPENCODE: &str = ".config/opencode/opencode.json";

#[test]
fn it_says_that_it_routes_and_removing_leaves_only_the_users_bytes() {
    for (host, name, before) in [
        ("claude-code", CLAUDE, "{\n  \"env\": {\n    \"A\": \"b\"\n  }\n}\n"),
        ("claude-code", CLAUDE, "{\r\n\t\"model\": \"x\"\r\n}"),
        ("opencode", OPENCODE, "{\n  \"shell\": \"/bin/bash\",\n  \"a\": 1\n}\n"),
        ("claude-code", CLAUDE, r#"{"model": "x", "env": {"A": "b"}}"#),
        ("claude-code", CLAUDE, "{\n  \"env\": {},\n  \n  \"hooks\": {}\n}\n"),
        ("gemini", ".gemini/settings.json", r#"{"mcpServers":{"a":{"command":"b"}}}"#),
        ("opencode", OPENCODE, ""),
        ("opencode", OPENCODE, "{\n  \"shell\": \"zsh\" // mine\n}\n"),
        ("gemini", ".gemini/settings.json", "{\n  \"a\": 1\n}\n"),
    ] {
        let daemon = TestDaemon::new(OPEN);
        let path = write_in_home(&daemon, name, before);
        for _ in 0..2 {
            assert_has(&daemon.cli(&["init", host]).exits(0).stdout, "runs its commands in shelld");
        }
        daemon.cli(&["init", host, "--remove"]).exits(0);
        assert_eq!(fs::read_to_string(&path).unwrap(), before);
        assert_eq!(files_under(path.parent().unwrap()), [path.as_path()]);
    }
}

#[test]
fn an_edit_after_init_is_not_lost_to_the_original_layout() {
    let daemon = TestDaemon::new(OPEN);
    let path = write_in_home(&daemon, CLAUDE, r#"{"model": "old"}"#);
    daemon.cli(&["init", "claude-code"]).exits(0);
    fs::write(&path, fs::read_to_string(&path).unwrap().replace("\"old\"", "\"new\"")).unwrap();
    daemon.cli(&["init", "claude-code", "--remove"]).exits(0);
    assert_eq!(read_json(path), json!({ "model": "new" }));
    assert!(files_under(&daemon.state.join("original-settings")).is_empty());
}

#[test]
fn no_route_takes_the_routing_out_and_keeps_the_rest() {
    for (host, name) in [("claude-code", CLAUDE), ("opencode", OPENCODE), ("gemini", ".gemini/settings.json")] {
        let daemon = TestDaemon::new(OPEN);
        let path = write_in_home(&daemon, name, "{\n  \"a\": 1\n}\n");
        assert_lacks(&daemon.cli(&["init", host, "--no-route"]).exits(0).stdout, "runs its commands in shelld");
        let unrouted = fs::read_to_string(&path).unwrap();
        daemon.cli(&["init", host]).exits(0);
        daemon.cli(&["init", host, "--no-route"]).exits(0);
        assert_eq!(fs::read_to_string(&path).unwrap(), unrouted);
        assert_eq!(files_under(path.parent().unwrap()), [path.as_path()]);
    }
}

#[test]
fn a_prefix_or_shell_of_the_users_own_stays() {
    let daemon = TestDaemon::new(OPEN);
    let path = write_in_home(&daemon, CLAUDE, r#"{"env": {"CLAUDE_CODE_SHELL_PREFIX": "/opt/guard"}}"#);
    assert_has(&daemon.cli(&["init", "claude-code"]).exits(0).stdout, "is /opt/guard already");
    daemon.cli(&["init", "claude-code", "--remove"]).exits(0);
    assert_eq!(read_json(path)["env"]["CLAUDE_CODE_SHELL_PREFIX"], "/opt/guard");

    let path = write_in_home(&daemon, OPENCODE, r#"{"shell": "nu"}"#);
    assert_has(&daemon.cli(&["init", "opencode"]).exits(0).stdout, "only bash and zsh");
    assert_eq!(read_json(path)["shell"], "nu");
}

#[test]
fn the_launcher_finds_a_moved_shellctl_or_says_that_it_is_gone() {
    let daemon = TestDaemon::new(OPEN);
    daemon.start();
    let [old, new] = ["old bin", "new bin"].map(|name| daemon.root.join(name));
    fs::create_dir(&old).unwrap();
    symlink(SHELLCTL, old.join("shellctl")).unwrap();
    Running::spawn(daemon.command(SHELLCTL).args(["init", "opencode"]).env("PATH", &old), "").finish().exits(0);
    fs::rename(&old, &new).unwrap();

    let launcher = read_json(daemon.home.join(OPENCODE))["shell"].take();
    let run = |search_path: String| {
        let mut command = daemon.command(text(&launcher));
        Running::spawn(command.args(["-c", "echo ran"]).env("PATH", search_path), "").finish()
    };
    run(format!("{}:/usr/bin:/bin", new.display())).outputs("ran\n", 0);
    run(old.display().to_string()).outputs("", 125).stderr_has("shellctl init opencode");
}
