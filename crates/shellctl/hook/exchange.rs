//! The hook's connection. Unlike the general client, it sends `hello` and the first call in one write.

use std::io::{self, BufRead, BufReader, Read, Write};
use std::sync::mpsc;
use std::{slice, thread};

use interprocess::local_socket::Stream;
use serde::Deserialize;
use serde_json::json;
use serde_json::value::RawValue;
use shelld_client::{Connector, Error};
use shelld_protocol::{HelloParams, Method, PROTOCOL, RpcError, limits};

use super::Fault;
use super::deadline::{Deadline, Watched};

/// A write of this size fits in any system's socket buffer, and so cannot block.
const BUFFERED_BYTES: usize = 4096;
/// Calls sent at a time, well under what the daemon lets a connection have in flight.
const CALLS_AT_ONCE: usize = 64;
const REPLY_BYTES: u64 = 4 * limits::MESSAGE_BYTES as u64;
const HELLO_ID: usize = 0;

#[cfg(unix)]
type Socket = interprocess::os::unix::uds_local_socket::Stream;
#[cfg(not(unix))]
type Socket = Stream;

pub struct Exchange<'a> {
    lines: BufReader<Watched<'a, Socket>>,
    deadline: &'a Deadline,
    /// Until it is sent.
    hello: Option<HelloParams>,
}

#[derive(Deserialize)]
struct Response<'a> {
    id: Option<usize>,
    #[serde(borrow)]
    result: Option<&'a RawValue>,
    error: Option<RpcError>,
}

#[derive(Deserialize)]
struct Greeting {
    version: String,
    protocol: u32,
}

impl<'a> Exchange<'a> {
    pub fn open(client: &str, deadline: &'a Deadline) -> Result<Self, Fault> {
        let connector = Connector::from_env().map_err(unreachable)?;
        let socket = connector.paths().socket();
        if cfg!(not(unix)) {
            deadline.watch();
        }
        let stream: Stream = shelld_os::ipc::connect(&socket).or_else(|_| {
            start_daemon(connector, deadline)?;
            shelld_os::ipc::connect(&socket).map_err(|source| unreachable(Error::Connect { socket, source }))
        })?;
        #[cfg(unix)]
        let Stream::UdSocket(stream) = stream;
        let hello = Some(HelloParams { client: Some(client.into()), role: None });
        Ok(Self { lines: BufReader::new(deadline.reader(stream)), deadline, hello })
    }

    pub fn call<M: Method>(&mut self, params: &M) -> Result<M::Result, Fault> {
        self.call_all(slice::from_ref(params))?.pop().ok_or_else(|| garbled("it has no result"))
    }

    /// The results are in no particular order.
    pub fn call_all<M: Method>(&mut self, calls: &[M]) -> Result<Vec<M::Result>, Fault> {
        let mut results = Vec::new();
        for calls in calls.chunks(CALLS_AT_ONCE) {
            let hello = self.hello.take().map(|hello| request(HELLO_ID, &hello));
            let requests: Vec<_> =
                hello.into_iter().chain(calls.iter().zip(HELLO_ID + 1..).map(|(call, id)| request(id, call))).collect();
            self.send(requests.concat().as_bytes()).map_err(|_| unreachable(Error::Disconnected))?;
            for _ in &requests {
                results.extend(self.receive::<M>()?);
            }
        }
        Ok(results)
    }

    fn send(&mut self, bytes: &[u8]) -> io::Result<()> {
        if bytes.len() > BUFFERED_BYTES {
            self.deadline.watch();
        }
        self.lines.get_mut().source.write_all(bytes)
    }

    /// Gives `None` for the reply to `hello`.
    fn receive<M: Method>(&mut self) -> Result<Option<M::Result>, Fault> {
        let mut line = Vec::new();
        match (&mut self.lines).take(REPLY_BYTES).read_until(b'\n', &mut line) {
            Ok(length) if length as u64 == REPLY_BYTES => return Err(garbled("it is too long")),
            Ok(_) if line.ends_with(b"\n") => {}
            _ => return Err(unreachable(Error::Disconnected)),
        }
        let response: Response = serde_json::from_slice(&line).map_err(garbled)?;
        let result = match response {
            Response { error: Some(error), .. } => return Err(Fault::Refused(error)),
            Response { result, .. } => result.map_or("null", RawValue::get),
        };
        if response.id != Some(HELLO_ID) {
            return serde_json::from_str(result).map(Some).map_err(garbled);
        }
        match serde_json::from_str(result).map_err(garbled)? {
            Greeting { protocol: PROTOCOL, .. } => Ok(None),
            Greeting { version, protocol } => Err(Fault::Other(Error::OtherProtocol { version, protocol }.to_string())),
        }
    }
}

/// Gives up well before the deadline, since a daemon that does not start is unreachable rather than slow.
fn start_daemon(connector: Connector, deadline: &Deadline) -> Result<(), Fault> {
    deadline.watch();
    let (sender, outcome) = mpsc::channel();
    thread::spawn(move || sender.send(connector.any_protocol().connect().map(drop)));
    let late = |_| Err(Error::Start("it gave no answer in time".into()));
    outcome.recv_timeout(deadline.left().mul_f32(0.75)).unwrap_or_else(late).map_err(unreachable)
}

fn request<M: Method>(id: usize, params: &M) -> String {
    format!("{}\n", json!({ "jsonrpc": "2.0", "id": id, "method": M::NAME, "params": params }))
}

fn unreachable(error: Error) -> Fault {
    Fault::Unreachable(error.to_string())
}

fn garbled(problem: impl ToString) -> Fault {
    Fault::Other(Error::Decode(problem.to_string()).to_string())
}
