//! Deleting a session's folder.

use std::path::Path;
use std::time::Duration;

/// Windows cannot delete a folder in which a file is open, and a keeper takes a moment to exit.
const RETRIES: u32 = if cfg!(windows) { 25 } else { 0 };
const RETRY_DELAY: Duration = Duration::from_millis(20);

/// What cannot be deleted is left for a later sweep. Blocks.
pub fn remove_folder(folder: &Path) {
    let is_gone = || std::fs::remove_dir_all(folder).is_ok() || !folder.exists();
    let mut retries_left = RETRIES;
    while !is_gone() && retries_left > 0 {
        retries_left -= 1;
        std::thread::sleep(RETRY_DELAY);
    }
}
