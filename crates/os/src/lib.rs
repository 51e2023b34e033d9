//! What shelld needs from each operating system: private files, safe edits of files, peers, process trees, and what a
//! process is blocked on. All of the project's `unsafe` is in this crate.

#![allow(unsafe_code)]

mod activity;
mod affinity;
mod child_lists;
#[cfg(target_os = "linux")]
pub mod linux;
mod memory;
mod mounts;
mod process;
mod replace;
mod scheduling;
mod search_path;
mod text_file;
#[cfg(unix)]
pub mod unix;
#[cfg(windows)]
pub mod windows;
mod workspace;

pub use activity::{Connection, ThreadState, Timer, TimerKind};
pub use affinity::{LastingThread, Pinned};
pub use child_lists::are_only_descendants;
/// Resolves links. Unlike `std`, this leaves off the `\\?\` prefix of Windows, which shells and people do not expect.
pub use dunce::canonicalize;
pub use memory::{limit_memory_pools, release_free_memory};
pub use mounts::{Mount, mounts};
pub use process::*;
pub use replace::{NewFileMode, Replacement, replace_file};
pub use scheduling::shorten_time_slice;
pub use search_path::find_programs;
pub use text_file::{TextFile, follow_links};
#[cfg(unix)]
use unix as system;
#[cfg(windows)]
use windows as system;
pub use workspace::{
    Checkout, DirectCalls, FileCalls, checkouts, is_repository, workspace_root, workspace_root_of_canonical,
};

pub use system::continue_descendant;
pub use system::duplex::Duplex;
pub use system::files::{create_private_dir, has_one_name, is_executable, private_file, read_at};
pub use system::ipc;
pub use system::spawn::{
    current_exe_command, detach, original_descriptor_limit, raise_descriptor_limit, release_stderr,
};
pub use system::table::{age, argv, cwd, environment, process};
