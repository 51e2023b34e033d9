//! The policy's walk of a command line. Commands are only judged, against a fake file system.

#![no_main]

use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use shelld_policy::{Context, FileSystem, Placement, Policy, is_complete, judge, judge_typed};
use shelld_protocol::{Action, Decision};

const SHELLS: [&str; 8] = ["bash", "bash", "bash", "bash", "zsh", "sh", "fish", "pwsh"];
const RULES: &str = "rule = [{ command = 'git push', decision = 'deny' }, { path = '**/private', decision = 'ask' }]";

/// From the strictest profile to the loosest.
static POLICIES: LazyLock<[Policy; 3]> = LazyLock::new(|| ["read-only", "cautious", "open"].map(policy));
static CONFINED: LazyLock<Policy> = LazyLock::new(|| policy("confined"));

fn policy(profile: &str) -> Policy {
    let text = format!("profile = '{profile}'\n{RULES}");
    Policy::parse(text.as_bytes(), Path::new("policy.toml"), Path::new("/home/u")).unwrap()
}

/// Every folder has the same entries, among them a link out of the workspace and one to itself.
struct FakeFileSystem;

impl FileSystem for FakeFileSystem {
    fn read_link(&self, path: &Path) -> Option<PathBuf> {
        if path.ends_with("out") {
            Some("/etc".into())
        } else if path.ends_with("loop") {
            Some("loop".into())
        } else {
            None
        }
    }

    fn list(&self, _: &Path, limit: usize) -> Vec<String> {
        ["a", "dir", ".env", "out"].into_iter().take(limit).map(String::from).collect()
    }

    fn is_file(&self, path: &Path) -> bool {
        !self.is_dir(path)
    }

    fn is_dir(&self, path: &Path) -> bool {
        path.ends_with("dir") || path.components().count() <= 3
    }
}

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let [choice, bytes @ ..] = input else { return };
    let shell = SHELLS[usize::from(*choice) % SHELLS.len()];
    let command = String::from_utf8_lossy(bytes);
    let action = [Action::Command {
        command: command.to_string(),
        cwd: None,
        shell: Some(shell.into()),
        env: None,
        has_unjudged_input: None,
    }];
    let temp_dirs = ["/tmp".into()];
    let own_dirs = ["/home/u/.config/shelld".into()];
    let context = |policy| Context {
        policy,
        workspace_policy: None,
        broken: None,
        grants: &[],
        fingerprint: None,
        read_only: false,
        placement: Placement::Unconfined("this is a test"),
        workspace: Path::new("/work/app"),
        main_worktree: None,
        related_folders: &[],
        cwd: Path::new("/work/app"),
        home: Path::new("/home/u"),
        temp_dirs: &temp_dirs,
        own_dirs: &own_dirs,
        search_path: "/usr/bin",
        lists_agent_key: false,
        is_own_process: &|_| false,
        fs: &FakeFileSystem,
    };
    let strictness = |decision| [Decision::Allow, Decision::Ask, Decision::Deny].iter().position(|it| *it == decision);
    let verdicts = POLICIES.each_ref().map(|policy| judge(&action, &context(policy)).verdict);
    assert!(verdicts.is_sorted_by(|stricter, looser| strictness(stricter.decision) >= strictness(looser.decision)));
    for verdict in &verdicts {
        for part in &verdict.parts {
            assert!(strictness(verdict.decision) >= strictness(part.decision));
            if let (Some(start), Some(end)) = (part.start, part.end) {
                assert!(command.get(start..end).is_some());
            }
        }
    }
    let cautious = verdicts[1].decision;
    assert_eq!(judge(&action, &context(&CONFINED)).verdict.decision, cautious);
    for placement in [Placement::Inside { may_leave: true, is_read_only: false }, Placement::Outside] {
        let verdict = judge(&action, &Context { placement, ..context(&CONFINED) }).verdict;
        // The walls lift no denial, and no rule here lets anything out.
        assert_eq!(verdict.decision == Decision::Deny, cautious == Decision::Deny);
        assert!(!verdict.outside || verdict.decision == Decision::Ask);
    }
    judge_typed(&command, shell, &context(&POLICIES[1]));
    is_complete(&command, shell);
});
