//! A blocking client for shelld. It needs no async runtime, and starts the daemon when none answers.
//!
//! ```no_run
//! use shelld_client::Connector;
//! use shelld_protocol::RunParams;
//!
//! let client = Connector::from_env()?.named("example").connect()?;
//! let run = RunParams { workspace: "/srv/app".into(), command: "git status".into(), ..Default::default() };
//! print!("{}", client.call(&run)?.output);
//! # Ok::<(), shelld_client::Error>(())
//! ```

mod client;
mod connector;
mod error;
mod inbox;
mod launch;
pub mod service;

pub use client::{Answer, CallId, Client, Pending};
pub use connector::Connector;
pub use error::Error;
pub use launch::program as daemon_program;
