//! Finds what an awk program reads, writes and executes.

use super::program::ScriptUse;

/// After these a `/` starts a regular expression, as it does after an operator.
const KEYWORDS: [&str; 9] = ["print", "printf", "return", "else", "do", "in", "case", "exit", "delete"];

/// None if the program cannot be followed.
pub(super) fn analyse(program: &str) -> Option<ScriptUse> {
    let tokens = tokens(program)?;
    let mut found = ScriptUse::default();
    // The depth of brackets within a `print` or `getline`, while in one.
    let (mut print, mut getline) = (None::<usize>, false);
    for (index, token) in tokens.iter().enumerate() {
        let after = |distance: usize| tokens.get(index + distance).copied().unwrap_or(";");
        // A file's name is only known if it is one plain string.
        let file = || {
            after(1).strip_prefix('"')?.strip_suffix('"').filter(|name| {
                !name.contains('\\') && !name.starts_with("/inet") && [";", "}", ")", "\n"].contains(&after(2))
            })
        };
        match *token {
            "system" | "|" | "@" | "ARGV" | "SYMTAB" | "extension" => found.executes = true,
            "print" | "printf" => print = Some(0),
            "getline" => getline = true,
            "(" => print = print.map(|depth| depth + 1),
            ")" => print = print.and_then(|depth| depth.checked_sub(1)),
            "\n" if index > 0 && [",", "&&", "||", "?", ":"].contains(&tokens[index - 1]) => {}
            "\n" if print.is_some_and(|depth| depth > 0) => {}
            ";" | "\n" | "{" | "}" => (print, getline) = (None, false),
            ">" | ">>" if print == Some(0) => match file() {
                Some(name) => found.writes.push(name.into()),
                None => found.executes = true,
            },
            "<" if getline => match file() {
                Some(name) => found.reads.push(name.into()),
                None => found.executes = true,
            },
            _ => {}
        }
    }
    Some(found)
}

fn tokens(program: &str) -> Option<Vec<&str>> {
    let (mut tokens, mut rest) = (Vec::<&str>::new(), program);
    let is_word = |c: char| c.is_alphanumeric() || c == '_';
    // Whether each open bracket is that of an `if`, `while` or `for`, after which a statement starts.
    let (mut brackets, mut ends_a_value, mut is_doubtful) = (Vec::new(), false, false);
    while let Some(first) = rest.chars().next() {
        let length = match first {
            ' ' | '\t' | '\r' => {
                rest = &rest[1..];
                continue;
            }
            '\\' => {
                rest = rest[1..].trim_start_matches([' ', '\t', '\r']).strip_prefix('\n')?;
                continue;
            }
            '#' => {
                rest = &rest[rest.find('\n').unwrap_or(rest.len())..];
                continue;
            }
            // Implementations disagree on whether this divides.
            '/' if is_doubtful => return None,
            '"' => literal_length(rest, false)?,
            '/' if !ends_a_value => literal_length(rest, true)?,
            _ if is_word(first) => rest.find(|c| !is_word(c)).unwrap_or(rest.len()),
            _ if ["||", "&&", ">>", ">=", "<=", "++", "--"].iter().any(|pair| rest.starts_with(pair)) => 2,
            _ => first.len_utf8(),
        };
        let token;
        (token, rest) = rest.split_at(length);
        // `1system()` is a number and a call.
        let hides = |word: &&str| token.len() > word.len() && token.ends_with(*word);
        let is_number = first.is_ascii_digit() || tokens.last() == Some(&".");
        if is_number && ["system", "print", "printf", "getline", "ARGV", "SYMTAB"].iter().any(hides) {
            return None;
        }
        is_doubtful = matches!(token, "++" | "--" | "length" | "getline");
        ends_a_value = match token {
            "(" => {
                brackets.push(matches!(tokens.last(), Some(&("if" | "while" | "for"))));
                false
            }
            ")" => {
                is_doubtful = brackets.pop()?;
                true
            }
            "]" | "." => true,
            _ => (is_word(first) && !KEYWORDS.contains(&token)) || (length > 1 && matches!(first, '"' | '/')),
        };
        if token != "\n" || tokens.last() != Some(&"\n") {
            tokens.push(token);
        }
    }
    Some(tokens)
}

/// The length of the string or regular expression that `text` starts with.
fn literal_length(text: &str, is_regex: bool) -> Option<usize> {
    let (mut bytes, mut class_start) = (text.bytes().enumerate().skip(1), None);
    loop {
        match bytes.next()? {
            (_, b'\\') => drop(bytes.next()?),
            (_, b'\n') => return None,
            (at, b'"') if !is_regex => return Some(at + 1),
            (at, b'[') if is_regex => class_start = class_start.or(Some(at)),
            (at, b']')
                if class_start.is_some_and(|start| !matches!(&text[start..at], "[" | "[^"))
                    && !text[..at].ends_with(':') =>
            {
                class_start = None
            }
            // Some end the expression here even between brackets, so the rest must be harmless either way.
            (at, b'/') if is_regex && class_start.is_some() => {
                let tail = text[at + 1..].split('/').next().filter(|tail| tail.len() < 64)?;
                if tail.contains(['"', '|', '>', '<', '#', '(', '@']) {
                    return None;
                }
            }
            (at, b'/') if is_regex => return Some(at + 1),
            _ => {}
        }
    }
}
