//! Getting a person's decision at this terminal.

pub mod describe;
mod desk;

pub use desk::{Desk, Outcome};
use shelld_client::{Answer, Client, Error};
use shelld_protocol::{ErrorKind, Method};

use crate::context::Context;
use crate::failure::{Failure, Result};
use crate::flags;

/// Makes a call that may need approval. If it does and a person is here, asks them and makes the call again.
pub fn call<M: Method>(context: &Context, client: &Client, params: &M, ask: &flags::Ask) -> Result<Answer<M::Result>> {
    // Watching from before the request keeps the daemon from also raising a desktop notification. The daemon may
    // know better than the environment that this is inside a session, and then nobody is asked.
    let is_asked_here = ask.approval_wait.is_none() && context.can_ask();
    let desk = is_asked_here.then(|| Desk::open(context, None).ok()).flatten();
    let outcome = client.call_raw(params);
    let (Some(mut desk), Err(Error::Rpc(refusal))) = (desk, &outcome) else { return Ok(outcome?) };
    let Some(approval) = refusal.data.approval.as_ref().filter(|_| refusal.kind() == ErrorKind::ApprovalPending) else {
        return Ok(outcome?);
    };
    match desk.ask_about(approval)? {
        // The repeated call uses up the answer, and brings the reason for a denial.
        Outcome::Answered => Ok(client.call_raw(params)?),
        Outcome::Lapsed | Outcome::Left => {
            Err(Failure::Client(ErrorKind::Denied.because("nobody approved it, so nothing was done").into()))
        }
    }
}
