//! `history`.

use shelld_protocol::{HistoryParams, RpcError, RunId, Runs};

use crate::ops::call::Call;
use crate::ops::filters::FilterParams;
use crate::ops::handler::Handler;
use crate::store::{Page, run_number};
use crate::util::sync::blocking;
use crate::util::validate;

const DEFAULT_ROWS: usize = 50;

impl Handler for HistoryParams {
    async fn handle(self, call: Call) -> Result<Runs, RpcError> {
        let workspace = call.workspace(&self.workspace).await?;
        let before = number_of("before", self.before.as_ref())?;
        let limit = validate::row_limit(self.limit, DEFAULT_ROWS);
        let mut page = Page { workspace: Some(&workspace.root), after: None, before, limit };
        if let Some(number) = number_of("run", self.run.as_ref())? {
            page.after = number.checked_sub(1);
            page.before = Some(before.unwrap_or(u64::MAX).min(number + 1));
        }
        let Self { since, until, session, client, outcome, text, .. } = self;
        let filters = FilterParams { since, until, session, client, outcome, text };
        let store = &call.daemon.services.store;
        blocking(|| Ok(Runs { runs: store.history(page, &filters.resolve(store, page.workspace)?)? }))
    }
}

fn number_of(param: &str, id: Option<&RunId>) -> Result<Option<u64>, RpcError> {
    let number = |id| run_number(id).ok_or_else(|| RpcError::invalid_param(param, "it is not the id of a run"));
    id.map(number).transpose()
}
