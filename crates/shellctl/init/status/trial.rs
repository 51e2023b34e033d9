//! Starts an installed hook, MCP server or launcher as a host would. None is asked anything that reaches the daemon.
//!
//! An error is the end of a sentence that starts with the name of what was tried.

use std::path::Path;
use std::process::Stdio;
use std::time::Duration;

use serde_json::{Value, json};
use shelld_protocol::{PLACEHOLDER_REFUSAL, VERSION, placeholder, placeholder_tag, shorten};
use tokio::io::{AsyncBufReadExt, AsyncReadExt, AsyncWriteExt, BufReader};
use tokio::process::{Child, Command};

use crate::hosts::settings_file::items;
use crate::hosts::{Event, Hook, Tool};
use crate::route::CHECK_ARGUMENT;

const TIME_LIMIT: Duration = Duration::from_secs(10);
const MAX_OUTPUT_BYTES: u64 = 1 << 20;
const MAX_QUOTED_CHARACTERS: usize = 200;
const TOOLS_REQUEST_ID: u64 = 2;

/// This release denies a command with a placeholder by itself, so it is given one and must answer with that denial.
/// Another release might have the daemon audit the call, so it is given a tool that it has nothing to say about.
pub fn run_hook(hook: &Hook, command_line: &str, is_this_release: bool) -> Result<(), String> {
    let event = hook.events.iter().find(|(_, event)| *event == Event::Before).map(|(name, _)| name);
    let tool = hook.tools.iter().find(|(_, tool)| is_this_release && *tool == Tool::Command);
    let call = json!({
        "hook_event_name": event,
        "tool_name": tool.map_or("shellctl_doctor", |(name, _)| name),
        "tool_input": { "command": placeholder("DOCTOR", &placeholder_tag(0)) },
    });
    let is_answer = |answer: &Value| match tool {
        Some(_) => answer["systemMessage"].as_str().is_some_and(|message| message.contains(PLACEHOLDER_REFUSAL)),
        None => answer.is_object(),
    };
    within_limit(async {
        let child = start(&mut shell_command(command_line)?, &[call]).await?;
        expect_answer(child, |line| serde_json::from_str(line).is_ok_and(|answer| is_answer(&answer))).await
    })
}

pub fn run_launcher(path: &Path) -> Result<(), String> {
    let mut command = Command::new(path);
    // With these, Claude Code's launcher would take the argument for a hook's command.
    command.arg(CHECK_ARGUMENT).env_remove("AI_AGENT").env_remove("CLAUDE_PROJECT_DIR");
    within_limit(async { expect_answer(start(&mut command, &[]).await?, |line| line == CHECK_ARGUMENT).await })
}

/// `variables` is the object in the server's entry that holds its environment.
pub fn run_server(program: &str, args: &[&str], variables: &Value) -> Result<(), String> {
    let mut command = Command::new(program);
    command.args(args);
    for (name, value) in variables.as_object().into_iter().flatten() {
        command.env(name, value.as_str().unwrap_or_default());
    }
    let client = json!({ "name": "shellctl doctor", "version": VERSION });
    let greeting = json!({ "protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": client });
    let messages = [
        json!({ "jsonrpc": "2.0", "id": 1, "method": "initialize", "params": greeting }),
        json!({ "jsonrpc": "2.0", "method": "notifications/initialized" }),
        json!({ "jsonrpc": "2.0", "id": TOOLS_REQUEST_ID, "method": "tools/list" }),
    ];
    let parse_reply =
        |line: &str| serde_json::from_str(line).ok().filter(|reply: &Value| reply["id"] == TOOLS_REQUEST_ID);
    within_limit(async {
        let mut child = start(&mut command, &messages).await?;
        let Some(reply) = find_line(&mut child, parse_reply).await else {
            return Err(describe_end(child).await);
        };
        let has_tools = items(&reply["result"]["tools"]).iter().any(|tool| tool["name"] == "terminal_run");
        if has_tools { Ok(()) } else { Err("does not list terminal_run".into()) }
    })
}

/// Hosts on Windows use different shells, so there the words are run without one.
fn shell_command(command_line: &str) -> Result<Command, String> {
    let words = if cfg!(windows) {
        shlex::split(command_line).unwrap_or_default()
    } else {
        ["/bin/sh", "-c", command_line].map(String::from).into()
    };
    let (program, args) = words.split_first().ok_or("has no command")?;
    let mut command = Command::new(program);
    command.args(args);
    Ok(command)
}

fn within_limit(trial: impl Future<Output = Result<(), String>>) -> Result<(), String> {
    let runtime = crate::runtime::build();
    let runtime = runtime.map_err(|error| format!("cannot be tried: {error}"))?;
    let outcome = runtime.block_on(async { tokio::time::timeout(TIME_LIMIT, trial).await });
    // On Windows, threads may still be reading from the child.
    runtime.shutdown_background();
    outcome.unwrap_or_else(|_| Err(format!("does not answer within {TIME_LIMIT:?}")))
}

async fn start(command: &mut Command, messages: &[Value]) -> Result<Child, String> {
    command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).kill_on_drop(true);
    let mut child = command.spawn().map_err(|error| format!("does not start: {error}"))?;
    let input: String = messages.iter().map(|message| format!("{message}\n")).collect();
    if let Some(stdin) = &mut child.stdin {
        // If the program has ended already, its exit tells more than this error would.
        let _ = stdin.write_all(input.as_bytes()).await;
        let _ = stdin.flush().await;
    }
    Ok(child)
}

/// The program must print the answer on a line, and then exit with 0.
async fn expect_answer(mut child: Child, is_answer: impl Fn(&str) -> bool) -> Result<(), String> {
    drop(child.stdin.take());
    let answer = find_line(&mut child, |line| is_answer(line).then_some(())).await;
    if answer.is_some() && child.wait().await.is_ok_and(|status| status.success()) {
        return Ok(());
    }
    Err(describe_end(child).await)
}

/// The first line of stdout that `parse` accepts.
async fn find_line<T>(child: &mut Child, parse: impl Fn(&str) -> Option<T>) -> Option<T> {
    let mut lines = BufReader::new(child.stdout.as_mut()?.take(MAX_OUTPUT_BYTES)).lines();
    while let Ok(Some(line)) = lines.next_line().await {
        if let Some(message) = parse(&line) {
            return Some(message);
        }
    }
    None
}

async fn describe_end(mut child: Child) -> String {
    drop((child.stdin.take(), child.stdout.take()));
    let mut stderr = Vec::new();
    if let Some(pipe) = child.stderr.take() {
        let _ = pipe.take(MAX_OUTPUT_BYTES).read_to_end(&mut stderr).await;
    }
    let mut description = match child.wait().await {
        Ok(status) if !status.success() => format!("fails ({status})"),
        _ => "ends without the right answer".to_owned(),
    };
    if let Some(first_line) = String::from_utf8_lossy(&stderr).lines().next() {
        description += &format!(": {}", shorten(first_line, MAX_QUOTED_CHARACTERS));
    }
    description
}
