//! Text that is typed into a running program.

use crate::names::NAMES;
use crate::syntax::{self, Dialect, Fault, program_name};

/// Arrows, Page Up and Page Down, Home and End, after `ESC [` or `ESC O`.
const MOVES: [&str; 10] = ["A", "B", "C", "D", "H", "F", "1~", "4~", "5~", "6~"];
const MAX_ANSWER_DIGITS: usize = 20;

/// Whether `text` can only answer a prompt or stop a program: Ctrl-C, Ctrl-D, Escape, Enter, `y`, `n`, `yes`, `no`,
/// `q` or a number. Arrows are not among these, since what they do depends on the program.
pub fn is_short_answer(text: &str) -> bool {
    // Escape before another key is Alt with that key.
    let text = text.trim_end_matches(['\x1b', '\x03', '\x04']);
    text.split(['\n', '\r', '\x03', '\x04']).all(|line| {
        ["y", "n", "yes", "no", "q"].iter().any(|word| word.eq_ignore_ascii_case(line))
            || (line.len() <= MAX_ANSWER_DIGITS && line.bytes().all(|byte| byte.is_ascii_digit()))
    })
}

/// Whether `text` is short answers, and keys that only move about in `program`.
pub(crate) fn is_harmless(text: &str, program: &str) -> bool {
    if NAMES.programs.with_history.has(program) {
        return is_short_answer(text);
    }
    let (mut rest, mut answer) = (text, String::new());
    while let Some(character) = rest.chars().next() {
        let key = rest.strip_prefix("\x1b[").or(rest.strip_prefix("\x1bO"));
        rest = key.and_then(|key| MOVES.iter().find_map(|end| key.strip_prefix(end))).unwrap_or_else(|| {
            answer.push(character);
            &rest[character.len_utf8()..]
        });
    }
    // A blank turns a page.
    is_short_answer(answer.trim_matches(' '))
}

/// Whether the shell would run `text`, or refuse it, without prompting for more.
pub fn is_complete(text: &str, shell: &str) -> bool {
    syntax::parse(text, Dialect::of(shell).unwrap_or(Dialect::Sh), 0).fault != Some(Fault::Incomplete)
}

/// What an interactive shell would do to `line` before running it. It completes a sentence.
pub(crate) fn rewriting(line: &str, shell: &str) -> Option<&'static str> {
    let dialect = Dialect::of(shell);
    if line.contains('\t') {
        return Some("has a tab, which the shell completes");
    } else if line.contains(|c: char| c.is_control() && c != '\n') {
        return Some("has keys that edit the line or recall another");
    } else if matches!(dialect, Some(Dialect::Fish | Dialect::PowerShell)) || program_name(shell) == "dash" {
        return None;
    }
    let (mut quote, mut previous, mut characters) = (None, '\n', line.chars().peekable());
    // After any of these, history expansion and the parser may disagree on what is quoted.
    let trusts_quotes =
        !line.contains("<<") && !line.contains("$(") && !line.contains(['`', '#']) && !line.contains("$'");
    while let Some(character) = characters.next() {
        match (character, quote) {
            ('^', _) if previous == '\n' => return Some("uses history expansion"),
            ('\n', Some('\'')) => return line.contains('!').then_some("may use history expansion"),
            ('\'' | '"', _) if quote == Some(character) => quote = None,
            (_, Some('\'')) if trusts_quotes => {}
            ('\\', _) if quote != Some('\'') => drop(characters.next()),
            ('\'' | '"', None) => quote = Some(character),
            ('!', _) if previous != '$' && characters.peek().is_some_and(|next| !" \n=".contains(*next)) => {
                return Some("uses history expansion");
            }
            ('#', None) if dialect == Some(Dialect::Zsh) && " \n;&|(".contains(previous) => {
                return Some("has a `#`, which an interactive zsh may not take for a comment");
            }
            _ => {}
        }
        previous = character;
    }
    None
}

/// The shell's name, if `argv` is a shell that is given no script and no `-c`, and so reads commands from its terminal.
pub fn interactive_shell(argv: &[String]) -> Option<String> {
    let argv = if program_name(argv.first()?) == "busybox" { &argv[1..] } else { argv };
    // A login shell's name starts with a dash.
    let name = program_name(argv.first()?).trim_start_matches('-');
    let (dialect, mut args) = (Dialect::of(name)?, argv[1..].iter().map(String::as_str));
    let is_interactive =
        if dialect == Dialect::PowerShell { powershell_reads(args) } else { posix_reads(&mut args, dialect) };
    is_interactive.then(|| name.into())
}

fn posix_reads<'a>(args: &mut impl Iterator<Item = &'a str>, dialect: Dialect) -> bool {
    const WITH_VALUE: [&str; 8] = [
        "--rcfile",
        "--init-file",
        "--emulate",
        "--init-command",
        "--debug",
        "--debug-output",
        "--features",
        "--profile",
    ];
    let (letters_with_value, mut reads_input) = (
        if dialect == Dialect::Fish {
            "Cdfop"
        } else if dialect == Dialect::Bash {
            "oO"
        } else {
            "o"
        },
        false,
    );
    while let Some(arg) = args.next() {
        match arg.strip_prefix(['-', '+']) {
            Some("" | "-") => return reads_input || args.next().is_none(),
            Some(_) if arg.starts_with("--command") => return false,
            Some(_) if arg.starts_with("--") => drop(WITH_VALUE.contains(&arg).then(|| args.next())),
            Some(letters) => {
                let at = letters.find(|letter| letters_with_value.contains(letter));
                // zsh and fish take a value from the rest of the word, where the others see more flags.
                let is_joined =
                    matches!(dialect, Dialect::Zsh | Dialect::Fish) && at.is_some_and(|at| at + 1 < letters.len());
                let flags = if is_joined { &letters[..at.unwrap_or_default()] } else { letters };
                if flags.contains('c') {
                    // dash goes on to read its input.
                    return dialect == Dialect::Sh
                        && (reads_input || flags.contains('s') || args.any(|arg| arg == "-s"));
                }
                reads_input |= flags.contains('s');
                if at.is_some() && !is_joined {
                    args.next();
                }
            }
            None => return reads_input,
        }
    }
    true
}

fn powershell_reads<'a>(mut args: impl Iterator<Item = &'a str>) -> bool {
    const WITH_VALUE: [&str; 10] = [
        "executionpolicy",
        "ep",
        "workingdirectory",
        "wd",
        "inputformat",
        "outputformat",
        "windowstyle",
        "settingsfile",
        "configurationname",
        "custompipename",
    ];
    while let Some(arg) = args.next() {
        let Some(flag) = arg.strip_prefix('-').map(|flag| flag.trim_start_matches('-').to_ascii_lowercase()) else {
            return false;
        };
        if flag.len() > 2 && "noexit".starts_with(&flag) {
            return true;
        } else if ["command", "file", "encodedcommand", "ec"].iter().any(|name| name.starts_with(&flag)) {
            return args.next() == Some("-");
        } else if flag.len() > 1 && WITH_VALUE.iter().any(|name| name.starts_with(&flag)) {
            args.next();
        }
    }
    true
}
