//! The approval service, through which every call reaches a session.
//!
//! A call that starts or types something makes a [`Petition`]. That has its `request` judged under the `policies`
//! and `grants`, and takes an `ask` to a model's `review` and then to the `queue`, where a person answers. What is
//! decided goes to the `audit` before it takes effect. Only then is there an [`Approved`] value to act with.

mod audit;
mod grants;
mod notify;
mod petition;
mod policies;
mod queue;
mod request;
mod resolve;
mod review;

use std::hash::RandomState;
use std::ops::Deref;
use std::sync::Arc;

use shelld_protocol::{Action, AuditEntry, By, Decision, RunRow};

use self::grants::Grants;
use self::notify::Notifier;
pub use self::petition::{Ask, Petition};
use self::policies::Policies;
use self::queue::Queue;
pub use self::request::{Request, TypedLine};
use self::review::Reviewer;
use crate::daemon::Services;
use crate::session::{Lookup, Session};

use crate::workspace::Workspace;

/// Who is behind a connection. It is dropped with the connection, and so are the grants tied to it.
#[derive(Debug, Default)]
pub struct Caller {
    pub name: Option<String>,
    pub pid: Option<u32>,
    pub is_person: bool,
}

/// Leave to act. Nothing outside this module can make one.
pub struct Approved<T> {
    value: T,
    run: Option<RunRow>,
}

/// Leave to interrupt, close or delete a session.
pub struct Stop;

/// What needs no verdict: looking at the sessions of one's workspace.
pub trait Harmless {}
impl Harmless for Lookup {}
impl Harmless for Option<Workspace> {}

pub struct Approvals {
    services: Arc<Services>,
    policies: Policies,
    pub grants: Grants,
    pub queue: Queue,
    reviewer: Option<Reviewer>,
    notifier: Notifier,
    /// Keyed at random, so that no client can make two requests look alike.
    pub hasher: RandomState,
}

impl<T> Approved<T> {
    /// The value, and the history row of the command that it starts.
    pub fn into_parts(self) -> (T, Option<RunRow>) {
        (self.value, self.run)
    }
}

impl<T> Deref for Approved<T> {
    type Target = T;

    fn deref(&self) -> &T {
        &self.value
    }
}

impl Approvals {
    pub fn open(services: Arc<Services>) -> Arc<Self> {
        Arc::new(Self {
            policies: Policies::open(services.clone()),
            grants: Grants::open(services.clone()),
            queue: Queue::new(services.clone()),
            reviewer: services.config.review.clone().map(Reviewer::new),
            notifier: Notifier::default(),
            hasher: RandomState::new(),
            services,
        })
    }

    pub fn pass<T: Harmless>(&self, value: T) -> Approved<T> {
        Approved { value, run: None }
    }

    /// Stopping is always allowed, and works even if it cannot be recorded.
    pub fn stop(&self, caller: &Caller, session: &Session, action: Action) -> Approved<Stop> {
        let entry = AuditEntry {
            decision: Some(Decision::Allow),
            by: Some(if caller.is_person { By::Person } else { By::Builtin }),
            session: Some(session.id.clone()),
            run: session.running().ok().flatten().map(|run| run.id.clone()),
            ..audit::entry(caller, &session.workspace)
        };
        self.services.store.record(audit::writes(&entry, &[action]));
        Approved { value: Stop, run: None }
    }
}
