//! This process's tree on macOS, which has no subreaper: its session, what descends from that, and whatever was
//! once seen there.
//!
//! A process that starts a session of its own and loses its parent before it is first seen is not found.

use std::cell::RefCell;
use std::collections::{BTreeMap, BTreeSet};
use std::io;
use std::os::fd::{AsFd, AsRawFd, BorrowedFd, FromRawFd, OwnedFd};
use std::ptr::{null, null_mut};

use rustix::process::Signal;

use super::{table, to_pid};
use crate::Process;

/// A walk misses a child that is forked, and left by its parent, meanwhile. So this many must come up empty.
const WALKS: usize = 3;

#[derive(Debug)]
pub struct Tracker {
    /// A kqueue, which watches one orphan at a time.
    departures: OwnedFd,
    /// The members of the last walk, and when each began.
    known: RefCell<BTreeMap<u32, (u64, u64)>>,
}

impl Tracker {
    pub fn start() -> io::Result<Self> {
        // SAFETY: a descriptor that the call gives is new, so it has no other owner. Children do not inherit it.
        let departures = unsafe {
            match libc::kqueue() {
                -1 => return Err(io::Error::last_os_error()),
                queue => OwnedFd::from_raw_fd(queue),
            }
        };
        Ok(Self { departures, known: RefCell::default() })
    }

    pub fn members(&self) -> Vec<Process> {
        let mut members = crate::descendants(std::process::id());
        let mut found: BTreeSet<u32> = members.iter().map(|member| member.pid).collect();
        for (pid, birth) in self.known.take() {
            if !found.contains(&pid) && table::birth(pid) == Some(birth) {
                let strays = table::process(pid).into_iter().chain(crate::descendants(pid));
                members.extend(strays.filter(|stray| found.insert(stray.pid)));
            }
        }
        self.known.replace(members.iter().filter_map(|member| Some((member.pid, table::birth(member.pid)?))).collect());
        members
    }

    pub fn has_orphans(&self) -> bool {
        let (mut event, at_once) = (exit_of(0), libc::timespec { tv_sec: 0, tv_nsec: 0 });
        // SAFETY: there is room for the one event that is asked for.
        while unsafe { libc::kevent(self.departures.as_raw_fd(), null(), 0, &mut event, 1, &at_once) } > 0 {}
        (0..WALKS).any(|_| self.members().iter().any(|member| !member.zombie && self.watch(member.pid)))
    }

    /// False if the process is on its way out.
    fn watch(&self, pid: u32) -> bool {
        // SAFETY: one change is passed, and no event is asked for.
        unsafe { libc::kevent(self.departures.as_raw_fd(), &exit_of(pid), 1, null_mut(), 0, null()) == 0 }
    }

    pub fn departures(&self) -> Option<BorrowedFd<'_>> {
        Some(self.departures.as_fd())
    }

    /// Signals `pid` if it is the very process that the last walk found.
    pub fn signal(&self, pid: u32, signals: &[Signal]) {
        let (Some(target), Some(&birth)) = (to_pid(pid), self.known.borrow().get(&pid)) else { return };
        for signal in signals {
            if table::birth(pid) == Some(birth) {
                let _ = rustix::process::kill_process(target, *signal);
            }
        }
    }
}

fn exit_of(pid: u32) -> libc::kevent {
    libc::kevent {
        ident: pid as usize,
        filter: libc::EVFILT_PROC,
        flags: libc::EV_ADD | libc::EV_ONESHOT,
        fflags: libc::NOTE_EXIT,
        data: 0,
        udata: null_mut(),
    }
}
