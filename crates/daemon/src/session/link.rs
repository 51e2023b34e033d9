//! The daemon's end of a keeper's channel.

use std::collections::HashMap;
use std::io;
use std::path::Path;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use shelld_keeper::channel::{self, Frame, Greeting, Notice, Probe, Request};
use shelld_os::Duplex;
use tokio::io::AsyncReadExt;
use tokio::sync::oneshot;
use tokio::time::timeout;

use crate::outbox::Outbox;
use crate::sync::lock;

/// Requests on their way. A keeper never blocks, so only a stopped one lets this fill.
const MAX_UNSENT_BYTES: usize = 8 << 20;
/// How long a keeper may take to answer.
const PATIENCE: Duration = Duration::from_secs(10);
const READ_BYTES: usize = 1024;
const UNRESPONSIVE: &str = "its keeper does not respond";

pub type Answer = Result<Option<Probe>, String>;

pub struct Link {
    pub keeper_pid: u32,
    requests: Outbox,
    /// `None` once nobody listens for answers any more.
    awaited: Mutex<Option<HashMap<u64, oneshot::Sender<Answer>>>>,
    last_id: AtomicU64,
}

pub struct Notices {
    stream: Arc<Duplex>,
    buffer: Vec<u8>,
}

/// A keeper that has said hello.
pub struct Contact {
    pub link: Link,
    pub notices: Notices,
    pub greeting: Greeting,
}

impl Contact {
    pub async fn connect(folder: &Path) -> io::Result<Self> {
        let stream = Arc::new(Duplex::new(shelld_os::ipc::connect_async(&folder.join(shelld_keeper::SOCKET)).await?)?);
        let mut notices = Notices { stream: stream.clone(), buffer: Vec::new() };
        let Some(Notice::Greeting(greeting)) = timeout(PATIENCE, notices.next()).await??.message else {
            return Err(io::Error::other("the keeper's greeting cannot be understood"));
        };
        let (requests, awaited) = (Outbox::new(stream), Mutex::new(Some(HashMap::new())));
        let link = Link { keeper_pid: greeting.keeper_pid, requests, awaited, last_id: 0.into() };
        Ok(Self { link, notices, greeting: *greeting })
    }
}

impl Notices {
    /// Safe to drop and call again.
    pub async fn next(&mut self) -> io::Result<Frame<Notice>> {
        loop {
            if let Some(frame) = channel::decode(&mut self.buffer)? {
                return Ok(frame);
            }
            self.buffer.reserve(READ_BYTES);
            if (&*self.stream).read_buf(&mut self.buffer).await? == 0 {
                return Err(io::ErrorKind::UnexpectedEof.into());
            }
        }
    }
}

impl Link {
    /// Requests arrive in the order in which they were told or asked.
    pub fn tell(&self, request: &Request, payload: &[u8]) -> Result<(), String> {
        let mut frame = Vec::new();
        channel::encode(request, payload, &mut frame).map_err(|error| error.to_string())?;
        let is_taken = self.requests.unsent() < MAX_UNSENT_BYTES && self.requests.push(&frame);
        if is_taken { Ok(()) } else { Err(UNRESPONSIVE.into()) }
    }

    /// The request is on its way when this returns. By the time of the answer, its effects are in the session's state.
    pub fn ask<F: FnOnce(u64) -> Request>(&self, request: F, payload: &[u8]) -> impl Future<Output = Answer> + use<F> {
        let id = self.last_id.fetch_add(1, Ordering::Relaxed) + 1;
        let (sender, answer) = oneshot::channel();
        if let Some(awaited) = &mut *lock(&self.awaited) {
            awaited.retain(|_, sender| !sender.is_closed());
            awaited.insert(id, sender);
        }
        let told = self.tell(&request(id), payload);
        async move {
            told?;
            timeout(PATIENCE, answer).await.ok().and_then(Result::ok).unwrap_or(Err(UNRESPONSIVE.into()))
        }
    }

    /// Fails every request that waits for an answer, now or later.
    pub fn stop_listening(&self) {
        *lock(&self.awaited) = None;
    }

    pub fn deliver(&self, id: u64, answer: Answer) {
        if let Some(sender) = lock(&self.awaited).as_mut().and_then(|awaited| awaited.remove(&id)) {
            let _ = sender.send(answer);
        }
    }
}
