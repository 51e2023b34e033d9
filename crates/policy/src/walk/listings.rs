//! Follows a listing of all that is in a folder through a pipeline, so that deleting it can be told from deleting some.

use super::Walker;
use crate::arg::{Arg, Value};
use crate::table::{Call, Role};

/// In a found path, this stands for some names that a search has chosen.
pub(super) const SOME_NAMES: &str = "{}";
/// In a found path, this stands for all names.
pub(super) const ALL_NAMES: &str = "**";
/// These change the order of their input's names, or what parts them, and leave none out.
const KEEP_ALL_NAMES: [&str; 10] = ["tr", "sort", "gsort", "uniq", "tac", "shuf", "cat", "paste", "tee", "sponge"];
const CHOOSING_GIT_FLAGS: [&str; 11] =
    ["-d", "-i", "-k", "-m", "-o", "-u", "--deleted", "--ignored", "--modified", "--others", "--unmerged"];

/// What stands for the names that a call lists.
pub(super) fn names_listed_by(call: &Call) -> &'static str {
    let lists_all = match call.name {
        "git ls-files" => {
            let lists_tracked = call.has_flag(&["-c", "--cached"]) && !call.has_flag(&["-i", "--ignored"]);
            lists_tracked || !call.has_flag(&CHOOSING_GIT_FLAGS)
        }
        "rg" => call.has_flag(&["--files"]) && !call.has_flag(&["-g", "--glob", "--iglob", "-t", "--type"]),
        "fd" | "fdfind" => {
            let has_pattern = call.operands().next().is_some_and(|pattern| pattern.text != ".");
            !has_pattern
                && call.flags.iter().all(|flag| flag.first_value.is_none() || matches!(flag.name, "-t" | "--type"))
        }
        _ => false,
    };
    if lists_all { ALL_NAMES } else { SOME_NAMES }
}

/// The path for some of the names for which `path` stands.
pub(super) fn some_of(path: &str) -> String {
    path.strip_suffix(ALL_NAMES).map_or_else(|| path.into(), |folder| format!("{folder}{SOME_NAMES}"))
}

/// A search for some names leaves few of a listing, but one for all other names leaves most.
pub(super) fn keeps_most_names(call: &Call) -> bool {
    let is_inverted_search = call.name.ends_with("grep") && call.has_flag(&["-v", "--invert-match"]);
    let takes_some = call.name == "shuf" && call.has_flag(&["-n", "--head-count"]);
    (KEEP_ALL_NAMES.contains(&call.name) || is_inverted_search) && !takes_some && !call.has_role(Role::Read)
}

impl Walker<'_> {
    pub(super) fn is_whole_listing(&self, value: &Value) -> bool {
        match value {
            Value::Found { paths, .. } => paths.iter().any(|path| self.stands_for_whole_workspace(&Arg::exact(path))),
            other => *other == Value::Listing,
        }
    }

    /// Whether a call prints every name in the workspace, in a form of which nothing else is known.
    pub(super) fn prints_whole_listing(&self, call: &Call) -> bool {
        if call.name == "git ls-tree" {
            return call.operands().count() == 1 && self.state.folder() == Some(self.paths.workspace);
        }
        keeps_most_names(call) && self.is_whole_listing(&self.input.value())
    }
}
