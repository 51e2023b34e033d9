//! The process table of Windows.
//!
//! A process keeps its parent's id after the parent has gone, and ids are soon given out again. So a parent counts
//! only if it is the older of the two.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::io;
use std::os::windows::io::{AsRawHandle, OwnedHandle, RawHandle};
use std::path::Path;
use std::ptr::null_mut;

use windows_sys::Wdk::System::Threading::{NtQueryInformationProcess, ProcessBasicInformation};
use windows_sys::Win32::Foundation::{FILETIME, WAIT_OBJECT_0};
use windows_sys::Win32::System::ProcessStatus::K32EnumProcesses;
use windows_sys::Win32::System::Threading::{
    GetProcessTimes, OpenProcess, PROCESS_BASIC_INFORMATION, PROCESS_QUERY_LIMITED_INFORMATION, PROCESS_SYNCHRONIZE,
    QueryFullProcessImageNameW, WaitForSingleObject,
};

pub use super::memory::{argv, cwd, environment};
use super::{check, job, owned_handle};
use crate::Process;

/// The most processes that are listed.
pub(super) const MAX_PROCESSES: usize = 65_536;
/// The programs that stand behind a console. The system starts them as children of whoever needs one.
const CONSOLE_HOSTS: [&str; 2] = ["conhost.exe", "OpenConsole.exe"];

/// A handle to a process. While it is held, the process's id cannot be given to another.
#[derive(Debug)]
pub(super) struct ProcessHandle(OwnedHandle);

impl ProcessHandle {
    /// Opens a process with the rights to ask about it and wait for it.
    pub fn open(pid: u32) -> io::Result<Self> {
        Self::open_with(pid, 0)
    }

    /// Like [`Self::open`], with more rights.
    pub fn open_with(pid: u32, extra_rights: u32) -> io::Result<Self> {
        let rights = PROCESS_QUERY_LIMITED_INFORMATION | PROCESS_SYNCHRONIZE | extra_rights;
        // SAFETY: the handle is new.
        unsafe { owned_handle(OpenProcess(rights, 0, pid)) }.map(Self)
    }

    pub fn raw(&self) -> RawHandle {
        self.0.as_raw_handle()
    }

    pub fn basic_information(&self) -> Option<PROCESS_BASIC_INFORMATION> {
        let mut information = PROCESS_BASIC_INFORMATION::default();
        let size = size_of_val(&information) as u32;
        let buffer = (&raw mut information).cast();
        // SAFETY: `size` is the size of `information`.
        let status =
            unsafe { NtQueryInformationProcess(self.raw(), ProcessBasicInformation, buffer, size, null_mut()) };
        (status >= 0).then_some(information)
    }

    /// When it began, in tenths of a microsecond since 1601.
    pub fn start_time(&self) -> Option<u64> {
        let [mut start, mut end, mut kernel, mut user] = [FILETIME::default(); 4];
        // SAFETY: all four outlive the call.
        check(unsafe { GetProcessTimes(self.raw(), &mut start, &mut end, &mut kernel, &mut user) }).ok()?;
        Some(u64::from(start.dwHighDateTime) << 32 | u64::from(start.dwLowDateTime))
    }

    pub fn parent(&self) -> Option<u32> {
        let parent_pid = u32::try_from(self.basic_information()?.InheritedFromUniqueProcessId).ok()?;
        let parent_start_time = Self::open(parent_pid).ok()?.start_time()?;
        (parent_start_time <= self.start_time()?).then_some(parent_pid)
    }

    pub fn has_ended(&self) -> bool {
        self.ends_within(0)
    }

    /// Waits for the process to end, and says whether it did in time.
    pub fn ends_within(&self, milliseconds: u32) -> bool {
        // SAFETY: the handle is open.
        unsafe { WaitForSingleObject(self.raw(), milliseconds) == WAIT_OBJECT_0 }
    }

    pub fn is_console_host(&self) -> bool {
        let mut path = [0u16; 1024];
        let mut length = path.len() as u32;
        // SAFETY: `length` is that of `path`.
        if unsafe { QueryFullProcessImageNameW(self.raw(), 0, path.as_mut_ptr(), &mut length) } == 0 {
            return false;
        }
        let path = String::from_utf16_lossy(&path[..length as usize]);
        let Some(name) = Path::new(&path).file_name() else { return false };
        CONSOLE_HOSTS.iter().any(|host| name.eq_ignore_ascii_case(host))
    }

    fn to_process(&self, pid: u32) -> Process {
        Process {
            pid,
            parent: self.parent().unwrap_or(0),
            group: 0,
            foreground_group: 0,
            terminal: 0,
            zombie: self.has_ended(),
        }
    }
}

pub fn process(pid: u32) -> Option<Process> {
    let handle = ProcessHandle::open(pid).ok()?;
    Some(handle.to_process(pid))
}

/// How long ago a process began. Windows is not asked, so every process there counts as an old one.
pub fn age(_pid: u32) -> Option<std::time::Duration> {
    None
}

/// Whether the process exists, but belongs to another user.
pub fn is_hidden(pid: u32) -> bool {
    ProcessHandle::open(pid).is_err_and(|error| error.kind() == io::ErrorKind::PermissionDenied)
}

/// A function that gives a process's children, for one walk of a tree.
pub fn children() -> impl FnMut(u32) -> Vec<Process> {
    let mut by_parent = None;
    move |parent| {
        // The first process that is asked about is the root of the walk.
        let by_parent = by_parent.get_or_insert_with(|| processes_by_parent(parent));
        by_parent.remove(&parent).unwrap_or_default()
    }
}

/// If `root` is a keeper, only its job is looked at, and the orphans there count as its children.
fn processes_by_parent(root: u32) -> HashMap<u32, Vec<Process>> {
    let job_pids = job::pids_kept_by(root);
    let is_keeper = job_pids.is_some();
    let mut processes = Vec::new();
    for pid in job_pids.unwrap_or_else(all_pids) {
        if pid != root
            && let Ok(handle) = ProcessHandle::open(pid)
            && !handle.is_console_host()
        {
            processes.push(handle.to_process(pid));
        }
    }

    let listed_pids: HashSet<u32> = processes.iter().map(|process| process.pid).collect();
    let mut by_parent: HashMap<u32, Vec<Process>> = HashMap::new();
    for process in processes {
        let parent = if is_keeper && !listed_pids.contains(&process.parent) { root } else { process.parent };
        by_parent.entry(parent).or_default().push(process);
    }
    by_parent
}

fn all_pids() -> BTreeSet<u32> {
    let mut pids = vec![0u32; MAX_PROCESSES];
    let mut bytes = 0;
    // SAFETY: the size is that of the buffer. A failure leaves `bytes` at zero.
    unsafe { K32EnumProcesses(pids.as_mut_ptr(), size_of_val(&pids[..]) as u32, &mut bytes) };
    pids.into_iter().take(bytes as usize / size_of::<u32>()).collect()
}

#[cfg(test)]
mod tests {
    use std::io::{BufRead, BufReader};
    use std::os::windows::process::CommandExt;
    use std::process::{Command, Stdio};

    #[test]
    fn a_grandchild_is_found_from_both_ends() {
        let scratch = tempfile::tempdir().unwrap();
        let mut command = Command::new("cmd");
        command.raw_arg(r#"/d /c cmd /d /c "echo ready& set /p line=""#).current_dir(scratch.path());
        let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        let mut output = BufReader::new(child.stdout.take().unwrap()).lines();
        assert_eq!(output.next().unwrap().unwrap(), "ready");

        let [grandchild] = crate::descendants(child.id())[..] else { panic!("not one descendant") };
        assert_eq!(crate::ancestry(grandchild.pid).unwrap()[..3], [grandchild.pid, child.id(), std::process::id()]);
        assert_eq!(crate::argv(grandchild.pid).unwrap()[1..], ["/d", "/c", "echo ready& set /p line="]);
        assert_eq!(crate::cwd(grandchild.pid), crate::canonicalize(scratch.path()).ok());

        drop(child.stdin.take());
        child.wait().unwrap();
        assert!(!crate::is_alive(grandchild.pid) && !crate::is_alive(child.id()));
    }
}
