//! Acting on a session. Whatever starts, types or ends takes a value that only the approval service can make.

use std::sync::Arc;
use std::time::Duration;

use shelld_keeper::channel::Request;
use shelld_protocol::{EndReason, ErrorKind, RpcError, Timestamp};
use shelld_terminal::{command_note, end_mark_prefix, size_mark};
use tokio::time::timeout;

use super::record::RunMemo;
use super::{Phase, Run, Session};
use crate::approval::{Approved, Stop};
use crate::store::Write;

/// How long a shell may take to pick up a command before its caller is answered all the same.
const HAND_OVER: Duration = Duration::from_secs(2);
/// Longer than a keeper keeps trying.
const CLOSE_PATIENCE: Duration = Duration::from_secs(20);

/// A command for an idle shell. Its text is in the run that comes with the approval.
pub struct Command {
    pub kill_after_ms: Option<u64>,
}

/// Bytes for a running command.
pub struct Keystrokes {
    pub run: Arc<Run>,
    pub bytes: Vec<u8>,
    /// How many of the first bytes are a secret.
    pub secret: usize,
}

impl Session {
    /// Hands a command to the idle shell. The caller holds the turn.
    pub fn begin(self: &Arc<Self>, command: Approved<Command>) -> Result<Arc<Run>, RpcError> {
        let dialect = self.shell.live()?;
        let (Command { kill_after_ms }, row) = command.into_parts();
        let memo = RunMemo::new(
            row.ok_or_else(|| ErrorKind::Internal.because("a command came without its run"))?,
            kill_after_ms,
        );
        let run = Run::begin(memo.row.clone());
        let begin = Request::Begin {
            run: run.number,
            memo: serde_json::to_string(&memo).unwrap_or_default(),
            script: dialect.script(run.number, &memo.row.command),
            line: dialect.line().into(),
            cue: end_mark_prefix(&self.nonce),
        };
        let mut told = Err(String::from("it has just ended"));
        self.state.send_if_modified(|state| {
            if let Some(link) = state.link.as_ref().filter(|_| state.phase == Phase::Idle) {
                told = link.tell(&begin, &command_note(&self.nonce, &memo.row.command, state.modes.unfinished_line));
            }
            if told.is_ok() {
                (state.phase, state.taken) = (Phase::Running, false);
                state.set_run(run.clone());
                state.stir();
            }
            told.is_ok()
        });
        if let Err(problem) = told {
            self.services.store.later(Write::Run(Box::new(memo.never_started())));
            return Err(ErrorKind::Exited.because(format!("{} cannot take a command: {problem}", self.label())));
        }
        self.announce();
        self.interrupt_at(&run, memo.kill_at);
        Ok(run)
    }

    /// Waits until the run's output has a start, and a key or a signal would reach the command.
    pub async fn taken(&self, run: &Run) {
        let _ = timeout(HAND_OVER, self.until(|state| state.taken || !run.is_running())).await;
    }

    /// The caller holds the turn.
    pub async fn type_in(&self, keystrokes: Approved<Keystrokes>) -> Result<(), RpcError> {
        let (Keystrokes { run, bytes, secret }, _) = keystrokes.into_parts();
        let Some(link) = self.link() else { return self.running().map(drop) };
        self.state.send_modify(|state| {
            state.inputs += 1;
            state.stir();
        });
        let answer = link.ask(|id| Request::Input { id, run: run.number, secret }, &bytes);
        // If a key interrupts the shell's line, the end mark follows at once.
        self.ask_for_end_mark();
        match answer.await {
            Err(problem) if run.is_running() => {
                Err(ErrorKind::Limit.because(format!("{} took no input: {problem}", self.label())))
            }
            _ => Ok(()),
        }
    }

    /// The shell reads this line only once it is back at top level, so it is harmless while a command runs.
    pub(super) fn ask_for_end_mark(&self) {
        let run = self.state.borrow().running().filter(|_| !self.one_shot);
        if let (Some(run), Ok(dialect)) = (run, self.shell.live()) {
            self.tell(&Request::Prompt { line: dialect.end_line(run.number), always: false }, &[]);
        }
    }

    pub async fn resize(&self, cols: u16, rows: u16) -> Result<(), RpcError> {
        self.require_terminal()?;
        let Some(link) = self.link().filter(|_| !self.state.borrow().has_exited()) else {
            return self.running().map(drop);
        };
        let answer = link.ask(|id| Request::Resize { id, cols, rows }, &size_mark(&self.nonce, cols, rows)).await;
        answer
            .map_err(|problem| ErrorKind::Exited.because(format!("{} cannot be resized: {problem}", self.label())))?;
        self.state.send_modify(|state| state.record.size = Some((cols, rows)));
        self.save();
        Ok(())
    }

    pub fn require_terminal(&self) -> Result<(), RpcError> {
        let problem =
            || format!("{} runs on pipes and has no terminal; it can be read, interrupted and closed", self.label());
        self.has_terminal().then_some(()).ok_or_else(|| RpcError::invalid_param("session", problem()))
    }

    pub fn require_running(&self, run: &Run) -> Result<(), RpcError> {
        let message =
            || format!("run {} of {} has ended, and was left alone; `read` gives its result", run.id, self.label());
        run.is_running().then_some(()).ok_or_else(|| ErrorKind::Exited.because(message()))
    }

    /// Returns when the whole process tree is gone.
    pub async fn close(&self, _: &Approved<Stop>, reason: EndReason) -> Result<(), RpcError> {
        self.end(reason).await
    }

    pub(super) async fn end(&self, reason: EndReason) -> Result<(), RpcError> {
        self.state.send_modify(|state| state.closing = state.closing.or(Some(reason)));
        self.tell(&Request::Close { reason: reason.as_str().into() }, &[]);
        timeout(CLOSE_PATIENCE, self.until(|state| state.link.is_none())).await.map_err(|_| {
            ErrorKind::Busy.because(format!("{} is closing, but its keeper does not respond; try again", self.label()))
        })
    }

    pub fn is_gone(&self) -> bool {
        self.state.borrow().phase == Phase::Gone
    }
}

impl RunMemo {
    pub(super) fn new(row: shelld_protocol::RunRow, kill_after_ms: Option<u64>) -> Self {
        Self { row, kill_at: kill_after_ms.map(|ms| Timestamp(Timestamp::now().0.saturating_add(ms))) }
    }

    pub(super) fn never_started(self) -> shelld_protocol::RunRow {
        shelld_protocol::RunRow { status: shelld_protocol::RunStatus::Expired, started_at: None, ..self.row }
    }
}
