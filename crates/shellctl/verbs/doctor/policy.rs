//! The check of the policy files.
//!
//! `shelld` does the reading. Its word is the one that counts, and linking the policy into this program would slow the
//! start of every hook.

use std::env;
use std::io::ErrorKind::{NotADirectory, NotFound};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use shelld_protocol::{Paths, WORKSPACE_POLICY};

use super::Finding;
use crate::show;

pub fn check(paths: &Paths, folder: Option<PathBuf>) -> Finding {
    let workspace = folder.and_then(|folder| shelld_os::workspace_root(&folder, env::home_dir().as_deref()).ok());
    let files = [paths.policy()].into_iter().chain(workspace.map(|root| root.join(WORKSPACE_POLICY)));
    let is_absent =
        |file: &Path| file.symlink_metadata().is_err_and(|error| matches!(error.kind(), NotFound | NotADirectory));
    match files.filter(|file| !is_absent(file)).map(|file| verify(&file)).collect::<Result<Vec<_>, _>>() {
        Ok(valid) if valid.is_empty() => {
            Finding::ok("the default: reads pass and the rest asks; `shellctl trust` loosens a workspace")
        }
        Ok(valid) => Finding::ok(valid.join("; ")),
        Err(finding) => finding,
    }
}

fn verify(file: &Path) -> Result<String, Finding> {
    let ask = |program| Command::new(program).arg("verify-policy").arg(file).stdin(Stdio::null()).output().ok();
    let (answer, place) = (shelld_client::daemon_program().and_then(ask), show::path(file));
    match answer.as_ref().map(|answer| (answer.status.code(), String::from_utf8_lossy(&answer.stdout))) {
        Some((Some(0), _)) => Ok(format!("{place} is valid")),
        Some((Some(1), problem)) => {
            Err(Finding::fail(problem.trim_end(), "mend the file; until then nothing is allowed without asking"))
        }
        _ => Err(Finding::warn(
            format!("shelld did not check {place}"),
            "install shelld and shellctl together, from one release",
        )),
    }
}
