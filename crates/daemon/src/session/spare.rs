//! Starting keepers. One is kept ready, so that a new session does not wait for a process, a folder and a PTY.

use std::io;
use std::path::PathBuf;
use std::process::Stdio;
use std::sync::Mutex;
use std::time::Duration;

use shelld_keeper::channel::Request;
use shelld_protocol::{Paths, SessionId};
use tokio::io::{AsyncBufReadExt, AsyncReadExt, BufReader};
use tokio::task::JoinHandle;
use tokio::time::timeout;

use super::link::Contact;
use crate::ids;
use crate::sync::{blocking, lock};

const START_PATIENCE: Duration = Duration::from_secs(10);
const MAX_ERROR_BYTES: u64 = 4096;

/// The id of a session to be, and the keeper that is being started for it, if any.
pub struct Berth {
    pub id: SessionId,
    keeper: Option<JoinHandle<io::Result<Contact>>>,
}

#[derive(Default)]
pub struct Spare(Mutex<Option<Berth>>);

impl Spare {
    /// Starts nothing.
    pub fn take(&self) -> Berth {
        lock(&self.0).take().unwrap_or_else(|| Berth::empty(ids::session()))
    }

    /// Takes back a berth that was not used. A keeper without a program leaves when its channel closes.
    pub fn put_back(&self, berth: Berth) {
        if berth.keeper.is_some() {
            lock(&self.0).get_or_insert(berth);
        }
    }

    pub fn restock(&self, paths: &Paths) {
        lock(&self.0).get_or_insert_with(|| {
            let id = ids::session();
            Berth { keeper: Some(tokio::spawn(start_keeper(paths.session(&id)))), id }
        });
    }

    pub async fn dismiss(&self) {
        let Some(keeper) = self.take().keeper else { return };
        if let Ok(Ok(contact)) = keeper.await {
            dismiss(contact).await;
        }
    }
}

impl Berth {
    pub fn empty(id: SessionId) -> Self {
        Self { id, keeper: None }
    }

    pub async fn keeper(self, paths: &Paths) -> io::Result<Contact> {
        let folder = paths.session(&self.id);
        if let Some(Ok(Ok(contact))) = futures_util::future::OptionFuture::from(self.keeper).await {
            // A spare may have been killed while it waited, or have found no terminal to open back then.
            if contact.greeting.terminal.is_some() && shelld_os::is_alive(contact.link.keeper_pid) && folder.exists() {
                return Ok(contact);
            }
            dismiss(contact).await;
        }
        start_keeper(folder).await
    }
}

/// Returns when a keeper without a program has removed its folder and gone.
async fn dismiss(mut contact: Contact) {
    let _ = contact.link.tell(&Request::Close { reason: String::new() }, &[]);
    let _ = timeout(START_PATIENCE, async { while contact.notices.next().await.is_ok() {} }).await;
}

async fn start_keeper(folder: PathBuf) -> io::Result<Contact> {
    let mut command = tokio::process::Command::from(shelld_os::own_program()?);
    command.arg("keep").arg(&folder).stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::null());
    let mut child = blocking(|| command.spawn())?;
    let stdout = child.stdout.take().ok_or(io::ErrorKind::BrokenPipe)?;
    tokio::spawn(async move { child.wait().await });

    let mut verdict = String::new();
    timeout(START_PATIENCE, BufReader::new(stdout.take(MAX_ERROR_BYTES)).read_line(&mut verdict)).await??;
    match verdict.as_str() {
        "\n" => Contact::connect(&folder).await,
        "" => Err(io::Error::other("the keeper ended at once")),
        problem => Err(io::Error::other(problem.trim_end().to_owned())),
    }
}
