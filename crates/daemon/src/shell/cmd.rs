//! cmd.exe, for one-shots alone.
//!
//! It does not undo the quoting that other programs do, and takes one line only. So the command goes by batch file.

use super::driver::{Driver, Invocation, StartContext};

const SCRIPT_FILE: &str = "script.cmd";
/// Code page 65001 makes cmd read the command, and print its output, as UTF-8.
const PROLOGUE: &str = "@echo off\r\nset SHELLD_SCRIPT=\r\n\"%SystemRoot%\\System32\\chcp.com\" 65001 >nul\r\n";
/// An AutoRun command may have moved.
const RETURN_TO_FOLDER: &str = "cd /d \"%SHELLD_FOLDER%\" || exit /b 126\r\nset SHELLD_FOLDER=\r\n";
/// A batch file that merely ends does not always pass on its last error.
const EPILOGUE: &str = "\r\n\r\nexit /b %errorlevel%\r\n";

pub struct Cmd;

impl Driver for Cmd {
    fn one_shot(&self, context: &StartContext<'_>, command: &str) -> Invocation {
        let lines = command.lines().collect::<Vec<_>>().join("\r\n");
        // A variable carries the path's quotes past the command line.
        let path = format!("\"{}\"", context.folder.join(SCRIPT_FILE).display());
        let mut invocation = Invocation::default();
        let mut prologue = PROLOGUE.to_owned();
        if context.rc {
            prologue += RETURN_TO_FOLDER;
            invocation.env.push(("SHELLD_FOLDER", context.cwd.into()));
        } else {
            invocation.add_args(&["/d"]);
        }
        invocation.add_args(&["/c", "%SHELLD_SCRIPT%"]);
        invocation.env.push(("SHELLD_SCRIPT", path.into()));
        invocation.files.push((SCRIPT_FILE, format!("{prologue}{lines}{EPILOGUE}").into()));
        invocation
    }
}
