//! One client's connection: its lines, its calls in flight and its subscriptions.

use std::collections::HashMap;
use std::io;
use std::path::PathBuf;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Mutex, Weak};
use std::time::Duration;

use interprocess::local_socket::tokio::Stream;
use jsonrpsee::Methods;
use serde_json::Value;
use shelld_os::Duplex;
use shelld_protocol::{ErrorKind, RpcError, SessionId, limits};
use tokio::io::{AsyncBufRead, AsyncBufReadExt, AsyncReadExt, BufReader};
use tokio::sync::{Notify, watch};
use tokio::task::AbortHandle;

use super::dispatch;
use crate::approval::Caller;
use crate::daemon::Daemon;
use crate::outbox::Outbox;
use crate::sync::lock;

/// Calls in flight on one connection, and in one batch.
pub const MAX_CALLS: usize = 256;
/// No further request is read while this much is unsent.
const MAX_UNSENT_BYTES: usize = 8 << 20;
/// How often a client that has stopped sending is checked for having gone altogether.
const HALF_CLOSED_CHECK: Duration = Duration::from_millis(250);
const KEPT_LINE_BYTES: usize = 16 << 10;

/// Why a call's waiting is over.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Abort {
    Cancelled,
    Disconnected,
}

pub struct Connection {
    pub daemon: Arc<Daemon>,
    pub methods: Methods,
    pub outbox: Outbox,
    pub caller: Mutex<Arc<Caller>>,
    pub subscriptions: Mutex<Vec<Subscription>>,
    stream: Arc<Duplex>,
    calls: Mutex<HashMap<u64, InFlight>>,
    calls_begun: AtomicU64,
    call_ended: Notify,
    lanes: Mutex<HashMap<SessionId, Weak<tokio::sync::Mutex<()>>>>,
}

pub struct Subscription {
    pub id: u64,
    pub workspace: Option<PathBuf>,
    pub task: AbortHandle,
}

struct InFlight {
    id: Option<Value>,
    abort: watch::Sender<Option<Abort>>,
}

/// A call's place among those in flight, until its reply is in the outbox.
pub struct Registration {
    connection: Arc<Connection>,
    /// Counts the connection's calls from 0.
    pub serial: u64,
    /// Closes when the registration is dropped.
    pub abort: watch::Receiver<Option<Abort>>,
}

impl Connection {
    pub fn new(daemon: Arc<Daemon>, methods: Methods, stream: Stream, pid: Option<u32>) -> io::Result<Arc<Self>> {
        let stream = Arc::new(Duplex::new(stream)?);
        Ok(Arc::new(Self {
            daemon,
            methods,
            outbox: Outbox::new(stream.clone()),
            stream,
            caller: Mutex::new(Arc::new(Caller { pid, ..Caller::default() })),
            subscriptions: Mutex::default(),
            calls: Mutex::default(),
            calls_begun: AtomicU64::new(0),
            call_ended: Notify::new(),
            lanes: Mutex::default(),
        }))
    }

    pub async fn serve(self: Arc<Self>) {
        let listen = async {
            if self.read_requests().await.is_ok() {
                self.linger().await;
            }
        };
        tokio::select! {
            biased;
            () = listen => {}
            () = self.outbox.broken() => {}
        }
        lock(&self.calls).values().for_each(|call| call.end(Abort::Disconnected));
        lock(&self.subscriptions).clear();
    }

    async fn read_requests(self: &Arc<Self>) -> io::Result<()> {
        let (mut reader, mut line) = (BufReader::new(&*self.stream), Vec::new());
        loop {
            self.outbox.below(MAX_UNSENT_BYTES).await;
            line.clear();
            line.shrink_to(KEPT_LINE_BYTES);
            if (&mut reader).take(limits::MESSAGE_BYTES as u64 + 1).read_until(b'\n', &mut line).await? == 0 {
                return Ok(());
            }
            if line.len() <= limits::MESSAGE_BYTES || line.ends_with(b"\n") {
                dispatch::handle(self, &line);
            } else {
                dispatch::refuse_oversize(self, &std::mem::take(&mut line));
                skip_line(&mut reader).await?;
            }
        }
    }

    /// A client that has only stopped sending still gets its replies and events.
    async fn linger(&self) {
        while !self.is_gone() {
            if lock(&self.calls).is_empty() && lock(&self.subscriptions).is_empty() {
                return self.outbox.below(1).await;
            }
            let _ = tokio::time::timeout(HALF_CLOSED_CHECK, self.call_ended.notified()).await;
        }
    }

    pub fn is_gone(&self) -> bool {
        self.stream.is_closed()
    }

    /// `cancel` is let in beyond the bound, since it is how a client gets back under it.
    pub fn register(self: &Arc<Self>, id: Option<Value>, is_cancel: bool) -> Result<Registration, RpcError> {
        let mut calls = lock(&self.calls);
        if calls.len() >= MAX_CALLS && !is_cancel {
            return Err(ErrorKind::Limit
                .because(format!("{MAX_CALLS} calls are in flight on this connection; wait for one, or cancel it")));
        }
        let (serial, (sender, abort)) = (self.calls_begun.fetch_add(1, Ordering::Relaxed), watch::channel(None));
        calls.insert(serial, InFlight { id, abort: sender });
        Ok(Registration { connection: self.clone(), serial, abort })
    }

    pub fn cancel(&self, id: &Value) {
        lock(&self.calls)
            .values()
            .filter(|call| call.id.as_ref() == Some(id))
            .for_each(|call| call.end(Abort::Cancelled));
    }

    /// What this connection's calls to one session queue for, so that they reach it in the order they were sent.
    pub fn lane(&self, session: &SessionId) -> Arc<tokio::sync::Mutex<()>> {
        let mut lanes = lock(&self.lanes);
        lanes.retain(|_, lane| lane.strong_count() > 0);
        let lane = lanes.get(session).and_then(Weak::upgrade).unwrap_or_default();
        lanes.insert(session.clone(), Arc::downgrade(&lane));
        lane
    }
}

impl InFlight {
    /// The first reason stays: a client that cancels and leaves has still cancelled.
    fn end(&self, reason: Abort) {
        self.abort.send_modify(|abort| *abort = abort.or(Some(reason)));
    }
}

impl Drop for Registration {
    fn drop(&mut self) {
        lock(&self.connection.calls).remove(&self.serial);
        self.connection.call_ended.notify_one();
    }
}

impl Drop for Subscription {
    fn drop(&mut self) {
        self.task.abort();
    }
}

async fn skip_line(reader: &mut (impl AsyncBufRead + Unpin)) -> io::Result<()> {
    loop {
        let buffer = reader.fill_buf().await?;
        let (end, length) = (buffer.iter().position(|byte| *byte == b'\n'), buffer.len());
        reader.consume(end.map_or(length, |end| end + 1));
        if end.is_some() || length == 0 {
            return Ok(());
        }
    }
}
