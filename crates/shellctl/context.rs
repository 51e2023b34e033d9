//! What every verb starts from: the global flags, connections, and the way from a session's id or name to it.

use std::env;
use std::path::{Path, PathBuf};

use shelld_client::{Answer, Client, Connector};
use shelld_protocol::{Cursor, ListParams, ReadParams, Role, RunId, SendParams, SessionId, SessionRow};

use crate::failure::{Failure, Result};
use crate::{show, term};

pub struct Context {
    pub json: bool,
    pub connector: Connector,
    /// Absolute.
    given_workspace: Option<PathBuf>,
}

/// A session, and the workspace through which it is reached.
#[derive(Clone)]
pub struct Target {
    pub workspace: PathBuf,
    pub session: String,
}

impl Context {
    pub fn new(json: bool, workspace: Option<PathBuf>) -> Result<Self> {
        let given_workspace = workspace.as_deref().map(absolute).transpose()?;
        Ok(Self { json, connector: Connector::from_env()?.named("shellctl"), given_workspace })
    }

    pub fn agent(&self) -> Result<Client> {
        Ok(self.connector.connect()?)
    }

    pub fn person(&self) -> Result<Client> {
        Ok(self.connector.clone().role(Role::Person).connect()?)
    }

    /// A person is at this terminal, and the daemon would accept them as one.
    pub fn can_ask(&self) -> bool {
        term::has_keyboard() && !self.connector.is_inside_session()
    }

    pub fn workspace(&self) -> Result<PathBuf> {
        self.given_workspace().map_or_else(|| absolute(Path::new(".")), Ok)
    }

    pub fn given_workspace(&self) -> Option<PathBuf> {
        self.given_workspace.clone()
    }

    /// Finds an id in any workspace. Anything else is a name in this one, which the daemon resolves.
    pub fn locate(&self, client: &Client, session: &str) -> Result<Target> {
        let workspace = match session_row(client, SessionId(session.to_owned()))? {
            Some(row) => row.workspace,
            None => self.workspace()?,
        };
        Ok(Target { workspace, session: session.to_owned() })
    }

    /// Prints a result: as it came under `--json`, and otherwise through `for_people`.
    pub fn present<T>(&self, answer: &Answer<T>, for_people: impl FnOnce(&T) -> Result<()>) -> Result<i32> {
        if self.json { show::line(&answer.json) } else { for_people(&answer.value) }.map(|()| 0)
    }
}

impl Target {
    /// The same session by its id, since a name may pass to another.
    pub fn by_id(&self, id: &SessionId) -> Self {
        Self { workspace: self.workspace.clone(), session: id.0.clone() }
    }

    pub fn read(&self) -> ReadParams {
        ReadParams { workspace: self.workspace.clone(), session: self.session.clone(), ..Default::default() }
    }

    pub fn send(&self) -> SendParams {
        SendParams { workspace: self.workspace.clone(), session: self.session.clone(), ..Default::default() }
    }

    pub fn interrupt(&self, run: Option<RunId>) -> shelld_protocol::InterruptParams {
        shelld_protocol::InterruptParams { workspace: self.workspace.clone(), session: self.session.clone(), run }
    }

    pub fn row(&self, client: &Client) -> Result<SessionRow> {
        let nothing = ReadParams { cursor: Some(Cursor(0)), end: Some(Cursor(0)), ..self.read() };
        let row = session_row(client, client.call(&nothing)?.session)?;
        row.ok_or_else(|| Failure::other(format!("session {} was purged just now", self.session)))
    }
}

fn session_row(client: &Client, id: SessionId) -> Result<Option<SessionRow>> {
    let list = ListParams { all: Some(true), ended: Some(true), session: Some(id), ..Default::default() };
    Ok(client.call(&list)?.sessions.pop())
}

/// A path as the daemon takes it: absolute, and UTF-8 because it travels as JSON.
pub fn absolute(path: &Path) -> Result<PathBuf> {
    let path = if path.is_absolute() {
        path.to_owned()
    } else {
        let lost =
            |error| Failure::other(format!("cannot tell the current folder: {error}; change to one that exists"));
        env::current_dir().map_err(lost)?.join(path).components().collect()
    };
    match path.to_str() {
        Some(_) => Ok(path),
        None => Err(Failure::other(format!("the path {} is not valid UTF-8, which shelld needs", path.display()))),
    }
}
