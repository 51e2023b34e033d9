//! Small tools that every layer may use.

pub mod folders;
pub mod ids;
pub mod outbox;
pub mod removal;
pub mod sync;
pub mod validate;
