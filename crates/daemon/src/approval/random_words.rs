//! Finds words that look random, and so may be tokens.

use std::ops::Range;
use std::sync::LazyLock;

use regex::Regex;

const MIN_RANDOM_CHARS: usize = 16;
/// The lengths of a whole commit id or digest.
const HASH_LENGTHS: [usize; 2] = [40, 64];
/// Shorter hex may be the start of a commit id.
const MIN_HEX_TOKEN_CHARS: usize = 24;

static WORD: LazyLock<Regex> = LazyLock::new(|| compile("[A-Za-z0-9_+-]{16,}"));
/// A name is made of a few long pieces like these, and a random word of many short ones.
static PIECE: LazyLock<Regex> = LazyLock::new(|| compile("[A-Z]?[a-z]+|[A-Z]+|[0-9]+"));

fn compile(pattern: &str) -> Regex {
    Regex::new(pattern).expect("the patterns of words are valid")
}

pub(super) fn random_words(text: &str) -> impl Iterator<Item = Range<usize>> {
    WORD.find_iter(text).filter(|word| looks_random(word.as_str())).map(|word| word.range())
}

fn looks_random(word: &str) -> bool {
    let parts = || word.split(['_', '+', '-']);
    let has_both_cases = word.contains(char::is_uppercase) && word.contains(char::is_lowercase);
    parts().any(is_random_part) || (has_both_cases && is_random_part(&parts().collect::<String>()))
}

fn is_random_part(part: &str) -> bool {
    let is_hex = part.bytes().all(|byte| matches!(byte, b'0'..=b'9' | b'a'..=b'f'));
    if is_hex {
        return part.len() >= MIN_HEX_TOKEN_CHARS && !HASH_LENGTHS.contains(&part.len());
    }
    part.len() >= MIN_RANDOM_CHARS && PIECE.find_iter(part).count() * 3 > part.len()
}
