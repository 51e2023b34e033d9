//! A session's environment, built in three layers: the client's, ours, and the call's own.

use std::collections::BTreeMap;
use std::ffi::{OsStr, OsString};
use std::hash::BuildHasher;
use std::path::{Path, PathBuf};

use shelld_protocol::{Env, RpcError};

/// Keeps programs from waiting on a pager or an editor that nobody asked for.
const DEFAULTS: [(&str, &str); 6] = [
    ("TERM", "xterm-256color"),
    ("PAGER", "cat"),
    ("GIT_PAGER", "cat"),
    ("GIT_EDITOR", ":"),
    ("GIT_MERGE_AUTOEDIT", "no"),
    ("GIT_TERMINAL_PROMPT", "0"),
];
/// These describe the client's own terminal or service, and would mislead programs in a session.
const NOT_INHERITED: [&str; 7] =
    ["COLUMNS", "LINES", "TERMCAP", "OLDPWD", "LISTEN_PID", "LISTEN_FDS", "LISTEN_FDNAMES"];
const UTF8_LOCALE: &str = if cfg!(target_os = "macos") { "en_US.UTF-8" } else { "C.UTF-8" };
const FALLBACK_PATH: &str = "/usr/local/bin:/usr/bin:/bin";

#[derive(Debug, Clone)]
pub struct Environment(BTreeMap<OsString, OsString>);

impl Environment {
    /// The first two layers.
    pub fn build(base_env: Option<&Env>) -> Result<Self, RpcError> {
        let mut all: BTreeMap<OsString, OsString> = match base_env {
            Some(base_env) => checked("base_env", base_env)?.collect(),
            None => std::env::vars_os().collect(),
        };
        all.retain(|name, _| !NOT_INHERITED.iter().any(|dropped| name == dropped));
        all.extend(DEFAULTS.map(|(name, value)| (name.into(), value.into())));
        if ["LC_ALL", "LC_CTYPE", "LANG"].iter().all(|name| all.get(OsStr::new(name)).is_none_or(|set| set.is_empty()))
        {
            all.insert("LANG".into(), UTF8_LOCALE.into());
        }
        Ok(Self(all))
    }

    pub fn with(mut self, env: Option<&Env>) -> Result<Self, RpcError> {
        for (name, value) in env.map(|env| checked("env", env)).transpose()?.into_iter().flatten() {
            // Windows ignores case, so `PATH` must displace `Path`.
            self.0.retain(|other, _| !(cfg!(windows) && other.eq_ignore_ascii_case(&name)));
            self.0.insert(name, value);
        }
        Ok(self)
    }

    /// Tells environments apart, except by what a shell changes between one call of a client and the next.
    pub fn fingerprint(&self, hasher: &impl BuildHasher) -> u64 {
        hasher.hash_one(
            self.0
                .iter()
                .filter(|(name, _)| !["_", "PWD", "SHLVL"].iter().any(|loose| name == loose))
                .collect::<Vec<_>>(),
        )
    }

    pub fn get(&self, name: &str) -> Option<&OsStr> {
        let any_case = || self.0.iter().find(|(key, _)| cfg!(windows) && key.eq_ignore_ascii_case(name));
        self.0.get(OsStr::new(name)).or_else(|| Some(any_case()?.1)).map(OsString::as_os_str)
    }

    pub fn set(&mut self, name: &str, value: impl Into<OsString>) {
        self.0.insert(name.into(), value.into());
    }

    /// The `PATH` of a command that a client runs itself, as far as the daemon can tell.
    pub fn own_search_path() -> String {
        std::env::var("PATH").unwrap_or_else(|_| FALLBACK_PATH.into())
    }

    pub fn search_path(&self) -> String {
        self.get("PATH").map_or(FALLBACK_PATH.into(), |path| path.to_string_lossy().into_owned())
    }

    /// A path starts at `base`. A name is looked for on the session's `PATH`, then on the daemon's.
    pub fn find_program(&self, name: &str, base: &Path) -> Option<PathBuf> {
        if name.contains(std::path::is_separator) {
            return Some(base.join(name)).filter(|path| shelld_os::is_executable(path));
        }
        let file = format!("{name}{}", if name.contains('.') { "" } else { std::env::consts::EXE_SUFFIX });
        let lists = [self.search_path().into(), std::env::var_os("PATH").unwrap_or_default(), FALLBACK_PATH.into()];
        let folders = lists.iter().flat_map(std::env::split_paths).filter(|folder| folder.is_absolute());
        folders.map(|folder| folder.join(&file)).find(|path| shelld_os::is_executable(path))
    }

    pub fn into_pairs(self) -> Vec<(OsString, OsString)> {
        self.0.into_iter().collect()
    }
}

fn checked(param: &str, env: &Env) -> Result<impl Iterator<Item = (OsString, OsString)>, RpcError> {
    // Windows keeps each drive's folder in a variable whose name starts with `=`.
    let is_bad =
        |name: &str| name.is_empty() || name.contains('\0') || name.rfind('=').is_some_and(|at| at > 0 || cfg!(unix));
    match env.iter().find(|(name, value)| is_bad(name) || value.contains('\0')) {
        Some((name, _)) => {
            Err(RpcError::invalid_param(param, format!("{name:?} is no valid name, or its value holds a NUL")))
        }
        None => Ok(env.iter().map(|(name, value)| (name.into(), value.into()))),
    }
}
