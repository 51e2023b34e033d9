//! What a method knows about the call that it serves.

use std::path::{Path, PathBuf};
use std::pin::pin;
use std::sync::Arc;

use futures_util::FutureExt;
use futures_util::future::maybe_done;
use shelld_protocol::{ErrorKind, RpcError, limits, shorten};
use tokio::sync::{OwnedMutexGuard, watch};
use tokio::task::unconstrained;

use super::client::{Abort, CallGuard, Client, QueueKey};
use super::daemon::Daemon;
use crate::approval::{AskOptions, Caller, PendingApproval};
use crate::client_files::{ClientFiles, with_client_files};
use crate::session::Session;
use crate::util::sync::{blocking, lock};
use crate::util::validate;
use crate::workspace::{Workspace, removed_folder};

#[derive(Clone)]
pub struct Call {
    pub(super) daemon: Arc<Daemon>,
    pub(super) client: Arc<Client>,
    pub(super) caller: Arc<Caller>,
    /// Counts the connection's calls from 0.
    pub(super) number: u64,
    abort: watch::Receiver<Option<Abort>>,
}

/// While this is held, the client's later calls to the same session wait.
pub type CallOrderGuard = OwnedMutexGuard<()>;

impl Call {
    pub fn new(daemon: Arc<Daemon>, guard: &CallGuard) -> Self {
        let caller = lock(&guard.client.caller).clone();
        Self { daemon, client: guard.client.clone(), caller, number: guard.number, abort: guard.abort.clone() }
    }

    /// The name under which the client's default cursors are kept.
    pub(super) fn client_name(&self) -> &str {
        self.caller.name.as_deref().unwrap_or_default()
    }

    /// A caller whose process is unknown counts as inside.
    pub(super) fn is_from_inside_session(&self) -> bool {
        self.caller.pid.is_none_or(|pid| self.daemon.sessions.contains_process(pid))
    }

    pub(super) fn require_person(&self, what: &str) -> Result<(), RpcError> {
        if !self.caller.is_person {
            return Err(ErrorKind::Forbidden.because(format!("only a person may {what}; ask them to use shellctl")));
        }
        Ok(())
    }

    /// Does work that looks at files which the client has named.
    pub(super) async fn with_files<T, F>(&self, work: F) -> Result<T, RpcError>
    where
        T: Send + 'static,
        F: FnOnce(&Self, &ClientFiles) -> Result<T, RpcError> + Send + 'static,
    {
        let call = self.clone();
        with_client_files(move |files| work(&call, files)).await
    }

    pub(super) async fn workspace(&self, given: &Path) -> Result<Workspace, RpcError> {
        let given = given.to_owned();
        self.with_files(move |call, files| {
            let workspace = call.resolve_workspace(files, &given)?;
            Ok(call.daemon.sessions.with_adopted_sessions(files, workspace))
        })
        .await
    }

    /// This is for a call that needs no session, since it leaves out the adopted ones. Blocks.
    pub(super) fn resolve_workspace(&self, files: &ClientFiles, given: &Path) -> Result<Workspace, RpcError> {
        match Workspace::resolve(files, given) {
            // A workspace whose folder has been deleted still has its sessions, and what would bring it back.
            Err(_) if self.daemon.sessions.has_workspace(given) || self.daemon.services.undo.has_store(given) => {
                Ok(Workspace::at(given))
            }
            resolved => resolved,
        }
    }

    /// For an action of the client's own, which must be judged and recorded even if its folder is gone. Blocks.
    pub(super) fn workspace_of_action(&self, files: &ClientFiles, given: &Path) -> Result<Workspace, RpcError> {
        Workspace::resolve(files, given).or_else(|error| match removed_folder(files, given) {
            Some(folder) if self.daemon.sessions.has_workspace(&folder) => Ok(Workspace::at(&folder)),
            Some(folder) => Ok(Workspace::around(files, folder)),
            None => Err(error),
        })
    }

    /// Resolves an optional `workspace` param that narrows a list.
    pub(super) async fn workspace_root(&self, given: Option<&Path>) -> Result<Option<PathBuf>, RpcError> {
        let Some(given) = given else { return Ok(None) };
        Ok(Some(self.workspace(given).await?.root))
    }

    /// Finds a session by its id or name.
    pub(super) async fn session(&self, given_workspace: &Path, key: &str) -> Result<Arc<Session>, RpcError> {
        validate::name("session", key)?;
        let table = &self.daemon.sessions;
        // Most clients name the very folder that is the workspace, which then needs no resolving.
        let as_given = Workspace::at(given_workspace);
        if let Some(session) = table.find_in_memory(&as_given, key) {
            return Ok(session);
        }
        let workspace = self.workspace(given_workspace).await?;
        if workspace != as_given
            && let Some(session) = table.find_in_memory(&workspace, key)
        {
            return Ok(session);
        }
        blocking(|| table.find_stored(&workspace, key))
    }

    /// Finds a session, and waits until this client's earlier calls have reached it. It must be the call's first wait.
    pub(super) async fn session_in_order(
        &self,
        given_workspace: &Path,
        key: &str,
    ) -> Result<(Arc<Session>, CallOrderGuard), RpcError> {
        // Finding it may be slow, and no later call that may mean the same session must overtake meanwhile.
        let name = self.daemon.sessions.name_of(key).unwrap_or_else(|| key.to_owned());
        let lookup_guard = self.unless_aborted(self.client.queue(QueueKey::Lookup(name)).lock_owned()).await?;
        let session = self.session(given_workspace, key).await?;

        let queue = self.client.queue(QueueKey::Session(session.id.clone()));
        let mut turn = pin!(maybe_done(unconstrained(queue.lock_owned())));
        // The first poll takes the call's place in the queue.
        turn.as_mut().now_or_never();
        drop(lookup_guard);
        self.unless_aborted(turn.as_mut()).await?;
        Ok((session, turn.take_output().ok_or_else(cancelled)?))
    }

    /// Waits until the request should be judged again. It fails if the client has gone, so that nothing starts then.
    pub(super) async fn wait_for_decision(
        &self,
        approval: &mut PendingApproval<'_>,
        becomes_impossible: impl Future<Output = ()>,
    ) -> Result<(), RpcError> {
        tokio::select! {
            biased;
            abort = self.wait_for_abort() => {
                if abort == Abort::Cancelled {
                    approval.withdraw();
                }
                return Err(cancelled());
            }
            () = becomes_impossible => approval.withdraw(),
            waited = approval.wait() => waited?,
        }
        if self.client.is_gone() { Err(cancelled()) } else { Ok(()) }
    }

    /// This is only for waits that can be given up at any point.
    pub(super) async fn unless_aborted<T>(&self, wait: impl Future<Output = T>) -> Result<T, RpcError> {
        tokio::select! {
            biased;
            _ = self.wait_for_abort() => Err(cancelled()),
            value = wait => Ok(value),
        }
    }

    /// Returns when the call's reply is in the outbox, which is when its guard closes the channel.
    pub(super) async fn wait_until_answered(&self) {
        let _ = self.abort.clone().wait_for(|_| false).await;
    }

    async fn wait_for_abort(&self) -> Abort {
        match self.abort.clone().wait_for(Option::is_some).await.as_deref() {
            Ok(Some(abort)) => *abort,
            _ => Abort::Disconnected,
        }
    }
}

/// Reads the params that every method which may ask has in common.
pub fn ask_options(approval_wait_ms: Option<u64>, reason: Option<&str>, read_only: Option<bool>) -> AskOptions {
    AskOptions {
        wait: validate::duration(approval_wait_ms.unwrap_or(limits::DEFAULT_APPROVAL_WAIT_MS)),
        reason: reason.map(|reason| shorten(reason, limits::NOTE_BYTES)),
        read_only: read_only.unwrap_or(false),
        ..AskOptions::default()
    }
}

fn cancelled() -> RpcError {
    ErrorKind::Cancelled.because("the call was cancelled; a command that had started runs on")
}
