//! What the end-to-end tests share.
//!
//! ```ignore
//! let bed = Bed::new(OPEN);                  // a scratch home with this policy; dropping it stops everything
//! let mut client = bed.start();              // the daemon, and a JSON client for it
//! let session = client.shell(json!({}));
//! assert_eq!(client.run(&session, "echo hi")["output"], "hi\n");
//! assert_eq!(bed.cli(&["run", "exit 3"]).code, 3);
//! ```

// Not every test needs every helper.
#![allow(dead_code)]

mod bed;
mod rpc;
mod terminal;

use std::path::Path;
use std::time::{Duration, Instant};
use std::{env, thread};

pub use bed::*;
pub use rpc::*;
pub use serde_json::{Value, json};
pub use terminal::*;

/// The longest wait for anything. Only a failing test waits it out.
pub const PATIENCE: Duration = Duration::from_secs(60);

/// A policy that asks about almost nothing.
pub const OPEN: &str = "profile = \"open\"\n";
/// The default policy, which asks about all but reads.
pub const CAUTIOUS: &str = "";

/// A rule of policy.toml, such as `rule("deny", "command", "touch")`.
pub fn rule(decision: &str, key: &str, value: &str) -> String {
    format!("[[rule]]\n{key} = {}\ndecision = \"{decision}\"\n", json!(value))
}

/// Waits until `condition` holds.
#[track_caller]
pub fn eventually(what: &str, mut condition: impl FnMut() -> bool) {
    eventually_some(what, || condition().then_some(()));
}

/// Waits until `find` gives something.
#[track_caller]
pub fn eventually_some<T>(what: &str, find: impl FnMut() -> Option<T>) -> T {
    let Some(found) = within_patience(find) else { panic!("timed out waiting for {what}") };
    found
}

fn within_patience<T>(mut find: impl FnMut() -> Option<T>) -> Option<T> {
    let began = Instant::now();
    loop {
        match find() {
            None if began.elapsed() < PATIENCE => thread::sleep(Duration::from_millis(5)),
            found => return found,
        }
    }
}

/// Whether an optional program is installed: `if !needs("zsh") { return }`. In CI its absence fails the test.
#[track_caller]
#[must_use]
pub fn needs(program: &str) -> bool {
    let is_installed = env::split_paths(&search_path()).any(|folder| folder.join(program).is_file());
    if !is_installed {
        assert!(env::var_os("CI").is_none(), "this test needs {program}, which CI must install");
        eprintln!("skipped: {program} is not installed");
    }
    is_installed
}

/// The programs under test come first, then the system's, ahead of version managers that need the real home.
fn search_path() -> String {
    let built = Path::new(SHELLCTL).parent().unwrap().display();
    format!("{built}:/usr/local/bin:/usr/bin:/bin:{}", env::var("PATH").unwrap_or_default())
}

/// What `seq count` prints.
pub fn numbers(count: usize) -> String {
    (1..=count).map(|number| format!("{number}\n")).collect()
}

/// A JSON string's text.
#[track_caller]
pub fn text(value: &Value) -> &str {
    let Some(text) = value.as_str() else { panic!("expected a string, and got {value}") };
    text
}

#[track_caller]
pub fn assert_has(text: &str, part: &str) {
    assert!(text.contains(part), "expected {part:?} in:\n{text}");
}

#[track_caller]
pub fn assert_lacks(text: &str, part: &str) {
    assert!(!text.contains(part), "did not expect {part:?} in:\n{text}");
}

/// Signals a process that the test started.
pub fn signal(pid: u32, signal: rustix::process::Signal) {
    let _ = rustix::process::kill_process(rustix::process::Pid::from_raw(pid as i32).unwrap(), signal);
}

pub const PATIENCE_MS: u64 = PATIENCE.as_millis() as u64;

/// Asserts a reply's output and exit code.
#[track_caller]
pub fn assert_gives(reply: &Value, output: &str, exit_code: i32) {
    assert_eq!((&reply["output"], &reply["exit_code"]), (&json!(output), &json!(exit_code)), "{reply:#}");
}

/// One field of each row.
pub fn column(rows: &[Value], key: &str) -> Value {
    rows.iter().map(|row| row[key].clone()).collect()
}

/// The process ids that a command printed.
#[track_caller]
pub fn pids(output: &Value) -> Vec<u32> {
    text(output).split_whitespace().map(|word| word.parse().unwrap()).collect()
}

/// Every file under a folder.
pub fn files_under(folder: &Path) -> Vec<std::path::PathBuf> {
    let entries = std::fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path());
    entries
        .flat_map(|path| if path.is_dir() { files_under(&path) } else { vec![path] })
        .filter(|path| path.is_file())
        .collect()
}
