//! Which program would read what is typed now.

use std::path::PathBuf;

use shelld_keeper::channel::Probe;
use shelld_protocol::Syntax;

use super::handle::Session;
use super::input_program::InputProgram;
use super::processes::cwd_of;
use crate::util::sync::blocking;

#[derive(Debug, Clone)]
pub struct Foreground {
    pub pid: u32,
    pub program: String,
    /// The shell that the program is, or that started it, unless that is the session's own.
    pub nested_shell: Option<NestedShell>,
    /// Echo is off in canonical mode, as at a password prompt.
    pub hides_input: bool,
    /// It hides input in that way, or it reads single keys under a prompt that names a secret.
    pub asks_for_secret: bool,
    /// The kernel shows what is typed.
    pub echoes: bool,
    /// It waits for input, and is not known to pass that on to a shell.
    pub is_waiting: bool,
    /// The kernel passes on whole lines, not single keys.
    pub is_canonical: bool,
}

/// An interactive shell that reads its commands from the terminal.
#[derive(Debug, Clone)]
pub struct NestedShell {
    pub name: String,
    pub cwd: PathBuf,
    /// False while a program that it started is in the foreground. What that leaves unread still goes to the shell.
    pub is_reading: bool,
}

impl Foreground {
    pub async fn of(session: &Session) -> Self {
        let probe = session.probe().await.unwrap_or_default();
        let is_waiting = session.state().waiting_for.is_some();
        let last = probe.terminal.foreground.last().map(|process| process.pid);
        let pid = reading_process(&probe).or(last).unwrap_or_else(|| session.state().record.row.pid);
        let modes = probe.terminal.modes.unwrap_or_default();
        blocking(|| Self {
            pid,
            program: program_name(session, &probe),
            nested_shell: find_nested_shell(session, pid),
            hides_input: modes.hides_input(),
            asks_for_secret: session.asks_for_secret(&probe),
            echoes: modes.echo,
            is_waiting: is_waiting && !may_relay_to_shell(session, &probe),
            is_canonical: modes.canonical,
        })
    }

    /// The nested shell, if it is the one that reads.
    pub fn reading_shell(&self) -> Option<&NestedShell> {
        self.nested_shell.as_ref().filter(|shell| shell.is_reading)
    }
}

/// The first process that reads or polls the terminal.
fn reading_process(probe: &Probe) -> Option<u32> {
    probe.terminal.foreground.iter().find(|process| process.awaits_terminal()).map(|process| process.pid)
}

/// Whether a shell runs behind a relay, or the terminal may have been handed to a server that is out of sight.
fn may_relay_to_shell(session: &Session, probe: &Probe) -> bool {
    let outer = &probe.terminal;
    let is_handed_over = outer.connection.is_some() && !outer.processes().any(|process| process.awaits_terminal());
    let mut behind_relay = outer.with_inner().into_iter().skip(1).flat_map(|terminal| &terminal.foreground);
    is_handed_over || behind_relay.any(|process| find_nested_shell(session, process.pid).is_some())
}

fn program_name(session: &Session, probe: &Probe) -> String {
    let foreground: Vec<u32> = probe.terminal.foreground.iter().map(|process| process.pid).collect();
    // A shell that does not read only waits for the programs that it has started.
    let is_program = |pid: &&u32| {
        let path = shelld_os::argv(**pid).and_then(|argv| argv.into_iter().next());
        path.is_some_and(|path| Syntax::of(path.trim_start_matches('-')).is_none())
    };
    let first = || {
        let pid = foreground.iter().find(is_program).or(foreground.last());
        pid.copied().unwrap_or_else(|| session.state().record.row.pid)
    };
    let reader = reading_process(probe);
    match session.latest_run() {
        Some(run) => run.input_program.name(reader, &foreground, first),
        None => InputProgram::default().name(reader, &foreground, first),
    }
}

fn find_nested_shell(session: &Session, reader: u32) -> Option<NestedShell> {
    let keeper = session.state().keeper_pid;
    for pid in shelld_os::ancestry(reader)? {
        if Some(pid) == keeper {
            break;
        }
        let Some(argv) = shelld_os::argv(pid) else { continue };
        if session.is_own_shell(&argv) {
            continue;
        }
        if let Some(name) = shelld_policy::interactive_shell(&argv) {
            let cwd = cwd_of(pid).unwrap_or_else(|| "/".into());
            return Some(NestedShell { name, cwd, is_reading: pid == reader });
        }
    }
    None
}
