//! Set-ups and daemons of an earlier release.

use std::io::{BufRead, BufReader, Write};
use std::os::unix::net::UnixListener;
use std::{fs, thread};

use super::doctor::{agents_check, assert_init_mends};
use super::hook::{bash, hook};
use super::init::write_in_home;
use super::*;

fn old_hooks(program: &str, words: &str, matcher: &str, events: &[&str]) -> String {
    let entry = json!({ "type": "command", "command": format!("{} hook {words}", shlex::try_quote(program).unwrap()) });
    let groups = events.iter().map(|event| ((*event).to_owned(), json!([{ "matcher": matcher, "hooks": [entry] }])));
    json!({ "hooks": groups.collect::<serde_json::Map<_, _>>() }).to_string()
}

#[test]
fn doctor_names_what_is_out_of_date_and_its_remedy_mends_it() {
    let events = ["BeforeTool", "AfterTool"];
    let narrow = old_hooks(SHELLCTL, "gemini --enforce", "^(run_shell_command)$", &events);
    for (hooks, status, problem, words) in [
        (narrow, "warn", "grep_search", "gemini --enforce"),
        (old_hooks(SHELLCTL, "gemini", ".*", &["BeforeTool"]), "warn", "no hook for AfterTool", "gemini"),
        (old_hooks("/old/shellctl", "gemini", ".*", &events), "fail", "/old/shellctl", "gemini"),
    ] {
        let daemon = TestDaemon::new(OPEN);
        write_in_home(&daemon, ".gemini/settings.json", hooks);
        assert_init_mends(&daemon, status, problem, &format!("{words} --no-route"));
    }
}

#[test]
fn a_set_up_of_the_last_release_works_and_comes_out_whole_after_an_upgrade() {
    let own = "{\n  \"theme\": \"dark\"\n}\n";
    let group = json!({ "matcher": "^(run_shell_command|read_file|write_file|replace|web_fetch)$", "hooks": [
        { "type": "command", "command": format!("{} hook gemini", shlex::try_quote(SHELLCTL).unwrap()), "timeout": 60_000 },
    ] });
    for is_upgraded in [false, true] {
        let daemon = TestDaemon::new(OPEN);
        let server = json!({ "command": SHELLCTL, "args": ["mcp"], "env": { "SHELLD_HOME": daemon.state } });
        let hooks = json!({ "BeforeTool": [group], "AfterTool": [group] });
        let old = json!({ "theme": "dark", "hooks": hooks, "mcpServers": { "shelld": server } });
        let file = write_in_home(&daemon, ".gemini/settings.json", format!("{old:#}\n"));
        let check = agents_check(&daemon, "warn");
        assert_has(text(&check["detail"]), "out of date in `trust`");
        assert_has(text(&check["detail"]), "`shellctl init gemini` routes it");
        if is_upgraded {
            daemon.cli(&["init", "gemini"]).exits(0);
            assert_eq!(agents_check(&daemon, "ok")["detail"], "Gemini CLI: up to date and working");
        }
        daemon.cli(&["init", "gemini", "--remove"]).exits(0);
        assert_eq!(fs::read_to_string(&file).unwrap(), own);
        assert_eq!(files_under(&daemon.home), [file]);
    }
}

#[test]
fn codex_is_told_to_pass_on_variables_and_the_users_own_stay() {
    let daemon = TestDaemon::new(OPEN);
    let own = "model = 'x'\n";
    let old_entry = format!("{own}\n[mcp_servers.shelld]\ncommand = 'shellctl'\nargs = ['mcp']\n");
    write_in_home(&daemon, ".codex/hooks.json", old_hooks(SHELLCTL, "codex", ".*", &["PreToolUse", "PostToolUse"]));
    let config = write_in_home(&daemon, ".codex/config.toml", &old_entry);
    assert_has(text(&agents_check(&daemon, "warn")["detail"]), "SSH_AUTH_SOCK");

    fs::write(&config, old_entry + "env_vars = ['MINE', 'DISPLAY']\n").unwrap();
    daemon.cli(&["init", "codex"]).exits(0);
    let updated = fs::read_to_string(&config).unwrap();
    assert_has(&updated, "env_vars = ['MINE', 'DISPLAY', \"SHELLD_HOME\", \"SSH_AUTH_SOCK\"");
    assert_eq!(updated.matches("'DISPLAY'").count() + updated.matches("\"DISPLAY\"").count(), 1);
    assert_eq!(agents_check(&daemon, "warn")["detail"], "Codex: it skips its hook until you trust it");
    daemon.cli(&["init", "codex", "--remove"]).exits(0);
    assert_eq!(fs::read_to_string(&config).unwrap(), own);
}

#[test]
fn codex_is_still_answered_by_a_daemon_that_refuses_a_newer_field() {
    let daemon = TestDaemon::new(OPEN);
    let listener = UnixListener::bind(daemon.socket()).unwrap();
    let old_daemon = thread::spawn(move || {
        let (stream, _) = listener.accept().unwrap();
        for line in BufReader::new(&stream).lines().map_while(Result::ok) {
            let call: Value = serde_json::from_str(&line).unwrap();
            let mut reply = if call["method"] == "hello" {
                json!({ "result": { "version": "0.0.1", "protocol": 1 } })
            } else if line.contains("has_unjudged_input") {
                json!({ "error": { "code": -32602, "message": "param `action.has_unjudged_input`: unknown name" } })
            } else {
                json!({ "result": { "decision": "deny", "reason": "An old rule.", "by": "rule", "parts": [] } })
            };
            reply["id"] = call["id"].clone();
            writeln!(&stream, "{reply}").unwrap();
        }
    });
    let answer = hook(&daemon, &["codex"], &[], bash(&daemon, "ls")).exits(0).json();
    assert_eq!(answer["systemMessage"], "shelld: An old rule.");
    old_daemon.join().unwrap();
}
