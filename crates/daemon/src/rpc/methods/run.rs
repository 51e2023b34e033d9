//! `run`.

use std::sync::Arc;

use shelld_protocol::{Action, ErrorKind, RpcError, RunParams, shorten};

use super::{Call, Outcome, create, params};
use crate::approval::{Petition, Request};
use crate::rpc::reply::Subject;
use crate::session::{Command, Launch, Run, Session, StartParams, Watch};
use crate::workspace::Workspace;

const QUOTED_CHARS: usize = 80;

pub async fn run(call: Call, given: RunParams) -> Outcome<RunParams> {
    params::check_command("command", &given.command)?;
    let watch = Watch::try_from(&given)?;
    let petition = call.petition(given.approval_wait_ms, given.reason.as_deref(), given.read_only);
    let (session, run) = match &given.session {
        Some(key) => in_live_shell(&call, petition, &given, key).await?,
        None => one_shot(&call, petition, given).await?,
    };
    Subject::started(&session, run).await.reply(&call, &session, &watch).await
}

async fn in_live_shell(
    call: &Call,
    mut petition: Petition,
    given: &RunParams,
    key: &str,
) -> Result<(Arc<Session>, Arc<Run>), RpcError> {
    let start_params = [
        ("name", given.name.is_some()),
        ("shell", given.shell.is_some()),
        ("rc", given.rc.is_some()),
        ("cwd", given.cwd.is_some()),
        ("cols", given.cols.is_some()),
        ("rows", given.rows.is_some()),
        ("base_env", given.base_env.is_some()),
        ("env", given.env.is_some()),
        ("tty", given.tty == Some(false)),
    ];
    if let Some((param, _)) = start_params.iter().find(|(_, is_given)| *is_given) {
        return Err(RpcError::invalid_param(
            param,
            "it applies only to a one-shot; leave it out, or leave out `session`",
        ));
    }
    let session = call.session(&given.workspace, key)?;
    let _place = call.queue_for(&session).await?;
    loop {
        let turn = session.turn.lock().await;
        if let Some(run) = try_begin(&mut petition, &session, &given.command, given.kill_after_ms)? {
            drop(turn);
            return Ok((session, run));
        }
        drop(turn);
        call.hear(&mut petition, session.outlive(None)).await?;
    }
}

/// Starts a command in an idle shell, or gives `None` to wait for approval. The caller holds the turn.
pub fn try_begin(
    petition: &mut Petition,
    session: &Arc<Session>,
    command: &str,
    kill_after_ms: Option<u64>,
) -> Result<Option<Arc<Run>>, RpcError> {
    if let Some(run) = session.running()? {
        let (label, command) = (session.label(), shorten(&run.row().command, QUOTED_CHARS));
        return Err(
            ErrorKind::Busy.because(format!("{label} is running {command:?}; interrupt it or use another session"))
        );
    }
    let (cwd, search_path) = session.whereabouts();
    let action = Action::Command {
        command: command.into(),
        cwd: Some(cwd.clone()),
        shell: Some(session.shell.name()),
        env: None,
    };
    let (workspace, id) = (session.workspace.clone(), Some(session.id.clone()));
    let request =
        Request { workspace, cwd, search_path, session: id, actions: vec![action], is_run: true, ..Request::default() };
    petition.decide(&request, None)?.map(|leave| session.begin(leave.approve(Command { kill_after_ms }))).transpose()
}

async fn one_shot(call: &Call, petition: Petition, given: RunParams) -> Result<(Arc<Session>, Arc<Run>), RpcError> {
    let RunParams { command, name, shell, cwd, cols, rows, base_env, env, kill_after_ms, .. } = given;
    let (rc, on_pipes) = (given.rc.unwrap_or(false), given.tty == Some(false));
    let params = StartParams {
        name,
        shell,
        rc,
        cwd,
        cols,
        rows,
        base_env,
        env,
        on_pipes,
        kill_after_ms,
        one_shot: true,
        pinned: false,
    };
    let launch = Launch::check(Workspace::resolve(&given.workspace)?, params, &call.daemon.services.config)?;
    let (cwd, shell, env) = (Some(launch.cwd.clone()), Some(launch.shell.name()), launch.params.env.clone());
    let session = create::start(call, petition, launch, Action::Command { command, cwd, shell, env }).await?;
    let run =
        session.latest_run().ok_or_else(|| ErrorKind::Internal.because("a one-shot started without its command"))?;
    Ok((session, run))
}
