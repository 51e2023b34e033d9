//! A settings file, which keeps its BOM, line ends, mode, owner and the links that lead to it.

use std::fs::{self, Metadata};
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};

use tempfile::NamedTempFile;

use crate::verbs::trust::follow_links;

const BOM: &str = "\u{feff}";
/// `~/.claude.json` also holds history, and grows large.
const FILE_BYTES: u64 = 256 << 20;

pub struct File {
    /// Without a BOM, and with LF where the file has only CRLF.
    pub text: String,
    /// Past any links.
    path: PathBuf,
    /// As it was read.
    stored: String,
    has_crlf: bool,
}

impl File {
    pub fn read(path: &Path) -> Result<Self, String> {
        let path = follow_links(path.into());
        let stored = read_or_empty(&path).map_err(|error| error.to_string())?;
        let body = stored.strip_prefix(BOM).unwrap_or(&stored);
        let has_crlf = body.contains('\n') && body.matches('\n').count() == body.matches("\r\n").count();
        let text = if has_crlf { body.replace("\r\n", "\n") } else { body.into() };
        Ok(Self { text, path, stored, has_crlf })
    }

    pub fn is_at(&self, path: &Path) -> bool {
        self.path == follow_links(path.into())
    }

    pub fn is_changed(&self) -> bool {
        self.to_store() != self.stored
    }

    fn to_store(&self) -> String {
        let bom = if self.stored.starts_with(BOM) { BOM } else { "" };
        if self.has_crlf { format!("{bom}{}", self.text.replace('\n', "\r\n")) } else { format!("{bom}{}", self.text) }
    }

    fn draft(&self) -> io::Result<NamedTempFile> {
        let folder = self.path.parent().unwrap_or(&self.path);
        fs::create_dir_all(folder)?;
        let mut draft = NamedTempFile::new_in(folder)?;
        draft.write_all(self.to_store().as_bytes())?;
        if let Ok(old) = fs::metadata(&self.path) {
            keep_owner(draft.as_file(), &old);
            draft.as_file().set_permissions(old.permissions())?;
        }
        draft.as_file().sync_all()?;
        // An agent that is running rewrites its own settings.
        if read_or_empty(&self.path)? != self.stored {
            return Err(io::Error::other("another program changed it meanwhile; try again"));
        }
        Ok(draft)
    }
}

/// Writes every file beside its place before it moves any in, so that a full disk or a locked folder changes nothing.
pub fn save_all(files: &[File]) -> Result<(), String> {
    let mut drafts = Vec::new();
    for file in files.iter().filter(|file| file.is_changed()) {
        let failed = |error| format!("nothing was changed: cannot write {}: {error}", file.path.display());
        drafts.push((file.draft().map_err(failed)?, &file.path));
    }
    drafts.into_iter().try_for_each(|(draft, path)| {
        draft.persist(path).map(drop).map_err(|failure| format!("cannot replace {}: {}", path.display(), failure.error))
    })
}

fn read_or_empty(path: &Path) -> io::Result<String> {
    match fs::metadata(path) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(String::new()),
        Ok(found) if !found.is_file() => return Err(io::Error::other("it is not a file")),
        Ok(found) if found.len() > FILE_BYTES => {
            return Err(io::Error::other(format!("it is over {FILE_BYTES} bytes")));
        }
        _ => {}
    }
    let mut text = String::new();
    fs::File::open(path)?.read_to_string(&mut text)?;
    Ok(text)
}

#[cfg(unix)]
fn keep_owner(draft: &fs::File, old: &Metadata) {
    use std::os::unix::fs::{MetadataExt, fchown};
    // Only root may give a file away, and for anyone else it is their own already.
    let _ = fchown(draft, Some(old.uid()), Some(old.gid()));
}

#[cfg(not(unix))]
fn keep_owner(_: &fs::File, _: &Metadata) {}
