//! Secrets that are known by their shape: tokens with a vendor's prefix, passwords in URLs and private keys.
//!
//! There is no rule about entropy, because it would hit hashes and ids.

use std::ops::Range;
use std::sync::LazyLock;

use regex::bytes::{Regex, RegexBuilder};

use super::private_keys::{private_keys, unfinished_private_key};

const ALPHANUMERIC: &str = "[A-Za-z0-9]";
const BASE64_URL: &str = "[A-Za-z0-9_-]";
const DOTTED: &str = "[A-Za-z0-9_.-]";
const HEX: &str = "[a-f0-9]";

/// A token's name, its prefix, the characters that follow, and how many of those there are at least.
/// A prefix that could be the end of an ordinary word starts with `\b`.
const TOKENS: [(&str, &str, &str, usize); 24] = [
    ("AGE_KEY", "AGE-SECRET-KEY-1", ALPHANUMERIC, 50),
    ("ANTHROPIC_KEY", "sk-ant-", BASE64_URL, 20),
    ("AWS_KEY_ID", r"\bA[KS]IA", "[A-Z0-9]", 16),
    ("DIGITALOCEAN_TOKEN", "do[opr]_v1_", HEX, 40),
    ("DOCKER_TOKEN", "dckr_[op]at_", BASE64_URL, 20),
    ("GITHUB_TOKEN", "gh[opsru]_", ALPHANUMERIC, 30),
    ("GITHUB_TOKEN", "github_pat_", "[A-Za-z0-9_]", 40),
    ("GITLAB_TOKEN", "gl(?:pat|dt|rt|ptt)-", BASE64_URL, 20),
    ("GOOGLE_KEY", r"\bAIza", BASE64_URL, 30),
    ("GOOGLE_SECRET", "GOCSPX-", BASE64_URL, 20),
    ("GOOGLE_TOKEN", r"\bya29\.", DOTTED, 30),
    ("GROQ_KEY", r"\bgsk_", ALPHANUMERIC, 40),
    ("HUGGING_FACE_TOKEN", r"\bhf_", ALPHANUMERIC, 30),
    ("NPM_TOKEN", r"\bnpm_", ALPHANUMERIC, 30),
    ("OPENAI_KEY", r"\bsk-(?:proj|svcacct|admin)-", BASE64_URL, 20),
    ("OPENAI_KEY", r"\bsk-", ALPHANUMERIC, 20),
    ("OPENROUTER_KEY", "sk-or-v1-", HEX, 40),
    ("PYPI_TOKEN", "pypi-AgE", BASE64_URL, 40),
    ("SENDGRID_KEY", r"\bSG\.[A-Za-z0-9_-]{16,32}\.", BASE64_URL, 30),
    ("SHOPIFY_TOKEN", "shp(?:at|ca|pa|ss)_", HEX, 32),
    ("SLACK_TOKEN", "(?:xox[abeprs]|xapp)-[0-9]", "[A-Za-z0-9-]", 10),
    ("SLACK_WEBHOOK", r"hooks\.slack\.com/services/", "[A-Za-z0-9/]", 30),
    ("STRIPE_KEY", r"\b(?:[rs]k_(?:live|test)|whsec)_", ALPHANUMERIC, 16),
    ("VAULT_TOKEN", r"\bhv[bs]\.", BASE64_URL, 24),
];
/// A URL from its scheme's colon to the colon after its user.
const URL_USER: &str = r#"://[^\s\x00/:"'`<>\[]*:"#;
const PASSWORD_CHARACTER: &str = r#"[^\s\x00/"`<>]"#;
/// How far before the end of a text an unfinished token or password is looked for.
const MAX_UNFINISHED_BYTES: usize = 512;

static TOKEN_PATTERNS: LazyLock<[(&str, Regex); TOKENS.len()]> = LazyLock::new(|| {
    TOKENS.map(|(name, prefix, characters, count)| (name, compile(&format!("{prefix}{characters}{{{count},}}"))))
});
static UNFINISHED_TOKEN: LazyLock<Regex> = LazyLock::new(|| {
    let beginnings = TOKENS.map(|(_, prefix, characters, _)| format!("{prefix}{characters}+"));
    compile(&format!("(?:{})$", beginnings.join("|")))
});
static URL_PASSWORD: LazyLock<Regex> = LazyLock::new(|| compile(&format!("{URL_USER}({PASSWORD_CHARACTER}+)@")));
static UNFINISHED_URL_PASSWORD: LazyLock<Regex> =
    LazyLock::new(|| compile(&format!("{URL_USER}({PASSWORD_CHARACTER}+)$")));
/// What stands where a password would, in source code and in output that is masked already.
static NO_PASSWORD: LazyLock<Regex> =
    LazyLock::new(|| compile(r"^(?:\$[A-Z_]+|[$#]?\{.*\}|\$\(.*\)|%s|pass|password|\*+|\[masked.*\])$"));

pub(super) fn compile(pattern: &str) -> Regex {
    RegexBuilder::new(pattern).unicode(false).build().expect("the patterns of shapes are valid")
}

/// Where a text has secrets that are known by their shape. They may overlap.
pub fn secrets_by_shape(text: &str) -> Vec<Range<usize>> {
    find(text.as_bytes()).into_iter().map(|(range, _)| range).collect()
}

/// Where each secret is, and the name for its placeholder.
pub(super) fn find(text: &[u8]) -> Vec<(Range<usize>, &'static str)> {
    let mut found = Vec::new();
    for (name, pattern) in TOKEN_PATTERNS.iter() {
        found.extend(pattern.find_iter(text).map(|token| (token.range(), *name)));
    }
    found.extend(url_passwords(text).map(|range| (range, "URL_PASSWORD")));
    found.extend(private_keys(text).map(|range| (range, "PRIVATE_KEY")));
    found
}

pub(super) fn url_passwords(text: &[u8]) -> impl Iterator<Item = Range<usize>> {
    let candidates = URL_PASSWORD.captures_iter(text).filter_map(|url| url.get(1));
    candidates.filter(|password| !NO_PASSWORD.is_match(password.as_bytes())).map(|password| password.range())
}

/// Where something starts that more text may turn into a secret.
pub(super) fn unfinished_start(text: &[u8]) -> Option<usize> {
    let from = text.len().saturating_sub(MAX_UNFINISHED_BYTES);
    let token = UNFINISHED_TOKEN.find_at(text, from).map(|token| token.start());
    [token, unfinished_password(text, from), unfinished_private_key(text)].into_iter().flatten().min()
}

fn unfinished_password(text: &[u8], from: usize) -> Option<usize> {
    let candidate = UNFINISHED_URL_PASSWORD.captures_at(text, from)?.get(1)?;
    // A server's last words are often its address, which ends with a port.
    let is_port = !candidate.as_bytes().iter().any(u8::is_ascii_alphabetic);
    let is_finished = candidate.as_bytes().contains(&b'@');
    if is_port || is_finished { None } else { Some(candidate.start()) }
}
