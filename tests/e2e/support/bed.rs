//! A scratch home, state folder and workspace, with the real daemon and CLI run in them.

use std::ffi::OsStr;
use std::fs::{self, File};
use std::io::{Read, Write};
use std::os::unix::process::ExitStatusExt;
use std::path::PathBuf;
use std::process::{Child, Command, Stdio};
use std::sync::Mutex;
use std::{env, thread};

use rustix::process::Signal;
use tempfile::{NamedTempFile, TempDir};

use super::*;

pub const SHELLD: &str = env!("CARGO_BIN_EXE_shelld");
pub const SHELLCTL: &str = env!("CARGO_BIN_EXE_shellctl");

/// Dropping it, in a panic too, closes every session and stops the daemon.
pub struct Bed {
    pub root: PathBuf,
    pub home: PathBuf,
    /// `SHELLD_HOME`.
    pub state: PathBuf,
    pub work: PathBuf,
    /// The whole environment of the daemon and the CLI.
    pub env: Vec<(String, String)>,
    daemon: Mutex<Option<Child>>,
    _scratch: TempDir,
}

impl Bed {
    /// Starts nothing.
    pub fn new(policy: &str) -> Self {
        // The temp folder of macOS is too long for a socket's path.
        let scratch = tempfile::Builder::new().prefix("sd").tempdir_in("/tmp").unwrap();
        let root = scratch.path().canonicalize().unwrap();
        let [home, state, work] = ["home", "state", "work"].map(|name| root.join(name));
        [&home, &state, &work].into_iter().for_each(|folder| shelld_os::create_private_dir(folder).unwrap());
        let env = [
            ("HOME", home.display().to_string()),
            ("SHELLD_HOME", state.display().to_string()),
            ("PATH", search_path()),
            ("LANG", "C.UTF-8".into()),
            ("POWERSHELL_TELEMETRY_OPTOUT", "1".into()),
            ("POWERSHELL_UPDATECHECK", "Off".into()),
        ];
        let dotnet = env::var("DOTNET_ROOT").ok().map(|root| ("DOTNET_ROOT", root));
        let env = env.into_iter().chain(dotnet).map(|(name, value)| (name.to_owned(), value)).collect();
        let bed = Self { root, home, state, work, env, daemon: Mutex::new(None), _scratch: scratch };
        bed.set_policy(policy);
        bed
    }

    pub fn set_policy(&self, text: &str) {
        fs::write(self.state.join("policy.new"), text).unwrap();
        fs::rename(self.state.join("policy.new"), self.state.join("policy.toml")).unwrap();
    }

    /// Holds from the daemon's next start.
    pub fn set_config(&self, text: &str) {
        fs::write(self.state.join("config.toml"), text).unwrap();
    }

    /// Writes a file in the workspace.
    pub fn write(&self, name: &str, content: &str) {
        fs::write(self.work.join(name), content).unwrap();
    }

    pub fn socket(&self) -> PathBuf {
        self.state.join("shelld.sock")
    }

    /// A command with the bed's environment, in the workspace, and apart from the terminal that runs the tests.
    pub fn command(&self, program: impl AsRef<OsStr>) -> Command {
        let mut command = Command::new(program);
        command.env_clear().envs(self.env.iter().cloned()).current_dir(&self.work).stdin(Stdio::null());
        shelld_os::detach(&mut command);
        command
    }

    /// Starts the daemon, and connects as an agent.
    pub fn start(&self) -> Rpc {
        self.start_with(self.command(SHELLD).current_dir("/"))
    }

    /// The same through another command, such as a launcher or one with more variables.
    pub fn start_with(&self, command: &mut Command) -> Rpc {
        let log = File::options().create(true).append(true).open(self.root.join("stderr")).unwrap();
        let mut slot = self.daemon.lock().unwrap();
        let daemon = slot.insert(command.stdout(log.try_clone().unwrap()).stderr(log).spawn().unwrap());
        let outcome =
            within_patience(|| self.answers().then(|| self.try_connect()).or(daemon.try_wait().unwrap().map(|_| None)));
        drop(slot);
        outcome.flatten().expect("the daemon did not start")
    }

    /// Connecting is not enough: a child that a killed daemon was starting holds its socket for a moment.
    fn answers(&self) -> bool {
        let ask = |mut rpc: Rpc| rpc.stream.write_all(b"{}\n").and_then(|()| rpc.stream.read_exact(&mut [0]));
        self.try_connect().is_some_and(|rpc| ask(rpc).is_ok())
    }

    pub fn try_connect(&self) -> Option<Rpc> {
        Rpc::connect(&self.socket(), &self.work).ok()
    }

    #[track_caller]
    pub fn connect(&self) -> Rpc {
        self.try_connect().expect("no daemon listens")
    }

    pub fn person(&self) -> Rpc {
        self.connect().into_person()
    }

    pub fn daemon_pid(&self) -> u32 {
        self.connect().rpc("daemon.info", json!({})).unwrap()["pid"].as_u64().unwrap() as u32
    }

    /// Ends the daemon as a crash would.
    pub fn kill(&self) {
        let pid = self.daemon_pid();
        signal(pid, Signal::KILL);
        self.reap();
        eventually("the daemon to die", || !shelld_os::is_alive(pid));
    }

    /// Kills the daemon, and starts another.
    pub fn restart(&self) -> Rpc {
        self.kill();
        self.start()
    }

    /// Runs shellctl without a terminal, to its end.
    #[track_caller]
    pub fn cli(&self, args: &[&str]) -> Done {
        self.spawn_cli(args).finish()
    }

    pub fn spawn_cli(&self, args: &[&str]) -> Running {
        Running::spawn(self.command(SHELLCTL).args(args), "")
    }

    /// Runs a program on a terminal of 100 by 30.
    pub fn terminal(&self, program: &str, args: &[&str]) -> Terminal {
        Terminal::spawn(self, program, args)
    }

    /// Ends the daemon that the bed started, if it still runs, and waits for it.
    pub fn reap(&self) {
        if let Some(mut daemon) = self.daemon.lock().unwrap_or_else(|poisoned| poisoned.into_inner()).take() {
            let _ = daemon.kill();
            let _ = daemon.wait();
        }
    }
}

impl Drop for Bed {
    fn drop(&mut self) {
        let has_sessions = fs::read_dir(self.state.join("sessions")).is_ok_and(|mut all| all.next().is_some());
        if has_sessions || self.try_connect().is_some() {
            // If the daemon is down this starts one, which adopts the sessions in order to close them.
            let _ = fs::remove_file(self.state.join("config.toml"));
            let mut stop = self.command(SHELLCTL);
            stop.args(["daemon", "stop", "--close-sessions"]).current_dir("/").stdout(Stdio::null());
            if let Ok(mut stop) = stop.spawn() {
                within_patience(|| stop.try_wait().ok().flatten());
                let _ = stop.kill();
                let _ = stop.wait();
            }
        }
        self.reap();
        for log in [self.root.join("stderr"), self.state.join("shelld.log")].iter().filter(|_| thread::panicking()) {
            eprintln!("--- {}\n{}", log.display(), fs::read_to_string(log).unwrap_or_default());
        }
    }
}

/// A program whose output goes to files. It is killed when dropped.
pub struct Running {
    child: Child,
    stdout: NamedTempFile,
    stderr: NamedTempFile,
}

#[derive(Debug)]
pub struct Done {
    /// 128 + n for a signal.
    pub code: i32,
    pub stdout: String,
    pub stderr: String,
}

impl Running {
    pub fn spawn(command: &mut Command, stdin: &str) -> Self {
        let [mut input, stdout, stderr] = [(); 3].map(|()| NamedTempFile::new().unwrap());
        input.write_all(stdin.as_bytes()).unwrap();
        command.stdin(input.reopen().unwrap()).stdout(stdout.reopen().unwrap()).stderr(stderr.reopen().unwrap());
        Self { child: command.spawn().unwrap(), stdout, stderr }
    }

    pub fn pid(&self) -> u32 {
        self.child.id()
    }

    pub fn stdout(&self) -> String {
        String::from_utf8_lossy(&fs::read(&self.stdout).unwrap()).into_owned()
    }

    #[track_caller]
    pub fn wait_for(&self, part: &str) {
        within_patience(|| self.stdout().contains(part).then_some(()));
        assert_has(&self.stdout(), part);
    }

    #[track_caller]
    pub fn finish(mut self) -> Done {
        let status = within_patience(|| self.child.try_wait().unwrap());
        let stderr = String::from_utf8_lossy(&fs::read(&self.stderr).unwrap()).into_owned();
        let Some(status) = status else { panic!("it did not end; it printed:\n{}\n{stderr}", self.stdout()) };
        let code = status.code().unwrap_or_else(|| 128 + status.signal().unwrap());
        Done { code, stdout: self.stdout(), stderr }
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}

impl Done {
    /// Asserts the exit code.
    #[track_caller]
    pub fn exits(self, code: i32) -> Self {
        assert_eq!(self.code, code, "{self:#?}");
        self
    }

    /// Asserts the exit code and the whole of stdout.
    #[track_caller]
    pub fn gives(self, stdout: &str, code: i32) -> Self {
        assert_eq!((self.stdout.as_str(), self.code), (stdout, code), "stderr: {}", self.stderr);
        self
    }

    /// Asserts that stderr has `part`.
    #[track_caller]
    pub fn says(self, part: &str) -> Self {
        assert_has(&self.stderr, part);
        self
    }

    #[track_caller]
    pub fn json(&self) -> Value {
        let Ok(value) = serde_json::from_str(&self.stdout) else { panic!("not JSON: {self:#?}") };
        value
    }
}
