//! Turns each kind of action into steps.

use std::borrow::Cow;
use std::path::Path;

use shelld_protocol::{Action, Env, Syntax, canonical_host, name_keys, shorten};

use crate::effect::{Access, Effect, FileUse, Opaque, Other};
use crate::http_method::Method;
use crate::paths::{LastLink, Paths, Unresolved, normalize};
use crate::rules::shell_quote;
use crate::step::{GrantWidth, MAX_TEXT_CHARS, Step};
use crate::syntax::program_name;
use crate::url::Url;
use crate::walk::Walker;
use crate::{Context, Placement, agent_key, file_url, input};

const CTRL_C: &str = "\x03";

pub(crate) fn steps(action: &Action, context: &Context, paths: &Paths) -> Vec<Step> {
    let walker_in = |cwd: &Path| Walker::new(context, paths, context.cwd.join(cwd));
    let mut step = Step::default();
    match action {
        Action::Command { command, cwd, shell, env, has_unjudged_input } => {
            let mut walker = walker_in(cwd.as_deref().unwrap_or(context.cwd));
            walker.start_shell(shell.as_deref(), env.as_ref());
            walker.walk_command_line(command);
            let mut steps = walker.finish();
            if *has_unjudged_input == Some(true) {
                mark_bare_shells(&mut steps);
            }
            agent_key::mark_steps(&mut steps, context);
            return steps;
        }
        Action::Create { shell, cwd, env } => {
            let mut walker = walker_in(cwd);
            walker.start_shell(Some(shell), env.as_ref());
            return walker.finish();
        }
        Action::ReadFile { path } => step.effects.push(file_effect(path, Access::Read, context, paths)),
        Action::WriteFile { path, is_delete, .. } => {
            let access = if *is_delete == Some(true) { Access::Delete } else { Access::Write };
            step.effects.push(file_effect(path, access, context, paths));
        }
        Action::Fetch { url } => {
            for path in file_url::paths(url) {
                step.effects.push(file_effect(Path::new(&path), Access::Read, context, paths));
            }
            if step.effects.is_empty() {
                step.effects.push(Effect::Url {
                    url: Box::new(Url::parse(url)),
                    sends_data: false,
                    method: Method::GET,
                });
            }
        }
        Action::Input { program, text, .. } => step = input_step(program_name(program), text.as_deref()),
        Action::SearchWeb { .. } => step.effects.push(Other::SearchesWeb.into()),
        Action::Interrupt { .. } | Action::Close { .. } | Action::Evict { .. } => return Vec::new(),
        Action::Connect { host, port } => {
            step.effects.push(Effect::Connect { host: canonical_host(host), port: *port })
        }
        Action::Unknown => step.effects.push(Opaque::UnknownAction.into()),
    }
    step.bound = step.effects.iter().find_map(|effect| match effect {
        Effect::Opaque(Opaque::Bound(bound)) => Some(*bound),
        _ => None,
    });
    step.text = shorten(action.to_string().trim_end(), MAX_TEXT_CHARS);
    vec![step]
}

/// A bare shell or interpreter runs whatever is typed into it, so it is opaque if nobody judges that.
fn mark_bare_shells(steps: &mut [Step]) {
    for step in steps.iter_mut().filter(|step| step.grant_width == GrantWidth::Nothing) {
        step.effects.push(Opaque::RunsUnjudgedInput.into());
    }
}

/// The steps of a line that is typed into an interactive shell.
pub(crate) fn typed_line_steps(line: &str, shell: &str, context: &Context, paths: &Paths) -> Vec<Step> {
    let mut walker = Walker::new(context, paths, context.cwd.into());
    walker.use_syntax_of(shell);
    walker.walk_command_line(line);
    let mut steps = walker.finish();
    agent_key::mark_steps(&mut steps, context);
    if let Some(rewrite) = input::line_rewrite(line, shell) {
        let step = Step {
            text: shorten(&name_keys(line), MAX_TEXT_CHARS),
            shell_effects: vec![Opaque::RewrittenLine(rewrite).into()],
            // The same keys may mean something else next time.
            grant_width: GrantWidth::Nothing,
            ..Step::default()
        };
        steps.insert(0, step);
    }
    steps
}

fn input_step(program: &str, text: Option<&str>) -> Step {
    let mut step = Step::default();
    // No `input_to` rule may keep Ctrl-C from a program.
    if text != Some(CTRL_C) {
        step.input_to = Some(program.into());
    }
    if text.is_some_and(|text| !input::is_harmless(text, program)) {
        step.effects.push(Other::InputMayRun { program: program.into() }.into());
        if Syntax::of(program).is_some() {
            step.grant_width = GrantWidth::SameRequest;
        }
    }
    step
}

fn file_effect(path: &Path, access: Access, context: &Context, paths: &Paths) -> Effect {
    let absolute = match path.strip_prefix("~") {
        Ok(inside_home) => context.home.join(inside_home),
        Err(_) => match paths.system.native_path(&path.to_string_lossy()) {
            Cow::Owned(native) => native.into(),
            Cow::Borrowed(_) => context.cwd.join(path),
        },
    };
    let last_link = if access == Access::Delete { LastLink::Keep } else { LastLink::Follow };
    let real = match paths.resolve(&absolute, last_link, &[]) {
        Ok(real) => real,
        Err(Unresolved::Special) => return Opaque::UnresolvablePath.into(),
        Err(Unresolved::Bound(bound)) => return Opaque::Bound(bound).into(),
    };
    let is_recursive = access == Access::Delete && context.fs.is_dir(&real);
    Effect::File(FileUse { access, path: real, written_path: normalize(&absolute), is_recursive })
}

/// Whether all that the action can do is stop a program or end a session.
pub(crate) fn only_stops(action: &Action) -> bool {
    match action {
        Action::Input { text, .. } => text.as_deref() == Some(CTRL_C),
        Action::Interrupt { .. } | Action::Close { .. } | Action::Evict { .. } => true,
        _ => false,
    }
}

/// The part that the walls play for these actions. They hold only what happens in a session, and only a single command
/// can leave them.
pub(crate) fn placement<'a>(actions: &[Action], context: &Context<'a>) -> Placement<'a> {
    let is_one_command = matches!(actions, [Action::Command { .. }]);
    let is_done_by_caller = |action: &Action| {
        matches!(action, Action::ReadFile { .. } | Action::WriteFile { .. } | Action::Fetch { .. } | Action::Unknown)
    };
    match context.placement {
        same @ (Placement::Unconfined(_) | Placement::Restoring) => same,
        _ if actions.iter().any(is_done_by_caller) => Placement::Unconfined("the caller does this itself"),
        Placement::Inside { may_leave, is_read_only } => {
            Placement::Inside { may_leave: may_leave && is_one_command, is_read_only }
        }
        Placement::Outside if is_one_command && !context.read_only => Placement::Outside,
        Placement::Outside => Placement::Unconfined("the caller asked to leave them"),
    }
}

/// The pattern of an `outside` grant. It names the folder, since the same words do something else in another.
pub(crate) fn outside_pattern(action: &Action, context: &Context, paths: &Paths) -> String {
    let folder = match action {
        Action::Command { cwd: Some(cwd), .. } => paths.real_path(&context.cwd.join(cwd)),
        _ => paths.real_path(context.cwd),
    };
    let request = request_pattern(action, context);
    // A request that looks as if it named a folder must not pass for one that does.
    if folder == context.workspace && !request.starts_with("[in ") {
        return request;
    }
    format!("[in {}] {request}", shell_quote(&[folder.to_string_lossy().into()]))
}

/// The `host:port` in the pattern of a `request` grant for a connection.
pub(crate) fn connection_in_request(pattern: &str) -> Option<&str> {
    pattern.strip_prefix("[connect to ")?.strip_suffix(']')
}

/// The pattern of a `request` grant for this action.
pub(crate) fn request_pattern(action: &Action, context: &Context) -> String {
    match action {
        Action::Command { command, env, shell, .. } => {
            let mut pattern = env_prefix(env.as_ref());
            // A grant holds for all ordinary shells, but not for another program that stands in for one.
            if let Some(shell) = shell
                && (Syntax::of(shell).is_none() || Path::new(shell).starts_with(context.workspace))
            {
                pattern += &format!("[{shell}] ");
            }
            pattern + command
        }
        Action::Create { env, .. } => format!("{}[{action}]", env_prefix(env.as_ref())),
        // A key's name could also be typed as text, so only the bytes tell two requests apart.
        Action::Input { program, text: Some(text), .. } => format!("[type into {program}: {text}]"),
        Action::ReadFile { path } => format!("[read {}]", context.cwd.join(path).display()),
        Action::WriteFile { path, is_delete, .. } => {
            let verb = if *is_delete == Some(true) { "delete" } else { "write" };
            format!("[{verb} {}]", context.cwd.join(path).display())
        }
        _ => format!("[{action}]"),
    }
}

fn env_prefix(env: Option<&Env>) -> String {
    let mut prefix = String::new();
    for (name, value) in env.into_iter().flatten() {
        let assignment = shell_quote(&[format!("{name}={value}")]);
        prefix += &format!("[{assignment}] ");
    }
    prefix
}
