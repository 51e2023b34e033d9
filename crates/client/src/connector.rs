//! Finds the daemon and introduces the client to it.

use std::time::{Duration, Instant};
use std::{env, io, thread};

use shelld_protocol::{HelloParams, PROTOCOL, Paths, Role, SESSION_VARIABLE, SessionId};

use crate::launch::Launch;
use crate::{Client, Error};

/// How long a daemon may take to answer. One on its way out holds the lock until its sessions are closed.
const START_TIMEOUT: Duration = Duration::from_secs(30);
/// How long whoever is restarting the daemon gets to do so, before a client that lost it starts one.
const RESTART_GRACE: Duration = Duration::from_millis(500);
const LONGEST_PAUSE: Duration = Duration::from_millis(50);

/// Which daemon to connect to, and as whom.
#[derive(Debug, Clone)]
pub struct Connector {
    paths: Paths,
    hello: HelloParams,
    may_start: bool,
    checks_protocol: bool,
}

impl Connector {
    /// Connects as a nameless agent to the daemon that `SHELLD_HOME`, or else the home folder, names.
    pub fn from_env() -> Result<Self, Error> {
        Paths::from_env().map(Self::new).map_err(Error::Paths)
    }

    pub fn new(paths: Paths) -> Self {
        Self { paths, hello: HelloParams::default(), may_start: true, checks_protocol: true }
    }

    /// Sets the name shown in history and the audit. Each name has its own default cursors.
    pub fn named(mut self, client: &str) -> Self {
        self.hello.client = Some(client.to_owned());
        self
    }

    pub fn role(mut self, role: Role) -> Self {
        self.hello.role = Some(role);
        self
    }

    /// Fails with [`Error::NotRunning`] where a daemon would be started.
    pub fn without_starting(mut self) -> Self {
        self.may_start = false;
        self
    }

    /// Accepts a daemon of another protocol, which is good for asking its version and stopping it.
    pub fn any_protocol(mut self) -> Self {
        self.checks_protocol = false;
        self
    }

    pub fn paths(&self) -> &Paths {
        &self.paths
    }

    /// Whether this process says that it runs in one of this daemon's sessions. The daemon does not rely on it.
    pub fn is_inside_session(&self) -> bool {
        env::var(SESSION_VARIABLE).is_ok_and(|id| !id.is_empty() && self.paths.session(&SessionId(id)).exists())
    }

    /// Connects, and starts the daemon if none answers.
    pub fn connect(&self) -> Result<Client, Error> {
        if let Some(client) = self.try_connect()? {
            return Ok(client);
        }
        if !self.may_start {
            return Err(Error::NotRunning);
        }
        if self.is_inside_session() {
            return Err(Error::InsideSession);
        }
        let mut launch = Launch::new(&self.paths);
        self.keep_trying(START_TIMEOUT, || launch.tend())?.ok_or_else(|| {
            let (seconds, log) = (START_TIMEOUT.as_secs(), self.paths.daemon_log());
            Error::Start(format!("it gave no answer in {seconds} s; see {}", log.display()))
        })
    }

    /// Connects after a connection was lost, leaving time for a restart that is under way.
    pub fn reconnect(&self) -> Result<Client, Error> {
        let can_start = self.may_start && !self.is_inside_session();
        let patience = if can_start { RESTART_GRACE } else { RESTART_GRACE * 10 };
        self.keep_trying(patience, || Ok(()))?.map_or_else(|| self.connect(), Ok)
    }

    fn keep_trying(
        &self,
        patience: Duration,
        mut before_each: impl FnMut() -> Result<(), Error>,
    ) -> Result<Option<Client>, Error> {
        let began = Instant::now();
        while began.elapsed() < patience {
            before_each()?;
            thread::sleep((began.elapsed() / 8).clamp(Duration::from_millis(1), LONGEST_PAUSE));
            if let Some(client) = self.try_connect()? {
                return Ok(Some(client));
            }
        }
        Ok(None)
    }

    /// Gives `None` if no daemon listens, or the one that did is on its way out.
    fn try_connect(&self) -> Result<Option<Client>, Error> {
        use io::ErrorKind::{ConnectionRefused, ConnectionReset, NotFound};
        let socket = self.paths.socket();
        let client = match shelld_os::ipc::connect(&socket) {
            Ok(stream) => Client::over(stream, self.clone()),
            Err(error) if matches!(error.kind(), NotFound | ConnectionRefused | ConnectionReset) => return Ok(None),
            Err(source) => return Err(Error::Connect { socket, source }),
        };
        match client.call(&self.hello) {
            Ok(hello) if self.checks_protocol && hello.protocol != PROTOCOL => {
                Err(Error::OtherProtocol { version: hello.version, protocol: hello.protocol })
            }
            Ok(hello) => Ok(Some(client.with_daemon_version(hello.version))),
            Err(Error::Disconnected) => Ok(None),
            Err(error) => Err(error),
        }
    }
}
