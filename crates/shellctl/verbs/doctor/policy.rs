//! The check of the user's policy file and of the projects' own that hold in the workspace.

use std::env;
use std::io::ErrorKind::{NotADirectory, NotFound};
use std::path::{Path, PathBuf};

use shelld_protocol::{Paths, WORKSPACE_POLICY};

use super::Finding;
use crate::shelld_program::{self, Error};
use crate::show;

pub fn check(paths: &Paths, folder: Option<PathBuf>) -> Finding {
    let mut files = vec![paths.policy()];
    if let Some(folder) = folder
        && let Ok(workspace) = shelld_os::workspace_root(&folder, env::home_dir().as_deref())
    {
        for checkout in shelld_os::checkouts(&workspace, env::home_dir().as_deref(), &shelld_os::DirectCalls) {
            let roots = std::iter::once(checkout.root).chain(checkout.main_worktree);
            files.extend(roots.map(|root| root.join(WORKSPACE_POLICY)));
        }
    }
    files.retain(|file| !is_absent(file));
    if files.is_empty() {
        return Finding::ok("the default: reads pass and the rest asks; `shellctl trust` loosens a workspace");
    }

    let mut details = Vec::new();
    for file in files {
        let place = show::path(&file);
        match shelld_program::verify_policy(&file) {
            Ok(()) => details.push(format!("{place} is valid")),
            Err(Error::Failed(problem)) => {
                return Finding::fail(problem, "mend the file; until then nothing is allowed without asking");
            }
            Err(Error::Unavailable) => return Finding::not_checked(&place),
        }
    }
    Finding::ok(details.join("; "))
}

/// A file that cannot be looked at is not absent, and its check says what is wrong.
fn is_absent(file: &Path) -> bool {
    file.symlink_metadata().is_err_and(|error| matches!(error.kind(), NotFound | NotADirectory))
}
