//! What each client was last told about a session. It is kept in memory only.

use std::collections::HashMap;

use shelld_protocol::{Job, RunId};

/// Beyond this many clients, one is forgotten.
const MAX_CLIENTS: usize = 64;

#[derive(Debug, Default)]
pub struct LastReplies {
    by_client: HashMap<String, LastReply>,
    /// How many times a person has typed or run something.
    pub person_inputs: u64,
}

#[derive(Debug, Default, PartialEq)]
pub struct LastReply {
    /// The command that was waiting for input.
    pub waiting_run: Option<RunId>,
    /// The jobs that were alive, by process group.
    pub jobs: Vec<(u32, Job)>,
    pub person_inputs: u64,
}

impl LastReplies {
    pub fn take(&mut self, client: &str) -> LastReply {
        self.by_client.remove(client).unwrap_or_default()
    }

    pub fn put(&mut self, client: &str, reply: LastReply) {
        if reply == LastReply::default() {
            return;
        }
        if self.by_client.len() >= MAX_CLIENTS
            && let Some(other) = self.by_client.keys().next().cloned()
        {
            self.by_client.remove(&other);
        }
        self.by_client.insert(client.to_owned(), reply);
    }

    pub fn take_waiting_run(&mut self, client: &str) -> Option<RunId> {
        self.by_client.get_mut(client)?.waiting_run.take()
    }
}
