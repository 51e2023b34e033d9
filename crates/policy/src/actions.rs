//! Actions to steps.

use std::path::Path;

use shelld_protocol::{Action, shorten};

use crate::effect::{Access, Breadth, Effect, FileUse, Step};
use crate::places::{Places, tidy};
use crate::profile::Reach;
use crate::rules::quoted;
use crate::syntax::{Dialect, program_name};
use crate::url::Url;
use crate::walk::Walker;
use crate::{Context, input};

pub(crate) fn steps(action: &Action, context: &Context, places: &Places) -> Vec<Step> {
    let walker = |cwd: Option<&Path>| {
        Walker::new(places, context.search_path, context.cwd.join(cwd.unwrap_or(context.cwd)), context.home)
    };
    let mut step = Step::default();
    match action {
        Action::Command { command, cwd, shell, env } => {
            let mut walker = walker(cwd.as_deref());
            walker.start(shell.as_deref(), env.as_ref());
            walker.command(command);
            return walker.finish();
        }
        Action::Create { shell, cwd, env } => {
            let mut walker = walker(Some(cwd));
            walker.start(Some(shell), env.as_ref());
            return walker.finish();
        }
        Action::ReadFile { path } => step.effects.push(file(path, Access::Read, context, places)),
        Action::WriteFile { path, is_delete, .. } => {
            let access = if *is_delete == Some(true) { Access::Delete } else { Access::Write };
            step.effects.push(file(path, access, context, places));
        }
        Action::Fetch { url } => step.effects.push(match Url::parse(url, "https") {
            local if local.scheme == "file" => file(Path::new(&local.path), Access::Read, context, places),
            _ => Effect::Url { url: url.clone(), sends: false },
        }),
        Action::Input { program, text, .. } => {
            let program = program_name(program);
            step.input_to = Some(program.into()).filter(|_| text.as_deref() != Some("\x03"));
            if text.as_deref().is_some_and(|text| !input::is_harmless(text, program)) {
                step.effects.push(Effect::beyond(format!("is text that {program} may run as a command")));
                step.breadth = if Dialect::of(program).is_some() { Breadth::Request } else { Breadth::Words };
            }
        }
        Action::SearchWeb { .. } => step.effects.push(Effect::Other(Reach::Read, "searches the web".into())),
        Action::Interrupt { .. } | Action::Close { .. } | Action::Evict { .. } => return Vec::new(),
        Action::Unknown => step.effects.push(Effect::opaque("is not understood by this release")),
    }
    step.text = shorten(action.to_string().trim_end(), 200);
    vec![step]
}

fn file(path: &Path, access: Access, context: &Context, places: &Places) -> Effect {
    let path = path.strip_prefix("~").map_or_else(|_| context.cwd.join(path), |inside| context.home.join(inside));
    match places.resolve(&path, access != Access::Delete, &[]) {
        Some(real) => {
            let is_recursive = access == Access::Delete && context.fs.is_dir(&real);
            Effect::File(FileUse { access, path: real, named: tidy(&path), is_recursive })
        }
        None => Effect::opaque("names a path that cannot be followed"),
    }
}

/// The text by which a `request` grant knows an action again.
pub(crate) fn identity(action: &Action, context: &Context) -> String {
    let settings = |env: &Option<shelld_protocol::Env>| {
        env.iter()
            .flatten()
            .map(|(name, value)| format!("[{}] ", quoted(&[format!("{name}={value}")])))
            .collect::<String>()
    };
    match action {
        Action::Command { command, env, shell, .. } => {
            let shell = shell
                .as_ref()
                .filter(|shell| Dialect::of(shell).is_none() || Path::new(shell).starts_with(context.workspace));
            format!("{}{}{command}", settings(env), shell.map(|shell| format!("[{shell}] ")).unwrap_or_default())
        }
        Action::Create { env, .. } => format!("{}[{action}]", settings(env)),
        Action::ReadFile { path } => format!("[read {}]", context.cwd.join(path).display()),
        Action::WriteFile { path, is_delete, .. } => {
            format!(
                "[{} {}]",
                if *is_delete == Some(true) { "delete" } else { "write" },
                context.cwd.join(path).display()
            )
        }
        _ => format!("[{action}]"),
    }
}
