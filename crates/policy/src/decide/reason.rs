//! Why a step got its decision, and the sentence that says so.

use shelld_protocol::{By, Decision, shorten};

use super::MAX_EFFECT_CHARS;
use super::ruling::Ruling;
use crate::Profile;
use crate::bounds::Bound;
use crate::effect::{Effect, Other};
use crate::grants::Grant;
use crate::paths::Restriction;
use crate::rules::Rule;
use crate::step::Step;

/// Characters of a step or a grant that a reason quotes.
const MAX_QUOTED_CHARS: usize = 80;
const OWN_JOB_HINT: &str = " `kill %1`, or `kill` with the literal id of one's own job, needs no approval.";

pub(super) enum Reason<'a> {
    Forbidden(&'a Effect),
    ForbiddenPath(&'a Effect, Restriction),
    Protected(&'a Effect),
    ProtectedPath(&'a Effect, Restriction),
    Opaque(&'a Effect),
    Bound(Bound),
    /// The step is a guess at what an unknown program does with its arguments.
    DeniedGuess,
    /// An unknown value could make the step match this deny or ask rule.
    MayMatchRule(&'a Rule),
    /// Inside the walls, this opaque effect could hide a command that the rule is about.
    MayHideRule(&'a Effect, &'a Rule),
    MayHideDenial(&'a Effect),
    /// The text says what the step needs.
    NeedsWayOut(String),
    /// Outside, this effect could show what the walls hide.
    MayExposeHidden(&'a Effect),
    /// The walls hold this effect.
    Walls(&'a Effect),
    Rule(&'a Rule),
    Grant(Grant),
    RequestGrant,
    /// A person has denied what this grant would allow.
    Denial(Grant),
    RequestDenial,
    /// The profile decided on this effect.
    Profile(&'a Effect, Option<BeyondProject>),
    OnlyReads,
}

/// Why a file is not one of the project's own.
#[derive(Clone, Copy)]
pub(super) enum BeyondProject {
    WholeWorkspace,
    /// It lies in the workspace or a temp folder, but is git's history or the temp folder itself.
    NotProjectFile,
    WorkspaceTooWide,
    OutsideWorkspace,
}

impl Reason<'_> {
    pub fn by(&self) -> By {
        match self {
            Self::Forbidden(_) | Self::ForbiddenPath(..) => By::Builtin,
            Self::Protected(_) | Self::ProtectedPath(..) | Self::MayExposeHidden(_) => By::Protected,
            Self::Opaque(_) | Self::Bound(_) | Self::DeniedGuess | Self::MayMatchRule(_) => By::Opaque,
            Self::MayHideRule(..) | Self::MayHideDenial(_) => By::Opaque,
            Self::Rule(_) => By::Rule,
            Self::Grant(_) | Self::RequestGrant | Self::Denial(_) | Self::RequestDenial => By::Grant,
            Self::Profile(..) | Self::OnlyReads | Self::NeedsWayOut(_) | Self::Walls(_) => By::Profile,
        }
    }
}

impl Ruling<'_> {
    pub fn explain(&self, step: &Step, profile: Profile) -> String {
        let part = quoted_step(step);
        let mut text = match &self.reason {
            Reason::Forbidden(effect) => format!("`{part}` {effect}. That is never allowed."),
            Reason::ForbiddenPath(effect, why) => format!("`{part}` {effect}, {why}. That is never allowed."),
            Reason::Protected(effect) => format!("`{part}` {effect}."),
            Reason::ProtectedPath(effect, why) => format!("`{part}` {effect}, {why}."),
            Reason::Opaque(effect) => format!("`{part}` {effect}, so its effects cannot be told."),
            Reason::Bound(bound) => format!("`{part}` {bound}, so its effects cannot be told."),
            Reason::DeniedGuess => format!("`{part}` would be denied, and is given to a program that may run it."),
            Reason::MayMatchRule(rule) => {
                format!("`{part}` has an unknown value, with which it could match the rule {}.", rule.label)
            }
            Reason::MayHideRule(effect, rule) => {
                format!("`{part}` {effect}, so it could match the rule {}.", rule.label)
            }
            Reason::MayHideDenial(effect) => format!("`{part}` {effect}, so it could fall under a saved denial."),
            Reason::NeedsWayOut(need) => format!("`{part}` {need}, so it has to run outside the walls."),
            Reason::MayExposeHidden(effect) => format!("`{part}` {effect}, which may show what the walls hide."),
            Reason::Walls(effect) => {
                format!("`{part}` {}. It runs inside the walls.", shorten(&effect.to_string(), MAX_EFFECT_CHARS))
            }
            Reason::Rule(rule) => explain_rule(&part, rule),
            Reason::Grant(grant) => {
                let grant = shorten(&grant.clone().into_rule().to_string(), MAX_QUOTED_CHARS);
                format!("`{part}` is allowed by the grant `{grant}`.")
            }
            Reason::RequestGrant => "This very request was approved before.".into(),
            Reason::Denial(grant) => {
                let denial = shorten(&grant.clone().into_rule().to_denial().to_string(), MAX_QUOTED_CHARS);
                format!("`{part}` falls under the saved denial `{denial}`, which only a person can revoke.")
            }
            Reason::RequestDenial => "This very request was denied before, and only a person can revoke that.".into(),
            Reason::Profile(effect, beyond) => {
                let effect = shorten(&effect.to_string(), MAX_EFFECT_CHARS);
                let location = beyond.map_or("", explain_location);
                let verb = match self.decision {
                    Decision::Allow => "allows",
                    Decision::Deny => "denies",
                    _ => "asks about",
                };
                format!("`{part}` {effect}{location}. The {profile} profile {verb} that.")
            }
            Reason::OnlyReads => format!("`{part}` changes nothing."),
        };
        let signals = |effect: &Effect| matches!(effect, Effect::Other(Other::SignalsAnyProcess));
        if self.decision == Decision::Ask
            && matches!(self.reason, Reason::Profile(..))
            && step.effects.iter().any(signals)
        {
            text += OWN_JOB_HINT;
        }
        if self.is_ask_denied_as_read_only {
            text += " The read-only profile denies that.";
        }
        text
    }
}

/// As much of a step as a reason quotes.
pub(super) fn quoted_step(step: &Step) -> String {
    shorten(step.text.lines().next().unwrap_or_default(), MAX_QUOTED_CHARS)
}

fn explain_rule(part: &str, rule: &Rule) -> String {
    let verb = match rule.decision {
        Decision::Allow => "is allowed by",
        Decision::Deny => "is denied by",
        _ => "needs approval by",
    };
    match &rule.reason {
        Some(reason) if rule.decision != Decision::Allow => {
            format!("`{part}` {verb} the rule {}. {reason}", rule.label)
        }
        _ => format!("`{part}` {verb} the rule {}.", rule.label),
    }
}

fn explain_location(beyond: BeyondProject) -> &'static str {
    match beyond {
        BeyondProject::WholeWorkspace => ", the whole workspace",
        BeyondProject::NotProjectFile => ", which is more than the project's own files",
        BeyondProject::WorkspaceTooWide => ", and this workspace is too wide to count as a project",
        BeyondProject::OutsideWorkspace => ", outside the workspace",
    }
}
