//! Which processes an agent may stop without a question.
//!
//! Closing a session ends all its processes and is always allowed, so stopping one of them gives an agent nothing new.

use std::path::Path;

use shelld_protocol::{By, RunRow, SessionId};

use super::handle::Session;
use super::table::Table;

impl Table {
    /// Whether `pid` is a job of the session `own`, or of another in the workspace whose latest command was an agent's.
    pub(super) fn is_agents_job(&self, workspace: &Path, own: Option<&SessionId>, pid: u32) -> bool {
        let is_agents = |session: &Session| {
            Some(&session.id) == own || session.state().latest_run.as_ref().is_some_and(|run| is_by_agent(&run.row))
        };
        let mut sessions = self.live();
        sessions.retain(|session| session.workspace == workspace && is_agents(session));
        let keepers: Vec<u32> = sessions.iter().filter_map(|session| session.state().keeper_pid).collect();
        !sessions.iter().any(|session| is_part_of_session(session, pid))
            && shelld_os::is_kept_by(pid, &keepers) == Some(true)
    }
}

/// A person's own command is allowed by that person, with no request.
fn is_by_agent(run: &RunRow) -> bool {
    run.by.is_some_and(|by| by != By::Person || run.approval.is_some())
}

/// A one-shot's shell may have become its command, so only a live shell counts.
fn is_part_of_session(session: &Session, pid: u32) -> bool {
    let state = session.state();
    [state.keeper_pid, state.init_pid].contains(&Some(pid)) || (!session.one_shot && state.record.row.pid == pid)
}
