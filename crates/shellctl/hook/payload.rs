//! Reads the tool call that a host describes on the hook's stdin.

use std::io::{self, Read};
use std::path::PathBuf;

use serde::Deserialize;
use serde_json::Value;
use serde_json::value::RawValue;
use shelld_client::Deadline;
use shelld_protocol::{Action, decode_text, holds_authentic_placeholder};

use super::actions::{self, Origin};
use super::outcome;
use crate::context::absolute_from_last_known_dir;
use crate::hosts::{self, CallDetails, Event, Hook, Tool};

/// This is generous because a payload holds whole files, as they are written or read.
const MAX_PAYLOAD_BYTES: u64 = 64 << 20;

pub struct ToolCall {
    pub cwd: PathBuf,
    pub tool: Tool,
    pub input: Value,
    /// There is at least one.
    pub actions: Vec<Action>,
    /// How the call went. `None` if it has not run yet.
    pub outcome: Option<Value>,
    /// It would write a placeholder from masked output, or run a command with one.
    pub uses_placeholder: bool,
}

/// The input and the response are parsed only when needed, so that a flaw in an unrelated tool's blocks nothing.
#[derive(Deserialize)]
struct Payload<'a> {
    hook_event_name: String,
    cwd: Option<PathBuf>,
    tool_name: Option<String>,
    #[serde(borrow)]
    tool_input: Option<&'a RawValue>,
    #[serde(borrow)]
    tool_response: Option<&'a RawValue>,
    #[serde(borrow)]
    error: Option<&'a RawValue>,
    tool_use_id: Option<String>,
    transcript_path: Option<PathBuf>,
}

impl ToolCall {
    /// Gives `None` for an event or a tool that the hook has nothing to say about.
    pub fn read(hook: &'static Hook, deadline: &Deadline) -> Result<Option<Self>, String> {
        let bytes = read_bytes(deadline.reader(io::stdin()))?;
        // PowerShell puts a byte order mark before what it pipes.
        let text = decode_text(&bytes).map_err(|_| "the payload is malformed: it is not UTF-8")?;
        let json = text.trim_ascii_start();
        if !json.starts_with('{') {
            return Err("the payload is not a JSON object".into());
        }
        let payload: Payload =
            serde_json::from_str(json).map_err(|error| format!("the payload is malformed: {error}"))?;

        let Some(event) = hosts::find_event(&payload.hook_event_name) else { return Ok(None) };
        let name = payload.tool_name.ok_or("the payload has no `tool_name`")?;
        let Some(tool) = hosts::find_tool(hook, &name) else { return Ok(None) };
        let cwd = payload.cwd.unwrap_or_else(|| ".".into());
        let cwd = absolute_from_last_known_dir(&cwd).map_err(|failure| failure.to_string())?;
        let details = CallDetails {
            id: payload.tool_use_id,
            transcript: payload.transcript_path,
            response: parse_leniently(payload.tool_response),
            error: parse_leniently(payload.error).as_str().map(str::to_owned),
        };
        let origin = Origin { hook, details: &details, cwd: &cwd, deadline };
        let (input, actions) = parse_input(tool, payload.tool_input, &origin)
            .map_err(|problem| format!("the `tool_input` of {name} is malformed: {problem}"))?;
        if actions.is_empty() {
            return Ok(None);
        }
        let outcome = (event != Event::Before).then(|| outcome::describe(hook, event, tool, &details));
        let may_write = tool.runs_commands() || matches!(tool, Tool::Write | Tool::WriteFound | Tool::Patch);
        let uses_placeholder =
            may_write && payload.tool_input.is_some_and(|input| holds_authentic_placeholder(input.get()));
        Ok(Some(Self { cwd, tool, input, actions, outcome, uses_placeholder }))
    }
}

fn read_bytes(source: impl Read) -> Result<Vec<u8>, String> {
    let mut bytes = Vec::with_capacity(8 << 10);
    source
        .take(MAX_PAYLOAD_BYTES + 1)
        .read_to_end(&mut bytes)
        .map_err(|error| format!("cannot read stdin: {error}"))?;
    if bytes.len() as u64 > MAX_PAYLOAD_BYTES {
        return Err(format!("the payload has more than {MAX_PAYLOAD_BYTES} bytes"));
    }
    Ok(bytes)
}

fn parse_input(tool: Tool, input: Option<&RawValue>, origin: &Origin) -> Result<(Value, Vec<Action>), String> {
    let json = input.map_or("{}", RawValue::get);
    let input = serde_json::from_str(json).map_err(|error| error.to_string())?;
    let actions = actions::of_call(tool, &input, origin)?;
    Ok((Value::Object(input), actions))
}

/// A host may cut output between the halves of a surrogate pair, which Rust cannot hold. No output is kept, so such
/// escapes are turned into other characters, and the rest can still be read.
fn parse_leniently(json: Option<&RawValue>) -> Value {
    let Some(json) = json.map(RawValue::get) else { return Value::Null };
    serde_json::from_str(json).or_else(|_| serde_json::from_str(&json.replace(r"\ud", r"\u0"))).unwrap_or_default()
}
