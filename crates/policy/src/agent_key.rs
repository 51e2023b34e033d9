//! Finds the steps that would print the key with which an agent reaches its model. Every command inherits it.

use crate::Context;
use crate::effect::Protected;
use crate::names::NAMES;
use crate::step::Step;
use crate::syntax::program_name;

/// Whether one of these variables is set to an agent's key.
pub fn has_agent_key(is_set: impl Fn(&str) -> bool) -> bool {
    NAMES.variables.agent_keys.iter().any(is_set)
}

pub(crate) fn mark_steps(steps: &mut [Step], context: &Context) {
    for index in 0..steps.len() {
        let step = &steps[index];
        let Some(program) = step.terms.first().map(|term| program_name(&term.text)) else { continue };
        let args: Vec<&str> = step.terms[1..].iter().map(|term| term.text.as_str()).collect();
        // A wrapper shares its place in the command with the program that it runs.
        let wraps = || steps.iter().any(|other| other.span == step.span && other.wrappers.len() > step.wrappers.len());
        let lists_key = context.lists_agent_key && lists_variables(program, &args) && !wraps();
        if lists_key || names_key(program, &args, step.whole_text()) {
            steps[index].effects.push(Protected::ShowsAgentKey.into());
        }
    }
}

fn lists_variables(program: &str, args: &[&str]) -> bool {
    let has_only_flags = args.iter().all(|arg| arg.starts_with('-'));
    match program {
        "env" => true,
        "set" => args.is_empty(),
        "printenv" | "export" => has_only_flags,
        "declare" | "typeset" => has_only_flags && !args.iter().any(|flag| flag.contains(['f', 'F'])),
        _ => args.iter().any(|arg| arg.eq_ignore_ascii_case("env:") || arg.eq_ignore_ascii_case("env:*")),
    }
}

/// Masking would miss a part of the key, or a changed form, so this counts whether or not the output is masked.
fn names_key(program: &str, args: &[&str], text: &str) -> bool {
    let keys = &NAMES.variables.agent_keys;
    if matches!(program, "printenv" | "declare" | "typeset") {
        return args.iter().any(|arg| keys.contains(arg));
    }
    let prints_words = NAMES.programs.printing.contains(program) || text.contains("<<<");
    prints_words
        && text.split('$').skip(1).any(|expansion| value_shown_by(expansion).is_some_and(|name| keys.contains(name)))
}

/// The variable whose value is given by what follows a `$`. `${NAME:+set}` and `${#NAME}` give none.
fn value_shown_by(expansion: &str) -> Option<&str> {
    let inside = expansion.trim_start_matches('{');
    let inside = inside.strip_prefix("env:").unwrap_or(inside);
    let length = inside.find(|c: char| !c.is_ascii_alphanumeric() && c != '_').unwrap_or(inside.len());
    let (name, rest) = inside.split_at(length);
    let only_tests = expansion.starts_with('{') && (rest.starts_with(":+") || rest.starts_with('+'));
    if only_tests { None } else { Some(name) }
}
