//! What the hook tells `route` about a command that it has let through. The host passes nothing between the two.
//!
//! Each is a small file in the state folder, so it outlasts a restart of the daemon while a person makes up their mind.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::{Path, PathBuf};
use std::time::Duration;
use std::{fs, io};

use serde::{Deserialize, Serialize};
use shelld_protocol::{HostApproval, Paths};

/// A command's file is one of so many. If another takes its place too soon, shelld asks for itself.
const SLOTS: u64 = 1024;
/// A question in the host may stay open for long.
const LIFETIME: Duration = Duration::from_secs(24 * 3600);

pub struct Key<'a> {
    pub host: &'a str,
    pub cwd: &'a Path,
    pub command: &'a str,
}

#[derive(Serialize, Deserialize)]
pub struct Handover {
    pub workspace: PathBuf,
    /// What the host will have settled by the time that it runs the command.
    pub approval: Option<HostApproval>,
    /// The host was told not to ask, because the walls would hold the command.
    pub needs_walls: bool,
}

/// The command itself is left out, since it may hold a secret.
#[derive(Serialize, Deserialize)]
struct Stored<H> {
    digest: [u64; 2],
    handover: H,
}

impl Handover {
    pub fn write(&self, paths: &Paths, key: &Key) -> io::Result<()> {
        let folder = paths.handovers();
        shelld_os::create_private_dir(&folder)?;
        let digest = key.digest();
        let mut file = tempfile::NamedTempFile::new_in(&folder)?;
        io::Write::write_all(&mut file, &serde_json::to_vec(&Stored { digest, handover: self })?)?;
        file.persist(slot(paths, digest))?;
        Ok(())
    }

    /// A person's approval is used up. Any other stays, since the host may run the same command twice at once.
    pub fn read(paths: &Paths, key: &Key) -> Option<Self> {
        let digest = key.digest();
        let path = slot(paths, digest);
        let age = fs::metadata(&path).ok()?.modified().ok()?.elapsed().unwrap_or_default();
        let stored: Stored<Self> = serde_json::from_slice(&fs::read(&path).ok()?).ok()?;
        if stored.digest != digest || age > LIFETIME {
            return None;
        }
        if matches!(stored.handover.approval, Some(HostApproval::Person | HostApproval::PersonOutside)) {
            fs::remove_file(path).ok()?;
        }
        Some(stored.handover)
    }
}

impl Key<'_> {
    fn digest(&self) -> [u64; 2] {
        let cwd = shelld_os::canonicalize(self.cwd).unwrap_or_else(|_| self.cwd.into());
        [0_u8, 1].map(|half| {
            let mut hasher = DefaultHasher::new();
            (half, self.host, &cwd, self.command).hash(&mut hasher);
            hasher.finish()
        })
    }
}

fn slot(paths: &Paths, digest: [u64; 2]) -> PathBuf {
    paths.handovers().join((digest[0] % SLOTS).to_string())
}
