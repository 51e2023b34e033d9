//! Finds the model's command in the script that Claude Code passes to its shell prefix:
//!
//! ```text
//! PREAMBLE && eval 'COMMAND' < /dev/null && pwd -P >| FILE
//! ```

use std::path::PathBuf;

const FOLDER_REPORT: &str = " && pwd -P >| ";
/// How a quote stands inside a quoted word.
const ESCAPED_QUOTE: &str = r#"'"'"'"#;
const SEPARATORS: [&str; 5] = ["&&", "||", ";", "{", "}"];
const QUIET_REDIRECTS: [&str; 3] = [">/dev/null", "2>/dev/null", "2>&1"];

#[derive(Debug, PartialEq)]
pub struct ClaudeWrapper {
    /// All that comes before `eval`.
    pub preamble: String,
    pub command: String,
    pub folder_file: PathBuf,
}

impl ClaudeWrapper {
    /// It reads from the end, because the preamble may hold any code of the user's.
    pub fn parse(script: &str) -> Option<Self> {
        let (rest, file_word) = script.rsplit_once(FOLDER_REPORT)?;
        let (before_file, folder_file) = split_last_word(file_word)?;
        let (rest, command) = split_last_word(rest.strip_suffix(" < /dev/null").unwrap_or(rest))?;
        let preamble = rest.strip_suffix("eval ")?;
        let is_whole = before_file.is_empty() && (preamble.is_empty() || preamble.ends_with(" && "));
        is_whole.then(|| Self { preamble: preamble.into(), command, folder_file: folder_file.into() })
    }

    /// Whether the preamble only loads the shell's snapshot and sets options.
    pub fn has_usual_preamble(&self) -> bool {
        let Some(words) = shlex::split(&self.preamble) else { return false };
        let words: Vec<&str> = words.iter().flat_map(|word| split_off_semicolon(word)).collect();
        let mut commands = words.split(|word| SEPARATORS.contains(word));
        !self.preamble.contains('\n') && commands.all(is_usual_command)
    }
}

fn split_off_semicolon(word: &str) -> Vec<&str> {
    word.strip_suffix(';').map_or_else(|| vec![word], |rest| vec![rest, ";"])
}

fn is_usual_command(words: &[&str]) -> bool {
    let words: Vec<&str> = words.iter().copied().filter(|word| !QUIET_REDIRECTS.contains(word)).collect();
    let is_plain = |word: &&str| !word.contains(['$', '`', ';', '&', '|', '<', '>', '(']);
    match words.strip_prefix(&["builtin"]).unwrap_or(&words) {
        [] | ["true" | ":"] => true,
        ["source", file] => is_plain(file) && file.contains("/shell-snapshots/snapshot-"),
        ["eval", code] => code.starts_with("case \":${LD_LIBRARY_PATH") && code.ends_with("esac"),
        ["shopt" | "setopt" | "unalias" | "unset", rest @ ..] => rest.iter().all(is_plain),
        _ => false,
    }
}

/// Splits off the last word, which is plain or in single quotes, and gives its value.
fn split_last_word(text: &str) -> Option<(&str, String)> {
    let Some(quoted) = text.strip_suffix('\'') else {
        let rest = text.trim_end_matches(|c: char| c.is_ascii_alphanumeric() || "_-./:=@+,%".contains(c));
        return (rest.len() < text.len()).then(|| (rest, text[rest.len()..].into()));
    };
    let mut rest = quoted;
    loop {
        let through_quote = &rest[..=rest.rfind('\'')?];
        match through_quote.strip_suffix(ESCAPED_QUOTE) {
            Some(earlier) => rest = earlier,
            None => {
                let value = quoted[through_quote.len()..].replace(ESCAPED_QUOTE, "'");
                return Some((&through_quote[..through_quote.len() - 1], value));
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const PREAMBLE: &str = "source /h/.claude/shell-snapshots/snapshot-bash-1.sh 2>/dev/null || true && \
        { \\builtin shopt -u extglob || \\builtin setopt NO_EQUALS; } >/dev/null 2>&1 || true && ";

    #[test]
    fn any_command_comes_out_as_it_went_in() {
        for command in ["ls -l", "'", "'\"'", "'\"'\"'", "a\n'b' && eval 'c' && pwd -P >| /d", "' < /dev/null"] {
            let word = format!("'{}'", command.replace('\'', ESCAPED_QUOTE));
            for stdin in ["", " < /dev/null"] {
                let wrapper = ClaudeWrapper::parse(&format!("{PREAMBLE}eval {word}{stdin} && pwd -P >| '/t m/f'"));
                let wrapper = wrapper.unwrap();
                assert_eq!((&*wrapper.preamble, &*wrapper.command), (PREAMBLE, command));
                assert_eq!(wrapper.folder_file, PathBuf::from("/t m/f"));
                assert!(wrapper.has_usual_preamble());
            }
        }
        assert_eq!(ClaudeWrapper::parse("eval pwd && pwd -P >| /f").unwrap().command, "pwd");
    }

    #[test]
    fn another_shape_is_not_taken_apart() {
        for script in [
            "eval ls",
            "eval ls && pwd -P >| /f; touch a",
            "eval ls && pwd -P >| /f$(touch a)",
            "eval \"ls\" && pwd -P >| /f",
            "eval touch a && pwd -P >| /f",
            "eval 'a'\\'' && eval '\\''b' && pwd -P >| /f",
        ] {
            assert_eq!(ClaudeWrapper::parse(script), None, "{script}");
        }
        for preamble in ["touch a && ", "true; touch a && ", "shopt $(touch a) && ", "source a && ", "unset a\nb && "] {
            let wrapper = ClaudeWrapper::parse(&format!("{preamble}eval ls && pwd -P >| /f")).unwrap();
            assert!(!wrapper.has_usual_preamble(), "{preamble}");
        }
    }
}
