//! The checks of what runs: the daemon, its version, the service and the shells.

use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::mpsc;
use std::time::Duration;
use std::{env, thread};

use shelld_client::service::Service;
use shelld_daemon::Config;
use shelld_protocol::{Info, InfoParams, PROTOCOL, Paths, VERSION};

use super::Finding;
use crate::context::Context;
use crate::failure::Result;
use crate::show;
use crate::verbs::daemon::running;

/// A daemon that is stopped or stuck accepts connections and never answers.
const ANSWER_TIMEOUT: Duration = Duration::from_secs(10);
const SHELLS: [&str; 7] = ["bash", "zsh", "dash", "sh", "pwsh", "powershell", "fish"];
const DEFAULT_SHELLS: &[&str] = if cfg!(windows) { &["pwsh", "powershell"] } else { &["bash", "sh"] };

pub fn daemon(context: &Context) -> (Finding, Option<Info>) {
    let (connector, (sender, answer)) = (context.connector.clone().any_protocol(), mpsc::channel());
    let ask = move || -> Result<_> { Ok(running(&connector)?.map(|client| client.call(&InfoParams {})).transpose()?) };
    thread::spawn(move || drop(sender.send(ask())));
    let paths = context.connector.paths();
    let log = show::path(&paths.daemon_log());
    let finding = match answer.recv_timeout(ANSWER_TIMEOUT) {
        Ok(Ok(Some(info))) => {
            return (Finding::ok(format!("running (pid {}) at {}", info.pid, show::path(&paths.socket()))), Some(info));
        }
        Ok(Ok(None)) if context.connector.is_inside_session() => Finding::fail(
            "not running, and none is started from inside a session",
            "run `shellctl daemon restart` in a terminal of your own",
        ),
        Ok(Ok(None)) => Finding::ok("not running; it is started when needed"),
        Ok(Err(failure)) => Finding::fail(failure, format!("see the permissions below, and {log}")),
        Err(_) => Finding::fail(
            format!("it gave no answer in {} s", ANSWER_TIMEOUT.as_secs()),
            format!("see {log}; end the shelld process that has no `keep` argument, which harms no session"),
        ),
    };
    (finding, None)
}

pub fn versions(running: Option<&Info>) -> Finding {
    let reinstall = "install shelld and shellctl together, from one release";
    let Some(program) = shelld_client::daemon_program() else {
        return Finding::fail("shelld is neither beside shellctl nor on PATH", reinstall);
    };
    let place = show::path(&program);
    let said = match Command::new(&program).arg("--version").stdin(Stdio::null()).output() {
        Ok(output) => String::from_utf8_lossy(&output.stdout).into_owned(),
        Err(error) => return Finding::fail(format!("cannot run {place}: {error}"), reinstall),
    };
    let installed = said.trim().strip_prefix("shelld ").unwrap_or("of no known version");
    if installed != VERSION {
        return Finding::warn(format!("shellctl is {VERSION}, and {place} is {installed}"), reinstall);
    }
    let restart = format!("run `shellctl daemon restart` to change over to {VERSION}; sessions run on");
    match running {
        Some(Info { version, protocol, .. }) if *protocol != PROTOCOL => Finding::fail(
            format!("the running daemon ({version}) speaks protocol {protocol}, and shellctl speaks {PROTOCOL}"),
            restart,
        ),
        Some(Info { version, .. }) if version != VERSION => {
            Finding::warn(format!("the running daemon is {version}, and {VERSION} is installed"), restart)
        }
        _ => Finding::ok(format!("{VERSION}, protocol {PROTOCOL}, at {place}")),
    }
}

pub fn service(paths: &Paths) -> Finding {
    let service = match Service::find(paths) {
        Ok(Some(service)) => service,
        Ok(None) => return Finding::ok("none; `shellctl service install` starts the daemon at login"),
        Err(_) => return Finding::ok("none for this folder; the installed one serves another SHELLD_HOME"),
    };
    let (manager, remedy) = (service.manager().name(), "run `shellctl service install` again");
    match service.check_enabled() {
        _ if !service.runs_own_daemon() => Finding::warn(format!("{manager} runs a shelld from elsewhere"), remedy),
        Err(error) => Finding::warn(format!("installed, and not enabled: {error}"), remedy),
        Ok(()) => Finding::ok(format!("{manager} starts the daemon at login")),
    }
}

pub fn shells(config: &Config) -> Finding {
    let found: Vec<_> = SHELLS.into_iter().filter(|name| find(name).is_some()).collect();
    let wanted = config.shell.as_deref().map_or_else(|| DEFAULT_SHELLS.to_vec(), |shell| vec![shell]);
    let remedy = "install it, or set `shell` in config.toml to one that is installed";
    match wanted.iter().find_map(|name| find(name)) {
        None => Finding::fail(format!("the default shell, {}, was not found", wanted[0]), remedy),
        Some(path) if path.file_stem().is_some_and(|name| name == "fish") => {
            Finding::warn("the default shell is fish, which serves only for one-shots", "set `shell` to bash or zsh")
        }
        Some(path) => Finding::ok(format!("{}; the default is {}", found.join(", "), show::path(&path))),
    }
}

fn find(name: &str) -> Option<PathBuf> {
    if name.contains(std::path::is_separator) {
        return Some(name.into()).filter(|path: &PathBuf| shelld_os::is_executable(path));
    }
    let suffix = if Path::new(name).extension().is_some() { "" } else { env::consts::EXE_SUFFIX };
    let folders = env::var_os("PATH")?;
    let mut places = env::split_paths(&folders).map(|folder| folder.join(format!("{name}{suffix}")));
    places.find(|path| path.is_absolute() && shelld_os::is_executable(path))
}
