//! A command that runs beyond the walls, beside its session's confined shell.
//!
//! It has a terminal of its own, because on the shell's a process inside could read what is typed for it.

use std::fs::File;
use std::io;
use std::process::Command;

use super::terminal::Terminal;
use crate::channel::Launch;

pub struct Outside {
    pub terminal: Terminal,
    pub output: File,
    pub pid: u32,
}

impl Outside {
    pub fn start(launch: &Launch) -> io::Result<Self> {
        let terminal = Terminal::open()?;
        if let Some((cols, rows)) = launch.size {
            terminal.resize(cols, rows)?;
        }
        let mut command = command_for(launch);
        terminal.give_control(&mut command, launch.descriptor_limit)?;
        let output = terminal.reader()?;
        Ok(Self { pid: command.spawn()?.id(), terminal, output })
    }
}

pub fn command_for(launch: &Launch) -> Command {
    let mut command = Command::new(&launch.program);
    command.args(&launch.args).env_clear().envs(launch.variables()).current_dir(&launch.cwd);
    command
}
