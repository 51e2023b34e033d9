//! Reads a log while its keeper appends to it and trims it.

use std::fs::{self, File};
use std::io;
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use super::{STREAM_NAMES, segment_path};
use crate::channel::Extent;

/// Holds at most one descriptor.
pub struct LogReader {
    folder: PathBuf,
    stream: usize,
    /// The segment last read, and where it starts.
    open: Mutex<Option<(u64, Arc<File>)>>,
}

impl LogReader {
    pub fn new(folder: &Path, stream: usize) -> Self {
        Self { folder: folder.to_owned(), stream, open: Mutex::new(None) }
    }

    /// Reads at least one byte, or fails with `NotFound` if `offset` is not kept.
    pub fn read_at(&self, offset: u64, buffer: &mut [u8]) -> io::Result<usize> {
        let open = self.open().clone();
        if let Some((start, file)) = open.filter(|(start, _)| *start <= offset) {
            let count = shelld_os::read_at(&file, buffer, offset - start)?;
            if count > 0 || buffer.is_empty() {
                return Ok(count);
            }
        }
        let start = self.starts().filter(|start| *start <= offset).max().ok_or(io::ErrorKind::NotFound)?;
        let file = Arc::new(File::open(segment_path(&self.folder, self.stream, start))?);
        *self.open() = Some((start, file.clone()));
        match shelld_os::read_at(&file, buffer, offset - start)? {
            0 if !buffer.is_empty() => Err(io::ErrorKind::NotFound.into()),
            count => Ok(count),
        }
    }

    pub(crate) fn read_range(&self, range: Range<u64>) -> io::Result<Vec<u8>> {
        let mut bytes = vec![0; (range.end - range.start) as usize];
        let mut filled = 0;
        while filled < bytes.len() {
            filled += self.read_at(range.start + filled as u64, &mut bytes[filled..])?;
        }
        Ok(bytes)
    }

    /// The unbroken stretch that ends at the newest byte on disk.
    pub fn survey(&self) -> Extent {
        let mut starts: Vec<u64> = self.starts().collect();
        starts.sort_unstable();
        let mut kept = Extent::default();
        for start in starts {
            let Ok(segment) = segment_path(&self.folder, self.stream, start).metadata() else { continue };
            kept.first = if start == kept.end { kept.first } else { start };
            kept.end = start + segment.len();
        }
        kept
    }

    /// Closes the descriptor until the next read.
    pub fn rest(&self) {
        *self.open() = None;
    }

    fn starts(&self) -> impl Iterator<Item = u64> {
        fs::read_dir(&self.folder).into_iter().flatten().filter_map(|entry| {
            let name = entry.ok()?.file_name();
            name.to_str()?.strip_prefix(STREAM_NAMES[self.stream])?.strip_prefix('.')?.parse().ok()
        })
    }

    fn open(&self) -> MutexGuard<'_, Option<(u64, Arc<File>)>> {
        self.open.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
