//! One connection to the daemon: calls, cancellation and events.

use std::io::Write;
use std::marker::PhantomData;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use interprocess::local_socket::Stream;
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::value::RawValue;
use shelld_protocol::{CancelParams, ErrorKind, Event, InfoParams, Method, ReadParams, Reply, VERSION, limits};

use crate::inbox::Inbox;
use crate::{Connector, Error};

/// How often in a row a read is tried again on a new connection.
const RESUMES: usize = 10;

/// A connection. Clones share it, and may call from several threads at once.
#[derive(Clone)]
pub struct Client(Arc<Connection>);

struct Connection {
    connector: Connector,
    writer: Mutex<Arc<Stream>>,
    inbox: Inbox,
    next_id: AtomicU64,
    /// The daemon's version, if it is not this client's.
    other_version: OnceLock<String>,
}

/// Names a call that is under way, for [`Client::cancel`].
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct CallId(u64);

/// A call that has been sent. Dropping it discards the reply and cancels nothing.
pub struct Pending<M> {
    client: Client,
    id: u64,
    method: PhantomData<fn() -> M>,
}

/// A result or an event, with the JSON that it came as.
#[derive(Debug)]
pub struct Answer<T> {
    pub value: T,
    pub json: Box<RawValue>,
}

#[derive(Serialize)]
struct Request<'a, M> {
    jsonrpc: &'static str,
    id: u64,
    method: &'static str,
    params: &'a M,
}

impl Client {
    pub(crate) fn over(stream: Stream, connector: Connector) -> Self {
        let stream = Arc::new(stream);
        let (writer, inbox) = (Mutex::new(stream.clone()), Inbox::new(stream));
        Self(Arc::new(Connection {
            connector,
            writer,
            inbox,
            next_id: AtomicU64::new(1),
            other_version: OnceLock::new(),
        }))
    }

    pub(crate) fn with_daemon_version(self, version: String) -> Self {
        if version != VERSION {
            let _ = self.0.other_version.set(version);
        }
        self
    }

    /// A daemon of another version may lack a method or a param. Its refusal then says so.
    fn explain(&self, error: Error) -> Error {
        let may_be_unknown = [ErrorKind::MethodNotFound, ErrorKind::InvalidParams].map(ErrorKind::code);
        match (error, self.0.other_version.get()) {
            (Error::Rpc(mut refusal), Some(version)) if may_be_unknown.contains(&refusal.code) => {
                refusal.message += &format!(
                    " (the running daemon is version {version} and this client {VERSION}; after an upgrade, \
                     run `shellctl daemon restart`, which keeps all sessions)"
                );
                refusal.into()
            }
            (error, _) => error,
        }
    }

    /// Makes a call and waits for its result. A call is never repeated.
    pub fn call<M: Method>(&self, params: &M) -> Result<M::Result, Error> {
        Ok(self.call_raw(params)?.value)
    }

    /// Like [`call`](Self::call), and keeps the result's JSON with any fields that this release does not know.
    pub fn call_raw<M: Method>(&self, params: &M) -> Result<Answer<M::Result>, Error> {
        self.start(params)?.wait()
    }

    /// Sends a call without waiting for it.
    pub fn start<M: Method>(&self, params: &M) -> Result<Pending<M>, Error> {
        let id = self.0.next_id.fetch_add(1, Ordering::Relaxed);
        let request = Request { jsonrpc: "2.0", id, method: M::NAME, params };
        let mut line = serde_json::to_vec(&request).map_err(Error::Encode)?;
        line.push(b'\n');
        if line.len() > limits::MESSAGE_BYTES {
            let message = format!("the call has {} bytes, and at most {} fit", line.len(), limits::MESSAGE_BYTES);
            return Err(ErrorKind::Limit.because(message).into());
        }
        self.0.inbox.expect(id);
        let pending = Pending { client: self.clone(), id, method: PhantomData };
        let writer = self.0.writer.lock().unwrap_or_else(PoisonError::into_inner);
        (&**writer).write_all(&line).map_err(|_| Error::Disconnected)?;
        Ok(pending)
    }

    /// Ends a call with `cancelled`, unless it has ended already. Stops no command.
    pub fn cancel(&self, call: CallId) -> Result<(), Error> {
        self.start(&CancelParams { id: call.0.into() }).map(drop)
    }

    /// Waits for the next event of any `events.subscribe` made on this connection.
    pub fn next_event(&self) -> Result<Answer<Event>, Error> {
        decode(self.0.inbox.event()?)
    }

    /// Ends every wait on this connection with [`Error::Disconnected`]. The socket closes with the last clone.
    pub fn close(&self) {
        self.0.inbox.close();
        // Named pipes have no shutdown, so a thread that is blocked reading is woken by a reply instead.
        let _ = self.start(&InfoParams {});
    }

    /// What made this connection, for making another like it.
    pub fn connector(&self) -> &Connector {
        &self.0.connector
    }

    /// Reads output, and goes on over a new connection if the daemon restarts meanwhile.
    ///
    /// A read from the default cursor may have moved it, so that kind is not tried again.
    pub fn read_resuming(&mut self, params: &ReadParams) -> Result<Answer<Reply>, Error> {
        let is_repeatable = params.cursor.is_some() || params.run.is_some();
        for _ in 0..RESUMES {
            match self.call_raw(params) {
                Err(Error::Disconnected) if is_repeatable => *self = self.connector().reconnect()?,
                outcome => return outcome,
            }
        }
        Err(Error::Disconnected)
    }
}

impl<M: Method> Pending<M> {
    pub fn id(&self) -> CallId {
        CallId(self.id)
    }

    pub fn wait(self) -> Result<Answer<M::Result>, Error> {
        decode(self.client.0.inbox.reply(self.id).map_err(|error| self.client.explain(error))?)
    }
}

impl<M> Drop for Pending<M> {
    fn drop(&mut self) {
        self.client.0.inbox.forget(self.id);
    }
}

fn decode<T: DeserializeOwned>(json: Box<RawValue>) -> Result<Answer<T>, Error> {
    let value = serde_json::from_str(json.get()).map_err(|error| Error::Decode(error.to_string()))?;
    Ok(Answer { value, json })
}
