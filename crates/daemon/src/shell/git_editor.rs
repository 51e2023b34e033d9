//! The editor that git gets, so that nothing passes for edited when nobody saw it.
//!
//! The script travels in a variable, which reaches inside the walls and costs a session no file.

use std::sync::LazyLock;

pub const SCRIPT_VARIABLE: &str = "SHELLD_EDITOR";
/// The value for git's variables. Git gives it to a shell, and quotes it in its error.
pub const EDITOR: &str = r#"sh -c "${SHELLD_EDITOR:?}" shelld"#;
/// The usual `GIT_EDITOR`. Git starts no editor at all for it.
pub const NO_EDITOR: &str = ":";

pub static SCRIPT: LazyLock<String> = LazyLock::new(|| {
    let lines = include_str!("git_editor.sh").lines().map(str::trim).filter(|line| !line.starts_with('#'));
    lines.collect::<Vec<_>>().join(" ")
});

/// Whether the command is to get [`EDITOR`] in place of [`NO_EDITOR`]. That does no harm where it is not needed.
pub fn may_edit_with_git(command: &str) -> bool {
    let Some((_, rest)) = command.split_once("git") else { return false };
    rest.split(|character: char| !character.is_ascii_alphanumeric() && character != '-').any(offers_editing)
}

fn offers_editing(word: &str) -> bool {
    match word.strip_prefix("--") {
        Some(option) => option.starts_with("ed") || matches!(option, "patch" | "interactive"),
        None => word == "edit" || word.starts_with('-') && word.contains(['e', 'p', 'i']),
    }
}
