//! What approvals wider than `once` have saved.

use std::path::Path;
use std::sync::{Arc, Mutex, Weak};

use shelld_protocol::{ApprovalRow, ErrorKind, GrantId, GrantRow, GrantRule, RpcError, Scope, SessionId, Timestamp};

use super::Caller;
use crate::daemon::Services;
use crate::ids;
use crate::store::Write;
use crate::sync::{blocking, lock};

const MAX_GRANTS: usize = 4096;

pub struct Grants {
    services: Arc<Services>,
    all: Mutex<Vec<Grant>>,
}

struct Grant {
    row: GrantRow,
    /// For scope `session` where there is no session. Such a grant is never stored.
    connection: Option<Weak<Caller>>,
}

impl Grant {
    fn covers(&self, workspace: &Path, session: Option<&SessionId>, caller: &Weak<Caller>) -> bool {
        self.row.workspace.as_deref().is_none_or(|own| own == workspace)
            && self.row.session.as_ref().is_none_or(|own| Some(own) == session)
            && self.connection.as_ref().is_none_or(|own| own.ptr_eq(caller))
    }
}

impl Grants {
    pub(super) fn open(services: Arc<Services>) -> Self {
        let rows = services.store.grants().inspect_err(|error| tracing::warn!(%error, "cannot read the grants"));
        let all = rows.unwrap_or_default().into_iter().map(|row| Grant { row, connection: None });
        Self { all: Mutex::new(all.collect()), services }
    }

    pub(super) fn rules(&self, workspace: &Path, session: Option<&SessionId>, caller: &Arc<Caller>) -> Vec<GrantRule> {
        let (all, caller) = (lock(&self.all), Arc::downgrade(caller));
        all.iter()
            .filter(|grant| grant.covers(workspace, session, &caller))
            .map(|grant| grant.row.rule.clone())
            .collect()
    }

    /// Saves a request's rules, in one commit with `writes`. Blocks.
    pub(super) fn save(
        &self,
        request: &ApprovalRow,
        scope: Scope,
        asker: &Weak<Caller>,
        mut writes: Vec<Write>,
    ) -> Result<(), RpcError> {
        let workspace = (scope != Scope::Always).then(|| request.workspace.clone());
        let session = request.session.clone().filter(|_| scope == Scope::Session);
        let connection = (scope == Scope::Session && session.is_none()).then(|| asker.clone());
        let mut all = lock(&self.all);
        let mut added: Vec<Grant> = Vec::new();
        for rule in request.rules.iter().filter(|_| scope != Scope::Once) {
            let is_same = |known: &Grant| {
                (&known.row.rule, &known.row.workspace, &known.row.session) == (rule, &workspace, &session)
                    && known.connection.as_ref().map(Weak::as_ptr) == connection.as_ref().map(Weak::as_ptr)
            };
            if !all.iter().chain(&added).any(is_same) {
                let (workspace, session, rule) = (workspace.clone(), session.clone(), rule.clone());
                let grant = ids::grant();
                let row = GrantRow { grant, scope, rule, created_at: Timestamp::now(), workspace, session };
                added.push(Grant { row, connection: connection.clone() });
            }
        }
        if all.len() + added.len() > MAX_GRANTS {
            return Err(ErrorKind::Limit
                .because(format!("at most {MAX_GRANTS} grants are kept; revoke some, or allow it once")));
        }
        writes.extend(
            added.iter().filter(|grant| grant.connection.is_none()).map(|grant| Write::Grant(grant.row.clone())),
        );
        self.services.store.commit(writes)?;
        all.extend(added);
        Ok(())
    }

    /// Forgets grants whose session or connection has ended.
    pub fn prune(&self, is_live: impl Fn(&SessionId) -> bool) {
        let has_lapsed = |grant: &mut Grant| {
            grant.row.session.as_ref().is_some_and(|session| !is_live(session))
                || grant.connection.as_ref().is_some_and(|connection| connection.strong_count() == 0)
        };
        for grant in lock(&self.all).extract_if(.., has_lapsed) {
            self.services.store.later(Write::Revoke(grant.row.grant));
        }
    }

    pub fn list(&self, workspace: Option<&Path>) -> Vec<GrantRow> {
        let holds = |row: &&GrantRow| row.workspace.as_deref().zip(workspace).is_none_or(|(own, wanted)| own == wanted);
        lock(&self.all).iter().map(|grant| &grant.row).filter(holds).cloned().collect()
    }

    pub fn revoke(&self, id: &GrantId) -> Result<(), RpcError> {
        blocking(|| {
            let mut all = lock(&self.all);
            let index = all.iter().position(|grant| grant.row.grant == *id);
            let index = index.ok_or_else(|| {
                ErrorKind::NotFound.because(format!("there is no grant {:?}; see `shellctl grants`", id.0))
            })?;
            self.services.store.commit(vec![Write::Revoke(id.clone())])?;
            all.remove(index);
            Ok(())
        })
    }
}
