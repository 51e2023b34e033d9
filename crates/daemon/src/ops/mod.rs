//! What a client can do.
//!
//! Each method is a file in `methods`. One that acts on a session, or asks for approval, is an `Operation` and goes
//! through `perform`. The others only look, or serve a person's answers.

mod actions;
mod call;
mod client;
mod daemon;
mod edits;
mod filters;
mod handler;
mod methods;
mod perform;
mod placeholders;
mod reply;
mod run_choice;
mod session_of_run;

pub use self::call::Call;
pub use self::client::{CallGuard, Client, MAX_CALLS};
pub use self::daemon::Daemon;
pub use self::handler::Handler;
