//! What answers wider than `once` have saved: grants, and denials in the same form.

use std::collections::BTreeSet;
use std::path::Path;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Mutex, Weak};

use shelld_policy::Judgement;
use shelld_protocol::{
    ApprovalRow, Decision, ErrorKind, GrantId, GrantRow, GrantRule, RpcError, Scope, SessionId, Timestamp, limits,
    shorten,
};

use super::caller::Caller;
use super::grant_tokens::hide_stored_tokens;
use crate::services::Services;
use crate::store::Write;
use crate::util::ids;
use crate::util::sync::lock;

const MAX_GRANTS: usize = 4096;

pub struct Grants {
    services: Arc<Services>,
    all: Mutex<Vec<Grant>>,
    /// How many times grants have been saved or revoked.
    revision: AtomicU64,
}

struct Grant {
    row: GrantRow,
    /// Set for the scope `session` where the request had no session. Such a grant is never stored.
    connection: Option<Weak<Caller>>,
}

/// A denial covers what a grant would. Where none can be made, it covers the very same request.
pub(super) fn denials_for(judgement: &Judgement) -> Vec<GrantRule> {
    let rules = if judgement.grants.is_empty() { &judgement.requests } else { &judgement.grants };
    rules.iter().map(GrantRule::to_denial).collect()
}

/// Saves a rule anew if an earlier release has stored a token in it.
fn without_tokens(stored: GrantRow, services: &Services) -> GrantRow {
    let mut row = stored.clone();
    hide_stored_tokens(&mut row.rule, &services.mask_key);
    if row.rule != stored.rule && services.store.commit(vec![Write::Grant(row.clone())]).is_err() {
        tracing::warn!("a grant cannot be saved without its token");
    }
    row
}

impl Grant {
    fn new(rule: &GrantRule, request: &ApprovalRow, scope: Scope, asker: &Weak<Caller>) -> Self {
        let mut row = GrantRow {
            grant: ids::grant(),
            scope,
            rule: rule.clone(),
            created_at: Timestamp::now(),
            decision: rule.denied().map(|_| Decision::Deny),
            ..GrantRow::default()
        };
        let mut connection = None;
        if scope != Scope::Always {
            row.workspace = Some(request.workspace.clone());
        }
        if scope == Scope::Session {
            match &request.session {
                Some(session) => row.session = Some(session.clone()),
                None => connection = Some(asker.clone()),
            }
        }
        Self { row, connection }
    }

    fn holds_in(&self, workspace: &Path) -> bool {
        self.row.workspace.as_deref().is_none_or(|own| own == workspace)
    }

    fn covers(&self, workspace: &Path, session: Option<&SessionId>, caller: &Arc<Caller>) -> bool {
        self.holds_in(workspace)
            && self.row.session.as_ref().is_none_or(|own| Some(own) == session)
            && self.connection.as_ref().is_none_or(|own| own.as_ptr() == Arc::as_ptr(caller))
    }

    fn is_same_as(&self, other: &Self) -> bool {
        self.row.rule == other.row.rule
            && self.row.workspace == other.row.workspace
            && self.row.session == other.row.session
            && self.connection.as_ref().map(Weak::as_ptr) == other.connection.as_ref().map(Weak::as_ptr)
    }
}

impl Grants {
    pub(super) fn open(services: Arc<Services>) -> Self {
        let rows = services.store.grants().unwrap_or_else(|error| {
            tracing::warn!(%error, "cannot read the grants");
            Vec::new()
        });
        let all = rows.into_iter().map(|row| Grant { row: without_tokens(row, &services), connection: None });
        Self { all: Mutex::new(all.collect()), revision: AtomicU64::new(0), services }
    }

    pub(super) fn revision(&self) -> u64 {
        self.revision.load(Ordering::SeqCst)
    }

    pub(super) fn rules(&self, workspace: &Path, session: Option<&SessionId>, caller: &Arc<Caller>) -> Vec<GrantRule> {
        let all = lock(&self.all);
        let covering = all.iter().filter(|grant| grant.covers(workspace, session, caller));
        covering.map(|grant| grant.row.rule.clone()).collect()
    }

    /// Saves the `rules` of an answer to `request`, in one commit with `writes`. Blocks.
    pub(super) fn save(
        &self,
        request: &ApprovalRow,
        rules: &[GrantRule],
        scope: Scope,
        asker: &Weak<Caller>,
        mut writes: Vec<Write>,
    ) -> Result<(), RpcError> {
        let rules = if scope == Scope::Once { &[] } else { rules };
        let mut all = lock(&self.all);
        let mut added: Vec<Grant> = Vec::new();
        for rule in rules {
            let grant = Grant::new(rule, request, scope, asker);
            if !all.iter().chain(&added).any(|known| known.is_same_as(&grant)) {
                added.push(grant);
            }
        }
        if all.len() + added.len() > MAX_GRANTS {
            let message = format!("at most {MAX_GRANTS} grants are kept; revoke some, or answer with the scope `once`");
            return Err(ErrorKind::Limit.because(message));
        }
        for grant in &added {
            if grant.connection.is_none() {
                writes.push(Write::Grant(grant.row.clone()));
            }
        }
        self.services.store.commit(writes)?;
        self.revision.fetch_add(added.len() as u64, Ordering::SeqCst);
        all.extend(added);
        Ok(())
    }

    /// Forgets grants whose session or connection has ended.
    pub fn remove_expired(&self, is_live: impl Fn(&SessionId) -> bool) {
        let has_expired = |grant: &mut Grant| {
            grant.row.session.as_ref().is_some_and(|session| !is_live(session))
                || grant.connection.as_ref().is_some_and(|connection| connection.strong_count() == 0)
        };
        for grant in lock(&self.all).extract_if(.., has_expired) {
            self.services.store.enqueue(Write::Revoke(grant.row.grant));
        }
    }

    pub fn list(&self, workspace: Option<&Path>) -> Vec<GrantRow> {
        let all = lock(&self.all);
        let wanted = all.iter().filter(|grant| workspace.is_none_or(|workspace| grant.holds_in(workspace)));
        wanted.map(|grant| grant.row.clone()).collect()
    }

    /// Removes all of them or, if one is unknown, none. Gives what it has removed. Blocks.
    pub fn revoke(&self, ids: &[GrantId]) -> Result<Vec<GrantRow>, RpcError> {
        let mut all = lock(&self.all);
        let wanted: BTreeSet<&GrantId> = ids.iter().collect();
        let known: BTreeSet<&GrantId> = all.iter().map(|grant| &grant.row.grant).collect();
        let unknown: Vec<String> = wanted.difference(&known).map(|id| format!("{:?}", id.0)).collect();
        if !unknown.is_empty() {
            let unknown = shorten(&unknown.join(" or "), limits::NOTE_BYTES);
            let message = format!("there is no grant {unknown}, so nothing was revoked; see `shellctl grants`");
            return Err(ErrorKind::NotFound.because(message));
        }
        self.services.store.commit(wanted.iter().map(|&id| Write::Revoke(id.clone())).collect())?;
        self.revision.fetch_add(1, Ordering::SeqCst);
        Ok(all.extract_if(.., |grant| wanted.contains(&grant.row.grant)).map(|grant| grant.row).collect())
    }
}
