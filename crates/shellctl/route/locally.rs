//! Runs a host's command in its own shell after all, where shelld cannot.

use std::path::Path;
use std::process::Command;

use shelld_client::Client;
use shelld_protocol::{Action, CheckParams, Decision, HostApproval, RequestParams};

use super::Request;
use crate::failure::{Failure, Result};
use crate::hook;

/// The policy still decides, as it does for a host that is not routed.
pub fn judge_and_exec(client: &Client, request: &Request, cwd: &Path) -> Result<i32> {
    if request.handover.needs_walls {
        return Err(Failure::other("the command needs the walls, and this daemon cannot run it inside them"));
    }
    let workspace = request.handover.workspace.clone();
    let action = Some(Action::Command {
        command: request.command.clone(),
        cwd: Some(cwd.into()),
        shell: Some(request.shell.clone()),
        env: None,
        has_unjudged_input: None,
    });
    let verdict =
        client.call(&CheckParams { workspace: workspace.clone(), action: action.clone(), ..Default::default() })?;
    let is_settled = match request.handover.approval {
        Some(HostApproval::Permitted) => hook::is_left_to_host(&verdict),
        Some(HostApproval::Person | HostApproval::PersonOutside) => verdict.decision != Decision::Deny,
        None => false,
    };
    if !is_settled {
        client.call(&RequestParams { workspace, action, approval_wait_ms: Some(0), ..Default::default() })?;
    }
    exec_request(request)
}

pub fn exec_request(request: &Request) -> Result<i32> {
    exec(&request.shell, &["-c".into(), request.script.clone()])
}

pub fn exec(shell: &str, arguments: &[String]) -> Result<i32> {
    let mut command = Command::new(shell);
    command.args(arguments);
    #[cfg(unix)]
    let outcome: std::io::Result<std::process::ExitStatus> =
        Err(std::os::unix::process::CommandExt::exec(&mut command));
    #[cfg(windows)]
    let outcome = command.status();
    let status = outcome.map_err(|error| Failure::other(format!("cannot start {shell}: {error}")))?;
    Ok(status.code().unwrap_or(1))
}
