//! Tells whether the policy would let the program that reads typed input run any code.
//!
//! A question about each line for `python3` protects nothing while `python3 -c` passes with any text.

use std::path::{Path, PathBuf};

use shelld_protocol::{Action, By, Decision, GrantRule};

use crate::decide::Judge;
use crate::effect::{Access, Effect};
use crate::paths::Paths;
use crate::rules::shell_quote;
use crate::step::{GrantWidth, Step};
use crate::{Context, Judgement, actions};

/// The process that would read typed input.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct Reader {
    pub argv: Vec<String>,
    pub cwd: PathBuf,
    /// The command line that started it.
    pub started_by: Action,
}

impl Reader {
    /// Lifts a question that only the profile asks about the input.
    pub fn allow_code(&self, judgement: &mut Judgement, context: &Context) {
        let verdict = &mut judgement.verdict;
        if verdict.decision != Decision::Ask || verdict.by != By::Profile || !self.runs_any_code(context) {
            return;
        }
        verdict.decision = Decision::Allow;
        verdict.reason = "The policy lets this program run any code, so it may be typed too.".into();
        for part in &mut verdict.parts {
            part.decision = Decision::Allow;
            part.reason.clone_from(&verdict.reason);
        }
        judgement.grants.clear();
        judgement.reviewable = false;
    }

    fn runs_any_code(&self, context: &Context) -> bool {
        // A grant covers one command, and not whatever else the program could be told.
        let denials: Vec<GrantRule> = context.grants.iter().filter(|rule| rule.denied().is_some()).cloned().collect();
        let context = &Context { grants: &denials, ..*context };
        // What needed approval, such as `sudo`, may have given the program rights that its arguments do not show.
        if self.argv.is_empty() || allowed(&self.started_by, context).is_none() {
            return false;
        }
        let is_interpreter = |step: &Step| step.grant_width == GrantWidth::Nothing && runs_code(step);
        let bare_program = allowed(&command(&self.argv[..1], &self.cwd), context);
        if bare_program.is_some_and(|(_, steps)| steps.iter().any(is_interpreter)) {
            return true;
        }
        // Only a profile that lets the project's code run also lets it be rewritten.
        let whole = allowed(&command(&self.argv, &self.cwd), context);
        whole.is_some_and(|(by, steps)| by == By::Profile && steps.iter().any(runs_code))
    }
}

fn command(argv: &[String], cwd: &Path) -> Action {
    let command = shell_quote(argv);
    Action::Command { command, cwd: Some(cwd.into()), shell: None, env: None, has_unjudged_input: None }
}

/// What allows the action, and its steps.
fn allowed(action: &Action, context: &Context) -> Option<(By, Vec<Step>)> {
    let paths = Paths::new(context);
    let steps = actions::steps(action, context, &paths);
    let mut judge = Judge::new(context, &paths);
    judge.add_action(0, &actions::request_pattern(action, context), &steps);
    let verdict = judge.finish(context.broken).verdict;
    if verdict.decision == Decision::Allow { Some((verdict.by, steps)) } else { None }
}

fn runs_code(step: &Step) -> bool {
    let is_code =
        |effect: &Effect| matches!(effect, Effect::File(file) if matches!(file.access, Access::Run | Access::Build));
    step.effects.iter().any(is_code)
}
