//! One file's part of a patch, in git's format.

use std::fmt::Write;
use std::ops::Range;

use bstr::{BStr, ByteSlice};
use imara_diff::{Algorithm, Diff, Hunk, InternedInput, Token};

pub const LINK_MODE: &str = "120000";

pub struct Version {
    pub mode: &'static str,
    pub text: String,
}

#[derive(Default)]
pub struct FilePatch {
    /// The first has the file's header before it. Any number of them from the first on make a valid patch.
    pub hunks: Vec<String>,
    pub insertions: u32,
    pub deletions: u32,
    context_lines: u32,
}

/// Git knows only whether a file can be run.
pub fn file_mode(mode: u32) -> &'static str {
    if mode & 0o100 == 0 { "100644" } else { "100755" }
}

impl FilePatch {
    pub fn new(path: &BStr, old: Option<&Version>, new: Option<&Version>, context_lines: u32) -> Self {
        let mut patch = Self { context_lines, ..Self::default() };
        match (old, new) {
            (Some(old), Some(new)) if (old.mode == LINK_MODE) != (new.mode == LINK_MODE) => {
                patch.add(path, Some(old), None);
                patch.add(path, None, Some(new));
            }
            _ => patch.add(path, old, new),
        }
        patch
    }

    /// How many of the first hunks fit in so many bytes.
    pub fn hunks_within(&self, room: usize) -> usize {
        let mut bytes = 0;
        let fits = |hunk: &&String| {
            bytes += hunk.len();
            bytes <= room
        };
        self.hunks.iter().take_while(fits).count()
    }

    fn add(&mut self, path: &BStr, old: Option<&Version>, new: Option<&Version>) {
        let modes = match (old, new) {
            (None, Some(new)) => format!("new file mode {}\n", new.mode),
            (Some(old), None) => format!("deleted file mode {}\n", old.mode),
            (Some(old), Some(new)) if old.mode != new.mode => format!("old mode {}\nnew mode {}\n", old.mode, new.mode),
            _ => String::new(),
        };
        let [old_text, new_text] = [old, new].map(|version| version.map_or("", |version| version.text.as_str()));
        let mut hunks = self.compare(old_text, new_text);
        if hunks.is_empty() && modes.is_empty() {
            return;
        }

        let [old_name, new_name] = ["a/", "b/"].map(|prefix| quoted(prefix, path));
        let mut header = format!("diff --git {old_name} {new_name}\n{modes}");
        if hunks.is_empty() {
            hunks.push(String::new());
        } else {
            // The tab tells where a name with spaces ends.
            let end = if path.contains(&b' ') { "\t" } else { "" };
            for (sign, name, version) in [("---", old_name, old), ("+++", new_name, new)] {
                let name = if version.is_some() { name + end } else { "/dev/null".into() };
                let _ = writeln!(header, "{sign} {name}");
            }
        }
        hunks[0].insert_str(0, &header);
        self.hunks.extend(hunks);
    }

    fn compare(&mut self, old: &str, new: &str) -> Vec<String> {
        let input = InternedInput::new(old, new);
        let mut diff = Diff::compute(Algorithm::Myers, &input);
        diff.postprocess_lines(&input);
        self.insertions += diff.count_additions();
        self.deletions += diff.count_removals();
        let changes: Vec<Hunk> = diff.hunks().collect();
        let widest_gap = self.context_lines.saturating_mul(2);
        let share_context = |one: &Hunk, next: &Hunk| next.before.start - one.before.end <= widest_gap;
        changes.chunk_by(share_context).map(|changes| hunk(&input, changes, self.context_lines)).collect()
    }
}

fn hunk(input: &InternedInput<&str>, changes: &[Hunk], context_lines: u32) -> String {
    let (first, last) = (&changes[0], &changes[changes.len() - 1]);
    let leading = first.before.start.min(context_lines);
    let trailing = (input.before.len() as u32 - last.before.end).min(context_lines);
    let old_lines = first.before.start - leading..last.before.end + trailing;
    let new_lines = first.after.start - leading..last.after.end + trailing;
    let mut text = format!("@@ -{} +{} @@\n", position(&old_lines), position(&new_lines));

    let mut add = |sign: char, lines: &[Token], range: Range<u32>| {
        for token in &lines[range.start as usize..range.end as usize] {
            let line = input.interner[*token];
            let end = if line.ends_with('\n') { "" } else { "\n\\ No newline at end of file\n" };
            let _ = write!(text, "{sign}{line}{end}");
        }
    };
    let mut next_line = old_lines.start;
    for change in changes {
        add(' ', &input.before, next_line..change.before.start);
        add('-', &input.before, change.before.clone());
        add('+', &input.after, change.after.clone());
        next_line = change.before.end;
    }
    add(' ', &input.before, next_line..old_lines.end);
    text
}

/// Lines count from 1. A range with no lines is named after the line before it.
fn position(lines: &Range<u32>) -> String {
    match lines.len() {
        0 => format!("{},0", lines.start),
        1 => (lines.start + 1).to_string(),
        count => format!("{},{count}", lines.start + 1),
    }
}

/// A name that could be misread is written as a string of C.
fn quoted(prefix: &str, path: &BStr) -> String {
    let is_plain = |character: char| !character.is_control() && !['"', '\\'].contains(&character);
    if let Ok(text) = path.to_str()
        && text.chars().all(is_plain)
    {
        return format!("{prefix}{text}");
    }
    let mut text = format!("\"{prefix}");
    for byte in path.bytes() {
        let _ = match char::from(byte) {
            character if byte.is_ascii() && is_plain(character) => write!(text, "{character}"),
            _ => write!(text, "\\{byte:03o}"),
        };
    }
    text + "\""
}
