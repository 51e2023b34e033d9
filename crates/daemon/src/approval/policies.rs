//! The policy files. They are read for every request, so an edit holds from the next one, and parsed when they change.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

use shelld_policy::{Policy, PolicyError};
use shelld_protocol::WORKSPACE_POLICY;

use crate::daemon::Services;
use crate::policy_file;
use crate::store::Write;
use crate::sync::{blocking, lock};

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
        self.load(root.join(WORKSPACE_POLICY))
    }

    fn load(&self, file: PathBuf) -> Arc<Loaded> {
        let contents = policy_file::read(&file).map_err(|error| error.to_string());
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
