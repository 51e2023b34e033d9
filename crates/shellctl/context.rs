//! What every verb starts from: the global flags, connections to the daemon, and the lookup of a session.

use std::path::{Path, PathBuf};
use std::{env, fs, io};

use shelld_client::{AgentMarker, Answer, Client, Connector};
use shelld_protocol::{
    Cursor, ErrorKind, InterruptParams, ListParams, ReadParams, ResizeParams, Role, RunId, ScreenFormat, ScreenParams,
    SendParams, SessionId, SessionRow,
};

use crate::failure::{Failure, Result};
use crate::{show, term};

pub struct Context {
    pub json: bool,
    pub connector: Connector,
    /// The value of `--workspace`, made absolute.
    given_workspace: Option<PathBuf>,
}

/// The session that a verb acts on, and the workspace through which it is reached.
#[derive(Clone)]
pub struct Target {
    pub workspace: PathBuf,
    /// An id or a name.
    pub session: String,
}

impl Context {
    pub fn new(json: bool, workspace: Option<PathBuf>) -> Result<Self> {
        let given_workspace = workspace.as_deref().map(absolute).transpose()?;
        let connector = Connector::from_env()?.named("shellctl");
        Ok(Self { json, connector, given_workspace })
    }

    /// Connects as an agent, whose commands are judged.
    pub fn connect_as_agent(&self) -> Result<Client> {
        Ok(self.connector.connect()?)
    }

    /// Connects as a person, who may answer requests for approval.
    pub fn connect_as_person(&self) -> Result<Client> {
        Ok(self.person_connector()?.connect()?)
    }

    /// Connects as a person if one is at this terminal, and otherwise as an agent.
    pub fn connect_as_person_if_here(&self) -> Result<Client> {
        // The daemon may know that this is inside a session although the environment does not say so.
        let as_person = if self.can_ask_person() { self.connect_as_person().ok() } else { None };
        as_person.map_or_else(|| self.connect_as_agent(), Ok)
    }

    /// Every verb that acts as a person connects through this.
    pub fn person_connector(&self) -> Result<Connector> {
        self.refuse_agent()?;
        Ok(self.connector.clone().role(Role::Person))
    }

    /// Fails if an agent's host has started this program.
    pub fn refuse_agent(&self) -> Result<()> {
        match AgentMarker::find(self.connector.paths()) {
            Some(marker) => Err(Failure::Client(ErrorKind::Forbidden.because(marker.to_string()).into())),
            None => Ok(()),
        }
    }

    /// Whether somebody is at this terminal who may act as a person.
    pub fn can_ask_person(&self) -> bool {
        term::is_interactive() && !self.connector.is_inside_session() && self.refuse_agent().is_ok()
    }

    /// The value of `--workspace`, or else the current folder.
    pub fn workspace(&self) -> Result<PathBuf> {
        match self.given_workspace() {
            Some(workspace) => Ok(workspace),
            None => absolute(Path::new(".")),
        }
    }

    pub fn given_workspace(&self) -> Option<PathBuf> {
        self.given_workspace.clone()
    }

    /// Finds a session's id in any workspace. Anything else is a name in this workspace, which the daemon resolves.
    pub fn find_session(&self, client: &Client, id_or_name: &str) -> Result<Target> {
        let workspace = match row_by_id(client, SessionId(id_or_name.to_owned()))? {
            Some(row) => row.workspace,
            None => self.workspace()?,
        };
        Ok(Target { workspace, session: id_or_name.to_owned() })
    }

    /// Prints a result as it came under `--json`, and otherwise with `print_text`. Returns the exit code for success.
    pub fn print_result<T>(&self, answer: &Answer<T>, print_text: impl FnOnce(&T) -> Result<()>) -> Result<i32> {
        if self.json {
            show::line(&answer.json)?;
        } else {
            print_text(&answer.value)?;
        }
        Ok(0)
    }
}

impl Target {
    /// Names the same session by its id, because its name may pass to another session.
    pub fn with_id(&self, id: &SessionId) -> Self {
        Self { workspace: self.workspace.clone(), session: id.0.clone() }
    }

    pub fn read_params(&self) -> ReadParams {
        ReadParams { workspace: self.workspace.clone(), session: Some(self.session.clone()), ..Default::default() }
    }

    pub fn send_params(&self) -> SendParams {
        SendParams { workspace: self.workspace.clone(), session: self.session.clone(), ..Default::default() }
    }

    pub fn interrupt_params(&self, run: Option<RunId>) -> InterruptParams {
        InterruptParams { workspace: self.workspace.clone(), session: self.session.clone(), run, mask: None }
    }

    pub fn screen_params(&self, format: ScreenFormat) -> ScreenParams {
        ScreenParams {
            workspace: self.workspace.clone(),
            session: self.session.clone(),
            format: Some(format),
            mask: None,
        }
    }

    pub fn resize_params(&self, cols: u16, rows: u16) -> ResizeParams {
        ResizeParams { workspace: self.workspace.clone(), session: self.session.clone(), cols, rows }
    }

    /// Asks the daemon for this session's row of the session list.
    pub fn fetch_row(&self, client: &Client) -> Result<SessionRow> {
        // The list is searched by id, and an empty read makes the daemon turn a name into its id.
        let empty_read = ReadParams { cursor: Some(Cursor(0)), end: Some(Cursor(0)), ..self.read_params() };
        let id = client.call(&empty_read)?.session;
        let row = row_by_id(client, id)?;
        row.ok_or_else(|| Failure::other(format!("session {} was purged just now", self.session)))
    }
}

fn row_by_id(client: &Client, id: SessionId) -> Result<Option<SessionRow>> {
    let params = ListParams { all: Some(true), ended: Some(true), session: Some(id), ..Default::default() };
    Ok(client.call(&params)?.sessions.pop())
}

/// Makes a path as the daemon takes it: absolute, and UTF-8 because it travels as JSON.
pub fn absolute(path: &Path) -> Result<PathBuf> {
    let path = if path.is_absolute() {
        path.to_owned()
    } else {
        // Collecting the components removes every `.` and a final slash.
        current_dir()?.join(path).components().collect()
    };
    if path.to_str().is_none() {
        return Err(Failure::other(format!("the path {} is not valid UTF-8, which shelld needs", path.display())));
    }
    Ok(path)
}

fn current_dir() -> Result<PathBuf> {
    env::current_dir().map_err(|error| {
        let problem = match error.kind() {
            io::ErrorKind::NotFound => "the current folder has been removed".into(),
            _ => format!("cannot tell the current folder: {error}"),
        };
        Failure::other(format!("{problem}; change to one that exists, or give --workspace"))
    })
}

/// The current folder, or the path that it had before it was removed.
pub fn last_known_dir() -> Option<PathBuf> {
    let from_kernel = || {
        let link = fs::read_link("/proc/self/cwd").ok()?;
        Some(link.to_str()?.strip_suffix(" (deleted)")?.into())
    };
    let from_shell = || env::var_os("PWD").map(PathBuf::from).filter(|folder| folder.is_absolute());
    env::current_dir().ok().or_else(from_kernel).or_else(from_shell)
}

/// As [`absolute`], for a hook, which must judge a call even if the current folder has been removed.
pub fn absolute_from_last_known_dir(path: &Path) -> Result<PathBuf> {
    absolute(path).or_else(|failure| {
        let joined: PathBuf = last_known_dir().ok_or(failure)?.join(path).components().collect();
        absolute(&joined)
    })
}
