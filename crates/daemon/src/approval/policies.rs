//! The policy files. Every request looks whether they have changed, so an edit holds from the next one.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Mutex};

use shelld_policy::{FileVersion, Policy, PolicyError};
use shelld_protocol::RpcError;

use super::policy_file::{self, LoadedPolicy, Reading};
use super::project::Project;
use crate::client_files::ClientFiles;
use crate::services::Services;
use crate::store::Write;
use crate::util::folders::KnownFolders;
use crate::util::sync::lock;

/// So many files are kept parsed. Beyond this they are all parsed anew.
const MAX_FILES: usize = 256;

pub struct Policies {
    services: Arc<Services>,
    parsed: Mutex<HashMap<PathBuf, KnownFile>>,
    /// How many times a file has been parsed.
    revision: AtomicU64,
    pub home: PathBuf,
    pub temp_dirs: Vec<PathBuf>,
    pub own_dirs: Vec<PathBuf>,
}

/// The policies that hold in one workspace, as they were a moment ago.
pub struct WorkspacePolicies {
    pub user: Arc<LoadedPolicy>,
    pub project: Project,
}

#[derive(Clone)]
struct KnownFile {
    loaded: Arc<LoadedPolicy>,
    /// While the file has this version, it need not be read.
    version: Option<FileVersion>,
}

impl Policies {
    pub fn open(services: Arc<Services>) -> Self {
        let KnownFolders { home, temp_dirs, own_dirs } = KnownFolders::find(&services.paths);
        let policies =
            Self { services, parsed: Mutex::default(), revision: AtomicU64::new(0), home, temp_dirs, own_dirs };
        // Parsing it now keeps that time out of the first request.
        let _ = policies.user(&ClientFiles::default());
        policies
    }

    pub fn revision(&self) -> u64 {
        self.revision.load(Ordering::SeqCst)
    }

    pub fn user(&self, files: &ClientFiles) -> Result<Arc<LoadedPolicy>, RpcError> {
        self.load(files, self.services.paths.policy())
    }

    pub fn of_workspace(&self, files: &ClientFiles, workspace: &Path) -> Result<WorkspacePolicies, RpcError> {
        let user = self.user(files)?;
        let project = Project::find(workspace, &self.home, files, |file| self.load(files, file))?;
        Ok(WorkspacePolicies { user, project })
    }

    fn load(&self, files: &ClientFiles, file: PathBuf) -> Result<Arc<LoadedPolicy>, RpcError> {
        let known = lock(&self.parsed).get(&file).cloned();
        let known_version = known.as_ref().and_then(|known| known.version);
        let (contents, version) = match files.access(&file, || policy_file::read_if_changed(&file, known_version))? {
            Ok(Reading::Unchanged) => return Ok(known.expect("only a known file has a known version").loaded),
            Ok(Reading::Read { bytes, version }) => (Ok(bytes), version),
            Err(error) => (Err(error.to_string()), None),
        };
        if let Some(known) = lock(&self.parsed).get_mut(&file).filter(|known| known.loaded.contents == contents) {
            known.version = version;
            return Ok(known.loaded.clone());
        }
        let loaded = Arc::new(self.parse(&file, contents));
        let mut parsed = lock(&self.parsed);
        if parsed.len() >= MAX_FILES {
            parsed.clear();
        }
        parsed.insert(file, KnownFile { loaded: loaded.clone(), version });
        self.revision.fetch_add(1, Ordering::SeqCst);
        Ok(loaded)
    }

    /// The last good text is stored, so that its denials hold across a restart too.
    fn parse(&self, file: &Path, contents: Result<Vec<u8>, String>) -> LoadedPolicy {
        let store = &self.services.store;
        let stored = store.last_good_policy(file).ok().flatten().unwrap_or_default();
        let parse = if file == self.services.paths.policy() { Policy::parse } else { Policy::parse_project };
        let parsed = match &contents {
            Ok(bytes) => parse(bytes, file, &self.home),
            Err(cause) => Err(PolicyError::unreadable(file, cause)),
        };
        match parsed {
            Ok(policy) => {
                if let Ok(bytes) = &contents
                    && *bytes != stored
                {
                    store.commit_or_enqueue(vec![Write::Policy(file.to_owned(), bytes.clone())]);
                }
                LoadedPolicy { contents, last_good: Arc::new(policy), error: None }
            }
            Err(error) => {
                tracing::warn!(file = %file.display(), "a policy file is broken; nothing is allowed without asking");
                let last_good = parse(&stored, file, &self.home).unwrap_or_default();
                LoadedPolicy { contents, last_good: Arc::new(last_good), error: Some(error) }
            }
        }
    }
}
