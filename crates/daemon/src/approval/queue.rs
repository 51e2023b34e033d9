//! Requests that wait for a person, and answers that wait for their caller.

use std::path::Path;
use std::sync::{Arc, Mutex, MutexGuard, Weak};
use std::time::Duration;

use shelld_protocol::{
    ApprovalId, ApprovalRow, ApprovalStatus, Change, ErrorKind, Event, GrantRule, RpcError, RunId, RunRow, RunStatus,
    SessionId, limits,
};
use tokio::sync::watch;
use tokio::time::Instant;

use super::caller::Caller;
use crate::services::Services;
use crate::store::Write;
use crate::util::sync::lock;

/// How long a request waits for its answer, and then the answer for its caller.
pub const ENTRY_LIFETIME: Duration = Duration::from_millis(limits::APPROVAL_LIFETIME_MS);
const MAX_REQUESTS: usize = 256;
/// All requests together, as JSON, must fit one reply of `approval.list`.
const MAX_BYTES: usize = limits::MESSAGE_BYTES - 4096;

pub struct Queue {
    services: Arc<Services>,
    entries: Mutex<Vec<Entry>>,
}

/// The queue, locked. Events are published under the lock, so they come in order.
pub struct QueueGuard<'a> {
    services: &'a Services,
    pub entries: MutexGuard<'a, Vec<Entry>>,
}

/// A hash of everything that an answer covers. Requests with the same key share one entry.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct RequestKey(pub u64);

pub struct Entry {
    pub key: RequestKey,
    pub row: ApprovalRow,
    pub run: Option<RunRow>,
    /// What a denial wider than `once` saves.
    pub denials: Vec<GrantRule>,
    /// The latest connection to ask.
    pub asker: Weak<Caller>,
    /// The name of the client through which a person has answered.
    pub answered_by: Option<String>,
    pub expires: Instant,
    /// Signals whenever waiters should look again, and closes when the entry goes. It holds the message of a denial.
    pub updates: watch::Sender<Option<String>>,
    json_bytes: usize,
    waiter_count: usize,
}

/// A call's interest in one entry.
pub struct Waiter {
    pub approval: ApprovalId,
    pub run: Option<RunId>,
    pub reason: String,
    pub updates: watch::Receiver<Option<String>>,
    /// False for a call that returns at once.
    pub is_waiting: bool,
}

impl Queue {
    pub(super) fn new(services: Arc<Services>) -> Self {
        Self { services, entries: Mutex::default() }
    }

    pub(super) fn lock(&self) -> QueueGuard<'_> {
        QueueGuard { services: &self.services, entries: lock(&self.entries) }
    }

    /// The requests that are still open, oldest first.
    pub fn list(&self, workspace: Option<&Path>) -> Vec<ApprovalRow> {
        let is_wanted = |row: &&ApprovalRow| {
            row.status == ApprovalStatus::Open && workspace.is_none_or(|wanted| row.workspace == wanted)
        };
        lock(&self.entries).iter().map(|entry| &entry.row).filter(is_wanted).cloned().collect()
    }

    pub fn withdraw_all_of(&self, session: &SessionId) {
        let mut queue = self.lock();
        while let Some(index) = queue.entries.iter().position(|entry| entry.row.session.as_ref() == Some(session)) {
            queue.discard(index, ApprovalStatus::Withdrawn);
        }
    }

    /// Runs until the entry has gone, and removes it if its time runs out first.
    pub(super) async fn expire_when_due(&self, id: &ApprovalId, mut updates: watch::Receiver<Option<String>>) {
        while let Some(expires) = self.expire_if_due(id) {
            let _ = tokio::time::timeout_at(expires, updates.changed()).await;
        }
    }

    /// Gives the time at which the entry will expire, or `None` if it has gone.
    fn expire_if_due(&self, id: &ApprovalId) -> Option<Instant> {
        let mut queue = self.lock();
        let index = queue.find(id)?;
        let expires = queue.entries[index].expires;
        if expires > Instant::now() {
            return Some(expires);
        }
        queue.discard(index, ApprovalStatus::Expired);
        None
    }
}

impl Entry {
    pub fn new(key: RequestKey, row: ApprovalRow, run: Option<RunRow>, denials: Vec<GrantRule>) -> Self {
        Self {
            key,
            json_bytes: serde_json::to_vec(&row).map_or(0, |json| json.len() + 1),
            row,
            run,
            denials,
            asker: Weak::new(),
            answered_by: None,
            expires: Instant::now() + ENTRY_LIFETIME,
            updates: watch::Sender::default(),
            waiter_count: 0,
        }
    }

    fn is_open(&self) -> bool {
        self.row.status == ApprovalStatus::Open
    }
}

impl QueueGuard<'_> {
    pub fn find(&self, id: &ApprovalId) -> Option<usize> {
        self.entries.iter().position(|entry| entry.row.approval == *id)
    }

    /// Finds an entry that nobody has answered yet.
    pub fn find_open(&self, id: &ApprovalId) -> Option<usize> {
        self.find(id).filter(|index| self.entries[*index].is_open())
    }

    pub fn find_by_key(&self, key: RequestKey) -> Option<usize> {
        self.entries.iter().position(|entry| entry.key == key)
    }

    pub fn check_room_for(&self, new: &Entry) -> Result<(), RpcError> {
        let bytes_in_use: usize = self.entries.iter().map(|entry| entry.json_bytes).sum();
        if self.entries.len() >= MAX_REQUESTS || bytes_in_use + new.json_bytes > MAX_BYTES {
            let message = format!(
                "at most {MAX_REQUESTS} requests, of 8 MiB in all, can wait for approval; a person must answer some first"
            );
            return Err(ErrorKind::Limit.because(message));
        }
        Ok(())
    }

    /// Gives the new entry's index.
    pub fn push(&mut self, entry: Entry) -> usize {
        if let Some(run) = &entry.run {
            self.services.events.publish_run(run);
        }
        let index = self.entries.len();
        self.entries.push(entry);
        self.publish(index);
        index
    }

    pub fn publish(&self, index: usize) {
        let entry = &self.entries[index];
        let event = || Event::Approval(Change { row: entry.row.clone(), gone: !entry.is_open() });
        self.services.events.publish(&entry.row.workspace, event);
    }

    /// Takes an entry out. It gets `status` if nobody has answered it.
    pub fn remove(&mut self, index: usize, status: ApprovalStatus) -> Entry {
        if self.entries[index].is_open() {
            self.entries[index].row.status = status;
            self.publish(index);
        }
        self.entries.remove(index)
    }

    pub fn add_waiter(&mut self, index: usize, is_waiting: bool) -> Waiter {
        self.set_waiter_count(index, self.entries[index].waiter_count + usize::from(is_waiting));
        let entry = &self.entries[index];
        Waiter {
            approval: entry.row.approval.clone(),
            run: entry.row.run.clone(),
            reason: entry.row.reason.clone(),
            updates: entry.updates.subscribe(),
            is_waiting,
        }
    }

    /// Gives the index of the waiter's entry, if that is still there.
    pub fn remove_waiter(&mut self, waiter: Waiter) -> Option<usize> {
        let index = self.find(&waiter.approval)?;
        self.set_waiter_count(index, self.entries[index].waiter_count - usize::from(waiter.is_waiting));
        Some(index)
    }

    /// Removes the waiter, and also its entry unless another call waits for that.
    pub fn withdraw(&mut self, waiter: Waiter) {
        let Some(index) = self.remove_waiter(waiter) else { return };
        if self.entries[index].waiter_count == 0 {
            self.discard(index, ApprovalStatus::Withdrawn);
        }
    }

    fn set_waiter_count(&mut self, index: usize, count: usize) {
        let entry = &mut self.entries[index];
        let was_waiting = entry.row.waiting;
        entry.waiter_count = count;
        entry.row.waiting = count > 0;
        if entry.row.waiting != was_waiting && entry.is_open() {
            self.publish(index);
        }
    }

    /// Takes out an entry whose command will never start.
    fn discard(&mut self, index: usize, status: ApprovalStatus) {
        let Some(mut run) = self.remove(index, status).run else { return };
        if run.status != RunStatus::Denied {
            if run.status == RunStatus::AwaitingApproval {
                let has_expired = status == ApprovalStatus::Expired;
                let reason = if has_expired { "nobody answered in time" } else { "the request was withdrawn" };
                run.reason = Some(reason.into());
            }
            run.status = RunStatus::Expired;
            self.services.store.enqueue(Write::run(&run));
            self.services.events.publish_run(&run);
        }
    }
}
