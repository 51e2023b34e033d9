//! Has a sleeping thread wake on the caller's own processor. Only Linux can, and elsewhere this does nothing.

#[cfg(target_os = "linux")]
use rustix::thread::{CpuSet, Pid, gettid, sched_getaffinity, sched_getcpu, sched_setaffinity};

/// A thread of this process that never ends, so that its id cannot come to mean another.
#[derive(Clone, Copy)]
pub struct LastingThread {
    #[cfg(target_os = "linux")]
    id: Pid,
}

/// Keeps a thread on one processor until it is dropped.
pub struct Pinned {
    #[cfg(target_os = "linux")]
    thread: Pid,
    #[cfg(target_os = "linux")]
    allowed: CpuSet,
}

#[cfg(target_os = "linux")]
impl LastingThread {
    pub fn current() -> Option<Self> {
        Some(Self { id: gettid() })
    }

    pub fn pin_to_callers_processor(self) -> Option<Pinned> {
        // This fails on a machine with more processors than a set has room for.
        let allowed = sched_getaffinity(None).ok()?;
        let mut only_this = CpuSet::new();
        only_this.set(sched_getcpu());
        sched_setaffinity(Some(self.id), &only_this).ok()?;
        Some(Pinned { thread: self.id, allowed })
    }
}

impl Drop for Pinned {
    fn drop(&mut self) {
        #[cfg(target_os = "linux")]
        let _ = sched_setaffinity(Some(self.thread), &self.allowed);
    }
}

#[cfg(not(target_os = "linux"))]
impl LastingThread {
    pub fn current() -> Option<Self> {
        None
    }

    pub fn pin_to_callers_processor(self) -> Option<Pinned> {
        None
    }
}

#[cfg(all(test, target_os = "linux"))]
mod tests {
    use super::*;

    #[test]
    fn a_thread_has_one_processor_only_while_it_is_pinned() {
        let allowed = || sched_getaffinity(None).unwrap();
        let before = allowed();
        let pinned = LastingThread::current().unwrap().pin_to_callers_processor().unwrap();
        assert_eq!(allowed().count(), 1);
        drop(pinned);
        assert_eq!(allowed(), before);
    }
}
