//! Keeps a long-lived process small.

/// Gives freed memory back to the system. Only glibc's allocator needs to be asked.
pub fn release_free_memory() {
    // SAFETY: this touches only memory that is not in use, under the allocator's own locks.
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    unsafe {
        libc::malloc_trim(0);
    }
}

/// Has threads reuse each other's freed memory. By default glibc keeps up to eight pools for each processor.
pub fn share_memory_pools() {
    // SAFETY: this only sets a limit.
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    unsafe {
        libc::mallopt(libc::M_ARENA_MAX, 2);
    }
}
