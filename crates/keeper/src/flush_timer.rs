//! Decides when output is flushed and the daemon is told. Each notice wakes the daemon, which costs more than a read
//! does.
//!
//! The first output after a request or a pause is flushed at once. Steady output is held back until it pauses or has
//! gone on for a while. The marker that ends a command is never held back.

use std::time::{Duration, Instant};

use memchr::memmem::Finder;

use crate::channel::MAX_FLUSH_DELAY;

/// After a request or a pause, this many reads are flushed at once.
const IMMEDIATE_READS: u8 = 4;
/// Output that stops for this long has paused.
const PAUSE: Duration = Duration::from_millis(2);
/// At most a quarter of a log is held back, so that the daemon sees all output before it is trimmed.
const LOG_FRACTION: u64 = 4;
/// Output is a flood once this much is held back.
const FLOOD_BYTES: u64 = 16 << 10;

#[derive(Default)]
pub struct FlushTimer {
    end_marker: Option<Box<Finder<'static>>>,
    immediate_reads_left: u8,
    /// When output last came or a command began.
    last_activity: Option<Instant>,
    pending: Option<Pending>,
    max_pending_bytes: u64,
    /// The last flush came in the middle of steady output.
    pub was_streaming: bool,
}

/// What is held back.
#[derive(Clone, Copy)]
struct Pending {
    since: Instant,
    bytes: u64,
}

impl FlushTimer {
    pub fn set_log_limit(&mut self, bytes: u64) {
        self.max_pending_bytes = bytes / LOG_FRACTION;
    }

    /// Has the next few reads flushed at once, because somebody is waiting for them.
    pub fn flush_next_reads(&mut self) {
        self.immediate_reads_left = IMMEDIATE_READS;
    }

    /// Called when a command begins. That is reported at once, as is its first read, so that the daemon gets ready for
    /// the end while the shell works. A quick command then causes one more flush, at its end marker.
    pub fn wait_for_end_marker(&mut self, end_marker: String, now: Instant) {
        // A session's marker is the same for each command.
        if self.end_marker.as_ref().is_none_or(|known| known.needle() != end_marker.as_bytes()) {
            self.end_marker = (!end_marker.is_empty()).then(|| Box::new(Finder::new(&end_marker).into_owned()));
        }
        self.immediate_reads_left = 1;
        self.last_activity = Some(now);
    }

    /// Records a read, and says whether to flush at once.
    /// An end marker that is split between two reads is missed, and is flushed at the next pause.
    pub fn must_flush_after(&mut self, bytes: &[u8], now: Instant) -> bool {
        let follows_pause = self.last_activity.is_none_or(|last_activity| now - last_activity > PAUSE);
        self.last_activity = Some(now);
        if follows_pause {
            self.flush_next_reads();
        }
        let pending = self.pending.get_or_insert(Pending { since: now, bytes: 0 });
        pending.bytes += bytes.len() as u64;
        if self.immediate_reads_left > 0 {
            self.immediate_reads_left -= 1;
            return true;
        }
        pending.bytes >= self.max_pending_bytes || self.contains_end_marker(bytes)
    }

    fn contains_end_marker(&self, bytes: &[u8]) -> bool {
        self.end_marker.as_ref().is_some_and(|marker| marker.find(bytes).is_some())
    }

    /// When what is held back must be flushed, unless more comes.
    pub fn deadline(&self) -> Option<Instant> {
        let longest_delay_ends = self.pending?.since + MAX_FLUSH_DELAY;
        let pause_ends = self.last_activity? + PAUSE;
        Some(pause_ends.min(longest_delay_ends))
    }

    pub fn is_flooding(&self) -> bool {
        self.pending.is_some_and(|pending| pending.bytes >= FLOOD_BYTES)
    }

    pub fn record_flush(&mut self, now: Instant) {
        let Some(pending) = self.pending.take() else { return };
        if let Some(last_activity) = self.last_activity {
            self.was_streaming = last_activity - pending.since > PAUSE && now - last_activity < PAUSE;
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const STEP: Duration = Duration::from_micros(100);

    fn timer_at_command_start(log_limit: u64) -> (FlushTimer, Instant) {
        let mut timer = FlushTimer::default();
        let now = Instant::now();
        timer.set_log_limit(log_limit);
        timer.wait_for_end_marker("<end".into(), now);
        (timer, now)
    }

    fn timer_after_first_read(log_limit: u64) -> (FlushTimer, Instant) {
        let (mut timer, began) = timer_at_command_start(log_limit);
        timer.must_flush_after(b"", began);
        (timer, began)
    }

    #[test]
    fn a_command_is_flushed_at_its_start_and_then_at_its_end_marker_or_a_pause() {
        let (mut timer, began) = timer_at_command_start(1 << 20);
        assert_eq!(timer.deadline(), None);
        assert!(timer.must_flush_after(b"<start>", began));
        timer.record_flush(began);
        assert!(!timer.must_flush_after(b"hello", began + STEP));
        assert_eq!(timer.deadline(), Some(began + STEP + PAUSE));
        assert!(timer.must_flush_after(b"world<end 0>", began + 2 * STEP));
        timer.record_flush(began + 2 * STEP);
        assert_eq!((timer.deadline(), timer.was_streaming), (None, false));
    }

    #[test]
    fn output_after_a_pause_or_a_request_is_flushed_at_once() {
        let (mut timer, began) = timer_at_command_start(1 << 20);
        let later = began + 2 * PAUSE;
        let flushes: Vec<bool> = (0..6).map(|read| timer.must_flush_after(b"x", later + read * STEP)).collect();
        assert_eq!(flushes, [true, true, true, true, false, false]);
        timer.flush_next_reads();
        assert!(timer.must_flush_after(b"x", later + 6 * STEP));
    }

    #[test]
    fn steady_output_is_held_back_only_so_long_and_never_near_the_logs_limit() {
        let (mut timer, began) = timer_after_first_read(1 << 20);
        assert!((1..200).all(|read| !timer.must_flush_after(b"x", began + read * STEP)));
        assert_eq!(timer.deadline(), Some(began + MAX_FLUSH_DELAY));
        timer.record_flush(began + 200 * STEP);
        assert!(timer.was_streaming);
        assert!((200..300).all(|read| !timer.must_flush_after(b"x", began + read * STEP)));
        timer.record_flush(timer.deadline().unwrap());
        assert!(!timer.was_streaming);

        let (mut timer, began) = timer_after_first_read(4000);
        assert_eq!((1..200).find(|read| timer.must_flush_after(&[b'x'; 100], began + *read * STEP)), Some(10));
    }
}
