//! The driver that bash, zsh and sh share. They differ in their scripts, and in how they are made to load them.

use std::ffi::OsStr;
use std::path::Path;

use shelld_keeper::{COMMAND_FILE, SHELL_INPUT};

use super::driver::{Driver, EXPORTS_END, Invocation, LiveDriver, MAX_ARGUMENT_BYTES, StartContext};
use super::git_editor::{EDITOR, NO_EDITOR, may_edit_with_git};
use super::replacement::may_replace_shell;
use super::scripts::{self, Scripts};

const SCRIPT_FILE: &str = "script";
const EXEC_FILE: &str = "exec.sh";
/// A live shell may replace itself with any of these, so its folder has the script of each.
const LIVE_SCRIPTS: [(ScriptLoader, &Scripts); 3] = [
    (ScriptLoader::RcFileArgument, &scripts::BASH),
    (ScriptLoader::ZDotDirVariable, &scripts::ZSH),
    (ScriptLoader::EnvVariable, &scripts::SH),
];

pub struct BourneShell {
    pub scripts: &'static Scripts,
    pub loader: ScriptLoader,
    /// Arguments that make it interactive without a line editor.
    pub live_args: &'static [&'static str],
    /// Arguments that keep a one-shot from loading any rc file.
    pub no_rc_args: &'static [&'static str],
    /// The word before a builtin that keeps a function of the same name from running.
    pub builtin_prefix: &'static str,
    /// In this line, `&&` keeps `set -e` from acting on the previous exit code. The `eval` is at top level, because
    /// inside a function `declare` would make local variables.
    pub run_line: &'static str,
    /// A quicker line, for scripts that keep the terminal open as stdout from revision 1 on.
    pub direct_run_line: Option<&'static str>,
}

/// How a shell is told to load our script in place of its rc file.
#[derive(Clone, Copy)]
pub enum ScriptLoader {
    RcFileArgument,
    ZDotDirVariable,
    EnvVariable,
}

impl ScriptLoader {
    /// The scripts know these names too.
    fn file_name(&self) -> &'static str {
        match self {
            Self::RcFileArgument => "init.bash",
            Self::ZDotDirVariable => ".zshrc",
            Self::EnvVariable => "init.sh",
        }
    }
}

impl BourneShell {
    fn direct_run_line(&self, script_revision: u32) -> Option<&'static str> {
        self.direct_run_line.filter(|_| script_revision >= 1)
    }

    /// Has the shell load its own of the `scripts` as its rc file. Each begins with variables that describe the session.
    fn load_script(&self, scripts: &[(ScriptLoader, String)], context: &StartContext<'_>, args: &[&str]) -> Invocation {
        let path = context.folder.join(self.loader.file_name());
        let mut invocation = Invocation::default();
        // The script puts back the user's own value of the variable that loaded it.
        let mut replaced_value = None;
        match self.loader {
            ScriptLoader::RcFileArgument => invocation.add_args(&["--rcfile", &path.to_string_lossy()]),
            ScriptLoader::ZDotDirVariable => {
                invocation.env.push(("ZDOTDIR", context.folder.into()));
                // Ubuntu's own zshrc, which comes before our script, would run compinit, and that may ask a question.
                invocation.env.push(("skip_global_compinit", "1".into()));
                replaced_value = context.environment.get("ZDOTDIR");
            }
            ScriptLoader::EnvVariable => {
                // The shell expands ENV, which would mangle a path with a `$` in it.
                invocation.env.push(("ENV", "$__shelld_init".into()));
                invocation.env.push(("__shelld_init", path.into()));
                replaced_value = context.environment.get("ENV");
            }
        }
        invocation.add_args(args);

        let variables = session_variables(context, replaced_value.unwrap_or_default());
        for (loader, script) in scripts {
            invocation.files.push((loader.file_name(), [&variables, script.as_bytes()].concat()));
        }
        invocation
    }

    /// The arguments that run a command without the rc files.
    fn plain_one_shot_args(&self, context: &StartContext<'_>, command: &str) -> Vec<String> {
        // No argument keeps bash from loading BASH_ENV, or zsh the system's zshenv.
        let may_move = match self.loader {
            ScriptLoader::RcFileArgument => context.environment.get("BASH_ENV").is_some(),
            ScriptLoader::ZDotDirVariable => true,
            ScriptLoader::EnvVariable => false,
        };
        let mut command = command.to_owned();
        if may_move {
            let cwd = quote_path(context.cwd);
            command = format!("[[ . -ef {cwd} ]] || builtin cd -- {cwd} || builtin exit 126; {command}");
        }
        let no_rc_args = if context.is_for_host { &[] } else { self.no_rc_args };
        let flags = no_rc_args.iter().chain(&["-c", "--"]);
        flags.map(|flag| flag.to_string()).chain([command]).collect()
    }
}

impl Driver for BourneShell {
    fn one_shot(&self, context: &StartContext<'_>, command: &str) -> Invocation {
        let mut argument = command.to_owned();
        let mut script_file = None;
        if command.len() > MAX_ARGUMENT_BYTES {
            script_file = Some((SCRIPT_FILE, command.into()));
            argument = format!(". {}", quote_path(&context.folder.join(SCRIPT_FILE)));
        }
        let plain_args = self.plain_one_shot_args(context, &argument);
        let mut invocation = Invocation::default();
        if context.rc {
            let again: Vec<String> = plain_args.iter().map(|arg| quote_text(arg)).collect();
            let (command, again) = (quote_text(command), quote_text(&again.join(" ")));
            let script = format!("__shelld_command={command} __shelld_again={again}\n{}", self.scripts.one_shot());
            invocation = self.load_script(&[(self.loader, script)], context, &["-i", "-c", "--", &argument]);
            invocation.add_loading_file();
        } else {
            invocation.args = plain_args;
        }
        invocation.files.extend(script_file);
        invocation
    }

    fn live(&self) -> Option<&dyn LiveDriver> {
        // The scripts need a FIFO and a terminal with a path.
        if cfg!(unix) { Some(self) } else { None }
    }
}

impl LiveDriver for BourneShell {
    fn start(&self, context: &StartContext<'_>) -> Invocation {
        let mut args = self.live_args.to_vec();
        args.push(context.nonce);
        let mut invocation =
            self.load_script(&LIVE_SCRIPTS.map(|(loader, scripts)| (loader, scripts.live())), context, &args);
        invocation.files.push((EXEC_FILE, include_str!("exec.sh").into()));
        invocation
    }

    fn command_file(&self, run: u64, command: &str) -> String {
        let execs = if may_replace_shell(command) { "1" } else { "" };
        let mut file = format!("__shelld_run={run} __shelld_command={} __shelld_execs={execs}\n", quote_text(command));
        if may_edit_with_git(command) {
            // The shell of an earlier release has no script for the editor.
            let editor = quote_text(EDITOR);
            file +=
                &format!("case ${{SHELLD_EDITOR:+1}}${{GIT_EDITOR-}} in 1{NO_EDITOR}) GIT_EDITOR={editor} ;; esac\n");
        }
        file + "return\n"
    }

    fn run_line(&self, script_revision: u32) -> &'static str {
        self.direct_run_line(script_revision).unwrap_or(self.run_line)
    }

    fn exports_line(&self, file: &Path) -> Option<String> {
        let file = quote_path(file);
        let builtin = self.builtin_prefix;
        // `|| :` keeps a failure from a trap on ERR. The shell itself writes the end, when `env` is no job any more.
        Some(format!("\n{{ /usr/bin/env -0 || :; {builtin} printf '%s\\000' {EXPORTS_END}; }} >|{file} || :\n"))
    }

    fn end_mark_line(&self, run: u64, script_revision: u32) -> String {
        let has_terminal_open = self.direct_run_line(script_revision).is_some();
        let redirection = if has_terminal_open { "" } else { " >|\"$__shelld_tty\"" };
        format!("\n__shelld_end {run}{redirection}\n")
    }
}

fn session_variables(context: &StartContext<'_>, replaced_value: &OsStr) -> Vec<u8> {
    let mut assignments = Vec::new();
    for (name, value) in [
        ("nonce", OsStr::new(context.nonce)),
        ("shell", context.shell.as_os_str()),
        ("tty", context.terminal.as_os_str()),
        ("folder", context.folder.as_os_str()),
        ("lines", context.folder.join(SHELL_INPUT).as_os_str()),
        ("command_file", context.folder.join(COMMAND_FILE).as_os_str()),
        ("rc", OsStr::new(if context.rc { "all" } else { "" })),
        ("workspace", context.workspace.as_os_str()),
        ("start_folder", context.cwd.as_os_str()),
        ("kept", OsStr::new(&context.environment.kept_names().join(" "))),
        ("previous", replaced_value),
    ] {
        assignments.extend(format!("__shelld_{name}=").bytes());
        assignments.extend(quote(value));
        assignments.push(b'\n');
    }
    assignments
}

fn quote(word: &OsStr) -> Vec<u8> {
    let pieces: Vec<&[u8]> = word.as_encoded_bytes().split(|byte| *byte == b'\'').collect();
    let escaped = pieces.join(br"'\''".as_slice());
    [b"'", escaped.as_slice(), b"'"].concat()
}

fn quote_path(path: &Path) -> String {
    quote_text(&path.to_string_lossy())
}

pub(super) fn quote_text(text: &str) -> String {
    String::from_utf8_lossy(&quote(text.as_ref())).into_owned()
}
