//! `approval.check`.

use std::path::PathBuf;

use shelld_protocol::{CheckParams, Decision, RpcError, Verdict};

use crate::approval::Placement;
use crate::ops::call::Call;
use crate::ops::handler::Handler;
use crate::ops::{actions, edits};
use crate::workspace::Workspace;

impl Handler for CheckParams {
    async fn handle(self, call: Call) -> Result<Verdict, RpcError> {
        let read_only = self.read_only.unwrap_or(false);
        let record = self.record.unwrap_or(false);
        let mut placement = Placement::default();
        if self.confined == Some(true) {
            placement = placement_of_one_shot(&call, self.workspace.clone(), read_only).await?;
        }
        let confined = matches!(placement, Placement::Inside { .. });
        let check = call.with_files(move |call, files| {
            // For a mere question, a folder that is not there is likelier to be a mistake than to have been removed.
            let workspace = if record {
                call.workspace_of_action(files, &self.workspace)?
            } else {
                call.resolve_workspace(files, &self.workspace)?
            };
            let mut description = actions::describe(files, workspace, self.action, self.actions)?;
            description.placement = placement;
            // Such a client goes on to run the command itself, with its own variables.
            let runs_it_itself = record && self.confined != Some(true);
            description.lists_agent_key = runs_it_itself && call.caller.pid.is_some_and(has_agent_key);
            let verdict = call.daemon.approvals.check(files, &call.caller, &description, read_only, record)?;
            let will_go_ahead = record && verdict.decision != Decision::Deny;
            Ok((Verdict { confined, ..verdict }, will_go_ahead.then(|| Box::new(description))))
        });
        let (verdict, description) = check.await?;
        if let Some(description) = description {
            edits::expect(&call, &description).await;
        }
        Ok(verdict)
    }
}

fn has_agent_key(pid: u32) -> bool {
    let variables = shelld_os::environment(pid).unwrap_or_default();
    shelld_policy::has_agent_key(|key| variables.iter().any(|(name, value)| name == key && !value.is_empty()))
}

/// Where a one-shot would run. Its cell is not built.
async fn placement_of_one_shot(call: &Call, workspace: PathBuf, is_read_only: bool) -> Result<Placement, RpcError> {
    let wanted = call.with_files(move |call, files| {
        call.daemon.sessions.cells.plan_if_wanted(files, &Workspace::resolve(files, &workspace)?.root)
    });
    let possible = match wanted.await? {
        None => return Ok(Placement::default()),
        Some(Err(reason)) => Err(reason),
        Some(Ok(_)) => call.daemon.sessions.cells.require_availability().await,
    };
    Ok(match possible {
        Ok(()) => Placement::Inside { may_leave: true, is_read_only },
        Err(reason) => Placement::Unconfined(reason),
    })
}
