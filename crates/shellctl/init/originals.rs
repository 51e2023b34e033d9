//! Lets `--remove` give back a file's very bytes where adding to it has changed its layout, as in an object that was
//! written on one line or was empty. The text is kept only for such a file, in the private state folder.

use std::fs;
use std::path::{Path, PathBuf};

use base64::Engine;
use base64::engine::general_purpose::URL_SAFE_NO_PAD;
use ring::digest::{SHA256, digest};
use serde::{Deserialize, Serialize};
use shelld_os::NewFileMode;

/// A larger file keeps its new layout.
const MAX_BYTES: usize = 1 << 20;

pub struct Originals {
    pub folder: PathBuf,
}

#[derive(Serialize, Deserialize)]
struct Original {
    /// The digest of the text that removing gives, as long as the user has changed nothing else.
    stands_for: String,
    text: String,
}

impl Originals {
    /// `before` and `after` are what removing would give before and after this install. Only layout is lost if it fails.
    pub fn keep(&self, file: &Path, before: &str, after: &str) {
        if before == after || before.len() > MAX_BYTES {
            return;
        }
        let text = self.find(file, before).unwrap_or_else(|| before.into());
        let json = serde_json::to_vec(&Original { stands_for: digest_of(after), text }).unwrap_or_default();
        if shelld_os::create_private_dir(&self.folder).is_ok() {
            let _ = shelld_os::replace_file(&self.place_of(file), &json, NewFileMode::Private);
        }
    }

    /// The text that the user had, given what removing has made of the file.
    pub fn find(&self, file: &Path, removed: &str) -> Option<String> {
        let original: Original = serde_json::from_slice(&fs::read(self.place_of(file)).ok()?).ok()?;
        (original.stands_for == digest_of(removed)).then_some(original.text)
    }

    pub fn forget(&self, file: &Path) {
        let _ = fs::remove_file(self.place_of(file));
    }

    fn place_of(&self, file: &Path) -> PathBuf {
        self.folder.join(digest_of(&file.to_string_lossy()))
    }
}

fn digest_of(text: &str) -> String {
    URL_SAFE_NO_PAD.encode(digest(&SHA256, text.as_bytes()))
}
