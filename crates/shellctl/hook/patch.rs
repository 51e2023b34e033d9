//! Finds the files that a patch in Codex's format changes.

use shelld_protocol::limits;

#[derive(Debug, PartialEq)]
pub struct Change<'a> {
    pub path: &'a str,
    /// The first of the lines that it adds.
    pub added: String,
    pub is_delete: bool,
}

pub fn changes(patch: &str) -> Result<Vec<Change<'_>>, String> {
    let mut changes: Vec<Change> = Vec::new();
    for line in patch.lines() {
        // Codex trims a line before it looks for a header, so an indented one counts.
        let header = line.trim().strip_prefix("*** ").and_then(|header| header.split_once(':'));
        match (header, changes.last_mut()) {
            (Some((verb @ ("Add File" | "Update File" | "Delete File" | "Move to"), path)), last) => {
                if let Some(source) = last.filter(|_| verb == "Move to") {
                    source.is_delete = true;
                }
                let path = Some(path.trim()).filter(|path| !path.is_empty()).ok_or("a header names no file")?;
                changes.push(Change { path, added: String::new(), is_delete: verb == "Delete File" });
            }
            (_, Some(change)) if change.added.len() <= limits::PREVIEW_CHARS * char::MAX_LEN_UTF8 => {
                change.added.extend(line.strip_prefix('+').into_iter().flat_map(|added| [added, "\n"]));
            }
            _ => {}
        }
    }
    if changes.is_empty() { Err("the patch names no file".into()) } else { Ok(changes) }
}
