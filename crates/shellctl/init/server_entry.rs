//! What `init` sets in the MCP server's entry. Any other keys in the entry are the user's.

use serde_json::Value;

use super::Program;
use crate::hosts::{Host, ServerFields};

pub struct ServerEntry {
    fields: ServerFields,
    defaults: ServerFields,
    pub environment_key: &'static str,
    /// The value for `SHELLD_HOME`. Hosts strip that variable, and the server would then start a second daemon.
    pub home: Option<String>,
    /// The variables that the entry must name for the server to get them.
    pub passed_variables: &'static [&'static str],
}

impl ServerEntry {
    pub fn new(host: &Host, program: &Program) -> Self {
        Self {
            fields: (host.server_fields)(&program.path),
            defaults: (host.server_defaults)(),
            environment_key: host.server_environment_key,
            home: program.home.clone(),
            passed_variables: host.withheld_variables,
        }
    }

    /// The fields to set in an entry whose present values `old_value` gives.
    pub fn fields_to_set(&self, old_value: impl Fn(&str) -> Option<Value>) -> ServerFields {
        let mut fields = self.fields.clone();
        for (name, value) in &mut fields {
            if let (Value::Array(words), Some(Value::Array(old_words))) = (value, old_value(name)) {
                keep_flags(words, old_words);
            }
        }
        let missing = self.defaults.iter().filter(|(name, _)| old_value(name).is_none());
        fields.extend(missing.cloned());
        fields
    }
}

/// `words` ends with the verb. What the user has put after it, such as `--no-mask`, stays.
fn keep_flags(words: &mut Vec<Value>, old_words: Vec<Value>) {
    let Some(verb) = words.last().cloned() else { return };
    words.extend(old_words.into_iter().skip_while(|word| *word != verb).skip(1));
}
