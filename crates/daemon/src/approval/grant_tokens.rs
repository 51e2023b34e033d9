//! Keeps tokens out of grants and saved denials.
//!
//! A pattern is matched by its fingerprint once something in it is hidden. So hiding a harmless word by mistake changes
//! only how the grant reads, and never what it covers.

use std::ops::Range;
use std::sync::LazyLock;

use regex::Regex;
use shelld_policy::{GrantKind, fingerprint_in, with_fingerprint};
use shelld_protocol::GrantRule;
use shelld_terminal::{MaskKey, says_secret, secrets_by_shape};

use super::random_words::random_words;

const HIDDEN: &str = "***";
/// Names of secrets in URLs and JSON that no variable would have, in lower case.
const OTHER_SECRET_NAMES: [&str; 7] = ["sig", "signature", "accesskey", "privatekey", "sessionid", "session", "otp"];

/// A name and what parts it from its value: `NAME=`, `Header: `, `"field": `, `--flag ` or `set name `.
static NAMED_VALUE: LazyLock<[Regex; 3]> = LazyLock::new(|| {
    [
        r#"([A-Za-z_][A-Za-z0-9_.-]*)(?:\\?["'\]])?(?::=|==|=|:[ \t]*)"#,
        r#"(?:^|[ \t'"])--?([A-Za-z][A-Za-z0-9_-]+)[ \t]+"#,
        r"(?:set|setenv|config(?:[ \t]+set)?)[ \t]+(?:-[A-Za-z-]+[ \t]+)*([^ \t\n=]+)[ \t]+",
    ]
    .map(compile)
});
/// What follows one of these is a secret, whatever it is called.
static BEFORE_SECRET: LazyLock<[Regex; 8]> = LazyLock::new(|| {
    [
        r"[Bb]earer[ \t]+",
        r"(?:mysql|mariadb|sshpass|mongo|login|twine|7z)[^\n|;&]*?[ \t]-p[ \t]*",
        r"(?:redis-cli|valkey-cli|(?:^|[ \t/])(?:https?|xhs?)[ \t])(?:[^\n|;&]*?[ \t])??-a[ \t]*",
        r"curl[^\n|;&]*?[ \t](?:-[A-Za-z]*?[uUb][ \t]*|--(?:proxy-)?user[ \t=]+)",
        r"vault[ \t]+login[ \t]+",
        r"secrets?[ \t]+(?:set|create|put)[^\n|;&]*?[ \t](?:-[bv][ \t]*|--(?:body|value)[ \t=]+)",
        r"(?:vercel|flyctl|doctl)(?:[^\n|;&]*?)[ \t]-t[ \t=]*",
        r"hooks\.slack\.com/[a-z]+/|/api/webhooks/",
    ]
    .map(compile)
});
/// The first group is the secret: a URL's user and password, the same without a scheme, and a JSON web token.
static WHOLE_SECRET: LazyLock<[Regex; 3]> = LazyLock::new(|| {
    [
        r#"(?:https?://|://[^ \t\n/'"@:]*:)([^ \t\n/'"]+)@"#,
        r#"(?:^|[ \t'"=])[A-Za-z0-9_.-]+:([^ \t\n/'"]+)@[A-Za-z]"#,
        r"(eyJ[A-Za-z0-9_-]{8,}\.[A-Za-z0-9_-]+\.[A-Za-z0-9_-]*)",
    ]
    .map(compile)
});
static SCHEME: LazyLock<Regex> = LazyLock::new(|| compile(r"^(?:[Bb]earer|[Bb]asic|[Tt]oken)[ \t]+"));

fn compile(pattern: &str) -> Regex {
    Regex::new(pattern).expect("the patterns of tokens are valid")
}

/// Gives a rule that has just been made the form in which it may be shown and saved.
pub(super) fn hide_tokens(rule: &mut GrantRule, key: &MaskKey) {
    let kind = rule.denied().unwrap_or(&rule.kind);
    let tokens = find_tokens(&rule.pattern, kind);
    // A command that ends like a fingerprint must not pass for the command that has that fingerprint.
    if !tokens.is_empty() || fingerprint_in(&rule.pattern).is_some() {
        rule.pattern = with_fingerprint(&without(&rule.pattern, tokens), &key.fingerprint(&rule.pattern));
    }
}

/// As `hide_tokens`, for a stored rule. One that has a fingerprint keeps it, but may still show a token.
pub(super) fn hide_stored_tokens(rule: &mut GrantRule, key: &MaskKey) {
    let Some(fingerprint) = fingerprint_in(&rule.pattern) else { return hide_tokens(rule, key) };
    let shown = rule.pattern.strip_suffix(&with_fingerprint("", fingerprint)).unwrap_or(&rule.pattern);
    let tokens = find_tokens(shown, rule.denied().unwrap_or(&rule.kind));
    rule.pattern = with_fingerprint(&without(shown, tokens), fingerprint);
}

fn find_tokens(pattern: &str, kind: &str) -> Vec<Range<usize>> {
    // A warden reads the hosts in these, and a host holds no token.
    let is_connection = pattern.strip_prefix("[connect to ").is_some_and(|rest| !rest.contains(' '));
    if kind == GrantKind::Host.as_str() || is_connection {
        return Vec::new();
    }
    let mut tokens = secrets_by_shape(pattern);
    tokens.extend(random_words(pattern));
    // The value in such a pattern has no quotes around it.
    if kind == GrantKind::Assign.as_str()
        && let Some((name, _)) = pattern.split_once('=')
        && is_secret_name(name)
    {
        tokens.push(name.len() + 1..pattern.len());
    }
    for regex in NAMED_VALUE.iter() {
        let mut hidden_to = 0;
        for found in regex.captures_iter(pattern) {
            let (Some(whole), Some(name)) = (found.get(0), found.get(1)) else { continue };
            if whole.end() > hidden_to
                && is_secret_name(name.as_str())
                && let Some(value) = value_at(pattern, whole.end(), quote_around(pattern, name.range()))
            {
                hidden_to = value.end;
                tokens.push(value);
            }
        }
    }
    for regex in BEFORE_SECRET.iter() {
        tokens.extend(regex.find_iter(pattern).filter_map(|found| value_at(pattern, found.end(), None)));
    }
    for regex in WHOLE_SECRET.iter() {
        tokens.extend(regex.captures_iter(pattern).filter_map(|found| Some(found.get(1)?.range())));
    }
    tokens
}

fn is_secret_name(name: &str) -> bool {
    let last_word = name.rsplit(['-', '_', '.']).next().unwrap_or(name).to_ascii_lowercase();
    // `--password-stdin` is a switch.
    last_word != "stdin" && (says_secret(name) || OTHER_SECRET_NAMES.contains(&last_word.as_str()))
}

/// The quote that opens right before a name and holds its value too, as in `'Cookie: a=1; b=2'`.
fn quote_around(text: &str, name: Range<usize>) -> Option<char> {
    let quote = text[..name.start].trim_end_matches('-').chars().next_back().filter(|it| matches!(it, '\'' | '"'))?;
    let is_closed = text[name.end..].trim_start_matches('\\').starts_with(quote);
    (!is_closed).then_some(quote)
}

/// The value that starts at `start`. `None` if it is empty, a flag or a variable.
fn value_at(text: &str, mut start: usize, mut quote: Option<char>) -> Option<Range<usize>> {
    let rest = &text[start..];
    if let Some(opening) = [r"'\''", "\\\"", "'", "\""].iter().find(|opening| rest.starts_with(**opening)) {
        start += opening.len();
        quote = opening.chars().next_back();
    }
    start += SCHEME.find(&text[start..]).map_or(0, |scheme| scheme.len());
    let rest = &text[start..];
    let length = match quote {
        Some(quote) => rest.find([quote, '\n']),
        None => rest.find(|character: char| character.is_whitespace() || "'\"&;|".contains(character)),
    };
    let value = &rest[..length.unwrap_or(rest.len())];
    let variable = value.strip_prefix('$').map(|name| name.trim_matches(['{', '}']));
    let is_variable = variable.is_some_and(|name| name.bytes().all(|byte| byte.is_ascii_uppercase() || byte == b'_'));
    let is_other = value.is_empty() || value.starts_with("--") || value.starts_with(':') || is_variable;
    (!is_other).then(|| start..start + value.len())
}

fn without(text: &str, mut tokens: Vec<Range<usize>>) -> String {
    tokens.sort_by_key(|token| token.start);
    let mut shown = String::new();
    let mut copied_to = 0;
    for token in tokens {
        if token.start >= copied_to {
            shown += &text[copied_to..text.floor_char_boundary(token.start).max(copied_to)];
            shown += HIDDEN;
        }
        copied_to = copied_to.max(text.ceil_char_boundary(token.end));
    }
    shown + &text[copied_to..]
}

#[cfg(test)]
mod tests {
    use super::*;

    const TOKEN: &str = "made-up-7c1f09";

    fn shown(kind: &str, pattern: &str) -> String {
        without(pattern, find_tokens(pattern, kind))
    }

    #[test]
    fn a_token_is_hidden_wherever_it_usually_stands() {
        for expected in [
            "curl -H 'Authorization: Bearer ***' https://example.com/items",
            "curl -H \"X-Api-Key: ***\" -H 'Accept: text/plain' example.com",
            "curl -H PRIVATE-TOKEN:*** example.com",
            "curl '--header=Authorization: token ***' example.com",
            "curl -sSu *** example.com",
            "curl --user '***' example.com",
            "curl -b *** example.com",
            "curl 'https://example.com/a?page=2&access_token=***&b=1'",
            "curl 'https://example.com/a?X-Amz-Signature=***'",
            r#"curl -d '{"user": "me", "password": "***"}' example.com"#,
            "curl me:***@example.com",
            "git clone https://***@example.com/a.git",
            "psql postgres://me:***@db/app",
            "deploy --token=*** --password *** --region eu",
            "deploy '--api-key=***' -token ***",
            "GH_TOKEN=*** PGPASSWORD='***' gh pr list",
            "['API_KEY=***'] deploy",
            "mysql -u root -p*** app",
            "docker login -u me -p *** example.com",
            "redis-cli -a *** ping",
            "gh secret set API_TOKEN --body ***",
            "vercel deploy -t ***",
            "curl -X POST https://hooks.slack.com/services/***",
            "http -a *** example.com",
            "npm config set //example.com/:_authToken ***",
            "aws configure set aws_secret_access_key ***",
        ] {
            assert_eq!(shown("request", &expected.replace(HIDDEN, TOKEN)), expected);
        }
        assert_eq!(shown("exact", "curl -H 'Cookie: a=1; b=2' é"), "curl -H 'Cookie: ***' é");
        assert_eq!(shown("exact", &format!("deploy ghp_{} now", "a1".repeat(18))), "deploy *** now");
        assert_eq!(shown("exact", "deploy eyJhbGciOiJub25lIn0.eyJhIjoxfQ.c2ln"), "deploy ***");
        assert_eq!(shown("assign", "DB_PASSWORD=two words"), "DB_PASSWORD=***");
    }

    #[test]
    fn a_random_word_is_hidden_anywhere() {
        for token in ["Zq7c1f09d2e4b6a8", "9f86d081884c7d659a2feaa0c55ad015", "xK3_pQz8Lm-Vt2RbN7wYc"] {
            for expected in ["deploy -k ***", "curl https://example.com/hook/***/send"] {
                assert_eq!(shown("exact", &expected.replace(HIDDEN, token)), expected);
            }
        }
    }

    #[test]
    fn other_patterns_stay_as_they_are() {
        for pattern in [
            "git push origin main",
            "git clone ssh://git@example.com/a.git",
            "pytest tests/test_auth.py::test_token",
            "docker run -u 1000:1000 -p 80:80 app:latest",
            "docker login --password-stdin example.com",
            "curl -H \"Authorization: Bearer $API_TOKEN\" https://example.com:8443/a?page=2",
            "deploy --token-file token.txt",
            "git cherry-pick 3785f90c53d5 da39a3ee5e6b4b0d3255bfef95601890afd80709",
            "npm install @babel/plugin-transform-react-jsx eslint-plugin-jsx-a11y",
            "cp target/x86_64-unknown-linux-gnu/a src/OAuth2ClientFactoryTest.java db/20240101120000_add_users.rb",
        ] {
            assert_eq!(shown("exact", pattern), pattern);
        }
    }
}
