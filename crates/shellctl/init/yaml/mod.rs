//! Edits Continue's `config.yaml`, and leaves the rest of its text alone.
//!
//! The parser tells where each node is, and the text is spliced there. YAML has many ways to write one thing, so the
//! result is parsed again, and refused unless it has the entry that was meant and all else as before.

mod tree;

use std::ops::Range;

use serde_json::{Map, Value, json};
use shelld_protocol::HOME_VARIABLE;

use self::tree::{Node, parse};
use super::{Edited, Editing, Entry, SERVER};

const SERVERS: &str = "mcpServers";
/// The keys that Continue requires.
const NEW_FILE: &str = "name: Local Config\nversion: 1.0.0\nschema: v1\n";

type Fields = Vec<(&'static str, Value)>;
type Splice = (Range<usize>, String);

/// Without an entry, removes the server.
pub fn set_server(original: &str, entry: Option<&Entry>) -> Editing {
    let line_end = if original.is_empty() || original.ends_with('\n') { "" } else { "\n" };
    let mut text = format!("{original}{line_end}");
    if parse(&text)?.is_none() {
        text += NEW_FILE;
    }
    let before = parse(&text)?.filter(Node::is_map).ok_or("it does not hold a mapping; mend that first")?;
    let old = find(&before).map(|(_, _, server)| server.value());
    let fields = entry.map(|entry| fields(entry, old.as_ref()));

    let (list, found) = (before.entry(SERVERS), find(&before));
    let mut splices = match (&fields, found) {
        (None, None) => Vec::new(),
        (None, Some((list, index, _))) => vec![removal(&text, &before, list, index)],
        (Some(fields), Some((.., server))) => fields.iter().filter_map(|field| update(&text, server, field)).collect(),
        (Some(fields), None) => addition(&text, &before, list, fields)?,
    };
    if splices.is_empty() {
        return Ok(Edited { text: original.into(), was_there: old.is_some() });
    }
    splices.sort_by_key(|(range, _)| range.start);
    splices.into_iter().rev().for_each(|(range, new)| text.replace_range(range, &new));

    let is_as_meant = |after: &Node| {
        let server = find(after).map(|(.., server)| server.value());
        let has_fields = |fields: &Fields| {
            fields.iter().all(|(name, value)| server.as_ref().is_some_and(|server| server[name] == *value))
        };
        rest(after) == rest(&before) && fields.as_ref().is_none_or(has_fields)
    };
    if !parse(&text).is_ok_and(|after| after.as_ref().is_some_and(is_as_meant)) {
        return Err(format!(
            "its layout cannot be edited safely; write `{SERVERS}` as a plain list, or edit it yourself"
        ));
    }
    Ok(Edited { text, was_there: old.is_some() })
}

/// The list of servers, and shelld's place and entry in it.
fn find(root: &Node) -> Option<(&Node, usize, &Node)> {
    let (_, list) = root.entry(SERVERS)?;
    let is_ours = |server: &Node| server.entry("name").is_some_and(|(_, name)| name.value() == SERVER);
    list.items().iter().position(is_ours).map(|index| (list, index, &list.items()[index]))
}

/// All that the file says, apart from shelld's entry.
fn rest(root: &Node) -> Value {
    let mut all = root.value();
    let servers = all[SERVERS].as_array().into_iter().flatten();
    all[SERVERS] = servers.filter(|server| server["name"] != SERVER).cloned().collect();
    all
}

fn fields(entry: &Entry, old: Option<&Value>) -> Fields {
    let old_environment = old.and_then(|old| old[entry.environment].as_object());
    let mut environment: Map<_, _> = old_environment.cloned().unwrap_or_default();
    environment.remove(HOME_VARIABLE);
    environment.extend(entry.home.iter().map(|home| (HOME_VARIABLE.into(), json!(home))));
    let has_environment = old_environment.is_some() || !environment.is_empty();
    let environment = has_environment.then(|| (entry.environment, environment.into()));
    [("name", json!(SERVER))].into_iter().chain(entry.fields.iter().cloned()).chain(environment).collect()
}

/// JSON is YAML, and needs no care about what a path holds.
fn pair((name, value): &(&str, Value)) -> String {
    if *value == SERVER { format!("{name}: {SERVER}") } else { format!("{name}: {value}") }
}

fn addition(text: &str, root: &Node, list: Option<(&Node, &Node)>, fields: &Fields) -> Result<Vec<Splice>, String> {
    let pairs: Vec<_> = fields.iter().map(pair).collect();
    let block = |indent: usize| {
        let indent = " ".repeat(indent);
        format!("{indent}- {}\n", pairs.join(&format!("\n{indent}  ")))
    };
    let margin = column(text, root.span.start);
    let Some((key, list)) = list else {
        return Ok(vec![insert(text.len(), format!("{}{SERVERS}:\n{}", " ".repeat(margin), block(margin + 2)))]);
    };
    let below_key = next_line(text, key.span.end);
    Ok(match list.items().first() {
        Some(first) if list.is_flow => vec![insert(first.span.start, format!("{{{}}}, ", pairs.join(", ")))],
        Some(_) => {
            let dash = text[below_key..].lines().find(|line| line.trim_start().starts_with('-'));
            vec![insert(below_key, block(dash.and_then(|line| line.find('-')).unwrap_or(0)))]
        }
        None if list.value().is_null() || list.value() == json!([]) => {
            let start =
                if list.span.is_empty() { below_key } else { text[..list.span.start].trim_end_matches(' ').len() };
            let end = if list.span.is_empty() { below_key } else { list.span.end };
            vec![(start..end, String::new()), insert(next_line(text, end - 1), block(margin + 2))]
        }
        None => return Err(format!("`{SERVERS}` must be a list; mend that first")),
    })
}

fn update(text: &str, server: &Node, field: &(&str, Value)) -> Option<Splice> {
    match server.entry(field.0) {
        Some((_, old)) if old.value() == field.1 => None,
        Some((key, old)) if old.span.is_empty() => {
            Some((key.span.start..next_line(text, key.span.end) - 1, pair(field)))
        }
        Some((key, old)) => Some((key.span.start..old.span.end, pair(field))),
        None if server.is_flow => Some(insert(server.span.start + 1, format!("{}, ", pair(field)))),
        None => {
            let indent = " ".repeat(column(text, server.span.start));
            Some(insert(next_line(text, server.span.end), format!("{indent}{}\n", pair(field))))
        }
    }
}

/// Continue refuses `mcpServers:` with nothing under it, so an emptied list goes, or becomes `[]` to keep a comment.
fn removal(text: &str, root: &Node, list: &Node, index: usize) -> Splice {
    let (items, span) = (list.items(), &list.items()[index].span);
    if list.is_flow {
        let range = match (index.checked_sub(1), items.get(index + 1)) {
            (_, Some(next)) => span.start..next.span.start,
            (Some(previous), None) => items[previous].span.end..span.end,
            (None, None) => list.span.start + 1..list.span.end - 1,
        };
        return (range, String::new());
    }
    let dash = text[..span.start].rfind('-').unwrap_or(span.start);
    let lines = line_start(text, dash)..next_line(text, span.end);
    let Some((key, _)) = root.entry(SERVERS).filter(|_| items.len() == 1) else { return (lines, String::new()) };
    match text[key.span.end..lines.start].split_once(':') {
        Some((_, notes)) if !notes.trim().is_empty() => (key.span.end..lines.end, format!(": []{notes}")),
        _ => (line_start(text, key.span.start)..lines.end, String::new()),
    }
}

fn insert(at: usize, new: String) -> Splice {
    (at..at, new)
}

fn line_start(text: &str, at: usize) -> usize {
    text[..at].rfind('\n').map_or(0, |end| end + 1)
}

fn next_line(text: &str, at: usize) -> usize {
    text.as_bytes()[at..].iter().position(|byte| *byte == b'\n').map_or(text.len(), |end| at + end + 1)
}

fn column(text: &str, at: usize) -> usize {
    at - line_start(text, at)
}
