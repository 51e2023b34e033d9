//! Walks process trees, on top of each system's process table.

use crate::system::table;

/// The most processes that one walk of a tree visits, so that a fork bomb cannot make it endless.
const MAX_TREE_SIZE: usize = 65_536;

/// A row of the process table.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Process {
    pub pid: u32,
    /// An orphan's parent is the leader of its session on macOS, as under a subreaper, and 0 on Windows.
    pub parent: u32,
    /// Windows has no groups, and gives 0.
    pub group: u32,
    /// The foreground group of its terminal, or 0.
    pub foreground_group: u32,
    /// The device number of its controlling terminal, or 0. Only Linux gives one.
    pub terminal: u64,
    /// It has ended and has not been waited for.
    pub zombie: bool,
}

pub fn is_alive(pid: u32) -> bool {
    table::process(pid).is_some_and(|process| !process.zombie)
}

/// The processes under `root`, parents before their children. Zombies are included.
pub fn descendants(root: u32) -> Vec<Process> {
    let mut children_of = table::children();
    let mut found = children_of(root);
    let mut next = 0;
    while next < found.len() && found.len() < MAX_TREE_SIZE {
        let children = children_of(found[next].pid);
        found.extend(children);
        next += 1;
    }
    found
}

/// `pid` and its ancestors, nearest first. `None` if one of them ended during the walk.
pub fn ancestry(pid: u32) -> Option<Vec<u32>> {
    let mut ancestors = Vec::new();
    let mut next = pid;
    while next > 1 && !ancestors.contains(&next) {
        ancestors.push(next);
        match table::process(next) {
            Some(process) => next = process.parent,
            // Another user's process may be hidden. None of ours lies above it.
            None if table::is_hidden(next) && next != pid => break,
            None => return None,
        }
    }
    Some(ancestors)
}

/// Whether `pid` is one of `keepers` or a process of their sessions. `None` if it ended before that could be told.
pub fn is_kept_by(pid: u32, keepers: &[u32]) -> Option<bool> {
    // Windows keeps no trace of an orphan's ancestors, but the orphan stays in its keeper's job.
    #[cfg(windows)]
    if crate::windows::is_in_job_of(pid, keepers)? {
        return Some(true);
    }
    Some(ancestry(pid)?.iter().any(|ancestor| keepers.contains(ancestor)))
}

#[cfg(all(test, unix))]
mod tests {
    use std::io::{BufRead, BufReader};
    use std::process::{Command, Stdio};

    use super::*;

    #[test]
    fn a_grandchild_is_found_from_both_ends() {
        let started = std::time::Instant::now();
        let script = "sh -c 'echo $$; read line'; true";
        let mut child =
            Command::new("sh").args(["-c", script]).stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        let line = BufReader::new(child.stdout.take().unwrap()).lines().next().unwrap().unwrap();
        let grandchild: u32 = line.parse().unwrap();

        assert_eq!(descendants(child.id()).iter().map(|process| process.pid).collect::<Vec<_>>(), [grandchild]);
        assert_eq!(ancestry(grandchild).unwrap()[..3], [grandchild, child.id(), std::process::id()]);
        assert_eq!(crate::argv(child.id()).unwrap(), ["sh", "-c", script]);

        assert!(crate::age(grandchild).unwrap() <= crate::age(std::process::id()).unwrap() + started.elapsed());

        assert_eq!(crate::cwd(grandchild), crate::canonicalize(".").ok());
        assert_eq!(is_kept_by(grandchild, &[child.id()]), Some(true));
        assert_eq!(is_kept_by(child.id(), &[grandchild]), Some(false));

        drop(child.stdin.take());
        child.wait().unwrap();
        assert!(!is_alive(grandchild));
    }
}
