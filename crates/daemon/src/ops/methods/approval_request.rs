//! `approval.request`.

use shelld_protocol::{Allowed, RequestParams, RpcError};

use crate::approval::{Approved, Description};
use crate::ops::call::{Call, ask_options};
use crate::ops::handler::Handler;
use crate::ops::perform::{Done, Operation, Prepared, perform};
use crate::ops::{actions, edits};

impl Handler for RequestParams {
    async fn handle(self, call: Call) -> Result<Allowed, RpcError> {
        let ask = ask_options(self.approval_wait_ms, self.reason.as_deref(), self.read_only);
        let description = call.with_files(move |call, files| {
            actions::describe(files, call.workspace_of_action(files, &self.workspace)?, self.action, self.actions)
        });
        let description = description.await?;
        perform(&call, &mut ClientActions(&description), ask).await
    }
}

/// The client carries these out itself, so the daemon has nothing to run.
struct ClientActions<'a>(&'a Description);

impl<'a> Operation for ClientActions<'a> {
    type Request = &'a Description;
    type Outcome = Done<Allowed>;

    async fn prepare(&mut self, _: &Call) -> Result<Prepared<Self>, RpcError> {
        Ok(Prepared::Request(self.0))
    }

    async fn run(&mut self, call: &Call, approved: Approved<&'a Description>) -> Result<Self::Outcome, RpcError> {
        edits::expect(call, self.0).await;
        Ok(Done(approved.into_allowed()))
    }
}
