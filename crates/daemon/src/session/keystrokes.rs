//! Typing: into a running command, or into the line that the daemon holds for an idle shell.

use std::hash::{DefaultHasher, Hash};
use std::path::PathBuf;
use std::sync::Arc;

use shelld_policy::Reader;
use shelld_protocol::{Action, ErrorKind, RpcError, ScreenFormat, SendParams};

use super::foreground::Foreground;
use super::handle::{LockedSession, Session};
use super::input::{Input, InputPlan, InputTarget};
use super::keeper::KeeperRequest;
use super::processes::cwd_of;
use super::run::Run;
use super::state::Event;
use super::typing::{check_room, edit, split_complete};
use super::{changes, node_block, python_block, read};
use crate::approval::{Approved, Caller, Description, Placement, Request, RequestKind};
use crate::util::sync::{blocking, blocking_if};

/// A longer line is parsed off the runtime.
const LIGHT_LINE_BYTES: usize = 2 << 10;

/// Whose unfinished line a call adds to.
#[derive(Clone)]
pub struct Typist {
    /// It holds the role, so that an agent cannot leave text in a person's line by taking their name.
    key: String,
    is_person: bool,
}

/// A request to type into a running command.
pub struct Keystrokes {
    session: LockedSession,
    run: Arc<Run>,
    typist: Typist,
    plan: InputPlan,
    reader: Option<Reader>,
    /// The folder of the shell that may read the input.
    cwd: PathBuf,
    search_path: String,
}

/// A client's line for the idle shell, after the input of one `send`.
pub struct IdleLine {
    /// What the shell would run now, if anything.
    pub command: Option<String>,
    /// What must wait for more.
    pub rest: String,
}

impl Typist {
    pub fn of(caller: &Caller) -> Self {
        let role = if caller.is_person { "person" } else { "agent" };
        Self { key: format!("{role}:{}", caller.name.as_deref().unwrap_or_default()), is_person: caller.is_person }
    }

    /// The text that is held back until its line is complete.
    pub fn pending_input(&self, session: &Session) -> Option<String> {
        session.state().typing.pending(&self.key)
    }

    /// Works out the line, and changes nothing.
    pub fn edit_idle_line(&self, session: &LockedSession, params: &SendParams) -> Result<IdleLine, RpcError> {
        let modes = session.state().modes;
        let input = Input::from_params(params, modes)?;
        input.check_for_idle_shell()?;
        let mut line = session.state().typing.idle.get(&self.key).cloned().unwrap_or_default();
        edit(&mut line, &input.text_and_keys());
        check_room(&session.state().typing.idle, &self.key, &line)?;

        let (entered, rest) =
            blocking_if(line.len() > LIGHT_LINE_BYTES, || split_complete(&line, &session.present_shell().name()));
        let command = entered.strip_suffix('\n').filter(|command| !command.trim().is_empty());
        Ok(IdleLine { command: command.map(str::to_owned), rest: rest.to_owned() })
    }

    pub fn set_idle_line(&self, session: &LockedSession, line: String) {
        session.apply(Event::IdleLineEdited { typist: &self.key, line });
    }

    pub fn forget_denied_line(&self, session: &Session) {
        session.apply(Event::LineDenied { typist: &self.key });
    }
}

impl Keystrokes {
    /// Looks at which program would read the input, and plans accordingly.
    pub async fn prepare(
        session: LockedSession,
        run: Arc<Run>,
        typist: Typist,
        params: &SendParams,
    ) -> Result<Self, RpcError> {
        session.wait_until_started(&run).await;
        let (own_cwd, search_path) = session.cwd_and_path().await;
        let foreground = Foreground::of(&session).await;
        session.require_running(&run)?;

        let state = session.state();
        let modes = state.modes;
        let target = InputTarget {
            session: &session.id,
            foreground: &foreground,
            held: state.typing.nested.get(&typist.key).cloned().unwrap_or_default(),
            terminal_line: state.typing.terminal_line.clone(),
            is_typed_by_person: typist.is_person,
        };
        drop(state);
        let mut input = Input::from_params(params, modes)?;
        if params.block == Some(true)
            && let Some(code) = input.entered_text()
            && let Some(keys) = keys_for_block(&session, &foreground, code, modes.bracketed_paste)
        {
            input.replace_with(keys);
        }
        let plan = blocking_if(target.held.len() + input.text.len() > LIGHT_LINE_BYTES, || input.plan(&target))?;
        check_room(&session.state().typing.nested, &typist.key, &plan.edit.held)?;

        // Code that is left out of the audit must not pass unasked.
        let reader = if plan.redacted.is_none() { reader(&session, &foreground) } else { None };
        let cwd = foreground.nested_shell.map_or(own_cwd, |shell| shell.cwd);
        Ok(Self { session, run, typist, plan, reader, cwd, search_path })
    }

    /// Whether all of the input is held back, so that there is nothing to judge yet.
    pub fn is_all_held_back(&self) -> bool {
        self.plan.typed.is_empty()
    }

    /// Remembers what is unfinished. It types nothing, and so needs no approval.
    pub fn remember_unfinished(self) {
        self.session.apply(Event::RunInputEdited {
            run: self.run.number,
            typist: &self.typist.key,
            edit: self.plan.edit,
        });
    }

    async fn send_to_keeper(&self) -> Result<(), RpcError> {
        let Self { session, run, plan, .. } = self;
        let Some(keeper) = session.keeper() else { return session.require_ready() };
        session.apply(Event::InputSent);
        let bytes = plan.typed.replace('\n', "\r").into_bytes();
        let answer = keeper.call(|id| KeeperRequest::Input { id, run: run.number, secret: plan.secret_bytes }, &bytes);
        // If a key interrupts the shell's line, the end mark follows at once.
        session.ask_for_end_mark();
        match answer.await {
            Err(problem) if run.is_running() => {
                Err(ErrorKind::Limit.because(format!("{} took no input: {problem}", session.label())))
            }
            _ => Ok(()),
        }
    }
}

/// What to type in place of `code`, if it is a block for a prompt that would misread its lines.
fn keys_for_block(session: &Session, foreground: &Foreground, code: &str, takes_paste: bool) -> Option<String> {
    let screen = || read::screen(session, ScreenFormat::Text, false).ok().filter(|screen| !screen.alternate);
    if foreground.program == "node" {
        let is_for_prompt = node_block::is_block(code) && node_block::ends_with_prompt(&screen()?.text);
        return is_for_prompt.then(|| node_block::keys_for(code));
    }
    let may_be_python = foreground.reading_shell().is_none() && python_block::is_block(code);
    let is_for_prompt = may_be_python && python_block::ends_with_prompt(&screen()?.text);
    is_for_prompt.then(|| python_block::keys_for(code, takes_paste))
}

/// There is none under a nested shell, since the line that started the program there is not known.
fn reader(session: &Session, foreground: &Foreground) -> Option<Reader> {
    if foreground.nested_shell.is_some() {
        return None;
    }
    let shell = Some(session.present_shell().name());
    let started_by = session.state().running().map(|run| Action::Command {
        command: run.row.command.clone(),
        cwd: Some(run.row.cwd.clone()),
        shell,
        env: None,
        has_unjudged_input: None,
    })?;
    blocking(|| Some(Reader { argv: shelld_os::argv(foreground.pid)?, cwd: cwd_of(foreground.pid)?, started_by }))
}

impl Request for Keystrokes {
    fn describe(&self) -> Description {
        let lists_agent_key = self.session.state().record.has_agent_key;
        Description {
            lists_agent_key,
            kind: RequestKind::Judged,
            workspace: self.session.workspace.clone(),
            cwd: self.cwd.clone(),
            search_path: self.search_path.clone(),
            session: Some(self.session.id.clone()),
            placement: if self.run.is_outside {
                Placement::Unconfined("the command runs outside them".into())
            } else {
                self.session.placement(false)
            },
            actions: self.plan.actions.clone(),
            typed_lines: self.plan.typed_lines.clone(),
            reader: self.reader.clone(),
            redacted: self.plan.redacted.clone(),
            ..Description::default()
        }
    }

    /// An answer about one command does not hold for the next.
    fn hash_context(&self, hasher: &mut DefaultHasher) {
        self.run.number.hash(hasher);
    }
}

impl Approved<Keystrokes> {
    pub async fn type_in(self) -> Result<(), RpcError> {
        let may_write = self.may_write();
        let keystrokes = self.into_request();
        if may_write {
            changes::record_from_now(&keystrokes.session, &keystrokes.run).await;
        }
        keystrokes.send_to_keeper().await?;
        keystrokes.remember_unfinished();
        Ok(())
    }
}
