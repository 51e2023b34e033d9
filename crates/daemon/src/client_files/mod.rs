//! File system calls on paths that clients choose. Any of them may be on a network mount that never answers.
//!
//! So work that makes such calls runs as a `job` on a thread of its own, and makes each through [`ClientFiles`]. A stuck
//! thread cannot be ended, so `mount_slots` bounds how many can be stuck on one mount, and refuses the others.

mod access;
mod job;
mod mount_slots;
mod nearby_thread;

pub use self::access::ClientFiles;
pub use self::job::{Job, SLOW_JOB, Turn, poll_through_jobs, with_client_files};
