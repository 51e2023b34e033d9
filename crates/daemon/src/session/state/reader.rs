//! Finds in one probe the program that would take the next key, and how sure it is that it wants one.

use std::collections::HashSet;

use shelld_keeper::channel::{ForegroundProcess, Probe, TerminalUse};
use shelld_os::{Connection, ThreadState, Timer, TimerKind};
use shelld_terminal::Modes;

/// Runtimes sleep for less than this in their own upkeep.
const MIN_PAUSE_US: u64 = 20_000;
/// A loop that watches for something sleeps no longer than this at a time.
const MAX_WATCH_PAUSE_US: u64 = 1_100_000;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Evidence {
    /// It is blocked in a read of the terminal.
    Blocked,
    /// It polls the terminal, and shows a prompt.
    Prompt,
    /// It takes single keys without a prompt, or what it waits for is out of sight. Only quiet can tell.
    Quiet,
}

pub struct Reader<'a> {
    pub evidence: Evidence,
    /// Its terminal has the modes of a password prompt.
    pub hides_input: bool,
    /// The screen or the modes show that something is asked.
    pub shows_prompt: bool,
    /// The processes that read, those that they have started, and the relays on the way to them.
    pub processes: Vec<&'a ForegroundProcess>,
}

impl<'a> Reader<'a> {
    pub fn find(probe: &'a Probe, screen: Modes) -> Option<Self> {
        Search { probe, screen }.find_on(&probe.terminal)
    }

    pub fn timers(&self) -> impl Iterator<Item = &'a Timer> {
        self.processes.iter().flat_map(|process| &process.timers)
    }

    pub fn includes(&self, pid: u32) -> bool {
        self.processes.iter().any(|process| process.pid == pid)
    }

    /// Whether nothing but input can make it go on.
    pub fn has_only_input_to_wait_for(&self) -> bool {
        self.evidence != Evidence::Quiet && self.processes.iter().all(|process| only_reads(process))
    }

    /// Whether one thread takes keys while another pauses between the steps of the program's work.
    pub fn reads_beside_work(&self) -> bool {
        self.reads_in_other_thread() && self.sleeps_longer_than(MIN_PAUSE_US)
    }

    pub fn reads_in_other_thread(&self) -> bool {
        self.processes.iter().any(|process| process.reads_in_other_thread)
    }

    fn sleeps_longer_than(&self, microseconds: u64) -> bool {
        self.timers().any(|timer| timer.kind == TimerKind::Sleep && timer.left_us > microseconds)
    }
}

/// Whether all of a process's threads wait for the terminal, with no timeout.
pub fn only_reads(process: &ForegroundProcess) -> bool {
    process.awaits_terminal() && process.threads.len() == 1 && process.timers.is_empty()
}

struct Search<'a> {
    probe: &'a Probe,
    screen: Modes,
}

impl<'a> Search<'a> {
    fn find_on(&self, terminal: &'a TerminalUse) -> Option<Reader<'a>> {
        if terminal.unread {
            return None;
        }
        let readers = possible_readers(terminal);
        if readers.is_empty() {
            return None;
        }
        if let Some(mut reader) = terminal.inner.iter().find_map(|inner| self.find_on(inner)) {
            reader.processes.extend(readers);
            return Some(reader);
        }
        if self.only_relays(terminal) {
            return None;
        }

        let hides_input = terminal.modes.is_some_and(|modes| modes.hides_input());
        let takes_keys = terminal.modes.is_some_and(|modes| !modes.canonical);
        let shows_question = hides_input || self.screen.unfinished_line || self.screen.alternate;
        // A menu has no place for the cursor, and may end in a newline.
        let shows_prompt = shows_question || takes_keys && self.screen.hidden_cursor;
        let processes = with_descendants(terminal, &readers);
        let mut reader = Reader { evidence: Evidence::Quiet, hides_input, shows_prompt, processes };

        let any_reader = |state| readers.iter().any(|process| process.threads.contains(&state));
        let is_visible = readers.iter().any(|process| process.awaits_terminal());
        let may_relay_out_of_sight = terminal.connection.is_some() || !is_visible && may_be_relay(terminal);
        if may_relay_out_of_sight {
            return shows_prompt.then_some(reader);
        }
        if any_reader(ThreadState::Reading) && !reader.reads_beside_work() {
            reader.evidence = Evidence::Blocked;
            return Some(reader);
        }
        if !shows_question && reader.sleeps_longer_than(MAX_WATCH_PAUSE_US) {
            return None;
        }
        if shows_prompt && is_visible {
            reader.evidence = Evidence::Prompt;
        }
        // A server may poll the terminal all the time, but leaves it in line mode. A watch mode takes single keys.
        let is_watch_mode = takes_keys && self.probe.timing.is_some();
        (shows_prompt || is_watch_mode).then_some(reader)
    }

    /// Whether the terminal's readers have nothing to ask of their own.
    fn only_relays(&self, terminal: &TerminalUse) -> bool {
        if terminal.inner.is_empty() {
            return false;
        }
        let is_handed_over = !terminal.foreground.iter().any(ForegroundProcess::awaits_terminal);
        let leaves_keys_alone = terminal.modes.is_none_or(|modes| modes.raw_output || modes.canonical);
        // A full-screen editor may have a terminal in one of its windows.
        is_handed_over || leaves_keys_alone && !self.screen.alternate
    }
}

/// Whether a program that cannot be seen into may be passing the terminal on.
fn may_be_relay(terminal: &TerminalUse) -> bool {
    terminal.modes.is_none_or(|modes| modes.raw_output) || !terminal.inner.is_empty()
}

/// The processes that wait for the terminal, or else those that may do so unseen.
fn possible_readers(terminal: &TerminalUse) -> Vec<&ForegroundProcess> {
    let readers: Vec<_> = terminal.processes().filter(|process| process.awaits_terminal()).collect();
    if !readers.is_empty() {
        return readers;
    }
    let may_have_handed_over = terminal.connection == Some(Connection::Local);
    let may_read =
        |process: &&ForegroundProcess| may_have_handed_over || process.threads.contains(&ThreadState::Unknown);
    terminal.foreground.iter().filter(may_read).collect()
}

fn with_descendants<'a>(terminal: &'a TerminalUse, ancestors: &[&ForegroundProcess]) -> Vec<&'a ForegroundProcess> {
    let mut pids: HashSet<u32> = ancestors.iter().map(|process| process.pid).collect();
    let mut found = Vec::new();
    for process in terminal.with_inner().into_iter().flat_map(TerminalUse::processes) {
        if pids.contains(&process.pid) || pids.contains(&process.parent) {
            pids.insert(process.pid);
            found.push(process);
        }
    }
    found
}
