//! A Windows task that runs at this user's logon.
//!
//! It is registered from XML, since `schtasks /SC ONLOGON` is for administrators. A task can neither set a variable
//! nor hide a console, so it runs PowerShell, which does both.

use std::env;
use std::path::{Path, PathBuf};

use shelld_protocol::HOME_VARIABLE;

use super::{Backend, Definition, Result, ServiceError, Setup, tool, xml};

const FILE: &str = "AppData/Local/shelld/logon-task.xml";

pub struct LogonTask;

impl Backend for LogonTask {
    fn places(&self, user_home: &Path) -> Vec<PathBuf> {
        vec![user_home.join(FILE).components().collect()]
    }

    fn define(&self, user_home: &Path, setup: &Setup) -> Result<Vec<Definition>> {
        let name = user_name()?;
        let user = env::var("USERDOMAIN").map_or_else(|_| name.clone(), |domain| format!("{domain}\\{name}"));
        let mut script = setup.home.as_deref().map(|home| self.home_setting(home)).unwrap_or_default();
        script += &self.program_setting(&setup.program);
        let text = include_str!("logon-task.xml").replace("{user}", &xml(&user)).replace("{script}", &script);
        Ok(vec![Definition { path: self.places(user_home).remove(0), text }])
    }

    fn home_setting(&self, home: &str) -> String {
        xml(&format!("$env:{HOME_VARIABLE} = {}; ", quote(home)))
    }

    fn program_setting(&self, program: &str) -> String {
        xml(&format!("& {}", quote(program)))
    }

    fn encode(&self, text: &str) -> Vec<u8> {
        "\u{feff}".encode_utf16().chain(text.encode_utf16()).flat_map(u16::to_le_bytes).collect()
    }

    fn enable(&self, files: &[PathBuf]) -> Result<()> {
        schtasks("/Create", &["/XML", &files[0].to_string_lossy(), "/F"])
    }

    fn disable(&self, _: &[PathBuf]) -> Result<()> {
        schtasks("/Delete", &["/F"]).or_else(|error| self.check_enabled().map_or(Ok(()), |()| Err(error)))
    }

    fn check_enabled(&self) -> Result<()> {
        schtasks("/Query", &[])
    }

    fn start(&self) -> Result<()> {
        schtasks("/Run", &[])
    }

    fn restart(&self) -> Result<()> {
        self.start()
    }
}

/// All users' tasks share one set of names.
fn schtasks(verb: &str, args: &[&str]) -> Result<()> {
    tool::run("schtasks", &[&[verb, "/TN", &format!("shelld-{}", user_name()?)], args].concat())
}

fn user_name() -> Result<String> {
    env::var("USERNAME").map_err(|_| ServiceError::Unusable("a logon task needs a user; set USERNAME".into()))
}

/// A PowerShell expression. It takes curved quotes for straight ones, and the scheduler would expand `%NAME%`.
fn quote(text: &str) -> String {
    let spell = |character| match character {
        '\'' | '\u{2018}'..='\u{201b}' | '%' | '"' => format!("'+[char]{}+'", u32::from(character)),
        _ => character.to_string(),
    };
    format!("('{}')", text.chars().map(spell).collect::<String>())
}
