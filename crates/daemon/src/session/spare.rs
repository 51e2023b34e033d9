//! One keeper is kept ready, so that a new session does not wait for a process, a folder and a PTY.

use std::io;
use std::path::{Path, PathBuf};
use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use shelld_protocol::{Paths, SessionId};
use tokio::task::JoinHandle;
use tokio::time::timeout;

use super::keeper::{KeeperConnection, KeeperRequest};
use super::keeper_start::KeeperStarter;
use crate::util::ids;
use crate::util::sync::lock;

const STOP_TIMEOUT: Duration = Duration::from_secs(10);

/// A keeper that is started ahead of its session. It lives in the folder of the id that the session will get.
pub struct SpareKeeper {
    pub id: SessionId,
    starting: JoinHandle<io::Result<KeeperConnection>>,
}

/// Holds at most one spare keeper.
#[derive(Default)]
pub struct KeeperPool {
    spare: Mutex<Option<SpareKeeper>>,
    starter: KeeperStarter,
    is_stopped: AtomicBool,
}

impl KeeperPool {
    pub fn take(&self) -> Option<SpareKeeper> {
        lock(&self.spare).take()
    }

    /// If the pool has been refilled meanwhile, this keeper is dropped, and leaves when its channel closes.
    pub fn put_back(&self, spare: SpareKeeper) {
        lock(&self.spare).get_or_insert(spare);
    }

    pub fn refill(&self, paths: &Paths) {
        if self.is_stopped.load(Ordering::Relaxed) {
            return;
        }
        lock(&self.spare).get_or_insert_with(|| {
            let id = ids::session();
            SpareKeeper { starting: tokio::spawn(self.starter.clone().start(paths.session(&id))), id }
        });
    }

    /// Gives the spare keeper if it can be used, and otherwise starts a new one in `folder`.
    pub async fn spare_or_new(&self, spare: Option<SpareKeeper>, folder: PathBuf) -> io::Result<KeeperConnection> {
        if let Some(spare) = spare
            && let Ok(Ok(keeper)) = spare.starting.await
        {
            if is_usable(&keeper, &folder) {
                return Ok(keeper);
            }
            stop_unused(keeper).await;
        }
        self.starter.clone().start(folder).await
    }

    pub async fn stop(&self) {
        self.is_stopped.store(true, Ordering::Relaxed);
        if let Some(spare) = self.take()
            && let Ok(Ok(keeper)) = spare.starting.await
        {
            stop_unused(keeper).await;
        }
        self.starter.stop().await;
    }
}

/// A spare may have been killed while it waited, or have found no terminal to open when it started.
fn is_usable(keeper: &KeeperConnection, folder: &Path) -> bool {
    keeper.greeting.terminal.is_some() && !keeper.notices.is_closed() && folder.exists()
}

/// Returns when a keeper without a program has removed its folder and gone.
async fn stop_unused(mut keeper: KeeperConnection) {
    shelld_os::continue_descendant(keeper.sender.pid);
    let _ = keeper.sender.send(&KeeperRequest::Close { reason: String::new() }, &[]);
    let until_closed = async { while keeper.notices.next().await.is_ok() {} };
    let _ = timeout(STOP_TIMEOUT, until_closed).await;
}
