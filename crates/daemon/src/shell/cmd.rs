//! cmd.exe, for one-shots alone.
//!
//! It does not undo the quoting that other programs do, and takes one line only. So the command goes by batch file.

use super::{Dialect, Invocation, Setting};

const SCRIPT_FILE: &str = "script.cmd";
/// What follows is read, and printed, as UTF-8.
const OPENING: &str = "@echo off\r\nset SHELLD_SCRIPT=\r\n\"%SystemRoot%\\System32\\chcp.com\" 65001 >nul\r\n";
/// A batch file that merely ends does not always pass on its last error.
const CLOSING: &str = "\r\n\r\nexit /b %errorlevel%\r\n";

pub struct Cmd;

impl Dialect for Cmd {
    fn one_shot(&self, setting: &Setting<'_>, command: &str) -> Invocation {
        let lines = command.lines().collect::<Vec<_>>().join("\r\n");
        // A variable carries the path's quotes past the command line.
        let path = format!("\"{}\"", setting.folder.join(SCRIPT_FILE).display());
        let args = (!setting.rc).then_some("/d").into_iter().chain(["/c", "%SHELLD_SCRIPT%"]);
        Invocation {
            args: args.map(str::to_owned).collect(),
            env: vec![("SHELLD_SCRIPT", path.into())],
            files: vec![(SCRIPT_FILE, format!("{OPENING}{lines}{CLOSING}").into())],
        }
    }
}
