//! Windows 10 (1809) and later.

mod console;
pub(crate) mod duplex;
pub(crate) mod files;
pub mod ipc;
mod job;
mod memory;
mod security;
pub(crate) mod spawn;
pub(crate) mod table;

use std::io;
use std::os::windows::io::{FromRawHandle, OwnedHandle};

pub use console::{Console, InputMode};
pub(crate) use job::is_in_job_of;
pub use job::{Member, OwnJob};
pub use spawn::with_hidden_console;
use windows_sys::Win32::Foundation::HANDLE;
use windows_sys::core::BOOL;

/// For calls that give zero on failure, and leave the cause with the thread.
fn check(result: BOOL) -> io::Result<()> {
    if result == 0 { Err(io::Error::last_os_error()) } else { Ok(()) }
}

/// For calls that give null on failure.
///
/// # Safety
/// `handle` has just been opened, and has no other owner.
unsafe fn own(handle: HANDLE) -> io::Result<OwnedHandle> {
    // SAFETY: the caller's promise.
    if handle.is_null() { Err(io::Error::last_os_error()) } else { Ok(unsafe { OwnedHandle::from_raw_handle(handle) }) }
}
