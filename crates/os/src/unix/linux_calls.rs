//! Reads the system call that a thread is asleep in: which descriptors it waits to read, and for how long.

use std::fs::{self, File};
use std::io;
use std::os::unix::fs::FileExt;
use std::time::Duration;

use libc::{c_int, c_long};

/// How much of a poll, select or epoll set is looked at.
pub(super) const MAX_DESCRIPTORS: u64 = 1024;
const POLLFD_BYTES: usize = size_of::<libc::pollfd>();
/// `struct timespec` and `struct timeval` are both two words: seconds, and a fraction in one of these units.
const TIMESPEC_UNIT: Duration = Duration::from_nanos(1);
#[cfg(target_arch = "x86_64")]
const TIMEVAL_UNIT: Duration = Duration::from_micros(1);

/// What a thread is asleep on.
pub(super) enum Wait {
    Read { descriptor: u64 },
    Poll { descriptors: Vec<u64>, timeout: Option<Duration> },
    Sleep { timeout: Option<Duration> },
    Other { timeout: Option<Duration> },
}

impl Wait {
    /// Gives `None` if the thread is running.
    pub fn of(pid: u32, thread: u32) -> io::Result<Option<Self>> {
        let line = fs::read_to_string(format!("/proc/{pid}/task/{thread}/syscall"))?;
        SystemCall::parse(pid, &line).map(|call| call.to_wait()).transpose()
    }
}

struct SystemCall {
    pid: u32,
    number: c_long,
    arguments: [u64; 5],
}

impl SystemCall {
    /// Parses a line `NUMBER 0xARGUMENT 0xARGUMENT ...`. A thread that is running has none.
    fn parse(pid: u32, line: &str) -> Option<Self> {
        let mut fields = line.split_ascii_whitespace();
        let number = fields.next()?.parse().ok()?;
        let arguments = std::array::from_fn(|_| fields.next().and_then(parse_hex).unwrap_or(0));
        Some(Self { pid, number, arguments })
    }

    /// Newer architectures have only the calls that take a signal mask.
    fn to_wait(&self) -> io::Result<Wait> {
        let [first, second, third, fourth, fifth] = self.arguments;
        let poll = |descriptors, timeout| Wait::Poll { descriptors, timeout };
        Ok(match self.number {
            libc::SYS_read | libc::SYS_readv | libc::SYS_splice => Wait::Read { descriptor: first },
            #[cfg(target_arch = "x86_64")]
            libc::SYS_poll => poll(self.poll_set(first, second)?, milliseconds(third)),
            libc::SYS_ppoll => poll(self.poll_set(first, second)?, self.time_at(third, TIMESPEC_UNIT)),
            #[cfg(target_arch = "x86_64")]
            libc::SYS_select => self.select(self.time_at(fifth, TIMEVAL_UNIT))?,
            libc::SYS_pselect6 => self.select(self.time_at(fifth, TIMESPEC_UNIT))?,
            #[cfg(target_arch = "x86_64")]
            libc::SYS_epoll_wait => poll(self.epoll_set(first)?, milliseconds(fourth)),
            libc::SYS_epoll_pwait => poll(self.epoll_set(first)?, milliseconds(fourth)),
            libc::SYS_epoll_pwait2 => poll(self.epoll_set(first)?, self.time_at(fourth, TIMESPEC_UNIT)),
            libc::SYS_nanosleep => Wait::Sleep { timeout: self.time_at(first, TIMESPEC_UNIT) },
            libc::SYS_clock_nanosleep if second as c_int & libc::TIMER_ABSTIME != 0 => {
                Wait::Sleep { timeout: self.time_until(third, first as libc::clockid_t) }
            }
            libc::SYS_clock_nanosleep => Wait::Sleep { timeout: self.time_at(third, TIMESPEC_UNIT) },
            libc::SYS_futex => Wait::Other { timeout: self.futex_timeout(second as c_int, fourth) },
            _ => Wait::Other { timeout: None },
        })
    }

    /// A `select` of no descriptors is an old way to sleep.
    fn select(&self, timeout: Option<Duration>) -> io::Result<Wait> {
        let [count, read_set, ..] = self.arguments;
        if count == 0 {
            return Ok(Wait::Sleep { timeout });
        }
        Ok(Wait::Poll { descriptors: self.select_set(read_set, count)?, timeout })
    }

    fn futex_timeout(&self, operation: c_int, address: u64) -> Option<Duration> {
        let is_realtime = operation & libc::FUTEX_CLOCK_REALTIME != 0;
        let clock = if is_realtime { libc::CLOCK_REALTIME } else { libc::CLOCK_MONOTONIC };
        match operation & libc::FUTEX_CMD_MASK {
            libc::FUTEX_WAIT => self.time_at(address, TIMESPEC_UNIT),
            libc::FUTEX_WAIT_BITSET => self.time_until(address, clock),
            _ => None,
        }
    }

    /// The time at `address`, whose fraction counts in `unit`. A null address means no timeout.
    fn time_at(&self, address: u64, unit: Duration) -> Option<Duration> {
        let bytes = self.read_memory(address, 2 * size_of::<u64>()).ok()?;
        let ([seconds, fraction], _) = bytes.as_chunks() else { return None };
        let fraction = u32::try_from(u64::from_ne_bytes(*fraction)).ok()?;
        Duration::from_secs(u64::from_ne_bytes(*seconds)).checked_add(unit * fraction)
    }

    /// How long it is until `clock` shows the time at `address`.
    fn time_until(&self, address: u64, clock: libc::clockid_t) -> Option<Duration> {
        Some(self.time_at(address, TIMESPEC_UNIT)?.saturating_sub(super::table::read_clock(clock)?))
    }

    /// A null address gives no bytes.
    fn read_memory(&self, address: u64, length: usize) -> io::Result<Vec<u8>> {
        if address == 0 || length == 0 {
            return Ok(Vec::new());
        }
        let mut bytes = vec![0; length];
        File::open(format!("/proc/{}/mem", self.pid))?.read_exact_at(&mut bytes, address)?;
        Ok(bytes)
    }

    /// The descriptors awaited for reading in an array of `struct pollfd`.
    fn poll_set(&self, address: u64, count: u64) -> io::Result<Vec<u64>> {
        let bytes = self.read_memory(address, count.min(MAX_DESCRIPTORS) as usize * POLLFD_BYTES)?;
        let (entries, _) = bytes.as_chunks::<POLLFD_BYTES>();
        let mut descriptors = Vec::new();
        for entry in entries {
            let descriptor = i32::from_ne_bytes([entry[0], entry[1], entry[2], entry[3]]);
            let events = i16::from_ne_bytes([entry[4], entry[5]]);
            // `poll` ignores an entry whose descriptor is negative.
            if descriptor >= 0 && events & (libc::POLLIN | libc::POLLRDNORM) != 0 {
                descriptors.push(descriptor as u64);
            }
        }
        Ok(descriptors)
    }

    /// The descriptors below `count` in an `fd_set`, which has a bit for each.
    fn select_set(&self, address: u64, count: u64) -> io::Result<Vec<u64>> {
        const WORD_BITS: u64 = u64::BITS as u64;
        let count = count.min(MAX_DESCRIPTORS);
        let bytes = self.read_memory(address, count.div_ceil(WORD_BITS) as usize * size_of::<u64>())?;
        let (words, _) = bytes.as_chunks();
        let is_in_set = |descriptor: &u64| {
            let Some(word) = words.get((descriptor / WORD_BITS) as usize) else { return false };
            u64::from_ne_bytes(*word) & (1 << (descriptor % WORD_BITS)) != 0
        };
        Ok((0..count).filter(is_in_set).collect())
    }

    /// The descriptors that an epoll instance awaits for reading.
    fn epoll_set(&self, epoll_descriptor: u64) -> io::Result<Vec<u64>> {
        let info = fs::read_to_string(format!("/proc/{}/fdinfo/{epoll_descriptor}", self.pid))?;
        Ok(info.lines().filter_map(epoll_target_awaited_for_reading).take(MAX_DESCRIPTORS as usize).collect())
    }
}

/// Parses a line `tfd: DESCRIPTOR events: HEX ...`, and gives the descriptor if its events include reading.
fn epoll_target_awaited_for_reading(line: &str) -> Option<u64> {
    let mut fields = line.strip_prefix("tfd:")?.split_ascii_whitespace();
    let descriptor = fields.next()?.parse().ok()?;
    let events = u32::from_str_radix(fields.nth(1)?, 16).ok()?;
    (events & libc::EPOLLIN as u32 != 0).then_some(descriptor)
}

fn parse_hex(field: &str) -> Option<u64> {
    u64::from_str_radix(field.strip_prefix("0x")?, 16).ok()
}

/// The argument is an `int`, and a negative one means no timeout.
fn milliseconds(argument: u64) -> Option<Duration> {
    u64::try_from(argument as c_int).ok().map(Duration::from_millis)
}
