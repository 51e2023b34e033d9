//! Puts a request for approval into lines for a terminal. All that a client wrote is escaped here.

use std::ops::Range;

use shelld_protocol::{Action, ApprovalRow, Decision, GrantRule, Part, Scope, escape, shorten};

use crate::show::{self, Style};

/// The characters and lines of an action that are shown until the person asks for all.
const BRIEF_CHARS: usize = 1200;
const BRIEF_LINES: usize = 12;
/// The parts that are explained until then.
const BRIEF_PARTS: usize = 6;
const PART_CHARS: usize = 60;
const NOTE_CHARS: usize = 300;
/// Of a note's further lines, so that none can pass for a line of the request's own.
const INDENT: usize = 4;

pub struct Description {
    pub lines: Vec<String>,
    /// Something was left out.
    pub is_cut: bool,
}

/// All actions on one line, not escaped.
pub fn summary(row: &ApprovalRow) -> String {
    row.actions.iter().map(Action::to_string).collect::<Vec<_>>().join("; ")
}

/// What a person's answer amounts to.
pub fn answer(decision: Decision, scope: Option<Scope>) -> &'static str {
    match (decision, scope.unwrap_or_default()) {
        (Decision::Allow, Scope::Once) => "allowed once",
        (Decision::Allow, Scope::Session) => "allowed for the session",
        (Decision::Allow, Scope::Workspace) => "allowed in the workspace",
        (Decision::Allow, Scope::Always) => "allowed always",
        _ => "denied",
    }
}

/// What a grant allows, not escaped.
pub fn rule(rule: &GrantRule) -> String {
    let pattern = &rule.pattern;
    match rule.kind.as_str() {
        "command" => format!("`{pattern}` with any arguments"),
        "exact" | "request" => format!("exactly `{pattern}`"),
        "write" => format!("writing {pattern}"),
        "run" => format!("running {pattern}"),
        "url" => format!("fetching {pattern}"),
        "assign" => format!("setting {pattern}"),
        "input_to" => format!("typing into {pattern}"),
        _ => rule.to_string(),
    }
}

/// What a part's reason says about it, if the reason begins by quoting it.
pub fn predicate(part: &Part) -> Option<&str> {
    part.reason.strip_prefix('`')?.strip_prefix(&part.text)?.strip_prefix("` ")
}

pub fn request(row: &ApprovalRow, in_full: bool) -> Description {
    let note = |text: &str| escape(&shorten(text, NOTE_CHARS));
    let who = note(row.client.as_deref().unwrap_or("a client"));
    let heading = format!("{who} asks for approval in {}", note(&show::path(&row.workspace)));
    let id = Style::DIM.paint(&format!("({})", note(&row.approval.0)));
    let mut lines = vec![format!("{} {id}", Style::BOLD.paint(&heading))];
    let mut is_cut = !in_full && row.actions.len() > BRIEF_LINES;
    let undecided: Vec<&Part> = row.parts.iter().filter(|part| part.decision != Decision::Allow).collect();
    for (index, action) in row.actions.iter().enumerate().take(if in_full { usize::MAX } else { BRIEF_LINES }) {
        let text = action.to_string();
        let shown = if in_full { &text } else { brief(&text) };
        let is_command = matches!(action, Action::Command { .. });
        let own = undecided.iter().filter(|part| part.action == index && is_command);
        let marks: Vec<_> = own.filter_map(|part| Some(part.start?..part.end?)).collect();
        lines.extend(highlight(shown, &marks).into_iter().map(|line| format!("  │ {line}")));
        if shown.len() < text.len() {
            is_cut = true;
            lines.push(Style::WARN.paint(&format!("  … and {} more bytes", text.len() - shown.len())));
        }
        for detail in details(action, row) {
            is_cut |= !in_full && detail.chars().count() > NOTE_CHARS;
            lines.push(format!("  {}", if in_full { escape(&detail) } else { note(&detail) }));
        }
    }
    for part in undecided.iter().take(if in_full { usize::MAX } else { BRIEF_PARTS }) {
        let text = Style::WARN.paint(&escape(&shorten(&part.text, PART_CHARS)));
        let line = predicate(part)
            .map_or_else(|| format!("  {text}: {}", note(&part.reason)), |rest| format!("  {text} {}", note(rest)));
        lines.push(show::wrap(&line, INDENT));
    }
    if !in_full && undecided.len() > BRIEF_PARTS {
        is_cut = true;
        lines.push(format!("  … and {} more parts", undecided.len() - BRIEF_PARTS));
    }
    if !undecided.iter().any(|part| row.reason.contains(&part.reason)) {
        lines.push(show::wrap(&format!("  {}", note(&row.reason)), INDENT));
    }
    lines.extend(
        row.client_reason.iter().map(|reason| show::wrap(&format!("  the client says: {}", note(reason)), INDENT)),
    );
    if !row.rules.is_empty() {
        let rules = row.rules.iter().map(rule).collect::<Vec<_>>().join(", ");
        is_cut |= !in_full && rules.chars().count() > NOTE_CHARS;
        let rules = if in_full { escape(&rules) } else { note(&rules) };
        lines.push(Style::DIM.paint(&show::wrap(&format!("  s, w and a also allow from now on: {rules}"), INDENT)));
    }
    Description { lines, is_cut }
}

/// What changes an action's meaning without being in its text.
pub fn details(action: &Action, row: &ApprovalRow) -> Vec<String> {
    let (cwd, shell, env) = match action {
        Action::Command { cwd, shell, env, .. } => (cwd.as_ref(), shell.as_deref(), env),
        Action::Create { cwd, env, .. } => (Some(cwd), None, env),
        Action::WriteFile { preview: Some(preview), .. } => return vec![format!("content: {preview}")],
        _ => return Vec::new(),
    };
    let cwd = cwd.filter(|cwd| **cwd != row.workspace).map(|cwd| format!("folder: {}", show::path(cwd)));
    let is_usual = |shell: &str| ["bash", "/bin/bash", "/usr/bin/bash"].contains(&shell);
    let shell = shell.filter(|shell| !is_usual(shell)).map(|shell| format!("shell: {shell}"));
    let pairs: Vec<_> = env.iter().flatten().map(|(name, value)| format!("{name}={value}")).collect();
    let env = (!pairs.is_empty()).then(|| format!("environment: {}", pairs.join(" ")));
    [cwd, shell, env].into_iter().flatten().collect()
}

fn brief(text: &str) -> &str {
    let by_lines = text.match_indices('\n').nth(BRIEF_LINES - 1).map(|(end, _)| end);
    let by_chars = text.char_indices().nth(BRIEF_CHARS).map(|(end, _)| end);
    &text[..by_lines.into_iter().chain(by_chars).min().unwrap_or(text.len())]
}

/// The lines of `text`, escaped, with the bytes in `marks` standing out.
fn highlight(text: &str, marks: &[Range<usize>]) -> Vec<String> {
    let mut is_marked = vec![false; text.len()];
    for mark in marks {
        is_marked.iter_mut().take(mark.end).skip(mark.start).for_each(|byte| *byte = true);
    }
    let characters: Vec<(bool, char)> = text.char_indices().map(|(at, c)| (is_marked[at], c)).collect();
    let paint = |stretch: &[(bool, char)]| {
        let shown = escape(&stretch.iter().map(|(_, character)| character).collect::<String>());
        if stretch[0].0 { Style::MARKED.paint(&shown) } else { shown }
    };
    let lines = characters.split(|(_, character)| *character == '\n');
    lines.map(|line| line.chunk_by(|a, b| a.0 == b.0).map(paint).collect()).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn marks_may_span_lines_split_characters_or_overshoot() {
        let marked = |text| Style::MARKED.paint(text);
        let expected = [format!("é{}", marked("a")), format!("{}c{}", marked(r"b\r"), marked("d"))];
        assert_eq!(highlight("éa\nb\rcd", &[1..6, 7..99]), expected);
    }

    #[test]
    fn a_long_command_is_cut_openly_and_can_be_seen_whole() {
        let row = ApprovalRow { actions: vec![Action::command("\n".repeat(40) + "hidden")], ..Default::default() };
        let (brief, full) = (request(&row, false), request(&row, true));
        assert!(brief.is_cut && brief.lines.concat().contains("35 more bytes"));
        assert!(!full.is_cut && full.lines.concat().contains("hidden"));
    }
}
