//! Starting a session: a live shell, or a one-shot command.

use std::ffi::OsString;
use std::hash::{DefaultHasher, Hash};
use std::pin::pin;
use std::sync::Arc;
use std::time::{Duration, Instant};

use shelld_keeper::channel::{FIRST_VERSION_WITH_STDIN, FIRST_VERSION_WITH_TEXT_ENV, FIRST_VERSION_WITH_WALLS};
use shelld_protocol::{RpcError, SESSION_VARIABLE};
use shelld_terminal::command_note;
use tokio::time::{sleep, timeout};

use super::changes::{self, SessionRecording};
use super::handle::Session;
use super::interrupt::interrupt_at;
use super::keeper::{Answer, KeeperRequest};
use super::launch_plan::{LaunchPlan, SessionKind};
use super::readiness::wait_until_ready;
use super::secrets::as_text;
use super::start_failure::start_failure;
use super::state::SessionState;
use super::table::{Reservation, Table};
use super::time_limit::send_time_limit;
use super::walls::barriers::{after_end, after_start, before_start, follow_command};
use crate::approval::{Approved, Description, Request, RequestKind};
use crate::store::{RunRecord, SessionRecord, Write};

/// A keeper that has not started its program after this long may have been stopped while it was the spare.
const SLOW_START: Duration = Duration::from_millis(50);
const QUICK_COMMAND: Duration = Duration::from_millis(20);
/// The timer rounds this up to its next millisecond.
const TIME_FOR_REPLY: Duration = Duration::from_micros(100);

/// A request to start a session. It holds the session's slot in the table.
pub struct NewSession<'a> {
    plan: &'a LaunchPlan,
    reservation: Reservation,
}

impl<'a> NewSession<'a> {
    /// Checks the name and the limits, so that nobody is asked about a session that could not start.
    pub fn prepare(table: &Arc<Table>, plan: &'a LaunchPlan) -> Result<Self, RpcError> {
        Ok(Self { plan, reservation: table.reserve(plan.slot())? })
    }

    /// Returns when the keeper has started the shell.
    async fn start_shell(mut self, session: &Arc<Session>, run: Option<&RunRecord>) -> Result<(), String> {
        let services = &session.services;
        let folder = services.paths.session(&session.id);
        let spare = self.reservation.spare.take();
        let keeper = self.reservation.table.keepers.spare_or_new(spare, folder).await;
        let keeper = keeper.map_err(|error| error.to_string())?;
        let record = session.state().record.clone();
        let terminal = keeper.greeting.terminal.clone().unwrap_or_default();
        let (launch, confinement) = self.plan.prepare_start(services, &record, run, &terminal)?;
        let mut launch = Box::new(launch);
        session.remember_secrets(&as_text(&launch.env));
        if keeper.greeting.version >= FIRST_VERSION_WITH_TEXT_ENV {
            launch.move_text_variables();
        }
        if launch.stdin_socket.is_some() && keeper.greeting.version < FIRST_VERSION_WITH_STDIN {
            return Err("its keeper is of a release that takes no stdin; run `shellctl daemon restart`".into());
        }
        if let Ok(cell) = &self.plan.cell {
            if keeper.greeting.version < FIRST_VERSION_WITH_WALLS {
                return Err("its keeper is of a release that has no walls; run `shellctl daemon restart`".into());
            }
            before_start(session, cell).await?;
        }
        // On pipes the two streams are the program's alone, so only a terminal's log shows the command.
        let note = match &self.plan.kind {
            SessionKind::OneShot { command, tty: true, .. } => command_note(&session.nonce, command, false),
            _ => Vec::new(),
        };

        // The session is in the table before its first process exists, so nothing inside it can pass for a person.
        let keeper = self.reservation.table.insert(session, keeper);
        if let Some(run) = run {
            send_time_limit(session, &keeper, run);
        }
        let request = |id| match confinement {
            Some(confinement) => {
                KeeperRequest::StartConfined { id, launch, confinement, outside_env: self.outside_env(session) }
            }
            None => KeeperRequest::Start { id, launch },
        };
        let answer = continue_if_slow(keeper.pid, keeper.call(request, &note)).await;
        // A quick command may be over, and its keeper gone, before the answer is seen.
        let has_started = session.state().record.row.pid != 0;
        match answer {
            Err(problem) if !has_started => Err(problem),
            _ => Ok(()),
        }
    }

    /// The variables of the commands that a live shell will run outside.
    fn outside_env(&self, session: &Session) -> Vec<(OsString, OsString)> {
        let Some(walls) = self.plan.walls.as_ref().filter(|_| !self.plan.is_one_shot()) else { return Vec::new() };
        let mut environment = walls.outside_environment.clone();
        environment.set(SESSION_VARIABLE, &session.id.0);
        environment.into_pairs()
    }
}

impl Request for NewSession<'_> {
    fn describe(&self) -> Description {
        Description {
            kind: if self.plan.is_one_shot() { RequestKind::Command } else { RequestKind::Judged },
            workspace: self.plan.workspace.clone(),
            cwd: self.plan.cwd.clone(),
            search_path: self.plan.environment.search_path(),
            lists_agent_key: self.plan.environment.has_agent_key(),
            placement: self.plan.placement(),
            actions: vec![self.plan.action()],
            ..Description::default()
        }
    }

    fn hash_context(&self, hasher: &mut DefaultHasher) {
        self.plan.environment.hash_stable(hasher);
        self.plan.rc.hash(hasher);
    }

    fn new_session(&self, is_outside: bool) -> Option<SessionRecord> {
        Some(self.plan.record(&self.reservation.id, is_outside))
    }
}

impl Approved<NewSession<'_>> {
    /// Returns when a one-shot's command has started, or a live shell is ready. A failure leaves nothing behind.
    pub async fn launch(self) -> Result<Arc<Session>, RpcError> {
        let may_write = self.may_write();
        let client = self.client().map(String::from);
        let (request, mut row) = self.into_parts();
        let plan = request.plan;
        let table = request.reservation.table.clone();
        let mut recording = None;
        match &mut row {
            Some(row) if may_write => recording = changes::begin(&table.services, row).await,
            _ => table.services.undo.copy_in_background(&plan.workspace),
        }
        let run = match plan.kind {
            SessionKind::OneShot { kill_after_ms, .. } => row.clone().map(|row| RunRecord::new(row, kill_after_ms)),
            SessionKind::LiveShell { .. } => None,
        };
        let is_outside = row.as_ref().is_some_and(|row| row.outside);
        let mut record = plan.record(&request.reservation.id, is_outside);
        record.row.client = client;
        let state = SessionState::new(record, row, Instant::now());
        let session = Session::new(table.services.clone(), state);
        let recording = recording.map(|recording| SessionRecording::new(&session, recording));

        let mut started = request.start_shell(&session, run.as_ref()).await;
        if started.is_ok() && (plan.rc || !plan.is_one_shot()) {
            started = wait_until_ready(&session).await;
        }
        if let Err(problem) = started {
            table.discard(&session).await;
            after_end(&session).await;
            if let Some(run) = &run {
                table.services.store.enqueue(Write::run(&run.never_started()));
            }
            return Err(start_failure(&plan.shell.name(), &problem));
        }

        if let Some(record) = run
            && let Some(run) = session.latest_run()
        {
            session.publish();
            follow_command(&session, &run);
            if let Some(recording) = recording {
                recording.follow(run.clone());
            }
            if let Some(kill_at) = record.kill_at {
                interrupt_at(&session, &run, kill_at);
            }
        }
        if !plan.is_one_shot() {
            after_start(&session).await;
        }
        replace_spare_keeper(table, &session);
        Ok(session)
    }
}

/// Whoever stopped a spare keeper was not aiming at this session, which did not exist.
async fn continue_if_slow(keeper_pid: u32, answer: impl Future<Output = Answer>) -> Answer {
    let mut answer = pin!(answer);
    if let Ok(answer) = timeout(SLOW_START, &mut answer).await {
        return answer;
    }
    shelld_os::continue_descendant(keeper_pid);
    answer.await
}

/// Starting a keeper would slow a command that is starting too, so a quick one may end and be answered first.
fn replace_spare_keeper(table: Arc<Table>, session: &Arc<Session>) {
    let Some(run) = session.latest_run() else { return table.keepers.refill(&table.services.paths) };
    let session = session.clone();
    tokio::spawn(async move {
        let _ = timeout(QUICK_COMMAND, session.wait_until_ended(&run)).await;
        sleep(TIME_FOR_REPLY).await;
        table.keepers.refill(&table.services.paths);
    });
}
