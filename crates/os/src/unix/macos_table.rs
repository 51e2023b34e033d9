//! The process table of macOS, from libproc and sysctl.
//!
//! Orphans go to launchd, but stay in their session. They are shown as children of its leader, so that a keeper's
//! tree has the shape that a subreaper gives it on Linux.

use std::collections::BTreeSet;
use std::ffi::{OsString, c_int};
use std::os::unix::ffi::OsStringExt;
use std::path::PathBuf;
use std::ptr::null_mut;
use std::time::{Duration, UNIX_EPOCH};

pub(crate) use super::is_hidden;
use super::macos_kinfo::{self, Kinfo, StartTime};
use super::{macos_argv, to_pid};
use crate::{Process, ThreadState};

// Selectors of `proc_listpids`.
const ALL_PIDS: u32 = 1;
const PIDS_BY_PARENT: u32 = 6;
const LAUNCHD_PID: u32 = 1;

/// A kind of answer from `proc_pidinfo`.
///
/// # Safety
/// The type is plain data, for which all zeros are valid.
unsafe trait ProcessInfo: Sized {
    const FLAVOR: c_int;

    fn of(pid: u32) -> Option<Self> {
        let pid = c_int::try_from(pid).ok()?;
        let size = size_of::<Self>() as c_int;
        // SAFETY: all zeros are valid, as the trait demands.
        let mut info: Self = unsafe { std::mem::zeroed() };
        // SAFETY: no more than `size` bytes are written.
        let written = unsafe { libc::proc_pidinfo(pid, Self::FLAVOR, 0, (&raw mut info).cast(), size) };
        (written == size).then_some(info)
    }
}

// SAFETY: these two are C structs of numbers and characters.
unsafe impl ProcessInfo for libc::proc_taskinfo {
    const FLAVOR: c_int = libc::PROC_PIDTASKINFO;
}
unsafe impl ProcessInfo for libc::proc_vnodepathinfo {
    const FLAVOR: c_int = libc::PROC_PIDVNODEPATHINFO;
}

/// Unlike `proc_pidinfo`, this also describes a process that runs as another user, such as a setuid program.
fn kinfo(pid: u32) -> Option<Kinfo> {
    let mut name = [libc::CTL_KERN, libc::KERN_PROC, libc::KERN_PROC_PID, c_int::try_from(pid).ok()?];
    macos_kinfo::parse(&read_sysctl(&mut name, macos_kinfo::SIZE)?)
}

fn read_sysctl(name: &mut [c_int], max_bytes: usize) -> Option<Vec<u8>> {
    let parts = u32::try_from(name.len()).ok()?;
    let mut value = vec![0u8; max_bytes];
    let mut size = max_bytes;
    // SAFETY: `name` has `parts` parts, and `value` has `size` bytes.
    let status = unsafe { libc::sysctl(name.as_mut_ptr(), parts, value.as_mut_ptr().cast(), &mut size, null_mut(), 0) };
    value.truncate(size);
    (status == 0).then_some(value)
}

pub fn process(pid: u32) -> Option<Process> {
    let info = kinfo(pid)?;
    let parent = match info.parent {
        LAUNCHD_PID => living_session_leader(pid).unwrap_or(LAUNCHD_PID),
        parent => parent,
    };
    let zombie = info.status == libc::SZOMB;
    Some(Process { pid, parent, group: info.group, foreground_group: info.foreground_group, terminal: 0, zombie })
}

/// The leader of the process's session, while it lives. Its id is not given out again as long as the session lasts.
fn living_session_leader(pid: u32) -> Option<u32> {
    let leader = session(pid)?;
    (leader != pid && session(leader) == Some(leader)).then_some(leader)
}

fn session(pid: u32) -> Option<u32> {
    let pid = to_pid(pid)?.as_raw_nonzero().get();
    // SAFETY: takes and gives a number.
    u32::try_from(unsafe { libc::getsid(pid) }).ok()
}

pub(super) fn start_time(pid: u32) -> Option<StartTime> {
    Some(kinfo(pid)?.start_time)
}

/// How long ago a process began.
pub fn age(pid: u32) -> Option<Duration> {
    UNIX_EPOCH.elapsed().ok()?.checked_sub(start_time(pid)?.since_epoch()?)
}

/// The start of a process's command line.
pub fn argv(pid: u32) -> Option<Vec<String>> {
    macos_argv::parse(&argument_area(pid)?)
}

/// The variables that a process of this user was started with.
pub fn environment(pid: u32) -> Option<Vec<(OsString, OsString)>> {
    macos_argv::parse_environment(&argument_area(pid)?)
}

fn argument_area(pid: u32) -> Option<Vec<u8>> {
    // Given less room than the most that arguments may take, the kernel may drop their beginning.
    // SAFETY: takes and gives a number.
    let max_bytes = usize::try_from(unsafe { libc::sysconf(libc::_SC_ARG_MAX) }).ok()?;
    let mut name = [libc::CTL_KERN, libc::KERN_PROCARGS2, c_int::try_from(pid).ok()?];
    read_sysctl(&mut name, max_bytes)
}

/// A process's directory, with links resolved.
pub fn cwd(pid: u32) -> Option<PathBuf> {
    let path = libc::proc_vnodepathinfo::of(pid)?.pvi_cdir.vip_path;
    let bytes: Vec<u8> = path.as_flattened().iter().map(|byte| *byte as u8).take_while(|byte| *byte != 0).collect();
    (!bytes.is_empty()).then(|| OsString::from_vec(bytes).into())
}

/// macOS tells how many threads run, but not what the others wait for.
pub(super) fn thread_states(pid: u32) -> BTreeSet<ThreadState> {
    if kinfo(pid).is_some_and(|info| info.status == libc::SSTOP) {
        return [ThreadState::Elsewhere].into();
    }
    let Some(task) = libc::proc_taskinfo::of(pid) else { return [ThreadState::Unknown].into() };
    let mut states = BTreeSet::new();
    if task.pti_numrunning > 0 {
        states.insert(ThreadState::Running);
    }
    if task.pti_numrunning < task.pti_threadnum {
        states.insert(ThreadState::Unknown);
    }
    states
}

/// A function that gives a process's children, for one walk of a tree.
pub fn children() -> impl FnMut(u32) -> Vec<Process> {
    |parent| {
        let mut candidates = pids(PIDS_BY_PARENT, parent);
        let leads_session = session(parent) == Some(parent);
        if leads_session {
            candidates.extend(pids(ALL_PIDS, 0).into_iter().filter(|pid| session(*pid) == Some(parent)));
        }
        candidates.into_iter().filter_map(process).filter(|child| child.parent == parent).collect()
    }
}

fn pids(selector: u32, value: u32) -> BTreeSet<u32> {
    // SAFETY: without a buffer it gives the size that all processes need, and some to spare.
    let bytes = unsafe { libc::proc_listpids(selector, value, null_mut(), 0) };
    let mut pids = vec![0u32; usize::try_from(bytes).unwrap_or(0) / size_of::<u32>()];
    // SAFETY: the size is that of the buffer.
    unsafe { libc::proc_listpids(selector, value, pids.as_mut_ptr().cast(), size_of_val(&pids[..]) as c_int) };
    pids.into_iter().filter(|pid| *pid != 0).collect()
}
