//! Appends to a log. Appending never fails: the oldest output makes room, and memory stands in for a full disk.

use std::collections::VecDeque;
use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use super::{LogReader, segment_path};
use crate::channel::Extent;

/// A log is cut into about this many segments, so trimming it drops an eighth at most.
const SEGMENTS: u64 = 8;
const MAX_SEGMENT_BYTES: u64 = 8 << 20;
/// How much is kept in memory while the disk is full.
const SPILL_BYTES: usize = 256 << 10;
const DISK_RETRY: Duration = Duration::from_secs(1);

pub struct LogWriter {
    folder: PathBuf,
    stream: usize,
    limit: u64,
    end: u64,
    /// Where each segment starts, oldest first.
    starts: VecDeque<u64>,
    newest: Option<File>,
    /// All that is kept, and when the disk was last tried. There are no segments meanwhile.
    spill: Option<(Vec<u8>, Instant)>,
}

impl LogWriter {
    pub fn new(folder: &Path, stream: usize) -> Self {
        let folder = folder.to_owned();
        Self { folder, stream, limit: u64::MAX, end: 0, starts: VecDeque::new(), newest: None, spill: None }
    }

    pub fn set_limit(&mut self, bytes: u64) {
        self.limit = bytes.max(SEGMENTS);
    }

    pub fn extent(&self) -> Extent {
        let first = match &self.spill {
            Some((bytes, _)) => self.end - bytes.len() as u64,
            None => self.starts.front().copied().unwrap_or(self.end),
        };
        Extent { first, end: self.end, spilled: self.spill.is_some() }
    }

    pub fn spill(&self) -> Option<&[u8]> {
        self.spill.as_ref().map(|(bytes, _)| &bytes[..])
    }

    pub fn append(&mut self, mut bytes: &[u8]) {
        while !bytes.is_empty() && self.spill.is_none() {
            match self.write_some(bytes) {
                Ok(count) => bytes = &bytes[count..],
                Err(_) => self.make_room(),
            }
        }
        if let Some((kept, tried)) = &mut self.spill {
            kept.extend_from_slice(bytes);
            kept.drain(..kept.len().saturating_sub(SPILL_BYTES));
            self.end += bytes.len() as u64;
            if tried.elapsed() >= DISK_RETRY {
                self.retry_disk();
            }
        }
        while self.starts.front().is_some_and(|first| self.end - first > self.limit) {
            self.drop_oldest();
        }
    }

    /// Moves what is held in memory to the disk, if there is room again.
    pub fn retry_disk(&mut self) {
        let start = self.extent().first;
        let Some((kept, _)) = self.spill.take() else { return };
        if self.open_segment(start).and_then(|mut file| file.write_all(&kept)).is_err() {
            self.drop_oldest();
            self.spill = Some((kept, Instant::now()));
        }
    }

    /// Creates the first segment ahead of the first output.
    pub fn prepare(&mut self) {
        let _ = self.open_segment(self.end);
    }

    fn write_some(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let size = (self.limit / SEGMENTS).min(MAX_SEGMENT_BYTES);
        let room = self.starts.back().map_or(0, |start| (start + size).saturating_sub(self.end));
        let (mut file, room) = match &self.newest {
            Some(file) if room > 0 => (file, room),
            _ => (self.open_segment(self.end)?, size),
        };
        let count = file.write(&bytes[..bytes.len().min(room as usize)])?;
        self.end += count as u64;
        if count == 0 { Err(io::ErrorKind::WriteZero.into()) } else { Ok(count) }
    }

    fn open_segment(&mut self, start: u64) -> io::Result<&File> {
        let path = segment_path(&self.folder, self.stream, start);
        let file = shelld_os::private_file().write(true).create(true).truncate(true).open(path)?;
        self.starts.push_back(start);
        Ok(self.newest.insert(file))
    }

    /// Gives up the oldest segment or, when only the latest output is left, the disk.
    fn make_room(&mut self) {
        if self.starts.get(1).is_some_and(|second| self.end - second >= SPILL_BYTES as u64) {
            return self.drop_oldest();
        }
        let first = self.extent().first.max(self.end.saturating_sub(SPILL_BYTES as u64));
        let latest = LogReader::new(&self.folder, self.stream).read_range(first..self.end).unwrap_or_default();
        while !self.starts.is_empty() {
            self.drop_oldest();
        }
        self.spill = Some((latest, Instant::now()));
    }

    fn drop_oldest(&mut self) {
        if let Some(start) = self.starts.pop_front() {
            let _ = fs::remove_file(segment_path(&self.folder, self.stream, start));
        }
        if self.starts.is_empty() {
            self.newest = None;
        }
    }
}
