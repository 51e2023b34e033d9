//! Turns terminal bytes into marks, clean text and screens.
//!
//! A session's log is what its programs wrote, plus marks. Everything here reads it through [`Source`]:
//!
//! - [`Log`] gives pages, elided excerpts, last lines and search results, and [`PatternWatch`] waits for a regex.
//!   Bytes become tokens (`lexer`, `reader`), and tokens become lines (`text`).
//! - [`Follower`] scans a live log once for marks, modes and queries, and builds the `screen` when it is wanted.
//!   Its [`Bookmark`] lets a later one take over.
//! - With [`Masking`], a log gives placeholders in place of its [`Secrets`] (`mask`).
//!
//! Memory is bounded whatever the log holds.

mod attributes;
mod bookmark;
mod charsets;
mod drawing;
mod elide;
mod follower;
mod keys;
mod lexer;
mod log;
mod marks;
mod mask;
mod page;
mod plain_lines;
mod queries;
mod reader;
mod redraws;
mod screen;
mod search;
mod settings;
mod text;
mod watch;

pub use bookmark::Bookmark;
pub use follower::Follower;
pub use keys::{UnknownKey, encode_key};
pub use log::{Excerpt, Log, Source, View};
pub use marks::{Mark, command_note, end_mark_prefix, reset_note, size_mark};
pub use mask::{
    KnownValue, MaskKey, Masking, Secrets, says_secret, secret_in_variable, secrets_by_shape, suspected_secrets,
};
pub use screen::Snapshot;
pub use search::{SearchMatch, SearchResult};
pub use settings::Modes;
pub use watch::PatternWatch;
