//! A model's arguments. What `tools.json` does not list is refused, which keeps the workspace and `base_env` from it.

use rmcp::model::{JsonObject, Tool};
use serde::de::DeserializeOwned;
use serde_json::{Value, json};
use shelld_protocol::{nearest, shorten};

use super::call::Stop;

pub struct Arguments(JsonObject);

impl Arguments {
    pub fn check(tool: &Tool, given: JsonObject) -> Result<Self, Stop> {
        let listed = tool.input_schema["properties"].as_object().cloned().unwrap_or_default();
        let mut arguments = JsonObject::new();
        for (name, value) in given.into_iter().filter(|(_, value)| !value.is_null()) {
            let Some(schema) = listed.get(&name) else {
                let names: Vec<_> = listed.keys().map(String::as_str).collect();
                let hint = nearest(&name, names.iter().copied()).map(|near| format!("did you mean `{near}`?"));
                let hint = hint.unwrap_or_else(|| format!("it takes {}", names.join(", ")));
                return Err(Stop::Failed(format!("{} has no `{}`; {hint}", tool.name, shorten(&name, 64))));
            };
            // Models that must fill in every argument send these for the ones that they do not mean.
            let is_blank = (value == "" && name != "text") || value == json!([]) || value == json!({});
            if !is_blank {
                arguments.insert(name, mend(value, schema["type"].as_str().unwrap_or_default()));
            }
        }
        let required = tool.input_schema.get("required").and_then(Value::as_array).into_iter().flatten();
        match required.filter_map(Value::as_str).find(|name| !arguments.contains_key(*name)) {
            Some(name) => Err(Stop::Failed(format!("{} needs `{name}`", tool.name))),
            None => Ok(Self(arguments)),
        }
    }

    /// The params of the daemon's method, which has the same names.
    pub fn into_params<M: DeserializeOwned>(mut self, workspace: &std::path::Path) -> Result<M, Stop> {
        self.0.insert("workspace".into(), workspace.to_string_lossy().into());
        serde_path_to_error::deserialize(Value::Object(self.0))
            .map_err(|error| Stop::Failed(format!("`{}`: {}", error.path(), shorten(&error.inner().to_string(), 200))))
    }
}

/// Takes the slips whose meaning is plain: `"500"`, `500.0`, `"true"`, and one key for a list of keys.
fn mend(value: Value, wanted: &str) -> Value {
    match (wanted, &value) {
        ("integer" | "boolean" | "object", Value::String(text)) => serde_json::from_str(text).unwrap_or(value),
        ("array", Value::String(text)) => {
            serde_json::from_str::<Vec<Value>>(text).unwrap_or_else(|_| vec![value]).into()
        }
        ("integer", _) if value.is_f64() => value.as_f64().filter(|n| *n >= 0.0).map_or(value, |n| (n as u64).into()),
        ("string", Value::Number(number)) => number.to_string().into(),
        _ => value,
    }
}
