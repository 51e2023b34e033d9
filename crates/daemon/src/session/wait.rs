//! Waiting for what a call asked for: an exit, a prompt, a pattern or a full page.

use std::sync::Arc;
use std::time::Duration;

use regex::Regex;
use shelld_keeper::channel::LONGEST_GATHERING;
use shelld_protocol::{Format, Overflow, Until};
use shelld_terminal::PatternWatch;
use tokio::time::{Instant, sleep_until};

use super::reply::Moment;
use super::{Phase, Run, Session};
use crate::sync::{blocking_if, lock};

/// While a caller waits for a command to settle, it is probed after this much quiet, then ever more rarely.
const FIRST_PROBE: Duration = Duration::from_millis(1);
/// A command that has only just started is more likely to end than to prompt, and a probe would slow it.
const PROBE_AFTER_START: Duration = Duration::from_millis(4);
/// A keeper that is gathering a stream only seems quiet.
const PROBE_AFTER_STREAM: Duration = LONGEST_GATHERING.saturating_add(PROBE_AFTER_START);
const SLOWEST_PROBE: Duration = Duration::from_millis(50);
/// A prompt is noticed this soon even while something else keeps printing.
const PROBE_DESPITE_OUTPUT: Duration = Duration::from_millis(250);
/// Up to this much of a log is read without leaving the runtime.
pub(super) const LIGHT_READ_BYTES: u64 = 16 << 10;

/// Which output a reply is to hold.
#[derive(Debug, Clone, Copy, Default)]
pub struct Range {
    pub stream: usize,
    pub start: u64,
    pub end: Option<u64>,
    /// It stops where the run does.
    pub within_run: bool,
    pub last_lines: Option<usize>,
}

/// What a call waits for, and how it wants the output.
#[derive(Debug, Clone)]
pub struct Watch {
    pub wait: Duration,
    pub until: Until,
    pub pattern: Option<Regex>,
    pub max_bytes: usize,
    pub format: Format,
    pub overflow: Overflow,
}

impl Session {
    /// Returns whether the pattern matched. `run` is the command that is waited for: without one, only output is.
    pub async fn wait(&self, run: Option<&Arc<Run>>, range: Range, watch: &Watch) -> bool {
        let mut changes = self.state.subscribe();
        let deadline = Instant::now() + watch.wait;
        let cols = self.state.borrow().record.size.map_or(u16::MAX, |(cols, _)| cols);
        let mut pattern = watch.pattern.clone().map(|pattern| PatternWatch::new(pattern, range.start, cols));
        let mut page = PageGauge { next_try: watch.max_bytes as u64 / 3 };
        let first_probe = if lock(&self.typing).typed { FIRST_PROBE } else { PROBE_AFTER_START };
        let (mut seen, mut backoff, mut probed) = (range.start, first_probe, Instant::now());
        loop {
            changes.mark_unchanged();
            let moment = self.moment(run, range);
            let heavy = moment.end.saturating_sub(seen) > LIGHT_READ_BYTES;
            if std::mem::replace(&mut seen, moment.end) != moment.end {
                backoff = if self.state.borrow().streaming { PROBE_AFTER_STREAM } else { first_probe };
            }
            let log = || self.log(range.stream, moment.first);
            if pattern
                .as_mut()
                .is_some_and(|pattern| blocking_if(heavy, || pattern.advance(&log(), moment.end)).unwrap_or(false))
            {
                self.refresh().await;
                return true;
            }
            if self.is_satisfied(&moment, run, range, watch)
                || Instant::now() >= deadline
                || page.is_full(self, &moment, range, watch)
            {
                self.refresh().await;
                return false;
            }

            let settles = watch.until == Until::Settled && moment.phase == Phase::Running && self.has_terminal();
            let probe_at = (Instant::now() + backoff).min(probed + PROBE_DESPITE_OUTPUT);
            tokio::select! {
                _ = changes.changed() => {}
                () = sleep_until(deadline) => {}
                () = sleep_until(probe_at), if settles => {
                    self.probe().await;
                    (backoff, probed) = ((backoff * 2).min(SLOWEST_PROBE), Instant::now());
                    if self.state.borrow().waiting.is_some() {
                        let end = self.moment(run, range).end;
                        return pattern.is_some_and(|mut pattern| pattern.advance(&log(), end).unwrap_or(false));
                    }
                }
            }
        }
    }

    fn is_satisfied(&self, moment: &Moment, run: Option<&Arc<Run>>, range: Range, watch: &Watch) -> bool {
        let has_output = || {
            let (log, start) = (self.log(range.stream, moment.first), range.start.max(moment.first).min(moment.end));
            let check = || log.has_output(start..moment.end, watch.format).unwrap_or(true);
            start > range.start || blocking_if(moment.end - start > LIGHT_READ_BYTES, check)
        };
        // With no command to wait for, a background job may still print.
        let nothing_to_wait_for = run.is_none() && watch.until != Until::Output && watch.pattern.is_none();
        let is_over = run.is_some() && moment.run_ended;
        let end_reached = range.end.is_some_and(|end| end <= moment.end);
        is_over
            || nothing_to_wait_for
            || end_reached
            || moment.phase == Phase::Gone
            || watch.until == Until::Output && has_output()
    }
}

/// Cleaning may shrink output without limit, so a page is tried again only when its source has grown by a quarter.
struct PageGauge {
    next_try: u64,
}

impl PageGauge {
    fn is_full(&mut self, session: &Session, moment: &Moment, range: Range, watch: &Watch) -> bool {
        let available = moment.end.saturating_sub(range.start);
        if watch.overflow != Overflow::Page || range.last_lines.is_some() || available <= self.next_try {
            return false;
        }
        self.next_try = if available > 4 * watch.max_bytes as u64 { available + available / 4 } else { available };
        session.excerpt(moment, range, watch).is_ok_and(|piece| piece.excerpt.more)
    }
}
