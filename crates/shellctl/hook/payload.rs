//! What a host writes to the hook's stdin.

use std::io::Read;
use std::path::PathBuf;

use serde::Deserialize;
use serde_json::value::RawValue;
use serde_json::{Map, Value};
use shelld_protocol::{Action, limits, shorten};

use super::tools;
use crate::context::absolute;

/// It holds whole files, as they are written or read.
const PAYLOAD_BYTES: u64 = 64 << 20;
/// The numbers and flags of a tool's response that the audit keeps.
const OUTCOME_FIELDS: usize = 16;

pub struct Payload {
    pub moment: Moment,
    pub cwd: PathBuf,
    /// At least one.
    pub actions: Vec<Action>,
}

pub enum Moment {
    Before,
    /// With how it went.
    After(Value),
}

/// Input and response stay unparsed until they are needed, so that a flaw in another tool's is no concern of ours.
#[derive(Deserialize)]
struct Envelope<'a> {
    hook_event_name: String,
    cwd: Option<PathBuf>,
    tool_name: Option<String>,
    #[serde(borrow)]
    tool_input: Option<&'a RawValue>,
    #[serde(borrow)]
    tool_response: Option<&'a RawValue>,
}

impl Payload {
    /// Gives `None` for an event or a tool that there is nothing to say about.
    pub fn read(source: impl Read) -> Result<Option<Self>, String> {
        let mut bytes = Vec::with_capacity(8 << 10);
        source
            .take(PAYLOAD_BYTES + 1)
            .read_to_end(&mut bytes)
            .map_err(|error| format!("cannot read stdin: {error}"))?;
        if bytes.len() as u64 > PAYLOAD_BYTES {
            return Err(format!("the payload has more than {PAYLOAD_BYTES} bytes"));
        }
        // PowerShell puts a BOM before what it pipes.
        let json = bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&bytes).trim_ascii_start();
        if !json.starts_with(b"{") {
            return Err("the payload is not a JSON object".into());
        }
        let envelope: Envelope =
            serde_json::from_slice(json).map_err(|error| format!("the payload is malformed: {error}"))?;
        let moment = match envelope.hook_event_name.as_str() {
            "PreToolUse" | "BeforeTool" => Moment::Before,
            "PostToolUse" | "AfterTool" => Moment::After(outcome(envelope.tool_response, false)),
            "PostToolUseFailure" => Moment::After(outcome(envelope.tool_response, true)),
            _ => return Ok(None),
        };
        let name = envelope.tool_name.ok_or("the payload has no `tool_name`")?;
        let Some(tool) = tools::named(&name) else { return Ok(None) };
        let cwd = absolute(&envelope.cwd.unwrap_or_else(|| ".".into())).map_err(|failure| failure.to_string())?;
        let actions = serde_json::from_str(envelope.tool_input.map_or("{}", RawValue::get))
            .map_err(|error| error.to_string())
            .and_then(|input| tool.actions(&input, &cwd))
            .map_err(|problem| format!("the `tool_input` of {name} is malformed: {problem}"))?;
        Ok((!actions.is_empty()).then_some(Self { moment, cwd, actions }))
    }
}

/// Keeps a response's numbers, flags and error. Its texts are files and output, which may hold secrets.
fn outcome(response: Option<&RawValue>, has_failed: bool) -> Value {
    let response: Map<_, _> = response.and_then(|json| serde_json::from_str(json.get()).ok()).unwrap_or_default();
    let error = response.get("error").and_then(|error| error.get("message").unwrap_or(error).as_str());
    let error = error.filter(|error| !error.is_empty()).map(|error| shorten(error, limits::PREVIEW_CHARS));
    let facts = response.into_iter().filter(|(_, value)| value.is_number() || value.is_boolean());
    let mut outcome: Map<_, _> = facts.take(OUTCOME_FIELDS).collect();
    outcome.insert("status".into(), if has_failed || error.is_some() { "failed" } else { "ran" }.into());
    outcome.extend(error.map(|error| ("error".into(), error.into())));
    outcome.into()
}
