//! shellctl, and through it the Rust client.

mod activation;
mod approval;
mod attach;
mod client;
mod daemon;
mod doctor;
mod manual;
mod prompt;
mod run;
mod run_at_terminal;
mod service;
mod sessions;
mod trust;
mod usage;
mod versions;

use crate::support::*;

/// A command that goes on once the test has made the file `go`.
const AWAIT_GO: &str = "until [ -e go ]; do sleep .02; done";

/// A bed with a running daemon and a live shell named `main`.
fn with_shell(policy: &str) -> (Bed, Rpc) {
    let bed = Bed::new(policy);
    let mut client = bed.start();
    client.shell(json!({ "name": "main" }));
    (bed, client)
}
