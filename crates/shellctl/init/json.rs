//! Edits JSON, with or without comments, and leaves the rest of its text alone.

use jsonc_parser::ParseOptions;
use jsonc_parser::cst::{CstArray, CstInputValue, CstNode, CstObject, CstObjectProp, CstRootNode};
use serde_json::Value;
use shelld_protocol::HOME_VARIABLE;

use super::{EditResult, Edited, ServerEntry};
use crate::hosts::SERVER_NAME;

/// This is what the most lenient host accepts. A file that needs more is broken, and editing it would hide that.
const JSONC: ParseOptions = ParseOptions {
    allow_comments: true,
    allow_trailing_commas: true,
    allow_loose_object_property_names: false,
    allow_missing_commas: false,
    allow_single_quoted_strings: false,
    allow_hexadecimal_numbers: false,
    allow_unary_plus_numbers: false,
    allow_bare_decimal_point_numbers: false,
    allow_non_finite_numbers: false,
    allow_extended_string_escapes: false,
};

/// `change` gets the root object, and says whether that had an entry of shelld's.
pub fn edit(text: &str, change: impl FnOnce(&CstObject) -> EditResult<bool>) -> EditResult {
    let document = CstRootNode::parse(text, &JSONC).map_err(|error| format!("{error}; mend that first"))?;
    let root = document.object_value_or_create().ok_or("it does not hold a JSON object")?;
    let was_installed = change(&root)?;
    Ok(Edited { text: document.to_string(), was_installed })
}

/// Sets the server in the object under `key`. Without an entry, removes it.
pub fn set_server(text: &str, key: &str, entry: Option<&ServerEntry>) -> EditResult {
    edit(text, |root| {
        let was_installed = object(root, key).is_some_and(|servers| property(&servers, SERVER_NAME).is_some());
        match entry {
            Some(entry) => {
                let servers = ensure_object(root, key)?;
                fill_server(&ensure_object(&servers, SERVER_NAME)?, entry)?;
            }
            None => remove_nested(root, key, SERVER_NAME),
        }
        Ok(was_installed)
    })
}

/// The text under `key`, at the top or in the object `parent`.
pub fn text(text: &str, parent: Option<&str>, key: &str) -> EditResult<Option<String>> {
    let mut found = None;
    edit(text, |root| {
        let holder = parent.map_or(Some(root.clone()), |parent| object(root, parent));
        found = holder.and_then(|holder| value(&holder, key));
        Ok(false)
    })?;
    match found {
        Some(Value::String(text)) => Ok(Some(text)),
        None => Ok(None),
        Some(_) => Err(format!("`{key}` must be a text; mend that first")),
    }
}

/// Sets that text. Without one, removes the key.
pub fn set_text(text: &str, parent: Option<&str>, key: &str, new: Option<&str>) -> EditResult<String> {
    let edited = edit(text, |root| {
        match (parent, new) {
            (Some(parent), Some(new)) => set(&ensure_object(root, parent)?, key, &new.into()),
            (None, Some(new)) => set(root, key, &new.into()),
            (Some(parent), None) => remove_nested(root, parent, key),
            (None, None) => property(root, key).into_iter().for_each(CstObjectProp::remove),
        }
        Ok(false)
    })?;
    Ok(edited.text)
}

fn fill_server(server: &CstObject, entry: &ServerEntry) -> EditResult<()> {
    for (name, value) in entry.fields_to_set(|name| value(server, name)) {
        set(server, name, &value);
    }
    match &entry.home {
        Some(home) => {
            let environment = ensure_object(server, entry.environment_key)?;
            set(&environment, HOME_VARIABLE, &home.as_str().into());
        }
        None => remove_nested(server, entry.environment_key, HOME_VARIABLE),
    }
    for name in entry.passed_variables {
        let environment = ensure_object(server, entry.environment_key)?;
        if property(&environment, name).is_none() {
            set(&environment, name, &format!("${name}").into());
        }
    }
    Ok(())
}

/// If two properties have the same name, hosts take the last.
fn property(parent: &CstObject, name: &str) -> Option<CstObjectProp> {
    parent.properties().into_iter().rfind(|property| property.decoded_name().is_some_and(|found| found == name))
}

pub fn value(parent: &CstObject, name: &str) -> Option<Value> {
    property(parent, name)?.value()?.to_serde_value()
}

pub fn object(parent: &CstObject, name: &str) -> Option<CstObject> {
    property(parent, name)?.object_value()
}

pub fn objects_in_list(parent: &CstObject, name: &str) -> Vec<CstObject> {
    let Some(list) = property(parent, name).and_then(|found| found.array_value()) else { return Vec::new() };
    list.elements().iter().filter_map(|element| element.as_object()).collect()
}

pub fn ensure_object(parent: &CstObject, name: &str) -> EditResult<CstObject> {
    let found = ensure_property(parent, name, CstInputValue::Object(Vec::new()));
    found.object_value().ok_or_else(|| format!("`{name}` must be an object; mend that first"))
}

pub fn ensure_list(parent: &CstObject, name: &str) -> EditResult<CstArray> {
    let found = ensure_property(parent, name, CstInputValue::Array(Vec::new()));
    found.array_value().ok_or_else(|| format!("`{name}` must be a list; mend that first"))
}

/// A property that is missing or null gets the value `empty`.
fn ensure_property(parent: &CstObject, name: &str, empty: CstInputValue) -> CstObjectProp {
    let Some(found) = property(parent, name) else { return parent.append(name, empty) };
    if found.value().is_some_and(|value| value.as_null_keyword().is_some()) {
        found.set_value(empty);
    }
    found
}

pub fn append_object(list: &CstArray) -> CstObject {
    list.ensure_multiline();
    list.append(CstInputValue::Object(Vec::new())).as_object().expect("an object was appended")
}

/// A value that is right already keeps its spelling.
pub fn set(parent: &CstObject, name: &str, new: &Value) {
    let Some(old) = property(parent, name) else {
        parent.append(name, to_input(new));
        return;
    };
    if value(parent, name).as_ref() != Some(new) {
        old.set_value(to_input(new));
    }
}

/// Removes `inner` from the object `outer`, and then `outer` too if that has left it empty.
fn remove_nested(parent: &CstObject, outer: &str, inner: &str) {
    let Some(container) = object(parent, outer) else { return };
    let Some(found) = property(&container, inner) else { return };
    found.remove();
    remove_if_empty(parent, outer);
}

/// Removes a list or an object that holds nothing, not even a comment.
pub fn remove_if_empty(parent: &CstObject, name: &str) {
    let Some(found) = property(parent, name) else { return };
    let Some(container) = found.value() else { return };
    let is_punctuation = |child: &CstNode| !child.is_comment() && (child.is_trivia() || child.is_token());
    if container.children().iter().all(is_punctuation) {
        found.remove();
    }
}

fn to_input(value: &Value) -> CstInputValue {
    match value {
        Value::Null => CstInputValue::Null,
        Value::Bool(flag) => CstInputValue::Bool(*flag),
        Value::Number(number) => CstInputValue::Number(number.to_string()),
        Value::String(text) => CstInputValue::String(text.clone()),
        Value::Array(items) => CstInputValue::Array(items.iter().map(to_input).collect()),
        Value::Object(fields) => {
            CstInputValue::Object(fields.iter().map(|(name, value)| (name.clone(), to_input(value))).collect())
        }
    }
}
