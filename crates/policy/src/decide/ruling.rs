//! Decides one step. The first of these that applies decides:
//!
//! 1. a built-in denial
//! 2. a deny rule, or one of the saved `denials`
//! 3. an ask rule
//! 4. something opaque, protected or hidden by a bound, unless the walls settle it
//! 5. an allow rule or a grant
//! 6. the profile

use shelld_protocol::{By, Decision};

use super::reason::{BeyondProject, Reason};
use super::{Judge, MAX_GRANTS, Side};
use crate::Profile;
use crate::bounds::Bound;
use crate::effect::{Access, Effect, Other};
use crate::grants::Grant;
use crate::profile::Reach;
use crate::rules::{Match, Matching, Rule};
use crate::step::{Cause, Step, Term};

/// The decision on one step.
pub(super) struct Ruling<'a> {
    pub decision: Decision,
    pub reason: Reason<'a>,
    /// The grants that would let the step pass. `None` if only a grant for the whole request would.
    pub narrow_grants: Option<Vec<Grant>>,
    pub is_ask_denied_as_read_only: bool,
}

impl<'a> Ruling<'a> {
    pub fn new(decision: Decision, reason: Reason<'a>) -> Self {
        Self { decision, reason, narrow_grants: None, is_ask_denied_as_read_only: false }
    }

    pub fn only_reads(&self) -> bool {
        matches!(self.reason, Reason::OnlyReads)
    }

    /// Under the read-only profile, only an ask rule may still ask.
    pub fn deny_ask_as_read_only(&mut self) {
        if self.decision == Decision::Ask && self.reason.by() != By::Rule {
            self.decision = Decision::Deny;
            self.is_ask_denied_as_read_only = true;
        }
    }

    pub fn allow_ask_by_request_grant(&mut self) {
        if self.decision == Decision::Ask {
            *self = Self::new(Decision::Allow, Reason::RequestGrant);
        }
    }
}

/// What the built-in checks hold against a step, whatever the policy says.
#[derive(Default)]
struct BuiltinChecks<'a> {
    denial: Option<Reason<'a>>,
    opaque_or_protected: Option<Reason<'a>>,
}

impl<'a> Judge<'a> {
    /// Gives no ruling on a guess that would not be denied.
    pub(super) fn rule_on<'s>(&self, step: &'s Step) -> Option<Ruling<'s>>
    where
        'a: 's,
    {
        let checks = self.builtin_checks(step);
        if step.is_guess {
            let is_denied = checks.denial.is_some()
                || self.matching_rule(Decision::Deny, step).is_some_and(|rule| rule.matcher.is_about_commands());
            if !is_denied {
                return self.hiding_bound(step).map(|bound| Ruling::new(Decision::Ask, Reason::Bound(bound)));
            }
            return Some(Ruling::new(Decision::Ask, Reason::DeniedGuess));
        }
        if let Some(reason) = checks.denial {
            return Some(Ruling::new(Decision::Deny, reason));
        }
        if let Some(rule) = self.matching_rule(Decision::Deny, step) {
            return Some(Ruling::new(Decision::Deny, Reason::Rule(rule)));
        }

        let leaves_to_walls = self.leaves_to_walls(step);
        let unsettled = if leaves_to_walls {
            self.opaque_inside(step)
        } else {
            checks.opaque_or_protected.map(|reason| Ruling::new(Decision::Ask, reason))
        };
        let without_ask_rules = if let Some(bound) = self.hiding_bound(step) {
            Ruling::new(Decision::Ask, Reason::Bound(bound))
        } else if let Some(ruling) = unsettled {
            ruling
        } else if let Some(rule) = self.possibly_matching_rule(step) {
            Ruling::new(Decision::Ask, Reason::MayMatchRule(rule))
        } else {
            self.rule_on_effects(step, leaves_to_walls)
        };
        // An ask rule must not turn what the read-only profile denies into a question.
        let is_read_only_denial = self.profile == Profile::ReadOnly && without_ask_rules.decision != Decision::Allow;
        if !is_read_only_denial && let Some(rule) = self.matching_rule(Decision::Ask, step) {
            return Some(Ruling::new(Decision::Ask, Reason::Rule(rule)));
        }
        Some(without_ask_rules)
    }

    fn builtin_checks<'s>(&self, step: &'s Step) -> BuiltinChecks<'s> {
        let mut checks = BuiltinChecks::default();
        for effect in step.all_effects() {
            match effect {
                Effect::Forbidden(_) => checks.denial = Some(Reason::Forbidden(effect)),
                Effect::Opaque(_) => {
                    checks.opaque_or_protected.get_or_insert(Reason::Opaque(effect));
                }
                Effect::Protected(_) => {
                    checks.opaque_or_protected.get_or_insert(Reason::Protected(effect));
                }
                Effect::File(file) => {
                    let Some(restriction) = self.paths.restriction(file) else { continue };
                    if restriction.is_denial() {
                        checks.denial.get_or_insert(Reason::ForbiddenPath(effect, restriction));
                    } else {
                        checks.opaque_or_protected.get_or_insert(Reason::ProtectedPath(effect, restriction));
                    }
                }
                Effect::Url { .. } | Effect::Connect { .. } | Effect::Assign { .. } | Effect::Other(_) => {}
            }
        }
        checks
    }

    /// The bound that keeps a step from being judged. If its program does nothing, only a rule could care.
    pub(super) fn hiding_bound(&self, step: &Step) -> Option<Bound> {
        let may_match_rule = |program: &Term| {
            self.context
                .deny_and_ask_rules()
                .any(|rule| rule.matcher.may_match_program(&program.text, self.paths.system))
        };
        step.bound.filter(|_| !step.effects.is_empty() || step.terms.first().is_some_and(may_match_rule))
    }

    fn matching_rule(&self, decision: Decision, step: &Step) -> Option<&'a Rule> {
        // Inside, the connection itself is asked about, and one question is enough.
        let skips_hosts = decision == Decision::Ask && self.side == Side::Inside && !step.terms.is_empty();
        let mut rules = self.context.rules(decision).filter(|rule| !(skips_hosts && rule.matcher.is_about_hosts()));
        rules.find(|rule| rule.matcher.matches_step(step, self.paths) == Match::Yes)
    }

    fn possibly_matching_rule(&self, step: &Step) -> Option<&'a Rule> {
        self.context
            .deny_and_ask_rules()
            .filter(|rule| rule.matcher.is_about_commands())
            .find(|rule| rule.matcher.matches_step(step, self.paths) == Match::DependsOnUnknownValue)
    }

    /// Applies the profile, allow rules and grants to each effect.
    fn rule_on_effects<'s>(&self, step: &'s Step, leaves_to_walls: bool) -> Ruling<'s>
    where
        'a: 's,
    {
        // Ordinary allow rules and grants let nothing out.
        let is_outside = self.side == Side::Outside;
        let program_rule = if is_outside {
            self.outside_rule(step)
        } else {
            self.context.rules(Decision::Allow).find(|rule| rule.matcher.matches_program(step))
        };
        // No rule or grant widens the read-only profile.
        let may_widen = self.profile != Profile::ReadOnly;

        let mut first_change = None;
        let mut allowed_by = None;
        let mut widest_refused: Option<(Reach, &Effect)> = None;
        let mut narrow_grants = Vec::new();
        for (index, effect) in step.all_effects().enumerate() {
            let reach = self.reach(effect);
            if reach > Reach::Read {
                first_change.get_or_insert(effect);
            }
            let is_settled = leaves_to_walls && self.is_settled_by_walls(effect, reach);
            if is_settled || self.profile.decide(reach) == Decision::Allow {
                continue;
            }
            let cause = if index < step.effects.len() { Cause::Program } else { Cause::Shell };
            let mut grants = Grant::covering(step, effect, reach, cause, self.paths.workspace);
            let rule = match program_rule {
                Some(rule) if cause == Cause::Program => Some(rule),
                _ if is_outside => None,
                _ => self.allow_rule_for(effect),
            };
            let given = grants.iter().find(|grant| !is_outside && self.has_grant(grant.kind, &grant.pattern));
            if may_widen && rule.is_some() {
                allowed_by = rule.map(Reason::Rule);
            } else if may_widen && given.is_some() {
                allowed_by = given.cloned().map(Reason::Grant);
            } else {
                let grant = grants.pop();
                // One more than would be saved is enough to tell that there are too many.
                if narrow_grants.len() <= MAX_GRANTS && !narrow_grants.contains(&grant) {
                    narrow_grants.push(grant);
                }
                if widest_refused.is_none_or(|(widest, _)| reach > widest) {
                    widest_refused = Some((reach, effect));
                }
            }
        }

        if let Some((reach, effect)) = widest_refused {
            let reason = Reason::Profile(effect, self.why_beyond_project(effect, reach));
            let mut ruling = Ruling::new(self.profile.decide(reach), reason);
            // One effect that no narrow grant covers makes this `None`.
            ruling.narrow_grants = narrow_grants.into_iter().collect();
            return ruling;
        }
        let reason = match (allowed_by, first_change) {
            (Some(reason), _) => reason,
            (None, Some(effect)) if leaves_to_walls => Reason::Walls(effect),
            (None, Some(effect)) => Reason::Profile(effect, None),
            (None, None) => Reason::OnlyReads,
        };
        Ruling::new(Decision::Allow, reason)
    }

    fn allow_rule_for(&self, effect: &Effect) -> Option<&'a Rule> {
        let matching = Matching::Strict(&self.context.policy.rules);
        self.context.rules(Decision::Allow).find(|rule| rule.matcher.matches_effect(effect, self.paths, matching))
    }

    pub(super) fn reach(&self, effect: &Effect) -> Reach {
        match effect {
            Effect::File(file) => self.paths.reach(file),
            Effect::Url { url, sends_data: false, .. } if url.is_loopback() => Reach::Project,
            Effect::Assign { reach, .. } => *reach,
            Effect::Other(Other::StopsOwnJob) if self.profile == Profile::ReadOnly => Reach::Project,
            Effect::Other(other) => other.reach(),
            Effect::Url { .. }
            | Effect::Connect { .. }
            | Effect::Protected(_)
            | Effect::Opaque(_)
            | Effect::Forbidden(_) => Reach::Beyond,
        }
    }

    fn why_beyond_project(&self, effect: &Effect, reach: Reach) -> Option<BeyondProject> {
        let Effect::File(file) = effect else { return None };
        if reach != Reach::Beyond {
            None
        } else if file.path == self.paths.workspace && file.access == Access::Delete {
            Some(BeyondProject::WholeWorkspace)
        } else if self.paths.is_in_workspace_or_temp(&file.path) {
            Some(BeyondProject::NotProjectFile)
        } else if self.paths.home().starts_with(self.paths.workspace) {
            Some(BeyondProject::WorkspaceTooWide)
        } else {
            Some(BeyondProject::OutsideWorkspace)
        }
    }
}
