//! A request for approval as a form for the host to show, and the user's answer to it.

use rmcp::model::{ElicitRequest, ElicitRequestParams, ElicitResult, ElicitationAction};
use serde_json::json;
use shelld_protocol::{ApprovalId, ApprovalRow, Decision, ResolveParams, Scope, escape, shorten};

use crate::ask::describe;

/// What a dialog can be trusted to show whole. A longer request is left to `shellctl approve`.
const MESSAGE_BYTES: usize = 4000;
const MESSAGE_LINES: usize = 60;
const NOTE_CHARS: usize = 300;

pub fn form(row: &ApprovalRow) -> Option<ElicitRequest> {
    let note = |text: &str| escape(&shorten(text, NOTE_CHARS));
    let mut lines = vec![format!("Allow this in {}?", note(&row.workspace.to_string_lossy()))];
    for action in &row.actions {
        lines.extend(action.to_string().trim_end_matches('\n').split('\n').map(|line| format!("│ {}", escape(line))));
        lines.extend(describe::details(action, row).iter().map(|detail| escape(detail)));
    }
    lines.push(note(&row.reason));
    lines.extend(row.client_reason.iter().map(|reason| format!("The agent says: {}", note(reason))));
    let mut scopes = vec!["once"];
    if !row.rules.is_empty() {
        let rules: Vec<_> = row.rules.iter().map(|rule| escape(&rule.to_string())).collect();
        lines.push(format!("A wider scope also allows from now on: {}", rules.join(", ")));
        scopes.extend(["session", "workspace"]);
    }
    let message = lines.join("\n");
    if message.len() > MESSAGE_BYTES || lines.len() > MESSAGE_LINES {
        return None;
    }
    // The field is there even with one choice, because some hosts accept an empty form without showing it.
    let scope = json!({ "type": "string", "title": "Scope", "enum": scopes, "default": "once" });
    let requested_schema =
        serde_json::from_value(json!({ "type": "object", "properties": { "scope": scope } })).ok()?;
    Some(ElicitRequest::new(ElicitRequestParams::FormElicitationParams { meta: None, message, requested_schema }))
}

/// `None` if the user dismissed the form, or the host sent what the form did not offer.
pub fn resolution(approval: &ApprovalId, answer: &ElicitResult) -> Option<ResolveParams> {
    let scope = answer.content.as_ref().map(|content| &content["scope"]).filter(|scope| !scope.is_null());
    let (decision, scope) = match (&answer.action, scope.map_or(Some("once"), |scope| scope.as_str())) {
        (ElicitationAction::Accept, Some("once")) => (Decision::Allow, None),
        (ElicitationAction::Accept, Some("session")) => (Decision::Allow, Some(Scope::Session)),
        (ElicitationAction::Accept, Some("workspace")) => (Decision::Allow, Some(Scope::Workspace)),
        (ElicitationAction::Decline, _) => (Decision::Deny, None),
        _ => return None,
    };
    Some(ResolveParams { approval: approval.clone(), decision, scope, reason: None })
}
