//! Parses the `kinfo_proc` structure, in which macOS describes a process. The `libc` crate does not declare it.

/// The size and the offsets are those of `<sys/sysctl.h>`, and are the same on x86-64 and on Apple silicon.
pub const SIZE: usize = 648;
const P_STARTTIME_SECONDS: usize = 0;
const P_STARTTIME_MICROSECONDS: usize = 8;
const P_STAT: usize = 36;
const E_PPID: usize = 560;
const E_PGID: usize = 564;
const E_TPGID: usize = 576;

#[derive(Debug, PartialEq, Eq)]
pub struct Kinfo {
    pub start_time: StartTime,
    /// Such as `SSTOP` or `SZOMB`.
    pub status: u32,
    pub parent: u32,
    pub group: u32,
    /// The foreground group of its terminal, or 0.
    pub foreground_group: u32,
}

/// When a process began. Unlike its id alone, the two together never stand for another process.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct StartTime {
    seconds: i64,
    microseconds: i32,
}

impl StartTime {
    pub fn since_epoch(self) -> Option<std::time::Duration> {
        let fraction = std::time::Duration::from_micros(self.microseconds.try_into().ok()?);
        Some(std::time::Duration::from_secs(self.seconds.try_into().ok()?) + fraction)
    }
}

/// For a process that does not exist, the kernel reports success and gives no bytes.
pub fn parse(bytes: &[u8]) -> Option<Kinfo> {
    if bytes.len() != SIZE {
        return None;
    }
    let start_time = StartTime {
        seconds: i64::from_ne_bytes(field(bytes, P_STARTTIME_SECONDS)?),
        microseconds: i32::from_ne_bytes(field(bytes, P_STARTTIME_MICROSECONDS)?),
    };
    Some(Kinfo {
        start_time,
        status: bytes[P_STAT].into(),
        parent: u32::from_ne_bytes(field(bytes, E_PPID)?),
        group: u32::from_ne_bytes(field(bytes, E_PGID)?),
        foreground_group: u32::from_ne_bytes(field(bytes, E_TPGID)?),
    })
}

fn field<const N: usize>(bytes: &[u8], offset: usize) -> Option<[u8; N]> {
    bytes[offset..].first_chunk().copied()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_fields_are_read_from_between_the_others() {
        let other = |length| vec![0xee; length];
        let number = |value: u32| value.to_ne_bytes().to_vec();
        // `extern_proc` has 296 bytes. In `eproc`, two pointers, two kinds of credentials and `vmspace` come first.
        let process = [1_700_000_000i64.to_ne_bytes().to_vec(), number(250), other(24), vec![5], other(259)].concat();
        let extras = [other(16 + 104 + 80 + 64), number(7), number(8), other(8), number(9), other(68)].concat();

        let start_time = StartTime { seconds: 1_700_000_000, microseconds: 250 };
        assert_eq!(start_time.since_epoch(), Some(std::time::Duration::new(1_700_000_000, 250_000)));
        let expected = Kinfo { start_time, status: 5, parent: 7, group: 8, foreground_group: 9 };
        assert_eq!(parse(&[process, extras].concat()), Some(expected));
        assert_eq!(parse(&[]), None);
    }
}
