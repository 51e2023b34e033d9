//! `close`.

use shelld_protocol::{Action, CloseParams, Empty, EndReason, RpcError};

use super::{Call, Outcome};
use crate::session::Session;
use crate::sync::blocking;

pub async fn close(call: Call, given: CloseParams) -> Outcome<CloseParams> {
    let purge = given.purge.unwrap_or(false);
    match call.session(&given.workspace, &given.session) {
        Ok(session) => end(&call, &session, purge).await.map(|()| Empty {}),
        Err(_) if purge && call.daemon.sessions.was_deleted(&call.workspace(&given.workspace)?, &given.session) => {
            Ok(Empty {})
        }
        Err(error) => Err(error),
    }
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
