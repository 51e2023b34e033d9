//! What is put to the policy, and the judgement on it.

use std::path::PathBuf;
use std::sync::Arc;

use shelld_policy::{Context, Judgement, RealFileSystem};
use shelld_protocol::{Action, By, Decision, Part, RpcError, SessionId, Verdict};

use super::{Approvals, Caller, audit};
use crate::sync::blocking_if;

/// Longer text is judged off the runtime.
const LIGHT_TEXT_BYTES: usize = 2 << 10;

/// Everything that an answer covers. Equal requests are the same request.
#[derive(Debug, Clone, Default, Hash)]
pub struct Request {
    pub workspace: PathBuf,
    pub cwd: PathBuf,
    pub search_path: String,
    pub session: Option<SessionId>,
    /// Tells apart what the actions do not show: the environment of a session to be, or the command typed into.
    pub setting: u64,
    pub actions: Vec<Action>,
    /// The first action is a command that gets a row in `history`.
    pub is_run: bool,
    pub lines: Vec<TypedLine>,
    /// The text is a secret. This stands for it wherever it would be shown or recorded.
    pub disguise: Option<Action>,
}

/// Text that a nested shell will read, or may.
#[derive(Debug, Clone, Hash)]
pub struct TypedLine {
    pub text: String,
    pub shell: String,
    /// It is most likely for another program, so only a denial counts.
    pub only_denials: bool,
}

/// A judgement, with the actions as they may be shown.
pub(super) struct Case {
    pub actions: Vec<Action>,
    pub judgement: Judgement,
}

impl Request {
    fn is_heavy(&self) -> bool {
        let size = |action: &Action| if let Action::Command { command, .. } = action { command.len() } else { 256 };
        self.actions.iter().map(size).chain(self.lines.iter().map(|line| line.text.len())).sum::<usize>()
            > LIGHT_TEXT_BYTES
    }

    fn command(&self, line: &TypedLine) -> Action {
        Action::Command {
            command: line.text.clone(),
            cwd: Some(self.cwd.clone()),
            shell: Some(line.shell.clone()),
            env: None,
        }
    }
}

impl Approvals {
    /// The verdict, with no model and no person asked.
    pub fn check(
        &self,
        caller: &Arc<Caller>,
        request: &Request,
        read_only: bool,
        record: bool,
    ) -> Result<Verdict, RpcError> {
        let Case { actions, judgement } = self.examine(caller, request, read_only);
        if record {
            let entry = audit::verdict_entry(caller, &request.workspace, &judgement.verdict);
            self.services.store.commit(audit::writes(&entry, &actions).collect())?;
        }
        Ok(judgement.verdict)
    }

    pub(super) fn examine(&self, caller: &Arc<Caller>, request: &Request, read_only: bool) -> Case {
        let (user, own) = (self.policies.user(), self.policies.workspace(&request.workspace));
        let context = Context {
            policy: &user.good,
            workspace_policy: (!own.is_absent()).then_some(&own.good),
            broken: user.broken.as_ref().or(own.broken.as_ref()),
            grants: &self.grants.rules(&request.workspace, request.session.as_ref(), caller),
            read_only,
            workspace: &request.workspace,
            cwd: &request.cwd,
            home: &self.policies.home,
            temp_dirs: &self.policies.temp_dirs,
            own_dirs: &self.policies.own_dirs,
            search_path: &request.search_path,
            fs: &RealFileSystem,
        };
        let mut case = Case { actions: Vec::new(), judgement: Judgement::default() };
        blocking_if(request.is_heavy(), || {
            if !request.actions.is_empty() {
                case.add(&request.actions, shelld_policy::judge(&request.actions, &context));
            }
            for line in &request.lines {
                let judgement = shelld_policy::judge_typed(&line.text, &line.shell, &context);
                // The read-only profile denies all that it does not know, which says nothing about such a line.
                let is_named = matches!(judgement.verdict.by, By::Builtin | By::Rule);
                if !line.only_denials || judgement.verdict.decision == Decision::Deny && is_named {
                    case.add(&[request.command(line)], judgement);
                }
            }
        });
        case.disguised(request)
    }
}

impl Case {
    /// What a person does is recorded, not judged.
    pub fn of_person(request: &Request) -> Self {
        let verdict = Verdict {
            decision: Decision::Allow,
            by: By::Person,
            reason: "Done by a person.".into(),
            parts: Vec::new(),
        };
        let actions = request.disguise.clone().map_or_else(|| request.actions.clone(), |disguise| vec![disguise]);
        Self { actions, judgement: Judgement { verdict, ..Judgement::default() } }
    }

    /// The strictest decides.
    fn add(&mut self, actions: &[Action], mut other: Judgement) {
        let (own, earlier) = (&mut self.judgement, self.actions.len());
        self.actions.extend_from_slice(actions);
        if earlier == 0 {
            return *own = other;
        }
        let lets_review = |judgement: &Judgement| judgement.reviewable || judgement.verdict.decision == Decision::Allow;
        own.reviewable = lets_review(own) && lets_review(&other) && (own.reviewable || other.reviewable);
        own.verdict
            .parts
            .extend(other.verdict.parts.drain(..).map(|part| Part { action: part.action + earlier, ..part }));
        own.grants.append(&mut other.grants);
        own.scripts.append(&mut other.scripts);
        if other.verdict.decision > own.verdict.decision {
            own.verdict = Verdict { parts: std::mem::take(&mut own.verdict.parts), ..other.verdict };
        }
    }

    /// Reasons, parts and rules may all quote the text, so none of them is kept.
    fn disguised(self, request: &Request) -> Self {
        let Some(disguise) = request.disguise.clone() else { return self };
        let Judgement { verdict: Verdict { decision, by, .. }, mut grants, .. } = self.judgement;
        let reason = String::from(match decision {
            Decision::Allow => "Secret text is typed.",
            Decision::Ask => "Secret text is typed, and it is not one line for a password prompt.",
            Decision::Deny => "The policy does not let this secret text be typed here.",
        });
        let part = Part { text: disguise.to_string(), decision, by, reason: reason.clone(), ..Part::default() };
        grants.retain(|rule| rule.kind == "input_to");
        let verdict = Verdict { decision, by, reason, parts: vec![part] };
        Self { actions: vec![disguise], judgement: Judgement { verdict, grants, ..Judgement::default() } }
    }
}
