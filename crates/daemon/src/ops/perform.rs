//! The one path that every action takes: judge, ask, record, run, wait, reply.

use shelld_protocol::RpcError;

use super::call::Call;
use crate::approval::{Approved, AskOptions, PendingApproval, Request};

/// Carries out one operation for a call.
pub async fn perform<O: Operation>(call: &Call, operation: &mut O, ask: AskOptions) -> Result<ReplyOf<O>, RpcError> {
    let mut approval = PendingApproval::new(&call.daemon.approvals, &call.caller, ask);
    let mut outcome = loop {
        let request = match operation.prepare(call).await? {
            Prepared::Request(request) => request,
            Prepared::NothingToDo(outcome) => break outcome,
        };

        // 1. Judge it. A slow verdict is waited for with the session unlocked, so the loop starts over.
        let Some(judged) = approval.judge(request).await? else {
            call.unless_aborted(approval.wait_for_verdict()).await??;
            continue;
        };

        // 2. Ask, unless the verdict settles it. The session may change during the wait, so the loop starts over.
        let Some(permit) = approval.ask(judged)? else {
            call.wait_for_decision(&mut approval, operation.becomes_impossible()).await?;
            continue;
        };

        // 3. Record it in the audit and the history.
        let approved = permit.record()?;

        // 4. Run it.
        break operation.run(call, approved).await?;
    };
    drop(approval);

    // 5. Wait for what the caller wants to see.
    outcome.wait(call).await?;

    // 6. Reply.
    outcome.reply(call).await
}

/// The steps that differ from one action to another.
pub trait Operation: Send + Sync {
    type Request: Request;
    type Outcome: Outcome;

    /// Looks at the session as it is now, and makes the request. It is called again after each wait for a decision.
    ///
    /// The request holds whatever keeps the session from changing, and is dropped before a wait.
    fn prepare(&mut self, call: &Call) -> impl Future<Output = Result<Prepared<Self>, RpcError>> + Send;

    /// Returns when there is no point in waiting for a decision any more, as when the session has ended.
    fn becomes_impossible(&self) -> impl Future<Output = ()> + Send {
        std::future::pending()
    }

    fn run(
        &mut self,
        call: &Call,
        approved: Approved<Self::Request>,
    ) -> impl Future<Output = Result<Self::Outcome, RpcError>> + Send;
}

pub enum Prepared<O: Operation + ?Sized> {
    Request(O::Request),
    /// Nothing would reach the session, so there is nothing to judge or record.
    NothingToDo(O::Outcome),
}

/// What an operation has set in motion.
pub trait Outcome: Send {
    type Reply;

    fn wait(&mut self, call: &Call) -> impl Future<Output = Result<(), RpcError>> + Send;

    fn reply(self, call: &Call) -> impl Future<Output = Result<Self::Reply, RpcError>> + Send;
}

type ReplyOf<O> = <<O as Operation>::Outcome as Outcome>::Reply;

/// The outcome of an operation that is complete once it has run.
pub struct Done<T>(pub T);

impl<T: Send> Outcome for Done<T> {
    type Reply = T;

    async fn wait(&mut self, _: &Call) -> Result<(), RpcError> {
        Ok(())
    }

    async fn reply(self, _: &Call) -> Result<T, RpcError> {
        Ok(self.0)
    }
}
