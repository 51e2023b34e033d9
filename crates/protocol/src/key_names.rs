//! Typed bytes as a person reads them: text as it is, and each key by its name, as in `:wq<enter>`.

const ESCAPE: char = '\x1b';

/// The keys whose sequence ends in a letter.
const LETTER_KEYS: [(char, &str); 11] = [
    ('A', "up"),
    ('B', "down"),
    ('C', "right"),
    ('D', "left"),
    ('F', "end"),
    ('H', "home"),
    ('P', "f1"),
    ('Q', "f2"),
    ('R', "f3"),
    ('S', "f4"),
    ('Z', "shift-tab"),
];
/// The keys whose sequence is a number and a tilde.
const NUMBERED_KEYS: [(&str, &str); 16] = [
    ("1", "home"),
    ("2", "insert"),
    ("3", "delete"),
    ("4", "end"),
    ("5", "pageup"),
    ("6", "pagedown"),
    ("15", "f5"),
    ("17", "f6"),
    ("18", "f7"),
    ("19", "f8"),
    ("20", "f9"),
    ("21", "f10"),
    ("23", "f11"),
    ("24", "f12"),
    ("200", "paste"),
    ("201", "paste-end"),
];
/// The modifiers for which xterm sends the parameters 2 to 8.
const MODIFIERS: [&str; 7] = ["shift-", "alt-", "alt-shift-", "ctrl-", "ctrl-shift-", "ctrl-alt-", "ctrl-alt-shift-"];
/// No key's parameters are longer.
const MAX_PARAMETER_BYTES: usize = 5;

/// Puts `<name>` in place of each key that is not a character.
///
/// Alt and a letter send the same bytes as Escape and that letter, and are shown as those two.
pub fn name_keys(typed: &str) -> String {
    let mut shown = String::new();
    let mut rest = typed;
    while let Some(character) = rest.chars().next() {
        rest = &rest[character.len_utf8()..];
        if character == ESCAPE
            && let Some((name, after)) = split_sequence(rest)
        {
            shown += &format!("<{name}>");
            rest = after;
        } else if character.is_ascii_control() {
            shown += &format!("<{}>", control_name(character));
        } else {
            shown.push(character);
        }
    }
    shown
}

/// The name of the key whose sequence follows an escape, and the text after that sequence.
fn split_sequence(text: &str) -> Option<(String, &str)> {
    let body = text.strip_prefix(['[', 'O'])?;
    let is_parameter = |byte: &u8| byte.is_ascii_digit() || *byte == b';';
    let length = body.bytes().take(MAX_PARAMETER_BYTES).take_while(is_parameter).count();
    let (parameters, rest) = body.split_at(length);
    // In an editor, Escape and `O` open a line, and what follows is text.
    if text.starts_with('O') && !parameters.is_empty() {
        return None;
    }
    let (number, modifiers) = match parameters.split_once(';') {
        Some((number, code)) => (number, *MODIFIERS.get(code.parse::<usize>().ok()?.checked_sub(2)?)?),
        None => (parameters, ""),
    };
    let last = rest.chars().next()?;
    let name = match (last, number) {
        ('~', _) => NUMBERED_KEYS.iter().find(|(known, _)| *known == number)?.1,
        (_, "" | "1") => LETTER_KEYS.iter().find(|(known, _)| *known == last)?.1,
        _ => return None,
    };
    Some((format!("{modifiers}{name}"), &rest[last.len_utf8()..]))
}

fn control_name(control: char) -> String {
    match control {
        '\n' | '\r' => "enter".into(),
        '\t' => "tab".into(),
        ESCAPE => "escape".into(),
        '\x7f' => "backspace".into(),
        '\0' => "ctrl-space".into(),
        // Ctrl clears this bit of the key's character.
        _ => format!("ctrl-{}", char::from(control as u8 | 0x40).to_ascii_lowercase()),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn keys_get_their_names_and_no_text_is_lost() {
        for (typed, shown) in [
            ("plain é <b>", "plain é <b>"),
            ("\x03\x04\x1c\0\x7f\t", r"<ctrl-c><ctrl-d><ctrl-\><ctrl-space><backspace><tab>"),
            ("\x1b[B\x1bOB\n", "<down><down><enter>"),
            ("\x1b[1;5C\x1b[3;2~\x1b[24~\x1b[Z", "<ctrl-right><shift-delete><f12><shift-tab>"),
            ("\x1b:wq\n", "<escape>:wq<enter>"),
            ("\x1b[2J\x1b[1;9A\x1b[1;0A\x1bO1A", "<escape>[2J<escape>[1;9A<escape>[1;0A<escape>O1A"),
            ("\x1b[é\x1b[", "<escape>[é<escape>["),
        ] {
            assert_eq!(name_keys(typed), shown);
        }
    }
}
