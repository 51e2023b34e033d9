//! The hook's entries, which have one shape in every host: `hooks`, an event, a group with a `matcher`, its `hooks`.

use jsonc_parser::cst::{CstArray, CstInputValue, CstObject};

use super::json::{self, make, make_object, object, property, prune, set, value};
use super::{Editing, Program};
use crate::hook::{Agent, tools};

/// Well past the hook's own deadline: a host that gives up first lets the call through.
const TIMEOUT_SECONDS: u64 = 60;

/// One of shelld's hooks in the file.
struct Installed {
    event: String,
    group: CstObject,
    hook: CstObject,
    /// What the user put before the program, such as `SHELLD_FAIL_OPEN=1 `.
    assignments: String,
}

pub fn install(text: &str, agent: Agent, program: &Program, enforce: bool) -> Editing {
    let (events, timeout): (&[&str], _) = match agent {
        Agent::ClaudeCode => (&["PreToolUse", "PostToolUse", "PostToolUseFailure"], TIMEOUT_SECONDS),
        Agent::Codex | Agent::Continue => (&["PreToolUse", "PostToolUse"], TIMEOUT_SECONDS),
        Agent::Gemini => (&["BeforeTool", "AfterTool"], TIMEOUT_SECONDS * 1000),
    };
    let command = format!("{} hook {}{}", program.quoted(), agent.name(), if enforce { " --enforce" } else { "" });
    json::edit(text, |root| {
        let hooks = make_object(root, "hooks")?;
        let mut old = installed(&hooks, program);
        let was_there = !old.is_empty();
        let assignments = old.first().map(|old| old.assignments.clone()).unwrap_or_default();
        for event in events {
            // In a group that it shares, the matcher is the user's.
            let is_reusable = |old: &Installed| old.event == *event && list(&old.group, "hooks").len() == 1;
            let (group, hook) = match old.iter().position(is_reusable).map(|index| old.remove(index)) {
                Some(Installed { group, hook, .. }) => (group, Some(hook)),
                None => (append_object(&make_list(&hooks, event)?), None),
            };
            set(&group, "matcher", &tools::matcher(agent).into());
            let hook = hook.map_or_else(|| make_list(&group, "hooks").map(|list| append_object(&list)), Ok)?;
            set(&hook, "type", &"command".into());
            set(&hook, "command", &format!("{assignments}{command}").into());
            set(&hook, "timeout", &timeout.into());
        }
        old.into_iter().for_each(|stale| stale.remove(&hooks));
        Ok(was_there)
    })
}

pub fn remove(text: &str, program: &Program) -> Editing {
    json::edit(text, |root| {
        let Some(hooks) = object(root, "hooks") else { return Ok(false) };
        let old = installed(&hooks, program);
        let was_there = !old.is_empty();
        old.into_iter().for_each(|old| old.remove(&hooks));
        prune(root, "hooks");
        Ok(was_there)
    })
}

impl Installed {
    fn remove(self, hooks: &CstObject) {
        self.hook.remove();
        if list(&self.group, "hooks").is_empty() {
            self.group.remove();
            prune(hooks, &self.event);
        }
    }
}

fn installed(hooks: &CstObject, program: &Program) -> Vec<Installed> {
    let mut events: Vec<_> = hooks.properties().iter().filter_map(|event| event.decoded_name()).collect();
    events.sort();
    events.dedup();
    let mut found = Vec::new();
    for event in events {
        for group in list(hooks, &event) {
            for hook in list(&group, "hooks") {
                let assignments = value(&hook, "command").and_then(|command| recognise(command.as_str()?, program));
                let (event, group) = (event.clone(), group.clone());
                found.extend(assignments.map(|assignments| Installed { event, group, hook, assignments }));
            }
        }
    }
    found
}

/// Gives the assignments before a command that does nothing but run the hook. A script around it is the user's own.
fn recognise(command: &str, program: &Program) -> Option<String> {
    let words = shlex::split(command)?;
    let is_name = |name: &str| !name.is_empty() && name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_');
    let is_plain = |word: &String| word.chars().all(|c| c.is_ascii_alphanumeric() || "-=.".contains(c));
    let count = words.iter().take_while(|word| word.split_once('=').is_some_and(|(name, _)| is_name(name))).count();
    match &words[count..] {
        [path, verb, rest @ ..] if program.is(path) && verb == "hook" && rest.iter().all(is_plain) => {
            // As they were written, since quoting them anew would stop `$HOME` from expanding.
            let mut ends = command.match_indices(' ').map(|(space, _)| space + 1);
            let end = ends.find(|end| shlex::split(&command[..*end]).is_some_and(|before| before == words[..count]));
            Some(command[..end.unwrap_or(0)].trim_start().into())
        }
        _ => None,
    }
}

fn list(parent: &CstObject, name: &str) -> Vec<CstObject> {
    let elements = property(parent, name).and_then(|list| list.array_value()).map(|list| list.elements());
    elements.iter().flatten().filter_map(|element| element.as_object()).collect()
}

fn make_list(parent: &CstObject, name: &str) -> Result<CstArray, String> {
    let made = make(parent, name, CstInputValue::Array(Vec::new()));
    made.array_value().ok_or_else(|| format!("`{name}` must be a list; mend that first"))
}

fn append_object(list: &CstArray) -> CstObject {
    list.ensure_multiline();
    list.append(CstInputValue::Object(Vec::new())).as_object().expect("an object was appended")
}
