//! Placeholders in place of the secrets in a real shell's output. Every secret here is made up.

use crate::agents::hook::{decide, payload};
use crate::agents::host::Host;
use crate::support::*;

const TOKEN: &str = "q7Lm2Xw9Rt4Bv8Nc1Zk6";
const PLACEHOLDER_START: &str = "[masked:SERVICE_TOKEN:";

fn start_with_token() -> (TestDaemon, Rpc, String) {
    let daemon = TestDaemon::new(OPEN);
    let mut client = daemon.start();
    let shell = client.create_shell(json!({ "base_env": { "HOME": daemon.root, "SERVICE_TOKEN": TOKEN } }));
    (daemon, client, shell)
}

fn run_masked(client: &mut Rpc, session: Option<&str>, command: &str) -> Value {
    client.ok("run", json!({ "session": session, "command": command, "mask": true, "wait_ms": WAIT_TIMEOUT_MS }))
}

#[track_caller]
fn assert_masked(output: &str) {
    assert_has(output, PLACEHOLDER_START);
    assert_lacks(output, &TOKEN[..6]);
    assert_lacks(output, &TOKEN[14..]);
}

#[test]
fn every_way_to_read_is_masked_on_request() {
    let (daemon, mut client, shell) = start_with_token();
    assert_output(&client.run(&shell, "echo $SERVICE_TOKEN"), &format!("{TOKEN}\n"), 0);
    assert_masked(text(
        &run_masked(&mut client, Some(&shell), "echo $SERVICE_TOKEN; read -r; echo $SERVICE_TOKEN")["output"],
    ));
    for (method, mut params) in [
        ("interrupt", json!({})),
        ("send", json!({ "text": "echo $SERVICE_TOKEN\n", "wait_ms": WAIT_TIMEOUT_MS })),
        ("read", json!({ "cursor": 0 })),
        ("read", json!({ "cursor": 0, "format": "ansi" })),
        ("search", json!({ "pattern": "." })),
        ("screen", json!({})),
        ("screen", json!({ "format": "ansi" })),
    ] {
        params["session"] = json!(shell);
        params["mask"] = json!(true);
        // A client with another name has read nothing yet.
        let mut reader = daemon.connect();
        reader.call_exact("hello", json!({ "client": method })).unwrap();
        assert_masked(&reader.ok(method, params).to_string());
    }
    let guess = json!({ "session": shell, "cursor": 0, "pattern": &TOKEN[..8], "mask": true });
    assert_ne!(client.ok("read", guess)["matched"], true);
    assert_has(text(&client.ok("read", json!({ "session": shell, "cursor": 0 }))["output"]), TOKEN);
}

#[test]
fn both_streams_of_a_run_on_pipes_are_masked() {
    let (_daemon, mut client, _) = start_with_token();
    let command = "echo $SERVICE_TOKEN; printf $SERVICE_TOKEN >&2";
    let params = json!({ "command": command, "tty": false, "env": { "SERVICE_TOKEN": TOKEN }, "mask": true });
    let reply = client.ok("run", params);
    assert_masked(text(&reply["output"]));
    assert_masked(text(&reply["stderr"]));
}

#[test]
fn what_a_live_shell_exports_is_masked_and_the_shell_is_not_disturbed() {
    let daemon = TestDaemon::new(OPEN);
    let mut client = daemon.start();
    daemon.write("value", TOKEN);
    for program in ["bash", "zsh", "sh"].into_iter().filter(|program| is_installed(program)) {
        let shell = client.create_shell(json!({ "shell": program }));
        let reply = run_masked(&mut client, Some(&shell), "export SERVICE_TOKEN=$(cat value); cat value; (exit 7)");
        assert_masked(text(&reply["output"]));
        assert_eq!(reply["jobs"], 0, "{program}");
        assert_output(&run_masked(&mut client, Some(&shell), "echo $?"), "7\n", 0);
        assert_masked(text(&run_masked(&mut client, Some(&shell), "unset SERVICE_TOKEN; cat value")["output"]));
    }
}

#[test]
fn the_variables_of_one_command_are_masked() {
    let daemon = TestDaemon::new(OPEN);
    let mut client = daemon.start();
    daemon.write("value", TOKEN);
    let still_running = "SERVICE_TOKEN=$(cat value) sh -c 'echo $SERVICE_TOKEN; read line'";
    for command in [still_running, &format!("export SERVICE_TOKEN='{TOKEN}'; echo $SERVICE_TOKEN")] {
        assert_masked(text(&run_masked(&mut client, None, command)["output"]));
    }
}

#[test]
fn env_files_are_read_before_and_after_a_command() {
    let daemon = TestDaemon::new(OPEN);
    let mut client = daemon.start();
    daemon.write("settings", &format!("PORT=8080\nSERVICE_TOKEN={TOKEN}\n"));
    let shell = client.create_shell(json!({}));
    for session in [None, Some(shell.as_str())] {
        let created = run_masked(&mut client, session, "mkdir web; cp settings web/.env.local; cat settings");
        assert_has(text(&created["output"]), "PORT=8080");
        assert_masked(text(&created["output"]));
        assert_masked(text(&run_masked(&mut client, session, "rm -r web; cat settings")["output"]));
    }
}

#[test]
fn a_value_is_held_back_until_all_of_it_has_come() {
    let (_daemon, mut client, shell) = start_with_token();
    let command = "printf 'is %s' ${SERVICE_TOKEN:0:12}; read -rs; echo ${SERVICE_TOKEN:12}";
    assert_eq!(run_masked(&mut client, Some(&shell), command)["output"], "is ");
    let rest = client.ok("send", json!({ "session": shell, "text": "\n", "mask": true, "wait_ms": WAIT_TIMEOUT_MS }));
    assert_masked(text(&rest["output"]));
}

#[test]
fn the_next_daemon_masks_a_value_that_is_stored_nowhere() {
    let (daemon, mut client, shell) = start_with_token();
    run_masked(&mut client, Some(&shell), "true");
    for file in files_under(&daemon.root) {
        assert_lacks(&String::from_utf8_lossy(&std::fs::read(&file).unwrap_or_default()), &TOKEN[..8]);
    }
    let before = run_masked(&mut client, Some(&shell), "echo $SERVICE_TOKEN");
    client.ok("close", json!({ "session": shell }));
    let after = daemon.restart().ok("read", json!({ "session": shell, "run": before["run"], "mask": true }));
    assert_masked(text(&after["output"]));
    assert_eq!(after["output"], before["output"]);
}

#[test]
fn a_diff_masks_the_secrets_of_live_and_ended_sessions() {
    let (daemon, mut client, shell) = start_with_token();
    client.run(&shell, "echo $SERVICE_TOKEN > saved");
    assert_has(text(&client.ok("diff", json!({}))["patch"]), TOKEN);
    assert_masked(text(&client.ok("diff", json!({ "mask": true }))["patch"]));
    client.ok("close", json!({ "session": shell }));
    daemon.restart();
    assert_masked(&Host::start(&daemon, &[], json!({})).ok("diff", json!({})));
}

#[test]
fn a_placeholder_is_not_written_back() {
    let (daemon, mut client, shell) = start_with_token();
    let reply = run_masked(&mut client, Some(&shell), "echo $SERVICE_TOKEN");
    let authentic = format!("echo '{}'", text(&reply["output"]).trim());
    let example = "echo '[masked:NAME:tag]'";
    for (command, mask) in [(authentic.as_str(), true), (&authentic, false), (example, true)] {
        client.fails("invalid_params", "run", json!({ "session": shell, "command": command, "mask": mask }));
        client.fails("invalid_params", "send", json!({ "session": shell, "text": command, "mask": mask }));
    }
    assert_eq!(client.run(&shell, example)["exit_code"], 0);
    assert_eq!(daemon.person().run(&shell, &authentic)["exit_code"], 0);

    let write = |content: &str| payload(&daemon, "Write", json!({ "file_path": "notes", "content": content }));
    assert_eq!(decide(&daemon, &["claude-code"], &write(&authentic)), "deny");
    assert_eq!(decide(&daemon, &["claude-code"], &write(example)), "-");
}

#[test]
fn mcp_masks_unless_it_is_told_not_to() {
    let (daemon, _client, shell) = start_with_token();
    let echo = json!({ "session": shell, "command": "echo $SERVICE_TOKEN" });
    let mut host = Host::start(&daemon, &[], json!({}));
    assert_masked(&host.ok("run", echo.clone()));
    host.ok("run", json!({ "session": shell, "command": "read go; echo $SERVICE_TOKEN" }));
    assert_masked(&host.ok("send", json!({ "session": shell, "text": "" })));
    assert_masked(&host.ok("read", json!({ "session": shell, "cursor": 0 })));
    assert_masked(&host.ok("search", json!({ "session": shell, "pattern": "." })));
    assert_has(&Host::start(&daemon, &["--no-mask"], json!({})).ok("run", echo), TOKEN);
}

#[test]
fn shellctl_masks_with_a_flag() {
    let (daemon, _client, shell) = start_with_token();
    for args in [
        &["run", "--mask", "-s", &shell, "echo $SERVICE_TOKEN"][..],
        &["run", "--mask", "--json", "-s", &shell, "echo $SERVICE_TOKEN"],
        &["send", "--mask", &shell, "echo $SERVICE_TOKEN"],
        &["read", "--mask", &shell, "--cursor", "0"],
        &["search", "--mask", &shell, "."],
        &["screen", "--mask", &shell],
    ] {
        assert_masked(&daemon.cli(args).exits(0).stdout);
    }
    assert_has(&daemon.cli(&["screen", &shell]).stdout, TOKEN);
}
