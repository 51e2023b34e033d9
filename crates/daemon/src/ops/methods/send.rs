//! `send`.

use std::sync::Arc;

use shelld_protocol::{ErrorKind, Reply, RpcError, SendParams};

use crate::approval::Approved;
use crate::ops::call::{Call, CallOrderGuard, ask_options};
use crate::ops::handler::Handler;
use crate::ops::perform::{Operation, Prepared, perform};
use crate::ops::placeholders::refuse_placeholder;
use crate::ops::reply::{PendingReply, prepare_masking};
use crate::session::read::ReplyOptions;
use crate::session::{
    IdleLine, Keystrokes, LockedSession, Run, Session, ShellCommand, StartedCommand, Typist, between_calls,
};
use crate::util::validate;

const MAX_KEYS: usize = 4096;

impl Handler for SendParams {
    async fn handle(self, call: Call) -> Result<Reply, RpcError> {
        validate::text_size("text", self.text.as_deref().unwrap_or_default())?;
        refuse_placeholder(&call, self.mask, "text", self.text.as_deref().unwrap_or_default())?;
        if self.keys.as_ref().is_some_and(|keys| keys.len() > MAX_KEYS) {
            return Err(ErrorKind::Limit.because(format!("a call may have {MAX_KEYS} `keys`")));
        }
        let options = ReplyOptions::try_from(&self)?;
        let mut ask = ask_options(self.approval_wait_ms, self.reason.as_deref(), self.read_only);
        ask.is_masked = options.mask;
        let (session, order_guard) = call.session_in_order(&self.workspace, &self.session).await?;
        session.require_terminal()?;
        prepare_masking(&call, &session, options.mask).await?;

        // The input is for whatever it finds first. If that ends meanwhile, a late answer must not become a command.
        let first_lock = session.lock().await;
        let target = match &self.run {
            Some(id) => Some(session.find_run(id)?),
            None => session.running()?,
        };
        if self.run.is_none() {
            between_calls::refuse_late_answer(&session, &call.caller, target.as_deref())?;
        }
        if target.is_none() && self.to_program == Some(true) {
            let message = format!("nothing was typed: {} is idle, so no program would read it", session.label());
            return Err(ErrorKind::Exited.because(message));
        }
        let mut sending = Sending {
            session,
            typist: Typist::of(&call.caller),
            params: &self,
            options: &options,
            first_lock: Some(first_lock),
            order_guard: Some(order_guard),
        };
        let reply = match target {
            Some(run) => perform(&call, &mut SendToCommand { sending: &mut sending, run }, ask).await,
            None => perform(&call, &mut SendToIdleShell { sending: &mut sending, rest: String::new() }, ask).await,
        };
        if reply.as_ref().is_err_and(|error| error.kind() == ErrorKind::Denied) {
            sending.typist.forget_denied_line(&sending.session);
        }
        reply
    }
}

/// What both kinds of `send` have in common.
struct Sending<'a> {
    session: Arc<Session>,
    typist: Typist,
    params: &'a SendParams,
    options: &'a ReplyOptions,
    /// The lock under which the target was chosen, until the first request takes it over.
    first_lock: Option<LockedSession>,
    /// It is held until the input has been typed or held back.
    order_guard: Option<CallOrderGuard>,
}

impl<'a> Sending<'a> {
    async fn lock_session(&mut self) -> LockedSession {
        match self.first_lock.take() {
            Some(session) => session,
            None => self.session.lock().await,
        }
    }

    fn finish(&mut self, call: &Call, run: Option<Arc<Run>>) -> PendingReply<'a> {
        self.order_guard = None;
        PendingReply::of_unread(call, self.session.clone(), run, self.options)
    }
}

struct SendToCommand<'s, 'a> {
    sending: &'s mut Sending<'a>,
    run: Arc<Run>,
}

impl<'a> Operation for SendToCommand<'_, 'a> {
    type Request = Keystrokes;
    type Outcome = PendingReply<'a>;

    async fn prepare(&mut self, call: &Call) -> Result<Prepared<Self>, RpcError> {
        let session = self.sending.lock_session().await;
        let typist = self.sending.typist.clone();
        let keystrokes = Keystrokes::prepare(session, self.run.clone(), typist, self.sending.params).await?;
        if keystrokes.is_all_held_back() {
            keystrokes.remember_unfinished();
            return Ok(Prepared::NothingToDo(self.sending.finish(call, Some(self.run.clone()))));
        }
        Ok(Prepared::Request(keystrokes))
    }

    async fn becomes_impossible(&self) {
        self.sending.session.wait_until_ended(&self.run).await;
    }

    async fn run(&mut self, call: &Call, approved: Approved<Keystrokes>) -> Result<Self::Outcome, RpcError> {
        approved.type_in().await?;
        between_calls::note_input(&self.sending.session, &call.caller);
        Ok(self.sending.finish(call, Some(self.run.clone())))
    }
}

/// At an idle shell, a complete line becomes a command.
struct SendToIdleShell<'s, 'a> {
    sending: &'s mut Sending<'a>,
    /// What follows the command, and stays on the line.
    rest: String,
}

impl<'a> Operation for SendToIdleShell<'_, 'a> {
    type Request = ShellCommand;
    type Outcome = PendingReply<'a>;

    async fn prepare(&mut self, call: &Call) -> Result<Prepared<Self>, RpcError> {
        let session = self.sending.lock_session().await;
        let IdleLine { command, rest } = self.sending.typist.edit_idle_line(&session, self.sending.params)?;
        let Some(command) = command else {
            self.sending.typist.set_idle_line(&session, rest);
            return Ok(Prepared::NothingToDo(self.sending.finish(call, None)));
        };
        self.rest = rest;
        Ok(Prepared::Request(ShellCommand::prepare(session, command, None, false).await?))
    }

    async fn becomes_impossible(&self) {
        self.sending.session.wait_until_exited().await;
    }

    async fn run(&mut self, call: &Call, approved: Approved<ShellCommand>) -> Result<Self::Outcome, RpcError> {
        let StartedCommand { session, run, note_bytes } = approved.start().await?;
        self.sending.typist.set_idle_line(&session, std::mem::take(&mut self.rest));
        drop(session);
        let session = self.sending.session.clone();
        between_calls::note_input(&session, &call.caller);
        let pending = PendingReply::of_new_command(call, session, run, note_bytes, self.sending.options).await?;
        self.sending.order_guard = None;
        Ok(pending)
    }
}
