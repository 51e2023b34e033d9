//! Reads a log while its keeper appends to it and trims it.

use std::fs::{self, File};
use std::io;
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use super::{STREAM_NAMES, segment_path};
use crate::channel::Extent;

/// Keeps at most one file open.
pub struct LogReader {
    folder: PathBuf,
    stream: usize,
    /// The segment that was read last.
    open_segment: Mutex<Option<Segment>>,
}

#[derive(Clone)]
struct Segment {
    start: u64,
    file: Arc<File>,
}

impl Segment {
    /// `offset` counts from the start of the log.
    fn read_at(&self, offset: u64, buffer: &mut [u8]) -> io::Result<usize> {
        shelld_os::read_at(&self.file, buffer, offset - self.start)
    }
}

impl LogReader {
    pub fn new(folder: &Path, stream: usize) -> Self {
        Self { folder: folder.to_owned(), stream, open_segment: Mutex::new(None) }
    }

    /// Reads at least one byte, or fails with `NotFound` if `offset` is not kept.
    pub fn read_at(&self, offset: u64, buffer: &mut [u8]) -> io::Result<usize> {
        let open_segment = self.lock_open_segment().clone();
        if let Some(segment) = open_segment
            && segment.start <= offset
        {
            let count = segment.read_at(offset, buffer)?;
            if count > 0 || buffer.is_empty() {
                return Ok(count);
            }
        }
        let count = self.open_segment_at(offset)?.read_at(offset, buffer)?;
        if count == 0 && !buffer.is_empty() {
            return Err(io::ErrorKind::NotFound.into());
        }
        Ok(count)
    }

    /// Opens the last segment that starts at or before `offset`, and keeps it for the next read.
    fn open_segment_at(&self, offset: u64) -> io::Result<Segment> {
        let latest_start = || self.segment_starts().filter(|start| *start <= offset).max();
        // Every session reads from 0 first, and then the folder need not be listed.
        let start = if offset == 0 { 0 } else { latest_start().ok_or(io::ErrorKind::NotFound)? };
        let file = File::open(segment_path(&self.folder, self.stream, start))?;
        let segment = Segment { start, file: Arc::new(file) };
        *self.lock_open_segment() = Some(segment.clone());
        Ok(segment)
    }

    pub(crate) fn read_range(&self, range: Range<u64>) -> io::Result<Vec<u8>> {
        let mut bytes = vec![0; (range.end - range.start) as usize];
        let mut filled = 0;
        while filled < bytes.len() {
            filled += self.read_at(range.start + filled as u64, &mut bytes[filled..])?;
        }
        Ok(bytes)
    }

    /// The unbroken range that ends at the newest byte on disk.
    pub fn extent_on_disk(&self) -> Extent {
        let mut starts: Vec<u64> = self.segment_starts().collect();
        starts.sort_unstable();
        let mut kept = Extent::default();
        for start in starts {
            let Ok(segment) = segment_path(&self.folder, self.stream, start).metadata() else { continue };
            if start != kept.end {
                kept.first = start;
            }
            kept.end = start + segment.len();
        }
        kept
    }

    /// Closes the open segment until the next read.
    pub fn close_file(&self) {
        *self.lock_open_segment() = None;
    }

    /// The offsets at which the segments on disk start, in no order.
    fn segment_starts(&self) -> impl Iterator<Item = u64> {
        let entries = fs::read_dir(&self.folder).into_iter().flatten();
        entries.filter_map(|entry| {
            let name = entry.ok()?.file_name();
            let start = name.to_str()?.strip_prefix(STREAM_NAMES[self.stream])?.strip_prefix('.')?;
            start.parse().ok()
        })
    }

    fn lock_open_segment(&self) -> MutexGuard<'_, Option<Segment>> {
        self.open_segment.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
