//! The cell's network, which has no way out but through the warden.
//!
//! Every address is local in there, and the warden's name server gives each name an address of its own. The seccomp
//! filter pauses each `connect`, so that the warden can listen at that address in time. The call then always goes on:
//! nothing is decided from a caller's memory, which it could change. The verdict is on the connection that arrives.

mod calls;
mod inside;
mod names;
mod outbound;
mod proxy;
mod publish;
mod relay;
mod routes;
mod state;
mod tls;
mod upstream;

pub use self::calls::serve_session;
pub use self::inside::Inside;
pub use self::state::{Network, Question};
#[cfg(any(test, feature = "fuzzing"))]
pub use self::{calls::parse_address, names::Names, tls::Hello, tls::read_hello};
