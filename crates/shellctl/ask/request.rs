//! A request for approval, with what else is needed to describe it.

use std::ops::Deref;

use shelld_client::Client;
use shelld_protocol::{Action, ApprovalRow, RunRow};

use crate::run_lookup::RunLookup;

#[derive(Default)]
pub struct Request {
    pub row: ApprovalRow,
    /// The command that wants to connect, or the undo that wants to write, if it is known.
    pub command: Option<String>,
}

impl Request {
    pub fn look_up(client: &Client, row: ApprovalRow) -> Self {
        let run = Self::lookup(&row).and_then(|lookup| lookup.fetch(client));
        Self::new(row, run)
    }

    /// The lookup of the run for [`new`](Self::new), if it needs one.
    pub fn lookup(row: &ApprovalRow) -> Option<RunLookup> {
        let run = row.run.as_ref().filter(|_| is_for_connections(row) || is_for_undo(row))?;
        Some(RunLookup::new(&row.workspace, run))
    }

    pub fn new(row: ApprovalRow, run: Option<RunRow>) -> Self {
        Self { command: run.map(|run| run.command), row }
    }
}

impl Deref for Request {
    type Target = ApprovalRow;

    fn deref(&self) -> &ApprovalRow {
        &self.row
    }
}

/// Of the requests to write files, only an undo's has a run.
pub fn is_for_undo(row: &ApprovalRow) -> bool {
    row.run.is_some() && matches!(row.actions.first(), Some(Action::WriteFile { .. }))
}

/// Whether a running command waits to connect.
pub fn is_for_connections(row: &ApprovalRow) -> bool {
    !row.actions.is_empty() && row.actions.iter().all(|action| matches!(action, Action::Connect { .. }))
}
