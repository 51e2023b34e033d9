//! The points at which a confined session's warden catches up: before each command, and after it.
//!
//! Between the two the session is *active*, and a new file that would take effect outside counts as its doing. It stays
//! active for as long as it has background jobs.

use std::sync::Arc;

use shelld_protocol::{Blocked, ErrorKind, RpcError};

use super::failures::new_failures;
use crate::cell::Lease;
use crate::session::handle::Session;
use crate::session::helpers::wait_for_helpers;
use crate::session::run::Run;
use crate::session::state::{Event, Phase};
use crate::util::sync::lock;

/// Gives a new session its cell, with the walls around the present files.
pub async fn before_start(session: &Session, cell: &Lease) -> Result<(), String> {
    // The policy may have changed while a person was asked.
    cell.follow_policy().await?;
    cell.sync(Vec::new()).await?;
    if session.is_confined() {
        cell.set_active(&session.id, true);
        *lock(&session.walls.cell) = Some(cell.clone());
    }
    Ok(())
}

/// Returns when the walls are those of the present policy, around the present files.
pub async fn before_command(session: &Session, is_outside: bool) -> Result<(), RpcError> {
    if !session.is_confined() {
        return Ok(());
    }
    if let Some(previous) = session.latest_run() {
        after_command(session, &previous).await;
    }
    let prepared = async {
        let cell = find_cell(session).await.ok_or("its warden does not respond")?;
        cell.follow_policy().await?;
        cell.sync(Vec::new()).await?;
        if !is_outside {
            cell.set_active(&session.id, true);
        }
        Ok(())
    };
    prepared.await.map_err(|problem: String| {
        ErrorKind::SpawnFailed
            .because(format!("the walls of {} cannot be brought up to date: {problem}", session.label()))
    })
}

/// Makes sure of [`after_command`] even if no call waits for the command.
pub fn follow_command(session: &Arc<Session>, run: &Arc<Run>) {
    if session.is_confined() {
        let (session, run) = (session.clone(), run.clone());
        tokio::spawn(async move {
            session.wait_until_ended(&run).await;
            after_command(&session, &run).await;
        });
    }
}

/// Brings a command's list of what was blocked up to date, for a reply.
pub async fn before_reply(session: &Session, run: Option<&Arc<Run>>) {
    if !session.is_confined() {
        return;
    }
    let Some(latest) = session.latest_run().filter(|latest| run.is_none_or(|run| run.id == latest.id)) else { return };
    if !latest.is_running() {
        return after_command(session, &latest).await;
    }
    let failures = new_failures(session, &latest);
    if !failures.is_empty()
        && let Some(cell) = session.walls.cell()
        && let Ok(report) = cell.sync(failures).await
    {
        add_blocked(session, [report.confirmed, report.disarmed].concat());
    }
}

/// This is done once for each command, and later callers wait for it.
pub async fn after_command(session: &Session, run: &Run) {
    let look = async {
        let Some(cell) = session.walls.cell() else { return };
        wait_for_helpers(session).await;
        // A job that is gone by now has done all that it will.
        let is_at_rest = is_at_rest(session);
        match cell.sync(new_failures(session, run)).await {
            Ok(report) => add_blocked(session, [report.confirmed, report.disarmed].concat()),
            Err(problem) => return tracing::warn!(session = %session.id, problem, "the walls could not be checked"),
        }
        if is_at_rest {
            cell.set_active(&session.id, false);
            let _ = run.left_no_jobs.set(());
        }
    };
    run.walls_checked.get_or_init(|| look).await;
}

/// The same for a live shell's rc files.
pub async fn after_start(session: &Session) {
    let Some(cell) = session.walls.cell() else { return };
    let is_at_rest = is_at_rest(session);
    if cell.sync(Vec::new()).await.is_ok() && is_at_rest && session.latest_run().is_none() {
        cell.set_active(&session.id, false);
    }
}

/// A shell may run a trap on its way out.
pub fn before_close(session: &Session) {
    if let Some(cell) = session.walls.cell() {
        cell.set_active(&session.id, true);
    }
}

/// Lets go of the cell, once no process is left.
pub async fn after_end(session: &Session) {
    let Some(cell) = session.walls.cell() else { return };
    if let Some(latest) = session.latest_run() {
        after_command(session, &latest).await;
    }
    if cell.is_active(&session.id)
        && let Ok(report) = cell.sync(Vec::new()).await
    {
        add_blocked(session, report.disarmed);
    }
    cell.set_active(&session.id, false);
    *lock(&session.walls.cell) = None;
}

/// An adopted session reaches its warden here. Nobody knows what it has done meanwhile, so it counts as active.
pub async fn find_cell(session: &Session) -> Option<Lease> {
    if let Some(cell) = session.walls.cell().filter(|cell| !cell.has_gone()) {
        return Some(cell);
    }
    let cells = lock(&session.walls.cells).clone()?;
    let name = session.state().record.confinement.as_ref()?.cell.clone();
    let cell = cells.find(&name, &session.workspace).await.filter(|_| !session.is_finished())?;
    cell.set_active(&session.id, true);
    *lock(&session.walls.cell) = Some(cell.clone());
    Some(cell)
}

pub(super) fn add_blocked(session: &Session, entries: Vec<Blocked>) {
    if !entries.is_empty() {
        session.apply(Event::Blocked(entries));
    }
}

pub(super) fn is_at_rest(session: &Session) -> bool {
    let phase = session.state().phase;
    !matches!(phase, Phase::Starting | Phase::Running) && session.background().is_empty()
}
