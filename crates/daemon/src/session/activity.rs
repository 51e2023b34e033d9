//! What a running command is doing, from the kernel's view of it and never from its text.

use std::path::PathBuf;
use std::time::Duration;

use shelld_keeper::channel::{Probe, Request};
use shelld_os::Blocked;
use shelld_protocol::State as Shown;
use shelld_terminal::Modes;

use super::{Phase, Session, lossy};
use crate::shell::Kind;
use crate::sync::blocking;

/// Where the kernel's word is missing or mixed, a program must also have been quiet for this long.
const QUIET: Duration = Duration::from_millis(200);

/// Who would get what is typed now.
#[derive(Debug, Clone)]
pub struct Foreground {
    pub program: String,
    pub reader: Reader,
    /// Echo is off in canonical mode, as at a password prompt.
    pub hides_input: bool,
    pub is_waiting: bool,
    pub canonical: bool,
}

#[derive(Debug, Clone)]
pub enum Reader {
    Program,
    /// A shell other than the session's own, reading commands from the terminal.
    NestedShell {
        name: String,
        cwd: PathBuf,
    },
    /// A program that such a shell has started. What it leaves unread goes to that shell.
    ChildOfNestedShell {
        name: String,
        cwd: PathBuf,
    },
}

impl Session {
    /// Brings the log and the session's `waiting` state up to date. `None` if there is no terminal or no keeper.
    pub(super) async fn probe(&self) -> Option<Probe> {
        let (link, inputs) = {
            let state = self.state.borrow();
            (state.link.clone().filter(|_| state.record.size.is_some())?, state.inputs)
        };
        let probe = link.ask(|id| Request::Probe { id }, &[]).await.ok()??;
        let changed = self.state.send_if_modified(|state| {
            let undisturbed =
                state.inputs == inputs && state.taken && matches!(state.phase, Phase::Starting | Phase::Running);
            let silent = probe.end == state.record.logs[0].end;
            let waiting = interpret(&probe, state.modes, silent, silent && state.stirred.elapsed() >= QUIET);
            let waiting = waiting.filter(|_| undisturbed);
            std::mem::replace(&mut state.waiting, waiting) != waiting
        });
        if changed {
            self.announce();
        }
        Some(probe)
    }

    /// Makes `state` say whether a running command waits for input.
    pub async fn refresh(&self) {
        if self.state.borrow().phase == Phase::Running {
            self.probe().await;
        }
    }

    pub async fn foreground(&self) -> Foreground {
        let probe = self.probe().await.unwrap_or_default();
        let is_waiting = self.state.borrow().waiting.is_some();
        let (program, reader) = blocking(|| self.identify(&probe));
        let canonical = probe.modes.canonical;
        Foreground { program, reader, hides_input: canonical && !probe.modes.echo, is_waiting, canonical }
    }

    fn identify(&self, probe: &Probe) -> (String, Reader) {
        let listening =
            probe.foreground.iter().filter(|member| member.threads.iter().any(|thread| is_on_terminal(*thread)));
        let pid = listening.chain(probe.foreground.last()).map(|member| member.pid).next();
        let (keeper, shell) = (self.link().map(|link| link.keeper_pid), self.state.borrow().record.row.pid);
        let pid = pid.unwrap_or(shell);
        let argv = shelld_os::argv(pid).unwrap_or_default();
        let name = argv.first().and_then(|path| path.rsplit(std::path::is_separator).next());
        let program = name.map_or("an unknown program", |name| name.trim_start_matches('-')).to_owned();

        let line = shelld_os::ancestry(pid).unwrap_or_default();
        let nested = line.into_iter().take_while(|above| Some(*above) != keeper).find_map(|above| {
            let argv = shelld_os::argv(above).filter(|argv| !self.is_own_shell(argv))?;
            Some((above, shelld_policy::interactive_shell(&argv)?))
        });
        let reader = nested.map_or(Reader::Program, |(nested, name)| {
            let cwd = shelld_os::cwd(nested).map_or_else(|| PathBuf::from("/"), |cwd| lossy(&cwd));
            if nested == pid { Reader::NestedShell { name, cwd } } else { Reader::ChildOfNestedShell { name, cwd } }
        });
        (program, reader)
    }

    /// The live shell that the session started, or a fork of it. Not what it may have become through `exec`.
    pub(super) fn is_own_shell(&self, argv: &[String]) -> bool {
        argv.iter().any(|word| word.contains(&self.nonce))
    }

    /// How many background processes are alive. During a command, those that it did not start.
    pub(super) fn jobs(&self) -> u32 {
        let (keeper, shell, running) = {
            let state = self.state.borrow();
            let Some(link) = state.link.as_ref().filter(|_| state.phase != Phase::Gone) else { return 0 };
            let shell = Some(state.record.row.pid).filter(|_| !state.has_exited());
            (link.keeper_pid, shell, state.phase == Phase::Running)
        };
        if !running
            && self.shell.kind != Kind::PowerShell
            && shell.is_some_and(|shell| shelld_os::is_lone_child(keeper, shell))
        {
            return 0;
        }
        let members = shelld_os::descendants(keeper);
        let foreground = members
            .iter()
            .find(|member| Some(member.pid) == shell && running)
            .map(|shell| [shell.group, shell.foreground]);
        let is_job = |member: &&shelld_os::Process| {
            !member.zombie
                && Some(member.pid) != shell
                && !foreground.is_some_and(|groups| groups.contains(&member.group))
        };
        members.iter().filter(is_job).count() as u32
    }
}

fn is_on_terminal(thread: Blocked) -> bool {
    matches!(thread, Blocked::Reading | Blocked::Polling)
}

/// `silent`: nothing was printed during the probe. `quiet`: nor for a while before it.
fn interpret(probe: &Probe, modes: Modes, silent: bool, quiet: bool) -> Option<Shown> {
    let any = |wanted: Blocked| probe.foreground.iter().any(|member| member.threads.contains(&wanted));
    let hides_input = probe.modes.canonical && !probe.modes.echo;
    // A relay or a server polls the terminal all the time. Only a prompt or a full screen says that it wants something.
    let invites = hides_input || modes.unfinished_line || modes.alternate;
    let waits = match () {
        () if probe.unread => false,
        // The rest of a pipeline may still be at work on the last input.
        () if any(Blocked::Reading) => !any(Blocked::Running) || quiet,
        () if any(Blocked::Polling) => invites && silent && (!any(Blocked::Running) || quiet && !probe.modes.canonical),
        () if any(Blocked::Unknown) => invites && quiet && !any(Blocked::Running),
        () => false,
    };
    waits.then_some(if hides_input { Shown::WaitingForSecret } else { Shown::WaitingForInput })
}
