//! Names the editing keys in what a terminal sends.

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Key {
    Text(char),
    Enter,
    Backspace,
    Delete,
    Left,
    Right,
    WordLeft,
    WordRight,
    Home,
    End,
    Up,
    Down,
    DeleteWord,
    DeleteToStart,
    DeleteToEnd,
    Cancel,
    EndOfInput,
    Redraw,
    PasteStart,
    PasteEnd,
    Other,
}

/// The first key of `keys` and its length in bytes. Gives none for no keys, or for half of a sequence.
pub fn first(keys: &str) -> Option<(Key, usize)> {
    let character = keys.chars().next()?;
    let key = match character {
        '\x1b' => return escaped(&keys[1..]).map(|(key, length)| (key, length + 1)),
        '\r' if keys.starts_with("\r\n") => return Some((Key::Enter, 2)),
        '\r' | '\n' => Key::Enter,
        '\x7f' | '\x08' => Key::Backspace,
        '\x01' => Key::Home,
        '\x02' => Key::Left,
        '\x03' => Key::Cancel,
        '\x04' => Key::EndOfInput,
        '\x05' => Key::End,
        '\x06' => Key::Right,
        '\x0b' => Key::DeleteToEnd,
        '\x0c' => Key::Redraw,
        '\x0e' => Key::Down,
        '\x10' => Key::Up,
        '\x15' => Key::DeleteToStart,
        '\x17' => Key::DeleteWord,
        _ if character.is_control() && character != '\t' => Key::Other,
        _ => Key::Text(character),
    };
    Some((key, character.len_utf8()))
}

fn escaped(rest: &str) -> Option<(Key, usize)> {
    let Some(sequence) = rest.strip_prefix(['[', 'O']) else {
        return Some(match rest.chars().next() {
            Some('b') => (Key::WordLeft, 1),
            Some('f') => (Key::WordRight, 1),
            Some('\x7f') => (Key::DeleteWord, 1),
            _ => (Key::Other, 0),
        });
    };
    let (end, last) = sequence.char_indices().find(|(_, character)| !matches!(character, ' '..='?'))?;
    let length = end + last.len_utf8();
    let key = match &sequence[..length] {
        "A" => Key::Up,
        "B" => Key::Down,
        "C" => Key::Right,
        "D" => Key::Left,
        "1;5C" | "1;3C" => Key::WordRight,
        "1;5D" | "1;3D" => Key::WordLeft,
        "H" | "1~" | "7~" => Key::Home,
        "F" | "4~" | "8~" => Key::End,
        "3~" => Key::Delete,
        "200~" => Key::PasteStart,
        "201~" => Key::PasteEnd,
        _ => Key::Other,
    };
    Some((key, length + 1))
}
