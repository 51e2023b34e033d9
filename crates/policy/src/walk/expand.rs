//! Words to arguments: braces, `~`, variables, substitutions, splitting and wildcards.

use super::braces::{self, Atom};
use super::{Input, Walker};
use crate::arg::{Arg, Shape, Value};
use crate::syntax::{Dialect, Piece, Word, is_name};
use crate::wildcard;

/// A word being put together.
struct Field {
    arg: Arg,
    /// The same text as a shell pattern. Empty until a character that could be a wildcard is added.
    pattern: String,
    exists: bool,
    /// The text without the numbers and paths that may turn out to be empty.
    if_empty: Option<String>,
}

impl Default for Field {
    fn default() -> Self {
        Self { arg: Arg::exact(""), pattern: String::new(), exists: false, if_empty: None }
    }
}

impl Field {
    fn add(&mut self, text: &str, is_active: bool) {
        if is_active && self.pattern.is_empty() && text.contains(['*', '?', '[']) {
            wildcard::quote(&self.arg.text, &mut self.pattern);
            self.pattern += text;
        } else if is_active && !self.pattern.is_empty() {
            self.pattern += text;
        } else if !self.pattern.is_empty() {
            wildcard::quote(text, &mut self.pattern);
        }
        self.arg.text += text;
        self.if_empty.iter_mut().for_each(|other| *other += text);
        self.exists |= !text.is_empty() || !is_active;
    }

    fn add_unknown(&mut self, shown: &str, splits: bool, is_download: bool) {
        let (known, splits, is_download) = match self.arg.shape {
            Shape::Unknown { known, splits: before, is_download: was } => (known, splits || before, is_download || was),
            Shape::Exact | Shape::Numeric => (self.arg.text.len(), splits, is_download),
            _ => (0, splits, is_download),
        };
        self.arg.shape = Shape::Unknown { known, splits, is_download };
        self.add(shown, false);
    }

    fn add_vague(&mut self, text: &str, shape: Shape) {
        match self.arg.shape {
            Shape::Exact | Shape::Numeric => self.arg.shape = shape,
            Shape::Found { .. } if !matches!(shape, Shape::Pipe { .. }) => {}
            _ => return self.add_unknown(text, false, false),
        }
        self.add(text, false);
    }

    /// For what a command prints, which is nothing if it fails.
    fn add_optional(&mut self, text: &str, shape: Shape) {
        let without = self.if_empty.take().unwrap_or_else(|| self.arg.text.clone());
        self.add_vague(text, shape);
        self.if_empty = Some(without);
    }

    fn finish(mut self) -> Arg {
        let Some(without) = self.if_empty.filter(|_| self.arg.is_known()) else { return self.arg };
        if (without.starts_with('-') && !self.arg.text.starts_with('-')) || wildcard::has_wildcard(&self.pattern) {
            return Arg::unknown(self.arg.text, false);
        }
        self.arg.if_empty = Some(without.into());
        self.arg
    }
}

impl Walker<'_> {
    pub(super) fn words(&mut self, words: &[Word]) -> Vec<Arg> {
        let mut args = Vec::new();
        for word in words {
            if self.budget == 0 {
                break;
            }
            let alternatives =
                braces::expand(word).filter(|all| self.spend(all.iter().map(Vec::len).sum::<usize>() / 4));
            let Some(alternatives) = alternatives else {
                self.single(word);
                args.push(braces::too_many(word));
                continue;
            };
            for atoms in alternatives {
                for field in self.fields(&atoms, true).into_iter().filter(|field| field.exists) {
                    if wildcard::has_wildcard(&field.pattern) {
                        let pattern = field.pattern.clone();
                        args.extend(self.glob(field.finish(), &pattern));
                    } else {
                        args.push(field.finish());
                    }
                }
            }
        }
        args
    }

    /// Expands a word that stays one word, such as a heredoc or a value that is assigned.
    pub(super) fn single(&mut self, word: &[Piece]) -> Arg {
        let atoms: Vec<Atom> = word.iter().map(Atom::from).collect();
        self.fields(&atoms, false).pop().unwrap_or_default().finish()
    }

    pub(super) fn assigned_value(&mut self, word: &[Piece]) -> Arg {
        let mut value = self.single(word);
        if word.iter().any(|piece| matches!(piece, Piece::Bare(text) if text.contains(":~"))) {
            value = Arg::unknown(value.text, false);
        }
        value
    }

    /// The words of `export` and its kin, whose assignments are not split.
    pub(super) fn declared_words(&mut self, words: &[Word]) -> Vec<Arg> {
        let mut args = Vec::new();
        for word in words {
            let is_assignment = matches!(word.first(), Some(Piece::Bare(text)) if split_assignment(text).is_some());
            let has_braces = braces::expand(word).is_none_or(|alternatives| alternatives.len() > 1);
            if is_assignment && !has_braces {
                args.push(self.assigned_value(word));
            } else {
                args.extend(self.words(std::slice::from_ref(word)));
            }
        }
        args
    }

    fn fields(&mut self, atoms: &[Atom], splits: bool) -> Vec<Field> {
        let (mut fields, mut field) = (Vec::new(), Field::default());
        for (index, atom) in atoms.iter().enumerate() {
            let (value, shown, quoted) = match atom {
                Atom::Text(text) => {
                    self.spend_bytes(text.len());
                    let rest = if index == 0 { self.tilde(text, atoms.len() == 1, &mut field) } else { text };
                    field.add(rest, true);
                    continue;
                }
                Atom::Piece(Piece::Bare(text) | Piece::Quoted(text)) => {
                    if self.spend_bytes(text.len()) {
                        field.add(text, false);
                    }
                    continue;
                }
                Atom::Piece(Piece::Pipe { script, is_fed }) => {
                    self.apart(|walker| {
                        if *is_fed {
                            walker.input = Input::Pipe(walker.input.value().or(&Value::Unknown));
                        }
                        walker.script(script);
                    });
                    let shape = Shape::Pipe { is_download: self.output == Value::Download };
                    if atoms.len() == 1 {
                        field.add_vague("<(…)", shape)
                    } else {
                        field.add_unknown("<(…)", false, false)
                    }
                    continue;
                }
                Atom::Piece(piece) => self.value(piece),
            };
            let splits = splits && !quoted;
            match value {
                Value::Text(text) if !self.spend_bytes(text.len()) => field.add_unknown(&shown, splits, false),
                Value::Text(text) if !splits => field.add(&text, false),
                Value::Text(text) if self.splits_plainly(&text) => {
                    for (index, piece) in text.split([' ', '\t', '\n']).enumerate() {
                        if index > 0 && field.exists && self.spend(1) {
                            fields.push(std::mem::take(&mut field));
                        }
                        field.add(piece, true);
                    }
                }
                Value::Number if matches!(atom, Atom::Piece(Piece::Arithmetic(_))) => {
                    field.add_vague("0", Shape::Numeric)
                }
                Value::Number => field.add_optional("0", Shape::Numeric),
                Value::Word => field.add_optional("…", Shape::Found { is_loose: false }),
                Value::Found { paths, is_loose } if paths.len() == 1 || (splits && atoms.len() == 1) => {
                    for (index, path) in paths.iter().enumerate() {
                        if index > 0 {
                            fields.push(std::mem::take(&mut field));
                        }
                        field.add_optional(path, Shape::Found { is_loose: is_loose || splits });
                    }
                }
                other => field.add_unknown(&shown, splits, other == Value::Download),
            }
        }
        fields.push(field);
        fields
    }

    /// Whether an unquoted `text` is split at blanks and nowhere else.
    fn splits_plainly(&self, text: &str) -> bool {
        let differs_in_zsh = self.dialect == Dialect::Zsh && text.contains([' ', '\t', '\n', '*', '?', '[']);
        self.state.assigned("IFS").is_none() && !differs_in_zsh && !text.contains('\\')
    }

    /// Expands a `~` at the start of a word or of an assignment's value, and gives the text after it.
    fn tilde<'t>(&mut self, text: &'t str, is_whole: bool, field: &mut Field) -> &'t str {
        if self.dialect == Dialect::Zsh && text.len() > 1 && text.starts_with('=') && !text.starts_with("==") {
            field.add_unknown("", false, false);
        }
        let (name, value) = text.split_at(split_assignment(text).map_or(0, |(name, _)| name.len() + 1));
        let end = value.find('/').or(is_whole.then_some(value.len()));
        let Some((prefix, rest)) = end.filter(|_| value.starts_with('~')).map(|end| value.split_at(end)) else {
            return text;
        };
        field.add(name, true);
        let is_own_name = self.places.home.file_name().is_some_and(|own| *own == prefix[1..]);
        match self.state.get(if prefix == "~+" { "PWD" } else { "HOME" }) {
            Value::Text(folder) if matches!(prefix, "~" | "~+") || is_own_name => field.add(&folder, false),
            _ => field.add_unknown(prefix, false, false),
        }
        rest
    }

    /// An expansion's value, how to show it if that is unknown, and whether it is quoted.
    fn value(&mut self, piece: &Piece) -> (Value, String, bool) {
        let (value, quoted) = match piece {
            Piece::Variable { name, operator, operand, quoted } => {
                let is_list = name == "@" && !matches!(self.state.get(name), Value::Text(_) | Value::Found { .. });
                return (self.variable(name, operator, operand), format!("${name}"), *quoted && !is_list);
            }
            Piece::Output { script, quoted } => (self.captured(|walker| drop(walker.script(script))), *quoted),
            Piece::Backticks { text, quoted } => (self.captured(|walker| drop(walker.text(text, false))), *quoted),
            Piece::Arithmetic(expression) => {
                self.arithmetic(expression);
                (Value::Number, true)
            }
            Piece::Array(words) => {
                self.words(words);
                (Value::Unknown, true)
            }
            Piece::Bare(_) | Piece::Quoted(_) | Piece::Pipe { .. } => (Value::Unknown, true),
        };
        (value, "$(…)".into(), quoted)
    }

    fn captured(&mut self, walk: impl FnOnce(&mut Self)) -> Value {
        self.apart(walk);
        match std::mem::take(&mut self.output) {
            Value::Text(text) => Value::Text(text.trim_end_matches('\n').into()),
            other => other,
        }
    }

    fn variable(&mut self, name: &str, operator: &str, operand: &[Piece]) -> Value {
        let value = self.state.get(name);
        if operator.is_empty() {
            return value;
        }
        if operator.ends_with(['?', ':', '=']) {
            self.may_abort();
        }
        // The operand is only expanded if it is needed.
        let (before, mut other) = (self.state.clone(), Arg::unknown("…", false));
        self.nested(|walker| {
            other = walker.single(operand);
            walker.here()
        });
        self.state.merge(&before);
        let is_set = matches!(&value, Value::Text(text) if !text.is_empty());
        match (operator, &value) {
            ("length", _) => Value::Number,
            (":-" | "-" | ":=" | "=" | ":?" | "?", _) if is_set => value,
            (":=" | "=", _) => {
                self.assign(name, &Arg::unknown("…", false), false);
                Value::Unknown
            }
            ("%" | "%%" | "#" | "##", Value::Text(text)) if other.shape == Shape::Exact => {
                let is_literal =
                    operand.iter().all(|piece| matches!(piece, Piece::Bare(_))) || !wildcard::has_wildcard(&other.text);
                let is_small = text.len() < 256
                    && other.text.len() < 64
                    && !other.text.contains(['\\', '['])
                    && self.spend(text.len());
                if is_literal && is_small {
                    Value::Text(trim(text, operator, &other.text).into())
                } else {
                    Value::Unknown
                }
            }
            (_, Value::Download) => value,
            _ => Value::Unknown,
        }
    }
}

/// The name and the value of `name=value` or `name+=value`. The name keeps its `+`.
pub(super) fn split_assignment(text: &str) -> Option<(&str, &str)> {
    text.split_once('=').filter(|(name, _)| is_name(name.strip_suffix('+').unwrap_or(name)))
}

/// `${text%pattern}` and its kin.
fn trim<'t>(text: &'t str, operator: &str, pattern: &str) -> &'t str {
    let pattern: Vec<char> = pattern.chars().collect();
    let mut cuts: Vec<(&str, &str)> = (0..=text.len()).filter_map(|at| text.split_at_checked(at)).collect();
    if matches!(operator, "%" | "##") {
        cuts.reverse();
    }
    let ordered =
        cuts.into_iter().map(|(head, tail)| if operator.starts_with('%') { (head, tail) } else { (tail, head) });
    ordered.into_iter().find(|(_, cut)| wildcard::shell_matches(&pattern, cut)).map_or(text, |(kept, _)| kept)
}
