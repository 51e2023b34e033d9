//! `close`.

use shelld_protocol::{Action, CloseParams, Empty, EndReason, RpcError};

use super::{Call, Outcome};
use crate::session::Session;
use crate::sync::blocking;

pub async fn close(call: Call, given: CloseParams) -> Outcome<CloseParams> {
    let session = call.session(&given.workspace, &given.session)?;
    end(&call, &session, given.purge.unwrap_or(false)).await.map(|()| Empty {})
}

pub async fn end(call: &Call, session: &Session, purge: bool) -> Result<(), RpcError> {
    if session.is_gone() && !purge {
        return Ok(());
    }
    let leave = call.daemon.approvals.stop(&call.caller, session, Action::Close { session: session.id.clone() });
    session.close(&leave, EndReason::Closed).await?;
    call.daemon.approvals.queue.withdraw_all_of(&session.id);
    if purge {
        blocking(|| call.daemon.sessions.delete(&leave, session));
    }
    Ok(())
}
