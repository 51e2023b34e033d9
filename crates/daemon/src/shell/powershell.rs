//! PowerShell.

use std::path::Path;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use shelld_keeper::{COMMAND_FILE, SHELL_INPUT};

use super::driver::{Driver, Invocation, LOADING_FILE, LiveDriver, MAX_ARGUMENT_BYTES, StartContext};
use super::git_editor::{EDITOR, may_edit_with_git};
use super::scripts::LOAD_MARKER;

const INIT_FILE: &str = "init.ps1";
const SCRIPT_FILE: &str = "script.ps1";
const READ_HOST: &str = include_str!("read_host.ps1");
/// Without a byte order mark, Windows PowerShell reads a file in the ANSI code page.
const BOM: &str = "\u{feff}";

pub struct PowerShell;

/// Our scripts load the profiles themselves.
fn base_invocation() -> Invocation {
    let mut invocation = Invocation::default();
    invocation.add_args(&["-NoLogo", "-NoProfile"]);
    if cfg!(windows) {
        invocation.add_args(&["-ExecutionPolicy", "Bypass"]);
    }
    invocation
}

impl Driver for PowerShell {
    fn one_shot(&self, context: &StartContext<'_>, command: &str) -> Invocation {
        let mut invocation = base_invocation();
        let mut script = format!(" {command}{}", include_str!("once.ps1"));
        if script.len() > MAX_ARGUMENT_BYTES || context.rc && must_come_first(command) {
            invocation.files.push((SCRIPT_FILE, format!("{BOM}{script}").into()));
            script = format!(". {}", quote(&context.folder.join(SCRIPT_FILE)));
        }
        let mut init = load_profiles(context);
        if context.rc {
            invocation.add_loading_file();
            init += &format!("[IO.File]::WriteAllText({}, '')\n", quote(&context.folder.join(LOADING_FILE)));
        }
        if wants_read_host(command) {
            init += READ_HOST;
        }
        if !init.is_empty() {
            invocation.files.push((INIT_FILE, format!("{BOM}{init}").into()));
            script = format!(". {};{script}", quote(&context.folder.join(INIT_FILE)));
        }
        invocation.args.extend(["-Command".into(), script]);
        invocation
    }

    fn live(&self) -> Option<&dyn LiveDriver> {
        Some(self)
    }

    fn is_single_threaded(&self) -> bool {
        false
    }
}

impl LiveDriver for PowerShell {
    fn start(&self, context: &StartContext<'_>) -> Invocation {
        let variables = [
            ("nonce", quote(context.nonce.as_ref())),
            ("lines", quote(&context.folder.join(SHELL_INPUT))),
            ("command_file", quote(&context.folder.join(COMMAND_FILE))),
            ("git_editor", quote(EDITOR.as_ref())),
        ];
        let variables = variables.map(|(name, value)| format!("$global:__shelld_{name} = {value}\n")).concat();
        let script = include_str!("live.ps1").replace(LOAD_MARKER, &load_profiles(context));
        let mut invocation = base_invocation();
        invocation.files.push((INIT_FILE, format!("{BOM}{variables}{READ_HOST}{script}").into()));
        let load = format!(". {} # {}", quote(&context.folder.join(INIT_FILE)), context.nonce);
        invocation.args.extend(["-NoExit".into(), "-Command".into(), load]);
        invocation
    }

    fn command_file(&self, run: u64, command: &str) -> String {
        let editor = if may_edit_with_git(command) { "git" } else { "" };
        format!("{run} {}\n{editor}\n", BASE64_STANDARD.encode(command))
    }

    fn run_line(&self, _: u32) -> &'static str {
        "run\n"
    }

    fn end_mark_line(&self, run: u64, _: u32) -> String {
        format!("{run}\n")
    }

    fn exit_line(&self) -> &'static str {
        "exit\n"
    }

    fn wake_keys(&self) -> &'static [u8] {
        b"\x03\r"
    }
}

/// Empty unless the profiles are wanted.
fn load_profiles(context: &StartContext<'_>) -> String {
    if !context.rc {
        return String::new();
    }
    let (folder, kept) = (quote(context.cwd), context.environment.kept_names().join("', '"));
    format!("$__shelld_start_folder = {folder}\n$__shelld_kept = '{kept}'\n{}", include_str!("rc.ps1"))
}

/// Nothing may come before `using` or `param`.
fn must_come_first(command: &str) -> bool {
    let command = command.to_ascii_lowercase();
    command.contains("using ") || command.contains("param")
}

/// A one-shot that must come first keeps the host's own `Read-Host`.
fn wants_read_host(command: &str) -> bool {
    command.to_ascii_lowercase().contains("read-host") && !must_come_first(command)
}

/// Typographic quotes close a string too, so they are doubled like the plain one.
fn quote(text: &Path) -> String {
    let mut quoted = String::from("'");
    for character in text.to_string_lossy().chars() {
        if matches!(character, '\'' | '\u{2018}'..='\u{201b}') {
            quoted.push(character);
        }
        quoted.push(character);
    }
    quoted.push('\'');
    quoted
}
