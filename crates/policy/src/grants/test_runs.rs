//! Tells which commands run tests, so that a grant for one test file can cover the next.
//!
//! The pattern of such a grant is the command's words without those that only choose tests or shape the report. Every
//! other flag stays in it, and so must be the same next time.

use std::path::{Component, Path};

use crate::names::{NAMES, PhraseList};
use crate::rules::shell_quote;
use crate::syntax::program_name;

/// It stands in a pattern for any test file, where one cannot be left out.
const ANY_TEST: &str = "TEST";

/// The pattern of a `test` grant, if these words run tests.
pub(super) fn pattern(words: &[String], workspace: &Path) -> Option<String> {
    let lists = &NAMES.tests;
    let is_test_file = |word: &str| is_in_workspace(word, workspace) && is_named_as_test(word);
    let mut start = 0;
    loop {
        let rest = &words[start..];
        let first = rest.first()?;
        if let Some(length) = leading_phrase(&lists.name_runners, rest) {
            let is_test = |word: &str| is_in_workspace(word, workspace) && !is_setting_or_package(word);
            return Some(without_choice(words, start + length, is_test, is_test_file));
        }
        if let Some(length) = leading_phrase(&lists.runners, rest) {
            let is_test = |word: &str| is_in_workspace(word, workspace) && may_name_tests(word);
            return Some(without_choice(words, start + length, is_test, is_test_file));
        }
        if let Some(length) = leading_phrase(&lists.script_runners, rest) {
            let is_test = |word: &str| is_test_file(word) || (is_in_workspace(word, workspace) && is_test_folder(word));
            return Some(without_choice(words, start + length, is_test, is_test_file));
        }
        if is_test_file(first) && (start > 0 || first.contains('/')) {
            let mut words = words.to_vec();
            words[start] = ANY_TEST.into();
            return Some(without_choice(&words, start + 1, |_| false, |_| false));
        }
        let is_launcher_flag = start > 0 && lists.launcher_flags.contains(first);
        start += if is_launcher_flag { 1 } else { leading_phrase(&lists.launchers, rest)? };
    }
}

/// The length of the longest phrase with which `words` start. Its program may be in any folder.
fn leading_phrase(phrases: &PhraseList, words: &[String]) -> Option<usize> {
    let (program, args) = words.split_first()?;
    phrases.longest_match(program_name(program), args)
}

/// The words from `start` on are the runner's arguments.
fn without_choice(
    words: &[String],
    start: usize,
    is_test: impl Fn(&str) -> bool,
    is_test_file: impl Fn(&str) -> bool,
) -> String {
    let lists = &NAMES.tests;
    let mut kept = words[..start].to_vec();
    let mut args = words[start..].iter().peekable();
    while let Some(word) = args.next() {
        let (name, joined_value) = word.split_once('=').map_or((word.as_str(), None), |(name, it)| (name, Some(it)));
        if lists.choosing_flags.contains(name) {
            args.next_if(|value| joined_value.is_none() && is_plain_value(value));
        } else if lists.quiet_flags.contains(word) {
            continue;
        } else if word.starts_with('-') {
            kept.push(word.clone());
            // The next word may be this flag's value, such as a plugin to load.
            let may_take_value = joined_value.is_none() && word != "--";
            if let Some(value) = args.next_if(|value| may_take_value && !value.starts_with('-')) {
                kept.push(if is_test_file(value) { ANY_TEST.into() } else { value.clone() });
            }
        } else if !is_test(word) {
            kept.push(word.clone());
        }
    }
    shell_quote(&kept)
}

/// A runner for which the flag takes no value would read this word as a flag, or as a file to run.
fn is_plain_value(word: &str) -> bool {
    let is_script = NAMES.tests.script_endings.contains(word.rsplit_once('.').map_or("", |(_, ending)| ending));
    !word.starts_with(['-', '/', '~']) && !word.contains("..") && !is_script
}

fn is_in_workspace(word: &str, workspace: &Path) -> bool {
    let path = Path::new(word);
    let stays_inside = (path.is_relative() && !word.contains("://")) || path.starts_with(workspace);
    stays_inside && !word.starts_with(['-', '~', '@']) && path.components().all(|name| name != Component::ParentDir)
}

fn is_named_as_test(word: &str) -> bool {
    let name = word.rsplit('/').next().unwrap_or(word);
    let Some((stem, ending)) = name.rsplit_once('.') else { return false };
    NAMES.tests.file_stems.contains(stem) && NAMES.tests.script_endings.contains(ending)
}

fn is_test_folder(word: &str) -> bool {
    word.split('/').any(|name| NAMES.tests.folders.contains(name))
}

fn is_setting_or_package(word: &str) -> bool {
    word.split("::").next().unwrap_or(word).contains(['=', '@'])
}

/// A plain word may be a subcommand.
fn may_name_tests(word: &str) -> bool {
    !is_setting_or_package(word) && (word.contains(['/', '.', ':', '_']) || is_test_folder(word))
}
