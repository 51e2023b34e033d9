//! Takes output to the log: secrets are removed, and a flood is written in batches.

use std::path::Path;
use std::time::{Duration, Instant};

use crate::echo::EchoFilter;
use crate::flush_timer::FlushTimer;
use crate::log::{LogWriter, MAIN_STREAM, STREAM_COUNT};

const BATCH_BYTES: usize = 64 << 10;
/// A batch whose buffer has grown beyond this is worth waking up for, to free it.
const LARGE_BUFFER_BYTES: usize = BATCH_BYTES / 8;
/// After this long without output, what looked like the start of a secret is let through, and buffers are freed.
const IDLE_TIMEOUT: Duration = Duration::from_millis(300);
/// How long an echo is expected after the program has read the secret.
const ECHO_TIMEOUT: Duration = Duration::from_secs(1);
const MAX_SECRETS: usize = 256;

pub struct Output {
    pub logs: [LogWriter; STREAM_COUNT],
    batches: [Vec<u8>; STREAM_COUNT],
    pub flush_timer: FlushTimer,
    last_read_at: Instant,
    /// One for each secret whose echo is still expected.
    echo_filters: Vec<EchoFilter>,
    echo_check: Option<EchoCheck>,
}

/// The next check of whether an echo can still come.
#[derive(Clone, Copy)]
struct EchoCheck {
    at: Instant,
    /// The program had read all of its input at the previous check.
    input_was_read: bool,
}

impl Output {
    pub fn new(folder: &Path) -> Self {
        Self {
            logs: std::array::from_fn(|stream| LogWriter::new(folder, stream)),
            batches: Default::default(),
            flush_timer: FlushTimer::default(),
            last_read_at: Instant::now(),
            echo_filters: Vec::new(),
            echo_check: None,
        }
    }

    /// The length of the main log.
    pub fn end(&self) -> u64 {
        self.logs[MAIN_STREAM].extent().end
    }

    pub fn set_limit(&mut self, bytes: u64) {
        for log in &mut self.logs {
            log.set_limit(bytes);
        }
        self.flush_timer.set_log_limit(bytes);
    }

    /// Takes what a program has written.
    pub fn push(&mut self, stream: usize, bytes: &[u8]) {
        self.last_read_at = Instant::now();
        if self.echo_filters.is_empty() {
            self.batches[stream].extend_from_slice(bytes);
        } else {
            self.filter_echoes(bytes);
        }
        if self.flush_timer.must_flush_after(bytes, self.last_read_at) {
            self.flush();
        } else if self.batches[stream].len() >= BATCH_BYTES {
            self.write_whole_blocks(stream);
        }
    }

    /// Writes that end at a round offset let the kernel take memory in large pieces, which is a third quicker.
    fn write_whole_blocks(&mut self, stream: usize) {
        let (log, batch) = (&mut self.logs[stream], &mut self.batches[stream]);
        let beyond_last_block = (log.extent().end + batch.len() as u64) % BATCH_BYTES as u64;
        let length = batch.len() - beyond_last_block as usize;
        log.append(&batch[..length]);
        batch.drain(..length);
    }

    /// Appends the daemon's own bytes, after all output so far.
    pub fn append(&mut self, bytes: &[u8]) {
        self.batches[MAIN_STREAM].extend_from_slice(bytes);
        self.flush();
    }

    /// Brings the logs up to date, and lets the daemon be told.
    pub fn flush(&mut self) {
        self.write_batches();
        self.flush_timer.record_flush(Instant::now());
    }

    fn write_batches(&mut self) {
        for (log, batch) in self.logs.iter_mut().zip(&mut self.batches) {
            if !batch.is_empty() {
                log.append(batch);
                batch.clear();
            }
        }
    }

    /// Removes the echo of `secret` from the output to come. Fails if too many echoes are expected already.
    pub fn expect_echo(&mut self, secret: &[u8]) -> Result<(), String> {
        if self.echo_filters.len() >= MAX_SECRETS {
            return Err(format!("the program has yet to take {MAX_SECRETS} earlier secrets"));
        }
        self.echo_filters.push(EchoFilter::new(secret));
        self.echo_check = Some(EchoCheck { at: Instant::now() + ECHO_TIMEOUT, input_was_read: false });
        Ok(())
    }

    /// Stops expecting any echo.
    pub fn forget_secrets(&mut self) {
        self.release_held_output();
        self.echo_filters.clear();
        self.echo_check = None;
        self.flush();
    }

    /// When [`Self::run_timers`] next has work.
    pub fn next_deadline(&self) -> Option<Instant> {
        let has_large_buffer = self.batches.iter().any(|batch| batch.capacity() > LARGE_BUFFER_BYTES);
        let has_idle_work = has_large_buffer || self.is_holding_possible_echo();
        let idle_deadline = has_idle_work.then(|| self.last_read_at + IDLE_TIMEOUT);
        let echo_deadline = self.echo_check.map(|check| check.at);
        [self.flush_timer.deadline(), idle_deadline, echo_deadline].into_iter().flatten().min()
    }

    pub fn run_timers(&mut self, now: Instant, has_unread_input: impl FnOnce() -> bool) {
        let is_idle = self.last_read_at + IDLE_TIMEOUT <= now;
        if is_idle && self.is_holding_possible_echo() {
            self.release_held_output();
            self.flush();
        }
        if let Some(check) = self.echo_check
            && check.at <= now
        {
            if check.input_was_read {
                self.forget_secrets();
            } else {
                self.echo_check = Some(EchoCheck { at: now + ECHO_TIMEOUT, input_was_read: !has_unread_input() });
            }
        }
        if self.flush_timer.deadline().is_some_and(|deadline| deadline <= now) {
            self.flush();
        }
        if is_idle {
            for batch in &mut self.batches {
                batch.shrink_to(0);
            }
        }
    }

    fn is_holding_possible_echo(&self) -> bool {
        self.echo_filters.iter().any(EchoFilter::is_holding)
    }

    fn filter_echoes(&mut self, bytes: &[u8]) {
        self.run_filters(bytes, EchoFilter::filter);
    }

    /// Lets through what the filters hold. What one of them lets go still passes the later ones.
    fn release_held_output(&mut self) {
        self.run_filters(&[], |filter, bytes, output| {
            filter.filter(bytes, output);
            filter.release(output);
        });
    }

    /// Passes `bytes` through each filter in turn by calling `apply`, and adds what is left to the main batch.
    fn run_filters(&mut self, bytes: &[u8], apply: impl Fn(&mut EchoFilter, &[u8], &mut Vec<u8>)) {
        let mut bytes = bytes.to_vec();
        for filter in &mut self.echo_filters {
            let mut filtered = Vec::with_capacity(bytes.len());
            apply(filter, &bytes, &mut filtered);
            bytes = filtered;
        }
        self.batches[MAIN_STREAM].extend(bytes);
        self.echo_filters.retain(|filter| !filter.is_done());
        if self.echo_filters.is_empty() {
            self.echo_check = None;
        }
    }
}
