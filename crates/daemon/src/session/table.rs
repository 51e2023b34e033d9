//! The session table: finding sessions, and their way in and out.

use std::collections::VecDeque;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Mutex};
use std::time::Instant;

use shelld_policy::FileSystem;
use shelld_protocol::{self as protocol, Change, EndReason, ErrorKind, RpcError, SessionId, SessionRow};
use tokio::sync::Notify;

use super::capacity::{self, Slot, Usage};
use super::handle::Session;
use super::keeper::{KeeperConnection, KeeperRequest, KeeperSender};
use super::monitor;
use super::spare::{KeeperPool, SpareKeeper};
use super::state::{Event, Phase, SessionState};
use super::walls::barriers::after_end;
use crate::cell::Cells;
use crate::client_files::ClientFiles;
use crate::services::Services;
use crate::store::{SessionRecord, StoreError, Write};
use crate::util::ids;
use crate::util::removal::remove_folder;
use crate::util::sync::{blocking, lock};
use crate::workspace::Workspace;

/// So many ended sessions stay in memory. The others are loaded when they are asked for.
const MAX_RECENT_SESSIONS: usize = 64;
/// So many deletions are remembered, so that a `close` that purges may be repeated.
const MAX_REMEMBERED_DELETIONS: usize = 128;

pub struct Table {
    pub(super) services: Arc<Services>,
    pub cells: Arc<Cells>,
    pub(super) keepers: KeeperPool,
    /// How many live sessions the limit on descriptors allows.
    max_by_descriptors: usize,
    /// What ended sessions take on disk.
    pub(super) ended_bytes: AtomicU64,
    /// A session has ended, so there may be something to purge.
    pub(super) session_ended: Notify,
    pub(super) entries: Mutex<Entries>,
}

#[derive(Default)]
pub(super) struct Entries {
    /// The sessions that still have a process, oldest first.
    pub live: Vec<Arc<Session>>,
    /// Ended sessions, newest first.
    recent: VecDeque<Arc<Session>>,
    /// The workspaces, and the ids and names, of the latest sessions that clients deleted.
    deleted: VecDeque<(PathBuf, String)>,
    /// The slots of sessions that have yet to start.
    reserved: Vec<(SessionId, Slot)>,
}

/// A slot and an id for a new session. They are given up when this is dropped.
pub struct Reservation {
    pub table: Arc<Table>,
    pub id: SessionId,
    /// The keeper that was started ahead for that id, if there is one.
    pub spare: Option<SpareKeeper>,
}

impl Table {
    pub(super) fn new(services: Arc<Services>, cells: Arc<Cells>, descriptor_limit: u64) -> Self {
        Self {
            keepers: KeeperPool::default(),
            max_by_descriptors: capacity::sessions_within(descriptor_limit),
            ended_bytes: AtomicU64::new(services.store.ended_disk_bytes().unwrap_or(0)),
            session_ended: Notify::new(),
            entries: Mutex::default(),
            cells,
            services,
        }
    }

    // Finding sessions.

    pub fn live(&self) -> Vec<Arc<Session>> {
        lock(&self.entries).live.clone()
    }

    /// Whether the process runs inside a session, or cannot be shown not to.
    pub fn contains_process(&self, pid: u32) -> bool {
        let keepers: Vec<u32> = self.live().iter().filter_map(|session| session.state().keeper_pid).collect();
        shelld_os::is_kept_by(pid, &keepers).unwrap_or(true)
    }

    pub fn has_workspace(&self, workspace: &Path) -> bool {
        lock(&self.entries).in_memory().any(|session| session.workspace == workspace)
    }

    /// The session in memory whose latest run has this number.
    pub(super) fn session_of_latest_run(&self, number: u64) -> Option<Arc<Session>> {
        let sessions: Vec<_> = lock(&self.entries).in_memory().cloned().collect();
        sessions.into_iter().find(|session| session.state().run_number() == number)
    }

    /// The name of the live session with this id.
    pub fn name_of(&self, id: &str) -> Option<String> {
        lock(&self.entries).live.iter().find(|session| session.id.0 == id)?.name.clone()
    }

    /// Finds a session in memory by its id, or by its name if its shell is alive.
    pub fn find_in_memory(&self, workspace: &Workspace, key: &str) -> Option<Arc<Session>> {
        let has_name = |session: &Session| session.name.as_deref() == Some(key) && !session.state().has_exited();
        let entries = lock(&self.entries);
        let mut wanted = entries.in_memory().filter(|session| session.id.0 == key || has_name(session));
        let own = wanted.clone().find(|session| workspace.owns(&session.workspace));
        own.or_else(|| wanted.find(|session| workspace.adopted.contains(&session.id))).cloned()
    }

    /// Finds the sessions whose folder has become part of `workspace` since they started. Blocks.
    pub fn with_adopted_sessions(&self, files: &ClientFiles, mut workspace: Workspace) -> Workspace {
        let root = &workspace.root;
        let may_have_moved = |it: &&Arc<Session>| it.workspace != *root && it.named_folder.starts_with(root);
        let sessions: Vec<_> = lock(&self.entries).in_memory().filter(may_have_moved).cloned().collect();
        if sessions.is_empty() {
            return workspace;
        }
        let is_repository = shelld_os::is_repository(root, files);
        // A mount that hangs must not hold up the calls for the workspace around it.
        let remote_mounts = files.remote_mounts();
        let has_moved_here = |folder: &Path| {
            let is_remote = remote_mounts.iter().any(|mount| folder.starts_with(mount) && !root.starts_with(mount));
            folder == root || (is_repository && !is_remote && Workspace::around(files, folder.into()).root == *root)
        };
        let moved = sessions.iter().filter(|session| has_moved_here(&session.named_folder));
        workspace.adopted = moved.map(|session| session.id.clone()).collect();
        workspace
    }

    /// Finds a session in the database by its id, or else the newest with this name. Blocks.
    pub fn find_stored(&self, workspace: &Workspace, key: &str) -> Result<Arc<Session>, RpcError> {
        if let Some(record) = self.services.store.session(&workspace.root, key)?
            && let Some(session) = self.load(record)?
            && workspace.owns(&session.workspace)
        {
            return Ok(session);
        }
        let message = format!("there is no session {key:?} in {}; see `list`, or create one", workspace.root.display());
        Err(ErrorKind::NotFound.because(message))
    }

    /// The session of a stored record, or `None` if it has yet to start. Blocks.
    pub(super) fn load(&self, record: SessionRecord) -> Result<Option<Arc<Session>>, StoreError> {
        let latest_run = match &record.row.run {
            Some(id) => self.services.store.run(id)?,
            None => None,
        };
        let mut entries = lock(&self.entries);
        if let Some(session) = entries.in_memory().find(|session| session.id == record.row.session) {
            return Ok(Some(session.clone()));
        }
        if record.row.ended_at.is_none() {
            return Ok(None);
        }
        let state = SessionState::restore(record, Phase::Finished, latest_run, Instant::now());
        let session = Session::new(self.services.clone(), state);
        entries.add_recent(session.clone());
        Ok(Some(session))
    }

    /// The row of one session, whether or not it is in memory. Blocks.
    pub fn row(&self, id: &SessionId) -> Result<Option<SessionRow>, StoreError> {
        if let Some(session) = self.live().iter().find(|session| session.id == *id) {
            return Ok(Some(session.row()));
        }
        Ok(self.services.store.session_by_id(&id.0)?.map(|record| record.row))
    }

    pub fn was_deleted(&self, workspace: &Workspace, key: &str) -> bool {
        lock(&self.entries).deleted.iter().any(|(own, known)| workspace.owns(own) && known == key)
    }

    // The way in.

    /// Checks the name and the limits, and holds the slot.
    pub(super) fn reserve(self: &Arc<Self>, slot: Slot) -> Result<Reservation, RpcError> {
        let mut entries = lock(&self.entries);
        capacity::check_room(&slot, &entries.usage(&slot.workspace), &self.services.config, self.max_by_descriptors)?;
        let spare = self.keepers.take();
        let id = match &spare {
            Some(spare) => spare.id.clone(),
            None => ids::session(),
        };
        entries.reserved.push((id.clone(), slot));
        Ok(Reservation { table: self.clone(), id, spare })
    }

    /// Puts a session in the table, in place of its reservation if it has one, and follows its keeper from now on.
    pub(super) fn insert(self: &Arc<Self>, session: &Arc<Session>, keeper: KeeperConnection) -> Arc<KeeperSender> {
        let sender = Arc::new(keeper.sender);
        session.connect_keeper(sender.clone());
        self.add_live(session);

        let table = self.clone();
        let session = session.clone();
        tokio::spawn(async move {
            monitor::follow(&session, keeper.notices).await;
            table.retire(&session).await;
        });
        sender
    }

    /// Lists a session as live, unless it is already.
    pub(super) fn add_live(&self, session: &Arc<Session>) {
        let mut entries = lock(&self.entries);
        entries.reserved.retain(|(id, _)| *id != session.id);
        if !entries.live.iter().any(|other| Arc::ptr_eq(other, session)) {
            entries.live.push(session.clone());
        }
    }

    // The way out.

    /// Takes a session whose last process is gone out of the live ones.
    pub(super) async fn retire(&self, session: &Arc<Session>) {
        {
            let mut entries = lock(&self.entries);
            entries.live.retain(|other| other.id != session.id);
            entries.add_recent(session.clone());
        }
        after_end(session).await;
        // The reply comes first, and its commit carries these rows too.
        tokio::task::yield_now().await;
        // If the end cannot be recorded, the keeper is not released, and tells the next daemon.
        if self.services.store.flush() {
            session.tell_keeper(&KeeperRequest::Release, &[]);
        }
        *lock(&session.follower) = None;
        for log in &session.logs {
            log.disk.close_file();
        }
        self.ended_bytes.fetch_add(session.state().record.disk_bytes(), Ordering::Relaxed);
        session.disconnect_keeper();
        self.session_ended.notify_one();
    }

    /// Ends and purges a session that its client will never hear of.
    pub(super) async fn discard(&self, session: &Session) {
        let _ = session.end(EndReason::Closed).await;
        blocking(|| self.purge(session));
    }

    /// Deletes an ended session's output and history. Blocks.
    pub(super) fn purge(&self, session: &Session) {
        let mut was_purged = false;
        session.apply_if(|state| {
            was_purged = state.is_purged;
            Some(Event::Purged)
        });
        lock(&self.entries).recent.retain(|other| other.id != session.id);
        self.delete_stored(&session.id);
        if was_purged || !session.is_finished() {
            return;
        }
        self.subtract_ended_bytes(session.state().record.disk_bytes());
        let event = || protocol::Event::Session(Change { row: session.row(), gone: true });
        self.services.events.publish(&session.workspace, event);
    }

    /// Deletes a session's rows and its folder. Blocks.
    pub(super) fn delete_stored(&self, id: &SessionId) {
        self.services.store.enqueue(Write::Purge(id.clone()));
        // The id may come from a damaged row, and must not lead out of the sessions' folder.
        if !id.0.is_empty() && id.0.bytes().all(|byte| byte.is_ascii_alphanumeric()) {
            remove_folder(&self.services.paths.session(id));
        }
    }

    pub(super) fn subtract_ended_bytes(&self, freed: u64) {
        let subtract = |bytes: u64| Some(bytes.saturating_sub(freed));
        let _ = self.ended_bytes.fetch_update(Ordering::Relaxed, Ordering::Relaxed, subtract);
    }

    pub(super) fn remember_deletion(&self, session: &Session) {
        let deleted = &mut lock(&self.entries).deleted;
        deleted.truncate(MAX_REMEMBERED_DELETIONS);
        deleted.push_front((session.workspace.clone(), session.id.0.clone()));
        if let Some(name) = &session.name {
            deleted.push_front((session.workspace.clone(), name.clone()));
        }
    }

    /// Tells each shell to exit once its command has ended, for when no daemon will find these sessions again.
    pub async fn abandon_all(&self) {
        for session in self.live() {
            if let Some(driver) = session.live_driver() {
                session.tell_keeper(&KeeperRequest::Prompt { line: driver.exit_line().into(), always: true }, &[]);
            }
            // Once this is answered, the keeper has the line.
            session.probe().await;
        }
    }

    pub async fn stop_spare_keeper(&self) {
        self.keepers.stop().await;
    }
}

impl Entries {
    fn in_memory(&self) -> impl Iterator<Item = &Arc<Session>> + Clone {
        self.live.iter().chain(&self.recent)
    }

    fn add_recent(&mut self, session: Arc<Session>) {
        self.recent.truncate(MAX_RECENT_SESSIONS - 1);
        self.recent.push_front(session);
    }

    fn usage(&self, workspace: &Path) -> Usage {
        let started = self.live.iter().filter(|session| session.workspace == workspace);
        let mut same_workspace: Vec<Slot> = started.filter_map(|session| Slot::of(&session.state())).collect();
        let reserved = self.reserved.iter().map(|(_, slot)| slot);
        same_workspace.extend(reserved.filter(|slot| slot.workspace == workspace).cloned());
        let total = self.live.iter().filter(|session| !session.is_finished()).count() + self.reserved.len();
        Usage { same_workspace, total }
    }
}

impl Drop for Reservation {
    fn drop(&mut self) {
        lock(&self.table.entries).reserved.retain(|(id, _)| *id != self.id);
        if let Some(spare) = self.spare.take() {
            self.table.keepers.put_back(spare);
        }
    }
}
