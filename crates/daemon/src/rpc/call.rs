//! What a method knows about the call that it serves.

use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use shelld_protocol::{ErrorKind, RpcError, limits};
use tokio::sync::{OwnedMutexGuard, watch};

use super::connection::{Abort, Connection, Registration};
use super::params;
use crate::approval::{Ask, Caller, Petition};
use crate::daemon::Daemon;
use crate::session::{Lookup, Session};
use crate::sync::lock;
use crate::workspace::Workspace;

#[derive(Clone)]
pub struct Call {
    pub daemon: Arc<Daemon>,
    pub connection: Arc<Connection>,
    pub caller: Arc<Caller>,
    /// Counts the connection's calls from 0.
    pub serial: u64,
    abort: watch::Receiver<Option<Abort>>,
}

impl Call {
    pub fn new(connection: Arc<Connection>, registration: &Registration) -> Self {
        let (daemon, caller) = (connection.daemon.clone(), lock(&connection.caller).clone());
        Self { daemon, connection, caller, serial: registration.serial, abort: registration.abort.clone() }
    }

    /// Whose default cursors the call uses.
    pub fn reader(&self) -> &str {
        self.caller.name.as_deref().unwrap_or_default()
    }

    /// Whose unfinished line the call adds to. An agent cannot leave text in a person's by taking their name.
    pub fn typist(&self) -> String {
        format!("{}:{}", if self.caller.is_person { "person" } else { "agent" }, self.reader())
    }

    pub fn require_person(&self, what: &str) -> Result<(), RpcError> {
        let refusal = || ErrorKind::Forbidden.because(format!("only a person may {what}; ask them to use shellctl"));
        self.caller.is_person.then_some(()).ok_or_else(refusal)
    }

    /// A workspace whose folder has been deleted still has its sessions.
    pub fn workspace(&self, given: &Path) -> Result<Workspace, RpcError> {
        Workspace::resolve(given)
            .or_else(|error| self.daemon.sessions.has_workspace(given).then(|| Workspace::at(given)).ok_or(error))
    }

    pub fn optional_workspace(&self, given: Option<&Path>) -> Result<Option<Workspace>, RpcError> {
        given.map(|given| self.workspace(given)).transpose()
    }

    pub fn session(&self, workspace: &Path, key: &str) -> Result<Arc<Session>, RpcError> {
        params::check_name("session", key)?;
        let (table, lookup) =
            (&self.daemon.sessions, |workspace| self.daemon.approvals.pass(Lookup { workspace, key: key.to_owned() }));
        // Most clients name the very folder that is the workspace, which then needs no resolving.
        table
            .find_at_hand(&lookup(Workspace::at(workspace)))
            .map_or_else(|| table.find(&lookup(self.workspace(workspace)?)), Ok)
    }

    /// Waits until this connection's earlier calls have reached the session. It must be the call's first wait.
    pub async fn queue_for(&self, session: &Session) -> Result<OwnedMutexGuard<()>, RpcError> {
        self.unless_aborted(self.connection.lane(&session.id).lock_owned()).await
    }

    pub fn petition(&self, wait_ms: Option<u64>, reason: Option<&str>, read_only: Option<bool>) -> Petition {
        let wait = params::duration(wait_ms.unwrap_or(limits::DEFAULT_APPROVAL_WAIT_MS));
        let reason = reason.map(|reason| shelld_protocol::shorten(reason, limits::NOTE_BYTES));
        let ask = Ask { wait, reason, read_only: read_only.unwrap_or(false) };
        Petition::new(self.daemon.approvals.clone(), self.caller.clone(), ask)
    }

    /// Waits until the petition should be decided again, or is `moot`. Nothing starts without a live caller.
    pub async fn hear(&self, petition: &mut Petition, moot: impl Future<Output = ()>) -> Result<(), RpcError> {
        tokio::select! {
            biased;
            abort = self.aborted() => {
                if abort == Abort::Cancelled {
                    petition.withdraw();
                }
                return Err(cancelled());
            }
            () = moot => petition.withdraw(),
            heard = petition.wait() => heard?,
        }
        if self.connection.is_gone() { Err(cancelled()) } else { Ok(()) }
    }

    /// Only for waits that can be given up at any point.
    pub async fn unless_aborted<T>(&self, wait: impl Future<Output = T>) -> Result<T, RpcError> {
        tokio::select! {
            biased;
            _ = self.aborted() => Err(cancelled()),
            value = wait => Ok(value),
        }
    }

    /// Returns when the call's reply is in the outbox.
    pub async fn answered(&self) {
        let _ = self.abort.clone().wait_for(|_| false).await;
    }

    /// Returns when the reply has been sent, or the client has had time to take it.
    pub async fn delivered(&self) {
        self.answered().await;
        let _ = tokio::time::timeout(Duration::from_secs(1), self.connection.outbox.below(1)).await;
    }

    async fn aborted(&self) -> Abort {
        self.abort.clone().wait_for(Option::is_some).await.ok().and_then(|abort| *abort).unwrap_or(Abort::Disconnected)
    }
}

fn cancelled() -> RpcError {
    ErrorKind::Cancelled.because("the call was cancelled; a command that had started runs on")
}
