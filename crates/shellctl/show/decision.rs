//! Says who decided on a request, and why it was made or denied. The text is not escaped.

use shelld_protocol::By;

use super::format::or_dash;

/// Such as `rule` or `person (vscode)`.
pub fn decider(by: Option<By>, decided_by: Option<&str>) -> String {
    match (by, decided_by) {
        (Some(by), Some(client)) => format!("{} ({client})", by.as_str()),
        _ => or_dash(by.map(By::as_str)),
    }
}

/// The lines that go under a row of a table.
pub fn reasons(client_reason: Option<&str>, denial_reason: Option<&str>) -> Vec<String> {
    let mut lines = Vec::new();
    lines.extend(client_reason.map(|reason| format!("the client says: {reason}")));
    lines.extend(denial_reason.map(|reason| format!("denied: {reason}")));
    lines
}
