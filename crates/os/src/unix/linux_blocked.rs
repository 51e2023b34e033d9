//! What a process is blocked on, from the system call that each of its threads is in.
//!
//! Under Yama only an ancestor may look, which is why the keeper asks and not the daemon. Setuid programs refuse.

use std::collections::BTreeSet;
use std::fs::{self, File};
use std::io;
use std::os::unix::fs::{FileExt, FileTypeExt, MetadataExt};

use super::table::numbered;
use crate::Blocked;

const MAX_THREADS: usize = 256;
/// How much of a poll or select set is looked at.
const MAX_DESCRIPTORS: u64 = 1024;

const READS: &[libc::c_long] = &[libc::SYS_read, libc::SYS_readv, libc::SYS_splice];
// Newer architectures have only the calls that take a signal mask.
#[cfg(target_arch = "x86_64")]
const WAITS: [&[libc::c_long]; 3] = [
    &[libc::SYS_poll, libc::SYS_ppoll],
    &[libc::SYS_select, libc::SYS_pselect6],
    &[libc::SYS_epoll_wait, libc::SYS_epoll_pwait, libc::SYS_epoll_pwait2],
];
#[cfg(not(target_arch = "x86_64"))]
const WAITS: [&[libc::c_long]; 3] =
    [&[libc::SYS_ppoll], &[libc::SYS_pselect6], &[libc::SYS_epoll_pwait, libc::SYS_epoll_pwait2]];

pub fn blocked(pid: u32, terminal: u64) -> BTreeSet<Blocked> {
    let subject = Subject { pid, terminal };
    let threads = numbered(&format!("/proc/{pid}/task")).take(MAX_THREADS);
    let each = threads.map(|thread| match subject.thread(thread) {
        Ok(blocked) => blocked,
        // It ended while we looked, so things are moving.
        Err(_) if !fs::exists(format!("/proc/{pid}/task/{thread}")).unwrap_or(true) => Blocked::Running,
        Err(_) => Blocked::Unknown,
    });
    each.collect()
}

struct Subject {
    pid: u32,
    terminal: u64,
}

impl Subject {
    fn thread(&self, thread: u32) -> io::Result<Blocked> {
        let line = fs::read_to_string(format!("/proc/{}/task/{thread}/syscall", self.pid))?;
        let mut fields = line.split_ascii_whitespace();
        let Some(Ok(call)) = fields.next().map(str::parse::<libc::c_long>) else { return Ok(Blocked::Running) };
        let mut argument = || fields.next().and_then(|hex| u64::from_str_radix(hex.get(2..)?, 16).ok()).unwrap_or(0);
        let (first, second) = (argument(), argument());

        let [polls, selects, epolls] = WAITS;
        let (descriptors, blocked) = match call {
            _ if READS.contains(&call) => (vec![first], Blocked::Reading),
            _ if polls.contains(&call) => (self.poll_set(first, second)?, Blocked::Polling),
            _ if selects.contains(&call) => (self.select_set(second, first)?, Blocked::Polling),
            _ if epolls.contains(&call) => (self.epoll_set(first)?, Blocked::Polling),
            _ => return Ok(Blocked::Elsewhere),
        };
        Ok(if descriptors.into_iter().any(|descriptor| self.is_terminal(descriptor)) {
            blocked
        } else {
            Blocked::Elsewhere
        })
    }

    fn is_terminal(&self, descriptor: u64) -> bool {
        let controlling_terminal = rustix::fs::makedev(5, 0);
        fs::metadata(format!("/proc/{}/fd/{descriptor}", self.pid)).is_ok_and(|file| {
            file.file_type().is_char_device() && [self.terminal, controlling_terminal].contains(&file.rdev())
        })
    }

    fn memory(&self, address: u64, length: u64) -> io::Result<Vec<u8>> {
        let mut bytes = vec![0; if address == 0 { 0 } else { length as usize }];
        if !bytes.is_empty() {
            File::open(format!("/proc/{}/mem", self.pid))?.read_exact_at(&mut bytes, address)?;
        }
        Ok(bytes)
    }

    /// The descriptors awaited for reading in an array of `struct pollfd`.
    fn poll_set(&self, address: u64, count: u64) -> io::Result<Vec<u64>> {
        let bytes = self.memory(address, count.min(MAX_DESCRIPTORS) * 8)?;
        let awaited = |&[a, b, c, d, low, high, ..]: &[u8; 8]| {
            let reads = i16::from_ne_bytes([low, high]) & (libc::POLLIN | libc::POLLRDNORM) != 0;
            u64::try_from(i32::from_ne_bytes([a, b, c, d])).ok().filter(|_| reads)
        };
        Ok(bytes.as_chunks().0.iter().filter_map(awaited).collect())
    }

    /// The descriptors in an `fd_set`.
    fn select_set(&self, address: u64, count: u64) -> io::Result<Vec<u64>> {
        let count = count.min(MAX_DESCRIPTORS);
        let bytes = self.memory(address, count.div_ceil(64) * 8)?;
        let words: Vec<u64> = bytes.as_chunks().0.iter().map(|word| u64::from_ne_bytes(*word)).collect();
        Ok((0..count)
            .filter(|bit| words.get(*bit as usize / 64).is_some_and(|word| word >> (bit % 64) & 1 == 1))
            .collect())
    }

    /// The descriptors that an epoll instance awaits for reading: its lines are `tfd: N events: HEX ...`.
    fn epoll_set(&self, descriptor: u64) -> io::Result<Vec<u64>> {
        let info = fs::read_to_string(format!("/proc/{}/fdinfo/{descriptor}", self.pid))?;
        let awaited = |line: &str| {
            let mut fields = line.strip_prefix("tfd:")?.split_ascii_whitespace();
            let (target, events) = (fields.next()?.parse().ok()?, u32::from_str_radix(fields.nth(1)?, 16).ok()?);
            (events & libc::EPOLLIN as u32 != 0).then_some(target)
        };
        Ok(info.lines().filter_map(awaited).take(MAX_DESCRIPTORS as usize).collect())
    }
}
