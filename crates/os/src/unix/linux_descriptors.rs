//! Tells what another process's descriptors stand for: terminals, timers and connections.

use std::fs;
use std::os::fd::{AsRawFd, OwnedFd};
use std::os::unix::fs::{FileTypeExt, MetadataExt};
use std::os::unix::net::UnixStream;
use std::time::Duration;

use rustix::fs::{FileType, Mode, OFlags, major, makedev, minor};
use rustix::net::AddressFamily;
use rustix::process::{PidfdFlags, PidfdGetfdFlags};

use super::linux_calls::MAX_DESCRIPTORS;
use super::table::numbered_entries;
use crate::{Connection, Process};

/// The device numbers of `/dev/tty`, which stands for a process's own terminal, and of `/dev/ptmx`.
const OWN_TERMINAL: (u32, u32) = (5, 0);
const MASTER: (u32, u32) = (5, 2);
/// The major device number of `/dev/pts/N`, whose minor one is N.
const SLAVE_MAJOR: u32 = 136;

/// What a thread waits to read.
pub(super) enum Awaited {
    Device(u64),
    Master(Master),
    /// A timerfd, with the time that is left.
    Timer(Duration),
    Other,
}

impl Awaited {
    pub fn of(process: &Process, descriptor: u64) -> Self {
        let pid = process.pid;
        let Ok(file) = fs::metadata(format!("/proc/{pid}/fd/{descriptor}")) else { return Self::Other };
        let kind = file.file_type();
        if kind.is_socket() || kind.is_fifo() {
            return Self::Other;
        }
        if !kind.is_char_device() {
            return time_left(pid, descriptor).map_or(Self::Other, Self::Timer);
        }
        match (major(file.rdev()), minor(file.rdev())) {
            OWN_TERMINAL => Self::Device(process.terminal),
            MASTER => Master::of(pid, descriptor).map_or(Self::Other, Self::Master),
            _ => Self::Device(file.rdev()),
        }
    }
}

/// The master side of a terminal, in another process.
#[derive(Debug, Clone, Copy)]
pub struct Master {
    pid: u32,
    descriptor: u64,
    /// The device number of the side that programs run on.
    pub terminal: u64,
}

impl Master {
    fn of(pid: u32, descriptor: u64) -> Option<Self> {
        let index = info_field(pid, descriptor, "tty-index:")?.parse().ok()?;
        Some(Self { pid, descriptor, terminal: makedev(SLAVE_MAJOR, index) })
    }

    /// A descriptor of the same master. Containers often refuse this.
    pub fn duplicate(&self) -> Option<OwnedFd> {
        duplicate(self.pid, self.descriptor)
    }
}

/// The device number of a process's standard input, if that is a device.
pub fn input_device(pid: u32) -> Option<u64> {
    let file = fs::metadata(format!("/proc/{pid}/fd/0")).ok()?;
    file.file_type().is_char_device().then(|| file.rdev())
}

/// Opens the terminal with the number `device`, if it is one of the process's standard streams.
pub fn open_terminal(pid: u32, device: u64) -> Option<OwnedFd> {
    (0..=2).find_map(|stream| {
        // The process may swap the descriptor at any time, so the file is pinned before it is checked and opened.
        let link = format!("/proc/{pid}/fd/{stream}");
        let pinned = rustix::fs::open(link, OFlags::PATH | OFlags::CLOEXEC, Mode::empty()).ok()?;
        let file = rustix::fs::fstat(&pinned).ok()?;
        let is_slave = FileType::from_raw_mode(file.st_mode).is_char_device() && major(file.st_rdev) == SLAVE_MAJOR;
        if !is_slave || file.st_rdev != device {
            return None;
        }
        let flags = OFlags::RDONLY | OFlags::NOCTTY | OFlags::NONBLOCK | OFlags::CLOEXEC;
        rustix::fs::open(format!("/proc/self/fd/{}", pinned.as_raw_fd()), flags, Mode::empty()).ok()
    })
}

/// What a process is connected to. A local connection goes before one to the network.
pub fn connection(pid: u32) -> Option<Connection> {
    let is_socket = |descriptor: &u32| {
        let target = fs::read_link(format!("/proc/{pid}/fd/{descriptor}")).unwrap_or_default();
        target.to_str().is_some_and(|target| target.starts_with("socket:"))
    };
    let sockets = numbered_entries(&format!("/proc/{pid}/fd")).take(MAX_DESCRIPTORS as usize).filter(is_socket);
    sockets.filter_map(|socket| connection_of(pid, socket.into())).max()
}

/// Gives `None` for a socket that listens, and for one of a pair, with which event loops wake themselves.
fn connection_of(pid: u32, descriptor: u64) -> Option<Connection> {
    // A socket that cannot be examined may lead anywhere.
    let Some(socket) = duplicate(pid, descriptor) else { return Some(Connection::Network) };
    match rustix::net::getpeername(&socket).ok()??.address_family() {
        AddressFamily::UNIX => (!UnixStream::from(socket).peer_addr().ok()?.is_unnamed()).then_some(Connection::Local),
        AddressFamily::NETLINK => None,
        _ => Some(Connection::Network),
    }
}

fn duplicate(pid: u32, descriptor: u64) -> Option<OwnedFd> {
    let process = rustix::process::pidfd_open(super::to_pid(pid)?, PidfdFlags::empty()).ok()?;
    rustix::process::pidfd_getfd(process, descriptor.try_into().ok()?, PidfdGetfdFlags::empty()).ok()
}

/// Parses a timerfd's line `it_value: (SECONDS, NANOSECONDS)`. Both are 0 if it is not set.
fn time_left(pid: u32, descriptor: u64) -> Option<Duration> {
    let value = info_field(pid, descriptor, "it_value:")?;
    let (seconds, nanoseconds) = value.trim_matches(['(', ')']).split_once(", ")?;
    Some(Duration::new(seconds.parse().ok()?, nanoseconds.parse().ok()?)).filter(|left| !left.is_zero())
}

fn info_field(pid: u32, descriptor: u64, label: &str) -> Option<String> {
    let info = fs::read_to_string(format!("/proc/{pid}/fdinfo/{descriptor}")).ok()?;
    info.lines().find_map(|line| Some(line.strip_prefix(label)?.trim().to_owned()))
}
