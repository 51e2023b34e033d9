//! What the approval service keeps from one call to the next.

use std::hash::RandomState;
use std::path::Path;
use std::sync::{Arc, OnceLock};

use serde_json::Value;
use shelld_protocol::{Action, AuditEntry, RpcError, SessionId, limits, shorten};

use super::audit;
use super::caller::Caller;
use super::grants::Grants;
use super::notify::Notifier;
use super::policies::Policies;
use super::queue::Queue;
use super::review::Reviewer;
use crate::services::Services;

/// Whether a process is a job that an agent may stop, given the request's workspace and its session if it has one.
type JobTest = Box<dyn Fn(&Path, Option<&SessionId>, u32) -> bool + Send + Sync>;

pub struct Approvals {
    pub grants: Grants,
    pub queue: Queue,
    /// Only the sessions can tell, and they are opened later.
    pub job_test: OnceLock<JobTest>,
    pub(super) services: Arc<Services>,
    pub(super) policies: Policies,
    pub(super) reviewer: Option<Reviewer>,
    pub(super) notifier: Notifier,
    /// Its key is random, so that no client can make two requests hash alike.
    pub(super) hasher: RandomState,
}

impl Approvals {
    pub fn open(services: Arc<Services>) -> Arc<Self> {
        Arc::new(Self {
            policies: Policies::open(services.clone()),
            grants: Grants::open(services.clone()),
            queue: Queue::new(services.clone()),
            reviewer: services.config.review.clone().map(Reviewer::new),
            job_test: OnceLock::new(),
            notifier: Notifier::default(),
            hasher: RandomState::new(),
            services,
        })
    }

    /// Records what a client did itself.
    pub fn report(
        &self,
        caller: &Caller,
        workspace: &Path,
        action: Action,
        mut outcome: Value,
    ) -> Result<(), RpcError> {
        let text = match &outcome {
            Value::String(text) => text.clone(),
            other => other.to_string(),
        };
        if text.len() > limits::NOTE_BYTES {
            outcome = shorten(&text, limits::NOTE_BYTES).into();
        }
        let entry = AuditEntry { outcome: Some(outcome), ..audit::entry(caller, workspace) };
        Ok(self.services.store.commit(audit::writes(&entry, &[action], None))?)
    }
}
