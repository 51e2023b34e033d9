//! What a rule matches. Deny and ask rules match generously, and allow rules strictly.

use std::path::Path;

use globset::{GlobBuilder, GlobSet};
use regex::{Regex, RegexBuilder};

use crate::effect::{Access, Effect, Place, Step, Term};
use crate::places::Places;
use crate::syntax::{self, Body, Dialect, Piece, program_name};
use crate::url::Url;
use crate::wildcard::star_matches;

const MAX_REGEX_BYTES: usize = 1 << 20;

#[derive(Debug, Clone)]
pub(crate) enum Matcher {
    Command(Vec<String>),
    Regex(Regex),
    Path { base: Base, globs: GlobSet, writes: Option<bool> },
    Url(Url),
    InputTo(String),
}

/// What a path's pattern is relative to.
#[derive(Debug, Clone, Copy)]
pub(crate) enum Base {
    Root,
    Home,
    Workspace,
}

impl Matcher {
    pub fn new(kind: &str, pattern: &str, writes: Option<bool>) -> Result<Self, String> {
        match kind {
            "command" => words(pattern).map(Self::Command).ok_or_else(|| {
                "`command` takes the leading words of one program; write a rule for each part of a list".into()
            }),
            "regex" => {
                RegexBuilder::new(pattern).size_limit(MAX_REGEX_BYTES).build().map(Self::Regex).map_err(|error| {
                    format!(
                        "this is no regular expression: {}",
                        error.to_string().lines().last().unwrap_or_default().trim_start_matches("error: ")
                    )
                })
            }
            "path" => path(pattern, writes).map_err(|error| format!("this is no path pattern: {}", error.kind())),
            "url" => Some(Url::parse(pattern, "*"))
                .filter(Url::has_host)
                .map(Self::Url)
                .ok_or_else(|| "this URL has no host".into()),
            _ => Ok(Self::InputTo(pattern.into())),
        }
    }

    pub fn is_about_commands(&self) -> bool {
        matches!(self, Self::Command(_) | Self::Regex(_))
    }

    /// Whether a deny or ask rule applies to a step. None if that depends on a value that is not known.
    pub fn catches(&self, step: &Step, places: &Places) -> Option<bool> {
        match self {
            Self::Command(words) => catches_command(words, &step.terms),
            Self::Regex(regex) => {
                Some(!step.terms.is_empty() && spellings(step).iter().any(|text| regex.is_match(text)))
            }
            Self::InputTo(_) => Some(self.allows_program(step)),
            Self::Url(pattern) => {
                let is_named =
                    |term: &Term| term.text.contains("://") && pattern.matches(&Url::parse(&term.text, "http"), true);
                let may_connect = step.effects.iter().any(|effect| matches!(effect, Effect::Other(..)));
                Some(
                    step.all_effects().any(|effect| self.covers(effect, places, true))
                        || (may_connect && step.terms.iter().any(is_named)),
                )
            }
            Self::Path { .. } => Some(step.all_effects().any(|effect| self.covers(effect, places, true))),
        }
    }

    /// Whether an allow rule names a step's program, and so covers what that program itself does.
    pub fn allows_program(&self, step: &Step) -> bool {
        // A rule for `sudo apt update` covers the `apt update` in it, but one for `sudo` alone does not.
        let (wrappers, own) = (&step.wrappers, &step.words);
        match self {
            Self::Command(words) => {
                let starts = |given: &mut dyn Iterator<Item = &String>| {
                    words.iter().all(|word| given.next().is_some_and(|given| star_matches(word, given)))
                };
                starts(&mut own.iter()) || (words.len() > wrappers.len() && starts(&mut wrappers.iter().chain(own)))
            }
            Self::Regex(regex) if !own.is_empty() => {
                let (before, text) = (quoted(wrappers), quoted(own));
                let reaches_it = |found: regex::Match| found.end() > before.len() + 1;
                regex.is_match(&text)
                    || (!wrappers.is_empty() && regex.find(&format!("{before} {text}")).is_some_and(reaches_it))
            }
            Self::InputTo(name) => step.input_to.as_ref().is_some_and(|program| {
                star_matches(name, program)
                    || program
                        .strip_prefix(name.as_str())
                        .is_some_and(|version| version.chars().all(|c| c.is_ascii_digit() || c == '.'))
            }),
            _ => false,
        }
    }

    /// Whether a path or URL rule applies to an effect.
    pub fn covers(&self, effect: &Effect, places: &Places, is_generous: bool) -> bool {
        match (self, effect) {
            (Self::Url(pattern), Effect::Url { url, sends }) => {
                (is_generous || !sends) && pattern.matches(&Url::parse(url, "http"), is_generous)
            }
            (Self::Path { base, globs, writes }, Effect::File(file)) => {
                let is_kind = match file.access {
                    Access::Read => *writes != Some(true),
                    Access::Write | Access::Delete | Access::Edit => *writes != Some(false),
                    Access::Run | Access::Build | Access::Mention => is_generous && *writes != Some(true),
                };
                let is_match = |path: &Path| match base {
                    Base::Root => globs.is_match(path),
                    Base::Home => path.strip_prefix(&places.home).is_ok_and(|inside| globs.is_match(inside)),
                    Base::Workspace => path.strip_prefix(places.workspace).is_ok_and(|inside| globs.is_match(inside)),
                };
                is_kind && (is_match(&file.path) || (is_generous && is_match(&file.named)))
            }
            _ => false,
        }
    }
}

/// Words as a shell would need them written.
pub(crate) fn quoted(words: &[String]) -> String {
    let is_plain =
        |word: &str| !word.is_empty() && word.chars().all(|c| c.is_alphanumeric() || "-_./:=+,@%^*~".contains(c));
    let quote =
        |word: &String| if is_plain(word) { word.clone() } else { format!("'{}'", word.replace('\'', r"'\''")) };
    words.iter().map(quote).collect::<Vec<_>>().join(" ")
}

/// The words of one simple command, unquoted.
fn words(pattern: &str) -> Option<Vec<String>> {
    let parsed = syntax::parse(pattern, Dialect::Bash, 0);
    let ([statement], None) = (&parsed.script[..], parsed.fault) else { return None };
    let Body::Simple { assignments, words } = &statement.body else { return None };
    let text = |piece: &Piece| match piece {
        Piece::Bare(text) | Piece::Quoted(text) => Some(text.clone()),
        _ => None,
    };
    let is_plain = assignments.is_empty() && statement.redirects.is_empty();
    let mut words: Vec<String> =
        words.iter().map(|word| word.iter().map(text).collect()).collect::<Option<_>>().filter(|_| is_plain)?;
    // Any words may follow anyway.
    if words.len() > 1 && words.last().is_some_and(|last| last == "*") {
        words.pop();
    }
    Some(words)
}

fn path(pattern: &str, writes: Option<bool>) -> Result<Matcher, globset::Error> {
    let (base, pattern) = match pattern.trim_end_matches('/').split_once('/') {
        _ if pattern == "/" => (Base::Root, "/**".into()),
        _ if matches!(pattern, "~" | "~/") => (Base::Home, "**".into()),
        _ if matches!(pattern, "." | "./") => (Base::Workspace, "**".into()),
        Some(("~", inside)) => (Base::Home, inside.into()),
        Some((".", inside)) => (Base::Workspace, inside.into()),
        Some((first, _)) if first == "**" || Path::new(pattern).has_root() => (Base::Root, pattern.into()),
        Some(_) => (Base::Workspace, pattern.into()),
        None => (Base::Root, format!("**/{pattern}")),
    };
    // A folder and what it holds go together.
    let folder = pattern.trim_end_matches('/');
    let folder = folder.strip_suffix("/**").unwrap_or(folder);
    let mut globs = GlobSet::builder();
    for pattern in [folder, &format!("{folder}/**")] {
        globs.add(GlobBuilder::new(pattern).literal_separator(true).build()?);
    }
    Ok(Matcher::Path { base, globs: globs.build()?, writes })
}

/// The ways in which a regular expression may have been meant to see a command.
fn spellings(step: &Step) -> [String; 4] {
    let mut words: Vec<String> = step.terms.iter().map(|term| term.text.clone()).collect();
    words[0] = program_name(&words[0]).into();
    let first_operand =
        step.terms.iter().skip(1).position(|term| term.place == Place::Operand).map_or(words.len(), |at| at + 1);
    [step.text.clone(), quoted(&step.words), words.join(" "), [&words[..1], &words[first_operand..]].concat().join(" ")]
}

/// The rule's operands must lead the command's, past any flags, and its flags may stand anywhere.
fn catches_command(words: &[String], terms: &[Term]) -> Option<bool> {
    let (Some((program, words)), Some((given, terms))) = (words.split_first(), terms.split_first()) else {
        return Some(false);
    };
    let name = program_name(&given.text).to_lowercase();
    if !star_matches(&program_name(program).to_lowercase(), &name) {
        return Some(false);
    }
    let has_flag = |flag: &str| {
        let is_same = |term: &Term| {
            star_matches(flag, &term.text) || term.text.split_once('=').is_some_and(|(name, _)| name == flag)
        };
        let has_letter = |letter| {
            terms
                .iter()
                .any(|term| term.place == Place::Flag && !term.text.starts_with("--") && term.text.contains(letter))
        };
        terms.iter().any(is_same) || (!flag.starts_with("--") && flag.len() > 1 && flag.chars().skip(1).all(has_letter))
    };
    let mut is_certain = true;
    let mut rest = terms.iter().filter(|term| term.place != Place::Flag).peekable();
    for (index, word) in words.iter().enumerate() {
        let is_value = index > 0 && words[index - 1].starts_with('-');
        let is_there = if word.starts_with('-') {
            has_flag(word)
        } else if is_value {
            terms.iter().any(|term| {
                star_matches(word, &term.text)
                    || term.text.split_once('=').is_some_and(|(_, value)| star_matches(word, value))
            })
        } else {
            while rest
                .next_if(|term| {
                    term.place != Place::Operand && !(term.place == Place::Unsure && star_matches(word, &term.text))
                })
                .is_some()
            {}
            let next = rest.next();
            if next.is_some_and(|term| !term.is_known) {
                return None;
            }
            if !next.is_some_and(|term| star_matches(word, &term.text)) {
                return Some(false);
            }
            true
        };
        if !is_there && terms.iter().all(|term| term.is_known || term.place == Place::Value) {
            return Some(false);
        }
        is_certain &= is_there;
    }
    is_certain.then_some(true)
}
