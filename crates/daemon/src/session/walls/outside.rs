//! What a command gets that runs beyond the walls for a confined shell. Nothing planted inside may choose its programs.

use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};

use shelld_keeper::channel::Launch;

use crate::session::exports::exported_variables;
use crate::session::handle::Session;
use crate::shell::{Environment, Shell, StartContext, write_files};

/// The keeper adds the variables here to those from the session's start.
pub async fn outside_launch(session: &Session, shell: &Shell, command: &str, cwd: &Path) -> Result<Launch, String> {
    let folder = session.services.paths.session(&session.id);
    let (size, shared) = {
        let record = &session.state().record;
        (record.size, record.confinement.as_ref().map(|confinement| confinement.shared.clone()).unwrap_or_default())
    };
    let exports = exported_variables(session).await.into_iter();
    let mut env: Vec<(OsString, OsString)> = exports.map(|(name, value)| (name.into(), value.into())).collect();
    env.retain(|(name, value)| is_safe(name, value, &shared));
    env.push(("PWD".into(), cwd.into()));

    let mut environment = Environment::build(None).map_err(|error| error.message)?;
    // Only the keeper knows whether the session began with this variable, so the driver must allow for it.
    environment.set("BASH_ENV", "");
    let context = StartContext {
        shell: &shell.path,
        folder: &folder,
        terminal: Path::new(""),
        workspace: &session.workspace,
        cwd,
        nonce: "",
        rc: false,
        is_for_host: false,
        environment: &environment,
    };
    let invocation = shell.driver().one_shot(&context, command);
    write_files(&folder, &invocation.files)?;
    Ok(Launch {
        program: shell.path.clone(),
        args: invocation.args,
        env,
        cwd: cwd.into(),
        size,
        descriptor_limit: shelld_os::original_descriptor_limit(),
        ..Launch::default()
    })
}

/// No list of names is complete, so a value that names a file which can be written inside stays there too.
fn is_safe(name: &OsStr, value: &OsStr, shared: &[PathBuf]) -> bool {
    let (name, value) = (name.to_string_lossy(), value.to_string_lossy());
    let names_shared_file =
        value.contains("./") || shared.iter().any(|folder| value.contains(&*folder.to_string_lossy()));
    let is_name = !name.is_empty() && name.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_');
    is_name && shelld_policy::is_safe_outside(&name) && !names_shared_file
}
