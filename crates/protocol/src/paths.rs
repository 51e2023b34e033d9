//! Where shelld keeps its files.
//!
//! No `XDG_*` variable is consulted: MCP hosts strip them, which would start a second daemon under another policy.

use std::path::{Component, Path, PathBuf};
use std::{env, io};

use crate::SessionId;

/// Puts configuration and state in one folder of the user's choosing.
pub const HOME_VARIABLE: &str = "SHELLD_HOME";
/// A workspace's own policy, from its root.
pub const WORKSPACE_POLICY: &str = ".shelld/policy.toml";

/// Removes `.` and `..` without looking at the disk.
pub fn normalize(path: &Path) -> PathBuf {
    let mut normalized = PathBuf::with_capacity(path.as_os_str().len());
    for component in path.components() {
        match component {
            Component::CurDir => {}
            Component::ParentDir => {
                normalized.pop();
            }
            other => normalized.push(other),
        }
    }
    normalized
}

/// The folders of one daemon.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Paths {
    pub config_dir: PathBuf,
    pub state_dir: PathBuf,
}

impl Paths {
    /// The folders that this process's environment names.
    pub fn from_env() -> io::Result<Self> {
        let variable = |name: &str| env::var_os(name).filter(|value| !value.is_empty());
        if let Some(home) = variable(HOME_VARIABLE) {
            return Ok(Self::under(std::path::absolute(home)?));
        }
        if cfg!(windows)
            && let Some(local) = variable("LOCALAPPDATA")
        {
            return Ok(Self::under(PathBuf::from(local).join("shelld")));
        }
        let home = env::home_dir().filter(|home| home.is_absolute());
        let home = home.ok_or_else(|| io::Error::other("no home folder is known; set HOME or SHELLD_HOME"))?;
        Ok(Self::of_user(&home))
    }

    /// The usual folders, in a user's home folder.
    pub fn of_user(home: &Path) -> Self {
        Self { config_dir: home.join(".config/shelld"), state_dir: home.join(".local/state/shelld") }
    }

    pub fn under(home: PathBuf) -> Self {
        Self { config_dir: home.clone(), state_dir: home }
    }

    pub fn config(&self) -> PathBuf {
        self.config_dir.join("config.toml")
    }

    pub fn policy(&self) -> PathBuf {
        self.config_dir.join("policy.toml")
    }

    pub fn socket(&self) -> PathBuf {
        self.state_dir.join("shelld.sock")
    }

    pub fn lock(&self) -> PathBuf {
        self.state_dir.join("shelld.lock")
    }

    pub fn database(&self) -> PathBuf {
        self.state_dir.join("shelld.db")
    }

    pub fn mask_key(&self) -> PathBuf {
        self.state_dir.join("mask.key")
    }

    pub fn daemon_log(&self) -> PathBuf {
        self.state_dir.join("shelld.log")
    }

    pub fn sessions(&self) -> PathBuf {
        self.state_dir.join("sessions")
    }

    pub fn cells(&self) -> PathBuf {
        self.state_dir.join("cells")
    }

    /// Where clients listen in order to hand over a command's stdin.
    pub fn stdin_sockets(&self) -> PathBuf {
        self.state_dir.join("stdin")
    }

    /// Where a host's hook leaves word for the command that the host is about to run.
    pub fn handovers(&self) -> PathBuf {
        self.state_dir.join("handovers")
    }

    /// Where `init` keeps the text of a settings file whose layout it has changed.
    pub fn original_settings(&self) -> PathBuf {
        self.state_dir.join("original-settings")
    }

    pub fn undo(&self) -> PathBuf {
        self.state_dir.join("undo")
    }

    pub fn session(&self, id: &SessionId) -> PathBuf {
        self.sessions().join(&id.0)
    }
}
