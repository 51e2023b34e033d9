//! Finding things afterwards, in the history and the audit.

mod decisions;
mod filters;
mod input;
mod run_output;

use crate::support::*;

fn connect_as(daemon: &TestDaemon, name: &str) -> Rpc {
    let mut client = daemon.connect();
    client.call_exact("hello", json!({ "client": name })).unwrap();
    client
}

#[track_caller]
fn history(client: &mut Rpc, filters: Value) -> Vec<Value> {
    client.ok("history", filters)["runs"].as_array().unwrap().clone()
}

#[track_caller]
fn audit(client: &mut Rpc, filters: Value) -> Vec<Value> {
    client.ok("audit.list", filters)["entries"].as_array().unwrap().clone()
}
