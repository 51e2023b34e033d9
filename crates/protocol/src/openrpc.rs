//! Generates the OpenRPC document from the types.

use schemars::SchemaGenerator;
use schemars::generate::SchemaSettings;
use serde_json::{Value, json};

use crate::method::{Visitor, visit_methods};
use crate::{Event, Method, RpcError};

struct Collector {
    generator: SchemaGenerator,
    methods: Vec<Value>,
}

impl Visitor for Collector {
    fn visit<M: Method>(&mut self) {
        let schema = M::json_schema(&mut self.generator).to_value();
        let is_required = |name: &str| schema["required"].as_array().is_some_and(|all| all.contains(&name.into()));
        let fields = schema["properties"].as_object().into_iter().flatten();
        let mut params: Vec<Value> = fields
            .map(|(name, field)| json!({ "name": name, "required": is_required(name), "schema": field }))
            .collect();
        // OpenRPC wants required params before optional ones.
        params.sort_by_key(|param| param["required"] == false);
        self.methods.push(json!({
            "name": M::NAME,
            "description": schema["description"],
            "paramStructure": "by-name",
            "params": params,
            "result": { "name": "result", "schema": self.generator.subschema_for::<M::Result>() },
        }));
    }
}

/// The document that `rpc.discover` serves and `proto/openrpc.json` holds.
pub fn document() -> Value {
    let settings = SchemaSettings::draft07().with(|settings| settings.definitions_path = "/components/schemas".into());
    let mut collector = Collector { generator: settings.into_generator(), methods: Vec::new() };
    visit_methods(&mut collector);
    // No method returns these, but clients need their types.
    collector.generator.subschema_for::<Event>();
    collector.generator.subschema_for::<RpcError>();
    json!({
        "openrpc": "1.3.2",
        "info": {
            "title": "shelld",
            "description": "Real terminals for coding agents and editors. JSON-RPC 2.0, one message a line.",
            "version": crate::VERSION,
            "license": { "name": env!("CARGO_PKG_LICENSE") },
        },
        "methods": collector.methods,
        "components": { "schemas": collector.generator.take_definitions(true) },
    })
}

#[cfg(test)]
mod tests {
    use std::fs;

    #[test]
    fn committed_document_is_current() {
        let path = concat!(env!("CARGO_MANIFEST_DIR"), "/../../proto/openrpc.json");
        if std::env::var_os("UPDATE_OPENRPC").is_some() {
            fs::write(path, format!("{:#}\n", super::document())).unwrap();
        }
        let committed: serde_json::Value = serde_json::from_slice(&fs::read(path).unwrap()).unwrap();
        assert!(committed == super::document(), "stale: run `UPDATE_OPENRPC=1 cargo test -p shelld-protocol`");
    }
}
