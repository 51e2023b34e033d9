//! The implementation for Windows 10 (1809) and later.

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
use windows_sys::Win32::Foundation::{ERROR_SUCCESS, HANDLE, WIN32_ERROR};
use windows_sys::core::BOOL;

/// Windows has no signal that stops a process.
pub fn continue_descendant(_: u32) {}

/// Each drive and each share is the root of its own paths, so there are no mounts to list.
pub(crate) fn read_mounts() -> Vec<crate::Mount> {
    Vec::new()
}

/// Checks the result of a call that gives zero on failure, and leaves the cause in `GetLastError`.
fn check(result: BOOL) -> io::Result<()> {
    if result == 0 { Err(io::Error::last_os_error()) } else { Ok(()) }
}

/// Checks the result of a call that gives its own error code.
fn check_code(code: WIN32_ERROR) -> io::Result<()> {
    if code == ERROR_SUCCESS { Ok(()) } else { Err(io::Error::from_raw_os_error(code.cast_signed())) }
}

/// Takes ownership of the result of a call that gives null on failure.
///
/// # Safety
/// `handle` has just been opened, and has no other owner.
unsafe fn owned_handle(handle: HANDLE) -> io::Result<OwnedHandle> {
    if handle.is_null() {
        return Err(io::Error::last_os_error());
    }
    // SAFETY: the caller promises that the handle is open and has no other owner.
    Ok(unsafe { OwnedHandle::from_raw_handle(handle) })
}
