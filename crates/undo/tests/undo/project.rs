//! A workspace, its store and a home in a scratch folder, driven as the daemon drives them.

use std::path::{Path, PathBuf};
use std::process::{Command, Output};
use std::sync::Arc;
use std::{env, fs, thread};

use shelld_protocol::{ChangeKind, ChangedFile, Changes, Diff, SkipReason};
use shelld_undo::{Error, NewRun, PatchOptions, Plan, Query, Recorder, Selection, Settings, Space};
use tempfile::TempDir;

use crate::snapshot::{Snapshot, snapshot};

pub const MAX_FILE_BYTES: u64 = 100_000;
/// Makes a file named `big` that is too large to keep.
pub const MAKE_BIG: &str = "head -c 100001 /dev/zero > big";

/// What every script can use. `edit` stands in for `sed -i`, whose flags differ between systems.
const PRELUDE: &str = r#"umask 022; edit() { sed "$1" "$2" > ~/edited; cat ~/edited > "$2"; }"#;
const GIT_CONFIG: &str = "[user]\nname = A\nemail = a@example.com\n[init]\ndefaultBranch = main\n\
    [maintenance]\nauto = false\n";

pub struct Project {
    recorder: Option<Recorder>,
    pub settings: Settings,
    pub space: Arc<dyn Space>,
    /// The scratch folder, which is also the home of every script.
    pub home: PathBuf,
    pub work: PathBuf,
    pub store: PathBuf,
    last_run: u64,
    _scratch: TempDir,
}

pub struct Run {
    pub number: u64,
    pub changes: Option<Changes>,
}

/// The room of a store that shares it with no other.
pub struct Alone;

impl Space for Alone {
    fn used_by_others(&self, _own_bytes: u64) -> u64 {
        0
    }

    fn shrink_other(&self, _older_than: u64) -> bool {
        false
    }
}

pub fn settings() -> Settings {
    Settings { max_file_bytes: MAX_FILE_BYTES, max_store_bytes: 64 << 20, own_folders: Vec::new() }
}

impl Project {
    /// `setup` is a script that fills the workspace. The store is opened when it is first used.
    pub fn new(setup: &str) -> Self {
        Self::in_folder(TempDir::new().unwrap(), setup)
    }

    /// For a test that makes hundreds, which would otherwise spend most of its time waiting for the disk.
    pub fn in_memory(setup: &str) -> Self {
        Self::in_folder(TempDir::new_in("/dev/shm").or_else(|_| TempDir::new()).unwrap(), setup)
    }

    fn in_folder(scratch: TempDir, setup: &str) -> Self {
        let home = scratch.path().canonicalize().unwrap();
        let work = home.join("work");
        let store = home.join("store");
        fs::create_dir(&work).unwrap();
        fs::write(home.join(".gitconfig"), GIT_CONFIG).unwrap();
        let space = Arc::new(Alone);
        let project =
            Self { recorder: None, settings: settings(), space, home, work, store, last_run: 0, _scratch: scratch };
        project.sh(setup);
        project
    }

    /// A repository with one commit, of `a` with 40 lines and `src/b`. `None` if git is not installed.
    pub fn with_git(setup: &str) -> Option<Self> {
        let first_commit = "seq 40 > a; mkdir src; echo b > src/b; git init -q; git add .; git commit -qm first";
        is_installed("git").then(|| Self::new(&format!("{first_commit}\n{setup}")))
    }

    pub fn open(&self) -> Result<Recorder, Error> {
        Recorder::open(&self.store, Some(&self.work), self.settings.clone(), self.space.clone())
    }

    pub fn recorder(&mut self) -> &mut Recorder {
        if self.recorder.is_none() {
            self.recorder = Some(self.open().unwrap());
        }
        self.recorder.as_mut().unwrap()
    }

    pub fn close(&mut self) {
        self.recorder = None;
    }

    /// Runs a script as a person would, with no run around it, and gives its output.
    #[track_caller]
    pub fn sh(&self, script: &str) -> String {
        let mut command = Command::new("sh");
        command.arg("-ec").arg(format!("{PRELUDE}\n{script}")).current_dir(&self.work);
        command.env_clear().env("PATH", env::var_os("PATH").unwrap());
        command.env("HOME", &self.home).env("GIT_CONFIG_NOSYSTEM", "1").env("GIT_CEILING_DIRECTORIES", &self.home);
        let output = command.output().unwrap();
        assert!(output.status.success(), "{script}: {}", String::from_utf8_lossy(&output.stderr));
        String::from_utf8_lossy(&output.stdout).into_owned()
    }

    /// A run's number is also the time at which it began.
    pub fn new_run(&mut self) -> NewRun {
        self.last_run += 1;
        NewRun { number: self.last_run, began_at: self.last_run, is_confined: false }
    }

    pub fn begin(&mut self) -> u64 {
        let run = self.new_run();
        self.recorder().begin(run).unwrap();
        run.number
    }

    pub fn end(&mut self, number: u64) -> Run {
        Run { number, changes: self.recorder().end(number).unwrap() }
    }

    /// Runs a script as a recorded command.
    #[track_caller]
    pub fn run(&mut self, script: &str) -> Run {
        let number = self.begin();
        self.sh(script);
        self.end(number)
    }

    #[track_caller]
    pub fn plan(&mut self, query: &Query) -> Plan {
        self.recorder().plan_undo(query).unwrap()
    }

    pub fn apply(&mut self, plan: &Plan) -> Result<Run, Error> {
        let run = self.new_run();
        let changes = self.recorder().undo(plan, run)?;
        Ok(Run { number: run.number, changes })
    }

    #[track_caller]
    pub fn undo(&mut self, query: &Query) -> Run {
        let plan = self.plan(query);
        self.apply(&plan).unwrap()
    }

    /// Undoes, and gives what was left as it is.
    #[track_caller]
    pub fn undo_skipping(&mut self, query: &Query, reason: SkipReason) -> Vec<String> {
        let plan = self.plan(query);
        self.apply(&plan).unwrap();
        let skipped = plan.skipped();
        assert!(skipped.iter().all(|file| file.reason == reason), "{skipped:?}");
        skipped.into_iter().map(|file| file.path).collect()
    }

    /// Expects a conflict that writes nothing, and gives its paths.
    #[track_caller]
    pub fn conflicts(&mut self, query: &Query) -> Vec<String> {
        let before = self.snapshot();
        let outcome = self.recorder().plan_undo(query);
        assert_eq!(self.snapshot(), before);
        match outcome {
            Err(Error::Conflict(paths)) => paths,
            other => panic!("there is no conflict: {other:?}"),
        }
    }

    /// Runs a script, undoes it and undoes the undo, and checks the tree each time.
    #[track_caller]
    pub fn check_round_trip(&mut self, script: &str) -> Run {
        let before = self.snapshot();
        let run = self.run(script);
        let after = self.snapshot();
        let undo = self.undo(&run.alone());
        assert_eq!(self.snapshot(), before, "after the undo of {script}");
        self.undo(&undo.alone());
        assert_eq!(self.snapshot(), after, "after the redo of {script}");
        run
    }

    pub fn diff(&mut self, query: &Query) -> Diff {
        self.recorder().diff(query, &patch_options()).unwrap().0
    }

    /// Narrows a query to some paths in the workspace.
    pub fn only(&self, paths: &[impl AsRef<Path>], query: Query) -> Query {
        Query { paths: paths.iter().map(|path| self.work.join(path)).collect(), ..query }
    }

    pub fn snapshot(&self) -> Snapshot {
        snapshot(&self.work)
    }

    #[track_caller]
    pub fn read(&self, path: &str) -> String {
        fs::read_to_string(self.work.join(path)).unwrap()
    }

    pub fn has(&self, path: &str) -> bool {
        self.work.join(path).symlink_metadata().is_ok()
    }
}

impl Drop for Project {
    /// An ordinary user could not delete what a read-only folder holds.
    fn drop(&mut self) {
        let _ = Command::new("chmod").args(["-R", "u+rwX"]).arg(&self.home).output();
    }
}

impl Run {
    pub fn alone(&self) -> Query {
        Query { selection: Selection::Run(self.number), paths: Vec::new() }
    }

    pub fn and_later(&self) -> Query {
        Query { selection: Selection::Since { number: self.number, began_at: self.number }, paths: Vec::new() }
    }

    pub fn summary(&self) -> String {
        self.changes.as_ref().map(|changes| summary(&changes.files)).unwrap_or_default()
    }

    pub fn repositories(&self) -> Vec<String> {
        self.changes.as_ref().and_then(|changes| changes.repositories.clone()).unwrap_or_default()
    }
}

pub fn latest() -> Query {
    Query { selection: Selection::Latest, paths: Vec::new() }
}

pub fn patch_options() -> PatchOptions<'static> {
    PatchOptions { max_bytes: 1 << 20, context_lines: 3, may_read: &|_| true, mask: &|text| text }
}

/// Files in one line, such as `M a, A new/, D big (not saved)`.
pub fn summary(files: &[ChangedFile]) -> String {
    let describe = |file: &ChangedFile| {
        let letter = match file.change {
            ChangeKind::Added => 'A',
            ChangeKind::Deleted => 'D',
            _ => 'M',
        };
        let slash = if file.folder { "/" } else { "" };
        let unsaved = if file.saved == Some(false) { " (not saved)" } else { "" };
        let shared = if file.shared { " (shared)" } else { "" };
        format!("{letter} {}{slash}{unsaved}{shared}", file.path)
    };
    files.iter().map(describe).collect::<Vec<_>>().join(", ")
}

/// Runs the calling test once more, in a process that `launcher` starts. The test tells by `variable` which it is in.
pub fn rerun_test(mut launcher: Command, variable: &str, value: &Path) -> Output {
    launcher.arg(env::current_exe().unwrap()).args(["--exact", thread::current().name().unwrap(), "--nocapture"]);
    launcher.env(variable, value).output().unwrap()
}

/// Whether an optional program is installed. In CI its absence fails the test.
pub fn is_installed(program: &str) -> bool {
    let is_found = env::split_paths(&env::var_os("PATH").unwrap()).any(|folder| folder.join(program).is_file());
    if !is_found {
        assert!(env::var_os("CI").is_none(), "this test needs {program}, which CI must install");
        eprintln!("skipped: {program} is not installed");
    }
    is_found
}
