//! Entries for the audit.

use std::path::Path;

use serde_json::Value;
use shelld_protocol::{Action, AuditEntry, RpcError, Timestamp, Verdict, limits, shorten};

use super::{Approvals, Caller};
use crate::store::Write;

/// How much of a command or of typed text an entry keeps, so that a few huge ones cannot push out all the others.
const TEXT_CHARS: usize = 64 << 10;

/// An entry that says when, where and who.
pub(super) fn entry(caller: &Caller, workspace: &Path) -> AuditEntry {
    let (client, workspace) = (caller.name.clone(), workspace.to_owned());
    AuditEntry { at: Timestamp::now(), workspace, client, pid: caller.pid, ..AuditEntry::default() }
}

/// The same, with a verdict.
pub(super) fn verdict_entry(caller: &Caller, workspace: &Path, verdict: &Verdict) -> AuditEntry {
    let reason = Some(shorten(&verdict.reason, limits::NOTE_BYTES));
    AuditEntry { decision: Some(verdict.decision), by: Some(verdict.by), reason, ..entry(caller, workspace) }
}

/// A copy of `entry` for each action.
pub(super) fn writes<'a>(entry: &'a AuditEntry, actions: &'a [Action]) -> impl Iterator<Item = Write> + 'a {
    actions.iter().map(|action| Write::Audit(Box::new(AuditEntry { action: bounded(action), ..entry.clone() })))
}

fn bounded(action: &Action) -> Action {
    let mut action = action.clone();
    match &mut action {
        Action::Command { command: text, .. } | Action::Input { text: Some(text), .. } if text.len() > TEXT_CHARS => {
            *text = shorten(text, TEXT_CHARS);
        }
        _ => {}
    }
    action
}

impl Approvals {
    /// Records what a client did itself.
    pub fn report(&self, caller: &Caller, workspace: &Path, action: Action, outcome: Value) -> Result<(), RpcError> {
        let text = outcome.as_str().map_or_else(|| outcome.to_string(), str::to_owned);
        let outcome = if text.len() > limits::NOTE_BYTES { shorten(&text, limits::NOTE_BYTES).into() } else { outcome };
        let entry = AuditEntry { outcome: Some(outcome), ..entry(caller, workspace) };
        Ok(self.services.store.commit(writes(&entry, &[action]).collect::<Vec<_>>())?)
    }
}
