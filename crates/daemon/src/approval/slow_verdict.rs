//! Getting a verdict without holding on to a session for long.
//!
//! A request holds its session's lock, and a verdict looks at files that may never answer. So when a verdict is slow,
//! the call lets go of its request, waits, and makes the request again. The verdict counts if that is still the same.

use std::sync::Arc;

use futures_util::FutureExt;
use futures_util::future::BoxFuture;
use shelld_protocol::RpcError;
use tokio::time::timeout;

use super::caller::Caller;
use super::early_verdict::EarlyVerdict;
use super::judge::Assessment;
use super::request::Description;
use super::service::Approvals;
use crate::client_files::{SLOW_JOB, with_client_files};

#[derive(Default)]
pub enum SlowVerdict {
    #[default]
    None,
    Awaited(Arc<Description>, BoxFuture<'static, Result<Assessment, RpcError>>),
    Arrived(Arc<Description>, Box<Assessment>),
}

impl SlowVerdict {
    /// Gives `None` if the verdict is slow. The call must then [`wait`](Self::wait), and try again.
    pub async fn assess(
        &mut self,
        approvals: &Arc<Approvals>,
        caller: &Arc<Caller>,
        description: &Arc<Description>,
        read_only: bool,
        early: Option<EarlyVerdict>,
    ) -> Result<Option<Assessment>, RpcError> {
        if let Self::Arrived(judged, assessment) = std::mem::take(self)
            && judged == *description
        {
            return Ok(Some(*assessment));
        }
        let mut job = verdict(approvals.clone(), caller.clone(), description.clone(), read_only, early).boxed();
        let Ok(outcome) = timeout(SLOW_JOB, &mut job).await else {
            *self = Self::Awaited(description.clone(), job);
            return Ok(None);
        };
        outcome.map(Some)
    }

    pub async fn wait(&mut self) -> Result<(), RpcError> {
        if let Self::Awaited(description, job) = std::mem::take(self) {
            *self = Self::Arrived(description, Box::new(job.await?));
        }
        Ok(())
    }
}

async fn verdict(
    approvals: Arc<Approvals>,
    caller: Arc<Caller>,
    description: Arc<Description>,
    read_only: bool,
    early: Option<EarlyVerdict>,
) -> Result<Assessment, RpcError> {
    if let Some(early) = early
        && let Some(assessment) = early.finish(description.clone()).await?
    {
        return Ok(assessment);
    }
    with_client_files(move |files| approvals.assess(files, &caller, &description, read_only)).await
}
