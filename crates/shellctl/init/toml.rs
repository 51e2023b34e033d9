//! Edits Codex's `config.toml`, and leaves the rest of its text alone.

use std::ops::Range;

use shelld_protocol::HOME_VARIABLE;
use toml_edit::{Document, DocumentMut, InlineTable, Item, Table, TableLike, Value};

use super::{Edited, Editing, Entry, SERVER};

const SERVERS: &str = "mcp_servers";

/// Without an entry, removes the server.
pub fn set_server(text: &str, entry: Option<&Entry>) -> Editing {
    let parsed = Document::parse(text).map_err(|error| {
        let before = error.span().and_then(|span| text.get(..span.start)).unwrap_or_default();
        format!("line {}: {}; mend that first", before.matches('\n').count() + 1, error.message())
    })?;
    let servers = parsed.get(SERVERS);
    let was_there = servers.is_some_and(|servers| servers.get(SERVER).is_some());
    let text = match (entry, servers) {
        (None, _) if !was_there => text.into(),
        (None, Some(Item::Table(servers))) => without_server(text, servers),
        // A table that is added as text comes after the comments that end the file, and no other line is touched.
        (Some(entry), None | Some(Item::Table(_))) if !was_there => {
            let mut server = Table::new();
            fill(&mut server, entry)?;
            let gap = if text.is_empty() {
                ""
            } else if text.ends_with('\n') {
                "\n"
            } else {
                "\n\n"
            };
            format!("{text}{gap}[{SERVERS}.{SERVER}]\n{server}")
        }
        _ => {
            let mut document: DocumentMut = parsed.clone().into_mut();
            let before = document.to_string();
            let servers = make_table(document.as_table_mut(), SERVERS)?;
            match entry {
                Some(entry) => fill(make_table(servers, SERVER)?, entry)?,
                None => drop(servers.remove(SERVER)),
            }
            Some(document.to_string()).filter(|after| *after != before).unwrap_or_else(|| text.into())
        }
    };
    Ok(Edited { text, was_there })
}

fn fill(server: &mut dyn TableLike, entry: &Entry) -> Result<(), String> {
    entry.fields.iter().for_each(|(name, value)| set(server, name, value));
    match &entry.home {
        Some(home) => set(make_table(server, entry.environment)?, HOME_VARIABLE, &home.as_str().into()),
        None => drop(
            server.get_mut(entry.environment).and_then(Item::as_table_like_mut).map(|env| env.remove(HOME_VARIABLE)),
        ),
    }
    Ok(())
}

fn make_table<'a>(parent: &'a mut dyn TableLike, name: &str) -> Result<&'a mut dyn TableLike, String> {
    let item = parent.entry(name).or_insert(Item::Value(InlineTable::new().into()));
    item.as_table_like_mut().ok_or_else(|| format!("`{name}` must be a table; mend that first"))
}

/// `new` is a text or a list of them.
fn set(table: &mut dyn TableLike, name: &str, new: &serde_json::Value) {
    let mut value: Value = match new.as_array() {
        Some(items) => items.iter().filter_map(serde_json::Value::as_str).collect(),
        None => new.as_str().unwrap_or_default().into(),
    };
    match table.get_mut(name).and_then(Item::as_value_mut) {
        Some(old) if as_json(old) == *new => {}
        Some(old) => {
            value.decor_mut().clone_from(old.decor());
            *old = value;
        }
        None => drop(table.insert(name, Item::Value(value))),
    }
}

fn as_json(value: &Value) -> serde_json::Value {
    value.as_array().map_or_else(|| value.as_str().into(), |items| items.iter().map(as_json).collect())
}

/// Cuts out the server's lines. Removing it from the document would take along the comments above it.
fn without_server(text: &str, servers: &Table) -> String {
    let mut spans = Vec::new();
    find_spans(servers, SERVER, &mut spans);
    spans.sort_by_key(|span| span.start);
    let (mut kept, mut from) = (String::new(), 0);
    for span in spans {
        let start = text[..span.start].rfind('\n').map_or(0, |end| end + 1);
        kept += &text[from.min(start)..start];
        if text[start..].trim_start().starts_with('[') && kept.ends_with("\n\n") {
            kept.pop();
        }
        from = text[span.end..].find('\n').map_or(text.len(), |end| span.end + end + 1).max(from);
    }
    kept + &text[from..]
}

fn find_spans(parent: &Table, name: &str, spans: &mut Vec<Range<usize>>) {
    let mut add_table = |table: &Table| {
        let has_header = !table.is_implicit() && !table.is_dotted();
        spans.extend(table.span().filter(|_| has_header).map(|span| span.start..span.start));
        table.iter().for_each(|(name, _)| find_spans(table, name, spans));
    };
    match &parent[name] {
        Item::Table(table) => add_table(table),
        Item::ArrayOfTables(tables) => tables.iter().for_each(add_table),
        value => spans.extend(value.span()),
    }
}
