//! The denials that a person has saved. Each covers what a grant with its pattern would, and outranks every allow.

use shelld_protocol::{Decision, GrantRule, Part};

use super::Judge;
use super::reason::Reason;
use super::ruling::Ruling;
use crate::GrantKind;
use crate::grants::Grant;
use crate::step::{Cause, Step};

impl Judge<'_> {
    /// `request` is the pattern for the whole action that `step` is part of.
    pub(super) fn apply_saved_denials(&self, request: &str, step: &Step, ruling: &mut Ruling<'_>) {
        let has_denials = self.context.grants.iter().any(|rule| rule.denied().is_some());
        if !has_denials || ruling.decision == Decision::Deny {
            return;
        }
        if let Some(reason) = self.saved_denial(request, step) {
            ruling.decision = Decision::Deny;
            ruling.reason = reason;
        }
    }

    fn saved_denial(&self, request: &str, step: &Step) -> Option<Reason<'static>> {
        if self.has_denial(GrantKind::Request, request) {
            return Some(Reason::RequestDenial);
        }
        for (index, effect) in step.all_effects().enumerate() {
            let cause = if index < step.effects.len() { Cause::Program } else { Cause::Shell };
            let grants = Grant::covering(step, effect, self.reach(effect), cause, self.paths.workspace);
            if let Some(grant) = grants.into_iter().find(|grant| self.has_denial(grant.kind, &grant.pattern)) {
                return Some(Reason::Denial(grant));
            }
        }
        None
    }

    pub(super) fn has_denial(&self, kind: GrantKind, pattern: &str) -> bool {
        self.saved.has_denial(kind, pattern)
    }
}

/// Gives a `request` rule for each action that has a part in question. `requests` has every action's pattern.
pub(super) fn requests_in_question(requests: Vec<String>, parts: &[Part]) -> Vec<GrantRule> {
    let mut rules = Vec::new();
    for (action, request) in requests.into_iter().enumerate() {
        if parts.iter().any(|part| part.action == action && part.decision == Decision::Ask) {
            rules.push(Grant::new(GrantKind::Request, request).into_rule());
        }
    }
    rules
}
