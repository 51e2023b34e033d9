//! From a line to its reply: requests, notifications and batches.
//!
//! A call runs in its connection's task up to its first wait, and only then gets a task of its own. So calls begin in
//! the order in which they were sent, and a quick one costs no hand-over.

use std::panic::AssertUnwindSafe;
use std::sync::Arc;

use futures_util::FutureExt;
use futures_util::future::{BoxFuture, join_all};
use jsonrpsee::core::server::MethodCallback;
use jsonrpsee::types::{Id, Params};
use jsonrpsee::{ConnectionId, Extensions};
use serde::de::{IgnoredAny, MapAccess, Visitor};
use serde::{Deserialize, Deserializer};
use serde_json::value::RawValue;
use serde_json::{Value, json};
use shelld_protocol::{CancelParams, ErrorKind, METHODS, Method, RpcError, limits, nearest, shorten};

use super::call::Call;
use super::connection::{Connection, MAX_CALLS, Registration};

/// Control characters take six bytes each as JSON, in each of two streams.
const MAX_RESPONSE_BYTES: usize = 2 * limits::MESSAGE_BYTES;

#[derive(Deserialize)]
struct Envelope<'a> {
    jsonrpc: Option<String>,
    /// `Some(Null)` is an id, and `None` a notification.
    #[serde(default, deserialize_with = "present")]
    id: Option<Value>,
    method: Option<String>,
    #[serde(borrow)]
    params: Option<&'a RawValue>,
}

/// The reply, unless it was a notification.
type Outcome = (Option<String>, Option<Registration>);

/// The line's requests, and whether they are a batch.
fn split(line: &[u8]) -> Result<(Vec<&RawValue>, bool), RpcError> {
    let line = line.trim_ascii();
    let is_batch = line.starts_with(b"[");
    let parsed =
        if is_batch { serde_json::from_slice(line) } else { serde_json::from_slice(line).map(|one| vec![one]) };
    let requests: Vec<&RawValue> = match parsed {
        _ if line.is_empty() => return Ok((Vec::new(), false)),
        Ok(requests) => requests,
        Err(error) => return Err(ErrorKind::ParseError.because(format!("the line is not JSON: {error}"))),
    };
    match requests.len() {
        0 => Err(ErrorKind::InvalidRequest.because("the batch is empty")),
        1..=MAX_CALLS => Ok((requests, is_batch)),
        _ => Err(ErrorKind::Limit.because(format!("a batch may have {MAX_CALLS} calls"))),
    }
}

fn open(request: &RawValue) -> Option<Envelope<'_>> {
    serde_json::from_str::<Envelope<'_>>(request.get()).ok().filter(|envelope| {
        let has_valid_id = matches!(envelope.id, None | Some(Value::Null | Value::Number(_) | Value::String(_)));
        request.get().starts_with('{') && envelope.jsonrpc.as_deref() == Some("2.0") && has_valid_id
    })
}

/// Reads a line as far as its methods' params, calls nothing, and gives the refusals.
#[cfg(feature = "fuzzing")]
pub fn refusals(line: &[u8]) -> Vec<String> {
    let refuse = |request: &RawValue| match open(request) {
        Some(Envelope { id, method: Some(method), params, .. }) => {
            let error = super::methods::check_params(&method, params.map(RawValue::get)).err()?;
            Some(failure(id.as_ref(), &error))
        }
        _ => Some(failure(Some(&find_id(request.get().as_bytes())), &ErrorKind::InvalidRequest.because(""))),
    };
    match split(line) {
        Ok((requests, _)) => requests.into_iter().filter_map(refuse).collect(),
        Err(error) => vec![failure(Some(&find_id(line)), &error)],
    }
}

pub fn handle(connection: &Arc<Connection>, line: &[u8]) {
    let (requests, is_batch) = match split(line) {
        Ok(parts) => parts,
        Err(error) => return connection.outbox.push_line(failure(None, &error)),
    };
    let mut calls: Vec<_> =
        requests.into_iter().map(|request| futures_util::future::maybe_done(begin(connection, request))).collect();
    // Unconstrained, or tokio's budget could make a call yield before it has taken its place in a queue.
    let waiting = calls
        .iter_mut()
        .filter_map(|call| tokio::task::unconstrained(call).now_or_never().is_none().then_some(()))
        .count();
    let connection = connection.clone();
    let finish = async move {
        join_all(calls.iter_mut()).await;
        // The calls count as in flight until their replies are out.
        let (replies, _registrations): (Vec<_>, Vec<_>) =
            calls.iter_mut().filter_map(|call| std::pin::Pin::new(call).take_output()).unzip();
        let mut replies: Vec<String> = replies.into_iter().flatten().collect();
        if is_batch && !replies.is_empty() {
            replies = vec![format!("[{}]", replies.join(","))];
        }
        replies.into_iter().for_each(|reply| connection.outbox.push_line(reply));
    };
    let mut finish = Box::pin(finish);
    if waiting > 0 || finish.as_mut().now_or_never().is_none() {
        tokio::spawn(finish);
    }
}

fn begin(connection: &Arc<Connection>, request: &RawValue) -> BoxFuture<'static, Outcome> {
    let refuse = |id: Option<&Value>, error: RpcError| {
        std::future::ready((id.map(|id| failure(Some(id), &error)), None)).boxed()
    };
    let Some(Envelope { id, method: Some(method), params, .. }) = open(request) else {
        let problem = r#"a request is an object with "jsonrpc": "2.0", a "method", and a number or string as "id""#;
        return refuse(Some(&find_id(request.get().as_bytes())), ErrorKind::InvalidRequest.because(problem));
    };
    let Some(MethodCallback::Async(callback)) = connection.methods.method(&method) else {
        let hint = nearest(&method, METHODS.iter().copied())
            .map_or("see `rpc.discover`".into(), |name| format!("did you mean `{name}`?"));
        return refuse(
            id.as_ref(),
            ErrorKind::MethodNotFound.because(format!("there is no method {:?}; {hint}", shorten(&method, 64))),
        );
    };
    let registration = match connection.register(id.clone(), method == CancelParams::NAME) {
        Ok(registration) => registration,
        Err(error) => return refuse(id.as_ref(), error),
    };

    let mut extensions = Extensions::new();
    extensions.insert(Call::new(connection.clone(), &registration));
    let params = Params::new(params.map(RawValue::get)).into_owned();
    // jsonrpsee knows no negative or fractional ids, so the id is put in afterwards.
    let response = callback(Id::Null, params, ConnectionId(0), MAX_RESPONSE_BYTES, extensions);
    let reply = move |response: Result<jsonrpsee::MethodResponse, _>| {
        let reply = id.map(|id| match response {
            Ok(response) => response.as_json().get().replacen(r#""id":null"#, &format!(r#""id":{id}"#), 1),
            Err(_) => {
                failure(Some(&id), &ErrorKind::Internal.because("the call hit a bug in shelld; its log says where"))
            }
        });
        (reply, Some(registration))
    };
    AssertUnwindSafe(response).catch_unwind().map(reply).boxed()
}

/// `start` is as much of the line as was read.
pub fn refuse_oversize(connection: &Connection, start: &[u8]) {
    let error = ErrorKind::Limit.because("a message may have 8 MiB; put the data in a file");
    connection.outbox.push_line(failure(Some(&find_id(start)), &error));
}

pub fn failure(id: Option<&Value>, error: &RpcError) -> String {
    json!({ "jsonrpc": "2.0", "id": id, "error": error }).to_string()
}

/// The id of a request that is cut off or malformed, so that its sender need not wait for ever.
fn find_id(request: &[u8]) -> Value {
    struct Finder<'a>(&'a mut Value);

    impl<'de> Visitor<'de> for Finder<'_> {
        type Value = ();

        fn expecting(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
            f.write_str("an object")
        }

        fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<(), A::Error> {
            while map.next_key::<String>()?.is_some_and(|key| key != "id") {
                map.next_value::<IgnoredAny>()?;
            }
            map.next_value().map(|id| *self.0 = id)
        }
    }

    let mut id = Value::Null;
    let _ = serde_json::Deserializer::from_slice(request).deserialize_map(Finder(&mut id));
    if id.is_number() || id.is_string() { id } else { Value::Null }
}

fn present<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Option<Value>, D::Error> {
    Value::deserialize(deserializer).map(Some)
}
