//! A session's environment, built in three layers: the client's, ours, and the call's own.

use std::collections::{BTreeMap, BTreeSet};
use std::ffi::{OsStr, OsString};
use std::hash::{Hash, Hasher};
use std::path::{Path, PathBuf};

use shelld_cell::channel::Proxy;
use shelld_protocol::{Env, RpcError};

use super::git_editor::{self, may_edit_with_git};
use crate::client_files::ClientFiles;

/// These keep programs from waiting on a pager or an editor that nobody asked for.
const DEFAULTS: [(&str, &str); 6] = [
    ("TERM", "xterm-256color"),
    ("PAGER", "cat"),
    ("GIT_PAGER", "cat"),
    ("GIT_EDITOR", git_editor::NO_EDITOR),
    ("GIT_MERGE_AUTOEDIT", "no"),
    ("GIT_TERMINAL_PROMPT", "0"),
];
/// Without these, their programs use `PAGER`.
const OTHER_PAGERS: [&str; 9] = [
    "MANPAGER",
    "BAT_PAGER",
    "DELTA_PAGER",
    "AWS_PAGER",
    "SYSTEMD_PAGER",
    "GH_PAGER",
    "GLAB_PAGER",
    "PSQL_PAGER",
    "JJ_PAGER",
];
const SEQUENCE_EDITOR: &str = "GIT_SEQUENCE_EDITOR";
/// These describe the client's own terminal or service, and would mislead programs in a session.
const NOT_INHERITED: &[&str] = &[
    "COLUMNS",
    "LINES",
    "TERMCAP",
    "OLDPWD",
    "LISTEN_PID",
    "LISTEN_FDS",
    "LISTEN_FDNAMES",
    // A terminal's name makes rc files load its integration, and its ids lead programs to the client's own window.
    "TERM_PROGRAM",
    "TERM_PROGRAM_VERSION",
    "TERM_SESSION_ID",
    "SHELL_SESSION_ID",
    "ITERM_SESSION_ID",
    "ITERM_PROFILE",
    "LC_TERMINAL",
    "LC_TERMINAL_VERSION",
    "TERMINAL_EMULATOR",
    "VTE_VERSION",
    "KONSOLE_VERSION",
    "KITTY_WINDOW_ID",
    "KITTY_PID",
    "WEZTERM_PANE",
    "ALACRITTY_WINDOW_ID",
    "WT_SESSION",
    "WT_PROFILE_ID",
    "WINDOWID",
];
/// A client's shell or host changes these from one call or start to the next, so they do not make two requests differ.
#[rustfmt::skip]
const VOLATILE: [&str; 10] = [
    "_", "PWD", "OLDPWD", "SHLVL", "OPENCODE_PID", "CLAUDE_PID", "CLAUDE_CODE_SESSION_ID", "CLAUDE_CODE_CHILD_NOTES_DIR",
    "CLAUDE_CODE_MESSAGING_SOCKET", "CLAUDE_CODE_MESSAGING_TOKEN",
];
const PROXY_VARIABLES: [&str; 6] = ["https_proxy", "HTTPS_PROXY", "all_proxy", "ALL_PROXY", "http_proxy", "HTTP_PROXY"];
const LOCALE_VARIABLES: [&str; 3] = ["LC_ALL", "LC_CTYPE", "LANG"];
const UTF8_LOCALE: &str = if cfg!(target_os = "macos") { "en_US.UTF-8" } else { "C.UTF-8" };
/// A check for updates would raise a question about a connection, and no hard link leads from a cache to the workspace.
const DEFAULTS_INSIDE_WALLS: [(&str, &str); 3] =
    [("NPM_CONFIG_UPDATE_NOTIFIER", "false"), ("PIP_DISABLE_PIP_VERSION_CHECK", "1"), ("UV_LINK_MODE", "copy")];
const FALLBACK_PATH: &str = "/usr/local/bin:/usr/bin:/bin";

#[derive(Debug, Clone)]
pub struct Environment {
    variables: BTreeMap<OsString, OsString>,
    /// The names in the call's own layer.
    given: Vec<String>,
}

impl Environment {
    /// Builds the first two layers.
    pub fn build(base_env: Option<&Env>) -> Result<Self, RpcError> {
        let mut variables: BTreeMap<OsString, OsString> = match base_env {
            Some(base_env) => {
                check_variables("base_env", base_env)?;
                base_env.iter().map(|(name, value)| (name.into(), value.into())).collect()
            }
            None => std::env::vars_os().collect(),
        };
        for name in NOT_INHERITED.iter().chain(&OTHER_PAGERS) {
            variables.remove(OsStr::new(name));
        }
        for (name, value) in DEFAULTS {
            variables.insert(name.into(), value.into());
        }
        variables.insert(git_editor::SCRIPT_VARIABLE.into(), git_editor::SCRIPT.as_str().into());
        variables.entry(SEQUENCE_EDITOR.into()).or_insert(git_editor::EDITOR.into());
        let is_set = |name: &&str| variables.get(OsStr::new(name)).is_some_and(|value| !value.is_empty());
        if !LOCALE_VARIABLES.iter().any(is_set) {
            variables.insert("LANG".into(), UTF8_LOCALE.into());
        }
        Ok(Self { variables, given: Vec::new() })
    }

    /// Adds the call's own layer.
    pub fn apply(&mut self, env: &Env) -> Result<(), RpcError> {
        check_variables("env", env)?;
        if cfg!(windows) {
            // Windows ignores case, so `PATH` must replace `Path`.
            let names: BTreeSet<OsString> = env.keys().map(|name| name.to_ascii_uppercase().into()).collect();
            self.variables.retain(|other, _| !names.contains(&other.to_ascii_uppercase()));
        }
        for (name, value) in env {
            self.set(name, value);
            self.given.push(name.clone());
        }
        Ok(())
    }

    /// The variables that rc files must leave as they are. Only names that a shell can assign to are among them.
    pub fn kept_names(&self) -> Vec<&str> {
        let ours = DEFAULTS.iter().map(|(name, _)| *name).filter(|name| *name != "TERM");
        let given =
            self.given.iter().map(String::as_str).filter(|name| is_shell_name(name) && !VOLATILE.contains(name));
        ours.chain(OTHER_PAGERS).chain([SEQUENCE_EDITOR]).chain(given).collect()
    }

    /// Gives a one-shot the editor that its `command` needs.
    pub fn choose_git_editor(&mut self, command: &str) {
        let is_given = self.given.iter().any(|name| name == "GIT_EDITOR");
        if !is_given && may_edit_with_git(command) {
            self.set("GIT_EDITOR", git_editor::EDITOR);
        }
    }

    /// Hashes all but the volatile variables.
    pub fn hash_stable(&self, hasher: &mut impl Hasher) {
        let stable: Vec<_> =
            self.variables.iter().filter(|(name, _)| !VOLATILE.iter().any(|other| name == other)).collect();
        stable.hash(hasher);
    }

    pub fn get(&self, name: &str) -> Option<&OsStr> {
        if let Some(value) = self.variables.get(OsStr::new(name)) {
            return Some(value);
        }
        if !cfg!(windows) {
            return None;
        }
        let (_, value) = self.variables.iter().find(|(other, _)| other.eq_ignore_ascii_case(name))?;
        Some(value)
    }

    pub fn set(&mut self, name: &str, value: impl Into<OsString>) {
        self.variables.insert(name.into(), value.into());
    }

    /// The daemon's own `PATH`, which stands in for that of a command that a client runs itself.
    pub fn daemon_search_path() -> String {
        std::env::var("PATH").unwrap_or_else(|_| FALLBACK_PATH.into())
    }

    pub fn has_agent_key(&self) -> bool {
        shelld_policy::has_agent_key(|name| self.get(name).is_some_and(|value| !value.is_empty()))
    }

    pub fn search_path(&self) -> String {
        match self.get("PATH") {
            Some(path) => path.to_string_lossy().into_owned(),
            None => FALLBACK_PATH.into(),
        }
    }

    /// A relative path starts at `base`. A name is looked for on the session's `PATH`, then on the daemon's.
    pub fn find_program(&self, files: &ClientFiles, name: &str, base: &Path) -> Option<PathBuf> {
        if name.contains(std::path::is_separator) {
            return Some(base.join(name))
                .filter(|path| files.access(path, || shelld_os::is_executable(path)) == Ok(true));
        }
        let search_paths =
            [self.search_path().into(), std::env::var_os("PATH").unwrap_or_default(), FALLBACK_PATH.into()];
        search_paths.iter().flat_map(std::env::split_paths).find_map(|folder| {
            let find = || shelld_os::find_programs(name, folder.as_os_str()).next();
            files.access(&folder.join(name), find).unwrap_or_default()
        })
    }

    /// The user's own HTTP proxy, as curl would choose it for HTTPS.
    pub fn proxy(&self) -> Option<Proxy> {
        let first_of =
            |names: &[&str]| names.iter().find_map(|name| self.get(name)?.to_str().filter(|value| !value.is_empty()));
        let url = first_of(&PROXY_VARIABLES)?.into();
        Some(Proxy { url, exceptions: first_of(&["no_proxy", "NO_PROXY"]).unwrap_or_default().into() })
    }

    /// Inside the walls a proxy would hide which host is meant, so the warden uses it instead. `shared` can be written.
    pub fn adapt_to_walls(&mut self, shared: &[PathBuf]) {
        for name in PROXY_VARIABLES {
            self.variables.remove(OsStr::new(name));
        }
        if self.get("TMPDIR").is_some_and(|folder| !is_in_any(folder.as_ref(), shared)) {
            self.variables.remove(OsStr::new("TMPDIR"));
        }
        for (name, value) in DEFAULTS_INSIDE_WALLS {
            self.variables.entry(name.into()).or_insert(value.into());
        }
    }

    /// Takes the folders off the `PATH` in which a program could have been planted from inside. Blocks.
    pub fn remove_from_search_path(&mut self, files: &ClientFiles, shared: &[PathBuf]) {
        let search_path = self.search_path();
        let safe_folders = std::env::split_paths(&search_path).filter(|folder| is_out_of_reach(files, folder, shared));
        let joined = std::env::join_paths(safe_folders).ok().filter(|joined| !joined.is_empty());
        self.set("PATH", joined.unwrap_or_else(|| FALLBACK_PATH.into()));
    }

    pub fn into_pairs(self) -> Vec<(OsString, OsString)> {
        self.variables.into_iter().collect()
    }
}

/// Whether neither the path nor where it leads is in one of the `shared` folders. Blocks.
pub fn is_out_of_reach(files: &ClientFiles, path: &Path, shared: &[PathBuf]) -> bool {
    let leads_elsewhere =
        || files.canonicalize(path).is_ok_and(|real| real.is_ok_and(|real| !is_in_any(&real, shared)));
    path.is_absolute() && !is_in_any(path, shared) && leads_elsewhere()
}

fn is_in_any(path: &Path, folders: &[PathBuf]) -> bool {
    folders.iter().any(|folder| path.starts_with(folder))
}

fn check_variables(param: &str, env: &Env) -> Result<(), RpcError> {
    for (name, value) in env {
        if !is_valid_name(name) || value.contains('\0') {
            return Err(RpcError::invalid_param(param, format!("{name:?} is no valid name, or its value holds a NUL")));
        }
    }
    Ok(())
}

fn is_shell_name(name: &str) -> bool {
    let is_word = name.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_');
    is_word && !name.starts_with(|first: char| first.is_ascii_digit())
}

fn is_valid_name(name: &str) -> bool {
    // Windows keeps each drive's folder in a variable whose name starts with `=`.
    let rest = if cfg!(unix) { name } else { name.strip_prefix('=').unwrap_or(name) };
    !name.is_empty() && !rest.contains(['\0', '='])
}
