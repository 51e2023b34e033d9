//! The MCP tools, called as a model calls them.

use std::fs;

use super::host::Host;
use super::*;

fn start_with_shell(policy: &str) -> (TestDaemon, Host) {
    let daemon = TestDaemon::new(policy);
    let mut host = Host::start(&daemon, &[], json!({}));
    assert_has(&host.ok("create", json!({ "name": "main" })), "session main is idle");
    (daemon, host)
}

fn in_main(command: &str) -> Value {
    json!({ "session": "main", "command": command })
}

#[test]
fn the_tools_are_small_and_need_no_daemon_to_be_listed() {
    let daemon = TestDaemon::new(OPEN);
    let mut host = Host::start(&daemon, &[], json!({}));
    let tools = host.call("tools/list", json!({}))["result"]["tools"].take();
    assert!(tools.to_string().len() < 8000);
    assert!(daemon.try_connect().is_none());
    assert_has(text(&host.call("tools/call", json!({ "name": "approve" }))["error"]["message"]), "no tool");
}

#[test]
fn the_daemon_takes_every_argument_that_is_listed() {
    let (_daemon, mut host) = start_with_shell(OPEN);
    for tool in host.call("tools/list", json!({}))["result"]["tools"].as_array().unwrap() {
        for (name, schema) in tool["inputSchema"]["properties"].as_object().unwrap() {
            let required = tool["inputSchema"]["required"].as_array().into_iter().flatten();
            let mut arguments: Value = required.map(|name| (text(name), "echo")).collect();
            arguments[name] = match text(&schema["type"]) {
                "string" => schema["enum"].get(0).cloned().unwrap_or(json!("sh")),
                "integer" => json!(1),
                "boolean" => json!(true),
                "array" => json!(["tab"]),
                _ => json!({ "a": "b" }),
            };
            let id = host.start_tool(&text(&tool["name"])["terminal_".len()..], arguments);
            let message = host.finish(id).unwrap_or_else(|message| message);
            for error in ["unknown field", "invalid type", "no tool"] {
                assert_lacks(&message, error);
            }
        }
    }
}

#[test]
fn a_result_is_the_output_and_one_line_of_state() {
    let (daemon, mut host) = start_with_shell(OPEN);
    assert_eq!(host.ok("run", in_main("x=42; printf $x; (exit 7)")), "42\n[exit code 7; session main is idle]");
    assert_eq!(host.ok("run", in_main("cd /; echo $x")), "42\n[exit code 0; session main is idle in /]");
    assert_eq!(host.ok("run", json!({ "command": "echo once" })), "once\n[exit code 0]");
    assert_has(&host.ok("list", json!({})), "idle in /; exit code 0 from `cd /; echo $x`");
    assert_eq!(daemon.connect().ok("history", json!({}))["runs"][0]["client"], "mcp:test");
    host.ok("close", json!({ "session": "main" }));
    assert_has(&host.ok("list", json!({})), "no sessions");
    assert_has(&host.fails("run", in_main("true")), "terminal_read still shows");
}

#[test]
fn the_model_can_choose_neither_the_workspace_nor_the_base_environment() {
    let daemon = TestDaemon::new(OPEN);
    let mut client = daemon.start();
    let mut host = Host::spawn(daemon.command(SHELLCTL).arg("mcp").env("FROM_HOST", "yes"), json!({}));
    for name in ["workspace", "base_env", "role", "approval_wait_ms", "read_only"] {
        assert_has(&host.fails("run", json!({ "command": "true", name: "/" })), &format!("has no `{name}`"));
    }
    assert_has(&host.fails("list", json!({ "all": true })), "has no `all`");
    assert_eq!(client.ok("history", json!({}))["runs"], json!([]));
    host.ok("create", json!({ "name": "main", "env": { "chosen": "too" } }));
    assert_has(&host.ok("run", in_main("echo $FROM_HOST $chosen")), "yes too\n");
    assert_has(&host.ok("run", json!({ "command": "echo $FROM_HOST" })), "yes\n");
    let foreign = client.create_shell(json!({ "workspace": daemon.home }));
    assert_has(&host.fails("read", json!({ "session": foreign })), "terminal_list");
}

#[test]
fn harmless_mistakes_in_arguments_are_accepted_and_others_are_named() {
    let (_daemon, mut host) = start_with_shell(OPEN);
    let filled =
        json!({ "command": "echo hi", "session": "", "cwd": null, "env": {}, "wait_ms": "9000", "max_bytes": 99.0 });
    assert_eq!(host.ok("run", filled), "hi\n[exit code 0]");
    assert_has(&host.fails("run", json!({})), "needs `command`");
    assert_has(&host.fails("run", json!({ "comand": "ls" })), "did you mean `command`");
    assert_has(&host.fails("run", json!({ "command": "ls", "wait_ms": -1 })), "`wait_ms`");
    assert_has(&host.fails("run", json!({ "command": "ls", "pattern": "(" })), "`pattern`");
    assert_has(&host.fails("run", json!({ "command": "ls", "session": "main", "cwd": "/" })), "put `cd`");
    assert_has(&host.fails("send", json!({ "session": "main" })), "needs `text` or `keys`");
}

#[test]
fn send_presses_enter_once_unless_told_not_to() {
    let (_daemon, mut host) = start_with_shell(OPEN);
    let prompt = host.ok("run", in_main("while read -p '> ' line; do echo \"<$line>\"; done"));
    assert_eq!(prompt, "> \n[session main is waiting for input: answer with terminal_send]");
    for (mut typed, lines) in [
        (json!({ "text": "a" }), vec!["<a>"]),
        (json!({ "text": "b\n" }), vec!["<b>"]),
        (json!({ "text": "c", "keys": ["Enter"] }), vec!["<c>"]),
        (json!({ "text": "" }), vec!["<>"]),
        (json!({ "text": "dx", "enter": false }), vec![]),
        (json!({ "text": "", "keys": "backspace" }), vec![]),
        (json!({ "enter": true }), vec!["<d>"]),
    ] {
        typed["session"] = json!("main");
        let message = host.ok("send", typed);
        assert_eq!(message.lines().filter(|line| line.starts_with('<')).collect::<Vec<_>>(), lines, "{message}");
    }
    assert_has(&host.ok("send", json!({ "session": "main", "keys": ["ctrl-d"] })), "session main is idle");
    host.ok("run", in_main("sh"));
    assert_has(&host.ok("send", json!({ "session": "main", "text": "echo 'open" })), "; not run yet");
}

#[test]
fn a_late_answer_does_not_become_a_command() {
    let (daemon, mut host) = start_with_shell(OPEN);
    assert_has(&host.ok("run", in_main("read -s -p 'Password: '")), "waiting for a password");
    daemon.connect().ok("interrupt", json!({ "session": "main" }));
    assert_has(&host.fails("send", json!({ "session": "main", "text": "echo late > file" })), "nothing was typed");
    assert_has(&host.fails("send", json!({ "session": "main", "text": "echo late > file" })), "terminal_run runs");
    assert!(!daemon.workspace.join("file").exists());
}

#[test]
fn a_block_for_a_python_prompt_is_carried_out() {
    if !is_installed("python3") {
        return;
    }
    let (_daemon, mut host) = start_with_shell(OPEN);
    host.ok("run", in_main("python3 -q"));
    for (code, printed) in [
        ("for n in [6]:\n    print(n * 7)", "42\n>>> "),
        ("for n in [6]: print(n * 8)\n", "48\n>>> "),
        ("def f(n):\n\tm = n\n\n\treturn m * 9\nprint(f(6))\n", "54\n>>> "),
        ("if True:", "... "),
        ("    print(6 * 11)", "... "),
        ("", "66\n>>> "),
    ] {
        let reply = host.ok("send", json!({ "session": "main", "text": code }));
        assert_has(&reply, printed);
        assert_lacks(&reply, "Error");
    }
}

#[test]
fn a_method_chain_for_nodes_prompt_is_carried_out() {
    if !is_installed("node") {
        return;
    }
    let (_daemon, mut host) = start_with_shell(OPEN);
    host.ok("run", in_main("node"));
    let chain = json!({ "session": "main", "text": "[6]\n  .map(n => n * 7)\n  .join()", "pattern": "'42'" });
    assert_has(&host.ok("send", chain), "pattern matched");
}

#[test]
fn the_next_result_tells_what_happened_between_calls() {
    let (daemon, mut host) = start_with_shell(OPEN);
    daemon.write("job", "until [ -e go ]; do sleep .02; done; echo error $((6 * 7))");
    host.ok("run", in_main("sh job &"));
    daemon.write("go", "");
    let mut person = daemon.person();
    eventually("the job to end", || person.rows("list", "sessions")[0]["jobs"] == 0);
    person.run("main", "echo by hand");
    let result = host.ok("run", in_main("echo next"));
    for part in ["error 42\n", "by hand\n[this command:]\nnext\n", "a person has typed", "job of `sh job &`"] {
        assert_has(&result, part);
    }
    assert_eq!(host.ok("run", in_main("echo last")), "last\n[exit code 0; session main is idle]");
}

#[test]
fn a_server_is_started_waited_for_and_stopped() {
    let (daemon, mut host) = start_with_shell(OPEN);
    let mut serve = in_main("echo ready; until [ -e go ]; do sleep .02; done; echo served; sleep 600");
    serve["pattern"] = json!("ready");
    assert_has(&host.ok("run", serve), "ready\n[pattern matched; session main is still running");
    assert_has(&host.fails("run", in_main("true")), "without `session`");
    daemon.write("go", "");
    assert!(host.ok("read", json!({ "session": "main", "pattern": "served" })).starts_with("served\n["));
    let stopped = host.ok("interrupt", json!({ "session": "main" }));
    assert_has(&stopped, "[interrupted; exit code 130; session main is idle]");
    assert_lacks(&stopped, "served");
}

#[test]
fn all_of_a_long_output_is_reached_by_following_the_results() {
    let daemon = TestDaemon::new(OPEN);
    let mut host = Host::start(&daemon, &[], json!({}));
    let after = |message: &str, mark: &str| -> String {
        let (_, rest) = message.split_once(mark).unwrap();
        rest.chars().take_while(|c| !" ;]".contains(*c)).collect()
    };
    let cut = host.ok("run", json!({ "command": "seq 20000" }));
    assert!(cut.len() < 17_000);
    let session = after(&cut, "session ");
    let end = after(&cut, "end=");
    let mut cursor = after(&cut, "cursor=");
    let mut whole = cut[..cut.find("[...").unwrap()].to_owned();
    loop {
        let page = host.ok("read", json!({ "session": session, "cursor": cursor, "end": end }));
        whole += &page[..page.rfind('[').unwrap()];
        if !page.contains("more follows") {
            break;
        }
        cursor = after(&page, "cursor=");
    }
    whole += &cut[cut.find("...]\n").unwrap() + 5..cut.rfind('[').unwrap()];
    assert_eq!(whole.replace("\n\n", "\n").replace('\n', ""), numbers(20000).replace('\n', ""));
    let found = host.ok("search", json!({ "session": session, "pattern": "^12345$", "context": 1 }));
    assert!(found.starts_with("  12344\n") && found.contains(": 12345\n  12346\n[1 match"), "{found}");
}

#[test]
fn a_full_screen_program_is_shown_as_its_screen() {
    if !is_installed("less") {
        return;
    }
    let (daemon, mut host) = start_with_shell(OPEN);
    daemon.write("long", &numbers(500));
    assert_has(&host.ok("run", in_main("less long")), "[full screen; session main is waiting for input");
    let paged = host.ok("send", json!({ "session": "main", "text": "G", "enter": false }));
    assert!(paged.starts_with("462\n463\n"), "{paged}");
}

#[test]
fn a_small_change_of_a_screen_is_shown_as_its_rows() {
    let (_daemon, mut host) = start_with_shell(OPEN);
    let program = r"printf '\033[?1049h\033[H'; seq -f 'this is line %g' 30; while read -sn1 key; do printf '\033[3H%s\033[K' $key; done";
    assert_has(&host.ok("run", in_main(program)), "this is line 3\n");
    let press = json!({ "session": "main", "text": "x", "enter": false });
    let changed = host.ok("send", press.clone());
    assert!(changed.starts_with("row 3: x\n[full screen, only the rows that changed"), "{changed}");
    assert!(host.ok("send", press).starts_with("[full screen, unchanged"));
    assert_has(&host.ok("read", json!({ "session": "main" })), "this is line 2\nx\nthis is line 4\n");
}

#[test]
fn a_long_wait_reports_progress_and_its_cancellation_stops_nothing() {
    let (daemon, mut host) = start_with_shell(OPEN);
    let arguments = in_main("until [ -e go ]; do sleep .02; done; echo finished");
    let call = json!({ "name": "terminal_run", "arguments": arguments, "_meta": { "progressToken": "p" } });
    let id = host.request("tools/call", call);
    assert_eq!(host.expect("notifications/progress")["params"]["progressToken"], "p");
    eventually("the command to start", || daemon.connect().state("main") == "running");
    host.cancel(id);
    assert_has(&host.ok("read", json!({ "session": "main" })), "still running");
    daemon.write("go", "");
    let ended = host.ok("read", json!({ "session": "main", "wait_ms": u64::MAX }));
    assert_has(&ended, "finished\n[exit code 0; session main is idle]");
}

#[test]
fn sessions_outlive_the_daemon_and_the_server() {
    let (daemon, mut host) = start_with_shell(OPEN);
    host.ok("run", in_main("x=kept"));
    daemon.restart();
    assert_has(&host.ok("run", in_main("echo $x")), "kept\n");

    let id = host.start_tool("run", in_main("echo once >> count; until [ -e go ]; do sleep .02; done"));
    eventually("the command to start", || daemon.workspace.join("count").exists());
    daemon.kill();
    assert_has(&host.finish(id).unwrap_err(), "before you repeat the call");
    daemon.write("go", "");
    assert_has(&host.ok("read", json!({ "session": "main", "until": "exit" })), "exit code 0");

    drop(host.server.stdin.take());
    assert!(eventually_some("the server to end", || host.server.try_wait().unwrap()).success());
    assert_has(&Host::start(&daemon, &[], json!({})).ok("run", in_main("cat count; echo $x")), "once\nkept\n[");
    assert_eq!(fs::read_to_string(daemon.workspace.join("count")).unwrap(), "once\n");
}

#[test]
fn the_workspace_is_the_flag_else_a_root_else_the_folder() {
    let daemon = TestDaemon::new(OPEN);
    let root = daemon.root.join("a root");
    fs::create_dir(&root).unwrap();
    let uri = |path: &std::path::Path| json!({ "uri": format!("file://{}", path.display()).replace(' ', "%20") });
    let pwd = json!({ "command": "pwd" });
    let with_roots = json!({ "roots": { "listChanged": true } });
    let mut host = Host::start(&daemon, &[], with_roots.clone());
    for (roots, expected) in [
        (
            json!([{ "uri": "https://example.com" }, uri(&daemon.root.join("gone")), uri(&root), uri(&daemon.home)]),
            &root,
        ),
        (json!([uri(&root), uri(&daemon.workspace)]), &daemon.workspace),
        (json!([uri(&daemon.home)]), &daemon.home),
        (json!([]), &daemon.workspace),
    ] {
        let id = host.start_tool("run", pwd.clone());
        let request = host.expect("roots/list");
        host.reply(&request, json!({ "roots": roots }));
        let expected = format!("{}\n[exit code 0]", expected.display());
        assert_eq!([host.finish(id).unwrap(), host.ok("run", pwd.clone())], [expected.as_str(); 2]);
        host.write(json!({ "method": "notifications/roots/list_changed" }));
    }
    let mut given = Host::start(&daemon, &["--workspace", root.to_str().unwrap()], with_roots);
    assert_has(&given.ok("run", pwd), "a root\n");
    daemon.cli(&["mcp", "--workspace", "/no/such"]).outputs("", 125).stderr_has("/no/such");
}

#[test]
fn a_daemon_that_cannot_start_is_explained() {
    let daemon = TestDaemon::new(OPEN);
    daemon.set_config("max_sesions = 1\n");
    let message = Host::start(&daemon, &[], json!({})).fails("list", json!({}));
    assert_has(&message, "max_sesions");
}

#[test]
fn lines_of_stderr_are_marked_and_reached_by_their_own_cursors() {
    let daemon = TestDaemon::new(OPEN);
    let command = "echo hit out; seq 100 >&2; seq -f 'hit %g' 60 >&2";
    let session = daemon.start().ok("run", json!({ "command": command, "tty": false }))["session"].take();
    let mut host = Host::start(&daemon, &[], json!({}));
    let found = host.ok("search", json!({ "session": session, "pattern": "hit" }));
    assert!(found.starts_with("0: hit out\nstderr 292: hit 1\n"), "{found}");
    let read = host.ok("read", json!({ "session": session, "stream": "stderr", "cursor": 292, "max_bytes": 256 }));
    assert!(read.starts_with("hit 1\n") && read.contains("terminal_read stream=stderr cursor="), "{read}");

    let (_, cursor) = found.trim_end_matches(']').split_once("terminal_search stream=stderr cursor=").unwrap();
    let rest = host.ok("search", json!({ "session": session, "pattern": "hit", "stream": "stderr", "cursor": cursor }));
    assert!(rest.starts_with("stderr ") && rest.contains(": hit 50\n") && rest.contains("[11 matches"), "{rest}");
}
