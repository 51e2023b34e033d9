//! Reads what each host passes to its shell.

use std::env;
use std::io::{self, IsTerminal};
use std::path::{Path, PathBuf};

use shelld_protocol::{HostApproval, Paths};

use super::claude_wrapper::ClaudeWrapper;
use super::handover::{Handover, Key};
use crate::failure::{Failure, Result};
use crate::hosts::{CallDetails, HookMode, Host};

/// opencode's plugin tells of a command through variables with this prefix.
pub const PLUGIN_VARIABLE_PREFIX: &str = "SHELLD_OPENCODE_";

/// One start of a host's launcher.
pub struct Call<'a> {
    pub host: &'static Host,
    pub arguments: &'a [String],
    pub shell: &'a str,
    pub mode: HookMode,
    pub cwd: &'a Path,
    pub paths: &'a Paths,
}

/// A command of the model, and how its host wants it run.
pub struct Request {
    pub command: String,
    pub shell: String,
    /// All that the host has asked its shell to run.
    pub script: String,
    /// The host's own code before the command.
    pub preamble: String,
    /// Where the host expects the shell's folder after a command that has succeeded.
    pub folder_file: Option<PathBuf>,
    /// The host reads until background jobs have closed their output too.
    pub waits_for_jobs: bool,
    /// The host's own sandbox holds this process, and may keep it from the daemon.
    pub is_in_hosts_sandbox: bool,
    pub handover: Handover,
}

impl Call<'_> {
    fn handover_for(&self, command: &str) -> Option<Handover> {
        Handover::read(self.paths, &Key { host: self.host.name, cwd: self.cwd, command })
    }

    /// The request to run `script` as it is, for which the host has settled nothing.
    fn whole(&self, script: &str) -> Request {
        Request {
            command: script.into(),
            shell: self.shell.into(),
            script: script.into(),
            preamble: String::new(),
            folder_file: None,
            waits_for_jobs: !io::stdout().is_terminal(),
            is_in_hosts_sandbox: false,
            handover: Handover { workspace: self.cwd.into(), approval: None, needs_walls: false },
        }
    }

    /// The script after `-c` or a group of flags that ends with it. `None` if there is only a terminal to read.
    fn script(&self) -> Result<Option<&str>> {
        let is_flag = |word: &String| word.starts_with('-');
        let gives_script = |word: &String| is_flag(word) && !word.starts_with("--") && word.contains('c');
        match self.arguments {
            flags if flags.iter().all(|word| is_flag(word) && !gives_script(word)) && io::stdin().is_terminal() => {
                Ok(None)
            }
            [flags @ .., script] if flags.iter().all(is_flag) && flags.iter().any(gives_script) => Ok(Some(script)),
            _ => Err(Failure::other("the agent's shell takes only `-c COMMAND`")),
        }
    }
}

pub fn from_claude_code(call: &Call) -> Result<Option<Request>> {
    let [script] = call.arguments else { return Err(Failure::other("Claude Code's prefix takes one script")) };
    let shell = call.host.hook.map_or("bash".into(), |hook| (hook.shell)(&CallDetails::default()));
    let is_in_hosts_sandbox = env::var_os("SANDBOX_RUNTIME").is_some();
    let mut request = Request { shell, waits_for_jobs: false, is_in_hosts_sandbox, ..call.whole(script) };
    let wrapper = ClaudeWrapper::parse(script);
    let handover = wrapper.as_ref().and_then(|wrapper| call.handover_for(&wrapper.command));
    // Once the hook has seen the command come from Claude Code, the rest is what the user's own settings have added.
    if let Some(wrapper) = wrapper.filter(|wrapper| handover.is_some() || wrapper.has_usual_preamble()) {
        request.command = wrapper.command;
        request.preamble = wrapper.preamble;
        request.folder_file = Some(wrapper.folder_file);
    }
    match handover {
        Some(handover) => request.handover = handover,
        None => request.handover.workspace = folder_of_host("CLAUDE_PID").unwrap_or_else(|| call.cwd.into()),
    }
    Ok(Some(request))
}

pub fn from_gemini(call: &Call) -> Result<Option<Request>> {
    let Some(script) = call.script()? else { return Ok(None) };
    let mut request = call.whole(script);
    // Gemini switches these off before each command.
    request.preamble = "shopt -u promptvars nullglob extglob nocaseglob dotglob; ".into();
    if let Some(handover) = call.handover_for(script) {
        request.handover = handover;
    }
    Ok(Some(request))
}

/// opencode has no hook. Its plugin tells what a handover would.
pub fn from_opencode(call: &Call) -> Result<Option<Request>> {
    let Some(script) = call.script()? else { return Ok(None) };
    let from_plugin = |name: &str| env::var_os(format!("{PLUGIN_VARIABLE_PREFIX}{name}"));
    let workspace = from_plugin("FOLDER").map(PathBuf::from).or_else(|| folder_of_host("OPENCODE_PID"));
    let is_set = |name: &str| from_plugin(name).is_some_and(|value| value == "1");
    let needs_walls = is_set("CONFINED");
    let approval = if is_set("ASKED") {
        Some(HostApproval::Person)
    } else {
        (call.mode == HookMode::Guard && !needs_walls).then_some(HostApproval::Permitted)
    };
    let handover = Handover { workspace: workspace.unwrap_or_else(|| call.cwd.into()), approval, needs_walls };
    Ok(Some(Request { handover, ..call.whole(script) }))
}

/// The model chooses a command's folder, which must not choose the workspace and so the walls.
fn folder_of_host(pid_variable: &str) -> Option<PathBuf> {
    shelld_os::cwd(env::var(pid_variable).ok()?.parse().ok()?)
}
