//! What the walls have stopped, in words. Nothing here is escaped.

use shelld_protocol::{ApprovalId, Blocked, BlockedKind, Reply, shorten};

/// How many acts are named. The rest are counted.
const MAX_NAMED: usize = 5;
const TARGET_CHARS: usize = 200;
const REASON_CHARS: usize = 200;

/// The requests that the connections in a reply wait for, each once.
pub fn awaited_requests(reply: &Reply) -> Vec<ApprovalId> {
    let mut requests = Vec::new();
    for approval in entries(reply).filter_map(|entry| entry.approval.as_ref()) {
        if !requests.contains(approval) {
            requests.push(approval.clone());
        }
    }
    requests
}

/// Names the hosts whose connections wait for one of `requests`.
pub fn waiting_hosts(reply: &Reply, requests: &[ApprovalId]) -> String {
    let waits = |entry: &&Blocked| entry.approval.as_ref().is_some_and(|approval| requests.contains(approval));
    let hosts = entries(reply).filter(waits).map(|entry| shorten(&entry.target, TARGET_CHARS));
    join(hosts.collect())
}

/// The command with which a person allows `requests`.
pub fn approve_command(requests: &[ApprovalId]) -> String {
    let ids: Vec<&str> = requests.iter().map(|approval| approval.0.as_str()).collect();
    format!("shellctl approve {}", ids.join(" "))
}

/// Names the reads and writes that were stopped, if there were any.
pub fn stopped_file_access(reply: &Reply) -> Option<String> {
    describe_all(entries(reply).filter(|entry| entry.kind != BlockedKind::Connect))
}

/// A program that loads its env file does so at every start, for which leaving the walls is no remedy.
pub fn advice_on_env_file(reply: &Reply) -> Option<&'static str> {
    let has_env_name = |path: &str| [".env", ".vars", "/.flaskenv"].iter().any(|piece| path.contains(piece));
    let is_env_file = |entry: &Blocked| entry.kind == BlockedKind::Read && has_env_name(&entry.target);
    let advice = "to let programs load that env file, the user can list it under `[confine] show` in policy.toml";
    entries(reply).any(is_env_file).then_some(advice)
}

/// Names the connections that were stopped and no longer wait, if there were any.
pub fn stopped_connections(reply: &Reply) -> Option<String> {
    describe_all(entries(reply).filter(|entry| entry.kind == BlockedKind::Connect && entry.approval.is_none()))
}

fn entries(reply: &Reply) -> impl Iterator<Item = &Blocked> {
    reply.blocked.iter().flatten()
}

fn describe_all<'a>(entries: impl Iterator<Item = &'a Blocked>) -> Option<String> {
    let acts: Vec<String> = entries.map(describe).collect();
    if acts.is_empty() { None } else { Some(join(acts)) }
}

fn describe(entry: &Blocked) -> String {
    let act = match entry.kind {
        BlockedKind::Read => "reading",
        BlockedKind::Write => "writing",
        BlockedKind::Connect => "connecting to",
        BlockedKind::Unknown => "using",
    };
    let target = shorten(&entry.target, TARGET_CHARS);
    match &entry.reason {
        Some(reason) => format!("{act} {target} ({})", shorten(reason.trim_end_matches('.'), REASON_CHARS)),
        None => format!("{act} {target}"),
    }
}

fn join(mut items: Vec<String>) -> String {
    if items.len() > MAX_NAMED {
        let rest = items.len() - MAX_NAMED;
        items.truncate(MAX_NAMED);
        items.push(format!("and {rest} more"));
    }
    items.join(", ")
}

#[cfg(test)]
mod tests {
    use super::*;

    fn entry(kind: BlockedKind, target: &str, approval: Option<&str>) -> Blocked {
        Blocked { kind, target: target.into(), approval: approval.map(|id| ApprovalId(id.into())), reason: None }
    }

    #[test]
    fn what_waits_is_told_apart_from_what_was_stopped() {
        let mut blocked = vec![
            entry(BlockedKind::Connect, "a.invalid:443", Some("one")),
            entry(BlockedKind::Connect, "b.invalid:443", Some("one")),
            entry(BlockedKind::Connect, "c.invalid:443", Some("two")),
            Blocked { reason: Some("Denied.".into()), ..entry(BlockedKind::Connect, "d.invalid:80", None) },
        ];
        blocked.extend((1..=7).map(|number| entry(BlockedKind::Write, &format!("/{number}"), None)));
        let reply = Reply { blocked: Some(blocked), ..Default::default() };
        let requests = awaited_requests(&reply);
        assert_eq!(approve_command(&requests), "shellctl approve one two");
        assert_eq!(waiting_hosts(&reply, &requests[..1]), "a.invalid:443, b.invalid:443");
        assert_eq!(stopped_connections(&reply).unwrap(), "connecting to d.invalid:80 (Denied)");
        assert!(stopped_file_access(&reply).unwrap().ends_with("writing /4, writing /5, and 2 more"));
    }
}
