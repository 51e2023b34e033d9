//! Tells whether `kill` reaches only the caller's own jobs.

use super::Walker;
use crate::arg::Arg;
use crate::effect::Other;
use crate::table::Call;

/// The flags that take the signal as the next word.
const SIGNAL_FLAGS: [&str; 3] = ["-s", "-n", "--signal"];
const LIST_FLAGS: [&str; 4] = ["-l", "-L", "--list", "--table"];

impl Walker<'_> {
    pub(super) fn walk_kill(&mut self, call: &Call) {
        let args = &call.args[1..];
        let targets: Vec<&Arg> = if call.entry.is_cmdlet() {
            if !call.unlisted.is_empty() {
                self.add_effect(Other::SignalsAnyProcess);
                return;
            }
            call.values.iter().map(|(_, arg)| arg).collect()
        } else {
            if sends_no_signal(args) {
                return;
            }
            without_signal(args).iter().collect()
        };
        if !targets.is_empty() && targets.iter().all(|target| self.is_own_job(target)) {
            self.add_effect(Other::StopsOwnJob);
        } else {
            self.add_effect(Other::SignalsAnyProcess);
        }
    }

    fn is_own_job(&self, target: &Arg) -> bool {
        if target.is_own_job {
            return true;
        }
        if !target.is_exact() {
            return false;
        }
        if target.text.starts_with('%') {
            return true;
        }
        // With a dash it is the group that the process leads. Some programs read a leading zero as octal.
        let digits = target.text.strip_prefix('-').unwrap_or(&target.text);
        let is_decimal = digits.starts_with(|first| matches!(first, '1'..='9'));
        is_decimal && digits.parse().is_ok_and(|pid| pid > 1 && (self.context.is_own_process)(pid))
    }
}

/// Whether `kill` only lists signals, or tests with signal 0 whether processes exist.
fn sends_no_signal(args: &[Arg]) -> bool {
    let is = |arg: &Arg, texts: &[&str]| arg.is_exact() && texts.contains(&arg.text.as_str());
    let targets = match args {
        [flag, ..] if is(flag, &LIST_FLAGS) => return true,
        [flag, targets @ ..] if is(flag, &["-0"]) => targets,
        [flag, signal, targets @ ..] if is(flag, &SIGNAL_FLAGS) && is(signal, &["0"]) => targets,
        _ => return false,
    };
    // A later flag would replace the signal, as in `kill -0 -s KILL 1`. With one word there is no target for it.
    match targets {
        [dashes, ..] if is(dashes, &["--"]) => true,
        [only] if !only.may_be_several() => true,
        _ => targets.iter().all(|target| target.is_exact_or_numeric() && !target.text.starts_with('-')),
    }
}

/// The arguments after the signal and `--`. Only the first can name a signal, so the `-1` of `-9 -1` stays.
fn without_signal(args: &[Arg]) -> &[Arg] {
    let is_signal = |text: &str| !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_alphanumeric());
    let rest = match args {
        [flag, signal, rest @ ..] if SIGNAL_FLAGS.contains(&flag.text.as_str()) && signal.is_exact() => rest,
        [flag, rest @ ..] if flag.is_exact() && flag.text.strip_prefix('-').is_some_and(is_signal) => rest,
        _ => args,
    };
    match rest {
        [dashes, targets @ ..] if dashes.text == "--" => targets,
        _ => rest,
    }
}
