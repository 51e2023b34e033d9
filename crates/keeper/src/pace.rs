//! When the daemon hears of output. Each notice wakes it, which costs more than a short command does.
//!
//! The answer to a request, or the first output after a pause, is news at once. A stream gathers until it pauses or
//! has gone on for a while, and so does the start of a command. The cue that ends a command never waits.

use std::time::{Duration, Instant};

use crate::channel::LONGEST_GATHERING;

/// After a request or a pause, this many reads are news at once.
const EAGER_READS: u8 = 4;
const PAUSE: Duration = Duration::from_millis(2);
/// At most this part of a log gathers, so that the daemon sees all output before it is trimmed.
const LOG_PARTS: u64 = 4;
const FLOOD_BYTES: u64 = 16 << 10;

#[derive(Default)]
pub struct Pace {
    cue: String,
    eager_reads: u8,
    /// When output last came or a command began.
    stirred: Option<Instant>,
    /// Since when news is held back, and of how many bytes.
    gathering: Option<(Instant, u64)>,
    max_bytes: u64,
    /// The last flush came in the middle of a stream.
    pub was_streaming: bool,
}

impl Pace {
    pub fn set_log_limit(&mut self, bytes: u64) {
        self.max_bytes = bytes / LOG_PARTS;
    }

    /// Somebody is waiting for what comes next.
    pub fn hurry(&mut self) {
        self.eager_reads = EAGER_READS;
    }

    /// A command has begun. A quick one then makes one piece of news, from its start to its cue.
    pub fn await_cue(&mut self, cue: String, now: Instant) {
        (self.cue, self.eager_reads, self.stirred, self.gathering) = (cue, 0, Some(now), Some((now, 0)));
    }

    /// A cue that is split between two reads is missed, and waits for the pause.
    pub fn must_flush_after(&mut self, bytes: &[u8], now: Instant) -> bool {
        if self.stirred.replace(now).is_none_or(|before| now - before > PAUSE) {
            self.hurry();
        }
        let (_, gathered) = self.gathering.get_or_insert((now, 0));
        *gathered += bytes.len() as u64;
        let is_eager = self.eager_reads > 0;
        self.eager_reads = self.eager_reads.saturating_sub(1);
        is_eager || *gathered >= self.max_bytes || self.holds_cue(bytes)
    }

    fn holds_cue(&self, bytes: &[u8]) -> bool {
        !self.cue.is_empty() && memchr::memmem::find(bytes, self.cue.as_bytes()).is_some()
    }

    /// When what has gathered must be flushed, unless more comes.
    pub fn due(&self) -> Option<Instant> {
        let ((began, _), stirred) = self.gathering.zip(self.stirred)?;
        Some((stirred + PAUSE).min(began + LONGEST_GATHERING))
    }

    pub fn is_flooding(&self) -> bool {
        self.gathering.is_some_and(|(_, bytes)| bytes >= FLOOD_BYTES)
    }

    pub fn flushed(&mut self, now: Instant) {
        if let Some(((began, _), stirred)) = self.gathering.take().zip(self.stirred) {
            self.was_streaming = stirred - began > PAUSE && now - stirred < PAUSE;
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const STEP: Duration = Duration::from_micros(100);

    fn begun(log_limit: u64) -> (Pace, Instant) {
        let (mut pace, now) = (Pace::default(), Instant::now());
        pace.set_log_limit(log_limit);
        pace.await_cue("<end".into(), now);
        (pace, now)
    }

    #[test]
    fn a_quick_command_is_news_at_its_cue_and_a_silent_one_after_a_pause() {
        let (mut pace, began) = begun(1 << 20);
        assert_eq!(pace.due(), Some(began + PAUSE));
        assert!(!pace.must_flush_after(b"<start>hello", began + STEP));
        assert_eq!(pace.due(), Some(began + STEP + PAUSE));
        assert!(pace.must_flush_after(b"world<end 0>", began + 2 * STEP));
        pace.flushed(began + 2 * STEP);
        assert_eq!((pace.due(), pace.was_streaming), (None, false));
    }

    #[test]
    fn output_after_a_pause_or_a_request_is_news_at_once() {
        let (mut pace, began) = begun(1 << 20);
        let later = began + 2 * PAUSE;
        let flushes: Vec<bool> = (0..6).map(|read| pace.must_flush_after(b"x", later + read * STEP)).collect();
        assert_eq!(flushes, [true, true, true, true, false, false]);
        pace.hurry();
        assert!(pace.must_flush_after(b"x", later + 6 * STEP));
    }

    #[test]
    fn a_stream_gathers_only_so_long_and_never_near_the_logs_limit() {
        let (mut pace, began) = begun(1 << 20);
        assert!((1..200).all(|read| !pace.must_flush_after(b"x", began + read * STEP)));
        assert_eq!(pace.due(), Some(began + LONGEST_GATHERING));
        pace.flushed(began + 200 * STEP);
        assert!(pace.was_streaming);
        assert!((200..300).all(|read| !pace.must_flush_after(b"x", began + read * STEP)));
        pace.flushed(pace.due().unwrap());
        assert!(!pace.was_streaming);

        let (mut pace, began) = begun(4000);
        assert_eq!((1..200).find(|read| pace.must_flush_after(&[b'x'; 100], began + *read * STEP)), Some(10));
    }
}
