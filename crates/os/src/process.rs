//! Process trees, on top of each system's process table.

use std::io::Read;

use serde::{Deserialize, Serialize};

use crate::system::table;

/// The most processes that one walk of a tree visits, so that a fork bomb cannot hold the walker.
const MAX_TREE: usize = 65_536;

/// A row of the process table.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Process {
    pub pid: u32,
    /// On macOS an orphan's is the leader of its session, as under a subreaper. On Windows it is 0.
    pub parent: u32,
    /// Windows has no groups, and gives 0.
    pub group: u32,
    /// The foreground group of its terminal, or 0.
    pub foreground: u32,
    /// It has ended and has not been waited for.
    pub zombie: bool,
}

/// What a thread is doing about its terminal.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Blocked {
    /// Asleep on something else.
    Elsewhere,
    /// The system will not say.
    Unknown,
    /// Asleep in poll, select or epoll, with the terminal in the set.
    Polling,
    /// On a processor, or about to be.
    Running,
    /// Asleep in a plain read of the terminal.
    Reading,
}

pub fn is_alive(pid: u32) -> bool {
    table::process(pid).is_some_and(|process| !process.zombie)
}

/// The processes under `root`, parents before their children. Zombies are included.
pub fn descendants(root: u32) -> Vec<Process> {
    let mut children_of = table::children();
    let mut found = children_of(root);
    let mut next = 0;
    while next < found.len() && found.len() < MAX_TREE {
        let children = children_of(found[next].pid);
        found.extend(children);
        next += 1;
    }
    found
}

/// A quick test that `child` is all there is under `parent`, for two processes of one thread each. It may say no in error.
pub fn is_lone_child(parent: u32, child: u32) -> bool {
    let lists = |pid: u32, expected: &str| {
        let (mut list, file) = ([0; 32], std::fs::File::open(format!("/proc/{pid}/task/{pid}/children")));
        file.and_then(|mut file| file.read(&mut list))
            .is_ok_and(|length| list[..length].trim_ascii() == expected.as_bytes())
    };
    cfg!(target_os = "linux") && lists(child, "") && lists(parent, &child.to_string())
}

/// `pid` and those above it, nearest first. `None` if one of them went during the walk.
pub fn ancestry(pid: u32) -> Option<Vec<u32>> {
    let mut line = Vec::new();
    let mut next = pid;
    while next > 1 && !line.contains(&next) {
        line.push(next);
        match table::process(next) {
            Some(process) => next = process.parent,
            // Another user's process may be hidden. None of ours lies above it.
            None if table::is_hidden(next) && next != pid => break,
            None => return None,
        }
    }
    Some(line)
}

/// Whether `pid` is one of `keepers` or a process of their sessions. `None` if it went before that could be told.
pub fn is_kept_by(pid: u32, keepers: &[u32]) -> Option<bool> {
    // Windows keeps no trace of an orphan's ancestors, but the orphan stays in its keeper's job.
    #[cfg(windows)]
    if crate::windows::is_in_job_of(pid, keepers)? {
        return Some(true);
    }
    Some(ancestry(pid)?.iter().any(|above| keepers.contains(above)))
}

#[cfg(all(test, unix))]
mod tests {
    use std::io::{BufRead, BufReader};
    use std::process::{Command, Stdio};

    use super::*;

    #[test]
    fn a_grandchild_is_found_from_both_ends() {
        let script = "sh -c 'echo $$; read line'; true";
        let mut child =
            Command::new("sh").args(["-c", script]).stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        let line = BufReader::new(child.stdout.take().unwrap()).lines().next().unwrap().unwrap();
        let grandchild: u32 = line.parse().unwrap();

        assert_eq!(descendants(child.id()).iter().map(|process| process.pid).collect::<Vec<_>>(), [grandchild]);
        assert_eq!(ancestry(grandchild).unwrap()[..3], [grandchild, child.id(), std::process::id()]);
        assert_eq!(crate::argv(child.id()).unwrap(), ["sh", "-c", script]);

        assert_eq!(crate::cwd(grandchild), crate::canonicalize(".").ok());
        assert_eq!(is_kept_by(grandchild, &[child.id()]), Some(true));
        assert_eq!(is_kept_by(child.id(), &[grandchild]), Some(false));

        drop(child.stdin.take());
        child.wait().unwrap();
        assert!(!is_alive(grandchild));
    }
}
