//! The check of what `init` has installed.

use super::Finding;
use crate::context::Context;
use crate::init::status::{self, SetUp};

pub fn check(context: &Context) -> Finding {
    // An agent could point `doctor` at settings of its own, and so have any command run without being judged.
    let may_start = context.refuse_agent().is_ok();
    let set_ups = status::find_all(context, may_start).unwrap_or_default();
    if set_ups.is_empty() {
        return Finding::ok("none is set up; `shellctl init` sets one up");
    }
    let mut finding = judge(&set_ups, may_start);
    for set_up in set_ups.iter().filter(|set_up| set_up.lacks_routing) {
        let (title, command) = (set_up.host.title, set_up.routing_command());
        finding.detail += &format!(". {title}'s own shell tool does not run in shelld; `{command}` routes it");
    }
    finding
}

fn judge(set_ups: &[SetUp], may_start: bool) -> Finding {
    let troubled: Vec<_> = set_ups.iter().filter(|set_up| !set_up.problems.is_empty()).collect();
    if troubled.is_empty() {
        let titles: Vec<_> = set_ups.iter().map(|set_up| set_up.host.title).collect();
        let state =
            if may_start { "up to date and working" } else { "up to date, but not started, since an agent is asking" };
        return Finding::ok(format!("{}: {state}", titles.join(", ")));
    }
    let details: Vec<_> = troubled.iter().map(|set_up| describe(set_up)).collect();
    let remedies: Vec<_> = troubled.iter().flat_map(|set_up| remedies(set_up)).collect();
    let has_failed = troubled.iter().flat_map(|set_up| &set_up.problems).any(|problem| problem.is_failure);
    let finding = if has_failed { Finding::fail } else { Finding::warn };
    finding(details.join(". "), remedies.join("; "))
}

fn describe(set_up: &SetUp) -> String {
    let mut details: Vec<_> = set_up.problems.iter().map(|problem| problem.detail.as_str()).collect();
    details.dedup();
    format!("{}: {}", set_up.host.title, details.join("; "))
}

/// `init` comes first, because it may change what the other steps apply to.
fn remedies(set_up: &SetUp) -> Vec<String> {
    let mut remedies = Vec::new();
    if set_up.problems.iter().any(|problem| problem.remedy.is_none()) {
        remedies.push(format!("run `{}`", set_up.init_command()));
    }
    remedies.extend(set_up.problems.iter().filter_map(|problem| problem.remedy.clone()));
    remedies.dedup();
    remedies
}
