//! Linux and macOS.

pub mod activation;
pub(crate) mod duplex;
pub(crate) mod files;
pub mod ipc;
mod readiness;
pub(crate) mod spawn;
mod tree;

#[cfg(target_os = "linux")]
#[path = "linux_blocked.rs"]
mod blocked;
#[cfg(target_os = "linux")]
mod linux_tree;
#[cfg(target_os = "linux")]
#[path = "linux_table.rs"]
pub(crate) mod table;

#[cfg(any(target_os = "macos", test))]
mod macos_argv;
#[cfg(target_os = "macos")]
mod macos_tree;
#[cfg(target_os = "macos")]
#[path = "macos_table.rs"]
pub(crate) mod table;
#[cfg(target_os = "macos")]
use table as blocked;

pub use files::create_fifo;
pub use readiness::{Watched, readable};
pub use spawn::{duplicate, in_own_group};
pub use tree::OwnTree;

use std::collections::BTreeSet;

use crate::Blocked;

/// Set this to use only what every system offers when telling whether a program waits for input.
pub const PORTABLE_PROBE_VARIABLE: &str = "SHELLD_PORTABLE_PROBE";

/// What the process's threads are doing about the terminal whose device number is `terminal`.
pub fn blocked(pid: u32, terminal: u64) -> BTreeSet<Blocked> {
    if std::env::var_os(PORTABLE_PROBE_VARIABLE).is_some() {
        return [Blocked::Unknown].into();
    }
    blocked::blocked(pid, terminal)
}

fn to_pid(pid: u32) -> Option<rustix::process::Pid> {
    rustix::process::Pid::from_raw(i32::try_from(pid).ok()?)
}
