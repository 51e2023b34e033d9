//! Tells whether a host that runs only trusted hooks trusts shelld's, and what `init` has done to that.

use super::{Program, home_folder, hooks};
use crate::hosts::{HookTrust, Host, Operation, SettingKind};

pub const HOW_TO_GRANT: &str = "type /hooks";

/// The hooks in the host's file, at one moment. A host that needs no trust has none here.
pub struct Trust(Vec<HookTrust>);

impl Trust {
    pub fn read(host: &Host) -> Self {
        let hooks = || {
            let read = host.hook?.trust?;
            let settings = (host.settings)(&home_folder().ok()?, Operation::Remove).ok()?;
            let setting = settings.iter().find(|setting| matches!(setting.kind, SettingKind::Hook(_)))?;
            Some(read(&setting.file))
        };
        Self(hooks().unwrap_or_default())
    }

    pub fn covers(&self, event: &str, position: (usize, usize)) -> bool {
        self.0.iter().any(|hook| hook.is_trusted && hook.event == event && hook.position == position)
    }

    /// The entries that run shelld's hook.
    pub fn ours(&self, program: &Program) -> Vec<&HookTrust> {
        self.0.iter().filter(|hook| hooks::runs_hook(&hook.command, program)).collect()
    }

    /// What to tell the user, if `before` was read before the files were changed and this one after.
    pub fn notes(&self, before: &Self, host: &Host, program: &Program) -> Vec<String> {
        let title = host.title;
        let grant = format!("start {title} and {HOW_TO_GRANT}");
        let ours = self.ours(program);
        let (trusted_now, others_now) = self.count_trusted(program);
        let (trusted_before, others_before) = before.count_trusted(program);
        let mut notes = Vec::new();
        if ours.iter().any(|hook| !hook.is_trusted) {
            notes.push(if trusted_now < trusted_before {
                format!("This change has lost your trust in the hook, so {title} now skips it silently: {grant}.")
            } else if trusted_now > 0 {
                format!("{title} trusts only some of the hook's entries. To trust the others too, {grant}.")
            } else {
                format!("{title} skips the hook silently until you trust it: {grant}.")
            });
        } else if !ours.is_empty() {
            notes.push(format!("{title} trusts the hook."));
        }
        if ours.iter().any(|hook| !hook.is_enabled) {
            notes.push(format!("The hook is switched off in {title}. To switch it on, {grant}."));
        }
        if others_now < others_before {
            notes.push(format!("Hooks of your own have moved up in the file, and so have lost your trust: {grant}."));
        }
        notes
    }

    /// How many of shelld's entries are trusted, and how many others.
    fn count_trusted(&self, program: &Program) -> (usize, usize) {
        let all = self.0.iter().filter(|hook| hook.is_trusted).count();
        let ours = self.ours(program).iter().filter(|hook| hook.is_trusted).count();
        (ours, all - ours)
    }
}
