//! What a new session is to be: its params checked, its shell found and its environment built.

use std::path::{Path, PathBuf};

use shelld_cell::channel::Confinement;
use shelld_keeper::{COMMAND_FILE, SHELL_INPUT, channel};
use shelld_protocol::{Action, Env, RpcError, SESSION_VARIABLE, SessionId, SessionRow, Timestamp, limits};

use super::capacity::Slot;
use super::table::Table;
use super::walls::planned::PlannedWalls;
use crate::approval::Placement;
use crate::cell::{CellPlan, Lease};
use crate::client_files::ClientFiles;
use crate::services::Services;
use crate::shell::{
    EXPORTS_FILE, Environment, Invocation, LOADING_FILE, SCRIPT_REVISION, Shell, StartContext, Wrapper, write_files,
};
use crate::store::{LOG_FORMAT, RunRecord, SessionRecord, run_number};
use crate::util::{ids, validate};
use crate::workspace::Workspace;

/// The params that `create` and a one-shot `run` have in common.
pub struct StartParams {
    pub name: Option<String>,
    pub shell: Option<String>,
    pub rc: bool,
    pub cwd: Option<PathBuf>,
    pub cols: Option<u16>,
    pub rows: Option<u16>,
    pub base_env: Option<Env>,
    pub env: Option<Env>,
    pub is_read_only: bool,
}

pub enum SessionKind {
    LiveShell {
        pinned: bool,
    },
    OneShot {
        command: String,
        tty: bool,
        wrapper: Option<Wrapper>,
        stdin_socket: Option<PathBuf>,
        kill_after_ms: Option<u64>,
        wants_outside: bool,
    },
}

pub struct LaunchPlan {
    pub(super) kind: SessionKind,
    pub(super) workspace: PathBuf,
    /// The folder that the call named as its workspace.
    named_folder: PathBuf,
    pub(super) cwd: PathBuf,
    pub(super) shell: Shell,
    pub(super) environment: Environment,
    pub(super) rc: bool,
    name: Option<String>,
    /// The call's own variables, which are judged.
    env: Option<Env>,
    /// Columns and rows. Absent on pipes.
    size: Option<(u16, u16)>,
    nonce: String,
    is_read_only: bool,
    /// Set if the policy asks for walls.
    pub(super) walls: Option<PlannedWalls>,
    /// The cell that they need, until it is opened.
    cell_plan: Option<CellPlan>,
    /// The error is a clause that says why the session cannot be confined.
    pub(super) cell: Result<Lease, String>,
}

impl LaunchPlan {
    /// Blocks. [`Self::open_cell`] completes it.
    pub fn new(
        files: &ClientFiles,
        kind: SessionKind,
        workspace: Workspace,
        params: StartParams,
        table: &Table,
    ) -> Result<Self, RpcError> {
        if let Some(name) = &params.name {
            validate::name("name", name)?;
        }
        let cols = params.cols.unwrap_or(limits::DEFAULT_COLS);
        let rows = params.rows.unwrap_or(limits::DEFAULT_ROWS);
        validate::terminal_size(cols, rows)?;
        let size = if matches!(kind, SessionKind::OneShot { tty: false, .. }) { None } else { Some((cols, rows)) };
        let cwd = workspace.cwd(files, params.cwd.as_deref())?;

        // The shell is looked for before `env` applies, so that what a model chooses cannot pick the program.
        let mut environment = Environment::build(params.base_env.as_ref())?;
        let wanted_shell = params.shell.as_deref().or(table.services.config.shell.as_deref());
        let shell = Shell::find(files, wanted_shell, &environment, &workspace.folder)?;
        if matches!(kind, SessionKind::LiveShell { .. }) {
            shell.live_driver()?;
        }
        if matches!(kind, SessionKind::OneShot { wrapper: Some(_), .. }) {
            Wrapper::check_shell(shell.kind)?;
        }
        let base_environment = environment.clone();
        if let Some(env) = &params.env {
            environment.apply(env)?;
        }

        let StartParams { name, rc, env, is_read_only, .. } = params;
        let mut plan = Self {
            kind,
            workspace: workspace.root,
            named_folder: workspace.folder,
            cwd,
            shell,
            environment,
            rc,
            name,
            env,
            size,
            nonce: ids::nonce(),
            is_read_only,
            walls: None,
            cell_plan: None,
            cell: Err("the policy asks for none".into()),
        };
        match table.cells.plan_if_wanted(files, &plan.workspace)? {
            Some(Ok(cell_plan)) => plan.plan_walls(files, cell_plan, base_environment),
            Some(Err(reason)) => plan.cell = Err(reason),
            None => {}
        }
        Ok(plan)
    }

    fn plan_walls(&mut self, files: &ClientFiles, mut cell_plan: CellPlan, base_environment: Environment) {
        // The call's own variables cannot choose the proxy, and go outside only with the command that shows them.
        cell_plan.settings.proxy = base_environment.proxy();
        let outside_environment = if self.is_one_shot() { self.environment.clone() } else { base_environment };
        self.walls = Some(PlannedWalls::new(files, &cell_plan, &self.shell, outside_environment, self.is_read_only));
        self.cell_plan = Some(cell_plan);
    }

    /// Opens the cell, if one is wanted. Where that fails, the session is judged and started without walls.
    pub async fn open_cell(&mut self, table: &Table) {
        let Some(cell_plan) = self.cell_plan.take() else { return };
        self.cell = table.cells.open(cell_plan).await;
        if self.cell.is_err() {
            self.walls = None;
        }
        if self.wants_outside() {
            self.shell = self.shell_for(true);
        }
    }

    /// Says whether the rc files were to be loaded until now.
    pub fn leave_out_rc(&mut self) -> bool {
        std::mem::take(&mut self.rc)
    }

    fn wants_outside(&self) -> bool {
        matches!(self.kind, SessionKind::OneShot { wants_outside: true, .. })
    }

    fn shell_for(&self, is_outside: bool) -> Shell {
        match &self.walls {
            Some(walls) if is_outside => Shell::at(walls.record.outside_shell.clone()),
            _ => self.shell.clone(),
        }
    }

    pub(super) fn placement(&self) -> Placement {
        if let Err(reason) = &self.cell {
            return Placement::Unconfined(reason.clone());
        }
        if self.wants_outside() {
            return Placement::Outside;
        }
        // It is judged in this shell's grammar, so no other may run it.
        let may_leave = self.is_one_shot() && self.shell_for(true).kind == self.shell.kind;
        Placement::Inside { may_leave, is_read_only: self.is_read_only }
    }

    pub(super) fn action(&self) -> Action {
        let shell = self.shell.name();
        let cwd = self.cwd.clone();
        let env = self.env.clone();
        match &self.kind {
            SessionKind::LiveShell { .. } => Action::Create { shell, cwd, env },
            SessionKind::OneShot { command, .. } => Action::Command {
                command: command.clone(),
                cwd: Some(cwd),
                shell: Some(shell),
                env,
                has_unjudged_input: self.stdin_socket().map(|_| true),
            },
        }
    }

    pub(super) fn is_one_shot(&self) -> bool {
        matches!(self.kind, SessionKind::OneShot { .. })
    }

    pub(super) fn stdin_socket(&self) -> Option<&Path> {
        match &self.kind {
            SessionKind::OneShot { stdin_socket, .. } => stdin_socket.as_deref(),
            SessionKind::LiveShell { .. } => None,
        }
    }

    fn is_pinned(&self) -> bool {
        matches!(self.kind, SessionKind::LiveShell { pinned: true })
    }

    pub(super) fn slot(&self) -> Slot {
        Slot {
            workspace: self.workspace.clone(),
            name: self.name.clone(),
            is_one_shot: self.is_one_shot(),
            is_pinned: self.is_pinned(),
        }
    }

    pub(super) fn record(&self, id: &SessionId, is_outside: bool) -> SessionRecord {
        let walls = self.walls.as_ref().filter(|_| !is_outside);
        let row = SessionRow {
            session: id.clone(),
            workspace: self.workspace.clone(),
            name: self.name.clone(),
            cwd: self.cwd.clone(),
            shell: self.shell.name().into(),
            pinned: self.is_pinned(),
            one_shot: self.is_one_shot(),
            confined: walls.is_some(),
            created_at: Timestamp::now(),
            ..SessionRow::default()
        };
        SessionRecord {
            row,
            named_folder: Some(self.named_folder.clone()).filter(|folder| *folder != self.workspace),
            kind: self.shell.kind,
            nonce: self.nonce.clone(),
            size: self.size,
            search_path: self.environment.search_path(),
            log_format: LOG_FORMAT,
            logs: Default::default(),
            cursors: Default::default(),
            held: Default::default(),
            bookmark: None,
            has_agent_key: self.environment.has_agent_key(),
            script_revision: SCRIPT_REVISION,
            confinement: walls.map(|walls| walls.record.clone()),
        }
    }

    /// Writes the shell's files into the session's folder, and gives what the keeper needs to start it.
    pub(super) fn prepare_start(
        &self,
        services: &Services,
        record: &SessionRecord,
        run: Option<&RunRecord>,
        terminal: &Path,
    ) -> Result<(channel::Launch, Option<Confinement>), String> {
        let folder = services.paths.session(&record.row.session);
        let is_confined = record.row.confined;
        let shell = self.shell_for(!is_confined);
        let mut environment = self.environment_for(is_confined);
        if let SessionKind::OneShot { command, .. } = &self.kind {
            environment.choose_git_editor(command);
        }
        let context = StartContext {
            shell: &shell.path,
            folder: if is_confined { Path::new(shelld_cell::SESSION_FOLDER) } else { &folder },
            terminal: if is_confined { Path::new(shelld_cell::TERMINAL) } else { terminal },
            workspace: &self.workspace,
            cwd: &self.cwd,
            nonce: &self.nonce,
            rc: self.rc,
            is_for_host: matches!(self.kind, SessionKind::OneShot { wrapper: Some(_), .. }),
            environment: &environment,
        };
        let mut invocation = match &self.kind {
            SessionKind::OneShot { command, wrapper: Some(wrapper), .. } => {
                shell.driver().one_shot(&context, &wrapper.around(command))
            }
            SessionKind::OneShot { command, .. } => shell.driver().one_shot(&context, command),
            SessionKind::LiveShell { .. } => shell.live_driver().map_err(|error| error.message)?.start(&context),
        };
        let confinement = self.confinement(record, &mut invocation);
        write_files(&folder, &invocation.files)?;

        environment.set(SESSION_VARIABLE, &record.row.session.0);
        environment.set("PWD", &self.cwd);
        for (name, value) in invocation.env {
            environment.set(name, value);
        }
        let run_json = match run {
            Some(run) => serde_json::to_string(run).map_err(|error| error.to_string())?,
            None => String::new(),
        };
        let launch = channel::Launch {
            program: shell.path,
            args: invocation.args,
            env: environment.into_pairs(),
            text_env: Vec::new(),
            cwd: self.cwd.clone(),
            size: self.size,
            live: !self.is_one_shot(),
            stdin_socket: self.stdin_socket().map(Path::to_owned),
            log_bytes: services.config.log_bytes(),
            descriptor_limit: shelld_os::original_descriptor_limit(),
            run: run.and_then(|run| run_number(&run.row.run)).unwrap_or(0),
            session_metadata: serde_json::to_string(record).map_err(|error| error.to_string())?,
            run_metadata: run_json,
        };
        Ok((launch, confinement))
    }

    fn environment_for(&self, is_confined: bool) -> Environment {
        let Some(walls) = &self.walls else { return self.environment.clone() };
        if !is_confined {
            return walls.outside_environment.clone();
        }
        let mut environment = self.environment.clone();
        environment.adapt_to_walls(&walls.record.shared);
        environment
    }

    /// Adds to the invocation the files that only a confined shell has.
    fn confinement(&self, record: &SessionRecord, invocation: &mut Invocation) -> Option<Confinement> {
        let cell = self.cell.as_ref().ok().filter(|_| record.row.confined)?;
        for copy in self.walls.iter().flat_map(|walls| &walls.package_settings) {
            // The call's own variables were not known when the copies were made.
            if self.environment.get(copy.variable).is_none() {
                invocation.files.push((copy.name, copy.contents.clone().into()));
                invocation.env.push((copy.variable, Path::new(shelld_cell::SESSION_FOLDER).join(copy.name).into()));
            }
        }
        let mut confinement = Confinement {
            cell: cell.folder.clone(),
            session: record.row.session.clone(),
            is_read_only: self.is_read_only,
            readable_files: invocation.files.iter().map(|(name, _)| name.to_string()).collect(),
            writable_files: Vec::new(),
        };
        if let Some(index) = confinement.readable_files.iter().position(|name| name == LOADING_FILE) {
            confinement.writable_files.push(confinement.readable_files.remove(index));
        }
        if !self.is_one_shot() {
            confinement.readable_files.extend([SHELL_INPUT.into(), COMMAND_FILE.into()]);
            confinement.writable_files.push(EXPORTS_FILE.into());
            invocation.files.push((EXPORTS_FILE, Vec::new()));
        }
        Some(confinement)
    }
}
