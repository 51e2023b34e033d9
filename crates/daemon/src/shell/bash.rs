//! bash.

use super::bourne::{BourneShell, ScriptLoader};
use super::scripts;

pub const BASH: BourneShell = BourneShell {
    scripts: &scripts::BASH,
    loader: ScriptLoader::RcFileArgument,
    live_args: &["--noediting", "-i", "-s"],
    no_rc_args: &["--norc"],
    builtin_prefix: "builtin",
    // The blank line lets bash recover from an open quote.
    // `&&` keeps a trap on ERR from firing again for the `eval`. After a plain one it would switch `set -e` off.
    run_line: "{ __shelld_begin && [[ $__shelld_tty ]]; builtin eval -- \"$__shelld_command\" <&1 >&0 2>&0 && [[ $__shelld_tty ]]; __shelld_end; } 1<>\"$__shelld_tty\"\n\n",
    // Opening the terminal is slow. A user's traps leave out what has `__shelld_` in it.
    direct_run_line: Some(
        "__shelld_begin && [[ __shelld_ ]]; builtin eval -- \"$__shelld_command\" <&1 >&0 2>&0 && [[ __shelld_ ]]; __shelld_end\n\n",
    ),
};
