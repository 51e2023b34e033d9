//! Keeps the secrets in a call's `env` out of what is stored. The policy and a person who is asked see the real values.

use std::cmp::Reverse;

use shelld_protocol::{Action, AuditEntry};
use shelld_terminal::suspected_secrets;

const MASKED: &str = "[masked]";
/// A reason may quote only the start of a value. It is recognised by this many bytes.
const START_BYTES: usize = 8;
/// Each secret costs a pass over a text. With more than this many, the text is left out instead.
const MAX_SECRETS: usize = 256;

/// The secrets of some actions, longest first.
pub struct EnvSecrets(Vec<String>);

impl EnvSecrets {
    pub fn of(actions: &[Action]) -> Self {
        let mut secrets = Vec::new();
        for action in actions {
            let (Action::Command { env: Some(env), .. } | Action::Create { env: Some(env), .. }) = action else {
                continue;
            };
            for secret in env.iter().flat_map(|(name, value)| suspected_secrets(name, value)) {
                // A reviewing model gets the value as JSON.
                let json = serde_json::Value::from(secret).to_string();
                secrets.extend([secret.to_owned(), json[1..json.len() - 1].to_owned()]);
            }
        }
        secrets.sort_by(|one, other| (Reverse(one.len()), one).cmp(&(Reverse(other.len()), other)));
        secrets.dedup();
        Self(secrets)
    }

    pub fn hide_in_entry(&self, entry: &mut AuditEntry) {
        if self.0.is_empty() {
            return;
        }
        if let Action::Command { env: Some(env), .. } | Action::Create { env: Some(env), .. } = &mut entry.action {
            for (name, value) in env {
                *value = masked_value(name, value);
            }
        }
        let review = entry.review.iter_mut().flat_map(|review| [&mut review.prompt, &mut review.answer]);
        for text in entry.reason.iter_mut().chain(review) {
            *text = self.hide(text);
        }
    }

    /// Masks the secrets that a text quotes.
    pub fn hide(&self, text: &str) -> String {
        if self.0.len() > MAX_SECRETS {
            return MASKED.into();
        }
        self.0.iter().fold(text.to_owned(), |text, secret| hide_one(&text, secret))
    }
}

fn masked_value(name: &str, value: &str) -> String {
    let secrets = suspected_secrets(name, value);
    if secrets.len() > MAX_SECRETS {
        return MASKED.into();
    }
    secrets.iter().fold(value.to_owned(), |value, secret| value.replace(secret, MASKED))
}

fn hide_one(text: &str, secret: &str) -> String {
    let start = &secret[..secret.ceil_char_boundary(START_BYTES)];
    let mut hidden = String::new();
    let mut rest = text;
    while let Some(index) = rest.find(start) {
        hidden += &rest[..index];
        rest = &rest[index..];
        let same = rest.chars().zip(secret.chars()).take_while(|(one, other)| one == other);
        let (quoted, after) = rest.split_at(same.map(|(character, _)| character.len_utf8()).sum());
        // A short secret may also be part of an ordinary word.
        let is_value = secret.len() >= START_BYTES || hidden.ends_with(['=', '"', ':', '`']);
        hidden += if is_value { MASKED } else { quoted };
        rest = after;
    }
    hidden + rest
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_quoted_value_is_hidden_even_if_it_is_cut_or_escaped() {
        let env = [("API_TOKEN", "made-up-value-0123"), ("DB_PASS", "a\"b"), ("PW", "et")];
        let env = env.into_iter().map(|(name, value)| (name.into(), value.into())).collect();
        let secrets = EnvSecrets::of(&[Action::Create { shell: "sh".into(), cwd: "/".into(), env: Some(env) }]);
        assert_eq!(secrets.hide("`API_TOKEN=made-up-val…` is set"), "`API_TOKEN=[masked]…` is set");
        assert_eq!(secrets.hide(r#"{"DB_PASS":"a\"b","PW":"et"}"#), r#"{"DB_PASS":"[masked]","PW":"[masked]"}"#);
    }
}
