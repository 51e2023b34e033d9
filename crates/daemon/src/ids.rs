//! Ids that are short enough to type, and random enough never to meet their twin.

use shelld_protocol::{ApprovalId, GrantId, SessionId};

pub fn session() -> SessionId {
    SessionId(random(12))
}

pub fn approval() -> ApprovalId {
    ApprovalId(random(10))
}

pub fn grant() -> GrantId {
    GrantId(random(10))
}

/// Up to twelve digits. The next one of a v4 UUID is fixed.
fn random(digits: usize) -> String {
    uuid::Uuid::new_v4().simple().to_string()[..digits].to_owned()
}
