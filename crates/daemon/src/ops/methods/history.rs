//! `history`.

use shelld_protocol::{HistoryParams, RpcError, Runs};

use crate::ops::call::Call;
use crate::ops::handler::Handler;
use crate::store::run_number;
use crate::util::sync::blocking;
use crate::util::validate;

const DEFAULT_ROWS: usize = 50;

impl Handler for HistoryParams {
    async fn handle(self, call: Call) -> Result<Runs, RpcError> {
        let workspace = call.workspace(&self.workspace).await?;
        let before = self.before.as_ref().and_then(run_number);
        if self.before.is_some() && before.is_none() {
            return Err(RpcError::invalid_param("before", "it is not the id of a run"));
        }
        if let Some(id) = &self.run {
            let row = blocking(|| call.daemon.services.store.run(id))?;
            return Ok(Runs { runs: row.into_iter().filter(|row| workspace.owns(&row.workspace)).collect() });
        }
        let limit = validate::row_limit(self.limit, DEFAULT_ROWS);
        let runs = blocking(|| call.daemon.services.store.history(&workspace.root, before, limit))?;
        Ok(Runs { runs })
    }
}
