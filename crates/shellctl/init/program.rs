//! How a host is to start this program.

use std::env;
use std::path::{Path, PathBuf};

use shelld_protocol::HOME_VARIABLE;

use crate::context::{Context, absolute};
use crate::failure::{Failure, Result};

const NAME: &str = "shellctl";

pub struct Program {
    pub path: String,
    /// `SHELLD_HOME`, if it is set.
    pub home: Option<String>,
}

impl Program {
    pub fn find(context: &Context) -> Result<Self> {
        let own =
            env::current_exe().map_err(|error| Failure::other(format!("cannot find shellctl itself: {error}")))?;
        // A package manager's link on PATH outlives the versioned folder that it leads to.
        let search_path = env::var_os("PATH").unwrap_or_default();
        let file = format!("{NAME}{}", env::consts::EXE_SUFFIX);
        let is_own =
            |link: &PathBuf| link.canonicalize().is_ok_and(|real| own.canonicalize().is_ok_and(|own| own == real));
        let linked = env::split_paths(&search_path)
            .filter(|folder| folder.is_absolute())
            .map(|folder| folder.join(&file))
            .find(is_own);
        let text = |path: &Path| absolute(path).map(|path| path.to_string_lossy().into_owned());
        let has_home = env::var_os(HOME_VARIABLE).is_some_and(|home| !home.is_empty());
        let home = has_home.then(|| text(&context.connector.paths().state_dir)).transpose()?;
        Ok(Self { path: text(&linked.unwrap_or(own))?, home })
    }

    /// As one word for `sh -c`. Every shell on Windows takes forward slashes.
    pub fn quoted(&self) -> String {
        let path = if cfg!(windows) { self.path.replace('\\', "/") } else { self.path.clone() };
        shlex::try_quote(&path).expect("a path has no NUL").into_owned()
    }

    /// Whether `word` is this program, here or where it used to be.
    pub fn is(&self, word: &str) -> bool {
        word == self.path || word.rsplit(['/', '\\']).next().is_some_and(|file| file.trim_end_matches(".exe") == NAME)
    }
}
