//! Each client's default cursors.

use super::Session;

/// Default cursors kept for one session. Beyond this, the client that is furthest behind starts over.
const MAX_CLIENTS: usize = 64;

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
            self.services.store.flush();
        }
    }
}
