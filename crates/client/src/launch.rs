//! Starts the daemon, through the login service if there is one. Several clients may do so at once: the daemon's lock
//! picks the one that stays.

use std::io::Read;
use std::path::PathBuf;
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};
use std::{env, thread};

use shelld_protocol::{HOME_VARIABLE, Paths, SESSION_VARIABLE};

use crate::Error;
use crate::service::Service;

pub(crate) const NOT_FOUND: &str = "shelld is neither beside this program nor on PATH; install the two together";
/// How long the service gets. After that the daemon is run directly, which works or brings its own complaint.
const SERVICE_PATIENCE: Duration = Duration::from_secs(5);

/// The exit code of a daemon that found the lock taken.
const LOCK_TAKEN: i32 = 3;
/// The pause before another try, in case the lock's holder was on its way out.
const RETRY_PAUSE: Duration = Duration::from_millis(250);
/// How much of a failed daemon's message is kept.
const MESSAGE_BYTES: u64 = 16 << 10;

/// The attempts of one client to get a daemon going.
pub(crate) struct Launch<'a> {
    paths: &'a Paths,
    child: Option<Child>,
    next_try: Instant,
}

impl<'a> Launch<'a> {
    pub fn new(paths: &'a Paths) -> Self {
        let is_served = Service::find(paths).ok().flatten().is_some_and(|service| service.start().is_ok());
        let pause = if is_served { SERVICE_PATIENCE } else { Duration::ZERO };
        Self { paths, child: None, next_try: Instant::now() + pause }
    }

    /// Starts a daemon if it is time to, and fails as soon as one has given up for a reason other than the lock.
    pub fn tend(&mut self) -> Result<(), Error> {
        let Some(child) = &mut self.child else {
            if Instant::now() >= self.next_try {
                self.child = Some(spawn(self.paths)?);
            }
            return Ok(());
        };
        let Some(status) = child.try_wait().map_err(|error| Error::Start(error.to_string()))? else { return Ok(()) };
        // A clean exit means that it served, and was stopped before this client got through.
        if status.success() || status.code() == Some(LOCK_TAKEN) {
            (self.child, self.next_try) = (None, Instant::now() + RETRY_PAUSE);
            return Ok(());
        }
        let mut message = Vec::new();
        if let Some(stderr) = child.stderr.take() {
            let _ = stderr.take(MESSAGE_BYTES).read_to_end(&mut message);
        }
        Err(Error::Start(match String::from_utf8_lossy(&message).trim() {
            "" => format!("{status}; see {}", self.paths.daemon_log().display()),
            message => message.trim_start_matches("shelld: ").to_owned(),
        }))
    }
}

impl Drop for Launch<'_> {
    fn drop(&mut self) {
        // A client that outlives the daemon would otherwise keep it as a zombie.
        if let Some(mut child) = self.child.take() {
            let _ = thread::Builder::new().spawn(move || child.wait());
        }
    }
}

fn spawn(paths: &Paths) -> Result<Child, Error> {
    let program = program().ok_or_else(|| Error::Start(NOT_FOUND.into()))?;
    let mut command = Command::new(&program);
    command.arg("--detached").current_dir("/").env_remove(SESSION_VARIABLE);
    command.stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::piped());
    if paths.config_dir == paths.state_dir {
        command.env(HOME_VARIABLE, &paths.state_dir);
    }
    shelld_os::detach(&mut command);
    command.spawn().map_err(|error| Error::Start(format!("cannot run {}: {error}", program.display())))
}

/// The `shelld` that a client starts: the one beside the current program, or else the first on `PATH`.
pub fn program() -> Option<PathBuf> {
    let name = format!("shelld{}", env::consts::EXE_SUFFIX);
    let beside = env::current_exe().and_then(shelld_os::canonicalize).map(|own| own.with_file_name(&name));
    let search_path = env::var_os("PATH").unwrap_or_default();
    let on_path = env::split_paths(&search_path).filter(|folder| folder.is_absolute()).map(|folder| folder.join(&name));
    let found = beside.into_iter().chain(on_path).find(|path| shelld_os::is_executable(path))?;
    // Windows gives canonical paths a prefix that not every program takes.
    let plain = found.to_str().and_then(|path| path.strip_prefix(r"\\?\")).filter(|rest| !rest.starts_with("UNC"));
    Some(plain.map(PathBuf::from).unwrap_or(found))
}
