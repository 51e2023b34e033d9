//! `history`.

use shelld_protocol::{HistoryParams, RpcError, Runs};

use super::{Call, Outcome, params};
use crate::store::run_number;
use crate::sync::blocking;

const DEFAULT_ROWS: usize = 50;

pub async fn history(call: Call, given: HistoryParams) -> Outcome<HistoryParams> {
    let workspace = call.workspace(&given.workspace)?;
    let before = given
        .before
        .map(|id| run_number(&id).ok_or_else(|| RpcError::invalid_param("before", "it is not the id of a run")));
    let (before, limit) = (before.transpose()?, params::limit(given.limit, DEFAULT_ROWS));
    Ok(Runs { runs: blocking(|| call.daemon.services.store.history(&workspace.root, before, limit))? })
}
