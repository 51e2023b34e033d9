//! The process table of Linux, from `/proc`.

use std::collections::HashMap;
use std::fs::{self, File};
use std::io::Read;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use rustix::io::Errno;

use super::to_pid;
use crate::Process;

/// How much of a command line is read.
const MAX_ARGV_BYTES: u64 = 4096;

/// Kernels may be built without lists of children. Then the whole table has to be read.
static LISTS_CHILDREN: LazyLock<bool> = LazyLock::new(|| Path::new("/proc/thread-self/children").exists());

pub fn process(pid: u32) -> Option<Process> {
    // The fields that matter come early, so one read is enough.
    let mut stat = [0; 256];
    let length = File::open(format!("/proc/{pid}/stat")).ok()?.read(&mut stat).ok()?;
    let stat = &stat[..length];
    // The name comes first, in brackets, and may hold anything.
    let after_name = stat.iter().rposition(|byte| *byte == b')')? + 1;
    let mut fields = str::from_utf8(&stat[after_name..]).ok()?.split_ascii_whitespace();
    let zombie = matches!(fields.next()?, "Z" | "X");
    let (parent, group) = (fields.next()?.parse().ok()?, fields.next()?.parse().ok()?);
    Some(Process { pid, zombie, parent, group, foreground: fields.nth(2)?.parse().unwrap_or(0) })
}

/// The process exists, but belongs to another user.
pub fn is_hidden(pid: u32) -> bool {
    to_pid(pid).is_some_and(|pid| rustix::process::test_kill_process(pid) == Err(Errno::PERM))
}

/// The start of a process's command line.
pub fn argv(pid: u32) -> Option<Vec<String>> {
    let mut line = Vec::new();
    File::open(format!("/proc/{pid}/cmdline")).ok()?.take(MAX_ARGV_BYTES).read_to_end(&mut line).ok()?;
    let words = line.strip_suffix(b"\0").unwrap_or(&line).split(|byte| *byte == 0);
    (!line.is_empty()).then(|| words.map(|word| String::from_utf8_lossy(word).into_owned()).collect())
}

/// A process's directory, with links resolved.
pub fn cwd(pid: u32) -> Option<PathBuf> {
    fs::read_link(format!("/proc/{pid}/cwd")).ok()
}

/// The entries of a folder that are named by a number.
pub(super) fn numbered(folder: &str) -> impl Iterator<Item = u32> + use<> {
    fs::read_dir(folder).into_iter().flatten().filter_map(|entry| entry.ok()?.file_name().to_str()?.parse().ok())
}

/// A function that gives a process's children, for one walk of a tree.
pub fn children() -> impl FnMut(u32) -> Vec<Process> {
    let mut by_parent: HashMap<u32, Vec<Process>> = HashMap::new();
    if !*LISTS_CHILDREN {
        numbered("/proc").filter_map(process).for_each(|row| by_parent.entry(row.parent).or_default().push(row));
    }
    move |parent| if *LISTS_CHILDREN { listed_children(parent) } else { by_parent.remove(&parent).unwrap_or_default() }
}

fn listed_children(parent: u32) -> Vec<Process> {
    let mut children = Vec::new();
    // The folder has a link for each thread, and two more. Asking that is much quicker than listing it.
    let tasks = format!("/proc/{parent}/task");
    let is_single = fs::metadata(&tasks).is_ok_and(|folder| folder.nlink() == 3);
    for thread in if is_single { vec![parent] } else { numbered(&tasks).collect() } {
        let list = fs::read_to_string(format!("/proc/{parent}/task/{thread}/children")).unwrap_or_default();
        children.extend(list.split_ascii_whitespace().filter_map(|pid| process(pid.parse().ok()?)));
    }
    children
}
