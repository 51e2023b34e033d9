//! What the policy wants of the walls.

mod hosts;
mod openings;

use std::path::{Path, PathBuf};

use globset::GlobBuilder;
pub use hosts::known_hosts;
pub(crate) use openings::Openings;
use shelld_protocol::Walls;

use crate::Context;
use crate::names::{NAMES, PathList};
use crate::paths::Paths;
use crate::rules::{PathAccess, escape_path, is_device, why_not_writable};
use crate::syntax::is_name;

/// Whether the profile, whatever `read_only` says, asks for new sessions to be confined.
pub fn wants_walls(context: &Context) -> bool {
    context.profile_choice(&Paths::new(context)).wants_walls
}

/// The error is a clause that says why this workspace cannot be confined.
pub fn walls(context: &Context) -> Result<Walls, String> {
    let paths = &Paths::new(context);
    if paths.home().starts_with(paths.workspace) {
        return Err(format!("the workspace {} is the home folder, or holds it", paths.workspace.display()));
    }
    let own_dirs: Vec<_> = context.own_dirs.iter().map(|folder| paths.real_path(folder)).collect();
    let openings = Openings::new(context, paths);
    for path in openings.write.iter().chain(&openings.caches) {
        if let Some(why) = why_not_writable(path, paths.home(), &own_dirs) {
            return Err(format!("`[confine]` would make {} writable, which {why}", path.display()));
        }
    }
    let is_still_real = |folder: &PathBuf| paths.real_path(folder) == *folder;
    let is_temp_dir =
        |folder: &&PathBuf| folder.parent().is_some() && **folder != paths.home() && is_still_real(folder);

    let mut walls = Walls {
        workspace: paths.workspace.into(),
        home: paths.home().into(),
        temp_dirs: paths.temp_dirs.iter().filter(is_temp_dir).cloned().collect(),
        hidden: own_dirs.iter().map(|folder| escape_path(folder)).collect(),
        write: openings.write,
        caches: openings.caches,
        private: openings.private,
        devices: openings.devices.into_iter().filter(|path| is_device(path)).collect(),
        ..Walls::default()
    };
    add_built_in_globs(&mut walls, paths);
    add_rule_globs(&mut walls, context, paths);

    // The built-in names for any depth are about what the workspace holds, and not about the folders above it.
    let placed_secrets = walls.secrets.iter().filter(|glob| glob.starts_with('/'));
    if placed_secrets.chain(&walls.hidden).any(|glob| glob_covers(glob, paths.workspace)) {
        return Err(format!("the workspace {} lies in a folder that the walls hide", paths.workspace.display()));
    }
    Ok(walls)
}

/// Whether a variable that was exported inside may be passed to a command outside.
pub fn is_safe_outside(name: &str) -> bool {
    let lists = &NAMES.variables;
    if !is_name(name) {
        return false;
    }
    if lists.harmless.contains(name) {
        return true;
    }
    // Some programs, such as npm, read their variables in any letter case.
    let upper_case = name.to_ascii_uppercase();
    let unsafe_lists = [&lists.powerful, &lists.powerful_in_zsh, &lists.program_names, &lists.unsafe_outside];
    !unsafe_lists.iter().any(|list| list.contains(name) || list.contains(&upper_case))
}

fn add_built_in_globs(walls: &mut Walls, paths: &Paths) {
    let lists = &NAMES.paths;
    for list in [&lists.secret, &NAMES.walls.secret] {
        walls.secrets.extend(globs(list, paths));
        walls.secrets.extend(globs_at_top_of_home(list, paths));
        walls.secrets.extend(link_targets(list, paths));
    }

    walls.not_secrets.extend(globs(&lists.not_secret, paths));
    walls.not_secrets.extend(globs_at_top_of_home(&lists.not_secret, paths));
    let environments = [paths.workspace, paths.home()].map(|folder| folder.join(".env"));
    let environments = environments.iter().filter(|path| paths.is_python_environment(path));
    walls.not_secrets.extend(environments.map(|path| escape_path(path)));

    walls.active_settings.extend(globs(&NAMES.walls.active_settings, paths));
    for list in [&lists.settings, &NAMES.walls.active_settings] {
        walls.settings.extend(globs(list, paths));
        walls.settings.extend(link_targets(list, paths));
    }
    walls.settings.extend(paths.own_link_targets().iter().map(|target| escape_path(target)));

    for globs in [&mut walls.secrets, &mut walls.settings] {
        globs.sort();
        globs.dedup();
    }
}

fn add_rule_globs(walls: &mut Walls, context: &Context, paths: &Paths) {
    walls.not_secrets.extend(context.policy.confine.show.iter().flat_map(|pattern| pattern.written_globs(paths)));
    let rule_patterns = context.deny_and_ask_rules().filter_map(|rule| rule.matcher.path_pattern());
    for pattern in rule_patterns.chain(context.hidden_paths()) {
        let list = if pattern.access == PathAccess::Write { &mut walls.read_only } else { &mut walls.hidden };
        list.extend(pattern.globs(paths));
    }
}

/// The cell has a `/proc` of its own, and treats git's files in a way of its own.
fn patterns(list: &PathList) -> impl Iterator<Item = &str> {
    list.written().filter(|pattern| !pattern.starts_with("/proc/") && !Path::new(pattern).starts_with(".git"))
}

fn globs(list: &PathList, paths: &Paths) -> Vec<String> {
    let mut globs = Vec::new();
    for pattern in patterns(list) {
        if !pattern.starts_with(['/', '~']) {
            globs.push(format!("**/{pattern}"));
            continue;
        }
        let (folder, name) = pattern.rsplit_once('/').unwrap_or_default();
        let folder = paths.real_named_path(&paths.in_home(folder));
        globs.push(format!("{}/{name}", escape_path(&folder)));
    }
    globs
}

/// A glob for any depth holds only in the workspace, but `.netrc` and its like are mostly found in the home folder.
fn globs_at_top_of_home(list: &PathList, paths: &Paths) -> Vec<String> {
    let names = patterns(list).filter(|pattern| !pattern.starts_with(['/', '~']));
    names.map(|name| format!("{}/{name}", escape_path(paths.home()))).collect()
}

fn link_targets(list: &PathList, paths: &Paths) -> Vec<String> {
    let links = paths.links_listed_in(list);
    links.iter().filter(|link| !link.path.ends_with(".git")).map(|link| escape_path(&link.target)).collect()
}

/// Whether a glob of [`Walls`] matches the path, or a folder above it.
pub fn glob_covers(glob: &str, path: &Path) -> bool {
    // Most globs are ruled out by their text before the first wildcard, which is far quicker than compiling them.
    let fixed = glob.split(['*', '?', '[', '{', '\\']).next().unwrap_or_default();
    if !path.to_string_lossy().starts_with(fixed) {
        return false;
    }
    let Ok(glob) = GlobBuilder::new(glob).literal_separator(true).build() else { return true };
    let matcher = glob.compile_matcher();
    path.ancestors().any(|folder| matcher.is_match(folder))
}
