//! Edits the hook's entries, which have this shape in every host:
//!
//! ```json
//! { "hooks": { "EVENT": [{ "matcher": "TOOLS", "hooks": [{ "type": "command", "command": "…", "timeout": 60 }] }] } }
//! ```
//!
//! The object with the `matcher` is called a group here, and the one with the `command` an entry.

use jsonc_parser::cst::CstObject;
// The full crate has large tables, which would slow every start of shellctl and so every hook.
use regex_lite::Regex;

use super::{EditResult, Program, Trust, json};
use crate::hosts::Hook;

/// An entry that runs shelld's hook.
struct Installed {
    event: String,
    /// The index of the group, and that of the entry in it.
    position: (usize, usize),
    group: CstObject,
    entry: CstObject,
    /// What the user put before the program, such as `SHELLD_FAIL_OPEN=1 `.
    assignments: String,
}

/// What a file says about one entry that runs shelld's hook.
#[derive(Default)]
pub struct Summary {
    pub event: String,
    matcher: String,
    pub command: String,
    /// The words of the command, from the program on. There are at least two.
    pub words: Vec<String>,
    timeout: Option<u64>,
}

pub fn summarize(text: &str, program: &Program) -> EditResult<Vec<Summary>> {
    let mut summaries = Vec::new();
    json::edit(text, |root| {
        let Some(events) = json::object(root, "hooks") else { return Ok(false) };
        summaries.extend(find_installed(&events, program).iter().map(Installed::summary));
        Ok(!summaries.is_empty())
    })?;
    Ok(summaries)
}

impl Summary {
    pub fn matches_tool(&self, name: &str) -> bool {
        if ["", "*"].contains(&self.matcher.as_str()) {
            return true;
        }
        if self.matcher.chars().all(|c| c.is_ascii_alphanumeric() || "_|".contains(c)) {
            return self.matcher.split('|').any(|listed| listed == name);
        }
        Regex::new(&self.matcher).is_ok_and(|regex| regex.is_match(name))
    }

    /// The agent whose calls the command expects.
    pub fn host_name(&self) -> Option<&str> {
        self.words[2..].iter().map(String::as_str).find(|word| crate::hosts::find(word).is_some())
    }

    pub fn is_enforcing(&self) -> bool {
        self.words.iter().any(|word| word == "--enforce")
    }

    /// Every host's default is long enough.
    pub fn waits_long_enough(&self, hook: &Hook) -> bool {
        self.timeout.is_none_or(|timeout| timeout >= hook.timeout)
    }

    /// Whether it does what `command` would, however it is spelled.
    fn does_the_same_as(&self, command: &str, program: &Program) -> bool {
        let wanted = Self { words: words_from_program(command), ..Self::default() };
        program.is_at(&self.words[0])
            && self.host_name() == wanted.host_name()
            && self.is_enforcing() == wanted.is_enforcing()
    }
}

/// Any change would cost an entry the host's trust. So a trusted entry that still works is left as it is, and the tools
/// that it misses get an entry of their own.
pub fn install(text: &str, hook: &Hook, command: &str, program: &Program, trust: &Trust) -> EditResult {
    json::edit(text, |root| {
        let events = json::ensure_object(root, "hooks")?;
        let mut installed = find_installed(&events, program);
        let was_installed = !installed.is_empty();
        let assignments = installed.first().map(|first| first.assignments.clone()).unwrap_or_default();
        for (event, _) in hook.events {
            let mut tools: Vec<_> = hook.tools.iter().map(|(name, _)| *name).collect();
            installed.retain(|found| {
                let summary = found.summary();
                let is_left_alone = found.event == *event
                    && trust.covers(event, found.position)
                    && summary.does_the_same_as(command, program)
                    && summary.waits_long_enough(hook)
                    && tools.iter().any(|name| summary.matches_tool(name));
                if is_left_alone {
                    tools.retain(|name| !summary.matches_tool(name));
                }
                !is_left_alone
            });
            if tools.is_empty() {
                continue;
            }
            let reused = take_reusable(&mut installed, event);
            let group = match &reused {
                Some(reused) => reused.group.clone(),
                None => json::append_object(&json::ensure_list(&events, event)?),
            };
            json::set(&group, "matcher", &format!("^({})$", tools.join("|")).into());
            let entry = match reused {
                Some(reused) => reused.entry,
                None => json::append_object(&json::ensure_list(&group, "hooks")?),
            };
            json::set(&entry, "type", &"command".into());
            json::set(&entry, "command", &format!("{assignments}{command}").into());
            json::set(&entry, "timeout", &hook.timeout.into());
        }
        for stale in installed {
            stale.remove_from(&events);
        }
        Ok(was_installed)
    })
}

pub fn remove(text: &str, program: &Program) -> EditResult {
    json::edit(text, |root| {
        let Some(events) = json::object(root, "hooks") else { return Ok(false) };
        let installed = find_installed(&events, program);
        let was_installed = !installed.is_empty();
        for entry in installed {
            entry.remove_from(&events);
        }
        json::remove_if_empty(root, "hooks");
        Ok(was_installed)
    })
}

impl Installed {
    fn summary(&self) -> Summary {
        let text_of = |object, name| json::value(object, name)?.as_str().map(str::to_owned);
        let command = text_of(&self.entry, "command").unwrap_or_default();
        Summary {
            event: self.event.clone(),
            matcher: text_of(&self.group, "matcher").unwrap_or_default(),
            words: words_from_program(&command),
            command,
            timeout: json::value(&self.entry, "timeout").and_then(|timeout| timeout.as_u64()),
        }
    }

    fn remove_from(self, events: &CstObject) {
        self.entry.remove();
        if json::objects_in_list(&self.group, "hooks").is_empty() {
            self.group.remove();
            json::remove_if_empty(events, &self.event);
        }
    }
}

/// Only an entry that is alone in its group can be updated, because the matcher of a shared group is the user's.
fn take_reusable(installed: &mut Vec<Installed>, event: &str) -> Option<Installed> {
    let is_alone = |found: &Installed| json::objects_in_list(&found.group, "hooks").len() == 1;
    let index = installed.iter().position(|found| found.event == event && is_alone(found))?;
    Some(installed.remove(index))
}

fn find_installed(events: &CstObject, program: &Program) -> Vec<Installed> {
    let mut names: Vec<_> = events.properties().iter().filter_map(|event| event.decoded_name()).collect();
    names.sort();
    names.dedup();
    let mut installed = Vec::new();
    for event in names {
        for (group_index, group) in json::objects_in_list(events, &event).into_iter().enumerate() {
            for (entry_index, entry) in json::objects_in_list(&group, "hooks").into_iter().enumerate() {
                if let Some(serde_json::Value::String(command)) = json::value(&entry, "command")
                    && let Some(assignments) = assignments_before_hook(&command, program)
                {
                    let position = (group_index, entry_index);
                    installed.push(Installed {
                        event: event.clone(),
                        position,
                        group: group.clone(),
                        entry,
                        assignments,
                    });
                }
            }
        }
    }
    installed
}

pub fn runs_hook(command: &str, program: &Program) -> bool {
    assignments_before_hook(command, program).is_some()
}

fn words_from_program(command: &str) -> Vec<String> {
    shlex::split(command).unwrap_or_default().into_iter().skip_while(|word| is_assignment(word)).collect()
}

/// Gives `None` unless the command does nothing but run the hook. A script around the hook is the user's own.
fn assignments_before_hook(command: &str, program: &Program) -> Option<String> {
    let words = shlex::split(command)?;
    let count = words.iter().take_while(|word| is_assignment(word)).count();
    let (assignments, rest) = words.split_at(count);
    let [path, verb, args @ ..] = rest else { return None };
    if !program.is_named_by(path) || verb != "hook" || !args.iter().all(|arg| is_plain_argument(arg)) {
        return None;
    }
    Some(start_as_written(command, assignments).to_owned())
}

/// The start of `command` that holds `words`. Quoting them anew would stop a `$HOME` in them from expanding.
fn start_as_written<'a>(command: &'a str, words: &[String]) -> &'a str {
    for (space, _) in command.match_indices(' ') {
        let start = &command[..=space];
        if shlex::split(start).is_some_and(|found| found == words) {
            return start.trim_start();
        }
    }
    ""
}

fn is_assignment(word: &str) -> bool {
    let Some((name, _)) = word.split_once('=') else { return false };
    !name.is_empty() && name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_')
}

fn is_plain_argument(word: &str) -> bool {
    word.chars().all(|c| c.is_ascii_alphanumeric() || "-=.".contains(c))
}
