//! Locks and blocking work.

use std::sync::{Mutex, MutexGuard, PoisonError};

/// A panic is confined to its request, so a poisoned lock is taken all the same.
pub fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Does work that may block, while another thread takes over this one's tasks.
pub fn blocking<T>(work: impl FnOnce() -> T) -> T {
    tokio::task::block_in_place(work)
}

/// [`blocking`], unless the work is known to take less than the hand-over would.
pub fn blocking_if<T>(heavy: bool, work: impl FnOnce() -> T) -> T {
    if heavy { blocking(work) } else { work() }
}
