//! The characters that web pages and word processors put in place of plain ones.

use unicode_normalization::UnicodeNormalization;

/// Editors show these as line breaks and TOML does not, so a comment would swallow the lines after it.
const OTHER_LINE_BREAKS: [char; 3] = ['\u{85}', '\u{2028}', '\u{2029}'];

#[derive(Clone, Copy, PartialEq, Eq)]
enum Odd {
    Invisible,
    Space,
    SingleQuote,
    DoubleQuote,
    Hyphen,
    /// It may have been one hyphen or two.
    Dash,
}

fn classify(character: char) -> Option<Odd> {
    Some(match character {
        '\u{ad}' | '\u{61c}' | '\u{180e}' | '\u{200b}'..='\u{200f}' | '\u{202a}'..='\u{202e}' => Odd::Invisible,
        '\u{2060}'..='\u{2069}' | '\u{fe0e}' | '\u{fe0f}' | '\u{feff}' => Odd::Invisible,
        '\u{2018}'..='\u{201b}' | '\u{2032}' | '\u{2bc}' | '\u{b4}' => Odd::SingleQuote,
        '\u{201c}'..='\u{201f}' | '\u{2033}' | '«' | '»' => Odd::DoubleQuote,
        '\u{2010}'..='\u{2012}' | '\u{2212}' => Odd::Hyphen,
        '\u{2013}'..='\u{2015}' => Odd::Dash,
        _ if character.is_whitespace() && !character.is_ascii() => Odd::Space,
        _ => return None,
    })
}

/// The text as it would have been typed.
pub fn plain_text(text: &str) -> String {
    let typed = text.chars().filter_map(|character| match classify(character) {
        None => Some(character),
        Some(Odd::Invisible) => None,
        Some(Odd::Space) => Some(' '),
        Some(Odd::SingleQuote) => Some('\''),
        Some(Odd::DoubleQuote) => Some('"'),
        Some(Odd::Hyphen | Odd::Dash) => Some('-'),
    });
    typed.nfkc().collect()
}

/// Takes blanks and invisible characters off both ends.
pub fn trim_pasted(text: &str) -> &str {
    text.trim_matches(|character: char| character.is_whitespace() || classify(character) == Some(Odd::Invisible))
}

/// The first word that starts with a long dash, as a flag does whose `-` or `--` has been replaced.
pub(crate) fn flag_with_dash(text: &str) -> Option<&str> {
    let is_flag = |word: &&str| {
        let name = word.trim_start_matches(|it| it == '-' || matches!(classify(it), Some(Odd::Dash | Odd::Invisible)));
        let has_dash = word[..word.len() - name.len()].chars().any(|it| classify(it) == Some(Odd::Dash));
        has_dash && name.starts_with(|it: char| it.is_ascii_alphanumeric())
    };
    text.split(|character: char| character.is_whitespace() || "(|^*+?".contains(character)).find(is_flag)
}

pub(crate) fn is_lone_dash(word: &str) -> bool {
    word.parse().is_ok_and(|character| classify(character) == Some(Odd::Dash))
}

/// Where a TOML text has something that its parser would pass over or explain badly, and what that is.
pub fn misleading_character(text: &str) -> Option<(usize, String)> {
    if let Some(offset) = text.find('\0') {
        return Some((offset, "the file looks like UTF-16 without a byte order mark; save it as UTF-8".into()));
    }
    let (offset, found) = text.char_indices().find(|(_, character)| OTHER_LINE_BREAKS.contains(character))?;
    Some((offset, format!("U+{:04X} only looks like a line break; replace it with a real one", u32::from(found))))
}

/// Adds to a TOML parser's `message` about the place `offset` its likely cause, which may not be visible.
pub fn explain_syntax_error(text: &str, offset: usize, message: &str) -> String {
    let start = text[..text.floor_char_boundary(offset)].rfind('\n').map_or(0, |end| end + 1);
    let line = text[start..].lines().next().unwrap_or_default();
    if line.trim_start().starts_with("```") {
        return "this line is a Markdown fence; remove it, and the one that matches it".into();
    }
    let setting = line.split('#').next().unwrap_or_default();
    let Some((character, odd)) = setting.chars().find_map(|it| Some((it, classify(it)?))) else {
        return message.into();
    };
    let (name, remedy) = match odd {
        Odd::Invisible => ("an invisible character", "type the line again"),
        Odd::Space => ("a no-break or other special space", "use a plain space"),
        Odd::SingleQuote | Odd::DoubleQuote => ("a curly quote", "use straight quotes"),
        Odd::Hyphen | Odd::Dash => ("a typographic dash", "use `-`"),
    };
    format!("{message}. The line has {name} (U+{:04X}); {remedy}", u32::from(character))
}
