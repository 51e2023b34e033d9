//! A daemon of a test's own, and a way to hold a command still.

use std::path::PathBuf;
use std::process::{Command, Output, Stdio};
use std::time::{Duration, Instant};
use std::{fs, thread};

use serde_json::{Value, json};
use shelld_client::{Client, Connector, Error};
use shelld_os::ipc::{Pipe, PipeListener};
use shelld_protocol::{Method, Paths, Reply, Role, RunParams, StopParams};
use tempfile::TempDir;

pub const SHELLD: &str = env!("CARGO_BIN_EXE_shelld");
pub const SHELLCTL: &str = env!("CARGO_BIN_EXE_shellctl");
const PATIENCE: Duration = Duration::from_secs(60);

pub struct Bed {
    pub state: PathBuf,
    pub work: PathBuf,
    root: PathBuf,
    _scratch: TempDir,
}

impl Bed {
    /// Starts nothing.
    pub fn new() -> Self {
        let scratch = tempfile::Builder::new().prefix("shelld tést").tempdir().unwrap();
        let root = shelld_os::canonicalize(scratch.path()).unwrap();
        let [state, work] = ["state", "work"].map(|name| root.join(name));
        [&state, &work].into_iter().for_each(|folder| shelld_os::create_private_dir(folder).unwrap());
        Self { state, work, root, _scratch: scratch }
    }

    pub fn command(&self, program: &str) -> Command {
        let mut command = Command::new(program);
        command.env("SHELLD_HOME", &self.state).env("USERPROFILE", &self.root).env("HOME", &self.root);
        command.env_remove("SHELLD_SESSION").current_dir(&self.work).stdin(Stdio::null());
        command
    }

    pub fn shellctl(&self, args: &[&str]) -> Output {
        self.command(SHELLCTL).args(args).output().unwrap()
    }

    fn connector(&self) -> Connector {
        Connector::new(Paths::under(self.state.clone())).role(Role::Person).without_starting()
    }

    /// A person's connection, to a daemon that shellctl starts if there is none.
    pub fn client(&self) -> Client {
        self.connector().connect().unwrap_or_else(|_| {
            let listed = self.shellctl(&["list"]);
            self.connector().connect().unwrap_or_else(|error| panic!("{error}: {listed:?}"))
        })
    }

    pub fn try_call<M: Method + serde::de::DeserializeOwned>(&self, mut params: Value) -> Result<M::Result, Error> {
        params["workspace"] = json!(self.work);
        self.client().call(&serde_json::from_value::<M>(params).unwrap())
    }

    pub fn call<M: Method + serde::de::DeserializeOwned>(&self, params: Value) -> M::Result {
        self.try_call::<M>(params).unwrap()
    }

    /// Runs in cmd.exe, on pipes.
    pub fn run(&self, command: &str) -> Reply {
        self.call::<RunParams>(json!({ "command": command, "shell": "cmd", "tty": false, "until": "exit" }))
    }

    /// [`Self::run`] without the wait.
    pub fn start(&self, command: &str) -> Reply {
        self.call::<RunParams>(json!({ "command": command, "shell": "cmd", "tty": false, "wait_ms": 0 }))
    }

    pub fn gate(&self) -> Gate {
        let file = self.root.join("gate");
        let listener = shelld_os::ipc::bind(&file).unwrap();
        Gate { listener, wait: format!("cmd /d /c \"set /p line=<{}\"", fs::read_to_string(file).unwrap()) }
    }
}

impl Drop for Bed {
    fn drop(&mut self) {
        if let Ok(client) = self.connector().connect() {
            let _ = client.call(&StopParams { close_sessions: Some(true) });
        }
    }
}

/// A pipe of the test's, at which a process waits until the test lets go of it.
pub struct Gate {
    listener: PipeListener,
    /// A command that starts such a process.
    pub wait: String,
}

impl Gate {
    /// The next process to arrive, and what holds it.
    pub fn catch(&self) -> (u32, Pipe) {
        let pipe = self.listener.accept().unwrap();
        (pipe.client_process_id().unwrap(), pipe)
    }
}

pub fn eventually(what: &str, holds: impl Fn() -> bool) {
    let began = Instant::now();
    while !holds() {
        assert!(began.elapsed() < PATIENCE, "gave up waiting for {what}");
        thread::sleep(Duration::from_millis(10));
    }
}
