//! Completes a file's name at an idle shell's prompt.

use std::path::{Path, PathBuf};
use std::{env, fs};

use shelld_protocol::shorten;

/// The entries of a folder that are looked at.
const FOLDER_ENTRIES: usize = 20_000;
const CHOICES_CHARS: usize = 600;
/// What ends a word, unless a backslash comes before it.
const BREAKS: &str = " \t\n;|&<>()=";

#[derive(Debug, Default, PartialEq)]
pub struct Completion {
    /// What all the names have next, escaped for the shell.
    pub addition: String,
    /// The names, if there are several. Not escaped for a terminal.
    pub choices: String,
}

/// Completes the last word of `line`. One with quotes or expansions in it is left alone.
pub fn path(line: &str, cwd: &Path) -> Completion {
    let Some(word) = last_word(line) else { return Completion::default() };
    let (folder, start) = word.split_at(word.rfind('/').map_or(0, |slash| slash + 1));
    let in_home = folder.strip_prefix("~/").and_then(|inside| Some(env::home_dir()?.join(inside)));
    let folder: PathBuf = in_home.unwrap_or_else(|| cwd.join(folder));
    let entries = fs::read_dir(&folder).into_iter().flatten().flatten().take(FOLDER_ENTRIES);
    let mut names: Vec<String> = entries
        .filter_map(|entry| entry.file_name().into_string().ok())
        .filter(|name| name.starts_with(start) && (!start.is_empty() || !name.starts_with('.')))
        .filter(|name| !name.contains(char::is_control))
        .collect();
    names.sort();
    let (Some(first), Some(last)) = (names.first(), names.last()) else { return Completion::default() };
    let common = first.chars().zip(last.chars()).take_while(|(one, other)| one == other).map(|(one, _)| one);
    let addition: String = common.skip(start.chars().count()).map(escaped).collect();
    match &names[..] {
        [only] => Completion {
            addition: addition + if folder.join(only).is_dir() { "/" } else { " " },
            choices: String::new(),
        },
        _ => Completion { addition, choices: shorten(&names.join("  "), CHOICES_CHARS) },
    }
}

fn last_word(line: &str) -> Option<String> {
    let (mut word, mut characters, mut quote) = (Some(String::new()), line.chars(), None);
    while let Some(character) = characters.next() {
        let literal = match character {
            '\\' if quote != Some('\'') => characters.next()?,
            _ if quote.is_some() => {
                quote.take_if(|quote| *quote == character);
                continue;
            }
            '\'' | '"' | '`' | '$' => {
                (word, quote) = (None, Some(character).filter(|character| *character != '$'));
                continue;
            }
            _ if BREAKS.contains(character) => {
                word = Some(String::new());
                continue;
            }
            _ => character,
        };
        word.iter_mut().for_each(|word| word.push(literal));
    }
    word
}

fn escaped(character: char) -> String {
    let is_plain = character.is_alphanumeric() || !character.is_ascii() || "._-+:".contains(character);
    format!("{}{character}", if is_plain { "" } else { "\\" })
}

#[cfg(all(test, unix))]
mod tests {
    use super::*;

    #[test]
    fn names_are_completed_as_far_as_they_agree_and_stay_text() {
        let folder = tempfile::tempdir().unwrap();
        fs::create_dir(folder.path().join("my dir")).unwrap();
        for name in ["notes-a", "notes-b", "my dir/é$(x)", "my dir/.hidden", "my dir/line\nbreak"] {
            fs::write(folder.path().join(name), "").unwrap();
        }
        for (line, addition, choices) in [
            ("cat n", "otes-", "notes-a  notes-b"),
            ("echo 'x y' >notes-a", " ", ""),
            ("cd m", r"y\ dir/", ""),
            (r"cat my\ dir/", r"é\$\(x\) ", ""),
            ("cat 'a n", "", ""),
            ("cat $n", "", ""),
            ("cat none", "", ""),
        ] {
            let expected = Completion { addition: addition.into(), choices: choices.into() };
            assert_eq!(path(line, folder.path()), expected, "{line}");
        }
    }
}
