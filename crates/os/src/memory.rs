//! Keeps a long-lived process small.

/// Gives freed memory back to the system. Only glibc's allocator needs to be asked.
pub fn release_free_memory() {
    // SAFETY: this touches only memory that is not in use, under the allocator's own locks.
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    unsafe {
        libc::malloc_trim(0);
    }
}

/// Has threads reuse each other's freed memory, and keep little of it.
///
/// By default glibc has up to eight pools for each processor, and each keeps twice the largest buffer that was freed.
pub fn limit_memory_pools() {
    // SAFETY: this only sets limits.
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    unsafe {
        libc::mallopt(libc::M_ARENA_MAX, 2);
        libc::mallopt(libc::M_MMAP_THRESHOLD, 1 << 20);
        libc::mallopt(libc::M_TRIM_THRESHOLD, 512 << 10);
    }
}
