//! The login service: a systemd user unit, a launchd agent or a Windows logon task.
//!
//! A user has one, and it serves one state folder. Its files are the only record of it, so finding out whether there
//! is one runs no program. Every manager is compiled on every system, which lets each be tested anywhere.

mod launchd;
mod logon_task;
mod systemd;
mod tool;

use std::path::{Path, PathBuf};
use std::{env, fs, io};

use shelld_protocol::{HOME_VARIABLE, Paths};

use crate::launch;

/// Why the service could not be installed, removed or started.
#[derive(Debug, thiserror::Error)]
pub enum ServiceError {
    #[error("`{command}` failed: {problem}")]
    Tool { command: String, problem: String },
    #[error("cannot write {}: {source}", path.display())]
    File { path: PathBuf, source: io::Error },
    #[error(
        "{} serves another {HOME_VARIABLE}; run `shellctl service uninstall` with the setting that it was installed with",
        .0.display()
    )]
    OtherHome(PathBuf),
    #[error("{0}")]
    Unusable(String),
}

type Result<T> = std::result::Result<T, ServiceError>;

/// What starts programs at login.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Manager {
    Systemd,
    Launchd,
    TaskScheduler,
}

/// The service of one manager for one state folder, installed or not.
#[derive(Debug, Clone)]
pub struct Service {
    manager: Manager,
    paths: Paths,
    user_home: PathBuf,
}

/// A file that defines the service.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Definition {
    pub path: PathBuf,
    pub text: String,
}

/// What goes into the definitions. No value holds a control character.
struct Setup {
    program: String,
    /// `SHELLD_HOME`, if it is needed.
    home: Option<String>,
    socket: String,
    /// A manager's own `PATH` lacks what the user's shell adds.
    search_path: Option<String>,
}

trait Backend {
    /// Where the main definition is. `install` writes the first, and any other is a package's.
    fn places(&self, user_home: &Path) -> Vec<PathBuf>;
    /// The other files that `install` may have written.
    fn companions(&self, _user_home: &Path) -> Vec<PathBuf> {
        Vec::new()
    }
    fn define(&self, user_home: &Path, setup: &Setup) -> Result<Vec<Definition>>;
    /// What a definition holds if it sets this `SHELLD_HOME`.
    fn home_setting(&self, home: &str) -> String;
    /// What a definition holds if it runs this program.
    fn program_setting(&self, program: &str) -> String;
    fn encode(&self, text: &str) -> Vec<u8> {
        text.into()
    }
    fn enable(&self, files: &[PathBuf]) -> Result<()>;
    fn disable(&self, files: &[PathBuf]) -> Result<()>;
    /// Tells the manager that the files are gone.
    fn forget(&self) {}
    fn check_enabled(&self) -> Result<()>;
    fn start(&self) -> Result<()>;
    fn restart(&self) -> Result<()>;
}

impl Manager {
    pub const ALL: [Self; 3] = [Self::Systemd, Self::Launchd, Self::TaskScheduler];
    /// This system's.
    pub const NATIVE: Self = match (cfg!(windows), cfg!(target_os = "macos")) {
        (true, _) => Self::TaskScheduler,
        (_, true) => Self::Launchd,
        _ => Self::Systemd,
    };

    pub fn name(self) -> &'static str {
        match self {
            Self::Systemd => "systemd",
            Self::Launchd => "launchd",
            Self::TaskScheduler => "task-scheduler",
        }
    }

    fn backend(self) -> &'static dyn Backend {
        match self {
            Self::Systemd => &systemd::Systemd,
            Self::Launchd => &launchd::Launchd,
            Self::TaskScheduler => &logon_task::LogonTask,
        }
    }
}

impl Service {
    pub fn new(manager: Manager, paths: &Paths) -> Result<Self> {
        let user_home = env::home_dir().filter(|home| home.is_absolute());
        let user_home = user_home.ok_or_else(|| ServiceError::Unusable("no home folder is known; set HOME".into()))?;
        Ok(Self { manager, paths: paths.clone(), user_home })
    }

    /// The installed service for these folders. One for another `SHELLD_HOME` is an error.
    pub fn find(paths: &Paths) -> Result<Option<Self>> {
        for service in Manager::ALL.into_iter().filter_map(|manager| Self::new(manager, paths).ok()) {
            if service.installed()?.is_some() {
                return Ok(Some(service));
            }
        }
        Ok(None)
    }

    pub fn manager(&self) -> Manager {
        self.manager
    }

    /// The main definition as it is on disk.
    pub fn installed(&self) -> Result<Option<Definition>> {
        let backend = self.manager.backend();
        let read = |path: PathBuf| Some(Definition { text: decode(&fs::read(&path).ok()?), path });
        let Some(found) = backend.places(&self.user_home).into_iter().find_map(read) else { return Ok(None) };
        let is_ours = match self.custom_home() {
            Some(home) => found.text.contains(&backend.home_setting(&home.to_string_lossy())),
            None => !found.text.contains(HOME_VARIABLE),
        };
        if is_ours { Ok(Some(found)) } else { Err(ServiceError::OtherHome(found.path)) }
    }

    /// Whether the installed service runs the daemon that belongs to this program.
    pub fn runs_own_daemon(&self) -> bool {
        let setting = launch::program().map(|path| self.manager.backend().program_setting(&path.to_string_lossy()));
        self.installed().ok().flatten().zip(setting).is_some_and(|(found, setting)| found.text.contains(&setting))
    }

    /// What [`install`](Self::install) would write.
    pub fn definitions(&self) -> Result<Vec<Definition>> {
        let program = launch::program().ok_or_else(|| ServiceError::Unusable(launch::NOT_FOUND.into()))?;
        let setup = Setup {
            program: plain_text(&program)?,
            home: self.custom_home().as_deref().map(plain_text).transpose()?,
            socket: plain_text(&self.paths.socket().components().collect::<PathBuf>())?,
            search_path: search_path(),
        };
        self.manager.backend().define(&self.user_home, &setup)
    }

    /// Writes the definitions and enables them. After a failure the files are as they were.
    pub fn install(&self) -> Result<Vec<PathBuf>> {
        self.installed()?;
        let (backend, definitions) = (self.manager.backend(), self.definitions()?);
        let before: Vec<_> = self.own_files().into_iter().map(|path| (fs::read(&path).ok(), path)).collect();
        let files: Vec<_> = definitions.iter().map(|definition| definition.path.clone()).collect();
        let write = |Definition { path, text }: &Definition| put(path, Some(&backend.encode(text)));
        let outcome = definitions.iter().try_for_each(write).and_then(|()| backend.enable(&files));
        if outcome.is_err() {
            before.iter().for_each(|(bytes, path)| drop(put(path, bytes.as_deref())));
            backend.forget();
        }
        outcome.map(|()| files)
    }

    /// Stops and disables the service, and gives the files that it removed. They stay if the manager refuses.
    pub fn uninstall(&self) -> Result<Vec<PathBuf>> {
        self.installed()?;
        let backend = self.manager.backend();
        let files: Vec<_> = self.own_files().into_iter().filter(|path| path.exists()).collect();
        backend.disable(&files)?;
        files.iter().try_for_each(|path| put(path, None))?;
        backend.forget();
        Ok(files)
    }

    /// Asks the manager whether it will start the daemon at login.
    pub fn check_enabled(&self) -> Result<()> {
        self.manager.backend().check_enabled()
    }

    /// Returns once the manager has accepted the job. The daemon may not be listening yet.
    pub fn start(&self) -> Result<()> {
        self.manager.backend().start()
    }

    /// Like [`start`](Self::start), for a manager that may not have noticed yet that the daemon has stopped.
    pub fn restart(&self) -> Result<()> {
        self.manager.backend().restart()
    }

    fn own_files(&self) -> Vec<PathBuf> {
        let backend = self.manager.backend();
        backend.places(&self.user_home).into_iter().take(1).chain(backend.companions(&self.user_home)).collect()
    }

    fn custom_home(&self) -> Option<PathBuf> {
        (self.paths.config_dir == self.paths.state_dir).then(|| self.paths.state_dir.components().collect())
    }
}

/// Replaces a file in one step, or removes it.
fn put(path: &Path, bytes: Option<&[u8]>) -> Result<()> {
    let draft = path.with_added_extension("new");
    let outcome = match bytes {
        Some(bytes) => fs::create_dir_all(path.parent().unwrap_or(path))
            .and_then(|()| fs::write(&draft, bytes))
            .and_then(|()| fs::rename(&draft, path)),
        None => fs::remove_file(path),
    };
    outcome.map_err(|source| ServiceError::File { path: path.to_owned(), source })
}

fn decode(bytes: &[u8]) -> String {
    match bytes {
        [0xff, 0xfe, rest @ ..] => {
            String::from_utf16_lossy(&rest.as_chunks().0.iter().copied().map(u16::from_le_bytes).collect::<Vec<_>>())
        }
        _ => String::from_utf8_lossy(bytes).into_owned(),
    }
}

fn plain_text(path: &Path) -> Result<String> {
    path.to_str().filter(|text| !text.contains(char::is_control)).map(String::from).ok_or_else(|| {
        ServiceError::Unusable(format!("a service cannot name {path:?}: it has a control character or is not UTF-8"))
    })
}

/// A relative entry would mean something else in the daemon's folder.
fn search_path() -> Option<String> {
    let all = env::var_os("PATH")?;
    let usable = env::split_paths(&all).filter(|folder| folder.is_absolute() && plain_text(folder).is_ok());
    env::join_paths(usable).ok()?.into_string().ok().filter(|joined| !joined.is_empty())
}

/// The template, with each line that begins as one of `changes` does replaced.
fn with_lines(template: &str, changes: &[(&str, &str)]) -> String {
    let change = |line: &str| {
        let (indent, rest) = line.split_at(line.len() - line.trim_start().len());
        let text = changes.iter().find(|(start, _)| rest.starts_with(start)).map_or(rest, |(_, text)| text);
        text.split('\n').map(|line| format!("{indent}{line}\n")).collect::<String>()
    };
    template.lines().map(change).collect()
}

fn xml(text: &str) -> String {
    text.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;")
}
