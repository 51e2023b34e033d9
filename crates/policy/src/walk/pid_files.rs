//! Reads the process id that an earlier command has saved in a file, for `kill $(cat app.pid)`.

use super::Walker;
use crate::arg::{Arg, Value};
use crate::bounds::MAX_PID_FILE_BYTES;
use crate::effect::{Access, Effect, Other};
use crate::step::Step;
use crate::syntax::{Body, Redirect, RedirectTarget, Statement, bare_text};
use crate::table::{Call, Prints, Role};

impl Walker<'_> {
    pub(super) fn pid_printed_by(&mut self, call: &Call) -> Value {
        let prints_file =
            matches!((call.name, call.prints), ("cat", Some(Prints::Same)) | ("head", Some(Prints::Input)));
        let mut files = call.with_role(Role::Read);
        match (files.next(), files.next()) {
            (Some(file), None) if prints_file && call.unlisted.is_empty() && !call.may_have_any_flag => {
                self.pid_in(file)
            }
            _ => Value::Unknown,
        }
    }

    /// The value is unknown unless the file holds one process id, and will still hold it when it is read.
    pub(super) fn pid_in(&mut self, file: &Arg) -> Value {
        // In a loop, in the background or under another program, a later part of the line may run first.
        let runs_in_order =
            self.forks == 0 && self.unordered_depth == 0 && self.outer_steps.iter().all(|step| step.terms.is_empty());
        if !runs_in_order || !file.is_exact() || file.pattern.is_some() || file.text == "-" {
            return Value::Unknown;
        }
        let Some(pid) = self.read_pid(file) else { return Value::Unknown };
        self.spend(self.steps.len());
        if !self.steps.iter().chain(&self.outer_steps).chain([&self.step]).all(changes_no_file) {
            return Value::Unknown;
        }
        if pid > 1 && (self.context.is_own_process)(pid) { Value::Jobs } else { Value::Number }
    }

    fn read_pid(&self, file: &Arg) -> Option<u32> {
        let path = self.paths.real_path(&self.absolute_path(file)?);
        // Elsewhere a file may change by itself, as those in `/proc` do.
        if !self.paths.is_in_workspace_or_temp(&path) {
            return None;
        }
        let content = String::from_utf8(self.paths.fs.read(&path, MAX_PID_FILE_BYTES)?).ok()?;
        let digits = content.trim_end_matches('\n');
        digits.parse().ok().filter(|_| digits.starts_with(|first| matches!(first, '1'..='9')))
    }
}

/// Whether this is `cat FILE | xargs kill`, whose second part can change no file while the first reads it.
pub(super) fn pipes_file_to_kill(pipeline: &[Statement]) -> bool {
    let [first, second] = pipeline else { return false };
    let (Some(reader), Some(killer)) = (plain_words(first), plain_words(second)) else { return false };
    matches!(reader[..], ["cat", _]) && matches!(killer[..], ["xargs", "kill", ..] | ["xargs", "-r", "kill", ..])
}

/// Gives `None` for a statement that expands a variable, runs another command or redirects to a file.
fn plain_words(statement: &Statement) -> Option<Vec<&str>> {
    let Body::Simple { assignments, words } = &statement.body else { return None };
    let discards = |redirect: &Redirect| matches!(&redirect.target, RedirectTarget::Write(path) if bare_text(path) == Some("/dev/null"));
    if !assignments.is_empty() || !statement.redirects.iter().all(discards) {
        return None;
    }
    words.iter().map(|word| bare_text(word)).collect()
}

fn changes_no_file(step: &Step) -> bool {
    step.all_effects().all(|effect| match effect {
        Effect::File(file) => file.access == Access::Read,
        other => matches!(other, Effect::Assign { .. } | Effect::Other(Other::StopsOwnJob)),
    })
}
