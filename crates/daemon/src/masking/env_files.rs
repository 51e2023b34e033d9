//! Finds and reads a workspace's env files.
//!
//! This is done for every masked call, so a folder is listed again only when it has changed.

use std::collections::{HashMap, VecDeque};
use std::fs::{self, File};
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

use shelld_policy::{FileVersion, is_env_file};
use shelld_protocol::{RpcError, decode_text};

use super::env_syntax::{self, Variable};
use crate::client_files::ClientFiles;
use crate::util::sync::lock;

/// How many levels below the workspace are searched, and how many folders in all, nearest first.
const MAX_DEPTH: usize = 3;
const MAX_FOLDERS: usize = 256;
const MAX_FOLDER_ENTRIES: usize = 20_000;
const MAX_FILES: usize = 64;
const MAX_FILE_BYTES: u64 = 256 << 10;
const MAX_CACHED_FOLDERS: usize = 8 * MAX_FOLDERS;
/// Hidden folders are not entered either.
const SKIPPED_FOLDERS: [&str; 7] = ["node_modules", "target", "vendor", "venv", "__pycache__", "dist", "build"];

#[derive(Default)]
pub struct EnvFiles {
    listings: Mutex<HashMap<PathBuf, (FileVersion, Arc<Listing>)>>,
}

#[derive(Default)]
struct Listing {
    env_files: Vec<PathBuf>,
    folders: Vec<PathBuf>,
}

impl EnvFiles {
    /// The variables of the files near the top of the workspace, and of those from `cwd` up to there. Blocks.
    pub fn read(&self, files: &ClientFiles, workspace: &Path, cwd: &Path) -> Result<Vec<Variable>, RpcError> {
        let mut variables = Vec::new();
        for path in self.find(files, workspace, cwd)? {
            let bytes = files.access(&path, || read_file(&path))?.unwrap_or_default();
            match decode_text(&bytes) {
                Ok(text) => variables.extend(env_syntax::parse(&text)),
                Err(_) => variables.extend(env_syntax::parse(&String::from_utf8_lossy(&bytes))),
            }
        }
        Ok(variables)
    }

    fn find(&self, files: &ClientFiles, workspace: &Path, cwd: &Path) -> Result<Vec<PathBuf>, RpcError> {
        let above_cwd = cwd.ancestors().take_while(|folder| folder.starts_with(workspace) && *folder != workspace);
        let mut queue: VecDeque<_> = above_cwd.map(|folder| (folder.to_owned(), MAX_DEPTH)).collect();
        queue.push_front((workspace.to_owned(), 0));
        let mut found = Vec::new();
        for _ in 0..MAX_FOLDERS {
            let Some((folder, depth)) = queue.pop_front() else { break };
            let listing = files.access(&folder, || self.listing(&folder))?.unwrap_or_default();
            for path in &listing.env_files {
                if found.len() < MAX_FILES && !found.contains(path) {
                    found.push(path.clone());
                }
            }
            if depth < MAX_DEPTH && queue.len() < MAX_FOLDERS {
                queue.extend(listing.folders.iter().map(|folder| (folder.clone(), depth + 1)));
            }
        }
        Ok(found)
    }

    fn listing(&self, folder: &Path) -> io::Result<Arc<Listing>> {
        let Some(version) = FileVersion::of(&fs::metadata(folder)?) else { return list(folder).map(Arc::new) };
        if let Some((listed_version, listing)) = lock(&self.listings).get(folder)
            && *listed_version == version
        {
            return Ok(listing.clone());
        }
        let listing = Arc::new(list(folder)?);
        let mut listings = lock(&self.listings);
        if listings.len() >= MAX_CACHED_FOLDERS {
            listings.clear();
        }
        listings.insert(folder.to_owned(), (version, listing.clone()));
        Ok(listing)
    }
}

fn list(folder: &Path) -> io::Result<Listing> {
    let mut listing = Listing::default();
    for entry in fs::read_dir(folder)?.take(MAX_FOLDER_ENTRIES).flatten() {
        let name = entry.file_name().to_string_lossy().to_lowercase();
        if entry.file_type().is_ok_and(|file_type| file_type.is_dir()) {
            if !name.starts_with('.') && !SKIPPED_FOLDERS.contains(&name.as_str()) {
                listing.folders.push(entry.path());
            }
        } else if is_env_file(&name) {
            listing.env_files.push(entry.path());
        }
    }
    for (paths, limit) in [(&mut listing.env_files, MAX_FILES), (&mut listing.folders, MAX_FOLDERS)] {
        paths.sort_unstable();
        paths.truncate(limit);
    }
    Ok(listing)
}

fn read_file(path: &Path) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    // Some password managers put a FIFO there, and opening that would block.
    if fs::metadata(path)?.is_file() {
        File::open(path)?.take(MAX_FILE_BYTES).read_to_end(&mut bytes)?;
    }
    Ok(bytes)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn env_files_are_found_near_the_top_and_above_the_current_folder() {
        let workspace = tempfile::tempdir().unwrap();
        let read = [".dev.vars", ".env", ".env.local", "prod.env", "a/b/c/d/e/.env", "apps/web/.envrc"];
        let not_read =
            [".env.example", "example.env", "config.env.ts", "node_modules/x/.env", "a/b/c/other/.env", "settings"];
        for name in read.iter().chain(&not_read) {
            let path = workspace.path().join(name);
            fs::create_dir_all(path.parent().unwrap()).unwrap();
            fs::write(path, format!("FILE={name}")).unwrap();
        }
        let cwd = workspace.path().join("a/b/c/d/e");
        let variables = EnvFiles::default().read(&ClientFiles::default(), workspace.path(), &cwd).unwrap();
        assert_eq!(variables.iter().map(|(_, value)| value).collect::<Vec<_>>(), read);
    }
}
