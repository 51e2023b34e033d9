//! Output on its way to the log: secrets are removed, and a flood is written in batches.

use std::path::Path;
use std::time::{Duration, Instant};

use crate::echo::EchoFilter;
use crate::log::LogWriter;
use crate::pace::Pace;

const BATCH_BYTES: usize = 64 << 10;
/// How long output that looks like the start of a secret is held back.
const ECHO_HOLD: Duration = Duration::from_millis(300);
/// How long an echo is expected after the program has read the secret.
const ECHO_PATIENCE: Duration = Duration::from_secs(1);
pub const MAX_SECRETS: usize = 256;

pub struct Output {
    pub logs: [LogWriter; 2],
    batches: [Vec<u8>; 2],
    pub pace: Pace,
    last_read: Instant,
    filters: Vec<EchoFilter>,
    /// When the filters are next looked at, and whether the program had read everything at the last look.
    filters_due: Option<(Instant, bool)>,
}

impl Output {
    pub fn new(folder: &Path) -> Self {
        Self {
            logs: [0, 1].map(|stream| LogWriter::new(folder, stream)),
            batches: Default::default(),
            pace: Pace::default(),
            last_read: Instant::now(),
            filters: Vec::new(),
            filters_due: None,
        }
    }

    pub fn end(&self) -> u64 {
        self.logs[0].extent().end
    }

    pub fn set_limit(&mut self, bytes: u64) {
        self.logs.iter_mut().for_each(|log| log.set_limit(bytes));
        self.pace.set_log_limit(bytes);
    }

    pub fn push(&mut self, stream: usize, bytes: &[u8]) {
        self.last_read = Instant::now();
        if self.filters.is_empty() {
            self.batches[stream].extend_from_slice(bytes);
        } else {
            self.pass_filters(bytes, false);
        }
        if self.pace.must_flush_after(bytes, self.last_read) {
            self.flush();
        } else if self.batches[stream].len() >= BATCH_BYTES {
            self.write_batches();
        }
    }

    /// Appends the daemon's own bytes, after all output so far.
    pub fn note(&mut self, bytes: &[u8]) {
        self.batches[0].extend_from_slice(bytes);
        self.flush();
    }

    /// Brings the logs up to date, for the daemon to hear of.
    pub fn flush(&mut self) {
        self.write_batches();
        self.pace.flushed(Instant::now());
    }

    fn write_batches(&mut self) {
        for (log, batch) in self.logs.iter_mut().zip(&mut self.batches).filter(|(_, batch)| !batch.is_empty()) {
            log.append(batch);
            batch.clear();
        }
    }

    /// False if too many echoes are expected already.
    pub fn expect_echo(&mut self, secret: &[u8]) -> bool {
        let fits = self.filters.len() < MAX_SECRETS;
        if fits {
            self.filters.push(EchoFilter::new(secret));
            self.filters_due = Some((Instant::now() + ECHO_PATIENCE, false));
        }
        fits
    }

    /// No echo will come any more.
    pub fn forget_secrets(&mut self) {
        self.pass_filters(&[], true);
        self.filters.clear();
        self.filters_due = None;
        self.flush();
    }

    /// When [`Self::tick`] next has work.
    pub fn due(&self) -> Option<Instant> {
        let grown = self.batches.iter().any(|batch| batch.capacity() > BATCH_BYTES / 8);
        let shrink = grown.then(|| self.last_read + ECHO_HOLD);
        [self.pace.due(), self.release_due(), self.filters_due.map(|(due, _)| due), shrink].into_iter().flatten().min()
    }

    pub fn tick(&mut self, now: Instant, has_unread_input: impl FnOnce() -> bool) {
        if self.release_due().is_some_and(|due| due <= now) {
            self.pass_filters(&[], true);
            self.flush();
        }
        match self.filters_due.filter(|(due, _)| *due <= now) {
            Some((_, true)) => self.forget_secrets(),
            Some(_) => self.filters_due = Some((now + ECHO_PATIENCE, !has_unread_input())),
            None => {}
        }
        if self.pace.due().is_some_and(|due| due <= now) {
            self.flush();
        }
        if self.last_read + ECHO_HOLD <= now {
            self.batches.iter_mut().for_each(|batch| batch.shrink_to(0));
        }
    }

    fn release_due(&self) -> Option<Instant> {
        self.filters.iter().any(EchoFilter::is_holding).then(|| self.last_read + ECHO_HOLD)
    }

    fn pass_filters(&mut self, bytes: &[u8], release: bool) {
        let mut passed = bytes.to_vec();
        for filter in &mut self.filters {
            let mut out = Vec::with_capacity(passed.len());
            filter.filter(&passed, &mut out);
            if release {
                filter.release(&mut out);
            }
            passed = out;
        }
        self.batches[0].extend(passed);
        self.filters.retain(|filter| !filter.is_done());
        if self.filters.is_empty() {
            self.filters_due = None;
        }
    }
}
