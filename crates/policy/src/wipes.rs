//! Tells whether a command's words wipe a database, by `data/wipes.toml`.

use std::sync::{LazyLock, OnceLock};

use regex::Regex;
use serde::Deserialize;

use crate::System;
use crate::arg::Arg;
use crate::wildcard::star_matches;

/// In a listed command, any operands may stand in its place.
const ANY_OPERANDS: &str = "...";
/// A command that names the tools more often counts as a wipe, since reading it would take quadratic time.
const MAX_NAMED_TOOLS: usize = 256;

static WIPES: LazyLock<Wipes> =
    LazyLock::new(|| toml::from_str(include_str!("../data/wipes.toml")).expect("tests load this file"));

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Wipes {
    wipe: Vec<Wipe>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Wipe {
    tools: Choices,
    #[serde(default)]
    commands: Vec<String>,
    statements: Option<String>,
    #[serde(default)]
    unless: String,
    /// Compiling `statements` is slow, so it waits until one of the tools is named.
    #[serde(skip)]
    compiled_statements: OnceLock<Regex>,
}

#[derive(Deserialize)]
#[serde(from = "String")]
struct Choices(Vec<String>);

impl From<String> for Choices {
    fn from(text: String) -> Self {
        Self(text.split('|').map(Into::into).collect())
    }
}

impl Choices {
    fn contains(&self, name: &str) -> bool {
        // Every argument of a command comes here, and its first byte rules most choices out.
        self.0.iter().any(|choice| choice.bytes().next() == name.bytes().next() && star_matches(choice, name))
    }
}

/// `args` start with a program that may run any of the others. `input` is the text that it is given, if that is known.
pub(crate) fn wipes_database(args: &[Arg], input: Option<&str>, system: System) -> bool {
    let mut named_tools = 0;
    for (index, arg) in args.iter().enumerate() {
        let name = system.program_name(package_of(&arg.text).unwrap_or(&arg.text));
        // A launcher may be told the version, as in `prisma@latest`.
        let tool = name.split('@').next().unwrap_or_default();
        let tool_args = &args[index + 1..];
        for wipe in WIPES.wipe.iter().filter(|wipe| wipe.tools.contains(tool)) {
            named_tools += 1;
            if named_tools > MAX_NAMED_TOOLS || wipe.matches(tool_args, input) {
                return true;
            }
        }
    }
    false
}

/// Gives `typeorm` for `node_modules/typeorm/cli.js`.
fn package_of(script: &str) -> Option<&str> {
    let (_, inside) = script.rsplit_once("node_modules/")?;
    inside.split('/').next().filter(|package| *package != ".bin")
}

impl Wipe {
    fn matches(&self, args: &[Arg], input: Option<&str>) -> bool {
        let cancels = |arg: &Arg| arg.text == "--help" || self.unless.split_whitespace().any(|flag| flag == arg.text);
        if args.iter().any(cancels) {
            return false;
        }
        let mut texts = args.iter().map(|arg| arg.text.as_str()).chain(input);
        self.commands.iter().any(|command| matches_command(command, args))
            || self.statements().is_some_and(|regex| texts.any(|text| regex.is_match(text)))
    }

    fn statements(&self) -> Option<&Regex> {
        let pattern = self.statements.as_ref()?;
        Some(self.compiled_statements.get_or_init(|| Regex::new(pattern).expect("tests compile every pattern")))
    }
}

fn matches_command(command: &str, args: &[Arg]) -> bool {
    let is_flag = |arg: &Arg| arg.text.starts_with('-');
    let mut next = 0;
    let mut may_skip_operands = false;
    for word in command.split(' ') {
        let matches = |text: &str| word.split('|').any(|choice| star_matches(choice, text));
        if word == ANY_OPERANDS {
            may_skip_operands = true;
            continue;
        }
        if word.starts_with('-') {
            if !args.iter().any(|arg| matches(arg.text.split('=').next().unwrap_or_default())) {
                return false;
            }
            continue;
        }
        loop {
            let Some(arg) = args.get(next) else { return false };
            let may_be_value = next > 0 && is_flag(&args[next - 1]) && !args[next - 1].text.contains('=');
            next += 1;
            if !is_flag(arg) && matches(&arg.text) {
                break;
            }
            if !is_flag(arg) && !may_be_value && !may_skip_operands {
                return false;
            }
        }
        may_skip_operands = false;
    }
    true
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_entry_has_commands_or_a_pattern_that_compiles() {
        for wipe in &WIPES.wipe {
            assert!(wipe.statements().is_some() || !wipe.commands.is_empty(), "{:?}", wipe.tools.0);
        }
    }
}
