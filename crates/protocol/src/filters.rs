//! The outcomes by which `history` and `audit.list` can be narrowed.

use serde::{Deserialize, Serialize};

use crate::{AuditEntry, Decision, RunRow, RunStatus};

/// What has become of a run. Each run has exactly one.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(rename_all = "snake_case")]
pub enum RunOutcome {
    /// It ended with exit code 0, or is a finished edit or undo.
    Ok,
    /// It ended with another exit code or with none, or was interrupted.
    Failed,
    Denied,
    Running,
    /// It waits for a person's answer, or for its caller to repeat the call.
    Pending,
    /// It never started: its request ran out or was withdrawn.
    Expired,
}

/// An audit entry's decision, or `reported` for what a client did itself.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(rename_all = "snake_case")]
pub enum AuditOutcome {
    #[serde(alias = "allowed")]
    Allow,
    #[serde(alias = "asked")]
    Ask,
    #[serde(alias = "denied")]
    Deny,
    Reported,
}

impl RunOutcome {
    /// Gives `None` for a status of a later release.
    pub fn of(row: &RunRow) -> Option<Self> {
        let has_succeeded = row.exit_code.map_or(row.run_kind.is_some(), |code| code == 0) && !row.interrupted;
        Some(match row.status {
            RunStatus::Ended if has_succeeded => Self::Ok,
            RunStatus::Ended => Self::Failed,
            RunStatus::Denied => Self::Denied,
            RunStatus::Running => Self::Running,
            RunStatus::AwaitingApproval | RunStatus::Approved => Self::Pending,
            RunStatus::Expired => Self::Expired,
            RunStatus::Unknown => return None,
        })
    }
}

impl AuditOutcome {
    pub fn of(entry: &AuditEntry) -> Self {
        match entry.decision {
            Some(Decision::Allow) => Self::Allow,
            Some(Decision::Ask) => Self::Ask,
            Some(Decision::Deny) => Self::Deny,
            None => Self::Reported,
        }
    }
}
