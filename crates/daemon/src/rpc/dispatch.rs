//! From a line to its response: requests, notifications and batches.
//!
//! A call runs in its connection's task up to its first wait, and only then gets a task of its own. So calls begin in
//! the order in which they were sent, and a quick one costs no hand-over. A look at the client's files counts as a wait
//! only if it is slow. Other clients have their turn between two calls.

use std::panic::AssertUnwindSafe;
use std::pin::Pin;
use std::sync::Arc;

use futures_util::FutureExt;
use futures_util::future::{BoxFuture, MaybeDone, join_all, maybe_done};
use jsonrpsee::core::server::MethodCallback;
use jsonrpsee::types::{Id, Params};
use jsonrpsee::{ConnectionId, Extensions, MethodResponse, Methods};
use serde_json::Value;
use serde_json::value::RawValue;
use shelld_protocol::{CancelParams, ErrorKind, Method, RpcError, limits};
use tokio::task::{unconstrained, yield_now};
use tokio::time::timeout;

use super::message::{Line, Request, error_response};
use super::registry;
use crate::client_files::{SLOW_JOB, poll_through_jobs};
use crate::ops::{Call, CallGuard, Client, Daemon};

/// Control characters take six bytes each as JSON, in each of two streams.
const MAX_RESPONSE_BYTES: usize = 2 * limits::MESSAGE_BYTES;

#[derive(Clone)]
pub struct Dispatcher {
    daemon: Arc<Daemon>,
    methods: Methods,
}

type RunningCall = BoxFuture<'static, FinishedCall>;

struct FinishedCall {
    /// A notification gets none.
    response: Option<String>,
    /// `None` if the call was refused before it began.
    guard: Option<CallGuard>,
}

impl Dispatcher {
    pub fn new(daemon: Arc<Daemon>) -> Self {
        Self { daemon, methods: registry::methods() }
    }

    pub async fn handle_line(&self, client: &Arc<Client>, line: &[u8]) {
        let Line { requests, is_batch } = match Line::parse(line) {
            Ok(line) => line,
            Err(error) => {
                client.outbox.push_line(error_response(None, &error));
                return;
            }
        };
        let mut calls: Vec<_> = requests.into_iter().map(|request| maybe_done(self.begin(client, request))).collect();
        for call in &mut calls {
            // Without `unconstrained`, tokio's budget could make a call yield before it has taken its place in a queue.
            let _ = timeout(SLOW_JOB, poll_through_jobs(&mut unconstrained(call))).await;
            if is_batch {
                yield_now().await;
            }
        }
        if calls.iter().all(|call| matches!(call, MaybeDone::Done(_))) {
            respond(client, calls, is_batch);
            return;
        }
        let client = client.clone();
        tokio::spawn(async move {
            join_all(&mut calls).await;
            respond(&client, calls, is_batch);
        });
    }

    fn begin(&self, client: &Arc<Client>, json: &RawValue) -> RunningCall {
        let Request { id, method, params } = match Request::parse(json) {
            Ok(request) => request,
            Err(response) => return std::future::ready(FinishedCall { response: Some(response), guard: None }).boxed(),
        };
        let Some(MethodCallback::Async(callback)) = self.methods.method(&method) else {
            return refuse(id, &registry::no_such_method(&method));
        };
        // `cancel` is let in beyond the bound, since it is how a client gets back under it.
        if method != CancelParams::NAME
            && let Err(error) = client.check_room_for_call()
        {
            return refuse(id, &error);
        }

        let guard = client.begin_call(id.clone());
        let mut extensions = Extensions::new();
        extensions.insert(Call::new(self.daemon.clone(), &guard));
        // jsonrpsee knows no negative or fractional ids, so the id is put in afterwards.
        let running =
            callback(Id::Null, Params::new(params).into_owned(), ConnectionId(0), MAX_RESPONSE_BYTES, extensions);
        Box::pin(async move {
            let outcome = AssertUnwindSafe(running).catch_unwind().await;
            FinishedCall { response: id.map(|id| response_with_id(outcome, &id)), guard: Some(guard) }
        })
    }
}

fn refuse(id: Option<Value>, error: &RpcError) -> RunningCall {
    let response = id.map(|id| error_response(Some(&id), error));
    std::future::ready(FinishedCall { response, guard: None }).boxed()
}

fn response_with_id(outcome: std::thread::Result<MethodResponse>, id: &Value) -> String {
    match outcome {
        Ok(response) => response.as_json().get().replacen(r#""id":null"#, &format!(r#""id":{id}"#), 1),
        Err(_) => {
            error_response(Some(id), &ErrorKind::Internal.because("the call hit a bug in shelld; its log says where"))
        }
    }
}

fn respond(client: &Client, mut calls: Vec<MaybeDone<RunningCall>>, is_batch: bool) {
    let mut responses = Vec::new();
    // The calls count as in flight until their responses are in the outbox.
    let mut guards = Vec::new();
    for finished in calls.iter_mut().filter_map(|call| Pin::new(call).take_output()) {
        responses.extend(finished.response);
        guards.push(finished.guard);
    }
    if is_batch && !responses.is_empty() {
        client.outbox.push_line(format!("[{}]", responses.join(",")));
    } else if let Some(response) = responses.pop() {
        client.outbox.push_line(response);
    }
}
