//! Matches `command` and `regex` rules against the words of a step.

use regex::Regex;
use shelld_protocol::Syntax;

use super::Match;
use crate::System;
use crate::step::{Step, Term, TermKind};
use crate::syntax::{self, Body, Piece};
use crate::wildcard::star_matches;

/// Joins words as a shell would need them written.
pub(crate) fn shell_quote(words: &[String]) -> String {
    let mut line = String::new();
    for word in words {
        if !line.is_empty() {
            line.push(' ');
        }
        let is_plain = !word.is_empty() && word.chars().all(|c| c.is_alphanumeric() || "-_./:=+,@%^*~".contains(c));
        if is_plain {
            line += word;
        } else {
            line += &format!("'{}'", word.replace('\'', r"'\''"));
        }
    }
    line
}

/// The unquoted words of a `command` rule. `None` unless it is one simple command of literal words.
pub(super) fn parse_words(pattern: &str) -> Option<Vec<String>> {
    let parsed = syntax::parse(pattern, Syntax::Bash, 0);
    let [statement] = &parsed.script[..] else { return None };
    let Body::Simple { assignments, words } = &statement.body else { return None };
    if parsed.error.is_some() || !assignments.is_empty() || !statement.redirects.is_empty() {
        return None;
    }
    let mut texts = Vec::new();
    for word in words {
        let mut text = String::new();
        for piece in word {
            let (Piece::Bare(literal) | Piece::Quoted(literal)) = piece else { return None };
            text += literal;
        }
        texts.push(text);
    }
    // Any words may follow a rule's, so a last `*` adds nothing.
    if texts.len() > 1 && texts.last().is_some_and(|last| last == "*") {
        texts.pop();
    }
    Some(texts)
}

pub(super) fn words_match_strictly(rule_words: &[String], step: &Step) -> bool {
    if starts_with_words(step.words.iter(), rule_words) {
        return true;
    }
    // A rule for `sudo apt update` covers the `apt update` in it, but one for `sudo` alone does not.
    let reaches_past_wrappers = rule_words.len() > step.wrappers.len();
    reaches_past_wrappers && starts_with_words(step.wrappers.iter().chain(&step.words), rule_words)
}

fn starts_with_words<'a>(mut words: impl Iterator<Item = &'a String>, patterns: &[String]) -> bool {
    patterns.iter().all(|pattern| words.next().is_some_and(|word| star_matches(pattern, word)))
}

pub(super) fn regex_matches_strictly(regex: &Regex, step: &Step) -> bool {
    if step.words.is_empty() {
        return false;
    }
    let command = shell_quote(&step.words);
    if regex.is_match(&command) {
        return true;
    }
    if step.wrappers.is_empty() {
        return false;
    }
    // A match that starts in the wrappers must reach into the command.
    let wrappers = shell_quote(&step.wrappers);
    regex.find(&format!("{wrappers} {command}")).is_some_and(|found| found.end() > wrappers.len() + 1)
}

/// Tries each form of the command that the rule's author may have had in mind.
pub(super) fn regex_matches_generously(regex: &Regex, step: &Step, system: System) -> bool {
    let Some((program, args)) = step.terms.split_first() else { return false };
    let name = system.program_name(&program.text);
    let matches_words = |program: &str, args: &[Term]| {
        let mut words = vec![program];
        words.extend(args.iter().map(|term| term.text.as_str()));
        regex.is_match(&words.join(" "))
    };
    let first_operand = args.iter().position(|term| term.kind == TermKind::Operand).unwrap_or(args.len());
    regex.is_match(step.whole_text())
        || regex.is_match(&shell_quote(&step.words))
        || matches_words(&program.text, args)
        || [syntax::program_name(&program.text), &name]
            .into_iter()
            .any(|name| matches_words(name, args) || matches_words(name, &args[first_operand..]))
}

/// Whether the first word of a deny or ask rule stands for `program`, in any folder and any letter case.
pub(super) fn names_program(rule_word: &str, program: &str, system: System) -> bool {
    star_matches(&system.program_name(rule_word).to_lowercase(), &system.program_name(program).to_lowercase())
}

/// The rule's operands must be the command's first operands, and its flags may stand anywhere.
pub(crate) fn words_match_generously(rule_words: &[String], terms: &[Term], system: System) -> Match {
    let Some((rule_program, rule_args)) = rule_words.split_first() else { return Match::No };
    let Some((program, args)) = terms.split_first() else { return Match::No };
    if !names_program(rule_program, &program.text, system) {
        return Match::No;
    }

    let mut result = Match::Yes;
    let mut unmatched = args.iter();
    for (index, word) in rule_args.iter().enumerate() {
        let is_flag = word.starts_with('-');
        let is_flag_value = index > 0 && rule_args[index - 1].starts_with('-');
        if is_flag || is_flag_value {
            let is_present = if is_flag { has_flag(args, word) } else { has_flag_value(args, word) };
            if is_present {
                continue;
            }
            let may_be_hidden = args.iter().any(|term| !term.is_known && term.kind != TermKind::FlagValue);
            if !may_be_hidden {
                return Match::No;
            }
            result = Match::DependsOnUnknownValue;
            continue;
        }
        let operand = unmatched.find(|term| match term.kind {
            TermKind::Operand => true,
            TermKind::OperandOrValue => star_matches(word, &term.text),
            TermKind::Flag | TermKind::FlagValue => false,
        });
        match operand {
            Some(term) if !term.is_known => return Match::DependsOnUnknownValue,
            Some(term) if star_matches(word, &term.text) => {}
            _ => return Match::No,
        }
    }
    result
}

/// The letters of a flag such as `-rf` may stand in any order, and in several words.
fn has_flag(args: &[Term], flag: &str) -> bool {
    let is_same =
        |term: &Term| star_matches(flag, &term.text) || term.text.split_once('=').is_some_and(|(name, _)| name == flag);
    if args.iter().any(is_same) {
        return true;
    }
    let short_flags = || args.iter().filter(|term| term.kind == TermKind::Flag && !term.text.starts_with("--"));
    let is_short = !flag.starts_with("--") && flag.len() > 1;
    is_short && flag.chars().skip(1).all(|letter| short_flags().any(|term| term.text.contains(letter)))
}

fn has_flag_value(args: &[Term], pattern: &str) -> bool {
    args.iter().any(|term| {
        let joined_value = term.text.split_once('=').map(|(_, value)| value);
        star_matches(pattern, &term.text) || joined_value.is_some_and(|value| star_matches(pattern, value))
    })
}
