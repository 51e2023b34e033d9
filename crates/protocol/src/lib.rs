//! The wire types, errors, limits and file locations of shelld.
//!
//! Each method is a params type that implements [`Method`]. `proto/openrpc.json` is generated from them.

mod action;
mod approval;
mod changes;
mod daemon;
mod error;
mod escape;
mod filters;
mod hosts;
mod ids;
mod inspection;
mod key_names;
pub mod limits;
mod method;
#[cfg(test)]
mod openrpc;
mod params;
mod paths;
mod placeholder;
mod results;
mod shells;
mod text;
mod walls;

pub use action::*;
pub use approval::*;
pub use changes::*;
pub use daemon::*;
pub use error::*;
pub use escape::*;
pub use filters::*;
pub use hosts::*;
pub use ids::*;
pub use inspection::*;
pub use key_names::*;
pub use method::*;
pub use params::*;
pub use paths::*;
pub use placeholder::*;
pub use results::*;
pub use shells::*;
pub use text::*;
pub use walls::*;

/// The revision of the protocol. Added methods and fields do not change it.
pub const PROTOCOL: u32 = 1;
/// The release.
pub const VERSION: &str = env!("CARGO_PKG_VERSION");
/// What `rpc.discover` gives. A test generates it from the types, so that no release build has to.
pub const OPENRPC_DOCUMENT: &str = include_str!("../../../proto/openrpc.json");
/// Set in every session, to its id.
pub const SESSION_VARIABLE: &str = "SHELLD_SESSION";

/// Environment variables by name.
pub type Env = std::collections::BTreeMap<String, String>;

fn is_false(value: &bool) -> bool {
    !value
}
