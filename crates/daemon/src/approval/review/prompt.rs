//! What the reviewing model is shown.

use std::fs::File;
use std::hash::{BuildHasher, RandomState};
use std::io::Read;
use std::path::{Path, PathBuf};

use serde_json::json;
use shelld_protocol::{Action, RpcError, shorten};

use crate::client_files::ClientFiles;

const MAX_SCRIPTS: usize = 8;
const MAX_SCRIPT_BYTES: usize = 16 << 10;
const MAX_ACTIONS_BYTES: usize = 16 << 10;

pub struct ReviewRequest {
    pub actions: Vec<Action>,
    pub cwd: PathBuf,
    /// Why the client wants it.
    pub reason: Option<String>,
    /// The files that the actions would run.
    pub scripts: Vec<PathBuf>,
}

pub struct Prompt {
    pub text: String,
    /// Prompts with the same key get the same answer. The client's reason is no part of it.
    pub cache_key: u64,
    /// False if something was cut or left out. The model cannot allow what it has not seen whole.
    pub is_complete: bool,
}

impl Prompt {
    /// Reads the scripts, and so blocks.
    pub fn build(files: &ClientFiles, review_request: &ReviewRequest, hasher: &RandomState) -> Result<Self, RpcError> {
        let mut is_complete = review_request.scripts.len() <= MAX_SCRIPTS;

        let mut actions = json!(review_request.actions);
        let actions_text = actions.to_string();
        if actions_text.len() > MAX_ACTIONS_BYTES {
            actions = shorten(&actions_text, MAX_ACTIONS_BYTES).into();
            is_complete = false;
        }

        let mut scripts = Vec::new();
        for path in review_request.scripts.iter().take(MAX_SCRIPTS) {
            scripts.push((path, files.access(path, || read_start(path))?));
        }
        let mut shown_scripts = Vec::new();
        for (path, contents) in &scripts {
            let is_cut = contents.as_ref().is_none_or(|contents| contents.len() > MAX_SCRIPT_BYTES);
            if is_cut {
                is_complete = false;
            }
            let contents = contents.as_deref().map(String::from_utf8_lossy);
            shown_scripts.push(json!({ "path": path.to_string_lossy(), "contents": contents, "incomplete": is_cut }));
        }

        let cwd = &review_request.cwd;
        let folder = files.canonicalize(cwd)?.unwrap_or_else(|_| cwd.clone());
        let prompt = json!({
            "actions": actions,
            "folder": folder.to_string_lossy(),
            "reason": review_request.reason,
            "scripts": shown_scripts,
        });
        Ok(Self {
            text: prompt.to_string(),
            cache_key: hasher.hash_one((&review_request.actions, &folder, &scripts)),
            is_complete,
        })
    }
}

/// Reads one byte beyond the bound, which tells a longer file from one that just fits.
fn read_start(path: &Path) -> Option<Vec<u8>> {
    // Opening a FIFO would block.
    if !path.is_file() {
        return None;
    }
    let mut contents = Vec::new();
    File::open(path).ok()?.take(MAX_SCRIPT_BYTES as u64 + 1).read_to_end(&mut contents).ok()?;
    Some(contents)
}
