//! The shelld daemon: JSON-RPC, approval and the session table.
//!
//! A call comes in through `rpc` and is served by a method in `ops`. One that acts goes through `ops::perform`, which
//! has `approval` judge and record it, and only then hands it to a `session`.
//!
//! The modules are layers that point one way. `tests/layers.rs` has their order, and checks it.

mod approval;
mod cell;
mod client_files;
mod config;
mod events;
mod masking;
mod ops;
mod rpc;
mod server;
mod services;
mod session;
mod shell;
mod store;
mod undo;
mod util;
mod workspace;

pub use approval::{Project, verify_policy};
#[cfg(feature = "fuzzing")]
pub use rpc::refusals;
pub use server::{inspect, main};
