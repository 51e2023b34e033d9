//! The process table of macOS, from libproc and sysctl.
//!
//! Orphans go to launchd, but stay in their session. They are shown as children of its leader, so that a keeper's
//! tree has the shape that a subreaper gives it on Linux.

use std::collections::BTreeSet;
use std::ffi::{OsString, c_int};
use std::os::unix::ffi::OsStringExt;
use std::path::PathBuf;
use std::ptr::null_mut;

use rustix::io::Errno;

use super::{macos_argv, to_pid};
use crate::{Blocked, Process};

// Selectors of `proc_listpids`.
const ALL_PIDS: u32 = 1;
const PIDS_BY_PARENT: u32 = 6;
/// The argument that makes `proc_pidinfo` find zombies too.
const WITH_ZOMBIES: u64 = 1;
const LAUNCHD: u32 = 1;

/// A kind of answer from `proc_pidinfo`.
///
/// # Safety
/// The type is plain data, for which all zeros are valid.
unsafe trait Info: Sized {
    const FLAVOR: c_int;
    const ARGUMENT: u64 = 0;

    fn of(pid: u32) -> Option<Self> {
        let (pid, size) = (c_int::try_from(pid).ok()?, size_of::<Self>() as c_int);
        // SAFETY: see the trait. No more than `size` bytes are written.
        unsafe {
            let mut info: Self = std::mem::zeroed();
            (libc::proc_pidinfo(pid, Self::FLAVOR, Self::ARGUMENT, (&raw mut info).cast(), size) == size)
                .then_some(info)
        }
    }
}

// SAFETY: these four are C structs of numbers and characters.
unsafe impl Info for libc::proc_bsdshortinfo {
    const FLAVOR: c_int = libc::PROC_PIDT_SHORTBSDINFO;
    const ARGUMENT: u64 = WITH_ZOMBIES;
}
unsafe impl Info for libc::proc_bsdinfo {
    const FLAVOR: c_int = libc::PROC_PIDTBSDINFO;
    const ARGUMENT: u64 = WITH_ZOMBIES;
}
unsafe impl Info for libc::proc_taskinfo {
    const FLAVOR: c_int = libc::PROC_PIDTASKINFO;
}
unsafe impl Info for libc::proc_vnodepathinfo {
    const FLAVOR: c_int = libc::PROC_PIDVNODEPATHINFO;
}

pub fn process(pid: u32) -> Option<Process> {
    // Only the short form is given for another user's process, such as `sudo` or `login`.
    let info = libc::proc_bsdshortinfo::of(pid)?;
    Some(Process {
        pid,
        parent: if info.pbsi_ppid == LAUNCHD { foster_parent(pid).unwrap_or(LAUNCHD) } else { info.pbsi_ppid },
        group: info.pbsi_pgid,
        foreground: libc::proc_bsdinfo::of(pid).map_or(0, |info| info.e_tpgid),
        zombie: info.pbsi_status == libc::SZOMB,
    })
}

/// The leader of the process's session, while it lives. Its id is not given out again as long as the session lasts.
fn foster_parent(pid: u32) -> Option<u32> {
    session(pid).filter(|leader| *leader != pid && session(*leader) == Some(*leader))
}

fn session(pid: u32) -> Option<u32> {
    // SAFETY: takes and gives a number.
    u32::try_from(unsafe { libc::getsid(to_pid(pid)?.as_raw_nonzero().get()) }).ok()
}

/// When one of this user's processes began. Together with its id, that names it for good.
pub(super) fn birth(pid: u32) -> Option<(u64, u64)> {
    libc::proc_bsdinfo::of(pid).map(|info| (info.pbi_start_tvsec, info.pbi_start_tvusec))
}

/// The process exists, but belongs to another user.
pub fn is_hidden(pid: u32) -> bool {
    to_pid(pid).is_some_and(|pid| rustix::process::test_kill_process(pid) == Err(Errno::PERM))
}

/// The start of a process's command line.
pub fn argv(pid: u32) -> Option<Vec<String>> {
    // Given less room than the most that arguments may take, the kernel may drop their beginning.
    // SAFETY: takes and gives a number.
    let mut size = usize::try_from(unsafe { libc::sysconf(libc::_SC_ARG_MAX) }).ok()?;
    let mut area = vec![0u8; size];
    let mut name = [libc::CTL_KERN, libc::KERN_PROCARGS2, c_int::try_from(pid).ok()?];
    // SAFETY: `name` has three parts, and `area` has `size` bytes.
    let failed = unsafe { libc::sysctl(name.as_mut_ptr(), 3, area.as_mut_ptr().cast(), &mut size, null_mut(), 0) };
    macos_argv::parse(area.get(..size).filter(|_| failed == 0)?)
}

/// A process's directory, with links resolved.
pub fn cwd(pid: u32) -> Option<PathBuf> {
    let path = libc::proc_vnodepathinfo::of(pid)?.pvi_cdir.vip_path;
    let bytes: Vec<u8> = path.as_flattened().iter().map(|byte| *byte as u8).take_while(|byte| *byte != 0).collect();
    (!bytes.is_empty()).then(|| OsString::from_vec(bytes).into())
}

/// macOS tells how many threads run, but not what the others wait for.
pub(super) fn blocked(pid: u32, _terminal: u64) -> BTreeSet<Blocked> {
    if libc::proc_bsdshortinfo::of(pid).is_some_and(|info| info.pbsi_status == libc::SSTOP) {
        return [Blocked::Elsewhere].into();
    }
    let (running, threads) =
        libc::proc_taskinfo::of(pid).map_or((0, 1), |task| (task.pti_numrunning, task.pti_threadnum));
    [(running > 0).then_some(Blocked::Running), (running < threads).then_some(Blocked::Unknown)]
        .into_iter()
        .flatten()
        .collect()
}

/// A function that gives a process's children, for one walk of a tree.
pub fn children() -> impl FnMut(u32) -> Vec<Process> {
    |parent| {
        let mut candidates = pids(PIDS_BY_PARENT, parent);
        if session(parent) == Some(parent) {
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
