//! The session table: finding, admitting, evicting and retiring sessions.

use std::collections::VecDeque;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Mutex};

use shelld_keeper::channel::Request;
use shelld_protocol::{EndReason, ErrorKind, RpcError, SessionId, SessionRow};
use tokio::sync::Notify;

use super::link::{Contact, Link};
use super::spare::{Berth, Spare};
use super::{Launch, Phase, Run, Session, SessionRecord};
use crate::approval::Approved;
use crate::daemon::Services;
use crate::sync::{blocking, lock};
use crate::workspace::Workspace;

/// Ended sessions that stay in memory. The others are loaded when they are asked for.
const RECENT_SESSIONS: usize = 64;
/// A keeper's socket and process, and a segment of each log. A quarter of all descriptors is left for connections.
const SESSION_DESCRIPTORS: usize = 4;
const OWN_DESCRIPTORS: usize = 24;

pub struct Table {
    pub(super) services: Arc<Services>,
    pub(super) spare: Spare,
    /// How many live sessions the limit on descriptors allows.
    descriptor_room: usize,
    /// What ended sessions take on disk.
    pub(super) ended_bytes: AtomicU64,
    /// A session has started or ended, so there may be something to purge.
    pub(super) changed: Notify,
    pub(super) entries: Mutex<Entries>,
}

#[derive(Default)]
pub(super) struct Entries {
    /// Those that still have a process, oldest first.
    pub live: Vec<Arc<Session>>,
    pub recent: VecDeque<Arc<Session>>,
    /// The workspaces, and the ids and names, of the latest sessions that clients deleted.
    pub deleted: VecDeque<(PathBuf, String)>,
    /// Admitted, and not yet started.
    expected: Vec<(SessionId, Seat)>,
}

/// What a session counts as, towards the limits.
#[derive(Clone)]
struct Seat {
    workspace: PathBuf,
    name: Option<String>,
    one_shot: bool,
    pinned: bool,
}

/// A place in the table, given up when this is dropped.
pub struct Admission {
    table: Arc<Table>,
    id: SessionId,
    berth: Option<Berth>,
}

/// A session of one workspace, by id or name.
pub struct Lookup {
    pub workspace: Workspace,
    pub key: String,
}

impl Table {
    /// `descriptors` is how many the daemon may have open.
    pub async fn open(services: Arc<Services>, descriptors: u64) -> Arc<Self> {
        let (spare, entries) = (Spare::default(), Mutex::default());
        let descriptors = usize::try_from(descriptors).unwrap_or(usize::MAX);
        let descriptor_room = (descriptors - descriptors / 4).saturating_sub(OWN_DESCRIPTORS) / SESSION_DESCRIPTORS;
        let table = Arc::new(Self {
            services,
            spare,
            descriptor_room,
            entries,
            ended_bytes: AtomicU64::new(0),
            changed: Notify::new(),
        });
        table.ended_bytes.store(table.services.store.ended_disk_bytes().unwrap_or(0), Ordering::Relaxed);
        table.adopt_all().await;
        let _ = table.services.store.settle();
        tokio::spawn(table.clone().enforce_retention());
        tokio::spawn(table.clone().refill_new_databases());
        table
    }

    pub fn live(&self) -> Vec<Arc<Session>> {
        lock(&self.entries).live.clone()
    }

    /// Whether the process runs inside a session, or cannot be shown not to.
    pub fn contains_process(&self, pid: u32) -> bool {
        let keepers: Vec<u32> = self.live().iter().filter_map(|session| Some(session.link()?.keeper_pid)).collect();
        shelld_os::is_kept_by(pid, &keepers).unwrap_or(true)
    }

    pub fn has_workspace(&self, workspace: &Path) -> bool {
        let entries = lock(&self.entries);
        entries.live.iter().chain(&entries.recent).any(|session| session.workspace == workspace)
    }

    /// Looks only at the sessions in memory.
    pub fn find_at_hand(&self, lookup: &Approved<Lookup>) -> Option<Arc<Session>> {
        let Lookup { workspace, key } = &**lookup;
        let answers = |session: &&Arc<Session>| {
            let bears_name = session.name.as_ref() == Some(key) && !session.state.borrow().has_exited();
            (session.id.0 == *key || bears_name) && workspace.owns(&session.workspace)
        };
        let entries = lock(&self.entries);
        entries.live.iter().chain(&entries.recent).find(answers).cloned()
    }

    pub fn find(&self, lookup: &Approved<Lookup>) -> Result<Arc<Session>, RpcError> {
        let Lookup { workspace, key } = &**lookup;
        let found = match self.find_at_hand(lookup) {
            Some(session) => Some(session),
            None => blocking(|| {
                self.services.store.session(&workspace.root, key)?.map(|record| self.recall(record)).transpose()
            })?
            .flatten(),
        };
        found.filter(|session| workspace.owns(&session.workspace)).ok_or_else(|| {
            ErrorKind::NotFound.because(format!(
                "there is no session {key:?} in {}; see `list`, or create one",
                workspace.root.display()
            ))
        })
    }

    /// The session of a stored record. `None` if it has yet to start.
    pub(super) fn recall(&self, record: SessionRecord) -> Result<Option<Arc<Session>>, crate::store::StoreError> {
        let run =
            record.row.run.as_ref().map(|run| self.services.store.run(run)).transpose()?.flatten().map(Run::recall);
        let mut entries = lock(&self.entries);
        let known =
            entries.live.iter().chain(&entries.recent).find(|session| session.id == record.row.session).cloned();
        if known.is_some() || record.row.ended_at.is_none() {
            return Ok(known);
        }
        let session = Session::new(self.services.clone(), record, Phase::Gone, run);
        entries.remember(session.clone());
        Ok(Some(session))
    }

    /// The newest `limit` rows, oldest first.
    pub async fn list(
        &self,
        scope: &Approved<Option<Workspace>>,
        ended: bool,
        limit: usize,
    ) -> Result<Vec<SessionRow>, RpcError> {
        let mut live = self.live();
        live.retain(|session| scope.as_ref().is_none_or(|workspace| workspace.owns(&session.workspace)));
        futures_util::future::join_all(live.iter().map(|session| session.refresh())).await;
        blocking(|| {
            let mut rows: Vec<SessionRow> = live.iter().map(|session| session.row()).collect();
            rows.retain(|row| ended || row.ended_at.is_none());
            if ended {
                let stored =
                    self.services.store.ended_sessions(scope.as_ref().map(|workspace| &*workspace.root), limit)?;
                let stored = stored.into_iter().rev().map(|record| record.row);
                rows.splice(..0, stored.filter(|row| live.iter().all(|session| session.id != row.session)));
            }
            rows.sort_by_key(|row| row.created_at);
            Ok(rows.split_off(rows.len().saturating_sub(limit)))
        })
    }

    /// The row of one session, wherever it is.
    pub fn row(&self, scope: &Approved<Option<Workspace>>, id: &SessionId) -> Result<Option<SessionRow>, RpcError> {
        let live = self.live().into_iter().find(|session| session.id == *id).map(|session| session.row());
        let row =
            if live.is_some() { live } else { self.services.store.session_by_id(&id.0)?.map(|record| record.row) };
        Ok(row.filter(|row| scope.as_ref().is_none_or(|workspace| workspace.owns(&row.workspace))))
    }

    /// Checks the name and the limits, and holds a place. Nothing is evicted until the new shell is ready.
    pub fn admit(self: &Arc<Self>, launch: &Launch) -> Result<Admission, RpcError> {
        let (config, params) = (&self.services.config, &launch.params);
        let seat = Seat {
            workspace: launch.workspace.root.clone(),
            name: params.name.clone(),
            one_shot: params.one_shot,
            pinned: params.pinned,
        };
        let mut entries = lock(&self.entries);
        let expected =
            entries.expected.iter().map(|(_, other)| other).filter(|other| other.workspace == seat.workspace);
        let present = entries
            .live
            .iter()
            .filter(|session| session.workspace == seat.workspace)
            .filter_map(|session| session.seat());
        let neighbours: Vec<Seat> = present.chain(expected.cloned()).collect();
        let count = |counts: fn(&Seat) -> bool| neighbours.iter().filter(|other| counts(other)).count();

        if let Some(name) =
            seat.name.as_ref().filter(|name| neighbours.iter().any(|other| other.name.as_ref() == Some(name)))
        {
            return Err(ErrorKind::NameTaken
                .because(format!("a session named {name:?} is live; use it, close it or pick another name")));
        }
        if seat.one_shot && count(|other| other.one_shot) >= config.max_runs.get() {
            let message = format!("this workspace has {} live one-shots (`max_runs`); close some", config.max_runs);
            return Err(ErrorKind::Limit.because(message));
        }
        if !seat.one_shot && count(|other| !other.one_shot && other.pinned) >= config.max_sessions.get() {
            return Err(self.all_pinned());
        }
        let replaces_one = !seat.one_shot && count(|other| !other.one_shot) == config.max_sessions.get();
        let live = entries.live.iter().filter(|session| !session.is_gone()).count() + entries.expected.len();
        if live >= config.max_live.get() + usize::from(replaces_one) {
            return Err(
                ErrorKind::Limit.because(format!("{} sessions are live (`max_live`); close some", config.max_live))
            );
        }
        if live >= self.descriptor_room {
            let message = format!(
                "{live} sessions are live, and the daemon has descriptors for no more; close some, or raise `ulimit -n` and restart it"
            );
            return Err(ErrorKind::Limit.because(message));
        }
        let berth = self.spare.take();
        entries.expected.push((berth.id.clone(), seat));
        Ok(Admission { table: self.clone(), id: berth.id.clone(), berth: Some(berth) })
    }

    fn all_pinned(&self) -> RpcError {
        let max = self.services.config.max_sessions;
        ErrorKind::Limit.because(format!("all {max} shells of this workspace are pinned (`max_sessions`); close one"))
    }

    /// Marks the shell that must make room for `newcomer`: an idle one before a busy one, and the oldest first.
    pub async fn choose_victim(&self, newcomer: &Arc<Session>) -> Result<Option<Arc<Session>>, RpcError> {
        let chosen = blocking(|| {
            let entries = lock(&self.entries);
            let is_ready = |session: &Session| session.state.borrow().phase != Phase::Starting;
            let shells =
                entries.live.iter().filter(|session| session.workspace == newcomer.workspace && is_ready(session));
            let shells: Vec<_> =
                shells.filter_map(|session| Some((session, session.seat().filter(|seat| !seat.one_shot)?))).collect();
            // After `max_sessions` was lowered, each new shell still replaces only one.
            if shells.len() <= self.services.config.max_sessions.get() {
                return Some(None);
            }
            let candidates = || {
                shells
                    .iter()
                    .filter(|(session, seat)| !seat.pinned && session.id != newcomer.id)
                    .map(|(session, _)| *session)
            };
            let is_idle = |session: &&Arc<Session>| matches!(session.running(), Ok(None)) && session.jobs() == 0;
            let victim = candidates().find(is_idle).or_else(|| candidates().next())?;
            victim.state.send_modify(|state| state.closing = Some(EndReason::Evicted));
            Some(Some(victim.clone()))
        });
        if chosen.is_none() {
            let _ = newcomer.end(EndReason::Closed).await;
            blocking(|| self.purge(newcomer));
        }
        chosen.ok_or_else(|| self.all_pinned())
    }

    /// Puts a session in the table, in its admitted place if it has one, and follows its keeper from now on.
    pub(super) fn enter(
        self: &Arc<Self>,
        session: &Arc<Session>,
        contact: Contact,
        admission: Option<&Admission>,
    ) -> Arc<Link> {
        let link = Arc::new(contact.link);
        session.state.send_modify(|state| state.link = Some(link.clone()));
        let mut entries = lock(&self.entries);
        entries.expected.retain(|(id, _)| admission.is_none_or(|admission| admission.id != *id));
        entries.live.push(session.clone());
        tokio::spawn(session.clone().pump(contact.notices, self.clone()));
        link
    }

    /// Takes a session whose last process is gone out of the live ones. Its keeper is released once the end is on
    /// record; otherwise it keeps the news for the next daemon.
    pub(super) async fn retire(&self, session: &Arc<Session>) {
        {
            let mut entries = lock(&self.entries);
            entries.live.retain(|other| other.id != session.id);
            entries.remember(session.clone());
        }
        // The reply comes first, and its commit carries these rows too.
        tokio::task::yield_now().await;
        if self.services.store.flush() {
            session.tell(&Request::Release, &[]);
        }
        *lock(&session.follower) = None;
        session.logs.iter().for_each(|log| log.disk.rest());
        self.ended_bytes.fetch_add(session.state.borrow().record.disk_bytes(), Ordering::Relaxed);
        session.state.send_modify(|state| state.link = None);
        self.changed.notify_one();
    }

    /// For when no daemon will find these sessions again: each shell is told to exit once its command has ended.
    pub async fn abandon_all(&self) {
        for session in self.live() {
            if let Some(dialect) = session.shell.live().ok().filter(|_| !session.one_shot) {
                session.tell(&Request::Prompt { line: dialect.exit_line().into(), always: true }, &[]);
            }
            session.probe().await;
        }
    }

    pub async fn dismiss_spare(&self) {
        self.spare.dismiss().await;
    }
}

impl Entries {
    fn remember(&mut self, session: Arc<Session>) {
        self.recent.truncate(RECENT_SESSIONS - 1);
        self.recent.push_front(session);
    }
}

impl Session {
    /// `None` once it is on its way out. Background jobs keep a seat, but not a name or a pin.
    fn seat(&self) -> Option<Seat> {
        let state = self.state.borrow();
        let (name, pinned) =
            if state.has_exited() { (None, false) } else { (self.name.clone(), state.record.row.pinned) };
        (state.closing.is_none() && state.phase != Phase::Gone).then(|| Seat {
            workspace: self.workspace.clone(),
            name,
            one_shot: self.one_shot,
            pinned,
        })
    }
}

impl Admission {
    pub fn id(&self) -> &SessionId {
        &self.id
    }

    pub(super) fn berth(&mut self) -> Berth {
        self.berth.take().unwrap_or_else(|| Berth::empty(self.id.clone()))
    }
}

impl Drop for Admission {
    fn drop(&mut self) {
        lock(&self.table.entries).expected.retain(|(id, _)| *id != self.id);
        self.berth.take().into_iter().for_each(|berth| self.table.spare.put_back(berth));
    }
}
