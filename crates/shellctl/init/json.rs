//! Edits JSON, with or without comments, and leaves the rest of its text alone.

use jsonc_parser::ParseOptions;
use jsonc_parser::cst::{CstInputValue, CstNode, CstObject, CstObjectProp, CstRootNode};
use serde_json::Value;
use shelld_protocol::HOME_VARIABLE;

use super::{Edited, Editing, Entry, SERVER};

/// What the most lenient host takes. A file with more is broken, and editing it would hide that.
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

/// `change` says whether shelld was there.
pub fn edit(text: &str, change: impl FnOnce(&CstObject) -> Result<bool, String>) -> Editing {
    let root = CstRootNode::parse(text, &JSONC).map_err(|error| format!("{error}; mend that first"))?;
    let was_there = change(&root.object_value_or_create().ok_or("it does not hold a JSON object")?)?;
    Ok(Edited { text: root.to_string(), was_there })
}

/// Without an entry, removes the server.
pub fn set_server(text: &str, key: &str, entry: Option<&Entry>) -> Editing {
    edit(text, |root| {
        let old = object(root, key).and_then(|servers| property(&servers, SERVER));
        let was_there = old.is_some();
        let Some(entry) = entry else {
            if let Some(old) = old {
                old.remove();
                prune(root, key);
            }
            return Ok(was_there);
        };
        let server = make_object(&make_object(root, key)?, SERVER)?;
        entry.fields.iter().for_each(|(name, value)| set(&server, name, value));
        if let Some(home) = &entry.home {
            set(&make_object(&server, entry.environment)?, HOME_VARIABLE, &home.as_str().into());
        } else if let Some(home) = object(&server, entry.environment).and_then(|env| property(&env, HOME_VARIABLE)) {
            home.remove();
            prune(&server, entry.environment);
        }
        Ok(was_there)
    })
}

/// Of two with one name, hosts take the last.
pub fn property(parent: &CstObject, name: &str) -> Option<CstObjectProp> {
    parent.properties().into_iter().rfind(|property| property.decoded_name().is_some_and(|found| found == name))
}

pub fn value(parent: &CstObject, name: &str) -> Option<Value> {
    property(parent, name)?.value()?.to_serde_value()
}

pub fn object(parent: &CstObject, name: &str) -> Option<CstObject> {
    property(parent, name)?.object_value()
}

pub fn make_object(parent: &CstObject, name: &str) -> Result<CstObject, String> {
    let made = make(parent, name, CstInputValue::Object(Vec::new()));
    made.object_value().ok_or_else(|| format!("`{name}` must be an object; mend that first"))
}

/// The property, which gets `empty` if it is missing or null.
pub fn make(parent: &CstObject, name: &str, empty: CstInputValue) -> CstObjectProp {
    let Some(found) = property(parent, name) else { return parent.append(name, empty) };
    if found.value().is_some_and(|value| value.as_null_keyword().is_some()) {
        found.set_value(empty);
    }
    found
}

pub fn set(parent: &CstObject, name: &str, new: &Value) {
    match property(parent, name) {
        Some(_) if value(parent, name).as_ref() == Some(new) => {}
        Some(old) => old.set_value(input(new)),
        None => drop(parent.append(name, input(new))),
    }
}

/// Removes a list or object that a removal has emptied, unless a comment is left in it.
pub fn prune(parent: &CstObject, name: &str) {
    let is_bare = |node: CstNode| {
        node.children().iter().all(|child| !child.is_comment() && (child.is_trivia() || child.is_token()))
    };
    if let Some(emptied) = property(parent, name).filter(|property| property.value().is_some_and(is_bare)) {
        emptied.remove();
    }
}

fn input(value: &Value) -> CstInputValue {
    match value {
        Value::Null => CstInputValue::Null,
        Value::Bool(flag) => CstInputValue::Bool(*flag),
        Value::Number(number) => CstInputValue::Number(number.to_string()),
        Value::String(text) => CstInputValue::String(text.clone()),
        Value::Array(items) => CstInputValue::Array(items.iter().map(input).collect()),
        Value::Object(fields) => {
            CstInputValue::Object(fields.iter().map(|(name, value)| (name.clone(), input(value))).collect())
        }
    }
}
