//! What the system says about a session's processes.

use std::collections::HashSet;
use std::path::PathBuf;
use std::time::Duration;

use shelld_os::Process;
use tokio::time::timeout;

use crate::client_files::{SLOW_JOB, with_client_files};

/// A process that ends sooner than this, as the upkeep that git detaches after a commit does, is no job.
pub const MIN_JOB_AGE: Duration = Duration::from_millis(200);

/// The processes that decide which others count as background jobs.
pub struct ProcessTree {
    pub keeper: u32,
    /// The first process of a confined session.
    pub init: Option<u32>,
    /// `None` once it has exited.
    pub shell: Option<u32>,
    pub is_shell_single_threaded: bool,
    pub is_running_command: bool,
}

/// The processes that are alive besides the shell and its running command.
#[derive(Default, PartialEq)]
pub struct Background {
    pub jobs: u32,
    /// Those that are too young to be told from a short-lived helper.
    pub young: u32,
}

impl Background {
    pub fn is_empty(&self) -> bool {
        *self == Self::default()
    }
}

impl ProcessTree {
    pub fn background(&self) -> Background {
        let mut background = Background::default();
        if let Some(shell) = self.shell
            && !self.is_running_command
            && self.is_shell_single_threaded
            && shelld_os::are_only_descendants(self.keeper, &Vec::from_iter(self.init.into_iter().chain([shell])))
        {
            return background;
        }
        let processes = shelld_os::descendants(self.keeper);
        let mut command_groups = Vec::new();
        if self.is_running_command
            && let Some(shell) = processes.iter().find(|process| Some(process.pid) == self.shell)
        {
            command_groups = vec![shell.group, shell.foreground_group];
        }
        let is_in_background = |process: &&Process| {
            !process.zombie
                && ![self.shell, self.init].contains(&Some(process.pid))
                && !command_groups.contains(&process.group)
        };
        // Parents come first, and whatever a job starts belongs to it at once.
        let mut jobs = HashSet::new();
        for process in processes.iter().filter(is_in_background) {
            if jobs.contains(&process.parent) || self.is_job(process) {
                jobs.insert(process.pid);
            } else {
                background.young += 1;
            }
        }
        Background { jobs: jobs.len() as u32, ..background }
    }

    fn is_job(&self, process: &Process) -> bool {
        // No reply waits for helpers while a command runs, so what the shell itself has started counts at once.
        if self.is_running_command && Some(process.parent) == self.shell {
            return true;
        }
        match shelld_os::age(process.pid) {
            Some(age) => age >= MIN_JOB_AGE,
            None => shelld_os::is_alive(process.pid),
        }
    }
}

/// A process's folder, as text that JSON can carry.
pub fn cwd_of(pid: u32) -> Option<PathBuf> {
    shelld_os::cwd(pid).map(to_utf8)
}

/// A shell's `$PWD` can be set to anything, so the folder that it `reported` counts only if the system agrees.
pub async fn verified_cwd(pid: u32, reported: PathBuf) -> PathBuf {
    let Some(real) = shelld_os::cwd(pid).filter(|real| *real != reported) else { return reported };
    let fallback = to_utf8(real.clone());
    let comparison = with_client_files(move |files| {
        let agrees = files.canonicalize(&reported)?.is_ok_and(|path| path == real);
        let is_deleted = !agrees && !files.access(&real, || real.exists())?;
        Ok(if agrees || is_deleted { reported } else { to_utf8(real) })
    });
    // The session is locked meanwhile, and the system's name for the folder is never wrong.
    match timeout(SLOW_JOB, comparison).await {
        Ok(Ok(cwd)) => cwd,
        _ => fallback,
    }
}

fn to_utf8(path: PathBuf) -> PathBuf {
    path.to_string_lossy().into_owned().into()
}
