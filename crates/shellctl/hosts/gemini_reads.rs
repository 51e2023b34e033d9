//! The reads that Gemini CLI runs without a question. It no longer knows them once the hook has rewritten them.
//!
//! This knows fewer than Gemini does, so that a mistake costs a question and allows nothing.

use std::path::Path;

const PROGRAMS: [&str; 20] = [
    "cat", "cut", "echo", "grep", "head", "id", "ls", "nl", "paste", "pwd", "rev", "rg", "seq", "stat", "tac", "tail",
    "uname", "wc", "which", "whoami",
];
const GIT_VERBS: [&str; 4] = ["diff", "log", "show", "status"];
const GIT_BRANCH_FLAGS: [&str; 6] = ["-a", "-r", "-v", "-vv", "--list", "--show-current"];
/// With a flag that starts like one of these, a reader writes, starts a program or reads a further file.
#[rustfmt::skip]
const UNSAFE_FLAGS: [&str; 12] = [
    "--ou", "--ext", "--textc", "--exe", "--pag", "--pre", "--hostname", "--search-zip", "-z", "-f", "--file", "--help",
];
const UNSAFE_FIND_FLAGS: [&str; 5] = ["-exec", "-ok", "-delete", "-fls", "-fprint"];

/// Whether the command is one program that only reads below `cwd`.
pub fn is_plain_read(command: &str, cwd: &Path) -> bool {
    let is_simple = command.chars().all(|c| c.is_alphanumeric() || " ._-/'\",:=".contains(c));
    let words = shlex::split(command).unwrap_or_default();
    let words: Vec<&str> = words.iter().map(String::as_str).collect();
    is_simple && only_reads(&words) && words[1..].iter().all(|word| stays_within(word, cwd))
}

fn only_reads(words: &[&str]) -> bool {
    let lacks = |flags: &[&str]| !words.iter().any(|word| flags.iter().any(|flag| word.starts_with(flag)));
    match words {
        ["git", "branch", flags @ ..] => flags.iter().all(|flag| GIT_BRANCH_FLAGS.contains(flag)),
        ["git", verb, ..] => GIT_VERBS.contains(verb) && lacks(&UNSAFE_FLAGS),
        ["find", ..] => lacks(&UNSAFE_FIND_FLAGS),
        [program, ..] => PROGRAMS.contains(program) && lacks(&UNSAFE_FLAGS),
        [] => false,
    }
}

fn stays_within(word: &str, cwd: &Path) -> bool {
    let path = word.split_once('=').map_or(word, |(_, value)| value);
    if path.contains("..") || path.starts_with(['/', '-']) && path.contains('/') {
        return false;
    }
    // A link may lead out of the folder.
    match (shelld_os::canonicalize(cwd.join(path)), shelld_os::canonicalize(cwd)) {
        (Ok(target), Ok(folder)) => target.starts_with(folder),
        _ => true,
    }
}

#[cfg(all(test, unix))]
mod tests {
    use super::*;

    #[test]
    fn only_a_lone_read_within_the_folder_counts() {
        let folder = tempfile::tempdir().unwrap();
        std::os::unix::fs::symlink("/", folder.path().join("link")).unwrap();
        for command in ["ls -la src", "git status", "git log --oneline -5", "git branch -a", "find . -name a.rs"] {
            assert!(is_plain_read(command, folder.path()), "{command}");
        }
        #[rustfmt::skip]
        let others = [
            "", "make", "ls; make", "ls link", "cat ../a", "cat /a", "grep --file=/a b", "git push", "git branch new",
            "git -c a=b status", "git diff --output=a", "find . -delete", "rg --pre=a b",
        ];
        for command in others {
            assert!(!is_plain_read(command, folder.path()), "{command}");
        }
    }
}
