//! `audit.report`.

use shelld_protocol::{AuditReportParams, Empty, RpcError};

use crate::ops::call::Call;
use crate::ops::handler::Handler;
use crate::ops::{actions, edits};

impl Handler for AuditReportParams {
    async fn handle(self, call: Call) -> Result<Empty, RpcError> {
        let given = self.workspace;
        let workspace = call.with_files(move |call, files| call.workspace_of_action(files, &given)).await?;
        let mut action = self.action;
        actions::check(&mut action)?;
        call.daemon.approvals.report(&call.caller, &workspace.root, action.clone(), self.outcome)?;
        edits::record(&call, workspace, action).await;
        Ok(Empty {})
    }
}
