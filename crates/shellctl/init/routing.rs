//! Sets a host up to run its own shell tool in shelld, or takes that out: the launcher, the setting that names it, and
//! any further file of shelld's own.

use std::path::{Component, Path, PathBuf};
use std::{env, fs, io};

use shelld_os::{NewFileMode, TextFile};
use shelld_protocol::{HOME_VARIABLE, ShellKind};

use super::{Change, EditResult, Program, Row, json, read_once};
use crate::hosts::routing::{LAUNCHER_FOLDER, Method, Routing};
use crate::hosts::{HookMode, Host, Operation, SettingKind};

/// A launcher below this folder stands in for the shell whose path follows, which `--remove` puts back.
const IN_PLACE_OF_PATH: &str = "in-place-of";
/// The same for a shell that the user has named without a path.
const IN_PLACE_OF_NAME: &str = "in-place-of-name";

pub struct Router<'a> {
    pub host: &'static Host,
    pub routing: &'static Routing,
    pub home: &'a Path,
    pub program: &'a Program,
    pub mode: HookMode,
}

/// What is to be done to shelld's own files, once the settings have been edited in memory.
#[derive(Default)]
pub struct OwnFiles {
    /// Nothing outside this is written or removed.
    hosts_folder: PathBuf,
    to_write: Vec<(PathBuf, String)>,
    to_remove: Vec<PathBuf>,
    pub rows: Vec<Row>,
    /// Why the host is not routed, although that was wanted.
    obstacle: Option<String>,
}

/// The key that names the launcher.
pub struct Switch {
    pub file: PathBuf,
    parent: Option<&'static str>,
    key: &'static str,
    /// Its present value.
    pub value: Option<String>,
}

impl Router<'_> {
    /// Edits the setting in `files`. Without `is_wanted`, it takes the routing out.
    pub fn plan(&self, is_wanted: bool, files: &mut Vec<TextFile>) -> EditResult<OwnFiles> {
        let switch = self.find_switch(files)?;
        let old_launcher = self.installed_launcher(switch.as_ref());
        let users_value = match (&old_launcher, &switch) {
            (Some(launcher), _) => self.replaced_by(launcher),
            (None, switch) => switch.as_ref().and_then(|switch| switch.value.clone()),
        };
        let mut own = OwnFiles { hosts_folder: (self.routing.folder)(self.home), ..OwnFiles::default() };
        let mut launcher = None;
        if is_wanted {
            match self.launcher_for(users_value.as_deref()) {
                Ok(path) => launcher = Some(path),
                Err(obstacle) => own.obstacle = Some(obstacle),
            }
        }
        if let Some(switch) = switch.filter(|_| launcher.is_some() || old_launcher.is_some()) {
            let value = launcher.as_ref().map(|path| path.to_string_lossy().into_owned()).or(users_value.clone());
            let file = read_once(&switch.file, files)?;
            file.text = json::set_text(&file.text, switch.parent, switch.key, value.as_deref())?;
            let change = Change::between(old_launcher.as_ref(), launcher.as_ref());
            own.rows.push(Row { file: switch.file, label: "shell tool", change });
        }

        let old_launcher = old_launcher.unwrap_or_else(|| self.routing.usual_launcher(self.home));
        if launcher.as_ref() != Some(&old_launcher) {
            own.set(old_launcher, "launcher", |_| None);
        }
        if let Some(launcher) = &launcher {
            own.set(launcher.clone(), "launcher", |_| Some(self.script(launcher, users_value.as_deref())));
        }
        if let Some(extra) = &self.routing.extra_file {
            let path = own.hosts_folder.join(extra.path);
            own.set(path, extra.label, |present| Some((extra.text)(launcher.as_deref()?, present)));
        }
        Ok(own)
    }

    /// The key in the first file that has it, or else in the one that `init` edits anyway.
    pub fn find_switch(&self, files: &mut Vec<TextFile>) -> EditResult<Option<Switch>> {
        let (parent, key) = match self.routing.method {
            Method::Prefix(variable) => (Some("env"), variable),
            Method::Shell(key) => (None, key),
            Method::Rewrite(_) => return Ok(None),
        };
        let mut found = None;
        // `Remove` lists every file that the host reads.
        for operation in [Operation::Remove, Operation::Install] {
            let mut settings = (self.host.settings)(self.home, operation).map_err(|failure| failure.to_string())?;
            settings.retain(|setting| matches!(setting.kind, SettingKind::Hook(_)) == parent.is_some());
            for setting in settings {
                let value = read_once(&setting.file, files).and_then(|file| json::text(&file.text, parent, key));
                let value = value.map_err(|problem| format!("{}: {problem}", setting.file.display()))?;
                let has_value = value.is_some();
                found = Some(Switch { file: setting.file, parent, key, value });
                if has_value {
                    return Ok(found);
                }
            }
        }
        Ok(found)
    }

    /// The launcher that the host would start, whether or not that is there.
    pub fn installed_launcher(&self, switch: Option<&Switch>) -> Option<PathBuf> {
        let Some(switch) = switch else {
            return Some(self.routing.usual_launcher(self.home)).filter(|path| path.exists());
        };
        let path = PathBuf::from(switch.value.as_ref()?);
        // The settings may have been copied from another home folder.
        let is_usual =
            ["shell", "bash", "zsh"].iter().any(|name| path.ends_with(Path::new(LAUNCHER_FOLDER).join(name)));
        (is_usual || self.replaced_by(&path).is_some()).then_some(path)
    }

    /// The user's own setting that a launcher stands in for.
    fn replaced_by(&self, launcher: &Path) -> Option<String> {
        let path = launcher.to_string_lossy();
        let after = |folder: &str| Some(path.split_once(&format!("/{LAUNCHER_FOLDER}/{folder}/"))?.1.to_owned());
        after(IN_PLACE_OF_PATH).map(|rest| format!("/{rest}")).or_else(|| after(IN_PLACE_OF_NAME))
    }

    /// The error says why the user's own setting must stay.
    fn launcher_for(&self, users_value: Option<&str>) -> Result<PathBuf, String> {
        let usual = self.routing.usual_launcher(self.home);
        let folder = usual.parent().unwrap_or(&usual);
        let is_replaceable = |shell: &str| {
            let kind = ShellKind::of(shell);
            matches!(kind, ShellKind::Bash | ShellKind::Zsh) && !shell.contains("..") && !shell.contains("//")
        };
        match (&self.routing.method, users_value) {
            _ if cfg!(windows) => Err("that is not possible on Windows".into()),
            (Method::Prefix(variable), value) => {
                let from_environment = env::var(variable).ok().filter(|prefix| !prefix.is_empty() && usual != *prefix);
                match value.map(str::to_owned).or(from_environment) {
                    Some(prefix) => Err(format!("{variable} is {prefix} already, and may be a guard of its own")),
                    None => Ok(usual),
                }
            }
            (Method::Shell(key), Some(shell)) if !is_replaceable(shell) => {
                Err(format!("its `{key}` is {shell}, and only bash and zsh can be routed"))
            }
            (Method::Shell(_), Some(shell)) => Ok(match shell.strip_prefix('/') {
                Some(rest) => folder.join(IN_PLACE_OF_PATH).join(rest),
                None => folder.join(IN_PLACE_OF_NAME).join(shell),
            }),
            // The host tells the model the launcher's name as that of its shell.
            (Method::Shell(_), None) if env::var("SHELL").is_ok_and(|shell| shell.ends_with("/zsh")) => {
                Ok(folder.join("zsh"))
            }
            _ => Ok(usual),
        }
    }

    fn script(&self, launcher: &Path, users_shell: Option<&str>) -> String {
        let quote = |word: &str| shlex::try_quote(word).unwrap_or_default().into_owned();
        let mut flags = String::new();
        if matches!(self.routing.method, Method::Shell(_)) {
            let name = launcher.file_name().unwrap_or_default().to_string_lossy();
            flags = format!(" --shell {}", quote(users_shell.unwrap_or(&name)));
        }
        if self.mode == HookMode::Enforce && self.host.hook.is_none() {
            flags += " --enforce";
        }
        let mut start = String::new();
        // A hook that does not pass through the launcher has only the host's variables, and the two must agree.
        if let Some(home) = self.program.home.as_ref().filter(|_| !matches!(self.routing.method, Method::Rewrite(_))) {
            start = format!("[ -n \"${HOME_VARIABLE}\" ] || export {HOME_VARIABLE}={}\n", quote(home));
        }
        start += self.routing.launcher_start;
        include_str!("launcher.sh")
            .replace("{host}", self.host.name)
            .replace("{start}", &start)
            .replace("{flags}", &flags)
            .replace("installed={program}", &format!("installed={}", self.program.quoted()))
    }
}

impl OwnFiles {
    /// What to tell a user who wanted routing.
    pub fn note(&self) -> String {
        match &self.obstacle {
            Some(obstacle) => format!("Its own shell tool is not routed through shelld, because {obstacle}."),
            None => "Its own shell tool now runs its commands in shelld, with history, undo, masking and, in a \
                confined workspace, walls. --no-route keeps to the hook and MCP."
                .into(),
        }
    }

    /// `text` is given the file's present text, and gives the new one, or `None` if the file is to go.
    fn set(&mut self, path: PathBuf, label: &'static str, text: impl FnOnce(&str) -> Option<String>) {
        if !path.starts_with(&self.hosts_folder) || path.components().any(|part| part == Component::ParentDir) {
            return;
        }
        let present = fs::read_to_string(&path).ok();
        let wanted = text(present.as_deref().unwrap_or_default());
        let mut change = Change::between(present.as_ref(), wanted.as_ref());
        if change == Change::Unchanged
            && is_script(wanted.as_deref().unwrap_or_default())
            && !shelld_os::is_executable(&path)
        {
            change = Change::Updated;
        }
        match (change, wanted) {
            (Change::Absent, _) => return,
            (Change::Unchanged, _) => {}
            (_, Some(text)) => self.to_write.push((path.clone(), text)),
            (_, None) => self.to_remove.push(path.clone()),
        }
        self.rows.push(Row { file: path, label, change });
    }

    /// This comes before the settings are saved, since a host whose launcher is missing runs no hooks.
    pub fn write(&self) -> Result<(), String> {
        for (path, text) in &self.to_write {
            write_file(path, text).map_err(|error| format!("cannot write {}: {error}", path.display()))?;
        }
        Ok(())
    }

    /// Folders within the host's own go too, if they are empty then.
    pub fn remove(&self) -> Result<(), String> {
        for path in &self.to_remove {
            fs::remove_file(path).map_err(|error| format!("cannot remove {}: {error}", path.display()))?;
            for folder in path.ancestors().skip(1).take_while(|folder| *folder != self.hosts_folder) {
                let _ = fs::remove_dir(folder);
            }
        }
        Ok(())
    }
}

fn is_script(text: &str) -> bool {
    text.starts_with("#!")
}

fn write_file(path: &Path, text: &str) -> io::Result<()> {
    shelld_os::replace_file(path, text.as_bytes(), NewFileMode::Private)?;
    #[cfg(unix)]
    if is_script(text) {
        fs::set_permissions(path, std::os::unix::fs::PermissionsExt::from_mode(0o700))?;
    }
    Ok(())
}
