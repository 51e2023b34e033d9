//! Puts changed files into words, for people and for models. The text is not escaped.

use shelld_protocol::{
    ChangeKind, ChangedFile, Changes, Omission, RunId, RunRow, SkipReason, SkippedFile, Undone, shorten,
};

const MAX_PATH_CHARS: usize = 200;
const COMMAND_CHARS: usize = 60;

/// Such as `1 file`, `3 files and git's state` or `git's state`.
pub fn count(total: usize, repositories: Option<&Vec<String>>) -> String {
    let files = format!("{total} {}", if total == 1 { "file" } else { "files" });
    match (total, repositories) {
        (_, None) => files,
        (0, Some(_)) => "git's state".into(),
        (_, Some(_)) => format!("{files} and git's state"),
    }
}

/// Counts the files and names the first `max_names`, on one line.
pub fn summary(changes: &Changes, max_names: usize) -> String {
    let mut names: Vec<String> = changes.files.iter().take(max_names).map(name_with_remarks).collect();
    if changes.total > names.len() {
        names.push("…".into());
    }
    let count = count(changes.total, changes.repositories.as_ref());
    let doubt = if changes.files.iter().any(|file| file.shared) { " while another command ran" } else { "" };
    if names.is_empty() { count } else { format!("{count}{doubt}: {}", names.join(", ")) }
}

/// A folder's name ends in a slash.
pub fn name(file: &ChangedFile) -> String {
    let slash = if file.folder { "/" } else { "" };
    format!("{}{slash}", shorten(&file.path, MAX_PATH_CHARS))
}

fn name_with_remarks(file: &ChangedFile) -> String {
    let mut remarks = Vec::new();
    if file.change != ChangeKind::Modified {
        remarks.push(file.change.as_str());
    }
    if file.saved == Some(false) {
        remarks.push("not saved");
    }
    if remarks.is_empty() { name(file) } else { format!("{} ({})", name(file), remarks.join(", ")) }
}

/// Says why a patch lacks a file's change, if it does.
pub fn omission(file: &ChangedFile) -> Option<&'static str> {
    Some(match file.omitted? {
        Omission::Binary => "binary",
        Omission::Protected => "protected",
        Omission::NotSaved => "not saved",
        Omission::TooLong => "cut or left out for its length",
        Omission::Unknown => "not shown",
    })
}

/// Names a file whose change is not in the patch, with that change and the reason.
pub fn name_if_omitted(file: &ChangedFile) -> Option<String> {
    let reason = omission(file).or(file.folder.then_some("a folder"))?;
    Some(format!("{} ({}, {reason})", name(file), file.change.as_str()))
}

/// What an undo has done to a file, or would do.
pub fn undo_verb(file: &ChangedFile, undone: &Undone) -> &'static str {
    let (done, planned) = match file.change {
        ChangeKind::Added => ("restored", "restore"),
        ChangeKind::Deleted => ("removed", "remove"),
        ChangeKind::Modified | ChangeKind::Unknown => ("reverted", "revert"),
    };
    if undone.run.is_some() { done } else { planned }
}

/// Such as ``run 19b2f (`cargo fmt`)`` or `3 runs since 19b2f`.
pub fn name_runs(runs: &[RunId], only_row: Option<&RunRow>) -> String {
    match (runs, only_row) {
        ([run], Some(row)) => format!("run {run} (`{}`)", shorten(&row.command, COMMAND_CHARS)),
        ([run], None) => format!("run {run}"),
        ([first, ..], _) => format!("{} runs since {first}", runs.len()),
        ([], _) => "no run".into(),
    }
}

pub fn why_skipped(file: &SkippedFile) -> String {
    let reason = match file.reason {
        SkipReason::NotSaved => "its content was not saved",
        SkipReason::Shared => "a later command was running when it changed; name its path to undo it all the same",
        SkipReason::Unknown => "it cannot be undone",
    };
    format!("{} is not undone: {reason}", shorten(&file.path, MAX_PATH_CHARS))
}
