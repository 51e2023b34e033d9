//! A keeper's job object, which holds every process that it starts, however they detach.
//!
//! The keeper is in the job itself, so no child runs for a moment outside it. Only a [`Member`] can be ended, and only
//! a process that is in this job becomes one. If the keeper dies, the system ends them all.

use std::collections::BTreeSet;
use std::io;
use std::os::windows::io::{AsRawHandle, OwnedHandle};
use std::ptr::null_mut;

use widestring::U16CString;
use windows_sys::Win32::Foundation::{ERROR_ALREADY_EXISTS, ERROR_MORE_DATA, GetLastError};
use windows_sys::Win32::System::JobObjects::{
    AssignProcessToJobObject, CreateJobObjectW, JOB_OBJECT_LIMIT_BREAKAWAY_OK, JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE,
    JOBOBJECT_EXTENDED_LIMIT_INFORMATION, JobObjectBasicProcessIdList, JobObjectExtendedLimitInformation,
    OpenJobObjectW, QueryInformationJobObject, SetInformationJobObject,
};
use windows_sys::Win32::System::SystemServices::JOB_OBJECT_QUERY;
use windows_sys::Win32::System::Threading::{GetCurrentProcess, INFINITE, PROCESS_TERMINATE, TerminateProcess};

use super::security::{self, Descriptor};
use super::table::{MAX_PROCESSES, Opened};
use super::{check, own, spawn};

/// Proof that this process, and all that it starts, are in a job of their own.
#[derive(Debug, Clone, Copy)]
pub struct OwnJob(&'static Job);

/// A live process of this one's job.
#[derive(Debug)]
pub struct Member {
    pub pid: u32,
    /// 0 if it is gone.
    pub parent: u32,
    /// When it began, in tenths of a microsecond since 1601.
    pub birth: u64,
    process: Opened,
}

#[derive(Debug)]
struct Job(OwnedHandle);

impl OwnJob {
    pub fn claim() -> io::Result<Self> {
        spawn::withhold_own_streams();
        let name = name(std::process::id()).ok_or_else(io::Error::last_os_error)?;
        let descriptor = Descriptor::parse(&security::for_user_alone()?)?;
        let mut limits = JOBOBJECT_EXTENDED_LIMIT_INFORMATION::default();
        limits.BasicLimitInformation.LimitFlags = JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE;
        // SAFETY: the handle is new, and all that is pointed at outlives the calls and has the size given.
        unsafe {
            let job = own(CreateJobObjectW(&descriptor.attributes(), name.as_ptr()))?;
            if GetLastError() == ERROR_ALREADY_EXISTS {
                return Err(io::Error::other("another process has taken the name of this keeper's job"));
            }
            let (handle, size) = (job.as_raw_handle(), size_of_val(&limits) as u32);
            check(SetInformationJobObject(
                handle,
                JobObjectExtendedLimitInformation,
                (&raw const limits).cast(),
                size,
            ))?;
            check(AssignProcessToJobObject(handle, GetCurrentProcess()))?;
            // Closing it would end this process too.
            Ok(Self(Box::leak(Box::new(Job(job)))))
        }
    }

    /// Oldest first, without this process and the hosts of consoles.
    pub fn members(&self) -> Vec<Member> {
        let mut listed = self.0.pids();
        // An id may be given to a stranger until it is opened, and a member may start another and end meanwhile.
        // A second list shows both.
        loop {
            let mut members: Vec<Member> = listed.iter().filter_map(|pid| Member::open(*pid)).collect();
            let again = self.0.pids();
            members.retain(|member| again.contains(&member.pid));
            if !members.is_empty() || again == listed {
                members.sort_by_key(|member| member.birth);
                return members;
            }
            listed = again;
        }
    }

    pub(super) fn pids(&self) -> BTreeSet<u32> {
        self.0.pids()
    }
}

impl Member {
    fn open(pid: u32) -> Option<Self> {
        let process = Opened::new(pid, PROCESS_TERMINATE).or_else(|_| Opened::new(pid, 0)).ok()?;
        if pid == std::process::id() || process.ends_within(0) || process.is_console_host() {
            return None;
        }
        Some(Self { pid, parent: process.parent().unwrap_or(0), birth: process.birth().unwrap_or(0), process })
    }

    pub fn kill(&self, exit_code: u32) {
        // SAFETY: the handle is open.
        unsafe { TerminateProcess(self.process.0.as_raw_handle(), exit_code) };
    }

    pub fn wait(&self) {
        self.process.ends_within(INFINITE);
    }
}

impl Job {
    fn of(keeper: u32) -> Option<Self> {
        // SAFETY: the name ends in a NUL, and the handle is new.
        unsafe { own(OpenJobObjectW(JOB_OBJECT_QUERY, 0, name(keeper)?.as_ptr())) }.ok().map(Self)
    }

    fn pids(&self) -> BTreeSet<u32> {
        /// Two `u32` counts come before the ids.
        const HEADER: usize = 8 / size_of::<usize>();
        let mut list = Vec::new();
        for room in [256, MAX_PROCESSES] {
            list = vec![0usize; HEADER + room];
            let (job, size) = (self.0.as_raw_handle(), size_of_val(&list[..]) as u32);
            // SAFETY: `size` is that of the buffer.
            let listed = check(unsafe {
                QueryInformationJobObject(job, JobObjectBasicProcessIdList, list.as_mut_ptr().cast(), size, null_mut())
            });
            if !listed.is_err_and(|error| error.raw_os_error() == Some(ERROR_MORE_DATA.cast_signed())) {
                break;
            }
        }
        list[HEADER..].iter().take_while(|pid| **pid != 0).map(|pid| *pid as u32).collect()
    }
}

/// Global, since a daemon may adopt the keepers of another logon. The time tells a keeper from a later one with its id.
fn name(keeper: u32) -> Option<U16CString> {
    let birth = Opened::new(keeper, 0).ok()?.birth()?;
    Some(U16CString::from_str_truncate(format!(r"Global\shelld-keeper-{keeper}-{birth}")))
}

/// `None` if `keeper` is none.
pub(super) fn pids_kept_by(keeper: u32) -> Option<BTreeSet<u32>> {
    Job::of(keeper).map(|job| job.pids())
}

/// `None` if the process is gone.
pub(crate) fn is_in_job_of(pid: u32, keepers: &[u32]) -> Option<bool> {
    let process = Opened::new(pid, 0).ok()?;
    let is_listed = keepers.iter().filter_map(|keeper| pids_kept_by(*keeper)).any(|pids| pids.contains(&pid));
    // One that has ended is on no list.
    (!process.ends_within(0)).then_some(is_listed)
}

/// Whether this process is in a job that lets its children leave.
pub(super) fn may_break_away() -> bool {
    let mut limits = JOBOBJECT_EXTENDED_LIMIT_INFORMATION::default();
    let size = size_of_val(&limits) as u32;
    // SAFETY: `size` is that of `limits`. Null stands for this process's job, and without one the flags stay zero.
    unsafe {
        QueryInformationJobObject(
            null_mut(),
            JobObjectExtendedLimitInformation,
            (&raw mut limits).cast(),
            size,
            null_mut(),
        )
    };
    limits.BasicLimitInformation.LimitFlags & JOB_OBJECT_LIMIT_BREAKAWAY_OK != 0
}
