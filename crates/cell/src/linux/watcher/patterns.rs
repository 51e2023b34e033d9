//! The policy's globs, compiled.

use std::io;
use std::path::Path;

use globset::{GlobBuilder, GlobSet, GlobSetBuilder};
use shelld_protocol::Walls;

/// What is in these belongs to other people's packages. Their sample secrets and settings are nobody's.
const DEPENDENCY_FOLDERS: [&str; 2] = ["node_modules", "site-packages"];

pub struct Patterns {
    secrets: Globs,
    not_secrets: Globs,
    settings: Globs,
    active_settings: Globs,
    hidden: Globs,
    read_only: Globs,
    /// The folders on the way to what the globs that start with `/` match.
    leading_folders: GlobSet,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Wall {
    /// By a rule.
    Hidden,
    Secret,
    /// By a rule.
    ReadOnly,
    Setting,
    ActiveSetting,
}

/// Most globs are a name at any depth. Matching those against the last names of a path alone is much quicker.
struct Globs {
    /// Those of a single name.
    names: GlobSet,
    /// The last name of each of the others.
    last_names: GlobSet,
    paths: GlobSet,
}

impl Patterns {
    pub fn new(walls: &Walls) -> io::Result<Self> {
        let anchored =
            walls.secrets.iter().chain(&walls.hidden).chain(&walls.read_only).filter(|glob| glob.starts_with('/'));
        let mut leading_folders = Vec::new();
        for glob in anchored {
            leading_folders.extend(glob.match_indices('/').skip(1).map(|(index, _)| &glob[..index]));
        }
        leading_folders.sort_unstable();
        leading_folders.dedup();
        // A slash between braces splits no glob into two.
        leading_folders.retain(|glob| GlobBuilder::new(glob).build().is_ok());
        Ok(Self {
            secrets: Globs::new(&walls.secrets, true)?,
            not_secrets: Globs::new(&walls.not_secrets, true)?,
            settings: Globs::new(&walls.settings, true)?,
            active_settings: Globs::new(&walls.active_settings, true)?,
            hidden: Globs::new(&walls.hidden, false)?,
            read_only: Globs::new(&walls.read_only, false)?,
            leading_folders: compile(leading_folders, true)?,
        })
    }

    /// Whether something in this folder may need a wall, although the folder is outside the workspace.
    pub fn leads_to_match(&self, folder: &Path) -> bool {
        folder.parent().is_none() || self.leading_folders.is_match(lowercase(folder))
    }

    pub fn is_hidden(&self, path: &Path, is_folder: bool) -> bool {
        self.hidden.matches(path) || self.is_secret(&lowercase(path), is_folder)
    }

    /// Settings count only in the project, since nothing else can be written.
    pub fn wall_for(&self, path: &Path, is_folder: bool, is_in_project: bool) -> Option<Wall> {
        if self.hidden.matches(path) {
            return Some(Wall::Hidden);
        }
        let lowercase = lowercase(path);
        let is_own =
            || !is_in_project || !path.iter().any(|name| DEPENDENCY_FOLDERS.iter().any(|folder| name == *folder));
        if is_in_project && self.active_settings.matches(&lowercase) && is_own() {
            Some(Wall::ActiveSetting)
        } else if self.is_secret(&lowercase, is_folder) && is_own() {
            Some(Wall::Secret)
        } else if self.read_only.matches(path) {
            Some(Wall::ReadOnly)
        } else if is_in_project && self.settings.matches(&lowercase) && is_own() {
            Some(Wall::Setting)
        } else {
            None
        }
    }

    /// Whether it is a rule for this very path, and not for a name at any depth, that gives it a wall.
    pub fn depends_on_folders(&self, path: &Path) -> bool {
        self.hidden.matches_whole_path(path) || self.read_only.matches_whole_path(path)
    }

    fn is_secret(&self, lowercase: &Path, is_folder: bool) -> bool {
        // A folder that is named like an env file is a Python environment or a package.
        let is_environment =
            is_folder && lowercase.file_name().is_some_and(|name| name.to_string_lossy().contains(".env"));
        self.secrets.matches(lowercase) && !self.not_secrets.matches(lowercase) && !is_environment
    }
}

impl Globs {
    /// With `ignores_case`, paths must be given in lower case.
    fn new(globs: &[String], ignores_case: bool) -> io::Result<Self> {
        let mut names = Vec::new();
        let mut last_names = Vec::new();
        let mut paths = Vec::new();
        for glob in globs {
            match glob.strip_prefix("**/") {
                Some(name) if !name.contains('/') => names.push(name),
                _ => {
                    let last_name = glob.rsplit('/').next().filter(|_| !glob.contains('{'));
                    last_names.push(last_name.unwrap_or("*"));
                    paths.push(glob.as_str());
                }
            }
        }
        Ok(Self {
            names: compile(names, ignores_case)?,
            last_names: compile(last_names, ignores_case)?,
            paths: compile(paths, ignores_case)?,
        })
    }

    fn matches(&self, path: &Path) -> bool {
        path.file_name().is_some_and(|name| self.names.is_match(name)) || self.matches_whole_path(path)
    }

    fn matches_whole_path(&self, path: &Path) -> bool {
        path.file_name().is_some_and(|name| self.last_names.is_match(name)) && self.paths.is_match(path)
    }
}

fn compile(globs: Vec<&str>, in_lowercase: bool) -> io::Result<GlobSet> {
    let mut set = GlobSetBuilder::new();
    for glob in globs {
        let glob = if in_lowercase { glob.to_ascii_lowercase() } else { glob.to_owned() };
        set.add(GlobBuilder::new(&glob).literal_separator(true).build().map_err(io::Error::other)?);
    }
    set.build().map_err(io::Error::other)
}

fn lowercase(path: &Path) -> std::path::PathBuf {
    path.as_os_str().to_ascii_lowercase().into()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_path_gets_its_strictest_wall() {
        let globs = |list: &str| list.split(' ').map(String::from).collect();
        let patterns = Patterns::new(&Walls {
            secrets: globs("**/.env* **/*.env /home/Me/.config/gh /etc/ssh/*_key"),
            not_secrets: globs("**/.env.example"),
            settings: globs("**/.npmrc **/.vscode/tasks.json"),
            active_settings: globs("**/.vscode/tasks.json **/.envrc"),
            hidden: globs("/w/a/vault /w/**/*.pem"),
            read_only: globs("/w/lock"),
            ..Walls::default()
        })
        .unwrap();
        for (path, is_folder, wall) in [
            ("/w/sub/.ENV.local", false, Some(Wall::Secret)),
            ("/w/.env", true, None),
            ("/w/prod.env", false, Some(Wall::Secret)),
            ("/w/org.app.env", true, None),
            ("/w/.env.example", false, None),
            ("/w/.envrc", false, Some(Wall::ActiveSetting)),
            ("/w/node_modules/x/.env", false, None),
            ("/w/node_modules/x/key.pem", false, Some(Wall::Hidden)),
            ("/w/a/vault", true, Some(Wall::Hidden)),
            ("/w/a/Vault", true, None),
            ("/w/lock", false, Some(Wall::ReadOnly)),
            ("/w/x/.vscode/tasks.json", false, Some(Wall::ActiveSetting)),
            ("/w/tasks.json", false, None),
            ("/w/.npmrc", false, Some(Wall::Setting)),
            ("/home/Me/.config/gh", true, Some(Wall::Secret)),
        ] {
            assert_eq!(patterns.wall_for(Path::new(path), is_folder, path.starts_with("/w")), wall, "{path}");
        }
        let leads = ["/", "/home/Me", "/etc/ssh", "/usr", "/home/Me/src"]
            .map(|folder| patterns.leads_to_match(Path::new(folder)));
        assert_eq!(leads, [true, true, true, false, false]);
    }
}
