//! Expands words into arguments: braces, `~`, variables, substitutions, splitting and wildcards.

use std::rc::Rc;

use shelld_protocol::Syntax;

use super::braces::{self, Atom, Unexpanded};
use super::field::Field;
use super::variables::Export;
use super::{BYTES_PER_UNIT, Input, Walker};
use crate::arg::{Arg, LISTING_TEXT, SUBSTITUTION_TEXT, Shape, UNKNOWN_TEXT, Value};
use crate::bounds::{Bound, MAX_TRIM_PATTERN_BYTES, MAX_TRIMMED_BYTES};
use crate::syntax::{Operator, Piece, Script, Word, split_assignment};
use crate::wildcard;

const PROCESS_SUBSTITUTION_TEXT: &str = "<(…)";

/// Whether the values of unquoted expansions are split into several arguments.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Splitting {
    On,
    Off,
}

/// The fields that one word has given so far.
struct Fields {
    done: Vec<Field>,
    last: Field,
    splitting: Splitting,
    /// The word has only one piece.
    is_whole_word: bool,
}

impl Fields {
    fn start_next(&mut self) {
        self.done.push(std::mem::take(&mut self.last));
    }
}

impl Walker<'_> {
    pub(super) fn expand_words(&mut self, words: &[Word]) -> Vec<Arg> {
        let mut args = Vec::new();
        for word in words {
            if self.budget == 0 {
                break;
            }
            if let Some(arguments) = self.quoted_arguments(word) {
                if self.spend(arguments.iter().map(|arg| 1 + arg.text.len() / BYTES_PER_UNIT).sum()) {
                    args.extend_from_slice(&arguments);
                }
                continue;
            }
            let Some(alternatives) = self.expand_braces(word) else {
                // Its substitutions still run.
                self.expand_unsplit(word);
                args.push(braces::placeholder(word));
                continue;
            };
            for atoms in alternatives {
                let Fields { done, last, .. } = self.expand_atoms(&atoms, Splitting::On);
                for field in done.into_iter().chain([last]).filter(|field| field.exists) {
                    if wildcard::has_wildcard(&field.pattern) {
                        let pattern = field.pattern.clone();
                        args.extend(self.expand_glob(field.into_arg(), &pattern));
                    } else {
                        args.push(field.into_arg());
                    }
                }
            }
        }
        args
    }

    /// The arguments that `word` stands for, if it is `"$@"` and there are several.
    fn quoted_arguments(&self, word: &Word) -> Option<Rc<[Arg]>> {
        let [Piece::Variable { name, operator: None, quoted: true, .. }] = &word[..] else { return None };
        match self.state.assigned(name)? {
            Value::Arguments(arguments) => Some(arguments.clone()),
            _ => None,
        }
    }

    fn expand_braces<'w>(&mut self, word: &'w Word) -> Option<Vec<Vec<Atom<'w>>>> {
        let mut chars_copied = 0;
        let expanded = braces::expand(word, &mut chars_copied);
        if matches!(expanded, Err(Unexpanded::TooBig)) {
            self.lose_detail(Bound::Braces);
        }
        self.add_budget(expanded.as_ref().map_or(0, Vec::len));
        self.spend(chars_copied / 16);
        let alternatives = expanded.ok()?;
        let atom_count: usize = alternatives.iter().map(Vec::len).sum();
        if self.spend(atom_count / 4) { Some(alternatives) } else { None }
    }

    /// Expands a word that stays one word, such as a heredoc or a value that is assigned.
    pub(super) fn expand_unsplit(&mut self, word: &[Piece]) -> Arg {
        let atoms: Vec<Atom> = word.iter().map(Atom::from).collect();
        self.expand_atoms(&atoms, Splitting::Off).last.into_arg()
    }

    /// Expands a word that stands within an expansion.
    pub(super) fn expand_nested(&mut self, word: &[Piece]) -> Arg {
        self.nested(|walker| walker.expand_unsplit(word)).unwrap_or_else(|| Arg::unknown(UNKNOWN_TEXT))
    }

    pub(super) fn expand_assigned_value(&mut self, word: &[Piece]) -> Arg {
        let value = self.expand_unsplit(word);
        // In an assignment the shell also expands a `~` after a colon, which is not followed.
        let has_inner_tilde = word.iter().any(|piece| matches!(piece, Piece::Bare(text) if text.contains(":~")));
        if has_inner_tilde { Arg::unknown(value.text) } else { value }
    }

    /// Expands the words of `export` and the like, whose assignments are not split.
    pub(super) fn expand_declaration(&mut self, words: &[Word]) -> Vec<Arg> {
        let mut args = Vec::new();
        for word in words {
            let is_assignment = matches!(word.first(), Some(Piece::Bare(text)) if split_assignment(text).is_some());
            let has_braces = self.expand_braces(word).is_none_or(|alternatives| alternatives.len() > 1);
            if is_assignment && !has_braces {
                args.push(self.expand_assigned_value(word));
            } else {
                args.extend(self.expand_words(std::slice::from_ref(word)));
            }
        }
        args
    }

    fn expand_atoms(&mut self, atoms: &[Atom], splitting: Splitting) -> Fields {
        let mut fields =
            Fields { done: Vec::new(), last: Field::default(), splitting, is_whole_word: atoms.len() == 1 };
        for (index, atom) in atoms.iter().enumerate() {
            match atom {
                Atom::Text(text) => {
                    self.spend_bytes(text.len());
                    let rest = if index == 0 { self.expand_tilde(text, &mut fields) } else { text };
                    fields.last.add_unquoted(rest);
                }
                Atom::Piece(piece) => self.expand_piece(piece, &mut fields),
            }
        }
        fields
    }

    fn expand_piece(&mut self, piece: &Piece, fields: &mut Fields) {
        let splitting = fields.splitting;
        let splitting_unless = |quoted: bool| if quoted { Splitting::Off } else { splitting };
        match piece {
            Piece::Bare(text) | Piece::Quoted(text) => {
                if self.spend_bytes(text.len()) {
                    fields.last.add_quoted(text);
                }
            }
            Piece::Variable { name, operator, operand, quoted } => {
                // `"$@"` is several words in spite of its quotes.
                let is_list = name == "@" && !matches!(self.state.get(name), Value::Text(_) | Value::Found { .. });
                let value = match operator {
                    Some(operator) => self.apply_operator(name, *operator, operand),
                    None => self.state.get(name),
                };
                self.add_value(fields, value, &format!("${name}"), splitting_unless(*quoted && !is_list));
            }
            Piece::CommandSubstitution { script, quoted } => {
                self.in_subshell(|walker| walker.walk_script(script));
                self.add_captured_output(fields, splitting_unless(*quoted));
            }
            Piece::Backticks { text, quoted } => {
                self.in_subshell(|walker| walker.walk_inner_text(text));
                self.add_captured_output(fields, splitting_unless(*quoted));
            }
            Piece::ProcessSubstitution { script, is_output } => {
                let input = if *is_output {
                    Input::Pipe(self.input.value().merge(&Value::Unknown))
                } else {
                    self.input.clone()
                };
                self.expand_process_substitution(script, input, fields);
            }
            Piece::Arithmetic(expression) => {
                self.walk_arithmetic(expression);
                fields.last.add_placeholder("0", Shape::Numeric);
            }
            Piece::Array(words) => {
                self.expand_words(words);
                fields.last.add_unknown(SUBSTITUTION_TEXT);
            }
        }
    }

    fn expand_process_substitution(&mut self, script: &Script, input: Input, fields: &mut Fields) {
        self.in_subshell(|walker| {
            walker.input = input;
            walker.unordered_depth += 1;
            walker.walk_script(script);
            walker.unordered_depth -= 1;
        });
        if fields.is_whole_word {
            let shape = Shape::Pipe { is_download: self.output == Value::Download };
            fields.last.add_placeholder(PROCESS_SUBSTITUTION_TEXT, shape);
        } else {
            fields.last.add_unknown(PROCESS_SUBSTITUTION_TEXT);
        }
    }

    fn add_captured_output(&mut self, fields: &mut Fields, splitting: Splitting) {
        let mut value = std::mem::take(&mut self.output);
        if let Value::Text(text) = &mut value {
            *text = text.trim_end_matches('\n').into();
        }
        self.add_value(fields, value, SUBSTITUTION_TEXT, splitting);
    }

    /// `label` is shown in place of a value that is not known.
    fn add_value(&mut self, fields: &mut Fields, mut value: Value, label: &str, splitting: Splitting) {
        let splits = splitting == Splitting::On;
        if let Value::Text(text) = &value
            && !self.spend_bytes(text.len())
        {
            value = Value::Unknown;
        }
        match value {
            Value::Text(text) if !splits => fields.last.add_quoted(&text),
            Value::Text(text) if self.splits_only_at_blanks(&text) => {
                for (index, word) in text.split([' ', '\t', '\n']).enumerate() {
                    if index > 0 && fields.last.exists && self.spend(1) {
                        fields.start_next();
                    }
                    fields.last.add_unquoted(word);
                }
            }
            Value::Number => fields.last.add_optional("0", Shape::Numeric),
            Value::Jobs => fields.last.add_job(),
            Value::Word => fields.last.add_optional(UNKNOWN_TEXT, Shape::Found { may_split: false }),
            Value::Found { paths, may_split } if paths.len() == 1 || (splits && fields.is_whole_word) => {
                for (index, path) in paths.iter().enumerate() {
                    if index > 0 {
                        fields.start_next();
                    }
                    fields.last.add_optional(path, Shape::Found { may_split: may_split || splits });
                }
            }
            other => {
                fields.last.add_unknown(if other == Value::Listing { LISTING_TEXT } else { label });
                if splits {
                    fields.last.mark_splitting();
                }
                match other {
                    Value::Download => fields.last.mark_download(),
                    Value::Arguments(_) => self.lose_detail(Bound::Arguments),
                    _ => {}
                }
            }
        }
    }

    /// Whether an unquoted `text` is split at blanks and nowhere else.
    fn splits_only_at_blanks(&self, text: &str) -> bool {
        let differs_in_zsh = self.syntax == Syntax::Zsh && text.contains([' ', '\t', '\n', '*', '?', '[']);
        self.state.assigned("IFS").is_none() && !differs_in_zsh && !text.contains('\\')
    }

    /// Expands a `~` at the start of a word or of an assignment's value, and gives the text after it.
    fn expand_tilde<'t>(&mut self, text: &'t str, fields: &mut Fields) -> &'t str {
        // In zsh, `=name` is the path of the program `name`.
        if self.syntax == Syntax::Zsh && text.len() > 1 && text.starts_with('=') && !text.starts_with("==") {
            fields.last.add_unknown("");
        }
        let value_start = split_assignment(text).map_or(0, |(name, _)| name.len() + 1);
        let (before_value, value) = text.split_at(value_start);
        if !value.starts_with('~') {
            return text;
        }
        let (prefix, rest) = match value.find('/') {
            Some(slash) => value.split_at(slash),
            None if fields.is_whole_word => (value, ""),
            None => return text,
        };
        fields.last.add_unquoted(before_value);
        let is_own_name = self.paths.home().file_name().is_some_and(|user| *user == prefix[1..]);
        let variable = if prefix == "~+" { "PWD" } else { "HOME" };
        match self.state.get(variable) {
            Value::Text(folder) if matches!(prefix, "~" | "~+") || is_own_name => fields.last.add_quoted(&folder),
            _ => fields.last.add_unknown(prefix),
        }
        rest
    }

    /// The value of `${name OPERATOR operand}`.
    fn apply_operator(&mut self, name: &str, operator: Operator, operand: &[Piece]) -> Value {
        let value = self.state.get(name);
        if matches!(operator, Operator::ErrorIfUnset | Operator::Select | Operator::AssignDefault) {
            self.note_possible_abort();
        }
        // The shell only expands the operand if it is needed.
        let before = self.state.clone();
        let expanded = self.expand_nested(operand);
        self.state.merge(&before);

        let is_set = matches!(&value, Value::Text(text) if !text.is_empty());
        match (operator, &value) {
            (Operator::Length, _) => Value::Number,
            (Operator::UseDefault | Operator::AssignDefault | Operator::ErrorIfUnset, _) if is_set => value,
            (Operator::AssignDefault, _) => {
                self.assign(name, &Arg::unknown(UNKNOWN_TEXT), Export::No);
                Value::Unknown
            }
            (Operator::RemovePrefix { .. } | Operator::RemoveSuffix { .. }, Value::Text(text))
                if expanded.is_exact() =>
            {
                let pattern = &expanded.text;
                let is_unquoted = operand.iter().all(|piece| matches!(piece, Piece::Bare(_)));
                let may_have_quoted_wildcard = !is_unquoted && wildcard::has_wildcard(pattern);
                let is_short = text.len() < MAX_TRIMMED_BYTES && pattern.len() < MAX_TRIM_PATTERN_BYTES;
                if !is_short {
                    self.lose_detail(Bound::TrimmedValue);
                }
                let is_simple = is_short && !pattern.contains(['\\', '[']);
                if is_simple && self.spend(text.len()) && !may_have_quoted_wildcard {
                    Value::Text(trim(text, operator, pattern).into())
                } else {
                    Value::Unknown
                }
            }
            (_, Value::Download) => value,
            _ => Value::Unknown,
        }
    }
}

/// Removes the prefix or the suffix of `text` that matches `pattern`.
fn trim<'t>(text: &'t str, operator: Operator, pattern: &str) -> &'t str {
    let pattern: Vec<char> = pattern.chars().collect();
    let mut splits: Vec<(&str, &str)> = (0..=text.len()).filter_map(|index| text.split_at_checked(index)).collect();
    if matches!(operator, Operator::RemovePrefix { is_longest: true } | Operator::RemoveSuffix { is_longest: false }) {
        splits.reverse();
    }
    for (head, tail) in splits {
        match operator {
            Operator::RemovePrefix { .. } if wildcard::shell_matches(&pattern, head) => return tail,
            Operator::RemoveSuffix { .. } if wildcard::shell_matches(&pattern, tail) => return head,
            _ => {}
        }
    }
    text
}
