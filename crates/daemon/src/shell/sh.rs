//! dash, and whatever else is called `sh`.

use super::bourne::{BourneShell, ScriptLoader};
use super::scripts;

pub const SH: BourneShell = BourneShell {
    scripts: &scripts::SH,
    loader: ScriptLoader::EnvVariable,
    live_args: &["-i", "-s"],
    no_rc_args: &[],
    builtin_prefix: "command",
    run_line: "\n__shelld_begin && :; command eval \" $__shelld_command\" <>\"$__shelld_tty\" >&0 2>&0; __shelld_end\n",
    direct_run_line: None,
};
