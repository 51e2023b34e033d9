//! How a host is to start this program.

use std::env;
use std::path::{Path, PathBuf};

use shelld_protocol::HOME_VARIABLE;

use crate::context::{Context, absolute};
use crate::failure::{Failure, Result};

const NAME: &str = "shellctl";

#[derive(Clone)]
pub struct Program {
    pub path: String,
    /// `SHELLD_HOME`, if it is set.
    pub home: Option<String>,
}

impl Program {
    pub fn find(context: &Context) -> Result<Self> {
        let mut home = None;
        if env::var_os(HOME_VARIABLE).is_some_and(|home| !home.is_empty()) {
            home = Some(absolute_text(&context.connector.paths().state_dir)?);
        }
        let current =
            env::current_exe().map_err(|error| Failure::other(format!("cannot find shellctl itself: {error}")))?;
        // A package manager's link on PATH outlives the versioned folder that it leads to.
        let path = link_on_path(&current).unwrap_or(current);
        Ok(Self { path: absolute_text(&path)?, home })
    }

    /// The path as one word for `sh -c`.
    pub fn quoted(&self) -> String {
        // Every shell on Windows accepts forward slashes.
        let path = if cfg!(windows) { self.path.replace('\\', "/") } else { self.path.clone() };
        shlex::try_quote(&path).expect("a path has no NUL").into_owned()
    }

    /// Whether `word` is a full path that leads to this very program.
    pub fn is_at(&self, word: &str) -> bool {
        let real = |path: &str| Path::new(path).canonicalize().ok();
        Path::new(word).is_absolute() && real(word).is_some_and(|found| Some(found) == real(&self.path))
    }

    /// Whether `word` names this program, here or in a folder that it has been moved from.
    pub fn is_named_by(&self, word: &str) -> bool {
        let file_name = word.rsplit(['/', '\\']).next().unwrap_or(word);
        word == self.path || file_name.trim_end_matches(".exe") == NAME
    }
}

/// The first `shellctl` on `PATH` that leads to `program`.
fn link_on_path(program: &Path) -> Option<PathBuf> {
    let target = program.canonicalize().ok()?;
    let search_path = env::var_os("PATH")?;
    let file_name = format!("{NAME}{}", env::consts::EXE_SUFFIX);
    shelld_os::find_programs(&file_name, &search_path).find(|link| link.canonicalize().is_ok_and(|real| real == target))
}

fn absolute_text(path: &Path) -> Result<String> {
    Ok(absolute(path)?.to_string_lossy().into_owned())
}
