//! Enters several lines at Node's prompt so that they run as they would in a file.
//!
//! The prompt runs each line as soon as it is complete, which is too early if the next one goes on from it.

/// No statement starts with one of these.
const CONTINUATIONS: [&str; 8] = [".", "?", ":", "&&", "||", "else ", "catch ", "finally "];
/// These are commands of the prompt itself.
const COMMANDS: [&str; 7] = [".break", ".clear", ".editor", ".exit", ".help", ".load", ".save"];

pub fn is_block(code: &str) -> bool {
    let is_command = |line: &str| line.split(' ').next().is_some_and(|word| COMMANDS.contains(&word));
    let goes_on = |line: &str| CONTINUATIONS.iter().any(|start| line.starts_with(start)) && !is_command(line);
    code.trim().lines().skip(1).map(str::trim_start).any(goes_on)
}

pub fn ends_with_prompt(screen: &str) -> bool {
    screen.trim_end().lines().last() == Some(">")
}

/// Ctrl-D leaves the editor, and runs what it holds.
pub fn keys_for(code: &str) -> String {
    format!(".editor\n{}\n\x04", code.trim())
}
