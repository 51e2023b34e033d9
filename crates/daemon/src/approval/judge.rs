//! Putting a request to the policy.

use std::cmp::Reverse;
use std::path::Path;
use std::sync::Arc;

use shelld_policy::{Context, GrantKind, Judgement, strictness};
use shelld_protocol::{Action, AuditEntry, By, Decision, Part, ReviewRecord, RpcError, RunId, RunRow, Verdict};

use super::audit;
use super::caller::Caller;
use super::grant_tokens::hide_tokens;
use super::policies::WorkspacePolicies;
use super::request::{Description, Placement, RequestKind, TypedLine};
use super::service::Approvals;
use crate::client_files::ClientFiles;

/// A verdict has a part for each of so many actions, and a question about more could not be read.
const MAX_SHOWN_ACTIONS: usize = 100;

/// A request, with the verdict on it so far.
pub struct JudgedRequest<R> {
    pub(super) request: R,
    pub(super) description: Arc<Description>,
    pub(super) assessment: Assessment,
    /// Why the client wants it.
    pub(super) client_reason: Option<String>,
}

/// The policy's `Judgement`, with the actions that it is about. The judgement holds the `Verdict` that clients see.
#[derive(Default)]
pub struct Assessment {
    /// They hold no secret, and so may be shown and recorded.
    pub actions: Vec<Action>,
    pub judgement: Judgement,
    /// What the reviewing model said, if it was asked.
    pub review: Option<ReviewRecord>,
}

impl Approvals {
    /// Gives the verdict, with no model and no person asked. Blocks.
    pub fn check(
        &self,
        files: &ClientFiles,
        caller: &Arc<Caller>,
        description: &Description,
        read_only: bool,
        record: bool,
    ) -> Result<Verdict, RpcError> {
        let assessment = self.assess(files, caller, description, read_only)?;
        if record {
            let entry = audit::verdict_entry(caller, &description.workspace, assessment.verdict());
            self.services.store.commit(audit::writes(&entry, &assessment.actions, None))?;
        }
        Ok(assessment.judgement.verdict)
    }

    /// Gives `work` a test of whether the caller may be shown a file's content. Blocks.
    pub fn with_readable_files<T>(
        &self,
        files: &ClientFiles,
        caller: &Arc<Caller>,
        workspace: &Path,
        work: impl FnOnce(&dyn Fn(&Path) -> bool) -> T,
    ) -> Result<T, RpcError> {
        if caller.is_person {
            return Ok(work(&|_| true));
        }
        self.with_workspace_context(files, caller, workspace, |context| work(&shelld_policy::readable_files(context)))
    }

    pub(super) fn assess(
        &self,
        files: &ClientFiles,
        caller: &Arc<Caller>,
        description: &Description,
        read_only: bool,
    ) -> Result<Assessment, RpcError> {
        let policies = self.policies.of_workspace(files, &description.workspace)?;
        self.assess_under(&policies, files, caller, description, read_only)
    }

    pub(super) fn assess_under(
        &self,
        policies: &WorkspacePolicies,
        files: &ClientFiles,
        caller: &Arc<Caller>,
        description: &Description,
        read_only: bool,
    ) -> Result<Assessment, RpcError> {
        let judge = |context: &Context| judge_all(description, context);
        let mut assessment = self.with_context(policies, files, caller, description, read_only, judge)?;
        let Judgement { grants, requests, .. } = &mut assessment.judgement;
        for rule in grants.iter_mut().chain(requests) {
            hide_tokens(rule, &self.services.mask_key);
        }
        match &description.redacted {
            Some(redacted) => Ok(assessment.redact(redacted.clone())),
            None => Ok(assessment),
        }
    }

    fn is_own_process(&self, description: &Description, pid: u32) -> bool {
        self.job_test.get().is_some_and(|is_job| is_job(&description.workspace, description.session.as_ref(), pid))
    }

    /// Puts a question about a whole workspace to the policy as it is now.
    pub(super) fn with_workspace_context<T>(
        &self,
        files: &ClientFiles,
        caller: &Arc<Caller>,
        workspace: &Path,
        question: impl FnOnce(&Context<'_>) -> T,
    ) -> Result<T, RpcError> {
        let policies = self.policies.of_workspace(files, workspace)?;
        self.with_context(&policies, files, caller, &Description::of_workspace(workspace), false, question)
    }

    pub(super) fn with_context<T>(
        &self,
        policies: &WorkspacePolicies,
        files: &ClientFiles,
        caller: &Arc<Caller>,
        description: &Description,
        read_only: bool,
        question: impl FnOnce(&Context<'_>) -> T,
    ) -> Result<T, RpcError> {
        let context = Context {
            placement: description.placement.for_policy(),
            broken: policies.user.error.as_ref(),
            grants: &self.grants.rules(&description.workspace, description.session.as_ref(), caller),
            fingerprint: Some(&|pattern| self.services.mask_key.fingerprint(pattern)),
            read_only,
            cwd: &description.cwd,
            temp_dirs: &self.policies.temp_dirs,
            own_dirs: &self.policies.own_dirs,
            search_path: &description.search_path,
            lists_agent_key: description.lists_agent_key,
            is_own_process: &|pid| self.is_own_process(description, pid),
            ..Context::bare(&policies.user.last_good, &description.workspace, &self.policies.home, files)
        };
        let answer = policies.project.ask(context, question);
        files.require_no_failure()?;
        Ok(answer)
    }
}

fn judge_all(description: &Description, context: &Context) -> Assessment {
    let mut assessment = Assessment::default();
    if !description.actions.is_empty() {
        assessment.add(&description.actions, shelld_policy::judge(&description.actions, context));
    }
    if let Some(reader) = &description.reader {
        reader.allow_code(&mut assessment.judgement, context);
    }
    if !description.unlisted_actions.is_empty() {
        judge_unlisted(&description.unlisted_actions, context, &mut assessment);
    }
    if let RequestKind::Undo(title) = &description.kind {
        assessment.judgement.verdict.reason.insert_str(0, &format!("This is `{title}`. "));
    }
    for line in &description.typed_lines {
        let judgement = shelld_policy::judge_typed(&line.text, &line.shell, context);
        if !line.only_denials || is_explicit_denial(&judgement.verdict) {
            assessment.add(&[as_command(line, description)], judgement);
        }
    }
    assessment
}

/// Adds the strictest of many actions to the assessment, so that it decides as all of them would.
fn judge_unlisted(actions: &[Action], context: &Context, assessment: &mut Assessment) {
    let mut objections = Vec::new();
    for batch in actions.chunks(MAX_SHOWN_ACTIONS) {
        let mut parts = shelld_policy::judge(batch, context).verdict.parts;
        parts.retain(|part| part.decision != Decision::Allow);
        objections.extend(parts.iter().map(|part| (strictness(part.decision, part.by), &batch[part.action])));
    }
    objections.sort_by_key(|(strictness, _)| Reverse(*strictness));
    let room = MAX_SHOWN_ACTIONS.saturating_sub(assessment.actions.len()).max(1);
    let strictest: Vec<Action> = objections.iter().take(room).map(|(_, action)| Action::clone(action)).collect();
    if !strictest.is_empty() {
        assessment.add(&strictest, shelld_policy::judge(&strictest, context));
    }
    let hidden = actions.len() - strictest.len();
    if hidden > 0 {
        assessment.judgement.reviewable = false;
        assessment.judgement.verdict.reason += &format!(" {hidden} more files would change, which are not listed.");
    }
}

/// The read-only profile denies all that it does not know, which says nothing about a line meant for another program.
fn is_explicit_denial(verdict: &Verdict) -> bool {
    verdict.decision == Decision::Deny && matches!(verdict.by, By::Builtin | By::Rule | By::Grant)
}

fn as_command(line: &TypedLine, description: &Description) -> Action {
    Action::Command {
        command: line.text.clone(),
        cwd: Some(description.cwd.clone()),
        shell: Some(line.shell.clone()),
        env: None,
        has_unjudged_input: None,
    }
}

impl<R> JudgedRequest<R> {
    /// The command that it is, given its row in the history, or else the one that it comes from.
    pub(super) fn run_id(&self, row: Option<&RunRow>) -> Option<RunId> {
        row.map(|row| row.run.clone()).or_else(|| self.description.run.clone())
    }

    /// The audit entry for the verdict as it stands.
    pub(super) fn audit_entry(&self, caller: &Caller) -> AuditEntry {
        AuditEntry {
            session: self.description.session.clone(),
            run: self.description.run.clone(),
            review: self.assessment.review.clone(),
            client_reason: self.client_reason.clone(),
            ..audit::verdict_entry(caller, &self.description.workspace, self.assessment.verdict())
        }
    }
}

impl Assessment {
    /// Allows a request that the policy has no say in.
    pub fn allowed(description: &Description, by: By, reason: &str) -> Self {
        let actions = match &description.redacted {
            Some(redacted) => vec![redacted.clone()],
            None => description.actions.clone(),
        };
        let mut assessment = Self { actions, ..Self::default() };
        assessment.decide(Decision::Allow, by, reason.into());
        assessment.judgement.verdict.outside = description.placement == Placement::Outside;
        assessment
    }

    pub fn verdict(&self) -> &Verdict {
        &self.judgement.verdict
    }

    /// Replaces the policy's decision, and keeps its parts.
    pub fn decide(&mut self, decision: Decision, by: By, reason: String) {
        let verdict = &mut self.judgement.verdict;
        verdict.decision = decision;
        verdict.by = by;
        verdict.reason = reason;
    }

    /// Adds the judgement on more actions. The strictest decides.
    fn add(&mut self, actions: &[Action], other: Judgement) {
        let earlier_actions = self.actions.len();
        self.actions.extend_from_slice(actions);
        if earlier_actions == 0 {
            self.judgement = other;
            return;
        }
        let own = &mut self.judgement;
        let needs_no_person =
            |judgement: &Judgement| judgement.reviewable || judgement.verdict.decision == Decision::Allow;
        own.reviewable = needs_no_person(own) && needs_no_person(&other) && (own.reviewable || other.reviewable);
        own.only_reads &= other.only_reads;
        own.grants.extend(other.grants);
        own.requests.extend(other.requests);
        own.scripts.extend(other.scripts);
        for part in other.verdict.parts {
            own.verdict.parts.push(Part { action: part.action + earlier_actions, ..part });
        }
        if other.verdict.decision > own.verdict.decision {
            self.decide(other.verdict.decision, other.verdict.by, other.verdict.reason);
        }
    }

    /// Reasons, parts and rules may all quote the secret, so only the decision is kept.
    fn redact(self, redacted: Action) -> Self {
        let Verdict { decision, by, .. } = self.judgement.verdict;
        let reason = String::from(match decision {
            Decision::Allow => "Secret text is typed.",
            Decision::Ask => "Secret text is typed, and it is not one line for a password prompt.",
            Decision::Deny => "The policy does not let this secret text be typed here.",
        });
        let part = Part { text: redacted.to_string(), decision, by, reason: reason.clone(), ..Part::default() };
        let verdict = Verdict { decision, by, reason, parts: vec![part], ..Verdict::default() };
        let mut grants = self.judgement.grants;
        grants.retain(|rule| GrantKind::of(rule) == Some(GrantKind::InputTo));
        Self { actions: vec![redacted], judgement: Judgement { verdict, grants, ..Judgement::default() }, review: None }
    }
}
