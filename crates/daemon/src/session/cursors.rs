//! Each client's default cursors.

use std::collections::BTreeMap;
use std::io::{self, Write};
use std::path::Path;

use super::{Session, SessionRecord};

/// Default cursors kept for one session. Beyond this, the client that is furthest behind starts over.
const MAX_CLIENTS: usize = 64;
/// In the session's folder: the cursors as JSON, and perhaps the end of an earlier, longer version.
const JOTTED_FILE: &str = "cursors";

impl Session {
    pub fn default_cursors(&self, client: &str) -> [u64; 2] {
        self.state.borrow().record.cursors.get(client).copied().unwrap_or_default()
    }

    /// Moves a client's default cursors forward. They are on disk before the reply is sent, so that a restart
    /// repeats nothing.
    pub fn advance_cursors(&self, client: &str, to: [u64; 2]) {
        let mut moved = false;
        self.state.send_if_modified(|state| {
            let cursors = &mut state.record.cursors;
            if cursors.len() >= MAX_CLIENTS && !cursors.contains_key(client) {
                let hindmost = cursors.iter().min_by_key(|(_, cursors)| **cursors).map(|(name, _)| name.clone());
                cursors.remove(&hindmost.unwrap_or_default());
            }
            let current = cursors.entry(client.to_owned()).or_default();
            let next = [current[0].max(to[0]), current[1].max(to[1])];
            moved = std::mem::replace(current, next) != next;
            false
        });
        if moved {
            self.save();
            // For a live shell a small file is quicker than a commit, and serves until the record has been written.
            if self.one_shot || self.is_gone() || self.jot_cursors().is_err() {
                self.services.store.flush();
            }
        }
    }

    fn jot_cursors(&self) -> io::Result<()> {
        let path = self.services.paths.session(&self.id).join(JOTTED_FILE);
        let mut file = shelld_os::private_file().write(true).create(true).truncate(false).open(path)?;
        file.write_all(&serde_json::to_vec(&self.state.borrow().record.cursors)?)
    }
}

impl SessionRecord {
    /// Takes in the moves that an earlier daemon did not live to commit.
    pub(super) fn recover_cursors(&mut self, folder: &Path) {
        let jotted = std::fs::read(folder.join(JOTTED_FILE)).unwrap_or_default();
        let jotted = serde_json::Deserializer::from_slice(&jotted).into_iter::<BTreeMap<String, [u64; 2]>>().next();
        for (client, later) in jotted.and_then(Result::ok).unwrap_or_default() {
            let known = self.cursors.entry(client).or_default();
            *known = later.max(*known);
        }
    }
}
