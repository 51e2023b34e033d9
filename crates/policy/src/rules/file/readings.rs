//! What a pattern may mean that was pasted or typed loosely.
//!
//! A curly apostrophe may be a word processor's doing, or part of a folder's real name. So a pattern has several
//! readings, the likeliest first, and a rule holds for each. What cannot be read with any confidence is refused.

use shelld_protocol::Decision;

use super::other_spelling;
use crate::pasted::{flag_with_dash, is_lone_dash, plain_text, trim_pasted};
use crate::rules::matcher::RuleKind;
use crate::syntax::program_name;

const ENCLOSING_PAIRS: [(char, char); 4] = [('"', '"'), ('\'', '\''), ('`', '`'), ('<', '>')];

/// `source` is the value as the file has it, with its quotes and escapes.
pub(super) fn of_pattern(kind: RuleKind, decision: Decision, text: &str, source: &str) -> Result<Vec<String>, String> {
    let is_about_commands = matches!(kind, RuleKind::Command | RuleKind::Regex);
    refuse_control_characters(text, source, is_about_commands)?;
    if is_about_commands && !source.is_ascii() {
        refuse_long_dashes(kind, text)?;
    }
    let is_generous = decision != Decision::Allow;
    let cleaned = clean(text);
    let mut readings = match kind {
        RuleKind::Regex => of_regex(text, source, is_generous),
        RuleKind::Command => of_command(&cleaned, is_generous)?,
        RuleKind::Path => of_path(&cleaned)?,
        RuleKind::Url => of_url(&cleaned)?,
        RuleKind::InputTo => of_program(&cleaned)?,
        RuleKind::Host => vec![cleaned],
    };
    // A pattern that is copied from a sentence may bring the end of that along.
    if is_generous && kind != RuleKind::Regex {
        let without_end = readings.iter().filter_map(|reading| reading.strip_suffix(['.', ',']));
        let words: Vec<String> = without_end.filter(|it| it.ends_with(char::is_alphanumeric)).map(Into::into).collect();
        readings.extend(words);
    }
    readings.push(if kind == RuleKind::Regex { text } else { trim_pasted(text) }.into());
    let mut distinct = Vec::new();
    for reading in readings {
        if !reading.trim().is_empty() && !distinct.contains(&reading) {
            distinct.push(reading);
        }
    }
    if distinct.is_empty() { Err("this must be some text in quotes".into()) } else { Ok(distinct) }
}

/// The text in plain characters, without blanks or a second pair of quotes around it.
pub(super) fn clean(text: &str) -> String {
    let plain = plain_text(text);
    let plain = plain.trim();
    let inside = ENCLOSING_PAIRS.iter().find_map(|(opening, closing)| {
        let inside = plain.strip_prefix(*opening)?.strip_suffix(*closing)?;
        (!inside.contains(*closing)).then_some(inside.trim())
    });
    with_single_blanks(inside.unwrap_or(plain))
}

fn with_single_blanks(text: &str) -> String {
    let mut characters: Vec<char> = text.replace('\t', " ").chars().collect();
    characters.dedup_by(|next, previous| (*previous, *next) == (' ', ' '));
    characters.into_iter().collect()
}

/// Between double quotes, the `\b` of a regex and the `\t` of `C:\temp` are escapes.
fn refuse_control_characters(text: &str, source: &str, is_about_commands: bool) -> Result<(), String> {
    let is_blank = |it: char| if is_about_commands { "\t\r\n".contains(it) } else { it == '\t' && source.contains(it) };
    match text.trim().chars().find(|it| it.is_control() && !is_blank(*it)) {
        Some(found) => Err(format!(
            "this has the control character U+{:04X}; keep it on one line, and in single quotes if it has a backslash",
            u32::from(found)
        )),
        None => Ok(()),
    }
}

fn refuse_long_dashes(kind: RuleKind, text: &str) -> Result<(), String> {
    let may_be_prose = kind == RuleKind::Regex || plain_text(text).contains(['"', '\'']);
    let lone_dash = || text.split_whitespace().find(|word| !may_be_prose && is_lone_dash(word));
    match flag_with_dash(text).or_else(lone_dash) {
        Some(word) => Err(format!("`{word}` has a long dash, which may stand for `-` or `--`; type the one you mean")),
        None => Ok(()),
    }
}

fn of_command(command: &str, is_generous: bool) -> Result<Vec<String>, String> {
    let command = command.strip_prefix("$ ").or(command.strip_prefix("% ")).unwrap_or(command);
    other_spelling::refuse(command)?;
    let mut readings = vec![command.to_owned()];
    if is_generous || command.starts_with(char::is_uppercase) {
        // `-D` is another flag than `-d`, unless the whole rule is in capitals.
        let is_all_capitals = !command.contains(char::is_lowercase);
        let keeps_case = |word: &str| word.starts_with('-') && !word.starts_with("--");
        let words = command.split(' ').map(|word| if keeps_case(word) { word.into() } else { word.to_lowercase() });
        readings.push(words.collect::<Vec<_>>().join(" "));
        if is_generous && is_all_capitals {
            readings.push(command.to_lowercase());
        }
    }
    if is_generous {
        readings.extend(other_spelling::leading_words(command).map(String::from));
    }
    Ok(readings)
}

fn of_regex(text: &str, source: &str, is_generous: bool) -> Vec<String> {
    // A character that is written as an escape is meant.
    let plain = if source.is_ascii() { text.into() } else { plain_text(text) };
    let plain = with_single_blanks(&plain);
    let core = plain.trim();
    if core.is_empty() || core.ends_with('\\') {
        return Vec::new();
    }
    // A blank at either end keeps `rm ` from matching `rmdir`. A deny rule with one must still match a bare `rm`.
    let edge =
        |has_blank: bool, is_anchored: bool, generous: &'static str| match (has_blank && !is_anchored, is_generous) {
            (false, _) => "",
            (true, true) => generous,
            (true, false) => " ",
        };
    let before = edge(plain.starts_with(' '), core.starts_with('^'), "(?:^| )");
    let after = edge(plain.ends_with(' '), core.ends_with('$'), "(?: |$)");
    let is_capitalised = core.trim_start_matches('^').starts_with(char::is_uppercase);
    let flags = if is_generous && is_capitalised { "(?i)" } else { "" };
    vec![format!("{flags}{before}{core}{after}")]
}

fn of_path(path: &str) -> Result<Vec<String>, String> {
    let first_name = path.split(['/', '\\']).next().unwrap_or_default();
    let variable = first_name.strip_prefix(['$', '%']).unwrap_or_default().trim_matches(['{', '}', '%']);
    let is_variable = !variable.is_empty() && variable.bytes().all(|byte| byte.is_ascii_uppercase() || byte == b'_');
    let is_other_home = first_name.len() > 1 && first_name.starts_with('~') && path.contains('/');
    if is_variable || is_other_home {
        return Err(format!("only `~/` is expanded, and not `{first_name}`; write the path in full"));
    }
    let mut readings = vec![path.to_owned()];
    // No glob needs a backslash before a letter, so that one parts two names as on Windows.
    if path.split('\\').skip(1).any(|name| name.starts_with(|it: char| it.is_alphanumeric() || it == '.')) {
        readings.insert(0, path.replace('\\', "/"));
    }
    Ok(readings)
}

fn of_url(url: &str) -> Result<Vec<String>, String> {
    let after_scheme = url.split_once("://").map_or(url, |(_, rest)| rest);
    let host_end = url.len() - after_scheme.len() + after_scheme.find('/').unwrap_or(after_scheme.len());
    if url[..host_end].contains([' ', ',']) || url.contains(" http") {
        return Err("`url` takes one URL, with no blank in it; a method goes under `method`".into());
    }
    Ok(vec![url.into()])
}

fn of_program(program: &str) -> Result<Vec<String>, String> {
    let name = program_name(program);
    if name.contains([' ', ',']) {
        return Err("`input_to` takes the name of one program, without arguments".into());
    }
    Ok(vec![name.into(), name.to_lowercase()])
}
