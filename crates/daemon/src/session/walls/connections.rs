//! Verdicts on a confined session's connections.

use std::sync::Arc;
use std::time::Duration;

use shelld_protocol::{
    Action, ApprovalId, Blocked, BlockedKind, By, Decision, ErrorKind, LOCALHOST, RpcError, RunId, Scope, Verdict,
    host_and_port, limits,
};
use tokio::time::sleep;

use super::barriers::{add_blocked, is_at_rest};
use crate::approval::{AskOptions, Caller, Description, PendingApproval};
use crate::cell::Cell;
use crate::client_files::with_client_files;
use crate::session::handle::Session;
use crate::session::state::Event;

/// Connections that begin to wait within this time are asked about together.
const GATHER_TIME: Duration = Duration::from_millis(150);
const ALL_HOSTS_REASON: &str = "A person allowed every host of this command.";

/// One connection that waits at the warden.
struct Waiting {
    id: u64,
    host: String,
    port: u16,
}

/// The command that a connection is put down to, which is the session's latest.
struct Connector<'a> {
    session: &'a Session,
    cell: &'a Cell,
    caller: Arc<Caller>,
    run: Option<RunId>,
    run_number: u64,
    is_read_only: bool,
}

/// Gives the warden its verdict, after asking a person if need be.
pub async fn decide(session: &Session, cell: &Cell, id: u64, host: String, port: u16) {
    let connector = Connector::of(session, cell);
    if connector.decide_alone(Waiting { id, host, port }).await {
        sleep(GATHER_TIME).await;
        let gathered = session.walls.with_hosts(connector.run_number, |hosts| std::mem::take(&mut hosts.gathered));
        connector.ask(gathered.into_iter().map(|(id, host, port)| Waiting { id, host, port }).collect()).await;
    }
}

/// Audits a connection that the warden allowed while no daemon ran.
pub fn record_earlier(cell: &Cell, connection: shelld_cell::channel::Connection) {
    let description = Description {
        session: Some(connection.session),
        actions: vec![Action::Connect { host: connection.host, port: connection.port }],
        ..Description::of_workspace(&cell.workspace)
    };
    let reason = "A rule or a grant allowed it while no daemon ran.".into();
    let verdict = Verdict { decision: Decision::Allow, by: By::Grant, reason, ..Verdict::default() };
    let _ = cell.approvals.record_verdict(&Caller::default(), &description, &verdict);
}

impl Session {
    /// Lets the command reach any public host that only the profile would ask about.
    pub fn allow_all_hosts(&self, run: &RunId, scope: Scope) {
        if let Some(latest) = self.latest_run().filter(|latest| latest.id == *run) {
            self.walls.with_hosts(latest.number, |hosts| hosts.allows_all = Some(scope));
            self.walls.all_hosts_allowed.notify_waiters();
        }
    }
}

impl<'a> Connector<'a> {
    fn of(session: &'a Session, cell: &'a Cell) -> Self {
        let state = session.state();
        let row = state.latest_run.as_ref().map(|latest| &latest.row);
        Self {
            session,
            cell,
            caller: Arc::new(Caller { name: row.and_then(|row| row.client.clone()), ..Caller::default() }),
            run: row.map(|row| row.run.clone()),
            run_number: state.run_number(),
            is_read_only: state.record.confinement.as_ref().is_some_and(|confinement| confinement.is_read_only),
        }
    }

    /// Decides it if no person need be asked, and otherwise gathers it. Says whether it is the first to be gathered.
    async fn decide_alone(&self, waiting: Waiting) -> bool {
        let Some(Waiting { id, host, port }) = self.unless_decided(waiting).await else { return false };
        self.session.walls.with_hosts(self.run_number, |hosts| {
            hosts.gathered.push((id, host, port));
            hosts.gathered.len() == 1
        })
    }

    /// Gives the connection back if only a person can decide it.
    async fn unless_decided(&self, waiting: Waiting) -> Option<Waiting> {
        let description = self.describe(std::slice::from_ref(&waiting));
        let mut verdict = match self.check(description.clone()).await {
            Ok(verdict) => verdict,
            Err(error) => {
                self.finish(&waiting, Err(error.message));
                return None;
            }
        };
        let key = (waiting.host.clone(), waiting.port);
        let (answer, allows_all, audited) = self.session.walls.with_hosts(self.run_number, |hosts| {
            (hosts.answers.get(&key).copied(), hosts.allows_all, hosts.audited.get(&key).copied())
        });
        if verdict.decision == Decision::Ask {
            let is_public_name = waiting.host != LOCALHOST && waiting.host.parse::<std::net::IpAddr>().is_err();
            (verdict.decision, verdict.reason) = match answer {
                Some(true) => (Decision::Allow, "A person allowed it.".into()),
                Some(false) => (Decision::Deny, "A person denied it.".into()),
                None if allows_all.is_some() && is_public_name && verdict.by == By::Profile => {
                    (Decision::Allow, ALL_HOSTS_REASON.into())
                }
                None => return Some(waiting),
            };
            verdict.by = By::Person;
            if let Some(scope) = allows_all.filter(|scope| answer.is_none() && *scope != Scope::Once) {
                self.grant(description.clone(), scope).await;
            }
        }

        let is_allowed = verdict.decision == Decision::Allow;
        let mut outcome = if is_allowed { Ok(()) } else { Err(verdict.reason.clone()) };
        if audited != Some(is_allowed) {
            match self.cell.approvals.record_verdict(&self.caller, &description, &verdict) {
                Ok(()) => {
                    self.session.walls.with_hosts(self.run_number, |hosts| hosts.audited.extend([(key, is_allowed)]))
                }
                Err(error) => outcome = outcome.and(Err(error.message)),
            }
        }
        self.finish(&waiting, outcome);
        None
    }

    /// The connection goes ahead even if its grant cannot be saved.
    async fn grant(&self, description: Description, scope: Scope) {
        let (approvals, caller) = (self.cell.approvals.clone(), self.caller.clone());
        if let Err(error) = with_client_files(move |files| approvals.grant(files, &caller, &description, scope)).await {
            tracing::warn!(problem = error.message, "a host's grant cannot be saved");
        }
    }

    async fn check(&self, description: Description) -> Result<Verdict, RpcError> {
        let (approvals, caller, is_read_only) = (self.cell.approvals.clone(), self.caller.clone(), self.is_read_only);
        with_client_files(move |files| approvals.check(files, &caller, &description, is_read_only, false)).await
    }

    async fn ask(&self, mut all: Vec<Waiting>) {
        loop {
            let all_hosts_allowed = self.session.walls.all_hosts_allowed.notified();
            // An answer to another request may have come meanwhile.
            for waiting in std::mem::take(&mut all) {
                all.extend(self.unless_decided(waiting).await);
            }
            if all.is_empty() {
                return;
            }
            let wait = Duration::from_millis(limits::APPROVAL_LIFETIME_MS);
            let options = AskOptions { wait, read_only: self.is_read_only, ..AskOptions::default() };
            let mut approval = PendingApproval::new(&self.cell.approvals, &self.caller, options);
            let outcome = tokio::select! {
                biased;
                outcome = self.wait_for_answer(&mut approval, &all) => Some(outcome),
                () = self.wait_until_nothing_runs() => Some(Err(ErrorKind::Cancelled.because("Nobody answered before the command ended."))),
                () = all_hosts_allowed => None,
            };
            approval.withdraw();
            if let Some(outcome) = outcome {
                return self.finish_all(&all, outcome);
            }
        }
    }

    async fn wait_for_answer(&self, approval: &mut PendingApproval<'_>, all: &[Waiting]) -> Result<(), RpcError> {
        let description = self.describe(all);
        loop {
            let Some(judged) = approval.judge(&description).await? else {
                approval.wait_for_verdict().await?;
                continue;
            };
            if let Some(permit) = approval.ask(judged)? {
                return permit.record().map(drop);
            }
            let entries = all.iter().map(|waiting| waiting.as_blocked(approval.request_id(), None));
            add_blocked(self.session, entries.collect());
            approval.wait().await?;
        }
    }

    async fn wait_until_nothing_runs(&self) {
        let mut changes = self.session.subscribe();
        while !is_at_rest(self.session) && changes.changed().await.is_ok() {}
    }

    fn finish_all(&self, all: &[Waiting], outcome: Result<(), RpcError>) {
        let is_answer = outcome.as_ref().err().is_none_or(|error| error.kind() == ErrorKind::Denied);
        let outcome = outcome.map_err(|error| match error.kind() {
            ErrorKind::ApprovalPending => "Nobody answered in time.".into(),
            _ => error.message,
        });
        for waiting in all {
            if is_answer {
                self.session.walls.with_hosts(self.run_number, |hosts| {
                    hosts.answers.insert((waiting.host.clone(), waiting.port), outcome.is_ok());
                    hosts.audited.insert((waiting.host.clone(), waiting.port), outcome.is_ok());
                });
            }
            self.finish(waiting, outcome.clone());
        }
    }

    /// The reply knows of it before the program does.
    fn finish(&self, waiting: &Waiting, outcome: Result<(), String>) {
        let is_allowed = outcome.is_ok();
        match outcome {
            Ok(()) => self.session.apply(Event::Unblocked(host_and_port(&waiting.host, waiting.port))),
            Err(reason) => add_blocked(self.session, vec![waiting.as_blocked(None, Some(reason))]),
        }
        self.cell.give_verdict(waiting.id, is_allowed);
    }

    fn describe(&self, all: &[Waiting]) -> Description {
        Description {
            session: Some(self.session.id.clone()),
            run: self.run.clone(),
            placement: self.session.placement(false),
            actions: all
                .iter()
                .map(|waiting| Action::Connect { host: waiting.host.clone(), port: waiting.port })
                .collect(),
            ..Description::of_workspace(&self.session.workspace)
        }
    }
}

impl Waiting {
    fn as_blocked(&self, approval: Option<ApprovalId>, reason: Option<String>) -> Blocked {
        Blocked { kind: BlockedKind::Connect, target: host_and_port(&self.host, self.port), approval, reason }
    }
}
