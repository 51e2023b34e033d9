//! Wildcards in one word or file name. No pattern can make matching take more than quadratic time.

/// `*` is the only wildcard.
pub(crate) fn star_matches(pattern: &str, text: &str) -> bool {
    let Some((first, rest)) = pattern.split_once('*') else { return pattern == text };
    let (middle, last) = rest.rsplit_once('*').unwrap_or(("", rest));
    let inner = text.strip_prefix(first).and_then(|text| text.strip_suffix(last));
    inner.and_then(|inner| middle.split('*').try_fold(inner, |text, piece| Some(text.split_once(piece)?.1))).is_some()
}

/// Whether any of the blank-separated `patterns` matches.
pub(crate) fn any_matches(patterns: &str, text: &str) -> bool {
    patterns.split_ascii_whitespace().any(|pattern| star_matches(pattern, text))
}

/// Whether a shell pattern, in which a backslash quotes, has a wildcard.
pub(crate) fn has_wildcard(pattern: &str) -> bool {
    let mut bytes = pattern.bytes();
    let mut in_brackets = false;
    while let Some(byte) = bytes.next() {
        match byte {
            b'\\' => drop(bytes.next()),
            b'*' | b'?' => return true,
            b'[' => in_brackets = true,
            b']' if in_brackets => return true,
            _ => {}
        }
    }
    false
}

pub(crate) fn quote(text: &str, pattern: &mut String) {
    for character in text.chars() {
        if matches!(character, '\\' | '*' | '?' | '[' | ']') {
            pattern.push('\\');
        }
        pattern.push(character);
    }
}

pub(crate) fn unquote(pattern: &str) -> String {
    let mut characters = pattern.chars();
    std::iter::from_fn(|| characters.next().map(|c| if c == '\\' { characters.next().unwrap_or(c) } else { c }))
        .collect()
}

/// Matches a shell pattern: `*`, `?` and `[…]`.
pub(crate) fn shell_matches(pattern: &[char], text: &str) -> bool {
    let (mut at, mut rest, mut retry) = (0, text.chars(), None);
    loop {
        if pattern.get(at) == Some(&'*') {
            at += 1;
            retry = Some((at, rest.clone()));
            continue;
        }
        let Some(character) = rest.next() else { return at == pattern.len() };
        if let Some(length) = step(&pattern[at..], character) {
            at += length;
        } else if let Some((after_star, from)) = &mut retry {
            from.next();
            (at, rest) = (*after_star, from.clone());
        } else {
            return false;
        }
    }
}

/// The length of the pattern's first item, if it matches `character`.
fn step(pattern: &[char], character: char) -> Option<usize> {
    match pattern {
        ['?', ..] => Some(1),
        ['\\', quoted, ..] => (*quoted == character).then_some(2),
        ['[', rest @ ..] if let Some((length, is_in)) = class(rest, character) => is_in.then_some(length + 1),
        [literal, ..] => (*literal == character).then_some(1),
        [] => None,
    }
}

/// Reads what follows `[`. A named class such as `[:alpha:]` is taken to match anything, negated or not.
fn class(pattern: &[char], character: char) -> Option<(usize, bool)> {
    let is_negated = matches!(pattern.first(), Some('!' | '^'));
    let first = usize::from(is_negated);
    let (mut at, mut is_in, mut is_named) = (first, false, false);
    loop {
        let (length, low, high) = match pattern.get(at..)? {
            [']', ..] if at > first => return Some((at + 1, is_named || is_in != is_negated)),
            ['[', ':' | '=' | '.', rest @ ..] => {
                is_named = true;
                (rest.iter().position(|c| *c == ']')? + 3, character, character)
            }
            ['\\', quoted, ..] => (2, *quoted, *quoted),
            [low, '-', high, ..] if *high != ']' => (3, *low, *high),
            [single, ..] => (1, *single, *single),
            [] => return None,
        };
        is_in |= (low..=high).contains(&character);
        at += length;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn stars_match_any_stretch() {
        for (pattern, text, expected) in
            [("a*", "a", true), ("a*a", "a", false), ("*b*c", "abxc", true), ("a*b*c", "ac", false)]
        {
            assert_eq!(star_matches(pattern, text), expected, "{pattern} {text}");
        }
    }

    #[test]
    fn shell_patterns_match_as_in_bash() {
        let check = |pattern: &str, text| shell_matches(&pattern.chars().collect::<Vec<_>>(), text);
        for pattern in ["*", ".e*", ".??v", ".[d-f]nv", ".[!x]n*", "*n*v", ".[[:alpha:]]nv", ".[]e]nv"] {
            assert!(check(pattern, ".env"), "{pattern}");
        }
        for pattern in ["", ".e\\*", ".[!e]nv", ".env?", "*x", ".[env"] {
            assert!(!check(pattern, ".env"), "{pattern}");
        }
    }
}
