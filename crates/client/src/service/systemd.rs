//! A systemd user service with socket activation.

use std::path::{Path, PathBuf};

use shelld_protocol::HOME_VARIABLE;

use super::{Backend, Definition, Result, Setup, tool, with_lines};

const UNITS: &str = ".config/systemd/user";
const SERVICE: &str = "shelld.service";
const SOCKET: &str = "shelld.socket";
/// systemd cannot listen at a longer path. The daemon can, so then there is no socket unit.
const SOCKET_PATH_BYTES: usize = 107;

pub struct Systemd;

impl Backend for Systemd {
    fn places(&self, user_home: &Path) -> Vec<PathBuf> {
        let units = user_home.join(UNITS);
        vec![units.join(SERVICE), units.join("default.target.wants").join(SERVICE)]
    }

    fn companions(&self, user_home: &Path) -> Vec<PathBuf> {
        vec![user_home.join(UNITS).join(SOCKET)]
    }

    fn define(&self, user_home: &Path, setup: &Setup) -> Result<Vec<Definition>> {
        let mut start = self.program_setting(&setup.program);
        start.extend(setup.home.iter().map(|home| self.home_setting(home)));
        start.extend(setup.search_path.iter().map(|folders| variable("PATH", folders)));
        let service =
            with_lines(include_str!("../../../../systemd/shelld.service"), &[("ExecStart=", start.trim_end())]);
        // This setting takes the rest of its line as it is, quotes and backslashes too.
        let listen = format!("ListenStream={}", setup.socket.replace('%', "%%"));
        let socket = with_lines(include_str!("../../../../systemd/shelld.socket"), &[("ListenStream=", &listen)]);
        let define = |name: &str, text: String| Definition { path: user_home.join(UNITS).join(name), text };
        Ok(if setup.socket.len() <= SOCKET_PATH_BYTES {
            vec![define(SERVICE, service), define(SOCKET, socket)]
        } else {
            let alone = service.lines().filter(|line| !line.ends_with(SOCKET)).map(|line| format!("{line}\n"));
            vec![define(SERVICE, alone.collect())]
        })
    }

    fn home_setting(&self, home: &str) -> String {
        variable(HOME_VARIABLE, home)
    }

    fn program_setting(&self, program: &str) -> String {
        if program.chars().all(|character| character.is_ascii_alphanumeric() || "/._-".contains(character)) {
            format!("ExecStart={program}\n")
        } else if program.contains(['"', '\'', '\\', '$']) {
            // systemd takes these in an argument, and not in the program's own path.
            format!("ExecStart=/bin/sh -c 'exec \"$$0\"' {}\n", quote(&program.replace('$', "$$")))
        } else {
            format!("ExecStart={}\n", quote(program))
        }
    }

    fn enable(&self, files: &[PathBuf]) -> Result<()> {
        systemctl(&["daemon-reload"])?;
        systemctl(&[&["enable"], units(files)].concat())
    }

    fn disable(&self, files: &[PathBuf]) -> Result<()> {
        systemctl(&[&["disable", "--now"], units(files)].concat())
    }

    fn forget(&self) {
        let _ = systemctl(&["daemon-reload"]);
    }

    fn check_enabled(&self) -> Result<()> {
        systemctl(&["is-enabled", SERVICE])
    }

    fn start(&self) -> Result<()> {
        systemctl(&["start", SERVICE])
    }

    fn restart(&self) -> Result<()> {
        systemctl(&["restart", SERVICE])
    }
}

/// Without files of its own, the user has enabled a package's two units.
fn units(files: &[PathBuf]) -> &'static [&'static str] {
    if files.len() == 1 { &[SERVICE] } else { &[SOCKET, SERVICE] }
}

fn systemctl(args: &[&str]) -> Result<()> {
    tool::run("systemctl", &[&["--user"], args].concat())
}

fn variable(name: &str, value: &str) -> String {
    format!("Environment={}\n", quote(&format!("{name}={value}")))
}

fn quote(text: &str) -> String {
    format!("\"{}\"", text.replace('\\', r"\\").replace('"', "\\\"").replace('%', "%%"))
}
