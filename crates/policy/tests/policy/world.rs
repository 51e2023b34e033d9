//! A machine that exists only in memory, with a workspace at `/home/me/app`.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use shelld_policy::{Context, FileSystem, Judgement, Placement, Policy, System, judge};
use shelld_protocol::{Action, Decision, GrantRule};

pub const HOME: &str = "/home/me";
pub const WORKSPACE: &str = "/home/me/app";

pub const OPEN: &str = "profile = 'open'\n";

pub const CONFINED: &str = "profile = 'confined'\n";

/// The placement of a command in a confined session.
pub const INSIDE: Placement = Placement::Inside { may_leave: true, is_read_only: false };

pub fn policy(text: &str) -> Policy {
    Policy::parse(text.as_bytes(), Path::new("/home/me/.config/shelld/policy.toml"), Path::new(HOME)).unwrap()
}

/// The text of one `[[rule]]`.
pub fn rule(decision: &str, fields: &str) -> String {
    format!("[[rule]]\n{fields}\ndecision = '{decision}'\n")
}

pub fn input(program: &str, text: Option<&str>) -> Action {
    Action::input(Default::default(), program, text.map(Into::into))
}

pub struct World {
    pub policy: Policy,
    pub grants: Vec<GrantRule>,
    pub placement: Placement<'static>,
    pub workspace: PathBuf,
    pub temp_dirs: Vec<PathBuf>,
    pub own_dirs: Vec<PathBuf>,
    pub search_path: String,
    pub system: System,
    /// Each file, and where it points if it is a link.
    pub files: BTreeMap<PathBuf, Option<PathBuf>>,
    /// What some of the files hold.
    pub contents: BTreeMap<PathBuf, String>,
}

impl World {
    pub fn new(text: &str) -> Self {
        Self {
            policy: policy(text),
            grants: Vec::new(),
            placement: Placement::Unconfined("the session is an old one"),
            workspace: WORKSPACE.into(),
            temp_dirs: vec!["/tmp".into()],
            own_dirs: vec!["/home/me/.config/shelld".into(), "/home/me/.local/state/shelld".into()],
            search_path: "/usr/bin:/bin".into(),
            system: System::Linux,
            contents: BTreeMap::new(),
            files: ["README.md", "node_modules/.bin/tsc"].map(|name| (Path::new(WORKSPACE).join(name), None)).into(),
        }
    }

    pub fn profile(name: &str) -> Self {
        Self::new(&format!("profile = '{name}'"))
    }

    /// A confined session under the `confined` profile, with more text for the policy.
    pub fn confined(text: &str) -> Self {
        Self { placement: INSIDE, ..Self::new(&format!("{CONFINED}{text}")) }
    }

    /// Adds files, by paths that are absolute or in the workspace.
    pub fn with_files(mut self, paths: impl IntoIterator<Item = impl AsRef<Path>>) -> Self {
        self.files.extend(paths.into_iter().map(|path| (self.workspace.join(path), None)));
        self
    }

    pub fn with_links(mut self, links: &[(&str, &str)]) -> Self {
        self.files.extend(links.iter().map(|(path, target)| (self.workspace.join(path), Some(target.into()))));
        self
    }

    /// The paths at or under `folder`.
    fn paths_from(&self, folder: &Path) -> impl Iterator<Item = &PathBuf> {
        self.files.range(folder.to_owned()..).map(|(path, _)| path).take_while(move |path| path.starts_with(folder))
    }

    pub fn context(&self) -> Context<'_> {
        Context {
            grants: &self.grants,
            placement: self.placement,
            temp_dirs: &self.temp_dirs,
            own_dirs: &self.own_dirs,
            search_path: &self.search_path,
            ..Context::bare(&self.policy, &self.workspace, Path::new(HOME), self)
        }
    }

    pub fn judge(&self, action: Action) -> Judgement {
        judge(&[action], &self.context())
    }

    pub fn decide(&self, command: &str) -> Decision {
        self.judge(Action::command(command)).verdict.decision
    }
}

impl FileSystem for World {
    fn read_link(&self, path: &Path) -> Option<PathBuf> {
        self.files.get(path).cloned().flatten()
    }

    fn list(&self, folder: &Path, limit: usize) -> Vec<String> {
        let inside = self.paths_from(folder).filter_map(|path| path.strip_prefix(folder).ok()?.iter().next());
        let mut names: Vec<String> = inside.map(|name| name.to_string_lossy().into()).collect();
        names.dedup();
        names.truncate(limit);
        names
    }

    fn is_file(&self, path: &Path) -> bool {
        self.files.contains_key(path)
    }

    fn is_dir(&self, path: &Path) -> bool {
        !self.is_file(path) && self.paths_from(path).next().is_some()
    }

    fn read(&self, path: &Path, limit: usize) -> Option<Vec<u8>> {
        self.contents.get(path).filter(|content| content.len() <= limit).map(|content| content.clone().into())
    }

    fn system(&self) -> System {
        self.system
    }
}

/// Names a command by the strictest profile that lets it through: `read`, `project` or `beyond`.
/// If none does, it is `guarded` or `denied`.
pub fn class(world: &mut World, action: &Action) -> &'static str {
    let mut decision = Decision::Ask;
    for (profile, class) in [("cautious", "read"), ("workspace", "project"), ("open", "beyond")] {
        world.policy = policy(&format!("profile = '{profile}'"));
        decision = world.judge(action.clone()).verdict.decision;
        if decision == Decision::Allow {
            return class;
        }
    }
    if decision == Decision::Deny { "denied" } else { "guarded" }
}

/// One line for each action that is not of the `expected` class.
pub fn misclassified(world: &mut World, expected: &str, actions: impl IntoIterator<Item = Action>) -> Vec<String> {
    let mut lines = Vec::new();
    for action in actions {
        let found = class(world, &action);
        if found == expected {
            continue;
        }
        // The most telling reason is that of the widest profile that does not let it through.
        let profile = match found {
            "read" | "project" => "cautious",
            "beyond" => "workspace",
            _ => "open",
        };
        world.policy = policy(&format!("profile = '{profile}'"));
        let reason = world.judge(action.clone()).verdict.reason;
        lines.push(format!("{:?} is {found}, not {expected}: {reason}", action.to_string()));
    }
    lines
}

/// Asserts the class of each command, as `shell` reads it.
#[track_caller]
pub fn assert_class_in(world: &mut World, shell: &str, expected: &str, commands: &[&str]) {
    let action = |text: &&str| Action::Command {
        command: (*text).into(),
        cwd: None,
        shell: Some(shell.into()),
        env: None,
        has_unjudged_input: None,
    };
    let wrong = misclassified(world, expected, commands.iter().map(action));
    assert!(wrong.is_empty(), "\n{}", wrong.join("\n"));
}

#[track_caller]
pub fn assert_class(expected: &str, commands: &[&str]) {
    assert_class_in(&mut World::new(""), "bash", expected, commands);
}

#[track_caller]
pub fn assert_decision(world: &World, decision: Decision, commands: &[&str]) {
    let wrong: Vec<_> =
        commands.iter().map(|text| (text, world.decide(text))).filter(|(_, got)| *got != decision).collect();
    assert!(wrong.is_empty(), "not {decision:?}: {wrong:#?}");
}

/// `allow`, `ask` or `deny`, followed by ` outside` if the command would leave the walls.
pub fn outcome(context: &Context, action: Action) -> String {
    let verdict = judge(&[action], context).verdict;
    let place = if verdict.outside { " outside" } else { "" };
    format!("{:?}{place}", verdict.decision).to_lowercase()
}

#[track_caller]
pub fn assert_outcome(context: &Context, expected: &str, commands: &[&str]) {
    let outcomes = commands.iter().map(|text| (text, outcome(context, Action::command(*text))));
    let wrong: Vec<_> = outcomes.filter(|(_, got)| got != expected).collect();
    assert!(wrong.is_empty(), "not {expected}: {wrong:#?}");
}
