//! zsh.

use super::bourne::{BourneShell, ScriptLoader};
use super::scripts;

pub const ZSH: BourneShell = BourneShell {
    scripts: &scripts::ZSH,
    loader: ScriptLoader::ZDotDirVariable,
    live_args: &["+Z", "-i", "-s"],
    no_rc_args: &["-f", "+o", "aliases"],
    builtin_prefix: "builtin",
    // `set -x` writes to where stderr was before the `eval`, so it is switched on only inside.
    run_line: "builtin unsetopt xtrace; __shelld_begin && [[ -n 1 ]]; builtin eval \"$__shelld_trace $__shelld_command\" <>\"$__shelld_tty\" >&0 2>&0; __shelld_end\n",
    direct_run_line: None,
};
