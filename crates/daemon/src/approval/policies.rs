//! The policy files. They are read for every request, so an edit holds from the next one, and parsed when they change.

use std::collections::HashMap;
use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

use shelld_policy::{Policy, PolicyError};

use crate::daemon::Services;
use crate::store::Write;
use crate::sync::{blocking, lock};

const WORKSPACE_FILE: &str = ".shelld/policy.toml";
const MAX_FILE_BYTES: u64 = 1 << 20;
/// Files kept parsed. Beyond this they are all parsed anew.
const MAX_FILES: usize = 256;

pub struct Policies {
    services: Arc<Services>,
    files: Mutex<HashMap<PathBuf, Arc<Loaded>>>,
    pub home: PathBuf,
    pub temp_dirs: Vec<PathBuf>,
    pub own_dirs: Vec<PathBuf>,
}

/// One state of one file.
pub struct Loaded {
    /// Empty if there is no file, and the cause if it cannot be read.
    contents: Result<Vec<u8>, String>,
    /// The last version that loaded.
    pub good: Arc<Policy>,
    pub broken: Option<PolicyError>,
}

impl Loaded {
    pub fn is_absent(&self) -> bool {
        self.contents.as_ref().is_ok_and(Vec::is_empty)
    }
}

impl Policies {
    pub fn open(services: Arc<Services>) -> Self {
        let real = |path: &Path| shelld_os::canonicalize(path).unwrap_or_else(|_| path.to_owned());
        let mut temp_dirs = vec![real(&std::env::temp_dir())];
        temp_dirs.extend(["/tmp", "/var/tmp"].iter().filter(|_| cfg!(unix)).map(|folder| real(folder.as_ref())));
        temp_dirs.dedup();
        let own_dirs = [&services.paths.config_dir, &services.paths.state_dir].map(|folder| real(folder)).into();
        let home = real(&std::env::home_dir().unwrap_or_else(|| "/".into()));
        let policies = Self { services, files: Mutex::default(), home, temp_dirs, own_dirs };
        policies.user();
        policies
    }

    pub fn user(&self) -> Arc<Loaded> {
        self.load(self.services.paths.policy())
    }

    pub fn workspace(&self, root: &Path) -> Arc<Loaded> {
        self.load(root.join(WORKSPACE_FILE))
    }

    fn load(&self, file: PathBuf) -> Arc<Loaded> {
        let contents = read(&file).map_err(|error| error.to_string());
        if let Some(known) = lock(&self.files).get(&file).filter(|known| known.contents == contents) {
            return known.clone();
        }
        let loaded = Arc::new(blocking(|| self.parse(&file, contents)));
        let mut files = lock(&self.files);
        if files.len() >= MAX_FILES {
            files.clear();
        }
        files.insert(file, loaded.clone());
        loaded
    }

    /// The last good text is stored, so that its denials hold across a restart too.
    fn parse(&self, file: &Path, contents: Result<Vec<u8>, String>) -> Loaded {
        let store = &self.services.store;
        let last_good = store.last_good_policy(file).ok().flatten().unwrap_or_default();
        let bytes = contents.as_ref().map_err(|cause| PolicyError::unreadable(file, cause));
        match bytes.and_then(|bytes| Ok((Policy::parse(bytes, file, &self.home)?, bytes))) {
            Ok((policy, bytes)) => {
                if *bytes != last_good {
                    store.record([Write::Policy(file.to_owned(), bytes.clone())]);
                }
                Loaded { contents, good: Arc::new(policy), broken: None }
            }
            Err(error) => {
                tracing::warn!(file = %file.display(), "a policy file is broken; nothing is allowed without asking");
                let good = Arc::new(Policy::parse(&last_good, file, &self.home).unwrap_or_default());
                Loaded { contents, good, broken: Some(error) }
            }
        }
    }
}

fn read(file: &Path) -> io::Result<Vec<u8>> {
    let metadata = match file.symlink_metadata() {
        Err(error) if matches!(error.kind(), io::ErrorKind::NotFound | io::ErrorKind::NotADirectory) => {
            return Ok(Vec::new());
        }
        // A link to nowhere is a policy that has gone missing, not an absent one.
        Ok(link) if link.is_symlink() => file.metadata()?,
        found => found?,
    };
    // Opening a FIFO would block.
    if !metadata.is_file() || metadata.len() > MAX_FILE_BYTES {
        return Err(io::Error::other("it is not a regular file of at most 1 MiB"));
    }
    let mut contents = Vec::with_capacity(metadata.len() as usize + 1);
    File::open(file)?.take(MAX_FILE_BYTES).read_to_end(&mut contents)?;
    Ok(contents)
}
