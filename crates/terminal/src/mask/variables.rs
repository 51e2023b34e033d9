//! Which variables hold a secret.

use super::shapes::{self, url_passwords};

/// A shorter value is too likely to be an ordinary word or number.
pub(super) const MIN_VALUE_BYTES: usize = 8;
/// From this length on, a value need not mix letters and digits.
const LONG_VALUE_BYTES: usize = 16;
const MAX_VALUE_BYTES: usize = 8 << 10;

/// These count anywhere in a name, as in `PGPASSWORD`.
const SECRET_PARTS: [&str; 8] =
    ["TOKEN", "SECRET", "PASSWORD", "PASSWD", "PASSPHRASE", "CREDENTIAL", "APIKEY", "AUTHORIZATION"];
/// These count only as whole words, so that `KEYBOARD` and `AUTHOR` do not.
const SECRET_WORDS: [&str; 11] = ["KEY", "KEYS", "PASS", "PWD", "PW", "AUTH", "PAT", "SALT", "COOKIE", "BEARER", "JWT"];
/// A name that ends with one of these tells about a secret, and does not hold it.
const HARMLESS_LAST_WORDS: [&str; 17] = [
    "FILE", "PATH", "DIR", "SOCK", "URL", "URI", "ENDPOINT", "HOST", "DOMAIN", "NAME", "USER", "USERNAME", "TYPE",
    "METHOD", "PROVIDER", "HELPER", "COMMAND",
];
const HARMLESS_PARTS: [&str; 8] = [
    "PUBLIC_KEY",
    "GIT_CONFIG_KEY",
    "CACHE_KEY",
    "SORT_KEY",
    "PARTITION_KEY",
    "FOREIGN_KEY",
    "IDEMPOTENCY_KEY",
    "TOKENIZER",
];
/// These only switch something on or off, as in `USE_AUTH=1`.
const SWITCH_VALUES: [&str; 5] = ["", "0", "1", "true", "false"];
const PATH_BEGINNINGS: [&str; 13] =
    ["~/", "./", "../", "/home/", "/Users/", "/root/", "/etc/", "/run/", "/var/", "/tmp/", "/usr/", "/opt/", "C:\\"];

/// The part of a variable's value that is to be masked: all of it if the name says so, or else a URL's password.
pub fn secret_in_variable<'a>(name: &str, value: &'a str) -> Option<&'a str> {
    let value = value.trim();
    let secret = if says_secret(name) && !is_path(value) { value } else { url_password(value)? };
    is_distinctive(secret).then_some(secret)
}

/// The parts of a variable's value that a record should leave out: all of it if the name says so, or else each that has
/// a secret's shape. Nothing is searched for these, so a short one counts too.
pub fn suspected_secrets<'a>(name: &str, value: &'a str) -> Vec<&'a str> {
    let value = value.trim();
    if says_secret(name) && !is_path(value) && !SWITCH_VALUES.contains(&value) {
        return vec![value];
    }
    // This spares most calls the compiling of the shapes.
    if value.len() < MIN_VALUE_BYTES {
        return Vec::new();
    }
    shapes::find(value.as_bytes()).into_iter().filter_map(|(range, _)| value.get(range)).collect()
}

/// Whether a variable of this name is meant to hold a secret.
pub fn says_secret(name: &str) -> bool {
    let name = name.to_ascii_uppercase();
    let words: Vec<&str> = name.split(|character: char| !character.is_ascii_alphabetic()).collect();
    let is_harmless = name == "PWD"
        || HARMLESS_PARTS.iter().any(|part| name.contains(part))
        || words.last().is_some_and(|word| HARMLESS_LAST_WORDS.contains(word));
    let has_secret_part = SECRET_PARTS.iter().any(|part| name.contains(part));
    let has_secret_word = words.iter().any(|word| SECRET_WORDS.contains(word));
    !is_harmless && (has_secret_part || has_secret_word)
}

/// A slash at the start is not enough, because a key in base64 may have one.
fn is_path(value: &str) -> bool {
    PATH_BEGINNINGS.iter().any(|beginning| value.starts_with(beginning))
}

fn url_password(value: &str) -> Option<&str> {
    // This spares most sessions the compiling of a regex.
    if !value.contains("://") || !value.contains('@') {
        return None;
    }
    value.get(url_passwords(value.as_bytes()).next()?)
}

fn is_distinctive(value: &str) -> bool {
    let has_letter = value.chars().any(char::is_alphabetic);
    let has_digit = value.bytes().any(|byte| byte.is_ascii_digit());
    let min_bytes = if has_letter && has_digit { MIN_VALUE_BYTES } else { LONG_VALUE_BYTES };
    (min_bytes..=MAX_VALUE_BYTES).contains(&value.len())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_name_says_whether_a_value_is_secret() {
        let value = "made-up-value-0123";
        for name in ["API_TOKEN", "PGPASSWORD", "db_pass", "STRIPE_KEY_2", "MYSQL_PWD", "npm_config__authToken"] {
            assert_eq!(secret_in_variable(name, value), Some(value), "{name}");
        }
        for name in [
            "PWD",
            "OLDPWD",
            "CACHE_KEY",
            "SSH_AUTH_SOCK",
            "GIT_AUTHOR_EMAIL",
            "TOKEN_FILE",
            "AUTH_URL",
            "KEYBOARD",
            "PATH",
        ] {
            assert_eq!(secret_in_variable(name, value), None, "{name}");
        }
    }

    #[test]
    fn short_words_and_paths_are_no_secrets() {
        for value in ["abc1234", "postgres", "123456789012345", "/etc/app/key-2.json", &"x".repeat(MAX_VALUE_BYTES + 1)]
        {
            assert_eq!(secret_in_variable("SECRET", value), None, "{value}");
        }
        for value in ["abcd1234", "correcthorsebatt", "/k3Jd+made/up"] {
            assert_eq!(secret_in_variable("SECRET", value), Some(value));
        }
    }

    #[test]
    fn the_password_in_any_variables_url_is_secret() {
        assert_eq!(secret_in_variable("DATABASE_URL", "postgres://app:made1up2@db/x"), Some("made1up2"));
        assert_eq!(secret_in_variable("DATABASE_URL", "postgres://app@db:5432/x"), None);
    }
}
