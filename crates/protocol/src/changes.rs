//! What a command has changed, and the methods `diff` and `undo`.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use crate::RunId;
use crate::params::params;
use crate::results::{result, wire_enum};

wire_enum! {
    /// What has happened to a file.
    ChangeKind {
        Modified = "modified",
        Added = "added",
        Deleted = "deleted",
    }
}

wire_enum! {
    /// Why a patch does not have all of a file's change.
    Omission {
        /// It is not UTF-8 text.
        Binary = "binary",
        /// The policy does not let this caller read it.
        Protected = "protected",
        /// One of its versions was not kept.
        NotSaved = "not_saved",
        /// It does not fit in `max_bytes`.
        TooLong = "too_long",
    }
}

wire_enum! {
    /// Why an undo leaves a file as it is.
    SkipReason {
        /// Its old or its present content was not kept.
        NotSaved = "not_saved",
        /// It changed while a command ran that began later. Naming it in `paths` undoes it all the same.
        Shared = "shared",
    }
}

wire_enum! {
    /// What a row of the history is, if it is not a command.
    RunKind {
        /// A client wrote a file itself, and reported it.
        Edit = "edit",
        Undo = "undo",
    }
}

result! {
    /// A file, a link or an empty folder that has changed.
    ChangedFile;
    always {
        /// Relative to the workspace.
        path: String,
        change: ChangeKind,
    }
    optional {
        /// False if its old content was not kept, so that it cannot be brought back.
        saved: bool,
        /// In a `diff`: the lines added.
        insertions: u32,
        /// In a `diff`: the lines removed.
        deletions: u32,
        /// In a `diff`: why the patch lacks some or all of it.
        omitted: Omission,
    }
    flags {
        folder,
        /// Another command was running too, and may have made the change.
        shared,
    }
}

result! {
    /// What a command has changed in its workspace.
    Changes;
    always {
        /// How many files.
        total: usize,
        /// The first 20, by path.
        files: Vec<ChangedFile>,
    }
    optional {
        /// The `.git` folders whose `HEAD`, refs, index or settings have changed. They are not among the files.
        repositories: Vec<String>,
    }
}

result! {
    /// A file that an undo leaves as it is.
    SkippedFile;
    always {
        /// Relative to the workspace.
        path: String,
        reason: SkipReason,
    }
}

params! {
    /// Shows what a command has changed. With neither `run` nor `since`, it is the latest that changed something.
    DiffParams with runs;
    required {
        /// An absolute folder, widened to the enclosing git root.
        workspace: PathBuf,
    }
    optional {
        /// The longest patch. Default: 1 MiB, which is also the most.
        max_bytes: usize,
        /// The unchanged lines around each change. With as many as a file has, the patch holds all of it. Default: 3.
        context: u32,
        /// Put placeholders in place of secrets.
        mask: bool,
    }
}

params! {
    /// Takes back what a command has changed, and keeps later edits. It chooses runs as `diff` does.
    UndoParams with runs, ask;
    required {
        /// An absolute folder, widened to the enclosing git root.
        workspace: PathBuf,
    }
    optional {
        /// Say what would be done, and write nothing.
        dry_run: bool,
    }
}

result! {
    /// What some commands have changed.
    Diff;
    always {
        /// Those of the chosen runs that changed something, oldest first, up to 10,000.
        runs: Vec<RunId>,
        /// How many files.
        total: usize,
        /// The first 10,000, by path.
        files: Vec<ChangedFile>,
        /// In git's format, for `git apply` in the workspace.
        patch: String,
    }
    optional {
        /// The `.git` folders that have changed.
        repositories: Vec<String>,
    }
}

result! {
    /// What an undo has done, or would do.
    Undone;
    always {
        /// The runs that are taken back, oldest first, up to 10,000.
        runs: Vec<RunId>,
        /// How many files it changes.
        total: usize,
        /// The first 10,000, each with what the undo does to it.
        files: Vec<ChangedFile>,
    }
    optional {
        /// The undo's own run, which can be undone in turn. Absent if nothing was written.
        run: RunId,
        /// The `.git` folders that go back.
        repositories: Vec<String>,
        /// What it leaves as it is, up to 1,000.
        skipped: Vec<SkippedFile>,
    }
}
