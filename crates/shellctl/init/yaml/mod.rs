//! Edits the MCP server's entry in YAML, and leaves the rest of the text alone.
//!
//! The parser tells where each node is, and the text is spliced there. YAML has many ways to write one thing, so the
//! result is parsed again, and refused unless it has the intended entry and everything else as before.

mod tree;

use std::ops::Range;

use serde_json::{Value, json};
use shelld_protocol::HOME_VARIABLE;

use self::tree::{Node, Pair, parse};
use super::lines::{column, line_start, next_line_start};
use super::{EditResult, Edited, ServerEntry};
use crate::hosts::{SERVER_NAME, ServerFields};

struct Document<'a> {
    text: &'a str,
    root: Node,
    /// The key of the list of servers.
    key: &'a str,
}

/// Where shelld's entry is.
#[derive(Clone, Copy)]
struct Installed<'a> {
    /// The list of servers, with its key.
    servers: Pair<'a>,
    index: usize,
    entry: &'a Node,
}

/// A range of the text, and what takes its place.
struct Splice {
    range: Range<usize>,
    text: String,
}

/// Sets the server in the list under `key`. Without an entry, removes it. A file without content gets `header` first.
pub fn set_server(original: &str, key: &str, header: &str, entry: Option<&ServerEntry>) -> EditResult {
    let mut text = original.to_owned();
    if !text.is_empty() && !text.ends_with('\n') {
        text.push('\n');
    }
    if parse(&text)?.is_none() {
        text += header;
    }
    let before = Document::parse(&text, key)?;
    let installed = before.find_installed();
    let was_installed = installed.is_some();
    let fields = entry.map(|entry| wanted_fields(entry, installed));

    let splices = match (&fields, installed) {
        (None, None) => Vec::new(),
        (None, Some(installed)) => vec![remove_entry(&text, installed)],
        (Some(fields), Some(installed)) => {
            fields.iter().filter_map(|(name, value)| update_field(&text, installed.entry, name, value)).collect()
        }
        (Some(fields), None) => before.add_entry(fields)?,
    };
    if splices.is_empty() {
        return Ok(Edited { text: original.to_owned(), was_installed });
    }
    let edited = apply(&text, splices);
    if !is_as_intended(&edited, &before, &fields.unwrap_or_default()) {
        return Err(format!("its layout cannot be edited safely; write `{key}` as a plain list, or edit it yourself"));
    }
    Ok(Edited { text: edited, was_installed })
}

/// The server's entry in the list under `key`, or null.
pub fn read_server(text: &str, key: &str) -> EditResult<Value> {
    let Some(root) = parse(text)? else { return Ok(Value::Null) };
    let document = Document { text, root, key };
    Ok(document.find_installed().map(|installed| installed.entry.to_json()).unwrap_or_default())
}

impl<'a> Document<'a> {
    fn parse(text: &'a str, key: &'a str) -> EditResult<Self> {
        match parse(text)? {
            Some(root) if root.is_map() => Ok(Self { text, root, key }),
            _ => Err("it does not hold a mapping; mend that first".into()),
        }
    }

    fn find_installed(&self) -> Option<Installed<'_>> {
        let servers = self.root.get(self.key)?;
        let is_ours = |server: &Node| server.get("name").is_some_and(|name| name.value.to_json() == SERVER_NAME);
        let entries = servers.value.items();
        let index = entries.iter().position(is_ours)?;
        Some(Installed { servers, index, entry: &entries[index] })
    }

    /// Everything that the file says, apart from shelld's entry.
    fn other_settings(&self) -> Value {
        let mut settings = self.root.to_json();
        let mut servers = settings[self.key].as_array().cloned().unwrap_or_default();
        servers.retain(|server| server["name"] != SERVER_NAME);
        settings[self.key] = servers.into();
        settings
    }

    fn add_entry(&self, fields: &ServerFields) -> EditResult<Vec<Splice>> {
        let Self { text, key, .. } = *self;
        let pairs: Vec<_> = fields.iter().map(|(name, value)| format_pair(name, value)).collect();
        let margin = column(text, self.root.span.start);
        let Some(servers) = self.root.get(key) else {
            let new_list = format!("{}{key}:\n{}", " ".repeat(margin), format_block_item(&pairs, margin + 2));
            return Ok(vec![Splice::insert(text.len(), new_list)]);
        };
        let list = servers.value;
        let below_key = next_line_start(text, servers.key.span.end);

        if let Some(first) = list.items().first() {
            if list.is_flow {
                return Ok(vec![Splice::insert(first.span.start, format!("{{{}}}, ", pairs.join(", ")))]);
            }
            let first_item_line = text[below_key..].lines().find(|line| line.trim_start().starts_with('-'));
            let indent = first_item_line.and_then(|line| line.find('-')).unwrap_or(0);
            return Ok(vec![Splice::insert(below_key, format_block_item(&pairs, indent))]);
        }

        let value = list.to_json();
        if !value.is_null() && value != json!([]) {
            return Err(format!("`{key}` must be a list; mend that first"));
        }
        let item = format_block_item(&pairs, margin + 2);
        if list.span.is_empty() {
            return Ok(vec![Splice::insert(below_key, item)]);
        }
        // The `[]` or `null` must go, with the spaces before it, since the list continues on the next line.
        let start = text[..list.span.start].trim_end_matches(' ').len();
        let below_value = next_line_start(text, list.span.end - 1);
        Ok(vec![Splice::delete(start..list.span.end), Splice::insert(below_value, item)])
    }
}

impl Splice {
    fn insert(offset: usize, text: String) -> Self {
        Self { range: offset..offset, text }
    }

    fn delete(range: Range<usize>) -> Self {
        Self { range, text: String::new() }
    }
}

/// The fields that the entry is to have. The user's own variables stay in its environment.
fn wanted_fields(entry: &ServerEntry, installed: Option<Installed>) -> ServerFields {
    let old_entry = installed.map(|installed| installed.entry.to_json()).unwrap_or_default();
    let old_environment = old_entry[entry.environment_key].as_object();
    let mut environment = old_environment.cloned().unwrap_or_default();
    environment.remove(HOME_VARIABLE);
    if let Some(home) = &entry.home {
        environment.insert(HOME_VARIABLE.into(), json!(home));
    }

    let mut fields = vec![("name", json!(SERVER_NAME))];
    fields.extend(entry.fields_to_set(|name| old_entry.get(name).cloned()));
    if old_environment.is_some() || !environment.is_empty() {
        fields.push((entry.environment_key, environment.into()));
    }
    fields
}

/// Gives `None` if the field has that value already.
fn update_field(text: &str, entry: &Node, name: &str, value: &Value) -> Option<Splice> {
    let pair = format_pair(name, value);
    let Some(old) = entry.get(name) else {
        if entry.is_flow {
            return Some(Splice::insert(entry.span.start + 1, format!("{pair}, ")));
        }
        let indent = " ".repeat(column(text, entry.span.start));
        return Some(Splice::insert(next_line_start(text, entry.span.end), format!("{indent}{pair}\n")));
    };
    if old.value.to_json() == *value {
        return None;
    }
    let end = if old.value.span.is_empty() { next_line_start(text, old.key.span.end) - 1 } else { old.value.span.end };
    Some(Splice { range: old.key.span.start..end, text: pair })
}

fn remove_entry(text: &str, installed: Installed) -> Splice {
    let Pair { key, value: list } = installed.servers;
    if list.is_flow {
        return Splice::delete(flow_item_with_comma(list, installed.index));
    }
    let span = &installed.entry.span;
    let dash = text[..span.start].rfind('-').unwrap_or(span.start);
    let lines = line_start(text, dash)..next_line_start(text, span.end);
    if list.items().len() > 1 {
        return Splice::delete(lines);
    }
    // Continue refuses a key with nothing under it. So the key goes too, or gets `[]` if it has comments to keep.
    match text[key.span.end..lines.start].split_once(':') {
        Some((_, comments)) if !comments.trim().is_empty() => {
            Splice { range: key.span.end..lines.end, text: format!(": []{comments}") }
        }
        _ => Splice::delete(line_start(text, key.span.start)..lines.end),
    }
}

/// The range of one item of a list in brackets, with the comma that separates it from a neighbour.
fn flow_item_with_comma(list: &Node, index: usize) -> Range<usize> {
    let items = list.items();
    if let Some(next) = items.get(index + 1) {
        items[index].span.start..next.span.start
    } else if index > 0 {
        items[index - 1].span.end..items[index].span.end
    } else {
        list.span.start + 1..list.span.end - 1
    }
}

/// Values are written as JSON, which is valid YAML whatever characters a path holds.
fn format_pair(name: &str, value: &Value) -> String {
    if *value == SERVER_NAME { format!("{name}: {SERVER_NAME}") } else { format!("{name}: {value}") }
}

fn format_block_item(pairs: &[String], indent: usize) -> String {
    let indent = " ".repeat(indent);
    format!("{indent}- {}\n", pairs.join(&format!("\n{indent}  ")))
}

fn apply(text: &str, mut splices: Vec<Splice>) -> String {
    let mut edited = text.to_owned();
    // Going from the end to the start keeps the offsets of the remaining splices valid.
    splices.sort_by_key(|splice| splice.range.start);
    for splice in splices.into_iter().rev() {
        edited.replace_range(splice.range, &splice.text);
    }
    edited
}

fn is_as_intended(edited: &str, before: &Document, fields: &ServerFields) -> bool {
    let Ok(after) = Document::parse(edited, before.key) else { return false };
    let entry = after.find_installed().map(|installed| installed.entry.to_json()).unwrap_or_default();
    let has_fields = fields.iter().all(|(name, value)| entry[name] == *value);
    has_fields && after.other_settings() == before.other_settings()
}
