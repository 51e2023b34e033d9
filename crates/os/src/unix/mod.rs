//! The implementation for Linux and macOS.

mod account;
pub mod activation;
mod descriptors;
pub(crate) mod duplex;
pub(crate) mod files;
pub mod ipc;
mod mounts;
mod readiness;
pub(crate) mod spawn;
mod tree;

#[cfg(target_os = "linux")]
mod linux_calls;
#[cfg(target_os = "linux")]
mod linux_descriptors;
#[cfg(target_os = "linux")]
mod linux_spawn;
#[cfg(target_os = "linux")]
mod linux_threads;
#[cfg(target_os = "linux")]
mod linux_tree;
#[cfg(target_os = "linux")]
#[path = "linux_table.rs"]
pub(crate) mod table;

#[cfg(any(target_os = "macos", test))]
mod macos_argv;
#[cfg(any(target_os = "macos", test))]
mod macos_kinfo;
#[cfg(target_os = "macos")]
mod macos_tree;
#[cfg(target_os = "macos")]
#[path = "macos_table.rs"]
pub(crate) mod table;

pub use account::login_shell;
pub use descriptors::{receive_descriptors, send_descriptors};
pub use files::create_fifo;
#[cfg(target_os = "linux")]
pub use linux_descriptors::{Master, connection, input_device, open_terminal};
#[cfg(target_os = "linux")]
pub use linux_threads::Activity;
pub(crate) use mounts::read_mounts;
pub use readiness::{Watched, wait_readable};
pub use spawn::{GroupSetup, duplicate, in_own_session, release_stdin_and_stdout};
#[cfg(target_os = "linux")]
pub use table::{controls_jobs, cpu_time};
pub use tree::OwnTree;

use std::collections::BTreeSet;
use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::OsStrExt;

use crate::ThreadState;

/// How much of a command line is read.
const MAX_ARGV_BYTES: usize = 4096;

/// Set this to use only what every system offers when telling whether a program waits for input.
pub const PORTABLE_PROBE_VARIABLE: &str = "SHELLD_PORTABLE_PROBE";

/// Whether the probe is to use only what every system offers.
pub fn is_probe_portable() -> bool {
    std::env::var_os(PORTABLE_PROBE_VARIABLE).is_some()
}

/// The states of a process's threads, as far as the system tells them without their system calls.
#[cfg_attr(target_os = "linux", expect(unused_variables))]
pub fn portable_thread_states(pid: u32) -> BTreeSet<ThreadState> {
    #[cfg(target_os = "macos")]
    if !is_probe_portable() {
        return table::thread_states(pid);
    }
    [ThreadState::Unknown].into()
}

/// Lets a child or grandchild of this process go on, if it has been stopped.
pub fn continue_descendant(pid: u32) {
    let own_pid = std::process::id();
    let parent_of = |pid| table::process(pid).map(|process| process.parent);
    let is_descendant = parent_of(pid).is_some_and(|parent| parent == own_pid || parent_of(parent) == Some(own_pid));
    if is_descendant && let Some(pid) = to_pid(pid) {
        let _ = rustix::process::kill_process(pid, rustix::process::Signal::CONT);
    }
}

/// Whether the process exists, but belongs to another user.
pub(crate) fn is_hidden(pid: u32) -> bool {
    to_pid(pid).is_some_and(|pid| rustix::process::test_kill_process(pid) == Err(rustix::io::Errno::PERM))
}

/// Splits entries of the form `NAME=value`, and leaves out any others.
fn parse_variables<'a>(entries: impl Iterator<Item = &'a [u8]>) -> Vec<(OsString, OsString)> {
    let mut variables = Vec::new();
    for entry in entries {
        let Some(sign) = entry.iter().position(|byte| *byte == b'=') else { continue };
        variables.push((OsStr::from_bytes(&entry[..sign]).into(), OsStr::from_bytes(&entry[sign + 1..]).into()));
    }
    variables
}

fn to_pid(pid: u32) -> Option<rustix::process::Pid> {
    rustix::process::Pid::from_raw(i32::try_from(pid).ok()?)
}
