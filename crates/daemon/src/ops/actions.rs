//! The actions that a client names itself, for `approval.check`, `approval.request` and `audit.report`.

use std::ffi::OsStr;

use shelld_protocol::{Action, ErrorKind, RpcError, limits, shorten};

use crate::approval::Description;
use crate::client_files::ClientFiles;
use crate::shell::Environment;
use crate::util::validate;
use crate::workspace::{Workspace, removed_folder};

const KINDS: &str = "a client may name the kinds `command`, `read_file`, `write_file`, `fetch` and `search_web`";
/// The bound on a path, a URL or a query.
const MAX_TARGET_BYTES: usize = 32 << 10;

/// Checks the action, and cuts its preview to what is kept.
pub fn check(action: &mut Action) -> Result<(), RpcError> {
    match action {
        Action::Command { command, .. } => validate::command("action.command", command),
        Action::ReadFile { path } => check_target(path.as_os_str()),
        Action::WriteFile { path, preview, .. } => {
            *preview = preview.as_deref().map(|preview| shorten(preview, limits::PREVIEW_CHARS));
            check_target(path.as_os_str())
        }
        Action::Fetch { url } => check_target(OsStr::new(url)),
        Action::SearchWeb { query } => check_target(OsStr::new(query)),
        _ => Err(RpcError::invalid_param("action.kind", KINDS)),
    }
}

/// Reads the params `workspace`, `action` and `actions`. Blocks.
pub fn describe(
    files: &ClientFiles,
    workspace: Workspace,
    action: Option<Action>,
    actions: Option<Vec<Action>>,
) -> Result<Description, RpcError> {
    let mut actions = match (action, actions) {
        (Some(action), None) => vec![action],
        (None, Some(actions)) if !actions.is_empty() => actions,
        _ => return Err(RpcError::invalid_param("action", "give either `action`, or `actions` with at least one")),
    };
    if actions.len() > limits::ACTIONS {
        return Err(ErrorKind::Limit.because(format!("a call may have {} `actions`", limits::ACTIONS)));
    }
    for action in &mut actions {
        check(action)?;
    }
    for action in &mut actions {
        if let Action::Command { cwd: Some(cwd), .. } = action {
            let removed = |error| removed_folder(files, &workspace.folder.join(&cwd)).ok_or(error);
            *cwd = workspace.cwd(files, Some(cwd)).or_else(removed)?;
        }
    }
    Ok(Description {
        workspace: workspace.root,
        cwd: workspace.folder,
        search_path: Environment::daemon_search_path(),
        actions,
        ..Description::default()
    })
}

fn check_target(target: &OsStr) -> Result<(), RpcError> {
    if target.is_empty() || target.len() > MAX_TARGET_BYTES {
        let problem = format!("its path, URL or query must have from 1 to {MAX_TARGET_BYTES} bytes");
        return Err(RpcError::invalid_param("action", problem));
    }
    Ok(())
}
