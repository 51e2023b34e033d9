//! Tells a password prompt that reads single keys, such as that of `npm login`, from other programs that do.
//!
//! To the kernel such a prompt is just like a line editor or a pager, so only its words can tell. A program chooses
//! those freely, which is why they may hide input from the records but never get it past the policy.

use std::ops::Range;

use shelld_keeper::channel::Probe;
use shelld_protocol::Format;
use shelld_terminal::View;

use super::output::{STDOUT, SessionLog};
use super::state::SessionState;

/// How much of the latest output is searched for the prompt.
const TAIL_BYTES: u64 = 2 << 10;
/// What programs show in place of a hidden character.
const MASKS: [char; 4] = ['*', '•', '●', '▪'];
/// Fewer masks than this may be a wildcard, or the prompt of a Lisp.
const MIN_MASKS: usize = 3;
/// What ends a label.
const LABEL_ENDS: [char; 4] = [':', '：', '›', '»'];
/// These are found in the prompts of shells and REPLs, and in code.
const CODE_SIGNS: [char; 10] = ['$', '#', '%', '>', '=', ';', '{', '❯', '➜', 'λ'];
/// How the prompts of other REPLs begin, and the commands of pagers and editors.
const CODE_STARTS: [&str; 7] = ["...", "in [", "(pdb)", "(gdb)", "(lldb)", "/", ":"];
/// A question with one of these wants a choice, even if it is about a password.
const CHOICE_HINTS: [&str; 4] = ["y/n", "yes/no", "arrow", "any key"];
#[rustfmt::skip]
const SECRET_NAMES: [&str; 27] = [
    "password", "passwd", "pass", "passphrase", "pass phrase", "passcode", "pin", "otp", "secret", "token", "api key",
    "access key", "secret key", "private key", "verification code", "authentication code",
    "passwort", "kennwort", "mot de passe", "contraseña", "senha", "wachtwoord", "hasło", "пароль", "密码",
    "パスワード", "비밀번호",
];
/// After a secret's name, any other word asks for something else, as in "Token name".
const WORDS_AFTER_NAME: [&str; 9] = ["for", "of", "to", "from", "again", "here", "confirmation", "code", "value"];

/// The latest output of a command that may be showing such a prompt.
pub struct PossiblePrompt {
    range: Range<u64>,
    cols: u16,
}

impl PossiblePrompt {
    /// There is one if the terminal passes on single keys without an echo, and its last line is unfinished.
    pub fn find(state: &SessionState, probe: &Probe) -> Option<Self> {
        let modes = probe.terminal.modes?;
        if modes.canonical || modes.echo || state.modes.alternate || !state.modes.unfinished_line {
            return None;
        }
        let extent = state.record.logs[STDOUT];
        let run_start = state.running()?.row.start?.0;
        let start = extent.end.saturating_sub(TAIL_BYTES).max(run_start).max(extent.first);
        Some(Self { range: start.min(extent.end)..extent.end, cols: state.cols() })
    }

    pub fn is_for_secret(&self, log: &SessionLog) -> bool {
        // One raw byte becomes at most three of text.
        let view = View { format: Format::Text, max_bytes: 3 * TAIL_BYTES as usize, complete: true, cols: self.cols };
        let Ok(tail) = log.starting_at(self.range.start).page(self.range.clone(), &view) else { return false };
        tail.output.lines().last().is_some_and(asks_for_secret)
    }
}

fn asks_for_secret(line: &str) -> bool {
    let line = line.trim().to_lowercase();
    let is_code = line.contains(CODE_SIGNS) || CODE_STARTS.iter().any(|start| line.starts_with(start));
    if is_code || CHOICE_HINTS.iter().any(|hint| line.contains(hint)) {
        return false;
    }
    let before_masks = line.trim_end_matches(MASKS);
    let has_masked_answer = line[before_masks.len()..].chars().count() >= MIN_MASKS;
    let prompt = without_remarks(before_masks);
    let prompt = prompt.trim();

    // Prompt libraries begin a question with this sign, and may end it with none.
    let is_question = prompt.starts_with("? ");
    let has_label = is_question || prompt.ends_with(LABEL_ENDS);
    if has_masked_answer {
        return has_label || !prompt.contains(char::is_alphanumeric);
    }
    // Without an echo of Enter, earlier prompts are still on the line.
    let last_label = prompt.trim_end_matches(LABEL_ENDS).rsplit(": ").next().unwrap_or_default();
    has_label && names_secret(last_label)
}

/// Removes what is in brackets, such as "(will be hidden)".
fn without_remarks(text: &str) -> String {
    let mut kept = String::new();
    let mut depth = 0_usize;
    for character in text.chars() {
        match character {
            '(' | '[' => depth += 1,
            ')' | ']' => depth = depth.saturating_sub(1),
            _ if depth == 0 => kept.push(character),
            _ => {}
        }
    }
    kept
}

fn names_secret(label: &str) -> bool {
    let words: Vec<&str> =
        label.split(|character: char| !character.is_alphabetic()).filter(|word| !word.is_empty()).collect();
    for count in 1..=words.len() {
        let may_end_here = words.get(count).is_none_or(|next| WORDS_AFTER_NAME.contains(next));
        if may_end_here && ends_with_secret_name(&words[..count].join(" ")) {
            return true;
        }
    }
    false
}

fn ends_with_secret_name(text: &str) -> bool {
    // Chinese and Japanese put no space between words, so only a Latin letter before the name makes it another word.
    let mut starts = SECRET_NAMES.iter().filter_map(|name| text.strip_suffix(name));
    starts.any(|start| !start.ends_with(|character: char| character.is_ascii_alphabetic()))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_label_that_names_a_secret_or_a_masked_answer_asks_for_one() {
        for line in [
            "Password: ",
            "Password: *",
            "Username: Password:",
            "[sudo] password for ada:",
            "ada@example.com's password: ",
            "Password for 'https://ada@example.com': ",
            "Enter passphrase (empty for no passphrase): ",
            "Enter same passphrase again:",
            "NPM_TOKEN:",
            "Enter your API key (will be hidden): ",
            "? Password: [input is hidden] ",
            "? Enter your password [input is masked]",
            "? What is your PIN? **",
            "? Paste your authentication token: ********",
            "? Password › ",
            "Magic word: ••••",
            "│  ▪▪▪▪",
            "Mot de passe : ",
            "请输入密码：",
        ] {
            assert!(asks_for_secret(line), "{line}");
        }
    }

    #[test]
    fn shells_pagers_and_other_questions_do_not() {
        for line in [
            "",
            ":",
            "* ",
            "ada@host:~/secret$ ",
            "bash-5.2$ echo password:",
            "bash-5.2$ ls ***",
            ">>> if password:",
            "...     if token:",
            "In [3]: if password:",
            "secret=# ",
            "password.txt (END)",
            "/password:",
            "Username: ",
            "Token name: ",
            "Password: Name:",
            "Compass:",
            "Note: my password",
            "? Save the password? (Y/n)",
            "Wrong password, press any key to go on:",
        ] {
            assert!(!asks_for_secret(line), "{line}");
        }
    }
}
