//! fish, which can read commands only from the terminal and so serves for one-shots alone.

use std::path::Path;

use super::driver::{Driver, Invocation, LOADING_FILE, MAX_ARGUMENT_BYTES, StartContext};

const SCRIPT_FILE: &str = "script.fish";

pub struct Fish;

impl Driver for Fish {
    fn one_shot(&self, context: &StartContext<'_>, command: &str) -> Invocation {
        let mut invocation = Invocation::default();
        if context.rc {
            // This runs after the configuration and before the command.
            invocation.add_args(&["-C", &after_config(context)]);
            invocation.add_loading_file();
            let kept = context.environment.kept_names().into_iter();
            let values = kept.filter_map(|name| Some(format!("{name}={}", context.environment.get(name)?.display())));
            invocation.env.push(("__shelld_values", values.collect::<Vec<_>>().join("\x1f").into()));
        } else {
            invocation.add_args(&["--no-config"]);
        }
        if command.len() <= MAX_ARGUMENT_BYTES {
            invocation.add_args(&["-c", command]);
        } else {
            invocation.files.push((SCRIPT_FILE, command.into()));
            invocation.args.push(context.folder.join(SCRIPT_FILE).to_string_lossy().into_owned());
        }
        invocation
    }
}

/// Puts back the variables that the configuration must not change, lets hooks such as direnv's run, and returns to the
/// folder. The values come in a variable, so that no secret is among the arguments.
fn after_config(context: &StartContext<'_>) -> String {
    let (folder, loading) = (quote(context.cwd), quote(&context.folder.join(LOADING_FILE)));
    let names = context.environment.kept_names().join(" ");
    let script = include_str!("once.fish");
    format!("set -l __shelld_folder {folder}; set -l __shelld_kept {names}\n{script}true >{loading}")
}

fn quote(path: &Path) -> String {
    format!("'{}'", path.to_string_lossy().replace('\\', r"\\").replace('\'', r"\'"))
}
