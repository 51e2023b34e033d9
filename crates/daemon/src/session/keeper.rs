//! The daemon's end of a keeper's channel.

use std::collections::HashMap;
use std::io;
use std::path::Path;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

pub use shelld_keeper::channel::Request as KeeperRequest;
use shelld_keeper::channel::{self, Frame, Greeting, Notice, Probe};
use shelld_os::Duplex;
use tokio::io::AsyncReadExt;
use tokio::sync::oneshot;
use tokio::time::timeout;

use crate::util::outbox::Outbox;
use crate::util::sync::lock;

/// A keeper never blocks, so only a stopped one lets this many bytes of requests pile up.
const MAX_UNSENT_BYTES: usize = 8 << 20;
const ANSWER_TIMEOUT: Duration = Duration::from_secs(10);
const READ_BYTES: usize = 1024;
const UNRESPONSIVE: &str = "its keeper does not respond";

pub type Answer = Result<Option<Probe>, String>;

/// A keeper that has sent its greeting.
pub struct KeeperConnection {
    pub sender: KeeperSender,
    pub notices: NoticeReader,
    pub greeting: Greeting,
}

pub struct KeeperSender {
    pub pid: u32,
    outbox: Outbox,
    /// The requests that wait for an answer, by id. `None` once no more answers will be read.
    unanswered: Mutex<Option<HashMap<u64, oneshot::Sender<Answer>>>>,
    /// When the first request since the latest answer was made.
    silent_since: Mutex<Option<Instant>>,
    last_id: AtomicU64,
}

pub struct NoticeReader {
    stream: Arc<Duplex>,
    buffer: Vec<u8>,
}

/// A connection to a keeper that has yet to send its greeting.
pub struct NewConnection {
    /// The keeper's process id, if the system tells it.
    pub pid: Option<u32>,
    stream: Arc<Duplex>,
}

impl NewConnection {
    pub async fn open(folder: &Path) -> io::Result<Self> {
        let stream = shelld_os::ipc::connect_async(&folder.join(shelld_keeper::SOCKET)).await?;
        let pid = shelld_os::ipc::peer_pid(&stream).unwrap_or(None);
        Ok(Self { pid, stream: Arc::new(Duplex::new(stream)?) })
    }

    /// Waits for as long as the keeper lives, since one that is stopped may be continued.
    pub async fn read_greeting(self) -> io::Result<KeeperConnection> {
        let mut notices = NoticeReader { stream: self.stream.clone(), buffer: Vec::new() };
        let Some(Notice::Greeting(greeting)) = notices.next().await?.message else {
            return Err(io::Error::other("the keeper's greeting cannot be understood"));
        };
        let sender = KeeperSender {
            pid: greeting.keeper_pid,
            outbox: Outbox::new(self.stream),
            unanswered: Mutex::new(Some(HashMap::new())),
            silent_since: Mutex::new(None),
            last_id: AtomicU64::new(0),
        };
        Ok(KeeperConnection { sender, notices, greeting: *greeting })
    }
}

impl KeeperConnection {
    pub async fn connect(folder: &Path) -> io::Result<Self> {
        NewConnection::open(folder).await?.read_greeting().await
    }
}

impl NoticeReader {
    /// Whether the keeper has gone.
    pub fn is_closed(&self) -> bool {
        self.stream.is_closed()
    }

    /// Nothing is lost if the future is dropped.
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

impl KeeperSender {
    /// Requests arrive in the order in which they were sent.
    pub fn send(&self, request: &KeeperRequest, payload: &[u8]) -> Result<(), String> {
        let mut frame = Vec::new();
        channel::encode(request, payload, &mut frame).map_err(|error| error.to_string())?;
        if self.outbox.unsent() >= MAX_UNSENT_BYTES || !self.outbox.push(&frame) {
            return Err(UNRESPONSIVE.into());
        }
        Ok(())
    }

    /// Sends the request that `with_id` builds, at once. By the time of the answer, the request's effects are in the
    /// session's state.
    pub fn call<F>(&self, with_id: F, payload: &[u8]) -> impl Future<Output = Answer> + use<F>
    where
        F: FnOnce(u64) -> KeeperRequest,
    {
        let id = self.last_id.fetch_add(1, Ordering::Relaxed) + 1;
        let (sender, answer) = oneshot::channel();
        if let Some(unanswered) = &mut *lock(&self.unanswered) {
            unanswered.retain(|_, sender| !sender.is_closed());
            unanswered.insert(id, sender);
        }
        lock(&self.silent_since).get_or_insert_with(Instant::now);
        let sent = self.send(&with_id(id), payload);
        async move {
            sent?;
            let Ok(Ok(answer)) = timeout(ANSWER_TIMEOUT, answer).await else { return Err(UNRESPONSIVE.into()) };
            answer
        }
    }

    /// How long the keeper has owed an answer without giving any.
    pub fn silent_for(&self) -> Duration {
        lock(&self.silent_since).map(|since| since.elapsed()).unwrap_or_default()
    }

    pub fn deliver_answer(&self, id: u64, answer: Answer) {
        *lock(&self.silent_since) = None;
        if let Some(unanswered) = &mut *lock(&self.unanswered)
            && let Some(sender) = unanswered.remove(&id)
        {
            let _ = sender.send(answer);
        }
    }

    /// Fails every request that waits for an answer, now or later.
    pub fn fail_calls(&self) {
        *lock(&self.unanswered) = None;
    }
}
