//! `create`.

use shelld_protocol::{CreateParams, Created, EndReason, ErrorKind, RpcError};

use super::close::close_session;
use crate::approval::Approved;
use crate::client_files::ClientFiles;
use crate::ops::call::{Call, ask_options};
use crate::ops::handler::Handler;
use crate::ops::perform::{Done, Operation, Prepared, perform};
use crate::session::{LaunchPlan, NewSession, SessionKind, StartParams, choose_to_evict};
use crate::workspace::Workspace;

impl Handler for CreateParams {
    async fn handle(self, call: Call) -> Result<Created, RpcError> {
        let ask = || ask_options(self.approval_wait_ms, self.reason.as_deref(), self.read_only);
        let (first_ask, second_ask) = (ask(), ask());
        let mut plan = call.with_files(move |call, files| plan_shell(call, files, self)).await?;
        plan.open_cell(&call.daemon.sessions).await;
        let failure = match perform(&call, &mut CreateShell { plan: &plan }, first_ask).await {
            Err(error) if error.kind() == ErrorKind::SpawnFailed && plan.leave_out_rc() => error.message,
            outcome => return outcome,
        };
        // A shell without the rc files is of more use than none.
        let created = perform(&call, &mut CreateShell { plan: &plan }, second_ask).await?;
        Ok(Created { rc_note: Some(format!("the rc files were left out, because with them {failure}")), ..created })
    }
}

fn plan_shell(call: &Call, files: &ClientFiles, params: CreateParams) -> Result<LaunchPlan, RpcError> {
    let workspace = Workspace::resolve(files, &params.workspace)?;
    let kind = SessionKind::LiveShell { pinned: params.pinned.unwrap_or(false) };
    let is_read_only = params.read_only.unwrap_or(false);
    let CreateParams { name, shell, rc, cwd, cols, rows, base_env, env, .. } = params;
    let start = StartParams { name, shell, rc: rc.unwrap_or(true), cwd, cols, rows, base_env, env, is_read_only };
    LaunchPlan::new(files, kind, workspace, start, &call.daemon.sessions)
}

struct CreateShell<'a> {
    plan: &'a LaunchPlan,
}

impl<'a> Operation for CreateShell<'a> {
    type Request = NewSession<'a>;
    type Outcome = Done<Created>;

    async fn prepare(&mut self, call: &Call) -> Result<Prepared<Self>, RpcError> {
        Ok(Prepared::Request(NewSession::prepare(&call.daemon.sessions, self.plan)?))
    }

    async fn run(&mut self, call: &Call, approved: Approved<NewSession<'a>>) -> Result<Self::Outcome, RpcError> {
        let session = approved.launch().await?;
        // Nothing is evicted until the new shell is ready.
        let mut evicted = Vec::new();
        if let Some(oldest) = choose_to_evict(&call.daemon.sessions, &session).await? {
            evicted.push(oldest.id.clone());
            // The new shell is there even if this fails, and its caller must hear of it.
            let _ = close_session(call, oldest, EndReason::Evicted).await;
        }
        let row = session.row();
        Ok(Done(Created {
            session: row.session,
            workspace: row.workspace,
            pid: row.pid,
            cwd: row.cwd,
            evicted,
            name: row.name,
            rc_note: session.rc_note(),
            confined: row.confined,
        }))
    }
}
