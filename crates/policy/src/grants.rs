//! The narrow rules that an approval wider than `once` saves.
//!
//! | Kind | Covers |
//! |---|---|
//! | `command` | What a command that starts with these words does inside the workspace |
//! | `exact` | What a command of just these words does, but for files outside the workspace |
//! | `write`, `run` | One path |
//! | `url` | Fetching one URL |
//! | `assign` | One variable with one value |
//! | `input_to` | Typing into one program |
//! | `request` | One whole request, letter for letter. Nothing else covers what is opaque or protected |

use shelld_protocol::GrantRule;

use crate::effect::{Access, Breadth, Effect, Step};
use crate::profile::Reach;
use crate::rules::quoted;

fn grant(kind: &str, pattern: impl Into<String>) -> GrantRule {
    GrantRule { kind: kind.into(), pattern: pattern.into() }
}

pub(crate) fn request(identity: &str) -> GrantRule {
    grant("request", identity)
}

/// The grant that would cover an effect of `step`. None if only one for the whole request would.
pub(crate) fn narrowest(step: &Step, effect: &Effect, reach: Reach, is_own: bool) -> Option<GrantRule> {
    let is_programs = is_own && !step.words.is_empty();
    match effect {
        Effect::Assign { name, value, .. } => Some(grant("assign", format!("{name}={}", value.as_ref()?))),
        Effect::Url { url, sends: false } if step.words.is_empty() => Some(grant("url", url)),
        Effect::File(file) if !is_programs || reach == Reach::Beyond => {
            let kind = if file.access == Access::Run { "run" } else { "write" };
            // Leave to write a file is no leave to delete a tree, nor to run anything at all in a folder.
            let is_plain = !file.is_recursive && matches!(file.access, Access::Write | Access::Run);
            is_plain.then(|| grant(kind, file.path.to_string_lossy()))
        }
        _ => match (step.breadth, &step.input_to) {
            (Breadth::Words, Some(program)) => Some(grant("input_to", program)),
            (Breadth::Leading(count), _) if is_programs && reach == Reach::Project => {
                Some(grant("command", quoted(&step.words[..count])))
            }
            (Breadth::Words | Breadth::Leading(_), _) if is_programs => Some(grant("exact", quoted(&step.words))),
            _ => None,
        },
    }
}
