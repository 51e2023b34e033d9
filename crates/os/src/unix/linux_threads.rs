//! Tells what a process is blocked on, from the system call that each of its threads is in.
//!
//! Under Yama only an ancestor may look, which is why the keeper asks and not the daemon. Setuid programs refuse.

use std::collections::BTreeSet;
use std::fs;
use std::time::Duration;

use super::linux_calls::Wait;
use super::linux_descriptors::{Awaited, Master};
use super::table::numbered_entries;
use crate::{Process, ThreadState, Timer, TimerKind};

const MAX_THREADS: usize = 256;

/// What a process's threads are doing, with regard to one terminal.
#[derive(Debug, Default)]
pub struct Activity {
    pub threads: BTreeSet<ThreadState>,
    pub timers: Vec<Timer>,
    /// A thread other than the first reads or polls the terminal.
    pub reads_in_other_thread: bool,
    /// The other terminals whose output it waits for.
    pub masters: Vec<Master>,
}

impl Activity {
    /// `terminal` is a device number, and a plain read of it returns after `read_timeout`.
    pub fn of(process: &Process, terminal: u64, read_timeout: Option<Duration>) -> Self {
        let pid = process.pid;
        let mut activity = Self::default();
        for thread in numbered_entries(&format!("/proc/{pid}/task")).take(MAX_THREADS) {
            let state = match Wait::of(pid, thread) {
                Ok(Some(wait)) => activity.add_wait(process, thread, wait, terminal, read_timeout),
                Ok(None) => ThreadState::Running,
                // A thread that has just ended shows that the process is still at work.
                Err(_) if has_thread_ended(pid, thread) => ThreadState::Running,
                Err(_) => ThreadState::Unknown,
            };
            activity.threads.insert(state);
        }
        activity
    }

    /// Notes the timer and the masters of a sleeping thread, and gives its state.
    fn add_wait(
        &mut self,
        process: &Process,
        thread: u32,
        wait: Wait,
        terminal: u64,
        read_timeout: Option<Duration>,
    ) -> ThreadState {
        let (descriptors, mut timeout) = match &wait {
            Wait::Read { descriptor } => (std::slice::from_ref(descriptor), None),
            Wait::Poll { descriptors, timeout } => (&descriptors[..], *timeout),
            Wait::Sleep { timeout } | Wait::Other { timeout } => (&[][..], *timeout),
        };
        let mut awaits_terminal = false;
        for descriptor in descriptors {
            match Awaited::of(process, *descriptor) {
                Awaited::Device(device) => awaits_terminal |= device == terminal,
                Awaited::Master(master) => self.masters.push(master),
                Awaited::Timer(left) => timeout = Some(timeout.map_or(left, |timeout| timeout.min(left))),
                Awaited::Other => {}
            }
        }
        let (state, kind, timeout) = match wait {
            Wait::Read { .. } if awaits_terminal => (ThreadState::Reading, TimerKind::Terminal, read_timeout),
            Wait::Poll { .. } if awaits_terminal => (ThreadState::Polling, TimerKind::Terminal, timeout),
            Wait::Sleep { .. } => (ThreadState::Elsewhere, TimerKind::Sleep, timeout),
            _ => (ThreadState::Elsewhere, TimerKind::Other, timeout),
        };
        if let Some(timeout) = timeout {
            self.timers.push(Timer { thread, left_us: timeout.as_micros().try_into().unwrap_or(u64::MAX), kind });
        }
        self.reads_in_other_thread |= awaits_terminal && thread != process.pid;
        state
    }
}

fn has_thread_ended(pid: u32, thread: u32) -> bool {
    matches!(fs::exists(format!("/proc/{pid}/task/{thread}")), Ok(false))
}
