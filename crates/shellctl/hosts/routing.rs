//! What must be known about a host in order to run its own shell tool in shelld.

use std::path::{Path, PathBuf};

use serde_json::Value;

use crate::failure::Result;
use crate::route::{Call, Request};

/// The launcher's folder, within the host's own. There the policy and the walls protect it as a setting.
pub const LAUNCHER_FOLDER: &str = "shelld";

pub struct Routing {
    /// The host's folder of settings, given the user's home folder.
    pub folder: fn(&Path) -> PathBuf,
    pub method: Method,
    /// What the launcher does before it starts shellctl.
    pub launcher_start: &'static str,
    pub extra_file: Option<ExtraFile>,
    /// Reads the launcher's arguments. `None` means that they hold no command.
    pub request: fn(&Call) -> Result<Option<Request>>,
    /// The host does not tell the model a command's exit code.
    pub hides_exit_code: bool,
}

/// How the host is made to start the launcher.
pub enum Method {
    /// This variable, under `env` in the hook's file, names it.
    Prefix(&'static str),
    /// This key, in the MCP server's file, names it in place of a shell.
    Shell(&'static str),
    /// The hook rewrites each command, and this gives the tool's new input.
    Rewrite(fn(&Rewrite) -> Value),
}

/// A further file of shelld's own in the host's folder.
pub struct ExtraFile {
    pub path: &'static str,
    /// What `init` calls it.
    pub label: &'static str,
    /// Its text, given the launcher and its present text.
    pub text: fn(&Path, &str) -> String,
}

/// A command that the hook lets through.
pub struct Rewrite<'a> {
    pub launcher: &'a Path,
    /// What the model has passed to the tool.
    pub input: &'a Value,
    pub command: &'a str,
    pub cwd: &'a Path,
    pub is_allowed: bool,
    /// The policy alone decides, so the host need not ask.
    pub skips_hosts_question: bool,
}

impl Routing {
    /// Where the launcher is, unless it stands in for a shell that the user has chosen.
    pub fn usual_launcher(&self, home: &Path) -> PathBuf {
        let name = if matches!(self.method, Method::Prefix(_)) { "shell" } else { "bash" };
        (self.folder)(home).join(LAUNCHER_FOLDER).join(name)
    }
}

/// How a command begins that the hook has rewritten.
pub fn start_of_rewritten(launcher: &Path) -> String {
    format!("exec {} -c", shlex::try_quote(&launcher.to_string_lossy()).unwrap_or_default())
}
