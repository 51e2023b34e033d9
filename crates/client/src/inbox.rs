//! Sorts the messages of one connection for the threads that wait on it.
//!
//! There is no reader thread: whichever caller needs a message reads, and files what belongs to others.

use std::collections::{HashMap, VecDeque};
use std::io::{self, BufRead, BufReader, Read};
use std::sync::{Arc, Condvar, Mutex, MutexGuard, PoisonError};

use interprocess::local_socket::Stream;
use serde::Deserialize;
use serde_json::value::RawValue;
use shelld_protocol::{EVENT_NOTIFICATION, ErrorData, ErrorKind, RpcError};

use crate::Error;

/// One line from the daemon. A page of history may hold many long commands.
const REPLY_BYTES: u64 = 256 << 20;
/// Events that nobody has taken yet. Beyond this they give way to one `lagged`.
const QUEUED_EVENTS: usize = 1024;

type Json = Box<RawValue>;

#[derive(Deserialize)]
struct Message {
    id: Option<u64>,
    result: Option<Json>,
    error: Option<WireError>,
    method: Option<String>,
    params: Option<Notification>,
}

#[derive(Deserialize)]
struct Notification {
    result: Option<Json>,
}

#[derive(Deserialize)]
struct WireError {
    code: i32,
    message: String,
    #[serde(default)]
    data: serde_json::Value,
}

impl From<WireError> for RpcError {
    fn from(WireError { code, message, data }: WireError) -> Self {
        let unnamed = ErrorData { kind: ErrorKind::Unknown, approval: None, run: None };
        Self { code, message, data: serde_json::from_value(data).unwrap_or(unnamed) }
    }
}

/// Why nothing more will be read.
#[derive(Clone)]
enum End {
    Closed,
    Garbled(String),
    /// The daemon could not tell which call it was refusing.
    Refused(RpcError),
}

struct SharedStream(Arc<Stream>);

impl Read for SharedStream {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        (&*self.0).read(buffer)
    }
}

struct Mail {
    /// Absent while a thread is reading.
    reader: Option<BufReader<SharedStream>>,
    /// The calls that somebody still waits for.
    replies: HashMap<u64, Option<Result<Json, RpcError>>>,
    events: VecDeque<Json>,
    end: Option<End>,
}

pub(crate) struct Inbox {
    mail: Mutex<Mail>,
    changed: Condvar,
}

impl Inbox {
    pub fn new(stream: Arc<Stream>) -> Self {
        let reader = Some(BufReader::with_capacity(64 << 10, SharedStream(stream)));
        let mail = Mail { reader, replies: HashMap::new(), events: VecDeque::new(), end: None };
        Self { mail: Mutex::new(mail), changed: Condvar::new() }
    }

    pub fn expect(&self, id: u64) {
        self.lock().replies.insert(id, None);
    }

    pub fn forget(&self, id: u64) {
        self.lock().replies.remove(&id);
    }

    pub fn close(&self) {
        self.lock().end.get_or_insert(End::Closed);
        self.changed.notify_all();
    }

    pub fn reply(&self, id: u64) -> Result<Json, Error> {
        Ok(self.wait(|mail| mail.replies.get_mut(&id)?.take())??)
    }

    pub fn event(&self) -> Result<Json, Error> {
        self.wait(|mail| mail.events.pop_front())
    }

    fn lock(&self) -> MutexGuard<'_, Mail> {
        self.mail.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn wait<T>(&self, take: impl Fn(&mut Mail) -> Option<T>) -> Result<T, Error> {
        let mut mail = self.lock();
        loop {
            if let Some(found) = take(&mut mail) {
                return Ok(found);
            }
            match mail.end.clone() {
                Some(End::Closed) => return Err(Error::Disconnected),
                Some(End::Garbled(problem)) => return Err(Error::Decode(problem)),
                Some(End::Refused(error)) => return Err(error.into()),
                None => {}
            }
            let Some(mut reader) = mail.reader.take() else {
                mail = self.changed.wait(mail).unwrap_or_else(PoisonError::into_inner);
                continue;
            };
            drop(mail);
            let message = read_message(&mut reader);
            mail = self.lock();
            mail.reader = Some(reader);
            match message {
                Ok(message) => mail.file(message),
                Err(end) => mail.end = Some(end),
            }
            self.changed.notify_all();
        }
    }
}

impl Mail {
    fn file(&mut self, message: Message) {
        match (message.id, message.error) {
            (Some(id), error) => {
                if let Some(slot) = self.replies.get_mut(&id) {
                    *slot = Some(error.map_or_else(|| Ok(message.result.unwrap_or_default()), |e| Err(e.into())));
                }
            }
            (None, Some(error)) => self.end = Some(End::Refused(error.into())),
            (None, None) if message.method.as_deref() == Some(EVENT_NOTIFICATION) => {
                if self.events.len() >= QUEUED_EVENTS {
                    self.events.clear();
                    self.events.extend(serde_json::value::to_raw_value(&shelld_protocol::Event::Lagged));
                }
                self.events.extend(message.params.and_then(|params| params.result));
            }
            (None, None) => {}
        }
    }
}

fn read_message(reader: &mut impl BufRead) -> Result<Message, End> {
    let mut line = Vec::new();
    let length = reader.take(REPLY_BYTES).read_until(b'\n', &mut line).map_err(|_| End::Closed)?;
    match line.last() {
        Some(b'\n') => serde_json::from_slice(&line).map_err(|error| End::Garbled(error.to_string())),
        _ if length as u64 == REPLY_BYTES => Err(End::Garbled(format!("it is over {REPLY_BYTES} bytes long"))),
        _ => Err(End::Closed),
    }
}
