//! Entries for the audit.

use std::path::Path;

use shelld_protocol::{Action, AuditEntry, RunRow, Timestamp, Verdict, limits, shorten};

use super::caller::Caller;
use super::env_secrets::EnvSecrets;
use crate::store::Write;

/// How much of a command or of typed text an entry keeps, so that a few huge ones cannot push out all the others.
const MAX_TEXT_CHARS: usize = 64 << 10;

/// An entry that says when, where and who.
pub fn entry(caller: &Caller, workspace: &Path) -> AuditEntry {
    AuditEntry {
        at: Timestamp::now(),
        workspace: workspace.to_owned(),
        client: caller.name.clone(),
        pid: caller.pid,
        ..AuditEntry::default()
    }
}

/// An entry that also gives a verdict.
pub fn verdict_entry(caller: &Caller, workspace: &Path, verdict: &Verdict) -> AuditEntry {
    AuditEntry {
        decision: Some(verdict.decision),
        by: Some(verdict.by),
        outside: verdict.outside,
        reason: Some(shorten(&verdict.reason, limits::NOTE_BYTES)),
        ..entry(caller, workspace)
    }
}

/// A copy of `entry` for each action, and then the command's row in the history if it has one.
pub fn writes(entry: &AuditEntry, actions: &[Action], run: Option<&RunRow>) -> Vec<Write> {
    let mut writes = Vec::new();
    let secrets = EnvSecrets::of(actions);
    for action in actions {
        let mut entry = AuditEntry { action: shortened(action), ..entry.clone() };
        secrets.hide_in_entry(&mut entry);
        writes.push(Write::Audit(Box::new(entry)));
    }
    if let Some(run) = run {
        writes.push(Write::run(run));
    }
    writes
}

fn shortened(action: &Action) -> Action {
    let mut action = action.clone();
    if let Action::Command { command: text, .. } | Action::Input { text: Some(text), .. } = &mut action
        && text.len() > MAX_TEXT_CHARS
    {
        *text = shorten(text, MAX_TEXT_CHARS);
    }
    if let Action::Input { shown: Some(text), .. } = &mut action {
        *text = shorten(text, MAX_TEXT_CHARS);
    }
    action
}
