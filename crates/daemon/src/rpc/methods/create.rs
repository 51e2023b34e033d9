//! `create`, and the start of any session.

use std::hash::BuildHasher;
use std::sync::Arc;

use shelld_protocol::{Action, CreateParams, Created, EndReason, RpcError};

use super::{Call, Outcome};
use crate::approval::{Petition, Request};
use crate::session::{Launch, Session, StartParams};
use crate::workspace::Workspace;

pub async fn create(call: Call, given: CreateParams) -> Outcome<CreateParams> {
    let petition = call.petition(given.approval_wait_ms, given.reason.as_deref(), given.read_only);
    let CreateParams { name, shell, cwd, cols, rows, base_env, env, .. } = given;
    let (rc, pinned) = (given.rc.unwrap_or(true), given.pinned.unwrap_or(false));
    let params = StartParams { name, shell, rc, cwd, cols, rows, base_env, env, pinned, ..StartParams::default() };
    let launch = Launch::check(Workspace::resolve(&given.workspace)?, params, &call.daemon.services.config)?;
    let action = Action::Create { shell: launch.shell.name(), cwd: launch.cwd.clone(), env: launch.params.env.clone() };
    let session = start(&call, petition, launch, action).await?;

    let mut evicted = Vec::new();
    if let Some(victim) = call.daemon.sessions.choose_victim(&session).await? {
        let leave = call.daemon.approvals.stop(&call.caller, &victim, Action::Evict { session: victim.id.clone() });
        // The new shell is there either way, and its caller must hear of it.
        let _ = victim.close(&leave, EndReason::Evicted).await;
        call.daemon.approvals.queue.withdraw_all_of(&victim.id);
        evicted.push(victim.id.clone());
    }
    let row = session.row();
    Ok(Created { session: row.session, workspace: row.workspace, pid: row.pid, cwd: row.cwd, evicted, name: row.name })
}

/// The name and the limits are checked first, so that nobody is asked about what could not start.
pub async fn start(
    call: &Call,
    mut petition: Petition,
    launch: Launch,
    action: Action,
) -> Result<Arc<Session>, RpcError> {
    let hasher = &call.daemon.approvals.hasher;
    let request = Request {
        workspace: launch.workspace.root.clone(),
        cwd: launch.cwd.clone(),
        search_path: launch.environment.search_path(),
        setting: hasher.hash_one((launch.environment.fingerprint(hasher), launch.params.rc)),
        is_run: launch.params.one_shot,
        actions: vec![action],
        ..Request::default()
    };
    loop {
        let admission = call.daemon.sessions.admit(&launch)?;
        if let Some(leave) = petition.decide(&request, Some(launch.record(admission.id())))? {
            return call.daemon.sessions.launch(admission, leave.approve(launch)).await;
        }
        drop(admission);
        call.hear(&mut petition, std::future::pending()).await?;
    }
}
