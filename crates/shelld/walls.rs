//! `shelld inspect-walls FOLDER`: what the policy files say about confining the workspace that holds a folder.

use std::env;
use std::path::Path;

use shelld_daemon::{Project, verify_policy};
use shelld_policy::{Context, RealFileSystem};
use shelld_protocol::{Paths, WallsInspection};

pub fn inspect(folder: &Path) -> Result<String, String> {
    let paths = Paths::from_env().map_err(|error| error.to_string())?;
    let home = env::home_dir().unwrap_or_else(|| "/".into());
    let home = shelld_os::canonicalize(&home).unwrap_or(home);
    let workspace = shelld_os::workspace_root(folder, Some(&home))
        .map_err(|error| format!("cannot use the folder {}: {error}", folder.display()))?;
    let user_policy = verify_policy(&paths.policy()).map_err(|error| error.to_string())?;
    let project = Project::read(&workspace, &home).map_err(|error| error.to_string())?;
    let context = Context {
        own_dirs: &[paths.config_dir, paths.state_dir],
        ..Context::bare(&user_policy, &workspace, &home, &RealFileSystem)
    };
    let inspection = project.ask(context, |context| WallsInspection {
        is_wanted: shelld_policy::wants_walls(context),
        problem: shelld_policy::walls(context).err(),
    });
    serde_json::to_string(&inspection).map_err(|error| error.to_string())
}
