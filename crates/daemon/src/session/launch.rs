//! Starting a session: a live shell, or a one-shot command.

use std::io::Write as _;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use shelld_keeper::channel::{self, Request};
use shelld_protocol::{
    EndReason, Env, ErrorKind, Format, Overflow, RpcError, SESSION_VARIABLE, SessionId, SessionRow, Timestamp, Until,
    limits,
};
use shelld_terminal::command_note;
use tokio::time::{Instant, timeout};

use super::record::{LOG_FORMAT, RunMemo};
use super::table::Admission;
use super::{Phase, Range, Run, Session, SessionRecord, Table, Watch};
use crate::approval::Approved;
use crate::config::Config;
use crate::shell::{Environment, Invocation, Setting, Shell};
use crate::store::Write;
use crate::sync::{blocking, blocking_if};
use crate::workspace::Workspace;

/// An rc file that has been waiting for input this long will not get any.
const UNANSWERED_PROMPT: Duration = Duration::from_secs(3);
const START_PROBE_INTERVAL: Duration = Duration::from_millis(250);
/// How much of what a failed start printed goes into the error.
const SHOWN_OUTPUT_BYTES: usize = 2000;

/// The Start group of `create` and `run`.
#[derive(Default)]
pub struct StartParams {
    pub name: Option<String>,
    pub shell: Option<String>,
    pub rc: bool,
    pub cwd: Option<PathBuf>,
    pub cols: Option<u16>,
    pub rows: Option<u16>,
    pub base_env: Option<Env>,
    pub env: Option<Env>,
    pub pinned: bool,
    pub on_pipes: bool,
    pub one_shot: bool,
    pub kill_after_ms: Option<u64>,
}

/// A session to be, with every param checked. A one-shot's command is in the run that comes with the approval.
pub struct Launch {
    pub workspace: Workspace,
    pub cwd: PathBuf,
    pub shell: Shell,
    pub environment: Environment,
    pub params: StartParams,
    size: Option<(u16, u16)>,
    nonce: String,
}

impl Launch {
    pub fn check(workspace: Workspace, params: StartParams, config: &Config) -> Result<Self, RpcError> {
        params.name.as_deref().map_or(Ok(()), |name| crate::rpc::check_name("name", name))?;
        let cols = crate::rpc::check_side("cols", params.cols.unwrap_or(limits::DEFAULT_COLS))?;
        let rows = crate::rpc::check_side("rows", params.rows.unwrap_or(limits::DEFAULT_ROWS))?;
        let cwd = workspace.cwd(params.cwd.as_deref())?;
        // The shell is looked for before `env` applies: what a model chooses must not pick the program.
        let base = Environment::build(params.base_env.as_ref())?;
        let shell = Shell::find(params.shell.as_deref().or(config.shell.as_deref()), &base, &workspace.folder)?;
        if !params.one_shot {
            shell.live()?;
        }
        let environment = base.with(params.env.as_ref())?;
        // Neither end of a v4 UUID holds its fixed bits.
        let random = uuid::Uuid::new_v4().simple().to_string();
        let nonce = format!("{}{}", &random[..8], &random[24..]);
        Ok(Self { workspace, cwd, shell, environment, size: (!params.on_pipes).then_some((cols, rows)), params, nonce })
    }

    pub fn record(&self, id: &SessionId) -> SessionRecord {
        let row = SessionRow {
            session: id.clone(),
            workspace: self.workspace.root.clone(),
            name: self.params.name.clone(),
            cwd: self.cwd.clone(),
            shell: self.shell.name().into(),
            pinned: self.params.pinned,
            one_shot: self.params.one_shot,
            created_at: Timestamp::now(),
            ..SessionRow::default()
        };
        let (kind, nonce, search_path) = (self.shell.kind, self.nonce.clone(), self.environment.search_path());
        SessionRecord {
            row,
            kind,
            nonce,
            size: self.size,
            search_path,
            log_format: LOG_FORMAT,
            logs: Default::default(),
            cursors: Default::default(),
            held: Default::default(),
            bookmark: None,
        }
    }

    /// Writes the shell's files into the session's folder, and says how to start it.
    fn prepare(
        &self,
        table: &Table,
        record: &SessionRecord,
        memo: Option<&RunMemo>,
        terminal: PathBuf,
    ) -> Result<channel::Launch, String> {
        let folder = table.services.paths.session(&record.row.session);
        let (shell, nonce, rc) = (&self.shell.path, &self.nonce, self.params.rc);
        let setting =
            Setting { shell, folder: &folder, terminal: &terminal, nonce, rc, environment: &self.environment };
        let Invocation { args, env, files } = match memo {
            Some(memo) => self.shell.kind.dialect().one_shot(&setting, &memo.row.command),
            None => self.shell.live().map_err(|error| error.message)?.start(&setting),
        };
        let write = |(name, contents): &(&str, Vec<u8>)| {
            shelld_os::private_file()
                .write(true)
                .create(true)
                .truncate(true)
                .open(folder.join(name))?
                .write_all(contents)
        };
        blocking_if(!files.is_empty(), || files.iter().try_for_each(write))
            .map_err(|error| format!("cannot write to {folder:?}: {error}"))?;

        let mut environment = self.environment.clone();
        environment.set(SESSION_VARIABLE, &record.row.session.0);
        environment.set("PWD", &self.cwd);
        env.into_iter().for_each(|(name, value)| environment.set(name, value));
        Ok(channel::Launch {
            program: self.shell.path.clone(),
            args,
            env: environment.into_pairs(),
            cwd: self.cwd.clone(),
            size: self.size,
            live: memo.is_none(),
            log_bytes: table.services.config.log_bytes(),
            descriptors: shelld_os::descriptor_limit(),
            run: memo.and_then(|memo| crate::store::run_number(&memo.row.run)).unwrap_or(0),
            session_memo: serde_json::to_string(record).map_err(|error| error.to_string())?,
            run_memo: memo.map_or(Ok(String::new()), serde_json::to_string).map_err(|error| error.to_string())?,
        })
    }
}

impl Table {
    /// Returns when a one-shot's command has started, or a live shell is ready. A failure leaves nothing behind.
    pub async fn launch(
        self: &Arc<Self>,
        mut admission: Admission,
        launch: Approved<Launch>,
    ) -> Result<Arc<Session>, RpcError> {
        let (launch, row) = launch.into_parts();
        let memo = row.map(|row| RunMemo::new(row, launch.params.kill_after_ms));
        let run = memo.as_ref().map(|memo| Run::begin(memo.row.clone()));
        let phase = if run.is_some() { Phase::Running } else { Phase::Starting };
        let session = Session::new(self.services.clone(), launch.record(admission.id()), phase, run.clone());

        let mut started = self.start(&mut admission, &session, &launch, memo.as_ref()).await;
        drop(admission);
        if started.is_ok() && run.is_none() {
            started = session.ready(Duration::from_millis(self.services.config.start_timeout_ms.get().into())).await;
        }
        if let Err(problem) = started {
            let _ = session.end(EndReason::Closed).await;
            blocking(|| self.purge(&session));
            memo.into_iter().for_each(|memo| self.services.store.later(Write::Run(Box::new(memo.never_started()))));
            return Err(ErrorKind::SpawnFailed.because(format!("{} did not start: {problem}", launch.shell.name())));
        }
        if let (Some(run), Some(memo)) = (&run, memo) {
            session.announce();
            session.interrupt_at(run, memo.kill_at);
        }
        self.spare.restock(&self.services.paths);
        Ok(session)
    }

    async fn start(
        self: &Arc<Self>,
        admission: &mut Admission,
        session: &Arc<Session>,
        launch: &Launch,
        memo: Option<&RunMemo>,
    ) -> Result<(), String> {
        let mut contact = admission.berth().keeper(&self.services.paths).await.map_err(|error| error.to_string())?;
        let record = session.state.borrow().record.clone();
        let prepared =
            Box::new(launch.prepare(self, &record, memo, contact.greeting.terminal.take().unwrap_or_default())?);
        // On pipes the two streams are the program's alone.
        let note =
            memo.filter(|_| launch.size.is_some()).map(|memo| command_note(&launch.nonce, &memo.row.command, false));

        // It is in the table before its first process exists, so nothing inside it can pass for a person.
        let link = self.enter(session, contact, Some(admission));
        let answer = link.ask(|id| Request::Start { id, launch: prepared }, &note.unwrap_or_default()).await;
        // A quick command may be over, and its keeper gone, before the answer is seen.
        if session.state.borrow().record.row.pid == 0 { answer.map(drop) } else { Ok(()) }
    }
}

impl Session {
    async fn ready(&self, patience: Duration) -> Result<(), String> {
        let deadline = Instant::now() + patience;
        let problem = loop {
            if timeout(START_PROBE_INTERVAL, self.until(|state| state.phase != Phase::Starting)).await.is_err() {
                self.probe().await;
            }
            let state = self.state.borrow();
            match state.phase {
                Phase::Starting if state.waiting.is_some() && state.stirred.elapsed() >= UNANSWERED_PROMPT => {
                    break "an rc file is waiting for input, or has started another shell".into();
                }
                Phase::Starting if Instant::now() >= deadline => {
                    break format!(
                        "its rc files took over {} ms (`start_timeout_ms` in config.toml)",
                        patience.as_millis()
                    );
                }
                Phase::Starting => {}
                Phase::Idle | Phase::Running => return Ok(()),
                Phase::Exited | Phase::Gone => break "it exited".to_owned(),
            }
        };
        let watch = Watch {
            wait: Duration::ZERO,
            until: Until::Exit,
            pattern: None,
            max_bytes: SHOWN_OUTPUT_BYTES,
            format: Format::Text,
            overflow: Overflow::Elide,
        };
        let printed = self.reply(None, Range::default(), &watch, false).map(|reply| reply.output).unwrap_or_default();
        let printed = if printed.trim().is_empty() {
            "It printed nothing.".into()
        } else {
            format!("It printed:\n{}", printed.trim_end())
        };
        Err(format!("{problem}. Pass `rc: false` to skip the rc files. {printed}"))
    }
}
