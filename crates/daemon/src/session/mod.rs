//! Sessions: their state, and what can be done to one.
//!
//! Each live session has a `pump` task, which turns its keeper's notices and the marks in its log into changes of
//! [`State`]. Calls watch that state (`wait`) and read the log (`reply`). The `table` finds, admits and evicts
//! sessions, `launch` starts them, `adopt` takes them over from an earlier daemon, and `retention` purges ended ones.

mod activity;
mod adopt;
mod control;
mod cursors;
mod interrupt;
mod launch;
mod link;
mod log;
mod pump;
mod record;
mod reply;
mod retention;
mod run;
mod spare;
mod table;
pub mod typing;
mod wait;

use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

use shelld_keeper::channel::Request;
use shelld_protocol::{
    self as protocol, Change, EndReason, ErrorKind, Event, RpcError, SessionId, SessionRow, shorten,
};
use shelld_terminal::{Follower, Log, Modes};
use tokio::sync::watch;
use tokio::time::Instant;

pub use self::activity::{Foreground, Reader};
pub use self::control::{Command, Keystrokes};
pub use self::launch::{Launch, StartParams};
use self::link::Link;
use self::log::SessionLog;
pub use self::record::SessionRecord;
pub use self::run::Run;
pub use self::table::{Lookup, Table};
use self::typing::Typing;
pub use self::wait::{Range, Watch};
use crate::daemon::Services;
use crate::shell::Shell;
use crate::store::Write;

/// How much of its latest command a session's row shows.
const ROW_COMMAND_CHARS: usize = 4096;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Phase {
    /// A live shell is loading its rc files.
    Starting,
    Idle,
    Running,
    /// The shell has exited. Its background jobs may live on.
    Exited,
    /// No process is left, and the log is final.
    Gone,
}

pub struct State {
    phase: Phase,
    /// Its logs end where the pump's scan does.
    record: SessionRecord,
    /// The latest command.
    run: Option<Arc<Run>>,
    /// The shell has taken that command, so a signal or a key will reach it.
    taken: bool,
    /// What the last probe found, unless something has happened since.
    waiting: Option<protocol::State>,
    modes: Modes,
    /// When something was last printed or typed.
    stirred: Instant,
    /// Output had not paused at the keeper's last word.
    streaming: bool,
    /// How many times something was typed, answers to queries included.
    inputs: u64,
    closing: Option<EndReason>,
    purged: bool,
    link: Option<Arc<Link>>,
}

pub struct Session {
    pub id: SessionId,
    pub workspace: PathBuf,
    pub name: Option<String>,
    pub shell: Shell,
    pub one_shot: bool,
    /// Held from looking at the session until a command or input has been handed over, but never while asking.
    pub turn: tokio::sync::Mutex<()>,
    pub typing: Mutex<Typing>,
    nonce: String,
    services: Arc<Services>,
    state: watch::Sender<State>,
    logs: [SessionLog; 2],
    /// Locked before `state` where both are.
    follower: Mutex<Option<Follower>>,
}

impl State {
    fn has_exited(&self) -> bool {
        matches!(self.phase, Phase::Exited | Phase::Gone)
    }

    fn running(&self) -> Option<Arc<Run>> {
        self.run.clone().filter(|_| self.phase == Phase::Running)
    }

    fn shown(&self) -> protocol::State {
        match self.phase {
            Phase::Idle => protocol::State::Idle,
            Phase::Starting | Phase::Running => self.waiting.unwrap_or(protocol::State::Running),
            Phase::Exited | Phase::Gone => protocol::State::Exited,
        }
    }

    fn stir(&mut self) {
        (self.stirred, self.waiting, self.streaming) = (Instant::now(), None, false);
    }

    fn set_run(&mut self, run: Arc<Run>) {
        let (latest, row) = (run.row(), &mut self.record.row);
        (row.run, row.exit_code) = (Some(run.id.clone()), latest.exit_code);
        row.command = Some(shorten(&latest.command, ROW_COMMAND_CHARS));
        drop(latest);
        self.run = Some(run);
    }
}

impl Session {
    fn new(services: Arc<Services>, record: SessionRecord, phase: Phase, run: Option<Arc<Run>>) -> Arc<Self> {
        let row = record.row.clone();
        let (shell, nonce) = (Shell { path: row.shell, kind: record.kind }, record.nonce.clone());
        let mut state = State {
            phase,
            record,
            run: None,
            taken: true,
            waiting: None,
            modes: Modes::default(),
            stirred: Instant::now(),
            streaming: false,
            inputs: 0,
            closing: None,
            purged: false,
            link: None,
        };
        run.into_iter().for_each(|run| state.set_run(run));
        Arc::new(Self {
            logs: [0, 1].map(|stream| SessionLog::new(&services.paths.session(&row.session), stream)),
            id: row.session,
            workspace: row.workspace,
            name: row.name,
            one_shot: row.one_shot,
            shell,
            nonce,
            services,
            turn: tokio::sync::Mutex::default(),
            typing: Mutex::default(),
            state: watch::Sender::new(state),
            follower: Mutex::new(None),
        })
    }

    /// How messages call it.
    pub fn label(&self) -> String {
        format!("session {:?}", self.name.as_ref().unwrap_or(&self.id.0))
    }

    pub fn has_terminal(&self) -> bool {
        self.state.borrow().record.size.is_some()
    }

    pub fn modes(&self) -> Modes {
        self.state.borrow().modes
    }

    pub fn latest_run(&self) -> Option<Arc<Run>> {
        self.state.borrow().run.clone()
    }

    /// The command that is running, `None` if the shell is idle, or an error if it is no more.
    pub fn running(&self) -> Result<Option<Arc<Run>>, RpcError> {
        let state = self.state.borrow();
        if state.has_exited() || state.closing.is_some() {
            let reason = state.record.row.end_reason.or(state.closing).unwrap_or_default().as_str();
            let message =
                format!("{} has ended ({reason}); its output can still be read, or create another", self.label());
            return Err(ErrorKind::Exited.because(message));
        }
        if state.phase == Phase::Starting {
            return Err(ErrorKind::Busy.because(format!("{} is still starting; try again shortly", self.label())));
        }
        Ok(state.running())
    }

    /// Where the next command will run, and with which `PATH`. `$PWD` can be set to anything, so it counts only
    /// if the system agrees.
    pub fn whereabouts(&self) -> (PathBuf, String) {
        let (pid, told, search_path) = {
            let record = &self.state.borrow().record;
            (record.row.pid, record.row.cwd.clone(), record.search_path.clone())
        };
        let agrees =
            |real: &PathBuf| *real == told || shelld_os::canonicalize(&told).is_ok_and(|resolved| resolved == *real);
        let real = shelld_os::cwd(pid).filter(|real| !agrees(real) && real.exists());
        (real.map_or(told, |real| lossy(&real)), search_path)
    }

    pub fn row(&self) -> SessionRow {
        let row = {
            let state = self.state.borrow();
            SessionRow { state: state.shown(), ..state.record.row.clone() }
        };
        SessionRow { jobs: self.jobs(), ..row }
    }

    fn link(&self) -> Option<Arc<Link>> {
        self.state.borrow().link.clone()
    }

    /// For requests that do not matter any more if the keeper is gone.
    fn tell(&self, request: &Request, payload: &[u8]) {
        if let Some(Err(problem)) = self.link().map(|link| link.tell(request, payload)) {
            tracing::debug!(session = %self.id, problem, "a request did not reach the keeper");
        }
    }

    fn log(&self, stream: usize, first: u64) -> Log<'_> {
        Log { source: &self.logs[stream], nonce: &self.nonce, first }
    }

    /// Returns when `run` has ended or, without one, when the shell has.
    pub async fn outlive(&self, run: Option<&Run>) {
        self.until(|state| run.map_or(state.has_exited(), |run| !run.is_running())).await;
    }

    async fn until(&self, condition: impl FnMut(&State) -> bool) {
        let _ = self.state.subscribe().wait_for(condition).await;
    }

    /// Queues the record for the database. The lock keeps an older copy from overtaking a newer one.
    fn save(&self) {
        let state = self.state.borrow();
        if !state.purged {
            let mut record = Box::new(state.record.clone());
            record.row.state = state.shown();
            self.services.store.later(Write::Session(record));
        }
    }

    fn announce(&self) {
        self.services.events.publish(&self.workspace, || Event::Session(Change { row: self.row(), gone: false }));
    }

    fn announce_run(&self, run: &Run) {
        self.services.events.publish(&self.workspace, || Event::Run(Change { row: run.row().clone(), gone: false }));
    }
}

/// JSON cannot carry other paths.
fn lossy(path: &Path) -> PathBuf {
    path.to_string_lossy().into_owned().into()
}
