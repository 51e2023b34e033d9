//! Params and results of the approval, grant and audit methods.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use crate::params::params;
use crate::results::{result, wire_enum};
use crate::{Action, ApprovalId, By, Decision, GrantId, GrantRule, Part, RunId, SessionId, Timestamp};

/// How far an answer reaches.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(rename_all = "snake_case")]
pub enum Scope {
    /// This request alone.
    #[default]
    Once,
    /// The rest of the session, or without one, of the asking connection.
    Session,
    /// This workspace, until revoked.
    Workspace,
    /// Every workspace, until revoked.
    Always,
}

wire_enum! {
    /// How far a request has come. Only an `open` one can be answered.
    ApprovalStatus {
        Open = "open",
        Allowed = "allowed",
        Denied = "denied",
        Expired = "expired",
        Withdrawn = "withdrawn",
    }
}

params! {
    /// Gives the verdict on some actions, and opens no request.
    CheckParams;
    required {
        /// An absolute folder, widened to the enclosing git root.
        workspace: PathBuf,
    }
    optional {
        /// Give this or `actions`.
        action: Action,
        /// The strictest decides.
        actions: Vec<Action>,
        /// Write the verdict to the audit. Default: false.
        record: bool,
        /// Judge under the `read-only` profile.
        read_only: bool,
        /// Give the verdict that `run` would get. Without it the caller may act by itself, so the walls do not count.
        confined: bool,
    }
}

params! {
    /// Asks leave for something that the client will do itself. Anything but allow is an error.
    RequestParams with ask;
    required {
        /// An absolute folder, widened to the enclosing git root.
        workspace: PathBuf,
    }
    optional {
        /// Give this or `actions`.
        action: Action,
        /// The strictest decides.
        actions: Vec<Action>,
    }
}

params! {
    /// Lists the requests that are still open, oldest first.
    ApprovalListParams;
    optional {
        /// Only those of this workspace.
        workspace: PathBuf,
    }
}

params! {
    /// Answers a request. Only for a person.
    ResolveParams;
    required {
        approval: ApprovalId,
        /// `allow` or `deny`.
        decision: Decision,
    }
    optional {
        /// How far the answer reaches. Default: `once`.
        scope: Scope,
        /// With `allow` for a connection: also allow the other public hosts that its command goes on to ask for.
        all_hosts: bool,
        /// Passed on to the caller with a denial.
        reason: String,
    }
}

params! {
    /// Lists what answers wider than `once` have saved: grants, and denials.
    GrantListParams;
    optional {
        /// Only those that hold in this workspace.
        workspace: PathBuf,
    }
}

params! {
    /// Removes a grant or a saved denial. Only for a person.
    RevokeParams;
    required {
        grant: GrantId,
    }
}

params! {
    /// Removes several grants and saved denials. If an id is unknown, none is removed. Only for a person.
    RevokeManyParams;
    optional {
        /// Give this or `all`.
        grants: Vec<GrantId>,
        /// Remove all that were saved for `workspace` or its sessions. Those of the scope `always` stay.
        all: bool,
        /// Required with `all`, and only for that.
        workspace: PathBuf,
    }
}

params! {
    /// Lists the audit, newest first. Filters combine, and apply before `limit`.
    AuditListParams with filters;
    optional {
        /// Only entries of this workspace.
        workspace: PathBuf,
        /// Default: 50.
        limit: usize,
        /// Give only entries older than the one with this `id`.
        before: u64,
        /// Only entries with this decision.
        outcome: crate::AuditOutcome,
    }
}

params! {
    /// Records something that the client did itself.
    AuditReportParams;
    required {
        /// An absolute folder, widened to the enclosing git root.
        workspace: PathBuf,
        action: Action,
        /// How it went: a text, or any JSON value. 4,096 characters are kept.
        outcome: serde_json::Value,
    }
}

impl Default for Action {
    fn default() -> Self {
        Self::command("")
    }
}

result! {
    /// Leave to go ahead.
    Allowed;
    always {
        /// Always `allow`.
        decision: Decision,
        by: By,
        reason: String,
    }
}

result! {
    /// A request for a person's decision.
    ApprovalRow;
    always {
        approval: ApprovalId,
        workspace: PathBuf,
        status: ApprovalStatus,
        actions: Vec<Action>,
        parts: Vec<Part>,
        /// Why the daemon asks.
        reason: String,
        by: By,
        requested_at: Timestamp,
        expires_at: Timestamp,
        /// A caller is waiting for the answer now.
        waiting: bool,
        /// What a scope wider than `once` would allow or deny. With none, a denial covers the same request.
        rules: Vec<GrantRule>,
    }
    optional {
        run: RunId,
        session: SessionId,
        client: String,
        /// The `reason` that the client gave.
        client_reason: String,
    }
    flags {
        /// If it is allowed, the command runs beyond the walls.
        outside,
    }
}

result! {
    /// Open requests, oldest first.
    Approvals;
    always {
        approvals: Vec<ApprovalRow>,
    }
}

result! {
    /// A saved permission or, with the `decision` `deny`, a saved denial.
    GrantRow;
    always {
        grant: GrantId,
        scope: Scope,
        rule: GrantRule,
        created_at: Timestamp,
    }
    optional {
        /// `deny` for a denial. Absent for a permission.
        decision: Decision,
        /// Where it holds. Absent for `always`.
        workspace: PathBuf,
        /// The session in which it holds.
        session: SessionId,
    }
}

result! {
    /// Grants and saved denials, oldest first.
    Grants;
    always {
        grants: Vec<GrantRow>,
    }
}

result! {
    /// What `grants.revoke_many` has removed, oldest first.
    Revoked;
    always {
        revoked: Vec<GrantRow>,
    }
}

result! {
    /// What a reviewing model was asked and what it said, each cut to a bound.
    ReviewRecord;
    always {
        model: String,
        prompt: String,
        answer: String,
    }
    flags {
        /// The answer came from the cache.
        cached,
    }
}

result! {
    /// One action in the audit: the decision on it, or the outcome that a client reported.
    AuditEntry;
    always {
        id: u64,
        at: Timestamp,
        workspace: PathBuf,
        action: Action,
    }
    optional {
        decision: Decision,
        by: By,
        reason: String,
        /// The name of the client that asked, or that answered.
        client: String,
        /// That client's process id.
        pid: u32,
        /// The `reason` that the asking client gave.
        client_reason: String,
        /// For a person's answer: the name of the client that asked.
        asked_by: String,
        /// With `by` `person`: the name of that person's client.
        decided_by: String,
        session: SessionId,
        /// For the entry that starts a session: its name.
        session_name: String,
        run: RunId,
        approval: ApprovalId,
        outcome: serde_json::Value,
        review: ReviewRecord,
    }
    flags {
        /// The command was to run beyond the walls.
        outside,
    }
}

result! {
    /// Audit entries, newest first.
    AuditEntries;
    always {
        entries: Vec<AuditEntry>,
    }
}
