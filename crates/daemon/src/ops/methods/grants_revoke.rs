//! `grants.revoke`.

use shelld_protocol::{Empty, RevokeParams, RpcError};

use crate::ops::call::Call;
use crate::ops::handler::Handler;
use crate::util::sync::blocking;

impl Handler for RevokeParams {
    async fn handle(self, call: Call) -> Result<Empty, RpcError> {
        call.require_person("revoke a grant")?;
        blocking(|| call.daemon.approvals.grants.revoke(&[self.grant]))?;
        call.daemon.sessions.cells.follow_policies().await;
        Ok(Empty {})
    }
}
