//! Describes a request for approval in lines for a terminal. [`request`] escapes all that a client wrote.

use std::ops::Range;

use shelld_protocol::{
    Action, ApprovalRow, Decision, GrantRule, Part, RunId, Scope, SessionId, escape, name_keys, shorten,
};

use super::request::{Request, is_for_connections};
use crate::show::{self, Style};

/// What a person must know before they let a command out.
pub const OUTSIDE_WARNING: &str = "OUTSIDE THE WALLS: this would run with all your files, secrets and network.";

/// How many actions a brief description shows.
const BRIEF_ACTIONS: usize = 12;
/// How many characters of each action a brief description shows.
const BRIEF_ACTION_CHARS: usize = 1200;
/// How many lines of each action a brief description shows.
const BRIEF_ACTION_LINES: usize = 12;
/// How many parts a brief description explains.
const BRIEF_PARTS: usize = 6;
/// How many characters of a part are quoted beside its reason.
const PART_CHARS: usize = 60;
/// How many characters of any other field are shown, such as a name, a path or a reason.
const FIELD_CHARS: usize = 300;
/// Wrapped text is indented, so that a client cannot make it look like another line of the description.
const WRAP_INDENT: usize = 4;
/// The shells that are too common to be worth a mention.
const DEFAULT_SHELLS: [&str; 3] = ["bash", "/bin/bash", "/usr/bin/bash"];

/// How much of a request to describe. It is brief until the person asks to see all of it.
#[derive(Clone, Copy, PartialEq)]
pub enum Length {
    Brief,
    Full,
}

pub struct Description {
    pub lines: Vec<String>,
    /// Whether something was left out that the full description has.
    pub is_truncated: bool,
    length: Length,
}

/// Puts a request on one line, which is not escaped.
pub fn summary(request: &Request) -> String {
    let actions: Vec<String> = request.actions.iter().map(|action| action_in(request, action)).collect();
    let actions = actions.join("; ");
    if let Some(undo) = request.command.as_ref().filter(|_| super::is_for_undo(request)) {
        return format!("{undo} ({actions})");
    }
    match origin(request) {
        Some(origin) => format!("{actions} {origin}"),
        None if request.outside => format!("OUTSIDE the walls: {actions}"),
        None => actions,
    }
}

/// Puts an action of `session` on one line, with keys by name. A command there that is no `run` is typed into a nested
/// shell, where keys may edit the line.
pub fn action(action: &Action, session: Option<&SessionId>, run: Option<&RunId>) -> String {
    match action {
        Action::Command { command, .. } if session.is_some() && run.is_none() && has_editing_key(command) => {
            name_keys(command)
        }
        _ => action.to_string(),
    }
}

fn action_in(row: &ApprovalRow, one: &Action) -> String {
    action(one, row.session.as_ref(), row.run.as_ref())
}

fn has_editing_key(command: &str) -> bool {
    command.contains(|character: char| character.is_ascii_control() && !matches!(character, '\n' | '\t'))
}

/// Says what wants to connect, if the request is for that. The text is not escaped.
pub fn origin(request: &Request) -> Option<String> {
    if !is_for_connections(request) {
        return None;
    }
    match (&request.command, &request.session) {
        (Some(command), _) => Some(format!("for the command `{command}`")),
        (None, Some(session)) => Some(format!("for a program in session {session}")),
        (None, None) => None,
    }
}

/// Puts a person's answer into words.
pub fn answer(decision: Decision, scope: Option<Scope>) -> &'static str {
    match (decision, scope.unwrap_or_default()) {
        (Decision::Allow, Scope::Once) => "allowed once",
        (Decision::Allow, Scope::Session) => "allowed for the session",
        (Decision::Allow, Scope::Workspace) => "allowed in the workspace",
        (Decision::Allow, Scope::Always) => "allowed always",
        (_, Scope::Once) => "denied",
        (_, Scope::Session) => "denied for the session",
        (_, Scope::Workspace) => "denied in the workspace",
        (_, Scope::Always) => "denied always",
    }
}

/// Says what a grant or a saved denial covers. The text is not escaped.
pub fn rule(rule: &GrantRule) -> String {
    let pattern = &rule.pattern;
    match rule.denied().unwrap_or(&rule.kind) {
        "command" => format!("`{pattern}` with any arguments"),
        "request" if pattern.starts_with("[type into ") => format!("exactly `{}`", name_keys(pattern)),
        "exact" | "request" => format!("exactly `{pattern}`"),
        "test" => format!("`{pattern}` for any of the workspace's tests"),
        "write" => format!("writing {pattern}"),
        "run" => format!("running {pattern}"),
        "url" => format!("fetching {pattern}"),
        "assign" => format!("setting {pattern}"),
        "host" => format!("connecting to {pattern}"),
        "outside" => format!("exactly `{pattern}`, outside the walls"),
        "input_to" => format!("typing into {pattern}"),
        _ => rule.to_string(),
    }
}

/// Returns the rest of a part's reason, if the reason begins by quoting the part in backticks.
pub fn reason_after_quote(part: &Part) -> Option<&str> {
    part.reason.strip_prefix('`')?.strip_prefix(&part.text)?.strip_prefix("` ")
}

/// Says who asks for what, why a person must decide, and what a wider answer would also allow.
pub fn request(row: &Request, length: Length) -> Description {
    let parts_not_allowed: Vec<&Part> = row.parts.iter().filter(|part| part.decision != Decision::Allow).collect();
    let mut description = Description { lines: vec![heading(row)], is_truncated: false, length };
    if row.outside {
        description.lines.push(format!("  {}", Style::ALARM.paint(OUTSIDE_WARNING)));
    }
    description.add_actions(row, &parts_not_allowed);
    if let Some(origin) = origin(row) {
        let origin = description.limit_and_escape(&origin);
        description.add_wrapped(&format!("  {origin}"));
    }
    description.add_parts(&parts_not_allowed);
    description.add_reasons(row, &parts_not_allowed);
    description.add_grant_rules(&row.rules);
    description
}

impl Description {
    fn add_actions(&mut self, row: &ApprovalRow, parts_not_allowed: &[&Part]) {
        let actions = self.limit_items(&row.actions, BRIEF_ACTIONS);
        for (index, action) in actions.iter().enumerate() {
            let highlights = match action {
                Action::Command { .. } => ranges_in_action(parts_not_allowed, index),
                _ => Vec::new(),
            };
            self.add_action_text(&action_text(action), &highlights);
            for detail in details(action, row) {
                let detail = self.limit_and_escape(&detail);
                self.lines.push(format!("  {detail}"));
            }
        }
    }

    fn add_action_text(&mut self, text: &str, highlights: &[Range<usize>]) {
        let shown = match self.length {
            Length::Brief => truncate_action(text),
            Length::Full => text,
        };
        for line in highlight(shown, highlights) {
            self.lines.push(format!("  │ {line}"));
        }
        let hidden_bytes = text.len() - shown.len();
        if hidden_bytes > 0 {
            self.is_truncated = true;
            self.lines.push(Style::WARN.paint(&format!("  … and {hidden_bytes} more bytes")));
        }
    }

    fn add_parts(&mut self, parts: &[&Part]) {
        let shown = self.limit_items(parts, BRIEF_PARTS);
        for part in shown {
            let text = Style::WARN.paint(&escape(&shorten(&part.text, PART_CHARS)));
            match reason_after_quote(part) {
                Some(rest) => self.add_wrapped(&format!("  {text} {}", short_field(rest))),
                None => self.add_wrapped(&format!("  {text}: {}", short_field(&part.reason))),
            }
        }
        let hidden_parts = parts.len() - shown.len();
        if hidden_parts > 0 {
            self.lines.push(format!("  … and {hidden_parts} more parts"));
        }
    }

    fn add_reasons(&mut self, row: &ApprovalRow, parts_not_allowed: &[&Part]) {
        let repeats_a_part = parts_not_allowed.iter().any(|part| row.reason.contains(&part.reason));
        if !repeats_a_part {
            self.add_wrapped(&format!("  {}", short_field(&row.reason)));
        }
        if let Some(reason) = &row.client_reason {
            self.add_wrapped(&format!("  the client says: {}", short_field(reason)));
        }
    }

    fn add_grant_rules(&mut self, rules: &[GrantRule]) {
        if rules.is_empty() {
            return;
        }
        let rules: Vec<String> = rules.iter().map(rule).collect();
        let rules = self.limit_and_escape(&rules.join(", "));
        let line = show::wrap(&format!("  s, w and a also allow from now on, and x and z deny: {rules}"), WRAP_INDENT);
        self.lines.push(Style::DIM.paint(&line));
    }

    fn add_wrapped(&mut self, line: &str) {
        self.lines.push(show::wrap(line, WRAP_INDENT));
    }

    /// Returns the items to show, and records whether any are left out.
    fn limit_items<'a, T>(&mut self, items: &'a [T], brief_count: usize) -> &'a [T] {
        if self.length == Length::Full || items.len() <= brief_count {
            return items;
        }
        self.is_truncated = true;
        &items[..brief_count]
    }

    /// Returns the text to show for a field, and records whether any of it is left out.
    fn limit_and_escape(&mut self, text: &str) -> String {
        if self.length == Length::Full || text.chars().count() <= FIELD_CHARS {
            return escape(text);
        }
        self.is_truncated = true;
        short_field(text)
    }
}

/// Typed lines stay lines, so that a block of code can be read.
fn action_text(action: &Action) -> String {
    let Action::Input { program, text: Some(text), .. } = action else { return action.to_string() };
    let lines: Vec<String> = text.split_inclusive('\n').map(name_keys).collect();
    format!("type into {program}: {}", lines.join("\n"))
}

fn heading(row: &ApprovalRow) -> String {
    let client = short_field(row.client.as_deref().unwrap_or("a client"));
    let workspace = short_field(&show::path(&row.workspace));
    let wish = if row.outside { "to leave the walls" } else { "for approval" };
    let title = Style::BOLD.paint(&format!("{client} asks {wish} in {workspace}"));
    let id = Style::DIM.paint(&format!("({})", short_field(&row.approval.0)));
    format!("{title} {id}")
}

fn short_field(text: &str) -> String {
    escape(&shorten(text, FIELD_CHARS))
}

/// Lists what changes an action's meaning without being in its text. The lines are not escaped.
pub fn details(action: &Action, row: &ApprovalRow) -> Vec<String> {
    let (cwd, shell, env) = match action {
        Action::Command { cwd, shell, env, .. } => (cwd.as_ref(), shell.as_deref(), env),
        Action::Create { cwd, env, .. } => (Some(cwd), None, env),
        Action::WriteFile { preview: Some(preview), .. } => return vec![format!("content: {preview}")],
        _ => return Vec::new(),
    };
    let mut details = Vec::new();
    let with_key_names = action_in(row, action);
    if with_key_names != action.to_string() {
        details.push(format!("keys: {with_key_names}"));
    }
    if let Some(cwd) = cwd
        && *cwd != row.workspace
    {
        details.push(format!("folder: {}", show::path(cwd)));
    }
    if let Some(shell) = shell
        && !DEFAULT_SHELLS.contains(&shell)
    {
        details.push(format!("shell: {shell}"));
    }
    if let Some(env) = env
        && !env.is_empty()
    {
        let assignments: Vec<String> = env.iter().map(|(name, value)| format!("{name}={value}")).collect();
        details.push(format!("environment: {}", assignments.join(" ")));
    }
    details
}

/// Returns as much of an action's text as a brief description shows.
fn truncate_action(text: &str) -> &str {
    let mut end = text.len();
    if let Some((line_end, _)) = text.match_indices('\n').nth(BRIEF_ACTION_LINES - 1) {
        end = line_end;
    }
    if let Some((first_extra_char, _)) = text.char_indices().nth(BRIEF_ACTION_CHARS) {
        end = end.min(first_extra_char);
    }
    &text[..end]
}

/// Returns the bytes that `parts` take up in the text of one action.
fn ranges_in_action(parts: &[&Part], action_index: usize) -> Vec<Range<usize>> {
    let mut ranges = Vec::new();
    for part in parts {
        if part.action == action_index
            && let Some(start) = part.start
            && let Some(end) = part.end
        {
            ranges.push(start..end);
        }
    }
    ranges
}

/// Returns the lines of `text`, escaped, with the bytes in `ranges` highlighted.
fn highlight(text: &str, ranges: &[Range<usize>]) -> Vec<String> {
    let mut is_highlighted = vec![false; text.len()];
    for range in ranges {
        let end = range.end.min(text.len());
        if range.start < end {
            is_highlighted[range.start..end].fill(true);
        }
    }
    let mut lines = Vec::new();
    let mut line_start = 0;
    for line in text.split('\n') {
        lines.push(highlight_line(line, &is_highlighted[line_start..]));
        line_start += line.len() + 1;
    }
    lines
}

/// `is_highlighted` has an entry for each byte of `line`. A character is highlighted if its first byte is.
fn highlight_line(line: &str, is_highlighted: &[bool]) -> String {
    let mut painted = String::new();
    let mut start = 0;
    while start < line.len() {
        let changes_style = |index| line.is_char_boundary(index) && is_highlighted[index] != is_highlighted[start];
        let end = (start..line.len()).find(|&index| changes_style(index)).unwrap_or(line.len());
        let style = if is_highlighted[start] { Style::HIGHLIGHT } else { Style::PLAIN };
        painted += &style.paint(&escape(&line[start..end]));
        start = end;
    }
    painted
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn highlights_may_span_lines_split_characters_or_pass_the_end() {
        let paint = |text| Style::HIGHLIGHT.paint(text);
        let expected = [format!("é{}", paint("a")), format!("{}c{}", paint(r"b\r"), paint("d"))];
        assert_eq!(highlight("éa\nb\rcd", &[1..6, 7..99]), expected);
    }

    #[test]
    fn a_long_command_is_visibly_truncated_and_can_be_seen_whole() {
        let row = ApprovalRow { actions: vec![Action::command("\n".repeat(40) + "hidden")], ..Default::default() };
        let row = Request { row, command: None };
        let brief = request(&row, Length::Brief);
        assert!(brief.is_truncated && brief.lines.concat().contains("35 more bytes"));
        let full = request(&row, Length::Full);
        assert!(!full.is_truncated && full.lines.concat().contains("hidden"));
    }
}
