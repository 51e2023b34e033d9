//! Edits the MCP server's entry in TOML, and leaves the rest of the text alone.

use std::ops::Range;

use shelld_protocol::{HOME_VARIABLE, line_number};
use toml_edit::{Array, Document, DocumentMut, InlineTable, Item, Table, TableLike, Value};

use super::lines::{line_start, next_line_start};
use super::{EditResult, Edited, ServerEntry};
use crate::hosts::SERVER_NAME;

/// The list of the variables that the host passes on to the server.
pub const PASSED_VARIABLES_KEY: &str = "env_vars";

/// Sets the server in the table under `key`. Without an entry, removes it.
pub fn set_server(text: &str, key: &str, entry: Option<&ServerEntry>) -> EditResult {
    let document = Document::parse(text).map_err(|error| {
        let offset = error.span().map_or(0, |span| span.start);
        format!("line {}: {}; mend that first", line_number(text, offset), error.message())
    })?;
    let servers = document.get(key);
    let was_installed = servers.is_some_and(|servers| servers.get(SERVER_NAME).is_some());
    let text = match (entry, servers) {
        (None, _) if !was_installed => text.to_owned(),
        (None, Some(Item::Table(servers))) => cut_server(text, servers),
        (Some(entry), None | Some(Item::Table(_))) if !was_installed => append_server(text, key, entry)?,
        _ => edit_in_place(text, document.into_mut(), key, entry)?,
    };
    Ok(Edited { text, was_installed })
}

/// The table is added as text, so that it comes after the comments that end the file and no other line is touched.
fn append_server(text: &str, key: &str, entry: &ServerEntry) -> EditResult<String> {
    let mut server = Table::new();
    fill_server(&mut server, entry)?;
    let gap = if text.is_empty() {
        ""
    } else if text.ends_with('\n') {
        "\n"
    } else {
        "\n\n"
    };
    Ok(format!("{text}{gap}[{key}.{SERVER_NAME}]\n{server}"))
}

fn edit_in_place(text: &str, mut document: DocumentMut, key: &str, entry: Option<&ServerEntry>) -> EditResult<String> {
    let before = document.to_string();
    let servers = ensure_table(document.as_table_mut(), key)?;
    if let Some(entry) = entry {
        fill_server(ensure_table(servers, SERVER_NAME)?, entry)?;
    } else {
        servers.remove(SERVER_NAME);
    }
    let after = document.to_string();
    // Printing a document can change its layout, which is not worth doing if no value has changed.
    if after == before { Ok(text.to_owned()) } else { Ok(after) }
}

fn fill_server(server: &mut dyn TableLike, entry: &ServerEntry) -> EditResult<()> {
    for (name, value) in entry.fields_to_set(|name| server.get(name)?.as_value().map(to_json)) {
        set(server, name, &value);
    }
    if let Some(home) = &entry.home {
        set(ensure_table(server, entry.environment_key)?, HOME_VARIABLE, &home.as_str().into());
    } else if let Some(environment) = server.get_mut(entry.environment_key).and_then(Item::as_table_like_mut) {
        environment.remove(HOME_VARIABLE);
    }
    add_passed_variables(server, entry.passed_variables)
}

/// The names that the user has listed stay.
fn add_passed_variables(server: &mut dyn TableLike, names: &[&str]) -> EditResult<()> {
    if names.is_empty() {
        return Ok(());
    }
    let item = server.entry(PASSED_VARIABLES_KEY).or_insert(Item::Value(Array::new().into()));
    let list =
        item.as_array_mut().ok_or_else(|| format!("`{PASSED_VARIABLES_KEY}` must be a list; mend that first"))?;
    for name in names {
        if !list.iter().any(|listed| listed.as_str() == Some(name)) {
            list.push(*name);
        }
    }
    Ok(())
}

fn ensure_table<'a>(parent: &'a mut dyn TableLike, name: &str) -> EditResult<&'a mut dyn TableLike> {
    let item = parent.entry(name).or_insert(Item::Value(InlineTable::new().into()));
    item.as_table_like_mut().ok_or_else(|| format!("`{name}` must be a table; mend that first"))
}

/// `new` is a text or a list of texts. A value that is right already keeps its spelling.
fn set(table: &mut dyn TableLike, name: &str, new: &serde_json::Value) {
    let mut value: Value = match new.as_array() {
        Some(items) => items.iter().filter_map(serde_json::Value::as_str).collect(),
        None => new.as_str().unwrap_or_default().into(),
    };
    let Some(old) = table.get_mut(name).and_then(Item::as_value_mut) else {
        table.insert(name, Item::Value(value));
        return;
    };
    if to_json(old) != *new {
        value.decor_mut().clone_from(old.decor());
        *old = value;
    }
}

fn to_json(value: &Value) -> serde_json::Value {
    match value.as_array() {
        Some(items) => items.iter().map(to_json).collect(),
        None => value.as_str().into(),
    }
}

/// The server's lines are cut out of the text, because the document would remove the comments above them too.
fn cut_server(text: &str, servers: &Table) -> String {
    let mut spans = Vec::new();
    collect_spans(&servers[SERVER_NAME], &mut spans);
    spans.sort_by_key(|span| span.start);
    let mut kept = String::new();
    let mut handled_until = 0;
    for span in spans {
        let start = line_start(text, span.start);
        if handled_until < start {
            kept += &text[handled_until..start];
        }
        // The blank line above a table's header goes with the table.
        let is_header = text[start..].trim_start().starts_with('[');
        if is_header && kept.ends_with("\n\n") {
            kept.pop();
        }
        handled_until = handled_until.max(next_line_start(text, span.end));
    }
    kept + &text[handled_until..]
}

/// Collects the span of every value in `item`, and an empty span at the start of every header.
fn collect_spans(item: &Item, spans: &mut Vec<Range<usize>>) {
    match item {
        Item::Table(table) => collect_table_spans(table, spans),
        Item::ArrayOfTables(tables) => {
            for table in tables {
                collect_table_spans(table, spans);
            }
        }
        value => spans.extend(value.span()),
    }
}

fn collect_table_spans(table: &Table, spans: &mut Vec<Range<usize>>) {
    let has_header = !table.is_implicit() && !table.is_dotted();
    if has_header && let Some(span) = table.span() {
        spans.push(span.start..span.start);
    }
    for (_, item) in table {
        collect_spans(item, spans);
    }
}
