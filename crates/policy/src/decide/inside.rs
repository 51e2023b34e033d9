//! Decides a step that the walls hold. Denials and ask rules have had their turn.

use shelld_protocol::Decision;

use super::reason::Reason;
use super::ruling::Ruling;
use super::{Judge, Side};
use crate::effect::{Access, Effect, Opaque, Other, Protected};
use crate::profile::Reach;
use crate::step::Step;
use crate::{GrantKind, Profile};

impl<'a> Judge<'a> {
    /// Under `read_only`, a step that is bound to fail is left to that profile, which denies it and says why.
    pub(super) fn leaves_to_walls(&self, step: &Step) -> bool {
        if self.side != Side::Inside {
            return false;
        }
        if self.profile != Profile::ReadOnly {
            return true;
        }
        let changes_workspace = step.all_effects().any(|effect| self.changes_workspace(effect));
        !changes_workspace && self.need_of(step).is_none()
    }

    fn changes_workspace(&self, effect: &Effect) -> bool {
        match effect {
            Effect::File(file) => {
                matches!(file.access, Access::Write | Access::Delete | Access::Edit)
                    && file.path.starts_with(self.paths.workspace)
            }
            Effect::Other(Other::Installs) | Effect::Protected(Protected::WritesSettings) => true,
            _ => false,
        }
    }

    /// The question about an opaque effect that the walls do not settle, if the step has one.
    pub(super) fn opaque_inside<'s>(&self, step: &'s Step) -> Option<Ruling<'s>>
    where
        'a: 's,
    {
        let reason = step.all_effects().find_map(|effect| match effect {
            Effect::Opaque(opaque) => self.why_opaque_asks(effect, opaque),
            _ => None,
        })?;
        Some(Ruling::new(Decision::Ask, reason))
    }

    fn why_opaque_asks<'s>(&self, effect: &'s Effect, opaque: &Opaque) -> Option<Reason<'s>>
    where
        'a: 's,
    {
        let may_hide_command = match opaque {
            Opaque::Bound(_) | Opaque::UnknownAction => return Some(Reason::Opaque(effect)),
            Opaque::DeletesIfValueIsEmpty(path) if self.paths.workspace.starts_with(path) => {
                return Some(Reason::Opaque(effect));
            }
            Opaque::DeletesIfValueIsEmpty(_) | Opaque::DeletesUnknownTree(_) | Opaque::UnresolvablePath => false,
            _ => true,
        };
        if may_hide_command
            && let Some(rule) = self.context.deny_and_ask_rules().find(|rule| rule.matcher.is_about_commands())
        {
            return Some(Reason::MayHideRule(effect, rule));
        }
        // No command can hide what these deny, since it is judged when it happens.
        let judged_later = [GrantKind::Host, GrantKind::Outside, GrantKind::InputTo].map(GrantKind::as_str);
        let mut denied_kinds = self.context.grants.iter().filter_map(|rule| rule.denied());
        denied_kinds.any(|kind| !judged_later.contains(&kind)).then_some(Reason::MayHideDenial(effect))
    }

    /// The walls do not keep work from being discarded, decide on a connection, or hide a variable.
    pub(super) fn is_settled_by_walls(&self, effect: &Effect, reach: Reach) -> bool {
        match effect {
            Effect::Other(Other::DiscardsGitWork | Other::Loses(_)) | Effect::Connect { .. } => false,
            Effect::Protected(Protected::ShowsAgentKey) => false,
            Effect::File(file) if reach == Reach::Beyond => {
                let is_writable = self.paths.is_in_workspace_or_temp(&file.path);
                match file.access {
                    Access::Delete => !is_writable && !self.paths.workspace.starts_with(&file.path),
                    Access::Write => !is_writable || self.paths.restriction(file).is_some(),
                    _ => true,
                }
            }
            _ => true,
        }
    }
}
