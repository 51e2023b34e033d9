//! One of a session's logs, as the terminal crate reads it: from the disk or, while that is full, from memory.

use std::io;
use std::path::Path;
use std::sync::{Arc, Mutex};

use shelld_keeper::channel::Extent;
use shelld_keeper::log::LogReader;
use shelld_terminal::Source;

use crate::sync::lock;

pub struct SessionLog {
    pub disk: LogReader,
    /// Where the bytes in memory start, and the bytes.
    spill: Mutex<Option<(u64, Arc<[u8]>)>>,
}

impl SessionLog {
    pub fn new(folder: &Path, stream: usize) -> Self {
        Self { disk: LogReader::new(folder, stream), spill: Mutex::new(None) }
    }

    pub fn set_spill(&self, spill: Option<(u64, Arc<[u8]>)>) {
        *lock(&self.spill) = spill;
    }

    /// The first byte that can really be read, which may be later than the keeper last said.
    pub fn first_readable(&self, told: Extent) -> u64 {
        if let Some((start, _)) = *lock(&self.spill) {
            return start.min(told.end);
        }
        let found = self.disk.survey();
        if found.end < told.end { told.end } else { found.first.clamp(told.first, told.end) }
    }
}

impl Source for SessionLog {
    fn read_at(&self, offset: u64, buffer: &mut [u8]) -> io::Result<usize> {
        let spill = lock(&self.spill).clone();
        let in_memory = spill.as_ref().and_then(|(start, bytes)| bytes.get(offset.checked_sub(*start)? as usize..));
        match in_memory {
            Some(mut bytes) if !bytes.is_empty() => io::Read::read(&mut bytes, buffer),
            _ => self.disk.read_at(offset, buffer),
        }
    }
}
