//! `run`.

use std::path::PathBuf;
use std::sync::Arc;

use shelld_protocol::{ErrorKind, Reply, RpcError, RunParams};

use super::interrupt::set_interrupt_on_disconnect;
use crate::approval::{Approved, AskOptions};
use crate::client_files::ClientFiles;
use crate::masking::Variable;
use crate::ops::call::{Call, CallOrderGuard, ask_options};
use crate::ops::handler::Handler;
use crate::ops::perform::{Operation, Prepared, perform};
use crate::ops::placeholders::refuse_placeholder;
use crate::ops::reply::{PendingReply, prepare_masking};
use crate::session::read::ReplyOptions;
use crate::session::{
    LaunchPlan, NewSession, Session, SessionKind, ShellCommand, StartParams, StartedCommand, between_calls,
    read_env_files,
};
use crate::shell::Wrapper;
use crate::util::validate;
use crate::workspace::Workspace;

impl Handler for RunParams {
    async fn handle(self, call: Call) -> Result<Reply, RpcError> {
        validate::command("command", &self.command)?;
        refuse_placeholder(&call, self.mask, "command", &self.command)?;
        for value in self.env.iter().flat_map(|env| env.values()) {
            refuse_placeholder(&call, self.mask, "env", value)?;
        }
        let options = ReplyOptions::try_from(&self)?;
        let mut ask = ask_options(self.approval_wait_ms, self.reason.as_deref(), self.read_only);
        ask.is_masked = options.mask;
        ask.host_approved = self.host_approved;
        if let Some(key) = &self.session {
            refuse_one_shot_params(&self)?;
            if let Some(session) = call.daemon.sessions.find_in_memory(&Workspace::at(&self.workspace), key) {
                ask.start_verdict(&call.daemon.approvals, &call.caller, &session.workspace);
            }
            let (session, order_guard) = call.session_in_order(&self.workspace, key).await?;
            let order_guard = Some(order_guard);
            prepare_masking(&call, &session, options.mask).await?;
            perform(&call, &mut RunInShell { session, params: &self, options: &options, order_guard }, ask).await
        } else {
            // Its future is large, and every run would otherwise allocate and copy that much.
            Box::pin(run_one_shot(&call, self, &options, ask)).await
        }
    }
}

async fn run_one_shot(
    call: &Call,
    params: RunParams,
    options: &ReplyOptions,
    ask: AskOptions,
) -> Result<Reply, RpcError> {
    let interrupt_on_disconnect = params.interrupt_on_disconnect;
    let mut plan = call.with_files(move |call, files| plan_one_shot(call, files, params)).await?;
    plan.open_cell(&call.daemon.sessions).await;
    let env_file_variables =
        if options.mask { read_env_files(&call.daemon.services, &plan).await? } else { Vec::new() };
    let mut one_shot = RunOneShot { plan: &plan, env_file_variables, interrupt_on_disconnect, options };
    perform(call, &mut one_shot, ask).await
}

struct RunInShell<'a> {
    session: Arc<Session>,
    params: &'a RunParams,
    options: &'a ReplyOptions,
    /// It is held until the command has started.
    order_guard: Option<CallOrderGuard>,
}

impl<'a> Operation for RunInShell<'a> {
    type Request = ShellCommand;
    type Outcome = PendingReply<'a>;

    async fn prepare(&mut self, _: &Call) -> Result<Prepared<Self>, RpcError> {
        let session = self.session.lock().await;
        let RunParams { command, kill_after_ms, outside, .. } = self.params;
        let request = ShellCommand::prepare(session, command.clone(), *kill_after_ms, outside.unwrap_or(false)).await?;
        Ok(Prepared::Request(request))
    }

    async fn becomes_impossible(&self) {
        self.session.wait_until_exited().await;
    }

    async fn run(&mut self, call: &Call, approved: Approved<ShellCommand>) -> Result<Self::Outcome, RpcError> {
        let StartedCommand { session, run, note_bytes } = approved.start().await?;
        drop(session);
        self.order_guard = None;
        between_calls::note_input(&self.session, &call.caller);
        set_interrupt_on_disconnect(call, &self.session, &run, self.params.interrupt_on_disconnect);
        PendingReply::of_new_command(call, self.session.clone(), run, note_bytes, self.options).await
    }
}

struct RunOneShot<'a> {
    plan: &'a LaunchPlan,
    /// These are read beforehand, since the command may print an env file and then delete it.
    env_file_variables: Vec<Variable>,
    interrupt_on_disconnect: Option<bool>,
    options: &'a ReplyOptions,
}

impl<'a> Operation for RunOneShot<'a> {
    type Request = NewSession<'a>;
    type Outcome = PendingReply<'a>;

    async fn prepare(&mut self, call: &Call) -> Result<Prepared<Self>, RpcError> {
        Ok(Prepared::Request(NewSession::prepare(&call.daemon.sessions, self.plan)?))
    }

    async fn run(&mut self, call: &Call, approved: Approved<NewSession<'a>>) -> Result<Self::Outcome, RpcError> {
        let session = approved.launch().await?;
        session.remember_secrets(&self.env_file_variables);
        let Some(run) = session.latest_run() else {
            return Err(ErrorKind::Internal.because("a one-shot started without its command"));
        };
        set_interrupt_on_disconnect(call, &session, &run, self.interrupt_on_disconnect);
        PendingReply::of_new_run(session, run, self.options).await
    }
}

fn plan_one_shot(call: &Call, files: &ClientFiles, params: RunParams) -> Result<LaunchPlan, RpcError> {
    let workspace = Workspace::resolve(files, &params.workspace)?;
    let wants_outside = params.outside.unwrap_or(false);
    let is_read_only = params.read_only.unwrap_or(false);
    let stdin_socket = params.stdin_socket.as_deref().map(|name| stdin_socket_path(call, name)).transpose()?;
    let wrapper = check_params_of_host(call, &params)?;
    let RunParams { command, tty, kill_after_ms, name, shell, rc, cwd, cols, rows, base_env, env, .. } = params;
    let kind =
        SessionKind::OneShot { command, tty: tty.unwrap_or(true), wrapper, stdin_socket, kill_after_ms, wants_outside };
    let start = StartParams { name, shell, rc: rc.unwrap_or(false), cwd, cols, rows, base_env, env, is_read_only };
    LaunchPlan::new(files, kind, workspace, start, &call.daemon.sessions)
}

/// Gives the wrapper, if there is one.
fn check_params_of_host(call: &Call, params: &RunParams) -> Result<Option<Wrapper>, RpcError> {
    let has_wrapper = params.wrapper_start.is_some() || params.wrapper_end.is_some();
    if (has_wrapper || params.host_approved.is_some()) && call.is_from_inside_session() {
        return Err(ErrorKind::Forbidden.because("nothing inside a session may speak for an agent's host"));
    }
    let start = params.wrapper_start.clone().unwrap_or_default();
    let end = params.wrapper_end.clone().unwrap_or_default();
    validate::command("wrapper_start", &start)?;
    validate::command("wrapper_end", &end)?;
    Ok(has_wrapper.then_some(Wrapper { start, end }))
}

/// A bare name keeps the keeper from being sent to any other socket.
fn stdin_socket_path(call: &Call, name: &str) -> Result<PathBuf, RpcError> {
    if cfg!(windows) {
        return Err(RpcError::invalid_param("stdin_socket", "Windows cannot send a descriptor"));
    }
    validate::name("stdin_socket", name)?;
    if !name.bytes().all(|byte| byte.is_ascii_alphanumeric()) {
        return Err(RpcError::invalid_param("stdin_socket", "the name has only letters and digits"));
    }
    Ok(call.daemon.services.paths.stdin_sockets().join(name))
}

fn refuse_one_shot_params(params: &RunParams) -> Result<(), RpcError> {
    for (name, is_given) in [
        ("name", params.name.is_some()),
        ("shell", params.shell.is_some()),
        ("rc", params.rc.is_some()),
        ("cwd", params.cwd.is_some()),
        ("cols", params.cols.is_some()),
        ("rows", params.rows.is_some()),
        ("base_env", params.base_env.is_some()),
        ("env", params.env.is_some()),
        ("tty", params.tty == Some(false)),
        ("wrapper_start", params.wrapper_start.is_some()),
        ("wrapper_end", params.wrapper_end.is_some()),
        ("host_approved", params.host_approved.is_some()),
        ("stdin_socket", params.stdin_socket.is_some()),
    ] {
        if is_given {
            let problem = "it applies only to a one-shot; leave it out, or leave out `session`";
            return Err(RpcError::invalid_param(name, problem));
        }
    }
    Ok(())
}
