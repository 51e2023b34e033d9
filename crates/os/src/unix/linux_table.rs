//! The process table of Linux, from `/proc`.

use std::collections::HashMap;
use std::ffi::OsString;
use std::fs::{self, File};
use std::io::Read;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::str::SplitAsciiWhitespace;
use std::sync::LazyLock;
use std::time::Duration;

use super::MAX_ARGV_BYTES;
pub(crate) use super::is_hidden;
use crate::Process;

/// A process's `task` folder has a link for each thread, and two more.
pub(crate) const LINKS_WITH_ONE_THREAD: u64 = 3;

/// Kernels may be built without lists of children. Then the whole table has to be read.
static KERNEL_LISTS_CHILDREN: LazyLock<bool> = LazyLock::new(|| Path::new("/proc/thread-self/children").exists());

pub fn process(pid: u32) -> Option<Process> {
    parse_stat(pid, |mut fields| {
        let zombie = matches!(fields.next()?, "Z" | "X");
        let parent = fields.next()?.parse().ok()?;
        let group = fields.next()?.parse().ok()?;
        // The session comes in between.
        let terminal = fields.nth(1)?.parse::<i32>().ok()?.cast_unsigned().into();
        // Without a terminal this field is -1.
        let foreground_group = fields.next()?.parse().unwrap_or(0);
        Some(Process { pid, zombie, parent, group, foreground_group, terminal })
    })
}

/// How long ago a process began. It may be up to a clock tick too long.
pub fn age(pid: u32) -> Option<Duration> {
    const START_TIME_FIELD: usize = 19;
    let ticks: u64 = parse_stat(pid, |mut fields| fields.nth(START_TIME_FIELD)?.parse().ok())?;
    // SAFETY: takes and gives a number.
    let ticks_per_second = u64::try_from(unsafe { libc::sysconf(libc::_SC_CLK_TCK) }).ok()?;
    let started = Duration::from_millis((ticks * 1000).checked_div(ticks_per_second)?);
    read_clock(libc::CLOCK_BOOTTIME)?.checked_sub(started)
}

/// Whether a process moves jobs between its terminal's foreground and background, for which it must ignore SIGTTOU.
pub fn controls_jobs(pid: u32) -> bool {
    const IGNORED_SIGNALS_FIELD: usize = 30;
    let ignored: Option<u64> = parse_stat(pid, |mut fields| fields.nth(IGNORED_SIGNALS_FIELD)?.parse().ok());
    ignored.is_some_and(|signals| signals & (1 << (libc::SIGTTOU - 1)) != 0)
}

/// The processor time that all of a process's threads have used. Unlike `/proc`, its clock counts nanoseconds.
pub fn cpu_time(pid: u32) -> Option<Duration> {
    let mut clock = 0;
    // SAFETY: writes one clock id.
    let error = unsafe { libc::clock_getcpuclockid(pid.try_into().ok()?, &mut clock) };
    if error == 0 { read_clock(clock) } else { None }
}

pub(super) fn read_clock(clock: libc::clockid_t) -> Option<Duration> {
    let mut time = libc::timespec { tv_sec: 0, tv_nsec: 0 };
    // SAFETY: writes one `timespec`.
    if unsafe { libc::clock_gettime(clock, &mut time) } != 0 {
        return None;
    }
    Some(Duration::new(time.tv_sec.try_into().ok()?, time.tv_nsec.try_into().ok()?))
}

/// Gives `parse` the fields of `/proc/PID/stat` that follow the name.
fn parse_stat<T>(pid: u32, parse: impl FnOnce(SplitAsciiWhitespace<'_>) -> Option<T>) -> Option<T> {
    // The fields that matter come early, so one read is enough.
    let mut stat = [0; 768];
    let length = File::open(format!("/proc/{pid}/stat")).ok()?.read(&mut stat).ok()?;
    let stat = &stat[..length];
    // The name comes first, in brackets, and may hold anything.
    let after_name = stat.iter().rposition(|byte| *byte == b')')? + 1;
    parse(str::from_utf8(&stat[after_name..]).ok()?.split_ascii_whitespace())
}

/// The start of a process's command line.
pub fn argv(pid: u32) -> Option<Vec<String>> {
    let file = File::open(format!("/proc/{pid}/cmdline")).ok()?;
    let mut line = Vec::new();
    file.take(MAX_ARGV_BYTES as u64).read_to_end(&mut line).ok()?;
    if line.is_empty() {
        return None;
    }
    let words = line.strip_suffix(b"\0").unwrap_or(&line).split(|byte| *byte == 0);
    Some(words.map(|word| String::from_utf8_lossy(word).into_owned()).collect())
}

/// The variables that a process of this user was started with.
pub fn environment(pid: u32) -> Option<Vec<(OsString, OsString)>> {
    // The kernel bounds this by what `exec` takes.
    let entries = fs::read(format!("/proc/{pid}/environ")).ok()?;
    Some(super::parse_variables(entries.split(|byte| *byte == 0)))
}

/// A process's directory, with links resolved.
pub fn cwd(pid: u32) -> Option<PathBuf> {
    fs::read_link(format!("/proc/{pid}/cwd")).ok()
}

/// The entries of a folder that are named by a number.
pub(super) fn numbered_entries(folder: &str) -> impl Iterator<Item = u32> + use<> {
    let entries = fs::read_dir(folder).into_iter().flatten();
    entries.filter_map(|entry| entry.ok()?.file_name().to_str()?.parse().ok())
}

/// A function that gives a process's children, for one walk of a tree.
pub fn children() -> impl FnMut(u32) -> Vec<Process> {
    let mut by_parent: HashMap<u32, Vec<Process>> = HashMap::new();
    if !*KERNEL_LISTS_CHILDREN {
        for row in numbered_entries("/proc").filter_map(process) {
            by_parent.entry(row.parent).or_default().push(row);
        }
    }
    move |parent| {
        if *KERNEL_LISTS_CHILDREN { listed_children(parent) } else { by_parent.remove(&parent).unwrap_or_default() }
    }
}

fn listed_children(parent: u32) -> Vec<Process> {
    let mut children = Vec::new();
    let tasks = format!("/proc/{parent}/task");
    // Counting the folder's links is much quicker than listing it.
    let has_one_thread = fs::metadata(&tasks).is_ok_and(|folder| folder.nlink() == LINKS_WITH_ONE_THREAD);
    let threads = if has_one_thread { vec![parent] } else { numbered_entries(&tasks).collect() };
    for thread in threads {
        let list = fs::read_to_string(format!("/proc/{parent}/task/{thread}/children")).unwrap_or_default();
        children.extend(list.split_ascii_whitespace().filter_map(|pid| process(pid.parse().ok()?)));
    }
    children
}
