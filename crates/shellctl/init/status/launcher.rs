//! Checks the launcher, through which a host's own shell tool runs its commands in shelld.

use std::fs;
use std::path::{Path, PathBuf};

use super::{Found, Problem, missing_program, trial};
use crate::hosts::routing::Method;
use crate::hosts::{HookMode, Host};
use crate::init::routing::{Router, Switch};
use crate::init::{Change, Program};
use crate::show;

/// What the host's files say about its shell tool.
#[derive(Default)]
pub struct Launcher {
    /// `None` if the shell tool is not routed.
    pub path: Option<PathBuf>,
    pub is_enforcing: bool,
    switch: Option<Switch>,
}

impl Launcher {
    pub fn read(host: &'static Host, home: &Path, program: &Program) -> Self {
        let Some(routing) = host.routing else { return Self::default() };
        let router = Router { host, routing, home, program, mode: HookMode::Guard };
        // A file that cannot be read is reported by another check.
        let Ok(switch) = router.find_switch(&mut Vec::new()) else { return Self::default() };
        let mut path = router.installed_launcher(switch.as_ref());
        // Where no setting names the launcher, only the file that was written with it shows that it is missing.
        let has_extra_file =
            routing.extra_file.as_ref().is_some_and(|file| (routing.folder)(home).join(file.path).exists());
        if switch.is_none() && has_extra_file {
            path = Some(routing.usual_launcher(home));
        }
        let script = path.as_ref().and_then(|path| fs::read_to_string(path).ok()).unwrap_or_default();
        Self { path, is_enforcing: script.contains(" --enforce -- "), switch }
    }
}

pub fn check(found: &Found) -> Vec<Problem> {
    let Some(routing) = found.host.routing else { return Vec::new() };
    // A host with a prefix starts its hooks through that too.
    let carries_hooks = matches!(routing.method, Method::Prefix(_));
    let Some(path) = &found.launcher.path else {
        return Vec::from_iter(missing_prefix_of_user(found).filter(|_| carries_hooks));
    };
    if let Some(mut problem) = missing_program("shell tool", &path.to_string_lossy()) {
        problem.detail +=
            if carries_hooks { ", so its hooks are silently off" } else { ", so its commands do not run in shelld" };
        return vec![problem];
    }
    if found.may_start
        && let Err(error) = trial::run_launcher(path)
    {
        return vec![Problem::failure(format!("its launcher {} {error}", show::path(path)))];
    }
    outdated_files(found)
}

fn missing_prefix_of_user(found: &Found) -> Option<Problem> {
    let switch = found.launcher.switch.as_ref()?;
    // Flags may follow the program.
    let program = switch.value.as_ref()?.split(" -").next()?;
    let mut problem = missing_program("shell tool", program)?;
    problem.detail += ", so its hooks are silently off";
    Some(problem.with_remedy(format!("mend or remove that prefix in {}", show::path(&switch.file))))
}

/// The files of the routing that `init` would write anew.
fn outdated_files(found: &Found) -> Vec<Problem> {
    let Some(routing) = found.host.routing else { return Vec::new() };
    // `init` may have known this program by another of its links.
    let installed_path = found.server_words().first().copied().filter(|word| found.program.is_at(word));
    let program =
        Program { path: installed_path.unwrap_or(&found.program.path).into(), home: found.program.home.clone() };
    let mode = HookMode::from_flag(found.is_enforcing());
    let router = Router { host: found.host, routing, home: found.home, program: &program, mode };
    let rows = router.plan(true, &mut Vec::new()).map(|own_files| own_files.rows).unwrap_or_default();
    let changed = rows.iter().filter(|row| row.change != Change::Unchanged);
    changed.map(|row| Problem::warning(format!("{} is missing or out of date", show::path(&row.file)))).collect()
}
