//! The key with which an agent reaches its model.

use crate::support::*;

const KEY: &str = "made-up-4f1c9b27d0e8a3";

fn with_key(mut params: Value) -> Value {
    params["base_env"] = json!({ "PATH": "/usr/bin:/bin", "ANTHROPIC_API_KEY": KEY, "STAGE": "local" });
    params
}

#[test]
fn a_list_of_variables_asks_only_if_it_would_show_the_key() {
    let daemon = TestDaemon::new(OPEN);
    let mut client = daemon.start();
    let session = client.create_shell(with_key(json!({})));
    for command in ["env", "env -u A | sort", "printenv", "set | grep KEY", "export -p", "declare -x", "sh -c env"] {
        client.needs_approval("run", with_key(json!({ "command": command })));
        client.needs_approval("run", json!({ "session": session, "command": command }));
        assert_lacks(text(&client.ok("run", with_key(json!({ "command": command, "mask": true })))["output"]), KEY);
        client.ok("run", json!({ "command": command }));
    }
    for command in ["printenv STAGE", "env A=1 printenv STAGE", "set -e; export B=2; echo $STAGE"] {
        assert_output(&client.run(&session, command), "local\n", 0);
    }
}

#[test]
fn printing_the_key_by_name_asks_and_using_it_does_not() {
    let daemon = TestDaemon::new(OPEN);
    let mut client = daemon.start();
    for command in [
        "echo $OPENAI_API_KEY",
        "printf %s \"${GEMINI_API_KEY:0:12}\"",
        "printenv ANTHROPIC_API_KEY | rev",
        "cut -c1-9 <<< \"$OPENAI_API_KEY\"",
    ] {
        assert_eq!(client.check(command), "ask", "{command}");
    }
    for command in [
        "test -n \"$OPENAI_API_KEY\" && echo set",
        "echo ${OPENAI_API_KEY:+set} ${#OPENAI_API_KEY} OPENAI_API_KEY",
        "python3 app.py --key \"$OPENAI_API_KEY\"",
    ] {
        assert_eq!(client.check(command), "allow", "{command}");
    }
}

#[test]
fn the_hook_asks_before_a_hosts_own_shell_lists_the_key() {
    let daemon = TestDaemon::new(OPEN);
    let call = json!({ "hook_event_name": "PreToolUse", "tool_name": "Bash", "tool_input": { "command": "env" } });
    let decision = |key: &str| {
        let mut hook = daemon.command(SHELLCTL);
        hook.args(["hook", "claude-code"]).env("ANTHROPIC_API_KEY", key);
        Running::spawn(&mut hook, &call.to_string()).finish().json()["hookSpecificOutput"]["permissionDecision"].clone()
    };
    assert_eq!((decision(""), decision(KEY)), (Value::Null, json!("ask")));
}
