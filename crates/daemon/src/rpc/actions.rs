//! The actions that a client names itself, for `approval.check`, `approval.request` and `audit.report`.

use std::collections::BTreeMap;
use std::path::Path;

use serde::Deserialize;
use serde::de::IgnoredAny;
use shelld_protocol::{Action, ErrorKind, RpcError, limits, nearest, shorten};

use super::call::Call;
use super::params;
use crate::approval::Request;
use crate::shell::Environment;

const KINDS: &str = "a client may name the kinds `command`, `read_file`, `write_file`, `fetch` and `search_web`";
const FIELDS: [&str; 10] = ["kind", "command", "cwd", "shell", "env", "path", "preview", "is_delete", "url", "query"];
/// A path, a URL or a query.
const MAX_TEXT_BYTES: usize = 32 << 10;

/// Clients must tolerate new fields in an action, so its type lets a mistyped one through. The daemon does not.
pub fn check_fields(params: &str) -> Result<(), RpcError> {
    type Fields = BTreeMap<String, IgnoredAny>;
    #[derive(Default, Deserialize)]
    struct Named {
        action: Option<Fields>,
        actions: Option<Vec<Fields>>,
    }
    let Named { action, actions } = serde_json::from_str(params).unwrap_or_default();
    let mut names = action.iter().chain(actions.iter().flatten()).flat_map(Fields::keys);
    names.find(|name| !FIELDS.contains(&name.as_str())).map_or(Ok(()), |name| {
        let hint = nearest(name, FIELDS).map_or(String::new(), |field| format!("; did you mean `{field}`?"));
        Err(RpcError::invalid_param(&format!("action.{}", shorten(name, 64)), format!("unknown name{hint}")))
    })
}

pub fn check(mut action: Action) -> Result<Action, RpcError> {
    let text = match &mut action {
        Action::Command { command, .. } => return params::check_command("action.command", command).map(|()| action),
        Action::ReadFile { path } => path.as_os_str(),
        Action::WriteFile { path, preview, .. } => {
            *preview = preview.as_deref().map(|preview| shorten(preview, limits::PREVIEW_CHARS));
            path.as_os_str()
        }
        Action::Fetch { url: text } | Action::SearchWeb { query: text } => text.as_str().as_ref(),
        _ => return Err(RpcError::invalid_param("action.kind", KINDS)),
    };
    if text.is_empty() || text.len() > MAX_TEXT_BYTES {
        return Err(RpcError::invalid_param(
            "action",
            format!("its path, URL or query must have from 1 to {MAX_TEXT_BYTES} bytes"),
        ));
    }
    Ok(action)
}

pub fn request(
    call: &Call,
    workspace: &Path,
    action: Option<Action>,
    actions: Option<Vec<Action>>,
) -> Result<Request, RpcError> {
    let workspace = call.workspace(workspace)?;
    let actions = match (action, actions) {
        (Some(action), None) => vec![action],
        (None, Some(actions)) if actions.len() > limits::ACTIONS => {
            return Err(ErrorKind::Limit.because(format!("a call may have {} `actions`", limits::ACTIONS)));
        }
        (None, Some(actions)) if !actions.is_empty() => actions,
        _ => return Err(RpcError::invalid_param("action", "give either `action`, or `actions` with at least one")),
    };
    let mut actions = actions.into_iter().map(check).collect::<Result<Vec<_>, _>>()?;
    for action in &mut actions {
        if let Action::Command { cwd: Some(cwd), .. } = action {
            *cwd = workspace.cwd(Some(cwd))?;
        }
    }
    let search_path = Environment::own_search_path();
    Ok(Request { workspace: workspace.root, cwd: workspace.folder, search_path, actions, ..Request::default() })
}
