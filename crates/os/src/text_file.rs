//! Editing a user's text file, which keeps its byte order mark, line ends, mode, owner and the links that lead to it.

use std::path::{Path, PathBuf};
use std::{fs, io};

use shelld_protocol::decode_text;

use crate::replace::{NewFileMode, Replacement};

const UTF8_BOM: &[u8] = "\u{feff}".as_bytes();
const UTF16_BOMS: [&[u8]; 2] = [b"\xff\xfe", b"\xfe\xff"];
/// This is generous because Claude Code keeps its history in the file that holds its settings.
const MAX_FILE_BYTES: u64 = 256 << 20;
/// This ends a loop of links.
const MAX_LINKS: usize = 40;

/// A file that has been read for editing. Change [`text`](Self::text), then save it.
#[derive(Debug, Clone)]
pub struct TextFile {
    /// It has no byte order mark. If every line of the file ends in CRLF, every line here ends in LF.
    pub text: String,
    path: PathBuf,
    original: Vec<u8>,
    has_crlf: bool,
}

impl TextFile {
    /// A missing file reads as empty. UTF-16 is refused, because the file is saved as UTF-8.
    pub fn read(path: &Path) -> io::Result<Self> {
        let path = follow_links(path);
        let original = read_or_empty(&path)?;
        if UTF16_BOMS.iter().any(|bom| original.starts_with(bom)) {
            return Err(io::Error::other("it is UTF-16, which shelld does not edit; save the file as UTF-8"));
        }
        let decoded =
            decode_text(&original).map_err(|error| io::Error::other(format!("line {}: {error}", error.line)))?;
        let line_ends = decoded.matches('\n').count();
        let has_crlf = line_ends > 0 && line_ends == decoded.matches("\r\n").count();
        let text = if has_crlf { decoded.replace("\r\n", "\n") } else { decoded.into_owned() };
        Ok(Self { text, path, original, has_crlf })
    }

    /// Where the file is, once links have been followed.
    pub fn path(&self) -> &Path {
        &self.path
    }

    pub fn is_changed(&self) -> bool {
        self.encode() != self.original
    }

    /// Replaces the file in one step. A new file is private.
    pub fn save(&self) -> io::Result<()> {
        self.prepare_save()?.commit()
    }

    /// The first half of [`save`](Self::save), for a caller that wants to change several files or none.
    pub fn prepare_save(&self) -> io::Result<Replacement> {
        let replacement = Replacement::prepare(&self.path, &self.encode(), NewFileMode::Private)?;
        // The file may belong to a running program, such as an agent that rewrites its own settings.
        if read_or_empty(&self.path)? != self.original {
            return Err(io::Error::other("another program changed it meanwhile; try again"));
        }
        Ok(replacement)
    }

    fn encode(&self) -> Vec<u8> {
        let mut bytes = Vec::new();
        if self.original.starts_with(UTF8_BOM) {
            bytes.extend_from_slice(UTF8_BOM);
        }
        if self.has_crlf {
            bytes.extend_from_slice(self.text.replace('\n', "\r\n").as_bytes());
        } else {
            bytes.extend_from_slice(self.text.as_bytes());
        }
        bytes
    }
}

/// The file that `path` leads to. Unlike `canonicalize`, this also works if that file does not exist.
pub fn follow_links(path: &Path) -> PathBuf {
    let mut path = path.to_owned();
    for _ in 0..MAX_LINKS {
        let Ok(target) = fs::read_link(&path) else { break };
        path.pop();
        path.push(target);
    }
    path
}

fn read_or_empty(path: &Path) -> io::Result<Vec<u8>> {
    let metadata = match fs::metadata(path) {
        Ok(metadata) => metadata,
        Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(Vec::new()),
        Err(error) => return Err(error),
    };
    if !metadata.is_file() {
        return Err(io::Error::other("it is not a file"));
    }
    if metadata.len() > MAX_FILE_BYTES {
        return Err(io::Error::other(format!("it is over {MAX_FILE_BYTES} bytes")));
    }
    fs::read(path)
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The bytes of a file after a line has been added to it.
    fn add_line(before: &[u8]) -> io::Result<Vec<u8>> {
        let folder = tempfile::tempdir()?;
        let path = folder.path().join("file");
        fs::write(&path, before)?;
        let mut file = TextFile::read(&path)?;
        assert!(!file.is_changed());
        file.text += "new\n";
        file.save()?;
        fs::read(&path)
    }

    #[test]
    fn the_byte_order_mark_and_line_ends_are_kept() {
        for (before, after) in [
            ("", "new\n"),
            ("a\n", "a\nnew\n"),
            ("\u{feff}a\r\n", "\u{feff}a\r\nnew\r\n"),
            ("a\r\nb\n", "a\r\nb\nnew\n"),
        ] {
            assert_eq!(add_line(before.as_bytes()).unwrap(), after.as_bytes());
        }
    }

    #[test]
    fn another_encoding_is_refused_with_the_cause() {
        for (before, cause) in [(&b"\xff\xfea\0"[..], "UTF-16"), (b"\xfe\xff\0a", "UTF-16"), (b"a\ncaf\xe9", "line 2")]
        {
            let problem = add_line(before).unwrap_err().to_string();
            assert!(problem.contains(cause) && problem.ends_with("save the file as UTF-8"), "{problem}");
        }
    }

    #[test]
    fn a_change_by_another_program_is_not_overwritten() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("file");
        let mut file = TextFile::read(&path).unwrap();
        file.text += "ours\n";
        fs::write(&path, "theirs\n").unwrap();
        assert!(file.save().is_err());
        assert_eq!(fs::read(&path).unwrap(), b"theirs\n");
    }
}
