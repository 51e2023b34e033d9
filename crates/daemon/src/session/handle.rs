//! A session as the daemon holds it: its state, its keeper and its logs. The effects of every event are carried out here.

use std::ops::Deref;
use std::path::PathBuf;
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use shelld_keeper::channel::Probe;
use shelld_protocol::{
    self as protocol, Change, EndReason, ErrorKind, RpcError, RunId, SessionId, SessionRow, Timestamp,
};
use shelld_terminal::{Follower, Secrets, reset_note};
use tokio::sync::{OwnedMutexGuard, watch};
use tokio::time::timeout;

use super::keeper::{KeeperRequest, KeeperSender};
use super::last_replies::LastReplies;
use super::output::{STDERR, STDOUT, SessionLog};
use super::processes::{Background, ProcessTree, verified_cwd};
use super::run::Run;
use super::secret_prompt::PossiblePrompt;
use super::state::{Effect, Event, Now, Phase, SessionState};
use super::walls::state::SessionWalls;
use crate::approval::Placement;
use crate::masking::{Fingerprints, Variable};
use crate::services::Services;
use crate::shell::{LiveDriver, Shell};
use crate::store::Write;
use crate::util::sync::{blocking, lock};

/// How long a shell may take to read a command before its caller is answered all the same.
const COMMAND_START_TIMEOUT: Duration = Duration::from_secs(2);
/// A keeper that has owed an answer for this long is taken to be stopped, and nobody waits to refresh its state.
const REFRESH_TIMEOUT: Duration = Duration::from_secs(1);
/// This is longer than a keeper keeps trying to end its processes.
const CLOSE_TIMEOUT: Duration = Duration::from_secs(20);

/// Its locks are always taken in the order of the fields.
pub struct Session {
    pub id: SessionId,
    pub workspace: PathBuf,
    /// The folder that its client named as the workspace.
    pub(super) named_folder: PathBuf,
    pub name: Option<String>,
    pub shell: Shell,
    pub one_shot: bool,
    pub(super) nonce: String,
    pub(super) script_revision: u32,
    pub(super) services: Arc<Services>,
    input_lock: Arc<tokio::sync::Mutex<()>>,
    pub(super) last_replies: Mutex<LastReplies>,
    /// Scans the terminal's log as it grows. `None` on pipes, and once the session has ended.
    pub(super) follower: Mutex<Option<Follower>>,
    state: watch::Sender<SessionState>,
    /// It changes only while the state is locked, so the two agree.
    latest_run: Mutex<Option<Arc<Run>>>,
    keeper: Mutex<Option<Arc<KeeperSender>>>,
    pub(super) logs: [SessionLog; 2],
    pub(super) walls: SessionWalls,
    /// The numbers of the runs whose changes are being recorded.
    pub(super) recordings: watch::Sender<Vec<u64>>,
    pub(super) fingerprints: Fingerprints,
    /// The number of the run after which the shell's exports were last searched for secrets.
    pub(super) exports_learnt_after: Mutex<Option<u64>>,
}

/// A session to which no other call can send a command or keys.
///
/// It is held from looking at the session until the input has been handed over, but never while a person is asked.
pub struct LockedSession {
    session: Arc<Session>,
    _guard: OwnedMutexGuard<()>,
}

impl Deref for LockedSession {
    type Target = Arc<Session>;

    fn deref(&self) -> &Arc<Session> {
        &self.session
    }
}

impl Session {
    pub(super) fn new(services: Arc<Services>, state: SessionState) -> Arc<Self> {
        let record = &state.record;
        let folder = services.paths.session(&record.row.session);
        Arc::new(Self {
            id: record.row.session.clone(),
            workspace: record.row.workspace.clone(),
            named_folder: record.named_folder.as_ref().unwrap_or(&record.row.workspace).clone(),
            name: record.row.name.clone(),
            shell: Shell { path: record.row.shell.clone(), kind: record.kind },
            one_shot: record.row.one_shot,
            nonce: record.nonce.clone(),
            script_revision: record.script_revision,
            services,
            input_lock: Arc::default(),
            last_replies: Mutex::default(),
            follower: Mutex::new(None),
            latest_run: Mutex::new(state.latest_run.as_ref().map(|run| Run::new(&run.row))),
            keeper: Mutex::new(None),
            logs: [STDOUT, STDERR].map(|stream| SessionLog::new(&folder, stream, &record.nonce)),
            walls: SessionWalls::default(),
            recordings: watch::Sender::default(),
            fingerprints: Fingerprints::in_folder(&folder),
            exports_learnt_after: Mutex::default(),
            state: watch::Sender::new(state),
        })
    }

    pub async fn lock(self: &Arc<Self>) -> LockedSession {
        LockedSession { session: self.clone(), _guard: self.input_lock.clone().lock_owned().await }
    }

    // Changing the state.

    pub(super) fn apply(&self, event: Event<'_>) {
        self.apply_if(|_| Some(event));
    }

    /// Applies the event that `choose` gives, if any. The state cannot change between the two.
    pub(super) fn apply_if<'a>(&self, choose: impl FnOnce(&SessionState) -> Option<Event<'a>>) {
        let mut effects = Vec::new();
        self.state.send_if_modified(|state| {
            let Some(event) = choose(state) else { return false };
            // These two are frequent, and a call that is woken for nothing would put off its own next probe.
            let is_routine = matches!(event, Event::Probed { .. } | Event::CursorsMoved { .. });
            effects = self.apply_locked(state, event);
            !is_routine || effects.contains(&Effect::PublishSession)
        });
        // These two may block, so they wait until the state is unlocked.
        if effects.contains(&Effect::Commit) {
            self.services.store.flush();
        }
        if effects.contains(&Effect::PublishSession) {
            self.publish();
        }
    }

    /// Effects are carried out under the lock, so the history has a run's end before any reply can tell of it, and an
    /// older copy of a row cannot overtake a newer one.
    fn apply_locked(&self, state: &mut SessionState, event: Event<'_>) -> Vec<Effect> {
        let effects = state.apply(event, Now { instant: Instant::now(), timestamp: Timestamp::now() });
        self.update_latest_run(state);
        for effect in &effects {
            self.carry_out(effect, state);
        }
        effects
    }

    fn update_latest_run(&self, state: &SessionState) {
        let Some(latest) = &state.latest_run else { return };
        match &mut *lock(&self.latest_run) {
            Some(run) if run.id == latest.row.run => run.update(&latest.row),
            outdated => *outdated = Some(Run::new(&latest.row)),
        }
    }

    /// Takes what a copy of this session has learnt from the keeper. What clients have done here meanwhile stays.
    pub(super) fn take_state_of(&self, copy: &Self) {
        let mut follower = lock(&self.follower);
        *follower = lock(&copy.follower).take();
        for (log, copied) in self.logs.iter().zip(&copy.logs) {
            log.set_memory(copied.memory());
        }
        self.state.send_modify(|state| {
            copy.state.send_modify(|copied| {
                copied.closing = state.closing;
                copied.record.cursors = std::mem::take(&mut state.record.cursors);
                std::mem::swap(state, copied);
            });
            self.update_latest_run(state);
            self.save_record(state);
        });
    }

    fn carry_out(&self, effect: &Effect, state: &SessionState) {
        let run = state.run_number();
        match effect {
            Effect::SaveRun => self.save_run(state),
            Effect::SaveSession => self.save_record(state),
            Effect::PublishRun => {
                if let Some(latest) = &state.latest_run {
                    self.services.events.publish_run(&latest.row);
                }
            }
            Effect::AnswerQueries(answers) => {
                self.tell_keeper(&KeeperRequest::Input { id: 0, run, secret: 0 }, answers)
            }
            Effect::DiscardUnreadInput { restore_modes } => {
                self.tell_keeper(&KeeperRequest::CleanUpRun { run, restore_modes: *restore_modes }, &[]);
            }
            Effect::ResetScreenModes => {
                self.tell_keeper(&KeeperRequest::AppendToLog, &reset_note(&self.nonce, state.modes))
            }
            Effect::LogUndeliveredCommand(problem) => {
                tracing::warn!(session = %self.id, problem, "a command could not be handed to its shell");
                if let Some(run) = self.latest_run() {
                    let _ = run.delivery_error.set(problem.clone());
                }
            }
            Effect::Commit | Effect::PublishSession => {}
        }
    }

    pub(super) fn save_run(&self, state: &SessionState) {
        if let Some(latest) = &state.latest_run {
            self.services.store.enqueue(Write::run(&latest.row));
        }
    }

    pub(super) fn save_record(&self, state: &SessionState) {
        let mut record = Box::new(state.record.clone());
        record.row.state = state.public_state();
        self.services.store.enqueue(Write::Session(record));
    }

    pub(super) fn publish(&self) {
        let event = || protocol::Event::Session(Change { row: self.row(), gone: false });
        self.services.events.publish(&self.workspace, event);
    }

    // Looking at the state.

    /// The state cannot change while this is held, so it must not be held across a wait.
    pub(super) fn state(&self) -> watch::Ref<'_, SessionState> {
        self.state.borrow()
    }

    /// How messages name the session.
    pub fn label(&self) -> String {
        format!("session {:?}", self.name.as_ref().unwrap_or(&self.id.0))
    }

    pub fn row(&self) -> SessionRow {
        let state = self.state();
        let row = SessionRow { state: state.public_state(), ..state.record.row.clone() };
        drop(state);
        SessionRow { jobs: self.count_jobs(), ..row }
    }

    pub fn has_terminal(&self) -> bool {
        self.state().record.size.is_some()
    }

    pub fn is_confined(&self) -> bool {
        self.state().record.row.confined
    }

    /// Where something would run that this session's shell, or one of its jobs, does.
    pub(super) fn placement(&self, may_leave: bool) -> Placement {
        match &self.state().record.confinement {
            Some(confinement) => Placement::Inside { may_leave, is_read_only: confinement.is_read_only },
            None => Placement::Unconfined("the session was started without them".into()),
        }
    }

    /// Whether no process is left.
    pub fn is_finished(&self) -> bool {
        self.state().phase == Phase::Finished
    }

    pub(super) fn is_being_recorded(&self) -> bool {
        !self.recordings.borrow().is_empty()
    }

    pub fn latest_run(&self) -> Option<Arc<Run>> {
        lock(&self.latest_run).clone()
    }

    /// Gives the command that is running, or `None` if the shell is idle. Fails if the session can take no input.
    pub fn running(&self) -> Result<Option<Arc<Run>>, RpcError> {
        let state = self.state();
        if state.has_exited() || state.closing.is_some() {
            let reason = state.record.row.end_reason.or(state.closing).unwrap_or_default().as_str();
            let message =
                format!("{} has ended ({reason}); its output can still be read, or create another", self.label());
            return Err(ErrorKind::Exited.because(message));
        }
        if self.keeper().is_none() {
            let message = format!("the keeper of {} does not respond; if it is stopped, continue it", self.label());
            return Err(ErrorKind::Busy.because(message));
        }
        match state.phase {
            Phase::Starting => {
                Err(ErrorKind::Busy.because(format!("{} is still starting; try again shortly", self.label())))
            }
            Phase::Running => Ok(self.latest_run()),
            _ => Ok(None),
        }
    }

    /// Fails if the session has ended, or is still starting.
    pub(super) fn require_ready(&self) -> Result<(), RpcError> {
        self.running()?;
        Ok(())
    }

    /// Finds one of this session's commands that has started.
    pub fn find_run(&self, id: &RunId) -> Result<Arc<Run>, RpcError> {
        if let Some(latest) = self.latest_run().filter(|run| run.id == *id) {
            return Ok(latest);
        }
        match blocking(|| self.services.store.run(id))? {
            Some(row) if row.session.as_ref() == Some(&self.id) && row.start.is_some() => Ok(Run::new(&row)),
            _ => Err(ErrorKind::NotFound.because(format!("{} has not run {:?}; see `history`", self.label(), id.0))),
        }
    }

    pub fn require_terminal(&self) -> Result<(), RpcError> {
        if self.has_terminal() {
            return Ok(());
        }
        let problem =
            format!("{} runs on pipes and has no terminal; it can be read, interrupted and closed", self.label());
        Err(RpcError::invalid_param("session", problem))
    }

    pub fn require_running(&self, run: &Run) -> Result<(), RpcError> {
        if run.is_running() {
            return Ok(());
        }
        let message =
            format!("run {} of {} has ended, and was left alone; `read` gives its result", run.id, self.label());
        Err(ErrorKind::Exited.because(message))
    }

    /// Where the next command will run, and with which `PATH`.
    pub(super) async fn cwd_and_path(&self) -> (PathBuf, String) {
        let (pid, reported_cwd, search_path) = {
            let record = &self.state().record;
            (record.row.pid, record.row.cwd.clone(), super::search_path::mark_if_cut(&record.search_path))
        };
        (verified_cwd(pid, reported_cwd).await, search_path)
    }

    pub(super) fn count_jobs(&self) -> u32 {
        self.background().jobs
    }

    pub(super) fn background(&self) -> Background {
        let state = self.state();
        let Some(keeper) = state.keeper_pid.filter(|_| state.phase != Phase::Finished) else {
            return Background::default();
        };
        let tree = ProcessTree {
            keeper,
            init: state.init_pid,
            shell: if state.has_exited() { None } else { Some(state.record.row.pid) },
            is_shell_single_threaded: self.shell.driver().is_single_threaded(),
            is_running_command: state.phase == Phase::Running,
        };
        drop(state);
        tree.background()
    }

    /// Whether `argv` is that of the live shell that the session started, or of a fork of it. What the shell may have
    /// become through `exec` is not.
    pub(super) fn is_own_shell(&self, argv: &[String]) -> bool {
        argv.iter().any(|word| word.contains(&self.nonce))
    }

    /// `None` for a one-shot.
    pub(super) fn live_driver(&self) -> Option<&'static dyn LiveDriver> {
        if self.one_shot { None } else { self.shell.driver().live() }
    }

    // Masking secrets.

    pub fn remember_secrets(&self, variables: &[Variable]) {
        self.fingerprints.add(&self.services.mask_key, variables);
    }

    /// What is to be masked in this session's output, or `None` if the call wants no `mask`.
    pub(super) fn secrets_if(&self, mask: bool) -> Option<Secrets> {
        mask.then(|| Secrets::new(self.services.mask_key.clone(), self.fingerprints.values()))
    }

    // Waiting for the state.

    pub(super) fn subscribe(&self) -> watch::Receiver<SessionState> {
        self.state.subscribe()
    }

    pub(super) async fn wait_until(&self, condition: impl FnMut(&SessionState) -> bool) {
        let _ = self.subscribe().wait_for(condition).await;
    }

    pub async fn wait_until_exited(&self) {
        self.wait_until(SessionState::has_exited).await;
    }

    pub async fn wait_until_ended(&self, run: &Run) {
        self.wait_until(|_| !run.is_running()).await;
    }

    /// Waits until the run's output has a start, and a key or a signal would reach the command.
    pub async fn wait_until_started(&self, run: &Run) {
        let taken = self.wait_until(|state| state.has_command_started || !run.is_running());
        let _ = timeout(COMMAND_START_TIMEOUT, taken).await;
    }

    // Talking to the keeper.

    pub(super) fn keeper(&self) -> Option<Arc<KeeperSender>> {
        lock(&self.keeper).clone()
    }

    pub(super) fn connect_keeper(&self, keeper: Arc<KeeperSender>) {
        let pid = keeper.pid;
        *lock(&self.keeper) = Some(keeper);
        self.apply(Event::KeeperConnected { pid });
    }

    pub(super) fn disconnect_keeper(&self) {
        *lock(&self.keeper) = None;
        self.apply(Event::KeeperReleased);
    }

    /// Sends a request that does not matter any more if the keeper is gone.
    pub(super) fn tell_keeper(&self, request: &KeeperRequest, payload: &[u8]) {
        let Some(keeper) = self.keeper() else { return };
        if let Err(problem) = keeper.send(request, payload) {
            tracing::debug!(session = %self.id, problem, "a request did not reach the keeper");
        }
    }

    /// Brings the log, and what the program waits for, up to date. Gives `None` if there is no terminal or no keeper.
    pub(super) async fn probe(&self) -> Option<Probe> {
        if !self.has_terminal() {
            return None;
        }
        let input_count_before = self.state().input_count;
        let probe = self.keeper()?.call(|id| KeeperRequest::Probe { id }, &[]).await.ok()??;
        self.apply(Event::Probed { probe: &probe, input_count_before, asks_for_secret: self.asks_for_secret(&probe) });
        Some(probe)
    }

    /// Whether the terminal, or one behind a relay, has the modes of a password prompt, or the last line is that of one.
    pub(super) fn asks_for_secret(&self, probe: &Probe) -> bool {
        let prompt = PossiblePrompt::find(&self.state(), probe);
        probe.terminal.with_inner().iter().any(|terminal| terminal.modes.is_some_and(|modes| modes.hides_input()))
            || prompt.is_some_and(|prompt| prompt.is_for_secret(&self.logs[STDOUT]))
    }

    /// Makes the state say whether a running command waits for input.
    pub async fn refresh(&self) {
        let Some(keeper) = self.keeper() else { return };
        let time_left = REFRESH_TIMEOUT.saturating_sub(keeper.silent_for());
        if self.state().phase == Phase::Running && !time_left.is_zero() {
            let _ = timeout(time_left, self.probe()).await;
        }
    }

    /// The shell reads this line only once it is back at top level, so it is harmless while a command runs.
    pub(super) fn ask_for_end_mark(&self) {
        let Some(driver) = self.live_driver() else { return };
        let Some(run) = self.state().running().filter(|run| !run.row.outside).map(|run| run.number) else { return };
        let line = driver.end_mark_line(run, self.script_revision);
        self.tell_keeper(&KeeperRequest::Prompt { line, always: false }, &[]);
    }

    /// Returns when the whole process tree is gone.
    pub(super) async fn end(&self, reason: EndReason) -> Result<(), RpcError> {
        self.apply(Event::CloseRequested(reason));
        self.tell_keeper(&KeeperRequest::Close { reason: reason.as_str().into() }, &[]);
        let released = self.wait_until(|state| state.keeper_pid.is_none());
        timeout(CLOSE_TIMEOUT, released).await.map_err(|_| {
            ErrorKind::Busy.because(format!("{} is closing, but its keeper does not respond; try again", self.label()))
        })
    }
}
