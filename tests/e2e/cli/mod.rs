//! shellctl, and through it the Rust client.

mod activation;
mod agent_markers;
mod approval;
mod attach;
mod client;
mod daemon;
mod doctor;
mod help;
mod internal_verbs;
mod lifetime;
mod manual;
mod prompt;
mod run;
mod run_at_terminal;
mod service;
mod sessions;
mod stdin;
mod trust;
mod usage;
mod versions;
mod walls;
mod without_walls;

use crate::support::*;

/// A command that goes on once the test has made the file `go`.
const WAIT_FOR_GO: &str = "until [ -e go ]; do sleep .02; done";

/// A running daemon with a live shell named `main`.
fn start_with_shell(policy: &str) -> (TestDaemon, Rpc) {
    let daemon = TestDaemon::new(policy);
    let mut client = daemon.start();
    client.create_shell(json!({ "name": "main" }));
    (daemon, client)
}
