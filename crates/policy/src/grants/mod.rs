//! The narrow rules that an approval wider than `once` saves.

mod saved;
mod test_runs;

use std::path::Path;
use std::rc::Rc;

pub(crate) use saved::SavedRules;
pub use saved::{fingerprint_in, with_fingerprint};
use shelld_protocol::{GrantRule, host_and_port};

use crate::effect::{Access, Effect};
use crate::profile::Reach;
use crate::rules::shell_quote;
use crate::step::{Cause, GrantWidth, Step};

/// What the pattern of a grant stands for.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum GrantKind {
    /// What a command that starts with these words does inside the workspace.
    Command,
    /// What a command of just these words does, except to files outside the workspace.
    Exact,
    /// What a command of these words does inside the workspace, whichever tests it chooses.
    Test,
    /// Writing one path.
    Write,
    /// Running one path.
    Run,
    /// Fetching one URL.
    Url,
    /// Giving one variable one value.
    Assign,
    /// Typing into one program.
    InputTo,
    /// One whole request, letter for letter. No other kind covers what is opaque or protected.
    Request,
    /// Connecting to one `host:port`.
    Host,
    /// Running one whole request beyond the walls, in one folder. No other kind lets anything out.
    Outside,
}

impl GrantKind {
    const ALL: [Self; 11] = [
        Self::Command,
        Self::Exact,
        Self::Test,
        Self::Write,
        Self::Run,
        Self::Url,
        Self::Assign,
        Self::InputTo,
        Self::Request,
        Self::Host,
        Self::Outside,
    ];

    /// The name that is stored and sent as [`GrantRule::kind`].
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Command => "command",
            Self::Exact => "exact",
            Self::Test => "test",
            Self::Write => "write",
            Self::Run => "run",
            Self::Url => "url",
            Self::Assign => "assign",
            Self::InputTo => "input_to",
            Self::Request => "request",
            Self::Host => "host",
            Self::Outside => "outside",
        }
    }

    /// The kind of a stored grant. `None` is a kind that this release does not know, which covers nothing.
    pub fn of(rule: &GrantRule) -> Option<Self> {
        Self::ALL.into_iter().find(|kind| kind.as_str() == rule.kind)
    }
}

/// A [`GrantRule`] of a known kind.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub(crate) struct Grant {
    pub kind: GrantKind,
    pub pattern: Rc<str>,
}

impl Grant {
    pub fn new(kind: GrantKind, pattern: impl Into<Rc<str>>) -> Self {
        Self { kind, pattern: pattern.into() }
    }

    pub fn into_rule(self) -> GrantRule {
        GrantRule { kind: self.kind.as_str().into(), pattern: self.pattern.to_string() }
    }

    /// The grants that would each cover an effect of `step`. An approval saves the last. There is none if only a grant
    /// for the whole request would.
    pub fn covering(step: &Step, effect: &Effect, reach: Reach, cause: Cause, workspace: &Path) -> Vec<Self> {
        let Some(narrowest) = Self::narrowest(step, effect, reach, cause) else { return Vec::new() };
        let runs_project_code =
            matches!(effect, Effect::File(file) if matches!(file.access, Access::Run | Access::Build));
        let may_be_test = narrowest.kind == GrantKind::Exact && reach == Reach::Project && runs_project_code;
        let mut grants = vec![narrowest];
        if may_be_test && let Some(pattern) = test_runs::pattern(&step.words, workspace) {
            grants.push(Self::new(GrantKind::Test, pattern));
        }
        grants
    }

    fn narrowest(step: &Step, effect: &Effect, reach: Reach, cause: Cause) -> Option<Self> {
        let is_from_command = cause == Cause::Program && !step.words.is_empty();
        match effect {
            Effect::Assign { name, value, .. } => {
                let value = value.as_ref()?;
                Some(Self::new(GrantKind::Assign, format!("{name}={value}")))
            }
            Effect::Url { url, sends_data: false, .. } if step.words.is_empty() => {
                Some(Self::new(GrantKind::Url, url.text()))
            }
            Effect::Connect { host, port } => Some(Self::new(GrantKind::Host, host_and_port(host, *port))),
            Effect::File(file) if !is_from_command || reach == Reach::Beyond => {
                // A grant for one path must not let a command change a tree, or run anything at all in a folder.
                let kind = match file.access {
                    Access::Write if !file.is_recursive => GrantKind::Write,
                    Access::Run if !file.is_recursive => GrantKind::Run,
                    _ => return None,
                };
                Some(Self::new(kind, file.path.to_string_lossy()))
            }
            _ => match (step.grant_width, &step.input_to) {
                (GrantWidth::SameWords, Some(program)) => Some(Self::new(GrantKind::InputTo, program.as_str())),
                (GrantWidth::LeadingWords(count), _) if is_from_command && reach == Reach::Project => {
                    Some(Self::new(GrantKind::Command, shell_quote(&step.words[..count])))
                }
                (GrantWidth::SameWords | GrantWidth::LeadingWords(_), _) if is_from_command => {
                    let words = step.quoted_words.get_or_init(|| shell_quote(&step.words).into());
                    Some(Self::new(GrantKind::Exact, words.clone()))
                }
                _ => None,
            },
        }
    }
}
