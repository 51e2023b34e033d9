//! Starting a command in a live shell.

use std::path::PathBuf;
use std::sync::Arc;

use shelld_keeper::channel::Launch;
use shelld_protocol::{Action, ErrorKind, RpcError, shorten};
use shelld_terminal::{command_note, end_mark_prefix};

use super::changes::{self, SessionRecording};
use super::handle::LockedSession;
use super::interrupt::interrupt_at;
use super::keeper::KeeperRequest;
use super::run::Run;
use super::start_failure::start_failure;
use super::state::{Event, Phase, SessionState};
use super::time_limit::send_time_limit;
use super::walls::barriers::{before_command, follow_command};
use super::walls::outside::outside_launch;
use crate::approval::{Approved, Description, Placement, Request, RequestKind};
use crate::shell::Shell;
use crate::store::{RunRecord, Write, run_number};

/// How much of the running command a `busy` error quotes.
const QUOTED_CHARS: usize = 80;

/// A request to run a command in an idle shell. It holds the session's lock, so the shell stays idle and in its folder.
pub struct ShellCommand {
    session: LockedSession,
    shell: Shell,
    command: String,
    cwd: PathBuf,
    search_path: String,
    kill_after_ms: Option<u64>,
    placement: Placement,
}

pub struct StartedCommand {
    pub session: LockedSession,
    pub run: Arc<Run>,
    /// How much of the log before the command's output is its `$ command` line.
    pub note_bytes: u64,
}

impl ShellCommand {
    /// Fails unless the shell is idle.
    pub async fn prepare(
        session: LockedSession,
        command: String,
        kill_after_ms: Option<u64>,
        wants_outside: bool,
    ) -> Result<Self, RpcError> {
        if session.running()?.is_some() {
            let running = shorten(session.state().record.row.command.as_deref().unwrap_or_default(), QUOTED_CHARS);
            let message = format!("{} is running {running:?}; interrupt it or use another session", session.label());
            return Err(ErrorKind::Busy.because(message));
        }
        let (cwd, search_path) = session.cwd_and_path().await;
        let shell = session.identify_shell()?;
        let placement =
            if wants_outside && session.is_confined() { Placement::Outside } else { session.placement(true) };
        let mut request = Self { session, shell, command, cwd, search_path, kill_after_ms, placement };
        match request.outside_shell() {
            Some(shell) if wants_outside => request.shell = shell,
            // It was judged in the present shell's grammar, so no other may run it.
            Some(shell) if shell.kind != request.shell.kind => request.placement = request.session.placement(false),
            _ => {}
        }
        Ok(request)
    }

    /// The session's own shell may have been replaced from inside.
    fn outside_shell(&self) -> Option<Shell> {
        let path = self.session.state().record.confinement.as_ref()?.outside_shell.clone();
        Some(Shell::at(path))
    }

    /// The request that has the keeper start it.
    async fn begin_request(&self, record: &RunRecord) -> Result<KeeperRequest, RpcError> {
        let session = &self.session;
        before_command(session, record.row.outside).await?;
        let run = run_number(&record.row.run).unwrap_or(0);
        let run_metadata = serde_json::to_string(record).unwrap_or_default();
        if let Some(shell) = self.outside_shell().filter(|_| record.row.outside) {
            let launch = outside_launch(session, &shell, &self.command, &self.cwd).await;
            let launch = launch.map_err(|problem| start_failure("the command", &problem))?;
            return Ok(KeeperRequest::BeginOutside { launch: Box::new(Launch { run, run_metadata, ..launch }) });
        }
        let driver = self.shell.live_driver()?;
        Ok(KeeperRequest::Begin {
            run,
            run_metadata,
            script: driver.command_file(run, &self.command),
            line: driver.run_line(session.script_revision).into(),
            end_marker: end_mark_prefix(&session.nonce),
        })
    }

    /// Gives the length of the command's note.
    fn send_to_keeper(&self, begin: &KeeperRequest, record: &RunRecord, state: &SessionState) -> Result<u64, String> {
        match self.session.keeper() {
            Some(keeper) if state.phase == Phase::Idle => {
                send_time_limit(&self.session, &keeper, record);
                let note = command_note(&self.session.nonce, &self.command, state.modes.unfinished_line);
                keeper.send(begin, &note)?;
                Ok(note.len() as u64)
            }
            _ => Err("it has just ended".into()),
        }
    }
}

impl Request for ShellCommand {
    fn describe(&self) -> Description {
        let action = Action::Command {
            command: self.command.clone(),
            cwd: Some(self.cwd.clone()),
            shell: Some(self.shell.name()),
            env: None,
            has_unjudged_input: None,
        };
        let lists_agent_key = self.session.state().record.has_agent_key;
        Description {
            lists_agent_key,
            kind: RequestKind::Command,
            workspace: self.session.workspace.clone(),
            cwd: self.cwd.clone(),
            search_path: self.search_path.clone(),
            session: Some(self.session.id.clone()),
            placement: self.placement.clone(),
            actions: vec![action],
            ..Description::default()
        }
    }
}

impl Approved<ShellCommand> {
    /// Hands the command to the shell, and does not wait for it.
    pub async fn start(self) -> Result<StartedCommand, RpcError> {
        let may_write = self.may_write();
        let (request, row) = self.into_parts();
        let session = &request.session;
        let mut row = row.ok_or_else(missing_run)?;
        changes::wait_for_earlier_runs(session).await;
        let recording = if may_write { changes::begin(&session.services, &mut row).await } else { None };
        let recording = recording.map(|recording| SessionRecording::new(session, recording));
        let record = RunRecord::new(row, request.kill_after_ms);
        let begin = request.begin_request(&record).await;
        let begin = begin.inspect_err(|_| session.services.store.enqueue(Write::run(&record.never_started())))?;

        // It is sent while the state is locked, so that the keeper's report cannot arrive before the state has the run.
        let mut sent = Ok(0);
        session.apply_if(|state| {
            sent = request.send_to_keeper(&begin, &record, state);
            if sent.is_ok() { Some(Event::CommandSent(Box::new(record.row.clone()))) } else { None }
        });
        let note_bytes = sent.map_err(|problem| {
            session.services.store.enqueue(Write::run(&record.never_started()));
            ErrorKind::Exited.because(format!("{} cannot take a command: {problem}", session.label()))
        })?;

        let run = session.latest_run().ok_or_else(missing_run)?;
        if let Some(kill_at) = record.kill_at {
            interrupt_at(session, &run, kill_at);
        }
        follow_command(session, &run);
        if let Some(recording) = recording {
            recording.follow(run.clone());
        }
        Ok(StartedCommand { session: request.session, run, note_bytes })
    }
}

fn missing_run() -> RpcError {
    ErrorKind::Internal.because("a command came without its run")
}
