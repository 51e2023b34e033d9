//! `diff`.

use shelld_protocol::{Diff, DiffParams, RpcError, limits};
use shelld_undo::PatchOptions;

use crate::ops::call::Call;
use crate::ops::handler::Handler;
use crate::ops::run_choice::{ChoiceParams, RunChoice, explain, run_ids};
use crate::session::secrets_of_workspace;
use crate::util::validate;

const DEFAULT_CONTEXT_LINES: u32 = 3;

impl Handler for DiffParams {
    async fn handle(self, call: Call) -> Result<Diff, RpcError> {
        let max_bytes = self.max_bytes.unwrap_or(limits::OUTPUT_BYTES);
        validate::in_range("max_bytes", max_bytes, 0..=limits::OUTPUT_BYTES)?;
        let context_lines = self.context.unwrap_or(DEFAULT_CONTEXT_LINES);
        let DiffParams { workspace, run, since, paths, mask, .. } = self;
        let choice = RunChoice::read(&call, ChoiceParams { workspace, run, since, paths }).await?;
        let store = choice.lock_store(&call).await?;
        call.with_files(move |call, files| {
            let find_secrets = || secrets_of_workspace(&call.daemon.sessions, files, &choice.workspace);
            let secrets = mask.unwrap_or(false).then(find_secrets).transpose()?;
            let mask = &|text: String| match &secrets {
                Some(secrets) => secrets.mask(&text).into_owned(),
                None => text,
            };
            let outcome =
                call.daemon.approvals.with_readable_files(files, &call.caller, &choice.workspace, |may_read| {
                    let options = PatchOptions { max_bytes, context_lines, may_read, mask };
                    store.work_here(|recorder| recorder.diff(&choice.query, &options))
                });
            let (diff, runs) = outcome?.map_err(explain)?;
            Ok(Diff { runs: run_ids(&runs), ..diff })
        })
        .await
    }
}
