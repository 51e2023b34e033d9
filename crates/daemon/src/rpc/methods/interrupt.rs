//! `interrupt`.

use shelld_protocol::{Action, InterruptParams, SendParams};

use super::{Call, Outcome};
use crate::rpc::reply::Subject;
use crate::session::Watch;

pub async fn interrupt(call: Call, given: InterruptParams) -> Outcome<InterruptParams> {
    let session = call.session(&given.workspace, &given.session)?;
    let run = match &given.run {
        Some(id) => Some(session.run_named(id).and_then(|run| session.require_running(&run).map(|()| run))?),
        None => session.running()?,
    };
    if let Some(run) = &run {
        let leave =
            call.daemon.approvals.stop(&call.caller, &session, Action::Interrupt { session: session.id.clone() });
        session.interrupt(leave, run).await?;
    }
    let watch = Watch::try_from(&SendParams { wait_ms: Some(0), ..SendParams::default() })?;
    Subject { moves_cursor: false, ..Subject::unseen(&call, &session, run) }.reply(&call, &session, &watch).await
}
