//! Reads a host's settings, to look at them and not to edit them.

use std::path::Path;

use jsonc_parser::ParseOptions;
use jsonc_parser::cst::CstRootNode;
use serde_json::Value;
use shelld_os::TextFile;

/// Reads TOML if the file's name says so, and otherwise JSON. A missing file has no settings.
pub fn read(path: &Path) -> Result<Value, String> {
    let text = TextFile::read(path).map_err(|error| error.to_string())?.text;
    if path.extension().is_some_and(|extension| extension == "toml") {
        return toml::from_str(&text).map_err(|error| error.message().to_owned());
    }
    let document = CstRootNode::parse(&text, &ParseOptions::default()).map_err(|error| error.to_string())?;
    Ok(document.value().and_then(|value| value.to_serde_value()).unwrap_or_default())
}

/// The items of a list. Any other value has none.
pub fn items(list: &Value) -> &[Value] {
    list.as_array().map_or(&[], Vec::as_slice)
}
