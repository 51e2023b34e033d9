//! A session's state as a plain value.
//!
//! [`SessionState::apply`] takes an [`Event`] and gives the [`Effect`]s that must follow. Nothing here takes a lock,
//! reads a clock or does I/O, so every change can be tested from a table.

mod apply;
mod event;
mod reader;
mod report;
#[cfg(test)]
mod tests;
mod value;
mod waiting;

pub use self::event::{Effect, EndMark, Event, Now, RunMarks, Scan};
pub use self::value::{Phase, SessionState};
