//! Flags that several verbs share, and their parsers.

use std::env;
use std::path::PathBuf;
use std::time::Duration;

use clap::{Args, ValueEnum};
use shelld_protocol::{Env, Format, Until, limits};

use crate::context::absolute;
use crate::failure::Result;
use crate::show;

/// The longest duration that a flag takes.
const LONGEST: Duration = Duration::from_secs(365 * 24 * 3600);

/// How a new session starts.
#[derive(Args)]
#[group(id = "start")]
#[command(next_help_heading = "New session")]
pub struct Start {
    /// A name to use instead of the id
    #[arg(long)]
    pub name: Option<String>,
    /// The shell, by name or path [default: the configured one, else bash]
    #[arg(long)]
    pub shell: Option<String>,
    /// The starting folder [default: the current folder, or the one given as --workspace]
    #[arg(long, value_name = "DIR")]
    cwd: Option<PathBuf>,
    /// Set a variable; it is judged like an assignment before the command
    #[arg(short, long, value_name = "NAME=VALUE", value_parser = assignment)]
    env: Vec<(String, String)>,
    /// Load the shell's rc files, as `create` does by default
    #[arg(long, overrides_with = "no_rc")]
    rc: bool,
    /// Skip the shell's rc files, as `run` does by default
    #[arg(long)]
    no_rc: bool,
    /// The terminal's width
    #[arg(long, value_parser = side())]
    pub cols: Option<u16>,
    /// The terminal's height
    #[arg(long, value_parser = side())]
    pub rows: Option<u16>,
}

impl Start {
    pub fn cwd(&self) -> Result<Option<PathBuf>> {
        self.cwd.as_deref().map(absolute).transpose()
    }

    pub fn env(&self) -> Option<Env> {
        (!self.env.is_empty()).then(|| self.env.iter().cloned().collect())
    }

    pub fn rc(&self) -> Option<bool> {
        (self.rc || self.no_rc).then_some(self.rc)
    }
}

/// This program's environment, less what JSON cannot carry.
pub fn own_env() -> Env {
    let mut variables = Env::new();
    for (name, value) in env::vars_os() {
        match (name.to_str(), value.to_str()) {
            // Windows keeps the folder of each drive under names like `=C:`.
            (Some(name), _) if name.starts_with('=') => {}
            (Some(name), Some(value)) => drop(variables.insert(name.into(), value.into())),
            _ => show::note(format_args!("the variable {} is left out: it is not valid UTF-8", name.display())),
        }
    }
    variables
}

/// How a call is judged.
#[derive(Args)]
#[command(next_help_heading = "Approval")]
pub struct Ask {
    /// Why this is wanted, shown to the person who is asked
    #[arg(long, value_name = "TEXT")]
    pub reason: Option<String>,
    /// Deny anything but reads
    #[arg(long)]
    read_only: bool,
    /// Wait this long for a person to approve elsewhere, instead of asking here or exiting with 126 at once
    #[arg(long, value_name = "SECONDS", value_parser = seconds)]
    pub approval_wait: Option<Duration>,
}

impl Ask {
    pub fn read_only(&self) -> Option<bool> {
        self.read_only.then_some(true)
    }

    pub fn wait_ms(&self) -> Option<u64> {
        Some(self.approval_wait.map_or(0, millis))
    }
}

/// When to stop following output, and how to print it.
#[derive(Args)]
#[command(next_help_heading = "Waiting and output")]
pub struct Wait {
    /// Stop waiting after this long and exit with 124; the command runs on
    #[arg(long, value_name = "SECONDS", value_parser = seconds)]
    pub wait: Option<Duration>,
    /// Stop waiting when the output matches, and exit with 0
    #[arg(short, long, value_name = "REGEX", allow_hyphen_values = true)]
    pub pattern: Option<String>,
    /// What to wait for
    #[arg(long, value_name = "WHAT")]
    until: Option<UntilFlag>,
    /// How to print the output [default: text; for `run` at a terminal, ansi]
    #[arg(long)]
    format: Option<FormatFlag>,
    /// With --json: the most bytes of output in the result [default: 16384]
    #[arg(long, value_name = "N", requires = "json")]
    pub max_bytes: Option<usize>,
}

#[derive(Clone, Copy, ValueEnum)]
enum UntilFlag {
    /// The command has ended or waits for input
    Settled,
    /// The command has ended
    Exit,
    /// There is new output
    Output,
}

#[derive(Clone, Copy, ValueEnum)]
enum FormatFlag {
    /// No escapes, and redrawn lines in their last form
    Text,
    /// Escapes kept
    Ansi,
    /// The program's own bytes; in JSON, as base64
    #[value(alias = "base64")]
    Raw,
}

impl Wait {
    /// What the flags ask to wait for, if they do.
    pub fn until(&self) -> Option<Until> {
        match self.until {
            Some(UntilFlag::Settled) => Some(Until::Settled),
            Some(UntilFlag::Exit) => Some(Until::Exit),
            Some(UntilFlag::Output) => Some(Until::Output),
            None => self.pattern.is_some().then_some(Until::Exit),
        }
    }

    pub fn format(&self) -> Option<Format> {
        self.format.map(|format| match format {
            FormatFlag::Text => Format::Text,
            FormatFlag::Ansi => Format::Ansi,
            FormatFlag::Raw => Format::Base64,
        })
    }
}

pub fn millis(duration: Duration) -> u64 {
    duration.as_nanos().div_ceil(1_000_000) as u64
}

pub fn side() -> impl clap::builder::TypedValueParser<Value = u16> {
    clap::value_parser!(u16).range(1..=i64::from(limits::TERMINAL_SIDE))
}

/// Seconds, or a number with `ms`, `s`, `m` or `h`.
pub fn seconds(text: &str) -> std::result::Result<Duration, String> {
    let units = [("ms", 0.001), ("s", 1.0), ("m", 60.0), ("h", 3600.0)];
    let with_unit = units.into_iter().find_map(|(unit, scale)| Some((text.strip_suffix(unit)?, scale)));
    let (number, scale) = with_unit.unwrap_or((text, 1.0));
    let duration = number.parse::<f64>().ok().and_then(|number| Duration::try_from_secs_f64(number * scale).ok());
    duration.filter(|duration| *duration <= LONGEST).ok_or_else(|| "give a time such as 30, 0.5, 500ms or 2m".into())
}

fn assignment(text: &str) -> std::result::Result<(String, String), String> {
    let pair = text.split_once('=').filter(|(name, _)| !name.is_empty());
    pair.map(|(name, value)| (name.into(), value.into())).ok_or_else(|| "give it as NAME=VALUE".into())
}

/// The script that the words of a command line stand for: one word is a script, several are a program and arguments.
pub fn script(words: &[String], shell: Option<&str>) -> String {
    if let [script] = words {
        return script.clone();
    }
    let name = shell.and_then(|shell| std::path::Path::new(shell).file_stem()).map(|name| name.to_ascii_lowercase());
    if name.map_or(cfg!(windows), |name| name == "pwsh" || name == "powershell") {
        return powershell_call(words);
    }
    // An argument cannot hold NUL, which is all that quoting refuses.
    shlex::Quoter::new().allow_nul(true).join(words.iter().map(String::as_str)).unwrap_or_default()
}

fn powershell_call(words: &[String]) -> String {
    let is_plain = |word: &str| !word.is_empty() && word.chars().all(|c| c.is_alphanumeric() || "-_/\\".contains(c));
    let quote = |word: &String| {
        if is_plain(word) {
            return word.clone();
        }
        // PowerShell also ends a string at a typographic quote.
        let doubled = word.chars().flat_map(|c| std::iter::repeat_n(c, if "'‘’‚‛".contains(c) { 2 } else { 1 }));
        format!("'{}'", doubled.collect::<String>())
    };
    let call = if words.first().is_some_and(|program| is_plain(program)) { "" } else { "& " };
    format!("{call}{}", words.iter().map(quote).collect::<Vec<_>>().join(" "))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn times_take_fractions_and_units() {
        for (text, ms) in [("30", 30_000), ("0.5", 500), ("250ms", 250), ("2m", 120_000), ("1h", 3_600_000)] {
            assert_eq!(seconds(text).map(millis), Ok(ms), "{text}");
        }
        for text in ["", "soon", "-1", "nan", "inf", "1e12", "5d"] {
            assert!(seconds(text).is_err(), "{text}");
        }
    }

    #[test]
    fn several_words_are_quoted_for_the_shell_that_reads_them() {
        let check = |words: &[&str], shell, expected: &str| {
            assert_eq!(script(&words.iter().map(|word| word.to_string()).collect::<Vec<_>>(), Some(shell)), expected);
        };
        check(&["ls | wc"], "bash", "ls | wc");
        check(&["echo", "a b", "~", "$x", ""], "bash", "echo 'a b' '~' '$x' ''");
        check(&["Get-Item", "-Path", "it's $x"], "/opt/pwsh", "Get-Item -Path 'it''s $x'");
        check(&["my tool.exe", "a"], "PowerShell.exe", "& 'my tool.exe' a");
    }
}
