//! bash, zsh and dash. They differ in their scripts, and in how they are made to load them.

use std::ffi::OsStr;

use shelld_keeper::{COMMAND_FILE, SHELL_INPUT};

use super::{Dialect, Invocation, LiveDialect, MAX_ARGUMENT_BYTES, Setting};

const SCRIPT_FILE: &str = "script";

pub struct Posix {
    live_script: &'static str,
    one_shot_script: &'static str,
    loader: Loader,
    /// Arguments that make it interactive without a line editor.
    live_args: &'static [&'static str],
    /// Arguments that keep a one-shot from loading any rc file.
    bare_args: &'static [&'static str],
    /// `&& :` keeps `set -e` from minding the old status.
    /// The `eval` is at top level, or `declare` would be lost.
    line: &'static str,
}

enum Loader {
    RcFile,
    ZDotDir,
    Env,
}

pub const BASH: Posix = Posix {
    live_script: include_str!("live.bash"),
    one_shot_script: include_str!("once.bash"),
    loader: Loader::RcFile,
    live_args: &["--noediting", "-i", "-s"],
    bare_args: &["--norc"],
    // Opening the terminal is slow, so it is done once. The blank line lets bash recover from an open quote.
    line: "{ __shelld_begin && :; eval -- \"$__shelld_command\" <&1 >&0 2>&0; __shelld_end; } 1<>\"$__shelld_tty\"\n\n",
};

pub const ZSH: Posix = Posix {
    live_script: include_str!("live.zsh"),
    one_shot_script: include_str!("once.zsh"),
    loader: Loader::ZDotDir,
    live_args: &["+Z", "-i", "-s"],
    bare_args: &["-f", "+o", "aliases"],
    // `set -x` writes to where stderr was before the `eval`, so it is switched on only inside.
    line: "unsetopt xtrace; __shelld_begin && :; eval \"$__shelld_trace $__shelld_command\" <>\"$__shelld_tty\" >&0 2>&0; __shelld_end\n",
};

pub const SH: Posix = Posix {
    live_script: include_str!("live.sh"),
    one_shot_script: include_str!("once.sh"),
    loader: Loader::Env,
    live_args: &["-i", "-s"],
    bare_args: &[],
    line: "\n__shelld_begin && :; command eval \" $__shelld_command\" <>\"$__shelld_tty\" >&0 2>&0; __shelld_end\n",
};

impl Posix {
    /// Has the shell load `script` as its rc file, after the variables that tell it about the session.
    fn loading(&self, script: &str, setting: &Setting<'_>, args: &[&str]) -> Invocation {
        let name = if matches!(self.loader, Loader::ZDotDir) { ".zshrc" } else { "init" };
        let path = setting.folder.join(name);
        let mut invocation = Invocation::default();
        match self.loader {
            Loader::RcFile => invocation.args = vec!["--rcfile".into(), path.to_string_lossy().into_owned()],
            Loader::ZDotDir => invocation.env.push(("ZDOTDIR", setting.folder.into())),
            // The shell expands ENV, which would mangle a path with a `$` in it.
            Loader::Env => invocation.env.extend([("ENV", "$__shelld_init".into()), ("__shelld_init", path.into())]),
        }
        invocation.args.extend(args.iter().map(|arg| (*arg).to_owned()));

        let previous = invocation.env.first().and_then(|(name, _)| setting.environment.get(name));
        let mut contents = Vec::new();
        for (name, value) in [
            ("nonce", OsStr::new(setting.nonce)),
            ("tty", setting.terminal.as_os_str()),
            ("folder", setting.folder.as_os_str()),
            ("lines", setting.folder.join(SHELL_INPUT).as_os_str()),
            ("command_file", setting.folder.join(COMMAND_FILE).as_os_str()),
            ("rc", OsStr::new(if setting.rc { "1" } else { "" })),
            ("previous", previous.unwrap_or_default()),
        ] {
            contents.extend([b"__shelld_", name.as_bytes(), b"=", &quote(value), b"\n"].concat());
        }
        if matches!(self.loader, Loader::RcFile) {
            let argv = invocation.args.iter().map(OsStr::new);
            let words: Vec<Vec<u8>> = [setting.shell.as_os_str()].into_iter().chain(argv).map(quote).collect();
            contents.extend([&b"__shelld_argv=("[..], &words.join(&b' '), b")\n"].concat());
        }
        contents.extend(script.as_bytes());
        invocation.files.push((name, contents));
        invocation
    }
}

impl Dialect for Posix {
    fn one_shot(&self, setting: &Setting<'_>, command: &str) -> Invocation {
        let mut invocation = if setting.rc {
            self.loading(self.one_shot_script, setting, &["-i"])
        } else {
            Invocation { args: self.bare_args.iter().map(|arg| (*arg).to_owned()).collect(), ..Invocation::default() }
        };
        let script = if command.len() <= MAX_ARGUMENT_BYTES {
            command.to_owned()
        } else {
            invocation.files.push((SCRIPT_FILE, command.into()));
            format!(". {}", quote_text(&setting.folder.join(SCRIPT_FILE).to_string_lossy()))
        };
        invocation.args.extend(["-c".into(), "--".into(), script]);
        invocation
    }

    fn live(&self) -> Option<&dyn LiveDialect> {
        // The scripts need a FIFO and a terminal with a path.
        cfg!(unix).then_some(self)
    }
}

impl LiveDialect for Posix {
    fn start(&self, setting: &Setting<'_>) -> Invocation {
        self.loading(self.live_script, setting, &[self.live_args, &[setting.nonce]].concat())
    }

    fn script(&self, run: u64, command: &str) -> String {
        format!("__shelld_run={run} __shelld_command={}\nreturn\n", quote_text(command))
    }

    fn line(&self) -> &'static str {
        self.line
    }

    fn end_line(&self, run: u64) -> String {
        format!("\n__shelld_end {run} >|\"$__shelld_tty\"\n")
    }
}

fn quote(word: &OsStr) -> Vec<u8> {
    let pieces: Vec<&[u8]> = word.as_encoded_bytes().split(|byte| *byte == b'\'').collect();
    [b"'", &pieces.join(&br"'\''"[..])[..], b"'"].concat()
}

fn quote_text(text: &str) -> String {
    String::from_utf8_lossy(&quote(text.as_ref())).into_owned()
}
