//! Tells whether Gemini CLI runs with nobody to answer its questions.
//!
//! The hook's payload does not say so. Gemini decides it from its flags, its environment and its standard streams, so
//! those of its process are looked at.

use std::path::{Path, PathBuf};
use std::{env, process};

/// The programs that may run Gemini's script.
const RUNTIMES: &[&str] = &["node", "nodejs", "bun", "deno"];
/// Gemini has nobody to ask if one of these is `true`.
const CI_VARIABLES: &[&str] = &["CI", "GITHUB_ACTIONS"];

pub fn is_headless() -> bool {
    let Some((pid, args)) = find_gemini() else { return false };
    // An editor asks in its own window, and `-i` keeps the session open whatever else holds.
    let asking_flags = ["acp", "experimental-acp", "experimentalAcp", "i", "prompt-interactive", "promptInteractive"];
    if has_flag(&args, &asking_flags) {
        return false;
    }
    has_flag(&args, &["p", "prompt"]) || is_in_ci(pid) || lacks_terminal(pid)
}

/// The nearest Gemini above this process, and its arguments. Any number of shells and wrappers may stand between.
fn find_gemini() -> Option<(u32, Vec<String>)> {
    shelld_os::ancestry(process::id())?.into_iter().skip(1).find_map(|pid| {
        let mut words = shelld_os::argv(pid)?;
        let runtime = Path::new(words.first()?).file_stem()?.to_str()?;
        let candidates = if RUNTIMES.contains(&runtime) { &words[..] } else { &words[..1] };
        let index = candidates.iter().position(|word| is_gemini(Path::new(word)))?;
        Some((pid, words.split_off(index + 1)))
    })
}

/// The script may be named by a link of any name, or by its path in the package.
fn is_gemini(path: &Path) -> bool {
    let is_named_so = |path: &Path| {
        let mut folders = path.ancestors();
        path.file_stem().is_some_and(|name| name == "gemini")
            || folders.any(|path| path.ends_with("@google/gemini-cli"))
    };
    is_named_so(path) || (path.is_absolute() && path.canonicalize().is_ok_and(|real| is_named_so(&real)))
}

/// Finds `--name`, `--name=VALUE` and `-n`, also among joined letters such as `-yp`.
fn has_flag(args: &[String], names: &[&str]) -> bool {
    args.iter().take_while(|word| *word != "--").any(|word| {
        let (flag, value) = word.split_once('=').unwrap_or((word, ""));
        if let Some(name) = flag.strip_prefix("--") {
            return names.contains(&name) && value != "false";
        }
        let letters = flag.strip_prefix('-').filter(|letters| letters.chars().all(|c| c.is_ascii_alphabetic()));
        letters.is_some_and(|letters| names.iter().any(|name| name.len() == 1 && letters.contains(name)))
    })
}

/// Gemini may keep variables from a hook, and it may have loaded others from a file after it started.
fn is_in_ci(pid: u32) -> bool {
    let mut variables = shelld_os::environment(pid).unwrap_or_default().into_iter().chain(env::vars_os());
    variables.any(|(name, value)| value == "true" && CI_VARIABLES.iter().any(|marker| name == *marker))
}

/// Whether stdin or stdout is known to be no terminal.
fn lacks_terminal(pid: u32) -> bool {
    let is_terminal = |path: &PathBuf| {
        let path = path.to_string_lossy();
        ["/dev/pts/", "/dev/tty", "/dev/console"].iter().any(|start| path.starts_with(start))
    };
    !standard_streams(pid).iter().all(is_terminal)
}

/// What stdin and stdout are open on.
#[cfg(target_os = "linux")]
fn standard_streams(pid: u32) -> Vec<PathBuf> {
    [0, 1].iter().filter_map(|number| std::fs::read_link(format!("/proc/{pid}/fd/{number}")).ok()).collect()
}

/// `lsof` prints each name on a line that starts with `n`.
#[cfg(target_os = "macos")]
fn standard_streams(pid: u32) -> Vec<PathBuf> {
    let mut lsof = process::Command::new("/usr/sbin/lsof");
    lsof.args(["-nP", "-a", "-d", "0,1", "-Fn", "-p", &pid.to_string()]);
    let Ok(output) = lsof.output() else { return Vec::new() };
    String::from_utf8_lossy(&output.stdout)
        .lines()
        .filter_map(|line| line.strip_prefix('n'))
        .map(PathBuf::from)
        .collect()
}

#[cfg(not(any(target_os = "linux", target_os = "macos")))]
fn standard_streams(_pid: u32) -> Vec<PathBuf> {
    Vec::new()
}
