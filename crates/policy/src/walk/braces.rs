//! Brace expansion: `a{b,c}` and `{1..3}`.

use std::borrow::Cow;

use crate::arg::{Arg, Shape};
use crate::syntax::{Piece, bare};

/// Words that one word may become.
const MAX_WORDS: usize = 256;
/// Bytes and expansions in a word with braces.
const MAX_LENGTH: usize = 1024;

#[derive(Clone)]
pub(super) enum Atom<'a> {
    /// Unquoted.
    Text(Cow<'a, str>),
    Piece(&'a Piece),
}

impl<'a> From<&'a Piece> for Atom<'a> {
    fn from(piece: &'a Piece) -> Self {
        match piece {
            Piece::Bare(text) => Self::Text(text.into()),
            other => Self::Piece(other),
        }
    }
}

#[derive(Clone, Copy)]
enum Unit<'a> {
    Char(char),
    Piece(&'a Piece),
}

/// The words that `word` stands for. None if there are too many, or if they cannot be told.
pub(super) fn expand(word: &[Piece]) -> Option<Vec<Vec<Atom<'_>>>> {
    let has = |wanted: &str| word.iter().any(|piece| matches!(piece, Piece::Bare(text) if text.contains(wanted)));
    if !(has("{") && (has(",") || has(".."))) {
        return Some(vec![word.iter().map(Atom::from).collect()]);
    }
    let mut units = Vec::new();
    for piece in word {
        match piece {
            // Expanding braces could join a `$` and a name that were apart.
            Piece::Bare(text) if text.len() > MAX_LENGTH || text.contains('$') => return None,
            Piece::Bare(text) => units.extend(text.chars().map(Unit::Char)),
            other => units.push(Unit::Piece(other)),
        }
    }
    let (mut pending, mut done) = (vec![units], Vec::new());
    while let Some(units) = pending.pop() {
        if units.len() > MAX_LENGTH || pending.len() + done.len() >= MAX_WORDS {
            return None;
        }
        match first_group(&units)? {
            None => done.push(join(&units)?),
            Some(Group { open, close, choices }) => {
                pending
                    .extend(choices.iter().rev().map(|choice| [&units[..open], choice, &units[close + 1..]].concat()));
            }
        }
    }
    Some(done)
}

/// What stands for a word that `expand` gives up on.
pub(super) fn too_many(word: &[Piece]) -> Arg {
    let range =
        bare(word).and_then(|text| text.split_once('{')).and_then(|(head, rest)| Some((head, rest.split_once('}')?)));
    match range {
        Some((head, (range, tail)))
            if range.split("..").all(|end| end.parse::<u64>().is_ok())
                && !format!("{head}{tail}").contains(['{', '*', '?', '[', '~', '$']) =>
        {
            Arg::new(format!("{head}0{tail}"), Shape::Numeric)
        }
        _ => Arg::unknown("{…}", true),
    }
}

struct Group<'a> {
    open: usize,
    close: usize,
    choices: Vec<Vec<Unit<'a>>>,
}

/// The outer None is for braces whose meaning is in doubt.
fn first_group<'a>(units: &[Unit<'a>]) -> Option<Option<Group<'a>>> {
    let Some(open) = units.iter().position(|unit| matches!(unit, Unit::Char('{'))) else { return Some(None) };
    let (mut depth, mut start, mut choices) = (0, open + 1, Vec::new());
    for (at, unit) in units.iter().enumerate().skip(open + 1) {
        match (unit, depth) {
            (Unit::Char('{'), _) => depth += 1,
            (Unit::Char(','), 0) => {
                choices.push(units[start..at].to_vec());
                start = at + 1;
            }
            (Unit::Char('}'), 0) if !choices.is_empty() => {
                choices.push(units[start..at].to_vec());
                return Some(Some(Group { open, close: at, choices }));
            }
            (Unit::Char('}'), 0) => {
                if let Some(choices) = sequence(&units[start..at]) {
                    return Some(Some(Group { open, close: at, choices }));
                }
                // Plain braces, as in `@{u}..HEAD`. With a comma or a range before the last `}`, shells disagree.
                let text = spelled(&units[open..]);
                let inside = text.rsplit_once('}').map_or("", |(inside, _)| inside).replace("}..", "");
                return (!inside.contains(',') && !inside.contains("..")).then_some(None);
            }
            (Unit::Char('}'), _) => depth -= 1,
            _ => {}
        }
    }
    (!units[open..].iter().any(|unit| matches!(unit, Unit::Char('}')))).then_some(None)
}

fn spelled(units: &[Unit]) -> String {
    units.iter().map(|unit| if let Unit::Char(character) = unit { *character } else { ' ' }).collect()
}

fn sequence<'a>(units: &[Unit]) -> Option<Vec<Vec<Unit<'a>>>> {
    let text = spelled(units);
    let mut ends = text.split("..");
    let (first, last) = (ends.next()?, ends.next()?);
    let step = ends.next().map_or(Some(1), |step| step.parse::<i32>().ok())?.unsigned_abs().max(1) as usize;
    let letter = |end: &str| end.parse::<char>().ok().filter(char::is_ascii_alphabetic);
    let letters = letter(first).zip(letter(last)).filter(|(from, to)| from.is_lowercase() == to.is_lowercase());
    let (from, to) =
        letters.map(|(from, to)| (from as i32, to as i32)).or_else(|| first.parse().ok().zip(last.parse().ok()))?;
    let is_padded = [first, last].iter().any(|end| end.len() > 1 && end.trim_start_matches('-').starts_with('0'));
    let width = if is_padded { first.len().max(last.len()) } else { 0 };
    let spell = |distance: u32| {
        let number = i64::from(from) + i64::from(distance) * if from <= to { 1 } else { -1 };
        let text = if letters.is_some() { char::from(number as u8).to_string() } else { format!("{number:0width$}") };
        text.chars().map(Unit::Char).collect()
    };
    ends.next().is_none().then(|| (0..=from.abs_diff(to)).step_by(step).take(MAX_WORDS + 1).map(spell).collect())
}

fn join<'a>(units: &[Unit<'a>]) -> Option<Vec<Atom<'a>>> {
    let mut atoms = Vec::new();
    for unit in units {
        match (unit, atoms.last_mut()) {
            (Unit::Char(character), Some(Atom::Text(text))) => text.to_mut().push(*character),
            // `$a{b,c}` names the variables ab and ac.
            (Unit::Char(character), Some(Atom::Piece(Piece::Variable { quoted: false, .. })))
                if character.is_ascii_alphanumeric() || *character == '_' =>
            {
                return None;
            }
            (Unit::Char(character), _) => atoms.push(Atom::Text(character.to_string().into())),
            (Unit::Piece(piece), _) => atoms.push(Atom::Piece(piece)),
        }
    }
    Some(atoms)
}
