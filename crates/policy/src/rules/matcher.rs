//! What a rule matches. Deny and ask rules match generously, and allow rules strictly.

use std::collections::HashSet;

use regex::{Regex, RegexBuilder};
use shelld_protocol::{Decision, HostPattern};

use super::path::{PathAccess, PathPattern};
use super::{Rule, command};
use crate::System;
use crate::effect::Effect;
use crate::paths::Paths;
use crate::step::{Step, Term};
use crate::url::{Url, UrlPattern};
use crate::wildcard::star_matches;

const MAX_REGEX_BYTES: usize = 1 << 20;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum RuleKind {
    Command,
    Regex,
    Path,
    Url,
    Host,
    InputTo,
}

#[derive(Debug, Clone)]
pub(crate) enum Matcher {
    Command(Vec<String>),
    Regex(Regex),
    Path(Box<PathPattern>),
    /// With no `methods`, an allow rule covers GET and HEAD, and another rule every method.
    Url {
        pattern: UrlPattern,
        methods: Vec<&'static str>,
    },
    Host {
        pattern: HostPattern,
        written: String,
    },
    InputTo(String),
}

#[derive(Debug, Clone, Copy)]
pub(crate) enum Matching<'r> {
    /// For an allow rule, which is one of these rules.
    Strict(&'r [Rule]),
    /// For deny and ask rules.
    Generous,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Match {
    Yes,
    No,
    DependsOnUnknownValue,
}

impl Matcher {
    /// The error says what is wrong with the pattern.
    pub(super) fn new(
        kind: RuleKind,
        pattern: &str,
        access: PathAccess,
        methods: &[&'static str],
    ) -> Result<Self, String> {
        match kind {
            RuleKind::Command => match command::parse_words(pattern) {
                Some(words) => Ok(Self::Command(words)),
                None => {
                    Err("`command` takes the leading words of one program; write a rule for each part of a list".into())
                }
            },
            RuleKind::Regex => compile_regex(pattern).map(Self::Regex),
            RuleKind::Path => match PathPattern::new(pattern, access) {
                Ok(pattern) => Ok(Self::Path(Box::new(pattern))),
                Err(error) => Err(format!("this is no path pattern: {}", error.kind())),
            },
            RuleKind::Url => match UrlPattern::parse(pattern) {
                Some(pattern) => Ok(Self::Url { pattern, methods: methods.into() }),
                None => Err("this URL has no host".into()),
            },
            RuleKind::Host => Ok(Self::Host { pattern: HostPattern::parse(pattern)?, written: pattern.trim().into() }),
            RuleKind::InputTo => Ok(Self::InputTo(pattern.into())),
        }
    }

    pub fn is_about_commands(&self) -> bool {
        matches!(self, Self::Command(_) | Self::Regex(_))
    }

    pub fn is_about_hosts(&self) -> bool {
        matches!(self, Self::Host { .. })
    }

    pub fn path_pattern(&self) -> Option<&PathPattern> {
        match self {
            Self::Path(pattern) => Some(pattern),
            _ => None,
        }
    }

    /// A `host` pattern that matches at least the connections that this does.
    pub fn covered_hosts(&self) -> Option<String> {
        match self {
            Self::Host { written, .. } => Some(written.clone()),
            Self::Url { pattern, .. } => pattern.as_host_pattern(),
            _ => None,
        }
    }

    /// Whether a deny or ask rule could apply to a command of `program`, given the right arguments.
    pub fn may_match_program(&self, program: &str, system: System) -> bool {
        match self {
            Self::Command(words) => words.first().is_some_and(|word| command::names_program(word, program, system)),
            Self::Regex(_) => true,
            Self::Path(_) | Self::Url { .. } | Self::Host { .. } | Self::InputTo(_) => false,
        }
    }

    /// Whether a deny or ask rule applies to a step.
    pub fn matches_step(&self, step: &Step, paths: &Paths) -> Match {
        let matches_an_effect =
            || step.all_effects().any(|effect| self.matches_effect(effect, paths, Matching::Generous));
        let is_match = match self {
            Self::Command(words) => return command::words_match_generously(words, &step.terms, paths.system),
            Self::Regex(regex) => command::regex_matches_generously(regex, step, paths.system),
            Self::InputTo(_) => self.matches_program(step),
            Self::Url { pattern, .. } => {
                matches_an_effect() || has_url_argument(step, |url| pattern.matches_generously(url))
            }
            Self::Host { pattern, .. } => matches_an_effect() || has_url_argument(step, |url| url.may_be_on(pattern)),
            Self::Path(_) => matches_an_effect(),
        };
        if is_match { Match::Yes } else { Match::No }
    }

    /// Whether an allow rule names a step's program, and so covers what that program itself does.
    pub fn matches_program(&self, step: &Step) -> bool {
        match self {
            Self::Command(words) => command::words_match_strictly(words, step),
            Self::Regex(regex) => command::regex_matches_strictly(regex, step),
            Self::InputTo(name) => {
                let Some(program) = &step.input_to else { return false };
                let is_version = |suffix: &str| suffix.chars().all(|c| c.is_ascii_digit() || c == '.');
                star_matches(name, program) || program.strip_prefix(name.as_str()).is_some_and(is_version)
            }
            Self::Path(_) | Self::Url { .. } | Self::Host { .. } => false,
        }
    }

    /// Whether a path, URL or host rule applies to an effect.
    pub fn matches_effect(&self, effect: &Effect, paths: &Paths, matching: Matching) -> bool {
        let is_generous = matches!(matching, Matching::Generous);
        match (self, effect) {
            (Self::Host { pattern, .. }, Effect::Connect { host, port }) => pattern.matches(host, *port),
            (Self::Host { pattern, .. }, Effect::Url { url, .. }) => is_generous && url.may_be_on(pattern),
            (Self::Url { pattern, .. }, Effect::Connect { host, port }) => {
                is_generous && pattern.covers_host(host, *port)
            }
            (Self::Url { pattern, methods }, Effect::Url { url, sends_data, method }) => match matching {
                Matching::Strict(_) if methods.is_empty() => !sends_data && pattern.matches_strictly(url),
                Matching::Strict(_) => method.is_surely_in(methods) && pattern.matches_strictly(url),
                Matching::Generous => method.may_be_in(methods) && pattern.matches_generously(url),
            },
            (Self::Path(pattern), Effect::File(file)) => match matching {
                Matching::Strict(rules) => pattern.matches_strictly(file, paths, allowed_paths(rules)),
                Matching::Generous => pattern.matches_generously(file, paths),
            },
            _ => false,
        }
    }
}

fn allowed_paths(rules: &[Rule]) -> impl Iterator<Item = &PathPattern> + Clone {
    rules.iter().filter_map(|rule| match &rule.matcher {
        Matcher::Path(pattern) if rule.decision == Decision::Allow => Some(pattern.as_ref()),
        _ => None,
    })
}

fn compile_regex(pattern: &str) -> Result<Regex, String> {
    RegexBuilder::new(pattern).size_limit(MAX_REGEX_BYTES).build().map_err(|error| {
        // The lines before the last only repeat the pattern.
        let message = error.to_string();
        let last_line = message.lines().last().unwrap_or_default();
        format!("this is no regular expression: {}", last_line.trim_start_matches("error: "))
    })
}

/// Finds the URL of a command such as `git clone`, whose entry in the table does not say which argument is one.
fn has_url_argument(step: &Step, matches: impl Fn(&Url) -> bool) -> bool {
    let may_connect = step.effects.iter().any(|effect| matches!(effect, Effect::Other(_)));
    // A URL with an effect of its own is matched there, where its method is known.
    let with_effect: HashSet<&str> = step.effects.iter().filter_map(url_text).collect();
    let is_match = |term: &Term| {
        term.text.contains("://") && !with_effect.contains(term.text.as_str()) && matches(&Url::parse(&term.text))
    };
    may_connect && step.terms.iter().any(is_match)
}

fn url_text(effect: &Effect) -> Option<&str> {
    if let Effect::Url { url, .. } = effect { Some(url.text()) } else { None }
}
