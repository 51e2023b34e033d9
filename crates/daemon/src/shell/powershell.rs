//! PowerShell.

use std::path::Path;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use shelld_keeper::{COMMAND_FILE, SHELL_INPUT};

use super::{Dialect, Invocation, LiveDialect, MAX_ARGUMENT_BYTES, Setting};

const INIT_FILE: &str = "init.ps1";
const SCRIPT_FILE: &str = "script.ps1";
/// Windows PowerShell reads a file without one in the ANSI code page.
const BOM: &str = "\u{feff}";

pub struct PowerShell;

fn invocation(loads_profiles: bool) -> Invocation {
    let mut args = vec!["-NoLogo"];
    args.extend((!loads_profiles).then_some("-NoProfile"));
    args.extend(["-ExecutionPolicy", "Bypass"].iter().filter(|_| cfg!(windows)));
    Invocation { args: args.into_iter().map(str::to_owned).collect(), ..Invocation::default() }
}

impl Dialect for PowerShell {
    fn one_shot(&self, setting: &Setting<'_>, command: &str) -> Invocation {
        let mut invocation = invocation(setting.rc);
        let mut script = format!(" {command}{}", include_str!("once.ps1"));
        if script.len() > MAX_ARGUMENT_BYTES {
            invocation.files.push((SCRIPT_FILE, format!("{BOM}{script}").into()));
            script = format!(". {}", quote(&setting.folder.join(SCRIPT_FILE)));
        }
        invocation.args.extend(["-Command".into(), script]);
        invocation
    }

    fn live(&self) -> Option<&dyn LiveDialect> {
        Some(self)
    }
}

impl LiveDialect for PowerShell {
    fn start(&self, setting: &Setting<'_>) -> Invocation {
        let variables = [
            ("nonce", quote(setting.nonce.as_ref())),
            ("lines", quote(&setting.folder.join(SHELL_INPUT))),
            ("command_file", quote(&setting.folder.join(COMMAND_FILE))),
            ("rc", format!("${}", setting.rc)),
        ];
        let variables = variables.map(|(name, value)| format!("$global:__shelld_{name} = {value}\n")).concat();
        let mut invocation = invocation(false);
        invocation.files.push((INIT_FILE, format!("{BOM}{variables}{}", include_str!("live.ps1")).into()));
        let load = format!(". {} # {}", quote(&setting.folder.join(INIT_FILE)), setting.nonce);
        invocation.args.extend(["-NoExit".into(), "-Command".into(), load]);
        invocation
    }

    fn script(&self, run: u64, command: &str) -> String {
        format!("{run} {}\n", BASE64_STANDARD.encode(command))
    }

    fn line(&self) -> &'static str {
        "run\n"
    }

    fn end_line(&self, run: u64) -> String {
        format!("{run}\n")
    }

    fn exit_line(&self) -> &'static str {
        "exit\n"
    }

    fn wake_keys(&self) -> &'static [u8] {
        b"\x03\r"
    }
}

/// Typographic quotes close a string too.
fn quote(text: &Path) -> String {
    let is_quote = |character: char| matches!(character, '\'' | '\u{2018}'..='\u{201b}');
    let doubled = |character: char| std::iter::repeat_n(character, 1 + usize::from(is_quote(character)));
    format!("'{}'", text.to_string_lossy().chars().flat_map(doubled).collect::<String>())
}
