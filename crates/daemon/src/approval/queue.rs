//! Requests that wait for a person, and answers that wait for their caller.

use std::path::Path;
use std::sync::{Arc, Mutex, MutexGuard, Weak};

use shelld_protocol::{
    ApprovalId, ApprovalRow, ApprovalStatus, Change, ErrorKind, Event, RpcError, RunRow, RunStatus, SessionId, limits,
};
use tokio::sync::watch;
use tokio::time::Instant;

use super::Caller;
use crate::daemon::Services;
use crate::store::Write;
use crate::sync::lock;

const MAX_REQUESTS: usize = 256;
/// All requests together, as JSON. They fit one reply of `approval.list`.
const MAX_BYTES: usize = limits::MESSAGE_BYTES - 4096;

pub struct Queue {
    services: Arc<Services>,
    entries: Mutex<Vec<Entry>>,
}

pub(super) struct Entry {
    pub key: u64,
    pub row: ApprovalRow,
    pub run: Option<RunRow>,
    /// The latest connection to ask.
    pub asker: Weak<Caller>,
    pub expires: Instant,
    pub bytes: usize,
    pub waiters: usize,
    /// Changes whenever waiters should look again, and closes when the entry goes. Holds the message of a denial.
    pub news: watch::Sender<Option<String>>,
}

/// The queue, locked. Events are published under the lock, so they come in order.
pub(super) struct Desk<'a> {
    services: &'a Services,
    pub entries: MutexGuard<'a, Vec<Entry>>,
}

impl Queue {
    pub(super) fn new(services: Arc<Services>) -> Self {
        Self { services, entries: Mutex::default() }
    }

    pub(super) fn desk(&self) -> Desk<'_> {
        Desk { services: &self.services, entries: lock(&self.entries) }
    }

    /// Those still open, oldest first.
    pub fn list(&self, workspace: Option<&Path>) -> Vec<ApprovalRow> {
        let is_wanted = |row: &&ApprovalRow| {
            row.status == ApprovalStatus::Open && workspace.is_none_or(|wanted| row.workspace == wanted)
        };
        lock(&self.entries).iter().map(|entry| &entry.row).filter(is_wanted).cloned().collect()
    }

    pub fn withdraw_all_of(&self, session: &SessionId) {
        let mut desk = self.desk();
        while let Some(index) = desk.entries.iter().position(|entry| entry.row.session.as_ref() == Some(session)) {
            desk.lapse(index, ApprovalStatus::Withdrawn);
        }
    }

    /// Runs until the entry has gone, by expiring if need be.
    pub(super) async fn expire(&self, id: &ApprovalId, mut news: watch::Receiver<Option<String>>) {
        loop {
            let expires = {
                let mut desk = self.desk();
                let Some(index) = desk.find(id) else { return };
                match desk.entries[index].expires {
                    expires if expires <= Instant::now() => return desk.lapse(index, ApprovalStatus::Expired),
                    expires => expires,
                }
            };
            let _ = tokio::time::timeout_at(expires, news.changed()).await;
        }
    }
}

impl Desk<'_> {
    pub fn find(&self, id: &ApprovalId) -> Option<usize> {
        self.entries.iter().position(|entry| entry.row.approval == *id)
    }

    pub fn check_room(&self, bytes: usize) -> Result<(), RpcError> {
        let total = bytes + self.entries.iter().map(|entry| entry.bytes).sum::<usize>();
        if self.entries.len() >= MAX_REQUESTS || total > MAX_BYTES {
            let message = format!(
                "at most {MAX_REQUESTS} requests, of 8 MiB in all, can wait for approval; a person must answer some first"
            );
            return Err(ErrorKind::Limit.because(message));
        }
        Ok(())
    }

    pub fn announce(&self, index: usize) {
        let row = &self.entries[index].row;
        let gone = row.status != ApprovalStatus::Open;
        self.services.events.publish(&row.workspace, || Event::Approval(Change { row: row.clone(), gone }));
    }

    pub fn announce_run(&self, run: &RunRow) {
        self.services.events.publish(&run.workspace, || Event::Run(Change { row: run.clone(), gone: false }));
    }

    pub fn set_waiters(&mut self, index: usize, waiters: usize) {
        let entry = &mut self.entries[index];
        entry.waiters = waiters;
        if std::mem::replace(&mut entry.row.waiting, waiters > 0) != (waiters > 0)
            && entry.row.status == ApprovalStatus::Open
        {
            self.announce(index);
        }
    }

    /// Takes an entry out. `status` applies if nobody has answered it.
    pub fn remove(&mut self, index: usize, status: ApprovalStatus) -> Entry {
        if self.entries[index].row.status == ApprovalStatus::Open {
            self.entries[index].row.status = status;
            self.announce(index);
        }
        self.entries.remove(index)
    }

    /// Takes out an entry whose command will now never start.
    pub fn lapse(&mut self, index: usize, status: ApprovalStatus) {
        if let Some(run) = self.remove(index, status).run.filter(|run| run.status != RunStatus::Denied) {
            let run = RunRow { status: RunStatus::Expired, ..run };
            self.services.store.later(Write::Run(Box::new(run.clone())));
            self.announce_run(&run);
        }
    }
}
