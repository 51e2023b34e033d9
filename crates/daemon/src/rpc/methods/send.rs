//! `send`.

use std::sync::Arc;

use shelld_protocol::{ErrorKind, RpcError, SendParams};

use super::{Call, Outcome, params, run};
use crate::approval::{Petition, Request};
use crate::rpc::input::{Input, Scene};
use crate::rpc::reply::Subject;
use crate::session::typing::{edit, split_complete};
use crate::session::{Keystrokes, Reader, Run, Session, Watch};
use crate::sync::{blocking_if, lock};

const MAX_KEYS: usize = 4096;
/// A longer line is parsed off the runtime.
const LIGHT_LINE_BYTES: usize = 2 << 10;

enum Step {
    AwaitApproval,
    /// It was typed, or is held back.
    Done,
    Began(Arc<Run>),
}

struct Sending<'a> {
    call: &'a Call,
    session: &'a Arc<Session>,
    given: &'a SendParams,
    petition: Petition,
    typist: String,
}

pub async fn send(call: Call, given: SendParams) -> Outcome<SendParams> {
    params::check_size("text", given.text.as_deref().unwrap_or_default())?;
    if given.keys.as_ref().is_some_and(|keys| keys.len() > MAX_KEYS) {
        return Err(ErrorKind::Limit.because(format!("a call may have {MAX_KEYS} `keys`")));
    }
    let watch = Watch::try_from(&given)?;
    let session = call.session(&given.workspace, &given.session)?;
    session.require_terminal()?;
    let place = call.queue_for(&session).await?;
    let petition = call.petition(given.approval_wait_ms, given.reason.as_deref(), given.read_only);
    let subject =
        Sending { call: &call, session: &session, given: &given, petition, typist: call.typist() }.deliver().await?;
    drop(place);
    subject.reply(&call, &session, &watch).await
}

impl Sending<'_> {
    /// The input is for whatever it finds first. If that ends meanwhile, a late answer must not become a command.
    async fn deliver(mut self) -> Result<Subject, RpcError> {
        let session = self.session;
        let mut turn = session.turn.lock().await;
        let target = self.given.run.as_ref().map_or_else(|| session.running(), |id| session.run_named(id).map(Some))?;
        loop {
            let step = match &target {
                Some(run) => self.type_into(run).await,
                None => self.edit_idle_line(),
            };
            if step.as_ref().is_err_and(|error| error.kind() == ErrorKind::Denied) {
                lock(&session.typing).forget_line(&self.typist);
            }
            session.remember_lines();
            drop(turn);
            match step? {
                Step::Done => return Ok(Subject::unseen(self.call, session, target)),
                Step::Began(run) => return Ok(Subject::started(session, run).await),
                Step::AwaitApproval => self.call.hear(&mut self.petition, session.outlive(target.as_deref())).await?,
            }
            turn = session.turn.lock().await;
        }
    }

    fn edit_idle_line(&mut self) -> Result<Step, RpcError> {
        let (session, input) = (self.session, Input::read(self.given, self.session.modes())?);
        input.check_for_idle_shell()?;
        let mut line = lock(&session.typing).idle.get(&self.typist);
        edit(&mut line, &input.all());
        lock(&session.typing).idle.check(&self.typist, &line)?;
        let (entered, rest) =
            blocking_if(line.len() > LIGHT_LINE_BYTES, || split_complete(&line, &session.shell.name()));
        let step = match entered.strip_suffix('\n').filter(|command| !command.trim().is_empty()) {
            None => Step::Done,
            Some(command) => match run::try_begin(&mut self.petition, session, command, None)? {
                Some(run) => Step::Began(run),
                None => return Ok(Step::AwaitApproval),
            },
        };
        lock(&session.typing).idle.set(&self.typist, rest.into());
        Ok(step)
    }

    async fn type_into(&mut self, run: &Arc<Run>) -> Result<Step, RpcError> {
        let session = self.session;
        session.taken(run).await;
        let foreground = session.foreground().await;
        session.require_running(run)?;
        let input = Input::read(self.given, session.modes())?;
        let (held, unfinished) = {
            let typing = lock(&session.typing);
            (typing.nested.get(&self.typist), typing.unfinished.clone())
        };
        let is_heavy = held.len() + input.text.len() > LIGHT_LINE_BYTES;
        let scene = Scene {
            session: &session.id,
            foreground: &foreground,
            held,
            unfinished,
            by_person: self.call.caller.is_person,
        };
        let plan = blocking_if(is_heavy, || input.plan(scene))?;
        lock(&session.typing).nested.check(&self.typist, &plan.held)?;

        if !plan.typed.is_empty() {
            let (own_cwd, search_path) = session.whereabouts();
            let cwd = match foreground.reader {
                Reader::NestedShell { cwd, .. } | Reader::ChildOfNestedShell { cwd, .. } => cwd,
                Reader::Program => own_cwd,
            };
            let request = Request {
                workspace: session.workspace.clone(),
                session: Some(session.id.clone()),
                setting: run.number,
                actions: plan.actions,
                lines: plan.lines,
                disguise: plan.disguise,
                is_run: false,
                cwd,
                search_path,
            };
            let Some(leave) = self.petition.decide(&request, None)? else { return Ok(Step::AwaitApproval) };
            lock(&session.typing).typed = true;
            let bytes = plan.typed.replace('\n', "\r").into_bytes();
            session.type_in(leave.approve(Keystrokes { run: run.clone(), bytes, secret: plan.secret })).await?;
        }
        let mut typing = lock(&session.typing);
        if run.is_running() {
            typing.nested.set(&self.typist, plan.held);
            typing.unfinished = plan.unfinished;
            typing.is_private |= input.is_secret || foreground.hides_input;
        }
        Ok(Step::Done)
    }
}
