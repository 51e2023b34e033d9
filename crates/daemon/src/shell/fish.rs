//! fish, which can read commands only from the terminal and so serves for one-shots alone.

use super::{Dialect, Invocation, MAX_ARGUMENT_BYTES, Setting};

const SCRIPT_FILE: &str = "script.fish";

pub struct Fish;

impl Dialect for Fish {
    fn one_shot(&self, setting: &Setting<'_>, command: &str) -> Invocation {
        let mut invocation = Invocation::default();
        invocation.args.extend((!setting.rc).then(|| "--no-config".to_owned()));
        if command.len() <= MAX_ARGUMENT_BYTES {
            invocation.args.extend(["-c".into(), command.into()]);
        } else {
            invocation.files.push((SCRIPT_FILE, command.into()));
            invocation.args.push(setting.folder.join(SCRIPT_FILE).to_string_lossy().into_owned());
        }
        invocation
    }
}
