//! Says what has happened in a session since the last reply, for a person or a model.

use shelld_protocol::{Reply, escape};

/// Each is a clause. The `unread` output is left to the caller, which may show it.
pub fn facts(reply: &Reply) -> Vec<String> {
    let mut facts = Vec::new();
    if reply.person_typed {
        facts.push("a person has typed in this session since the last call".into());
    }
    for job in reply.ended_jobs.iter().flatten() {
        facts.push(format!("the background job of `{}` (pid {}) has ended", escape(&job.command), job.pid));
    }
    facts
}

/// Adds to a `later` reply what only the `first` of the same command has told.
pub fn carry_over(first: &Reply, later: Reply) -> Reply {
    let Reply { unread, ended_jobs, person_typed, .. } = first;
    Reply { unread: unread.clone(), ended_jobs: ended_jobs.clone(), person_typed: *person_typed, ..later }
}
