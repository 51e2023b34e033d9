//! Finds a run's row in the history by its id.

use std::path::Path;

use shelld_client::Client;
use shelld_protocol::{HistoryParams, RunId, RunRow, Runs};

pub struct RunLookup(HistoryParams);

impl RunLookup {
    pub fn new(workspace: &Path, run: &RunId) -> Self {
        Self(HistoryParams { workspace: workspace.into(), run: Some(run.clone()), ..Default::default() })
    }

    /// Gives `None` unless there is exactly one run.
    pub fn of_only(workspace: &Path, runs: &[RunId]) -> Option<Self> {
        let [run] = runs else { return None };
        Some(Self::new(workspace, run))
    }

    /// The row only adds to a message, so a call that fails gives `None`.
    pub fn fetch(&self, client: &Client) -> Option<RunRow> {
        client.call(&self.0).ok()?.runs.pop()
    }

    /// The call, for a caller that makes it by itself and passes the result to [`row_in`](Self::row_in).
    pub fn params(&self) -> HistoryParams {
        self.0.clone()
    }

    pub fn row_in(&self, history: Option<Runs>) -> Option<RunRow> {
        history?.runs.into_iter().find(|row| Some(&row.run) == self.0.run.as_ref())
    }
}
