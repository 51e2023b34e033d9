//! Gets a thread a processor sooner, without a larger share of one.

/// Lets this thread go ahead of a running program when it wakes, rather than wait for that one to pause.
///
/// From 6.12 on, Linux does that for the thread with the shorter time slice. What this one starts gets the usual slice.
pub fn shorten_time_slice() {
    #[cfg(target_os = "linux")]
    let _ = linux::set_time_slice(linux::SHORT_TIME_SLICE_NS);
}

#[cfg(target_os = "linux")]
mod linux {
    use std::io;

    use libc::sched_attr;

    /// A step of a call takes less than this, and the usual time slice is 0.7 ms or more.
    pub const SHORT_TIME_SLICE_NS: u64 = 300_000;
    const THIS_THREAD: libc::pid_t = 0;

    pub fn set_time_slice(nanoseconds: u64) -> io::Result<()> {
        let mut attributes = attributes()?;
        // The flag below would take another policy or a raised priority from the programs that the thread starts.
        if attributes.sched_policy != libc::SCHED_OTHER as u32 || attributes.sched_nice < 0 {
            return Ok(());
        }
        attributes.sched_flags = libc::SCHED_FLAG_RESET_ON_FORK as u64;
        attributes.sched_runtime = nanoseconds;
        // SAFETY: the kernel only reads the attributes, which hold their own size.
        if unsafe { libc::syscall(libc::SYS_sched_setattr, THIS_THREAD, &raw const attributes, 0) } != 0 {
            return Err(io::Error::last_os_error());
        }
        Ok(())
    }

    pub fn attributes() -> io::Result<sched_attr> {
        // SAFETY: it holds only numbers, for which zero is a value.
        let mut attributes: sched_attr = unsafe { std::mem::zeroed() };
        let size = size_of::<sched_attr>();
        // SAFETY: the kernel writes no more than `size` bytes.
        if unsafe { libc::syscall(libc::SYS_sched_getattr, THIS_THREAD, &raw mut attributes, size, 0) } != 0 {
            return Err(io::Error::last_os_error());
        }
        Ok(attributes)
    }
}

#[cfg(all(test, target_os = "linux"))]
mod tests {
    use super::*;

    fn time_slice_and_niceness() -> (u64, i32) {
        let attributes = linux::attributes().unwrap();
        (attributes.sched_runtime, attributes.sched_nice)
    }

    #[test]
    fn only_the_thread_that_asks_gets_a_short_slice_and_niceness_stays() {
        let niceness = rustix::process::nice(20).unwrap();
        let (usual, _) = time_slice_and_niceness();
        shorten_time_slice();
        // An older kernel reports no time slice.
        let short = usual.min(linux::SHORT_TIME_SLICE_NS);
        assert_eq!(time_slice_and_niceness(), (short, niceness));
        assert_eq!(std::thread::spawn(time_slice_and_niceness).join().unwrap(), (usual, niceness));
    }
}
