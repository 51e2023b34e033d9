//! Reads a `command` that is spelled as in Claude Code's settings: `Bash(git push:*)`, or just `git push:*`.
//!
//! There, a last `:*` means any further arguments. Here it is a wildcard within a word, as `npm run test:*` needs.

const ANY_ARGUMENTS: &str = ":*";
const TOOL_NAMES: [&str; 3] = ["Bash", "PowerShell", "Shell"];
/// No subcommand of these has a colon, and they take no script or task in its place.
const FIXED_SUBCOMMANDS: [&str; 14] = [
    "git",
    "gh",
    "npm",
    "cargo",
    "go",
    "docker",
    "podman",
    "kubectl",
    "helm",
    "terraform",
    "pip",
    "pip3",
    "uv",
    "brew",
];

/// Refuses a pattern that can match no command.
pub(super) fn refuse(command: &str) -> Result<(), String> {
    let in_tool = TOOL_NAMES.iter().find_map(|tool| command.strip_prefix(tool)?.strip_prefix('(')?.strip_suffix(')'));
    let meant = match (in_tool, leading_words(command)) {
        (Some(inner), _) => leading_words(inner).unwrap_or(inner),
        (None, Some(words)) if cannot_have_colon(words) => words,
        _ => return Ok(()),
    };
    Err(format!(
        "`{command}` is Claude Code's spelling, and would match nothing; write `{meant}`, which covers any further arguments"
    ))
}

/// The words before a last `:*`. One that stands alone is an argument, as in `git push origin :*`.
pub(super) fn leading_words(command: &str) -> Option<&str> {
    command.strip_suffix(ANY_ARGUMENTS).filter(|words| !words.is_empty() && !words.ends_with([' ', '*']))
}

fn cannot_have_colon(words: &str) -> bool {
    match words.split(' ').collect::<Vec<_>>()[..] {
        [program] => !program.contains(['*', '/', '\\']) && program.len() > 1,
        [program, subcommand] => {
            FIXED_SUBCOMMANDS.contains(&program) && !subcommand.starts_with('-') && !subcommand.contains('*')
        }
        _ => false,
    }
}
