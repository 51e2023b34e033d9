//! Tries a rule on the `match` and `not_match` examples that stand beside it.

use std::net::Ipv6Addr;
use std::path::Path;

use shelld_protocol::{Action, Decision};

use super::path::PathAccess;
use super::{Match, Matcher, Matching, Policy, Rule, expand_tilde};
use crate::fs::NoFiles;
use crate::paths::Paths;
use crate::url::Url;
use crate::{Context, actions};

pub(super) fn rule_matches(rule: &Rule, example: &str, home: &Path) -> bool {
    let policy = Policy::default();
    let workspace = home.join("workspace");
    let context = Context::bare(&policy, &workspace, home, &NoFiles);
    let paths = Paths::new(&context);
    let matcher = &rule.matcher;
    let steps = actions::steps(&example_action(matcher, example, home), &context, &paths);
    steps.iter().filter(|step| !step.is_guess).any(|step| {
        if rule.decision != Decision::Allow {
            return matcher.matches_step(step, &paths) == Match::Yes;
        }
        matcher.matches_program(step)
            || step.all_effects().any(|effect| matcher.matches_effect(effect, &paths, Matching::Strict(&[])))
    })
}

/// An example is a command, or else the path, URL, host or program that the rule is about.
fn example_action(matcher: &Matcher, example: &str, home: &Path) -> Action {
    let is_one_word = !example.contains(' ');
    match matcher {
        Matcher::Path(pattern) if is_one_word => {
            let path = expand_tilde(example, home);
            match pattern.access {
                PathAccess::Write => Action::WriteFile { path, preview: None, is_delete: None },
                PathAccess::Read | PathAccess::Any => Action::ReadFile { path },
            }
        }
        Matcher::Url { .. } if is_one_word => Action::Fetch { url: example.into() },
        Matcher::Host { .. } if is_one_word => {
            let (host, port) = Url::parse(&with_scheme(example)).host_and_port();
            Action::Connect { host, port }
        }
        Matcher::InputTo(_) => Action::input(Default::default(), example, Some("text".into())),
        _ => Action::command(example),
    }
}

/// A host with no port stands for the port of HTTPS.
fn with_scheme(example: &str) -> String {
    if example.contains("://") {
        example.into()
    } else if example.parse::<Ipv6Addr>().is_ok() {
        format!("https://[{example}]")
    } else {
        format!("https://{example}")
    }
}
