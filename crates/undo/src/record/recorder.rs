//! Books what changes in a workspace to the runs that are under way.

use std::collections::{HashMap, HashSet};
use std::path::Path;
use std::sync::Arc;

use bstr::{BStr, BString, ByteSlice};
use shelld_protocol::Changes;

use super::checkpoint::{Settings, Tree};
use crate::entry::{Delta, Digest, Entry};
use crate::error::{Error, Result};
use crate::history::History;
use crate::path;
use crate::store::{Owner, Space, Store};
use crate::summary::summarize;

/// A file's time may be this many milliseconds later than the end of the command that wrote it.
const CLOCK_SLACK_MS: u64 = 50;

pub struct Recorder {
    pub(crate) store: Store,
    pub(crate) tree: Tree,
    /// The commands that are under way, in the order in which they began.
    running: Vec<Running>,
    /// What each path held when a client said that it would write there.
    pub(super) expected_edits: HashMap<BString, Option<Entry>>,
    /// Runs that are still to be removed from the store, because its disk was full.
    abandoned: Vec<u64>,
}

#[derive(Clone)]
struct Running {
    number: u64,
    /// Set if it ended while no daemon ran. What changed later is not its doing.
    ended_at: Option<u64>,
}

#[derive(Debug, Clone, Copy)]
pub struct NewRun {
    pub number: u64,
    /// In milliseconds since 1970.
    pub began_at: u64,
    pub is_confined: bool,
}

/// The runs that an earlier daemon began and did not end.
#[derive(Debug, Default)]
pub struct Unfinished {
    pub commands: Vec<u64>,
    pub undos: Vec<u64>,
}

impl Recorder {
    /// Opens or creates the store in `folder`, and does not look at the workspace yet. Without a `workspace` it is
    /// the one that the store names.
    pub fn open(folder: &Path, workspace: Option<&Path>, settings: Settings, space: Arc<dyn Space>) -> Result<Self> {
        let store = Store::open(folder, settings.max_store_bytes, space)?;
        let workspace = match (store.workspace()?, workspace) {
            (Some(stored), _) => stored,
            (None, Some(given)) => store.set_workspace(given).map(|()| given.to_owned())?,
            (None, None) => return Err(Error::Damaged),
        };
        let tree = Tree::new(workspace, settings);
        Ok(Self { store, tree, running: Vec::new(), expected_edits: HashMap::new(), abandoned: Vec::new() })
    }

    pub fn workspace(&self) -> &Path {
        &self.tree.workspace
    }

    pub fn has_running_command(&self) -> bool {
        !self.running.is_empty()
    }

    /// Makes the first copy, or brings it up to date.
    pub fn checkpoint(&mut self) -> Result<()> {
        self.transaction(|recorder| recorder.book_changes(&|_| false))
    }

    /// What changes from now on is this command's.
    pub fn begin(&mut self, run: NewRun) -> Result<()> {
        self.transaction(|recorder| {
            recorder.book_changes(&|_| false)?;
            recorder.store.add_run(run.number, run.began_at, run.is_confined, false)
        })?;
        self.running.push(Running { number: run.number, ended_at: None });
        Ok(())
    }

    /// Gives what the command has changed, if anything.
    pub fn end(&mut self, run: u64) -> Result<Option<Changes>> {
        let outcome = self.transaction(|recorder| {
            recorder.book_changes(&|_| false)?;
            recorder.close_run(run)
        });
        self.running.retain(|running| running.number != run);
        if outcome.is_err() {
            self.abandon(run);
        }
        outcome
    }

    /// Forgets a run that never started, or whose record is not whole.
    pub fn abandon(&mut self, run: u64) {
        self.running.retain(|running| running.number != run);
        if self.store.run(run).is_ok_and(|stored| stored.is_some()) {
            self.abandoned.push(run);
            let _ = self.transaction(|_| Ok(()));
        }
    }

    pub fn unfinished(&self) -> Result<Unfinished> {
        let mut unfinished = Unfinished::default();
        for run in self.store.runs()?.into_iter().filter(|run| run.last_delta.is_none()) {
            let list = if run.is_undo { &mut unfinished.undos } else { &mut unfinished.commands };
            list.push(run.number);
        }
        Ok(unfinished)
    }

    /// The runs that have ended. Each has changed something, since the others are not kept.
    pub fn ended_runs(&self) -> Result<Vec<u64>> {
        let ended = self.store.runs()?.into_iter().filter(|run| run.last_delta.is_some());
        Ok(ended.map(|run| run.number).collect())
    }

    /// Takes up an unfinished command again. This must come before any checkpoint.
    pub fn resume(&mut self, run: u64, ended_at: Option<u64>) {
        self.running.push(Running { number: run, ended_at });
    }

    pub fn has_run(&self, run: u64) -> Result<bool> {
        Ok(!self.abandoned.contains(&run) && self.store.run(run)?.is_some())
    }

    /// When the oldest run began that could be forgotten.
    pub fn oldest_run(&self) -> Result<Option<u64>> {
        self.store.oldest_run()
    }

    /// Forgets the oldest runs, to make room for another workspace's.
    pub fn shrink(&mut self) -> Result<()> {
        self.transaction(|recorder| recorder.store.shrink())
    }

    pub fn forget_runs_before(&mut self, time: u64) -> Result<()> {
        self.store.pinned.clear();
        self.transaction(|recorder| recorder.store.forget_runs_before(time))
    }

    pub(crate) fn transaction<T>(&mut self, work: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        self.store.begin()?;
        let outcome = self.work_and_commit(work);
        if outcome.is_err() {
            self.store.roll_back();
            self.tree.distrust_watches();
        }
        outcome
    }

    fn work_and_commit<T>(&mut self, work: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        for number in &self.abandoned {
            if let Some(run) = self.store.run(*number)? {
                self.store.remove_run(&run)?;
            }
        }
        let value = work(self)?;
        self.store.commit()?;
        self.abandoned.clear();
        Ok(value)
    }

    /// Takes a checkpoint. The running commands are not charged with a path that `is_accounted_for`.
    pub(crate) fn book_changes(&mut self, is_accounted_for: &dyn Fn(&BStr) -> bool) -> Result<()> {
        self.book_changes_keeping(HashSet::new(), is_accounted_for)
    }

    /// The store keeps `contents` meanwhile, though no row may name them.
    pub(super) fn book_changes_keeping(
        &mut self,
        contents: HashSet<Digest>,
        is_accounted_for: &dyn Fn(&BStr) -> bool,
    ) -> Result<()> {
        self.store.pinned = contents;
        let running = &self.running;
        self.tree.checkpoint(&mut self.store, &|path, changed_at| {
            let mut candidates = running.iter().filter(|run| run.may_have_changed(changed_at));
            match candidates.next_back() {
                Some(last) if !is_accounted_for(path) => Owner { run: last.number, is_shared: candidates.count() > 0 },
                _ => Owner::NOBODY,
            }
        })
    }

    /// Ends a run whose deltas are all booked. One that has changed nothing is forgotten.
    pub(crate) fn close_run(&mut self, number: u64) -> Result<Option<Changes>> {
        let Some(run) = self.store.run(number)? else { return Ok(None) };
        let history = History::of_runs(&self.store, &[run])?;
        let Some(changes) = summarize(&history.net_deltas()) else {
            self.store.remove_run(&run)?;
            return Ok(None);
        };
        for repository in history.changed_repositories() {
            self.book_repository_state(number, repository)?;
        }
        self.store.end_run(number)?;
        Ok(Some(changes))
    }

    /// Books `HEAD`, its branch and the index as unchanged deltas, so that an undo notices if any has moved on.
    fn book_repository_state(&mut self, run: u64, repository: &BStr) -> Result<()> {
        let mut names: Vec<BString> = ["HEAD", "index", "packed-refs"].map(BString::from).into();
        let head = self.stored_entry(path::join(repository, "HEAD").as_bstr())?;
        if let Some(digest) = head.and_then(|head| head.digest())
            && let Some(branch) = self.store.content(&digest)?.trim_ascii_end().strip_prefix(b"ref: refs/")
            && !branch.contains_str("..")
        {
            names.push(path::join("refs".into(), branch));
        }
        for name in names {
            let path = path::join(repository, name);
            let entry = self.stored_entry(path.as_bstr())?;
            self.store.add_delta(Owner::only(run), &Delta { path, before: entry.clone(), after: entry })?;
        }
        Ok(())
    }

    pub(super) fn stored_entry(&self, path: &BStr) -> Result<Option<Entry>> {
        Ok(self.store.node(path)?.map(|node| node.entry))
    }
}

impl Running {
    /// A deletion has no time, and may be anybody's.
    fn may_have_changed(&self, changed_at: Option<i64>) -> bool {
        let (Some(ended_at), Some(nanoseconds)) = (self.ended_at, changed_at) else { return true };
        nanoseconds / 1_000_000 <= (ended_at + CLOCK_SLACK_MS).cast_signed()
    }
}
