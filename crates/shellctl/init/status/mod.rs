//! Tells whether what `init` once installed still works, and is still what it would install.

mod launcher;
mod trial;

use std::fs;
use std::path::{Path, PathBuf};

use serde_json::Value;
use shelld_os::TextFile;
use shelld_protocol::HOME_VARIABLE;

use self::launcher::Launcher;
use super::hooks::{self, Summary};
use super::toml::PASSED_VARIABLES_KEY;
use super::trust::{HOW_TO_GRANT, Trust};
use super::{EditResult, Program, ServerEntry, home_folder, yaml};
use crate::context::Context;
use crate::failure::Result;
use crate::hosts::settings_file::{self, items};
use crate::hosts::switches::{Installation, Part};
use crate::hosts::{HOSTS, Host, Operation, SERVER_NAME, Setting, SettingKind};
use crate::show;

/// A host that `init` has set up.
pub struct SetUp {
    pub host: &'static Host,
    is_enforcing: bool,
    /// Whether its own shell tool could run in shelld, and does not.
    pub lacks_routing: bool,
    pub problems: Vec<Problem>,
}

pub struct Problem {
    /// Whether something does not work that the user relies on, as opposed to being out of date or not yet granted.
    pub is_failure: bool,
    /// A clause about the host, such as "its hook misses Read".
    pub detail: String,
    /// `None` if running `init` again mends it.
    pub remedy: Option<String>,
}

/// What a host's files hold.
struct Found<'a> {
    host: &'static Host,
    home: &'a Path,
    program: &'a Program,
    /// The folder whose own settings count too.
    project: Option<&'a Path>,
    /// Whether the commands in the files may be started.
    may_start: bool,
    hook_file: Option<PathBuf>,
    hooks: Vec<Summary>,
    server_file: PathBuf,
    /// The MCP server's entry, or null.
    server: Value,
    launcher: Launcher,
}

/// Each gives the problems of one kind.
const CHECKS: &[fn(&Found) -> Vec<Problem>] =
    &[broken_hook, broken_server, launcher::check, switched_off, outdated_hook, outdated_server, missing_trust];

impl SetUp {
    /// The command that mends it and keeps the user's choices.
    pub fn init_command(&self) -> String {
        self.routing_command() + if self.lacks_routing { " --no-route" } else { "" }
    }

    /// The command that also routes its shell tool.
    pub fn routing_command(&self) -> String {
        format!("shellctl init {}{}", self.host.name, if self.is_enforcing { " --enforce" } else { "" })
    }
}

impl Problem {
    pub fn failure(detail: impl ToString) -> Self {
        Self { is_failure: true, detail: detail.to_string(), remedy: None }
    }

    pub fn warning(detail: impl ToString) -> Self {
        Self { is_failure: false, ..Self::failure(detail) }
    }

    pub fn with_remedy(self, remedy: String) -> Self {
        Self { remedy: Some(remedy), ..self }
    }
}

/// Without `may_start`, the files are only read.
pub fn find_all(context: &Context, may_start: bool) -> Result<Vec<SetUp>> {
    let home = home_folder()?;
    let program = Program::find(context)?;
    let project = context.workspace().ok();
    Ok(HOSTS.iter().filter_map(|host| find(host, &home, &program, project.as_deref(), may_start)).collect())
}

fn find(host: &'static Host, home: &Path, program: &Program, project: Option<&Path>, may_start: bool) -> Option<SetUp> {
    let mut found = Found {
        host,
        home,
        program,
        project,
        may_start,
        hook_file: None,
        hooks: Vec::new(),
        server_file: PathBuf::new(),
        server: Value::Null,
        launcher: Launcher::read(host, home, program),
    };
    let mut problems = Vec::new();
    // `Remove` lists every file that may hold an entry.
    for setting in (host.settings)(home, Operation::Remove).ok()? {
        if let Err(error) = found.read(&setting)
            && mentions_shellctl(&setting.file)
        {
            let file = show::path(&setting.file);
            problems
                .push(Problem::failure(format!("{file} cannot be read: {error}")).with_remedy(format!("mend {file}")));
        }
    }
    let is_readable = problems.is_empty();
    if is_readable {
        if found.hooks.is_empty() && found.server.is_null() && found.launcher.path.is_none() {
            return None;
        }
        problems.extend(CHECKS.iter().flat_map(|check| check(&found)));
    }
    let lacks_routing = cfg!(unix) && is_readable && host.routing.is_some() && found.launcher.path.is_none();
    Some(SetUp { host, is_enforcing: found.is_enforcing(), lacks_routing, problems })
}

/// A broken file without that name shows no sign that the host was set up.
fn mentions_shellctl(file: &Path) -> bool {
    fs::read(file).is_ok_and(|bytes| String::from_utf8_lossy(&bytes).contains("shellctl"))
}

impl Found<'_> {
    fn read(&mut self, setting: &Setting) -> EditResult<()> {
        let text = || TextFile::read(&setting.file).map(|file| file.text).map_err(|error| error.to_string());
        let server = match setting.kind {
            SettingKind::Hook(_) => {
                self.hook_file = Some(setting.file.clone());
                self.hooks = hooks::summarize(&text()?, self.program)?;
                return Ok(());
            }
            SettingKind::JsonServer(key) | SettingKind::TomlServer(key) => {
                settings_file::read(&setting.file)?[key][SERVER_NAME].clone()
            }
            SettingKind::YamlServer { key, .. } => yaml::read_server(&text()?, key)?,
        };
        // Of two files, the first wins, unless it only adds an option to the other's entry.
        if self.server["command"].is_null() && (self.server.is_null() || !server.is_null()) {
            self.server_file = setting.file.clone();
            self.server = server;
        }
        Ok(())
    }

    fn is_enforcing(&self) -> bool {
        self.launcher.is_enforcing || self.hooks.iter().any(Summary::is_enforcing)
    }

    /// The server's program and its arguments, which one host keeps in a single list.
    fn server_words(&self) -> Vec<&str> {
        let command = &self.server["command"];
        let words = [command].into_iter().chain(items(command)).chain(items(&self.server["args"]));
        words.filter_map(Value::as_str).collect()
    }
}

fn broken_hook(found: &Found) -> Vec<Problem> {
    let Some(hook) = found.host.hook else { return Vec::new() };
    let mut tried = Vec::new();
    for entry in &found.hooks {
        if let Some(problem) = missing_program("hook", &entry.words[0]) {
            return vec![problem];
        }
        if entry.host_name() != Some(found.host.name) {
            return vec![Problem::failure(format!("its hook is not `shellctl hook {}`", found.host.name))];
        }
        if found.may_start && !tried.contains(&&entry.command) {
            tried.push(&entry.command);
            if let Err(error) = trial::run_hook(hook, &entry.command, found.program.is_at(&entry.words[0])) {
                return vec![Problem::failure(format!("its hook {error}"))];
            }
        }
    }
    Vec::new()
}

fn broken_server(found: &Found) -> Vec<Problem> {
    let words = found.server_words();
    let Some((program, args)) = words.split_first() else { return Vec::new() };
    if let Some(problem) = missing_program("MCP server", program) {
        return vec![problem];
    }
    if found.may_start
        && let Err(error) = trial::run_server(program, args, &found.server[found.host.server_environment_key])
    {
        let problem = Problem::failure(format!("its MCP server {error}"));
        if found.program.is_at(program) && args.len() > 1 && args[0] == "mcp" {
            // `init` would keep the flags.
            return vec![problem.with_remedy(format!("mend the server's flags in {}", show::path(&found.server_file)))];
        }
        return vec![problem];
    }
    Vec::new()
}

fn missing_program(part: &str, word: &str) -> Option<Problem> {
    let program = Path::new(word);
    if !program.is_absolute() || shelld_os::is_executable(program) {
        return None;
    }
    let state = if program.exists() { "not executable" } else { "gone" };
    Some(Problem::failure(format!("its {part} runs {word}, which is {state}")))
}

fn switched_off(found: &Found) -> Vec<Problem> {
    let installation = Installation {
        hook_file: found.hook_file.as_deref(),
        server_file: &found.server_file,
        project: found.project,
        launcher: found.launcher.path.as_deref(),
        hook_commands: found.hooks.iter().map(|entry| entry.command.as_str()).collect(),
    };
    let mut problems = Vec::new();
    for switch in (found.host.switches)(&installation) {
        let problem = match switch.part {
            Part::Hook if found.hooks.is_empty() => continue,
            Part::Hook => Problem::failure(format!("`{}` switches its hook off", switch.setting)),
            Part::Server => Problem::warning(format!("`{}` switches its MCP server off", switch.setting)),
            Part::Routing => Problem::warning(format!("`{}` keeps its shell tool out of shelld", switch.setting)),
        };
        problems.push(problem.with_remedy(format!("change `{}` in {}", switch.setting, show::path(&switch.file))));
    }
    problems
}

fn outdated_hook(found: &Found) -> Vec<Problem> {
    let Some(hook) = found.host.hook else { return Vec::new() };
    if found.hooks.is_empty() {
        return vec![Problem::warning("it has no hook")];
    }
    let mut details = Vec::new();
    for (event, _) in hook.events {
        let entries: Vec<_> = found.hooks.iter().filter(|entry| entry.event == *event).collect();
        let names = hook.tools.iter().map(|(name, _)| *name);
        let missed: Vec<_> = names.filter(|name| !entries.iter().any(|entry| entry.matches_tool(name))).collect();
        if entries.is_empty() {
            details.push(format!("it has no hook for {event}"));
        } else if !missed.is_empty() {
            details.push(format!("its hook misses {}", missed.join(", ")));
        }
    }
    details.dedup();
    if found.hooks.iter().any(|entry| !entry.waits_long_enough(hook)) {
        details.push("its hook's `timeout` is too short".into());
    }
    details.extend(found.hooks.iter().find_map(|entry| other_program(found, "hook", &entry.words[0])));
    details.into_iter().map(Problem::warning).collect()
}

/// A program that is missing has been reported as a failure.
fn other_program(found: &Found, part: &str, word: &str) -> Option<String> {
    let is_other = !found.program.is_at(word) && missing_program(part, word).is_none();
    is_other.then(|| format!("its {part} runs {word}, and not {}", found.program.path))
}

fn outdated_server(found: &Found) -> Vec<Problem> {
    let Found { host, server, .. } = found;
    let Some(installed_program) = found.server_words().first().copied() else {
        return vec![Problem::warning("it has no MCP server")];
    };
    let mut details = Vec::from_iter(other_program(found, "MCP server", installed_program));
    let entry = ServerEntry::new(host, &Program { path: installed_program.into(), home: None });
    let mut fields = entry.fields_to_set(|name| server.get(name).cloned());
    fields.retain(|(name, value)| server[name] != *value);
    if !fields.is_empty() {
        let names: Vec<_> = fields.iter().map(|(name, _)| format!("`{name}`")).collect();
        details.push(format!("its MCP server's entry is out of date in {}", names.join(", ")));
    }
    let passed = items(&server[PASSED_VARIABLES_KEY]);
    let is_passed = |name: &str| passed.contains(&name.into()) || !server[host.server_environment_key][name].is_null();
    if !host.withheld_variables.iter().all(|name| is_passed(name)) {
        details.push("its MCP server's entry does not pass on variables such as SSH_AUTH_SOCK".into());
    }
    if server[host.server_environment_key][HOME_VARIABLE].as_str() != found.program.home.as_deref() {
        details.push(format!("its MCP server has another {HOME_VARIABLE} than this shell"));
    }
    details.into_iter().map(Problem::warning).collect()
}

fn missing_trust(found: &Found) -> Vec<Problem> {
    let trust = Trust::read(found.host);
    let ours = trust.ours(found.program);
    let problem = if ours.iter().any(|hook| !hook.is_enabled) {
        Problem::failure("its hook is switched off")
    } else if ours.iter().all(|hook| hook.is_trusted) {
        return Vec::new();
    } else if ours.iter().any(|hook| hook.is_trusted) {
        Problem::warning("it skips those entries of its hook that you have not trusted")
    } else {
        Problem::warning("it skips its hook until you trust it")
    };
    vec![problem.with_remedy(format!("start {} and {HOW_TO_GRANT}", found.host.title))]
}
