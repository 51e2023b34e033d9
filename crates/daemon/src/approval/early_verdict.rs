//! Starting on a verdict before its request is complete.
//!
//! Waking a thread and looking at the policy files takes about as long as making a request does. So a call that knows
//! its workspace has that done meanwhile, and the thread then waits a moment for the request.

use std::path::PathBuf;
use std::sync::Arc;
use std::sync::mpsc::{SyncSender, sync_channel};
use std::time::Duration;

use shelld_protocol::RpcError;
use tokio::sync::Semaphore;

use super::caller::Caller;
use super::judge::Assessment;
use super::request::Description;
use super::service::Approvals;
use crate::client_files::{Job, Turn};

/// A later request is judged in the ordinary way, since the policy files may have changed.
const MAX_WAIT_FOR_REQUEST: Duration = Duration::from_millis(1);

/// A burst of calls must not fill the daemon with threads that only wait.
static WAITING_THREADS: Semaphore = Semaphore::const_new(2);

pub struct EarlyVerdict {
    sender: SyncSender<Arc<Description>>,
    job: Job<Option<Assessment>>,
}

impl EarlyVerdict {
    /// Gives `None` if no thread is free.
    pub fn start(approvals: Arc<Approvals>, caller: Arc<Caller>, workspace: PathBuf, read_only: bool) -> Option<Self> {
        let (sender, receiver) = sync_channel::<Arc<Description>>(1);
        let waiting_permit = WAITING_THREADS.try_acquire().ok()?;
        let job = Job::start(move |files| {
            let policies = approvals.policies.of_workspace(files, &workspace)?;
            let description = receiver.recv_timeout(MAX_WAIT_FOR_REQUEST);
            drop(waiting_permit);
            match description {
                Ok(description) if description.workspace == workspace => {
                    approvals.assess_under(&policies, files, &caller, &description, read_only).map(Some)
                }
                _ => Ok(None),
            }
        });
        Some(Self { sender, job: job.ok()? })
    }

    /// Gives `None` if the request has come too late, or is for another workspace.
    pub async fn finish(self, description: Arc<Description>) -> Result<Option<Assessment>, RpcError> {
        let turn = Turn::take().await;
        if self.sender.try_send(description.clone()).is_err() {
            return Ok(None);
        }
        self.job.finish(turn).await
    }
}
