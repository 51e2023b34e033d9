//! The process table of Windows.
//!
//! A process keeps its parent's id after the parent has gone, and ids are soon given out again. So a parent counts
//! only if it is the older of the two.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::io;
use std::os::windows::io::{AsRawHandle, OwnedHandle};
use std::path::Path;
use std::ptr::null_mut;

use windows_sys::Wdk::System::Threading::{NtQueryInformationProcess, ProcessBasicInformation};
use windows_sys::Win32::Foundation::{FILETIME, WAIT_OBJECT_0};
use windows_sys::Win32::System::ProcessStatus::K32EnumProcesses;
use windows_sys::Win32::System::Threading::{
    GetProcessTimes, OpenProcess, PROCESS_BASIC_INFORMATION, PROCESS_QUERY_LIMITED_INFORMATION, PROCESS_SYNCHRONIZE,
    QueryFullProcessImageNameW, WaitForSingleObject,
};

pub use super::memory::{argv, cwd};
use super::{check, job, own};
use crate::Process;

/// The most processes that are listed.
pub(super) const MAX_PROCESSES: usize = 65_536;
/// The programs that stand behind a console. The system starts them as children of whoever needs one.
const CONSOLE_HOSTS: [&str; 2] = ["conhost.exe", "OpenConsole.exe"];

/// A process whose id cannot be given to another while this is held.
#[derive(Debug)]
pub(super) struct Opened(pub OwnedHandle);

impl Opened {
    /// With the rights to ask about it and wait for it, and `more`.
    pub fn new(pid: u32, more: u32) -> io::Result<Self> {
        // SAFETY: the handle is new.
        unsafe { own(OpenProcess(PROCESS_QUERY_LIMITED_INFORMATION | PROCESS_SYNCHRONIZE | more, 0, pid)) }.map(Self)
    }

    pub fn basics(&self) -> Option<PROCESS_BASIC_INFORMATION> {
        let mut basics = PROCESS_BASIC_INFORMATION::default();
        let (process, size) = (self.0.as_raw_handle(), size_of_val(&basics) as u32);
        // SAFETY: `size` is the size of `basics`.
        let status = unsafe {
            NtQueryInformationProcess(process, ProcessBasicInformation, (&raw mut basics).cast(), size, null_mut())
        };
        (status >= 0).then_some(basics)
    }

    /// When it began, in tenths of a microsecond since 1601.
    pub fn birth(&self) -> Option<u64> {
        let [mut birth, mut end, mut kernel, mut user] = [FILETIME::default(); 4];
        // SAFETY: all four outlive the call.
        check(unsafe { GetProcessTimes(self.0.as_raw_handle(), &mut birth, &mut end, &mut kernel, &mut user) }).ok()?;
        Some(u64::from(birth.dwHighDateTime) << 32 | u64::from(birth.dwLowDateTime))
    }

    pub fn parent(&self) -> Option<u32> {
        let parent = u32::try_from(self.basics()?.InheritedFromUniqueProcessId).ok()?;
        (Self::new(parent, 0).ok()?.birth()? <= self.birth()?).then_some(parent)
    }

    pub fn ends_within(&self, milliseconds: u32) -> bool {
        // SAFETY: the handle is open.
        unsafe { WaitForSingleObject(self.0.as_raw_handle(), milliseconds) == WAIT_OBJECT_0 }
    }

    pub fn is_console_host(&self) -> bool {
        let (mut path, mut length) = ([0u16; 1024], 1024);
        // SAFETY: `length` is that of `path`.
        if unsafe { QueryFullProcessImageNameW(self.0.as_raw_handle(), 0, path.as_mut_ptr(), &mut length) } == 0 {
            return false;
        }
        let path = String::from_utf16_lossy(&path[..length as usize]);
        Path::new(&path)
            .file_name()
            .is_some_and(|name| CONSOLE_HOSTS.iter().any(|host| name.eq_ignore_ascii_case(host)))
    }

    fn row(&self, pid: u32) -> Process {
        Process { pid, parent: self.parent().unwrap_or(0), group: 0, foreground: 0, zombie: self.ends_within(0) }
    }
}

pub fn process(pid: u32) -> Option<Process> {
    Some(Opened::new(pid, 0).ok()?.row(pid))
}

/// The process exists, but belongs to another user.
pub fn is_hidden(pid: u32) -> bool {
    Opened::new(pid, 0).is_err_and(|error| error.kind() == io::ErrorKind::PermissionDenied)
}

/// A function that gives a process's children, for one walk of a tree.
pub fn children() -> impl FnMut(u32) -> Vec<Process> {
    let mut tree = None;
    move |parent| tree.get_or_insert_with(|| by_parent(parent)).remove(&parent).unwrap_or_default()
}

/// If `root` is a keeper, only its job is looked at, and the orphans there count as its children.
fn by_parent(root: u32) -> HashMap<u32, Vec<Process>> {
    let job = job::pids_kept_by(root);
    let is_keeper = job.is_some();
    let row =
        |pid| Opened::new(pid, 0).ok().filter(|process| !process.is_console_host()).map(|process| process.row(pid));
    let rows: Vec<Process> =
        job.unwrap_or_else(all_pids).into_iter().filter(|pid| *pid != root).filter_map(row).collect();
    let listed: HashSet<u32> = rows.iter().map(|row| row.pid).collect();
    let mut tree: HashMap<u32, Vec<Process>> = HashMap::new();
    for row in rows {
        tree.entry(if is_keeper && !listed.contains(&row.parent) { root } else { row.parent }).or_default().push(row);
    }
    tree
}

fn all_pids() -> BTreeSet<u32> {
    let (mut pids, mut bytes) = (vec![0u32; MAX_PROCESSES], 0);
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
