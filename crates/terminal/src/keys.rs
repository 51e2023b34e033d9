//! Key names, and the bytes that xterm sends for them.

use shelld_protocol::{escape, nearest, shorten};

use crate::Modes;

/// How much of an unknown name its error repeats.
const SHOWN_CHARS: usize = 40;

// The bits of xterm's modifier parameter.
const SHIFT: u8 = 1;
const ALT: u8 = 2;
const CTRL: u8 = 4;

const MODIFIERS: [(&[&str], u8); 3] =
    [(&["ctrl", "control", "c"], CTRL), (&["alt", "meta", "option", "opt", "m", "a"], ALT), (&["shift", "s"], SHIFT)];

#[derive(Clone, Copy)]
enum Key {
    Character(char),
    /// `CSI x`, or `SS3 x` in application cursor mode.
    Cursor(char),
    /// `SS3 x`.
    Function(char),
    /// `CSI n ~`.
    Numbered(u8),
}

const KEYS: [(&[&str], Key); 28] = [
    (&["enter", "return", "ret", "cr"], Key::Character('\r')),
    (&["tab"], Key::Character('\t')),
    (&["escape", "esc"], Key::Character('\x1b')),
    (&["backspace", "bspace", "bs"], Key::Character('\x7f')),
    (&["space", "spacebar", "spc"], Key::Character(' ')),
    (&["backtab", "btab"], Key::Cursor('Z')),
    (&["up", "arrowup", "uparrow"], Key::Cursor('A')),
    (&["down", "arrowdown", "downarrow"], Key::Cursor('B')),
    (&["right", "arrowright", "rightarrow"], Key::Cursor('C')),
    (&["left", "arrowleft", "leftarrow"], Key::Cursor('D')),
    (&["home"], Key::Cursor('H')),
    (&["end"], Key::Cursor('F')),
    (&["insert", "ins"], Key::Numbered(2)),
    (&["delete", "del"], Key::Numbered(3)),
    (&["pageup", "pgup", "ppage"], Key::Numbered(5)),
    (&["pagedown", "pgdn", "pgdown", "npage"], Key::Numbered(6)),
    (&["f1"], Key::Function('P')),
    (&["f2"], Key::Function('Q')),
    (&["f3"], Key::Function('R')),
    (&["f4"], Key::Function('S')),
    (&["f5"], Key::Numbered(15)),
    (&["f6"], Key::Numbered(17)),
    (&["f7"], Key::Numbered(18)),
    (&["f8"], Key::Numbered(19)),
    (&["f9"], Key::Numbered(20)),
    (&["f10"], Key::Numbered(21)),
    (&["f11"], Key::Numbered(23)),
    (&["f12"], Key::Numbered(24)),
];

/// A name that is no key.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error(
    "unknown key \"{}\"; {}",
    escape(&shorten(.name, SHOWN_CHARS)),
    .nearest.as_ref().map_or(
        "keys are single characters or names like enter, tab, up, f5, ctrl-c and alt-x".to_owned(),
        |nearest| format!("did you mean \"{}\"?", escape(nearest)),
    )
)]
pub struct UnknownKey {
    pub name: String,
    pub nearest: Option<String>,
}

/// The bytes for a key such as `enter`, `PgDn`, `ctrl-c`, `C-c`, `^C`, `shift+tab` or `q`.
///
/// Letter case matters only for a single character by itself: `alt-X` is `alt-x`, and `alt-shift-x` has the capital.
pub fn encode_key(name: &str, modes: Modes) -> Result<Vec<u8>, UnknownKey> {
    encode(name, modes)
        .map(String::into_bytes)
        .ok_or_else(|| UnknownKey { name: name.to_owned(), nearest: suggest(name) })
}

fn encode(name: &str, modes: Modes) -> Option<String> {
    if let Some(character) = single(name) {
        return Some(character.into());
    }
    let name = name.to_lowercase();
    let (mut rest, mut held) = name.strip_prefix('^').map_or((name.as_str(), 0), |rest| (rest, CTRL));
    while let Some((word, after)) = rest.split_once(['-', '+'])
        && let Some((_, modifier)) = MODIFIERS.iter().find(|(names, _)| names.contains(&word))
    {
        (rest, held) = (after, held | modifier);
    }
    let word = rest.replace(['-', '_', ' '], "");
    let named = || KEYS.iter().find(|(names, _)| names.contains(&word.as_str())).map(|&(_, key)| key);
    Some(match (single(rest).map(Key::Character).or_else(named)?, held) {
        (Key::Character(character), _) => return encode_character(character, held),
        (Key::Cursor(letter), 0) if !modes.application_cursor || letter == 'Z' => format!("\x1b[{letter}"),
        (Key::Cursor(letter) | Key::Function(letter), 0) => format!("\x1bO{letter}"),
        (Key::Cursor(letter) | Key::Function(letter), _) => format!("\x1b[1;{}{letter}", held + 1),
        (Key::Numbered(number), 0) => format!("\x1b[{number}~"),
        (Key::Numbered(number), _) => format!("\x1b[{number};{}~", held + 1),
    })
}

fn encode_character(character: char, held: u8) -> Option<String> {
    let typed = match (character, held & CTRL != 0) {
        ('\t', _) if held & SHIFT != 0 => "\x1b[Z".to_owned(),
        (_, false) if held & SHIFT != 0 => character.to_uppercase().collect(),
        (_, false) | ('\r' | '\t' | '\x1b', true) => character.into(),
        ('a'..='z' | '@' | '['..='_' | ' ', true) => char::from(character as u8 & 0x1f).into(),
        ('2', true) => '\0'.into(),
        ('3'..='7', true) => char::from(character as u8 - b'3' + 0x1b).into(),
        ('/' | '-', true) => '\x1f'.into(),
        ('?' | '8', true) => '\x7f'.into(),
        ('\x7f', true) => '\x08'.into(),
        _ => return None,
    };
    Some(if held & ALT != 0 { format!("\x1b{typed}") } else { typed })
}

fn single(text: &str) -> Option<char> {
    let mut characters = text.chars();
    characters.next().filter(|_| characters.next().is_none())
}

/// Mends each word of `name`, and gives the result if it is a key.
fn suggest(name: &str) -> Option<String> {
    let name = shorten(name, SHOWN_CHARS).to_lowercase();
    let mut words: Vec<&str> = name.split(['-', '+', ' ', '_']).collect();
    let key = words.pop()?;
    let modifiers = || MODIFIERS.iter().flat_map(|(names, _)| names.iter().copied());
    let keys = KEYS.iter().flat_map(|(names, _)| names.iter().copied());
    let mut mended: Vec<&str> = words.iter().map(|word| nearest(word, modifiers())).collect::<Option<_>>()?;
    mended.push(if single(key).is_some() { key } else { nearest(key, keys)? });
    Some(mended.join("-")).filter(|mended| encode(mended, Modes::default()).is_some())
}
