//! Finds the processes that use a terminal, and follows relays to the terminals behind them.
//!
//! The threads are looked at one after another, so one may wake another that has already been seen asleep. A process
//! whose processor time has moved by the end is therefore reported as running.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::os::fd::OwnedFd;
use std::time::Duration;

use rustix::termios::{self, LocalModes, SpecialCodeIndex, Termios};
use shelld_os::unix::{Activity, Master, connection, controls_jobs, cpu_time, input_device, open_terminal};
use shelld_os::{Process, ThreadState};

use super::terminal::{Terminal, is_readable, to_modes};
use crate::channel::{ForegroundProcess, TerminalUse};
use crate::keeper::MAX_PROBED_PROCESSES;

/// How many terminals behind relays a probe looks at.
const MAX_INNER_TERMINALS: usize = 16;
/// The unit of `VTIME`.
const READ_TIMEOUT_UNIT: Duration = Duration::from_millis(100);

/// `members` are the session's live processes, parents first, and `group` is the terminal's foreground group.
pub fn users_of(terminal: &Terminal, group: u32, members: &[Process]) -> TerminalUse {
    let Ok(file) = rustix::fs::fstat(&terminal.slave) else { return TerminalUse::default() };
    let mut walk = Walk { members, terminals_left: MAX_INNER_TERMINALS, cpu_times: HashMap::new() };
    let foreground = members.iter().filter(|member| member.group == group).collect();
    let mut users = walk.visit(file.st_rdev, Some(&terminal.slave), foreground);
    walk.add_cpu_times(&mut users);
    users
}

struct Walk<'a> {
    members: &'a [Process],
    terminals_left: usize,
    /// The processor time of each process from before it was looked at.
    cpu_times: HashMap<u32, Option<Duration>>,
}

/// The terminal that is being visited, and the masters that its users have been found to wait for.
struct Visit {
    device: u64,
    read_timeout: Option<Duration>,
    masters: Vec<Master>,
}

impl<'a> Walk<'a> {
    fn visit(&mut self, device: u64, slave: Option<&OwnedFd>, mut foreground: Vec<&'a Process>) -> TerminalUse {
        foreground.truncate(MAX_PROBED_PROCESSES);
        let settings = slave.and_then(|slave| termios::tcgetattr(slave).ok());
        let mut visit = Visit { device, read_timeout: settings.as_ref().and_then(read_timeout), masters: Vec::new() };
        let mut users = TerminalUse {
            unread: slave.is_some_and(is_readable),
            modes: settings.as_ref().map(to_modes),
            foreground: foreground.iter().map(|process| self.describe(process, &mut visit)).collect(),
            ..TerminalUse::default()
        };
        self.add_detached(&mut users, &mut visit);
        self.add_inner(&mut users, &visit);
        if users.inner.is_empty() && users.modes.is_some_and(|modes| modes.raw_output) {
            users.connection = foreground.iter().filter_map(|process| connection(process.pid)).max();
        }
        users
    }

    fn describe(&mut self, process: &Process, visit: &mut Visit) -> ForegroundProcess {
        self.cpu_times.entry(process.pid).or_insert_with(|| cpu_time(process.pid));
        let Activity { threads, timers, reads_in_other_thread, masters } =
            Activity::of(process, visit.device, visit.read_timeout);
        visit.masters.extend(masters);
        ForegroundProcess {
            pid: process.pid,
            parent: process.parent,
            threads,
            timers,
            reads_in_other_thread,
            cpu_us: 0,
        }
    }

    fn add_detached(&mut self, users: &mut TerminalUse, visit: &mut Visit) {
        // The client of a multiplexer sets the modes, and hands the terminal to a server that is not its child.
        let may_be_handed_over = users.modes.is_some_and(|modes| !modes.canonical)
            && !users.foreground.iter().any(ForegroundProcess::awaits_terminal);
        let mut pids: HashSet<u32> = users.foreground.iter().map(|process| process.pid).collect();
        let mut looks_left = MAX_PROBED_PROCESSES;
        for member in self.members {
            if looks_left == 0 || self.cpu_times.contains_key(&member.pid) {
                continue;
            }
            let is_child = pids.contains(&member.parent) && self.works_for_parent(member, visit.device);
            let may_be_server = may_be_handed_over && member.terminal == 0;
            if !is_child && !may_be_server {
                continue;
            }
            looks_left -= 1;
            let known_masters = visit.masters.len();
            let process = self.describe(member, visit);
            if is_child || process.awaits_terminal() {
                pids.insert(member.pid);
                users.detached.push(process);
            } else {
                visit.masters.truncate(known_masters);
                self.cpu_times.remove(&member.pid);
            }
        }
    }

    /// A child does, unless it is a shell's background job or runs on another terminal than `device`.
    fn works_for_parent(&self, child: &Process, device: u64) -> bool {
        if child.terminal != device {
            return child.terminal == 0;
        }
        let shares_group = self.members.iter().any(|parent| parent.pid == child.parent && parent.group == child.group);
        shares_group || !controls_jobs(child.parent)
    }

    fn add_inner(&mut self, users: &mut TerminalUse, visit: &Visit) {
        let mut devices: BTreeSet<u64> = visit.masters.iter().map(|master| master.terminal).collect();
        // A setuid relay such as sudo hides its descriptors, but not which terminal its descendants have.
        let hidden = users.processes().filter(|process| process.threads.contains(&ThreadState::Unknown));
        let terminals_under_hidden = self.descendants(hidden).into_iter().map(|process| process.terminal);
        devices.extend(terminals_under_hidden.filter(|device| ![0, visit.device].contains(device)));

        for device in devices {
            if self.terminals_left == 0 {
                return;
            }
            self.terminals_left -= 1;
            let foreground = foreground_of(device, self.descendants(users.processes()));
            let slave = foreground.iter().find_map(|process| open_terminal(process.pid, device));
            let mut inner = self.visit(device, slave.as_ref(), foreground);
            // The program has not finished its answer while the relay has yet to pass that on.
            let master = visit.masters.iter().find(|master| master.terminal == device);
            inner.unread |= master.and_then(Master::duplicate).is_some_and(|master| is_readable(&master));
            users.inner.push(inner);
        }
    }

    fn descendants<'p>(&self, ancestors: impl Iterator<Item = &'p ForegroundProcess>) -> Vec<&'a Process> {
        let mut pids: HashSet<u32> = ancestors.map(|process| process.pid).collect();
        let mut found = Vec::new();
        for member in self.members {
            if pids.contains(&member.parent) {
                pids.insert(member.pid);
                found.push(member);
            }
        }
        found
    }

    fn add_cpu_times(&self, users: &mut TerminalUse) {
        for process in users.foreground.iter_mut().chain(&mut users.detached) {
            let used = cpu_time(process.pid);
            if self.cpu_times.get(&process.pid) != Some(&used) {
                process.threads.insert(ThreadState::Running);
            }
            process.cpu_us = used.unwrap_or_default().as_micros() as u64;
        }
        for inner in &mut users.inner {
            self.add_cpu_times(inner);
        }
    }
}

/// The foreground group of the terminal `device`. If it controls no process, those that have it as their input.
fn foreground_of(device: u64, mut processes: Vec<&Process>) -> Vec<&Process> {
    if processes.iter().any(|process| process.terminal == device) {
        processes.retain(|process| process.terminal == device && process.group == process.foreground_group);
    } else {
        processes.retain(|process| input_device(process.pid) == Some(device));
    }
    processes
}

/// After how long a read returns without input, if it ever does.
fn read_timeout(settings: &Termios) -> Option<Duration> {
    let tenths = settings.special_codes[SpecialCodeIndex::VTIME];
    let needs_no_input =
        !settings.local_modes.contains(LocalModes::ICANON) && settings.special_codes[SpecialCodeIndex::VMIN] == 0;
    (needs_no_input && tenths > 0).then(|| READ_TIMEOUT_UNIT * tenths.into())
}
